package validate_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/codemode-lambda/codemode/shared/value"
	"github.com/codemode-lambda/codemode/shared/value/valuetest"
)

// source writes random schemas and values, from so few names and numbers that they often meet.
type source struct {
	*rand.Rand
	loose bool // it has written something that this package reads more loosely than the letter
}

func (s *source) one(options ...string) string { return options[s.IntN(len(options))] }

func (s *source) number() string {
	return s.one("0", "1", "2", "3", "-1", "1.5", "2.0", "0.25", "10", "1e1", "9007199254740993")
}

func (s *source) several(item func(i int) string) string {
	items := make([]string, 1+s.IntN(3))
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}

func (s *source) members(member func() string) string {
	names := s.Perm(3)
	return "{" + s.several(func(i int) string { return fmt.Sprintf(`"%c": %s`, 'a'+names[i], member()) }) + "}"
}

func (s *source) value(depth int) string {
	switch kind := s.IntN(4 + 4*min(depth, 1)); {
	case kind == 0:
		return s.one("null", "true", "false", "[]", "{}")
	case kind == 1:
		return s.one(`""`, `"a"`, `"ab"`, `"é😀"`, `"1"`)
	case kind < 4:
		return s.number()
	case kind < 6:
		return "[" + s.several(func(int) string { return s.value(depth - 1) }) + "]"
	default:
		return s.members(func() string { return s.value(depth - 1) })
	}
}

func (s *source) schema(depth int) string {
	inner := func() string { return s.schema(depth - 1) }
	branches := func() string { return "[" + s.several(func(int) string { return inner() }) + "]" }
	count := func() string { return s.one("0", "1", "2") }
	keywords := []func() string{
		func() string { // never both: the compiler mends an enum that is not of its type
			types := s.one(`"string"`, `"integer"`, `"number"`, `"object"`, `"array"`, `["boolean", "null"]`, `["integer", "array"]`)
			return s.one(`"type": `+types, `"enum": [`+s.value(1)+`, "z"]`)
		},
		func() string { return s.one(`"minimum": `, `"exclusiveMinimum": `) + s.number() },
		func() string { return s.one(`"maximum": `, `"exclusiveMaximum": `) + s.number() },
		func() string { return `"multipleOf": ` + s.one("2", "0.5", "3", "0.75") },
		func() string { return s.one(`"minLength": `, `"maxLength": `) + count() },
		func() string { return `"pattern": ` + s.one(`"^a"`, `"b$"`) },
		func() string {
			return s.one(`"minItems": `, `"maxItems": `, `"minProperties": `, `"maxProperties": `) + count()
		},
		func() string { return `"uniqueItems": true` },
		func() string { return `"required": ` + s.one(`["a"]`, `["b", "c"]`) },
	}
	if depth > 0 {
		keywords = append(keywords,
			func() string { return `"items": ` + inner() },
			func() string { return `"prefixItems": ` + branches() },
			func() string { return `"properties": ` + s.members(inner) },
			func() string { return `"patternProperties": {"[ab]": ` + inner() + "}" },
			func() string { return `"additionalProperties": ` + inner() },
			func() string { return `"allOf": ` + branches() },
			func() string { return `"anyOf": ` + branches() },
			func() string { return `"not": ` + inner() },
			func() string { return `"if": ` + inner() + `, "then": ` + inner() + `, "else": ` + inner() },
			func() string {
				s.loose = true
				return `"oneOf": ` + branches()
			},
		)
	}
	if depth < 2 && s.IntN(20) == 0 {
		s.loose = true
		return "false"
	}
	order := s.Perm(len(keywords))
	return "{" + s.several(func(i int) string { return keywords[order[i]]() }) + "}"
}

func compileOracle(t *testing.T, schema string) *jsonschema.Schema {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("schema.json")
}

// What a standard validator allows is always accepted, and what it refuses is refused, but for the loose readings.
func TestAgreesWithAStandardValidator(t *testing.T) {
	sources, schemas, properties := make([]source, 1000), make([]string, 1000), make([]string, 1000)
	for i := range sources {
		sources[i].Rand = rand.New(rand.NewPCG(uint64(i), 0))
		schemas[i] = sources[i].schema(2)
		properties[i] = fmt.Sprintf(`"%d": %s`, i, schemas[i])
	}
	ours := newChecker(t, `"Root": {"properties": {`+strings.Join(properties, ", ")+"}}")
	verdicts := map[bool]int{}
	for i, property := range ours.index.Schema(ours.root).Properties {
		s, schema, oracle := sources[i], schemas[i], compileOracle(t, schemas[i])
		ours.root = property.Schema
		for range 40 {
			text := s.value(2)
			instance, _ := jsonschema.UnmarshalJSON(strings.NewReader(text))
			valid := oracle.Validate(instance) == nil
			problems := ours.problems(valuetest.Parse(text), asJSON)
			if valid && problems != "" || !valid && problems == "" && !s.loose {
				t.Fatalf("%s against %s: valid is %v, and the problems are %q", text, schema, valid, problems)
			}
			verdicts[valid]++
		}
	}
	if verdicts[true] < 10_000 || verdicts[false] < 10_000 {
		t.Errorf("too lopsided to show much: %v", verdicts)
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(issue.String())
	f.Add(`{"labels": [{"Name": 1e999}], "next": {"next": {"set": [1, 1.0]}}}`)
	c := newChecker(f, strings.Replace(issueSchema, "state:", "next: @Root, set: {uniqueItems: true, items: {multipleOf: 0.3}}, state:", 1))
	f.Fuzz(func(t *testing.T, text string) {
		v, err := value.ParseJSON([]byte(text))
		if err != nil {
			return
		}
		problems := c.problems(v, asJSON)
		if len(problems) > 5000 || problems == "" && !c.Accepts(v, c.root, asJSON) {
			t.Errorf("%s: %q", text, problems)
		}
		if problems == "" && !strings.ContainsAny(text, ".eE[") && c.problems(v, asText) != "" {
			t.Errorf("%s is valid as JSON, and not as text", text)
		}
	})
}
