package execute

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/execute/store"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/run"
	"github.com/codemode-lambda/codemode/shared/storage"
)

// claim is a resumed step's hold on its token.
//
// A step that sent no write gives its claim up. If the table cannot confirm that, its answer has the token followed by
// the claim's id, as TOKEN.ID. Nobody else knows that id, so it proves that the step may be taken over.
// A marker in the bucket proves the same to a client that did not get that answer.
type claim struct {
	token  string
	state  *store.Token
	loaded store.Loaded
	// id is the step's own claim, once it has tried to take the token. abandoned are those that came with the token.
	id        string
	abandoned []string
}

// getResume returns what the client has to send to try the same step again.
func (c *claim) getResume() string {
	return strings.Join(append([]string{c.token}, c.abandoned...), ".")
}

func (c *claim) isFree() bool {
	return c.state.Spent == nil && (c.state.Claim == "" || slices.Contains(c.abandoned, c.state.Claim))
}

// A call that waits for another call or for a person reads the table at intervals between these.
const minPollInterval, maxPollInterval = 20 * time.Millisecond, 250 * time.Millisecond

// sleep waits, and reports whether there is time left to act after it.
func sleep(ctx context.Context, wait time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait+maxPollInterval {
		return false
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

// resume runs the step that a token stands for, or returns the answer of the call that did.
func (s *step) resume(ctx context.Context) *Answer {
	if answer := s.admitToken(ctx); answer != nil {
		return answer
	}
	c := s.claim
	for interval := minPollInterval; ; interval = min(2*interval, maxPollInterval) {
		var answer *Answer
		switch {
		case c.isFree():
			answer = s.runStep(ctx)
		case c.state.Spent != nil || time.Now().After(c.state.LeaseExpiresAt):
			answer = s.recallAnswer(ctx)
		}
		if answer != nil {
			return answer
		}
		if !sleep(ctx, interval) {
			return (&Answer{Error: newFailure(errcode.Timeout, "another call is running this step, and has not ended yet")}).resumeWith(c.getResume())
		}
		state, err := s.runner.runs.GetToken(ctx, c.token)
		if err != nil {
			return s.answerOutage(err).resumeWith(c.getResume())
		}
		c.state = state
	}
}

// admitToken reads the token while the run is counted. It returns nil if the caller may resume it.
func (s *step) admitToken(ctx context.Context) *Answer {
	const maxAbandoned = 2
	parts := strings.SplitN(s.arguments.Resume, ".", 1+maxAbandoned)
	c := &claim{token: parts[0], abandoned: slices.DeleteFunc(parts[1:], func(id string) bool { return !storage.IsID(id) })}
	waitForAdmission := s.sender.StartRun(ctx, 0)
	state, err := s.runner.runs.GetToken(ctx, c.token)
	refusal := waitForAdmission()
	switch {
	case storage.IsPermanent(err) || err == nil && (state.Owner != s.getOwner() || time.Now().After(state.ExpiresAt)):
		return &Answer{Error: newFailure(errcode.InvalidResume, "this token is unknown, has expired, or belongs to another credential or endpoint; nothing was sent")}
	case err != nil:
		return s.answerOutage(err).resumeWith(c.getResume())
	}
	c.state, s.claim, s.session.Actor.Run, s.tokenExpiresAt = state, c, state.Run, state.ExpiresAt
	if missing := s.session.Actor.Caller.ListMissingScopes(contract.Rule{Scopes: [][]string{state.Scopes}}); len(missing) > 0 {
		return &Answer{Error: newFailure(errcode.InsufficientScope, "resuming needs every scope that the run began with, and this credential lacks %s", strings.Join(missing, " and "))}
	}
	if refusal != nil {
		return s.answerRefusal(refusal).resumeWith(c.getResume())
	}
	return nil
}

// answerOutage returns the answer, without a token yet, when a store cannot be reached and no write has been sent.
func (s *step) answerOutage(cause error) *Answer {
	s.cause = errors.Join(s.cause, cause)
	message := "the run's storage cannot be reached just now, so nothing was sent"
	if errors.Is(cause, storage.ErrNewerFormat) {
		message = "the run was stored by a newer release than this server's, so nothing was sent"
	}
	return &Answer{Error: &Failure{Code: errcode.Unavailable, Message: message, RetryAfter: 1}}
}

// runStep runs the token's step. It returns nil if another call has claimed it first.
func (s *step) runStep(ctx context.Context) *Answer {
	c := s.claim
	lossReason, err := s.load(ctx)
	if err != nil {
		return s.answerOutage(err).resumeWith(c.getResume())
	}
	var start run.StepStarted
	if lossReason == "" {
		var answer *Answer
		if start, answer = s.waitForDecision(ctx); answer != nil {
			return answer
		}
	}

	c.id = storage.NewID()
	isWon, err := s.runner.runs.Claim(ctx, c.token, c.id, c.state.Claim, s.getLeaseEnd())
	switch {
	case err != nil:
		return s.release(s.answerOutage(err))
	case !isWon:
		return nil
	case lossReason != "":
		return s.endLostRun(ctx, lossReason)
	}
	s.sender.ExpectManyRequests()
	if s.journal.HasRedacted {
		s.session.MarkRedacted()
	}
	s.duplicates.resume(ctx, s)
	if start.IsApproved {
		// If this fails, the page only shows the step later.
		_ = s.runner.approvals.MarkRunning(ctx, s.record.ID, s.getLeaseEnd())
	}
	return s.finish(s.runMachine(ctx, start))
}

// load reads the journal, and the plan and the undo that it refers to. If the run cannot be replayed, it returns why.
func (s *step) load(ctx context.Context) (lossReason string, err error) {
	pause := &s.claim.state.Pause
	switch {
	case pause.Format < storage.Format:
		return "the run was paused by an earlier release", nil
	case s.runner.runs.Bucket == nil:
		return "this server has no bucket for paused runs any more", nil
	}
	loaded := &s.claim.loaded
	*loaded = s.runner.cache.Remove(s.claim.token)
	j, err := s.runner.runs.LoadJournal(ctx, pause, loaded)
	if err == nil && j.PlanID != "" && j.Phase != journal.Previewing {
		if loaded.PlanID != j.PlanID {
			loaded.PlanID = j.PlanID
			loaded.Plan, err = storage.Load[plan.Plan](ctx, s.runner.runs.Bucket, approval.PlanObjectName(j.PlanID))
		}
		s.plan = loaded.Plan
	}
	if err == nil && j.Undo != "" {
		s.undo, err = s.loadUndo(ctx, j.Undo)
	}
	if storage.IsPermanent(err) {
		s.cause = err
		return "the run's journal is damaged", nil
	}
	s.journal = j
	return "", err
}

// abandon completes the answer of a step that sent no write and is not stored, so that its token stays valid.
func (s *step) abandon(answer *Answer) *Answer {
	if s.record != nil && s.record.Status == approval.Approved {
		ctx, cancel := s.newStoreContext()
		defer cancel()
		s.cause = errors.Join(s.cause, s.runner.approvals.Report(ctx, s.record.ID, s.record.Outcome, nil))
	}
	s.release(answer).listWrites(s.journal.Writes)
	s.duplicates.end(s, answer)
	return answer
}

// release gives up the step's claim, and adds the token to the answer.
func (s *step) release(answer *Answer) *Answer {
	c := s.claim
	ctx, cancel := s.newStoreContext()
	defer cancel()
	c.abandoned = slices.DeleteFunc(c.abandoned, func(id string) bool { return id != c.state.Claim })
	if err := s.runner.runs.Release(ctx, c.token, c.id); err != nil {
		s.cause, c.abandoned = errors.Join(s.cause, err), append(c.abandoned, c.id)
		s.markAbandoned()
	}
	return answer.resumeWith(c.getResume())
}

func getAbandonedObjectName(claimID string) string { return "abandoned/" + claimID }

// markAbandoned records in the bucket that the step's claim sent no write.
func (s *step) markAbandoned() {
	if bucket := s.runner.runs.Bucket; bucket != nil {
		ctx, cancel := s.newStoreContext()
		defer cancel()
		s.cause = errors.Join(s.cause, storage.Save(ctx, bucket, getAbandonedObjectName(s.claim.id), &struct{}{}))
	}
}

// spendToken stores a step's answer for whoever sends its token again. If that fails, they learn that the step was lost.
func (s *step) spendToken(answer *Answer) {
	ctx, cancel := s.newStoreContext()
	defer cancel()
	spent := store.Spent{Next: answer.Resume}
	var writes []journal.Write
	if s.journal != nil {
		writes = s.journal.NewWrites()
	}
	if answer.Resume != "" && s.journal.Phase == journal.AwaitingApproval {
		spent.NextPlan = s.journal.PlanID
	}
	if bucket := s.runner.runs.Bucket; bucket != nil {
		s.cause = errors.Join(s.cause, saveAnswer(ctx, bucket, s.claim.token, answer))
	}
	s.cause = errors.Join(s.cause, s.runner.runs.Spend(ctx, s.claim.token, spent, writes))
}

// recallAnswer returns the answer of a step that has ended, or should have. It returns nil if the token is to be read again.
func (s *step) recallAnswer(ctx context.Context) *Answer {
	c, bucket := s.claim, s.runner.runs.Bucket
	answer, err := (*Answer)(nil), storage.ErrNotFound
	if bucket != nil {
		answer, err = loadAnswer(ctx, bucket, c.token)
	}
	switch spent := c.state.Spent; {
	case err == nil:
		return answer
	case !storage.IsPermanent(err):
		return s.answerOutage(err).resumeWith(c.getResume())
	case spent != nil && spent.Next != "":
		return s.answerSuccessor(ctx, spent)
	case spent != nil:
		return s.answerLoss(ctx, "this token's step has ended the run, and its answer is lost", true)
	}
	return s.resolveExpiredClaim(ctx)
}

// resolveExpiredClaim reports the run as lost, unless the claim was abandoned or has changed. It then returns nil.
func (s *step) resolveExpiredClaim(ctx context.Context) *Answer {
	c := s.claim
	if bucket := s.runner.runs.Bucket; bucket != nil {
		switch _, err := storage.Load[struct{}](ctx, bucket, getAbandonedObjectName(c.state.Claim)); {
		case err == nil:
			c.abandoned = []string{c.state.Claim}
			return nil
		case !storage.IsPermanent(err):
			return s.answerOutage(err).resumeWith(c.getResume())
		}
	}
	isFenced, err := s.runner.runs.Fence(ctx, c.token, c.state.Claim)
	switch {
	case err != nil:
		return s.answerOutage(err).resumeWith(c.getResume())
	case !isFenced:
		return nil
	default:
		return s.answerLoss(ctx, "the server stopped during the run's last step", false)
	}
}

// answerSuccessor returns the token that a step gave, where its answer is lost. A plan's token comes only with the plan.
func (s *step) answerSuccessor(ctx context.Context, spent *store.Spent) *Answer {
	answer := &Answer{Error: newFailure(errcode.Unavailable, "this token's step has run and its answer is lost, but the run is not")}
	if spent.NextPlan != "" {
		p, err := storage.Load[plan.Plan](ctx, s.runner.runs.Bucket, approval.PlanObjectName(spent.NextPlan))
		if err != nil {
			return s.answerOutage(err).resumeWith(s.claim.getResume())
		}
		answer.Error, answer.Plan = newFailure(errcode.PlanChanged, "this token's step has run, and has led to this plan; check it first"), summarizePlan(p)
		if p.NeedsApproval {
			answer.Approve = s.getPlanURL(spent.NextPlan)
		}
	}
	return answer.resumeWith(spent.Next)
}

// endLostRun ends a run that cannot be replayed. That is stored like any step's end, or another instance could still
// continue the run that a new program has taken over.
func (s *step) endLostRun(ctx context.Context, reason string) *Answer {
	s.journal = nil
	answer := s.answerLoss(ctx, reason+", so it cannot continue", true)
	if answer.Resume != "" {
		return s.release(s.answerOutage(nil))
	}
	s.spendToken(answer)
	return answer
}

// answerLoss returns the answer for a run that cannot continue. Its writes come from the table, which any release can
// read. isRecorded says that the run has sent no write that the table lacks.
func (s *step) answerLoss(ctx context.Context, reason string, isRecorded bool) *Answer {
	c := s.claim
	writes, isComplete, err := s.runner.runs.ListWrites(ctx, c.token, c.state)
	if err != nil {
		return s.answerOutage(err).resumeWith(c.getResume())
	}
	answer := &Answer{Error: newFailure(errcode.RunLost, "%s; %s", reason, run.SkipListed)}
	if !isRecorded || !isComplete {
		answer.Error.Message = reason + "; " + readBeforeRedoing
	}
	answer.listWrites(writes)

	// Neither a duplicate nor an approver should be sent to this run any more. If that fails, they learn it from the token.
	original := &store.Original{Run: c.state.Run}
	if len(writes) > 0 {
		original.ExpiresAt = time.Now().Add(duplicateWindow)
	}
	_ = s.runner.runs.UpdateOriginal(ctx, c.state.Program, original)
	record, err := s.runner.approvals.Get(ctx, c.state.Approval)
	switch {
	case err != nil:
	case record.Status == approval.Waiting:
		_ = s.runner.approvals.Expire(ctx, record)
	case isRecorded && c.state.Spent == nil && record.Status == approval.Approved:
		_ = s.runner.approvals.Report(ctx, record.ID, plan.Aborted, nil)
	}
	return answer
}
