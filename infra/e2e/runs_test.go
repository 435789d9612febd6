package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/infra/realtest"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/server"
)

// supervisedKey makes a key whose writes need approval.
func (s *site) supervisedKey(t testing.TB, requestsPerMinute int) string {
	t.Helper()
	_, secret, err := auth.NewKeys(s.DB.Client, s.DB.Table).Create(t.Context(), auth.Key{
		Subject: "agent", Workspace: access.DefaultWorkspace, Scopes: []string{access.Everything}, Approval: true, RequestsPerMinute: requestsPerMinute,
	})
	check(t, err)
	return secret
}

func TestOnlyAnApproverOfTheWorkspaceSeesAndDecidesAPlan(t *testing.T) {
	s, api := startShop(t, nil)
	key := s.supervisedKey(t, 0)
	a := s.agent(t, key)
	waiting := a.run("await request({method: 'DELETE', path: '/shops/default/orders/7'}); return 'done'")
	plan := strings.TrimPrefix(waiting.Approve, s.BaseURL)
	const approve = `{"decision":"approve"}`
	for _, c := range []struct {
		key, method, target, body string
		status                    int
		message                   string
	}{
		{"", http.MethodGet, plan, "", 401, ""},
		{key, http.MethodPost, plan, approve, 403, access.Approve},
		{s.Key, http.MethodGet, server.ApprovalsPath, "", 403, access.Approve},
		{s.key(t, "other", access.Approve), http.MethodPost, plan, approve, 404, ""},
		{key, http.MethodDelete, "/v1/shops/default/orders/7", "", 403, "approval_required"},
		{s.Approver, http.MethodGet, "/v1/currencies", "", 403, ""},
		{s.Approver, http.MethodPost, server.MCPPath, toolCall("search", "{}"), 403, "approver"},
		{s.Approver, http.MethodGet, server.ApprovalsPath + "/nothing", "", 404, ""},
		{s.Approver, http.MethodGet, server.ApprovalsPath, "", 200, `"operations":[{"operation":"DELETE /shops/{shop}/orders/{id}","summary":"Cancel an order","count":1}]`},
		{s.Approver, http.MethodGet, plan, "", 200, `"method":"DELETE","path":"/shops/default/orders/7"`},
		{s.Approver, http.MethodGet, plan + "?from=-1", "", 400, ""},
		{s.Approver, http.MethodPost, plan, `{"decision":"yes"}`, 400, ""},
		{s.Approver, http.MethodPost, plan, `{"decision":"deny","decision":"approve"}`, 400, ""},
		{s.Approver, http.MethodPost, plan, approve, 200, `"status":"approved"`},
		{s.Approver, http.MethodPost, plan, `{"decision":"deny"}`, 409, "final"},
		{s.Approver, http.MethodGet, server.ApprovalsPath, "", 200, `{"approvals":[]}`},
	} {
		if got := s.send(t, c.key, c.method, c.target, c.body); got.status != c.status || !strings.Contains(got.body, c.message) {
			t.Errorf("%s %s %s: got %d %s", c.method, c.target, c.body, got.status, got.body)
		}
	}
	if early := api.drainRequests(); len(early) != 1 || !strings.HasPrefix(early[0].Line, "GET ") { // the snapshot
		t.Errorf("sent %v", early)
	}
	if o := a.call(client.Arguments{Resume: waiting.Resume}); string(o.Result) != `"done"` {
		t.Errorf("got %s", o.text)
	}
	if sent := api.drainRequests(); len(sent) != 2 || !strings.HasPrefix(sent[0].Line, "GET ") || !strings.HasPrefix(sent[1].Line, "DELETE ") {
		t.Errorf("the refresh and the write were %v", sent)
	}
}

func TestAnAPIsOwnApprovalsStayOnTheDirectAPI(t *testing.T) {
	api := startRecorder(t, nil)
	s := startSite(t, writeTemp(t, "api.yaml", `{openapi: 3.0.3, info: {title: t, version: "1"}, paths: {/approvals: {get: {responses: {}}}}}`), "API_URL="+api.url)
	if agent, approver := s.send(t, s.Key, http.MethodGet, "/approvals", ""), s.send(t, s.Approver, http.MethodGet, "/approvals", ""); agent.body != `{"id":"o1"}` || approver.body != `{"approvals":[]}` {
		t.Errorf("an agent got %s, and an approver %s", agent.body, approver.body)
	}
}

func TestTheToolsArguments(t *testing.T) {
	s, api := startShop(t, nil)
	const write = `"code":"await request({method: 'DELETE', path: '/shops/default/orders/7'})"`
	for _, c := range []struct{ tool, arguments, message string }{
		{"execute", `{"code":"return 1","toolCallId":"c","sessionId":"s","action":"sendMessage","chatInput":"hi"}`, `\"result\":1`},
		{"execute", `{"code":"return 1","preview":false,"resume":"","again":null}`, `\"result\":1`},
		{"execute", `{"code":"return 1","preview":"false","resume":"null"}`, `\"result\":1`},
		{"execute", `{"code":"","resume":"unknown"}`, "invalid_resume"},
		{"execute", `{` + write + `,"preview":"true"}`, `\"plan\"`},
		{"execute", `{` + write + `,"preview":"later"}`, "must be true or false"},
		{"execute", `{` + write + `,"dryRun":true}`, "nothing was run"},
		{"execute", `{` + write + `,"commit":false}`, "nothing was run"},
		{"execute", `{` + write + `,"action":"plan"}`, "nothing was run"},
		{"execute", `{` + write + `,"resume":"token"}`, "no other argument"},
		{"search", `{"query":"list orders","limit":"","operation":"null","sessionId":"s","why":"x"}`, "GET /shops/{shop}/orders"},
		{"search", `{"query":"list orders","limit":0}`, "GET /shops/{shop}/orders"},
		{"search", `{"q":"list orders"}`, "there is no argument"},
	} {
		if got := s.send(t, s.Key, http.MethodPost, server.MCPPath, toolCall(c.tool, c.arguments)); !strings.Contains(got.body, c.message) {
			t.Errorf("%s: got %s", c.arguments, got.body)
		}
	}
	if sent := api.drainRequests(); len(sent) != 1 || !strings.HasPrefix(sent[0].Line, "GET ") { // the preview's snapshot
		t.Errorf("sent %v", sent)
	}
}

func TestOneProgramCommentsOnceOnEachOf250IssuesOfARealGitea(t *testing.T) {
	gitea := realtest.StartGitea(t)
	t.Parallel()
	const issues, repository = 250, "/repos/" + realtest.GiteaAdmin + "/backlog"
	gitea.Call(t, http.MethodPost, "/user/repos", `{"name":"backlog"}`, nil)
	for i := range issues {
		gitea.Call(t, http.MethodPost, repository+"/issues", fmt.Sprintf(`{"title":"Issue %d"}`, i), nil)
	}
	s := startSite(t, gitea.Contract, "API_URL="+gitea.URL, "API_SECRET_HEADER=Authorization", "API_SECRET=Bearer "+gitea.Token, "REQUESTS_PER_MINUTE=", "RUNS_PER_MINUTE=")
	// The preview's 250 snapshots fit in this limit. With the refresh's and the writes, the run meets it within two minutes.
	a := s.agent(t, s.supervisedKey(t, 300))

	o := a.call(client.Arguments{Preview: true, Code: `const issues = await request.all({path: '` + repository + `/issues', query: {limit: 50}});
		for (const issue of issues) await request({method: 'POST', path: '` + repository + `/issues/' + issue.number + '/comments', body: {body: 'Still wanted? (' + issue.title + ')'}});
		return issues.length`})
	if o.Plan == nil || o.Plan.Count != issues || !o.Plan.Complete {
		t.Fatalf("the preview gave %s", o.text)
	}
	if got := s.send(t, s.Approver, http.MethodPost, strings.TrimPrefix(o.Approve, s.BaseURL), `{"decision":"approve"}`); got.status != http.StatusOK {
		t.Fatalf("approving gave %+v", got)
	}
	pauses := map[string]int{}
	for o.Resume != "" {
		o = a.call(client.Arguments{Resume: o.Resume})
		pauses[o.code()]++
	}
	if string(o.Result) != "250" || len(o.Writes) != 1 || o.Writes[0].Count != issues || !strings.Contains(s.log.String(), `"outcome":"rate_limited"`) {
		t.Errorf("after %v: %s", pauses, o.text)
	}
	for page := 1; page <= issues/50; page++ {
		var listed []struct{ Number, Comments int }
		gitea.Call(t, http.MethodGet, fmt.Sprint(repository, "/issues?limit=50&page=", page), "", &listed)
		for _, issue := range listed {
			if issue.Comments != 1 || len(listed) != 50 {
				t.Errorf("issue %d, of %d on its page, has %d comments", issue.Number, len(listed), issue.Comments)
			}
		}
	}
	t.Logf("answers: %v", pauses)
}
