package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/infra/realtest"
)

const (
	signInAudience = "https://codemode.example/mcp/code"
	pendingSignIn  = `sessionStorage["codemode sign-in"]`
)

func (b browser) evaluate(expression string) string {
	b.t.Helper()
	result, err := chromedp.Run(b.tab, chromedp.Evaluate[string](expression))
	check(b.t, err)
	return result
}

// beginSignIn opens the page at url, and follows its button to the issuer.
func (b browser) beginSignIn(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
	b.click("#issuer-sign-in")
	b.waitUntil(`!!document.querySelector("#login")`)
}

func (b browser) signInAtIssuer(url, login string) {
	b.t.Helper()
	b.beginSignIn(url)
	b.fill("#login", login+"\r")
}

func (b browser) approvePlan() {
	b.t.Helper()
	b.click("#approve")
	b.click("#sure")
	b.click("#send")
}

func TestApproversSignInAtARealIssuer(t *testing.T) {
	b := startBrowser(t)
	issuer := realtest.StartOIDCProvider(t, map[string]realtest.OIDCUser{
		"dana":  {Subject: "00u8f3k2a9", Name: "Dana Lee", Groups: []string{"finance"}},
		"rui":   {Subject: "00u1c7m4z2", Name: "Rui Costa", Groups: []string{"finance"}},
		"sam":   {Subject: "00u5d9q6b1", Name: "Sam Roy", Groups: []string{"support"}},
		"tardy": {Subject: "00u2h4w8e7", Name: "Toni Ito", Groups: []string{"finance"}, CodeExpires: true},
	})
	api := startRecorder(t, nil)
	contract, err := filepath.Abs("testdata/notes.yaml")
	check(t, err)
	project := writeTemp(t, "codemode.yaml", fmt.Sprintf(`{apis: {notes: {contract: %q}},
 rules: [{name: deletions, operations: ["notes DELETE *"], effect: approve, approvers: [finance]}]}`, contract))
	s := startProject(t, project, "NOTES_API_URL="+api.url, "RUN_TIMEOUT=5m", "DIRECT_API=true", "OAUTH_ISSUER="+issuer.URL, "OAUTH_AUDIENCE="+signInAudience,
		"APPROVER_CLIENT_ID="+realtest.ApproverClientID, "APPROVER_GROUPS=finance", "APPROVER_SCOPES=profile,groups")
	agentToken := issuer.GetAccessToken(t, "rui", signInAudience)
	requester := s.agent(t, agentToken)
	plan := requester.run(`await request({api: 'notes', method: 'DELETE', path: '/notes/n1'}); return 'deleted'`)
	if plan.code() != "approval_required" {
		t.Fatal(plan.text)
	}
	planPath := strings.TrimPrefix(plan.Approve, s.BaseURL)

	// An agent's token cannot decide, though its user is in the group.
	if got := s.send(t, agentToken, http.MethodPost, planPath, `{"decision":"approve"}`); got.status != http.StatusForbidden {
		t.Errorf("an agent's token: %+v", got)
	}
	b.signInAtIssuer(plan.Approve, "sam")
	b.waitForText("none of the groups that may approve")
	b.signInAtIssuer(plan.Approve, "tardy")
	b.waitForText("has expired or been used")
	b.signInAtIssuer(plan.Approve, "rui")
	b.waitForText("Sign out Rui Costa")
	b.waitForText("since you requested it", "deletions awaits approval by a member of finance", "DELETE notes /notes/n1", "1 deletion")
	b.waitUntil(`document.querySelector("#approve").disabled`)

	// The pending request is copied before the sign-in completes, to replay it afterwards.
	b.beginSignIn(plan.Approve)
	issuerPage := b.evaluate("location.href")
	b.do(chromedp.Navigate(plan.Approve))
	pendingRequest := b.evaluate(pendingSignIn)
	b.do(chromedp.Navigate(issuerPage))
	b.fill("#login", "dana\r")
	b.waitForText("Sign out Dana Lee", "Waiting")
	b.waitUntil(fmt.Sprintf(`location.href === %q && !document.cookie && localStorage.length + sessionStorage.length === 0`, plan.Approve))
	callbackURL := b.evaluate(`performance.getEntriesByType("navigation")[0].name`)

	b.do(chromedp.Navigate(callbackURL))
	b.waitForText("not started in this tab")
	b.evaluate(fmt.Sprintf("%s = %q", pendingSignIn, pendingRequest))
	b.do(chromedp.Navigate(callbackURL))
	b.waitForText("has expired or been used")
	if got := s.send(t, s.Approver, http.MethodGet, planPath, ""); !strings.Contains(got.body, `"status":"waiting"`) {
		t.Fatalf("after the refusals: %+v", got)
	}

	b.signInAtIssuer(plan.Approve, "dana")
	b.waitForText("Sign out Dana Lee")
	b.evaluate(`{ const send = fetch; fetch = (url, options) => { window.authorization = options.headers.Authorization; return send(url, options) }; "" }`)
	b.approvePlan()
	b.waitForText("Approved by Dana Lee (00u8f3k2a9)")
	if got := requester.call(client.Arguments{Resume: plan.Resume}); string(got.Result) != `"deleted"` || !strings.Contains(fmt.Sprint(api.drainRequests()), "DELETE /v1/notes/n1") {
		t.Errorf("after approval: %s", got.text)
	}

	// A session can call nothing, and ends when its user signs out.
	sessionToken := strings.TrimPrefix(b.evaluate("window.authorization"), "Bearer ")
	for _, route := range [][2]string{{http.MethodPost, "/mcp/code"}, {http.MethodDelete, "/notes/notes/n1"}} {
		if got := s.send(t, sessionToken, route[0], route[1], ""); got.status != http.StatusForbidden {
			t.Errorf("a session on %s: %+v", route, got)
		}
	}
	b.click("#forget")
	b.waitUntil(`!window.authorization`)
	if got := s.send(t, sessionToken, http.MethodGet, planPath, ""); got.status != http.StatusUnauthorized {
		t.Errorf("after signing out: %+v", got)
	}
	if log := s.log.String(); !strings.Contains(log, `"name":"Sam Roy","groups":["support"],"outcome":"insufficient_scope"`) || strings.Contains(log, sessionToken) {
		t.Errorf("the log:\n%s", log)
	}
}
