package gate

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/codemode-lambda/codemode/infra/localdb/dbtest"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
	"github.com/codemode-lambda/codemode/shared/errcode"
)

// fixture is a gate on testdata/orders.yaml, in front of an API that counts what arrives.
type fixture struct {
	*Gate
	t        *testing.T
	table    *dbtest.Proxy
	received atomic.Int32
	lines    bytes.Buffer
}

// newFixture takes settings without their prefix. The API learns which request it has, counting from 1.
func newFixture(t *testing.T, api func(n int, w http.ResponseWriter, r *http.Request), settings ...string) *fixture {
	t.Helper()
	return newFixtureFor(t, "testdata/orders.yaml", api, settings...)
}

func newFixtureFor(t *testing.T, contractPath string, api func(n int, w http.ResponseWriter, r *http.Request), settings ...string) *fixture {
	t.Helper()
	k := &fixture{t: t, table: dbtest.Start(t)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n := k.received.Add(1)
		if api != nil {
			api(int(n), w, r)
		}
	}))
	t.Cleanup(server.Close)
	environ := []string{config.Prefix + "API_URL=" + server.URL, config.Prefix + "TABLE=" + k.table.DB.Table}
	for _, setting := range settings {
		environ = append(environ, config.Prefix+setting)
	}
	loaded, err := config.Load(environ)
	k.check(err)
	compiled, err := compile.File(compile.Source{Contract: contractPath})
	k.check(err)
	index, err := contract.Open(string(compiled.Index))
	k.check(err)
	k.Gate, err = New(Config{
		Settings: loaded, Bundle: bundle.New(index), Table: k.table.Client, Log: &audit.Log{Handler: slog.NewJSONHandler(&k.lines, nil)},
		AWS:     aws.Config{Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider("local", "local", "")},
		Nearest: func(*access.Caller, string, string, string) []contract.Route { return nil },
	})
	k.check(err)
	t.Cleanup(k.Close)
	return k
}

func (k *fixture) check(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}

var owner = access.Caller{Credential: "key:a", Workspace: "acme", Scopes: []string{access.Everything}}

// open starts a session that ends with the test.
func (k *fixture) open(caller access.Caller) (context.Context, *Session) {
	ctx, cancel := k.WithTimeLimit(k.t.Context())
	session := k.Open(Origin{Caller: &caller})
	k.t.Cleanup(func() { session.Close(ctx); cancel() })
	return ctx, session
}

// requestFor reads a line such as "GET /a?b=c".
func requestFor(line string) Request {
	method, target, _ := strings.Cut(line, " ")
	path, query, _ := strings.Cut(target, "?")
	return Request{Method: method, Path: path, Input: Input{RawQuery: query}}
}

func (k *fixture) send(caller access.Caller, line string) Result {
	ctx, session := k.open(caller)
	return session.Send(ctx, session.Prepare(ctx, requestFor(line)))
}

func outcome(r Result) errcode.Code {
	if r.Err == nil {
		return audit.OK
	}
	return r.Err.Code
}

func TestWhoMayCallWhat(t *testing.T) {
	reader, readOnly := owner, owner
	reader.Scopes, readOnly.ReadOnly = []string{"orders:read"}, true
	for _, c := range []struct {
		caller  access.Caller
		request string
		want    errcode.Code
	}{
		{owner, "GET /orgs/acme/orders", audit.OK},
		{owner, "DELETE /orgs/acme/orders/1", audit.OK},
		{reader, "GET /orgs/acme/orders?limit=5", audit.OK},
		{readOnly, "GET /orgs/acme/orders/1", audit.OK},
		{reader, "DELETE /orgs/acme/orders/1", errcode.InsufficientScope},
		{readOnly, "DELETE /orgs/acme/orders/1", errcode.ReadOnly},
		{owner, "GET /orgs/other/orders", errcode.WrongWorkspace},
		{owner, "GET /orgs/acme/orders?org=other", errcode.WrongWorkspace},
		{owner, "GET /orgs/acme/orders?limit=many", errcode.InvalidRequest},
		{owner, "GET /orgs/acme/orders/../../other/orders", errcode.InvalidRequest},
		{owner, "GET /orgs/acme/orders/export", errcode.UnknownOperation},
		{owner, "PUT /orgs/acme/orders/1", errcode.UnknownOperation},
	} {
		k := newFixture(t, nil)
		result := k.send(c.caller, c.request)
		sent, charged := k.received.Load() == 1, k.table.Writes.Load() == 1
		if allowed := c.want == audit.OK; outcome(result) != c.want || sent != allowed || charged != allowed || strings.Count(k.lines.String(), "\n") != 1 {
			t.Errorf("%s as %+v: %v, sent %v, charged %v, and logged %s", c.request, c.caller, result.Err, sent, charged, &k.lines)
		}
	}
}

func TestPreparingSendsChargesAndLogsNothing(t *testing.T) {
	k := newFixture(t, nil)
	ctx, session := k.open(owner)
	p := session.Prepare(ctx, requestFor("DELETE /orgs/acme/orders/1"))
	if p.Err != nil || !p.IsWrite() || k.received.Load()+int32(k.table.Writes.Load()) != 0 || k.lines.Len() != 0 {
		t.Errorf("%v, with %d sent and %d writes to the table", p.Err, k.received.Load(), k.table.Writes.Load())
	}
	if header := p.Encoded().Header; header.Get("X-Codemode-Subject")+header.Get("Authorization") != "" {
		t.Errorf("a prepared request holds %v", header)
	}
}

func TestRetries(t *testing.T) {
	const read, write = "GET /orgs/acme/orders", "DELETE /orgs/acme/orders/1"
	fails := func(times, status int, retryAfter string) func(int, http.ResponseWriter, *http.Request) {
		return func(n int, w http.ResponseWriter, _ *http.Request) {
			if n > times {
				return
			} else if status == 0 {
				panic(http.ErrAbortHandler)
			} else if retryAfter != "" {
				w.Header().Set("Retry-After", retryAfter)
			}
			w.WriteHeader(status)
		}
	}
	for name, c := range map[string]struct {
		request, setting string
		api              func(int, http.ResponseWriter, *http.Request)
		tries            int
		want             errcode.Code
		message          string
	}{
		"a reset":                 {read, "", fails(1, 0, ""), 2, audit.OK, ""},
		"two 503s":                {read, "", fails(2, 503, ""), 3, audit.OK, ""},
		"three 502s":              {read, "", fails(3, 502, ""), 3, errcode.APIError, "answered 502"},
		"a 500":                   {read, "", fails(1, 500, ""), 1, errcode.APIError, "answered 500"},
		"a short Retry-After":     {read, "", fails(1, 429, "0"), 2, audit.OK, ""},
		"a long one":              {read, "", fails(1, 429, "6"), 1, errcode.APIError, "answered 429 (retry in 6 s)"},
		"one past the time limit": {read, "RUN_TIMEOUT=3s", fails(1, 429, "4"), 1, errcode.APIError, "(retry in 4 s)"},
		"a 429 without one":       {read, "", fails(1, 429, ""), 2, audit.OK, ""},
		"a write's 429":           {write, "", fails(1, 429, ""), 1, errcode.APIError, "answered 429"},
		"a write's 503":           {write, "", fails(1, 503, ""), 1, errcode.APIError, "answered 503"},
		"a write's reset":         {write, "", fails(1, 0, ""), 1, errcode.APIUnreachable, "may have taken effect"},
		"each try needs a token":  {read, "REQUESTS_PER_MINUTE=1", fails(9, 0, ""), 1, errcode.RateLimited, ""},
		"and counts in its run":   {read, "MAX_REQUESTS=2", fails(9, 503, ""), 2, errcode.TooManyCalls, "2 requests"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.want == errcode.RateLimited && time.Now().Second() > 55 {
				time.Sleep(5 * time.Second) // so that the tries share a window
			}
			k := newFixture(t, c.api, c.setting)
			ctx, session := k.open(owner)
			result := session.Send(ctx, session.Prepare(ctx, requestFor(c.request)))
			if outcome(result) != c.want || result.Err != nil && !strings.Contains(result.Err.Message, c.message) {
				t.Errorf("got %v", result.Err)
			}
			if received, audited := int(k.received.Load()), strings.Count(k.lines.String(), `"sent":true`); received != c.tries || audited != c.tries || session.Counters().Sent != c.tries {
				t.Errorf("%d arrived, %d were audited and %d counted, want %d", received, audited, session.Counters().Sent, c.tries)
			}
		})
	}
}

func TestARedirectThatIsNotFollowedSaysWhereTo(t *testing.T) {
	k := newFixture(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	})
	if result := k.send(owner, "GET /orgs/acme/orders"); result.Err == nil || !strings.Contains(result.Err.Message, "a redirect to /elsewhere, which is not followed") {
		t.Errorf("got %v", result.Err)
	}
}

func TestTheTimeLimitEndsBeforeTheInvocation(t *testing.T) {
	k := newFixture(t, nil, "RUN_TIMEOUT=30s")
	for left, maxDuration := range map[time.Duration]time.Duration{time.Hour: 30 * time.Second, 10 * time.Second: 10*time.Second - timeToAnswer} {
		invocation, cancel := context.WithTimeout(t.Context(), left)
		ctx, cancelRun := k.WithTimeLimit(invocation)
		if end, _ := ctx.Deadline(); time.Until(end) > maxDuration || time.Until(end) < maxDuration-5*time.Second {
			t.Errorf("with %v left, a run gets %v", left, time.Until(end))
		}
		cancelRun()
		cancel()
	}
}
