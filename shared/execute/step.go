package execute

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/execute/store"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/run"
	"github.com/codemode-lambda/codemode/shared/storage"
)

// step is one call of execute.
type step struct {
	runner     *Runner
	invocation context.Context // lasts beyond the time limit
	startTime  time.Time
	arguments  Arguments
	session    *gate.Session
	sender     Sender
	number     int   // from 1, or 0 if the program was not run
	cause      error // of a failure of the server's own, for the log

	journal *journal.Journal
	// claim is set in a resumed step.
	claim *claim
	// plan is the one that the step began with, and record its approval if it needs one.
	plan   *plan.Plan
	record *approval.Record
	undo   *undoRun // if the run is an undo

	duplicates duplicateCheck
	// snapshotRequests counts the requests that the program did not make.
	snapshotRequests int
	// tokenExpiresAt is that of the token in the answer.
	tokenExpiresAt time.Time
	notify         func() // or nil
}

// begin runs a program's first step.
func (s *step) begin(ctx context.Context) *Answer {
	arguments := s.arguments
	s.journal = &journal.Journal{Code: arguments.Code, Seed: s.runner.newSeed(), Time: s.startTime, Again: arguments.Again}
	s.journal.Concurrency = s.runner.config.Settings.MaxConcurrentRequests
	s.journal.Phase = journal.Direct
	if arguments.Preview {
		s.journal.Phase = journal.Previewing
	}

	// The program starts while the run is being counted. It can send nothing before the result, and a refusal ends it.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	waitForAdmission := s.sender.StartRun(ctx, estimateRequests(arguments.Code))
	admission := make(chan *gate.Error, 1)
	go func() {
		refusal := waitForAdmission()
		if refusal != nil {
			cancel()
		}
		admission <- refusal
	}()
	if arguments.Undo != "" {
		if answer := s.beginUndo(ctx); answer != nil {
			if refusal := <-admission; refusal != nil {
				return s.answerRefusal(refusal)
			}
			return answer
		}
	}
	result := s.runMachine(ctx, run.StepStarted{})
	if refusal := <-admission; refusal != nil && s.sender.Counters().Sent == 0 {
		return s.answerRefusal(refusal)
	}
	return s.finish(result)
}

// answerRefusal returns the answer for a step that was not admitted.
func (s *step) answerRefusal(refusal *gate.Error) *Answer {
	s.cause = refusal.Cause
	if refusal.Code == errcode.Cancelled && s.invocation.Err() == nil {
		return &Answer{Error: newFailure(errcode.Unavailable, "time ran out before the run could be counted, so nothing was sent")}
	}
	return &Answer{Error: &Failure{Code: refusal.Code, Message: refusal.Message, RetryAfter: refusal.RetryAfter}}
}

// runMachine carries out the actions of the run's state machine until the step ends.
func (s *step) runMachine(ctx context.Context, input run.Input) (result *run.Result) {
	settings, j := s.runner.config.Settings, s.journal
	deadline, _ := ctx.Deadline()
	machine := &run.Run{Journal: j, Plan: s.plan, NextPlanID: storage.NewID(), Step: run.Step{
		StartTime: s.startTime, Deadline: deadline, IsResumed: s.claim != nil,
		Limits: run.Limits{
			Timeout: settings.RunTimeout, MaxRequests: settings.MaxRequests, CanPause: Resumable(settings),
			MaxSteps: settings.MaxSteps, MaxRunRequests: RunRequests(settings), MaxBodyBytes: settings.MaxRunBodyBytes, MaxSnapshots: settings.MaxSnapshots,
		},
	}}
	if s.undo != nil {
		machine.UndoTargets = s.undo.ListTargets()
	}
	s.number = 1
	if s.claim != nil {
		s.number += len(s.claim.state.Tokens)
	}
	defer func() {
		if recovered := recover(); recovered != nil {
			s.runner.config.Log.Panic(recovered)
			j.Phase, result = journal.Ended, &run.Result{Stop: run.Stop{Reason: run.ServerFault, Message: "the server failed while it ran the program"}}
		}
	}()
	for {
		switch action := machine.Apply(time.Now(), input).(type) {
		case run.RunPass:
			s.runPass(ctx, action.Pass)
			input = run.PassEnded(action)
		case run.ReadSnapshots:
			input = s.readSnapshots(ctx, action)
		case run.ReadCounts:
			input = s.readCounts(ctx, action)
		case run.EndStep:
			return action.Result
		}
	}
}

// finish turns the end of a step into its answer, and stores the run if it is to continue.
func (s *step) finish(result *run.Result) *Answer {
	for code, count := range result.Refused {
		s.session.RefusedInSandbox(code, count)
	}
	answer := s.newAnswer(result)
	if result.IsVoid {
		return s.abandon(answer)
	}
	if s.journal.Phase != journal.Ended {
		switch err := s.suspend(answer, result); {
		case err == nil:
		case s.claim != nil && len(s.journal.NewWrites()) == 0 && !errors.Is(err, errStorageLimit):
			return s.abandon(s.answerOutage(err))
		default:
			s.failUnstored(answer, result, err)
		}
	}
	if s.journal.Phase == journal.Ended {
		s.offerUndo(answer)
	}
	s.reportOutcome(result.Report)
	if result.Stop.Reason != run.Duplicate {
		answer.listWrites(s.journal.Writes)
	}
	s.duplicates.end(s, answer)
	if s.claim != nil {
		answer.fit()
		s.spendToken(answer)
		if s.journal.Phase != journal.Ended {
			s.runner.cache.Put(answer.Resume, s.claim.loaded)
		}
	}
	return answer
}

func (s *step) newAnswer(result *run.Result) *Answer {
	stop, outcome := &result.Stop, &result.Outcome
	answer := &Answer{Failed: result.Failed, Logs: outcome.Logs, Notes: result.Notes, Truncated: Truncated{Logs: outcome.LogsCut}}
	switch failure := outcome.Failure; {
	case stop.Reason == run.Duplicate:
		answer = s.duplicates.answer
	case stop.Reason.Code() != "":
		answer.Error = &Failure{Code: stop.Reason.Code(), Message: stop.Message, RetryAfter: stop.RetryAfter}
	case stop.Reason != run.ProgramEnded:
	case failure != nil:
		answer.Error = &Failure{Code: failure.Code, Message: failure.Message, Line: failure.Line, Column: failure.Column, Source: failure.Source}
	default:
		answer.Result, answer.Files, answer.Truncated.Result = outcome.Result, outcome.Files, outcome.ResultCut
	}
	if stop.Reason == run.ProgramEnded {
		answer.Notes = append(outcome.Notes, answer.Notes...)
	}
	answer.Requests = s.sender.Counters().Sent - s.snapshotRequests
	if s.undo != nil {
		s.undo.addSkipped(s.journal, result, answer)
	}
	if result.Plan != nil {
		answer.Plan = summarizePlan(result.Plan)
	}
	return answer
}

// failUnstored ends a run that has to pause and cannot be stored.
func (s *step) failUnstored(answer *Answer, result *run.Result, err error) {
	s.journal.Phase, answer.Plan, answer.Notes = journal.Ended, nil, nil
	if errors.Is(err, errStorageLimit) {
		stop := run.NewRunLimitStop(result.Stop.Reason, s.describeStorageLimit())
		answer.Error = newFailure(stop.Reason.Code(), "%s", stop.Message)
	} else {
		s.cause = err
		answer.Error = newFailure(errcode.Unavailable, "the run could not be stored, so it cannot continue; %s", run.SkipListed)
	}
	if report := result.Report; report != nil && report.Outcome == plan.Running {
		report.Outcome, report.Message = plan.Aborted, answer.Error.Message
	}
}

// newStoreContext returns the context for work on the stores, which continues after the time limit and after a disconnect.
func (s *step) newStoreContext() (context.Context, context.CancelFunc) {
	deadline := time.Now().Add(gate.TimeToStore)
	if last, ok := s.invocation.Deadline(); ok && last.Add(-gate.TimeToPost).Before(deadline) {
		deadline = last.Add(-gate.TimeToPost)
	}
	return context.WithDeadline(context.WithoutCancel(s.invocation), deadline)
}

// getLeaseEnd returns when the step will have ended unless its instance dies. After its time limit it turns to its
// stores up to five times.
func (s *step) getLeaseEnd() time.Time {
	end := s.startTime.Add(s.runner.config.Settings.RunTimeout + 5*gate.TimeToStore)
	if last, ok := s.invocation.Deadline(); ok && last.Before(end) {
		return last
	}
	return end
}

// getOwner identifies whom a run belongs to: its credential, workspace and route.
func (s *step) getOwner() string {
	caller := s.session.Actor.Caller
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %v", caller.Credential, caller.Workspace, caller.ReadOnly))
	return hex.EncodeToString(sum[:])
}

// getPause returns what the step's token stands for, or what a first token will.
func (s *step) getPause() store.Pause {
	if s.claim != nil {
		return s.claim.state.Pause
	}
	sum := sha256.Sum256([]byte(s.getOwner() + s.journal.Code))
	return store.Pause{Format: storage.Format, Run: s.session.Actor.Run, Owner: s.getOwner(), Scopes: s.session.Actor.Caller.Scopes, Program: hex.EncodeToString(sum[:])}
}
