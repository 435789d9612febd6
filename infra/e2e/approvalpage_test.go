package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/codemode-lambda/codemode/infra/client"
)

func TestTheApprovalsPageIsLockedDown(t *testing.T) {
	s, _ := startNotes(t)
	for _, target := range []string{"/approvals", "/approvals/ANY"} {
		page := s.send(t, "", http.MethodGet, target, "", "Accept", "text/html")
		policy := page.header.Get("Content-Security-Policy")
		if page.status != http.StatusOK || !strings.HasPrefix(policy, "default-src 'none';") || !strings.Contains(policy, "frame-ancestors 'none'") ||
			strings.Contains(policy, "unsafe") || page.header.Get("Set-Cookie") != "" {
			t.Errorf("%s: got %d with %v", target, page.status, page.header)
		}
	}
}

func TestAPlansRecordCanBeReadAlone(t *testing.T) {
	s, _ := startNotes(t)
	run := s.requestApproval(t, `await request({method: 'DELETE', path: '/notes/n1'})`)
	got := s.send(t, s.Approver, http.MethodGet, "/approvals/"+path.Base(run.Approve)+"?only=record", "")
	if !strings.Contains(got.body, `"status":"waiting"`) || strings.Contains(got.body, `"writes"`) || strings.Contains(got.body, `"program"`) {
		t.Errorf("got %+v", got)
	}
}

func TestPageShowsUntrustedTextAndApproves(t *testing.T) {
	b := startBrowser(t)
	s, api := startNotes(t)
	run := s.requestApproval(t, `// </script><img src=x>`+"\u2066"+`
		const {id} = await request({method: 'POST', path: '/notes', query: {tag: 'a b'},
			body: {text: '<img src=x onerror=alert(1)>\u202egnp.exe\u200b\u200b', big: 12345678901234567891n, lines: 'one\ntwo \\n', forged: '‹1.id›'}});
		await request({method: 'DELETE', path: '/notes/' + id});
		await request({method: 'DELETE', path: '/notes/' + encodeURIComponent('‹1.id›')});
		console.log('logged');
		return 'done'`)

	b.signIn(run.Approve, s.Key)
	b.waitUntil(`document.querySelector("#key-problem").innerText !== "" && document.querySelector("#plan").hidden`)
	b.fill("#key", s.Approver+"\r")
	b.waitForText("Waiting for a decision", "asks to make 3 writes, including 2 deletions", "/notes/‹1.id›", "/notes?tag=a b", `Result of the preview "done"`,
		`"text": "<img src=x onerror=alert(1)>U+202Egnp.exeU+200B×2"`, `"big": 12345678901234567891`, `"lines": "one two \\n"`)
	b.waitUntil(`document.querySelectorAll("#writes .reference").length === 1`)
	b.click("#details > :nth-child(2) summary")
	b.click("#details > :nth-child(3) summary")
	b.waitForText("Logs of the preview logged", "// </script><img src=x>U+2066")
	b.waitUntil(`!document.querySelector("img") && !/[\u202e\u200b\u2066]/.test(document.querySelector("main").textContent) && ` + fitsViewport)

	b.click("#approve")
	b.waitForText("Approve all 3 writes?")
	b.waitUntil(`document.querySelector("#send").disabled`)
	b.click("#sure")
	b.click("#send")
	b.waitForText("Not applied yet", "Approved by dev-approver")
	b.waitUntil(`document.querySelector("#actions").hidden && !document.cookie && localStorage.length + sessionStorage.length === 0`)

	answer := s.agent(t, s.Key).call(client.Arguments{Resume: run.Resume})
	if sent := api.drainRequests(); answer.Error != nil || !strings.Contains(fmt.Sprint(sent), "DELETE /v1/notes/o1") {
		t.Errorf("got %s, and the API %v", answer.text, sent)
	}
	b.waitForText("Completed.", "3 succeeded")
}

func TestPageGroupsEditsAndReportsOutcomes(t *testing.T) {
	b := startBrowser(t)
	s, api := startTickets(t)
	api.update("7", ticket{"status": quoteJSON("escalated")})
	run := s.requestApproval(t, closeTickets(238)+`
		await request({method: 'PATCH', path: '/tickets/' + encodeURIComponent('größe'), body: {account: 12345678901234567892n, owner: 'kim'}});
		await request({method: 'PATCH', path: '/tickets/locked', body: {status: 'closed', archived: true}}).catch(() => {});`)
	b.signIn(run.Approve, s.Approver)
	b.waitForText(`238 of them: status "open" → "closed"`, "/tickets/größe", "account 12345678901234567891 → 12345678901234567892", `owner "kim" new field`, `status "escalated" → "closed"`)
	b.waitUntil(`[...document.querySelectorAll(".group")].map((group) => group.matches(".outlier") + group.querySelector(".count").innerText) + "" === "true1,true1,false238" && ` + fitsViewport)

	b.click(".group:last-child .more button:last-child")
	b.waitUntil(`document.querySelectorAll(".write").length === 240 && document.activeElement.innerText.startsWith("Ticket 4\n")`)
	for query, want := range map[string]string{`"archived": true`: "239 of 240", "/tickets/GRÖßE": "1 of 240", `status "open" → "closed"`: "238 of 240", "absent": "No write matches"} {
		b.setValue("#filter", query)
		b.waitForText(want)
	}
	b.setValue("#filter", "")

	b.approvePlan()
	b.waitForText("Not applied yet")
	for requester := s.agent(t, s.Key); run.Resume != ""; {
		run = requester.call(client.Arguments{Resume: run.Resume})
	}
	b.waitForText("1 failed, 239 succeeded")
	b.waitUntil(`/^Ticket locked[^]*failed 423/.test(document.querySelector(".write").innerText)`)
	b.setValue("#subset", "failed")
	b.waitForText("1 of 240")
	b.click("#history")
	b.waitForText("Past plans", "Ticket 1, Ticket 2, Ticket 3, …", "Completed", "Approved by dev-approver")
}

func TestPageLinksAChangedPlanToItsSuccessor(t *testing.T) {
	b := startBrowser(t)
	s, api := startTickets(t)
	run := s.requestApproval(t, `for (const id of [1, 2, 3]) await request({method: 'DELETE', path: '/tickets/' + id})`)
	b.signIn(run.Approve, s.Approver)
	b.waitForText("These 3 writes cannot be undone", "Ticket 2", `"account": 12345678901234567891`)
	b.approvePlan()
	b.waitForText("Not applied yet")
	api.update("2", ticket{"status": quoteJSON("escalated")})
	s.agent(t, s.Key).call(client.Arguments{Resume: run.Resume})
	b.waitForText("Superseded.", "3 not sent", "Go to the next plan")
	b.click("#state a")
	b.waitForText("Waiting for a decision", "This plan follows an earlier one", `status was "open" and is now "escalated"`)
	b.click("#notices a")
	b.waitForText("Superseded.")
}

func TestPageFindsOneWriteAmongThousandsAndDenies(t *testing.T) {
	b := startBrowser(t)
	s, api := startNotes(t)
	// The writes are too many for one response.
	run := s.requestApproval(t, `for (let i = 1; i <= 5000; i++) {
		await request(i % 100 ? {method: 'POST', path: '/notes', body: {title: 'note-' + i + '-', text: 'word '.repeat(60)}} : {method: 'DELETE', path: '/notes/n' + i});
	}`)
	approver, err := client.NewApprover(client.Options{URL: s.URL(), Credential: s.Approver})
	check(t, err)
	if view, err := approver.Get(t.Context(), path.Base(run.Approve)); err != nil || len(view.Writes) != 5000 || view.Writes[4999].Path != "/notes/n5000" {
		t.Fatalf("the client read %d writes: %v", len(view.Writes), err)
	}
	api.drainRequests()

	b.signIn(s.BaseURL+"/approvals", s.Approver)
	b.click("#plans a")
	b.waitForText("asks to make 5,000 writes, including 50 deletions", "Approve…", "Show all 4,950")
	b.waitUntil(`performance.getEntriesByType("resource").some(({name}) => name.includes("?from="))`)
	b.setValue("#order", "sequence")
	b.click("#writes .more button:last-child")
	b.waitUntil(`document.querySelectorAll(".write").length === 5000 && ` + fitsViewport)
	b.fill("#filter", "NOTE-4999-")
	b.waitForText("1 of 5,000", "#4999")

	b.click("#deny")
	b.setValue("#reason", strings.Repeat("é", 1001))
	b.waitForText("2 bytes over the limit")
	b.waitUntil(`document.querySelector("#send").disabled`)
	b.setValue("#reason", "too many")
	b.click("#send")
	b.waitForText("Denied by dev-approver", "Reason: too many")
	b.click("#home")
	b.waitForText("Nothing is waiting")

	if answer := s.agent(t, s.Key).call(client.Arguments{Resume: run.Resume}); !strings.Contains(answer.text, "too many") || len(api.drainRequests()) > 0 {
		t.Errorf("got %s", answer.text)
	}
}

func TestPageShowsLongAndRightToLeftValues(t *testing.T) {
	b := startBrowser(t)
	s, api := startTickets(t)
	api.update("1", ticket{"text": quoteJSON(strings.Repeat("word ", 9000) + "OLD" + strings.Repeat(" word", 9000))})
	run := s.requestApproval(t, `const edit = (id, text) => request({method: 'PATCH', path: '/tickets/' + id, body: {text}});
		await edit(1, 'word '.repeat(9000) + 'NEW' + ' word'.repeat(9000));
		await edit(2, 'אחת 1, שתיים 2');
		await edit(3, 'שלום '.repeat(100000) + 'END');`)
	b.signIn(run.Approve, s.Approver)
	b.waitForText("word OLD word", "word NEW word", "Show all 90,005 characters", "1 write will send a body of over 100 KB", "only their start is shown", "Approve…")
	b.waitUntil(`document.body.innerText.length < 10000 && ` + fitsViewport)
	// Each word of the sentence is to the left of the one before it.
	b.waitUntil(`{ const text = document.querySelector("ins bdi").firstChild, range = new Range();
		const offsets = [0, 4, 7, 13].map((index) => (range.setStart(text, index), range.setEnd(text, index + 1), range.getBoundingClientRect().x));
		offsets.every((x, index) => !index || x < offsets[index - 1]) }`)
	b.click(".write:last-child > div:last-of-type > .block > button")
	b.waitUntil(`{ const {textContent} = document.activeElement; textContent.includes('END"') && textContent.split("שלום").length === 100001 }`)
}

func TestPageSurvivesSlowAndLostDecisions(t *testing.T) {
	b := startBrowser(t)
	s, _ := startNotes(t)
	release := make(chan bool) // whether the held decision reaches the server
	var isOffline atomic.Bool
	root := s.startProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case isOffline.Load():
			w.WriteHeader(http.StatusBadGateway)
		case r.Method == http.MethodPost:
			select {
			case isForwarded := <-release:
				if isForwarded {
					next.ServeHTTP(httptest.NewRecorder(), r)
				}
			case <-t.Context().Done():
			}
			w.WriteHeader(http.StatusGatewayTimeout)
		default:
			next.ServeHTTP(w, r)
		}
	})
	run := s.requestApproval(t, `await request({method: 'DELETE', path: '/notes/n1'})`)
	b.signIn(root+"/"+path.Base(run.Approve), s.Approver)
	b.waitForText("Waiting for a decision")
	isOffline.Store(true)
	b.waitForText("This page may be out of date")
	isOffline.Store(false)
	b.waitUntil(`document.querySelector("#stale").hidden`)

	b.approvePlan()
	b.waitForText("Sending your approval…")
	b.waitUntil(`!document.querySelector("#confirm").open && document.querySelector("#actions").hidden`)
	release <- false
	b.waitForText("Your approval is not confirmed")
	b.approvePlan()
	release <- true
	b.waitForText("Approved by dev-approver")

	// A request that hangs ends at its timeout, which the test shortens.
	run = s.requestApproval(t, `await request({method: 'DELETE', path: '/notes/n2'})`)
	b.signIn(root+"/"+path.Base(run.Approve), s.Approver)
	b.waitForText("Waiting for a decision")
	b.evaluate(`{ const createTimeout = AbortSignal.timeout.bind(AbortSignal); AbortSignal.timeout = () => createTimeout(1000); "" }`)
	b.approvePlan()
	b.waitForText("Your approval is not confirmed")
}

func TestPageNoticesAnotherDecisionAndExpiry(t *testing.T) {
	b := startBrowser(t)
	s, _ := startNotes(t)
	run := s.requestApproval(t, `await request({method: 'POST', path: '/notes', headers: {'Content-Type': 'application/x-www-form-urlencoded'}, body: {text: 'é & \u202e'}});
		await request({path: '/notes/n1'}); throw new Error('unfinished')`)
	b.signIn(run.Approve, s.Approver)
	b.waitForText("This plan is incomplete.", "The preview stopped:", "text=é %26 U+202E")
	b.click("#approve")
	if denied := s.send(t, s.Approver, http.MethodPost, "/approvals/"+path.Base(run.Approve), `{"decision":"deny"}`); denied.status != http.StatusOK {
		t.Fatalf("got %+v", denied)
	}
	b.waitForText("Denied by dev-approver")
	b.waitUntil(`!document.querySelector("#confirm").open`)

	for _, unknownURL := range []string{s.BaseURL + "/approvals/NOTHING", run.Approve + "/x"} {
		b.signIn(unknownURL, s.Approver)
		b.waitForText("no such plan", "Try again")
	}

	s, _ = startNotes(t, "PLAN_TTL=2s")
	b.signIn(s.requestApproval(t, `await request({method: 'DELETE', path: '/notes/n1'})`).Approve, s.Approver)
	b.waitForText("Expired. This plan can no longer be approved.")
	b.waitUntil(`document.querySelector("#actions").hidden`)
}

func TestListsContinuePastOnePage(t *testing.T) {
	b := startBrowser(t)
	s, _ := startNotes(t)
	requester := s.agent(t, s.Key)
	for i := range 201 {
		requester.run(fmt.Sprintf(`await request({method: 'DELETE', path: '/notes/n%d'})`, i))
	}
	approver, err := client.NewApprover(client.Options{URL: s.URL(), Credential: s.Approver})
	check(t, err)
	if records, err := approver.List(t.Context(), false); err != nil || len(records) != 201 {
		t.Errorf("the client listed %d plans: %v", len(records), err)
	}
	b.signIn(s.BaseURL+"/approvals", s.Approver)
	b.waitForText("These are the newest 200 plans")
	b.click("#show-older")
	b.waitUntil(`document.querySelectorAll("#plans a").length === 201 && document.activeElement.matches("#plans a:last-child") && document.querySelector("#older").hidden`)
}

// BenchmarkApprovalPage times opening a plan from the list, until it is painted and can be approved.
func BenchmarkApprovalPage(b *testing.B) {
	for name, code := range map[string]string{
		"5000 diffs":         closeTickets(5000),
		"1 MB right-to-left": `await request({method: 'PATCH', path: '/tickets/1', body: {text: 'שלום 1, '.repeat(85000)}})`,
	} {
		b.Run(name, func(b *testing.B) {
			tab := startBrowser(b)
			s, _ := startTickets(b)
			s.requestApproval(b, code)
			tab.signIn(s.BaseURL+"/approvals", s.Approver)
			for b.Loop() {
				tab.waitUntil(`!!document.querySelector("#list:not([hidden]) #plans a")`)
				tab.evaluate(`document.querySelector("#plans a").click(); ""`)
				tab.waitUntil(`document.querySelector("#plan:not([hidden]) #approve:enabled")?.offsetHeight > 0`)
				tab.evaluate(`document.querySelector("#home").click(); ""`)
			}
		})
	}
}
