package policy_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/codemode-lambda/codemode/infra/localdb/dbtest"
	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/value/valuetest"
)

var requester = access.Caller{Credential: "key:a", Subject: "user1", Workspace: access.DefaultWorkspace, Scopes: []string{access.Everything}}

// fixture is testdata/api.yaml with rules, in front of an API that counts the requests that it receives.
type fixture struct {
	t             testing.TB
	table         *dbtest.Proxy
	config        gate.Config
	receivedCount atomic.Int32
}

func newFixture(t testing.TB, rules string) *fixture {
	t.Helper()
	f := &fixture{t: t, table: dbtest.Start(t)}
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { f.receivedCount.Add(1) }))
	t.Cleanup(server.Close)
	settings := must(config.Load([]string{
		"CODEMODE_BILLING_API_URL=" + server.URL, `CODEMODE_BILLING_API_SECRET={"headers": {"Authorization": "Bearer test-secret"}}`, "CODEMODE_TABLE=" + f.table.DB.Table,
	}))
	file := filepath.Join(t.TempDir(), "codemode.yaml")
	if err := os.WriteFile(file, []byte("apis: {billing: {contract: '"+must(filepath.Abs("testdata/api.yaml"))+"'}}\nrules:\n"+rules), 0o600); err != nil {
		t.Fatal(err)
	}
	build := must(must(project.Load(project.Options{Config: file})).Compile(project.CompileOptions{}))
	f.config = gate.Config{
		Settings: settings, Bundle: must(bundle.Open(build.Encoded)), Table: f.table.Client, Log: &audit.Log{Handler: slog.DiscardHandler},
		Nearest: func(*access.Caller, string, string, string) []contract.Route { return nil },
	}
	return f
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// openSession opens a session on a new instance of the gate, which shares only the table with the others.
func (f *fixture) openSession(caller access.Caller) (context.Context, *gate.Session) {
	instance := must(gate.New(f.config))
	ctx, cancel := instance.WithTimeLimit(context.Background())
	session := instance.Open(gate.Origin{Caller: &caller})
	f.t.Cleanup(func() { session.Close(ctx); cancel(); instance.Close() })
	return ctx, session
}

// newRequest returns a program's request for a line such as "POST /a?b=c". body is JSON, or "".
func newRequest(line, body string) gate.Request {
	method, target, _ := strings.Cut(line, " ")
	request := gate.Request{API: "billing", Method: method}
	request.Path, request.Input.RawQuery, _ = strings.Cut(target, "?")
	if body != "" {
		request.Input.Body = valuetest.Parse(body)
	}
	return request
}

func getOutcome(result gate.Result) errcode.Code {
	if result.Err == nil {
		return audit.OK
	}
	return result.Err.Code
}
