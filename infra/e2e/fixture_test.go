// Package e2e tests the whole product from outside: real workers, HTTP on loopback and the embedded DynamoDB.
package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/infra/dev"
	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
	"github.com/codemode-lambda/codemode/shared/execute"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker"
)

func TestMain(m *testing.M) {
	worker.Main()
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	os.Exit(m.Run())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	check(t, err)
	return string(data)
}

// output collects what is written from any goroutine.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// site is a running dev, and its log.
type site struct {
	*dev.Server
	log *output
}

// startSite serves a contract, or with "" the example. Settings come without their prefix.
// Rates are high unless they are set, so that only a test of them meets them.
func startSite(t testing.TB, contract string, settings ...string) *site {
	t.Helper()
	s := &site{log: &output{}}
	var environ []string
	for _, setting := range append([]string{"REQUESTS_PER_MINUTE=1000000", "RUNS_PER_MINUTE=1000000"}, settings...) {
		environ = append(environ, "CODEMODE_"+setting)
	}
	var err error
	s.Server, err = dev.Start(t.Context(), dev.Options{
		Addr: "127.0.0.1:0", Source: compile.Source{Contract: contract}, Environ: environ, Log: slog.NewJSONHandler(s.log, nil),
	})
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

// key makes an API key.
func (s *site) key(t testing.TB, workspace string, scopes ...string) string {
	t.Helper()
	_, secret, err := auth.NewKeys(s.DB.Client, s.DB.Table).Create(t.Context(), auth.Key{Subject: "tester", Workspace: workspace, Scopes: scopes})
	check(t, err)
	return secret
}

// agent is an MCP client whose failures to get an answer fail the test.
type agent struct {
	t testing.TB
	*client.Client
}

func connect(t testing.TB, options client.Options) agent {
	t.Helper()
	session, err := client.Connect(t.Context(), options)
	check(t, err)
	t.Cleanup(func() { session.Close() })
	return agent{t, session}
}

func (s *site) agent(t testing.TB, key string) agent {
	t.Helper()
	return connect(t, client.Options{URL: s.URL(), Credential: key})
}

// outcome is an answer of execute, as text and parsed.
type outcome struct {
	execute.Answer
	text string
}

// code is the error's code, or "ok".
func (o outcome) code() string {
	if o.Error != nil {
		return string(o.Error.Code)
	}
	return "ok"
}

func (a agent) run(code string) outcome {
	a.t.Helper()
	return a.call(client.Arguments{Code: code})
}

func (a agent) call(arguments client.Arguments) (o outcome) {
	a.t.Helper()
	answer, err := a.Run(a.t.Context(), arguments)
	check(a.t, err)
	if o.text = answer.Text; json.Unmarshal([]byte(o.text), &o.Answer) != nil || answer.Failed != (o.Error != nil) || (answer.Failed || o.Plan != nil) == (o.Result != nil) {
		a.t.Fatalf("not an answer of execute: %+v", answer)
	}
	return o
}

// result runs a program that must succeed, and gives its result's JSON.
func (a agent) result(code string) string {
	a.t.Helper()
	o := a.run(code)
	if o.Error != nil {
		a.t.Fatalf("%s\nfailed: %s", code, o.text)
	}
	return string(o.Result)
}

func (a agent) search(q client.Query) string {
	a.t.Helper()
	answer, err := a.Search(a.t.Context(), q)
	check(a.t, err)
	return answer.Text
}

type reply struct {
	status int
	header http.Header
	body   string
}

// send makes a plain HTTP request. The target is sent as it is written, and header holds names and values in turn.
func (s *site) send(t testing.TB, key, method, target, body string, header ...string) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.BaseURL, strings.NewReader(body))
	check(t, err)
	request.URL.Opaque, request.URL.RawQuery, _ = strings.Cut(target, "?")
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	check(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(t, err)
	return reply{response.StatusCode, response.Header, string(text)}
}

// recorder is an API that keeps what it is sent.
type recorder struct {
	url  string
	mu   sync.Mutex
	seen []received
}

type received struct {
	Line   string // method and target
	Header http.Header
	Body   string
}

// startRecorder starts an API that answers as handler does, or with nil always {"id":"o1"}.
func startRecorder(t testing.TB, handler http.HandlerFunc) *recorder {
	api := &recorder{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		api.mu.Lock()
		api.seen = append(api.seen, received{r.Method + " " + r.RequestURI, r.Header, string(body)})
		api.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		r.Body = io.NopCloser(bytes.NewReader(body))
		if handler != nil {
			handler(w, r)
		} else {
			_, _ = io.WriteString(w, `{"id":"o1"}`)
		}
	}))
	t.Cleanup(server.Close)
	api.url = server.URL + "/v1"
	return api
}

// drainRequests gives what has arrived since it was last called.
func (api *recorder) drainRequests() []received {
	api.mu.Lock()
	defer api.mu.Unlock()
	seen := api.seen
	api.seen = nil
	return seen
}

// startShop serves testdata/shop.yaml in front of a recorder.
func startShop(t testing.TB, handler http.HandlerFunc, settings ...string) (*site, *recorder) {
	t.Helper()
	api := startRecorder(t, handler)
	return startSite(t, "testdata/shop.yaml", append(settings, "API_URL="+api.url)...), api
}

func writeTemp(t testing.TB, name, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
