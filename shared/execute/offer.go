package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/execute/store"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/policy"
	"github.com/codemode-lambda/codemode/shared/run"
	"github.com/codemode-lambda/codemode/shared/storage"
	"github.com/codemode-lambda/codemode/shared/text"
)

var errStorageLimit = errors.New("the run has reached CODEMODE_MAX_STORED_BYTES")

func (s *step) describeStorageLimit() string {
	return "store " + text.FormatSize(s.runner.config.Settings.MaxStoredBytes) + " of responses and plans"
}

// suspend stores what the step added, with its plan if it made one, and puts the new token into the answer.
func (s *step) suspend(answer *Answer, result *run.Result) error {
	j, offered := s.journal, result.Plan
	token, pause := storage.NewID(), s.getPause()
	lifetime := store.TokenLifetime
	if offered != nil {
		lifetime, pause.Approval = s.runner.config.Settings.PlanTTL, ""
	}
	if offered != nil && offered.NeedsApproval {
		pause.Approval = j.PlanID
	}
	pause.Tokens = append(slices.Clip(pause.Tokens), token)
	pause.ExpiresAt = slices.MinFunc([]time.Time{time.Now().Add(lifetime), j.Time.Add(storage.RunLifetime)}, time.Time.Compare)
	j.HasRedacted = s.session.HasRedacted()
	if err := s.save(token, pause, offered); err != nil {
		return err
	}
	if offered != nil {
		s.offerPlan(answer, offered, pause.ExpiresAt)
	}
	s.tokenExpiresAt = pause.ExpiresAt
	answer.resumeWith(token)
	return nil
}

func (s *step) save(token string, pause store.Pause, offered *plan.Plan) error {
	part, err := storage.Encode(store.PartObjectName(token), s.journal.NewPart())
	objects := []storage.Object{part}
	if err == nil && offered != nil {
		var object storage.Object
		object, err = storage.Encode(approval.PlanObjectName(s.journal.PlanID), offered)
		objects = append(objects, object)
	}
	if err != nil {
		return err
	}
	for _, object := range objects {
		pause.StoredBytes += len(object.Data)
	}
	if pause.StoredBytes > s.runner.config.Settings.MaxStoredBytes {
		return errStorageLimit
	}
	ctx, cancel := s.newStoreContext()
	defer cancel()
	var group errgroup.Group
	for _, object := range objects {
		group.Go(func() error { return s.runner.runs.Bucket.Put(ctx, object.Name, object.Data) })
	}
	group.Go(func() error { return s.runner.runs.Issue(ctx, token, pause, s.journal.NewWrites()) })
	return group.Wait()
}

// offerPlan logs a plan that has been stored, and puts it before the approvers if it needs them.
func (s *step) offerPlan(answer *Answer, offered *plan.Plan, expiresAt time.Time) {
	id := s.journal.PlanID
	s.runner.config.Log.Plan(s.session.Actor, audit.Plan{ID: id, Writes: len(offered.Writes), Complete: offered.Stopped == "", NeedsApproval: offered.NeedsApproval, Rules: policy.ListNames(offered.Rules)})
	if !offered.NeedsApproval {
		return
	}
	ctx, cancel := s.newStoreContext()
	defer cancel()
	if _, err := s.requestApproval(ctx, offered, expiresAt); err != nil { // resuming tries again
		answer.Error, answer.Plan = s.answerOutage(err).Error, nil
		answer.Error.Message = "the run needs approval, and the request for it could not be stored just now; nothing is lost"
		return
	}
	answer.Approve = s.getPlanURL(id)
}

func (s *step) getPlanURL(id string) string { return s.arguments.ApprovalsURL + "/" + id }

// requestApproval creates the record of the journal's current plan.
func (s *step) requestApproval(ctx context.Context, p *plan.Plan, expiresAt time.Time) (*approval.Record, error) {
	j := s.journal
	record, err := approval.NewRecord(j.PlanID, p, s.session.Actor.Caller)
	if err != nil {
		return nil, err
	}
	record.Run, record.Sent, record.IsUndo = s.session.Actor.Run, len(j.Writes), j.Undo != ""
	record.ReadAt, record.ExpiresAt = j.PausedAt.UTC().Truncate(time.Second), expiresAt.UTC().Truncate(time.Second)
	if previous := p.Cause.Previous; previous != "" {
		exists, err := s.runner.approvals.Link(ctx, previous, record.ID)
		if err != nil {
			return nil, err
		} else if exists {
			record.PreviousPlan = previous
		}
	}
	if err := s.runner.approvals.Create(ctx, record); err != nil {
		return nil, err
	}
	if notify := s.runner.config.Notify; notify != nil {
		s.notify = func() {
			ctx, cancel := s.newStoreContext()
			defer cancel()
			notify(ctx, record, s.getPlanURL(record.ID))
		}
	}
	return record, nil
}

// waitForDecision waits for the decision on a plan that needs one, for up to three quarters of the step.
// It returns the step's first input, or the answer if the step cannot start.
func (s *step) waitForDecision(ctx context.Context) (run.StepStarted, *Answer) {
	if s.plan == nil || !s.plan.NeedsApproval {
		return run.StepStarted{}, nil
	}
	j, c := s.journal, s.claim
	deadline, _ := ctx.Deadline()
	waiting, cancel := context.WithDeadline(ctx, deadline.Add(-deadline.Sub(s.startTime)/4))
	defer cancel()
	for interval := minPollInterval; ; interval = min(2*interval, maxPollInterval) {
		record, err := s.runner.approvals.Get(ctx, j.PlanID)
		isNew := errors.Is(err, storage.ErrNotFound) && j.Phase == journal.AwaitingApproval
		if isNew {
			record, err = s.requestApproval(ctx, s.plan, c.state.ExpiresAt)
		}
		if err != nil {
			return run.StepStarted{}, s.answerOutage(err).resumeWith(c.getResume())
		}
		s.record = record
		if record.Status != approval.Waiting {
			return run.StepStarted{IsApproved: record.Status == approval.Approved, Denial: describeDenial(record)}, nil
		}
		if isNew || !sleep(waiting, interval) {
			answer := &Answer{
				Error: newFailure(errcode.ApprovalRequired, "%s", describeWait(record)),
				Plan:  summarizePlan(s.plan), Approve: s.getPlanURL(j.PlanID), Failed: run.CountFailures(j),
			}
			answer.resumeWith(c.getResume()).listWrites(j.Writes)
			return run.StepStarted{}, answer
		}
	}
}

func describeWait(record *approval.Record) string {
	message := "nobody has decided yet"
	if count := len(record.ApprovedBy); count > 0 {
		message = "the plan has " + text.FormatCount(count, "approval") + ", and needs more"
	}
	message += "; the user must open the URL in approve"
	if len(record.Awaiting) > 0 {
		message += ". It awaits approval under " + policy.DescribeAll(record.Awaiting)
	}
	return message
}

// describeDenial returns "" for a plan that was approved.
func describeDenial(record *approval.Record) string {
	switch record.Status {
	case approval.Approved:
		return ""
	case approval.Expired:
		return "the plan expired before anyone approved it, so none of it was sent"
	}
	message := fmt.Sprintf("an approver (%s) denied the plan, so none of it was sent", cmp.Or(record.DecidedByName, record.DecidedBy))
	if record.Reason != "" {
		message += ": " + record.Reason
	}
	return message
}

// reportOutcome tells the approvers how the plan that they approved stands. Each report replaces the one before, so a
// later step makes up for one that fails.
func (s *step) reportOutcome(report *run.Report) {
	if report == nil || s.record == nil {
		return
	}
	ctx, cancel := s.newStoreContext()
	defer cancel()
	outcome := &approval.Outcome{Attempts: report.Attempts, Message: text.Truncate(report.Message, 1000)}
	s.cause = errors.Join(s.cause, s.runner.approvals.Report(ctx, report.PlanID, report.Outcome, outcome))
}
