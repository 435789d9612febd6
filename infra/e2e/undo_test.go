package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/infra/realtest"
)

// supervisedAgent is an agent whose writes need approval, with an approver who approves every plan.
type supervisedAgent struct {
	agent
	site *site
}

func newSupervisedAgent(t *testing.T, s *site) supervisedAgent {
	t.Helper()
	return supervisedAgent{s.agent(t, s.supervisedKey(t, 0)), s}
}

// expect checks an outcome's code and pieces of its text.
func (a supervisedAgent) expect(o outcome, code string, pieces ...string) outcome {
	a.t.Helper()
	for _, piece := range append(pieces, "") {
		if o.code() != code || !strings.Contains(o.text, piece) {
			a.t.Fatalf("got %s\nwant %s and %s", o.text, code, piece)
		}
	}
	return o
}

func (a supervisedAgent) previewCode(code string, pieces ...string) outcome {
	a.t.Helper()
	return a.expect(a.call(client.Arguments{Code: code, Preview: true}), "ok", pieces...)
}

func (a supervisedAgent) previewUndo(applied outcome, pieces ...string) outcome {
	a.t.Helper()
	return a.expect(a.call(client.Arguments{Undo: applied.Undo}), "ok", pieces...)
}

// applyPlan approves a plan, and resumes its run until that ends or has another plan.
func (a supervisedAgent) applyPlan(o outcome, code string, pieces ...string) outcome {
	a.t.Helper()
	if got := a.site.send(a.t, a.site.Approver, http.MethodPost, strings.TrimPrefix(o.Approve, a.site.BaseURL), `{"decision":"approve"}`); got.status != http.StatusOK {
		a.t.Fatalf("approving %s gave %+v", o.text, got)
	}
	o = a.call(client.Arguments{Resume: o.Resume})
	for o.Resume != "" && o.Plan == nil {
		o = a.call(client.Arguments{Resume: o.Resume})
	}
	return a.expect(o, code, pieces...)
}

func TestBulkEditIsRefreshedAppliedAndUndoneOnGitea(t *testing.T) {
	gitea := realtest.StartGitea(t)
	const repo, admin = "/repos/" + realtest.GiteaAdmin + "/shop", realtest.GiteaAdmin
	gitea.Call(t, "POST", "/user/repos", `{"name":"shop"}`, nil)
	for i := 1; i <= 5; i++ {
		gitea.Call(t, "POST", repo+"/issues", fmt.Sprintf(`{"title":"Issue %d"}`, i), nil)
	}
	expectIssues := func(want string) {
		t.Helper()
		var issues []struct {
			Title, State, Body string
			Assignees          []struct{ Login string }
		}
		gitea.Call(t, "GET", repo+"/issues?state=all", "", &issues)
		if got := fmt.Sprint(issues); got != want {
			t.Fatalf("Gitea has %s, want %s", got, want)
		}
	}
	a := newSupervisedAgent(t, startAsAdvised(t, gitea.API))

	planned := a.previewCode(`const repo = '`+repo+`';
		await request({method: 'POST', path: repo + '/labels', body: {name: 'stale', color: '#ff0000'}});
		await request({method: 'PATCH', path: repo, body: {internal_tracker: {enable_time_tracker: false}, has_issues: true}});
		for (const {number, title} of await request.all({path: repo + '/issues'}))
			await request({method: 'PATCH', path: repo + '/issues/' + number, body: {title: 'Stale: ' + title, state: 'closed', assignees: ['`+admin+`']}})`,
		`"count":7,"complete":true,"irreversible":0`, `"name":"Issue 5"`, `"state":{"from":"open","to":"closed"}`, "also erases internal_tracker.")
	gitea.Call(t, "PATCH", repo+"/issues/2", `{"title":"Urgent"}`, nil)
	changed := a.applyPlan(planned, "plan_changed", "Urgent")
	expectIssues("[{Issue 5 open  []} {Issue 4 open  []} {Issue 3 open  []} {Urgent open  []} {Issue 1 open  []}]")

	gitea.Call(t, "PATCH", repo+"/issues/3", `{"body":"untouched"}`, nil)
	applied := a.applyPlan(changed, "ok")
	serverHas(t, gitea.API, repo+"/issues/2", `"title":"Stale: Urgent"`, `"state":"closed"`)
	serverHas(t, gitea.API, repo+"/labels", `"name":"stale"`)
	serverHas(t, gitea.API, repo, `"enable_issue_dependencies":false`) // Gitea replaces the nested object

	gitea.Call(t, "PATCH", repo+"/issues/4", `{"title":"Later"}`, nil)
	a.applyPlan(a.previewUndo(applied, `"count":6`, `/issues/4`, "changed since"), "ok", `"result":{"reversed":6,"skipped":1,"failed":0}`)
	expectIssues("[{Issue 5 open  []} {Later closed  [{" + admin + "}]} {Issue 3 open untouched []} {Urgent open  []} {Issue 1 open  []}]")
	serverHas(t, gitea.API, repo+"/labels", "[]")
	serverHas(t, gitea.API, repo, `"enable_time_tracker":true`, `"enable_issue_dependencies":true`)
}

func TestBulkEditIsRefreshedAppliedAndUndoneOnKubernetes(t *testing.T) {
	cluster := realtest.StartKubernetes(t)
	const configMaps = "/api/v1/namespaces/default/configmaps"
	putConfigMap := func(name, data string) {
		cluster.Call(t, "PUT", configMaps+"/"+name, fmt.Sprintf(`{"metadata":{"name":%q},"data":%s}`, name, data), nil)
	}
	for _, name := range []string{"edited", "json", "merge", "put", "replaced"} {
		cluster.Call(t, "POST", configMaps, fmt.Sprintf(`{"metadata":{"name":%q},"data":{"mode":"test","old":"x"}}`, name), nil)
	}
	expectConfigMaps := func(want ...string) {
		t.Helper()
		var list struct {
			Items []struct {
				Metadata struct {
					Name   string
					Labels map[string]string
				}
				Data map[string]string
			}
		}
		cluster.Call(t, "GET", configMaps, "", &list)
		if got := fmt.Sprint(list.Items); got != fmt.Sprint(want) {
			t.Fatalf("Kubernetes has %s, want %s", got, want)
		}
	}
	a := newSupervisedAgent(t, startAsAdvised(t, cluster.API))

	planned := a.previewCode(`const maps = '`+configMaps+`/';
		for (const name of ['merge', 'edited'])
			await request({method: 'PATCH', path: maps + name, body: {metadata: {labels: {team: 'a'}}, data: {mode: 'live', old: null}}});
		await request({method: 'PATCH', path: maps + 'json', body: [{op: 'move', from: '/data/old', path: '/data/new'}]});
		const map = await request({path: maps + 'put'});
		await request({method: 'PUT', path: maps + 'put', body: {...map, data: {...map.data, mode: 'live'}}});
		await request({method: 'PUT', path: maps + 'replaced', body: {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'replaced'}, data: {mode: 'live'}}});
		await request({method: 'POST', path: maps.slice(0, -1), body: {metadata: {name: 'new'}, data: {mode: 'live'}}})`,
		`"count":6,"complete":true`, `"name":"put","changes":{"data.mode":{"from":"test","to":"live"}}`, `"changes":{"data.new":{"to":"x"},"data.old":{"from":"x"}}`)
	if strings.Contains(planned.text, `"metadata.resourceVersion":`) {
		t.Errorf("a read-only field is shown as a change: %s", planned.text)
	}
	putConfigMap("merge", `{"mode":"canary","old":"x"}`)
	changed := a.applyPlan(planned, "plan_changed", `data.mode was \"test\" and is now \"canary\"`)
	putConfigMap("json", `{"mode":"untouched","old":"x"}`)
	applied := a.applyPlan(changed, "ok")
	expectConfigMaps("{{edited map[team:a]} map[mode:live]}", "{{json map[]} map[mode:untouched new:x]}", "{{merge map[team:a]} map[mode:live]}",
		"{{new map[]} map[mode:live]}", "{{put map[]} map[mode:live old:x]}", "{{replaced map[]} map[mode:live]}")

	putConfigMap("edited", `{"mode":"later"}`)
	putConfigMap("put", `{"mode":"live","old":"later"}`)
	a.applyPlan(a.previewUndo(applied, `"count":5`, "changed since"), "ok", `"result":{"reversed":5,"skipped":1,"failed":0}`)
	expectConfigMaps("{{edited map[]} map[mode:later]}", "{{json map[]} map[mode:untouched old:x]}", "{{merge map[]} map[mode:canary old:x]}",
		"{{put map[]} map[mode:test old:later]}", "{{replaced map[]} map[mode:test old:x]}")
}

const hooksContract = `openapi: 3.1.0
info: {title: Hooks, version: "1"}
paths:
  /hooks/{id}:
    get: {responses: &responses {200: {description: A hook, content: &content {application/json: {schema: {$ref: "#/components/schemas/Hook"}}}}}}
    put: {requestBody: {content: *content}, responses: *responses}
    patch: {requestBody: {content: *content}, responses: *responses}
    delete: {}
components:
  schemas:
    Hook: {type: object, properties: {name: {type: string}, token: {type: string}, cost: {type: string, x-internal: true}}}
`

func TestPlanAndUndoNeitherShowNorDamageHiddenFieldsAndSecrets(t *testing.T) {
	const secret, hiddenValue = "the-api-secret-0123456789", "hidden-cost"
	var mu sync.Mutex
	hooks := map[string]map[string]string{
		"put": {"name": "a", "cost": hiddenValue}, "deleted": {"name": "a", "cost": hiddenValue, "token": secret},
		"patched": {"name": "a", "token": secret}, "replaced": {"name": "a", "token": secret},
	}
	api := startRecorder(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		id, body := path.Base(r.URL.Path), map[string]string{}
		_ = json.NewDecoder(r.Body).Decode(&body) // a GET or DELETE has no body
		switch r.Method {
		case http.MethodPut:
			hooks[id] = body
		case http.MethodPatch:
			maps.Copy(hooks[id], body)
		case http.MethodDelete:
			delete(hooks, id)
		}
		_ = json.NewEncoder(w).Encode(hooks[id])
	})
	s := startSite(t, writeTemp(t, "hooks.yaml", hooksContract), "API_URL="+api.url, "API_SECRET_HEADER=X-Key", "API_SECRET="+secret)
	a := newSupervisedAgent(t, s)

	planned := a.previewCode(`await request({method: 'PUT', path: '/hooks/put', body: {name: 'b'}});
		await request({method: 'PATCH', path: '/hooks/patched', body: {name: 'b', token: 'new'}});
		await request({method: 'PUT', path: '/hooks/replaced', body: {name: 'b'}});
		await request({method: 'DELETE', path: '/hooks/deleted'})`, `"irreversible":3`, `"token":{"from":"[redacted]","to":"new"}`)
	applied := a.applyPlan(planned, "ok")
	undo := a.previewUndo(applied, "masked secret")
	shown := planned.text + applied.text + undo.text + a.applyPlan(undo, "ok").text + s.log.String()
	for _, o := range []outcome{planned, undo} {
		shown += s.send(t, s.Approver, http.MethodGet, strings.TrimPrefix(o.Approve, s.BaseURL), "").body
	}
	for _, forbidden := range []string{secret, hiddenValue, `"cost`} {
		if strings.Contains(shown, forbidden) {
			t.Errorf("%s is shown in %s", forbidden, shown)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	if got, want := fmt.Sprint(hooks), "map[patched:map[name:a token:new] put:map[cost:hidden-cost name:a] replaced:map[name:a]]"; got != want {
		t.Errorf("the API has %s, want %s", got, want)
	}
}

func TestUnreadableTargetIsShownAsUnknownAndStopsNothing(t *testing.T) {
	api := startRecorder(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.Method + " " + path.Base(r.URL.Path) {
		case "GET missing":
			w.WriteHeader(http.StatusNotFound)
		case "GET forbidden":
			w.WriteHeader(http.StatusForbidden)
		case "GET huge":
			fmt.Fprintf(w, `{"name":%q}`, strings.Repeat("x", 1<<20))
		case "GET html":
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, "<p>a</p>")
		case "GET malformed":
			fmt.Fprint(w, `{"name":`)
		default:
			fmt.Fprint(w, "{}")
		}
	})
	contract := strings.Replace(hooksContract, ", x-internal: true", "", 1)
	a := newSupervisedAgent(t, startSite(t, writeTemp(t, "hooks.yaml", contract), "API_URL="+api.url))
	planned := a.previewCode(`for (const id of ['missing', 'forbidden', 'huge', 'html', 'malformed']) await request({method: 'PATCH', path: '/hooks/' + id, body: {name: 'b'}})`,
		`"count":5,"complete":true,"irreversible":5`, "does not exist (404)", "cannot be read (403)", "larger than", "not JSON")
	undo, err := a.Run(t.Context(), client.Arguments{Undo: a.applyPlan(planned, "ok").Undo})
	if err != nil || strings.Count(undo.Text, "the old values are unknown") != 5 {
		t.Errorf("the undo gave %s, %v", undo.Text, err)
	}
	if got := strings.Count(fmt.Sprint(api.drainRequests()), "PATCH /v1/hooks/"); got != 5 {
		t.Errorf("the API got %d writes, want 5", got)
	}
}
