package execute

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker"
	"github.com/codemode-lambda/codemode/shared/storage"
)

// These tests run in testing/synctest bubbles, so no test waits for real time. The workers, the gate's checks and the
// embedded DynamoDB are real. The gate's sending is simulated: infra/e2e covers it.
func TestMain(m *testing.M) {
	worker.Main()
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	notesIndex, laterIndex, restrictedIndex = compileContract(), compileContract("testdata/later.overlay.yaml"), compileContract("testdata/restricted.overlay.yaml")
	go serveOutsideBubbles()
	code := m.Run()
	closePools()
	os.Exit(code)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func compileContract(overlays ...string) *contract.Index {
	return must(contract.Open(string(must(compile.File(compile.Source{Contract: "testdata/notes.yaml", Overlays: overlays})).Index)))
}

// The contract, a later release of it, and one that hides DELETE /notes/{id}.
var notesIndex, laterIndex, restrictedIndex *contract.Index

// prelude is in front of every test's program.
const prelude = `const add = (text, more) => request({method: 'POST', path: '/notes', body: {text, ...more}});
const remove = (id, why) => request({method: 'DELETE', path: '/notes/' + id, query: why && {why}});
const read = id => request({path: '/notes/' + id}), sleep = ms => new Promise(r => setTimeout(r, ms));
const item = (method, id, body, headers) => request({method, path: '/items' + (id ? '/' + id : ''), body, headers});
`

// fixture is a deployment of the notes API: its stores, its settings and one caller.
type fixture struct {
	t        testing.TB
	settings *config.Settings
	index    *contract.Index
	store    storage.Store
	caller   access.Caller
	// intercept, if set, sees each request first, and reports whether it has answered.
	intercept func(w http.ResponseWriter, r *http.Request, body string) bool
	items     *itemStore

	mu        sync.Mutex
	writes    []string // that arrived: the method, the target and the body
	readCount int
	rateUsage map[string]int
	log       strings.Builder
}

// newFixture takes settings without their prefix.
func newFixture(t testing.TB, settings ...string) *fixture {
	var environ []string
	for _, setting := range append([]string{"API_URL=http://127.0.0.1:9", "TABLE=codemode", "BUCKET=runs"}, settings...) {
		environ = append(environ, config.Prefix+setting)
	}
	return &fixture{
		t: t, settings: must(config.Load(environ)), index: notesIndex, store: newStore(), items: &itemStore{}, rateUsage: map[string]int{},
		caller: access.Caller{Credential: "key:a", Subject: "agent", Workspace: access.DefaultWorkspace, Scopes: []string{"read", "write"}},
	}
}

// ServeHTTP is the API. A note's id comes from its text, and some ids choose how it answers.
func (f *fixture) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	f.mu.Lock()
	if r.Method == http.MethodGet {
		f.readCount++
	} else {
		f.writes = append(f.writes, strings.TrimSpace(r.Method+" "+r.RequestURI+" "+string(body)))
	}
	writeCount := len(f.writes)
	f.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	var note struct{ Text string }
	_ = json.Unmarshal(body, &note) // most requests have no body
	switch {
	case f.intercept != nil && f.intercept(w, r, string(body)):
	case strings.HasPrefix(r.URL.Path, "/items"):
		f.items.serve(w, r, body)
	case strings.HasSuffix(r.URL.Path, "/hang"):
		<-r.Context().Done()
	case strings.Contains(r.URL.Path, "/locked"):
		w.WriteHeader(http.StatusConflict)
	case r.Method == http.MethodDelete:
		w.WriteHeader(http.StatusNoContent)
	case r.URL.Path == "/notes" && r.Method == http.MethodPost:
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, `{"id":%q,"number":%d,"text":%q,"state":"draft"}`, "note-"+note.Text, writeCount, note.Text)
	default:
		fmt.Fprintf(w, `{"writes":%d}`, writeCount)
	}
}

func (f *fixture) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.log.Write(line)
}

func (f *fixture) getWrites() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.writes)
}

func (f *fixture) expectWrites(want ...string) {
	f.t.Helper()
	if got := f.getWrites(); !slices.Equal(got, want) {
		f.t.Errorf("the API got %q, want %q", got, want)
	}
}

// instance is one instance of the function, which shares only the stores with the others.
type instance struct {
	*Runner
	faults    *faultyStore
	approvals *approval.Service
}

func (f *fixture) newInstance() *instance {
	log := &audit.Log{Handler: slog.NewJSONHandler(f, nil)}
	g := must(gate.New(gate.Config{Settings: f.settings, Bundle: bundle.New(f.index), AWS: aws.Config{Region: "us-east-1"}, Log: log,
		Nearest: func(*access.Caller, string, string, string) []contract.Route { return nil }}))
	faults := &faultyStore{store: f.store}
	store := storage.Store{Table: faultyTable{faults}, Bucket: faultyBucket{faults}}
	i := &instance{Runner: New(Config{Settings: f.settings, Gate: g, Store: store, Log: log}), faults: faults}
	i.approvals = &approval.Service{Store: approval.Store{Store: store}, Log: log, IsActive: func(context.Context, string) (bool, error) { return true, nil }}
	i.startWorker = newWorkerStarter(Limits(f.settings))
	i.newSender = func(session *gate.Session) Sender {
		return &simulatedSender{fixture: f, session: session, faults: faults}
	}
	return i
}

func (i *instance) call(ctx context.Context, caller access.Caller, arguments Arguments) *Answer {
	arguments.ApprovalsURL = "https://codemode.example/approvals"
	if arguments.Code != "" {
		arguments.Code = prelude + arguments.Code
	}
	answer, cleanUp := i.Execute(ctx, gate.Origin{Caller: &caller}, arguments)
	cleanUp()
	return answer
}

// Each of these is served by a new instance.

func (f *fixture) call(arguments Arguments) *Answer {
	return f.newInstance().call(f.t.Context(), f.caller, arguments)
}
func (f *fixture) run(code string) *Answer     { return f.call(Arguments{Code: code}) }
func (f *fixture) preview(code string) *Answer { return f.call(Arguments{Code: code, Preview: true}) }

func (f *fixture) resume(a *Answer) *Answer {
	f.t.Helper()
	if a.Resume == "" {
		f.t.Fatalf("no token in %s", show(a))
	}
	return f.call(Arguments{Resume: a.Resume})
}

// finish resumes a run until it ends or shows a plan.
func (f *fixture) finish(a *Answer) *Answer {
	f.t.Helper()
	for range 200 {
		if a = f.resume(a); a.Resume == "" || a.Plan != nil {
			break
		}
	}
	return a
}

var approver = &access.Caller{Credential: "key:p", Subject: "approver", Workspace: access.DefaultWorkspace, Scopes: []string{access.Approve}}

func getPlanID(a *Answer) string { return path.Base(a.Approve) }

func (f *fixture) decide(a *Answer, decision approval.Status, reason string) {
	f.t.Helper()
	if _, err := f.newInstance().approvals.Decide(f.t.Context(), approver, getPlanID(a), decision, reason); err != nil {
		f.t.Fatalf("deciding on %s: %v", show(a), err)
	}
}

func (f *fixture) view(a *Answer) *approval.View {
	return must(f.newInstance().approvals.View(f.t.Context(), approver, getPlanID(a), 0))
}

func show(a *Answer) string { return string(must(a.JSON())) }

func getCode(a *Answer) errcode.Code {
	if a.Error == nil {
		return audit.OK
	}
	return a.Error.Code
}

// expect checks an answer's code, whether it has a token, and pieces of its text.
func (f *fixture) expect(a *Answer, code errcode.Code, hasToken bool, pieces ...string) *Answer {
	f.t.Helper()
	text := show(a)
	if getCode(a) != code || (a.Resume != "") != hasToken || slices.ContainsFunc(pieces, func(piece string) bool { return !strings.Contains(text, piece) }) {
		f.t.Fatalf("got %.3000s\nwant %s, a token: %v, and %q", text, code, hasToken, pieces)
	}
	return a
}
