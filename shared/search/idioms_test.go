package search_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/search"
)

func withPaths(root, paths string) string {
	return "openapi: 3.1.0\ninfo: {title: T, version: '1'}\n" + root + "\npaths:\n" + paths
}

func TestSignaturesShowAFormThatWorks(t *testing.T) {
	const thing = `{schema: {required: [name], properties: {name: {type: string}, tags: {items: {required: [key], properties: {key: {type: string}}}}}}}`
	for name, test := range map[string]struct {
		root, paths string
		want        []string
	}{
		"both kinds of patch": {
			paths: `  /things: {patch: {requestBody: {required: true, content: {application/json-patch+json: ` + thing + `, application/merge-patch+json: ` + thing + `}}}}`,
			want: []string{
				"  body (merge patch) { name?: string, tags?: { key: string }[] } /* only what changes; null deletes a field */\n",
				"  or body (JSON Patch) { op: ", "path: string",
			},
		},
		"a JSON Patch alone": {
			paths: `  /things: {patch: {requestBody: {required: true, content: {application/json-patch+json: {schema: {type: object}}}}}}`,
			want:  []string{"  body (JSON Patch) { op: "},
		},
		"values of several types": {
			paths: `  /things: {post: {requestBody: {required: true, content: {"*/*": {schema: {properties: {port: {type: string, format: int-or-string}, nick: {type: object}}}}}}}}`,
			want:  []string{"  body { port?: integer|string, nick?: object /* or any value */ }\n"},
		},
		"OData's samples": {
			paths: `  /things: {get: {parameters: [{name: $expand, in: query, explode: false, schema: {type: array, items: {type: string, enum: [Trips]}}}]}}`,
			want:  []string{`$expand?: ("Trips"|string)[]`},
		},
		"encoded slashes": {
			root:  "x-codemode-encoded-slashes: true",
			paths: `  /things/{n}/{branch}: {get: {parameters: [{name: n, in: path, schema: {type: integer}}]}}`,
			want:  []string{"  slashes in branch go as %2F: use encodeURIComponent\n"},
		},
		"a resource name": {
			paths: `  "/{parent=shelves/*}/things/{file+}": {get: {}}`,
			want:  []string{`parent: string /* of the form shelves/*, slashes and all`, "file: string /* may have slashes */"},
		},
		"no declared inputs": {
			root:  "x-codemode-validate: false",
			paths: "  /things: {get: {}, post: {}}",
			want:  []string{"GET /things\n  unchecked any query is sent as given\n", "[writes]\n  unchecked any query and any body are sent as given\n"},
		},
		"a workspace's several names": {
			root:  "x-codemode-workspace: {parameter: [owner, org, team]}",
			paths: `  {"/users/{owner}/things": {get: {}}, "/orgs/{org}/things": {get: {}}, "/teams/{team}": {get: {}}}`,
			want:  []string{"owner: string /* your workspace */", "org: string /* your workspace */", "Your workspace: owner and org must be \"default\".\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			assertContains(t, mustAnswer(t, newSearcher(t, withPaths(test.root, test.paths)), admin, search.Query{Words: "things"}), test.want...)
		})
	}
}

// collectAnswers returns the answers for an operation, and for each part that they name or could name.
func collectAnswers(t *testing.T, s *search.Searcher, q search.Query) string {
	all := mustAnswer(t, s, admin, q) + mustAnswer(t, s, admin, search.Query{Words: q.Operation, Supplied: q.Supplied})
	for _, q.Operation = range append(regexp.MustCompile(`#\d+\.\w+`).FindAllString(all, -1), "#0.query", "#0.headers") {
		if text, err := s.Answer(admin, q); err == nil {
			all += text
		}
	}
	return all
}

func TestWhatAProgramMayNotSetIsNotShown(t *testing.T) {
	const user = `{allOf: [
      {properties: {name: {type: string}, zz_staff: {type: boolean}}, required: [zz_staff]},
      {properties: {zz_staff: {x-internal: true}, profile: {properties: {bio: {type: string}, zz_deep: {type: string, x-internal: true}}}}},
      {oneOf: [{properties: {email: {type: string}, zz_role: {x-internal: true}}}, {properties: {phone: {type: string}, zz_role: {type: string}}}]}]}`
	s := newSearcher(t, withPaths("", `
  /users:
    post:
      parameters:
        - {name: notify, in: query}
        - {name: zz_as, in: query, x-internal: true}
        - {name: zz_key, in: query, required: true}
        - {name: Zz-Sudo, in: header, required: true}
      requestBody: {content: {application/json: {schema: `+user+`}}}
      responses: {200: {content: {application/json: {schema: `+user+`}}}}`))
	all := collectAnswers(t, s, search.Query{Operation: "POST /users", Supplied: func(string) []string { return []string{"zz_key", "zz-sudo"} }})
	assertContains(t, all, "notify", "name", "bio", "email", "phone")
	assertNotContains(t, strings.ToLower(all), "zz")
}

func TestApprovalIsMarkedForTheCaller(t *testing.T) {
	s := newSearcher(t, withPaths("", "  /things: {get: {}, post: {}, delete: {x-codemode-approval: true}}"))
	assertContains(t, mustAnswer(t, s, admin, search.Query{Words: "things"}), "GET /things\n", "POST /things  [writes]\n", "DELETE /things  [writes]  [needs approval]\n")
	watched := *admin
	watched.Approval = true
	assertContains(t, mustAnswer(t, s, &watched, search.Query{Words: "things"}), "GET /things\n", "POST /things  [writes]  [needs approval]\n")
}
