package plan

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Outcome is what became of a planned write.
type Outcome string

// The outcomes.
const (
	NotSent   Outcome = "not_sent"
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Unknown   Outcome = "unknown" // it was sent, and no status arrived
)

// Attempt is one try of a planned write.
type Attempt struct {
	Plan    string  `json:"plan"`
	Index   int     `json:"index"`
	Outcome Outcome `json:"outcome"`
	Status  int     `json:"status,omitzero"`  // the API's
	Message string  `json:"message,omitzero"` // of a failure
}

// Progress holds a run to its plan. A program can tell a preview from the real run, so nothing here trusts it.
type Progress struct {
	id     string
	plan   *Plan
	writes []writeProgress
	// inFlight and failed hold indexes of writes. A write leaves failed when a retry succeeds.
	inFlight, failed []int
	// cursor is where the search for the next write starts.
	cursor int
	// maxAfter has the largest After of the writes that have started: of all under "", and of each path's under that path.
	maxAfter map[string]int
	records  records
}

type writeProgress struct {
	attempt   *Attempt // the latest
	isDropped bool
	response  *Response // of a success
	body      value.Value
}

// NewProgress starts applying a plan, less the writes at the dropped indexes. reversals are the run's so far.
func NewProgress(id string, plan *Plan, dropped []int, snapshots Snapshots, reversals []Reversal) *Progress {
	p := &Progress{id: id, plan: plan, writes: make([]writeProgress, len(plan.Writes)), maxAfter: map[string]int{}, records: newRecords(snapshots)}
	for _, index := range dropped {
		p.writes[index].isDropped = true
	}
	for _, reversal := range reversals {
		if reversal.Plan == id && reversal.Diff != nil {
			key := reversal.Target.Key()
			p.records.applied[key] = append(p.records.applied[key], reversal.Diff)
		}
	}
	return p
}

// Record takes in the end of an attempt, in this step or an earlier one. It ignores those of other plans.
func (p *Progress) Record(attempt *Attempt, response *Response) {
	if attempt.Plan != p.id {
		return
	}
	index := attempt.Index
	p.Cancel(index)
	p.writes[index].attempt, p.cursor = attempt, max(p.cursor, index+1)
	p.failed = slices.DeleteFunc(p.failed, func(i int) bool { return i == index })
	if attempt.Outcome == Succeeded {
		p.writes[index].response = response
	} else {
		p.failed = append(p.failed, index)
	}
	w := &p.plan.Writes[index]
	for _, scope := range []string{"", w.Request.API + w.Request.Path} {
		p.maxAfter[scope] = max(p.maxAfter[scope], w.After)
	}
}

// Start marks a write as in flight.
func (p *Progress) Start(index int) {
	p.inFlight, p.cursor = append(p.inFlight, index), index+1
}

// Cancel takes back Start, for a write that was not sent.
func (p *Progress) Cancel(index int) {
	p.inFlight = slices.DeleteFunc(p.inFlight, func(i int) bool { return i == index })
}

// Action is what to do with a write that the program makes.
type Action uint8

// The actions.
const (
	Send   Action = iota
	Wait          // for the writes in flight that it comes after
	Replan        // the plan does not allow it
)

// Decision is the result of Match. Index is set for Send, and Cause for Replan.
type Decision struct {
	Action Action
	Index  int
	Cause  Cause
}

// Match decides whether a write is one that the plan allows now.
func (p *Progress) Match(call *Call) Decision {
	actual := newWrite(call)
	index := p.findRetry(&actual)
	switch {
	case index >= 0:
	case p.plan.Divisible:
		index = p.findAny(&actual)
	case len(p.failed) > 0:
		return Decision{Action: Replan, Cause: Cause{Kind: WriteFailed, Message: fmt.Sprintf("planned write %d failed", slices.Min(p.failed)+1)}}
	default:
		index = p.findNext(&actual)
	}
	if index < 0 {
		return Decision{Action: Replan, Cause: Cause{Kind: UnplannedWrite, Message: text.Truncate(call.String(), 200) + " is not the write that the plan has next"}}
	}
	if slices.ContainsFunc(p.inFlight, func(i int) bool { return i < p.plan.Writes[index].After }) {
		return Decision{Action: Wait}
	}
	return Decision{Action: Send, Index: index}
}

// findRetry returns the index of a failed write that actual repeats, if repeating it cannot apply it twice, or -1.
func (p *Progress) findRetry(actual *Write) int {
	for _, index := range slices.Backward(p.failed) {
		attempt, method := p.writes[index].attempt, p.plan.Writes[index].Request.Method
		isRetryable := attempt.Outcome == NotSent || attempt.Status/100 == 4 || method == http.MethodPut || method == http.MethodDelete
		if isRetryable && p.isMatch(index, actual) {
			return index
		}
	}
	return -1
}

// findAny returns the index of any unsent write that actual matches, or -1.
func (p *Progress) findAny(actual *Write) int {
	for offset := range p.writes {
		if index := (p.cursor + offset) % len(p.writes); p.isUnsent(index) && p.isMatch(index, actual) {
			return index
		}
	}
	return -1
}

// findNext returns the index of the next unsent write if actual matches it, or -1. Conditional writes may be passed over.
func (p *Progress) findNext(actual *Write) int {
	for index := range p.writes {
		switch {
		case !p.isUnsent(index):
		case p.isMatch(index, actual):
			return index
		case !p.plan.Writes[index].Conditional:
			return -1
		}
	}
	return -1
}

func (p *Progress) isUnsent(index int) bool {
	return p.writes[index].attempt == nil && !p.writes[index].isDropped && !slices.Contains(p.inFlight, index)
}

// isMatch reports whether actual is the planned write at index, and no write that has to follow it has been sent.
// In a divisible plan only those to the same path have to.
func (p *Progress) isMatch(index int, actual *Write) bool {
	w, scope := &p.plan.Writes[index], ""
	if p.plan.Divisible {
		scope = w.Request.API + w.Request.Path
	}
	return w.Operation == actual.Operation && index >= p.maxAfter[scope] && !slices.Contains(p.inFlight, index) && w.matches(actual, p.getResponseBody)
}

func (p *Progress) getResponseBody(index int) value.Value {
	w := &p.writes[index]
	if w.body.Kind() == value.Absent {
		w.body = w.response.parseBody()
	}
	return w.body
}

// ListAttempts returns the latest attempt of each write that has one.
func (p *Progress) ListAttempts() (attempts []Attempt) {
	for _, w := range p.writes {
		if w.attempt != nil {
			attempts = append(attempts, *w.attempt)
		}
	}
	return attempts
}

// ListFailures returns the first of the writes that have failed.
func (p *Progress) ListFailures() (failures []Failure) {
	const maxFailures = 10
	for _, index := range p.failed[:min(len(p.failed), maxFailures)] {
		attempt := p.writes[index].attempt
		failures = append(failures, Failure{Request: p.plan.Writes[index].Label(), Status: attempt.Status, Message: attempt.Message})
	}
	return failures
}

// CountUnsent counts the writes that have neither been tried nor dropped.
func (p *Progress) CountUnsent() (count int) {
	for index := range p.writes {
		if p.isUnsent(index) {
			count++
		}
	}
	return count
}

// Cursor returns the index after the latest write that has started.
func (p *Progress) Cursor() int { return p.cursor }

// ListUpcoming returns those of the next limit unsent writes, from index start on, that a snapshot guards.
func (p *Progress) ListUpcoming(start, limit int) (writes []Write) {
	for index := start; index < len(p.writes) && limit > 0; index++ {
		if !p.isUnsent(index) {
			continue
		}
		limit--
		if p.GetSnapshot(index) != nil {
			writes = append(writes, p.plan.Writes[index])
		}
	}
	return writes
}

// GetSnapshot returns the snapshot that guards a write. It is nil if none was read, or if the plan has itself written to the target.
func (p *Progress) GetSnapshot(index int) *Snapshot {
	target := p.plan.Writes[index].Target
	if target == nil || target.IsParent {
		return nil
	}
	if _, isWritten := p.maxAfter[target.Request.API+target.Request.Path]; isWritten {
		return nil
	}
	return p.records.snapshots[target.Key()]
}

// RunOutcome is what became of a whole plan.
type RunOutcome string

// The outcomes of a plan.
const (
	Pending    RunOutcome = "pending"
	Running    RunOutcome = "running"
	Completed  RunOutcome = "completed"  // the program got to the plan's end, perhaps past failures that it caught
	Aborted    RunOutcome = "failed"     // the plan stopped at a failure
	Superseded RunOutcome = "superseded" // a new plan took its place
)
