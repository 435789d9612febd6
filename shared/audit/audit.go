// Package audit writes one line for each run and each request, and the metrics that sum them up.
// Its types have no place for a body, a query value or a token, so none can be logged.
package audit

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/tracing"
)

// OK is the outcome of what did not fail. Any other outcome is an error code.
const OK errcode.Code = "ok"

// Log is safe for concurrent use. Lines are written at once, since Lambda freezes whatever is put off.
type Log struct {
	Handler slog.Handler
	// With a Namespace, metrics are written too, with Function as their dimension.
	Namespace, Function string
}

// Actor is who does something, and in which run. A call on the direct API is a run of its own.
type Actor struct {
	Caller      *access.Caller
	Run         string
	Direct      bool
	TraceParent tracing.Parent
}

// Request is one call, sent or refused.
type Request struct {
	API       string // the API's name; "" where it has none, or is not known
	Operation string // the API's name, the method and the path template; "" when none matched
	Path      string // the real one, of a write, where the operator has asked for it
	Outcome   errcode.Code
	Status    int // the API's if it answered, else the refusal's
	Sent      bool
	Rules     []string // the names of the rules that refused it
	Cause     error    // for the operator, where the caller is told less
	Duration  time.Duration
}

// Counters counts the requests of a run.
type Counters struct {
	APICounters
	Sent, Writes, Refused, Unavailable int
}

// APICounters counts the requests whose outcome an API decided.
type APICounters struct{ APISuccesses, APIErrors int }

// Add counts a request by its outcome.
func (t *APICounters) Add(outcome errcode.Code) {
	switch outcome {
	case OK:
		t.APISuccesses++
	case errcode.APIError, errcode.APIUnreachable:
		t.APIErrors++
	}
}

// Request logs a call.
func (l *Log) Request(actor Actor, r Request) {
	record := actor.record("request")
	record.AddAttrs(slog.String("operation", r.Operation), slog.String("outcome", string(r.Outcome)), slog.Int("status", r.Status),
		slog.Bool("sent", r.Sent), slog.Float64("ms", milliseconds(r.Duration)))
	if r.API != "" {
		record.AddAttrs(slog.String("api", r.API))
	}
	if r.Path != "" {
		record.AddAttrs(slog.String("path", r.Path))
	}
	if r.Rules != nil {
		record.AddAttrs(slog.Any("rules", r.Rules))
	}
	if actor.Direct {
		record.AddAttrs(slog.Bool("direct", true))
	}
	l.write(record, r.Cause)
}

// Run is the end of one step of a program.
type Run struct {
	Outcome  errcode.Code
	Step     int  // from 1, or 0 if the program was not run
	Paused   bool // the answer has a token
	Counters Counters
	Cause    error
	Duration time.Duration
}

// Run logs the end of a step.
func (l *Log) Run(actor Actor, r Run) {
	record := actor.record("run")
	record.AddAttrs(slog.String("outcome", string(r.Outcome)), slog.Int("step", r.Step), slog.Int("requests", r.Counters.Sent), slog.Int("writes", r.Counters.Writes),
		slog.Int("refused", r.Counters.Refused), slog.Float64("ms", milliseconds(r.Duration)))
	if r.Paused {
		record.AddAttrs(slog.Bool("paused", true))
	}
	l.write(record, r.Cause)
	l.runMetrics(r)
}

// Plan is the writes that a preview held.
type Plan struct {
	ID                      string
	Writes                  int
	Complete, NeedsApproval bool
	Rules                   []string // the names of those that send it for approval
}

// Plan logs a plan that has been stored.
func (l *Log) Plan(actor Actor, p Plan) {
	record := actor.record("plan")
	record.AddAttrs(slog.String("plan", p.ID), slog.Int("writes", p.Writes), slog.Bool("complete", p.Complete), slog.Bool("approval", p.NeedsApproval))
	if p.Rules != nil {
		record.AddAttrs(slog.Any("rules", p.Rules))
	}
	l.write(record, nil)
	l.Count(Plans)
}

// Decision is one approver's approval or denial of a plan.
type Decision struct {
	Plan, PlanHash string
	// Decision is the approver's, and Status the plan's after it, which is "waiting" while other groups must approve.
	Decision, Status, Reason       string
	Requester, RequesterCredential string
	// Rules are the plan's, and Groups those of the approver's that the rules name.
	Rules, Groups []string
}

// Decision logs a decision. With a cause, it may or may not have been stored.
func (l *Log) Decision(approver Actor, d Decision, cause error) {
	record := approver.record("decision")
	record.AddAttrs(slog.String("plan", d.Plan), slog.String("decision", d.Decision), slog.String("plan_status", d.Status), slog.String("plan_hash", d.PlanHash),
		slog.String("approver", approver.Caller.Subject), slog.Any("groups", append([]string{}, d.Groups...)),
		slog.String("requester", d.Requester), slog.String("requester_credential", d.RequesterCredential),
		slog.Any("rules", append([]string{}, d.Rules...)), slog.String("reason", d.Reason))
	l.write(record, cause)
	l.Count(Decisions)
}

// RefusedDecision logs an approval or a denial that was not accepted, such as a requester's approval of their own plan.
func (l *Log) RefusedDecision(approver Actor, planID, decision, reason string) {
	record := approver.record("decision_refused")
	record.AddAttrs(slog.String("plan", planID), slog.String("decision", decision), slog.String("reason", reason))
	l.write(record, nil)
}

// Unavailable logs why something that the server depends on failed outside a run.
func (l *Log) Unavailable(cause error) {
	l.write(slog.NewRecord(time.Now(), slog.LevelError, "unavailable", 0), cause)
	l.Count(Unavailable)
}

// Panic logs a recovered panic with its stack.
func (l *Log) Panic(recovered any) {
	l.write(slog.NewRecord(time.Now(), slog.LevelError, "panic", 0), fmt.Errorf("%v\n%s", recovered, debug.Stack()))
	l.Count(Panics)
}

func (a Actor) record(kind string) slog.Record {
	record := slog.NewRecord(time.Now(), slog.LevelInfo, kind, 0)
	record.AddAttrs(slog.String("credential", a.Caller.Credential), slog.String("subject", a.Caller.Subject),
		slog.String("workspace", a.Caller.Workspace), slog.String("run", a.Run))
	if a.TraceParent != "" {
		record.AddAttrs(slog.String("trace_id", a.TraceParent.TraceID()))
	}
	return record
}

func (l *Log) write(record slog.Record, cause error) {
	if cause != nil {
		record.AddAttrs(slog.String("cause", cause.Error()))
	}
	_ = l.Handler.Handle(context.Background(), record) // there is nowhere to report a failure to log
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
