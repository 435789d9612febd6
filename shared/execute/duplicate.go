package execute

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"
	"time"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/execute/store"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/run"
)

const (
	// duplicateWindow is how long after its last step a run still has duplicates.
	duplicateWindow = 30 * time.Second
	maxSummaryBytes = 16 << 10
)

// registration is whether a run is its program's original in the table.
type registration uint8

const (
	unregistered    registration = iota
	maybeRegistered              // the table's answer was lost
	registered
)

// duplicateCheck stops a run at its first write if the same program of the same owner has just run, or still does.
// A run that passes is the program's original in the table, until it ends.
type duplicateCheck struct {
	// lastTask closes when the operations on the table have ended. They set the next three fields.
	lastTask     chan struct{}
	registration registration
	answer       *Answer // for a duplicate
	err          error
	// final is the record to store at the step's end, if the run has passed the check.
	final *store.Original
}

// newRunningOriginal returns the record of a run during a step.
func (s *step) newRunningOriginal() *store.Original {
	leaseEnd := s.getLeaseEnd()
	return &store.Original{Run: s.session.Actor.Run, LeaseExpiresAt: leaseEnd, ExpiresAt: leaseEnd.Add(duplicateWindow)}
}

// canAnticipate reports whether the run is new, may write, and has not been registered.
func (c *duplicateCheck) canAnticipate(s *step) bool {
	return c.lastTask == nil && s.claim == nil && s.journal.Phase == journal.Direct && !s.session.Actor.Caller.ReadOnly
}

// anticipate registers a program before its first write, which then need not wait for a round trip to the table.
func (c *duplicateCheck) anticipate(ctx context.Context, s *step) {
	program, original := s.getPause().Program, s.newRunningOriginal()
	c.enqueue(func() { _, _ = c.register(ctx, s, program, original, "") }) // the check itself tries again
}

// resume marks an original as running again. If that fails, a duplicate gets the last token, which leads here.
func (c *duplicateCheck) resume(ctx context.Context, s *step) {
	if s.journal.FirstWrite != "" {
		c.registration = registered
		program, original := s.getPause().Program, s.newRunningOriginal()
		c.enqueue(func() { _ = s.runner.runs.UpdateOriginal(ctx, program, original) })
	}
}

// enqueue runs task on a goroutine of its own, after the earlier ones.
func (c *duplicateCheck) enqueue(task func()) {
	previous, done := c.lastTask, make(chan struct{})
	c.lastTask = done
	go func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		task()
	}()
}

func (c *duplicateCheck) wait() {
	if c.lastTask != nil {
		<-c.lastTask
	}
}

// begin starts the check at a run's first write.
func (c *duplicateCheck) begin(ctx context.Context, s *step, firstWrite string) <-chan run.DuplicateResult {
	result := make(chan run.DuplicateResult, 1)
	program, original, again := s.getPause().Program, s.newRunningOriginal(), s.journal.Again
	c.enqueue(func() {
		switch {
		case c.registration == registered:
		case again:
			c.registration = maybeRegistered
			c.err = s.runner.runs.ReplaceOriginal(context.WithoutCancel(ctx), program, original)
		default:
			c.answer, c.err = c.check(ctx, s, program, original, firstWrite)
		}
		switch {
		case c.err != nil:
			result <- run.CheckFailed
		case c.answer != nil:
			result <- run.IsDuplicate
		default:
			result <- run.IsOriginal
		}
	})
	return result
}

func (c *duplicateCheck) register(ctx context.Context, s *step, program string, original *store.Original, firstWrite string) (earlier *store.Original, err error) {
	earlier, err = s.runner.runs.RegisterOriginal(context.WithoutCancel(ctx), program, original, firstWrite)
	switch {
	case err != nil:
		c.registration = maybeRegistered
	case earlier == nil:
		c.registration = registered
	}
	return earlier, err
}

// check registers the run, or returns the answer for a duplicate once the original's current step has ended.
func (c *duplicateCheck) check(ctx context.Context, s *step, program string, original *store.Original, firstWrite string) (*Answer, error) {
	for {
		earlier, err := c.register(ctx, s, program, original, firstWrite)
		if earlier == nil {
			return nil, err
		}
		for interval := minPollInterval; time.Now().Before(earlier.LeaseExpiresAt) && sleep(ctx, interval); interval = min(2*interval, maxPollInterval) {
			if earlier, err = s.runner.runs.GetOriginal(context.WithoutCancel(ctx), program); err != nil {
				return nil, err
			}
		}
		if time.Now().Before(earlier.ExpiresAt) {
			return answerDuplicate(earlier), nil
		}
	}
}

func answerDuplicate(original *store.Original) *Answer {
	answer, message := &Answer{}, "this program has just been run, and was not run again: writes lists what it did"
	switch {
	case json.Unmarshal([]byte(original.Summary), answer) != nil:
		message = "this program is being run by another call, or was by one that was lost, so its writes are not known yet: read the API before anything is redone"
	case answer.Approve != "":
		message = "this program has been sent before, and that run has asked for approval at the URL in approve"
	case answer.Resume != "":
		message = "this program has been sent before, and that run is paused"
	}
	answer.Error = newFailure(errcode.DuplicateRun, "%s. To repeat it on purpose, send it with again: true", message)
	if answer.Resume != "" {
		answer.resumeWith(answer.Resume)
	}
	return answer
}

// end notes how a step has ended: for good, or with a token. A token must be in the table before a later step can overtake it.
func (c *duplicateCheck) end(s *step, answer *Answer) {
	j, token := s.journal, answer.Resume
	if j.FirstWrite == "" {
		return
	}
	c.final = &store.Original{Run: s.session.Actor.Run}
	if slices.ContainsFunc(j.Writes, journal.Write.MayHaveApplied) || len(j.Writes) == 0 && token != "" {
		summary := &Answer{Resume: token, Approve: answer.Approve, Undo: answer.Undo}
		summary.listWithin(j.Writes, token == "", maxSummaryBytes)
		encoded, _ := summary.JSON() // it has no result that could be malformed
		c.final.Summary, c.final.ExpiresAt = string(encoded), s.tokenExpiresAt
		if token == "" {
			c.final.FirstWrite, c.final.ExpiresAt = j.FirstWrite, time.Now().Add(duplicateWindow)
		}
	}
	if token != "" {
		c.close(s)
	}
}

// close brings the original's record up to date. If that fails, duplicates are stopped until the step's lease has expired.
func (c *duplicateCheck) close(s *step) {
	c.wait()
	if c.err != nil {
		s.runner.config.Log.Unavailable(fmt.Errorf("checking for a duplicate: %w", c.err))
	}
	if c.registration == unregistered && c.final == nil {
		return
	}
	ctx, cancel := s.newStoreContext()
	defer cancel()
	record := cmp.Or(c.final, &store.Original{Run: s.session.Actor.Run})
	c.registration, c.final, c.err = unregistered, nil, nil
	if err := s.runner.runs.UpdateOriginal(ctx, s.getPause().Program, record); err != nil {
		s.runner.config.Log.Unavailable(fmt.Errorf("closing the record for duplicates: %w", err))
	}
}
