package e2e

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strconv"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
)

const fitsViewport = `document.documentElement.scrollWidth <= innerWidth`

func startNotes(t testing.TB, settings ...string) (*site, *recorder) {
	api := startRecorder(t, nil)
	return startSite(t, "testdata/notes.yaml", append(settings, "API_URL="+api.url, "RUN_TIMEOUT=5m")...), api
}

type ticket map[string]jsontext.Value

// ticketAPI implements testdata/tickets.yaml. Every id exists, and the ticket "locked" refuses writes.
type ticketAPI struct {
	mu      sync.Mutex
	tickets map[string]ticket
}

func startTickets(t testing.TB) (*site, *ticketAPI) {
	api := &ticketAPI{tickets: map[string]ticket{}}
	return startSite(t, "testdata/tickets.yaml", "API_URL="+startRecorder(t, api.serve).url, "RUN_TIMEOUT=5m", "MAX_SNAPSHOTS=5000"), api
}

// update merges fields into a ticket, and returns a copy of the result.
func (api *ticketAPI) update(id string, fields ticket) ticket {
	api.mu.Lock()
	defer api.mu.Unlock()
	if api.tickets[id] == nil {
		api.tickets[id] = ticket{"title": quoteJSON("Ticket " + id), "status": quoteJSON("open"), "archived": jsontext.Value("false"), "account": jsontext.Value("12345678901234567891")}
	}
	maps.Copy(api.tickets[id], fields)
	return maps.Clone(api.tickets[id])
}

func (api *ticketAPI) serve(w http.ResponseWriter, r *http.Request) {
	id := path.Base(r.URL.Path)
	var fields ticket
	switch {
	case r.Method != http.MethodGet && id == "locked":
		w.WriteHeader(http.StatusLocked)
	case r.Method == http.MethodDelete:
		w.WriteHeader(http.StatusNoContent)
	case r.Method == http.MethodPatch && json.UnmarshalRead(r.Body, &fields) != nil:
		w.WriteHeader(http.StatusBadRequest)
	default:
		_ = json.MarshalWrite(w, api.update(id, fields), json.Deterministic(true))
	}
}

func quoteJSON(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // the tests' texts are UTF-8
	return quoted
}

// closeTickets returns a program that closes the tickets from 1 to count.
func closeTickets(count int) string {
	return `for (let i = 1; i <= ` + strconv.Itoa(count) + `; i++) await request({method: 'PATCH', path: '/tickets/' + i, body: {status: 'closed', archived: true}});`
}

// requestApproval runs a program that must stop for approval.
func (s *site) requestApproval(t testing.TB, code string) outcome {
	t.Helper()
	run := s.agent(t, s.Key).run(code)
	if run.Approve == "" {
		t.Fatalf("the run does not wait for approval: %s", run.text)
	}
	return run
}

// startProxy serves the site under a path prefix, through handle, and returns the URL of /approvals there.
func (s *site) startProxy(t testing.TB, handle func(w http.ResponseWriter, r *http.Request, next http.Handler)) string {
	target, err := url.Parse(s.BaseURL)
	check(t, err)
	const prefix = "/tools/approvals"
	next := http.StripPrefix(prefix, httputil.NewSingleHostReverseProxy(target))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, next) }))
	t.Cleanup(proxy.Close)
	return proxy.URL + prefix + "/approvals"
}

func (b browser) signIn(pageURL, key string) {
	b.t.Helper()
	b.do(chromedp.Navigate(pageURL))
	b.fill("#key", key+"\r")
}

// setValue replaces the value of an input, as pasting or choosing does.
func (b browser) setValue(selector, text string) {
	b.t.Helper()
	b.evaluate(`{ const input = document.querySelector("` + selector + `"); input.value = ` + string(quoteJSON(text)) + `; input.dispatchEvent(new Event("input", {bubbles: true})); "" }`)
}
