package execute

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/policy"
	"github.com/codemode-lambda/codemode/shared/run"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Sender is the part of a gate.Session that does I/O.
type Sender interface {
	StartRun(ctx context.Context, requests int) (wait func() *gate.Error)
	ExpectManyRequests()
	SetRequestBudget(requests int)
	Connect(*gate.Prepared)
	ConnectForWrite()
	Send(context.Context, *gate.Prepared) gate.Result
	SendApproved(context.Context, *gate.Prepared, *policy.Approval) gate.Result
	ReadCounts(ctx context.Context, rules []string) (policy.Counts, *gate.Error)
	Counters() audit.Counters
	Close(context.Context)
}

// checkedCall is a call of the program with the gate's result.
type checkedCall struct {
	sandbox.Call
	options  options
	prepared *gate.Prepared
	// isSkipped marks a call of an undo that has nothing to send.
	isSkipped bool
}

// prepareCall has the gate check a call that follows the replies in j.
func (s *step) prepareCall(ctx context.Context, j *journal.Journal, command run.CheckCall) *checkedCall {
	if s.undo != nil {
		return s.undo.getCall(command.Call)
	}
	c := &checkedCall{Call: command.Call}
	var refusal *gate.Error
	if c.options, refusal = readOptions(s.session, c.Options, j.Replies); refusal != nil {
		c.prepared = &gate.Prepared{Err: refusal}
		return c
	}
	input := &c.options.Input
	isInReplies := input.Exact
	input.Exact = func(digits string) bool { return strings.Contains(j.Code, digits) || isInReplies(digits) }
	input.IsPlaceholder = command.IsPlaceholder
	c.prepared = s.session.Prepare(ctx, c.options.Request)
	return c
}

// newCheck describes a checked call to the state machine. With a hash, it adds what a plan needs.
func (s *step) newCheck(c *checkedCall, hash string) *run.Check {
	p := c.prepared
	check := &run.Check{IsWrite: p.IsWrite(), IsPage: c.Options.Get(wire.PageStateOption).Kind() != value.Absent}
	switch {
	case c.isSkipped:
		return &run.Check{Reply: &sandbox.Reply{Seq: c.Seq}}
	case p.Err != nil:
		check.Reply = new(c.newReply(gate.Result{Err: p.Err}))
		return check
	}
	check.NeedsApproval, check.Operation, check.Label = s.session.NeedsApproval(p), p.OperationName(), p.String()
	if hash != "" {
		encoded, api := p.Encoded(), p.API()
		check.Call = &plan.Call{
			API: api.Name, Method: encoded.Method, Path: encoded.Path, Query: encoded.Query, Header: encoded.Header, Body: encoded.Body,
			Input: c.options.Input.Body, Hash: hash, Index: api.Index, Operation: p.Operation(), OperationName: check.Operation, Matches: p.Matches(),
		}
		check.NewReply = c.newPlaceholderReply
	}
	return check
}

func (c *checkedCall) newReply(result gate.Result) sandbox.Reply {
	reply := c.options.reply(c.prepared, result)
	reply.Seq = c.Seq
	return reply
}

func (c *checkedCall) newPlaceholderReply(placeholder *plan.Response) sandbox.Reply {
	response := &gate.Response{Status: placeholder.Status, Header: http.Header{}, Body: placeholder.Body}
	if placeholder.IsText {
		response.Header.Set("Content-Type", "text/plain")
	} else if len(placeholder.Body) > 0 {
		response.Header.Set("Content-Type", "application/json")
	}
	reply := c.newReply(gate.Result{Response: response})
	reply.IsPlaceholder = true
	return reply
}

// toGateRequest returns a request that the server makes on the caller's behalf.
func toGateRequest(request *plan.Request, body value.Value) gate.Request {
	var headers []value.Member
	for name, values := range request.Header {
		headers = append(headers, value.Member{Key: name, Value: value.NewString(strings.Join(values, ", "))})
	}
	return gate.Request{API: request.API, Method: request.Method, Path: request.Path, Input: gate.Input{RawQuery: request.Query, Headers: value.NewObject(headers...), Body: body}}
}

// startRequest sends a call on a goroutine of its own.
func (d *driver) startRequest(command run.SendCall) {
	c, s := d.calls[command.Seq], d.step
	if !d.hasSent && !c.prepared.IsWrite() && s.duplicates.canAnticipate(s) && namesWriteMethod(s.journal.Code, c.prepared.Operation().Method) {
		s.duplicates.anticipate(d.ctx, s)
	}
	d.hasSent = true
	d.senders.Go(func() {
		ctx := d.requests
		if !command.StartBy.IsZero() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithCancel(ctx) // not a deadline, which would bound a write that has left
			defer cancel()
			defer time.AfterFunc(time.Until(command.StartBy), cancel).Stop()
		}
		d.completions <- d.send(ctx, c, command.IsPlanned)
	})
}

// send sends a call, and returns its completion whatever happens.
func (d *driver) send(ctx context.Context, c *checkedCall, isPlanned bool) (completion run.Completion) {
	s, startTime := d.step, time.Now()
	result := gate.Result{Sent: true} // as far as anyone can tell after a panic
	defer func() {
		if recovered := recover(); recovered != nil {
			s.runner.config.Log.Panic(recovered)
			completion.Reply = sandbox.Reply{Seq: c.Seq, Code: errcode.Unavailable, Status: errcode.Unavailable.Status(), Message: "the server failed on this request"}
		}
		completion.Seq, completion.Sent = c.Seq, result.Sent
		if !result.Sent || !c.prepared.IsWrite() {
			return
		}
		completion.Write, completion.Duration = newWrite(c, result), time.Since(startTime)
		if response := result.Response; isPlanned && response != nil {
			completion.Response = &plan.Response{Status: response.Status, Location: response.Header.Get("Location"), Body: response.Body}
		}
	}()
	result = s.sendPrepared(ctx, c.prepared, isPlanned && s.record != nil)
	isCutOff := ctx.Err() != nil && result.Err != nil && result.Err.Code != errcode.APIError
	switch {
	case result.Sent && c.prepared.IsWrite():
		completion.Reply = c.newReply(result)
	case isCutOff:
		completion.Cancelled, completion.Reply = true, c.newReply(gate.Result{Err: result.Err})
	case d.ctx.Err() != nil: // decoding a body after the deadline would only delay the answer
		completion.Cancelled, result.Sent = true, false
	default:
		completion.Reply = c.newReply(result)
	}
	return completion
}

func (s *step) sendPrepared(ctx context.Context, prepared *gate.Prepared, isApproved bool) gate.Result {
	// A resumed step may have waited long, for an approval above all.
	if recheck := s.arguments.Recheck; s.claim != nil && recheck != nil && recheck() != nil {
		return gate.Result{Err: gate.Errorf(errcode.Unavailable, "the credential could not be confirmed")}
	}
	if isApproved {
		return s.sender.SendApproved(ctx, prepared, s.record.NewApproval())
	}
	return s.sender.Send(ctx, prepared)
}

func (s *step) readCounts(ctx context.Context, action run.ReadCounts) run.CountsRead {
	counts, refusal := s.sender.ReadCounts(ctx, action.Rules)
	if refusal != nil {
		s.cause = errors.Join(s.cause, refusal.Cause)
		return run.CountsRead{Failure: refusal.Message}
	}
	return run.CountsRead{Counts: counts}
}
