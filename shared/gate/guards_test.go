package gate

import (
	"net/http"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
	"github.com/codemode-lambda/codemode/shared/gate/internal/bind"
	"github.com/codemode-lambda/codemode/shared/value"
	"github.com/codemode-lambda/codemode/shared/value/valuetest"
)

// guarded is a call on testdata/guards.yaml. Its options are JSON with ' for ". What is wanted is the
// query, media type and body that are sent, or after a "!" a part of the refusal.
type guarded struct{ route, options, want string }

func checkGuards(t *testing.T, base Input, cases []guarded) {
	t.Helper()
	compiled, err := compile.File(compile.Source{Contract: "testdata/guards.yaml"})
	if err != nil {
		t.Fatal(err)
	}
	index, err := contract.Open(string(compiled.Index))
	if err != nil {
		t.Fatal(err)
	}
	s, api := &Session{}, &API{Index: index, binder: bind.NewBinder(index)}
	s.Actor.Caller = &access.Caller{Workspace: "acme"}
	for _, c := range cases {
		r := Request{Input: base}
		r.Method, r.Path, _ = strings.Cut(strings.NewReplacer(" /users", " /orgs/acme/users", " /imports", " /orgs/acme/imports", " /thin", " /repos/acme/thin", " /services", " /repos/acme/services").Replace(c.route), " ")
		r.Path, r.Input.RawQuery, _ = strings.Cut(r.Path, "?")
		options := withRounded(valuetest.Parse("{" + strings.ReplaceAll(c.options, "'", `"`) + "}"))
		r.Input.Query, r.Input.Headers, r.Input.Body = options.Get("query"), options.Get("headers"), options.Get("body")
		if options.Get("direct").Bool() {
			r.RawHeader = http.Header{"Sudo": {"root"}}
		}
		match, err := index.Match(r.Method, r.Path, "")
		if err != nil {
			t.Fatalf("%s: %v", c.route, err)
		}
		var got string
		if _, sent, refusal := s.encode(api, match, r); refusal != nil {
			got = "!" + refusal.Message
		} else {
			got = strings.Join(strings.Fields(sent.RawQuery+" "+sent.Header.Get("Sudo")+" "+sent.Header.Get("Content-Type")+" "+strings.ReplaceAll(string(sent.Body), `"`, "'")), " ")
		}
		if refusal, refused := strings.CutPrefix(c.want, "!"); got != c.want && (!refused || !strings.HasPrefix(got, "!") || !strings.Contains(got, refusal)) {
			t.Errorf("%s %s\n got %s\nwant %s", c.route, c.options, got, c.want)
		}
	}
}

// withRounded takes each number beyond 2^53 for a JavaScript Number.
func withRounded(v value.Value) value.Value {
	var b value.Builder
	switch kind := v.Kind(); {
	case kind == value.Number && (len(v.Text()) > 16 || strings.Contains(v.Text(), "e")):
		b.RoundedNumber(v.Text())
	case kind == value.Array || kind == value.Object:
		b.Begin(kind)
		for _, item := range v.Items() {
			b.Append(withRounded(item))
		}
		for key, member := range v.Members() {
			b.String(key)
			b.Append(withRounded(member))
		}
		b.End()
	default:
		return v
	}
	return b.Value()
}

const (
	asJSON    = "application/json "
	asText    = `'headers': {'Content-Type': 'text/plain'}, `
	asForm    = `'headers': {'Content-Type': 'application/x-www-form-urlencoded'}, `
	withheld  = "!is not open to callers"
	notYours  = "!the server adds the credentials"
	elsewhere = `!this credential's workspace "acme"`
)

func TestHiddenInputs(t *testing.T) {
	checkGuards(t, Input{}, []guarded{
		{"POST /users", `'body': {'name': 'a', 'labels': {'is_staff': 1}, 'login': {'password': 'p'}}`, asJSON + `{'name':'a','labels':{'is_staff':1},'login':{'password':'p'}}`},
		{"GET /users?colour=red&where[name]=a", ``, "where%5Bname%5D=a&colour=red"},
		{"GET /users?act_as=a", ``, withheld},
		{"GET /users?ActAs[]=a", ``, withheld},
		{"GET /users", `'query': {'rest': {'act.as': 'a'}}`, withheld},
		{"GET /users?where[is_staff]=1", ``, withheld},
		{"POST /users", `'headers': {'if-match': 'a'}`, withheld},
		{"POST /users", `'body': {'is_staff': true}`, "!body.is_staff is not open to callers"},
		{"POST /users", `'body': {'IsStaff': null}`, withheld},
		{"POST /users", `'body': {'quota': 1}`, withheld},
		{"POST /users", `'body': {'teams': [{'role': 'a'}]}`, "!body.teams[0].role is not open"},
		{"POST /users", `'body': {'teams.0.role': 'a'}`, withheld},
		{"POST /users", `'body': {'login': {'hash': 'a'}}`, withheld},
		{"POST /users", `'body': {'user': {'is_staff': true}}`, withheld},
		{"POST /users", asForm + `'body': 'teams[][role]=a'`, withheld},
		{"POST /users", asForm + `'body': '[is_staff]=1'`, withheld},
		{"POST /users", asText + `'body': '{\'is_staff\': true}'`, withheld},
		{"POST /users", asText + `'body': '{\'a\': 1, \'a\': 1, \'is_\\u0073taff\': true}'`, "!cannot be checked"},
		{"POST /users/1", `'body': {'is_staff': true}`, withheld},
		{"POST /users/", `'body': {'is_staff': true}`, withheld},
		{"POST /imports", `'body': '<user><name>a</name></user>'`, "application/xml <user><name>a</name></user>"},
		{"POST /imports", `'body': '<user><teams role=\'a\'/></user>'`, withheld},
		{"PUT /users/1", `'body': {'TEAMS': {'7': {'role': 'a'}}}`, withheld},
		{"PUT /users/1", `'body': {'teams': '[{\'role\': 1}]'}`, withheld},
		{"PUT /users/1?is_staff=1", ``, withheld},
		{"PUT /users/1?teams[0][role]=1", ``, withheld},
		{"PATCH /users/1", `'body': {'is_staff': null}`, withheld},
		{"PATCH /users/1", `'body': [{'op': 'replace', 'path': '/is_staff', 'value': true}]`, withheld},
		{"PATCH /users/1", `'body': [{'op': 'copy', 'from': '/teams/0/role', 'path': '/name'}]`, withheld},
		{"PATCH /users/1", `'body': [{'op': 'add', 'path': '/teams/-', 'value': {'role': 'a'}}]`, withheld},
		{"PATCH /users/1", `'body': [{'op': 'add', 'path': '', 'value': {'quota': 1}}]`, withheld},
		{"POST /thin/a?DEBUG=1", ``, withheld},
		{"POST /thin/a", `'body': {'debug': 1}`, withheld},
	})
}

func TestTheWorkspaceInEverySpelling(t *testing.T) {
	checkGuards(t, Input{}, []guarded{
		{"GET /repos/other/thin/a", ``, elsewhere},
		{"GET /users?owner=acme", ``, "owner=acme"},
		{"GET /users?owner=other", ``, elsewhere},
		{"GET /users?[org]=other", ``, elsewhere},
		{"GET /users", `'query': {'rest': {'org]': 'other'}}`, elsewhere},
		{"GET /users?org%00x=other", ``, elsewhere},
		{"GET /thin/a?Org.id=other", ``, elsewhere},
		{"POST /thin/a", asText + `'body': '{\'org\': \'acme\'}'`, "text/plain {'org': 'acme'}"},
		{"POST /thin/a", asText + `'body': '{\'org\': \'other\'}'`, elsewhere},
		{"POST /thin/a", asText + `'body': '\ufeff {\'org\': \'acme\', \'\\u006frg\': \'other\'} and more'`, elsewhere},
		{"POST /thin/a", asText + `'body': '{\u0000\'\u0000o\u0000r\u0000g\u0000\'\u0000:\u00001\u0000}'`, elsewhere},
		{"POST /thin/a", asText + `'body': 'a=1&%6frg=other'`, elsewhere},
		{"PATCH /users/1", `'body': [{'op': 'replace', 'path': '/owner', 'value': 'other'}]`, elsewhere},
		{"POST /orgs/acme/notes", `'body': '{\'org\': \'other\'}'`, elsewhere},
		{"POST /orgs/acme/notes", `'body': 'see /a?b=1&org=other'`, "text/plain see /a?b=1&org=other"},
		{"PUT /imports", `'body': '{\'org\': \'other\'}'`, "application/octet-stream {'org': 'other'}"},
	})
}

func TestNothingIsSentWithAnotherMeaning(t *testing.T) {
	const big = "1234567890123456800"
	checkGuards(t, Input{Exact: func(string) bool { return false }}, []guarded{
		{"DELETE /users", `'query': {}`, ""},
		{"DELETE /users", `'query': {'tag': 'a', 'geo': null}`, "tag=a"},
		{"GET /users", `'query': {'page': null}`, ""},
		{"DELETE /users", `'query': {'tag': []}`, "!empty list"},
		{"DELETE /users", `'query': {'ids': []}`, "!empty list"},
		{"DELETE /users", `'query': {'ids': ['a,b']}`, "!would part at its comma"},
		{"DELETE /users", `'query': {'tag': [null]}`, "!null or undefined among its items"},
		{"DELETE /users", `'query': {'tag': null, 'geo': {'lat': null}}`, "!with no filter"},
		{"DELETE /users", `'query': {'where': {'a': null}}`, "where=%7B%22a%22%3Anull%7D"},
		{"DELETE /users?tag[]=a", ``, "!sent without brackets"},
		{"DELETE /users?geo[lat]=1", ``, `!as "lat=…"`},
		{"GET /users?k[]=a", ``, "k%5B%5D=a"},
		{"PUT /users/1", `'headers': {'If-Match': null}`, "!has no value"},
		{"POST /thin/why?not", ``, "!write that as %3F"},
		{"POST /thin/a", `'headers': {'Content-Type': 'application/json; charset=UTF-8; version=2'}, 'body': {}`, "application/json; version=2 {}"},

		{"POST /services", `'body': {'name': 'a', 'weight': 1e21}`, asJSON + "{'name':'a','weight':1e21}"},
		{"POST /services", `'body': {'name': 'a', 'weight': ` + big + `}`, "!body.weight got " + big},
		{"POST /thin/a", `'body': {'ids': [` + big + `]}`, "!body.ids[0] got"},
		{"POST /thin/a", `'query': {'id': ` + big + `}`, "!may have been rounded"},
		{"POST /thin/a?id=" + big, ``, "!how JavaScript prints"},
		{"POST /thin/a?id=1234567890123456789", ``, "id=1234567890123456789"},
	})
}

func TestRoundedDigits(t *testing.T) {
	exact := func(digits string) bool { return digits == "2234567890123456800" }
	for path, want := range map[string]string{
		"/rows/1234567890123456800":          "1234567890123456800",
		"/rows/1%2C1234567890123456800/x":    "1234567890123456800",
		"/rows/9007199254740992.json":        "9007199254740992",
		"/rows/1234567890123456789":          "",
		"/rows/2234567890123456800":          "",
		"/rows/9007199254740991":             "",
		"/rows/a1234567890123456800":         "",
		"/rows/01234567890123456800":         "",
		"/rows/1234567890123456800000000000": "",
	} {
		if got := bind.FindRounded(path, exact); got != want {
			t.Errorf("%s gave %q", path, got)
		}
	}
}

func TestWhatContractsMean(t *testing.T) {
	checkGuards(t, Input{}, []guarded{
		{"PATCH /users/1", `'body': {'name': null}`, "application/merge-patch+json {'name':null}"},
		{"PATCH /users/1", `'body': [{'op': 'remove', 'path': '/name'}]`, "application/json-patch+json [{'op':'remove','path':'/name'}]"},
		{"PATCH /users/1", `'body': [{'op': 'delete', 'path': '/name'}]`, "!body[0].op must be one of"},
		{"PATCH /services", `'body': {'name': null}`, "application/merge-patch+json {'name':null}"},
		{"PATCH /services", `'body': {'rules': [{}]}`, "!body.rules[0].host is required"},
		{"POST /services", `'body': {'name': 'a', 'created': null, 'port': 80, 'raw': 'x'}`, asJSON + "{'name':'a','created':null,'port':80,'raw':'x'}"},
		{"POST /services", `'body': '{\'name\': \'a\'}'`, asJSON + "{'name':'a'}"},
		{"POST /services", `'body': {'name': null}`, "!body.name must be a string"},
		{"POST /users/1", `'headers': {'Content-Type': 'application/merge-patch+json'}, 'body': {'name': null}`, "application/merge-patch+json {'name':null}"},
		{"POST /users/1", `'headers': {'Content-Type': 'application/json-patch+json'}, 'body': []`, "!its owner must declare it"},
		{"DELETE /users?version=1", ``, "!its owner must declare it"},
		{"DELETE /users", `'body': {'a': 1}`, "!its owner must declare it"},
		{"POST /services", `'body': {'name': 'a', 'ttl': 60}`, asJSON + "{'name':'a','ttl':60}"},
		{"POST /services", `'body': [1]`, "!body must be an object"},
		{"GET /services", `'headers': {'Sudo': 'a'}, 'query': {'$expand': 'Ports($select=a,b,c),Pods($select=a,b,c)'}`,
			"%24expand=Ports%28%24select%3Da,b,c%29,Pods%28%24select%3Da,b,c%29 a"},

		{"POST /thin/a?b[]=1,2&c=x+y;z", `'query': {'d': [1, 2]}, 'body': {'sku': 'a'}`, "b%5B%5D=1,2&c=x%20y%3Bz&d=1&d=2 " + asJSON + "{'sku':'a'}"},
		{"POST /thin/a", asForm + `'body': {'sku': 'a'}`, "application/x-www-form-urlencoded sku=a"},
		{"POST /thin/a?b=1", `'query': {'b': 2}`, "!both in the path and in query"},
		{"POST /thin/a", `'query': {'b': {'c': 1}}`, `!such as "b[key]"`},
		{"GET /thin/a", `'body': {'sku': 'a'}`, "!body is not taken"},
		{"POST /thin/a?[_method]=PUT", ``, "!is not allowed"},
		{"POST /thin/a", asText + `'body': '{\'_method\': \'PUT\'}'`, "!is not allowed"},
		{"GET /thin/a?KEY=1", ``, notYours},
		{"GET /thin/a?access_token=1", ``, notYours},
		{"POST /thin/a", `'headers': {'X-User': 'root'}`, "!is not a header"},
	})
}

func TestAQueryFromTheAPI(t *testing.T) {
	checkGuards(t, Input{FromAPI: true, Supplied: []string{"Sudo"}}, []guarded{
		{"GET /services?$skiptoken=a%2Fb%ff&flag&key=k&sudo=[redacted]&api_key=k", ``, "$skiptoken=a%2Fb%FF&flag"},
		{"GET /users?page=last", `'query': {'page': null, 'colour': 'red'}`, "page=last&colour=red"},
		{"GET /users?page=2", `'query': {'page': 2}`, "page=2"},
		{"GET /users?page=2", `'query': {'page': 1}`, "!both in the path and in query"},
		{"GET /users?act_as=a", ``, withheld},
		{"GET /users?where[is_staff]=1", ``, withheld},
		{"GET /users?_method=DELETE", ``, "!is not allowed"},
		{"GET /users?org=other", ``, elsewhere},
	})
}

func TestSuppliedNames(t *testing.T) {
	checkGuards(t, Input{Supplied: []string{"Sudo", "Version"}}, []guarded{
		{"GET /services", ``, ""},
		{"GET /services", `'direct': true`, ""},
		{"GET /services", `'headers': {'sudo': 'root'}`, notYours},
		{"GET /services", `'headers': {'X-Other': 'a'}`, "!the headers are Accept,"},
		{"GET /users?sudo=root", ``, notYours},
		{"GET /users?SUDO[]=root", ``, "!query"},
		{"POST /users", asForm + `'body': {'sudo': 'root'}`, notYours},
		{"POST /users", `'body': {'sudo': 'root'}`, notYours},
		{"POST /users", `'body': {'version': 2}`, asJSON + "{'version':2}"},
	})
}

func TestStandIns(t *testing.T) {
	checkGuards(t, Input{IsPlaceholder: func(text string) bool { return strings.Contains(text, "Z9") || text == "777" }}, []guarded{
		{"PATCH /users/Z9", `'body': {}`, "application/merge-patch+json {}"},
		{"GET /users?page=777", ``, "page=777"},
		{"POST /services", `'body': {'name': 'a-Z9', 'created': 777, 'rules': 'Z9'}`, asJSON + "{'name':'a-Z9','created':777,'rules':'Z9'}"},
		{"POST /services", `'body': {'name': 'Z8'}`, "!body.name must be"},
		{"POST /users", `'body': {'is_staff': 'Z9'}`, withheld},
	})
}
