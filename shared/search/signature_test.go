package search_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/search"
)

func TestSignatures(t *testing.T) {
	s := newDepotSearcher(t)
	for query, lines := range map[string][]string{
		"list parts": {
			"GET /parts  List parts\n",
			`  query { state?: "stocked"|"retired", limit?: integer /* 1-100, default 20 */, cursor?: string, since?: string /* date-time. Only parts counted after this moment */ }` + "\n",
			"  returns { data: { id: string, name: string, tonnage: number, parent: Part#0.out",
			" }[], next_cursor: string|null }\n  pages request.all({path, query, max?}) returns every item of data\n",
		},
		"create part":    {"POST /parts  Create a part  [writes]\n  body { name: string /* <= 80 chars */, unlock_code?: string, parent?: Part#1.in"},
		"delete part":    {"[writes]\n  returns null\n"},
		"search parts":   {"[only reads]\n  body? { text?: string, offset?: integer }\n  pages request.all({method, path, body, max?}) returns every item\n"},
		"list orders":    {"  pages request.all({path, query, max?}) returns every item\n"},
		"upload photo":   {"  body (multipart) { file: File }\n"},
		"download photo": {"  returns Uint8Array /* image/png */\n"},
		"create order": {
			`  body (form) { part_id: string, payment?: { by: string, last4: string /* matches ^[0-9]{4}$ */ } /* by: "card" */|{ by: string } /* by: "cash" */ }`,
		},
	} {
		assertContains(t, mustAnswer(t, s, admin, search.Query{Words: query, Limit: 1}), lines...)
	}
}

func withBody(schema string, components ...string) string {
	return `{"openapi": "3.1.0", "info": {"title": "T", "version": "1"}, "components": {"schemas": {` + strings.Join(components, ",") + `}},
		"paths": {"/things": {"post": {"requestBody": {"required": true, "content": {"application/json": {"schema": ` + schema + `}}}}}}}`
}

func TestNotation(t *testing.T) {
	for schema, want := range map[string]string{
		`{}`: `any`,
		`{"type": "array", "items": {"type": ["string", "null"]}, "minItems": 1}`:                        `(string|null)[] /* >= 1 items */`,
		`{"type": "array", "items": {"type": "string", "format": "email"}}`:                              `(string /* email */)[]`,
		`{"prefixItems": [{"type": "number"}, {"type": "string"}]}`:                                      `[number, string]`,
		`{"type": "number", "exclusiveMinimum": 0, "multipleOf": 0.5}`:                                   `number /* > 0, multiple of 0.5 */`,
		`{"anyOf": [{"const": 1}, {"type": "null"}]}`:                                                    `1|null`,
		`{"additionalProperties": {"type": "integer"}}`:                                                  `{ [key: string]: integer }`,
		`{"properties": {"a-b": {"type": "string", "deprecated": true}, "no": false}}`:                   `{ "a-b"?: string /* deprecated */ }`,
		`{"allOf": [{"properties": {"a": {"type": "string"}}}, {"required": ["a"]}]}`:                    `{ a: string }`,
		`{"allOf": [{"properties": {"a": {"type": "string"}}}, {"properties": {"a": {"enum": ["x"]}}}]}`: `{ a?: "x" }`,
		`{"properties": {"a": {}, "b": {}}, "oneOf": [{"required": ["a"]}, {"required": ["b"]}]}`:        `{ a?: any, b?: any } /* needs a or b */`,
		`{"properties": {"a": {}}, "oneOf": [{"properties": {"b": {}}}, {"properties": {"c": {}}}]}`:     `{ a?: any } & ({ b?: any }|{ c?: any })`,
		`{"properties": {"a": {}}, "if": {"required": ["a"]}, "then": {"properties": {"b": {}}}}`:        `{ a?: any, b?: any }`,
	} {
		assertContains(t, mustAnswer(t, newSearcher(t, withBody(schema)), admin, search.Query{Operation: "POST /things"}), "  body "+want+"\n")
	}
}

// many is enough fields, values or variants to need more than one answer.
const many = 300

// repeatFormat joins many copies of a text, with each copy's number for %d and the next one's for %+.
func repeatFormat(format string) string {
	items := make([]string, many)
	for i := range items {
		items[i] = strings.ReplaceAll(strings.ReplaceAll(format, "%+", fmt.Sprint((i+1)%many)), "%d", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

func TestRequiredFieldsAreNeverTruncated(t *testing.T) {
	s := newSearcher(t, withBody(`{"required": ["last"], "properties": {`+repeatFormat(`"optional%d": {"type": "string"}`)+`,
		"last": {"required": ["inner"], "properties": {`+repeatFormat(`"other%d": {}`)+`, "inner": {"enum": ["a", "b"]}}}}}`))
	assertContains(t, mustAnswer(t, s, admin, search.Query{Words: "things"}), `last: { inner: "a"|"b", `)
}

func TestFieldThatTheQueryNamesIsShown(t *testing.T) {
	s := newSearcher(t, withBody(`{"properties": {`+repeatFormat(`"optional%d": {"type": "string"}`)+`, "glaze_colour": {"type": "string"}}}`))
	assertContains(t, mustAnswer(t, s, admin, search.Query{Words: "things with a glaze"}), "glaze_colour?: string")
}

func TestVariantThatTheQueryNamesIsShown(t *testing.T) {
	s := newSearcher(t, withBody(`{"oneOf": [`+repeatFormat(`{"properties": {"type": {"const": "kind%d"}, "a": {}, "b": {}}}`)+`,
		{"properties": {"type": {"const": "glaze"}, "firing": {"type": "integer"}, "coats": {}}}]}`))
	assertContains(t, mustAnswer(t, s, admin, search.Query{Words: "things with a glaze"}), `body { type?: "glaze", firing?: integer, coats?: any }|kind0#`)
}

// Each contract has the words mark0, mark1 and so on. Following the names in the answers must lead to them all.
func TestEveryTruncatedPartIsReachable(t *testing.T) {
	name, mark := regexp.MustCompile(`#(\d+(\.[a-z]+[\d_]*)?|groups)(\+\d+)?`), regexp.MustCompile(`mark\d+`)
	const head = `{"openapi": "3.1.0", "info": {"title": "T", "version": "1"}, "paths": {`
	for kind, contract := range map[string]string{
		"wide":     withBody(`{"properties": {` + repeatFormat(`"a_long_name_for_mark%d": {"type": "string"}`) + `}}`),
		"required": withBody(`{"required": [` + repeatFormat(`"a_long_name_for_mark%d"`) + `]}`),
		"enum":     withBody(`{"properties": {"a": {"type": "array", "items": {"enum": [` + repeatFormat(`"a long value for mark%d"`) + `]}}}}`),
		"union":    withBody(`{"oneOf": [` + repeatFormat(`{"properties": {"mark%d": {}, "second": {}, "third": {}}}`) + `]}`),
		"tuple":    withBody(`{"prefixItems": [` + repeatFormat(`{"const": "mark%d"}`) + `]}`),
		"deep and circular": withBody(`{"$ref": "#/components/schemas/S0"}`,
			repeatFormat(`"S%d": {"required": ["next"], "properties": {"mark%d": {}, "next": {"$ref": "#/components/schemas/S%+"}}}`)),
		"branching": withBody(`{"$ref": "#/components/schemas/S0"}`,
			repeatFormat(`"S%d": {"oneOf": [{"const": "mark%d"}, {"items": {"$ref": "#/components/schemas/S%+"}}, {"additionalProperties": {"$ref": "#/components/schemas/S%+"}}]}`)),
		"subtypes": withBody(`{"$ref": "#/components/schemas/Base"}`,
			`"Base": {"properties": {"kind": {}}, "discriminator": {"propertyName": "kind", "mapping": {`+repeatFormat(`"k%d": "#/components/schemas/S%d"`)+`}}}`,
			repeatFormat(`"S%d": {"allOf": [{"$ref": "#/components/schemas/Base"}, {"properties": {"mark%d": {}}}]}`)),
		"parameters":  head + `"/things": {"post": {"parameters": [` + repeatFormat(`{"name": "a_long_name_for_mark%d", "in": "query", "schema": {}}`) + `]}}}}`,
		"description": head + `"/things": {"post": {"summary": "S", "description": "` + repeatFormat(` many words about mark%d`) + `"}}}}`,
		"groups":      head + `"/things": {"post": {}},` + repeatFormat(`"/p%d": {"get": {"tags": ["a long name for mark%d"]}}`) + `}}`,
	} {
		t.Run(kind, func(t *testing.T) {
			s := newSearcher(t, contract)
			asked, marks := map[string]bool{}, map[string]bool{}
			for queue := []string{"", "POST /things"}; len(queue) > 0; queue = queue[1:] {
				text := mustAnswer(t, s, admin, search.Query{Operation: queue[0]})
				for _, found := range mark.FindAllString(text, -1) {
					marks[found] = true
				}
				for _, found := range name.FindAllString(text, -1) {
					if !asked[found] {
						asked[found], queue = true, append(queue, found)
					}
				}
			}
			if len(marks) != many {
				t.Errorf("%d of %d reached through %d names", len(marks), many, len(asked))
			}
			mustAnswer(t, s, admin, search.Query{Words: "things; mark1", Limit: 20})
		})
	}
}
