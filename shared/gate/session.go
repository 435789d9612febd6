package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate/internal/ratelimit"
	"github.com/codemode-lambda/codemode/shared/gate/internal/upstream"
	"github.com/codemode-lambda/codemode/shared/tracing"
)

// Origin is where a session's requests come from.
type Origin struct {
	Caller      *access.Caller
	Trace       string // the X-Ray trace header, or ""
	TraceParent tracing.Parent
	Direct      bool // the direct API, not a program
	// Confirm, if set, waits until the credential is known to be good still. Nothing is sent before.
	Confirm func() error
}

// Session is one run, or one call on the direct API. It is safe for concurrent use.
// Its methods take a context from WithTimeLimit.
type Session struct {
	gate       *Gate
	Actor      audit.Actor
	trace      string
	confirm    func() error
	lease      *ratelimit.Lease
	byteBudget upstream.ByteBudget

	preparing   sync.Mutex
	hasRedacted atomic.Bool

	mu       sync.Mutex
	left     int // requests that may still be sent
	counters audit.Counters
	// apiCounters count the outcomes at each named API, for its own metrics.
	apiCounters map[string]audit.APICounters
	limits      map[string]*concurrencyLimit // by API name
}

// Open starts a session, which the caller must Close. It does no I/O.
func (g *Gate) Open(from Origin) *Session {
	s := &Session{
		gate:    g,
		Actor:   audit.Actor{Caller: from.Caller, Run: rand.Text(), TraceParent: from.TraceParent, Direct: from.Direct},
		trace:   from.Trace,
		confirm: from.Confirm,
		lease: g.limiter.Open(ratelimit.Account{
			Credential:        from.Caller.Credential,
			RequestsPerMinute: cmp.Or(from.Caller.RequestsPerMinute, g.settings.RequestsPerMinute),
			RunsPerMinute:     cmp.Or(from.Caller.RunsPerMinute, g.settings.RunsPerMinute),
		}, g.settings.RunTimeout),
		byteBudget: upstream.ByteBudget{Each: g.settings.MaxBodyBytes, Total: g.settings.MaxRunBodyBytes},
		left:       g.settings.MaxRequests,
	}
	if from.Direct {
		s.byteBudget.Each = g.settings.MaxDirectBodyBytes
	}
	return s
}

// StartRun begins to count a run, and returns a function that waits for the verdict. No request is sent before it.
// The same write leases tokens for the requests that the run is likely to make.
func (s *Session) StartRun(ctx context.Context, requests int) (wait func() *Error) {
	counted := s.lease.StartRun(ctx, requests)
	return func() *Error { return cmp.Or(s.confirmed(), limitError(counted())) }
}

// Connect begins to open the connection that a request will need, if any, while it is being counted.
func (s *Session) Connect(p *Prepared) {
	if p.Err == nil {
		p.api.client.Connect(p.IsWrite())
	}
}

// ConnectForWrite is Connect for a write that has not been prepared yet. It does nothing if there are several APIs.
func (s *Session) ConnectForWrite() {
	if client := s.gate.getSoleClient(); client != nil {
		client.Connect(true)
	}
}

// confirmed waits until the caller's credential is known to be good still.
func (s *Session) confirmed() *Error {
	if s.confirm != nil && s.confirm() != nil {
		return Errorf(errcode.Unauthorized, "the credential could not be confirmed, so nothing was sent")
	}
	return nil
}

// Rate returns the request limit, what remains of it, and the time until it starts anew.
func (s *Session) Rate() (limit, remaining int, reset time.Duration) { return s.lease.Status() }

// Counters counts what the session has done.
func (s *Session) Counters() audit.Counters {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counters
}

// Close writes the named APIs' metrics, and refunds the rate tokens that were not used.
func (s *Session) Close(ctx context.Context) {
	s.mu.Lock()
	s.gate.log.APIs(s.apiCounters)
	s.apiCounters = nil
	s.mu.Unlock()
	ctx, cancel := withTimeToRefund(ctx)
	defer cancel()
	s.lease.Close(ctx)
}

// Refuse audits a request that was too malformed to be prepared.
func (s *Session) Refuse(refusal *Error) Result {
	return s.Send(context.Background(), &Prepared{Err: refusal})
}

// RefusedInSandbox audits calls that a program made and the sandbox itself refused.
// A flood of them is counted in full, and gets no more lines than a run may make requests.
func (s *Session) RefusedInSandbox(code errcode.Code, calls int) {
	lines := min(calls, s.gate.settings.MaxRequests)
	for range lines {
		s.Refuse(&Error{Code: code})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counters.Refused += calls - lines
}

// audit logs one try of a request, and counts it.
func (s *Session) audit(p *Prepared, result Result, duration time.Duration) {
	line := audit.Request{Outcome: audit.OK, Status: result.Status(), Sent: result.Sent, Duration: duration}
	if p.api != nil {
		line.API = p.api.Name
	}
	if p.operation != nil {
		line.Operation = p.OperationName()
	}
	if s.gate.settings.AuditPaths && p.IsWrite() {
		line.Path = p.request.Path
	}
	if result.Err != nil {
		line.Outcome, line.Cause, line.Rules = result.Err.Code, result.Err.Cause, result.Err.Rules
	} else if result.Rejected {
		line.Outcome = errcode.APIError
	}
	s.gate.log.Request(s.Actor, line)

	count := func(counter *int, applies bool) {
		if applies {
			*counter++
		}
	}
	code := line.Outcome
	s.mu.Lock()
	defer s.mu.Unlock()
	count(&s.counters.Sent, result.Sent)
	count(&s.counters.Writes, result.Sent && p.IsWrite())
	count(&s.counters.Refused, !result.Sent && code != errcode.APIUnreachable && code != errcode.Cancelled)
	count(&s.counters.Unavailable, code == errcode.Unavailable)
	s.counters.Add(code)
	if line.API != "" {
		if s.apiCounters == nil {
			s.apiCounters = map[string]audit.APICounters{}
		}
		counters := s.apiCounters[line.API]
		counters.Add(code)
		s.apiCounters[line.API] = counters
	}
}
