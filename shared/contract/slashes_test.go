package contract

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
)

// slashed builds an index in which a parameter whose name starts with "e" takes %2F, and one called "shelf" is "shelves/*".
func slashed(t *testing.T, lines ...string) *Index {
	plain := indexOf(t, lines...)
	doc := &Document{Schemas: []*Schema{{}}}
	for _, line := range lines {
		if words := strings.Fields(line); words[len(words)-1] == "hidden" {
			doc.Hidden = append(doc.Hidden, Route{words[0], words[1]})
		}
	}
	for id := range OperationID(plain.Len()) {
		op := *plain.Operation(id)
		op.Parameters, op.Rule.Write = nil, op.Method != http.MethodGet
		for _, name := range op.Names() {
			p := Parameter{Name: name, In: InPath, EncodedSlashes: name[0] == 'e'}
			if name == "shelf" {
				p.Segments = "shelves/*"
			}
			op.Parameters = append(op.Parameters, p)
		}
		doc.Operations = append(doc.Operations, &op)
	}
	index, err := Open(string(Encode(doc)))
	if err != nil {
		t.Fatal(err)
	}
	return index
}

var slashedRoutes = []string{
	"GET /branches/{e}", "GET /branches/{e}/log", "GET /branches/{e}/keys hidden", "GET /branches/{e}/rules admin",
	"GET /tags/{name}", "GET /tags/{name}/posts", "DELETE /tags/{name}", "DELETE /tags/{name}/posts", "POST /rooms/{name}/posts", "POST /jobs/{id}:stop",
	"GET /v1/{shelf}/books", "GET /v1/{shelf}", "GET /v1/shelves/vault hidden", "GET /tags",
}

func TestSlashesAndCuts(t *testing.T) {
	index := slashed(t, slashedRoutes...)
	for call, want := range map[string]string{
		"GET /branches/fix%2fa":         "/branches/fix%2Fa",
		"GET /branches/fix%2Fa/log":     "/branches/fix%2Fa/log",
		"GET /branches/%2F":             "/branches/%2F",
		"GET /branches/a%3F/log":        "/branches/a%3F/log",
		"GET /branches/a%2Fb%3F/log":    `!has a "?" in it`,
		"GET /branches/fix/a":           "!no such operation",
		"GET /branches/a%2Fkeys":        "!no such operation",
		"GET /branches/a%2F%2FKEYS%2F":  "!no such operation",
		"GET /branches/a%252Fkeys":      "!no such operation",
		"GET /branches/a%5Crules":       "!no such operation",
		"GET /branches/..%2F..%2Fadmin": "!dot segment",
		"GET /branches/a%2Fb%5Cc":       "!more than one spelling",
		"GET /branches/a%2F%252e":       "!dot segment",
		"GET /branches/a%2Fundefined":   "!not what was meant",
		"GET /branches%2Fa":             "!not the whole path",
		"GET /tags/a%2Fb":               "!x-codemode-encoded-slashes",

		"GET /v1/shelves/s1/books":    "/v1/shelves/s1/books",
		"GET /v1/shelves%2Fs1/books":  "/v1/shelves/s1/books",
		"GET /v1/shelves/s%2F1/books": "!has a slash",
		"GET /v1/shelves/s1/other":    "!no such operation",
		"GET /v1/users/u1":            "!no such operation",
		"GET /v1/shelves%2FVault":     "!no such operation",

		"DELETE /tags/why%3F":        `!has a "?" in it`,
		"DELETE /tags/a%253Fb":       `!has a "?" in it`,
		"DELETE /tags/a%23b":         `!has a "#" in it`,
		"GET /tags/why%3F":           "/tags/why%3F",
		"DELETE /tags/a%3F/posts":    `!has a "?" in it`,
		"DELETE /tags/a%253F/posts":  `!has a "?" in it`,
		"GET /tags/a%3F/posts":       `!has a "?" in it`,
		"POST /jobs/a%3F:stop":       `!has a "?" in it`,
		"DELETE /tags/c%23/posts":    `!has a "#" in it`,
		"GET /tags/c%23/posts":       "/tags/c%23/posts",
		"POST /rooms/%23lobby/posts": "/rooms/%23lobby/posts",
	} {
		match, err := try(index, call)
		if refusal, refused := strings.CutPrefix(want, "!"); refused != (err != nil) || refused && !strings.Contains(err.Error(), refusal) || !refused && match.Path != want {
			t.Errorf("%s gave %q, %v, want %s", call, match.Path, err, want)
		}
	}
	if match, _ := try(index, "GET /v1/shelves/s1/books"); match.Params[0] != (PathValue{"shelf", "shelves/s1"}) {
		t.Errorf("the values are %v", match.Params)
	}
}

func TestAQuestionMarkAfterAValue(t *testing.T) {
	index := slashed(t, slashedRoutes...)
	for target, refused := range map[string]bool{"/tags/why?": true, "/tags?": false, "/tags/a/posts?": false, "/tags/why%3F": false, "/tags/a?b=1": false} {
		_, err := index.MakeRelative(target)
		if _, got := errors.AsType[*PathError](err); got != refused {
			t.Errorf("%s gave %v", target, err)
		}
	}
}

func TestSlashedValue(t *testing.T) {
	index := slashed(t, slashedRoutes...)
	for path, want := range map[string]string{
		"/branches/fix/a/log": "/branches/{e}/log fix/a", "/tags/a/b": "/tags/{name} a/b", "/nothing/a/b": "",
	} {
		got := ""
		if op, _, value := index.FindSlashedValue("GET", path); op != nil {
			got = op.Path + " " + value
		}
		if got != want {
			t.Errorf("%s gave %q, want %q", path, got, want)
		}
	}
}

func TestNoEncodedSlashReachesAHiddenRoute(t *testing.T) {
	random, matched := rand.New(rand.NewPCG(4, 4)), 0
	for range 100 {
		lines := randomRoutes(random, 40)
		for i := range lines {
			lines[i] = strings.ReplaceAll(lines[i], "{p", "{e")
		}
		index := slashed(t, lines...)
		for range 60 {
			word := func() string { return respell(random, pick(random, "ask", "kit", "Sky", "x", "x.json")) }
			written := "/" + word() + repeat(random, 1, 3, func() string { return pick(random, "/", "%2F", "%2F", "%252F") + word() })
			if match, err := index.Match("GET", written, ""); err == nil {
				matched++
				assertSafe(t, lines, match)
			}
		}
	}
	if matched < 300 {
		t.Errorf("only %d paths matched, which proves little", matched)
	}
}
