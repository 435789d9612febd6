package contract

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// indexOf builds an index from lines such as "GET /a/{id}". "hidden" or a scope may follow.
func indexOf(tb testing.TB, lines ...string) *Index {
	doc := &Document{Info: Info{ServerURL: "https://api.example/v1", BasePath: "/v1"}, Schemas: []*Schema{{}}}
	for _, line := range lines {
		words := append(strings.Fields(line), "read")
		route := Route{words[0], words[1]}
		if words[2] == "hidden" {
			doc.Hidden = append(doc.Hidden, route)
			continue
		}
		op := &Operation{Route: route, ID: OperationID(len(doc.Operations)), Rule: Rule{Scopes: [][]string{{words[2]}}}}
		op.Parameters = []Parameter{{Name: "matrix", In: InPath, Style: Matrix}}
		doc.Operations = append(doc.Operations, op)
	}
	index, err := Open(string(Encode(doc)))
	if err != nil {
		tb.Fatal(err)
	}
	return index
}

var sampleRoutes = []string{
	"GET /", "GET /notes", "GET /notes/{id}", "DELETE /notes/{id}", "HEAD /notes/{id}", "GET /notes/recent", "POST /notes/search",
	"GET /notes/{id}/links", "GET /notes/audit admin", "GET /notes/kiosks hidden", "GET /notes/dump.csv hidden", "POST /notes/{id}/purge hidden",
	"GET /notes/{id}:wipe hidden", "GET /{kind}/secrets hidden", "GET /vault/{key} hidden", "GET /vault/status", "GET /vault/{key}/age",
	"GET /users/{name}.json", "GET /users/{name} hidden", "GET /users/root.json hidden", "GET /users/system hidden",
	"GET /tree/{path+}", "GET /tree/{path+}/meta", "GET /tree/private/{rest+} hidden", "GET /tree/{path+}/acl hidden", "DELETE /tree/{path} hidden",
	"GET /diff/{range}", "GET /diff/{base}...{head}", "GET /find(name='{name}')", "GET /find(name='{name}',kind='{kind}')",
	"GET /pair/{a}/{b}/view", "GET /pair/{a}/{b} hidden", "GET /tree/{one}/keys hidden",
	"GET /slash/", "GET /café/a%20b", "GET /cars/{matrix}", "GET /chat.post", "GET /chat.wipe hidden",
	"GET /bucket", "GET /bucket?tags", "GET /bucket?mode=list", "GET /bucket?mode=wipe hidden", "GET /bucket?acl admin",
}

func try(index *Index, call string) (Match, error) {
	method, target, _ := strings.Cut(call, " ")
	path, query, _ := strings.Cut(target, "?")
	return index.Match(method, path, query)
}

func TestMatch(t *testing.T) {
	index := indexOf(t, sampleRoutes...)
	for call, want := range map[string]string{
		"GET ":                          "/ / []",
		"GET notes":                     "/notes /notes []",
		"GET /notes/recent":             "/notes/recent /notes/recent []",
		"GET /%6eotes/r%65cent":         "/notes/recent /notes/recent []",
		"GET /notes/Recent":             "/notes/{id} /notes/Recent [{id Recent}]",
		"DELETE /notes/search":          "/notes/{id} /notes/search [{id search}]",
		"GET /notes/a b+é":              "/notes/{id} /notes/a%20b%2B%C3%A9 [{id a b+é}]",
		"GET /notes/C%23":               "/notes/{id} /notes/C%23 [{id C#}]",
		"GET /notes/100%25":             "/notes/{id} /notes/100%25 [{id 100%}]",
		"GET /notes/a;b:c":              "/notes/{id} /notes/a%3Bb%3Ac [{id a;b:c}]",
		"GET /notes/1,2":                "/notes/{id} /notes/1,2 [{id 1,2}]",
		"GET /notes/.env":               "/notes/{id} /notes/.env [{id .env}]",
		"GET /notes/Acme Inc.":          "/notes/{id} /notes/Acme%20Inc. [{id Acme Inc.}]",
		"GET /notes/kiosks2":            "/notes/{id} /notes/kiosks2 [{id kiosks2}]",
		"GET /vault/status":             "/vault/status /vault/status []",
		"GET /vault/k/age":              "/vault/{key}/age /vault/k/age [{key k}]",
		"GET /users/a.b.json":           "/users/{name}.json /users/a.b.json [{name a.b}]",
		"GET /tree/a":                   "/tree/{path+} /tree/a [{path a}]",
		"GET /tree/a%2Fb/c d":           "/tree/{path+} /tree/a%2Fb/c%20d [{path a/b/c d}]",
		"GET /tree/a/meta/b/meta":       "/tree/{path+}/meta /tree/a/meta/b/meta [{path a/meta/b}]",
		"GET /diff/a...b":               "/diff/{base}...{head} /diff/a...b [{base a} {head b}]",
		"GET /diff/a..b":                "/diff/{range} /diff/a..b [{range a..b}]",
		"GET /find(name='o'k')":         "/find(name='{name}') /find(name='o%27k') [{name o'k}]",
		"GET /find(name='a',kind='b')":  "/find(name='{name}',kind='{kind}') /find(name='a',kind='b') [{name a} {kind b}]",
		"GET /slash/":                   "/slash/ /slash/ []",
		"GET /café/a b":                 "/café/a%20b /caf%C3%A9/a%20b []",
		"GET /cars/;matrix=red":         "/cars/{matrix} /cars/;matrix=red [{matrix ;matrix=red}]",
		"GET /chat.post":                "/chat.post /chat.post []",
		"GET /bucket?other=1":           "/bucket /bucket []",
		"GET /bucket?tags=":             "/bucket?tags /bucket []",
		"GET /bucket?a=1&mode=l%69st":   "/bucket?mode=list /bucket []",
		"GET /notes/{" + someUUID + "}": "/notes/{id} /notes/%7B" + someUUID + "%7D [{id {" + someUUID + "}}]",
	} {
		match, err := try(index, call)
		if err != nil {
			t.Errorf("%s: %v", call, err)
		} else if got := fmt.Sprint(match.Operation.Path, " ", match.Path, " ", match.Params); got != want {
			t.Errorf("%s:\n got %s\nwant %s", call, got, want)
		}
	}
}

const someUUID = "0b7e3c52-9a41-4f0e-8d36-5c2a1e9f7b44"

func TestNoRoute(t *testing.T) {
	index := indexOf(t, sampleRoutes...)
	for reason, calls := range map[string][]string{
		"undeclared": {"GET /nothing", "PUT /notes", "get /notes", "GET /Notes", "GET /slash", "GET /notes/1/2", "GET /tree"},
		"hidden":     {"GET /notes/kiosks", "POST /notes/1/purge", "GET /vault/k", "GET /users/root.json", "GET /chat.wipe", "GET /bucket?mode=wipe"},
		"a spelling of a hidden route": {
			"GET /notes/KIOSKS", "GET /notes/%6Biosks", "GET /notes/%256Biosks", "GET /notes/%25u006Biosks", "GET /notes/\u212Aıoſks", "GET /notes/ｋiosks",
			"GET /notes/kiosks;a=1", "GET /notes/kiosks.", "GET /notes/kiosks%20", "GET /notes/ kiosks", "GET /notes/kiosks.json", "GET /notes/kiosks.tar.gz",
			"GET /notes/kiosks%3Fa", "GET /notes/kiosks%23a", "GET /notes/kiosks%2500a", "GET /notes/kiosks%23/links", "GET /notes/dump", "GET /notes/1:WIPE",
			"GET /users/Root.json", "GET /users/system.json", "GET /vault/k%3F/age", "GET /notes/kio\u00ADsks",
		},
		"loose in one place only":   {"GET /pair/a%253F/b%3F/view", "GET /pair/a;%23/b%23/view", "GET /tree/a%252Fb/KEYS"},
		"by another method":         {"DELETE /notes/kiosks", "HEAD /notes/kiosks"},
		"neither is more specific":  {"GET /notes/secrets", "GET /tree/private/a/meta"},
		"through several segments":  {"GET /tree/private/a/b", "GET /tree/Private;x/a", "GET /tree/a/b/acl", `GET /tree/a\acl`, "GET /tree/a%2FACL", "GET /tree/private%2Fa"},
		"a route with another rule": {"GET /notes/AUDIT", "GET /notes/audit.json", "HEAD /notes/audit", "GET /bucket?ACL", "GET /bucket?tags&acl"},
		"by the query":              {"GET /bucket?MODE=Wipe", "GET /bucket?mode=list&mode=wipe", "GET /bucket?a=1;mode=wipe", "GET /bucket?mode[]=wipe"},
	} {
		for _, call := range calls {
			if match, err := try(index, call); !errors.Is(err, ErrNoRoute) {
				t.Errorf("%s: %s gave %v, %v", reason, call, match.Operation, err)
			}
		}
	}
}

func TestPathErrors(t *testing.T) {
	index := indexOf(t, sampleRoutes...)
	for want, paths := range map[string][]string{
		"dot segment": {"/notes/..", "/notes/.", "/notes/%2e%2E", "/notes/%252e%252e", "/notes/..;a", "/notes/..%2Fvault", `/notes/..\a`,
			"/tree/a/../b", "/notes/．．", "/notes/.. ", "/notes/...", "/notes/..%23"},
		"empty segment":  {"/notes/", "//notes", "/notes//links", "/tree/a//b", "/tree/a/", "/tree//a", "/notes/%20", "/notes/;a/links", "/notes/kiosks/"},
		"slash":          {"/notes/a%2Fb", "/notes/1%2Flinks", "/notes/a%252Fb", `/notes/a\b`, "/notes/a／b", "/tree/a%2Fmeta"},
		"not what was":   {"/notes/undefined", "/notes/[object Object]", "/notes/%5Bobject%20Object%5D", "/users/undefined.json", "/tree/a/undefined"},
		"write its":      {"/notes/{id}", "/notes/%7Bnote_id%7D", "/notes/${id}", "/notes/:id", "/users/{name}.json"},
		"starts no":      {"/notes/100%", "/notes/%zz", "/notes/%u002e"},
		"control":        {"/notes/a%00", "/notes/a\n", "/notes/%c0%ae", "/notes/%01"},
		"segments have":  {"/tree" + strings.Repeat("/a;b", maxMarkedSegments+1)},
		"longer than 81": {"/notes/" + strings.Repeat("a", MaxPathBytes)},
	} {
		for _, path := range paths {
			_, err := index.Match("GET", path, "")
			if refusal, ok := errors.AsType[*PathError](err); !ok || !strings.Contains(refusal.Reason, want) {
				t.Errorf("%.40q gave %v, want %q", path, err, want)
			}
		}
	}
}

func TestAlternatives(t *testing.T) {
	match, err := try(indexOf(t, "PUT /a/{id}", "PUT /a/{name}", "GET /a/{id}"), "PUT /a/1")
	if err != nil || match.Operation.ID != 0 || len(match.Alternatives) != 1 || match.Alternatives[0].Params[0] != (PathValue{"name", "1"}) {
		t.Errorf("got %+v, %v", match, err)
	}
	if _, err := try(indexOf(t, "PUT /a/{id}", "PUT /a/{name} hidden"), "PUT /a/1"); !errors.Is(err, ErrNoRoute) {
		t.Errorf("with a hidden twin: %v", err)
	}
}

func TestRelative(t *testing.T) {
	index := indexOf(t, "GET /notes", "GET /v1/legacy", "GET /v1/old hidden", "GET /{rest+}")
	for target, want := range map[string]string{
		"/notes?a=https://b/c":                   "/notes?a=https://b/c",
		"/v1/notes?page=2":                       "/notes?page=2",
		"v1/notes":                               "/notes",
		"/v1":                                    "/",
		"/v1/legacy":                             "/v1/legacy",
		"/v1/old":                                "/old",
		"/v10/notes":                             "/v10/notes",
		"/prod/v1/notes":                         "/notes",
		"https://api.example/v1/notes?page=2#f":  "/notes?page=2",
		"HTTPS://API.example:443/v1/a%2Fb":       "/a%2Fb",
		"http://127.0.0.1:8/prod/v1/notes":       "/notes",
		"https://api.example/v1/v1/legacy":       "/v1/legacy",
		"http://api.example/v1/notes":            "",
		"https://api.example/notes":              "",
		"https://api.example/v10/notes":          "",
		"https://api.example:8443/v1/notes":      "",
		"https://api.example.other.example/v1/a": "",
		"https://api.example@other.example/v1/a": "",
		"https://me@api.example/v1/notes":        "",
		"file:///v1/notes":                       "",
	} {
		got, err := index.MakeRelative(target, "http://127.0.0.1:8/prod/v1/")
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%s gave %q, %v, want %q", target, got, err, want)
		}
	}
}

// The costliest paths have as many readings as is allowed, each as long as is allowed.
func BenchmarkCostliestPath(b *testing.B) {
	index := indexOf(b, sampleRoutes...)
	path := "/tree/" + strings.Repeat(`a\`, 3900) + "a" + strings.Repeat("/a.b.c?d.e.f#g.h.i;j%2500", maxMarkedSegments)
	for b.Loop() {
		if _, err := index.Match("GET", path, ""); err != nil {
			b.Fatal(err)
		}
	}
}
