// Package run is the state machine of a run. It has no I/O, no goroutine and no clock: Apply takes an event and its
// time, and returns what to do next. Package execute does it.
//
// A Run moves through the phases of one step, which is one call of execute. Each execution of the program within the
// step is a Pass, which has a state machine of its own for the program's calls and timers. The phases are:
//
//	Direct           -> Previewing         a write needs approval
//	Previewing       -> AwaitingApproval   the program has ended with deferred writes
//	AwaitingApproval -> Refreshing         the plan is resumed, and approved if it needs that
//	Refreshing       -> Applying           the writes and their old values are as shown
//	Refreshing       -> Previewing         they are not
//	Applying         -> Previewing         the plan does not allow the next write
//	Applying         -> Refreshing         it has sent nothing, and was paused for long
//	any              -> Ended
//
// A run starts in Direct or Previewing. A pause keeps the phase.
package run

import (
	"slices"
	"time"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/policy"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/text"
)

// Limits are the settings that bound a run.
type Limits struct {
	// Timeout and MaxRequests are those of one step.
	Timeout     time.Duration
	MaxRequests int
	// CanPause is false if runs cannot be stored. A run is then one step.
	CanPause                                             bool
	MaxSteps, MaxRunRequests, MaxBodyBytes, MaxSnapshots int
}

// Step is one call of execute.
type Step struct {
	Limits
	StartTime, Deadline time.Time
	IsResumed           bool
}

// maxSnapshotAge is the age at which a step no longer trusts what an earlier one read.
const maxSnapshotAge = 5 * time.Minute

func (s Step) isStale(readTime time.Time) bool { return s.StartTime.Sub(readTime) > maxSnapshotAge }

// Run is a run during one step. Set its exported fields, and then call Apply.
type Run struct {
	Step    Step
	Journal *journal.Journal
	// Plan is the one that Journal.PlanID names, if the phase is AwaitingApproval, Refreshing or Applying.
	Plan *plan.Plan
	// NextPlanID is the id for a plan that this step makes.
	NextPlanID string
	// UndoTargets are read before each preview of an undo, whose writes depend on them.
	UndoTargets []*plan.Target

	now        time.Time
	isApproved bool
	// afterRead is what follows the ReadSnapshots or ReadCounts in progress.
	afterRead func() Action
	// upcoming are the planned writes whose snapshots are being read again.
	upcoming []plan.Write
	// sentCounts has the number of requests that each phase has sent in this step.
	sentCounts map[journal.Phase]int
	// hasRestarted is set once a preview has been repeated because it did not replay.
	hasRestarted bool

	previewPass *Pass // the latest that has ended
	probing     probing
	result      Result
}

// Input is something that happened to a Run.
type Input interface{ isInput() }

type (
	// StepStarted is a step's first input. For a plan that needs approval, it has the decision.
	StepStarted struct {
		IsApproved bool
		// Denial is the message for a plan that was denied, or "".
		Denial string
	}
	// PassEnded answers RunPass.
	PassEnded struct{ Pass *Pass }
	// SnapshotsRead answers ReadSnapshots. Stop is set if some were not read.
	SnapshotsRead struct {
		Snapshots []plan.Snapshot
		Stop      *Stop
	}
	// CountsRead answers ReadCounts. Failure says why there are no Counts, or is "".
	CountsRead struct {
		Counts  policy.Counts
		Failure string
	}
)

func (StepStarted) isInput()   {}
func (PassEnded) isInput()     {}
func (SnapshotsRead) isInput() {}
func (CountsRead) isInput()    {}

// Action is what a Run needs done next.
type Action interface{ isAction() }

type (
	// RunPass applies events to a pass until it is done.
	RunPass struct{ Pass *Pass }
	// ReadSnapshots reads targets. One whose body differs from its Expected one is read twice, to find its volatile fields.
	ReadSnapshots struct {
		Targets  []*plan.Target
		Expected map[string]*plan.Write // by target key
	}
	// ReadCounts reads the credential's counts of the named rules with over.
	ReadCounts struct{ Rules []string }
	// EndStep is a step's last action.
	EndStep struct{ *Result }
)

func (RunPass) isAction()       {}
func (ReadSnapshots) isAction() {}
func (ReadCounts) isAction()    {}
func (EndStep) isAction()       {}

// Result is how a step ended.
type Result struct {
	Stop Stop
	// Outcome is that of the last pass, with the step's logs.
	Outcome sandbox.Outcome
	Notes   []string
	// Failed counts the run's rejected requests by their code.
	Failed map[errcode.Code]int
	// Refused counts the calls that the sandbox refused in this step, by their code.
	Refused map[errcode.Code]int
	// Plan is the step's new plan.
	Plan *plan.Plan
	// Report says how the plan that the step began with stands.
	Report *Report
	// IsVoid says that the step achieved nothing, so that it need not be stored and its token stays good.
	IsVoid bool
}

// Report is the state of a plan that has been resumed.
type Report struct {
	PlanID   string
	Outcome  plan.RunOutcome
	Attempts []plan.Attempt
	Message  string
}

// Apply takes the next input, which happened at now, and returns the action that follows from it.
func (r *Run) Apply(now time.Time, input Input) Action {
	r.now = now
	switch in := input.(type) {
	case StepStarted:
		return r.start(in)
	case PassEnded:
		return r.handlePass(in.Pass)
	case SnapshotsRead:
		return r.handleSnapshots(in)
	case CountsRead:
		return r.handleCounts(in)
	default:
		panic("run: unknown input")
	}
}

func (r *Run) start(in StepStarted) Action {
	j := r.Journal
	r.isApproved, r.sentCounts, r.result.Refused = in.IsApproved, map[journal.Phase]int{}, map[errcode.Code]int{}
	switch {
	case !r.Step.IsResumed:
		j.TimerStart, j.TimersFrozenAt = r.now, r.now
	case in.Denial != "":
		return r.end(&Stop{Reason: Denied, Message: in.Denial})
	case j.Phase == journal.AwaitingApproval:
		r.enterRefreshing()
	case r.Plan != nil && r.Step.isStale(j.PausedAt) && len(r.newProgress().ListAttempts()) == 0:
		r.rewindToCheckpoint()
		r.enterRefreshing()
	}
	if r.Plan != nil {
		r.result.Report = &Report{PlanID: j.PlanID, Outcome: plan.Running, Attempts: r.newProgress().ListAttempts()}
	}
	return r.continuePhase()
}

// continuePhase starts a pass in the current phase, after reading the snapshots that it depends on.
func (r *Run) continuePhase() Action {
	switch j := r.Journal; {
	case j.Phase == journal.Applying:
		progress := r.newProgress()
		return r.continueApplying(progress, progress.Cursor())
	case j.Phase.DefersWrites():
		return r.readSnapshots(r.UndoTargets, r.startPass)
	default:
		return r.startPass()
	}
}

func (r *Run) startPass() Action {
	j := r.Journal
	pass := &Pass{Step: r.Step, Journal: j, MaxRequests: min(r.Step.MaxRequests-r.sentCounts[j.Phase], r.Step.MaxRunRequests-j.Usage.Requests)}
	if j.Phase.DefersWrites() {
		pass.preview = plan.NewPreview(j.Seed, j.Code, j.Variation)
	}
	if j.Phase == journal.Applying {
		pass.progress, pass.isApproved = r.newProgress(), r.isApproved
	}
	if j.Undo == "" { // whose calls all have the same options
		pass.admitted = r.listAdmitted()
	}
	return RunPass{pass}
}

// listAdmitted returns the hashes of the calls that passed the gate in an earlier step, and are still to be sent.
func (r *Run) listAdmitted() []string {
	hashes := slices.Clip(r.Journal.Admitted)
	for i := 0; r.Plan != nil && i < len(r.Plan.Writes); i++ {
		hashes = append(hashes, r.Plan.Writes[i].Hash)
	}
	return hashes
}

func (r *Run) handlePass(pass *Pass) Action {
	if pass.IsProbe() {
		return r.handleProbe(pass)
	}
	r.recordPass(pass)
	switch stop := pass.stop; {
	case pass.preview != nil:
		return r.handlePreview(pass)
	case pass.outcome.TooMany > 0 && r.Step.CanPause:
		return r.endAtCallLimit()
	case stop.Reason == NeedsPlan:
		r.enterPreviewing(stop.Cause)
		return r.continuePhase()
	case stop.Reason == NeedsSnapshot:
		return r.continueApplying(r.newProgress(), stop.WriteIndex)
	case stop.Reason.Effect() == Pauses:
		return r.pause(stop)
	default:
		r.noteUnsent(pass)
		return r.end(stop)
	}
}

// recordPass takes over the counts and the output of a pass.
func (r *Run) recordPass(pass *Pass) {
	j, outcome := r.Journal, pass.outcome
	r.sentCounts[j.Phase] += pass.sentCount
	j.Admitted = nil
	for _, c := range pass.queue {
		if c.check != nil && c.check.Reply == nil {
			j.Admitted = append(j.Admitted, c.hash)
		}
	}
	r.result.Refused[errcode.TooManyCalls] += outcome.TooMany
	if pass.turnIndex >= len(j.Turns) { // a pass that was stopped in its replay has not counted them all
		r.result.Refused[errcode.InvalidRequest] += max(outcome.Invalid-j.InvalidCount, 0)
		j.InvalidCount, j.MalformedCount = outcome.Invalid, outcome.Malformed
	}
	logs := r.result.Outcome.Logs
	if pass.preview == nil { // a preview's are added with its plan
		logs = append(logs, outcome.Logs...)
	}
	r.result.Outcome = outcome
	r.result.Outcome.Logs = logs
	if pass.progress != nil {
		r.result.Report.Attempts = pass.progress.ListAttempts()
	}
}

// noteUnsent says what a run that is over left undone.
func (r *Run) noteUnsent(pass *Pass) {
	switch count := pass.outcome.Unsent + len(pass.queue); {
	case count == 1:
		r.addNote("1 queued request was not sent")
	case count > 1:
		r.addNote(text.FormatCount(count, "queued request") + " were not sent")
	}
	if pass.progress == nil || pass.outcome.Failure != nil {
		return
	}
	if count := len(r.Journal.Dropped); count > 0 {
		r.addNote("the data changed after the preview, so the program no longer made " + text.FormatCount(count, "planned write"))
	}
	if count := pass.progress.CountUnsent(); count > 0 {
		r.addNote("the program ended without making " + text.FormatCount(count, "planned write"))
	}
}

func (r *Run) addNote(note string) { r.result.Notes = append(r.result.Notes, note) }

func (r *Run) endAtCallLimit() Action {
	return r.end(newStop(RunRequestLimit, "a whole run may make %s; split the work over several programs", text.FormatCount(r.Step.MaxRunRequests, "request")))
}

// end ends the run.
func (r *Run) end(stop *Stop) Action {
	if report := r.result.Report; report != nil && report.Outcome == plan.Running {
		report.Outcome, report.Message = plan.Aborted, stop.Message
		if failure := r.result.Outcome.Failure; stop.Reason == ProgramEnded && failure != nil {
			report.Message = failure.Message
		} else if stop.Reason == ProgramEnded {
			report.Outcome = plan.Completed
		}
	}
	r.Journal.Phase = journal.Ended
	return r.endStep(stop)
}

// pause ends the step and keeps the run, unless that would pass a limit of the whole run.
func (r *Run) pause(stop *Stop) Action {
	j := r.Journal
	sentCount := 0
	for _, count := range r.sentCounts {
		sentCount += count
	}
	isBlocked := stop.Reason == RateLimit || stop.Reason == Outage
	if r.Step.IsResumed && sentCount == 0 && len(j.NewWrites()) == 0 && (isBlocked || !j.HasNewTurns()) {
		return r.void(stop)
	}
	if j.Phase.DefersWrites() {
		r.addNote("the run is making a plan, and sends no write until that is done")
	}
	j.Usage.Steps++
	return r.suspend(stop)
}

// void ends a step that is not stored.
func (r *Run) void(stop *Stop) Action {
	r.result.IsVoid, r.result.Outcome.Logs = true, nil
	return r.endStep(stop)
}

// suspend ends a step that is stored.
func (r *Run) suspend(stop *Stop) Action {
	j, limits := r.Journal, r.Step.Limits
	bodyBytes := 0
	for reply := range j.Replies {
		bodyBytes += len(reply.Body)
	}
	var limit string
	switch {
	case j.Usage.Steps >= limits.MaxSteps:
		limit = "take " + text.FormatCount(limits.MaxSteps, "step")
	case j.Usage.Requests >= limits.MaxRunRequests && stop.Reason != TimeLimit:
		limit = "make " + text.FormatCount(limits.MaxRunRequests, "request")
	case bodyBytes > limits.MaxBodyBytes:
		limit = "read " + text.FormatSize(limits.MaxBodyBytes)
	default:
		j.PausedAt = r.now
		return r.endStep(stop)
	}
	r.result.Plan, r.result.Notes = nil, nil
	return r.end(NewRunLimitStop(stop.Reason, limit))
}

func (r *Run) endStep(stop *Stop) Action {
	r.result.Stop = *stop
	if r.result.Failed == nil {
		r.result.Failed = CountFailures(r.Journal)
	}
	if count := r.result.Outcome.TooMany; count > 0 {
		r.result.Failed[errcode.TooManyCalls] += count
	}
	return EndStep{&r.result}
}

// CountFailures counts a run's rejected requests by their code.
func CountFailures(j *journal.Journal) map[errcode.Code]int {
	counts := map[errcode.Code]int{}
	add := func(code errcode.Code, count int) {
		if code != "" && count > 0 {
			counts[code] += count
		}
	}
	add(errcode.InvalidRequest, j.InvalidCount)
	add(errcode.InvalidResponse, j.MalformedCount)
	for reply := range j.Replies {
		add(reply.Code, 1)
	}
	for _, write := range j.Writes {
		if write.Rejected {
			add(errcode.APIError, 1)
		}
	}
	return counts
}
