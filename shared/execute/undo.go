package execute

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/pagination"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/run"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/storage"
)

//go:embed undo.js
var undoProgram string

// undoRecord is what an undo token stands for.
type undoRecord struct {
	Owner     string    `json:"owner"`
	Run       string    `json:"run"`
	ExpiresAt time.Time `json:"expires_at"`
	plan.Undo
}

func getUndoObjectName(token string) string { return "undo/" + token }

// offerUndo stores how to reverse a run that has applied a plan, and puts the token into the answer.
func (s *step) offerUndo(answer *Answer) {
	j := s.journal
	if len(j.Reversals) == 0 {
		return
	}
	undo, unobserved := plan.NewUndo(listReversals(j))
	s.observeTargets(unobserved)
	ctx, cancel := s.newStoreContext()
	defer cancel()
	token := storage.NewID()
	record := &undoRecord{Owner: s.getOwner(), Run: s.session.Actor.Run, ExpiresAt: time.Now().Add(storage.Retention), Undo: *undo}
	if err := storage.Save(ctx, s.runner.runs.Bucket, getUndoObjectName(token), record); err != nil {
		s.cause = errors.Join(s.cause, err)
		answer.Notes = append(answer.Notes, "the run's storage could not be reached, so it has no undo token")
		return
	}
	answer.Undo = token
}

// listReversals returns a reversal for each write of a run that may have changed something, in the order of their answers.
func listReversals(j *journal.Journal) (reversals []plan.Reversal) {
	bySeq := map[int]plan.Reversal{}
	for _, reversal := range j.Reversals {
		bySeq[reversal.Seq] = reversal
	}
	for _, write := range j.Writes {
		switch reversal, exists := bySeq[write.Seq]; {
		case exists:
			reversals = append(reversals, reversal)
		case write.Succeeded():
			reversals = append(reversals, plan.Reversal{Label: write.Request, Reason: "it was sent without a plan, so the old values are unknown"})
		case write.MayHaveApplied():
			reversals = append(reversals, plan.Reversal{Label: write.Request, Reason: "it is unknown whether it took effect"})
		}
	}
	return reversals
}

// observeTargets reads the records whose state the responses to the run's writes did not show, so that an undo can tell
// the run's changes from anyone else's. For one that cannot be read now, the undo skips what it cannot tell.
func (s *step) observeTargets(reversals []*plan.Reversal) {
	reversals = reversals[:min(len(reversals), s.runner.config.Settings.MaxSnapshots)]
	if len(reversals) == 0 {
		return
	}
	ctx, cancel := s.newStoreContext()
	defer cancel()
	deadline, _ := ctx.Deadline()
	ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/3)
	defer cancel()
	reads := make([]*targetRead, len(reversals))
	for i, reversal := range reversals {
		reads[i] = &targetRead{target: reversal.Target}
	}
	s.sender.SetRequestBudget(maxRequestsPerSnapshot * len(reads))
	_ = s.readTargets(ctx, reads, nil) // a refusal leaves the rest unread
	for i, read := range reads {
		if read.snapshot != nil && read.snapshot.State == plan.Found {
			reversals[i].ObserveRead(read.snapshot)
		}
	}
}

// undoRun is a run that reverses another. Its program only counts: the nth call stands for the nth reversal.
type undoRun struct {
	undoRecord
	// calls and skipped are the reversals as of the current pass's snapshots.
	calls   []checkedCall
	skipped []string
}

func (s *step) loadUndo(ctx context.Context, token string) (*undoRun, error) {
	if !storage.IsID(token) || !Resumable(s.runner.config.Settings) {
		return nil, storage.ErrNotFound
	}
	record, err := storage.Load[undoRecord](ctx, s.runner.runs.Bucket, getUndoObjectName(token))
	if err != nil {
		return nil, err
	}
	return &undoRun{undoRecord: *record}, nil
}

// beginUndo makes the step the preview of an undo. It returns the answer if it cannot.
func (s *step) beginUndo(ctx context.Context) *Answer {
	undo, err := s.loadUndo(ctx, s.arguments.Undo)
	switch {
	case storage.IsPermanent(err) || err == nil && (undo.Owner != s.getOwner() || time.Now().After(undo.ExpiresAt)):
		return &Answer{Error: newFailure(errcode.InvalidUndo, "this undo token is unknown, has expired, or belongs to another credential or endpoint; nothing was sent")}
	case err != nil:
		return s.answerOutage(err)
	}
	j := s.journal
	j.Code = strings.NewReplacer("RUN", undo.Run, "COUNT", strconv.Itoa(len(undo.Reversals))).Replace(undoProgram)
	s.undo, j.Undo, j.Again, j.Phase = undo, s.arguments.Undo, true, journal.Previewing
	return nil
}

// resolve has the gate check the reverse writes for the current snapshots. One that it refuses is skipped.
func (u *undoRun) resolve(ctx context.Context, s *step) {
	u.calls, u.skipped = nil, nil
	s.session.MarkRedacted() // old values come from the responses to another run, which may have had a secret
	for _, write := range u.Resolve(plan.IndexSnapshots(s.journal.Snapshots)) {
		c := checkedCall{prepared: &gate.Prepared{}, isSkipped: write.Request == nil}
		if !c.isSkipped {
			c.options = options{Request: toGateRequest(write.Request, write.Body), full: true}
			c.prepared = s.session.Prepare(ctx, c.options.Request)
		}
		if api := c.prepared.API(); api != nil {
			c.options.api = pagination.API{Index: api.Index, URL: api.URL}
		}
		if refusal := c.prepared.Err; refusal != nil && refusal.Code != errcode.Unavailable {
			c.isSkipped, write.Skipped = true, "the server refuses its reverse: "+refusal.Message
		}
		u.calls, u.skipped = append(u.calls, c), append(u.skipped, write.Skipped)
	}
}

func (u *undoRun) getCall(call sandbox.Call) *checkedCall {
	c := u.calls[call.Seq]
	c.Call = call
	return &c
}

// addSkipped names the writes that are not reversed: in a new plan, or in an empty one if there is nothing to reverse.
func (u *undoRun) addSkipped(j *journal.Journal, result *run.Result, answer *Answer) {
	var skipped []plan.Skipped
	for i, reason := range u.skipped {
		isSent := slices.ContainsFunc(j.Writes, func(w journal.Write) bool { return w.Seq == i })
		if reason != "" && !isSent {
			skipped = append(skipped, plan.Skipped{Request: u.Reversals[i].Label, Reason: reason})
		}
	}
	switch {
	case result.Plan != nil:
		result.Plan.Skipped = skipped
	case answer.Error == nil && len(j.Writes) == 0 && j.Phase == journal.Ended:
		answer.Plan, answer.Result = summarizePlan(&plan.Plan{Skipped: skipped}), nil
	}
}
