package compile

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"cel.dev/cel-go/cel"
	"pgregory.net/rapid"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/policy/expression"
)

func evaluate(t rapid.TB, source string, variables expression.Value) (bool, error) {
	t.Helper()
	program, err := Condition(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return expression.NewEvaluator(variables).Evaluate(program)
}

// generateSource returns a well-typed expression of the type "bool", "int", "string" or "list". Some fail at run time.
func generateSource(t *rapid.T, resultType string, depth int) string {
	leaves := map[string][]string{
		"bool": {"true", "false"}, "int": {"0", "1", "2", "-3", "7"}, "string": {"''", "'a'", "'Ab'", "' é '", "'12'"}, "list": {"[1]", "[0, 2, 2]"},
	}
	templates := map[string][]string{
		"bool": {
			"(@bool && @bool)", "(@bool || @bool)", "!(@bool)", "(@int == @int)", "(@int != @int)", "(@int < @int)", "(@int <= @int)", "(@int > @int)", "(@int >= @int)",
			"(@string == @string)", "(@string < @string)", "(@list == @list)", "(@bool == @bool)", "(@int in @list)", "(@string in {'a': 1})", "has({'a': @int}.b)",
			"@string.contains(@string)", "@string.startsWith(@string)", "@string.endsWith(@string)", "@string.matches('^[a-z]+$')", "({'a': @int} == {'a': @int})",
			"@list.all(x, @int % x == 0)", "@list.exists(x, @int % x == 0 || @bool)", "@list.exists_one(x, x > @int)", "{'a': 1, '12': 2}.exists(k, k == @string)",
			"(timestamp('2020-01-01T01:00:00+01:00') + duration(string(@int) + 'h') > timestamp('2020-01-01T01:00:00Z'))",
		},
		"int":    {"(@int + @int)", "(@int - @int)", "(@int * @int)", "(@int % @int)", "-(@int)", "size(@list)", "@string.size()", "@list[@int]", "int(@string)", "(@bool ? @int : @int)", "{'a': 1}[@string]"},
		"string": {"(@string + @string)", "@string.lowerAscii()", "@string.upperAscii()", "@string.trim()", "string(@int)"},
		"list":   {"(@list + @list)", "[@int, @int]", "@list.filter(x, x > @int)", "@list.map(x, x * @int)", "@list.map(x, x != @int, x + 1)"},
	}
	if depth == 0 {
		return rapid.SampledFrom(leaves[resultType]).Draw(t, "leaf")
	}
	parts := strings.Split(rapid.SampledFrom(templates[resultType]).Draw(t, "template"), "@")
	for i, part := range parts[1:] {
		for operandType := range leaves {
			if rest, found := strings.CutPrefix(part, operandType); found {
				parts[i+1] = generateSource(t, operandType, rapid.IntRange(0, depth-1).Draw(t, "depth")) + rest
			}
		}
	}
	return strings.Join(parts, "")
}

func TestEvaluationAgreesWithTheCELRuntime(t *testing.T) {
	environment, err := getChecker()
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		source := generateSource(t, "bool", 3)
		checked, issues := environment.Compile(source)
		if issues.Err() != nil {
			t.Skip(issues.Err()) // nested too deeply, or an invalid literal
		}
		reference, err := environment.Program(checked)
		if err != nil {
			t.Fatal(err)
		}
		want, _, wantErr := reference.Eval(cel.NoVars())
		got, gotErr := evaluate(t, source, expression.Value{})
		if (gotErr == nil) != (wantErr == nil) || gotErr == nil && got != want.Value() {
			t.Fatalf("%s: got %t, %v; CEL gives %v, %v", source, got, gotErr, want, wantErr)
		}
	})
}

func TestDeliberateDifferencesFromCEL(t *testing.T) {
	for source, want := range map[string]string{
		"dyn('900') == 900":                           "error",
		"dyn('900') != 900":                           "error",
		"dyn('900') in [900]":                         "error",
		"[dyn(null)][0] == 'a'":                       "error",
		"int('010') == 10":                            "error",
		"dyn('a') == null":                            "false",
		"dyn(300.5) * 2 == 601":                       "true",
		"0.1 + 0.2 == 0.3":                            "true",
		"7 / 2 > 3":                                   "true",
		"dyn(9007199254740993) == 9007199254740992.0": "false",
	} {
		holds, err := evaluate(t, source, expression.Value{})
		got := fmt.Sprint(holds)
		if err != nil {
			got = "error"
		}
		if got != want {
			t.Errorf("%s: got %s (%v), want %s", source, got, err, want)
		}
	}
}

func TestAMacroVariableShadowsAGlobalOne(t *testing.T) {
	variables := expression.NewMap(map[string]expression.Value{"caller": expression.NewMap(map[string]expression.Value{"subject": expression.NewString("a")})})
	const source = "caller.subject == 'a' && [{'subject': 'b'}, {'subject': 'c'}].map(caller, caller.subject) == ['b', 'c']"
	if holds, err := evaluate(t, source, variables); !holds || err != nil {
		t.Errorf("got %t, %v", holds, err)
	}
}

func TestCostIsBounded(t *testing.T) {
	variables := expression.NewMap(map[string]expression.Value{"caller": expression.NewMap(map[string]expression.Value{
		"scopes": expression.NewStrings(make([]string, 5000)), "subject": expression.NewString(strings.Repeat("a", 10<<20)),
	})})
	for _, source := range []string{
		"caller.scopes.exists(a, caller.scopes.exists(b, a != b)) && false",
		"caller.scopes.exists(a, caller.subject.contains('b'))",
		"caller.subject.matches('(a|b)*c')",
	} {
		if _, err := evaluate(t, source, variables); !errors.Is(err, expression.ErrCost) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestInvalidConditions(t *testing.T) {
	for source, want := range map[string]string{
		"request.body.amount >":                    "Syntax error",
		"request.body.currency == eur":             "a string needs quotes",
		"request.headers.a == 'b'":                 "there is no request.headers",
		"has(caller.groups)":                       "there is no caller.groups",
		"request.method == 1":                      "no matching overload",
		"size(request.path)":                       "must be true or false",
		"request.path.matches('(')":                "invalid matches argument",
		"request.path.matches(request.body.x)":     "must be a string literal",
		"request.path.split('/')[0] == 'a'":        "do not support this use of split",
		"[1].all(a, [1].all(b, [1].all(c, true)))": "nesting limit",
		strings.Repeat("true && ", 600) + "true":   "size exceeds limit",
	} {
		if _, err := Condition(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", source, err, want)
		}
	}
}

func FuzzCondition(f *testing.F) {
	f.Add("has(request.body.a) && request.body.a.map(x, x > 1, -x)[0] in {'a': [null]}.a")
	f.Fuzz(func(_ *testing.T, source string) {
		if program, err := Condition(source); err == nil {
			_, _ = expression.NewEvaluator(expression.Value{}).Evaluate(program) // neither may panic
		}
	})
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, route string
		want           bool
	}{
		{"billing POST /refunds", "POST /refunds", true},
		{"post /refunds", "POST /Refunds/", true},
		{"POST /refunds", "POST /refunds?mode=bulk", true},
		{"POST /refunds?mode=bulk", "POST /refunds?mode=bulk", true},
		{"POST /refunds?mode=bulk", "POST /refunds", false},
		{"POST /refunds", "POST /refunds/{id}", false},
		{"POST /refunds", "PUT /refunds", false},
		{"orders POST /refunds", "POST /refunds", false},
		{"DELETE /items/{id}", "DELETE /items/{item_id}", true},
		{"DELETE /items/{id}", "DELETE /items/all", false},
		{"DELETE /items/*", "DELETE /items/{id}/tags/{tag}", true},
		{"DELETE /items/*", "DELETE /items", false},
		{"* */admin*", "GET /v2/admin/users", true},
		{"GET /a.b", "GET /axb", false},
		{"GET /items", "HEAD /items", true},
		{"DELETE *", "DELETE /", true},
		{"billing *", "GET /items", true},
		{"*", "GET /items", true},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		pattern, err := ParsePattern(c.pattern)
		if err != nil || pattern.Matches("billing", contract.Route{Method: method, Path: path}) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
