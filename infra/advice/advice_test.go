package advice_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/codemode-lambda/codemode/infra/advice"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
)

func write(t *testing.T, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func review(t *testing.T, contract string, overlays ...string) (*compile.Result, []advice.Concern) {
	t.Helper()
	result, err := compile.File(compile.Source{Contract: contract, Overlays: overlays, Declare: true})
	if err != nil {
		t.Fatal(err)
	}
	concerns, err := advice.Review(result)
	if err != nil {
		t.Fatal(err)
	}
	return result, concerns
}

// suggest returns the file of the overlay that is suggested.
func suggest(t *testing.T, contract string, overlays ...string) string {
	t.Helper()
	_, concerns := review(t, contract, overlays...)
	var out strings.Builder
	if err := advice.WriteOverlay(&out, concerns, overlays...); err != nil {
		t.Fatal(err)
	}
	return write(t, out.String())
}

func findings(concerns []advice.Concern) map[string][]string {
	found := map[string][]string{}
	for _, c := range concerns {
		for _, f := range c.Findings {
			found[c.Title] = append(found[c.Title], f.Route.String()+": "+f.Reason)
		}
	}
	return found
}

const forge = "testdata/forge.yaml"

// unfixable are the concerns of testdata/forge.yaml that only its owner can settle.
var unfixable = map[string][]string{
	"Lists that have no paging rule": {"GET /events: its response has has_more, but nothing selects the next page",
		"GET /members/{group}: it takes query.first, query.max, but nothing is known to select the next page"},
	"Operations for which no valid call was found":   {"POST /impossible: body.size must be an integer from 5 to 2, got 2"},
	"Operations that refuse an example of their own": {`POST /repos: body.name must be a string, got 7`},
}

func TestConcerns(t *testing.T) {
	want := map[string][]string{
		"GETs that look like actions": {
			`GET /runners/{id}/exec: its path has "exec"`,
			`GET /session/logout: its path has "logout"`,
			`GET /legacy/tidy: its summary starts with "deletes"`,
			`GET /admin/restart: its path has "restart"`,
		},
		"Administrative routes under the ordinary scopes": {
			`GET /admin/restart: its path has "admin"`,
			`POST /admin/users: its path has "admin"`,
			`GET /licence: its tag is "Site admin"`,
		},
		"POSTs that look like reads": {
			`POST /repos/search: its path ends in "search"`,
			`POST /repos:batchGet: its path ends in "get"`,
			`POST /users/graph.getByIds: its summary starts with "get"`,
			`POST /markdown: its summary starts with "render"`,
			`POST /jobs/search: its summary starts with "search"`,
			`POST /flow_runs/filter: its summary starts with "read"`,
			`POST /flow_runs/paginate: its summary starts with "paginate"`,
		},
		"Path values that probably hold slashes": {
			`GET /repos/{repo}/branches/{name}: {name} is named for "branch"`,
			`DELETE /repos/{repo}/branches/{name}: {name} is named for "branch"`,
			`GET /repos/{repo}/files/{file_path}: {file_path} is named for "path"`,
			`GET /projects/{id}: {id} has "URL-encoded" in its description`,
			`GET /images/{image}: {image} has a slash in its example`,
			`GET /buckets/{bucket}/objects/{key}: {key} is an object's key`,
			`GET /repos/{repo}/tags/{tag}: {tag} is named for "tag"`,
		},
		"Writes with no declared body": {
			`POST /webhooks: it posts to a collection`,
			`PATCH /webhooks/{id}: a PATCH says what to change in its body`,
			`PUT /profile: its summary starts with "update"`,
		},
	}
	maps.Copy(want, unfixable)
	_, concerns := review(t, forge)
	if diff := cmp.Diff(want, findings(concerns)); diff != "" {
		t.Error(diff)
	}
}

func TestTheSuggestedOverlaySettlesWhatItCan(t *testing.T) {
	result, concerns := review(t, forge, suggest(t, forge))
	if diff := cmp.Diff(unfixable, findings(concerns)); diff != "" {
		t.Error(diff)
	}
	got := map[string]string{}
	for _, op := range result.Document.Operations {
		got[op.String()] = fmt.Sprint(op.Rule.Scopes)
		for _, p := range op.Parameters {
			if p.EncodedSlashes {
				got[op.String()] += " " + p.Name
			}
		}
	}
	for route, want := range map[string]string{
		"GET /admin/restart":                  "[[write admin]]",
		"POST /admin/users":                   "[[write admin]]",
		"GET /licence":                        "[[read admin]]",
		"POST /repos/search":                  "[[read]]",
		"GET /runners/{id}/exec":              "[[write]]",
		"GET /repos/{repo}/branches/{name}":   "[[read]] name",
		"GET /repos/{repo}/files/{file_path}": "[[read]] file_path",
	} {
		if got[route] != want {
			t.Errorf("%s: got %s, want %s", route, got[route], want)
		}
	}
}

func TestTheOverlayInUseIsKept(t *testing.T) {
	for _, current := range []string{
		"\ufeffoverlay: 1.0.0\r\ninfo: {title: actions, version: '1'}\r\nactions:\r\n- target: $.paths['/markdown']\r\n  remove: true\r\n",
		`{"x-note": "actions", "overlay": "1.0.0", "actions": [{"target": "$.paths['/markdown']", "update": {"x-internal": true}}]}`,
	} {
		result, concerns := review(t, forge, suggest(t, forge, write(t, current)))
		if len(result.Omitted) != 1 || result.Omitted[0].Route.Path != "/markdown" || len(concerns) != len(unfixable) {
			t.Errorf("%s\nleft out %v, with the concerns %v", current, result.Omitted, findings(concerns))
		}
	}
}

func TestAThinContractIsOpenedAtItsRoot(t *testing.T) {
	thin := write(t, "{openapi: 3.0.1, paths: {/orders: {get: {}, post: {}}, '/orders/{id}/ship': {post: {}}}}")
	result, concerns := review(t, thin, suggest(t, thin))
	for _, op := range result.Document.Operations {
		if !op.Unvalidated || len(concerns) > 0 {
			t.Errorf("%s is validated, or concerns are left: %v", op, findings(concerns))
		}
	}
}

func TestAContractWithNoConcernGetsAnOverlayThatChangesNothing(t *testing.T) {
	plain := write(t, "{openapi: 3.0.1, paths: {/orders: {get: {}}, '/posts/{tag}': {get: {}}, '/orders/{id}/ship': {post: {}}}}")
	before, _ := review(t, plain)
	if after, _ := review(t, plain, suggest(t, plain)); !slices.Equal(before.Index, after.Index) {
		t.Error("the index changed")
	}
}

func TestOddPathsStayText(t *testing.T) {
	pieces := []string{"a", "'", `"`, `\`, "]", "[", "*", "$", "@", " ", ": ", ",", "&", "é", "😀", "\u2028", "\u0085", "\t", "\n", "''", `\'`, "..", "~1", "?"}
	rapid.Check(t, func(r *rapid.T) {
		odd := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 5).Draw(r, "pieces"), "")
		// A path's fragment may hold anything. The neighbour must stay as it is.
		key, _ := json.Marshal("/jobs/restart#" + odd)
		contract := write(t, `{"openapi": "3.1.0", "paths": {`+string(key)+`: {"get": {}}, "/jobs": {"get": {}}}}`)
		result, _ := review(t, contract, suggest(t, contract))
		if ops := result.Document.Operations; !ops[0].Rule.Write || ops[1].Rule.Write {
			r.Errorf("%s: writes are %t and %t", key, ops[0].Rule.Write, ops[1].Rule.Write)
		}
	})
}

func TestSuggestionsReachEveryWayOfDeclaring(t *testing.T) {
	contract := write(t, `
swagger: "2.0"
parameters: {Branch: {name: branch, in: path, type: string}}
paths:
  /elsewhere/{path}: {$ref: "item.yaml"}
  /colon/:file_path: {GET: {}}
  /first/{branch}: &shared {get: {parameters: [{$ref: "#/parameters/Branch"}]}}
  /second/{branch}: *shared
  /admin/search: {x-amazon-apigateway-any-method: {x-internal: false}}
x-ms-paths:
  /jobs?comp=list: {get: {}}
  /jobs?name={name}: {get: {parameters: [{name: name, in: query, type: integer}]}}
  /jobs/restart?mode=hard: {get: {parameters: [{name: mode, in: query, type: string}]}}`)
	if err := os.WriteFile(filepath.Join(filepath.Dir(contract), "item.yaml"), []byte("get: {parameters: [{name: path, in: path, type: string}]}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, concerns := review(t, contract); len(findings(concerns)["Path values that probably hold slashes"]) != 4 || len(concerns) != 4 {
		t.Errorf("found %v", findings(concerns))
	}
	result, concerns := review(t, contract, suggest(t, contract))
	if len(concerns) > 0 {
		t.Errorf("left %v", findings(concerns))
	}
	for _, op := range result.Document.Operations {
		if op.Path == "/admin/search" && (op.Rule.Write == (op.Method == http.MethodGet) || fmt.Sprint(op.Rule.Scopes) != "[[read write admin]]") {
			t.Errorf("%s has the rule %+v", op, op.Rule)
		}
	}
}
