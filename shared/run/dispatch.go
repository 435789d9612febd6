package run

import (
	"cmp"
	"slices"
	"time"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/text"
)

// dispatch takes the queued calls in order, until one has to wait.
func (p *Pass) dispatch() {
	for len(p.queue) > 0 && p.stop == nil {
		c := p.queue[0]
		if c.check == nil {
			p.requestCheck(c)
			return
		}
		c.isTentative = p.hasDeferred
		p.dispatchCall(c)
		if c.state == Queued {
			p.checkAhead()
			return
		}
		p.queue = p.queue[1:]
	}
}

// checkAhead has the next queued call checked while the first write waits for the duplicate check, so that a batch is
// ready to leave when the table answers.
func (p *Pass) checkAhead() {
	if p.stop != nil || p.Journal.FirstWrite != "" {
		return
	}
	if index := slices.IndexFunc(p.queue, func(c *call) bool { return c.check == nil }); index >= 0 {
		p.requestCheck(p.queue[index])
	}
}

// dispatchCall answers, defers or sends a checked call. It leaves one that has to wait in state Queued.
func (p *Pass) dispatchCall(c *call) {
	hasPlaceholder := p.preview != nil && p.preview.Mentions(c.Options.Encoded())
	switch check := c.check; {
	case hasPlaceholder && p.needsRealResponse(c):
		p.haltAtPlaceholder(c)
	case check.Reply != nil:
		p.dispatchRefusal(c)
	case check.IsWrite && p.preview != nil:
		p.deferCall(c, journal.DeferredWrite)
	case check.IsWrite:
		p.dispatchWrite(c)
	case hasPlaceholder:
		p.deferCall(c, journal.DeferredRead)
	case p.IsProbe():
		p.replayRead(c)
	default:
		p.send(c, time.Time{})
	}
}

// needsRealResponse reports whether a call that holds a placeholder can be neither deferred nor refused.
func (p *Pass) needsRealResponse(c *call) bool {
	switch check := c.check; {
	case check.Reply != nil:
		return !check.IsWrite || check.Reply.Code == errcode.WrongWorkspace
	case check.IsWrite:
		return !p.preview.CanDescribe(check.Call)
	default:
		return check.IsPage
	}
}

func (p *Pass) haltAtPlaceholder(c *call) {
	pending := p.Journal.Pending
	p.fillPlaceholders(pending, make([]*sandbox.Reply, len(pending))) // the writes among them belong to the plan
	label := cmp.Or(c.Options.Get("method").Text(), "GET") + " " + text.Truncate(c.Options.Get("path").Text(), 300)
	p.preview.Stop(plan.Interrupted, "the program needs the real response to a write, to call "+p.preview.Show(label))
	p.halt(&Stop{Reason: NeedsResponse})
}

// complete adds a call's reply to the pending ones.
func (p *Pass) complete(c *call, kind journal.Kind, reply sandbox.Reply) *journal.Entry {
	entry := &journal.Entry{Seq: c.Seq, Hash: c.hash, Kind: kind, Reply: reply, Tentative: c.isTentative}
	c.state, p.Journal.Pending = Completed, append(p.Journal.Pending, entry)
	return entry
}

func (p *Pass) deferCall(c *call, kind journal.Kind) {
	c.isTentative, p.hasDeferred = true, true
	p.complete(c, kind, sandbox.Reply{})
	c.state = Deferred
}

func (p *Pass) dispatchRefusal(c *call) {
	reply := c.check.Reply
	switch {
	case p.pausesAt(reply.Code):
		p.halt(NewOutageStop(reply.Message))
		return
	case reply.Code != "" && !p.IsProbe():
		p.emit(AuditRefusal{c.Seq})
	}
	if reply.Code != "" && slices.Contains(p.admitted, c.hash) {
		p.halt(newStop(ReplayDeparted, "the server now refuses a call that it had accepted, so the run cannot continue: %s; %s", reply.Message, SkipListed))
		return
	}
	p.complete(c, journal.Refusal, *reply)
}

// pausesAt reports whether the run pauses at a refusal, and does not give it to the program. An outage of the
// server's own must not cost a run that is part done.
func (p *Pass) pausesAt(refusal errcode.Code) bool {
	isLimit := refusal == errcode.RateLimited || refusal == errcode.TooManyCalls
	return isLimit && p.Step.CanPause || refusal == errcode.Unavailable && p.isPartDone()
}

// replayRead answers a probe's read with the next recorded reply to the same call.
func (p *Pass) replayRead(c *call) {
	entries := p.recordedReads[c.hash]
	if len(entries) == 0 {
		p.haltAtPlaceholder(c)
		return
	}
	if len(entries) > 1 {
		p.recordedReads[c.hash] = entries[1:]
	}
	reply := entries[0].Reply
	reply.Seq = c.Seq
	p.complete(c, journal.Read, reply)
}

func (p *Pass) dispatchWrite(c *call) {
	switch {
	case p.Journal.FirstWrite == "":
		if p.duplicateCheck == "" {
			p.duplicateCheck = c.check.Operation
			p.emit(CheckDuplicate{c.check.Operation})
		}
	case c.check.NeedsApproval && !p.isApproved:
		p.haltForApproval()
	case p.progress == nil:
		p.sendWrite(c)
	default:
		p.dispatchPlannedWrite(c)
	}
}

func (p *Pass) haltForApproval() {
	p.halt(&Stop{Reason: NeedsPlan, Cause: plan.Cause{Kind: plan.ApprovalNeeded, Message: "a write has come to need approval"}})
}

func (p *Pass) dispatchPlannedWrite(c *call) {
	decision := p.progress.Match(c.check.Call)
	if decision.Action == plan.Replan {
		p.halt(&Stop{Reason: NeedsPlan, Cause: decision.Cause})
	}
	if decision.Action != plan.Send {
		return
	}
	if snapshot := p.progress.GetSnapshot(decision.Index); snapshot != nil && p.Step.isStale(snapshot.Time) {
		p.halt(&Stop{Reason: NeedsSnapshot, WriteIndex: decision.Index})
		return
	}
	c.planIndex = decision.Index
	p.sendWrite(c)
	if c.state == InFlight {
		p.progress.Start(c.planIndex)
	}
}

func (p *Pass) handleDuplicateCheck(result DuplicateResult) {
	const failure = "the table cannot be reached to check for a duplicate, so no write was sent"
	switch {
	case result == IsOriginal:
		p.Journal.FirstWrite = p.duplicateCheck
	case result == IsDuplicate:
		p.halt(&Stop{Reason: Duplicate})
	case p.Step.IsResumed:
		p.halt(NewOutageStop(failure))
	default:
		p.halt(newStop(ServerFault, failure+"; retry shortly"))
	}
}

// sendWrite sends a write if it can finish: the step must have time left for the slowest write that the run has seen,
// and a quarter of its time at least.
func (p *Pass) sendWrite(c *call) {
	if !p.Step.CanPause {
		p.send(c, time.Time{})
		return
	}
	length := p.Step.Deadline.Sub(p.Step.StartTime)
	margin := length / 4
	if !p.isFreshStep() { // or no step could ever start it
		margin = min(max(margin, p.Journal.SlowestWrite*5/4), length*3/4)
	}
	if startBy := p.Step.Deadline.Add(-margin); p.now.Before(startBy) {
		p.send(c, startBy)
	} else {
		p.haltAtWriteMargin()
	}
}

func (p *Pass) haltAtWriteMargin() {
	p.halt(newStop(TimeLimit, "the step has too little of its %s left to finish another write, and nothing is lost", p.Step.Timeout))
}

// isFreshStep reports whether the pass began early in a resumed step, and has only replayed since.
func (p *Pass) isFreshStep() bool {
	return p.Step.IsResumed && p.turnIndex == p.firstLiveTurn && p.completedCount == 0 && p.startTime.Sub(p.Step.StartTime) < p.Step.Timeout/4
}

func (p *Pass) send(c *call, startBy time.Time) {
	if p.Step.CanPause && p.sentCount >= p.MaxRequests {
		p.haltAtRequestLimit()
		return
	}
	c.state, c.isLastTry = InFlight, !c.check.IsWrite && p.isFreshStep() && p.Step.Deadline.Sub(p.now) > p.Step.Timeout/2
	p.sentCount++
	p.inFlightCount++
	p.emit(SendCall{Seq: c.Seq, StartBy: startBy, IsPlanned: c.planIndex >= 0})
}

func (p *Pass) haltAtRequestLimit() {
	p.halt(newStop(RequestLimit, "the step has made its %s, and nothing is lost", text.FormatCount(p.Step.MaxRequests, "request")))
}

// handleCompletion takes in the end of a request.
func (p *Pass) handleCompletion(completion *Completion) {
	c, j := p.calls[completion.Seq], p.Journal
	p.inFlightCount--
	if p.mustRequeue(c, completion) {
		p.requeue(c, completion)
		return
	}
	p.completedCount++
	j.Usage.Requests++
	kind, write := journal.Read, completion.Write
	if write != nil {
		kind, j.Writes = journal.SentWrite, append(j.Writes, *write)
	} else if c.check.IsWrite {
		kind = journal.Refusal
	}
	entry := p.complete(c, kind, completion.Reply)
	if write != nil && write.Status == 0 {
		c.state = Unknown
	} else if write != nil {
		j.SlowestWrite = max(j.SlowestWrite, completion.Duration)
	}
	if c.planIndex >= 0 {
		entry.Attempt = p.recordAttempt(c, completion)
	}
}

// mustRequeue reports whether a request has to be sent again, in this step or the next.
func (p *Pass) mustRequeue(c *call, completion *Completion) bool {
	code := completion.Reply.Code
	switch {
	case completion.Write != nil:
		return false
	case completion.Cancelled:
		return !c.isLastTry || !completion.Sent || p.now.Before(p.Step.Deadline)
	default:
		return !completion.Sent && (p.pausesAt(code) || code == errcode.ApprovalRequired)
	}
}

func (p *Pass) requeue(c *call, completion *Completion) {
	p.sentCount--
	if c.planIndex >= 0 {
		p.progress.Cancel(c.planIndex)
		c.planIndex = -1
	}
	p.enqueue(c)
	switch reply := &completion.Reply; {
	case p.stop != nil:
	case completion.Cancelled && p.interruption != notInterrupted:
		p.haltAtInterruption()
	case completion.Cancelled:
		p.haltAtWriteMargin()
	case reply.Code == errcode.RateLimited:
		p.waitForRateWindow(reply.RetryAfter)
	case reply.Code == errcode.ApprovalRequired:
		p.haltForApproval()
	case reply.Code == errcode.Unavailable:
		p.halt(NewOutageStop(reply.Message))
	default:
		p.haltAtRequestLimit()
	}
}

// recordAttempt tells the plan's progress what became of a planned write, and notes how to reverse one that succeeded.
func (p *Pass) recordAttempt(c *call, completion *Completion) *plan.Attempt {
	j, write := p.Journal, completion.Write
	attempt := &plan.Attempt{Plan: j.PlanID, Index: c.planIndex, Outcome: plan.NotSent, Message: text.Truncate(completion.Reply.Message, 300)}
	switch {
	case write == nil:
	case write.Status == 0:
		attempt.Outcome = plan.Unknown
	case write.Succeeded():
		attempt.Outcome, attempt.Status, attempt.Message = plan.Succeeded, write.Status, ""
		reversal := p.progress.NewReversal(c.planIndex, c.check.Call, completion.Response)
		reversal.Seq = c.Seq
		j.Reversals = append(j.Reversals, reversal)
	case write.Rejected:
		attempt.Outcome, attempt.Status, attempt.Message = plan.Failed, write.Status, text.Truncate(string(completion.Reply.Body), 300)
	default:
		attempt.Outcome, attempt.Status = plan.Failed, write.Status
	}
	p.progress.Record(attempt, toResponse(&completion.Reply))
	return attempt
}

// toResponse returns a reply's body as the program saw it, which is what a reference refers to.
func toResponse(reply *sandbox.Reply) *plan.Response {
	return &plan.Response{Status: reply.Status, Body: reply.Body, IsText: reply.Kind == sandbox.TextBody}
}
