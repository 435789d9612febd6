package pagination_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile/compiletest"
	"github.com/codemode-lambda/codemode/shared/pagination"
)

// compileAPI compiles GET /rows with these query parameters, each a name and a type, and this response.
func compileAPI(t testing.TB, parameters, response string) (pagination.API, *contract.Operation) {
	t.Helper()
	var declared []string
	for parameter := range strings.FieldsSeq(parameters) {
		name, kind, _ := strings.Cut(parameter, ":")
		declared = append(declared, fmt.Sprintf("{name: '%s', in: query, schema: {type: %s}}", name, kind))
	}
	response = strings.NewReplacer("LIST", "{type: array, items: {}}", "TEXT", "{type: string}", "FLAG", "{type: boolean}").Replace(response)
	index, err := compiletest.Index(fmt.Sprintf(`{openapi: 3.0.3, info: {title: T, version: "1"}, paths: {/rows: {get: {parameters: [%s],
  responses: {"200": {description: OK, content: {application/json: {schema: %s}}}}}}}}`, strings.Join(declared, ", "), response))
	if err != nil {
		t.Fatal(err)
	}
	return pagination.API{Index: index, URL: "https://api.example/v1"}, index.Operation(0)
}

func TestClassify(t *testing.T) {
	for _, c := range []struct{ parameters, response, want string }{
		{"page:integer", "LIST", "paged "},
		{"cursor:string", "{allOf: [{properties: {data: LIST}}, {properties: {next_cursor: TEXT}}]}", "paged data"},
		{"continue:string limit:integer", "{properties: {items: LIST, metadata: {properties: {continue: TEXT}}}}", "paged items"},
		{"", "{properties: {value: LIST, '@odata.nextLink': TEXT}}", "paged value"},
		{"offset:integer", "{properties: {order: LIST, entries: LIST}}", "paged entries"},
		{"offset:integer", "{properties: {albums: {properties: {items: LIST}}}}", "paged albums.items"},
		{"cursor:string", "{properties: {ok: FLAG}}", "paged "},
		{"", "LIST", "not paged"},
		{"state:string owner_id:integer year:integer", "LIST", "not paged"},
		{"first:integer max:integer", "LIST", "it takes query.first, query.max, but nothing is known to select the next page"},
		{"from:number limit:integer", "{properties: {results: LIST, next: {type: integer}}}", "paged results"},
		{"continue:string limit:integer", "{properties: {type: TEXT}}", "not paged"},
		{"", "{properties: {id: TEXT, lines: {properties: {data: LIST, has_more: FLAG}}}}", "not paged"},
		{"limit:integer", "LIST", "it takes query.limit, but nothing is known to select the next page"},
		{"", "{properties: {data: LIST, has_more: FLAG}}", "its response has has_more, but nothing selects the next page"},
		{"", "{properties: {data: LIST, next_marker: TEXT}}", "its response has next_marker, but no parameter takes it"},
		{"cursor:string", "{properties: {data: LIST}}", "it takes query.cursor, but nothing is known to select the next page"},
		{"page:integer", "{properties: {commits: LIST, files: LIST}}", "its response has several lists: commits, files"},
	} {
		a, op := compileAPI(t, c.parameters, c.response)
		list := pagination.NewList(a.Index, op)
		paged, got := list.Classify()
		if !paged {
			got = "not paged"
		} else if got == "" {
			got = "paged " + strings.Join(list.ItemsPath(), ".")
		}
		if got != c.want {
			t.Errorf("%s returning %s: got %q, want %q", c.parameters, c.response, got, c.want)
		}
	}
}

func TestFindLinks(t *testing.T) {
	a, op := compileAPI(t, "", "LIST")
	for header, want := range map[string][]string{
		`<https://api.example/v1/rows?a=1,2>; rel="next", <?b=2#c>;REL=last`: {"/rows?a=1,2", "/rows?b=2"},
		`<//api.example/v1/rows?a>; title="x; rel=y, <z?b>"; rel=next`:       {"/rows?a"},
		`<https://other.example/v1/rows?a>; rel=next, <rows?b>; rel=next`:    {"/rows?b"},
		`<?a; rel=next`: nil,
	} {
		if got := a.FindLinks(op, "/rows", http.Header{"Link": {header}}, nil); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", header, got, want)
		}
	}
}

// FuzzReadPage checks that no response or state panics, and that a page has one key for each element of its array.
func FuzzReadPage(f *testing.F) {
	f.Add(`{"data":[{"id":1},{"id":2}],"total":9,"links":[{"rel":"next","href":"?page=2"}]}`, `<?page=9>; rel=last`, "")
	f.Add(`[1,"a\\",[2],{"id":"]"}]`, "", `{"rule":"{\"kind\":5,\"parameter\":{\"in\":\"query\",\"path\":[\"offset\"]}}","position":"2"}`)
	f.Add(`{"meta":{"next_cursor":"a"},"rows":[],"has_more":true}`, "", `{"rule":"{\"kind\":2}","position":"/rows?a"}`)
	f.Add(`{"a":[1,],}`, `<`, `{"rule":"{\"kind\":3}"}`)
	api, _ := compileAPI(f, "page:integer offset:integer cursor:string", "{}")
	f.Fuzz(func(t *testing.T, body, link, state string) {
		request, err := api.NewPageRequest(pagination.Options{Method: "GET", Path: "/rows"}, state)
		if err != nil {
			return
		}
		summary, err := request.ReadPage(http.Header{"Link": {link}}, []byte(body))
		var elements []json.RawMessage
		if err == nil && json.Unmarshal([]byte(body), &elements) == nil && len(summary.Keys) != len(elements) {
			t.Errorf("got %d keys for %d elements", len(summary.Keys), len(elements))
		}
	})
}

func BenchmarkPage(b *testing.B) {
	var rows []string
	for id := range 100 {
		rows = append(rows, fmt.Sprintf(`{"id":%d%s}`, id, strings.Repeat(`,"user":{"login":"someone","id":12345,"url":"https://example.com/users/someone","admin":false}`, 63)))
	}
	body := []byte("[" + strings.Join(rows, ",") + "]")
	api, _ := compileAPI(b, "page:integer", "LIST")
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		request, _ := api.NewPageRequest(pagination.Options{Method: "GET", Path: "/rows"}, "")
		if _, err := request.ReadPage(nil, body); err != nil {
			b.Fatal(err)
		}
	}
}
