package bind_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract/compile/compiletest"
	"github.com/codemode-lambda/codemode/shared/gate/internal/bind"
)

// expect compares an outcome with want, which after a "!" is a part of the refusal.
func expect(t *testing.T, c *bind.Binding, want string, part func(*bind.Request) string) {
	t.Helper()
	request, err := c.Encode()
	refusal, refused := strings.CutPrefix(want, "!")
	switch {
	case refused && err == nil:
		t.Errorf("sent %s, want a refusal with %q", show(request), refusal)
	case err != nil && (!refused || !strings.Contains(err.Error(), refusal)):
		t.Errorf("refused with\n%v\nwant %s", err, want)
	case err == nil && part(request) != want:
		t.Errorf("got  %q\nwant %q", part(request), want)
	}
}

func rawQuery(r *bind.Request) string { return r.RawQuery }

func TestQuery(t *testing.T) {
	a := shop(t)
	for _, c := range [][3]string{
		{"GET /items", `{'label': ['b', 'a'], 'state': 'open'}`, "state=open&label=b&label=a"},
		{"GET /items?label=b&state=open&label=a", ``, "state=open&label=b&label=a"},
		{"GET /items?per_page=10", `{'archived': false}`, "per_page=10&archived=false"},
		{"GET /items", `'per_page=10'`, "per_page=10"},
		{"GET /items", `{'text': 'a&state=x; é+%#~'}`, "text=a%26state%3Dx%3B%20%C3%A9%2B%25%23~"},
		{"GET /items?text=a+b;c&&", ``, "text=a%20b%3Bc"},
		{"GET /items", `{'back': '/a/b?c=d&e+f'}`, "back=/a/b?c%3Dd%26e%2Bf"},
		{"GET /items", `{'per_page': '10', 'text': 10, 'archived': 'true'}`, "per_page=10&text=10&archived=true"},
		{"GET /items", `{'since_id': 9007199254740993}`, "since_id=9007199254740993"},
		{"GET /items", `{'text': null, 'unknown': null, 'created': {'gte': null, 'lte': 2}}`, "created%5Blte%5D=2"},
		{"GET /items", `{'label': 'a,b', 'state': ['open']}`, "state=open&label=a%2Cb"},
		{"GET /items?label[]=a&label[]=b", ``, `!query.label is sent without brackets, as "label=…", and was given as "label[]"`},
		{"GET /items", `{'tag': ['a', 'b']}`, "tag%5B%5D=a&tag%5B%5D=b"},
		{"GET /items", `{'ids': [1, 2], 'fields': ['a,b', 'c']}`, "fields=a%2Cb,c&ids=1,2"},
		{"GET /items", `{'ids': '1,2', 'fields': []}`, "fields=&ids=1,2"},
		{"GET /items?ids=1%2C2&fields=a%2Cb", ``, "fields=a%2Cb&ids=1,2"},
		{"GET /items?ids=1,2&ids=3", ``, "ids=1,2,3"},
		{"GET /items", `{'spaced': [1, 2], 'piped': ['a', 'b']}`, "spaced=1%202&piped=a%7Cb"},
		{"GET /items", `{'point': {'x': 1, 'y': 2}}`, "point=x,1,y,2"},
		{"GET /items", `{'paging': {'offset': 1, 'sort': ['a', 'b']}}`, "offset=1&sort=a&sort=b"},
		{"GET /items", `{'offset': 1, 'sort': 'a'}`, "offset=1&sort=a"},
		{"GET /items", `{'created': 5, 'expand': 'a'}`, "created=5&expand%5B0%5D=a"},
		{"GET /items", `{'created[gte]': 5, 'expand[]': ['a', 'b']}`, "created%5Bgte%5D=5&expand%5B%5D=a&expand%5B%5D=b"},
		{"GET /items?expand[1]=b&expand[0]=a", ``, "expand%5B0%5D=a&expand%5B1%5D=b"},
		{"GET /items", `{'near': {'x': 1}}`, "near=%7B%22x%22%3A1%7D"},
		{"GET /items?per_page=10", `{'per_page': 10}`, "per_page=10"},
		{"GET /orgs/o/search?q=a&colour=red", ``, "q=a&colour=red"},
		{"POST /jobs?action=start", ``, "action=start"},
		{"POST /jobs", `{'action': 'other'}`, "action=other"},

		{"GET /items", `{'perPage': 5}`, `!query.perPage is not a query parameter; did you mean "per_page"?`},
		{"GET /items?colour=red", ``, "!the query parameters are state, per_page, text"},
		{"GET /items", `{'state': 'opened'}`, `!query.state must be one of "open", "closed", got "opened"; did you mean "open"?`},
		{"GET /items?per_page=500", ``, `!query.per_page must be an integer from 1 to 100, got "500"`},
		{"GET /items?per_page=1e1", ``, "!must be an integer"},
		{"GET /items?per_page=", ``, "!must be an integer"},
		{"GET /items?state=open&state=closed", ``, "!query.state is given 2 times"},
		{"GET /items?state[x]=open", ``, "!is not a query parameter"},
		{"GET /items?per_page=10", `{'per_page': 20}`, "!both in the path and in query"},
		{"GET /items", `{'since_id': 'rounded:9007199254740992'}`, "!may have been rounded"},
		{"GET /items", `{'text': 'rounded:9007199254740992'}`, "!may have been rounded"},
		{"GET /items", `{'ids': [1, 'x']}`, "!query.ids[1] must be an integer"},
		{"GET /items", `{'piped': ['|']}`, "!cannot be one item"},
		{"GET /items?point=x,1,x,2", ``, "!query.point"},
		{"GET /items", `{'text': {'admin': 1}}`, "!query.text takes a single value"},
		{"GET /items", `{'text': 'bytes:a'}`, "!cannot be bytes"},
		{"GET /items", `{'created': {'after': 1}}`, "!query.created.after is not a field here; the fields are gte, lte"},
		{"GET /items?created[gt]=1", ``, "!query.created.gt is not a field here"},
		{"GET /items", `{'paging': {'admin': 1}}`, "!query.paging.admin is not a field here"},
		{"GET /items", `{'paging': {'state': 'x'}}`, "!would be read as query.state"},
		{"GET /items", `{'created': {'a]b': 1}}`, "!would be read as other fields"},
		{"GET /items?created=1&created[gte]=1", ``, "!both whole and in parts"},
		{"GET /items", `{'near': {'x': '1'}}`, "!query.near.x must be an integer"},
		{"GET /items?text=100%", ``, "!not percent-encoded"},
		{"GET /items?text=%ff", ``, "!not percent-encoded UTF-8"},
		{"GET /items", `[1]`, "!query must be an object"},
		{"GET /items", `{'text': '` + strings.Repeat("é", 20000) + `'}`, "!query is longer than 65536 bytes"},
		{"GET /items?_method=DELETE", ``, "!query._method is not allowed"},
		{"GET /orgs/o/search?q=a&_METHOD[]=DELETE", ``, "!is not allowed"},
		{"GET /orgs/o/search?q=a", `{'filter': {'.method': 'DELETE'}}`, "!is not allowed"},
		{"GET /orgs/o/search?q=a&Q=b", ``, "!would be read as query.q"},
		{"GET /orgs/o/search", ``, "!query.q is required: an array of strings"},
		{"GET /orgs/o/search", `{'q': []}`, "!query.q is or holds an empty list"},
		{"POST /items", `{'title': 'a'}`, "!put it in body"},
		{"DELETE /items/1", `{'id': 1}`, "!write it into the path"},
		{"DELETE /items/abc", ``, `!path parameter id must be an integer, got "abc"`},
		{"POST /jobs", `{'action': 'purge'}`, "!belongs in the path"},
		{"POST /jobs", `{'action': 'start'}`, "!belongs in the path"},

		// Without validation the schemas are skipped, and what is undeclared passes.
		{"PUT /items/abc", `{'version': 'x'}`, "version=x"},
		{"PUT /items/1", `{'other': 1}`, "other=1"},
		{"PUT /items/1", `{'version': {'other': 1}}`, "!takes a single value"},
	} {
		t.Run(fmt.Sprintf("%s %.60s", c[0], c[1]), func(t *testing.T) {
			expect(t, a.bind(t, c[0], bind.Input{Query: js(c[1])}), c[2], rawQuery)
		})
	}
}

func compiled(t *testing.T, paths string) api {
	index, err := compiletest.Index("openapi: 3.2.0\ninfo: {title: t, version: '1'}\npaths: " + paths)
	if err != nil {
		t.Fatal(err)
	}
	return api{index, bind.NewBinder(index)}
}

func TestPathStyles(t *testing.T) {
	const list, object = "{type: array, items: {type: integer}}", "{type: object, properties: {x: {type: integer}, y: {type: integer}}}"
	for _, c := range []struct{ style, explode, schema, valid, bad string }{
		{"simple", "false", list, "1,2", "1,x"},
		{"simple", "false", object, "x,1,y,2", "x,1,y"},
		{"simple", "true", object, "x=1,y=2", "x=1,y=b"},
		{"label", "false", list, ".1,2", "1,2"},
		{"label", "true", list, ".1.2", ".1,2"},
		{"label", "true", object, ".x=1.y=2", ".x=a"},
		{"matrix", "false", "{type: integer}", ";p=1", ";q=1"},
		{"matrix", "false", object, ";p=x,1,y,2", ";p=x,a"},
		{"matrix", "true", list, ";p=1;p=2", ";p=1;admin=2"},
		{"matrix", "true", object, ";x=1;y=2", ";x=1;y"},
	} {
		a := compiled(t, fmt.Sprintf(`{"/a/{p}": {get: {parameters: [{name: p, in: path, style: %s, explode: %s, schema: %s}]}}}`, c.style, c.explode, c.schema))
		expect(t, a.bind(t, "GET /a/"+c.valid, bind.Input{}), "", rawQuery)
		expect(t, a.bind(t, "GET /a/"+c.bad, bind.Input{}), "!path parameter p", rawQuery)
	}
}

func TestUnusualQueries(t *testing.T) {
	const schema = "{schema: {type: object, properties: {page: {type: integer}}}}"
	a := compiled(t, `{
  /form: {get: {parameters: [{name: all, in: querystring, content: {application/x-www-form-urlencoded: `+schema+`}}]}},
  /json: {get: {parameters: [{name: all, in: querystring, content: {application/json: `+schema+`}}]}},
  /same: {get: {parameters: [{name: page, in: query, schema: {type: object, properties: {page: {type: integer}, size: {type: integer}}}}]}},
  /any: {get: {parameters: [{name: p, in: query, schema: {}}]}}}`)
	for _, c := range [][3]string{
		{"GET /form?a=b+c", `{'page': 1}`, "a=b%20c&page=1"},
		{"GET /form?page=x", ``, "!query.page must be an integer"},
		{"GET /form?_method=PUT", ``, "!is not allowed"},
		{"GET /json", `{'page': 1}`, "%7B%22page%22%3A1%7D"},
		{"GET /json?%7B%22page%22:1%7D", ``, "%7B%22page%22%3A1%7D"},
		{"GET /json", `{'page': '1'}`, "!query.page must be an integer"},
		{"GET /same?page=1&size=2", ``, "page=1&size=2"},
		{"GET /same", `{'page': {'page': 1}}`, "page=1"},
		{"GET /any", `{'p': {'admin': 1}}`, "p%5Badmin%5D=1"},
	} {
		expect(t, a.bind(t, c[0], bind.Input{Query: js(c[1])}), c[2], rawQuery)
	}
}

func TestValues(t *testing.T) {
	a := shop(t)
	for _, c := range []struct{ route, query, headers, name, want string }{
		{"GET /orgs/acme/search?q=org", ``, ``, "org", "acme"},
		{"GET /orgs/acme/search?ORG=b&org[]=c&%20org=d", ``, ``, "org", "acme b c d"},
		{"GET /orgs/acme/search", `{'filter': {'org': 'b'}}`, `{'Org': 'c'}`, "org", "acme b c"},
		{"GET /items?text=a&text=b", ``, ``, "text", "a b"},
		{"GET /items?text=a", `{'text': 'b'}`, ``, "text", "a b"},
		{"GET /items?since.id=1", `{'since_id': 2}`, ``, "since_id", "1 2"},
		{"GET /items", `{'fields': ['a', 'b']}`, ``, "fields", "a,b"},
		{"GET /items", `{'text': null}`, ``, "text", ""},
	} {
		got := a.bind(t, c.route, bind.Input{Query: js(c.query), Headers: js(c.headers)}).Values(c.name)
		slices.Sort(got)
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s %s: got %q, want %s", c.route, c.query, got, c.want)
		}
	}
}

func TestHeaders(t *testing.T) {
	a := shop(t)
	const accept = "Accept: application/vnd.shop+json|"
	for input, want := range map[string]string{
		`{'Content-Type': 'application/json', 'If-Match': null}`: accept,
		`{'accept': '*/*'}`:                          accept,
		`{'accept': 'text/csv'}`:                     "Accept: text/csv|",
		`{'idempotency-key': 7, 'x-trace': ' a b '}`: accept + "Idempotency-Key: 7|X-Trace: a b|",
		`{'X-Shards': [1, 2], 'X-Point': {'x': 1}}`:  accept + "X-Point: x=1|X-Shards: 1,2|",
		`{'X-Shards': '1, 2'}`:                       accept + "X-Shards: 1,2|",
		`{'X-Args': {'path': 'é😀'}}`:                 accept + `X-Args: {"path":"\u00e9\ud83d\ude00"}|`,
		`{'X-Shards': '1,x'}`:                        "!headers.X-Shards[1] must be an integer",
		`{'X-Trace': 'a\r\nHost: b'}`:                "!only printable ASCII",
		`{'X-Trace': 'é'}`:                           "!only printable ASCII",
		`{'X-Trace': {'a': 1}}`:                      "!must be a string",
		`{'X-Trace': 'a', 'x-trace': 'b'}`:           "!is given twice",
		`{'X-Trase': 'a'}`:                           `!did you mean "X-Trace"?`,
		`{'Host': 'a'}`:                              "!headers.Host cannot be set",
		`{'Authorization': 'a'}`:                     "!cannot be set",
		`{'Cookie': 'session=a'}`:                    "!cannot be set",
		`{'X_Codemode_Workspace': 'a'}`:              "!cannot be set",
		`{'X-HTTP-Method-Override': 'PUT'}`:          "!cannot be set",
		`'Accept: a'`:                                "!headers must be an object",
	} {
		t.Run(input, func(t *testing.T) {
			expect(t, a.bind(t, "GET /items", bind.Input{Headers: js(input)}), want, func(r *bind.Request) string {
				var lines strings.Builder
				_ = r.Header.Write(&lines)
				return strings.ReplaceAll(lines.String(), "\r\n", "|")
			})
		})
	}
}

func TestForwarded(t *testing.T) {
	match, err := shop(t).index.Match("GET", "/items", "")
	if err != nil {
		t.Fatal(err)
	}
	got := bind.SelectForwardedHeaders(match.Operation, http.Header{
		"Authorization": {"Bearer a"}, "User-Agent": {"curl"}, "Host": {"a"}, "X-Codemode-Workspace": {"b"},
		"X-Shards": {"1", "2"}, "If-Match": {"e"}, "Content-Encoding": {"gzip"},
	})
	if want := js(`{'X-Shards': '1, 2', 'If-Match': 'e', 'Content-Encoding': 'gzip'}`); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOneRefusalNamesEverything(t *testing.T) {
	_, err := shop(t).bind(t, "POST /items?dryrun=1", bind.Input{Headers: js(`{'Host': 'a'}`), Body: js(`{'lables': [], 'weight': '1'}`)}).Encode()
	want := `query.dryrun is not a query parameter; did you mean "dry_run"?
headers.Host cannot be set: the server adds the credentials, the caller's identity and the headers of transport
body.weight must be a number, got "1"
body.title is required: a string
body.lables is not a field here; did you mean "labels"?`
	if err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}
