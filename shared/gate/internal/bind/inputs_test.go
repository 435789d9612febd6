package bind_test

import (
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract/compile/compiletest"
	"github.com/codemode-lambda/codemode/shared/gate/internal/bind"
	"github.com/codemode-lambda/codemode/shared/value"
)

const ordinaryInputsContract = `
openapi: 3.2.0
paths:
  /posts:
    post:
      parameters:
        - {name: archived, in: query, schema: {type: boolean}}
        - {name: confirmed, in: query, schema: {const: true}}
        - {name: day, in: query, schema: &date {type: string, format: date}}
        - {name: days, in: query, schema: {type: array, items: *date}}
        - {name: Prefer, in: header, schema: {type: string, enum: [return=minimal, return=representation]}}
        - {name: Prefer, in: header, schema: {type: string, enum: [count=exact]}}
        - {name: Mode, in: header, schema: {type: string, enum: [a, b]}}
      requestBody:
        content:
          application/json: {schema: &post {type: object, properties: {
            published: {type: boolean}, due: *date, note: {type: string}, history: {type: array, items: {properties: {day: {allOf: [*date]}}}},
            either: {anyOf: [*date, {type: string, format: date-time}]}, owner: {x-internal: true},
            username: {pattern: '^[\w.@+-]+$'}, word: {pattern: '^\w{3}$'}, letters: {pattern: '^[^\W\d]+$'}, ascii: {pattern: '^[a-z]+\w$'}}}}
          application/x-www-form-urlencoded: {schema: *post}
  /imports:
    post: {requestBody: {content: {application/jsonl: {itemSchema: *post}, application/json-seq: {itemSchema: *post}}}}
`

func TestOrdinaryInputsAreSentOrRefused(t *testing.T) {
	index, err := compiletest.Index(ordinaryInputsContract)
	if err != nil {
		t.Fatal(err)
	}
	const midnight, afternoon = `"2026-03-01T00:00:00.000Z"`, `"2026-03-01T15:00:00.000Z"`
	for _, c := range []struct{ path, options, sent, refusal string }{
		{"/posts", `{"query": {"archived": 1, "confirmed": "1"}}`, "archived=1&confirmed=1", ""},
		{"/posts?archived=0", `{}`, "archived=0", ""},
		{"/posts", `{"query": {"archived": 2}}`, "", "query.archived"},
		{"/posts", `{"query": {"confirmed": 0}}`, "", "query.confirmed"},
		{"/posts", `{"body": {"published": 1}}`, "", "body.published"},

		{"/posts", `{"headers": {"Prefer": "return=minimal, count=exact"}}`, "return=minimal, count=exact", ""},
		{"/posts", `{"headers": {"prefer": ["count=exact", "return=minimal"]}}`, "count=exact,return=minimal", ""},
		{"/posts", `{"headers": {"Prefer": "return=minimal,tx=commit"}}`, "", "headers.Prefer"},
		{"/posts", `{"headers": {"Mode": "a,b"}}`, "", "headers.Mode"},

		{"/posts", `{"body": {"username": "zoë.李", "word": "zoë", "letters": "zoë", "ascii": "zoë"}}`, `{"username":"zoë.李","word":"zoë","letters":"zoë","ascii":"zoë"}`, ""},
		{"/posts", `{"body": {"username": "zoë €"}}`, "", "body.username"},
		{"/posts", `{"body": {"letters": "zoë1"}}`, "", "body.letters"},
		{"/posts", `{"body": {"ascii": "ëzo"}}`, "", "body.ascii"},

		{"/posts", `{"query": {"day": ` + midnight + `, "days": [` + midnight + `]}}`, "day=2026-03-01&days=2026-03-01", ""},
		{"/posts", `{"body": {"due": ` + midnight + `, "history": [{"day": ` + midnight + `}]}}`, `{"due":"2026-03-01","history":[{"day":"2026-03-01"}]}`, ""},
		{"/posts", `{"body": {"note": ` + midnight + `, "either": ` + midnight + `}}`, `{"note":` + midnight + `,"either":` + midnight + `}`, ""},
		{"/posts", `{"headers": {"Content-Type": "application/x-www-form-urlencoded"}, "body": {"due": ` + midnight + `}}`, "due=2026-03-01", ""},
		{"/posts", `{"query": {"day": ` + afternoon + `}}`, "", "depends on the time zone"},
		{"/posts", `{"body": {"due": ` + afternoon + `}}`, "", "body.due must be a date with no time"},

		{"/imports", `{"body": [{"note": "a\nb"}, {}]}`, "{\"note\":\"a\\nb\"}\n{}\n", ""},
		{"/imports", `{"body": "\ufeff{\"note\": \"a\"}\r\n\r\n{}"}`, "{\"note\":\"a\"}\n{}\n", ""},
		{"/imports", `{"headers": {"Content-Type": "application/json-seq"}, "body": "\u001e{}\n\u001e{}\n"}`, "\x1e{}\n\x1e{}\n", ""},
		{"/imports", `{"body": "{}\n{\"note\": 1}"}`, "", "body[1].note"},
		{"/imports", `{"body": "{}\n{\"\\u006fwner\": 1}"}`, "", "owner"},
		{"/imports", `{"body": "{}\n{"}`, "", "item 1 is not valid JSON"},
	} {
		options, err := value.ParseJSON([]byte(c.options))
		if err != nil {
			t.Fatal(err)
		}
		input := bind.Input{Query: options.Get("query"), Headers: options.Get("headers"), Body: options.Get("body")}
		request, err := api{index, bind.NewBinder(index)}.bind(t, "POST "+c.path, input).Encode()
		if err != nil {
			if c.refusal == "" || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%s: got the error %v, expected %q", c.options, err, c.refusal)
			}
		} else if sent := request.RawQuery + request.Header.Get("Prefer") + string(request.Body); sent != c.sent || c.refusal != "" {
			t.Errorf("%s: sent %q, expected %q", c.options, sent, c.sent+c.refusal)
		}
	}
}
