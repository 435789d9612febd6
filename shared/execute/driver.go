package execute

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/run"
	"github.com/codemode-lambda/codemode/shared/sandbox"
)

// driver carries out the commands of one pass, and collects its events. One goroutine owns it.
type driver struct {
	step *step
	pass *run.Pass
	// ctx ends at the pass's deadline. requests ends earlier if the pass stops.
	ctx, requests  context.Context
	cancelRequests context.CancelFunc
	// interruption is ctx.Done(), until the pass has been told.
	interruption <-chan struct{}

	worker      Worker // nil once it has finished
	calls       map[int]*checkedCall
	senders     sync.WaitGroup
	hasSent     bool
	completions chan run.Completion
	duplicate   <-chan run.DuplicateResult
	alarm       <-chan time.Time
}

// runPass applies events to a pass until it is done.
func (s *step) runPass(ctx context.Context, pass *run.Pass) {
	ctx, cancel := context.WithDeadline(ctx, pass.Step.Deadline)
	defer cancel()
	d := &driver{step: s, pass: pass, ctx: ctx, interruption: ctx.Done(), calls: map[int]*checkedCall{},
		completions: make(chan run.Completion, max(pass.Journal.Concurrency, s.runner.config.Settings.MaxConcurrentRequests))}
	d.requests, d.cancelRequests = context.WithCancel(ctx)
	defer d.close()
	s.sender.SetRequestBudget(pass.MaxRequests)
	if s.undo != nil {
		s.undo.resolve(ctx, s)
	}
	d.anticipateWrite()
	d.apply(run.PassStarted{})
	for !pass.IsDone() {
		d.apply(d.waitForEvent())
	}
}

// anticipateWrite starts what a first write waits for, so that it overlaps the time in which the program builds its calls.
func (d *driver) anticipateWrite() {
	s := d.step
	if s.duplicates.canAnticipate(s) && !s.session.Actor.Caller.Approval && startsWithWrite(s.journal.Code) {
		s.sender.ConnectForWrite()
		s.duplicates.anticipate(d.ctx, s)
	}
}

// close releases what a pass holds. Only after a panic is anything left, and the writes in flight are then still recorded.
func (d *driver) close() {
	d.cancelRequests()
	if d.worker != nil {
		d.worker.Finish()
	}
	d.senders.Wait()
	for len(d.completions) > 0 {
		if write := (<-d.completions).Write; write != nil {
			d.step.journal.Writes = append(d.step.journal.Writes, *write)
		}
	}
}

// apply gives the pass an event, and the events that its commands lead to at once.
func (d *driver) apply(event run.Event) {
	if d.interruption != nil && d.ctx.Err() != nil {
		d.interruption = nil
		cause := run.DeadlineExceeded
		if errors.Is(d.ctx.Err(), context.Canceled) {
			cause = run.ClientDisconnected
		}
		d.apply(run.Interrupted{Cause: cause})
	}
	for event != nil {
		commands := d.pass.Apply(time.Now(), event)
		event = nil
		for _, command := range commands {
			event = d.execute(command)
		}
	}
}

// waitForEvent returns the next event, or nil if the pass has been interrupted.
func (d *driver) waitForEvent() run.Event {
	if d.pass.IsProgramRunning() {
		if idle, isIdle := d.worker.Wait(); isIdle {
			return run.ProgramIdle{Idle: idle}
		}
		return d.finishWorker()
	}
	select {
	case completion := <-d.completions:
		completions := run.CallsCompleted{completion}
		for len(d.completions) > 0 {
			completions = append(completions, <-d.completions)
		}
		return completions
	case result := <-d.duplicate:
		return run.DuplicateChecked{Result: result}
	case <-d.alarm:
		return run.AlarmFired{}
	case <-d.interruption:
		return nil
	}
}

func (d *driver) finishWorker() run.Event {
	worker := d.worker
	d.worker = nil
	return run.ProgramExited{Outcome: worker.Finish()}
}

// execute carries out a command. It returns the event that follows at once, if one does.
func (d *driver) execute(command run.Command) run.Event {
	s := d.step
	switch c := command.(type) {
	case run.StartProgram:
		j := d.pass.Journal
		d.worker = s.runner.startWorker(d.ctx, sandbox.Job{Owner: s.session.Actor.Caller.Credential, Code: j.Code, Seed: j.Seed, StartTime: j.Time, ConcurrentCalls: j.Concurrency, Quiet: c.Quiet, Replay: c.Replay})
	case run.DeliverTurn:
		d.alarm = nil
		for _, reply := range c.Replies {
			delete(d.calls, reply.Seq)
		}
		d.worker.Deliver(c.Turn)
	case run.StopProgram:
		return d.finishWorker()
	case run.CheckCall:
		return d.checkCall(c)
	case run.AuditRefusal:
		s.sender.Send(d.ctx, d.calls[c.Seq].prepared)
	case run.SendCall:
		d.startRequest(c)
	case run.CancelRequests:
		d.cancelAfter(c.Delay)
	case run.CheckDuplicate:
		d.duplicate = s.duplicates.begin(d.requests, s, c.Operation)
	case run.SetAlarm:
		d.alarm = time.After(time.Until(c.Time))
	}
	return nil
}

func (d *driver) cancelAfter(delay time.Duration) {
	if delay == 0 {
		d.cancelRequests()
		return
	}
	timer := time.AfterFunc(delay, d.cancelRequests)
	context.AfterFunc(d.requests, func() { timer.Stop() })
}

// checkCall has the gate check a call. If the deadline passes meanwhile, the gate's refusal says nothing of the call.
func (d *driver) checkCall(command run.CheckCall) run.Event {
	s := d.step
	c := s.prepareCall(d.ctx, d.pass.Journal, command)
	if d.ctx.Err() != nil {
		return nil
	}
	d.calls[c.Seq] = c
	if !d.hasSent && (!c.prepared.IsWrite() || !d.pass.Journal.Phase.DefersWrites()) && !d.pass.IsProbe() {
		d.connect(c.prepared)
	}
	return run.CallChecked{Seq: c.Seq, Check: s.newCheck(c, command.Hash)}
}

func (d *driver) connect(prepared *gate.Prepared) {
	if prepared.Err == nil && prepared.Operation() != nil {
		d.step.sender.Connect(prepared)
	}
}
