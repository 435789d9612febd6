package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/policy"
)

const (
	rulesContract = `{openapi: 3.0.3, info: {title: Billing, version: "1"}, paths: {
  /quotes: {post: {responses: {200: {description: OK, content: {application/json: {schema: {properties: {amount: {type: number}, urgent: {type: boolean}}}}}}}}},
  /refunds: {post: {responses: {}, requestBody: {content: {application/json: {schema: {properties: {amount: {type: number}, urgent: {type: boolean}, note: {type: string}}}}}}}},
  /exports: {get: {responses: {}}},
  '/exports/{id}': {get: {responses: {}}, put: {responses: {}}},
  '/items/{id}': {delete: {responses: {}}}}}`
	largeRefunds = "- {name: large, operations: [POST /refunds], when: request.body.amount > 500, effect: approve, approvers: [finance]}\n"
	hugeRefunds  = "- {name: huge, operations: [POST /refunds], when: request.body.amount > 5000, effect: approve, approvers: [legal, owners]}\n"
)

// rulesSite serves rulesContract with rules. Its requester has the subject "tester".
type rulesSite struct {
	*site
	t         *testing.T
	api       *recorder
	requester agent
	apiKey    string
}

func startWithRules(t *testing.T, rules string) rulesSite {
	t.Helper()
	if remaining := time.Until(time.Now().Truncate(time.Hour).Add(time.Hour)); remaining < 15*time.Second {
		time.Sleep(remaining) // counts start again with each clock hour
	}
	s := rulesSite{t: t, api: startRecorder(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"amount": 900, "urgent": false}`)
	})}
	file := writeTemp(t, "codemode.yaml", "apis: {billing: {contract: api.yaml}}\nrules:\n"+rules)
	check(t, os.WriteFile(filepath.Join(filepath.Dir(file), "api.yaml"), []byte(rulesContract), 0o600))
	s.site = startProject(t, file, "RUN_TIMEOUT=4s", "BILLING_API_URL="+s.api.url, `BILLING_API_SECRET={"headers": {"X-Key": "secret-of-billing"}}`)
	s.apiKey = s.key(t, access.DefaultWorkspace, "*")
	s.requester = s.agent(t, s.apiKey)
	return s
}

func (s rulesSite) createApprover(subject string, groups ...string) string {
	_, secret, err := auth.NewKeys(s.DB.Client, s.DB.Table).Create(s.t.Context(), auth.Key{Subject: subject, Scopes: []string{access.Approve}, Groups: groups})
	check(s.t, err)
	return secret
}

func (s rulesSite) decide(key string, planned outcome, decision string) reply {
	return s.send(s.t, key, http.MethodPost, "/approvals/"+path.Base(planned.Approve), `{"decision": "`+decision+`", "reason": "checked"}`)
}

func (s rulesSite) exportPlan(key string, planned outcome) approval.View {
	approver, err := client.NewApprover(client.Options{URL: s.URL(), Credential: key})
	check(s.t, err)
	view, err := approver.Get(s.t.Context(), path.Base(planned.Approve))
	check(s.t, err)
	return view
}

func (s rulesSite) resume(paused outcome) outcome {
	return s.requester.call(client.Arguments{Resume: paused.Resume})
}

// expect checks an answer's code and text, and the number of requests that the API has received since the last check.
func (s rulesSite) expect(o outcome, code, text string, requestCount int) outcome {
	s.t.Helper()
	if received := s.api.drainRequests(); o.code() != code || !strings.Contains(o.text, text) || len(received) != requestCount {
		s.t.Fatalf("want %s with %q after %d requests; got %d requests and %.1500s", code, text, requestCount, len(received), o.text)
	}
	return o
}

func formatRefund(body string) string {
	return "await request({method: 'POST', path: '/refunds', body: " + body + "});"
}

func formatDeletions(first, count int) string {
	return fmt.Sprintf("await Promise.all(Array.from({length: %d}, (_, i) => request({method: 'DELETE', path: '/items/' + (%d + i)})))", count, first)
}

func TestAPlanAwaitsEachGroup(t *testing.T) {
	s := startWithRules(t, largeRefunds+hugeRefunds)
	planned := s.expect(s.requester.run(formatRefund("{amount: 1}")+formatRefund("{amount: 9000}")), "approval_required", "the rule huge, which needs a member of legal or owners", 1)
	finance := s.createApprover("user2", "finance", "unrelated")
	for _, c := range []struct {
		key, decision string
		status        int
	}{
		{s.createApprover("user3", "support"), "approve", http.StatusForbidden},
		{s.createApprover("user3", "support"), "deny", http.StatusForbidden},
		{s.createApprover("Tester", "finance", "legal"), "approve", http.StatusForbidden},
		{finance, "approve", http.StatusOK},
		{s.createApprover("user4", "finance"), "approve", http.StatusConflict},
	} {
		if got := s.decide(c.key, planned, c.decision); got.status != c.status {
			t.Fatalf("want %d, got %+v", c.status, got)
		}
	}
	waitForLog(t, s.site, `"msg":"decision_refused"`)
	waitForLog(t, s.site, `"decision":"approved","reason":"you cannot decide this plan, since you requested it`)
	view := s.exportPlan(finance, planned)
	if view.Status != approval.Waiting || len(view.ApprovedBy) != 1 || !slices.Equal(view.ApprovedBy[0].Groups, []string{"finance"}) ||
		!slices.Equal(policy.ListNames(view.Awaiting), []string{"huge"}) || view.CannotApprove == "" || view.CannotDeny != "" || len(view.Writes[0].Rules) != 2 {
		t.Fatalf("got %+v", view)
	}
	waiting := s.expect(s.resume(planned), "approval_required", "has 1 approval, and needs more", 0)
	s.decide(s.createApprover("user5", "owners"), planned, "approve")
	s.expect(s.resume(waiting), "ok", "", 1)
}

func TestADenialAfterAnApprovalIsFinal(t *testing.T) {
	s := startWithRules(t, largeRefunds+hugeRefunds)
	planned := s.requester.run(formatRefund("{amount: 9000}"))
	finance := s.createApprover("user2", "finance")
	s.decide(finance, planned, "approve")
	s.decide(finance, planned, "deny")
	if got := s.decide(s.createApprover("user3", "legal"), planned, "approve"); got.status != http.StatusConflict {
		t.Errorf("got %+v", got)
	}
	s.expect(s.resume(planned), "approval_denied", "user2", 0)
}

func TestConcurrentApprovalsAreAllRecorded(t *testing.T) {
	const groupCount = 8
	var rules strings.Builder
	for i := range groupCount {
		fmt.Fprintf(&rules, "- {name: rule%d, operations: [POST /refunds], effect: approve, approvers: [group%[1]d]}\n", i)
	}
	s := startWithRules(t, rules.String())
	planned := s.requester.run(formatRefund("{}"))
	var keys []string
	for i := range groupCount {
		keys = append(keys, s.createApprover(fmt.Sprint("user", i), fmt.Sprint("group", i)))
	}
	var group sync.WaitGroup
	for _, key := range keys {
		group.Go(func() {
			if got := s.decide(key, planned, "approve"); got.status != http.StatusOK {
				t.Errorf("got %+v", got)
			}
		})
	}
	group.Wait()
	if view := s.exportPlan(keys[0], planned); view.Status != approval.Approved || len(view.ApprovedBy) != groupCount {
		t.Fatalf("got %+v", view.Record)
	}
	s.expect(s.resume(planned), "ok", "", 1)
}

func TestAnExportMatchesTheHashInTheAuditLog(t *testing.T) {
	s := startWithRules(t, largeRefunds)
	planned := s.requester.run(formatRefund("{amount: 900, note: 'é<\\u2028'.repeat(200000)}"))
	key := s.createApprover("user2", "finance")
	s.decide(key, planned, "approve")
	s.expect(s.resume(planned), "ok", "", 1)

	// The steps of docs/operations.md.
	exported, err := json.Marshal(s.exportPlan(key, planned))
	check(t, err)
	var hashed struct {
		ID        string                       `json:"id"`
		Subject   string                       `json:"subject"`
		Workspace string                       `json:"workspace"`
		Program   string                       `json:"program"`
		Writes    []map[string]json.RawMessage `json:"writes"`
	}
	check(t, json.Unmarshal(exported, &hashed))
	for _, name := range []string{"outcome", "status", "error"} {
		delete(hashed.Writes[0], name)
	}
	canonical, err := json.Marshal(hashed)
	check(t, err)
	check(t, (*jsontext.Value)(&canonical).Canonicalize())
	waitForLog(t, s.site, fmt.Sprintf(`"decision":"approved","plan_status":"approved","plan_hash":"sha256:%x","approver":"user2","groups":["finance"],"requester":"tester"`, sha256.Sum256(canonical)))
	waitForLog(t, s.site, `"rules":["large"],"reason":"checked"`)
}

func TestARuleIsEvaluatedOnPlaceholdersAndAgainOnRealValues(t *testing.T) {
	const quote = "const quote = await request({method: 'POST', path: '/quotes'});"
	s := startWithRules(t, "- {name: small, operations: [POST /refunds], when: request.body.amount < 5, effect: approve}\n")
	planned := s.requester.call(client.Arguments{Preview: true, Code: quote + formatRefund("{amount: quote.amount}")})
	s.expect(planned, "ok", `"rules":["small"]`, 0)
	if note := s.exportPlan(s.createApprover("user2"), planned).Rules[0].Note; !strings.Contains(note, "request.body.amount depends on the response") {
		t.Errorf("got the note %q", note)
	}

	// A placeholder boolean cannot be recognized, so only the real value shows that the rule applies.
	s = startWithRules(t, "- {name: all, operations: [POST *], effect: approve}\n- {name: slow, operations: [POST /refunds], when: '!request.body.urgent', effect: approve, approvers: [finance]}\n")
	planned = s.expect(s.requester.run(quote+formatRefund("{urgent: quote.urgent}")), "approval_required", `"rules":["all"]`, 0)
	s.decide(s.createApprover("user2", "finance"), planned, "approve")
	s.expect(s.resume(planned), "plan_changed", "the rule slow", 1)
}

func TestOverTurnsTheRestOfARunIntoAPlan(t *testing.T) {
	s := startWithRules(t, "- {name: bulk, operations: [DELETE *], over: 5, effect: approve, approvers: [ops]}\n")
	early := s.expect(s.requester.call(client.Arguments{Preview: true, Code: formatDeletions(0, 4)}), "ok", "", 0)
	if large := s.requester.call(client.Arguments{Preview: true, Code: formatDeletions(10, 6)}); early.Approve != "" || large.Approve == "" {
		t.Errorf("only the plan over the count needs approval:\n%s\n%s", early.text, large.text)
	}
	s.expect(s.requester.run(formatDeletions(20, 2)), "ok", "", 2)
	s.expect(s.resume(early), "plan_changed", "the rule bulk (over 5", 0)

	planned := s.requester.run(formatDeletions(30, 12))
	sentCount := len(s.api.drainRequests())
	if planned.code() != "approval_required" || sentCount > 3 || planned.Plan.Count != 12-sentCount {
		t.Fatalf("after %d requests: %s", sentCount, planned.text)
	}
	s.decide(s.createApprover("user2", "ops"), planned, "approve")
	s.expect(s.resume(planned), "ok", "", 12-sentCount)
	if got := s.send(t, s.apiKey, http.MethodDelete, "/billing/items/1", ""); got.status != http.StatusForbidden || !strings.Contains(got.body, "the rule bulk") {
		t.Errorf("the direct API answered %+v", got)
	}
}

func TestAPlanOverADenyingCountSendsNothing(t *testing.T) {
	s := startWithRules(t, "- {name: cap, operations: [DELETE *], over: 3, effect: deny}\n")
	s.expect(s.requester.call(client.Arguments{Preview: true, Code: formatDeletions(0, 4)}), "denied_by_rule", "the rule cap", 0)
	s.expect(s.requester.run("for (const id of [1, 2, 3, 4]) await request({method: 'DELETE', path: '/items/' + id})"), "denied_by_rule", "the rule cap", 3)
	waitForLog(t, s.site, `"rules":["cap"]`)
}

func TestAReadThatARuleSendsForApprovalIsAWrite(t *testing.T) {
	s := startWithRules(t, "- {name: exports, operations: [GET /exports*], effect: approve}\n")
	if found := s.requester.search(client.Query{Operation: "GET /exports"}); !strings.Contains(found, "[writes]  [rules: exports]") {
		t.Errorf("search shows %s", found)
	}
	s.expect(s.requester.run("return request.all({path: '/exports'})"), "invalid_request", "write", 0)
	s.expect(s.requester.call(client.Arguments{Preview: true, Code: "await request({method: 'PUT', path: '/exports/1'})"}), "ok", "", 0)
	readOnly := connect(t, client.Options{URL: s.URL() + "/readonly", Credential: s.apiKey})
	s.expect(readOnly.run("return request({path: '/exports'})"), "read_only", "", 0)

	planned := s.expect(s.requester.run("return request({path: '/exports'})"), "approval_required", "the rule exports", 0)
	s.decide(s.createApprover("user2"), planned, "approve")
	s.expect(s.resume(planned), "ok", `"amount":900`, 1)
}
