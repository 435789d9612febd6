package validate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile/compiletest"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
	"github.com/codemode-lambda/codemode/shared/value/valuetest"
)

// checker checks values against the schema named Root.
type checker struct {
	*validate.Validator
	index *contract.Index
	root  contract.Ref
}

// newChecker compiles schemas in YAML or JSON, in which "@Name" refers to another of them.
func newChecker(t testing.TB, schemas string) checker {
	for {
		before, rest, found := strings.Cut(schemas, "@")
		if !found {
			break
		}
		end := strings.IndexAny(rest, ",]} \n")
		schemas = before + `{"$ref": "#/components/schemas/` + rest[:end] + `"}` + rest[end:]
	}
	index, err := compiletest.Index(`{"openapi": "3.1.0", "info": {"title": "t", "version": "1"}, "components": {"schemas": {` + schemas + `}},
		"paths": {"/": {"post": {"requestBody": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Root"}}}}}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	return checker{validate.New(index.Schema), index, index.Operation(0).Bodies[0].Schema}
}

func (c checker) problems(v value.Value, notation validate.Notation) string {
	var report validate.Report
	c.Check(&report, "body", v, c.root, notation)
	if report.IsEmpty() {
		return ""
	}
	return report.Err().Error()
}

// expect takes pairs of a JSON value and the whole message for it.
func (c checker) expect(t *testing.T, notation validate.Notation, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := c.problems(valuetest.Parse(pairs[i]), notation); got != pairs[i+1] {
			t.Errorf("%.200s\ngot  %s\nwant %s", pairs[i], got, pairs[i+1])
		}
	}
}

var asJSON, asText = validate.Notation{}, validate.Notation{Text: true}

func TestMessages(t *testing.T) {
	newChecker(t, `Root: {type: object, properties: {
		name: {type: string, minLength: 1, maxLength: 3}, code: {type: string, pattern: "^[a-z]+$"},
		state: {enum: [open, closed, null]}, price: {type: number, exclusiveMinimum: 0, multipleOf: 0.01},
		tags: {type: array, items: {type: string}, uniqueItems: true, maxItems: 3},
		owner: {type: object, required: [login], additionalProperties: false, properties: {login: {type: string}, bot: {type: boolean}}},
		range: {not: {required: [from, since]}}}}`).expect(t, asJSON,
		`{"name": "😀😀😀", "price": 19.99, "state": null, "unrelated": 1}`, ``,
		`{"name": ""}`, `body.name must be a string of 1 to 3 characters, got ""`,
		`{"code": "A", "price": 0.001}`, "body.code must be a string matching /^[a-z]+$/, got \"A\"\nbody.price must be a number that is above 0 and a multiple of 0.01, got 0.001",
		`{"state": "Closed"}`, `body.state must be one of "open", "closed" or null, got "Closed"; did you mean "closed"?`,
		`{"tags": "a"}`, `body.tags must be an array of strings, got "a"`,
		`{"tags": [1, "a", 2]}`, `body.tags[0] must be a string, got 1 (body.tags[] is wrong in later items too)`,
		`{"tags": ["a", "b", "a"]}`, `body.tags must not repeat an item, but [0] and [2] are both "a"`,
		`{"tags": ["a", "b", "c", "d"]}`, `body.tags must have at most 3 items, got 4`,
		`{"owner": "me"}`, `body.owner must be an object {login, bot?}, got "me"`,
		`{"owner": {"email": "a"}}`, "body.owner.email is not a field here; the fields are login, bot\nbody.owner.login is required: a string",
		`{"range": {"from": 1, "since": 2}}`, `body.range must not have from together with since`,
	)
}

func TestUnionsExplainTheBranchThatWasMeant(t *testing.T) {
	var branches []string
	for i := range 200 {
		branches = append(branches, fmt.Sprintf("{type: object, required: [type, field%d], properties: {type: {enum: [kind%[1]d]}, field%[1]d: {type: integer}}}", i))
	}
	large := newChecker(t, "Root: {oneOf: ["+strings.Join(branches, ", ")+"]}")
	large.expect(t, asJSON,
		`{"type": "kind150", "field150": 1}`, ``,
		`{"field150": "a", "type": "kind150"}`, `body.field150 must be an integer, got "a"`,
		`{"type": "kind150", "field3": 1}`, `body.field150 is required: an integer`,
	)
	for text, want := range map[string]string{`{"type": "Kind_199"}`: `did you mean "kind199"?`, `{}`: `body.type is required: one of "kind0"`, `1`: "195 other forms"} {
		if got := large.problems(valuetest.Parse(text), asJSON); !strings.Contains(got, want) || len(got) > 500 {
			t.Errorf("%s: %s", text, got)
		}
	}
	newChecker(t, `Root: {oneOf: [{type: integer, minimum: 1}, {type: string, enum: [all]}, {type: array, items: {type: string}},
		{type: object, required: [id], properties: {id: {type: integer}}}, {type: object, required: [name], properties: {name: {type: string}}}]}`).expect(t, asJSON,
		`{"id": 1, "name": "both"}`, ``,
		`[1]`, `body[0] must be a string, got 1`,
		`{"name": 1}`, `body.name must be a string, got 1`,
		`{}`, `body must be an object {id} or an object {name}`,
		`0`, `body must be an integer that is at least 1 or an array of strings or an object {id} or an object {name} or "all", got 0`,
	)
	newChecker(t, `Root: {oneOf: [@Cat, @Dog], discriminator: {propertyName: kind}},
		Cat: {allOf: [@Root], required: [lives], properties: {lives: {type: integer}}},
		Dog: {allOf: [@Root], required: [bark], properties: {bark: {type: string}}}`).expect(t, asJSON,
		`{"kind": "Dog", "bark": "loud"}`, ``,
		`{"kind": "Dog"}`, `body.bark is required: a string`,
		`{"kind": "dog"}`, `body.kind must be one of "Cat", "Dog", got "dog"; did you mean "Dog"?`,
	)
}

func TestContractsAreReadAsTheyAreMeant(t *testing.T) {
	newChecker(t, `Root: {allOf: [@Base, {required: [id], additionalProperties: false, properties: {size: {type: integer}}}]},
		Base: {additionalProperties: false, properties: {id: {type: string, readOnly: true}, at: {type: string, format: date-time, nullable: true}}}`).expect(t, asJSON,
		`{"size": 1, "at": "whenever"}`, ``,
		`{"id": "a", "at": null}`, ``,
		`{"colour": 1}`, `body.colour is not a field here; the fields are id, at, size`,
	)
}

func TestNearMisses(t *testing.T) {
	newChecker(t, `Root: {
		allOf: [{properties: {inner: {properties: {label: {}}}}}, {properties: {inner: {properties: {labels: {}}}}}],
		oneOf: [{properties: {user_id: {}}}, {properties: {userId: {}}}],
		properties: {title: {}, links: {readOnly: true}, pets: {items: @Pet},
			map: {properties: {title: {}}, additionalProperties: true},
			tagged: {properties: {title: {}}, patternProperties: {"^T": {}}},
			either: {anyOf: [{properties: {title: {}}}, {type: object}]}}},
		Pet: {properties: {kind: {}, name: {}}, discriminator: {propertyName: kind, mapping: {cat: "#/components/schemas/Cat"}}},
		Cat: {allOf: [@Pet], properties: {names: {}, lives: {}}}`).expect(t, asJSON,
		`{"inner": {"label": 1, "labels": 1}, "user_id": 1, "userId": 1, "link": 1, "colour": 1}`, ``,
		`{"map": {"titel": 1}, "tagged": {"Title": 1}, "either": {"titel": 1}, "pets": [{"names": 1}]}`, ``,
		`{"title": 1, "Title": 1}`, `body.Title is not a field here; did you mean "title"?`,
		`{"tagged": {"titel": 1}}`, `body.tagged.titel is not a field here; did you mean "title"?`,
		`{"pets": [{}, {"kind": "cat", "livse": 1}]}`, `body.pets[1].livse is not a field here; did you mean "lives"?`,
	)
}

func TestText(t *testing.T) {
	newChecker(t, `Root: {properties: {count: {allOf: [{type: integer}, {maximum: 5}]}, level: {enum: [1, 2]}, name: {type: string, maxLength: 2},
		on: {type: boolean}, limit: {type: [integer, "null"]}, set: {uniqueItems: true}}}`).expect(t, asText,
		`{"count": "05", "level": "2", "name": 10, "on": "false", "limit": ""}`, ``,
		`{"count": "6"}`, `body.count must be a number that is at most 5, got "6"`,
		`{"name": 100}`, `body.name must be a string of at most 2 characters, got 100`,
		`{"name": [1, 2]}`, `body.name must be a string of at most 2 characters, got [1,2]; write it as the text that the API describes, as with join(',') or JSON.stringify`,
		`{"on": 2}`, `body.on must be a boolean, got 2`,
		`{"set": [1, "1"]}`, `body.set must not repeat an item, but [0] and [1] are both "1"`,
	)
}

func TestNumbersAreExact(t *testing.T) {
	huge := "7" + strings.Repeat("0", 100_000) + "7"
	for _, c := range []struct {
		schema, number string
		valid          bool
	}{
		{"maximum: 9007199254740992", "9007199254740993", false},
		{"maximum: 9007199254740993", "9007199254740993", true},
		{"type: integer, maximum: 100", "1e999999999", false},
		{"type: integer, minimum: 100", "1e99999999999999999999999", true},
		{"type: integer", "1e-999999999", false},
		{"type: integer", "1.50e1", true},
		{"exclusiveMinimum: 0", "1e-999999999", true},
		{"exclusiveMinimum: 0", "-0.0", false},
		{"multipleOf: 7", "1e999999999", false},
		{"multipleOf: 0.25", "1e999999999", true},
		{"multipleOf: 7", huge, true},
		{"multipleOf: 7", huge + "1", false},
		{"enum: [100]", "1.0e2", true},
	} {
		checker := newChecker(t, "Root: {"+c.schema+"}")
		if got := checker.Accepts(value.NewNumber(c.number), checker.root, asJSON); got != c.valid {
			t.Errorf("%.30s against %s: got %v", c.number, c.schema, got)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	const tooMuch = "body is too large or deeply nested to check against its schema; send less at once"
	doubling := "Root: @S0, S60: {type: string}"
	for i := range 60 {
		doubling += fmt.Sprintf(", S%d: {anyOf: [@S%d, {allOf: [@S%[2]d], minimum: 1}]}", i, i+1)
	}
	newChecker(t, doubling).expect(t, asJSON, `"a"`, ``, `1`, tooMuch)

	// Each level is checked by both branches before its tag is seen.
	tree := newChecker(t, `Root: {oneOf: [{properties: {of: @Root, op: {const: and}}}, {properties: {of: @Root, op: {const: or}}}]}`)
	nested := func(leaf string) string {
		return strings.Repeat(`{"of":`, 150) + leaf + strings.Repeat(`,"op":"or"}`, 150)
	}
	tree.expect(t, asJSON, nested(`{}`), ``)
	if got := tree.problems(valuetest.Parse(nested(`{"op":"not"}`)), asJSON); !strings.HasSuffix(got, `.of.op must be one of "and", "or", got "not"`) {
		t.Error(got)
	}
	newChecker(t, `Root: {pattern: "[a-z]{900}!"}`).expect(t, asJSON, `"`+strings.Repeat("a", 1<<20)+`"`, tooMuch)
}

func TestMessagesAreBounded(t *testing.T) {
	var fields []string
	for i := range 20_000 {
		fields = append(fields, fmt.Sprintf(`"field%d": "%s"`, i, strings.Repeat("é", 100)))
	}
	got := newChecker(t, `Root: {additionalProperties: {type: integer}}`).problems(valuetest.Parse("{"+strings.Join(fields, ",")+"}"), asJSON)
	if len(got) > 4200 || !strings.Contains(got, "body.field99") || !strings.HasSuffix(got, "and more besides") {
		t.Errorf("%d bytes: %s", len(got), got)
	}
}

const issueSchema = `Root: {type: object, required: [title], properties: {title: {oneOf: [{type: string}, {type: integer}]}, state: {enum: [open, closed]},
	milestone: {type: integer, minimum: 1}, labels: {type: array, items: {oneOf: [{type: string}, {type: object, properties: {name: {type: string}}}]}}}}`

var issue = valuetest.Parse(`{"title": "a", "state": "open", "milestone": 12, "labels": ["bug", {"name": "help"}]}`)

func BenchmarkCheck(b *testing.B) {
	many := func(open, format, closing string) value.Value {
		var items []string
		for i := range 500_000 {
			items = append(items, fmt.Sprintf(format, i))
		}
		return valuetest.Parse(open + strings.Join(items, ",") + closing)
	}
	for _, c := range []struct {
		name, schema string
		v            value.Value
	}{
		{"issue", issueSchema, issue},
		{"500,000 unique items", `Root: {uniqueItems: true}`, many("[", `{"id":%d}`, "]")},
		{"500,000 undeclared fields", issueSchema, many(`{"title":1,`, `"field%d":1`, "}")},
		{"500,000 wrong items", `Root: {items: {enum: [a, b]}}`, many("[", `"item%d"`, "]")},
	} {
		b.Run(c.name, func(b *testing.B) {
			checker := newChecker(b, c.schema)
			b.ReportAllocs()
			for b.Loop() {
				checker.problems(c.v, asJSON)
			}
		})
	}
}
