package run

import (
	"fmt"
	"slices"
	"time"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/text"
)

// maxAdoptions bounds how often a step repeats a preview with other placeholders.
const maxAdoptions = 6

// probing is the state of the probes that test a preview.
type probing struct {
	queue         []plan.Probe
	deadline      time.Time
	adoptionCount int
}

// enterPreviewing makes the rest of the run a preview.
func (r *Run) enterPreviewing(cause plan.Cause) {
	j := r.Journal
	if j.Phase == journal.Applying {
		r.replacePlan(&cause)
	}
	j.Phase, j.Cause, j.Checkpoint = journal.Previewing, cause, journal.Checkpoint{TurnCount: j.CountFinalTurns()}
	if len(j.Writes) > 0 || j.PlanID != "" {
		j.Checkpoint.Usage = j.Usage
	}
	j.SetScript(nil)
	j.ClearSnapshots()
}

// replacePlan closes the current plan, and links the cause of the next one to it.
func (r *Run) replacePlan(cause *plan.Cause) {
	progress, report := r.newProgress(), r.result.Report
	cause.Previous, cause.Failures = r.Journal.PlanID, progress.ListFailures()
	if len(cause.Failures) == 0 {
		cause.Failures = r.Plan.Cause.Failures
	}
	switch {
	case cause.Kind == plan.WriteFailed:
		report.Outcome, report.Message = plan.Aborted, cause.Message
	case progress.CountUnsent() == 0 && len(report.Attempts) > 0:
		report.Outcome = plan.Completed
	default:
		report.Outcome, report.Message = plan.Superseded, cause.Message
	}
	r.Plan, r.isApproved = nil, false
}

// handlePreview continues after a pass that deferred its writes.
func (r *Run) handlePreview(pass *Pass) Action {
	j, stop := r.Journal, pass.stop
	r.previewPass = pass
	switch {
	case stop.Reason.Effect() == Pauses:
		return r.pause(stop)
	case stop.Reason == ReplayDeparted && pass.mode == Replaying && pass.turnIndex >= j.FindFirstTentativeTurn() && !r.hasRestarted:
		// A new contract may give other placeholders. Nothing real depends on the old ones.
		r.hasRestarted = true
		return r.repeatPreview()
	case j.Phase == journal.Refreshing && r.hasTransientFailure(pass):
		return r.void(NewOutageStop("the API failed while the plan was checked against the current data, so none of it was sent"))
	case !endPreview(pass) || len(pass.preview.Writes) == 0 && (j.Phase == journal.Previewing || pass.outcome.Failure != nil):
		return r.endInPreview(pass)
	case j.Phase == journal.Refreshing:
		return r.readSnapshots(plan.ListTargets(pass.preview.Writes), r.compareWithPlan)
	default:
		return r.startProbes()
	}
}

// endPreview tells a pass's preview how its program ended. It reports false if the run cannot go on to a plan.
func endPreview(pass *Pass) bool {
	preview, failure := pass.preview, pass.outcome.Failure
	preview.SetOutput(pass.outcome.Result, pass.outcome.Logs)
	switch {
	case pass.stop.Reason == NeedsResponse:
	case pass.stop.Reason != ProgramEnded:
		return false
	case pass.outcome.TooMany > 0 && pass.Step.CanPause && !preview.Loops():
		return false
	case pass.outcome.TooMany > 0 && preview.Loops():
		preview.Stop(plan.Interrupted, "the program repeats a write until its response says to stop, which a placeholder never does")
	case failure == nil:
	case mayFollowFromPlaceholder(failure, preview):
		preview.Stop(plan.Threw, fmt.Sprintf("the program failed on line %d, perhaps because of a placeholder response: %s", failure.Line, preview.Show(failure.Message)))
	default:
		return false
	}
	return true
}

// mayFollowFromPlaceholder reports whether a real response could have spared a preview this failure.
func mayFollowFromPlaceholder(failure *sandbox.Failure, preview *plan.Preview) bool {
	switch failure.Code {
	case errcode.Exception, errcode.Stalled, errcode.APIError, errcode.APIUnreachable, errcode.InvalidResponse:
		return true
	default:
		return failure.Code == errcode.InvalidRequest && preview.MayExplain(failure.Message)
	}
}

// endInPreview ends a run whose preview has no write, or has failed.
func (r *Run) endInPreview(pass *Pass) Action {
	preview, outcome := pass.preview, &r.result.Outcome
	preview.Finish()
	r.addPreviewLogs()
	r.noteUnsent(pass)
	if pass.hasDeferred {
		r.addNote("this happened in a preview, so its writes were not sent")
	}
	if outcome.Failure != nil {
		outcome.Failure.Message = preview.Show(outcome.Failure.Message)
	}
	if outcome.TooMany > 0 && r.Step.CanPause {
		return r.endAtCallLimit()
	}
	return r.end(pass.stop)
}

func (r *Run) addPreviewLogs() {
	logs := r.previewPass.preview.Logs
	r.result.Outcome.Logs = append(r.result.Outcome.Logs, logs[min(r.previewPass.repeatedLogCount, len(logs)):]...)
}

func isReal(entry *journal.Entry) bool { return !entry.Tentative }

// rewindToDeferral takes a journal back to its first deferred write. What followed becomes its script.
func rewindToDeferral(j *journal.Journal, now time.Time) {
	j.Rewind(j.FindFirstTentativeTurn(), isReal)
	j.TimerStart, j.TimersFrozenAt = now, now
}

// repeatPreview starts the preview again from its first deferred write.
func (r *Run) repeatPreview() Action {
	j := r.Journal
	script := j.Script[min(j.ScriptIndex, len(j.Script)):]
	rewindToDeferral(j, r.now)
	if j.Phase == journal.Refreshing {
		j.SetScript(slices.Concat(j.Script, script))
	} else {
		j.SetScript(nil)
	}
	return r.startPass()
}

// startProbes tests whether the plan depends on what its placeholders made up.
func (r *Run) startProbes() Action {
	r.probing.queue, r.probing.deadline = nil, r.now.Add(r.Step.Timeout/4)
	// The console prints an object without the program's looking at it.
	if outcome := &r.previewPass.outcome; (outcome.ReadPlaceholder || len(outcome.Logs) > 0) && r.Journal.Undo == "" {
		r.probing.queue = r.previewPass.preview.ListProbes()
	}
	return r.continueProbes()
}

func (r *Run) continueProbes() Action {
	if len(r.probing.queue) == 0 {
		preview := r.previewPass.preview
		preview.Finish()
		return r.readSnapshots(plan.ListTargets(preview.Writes), func() Action { return r.applyRules(r.offerPlan) })
	}
	recordedReads := map[string][]*journal.Entry{}
	for entry := range r.Journal.Entries() {
		if entry.Tentative && entry.Kind == journal.Read {
			recordedReads[entry.Hash] = append(recordedReads[entry.Hash], entry)
		}
	}
	fork, step := new(*r.Journal), r.Step
	rewindToDeferral(fork, r.now)
	if r.probing.deadline.Before(step.Deadline) {
		step.Deadline = r.probing.deadline
	}
	return RunPass{&Pass{Step: step, Journal: fork, recordedReads: recordedReads, preview: plan.NewPreview(fork.Seed, fork.Code, r.probing.queue[0].Variation)}}
}

func (r *Run) handleProbe(pass *Pass) Action {
	preview, probe := r.previewPass.preview, r.probing.queue[0]
	r.probing.queue = r.probing.queue[1:]
	isCutOff := pass.interruption != notInterrupted || pass.stop.Reason.Effect() == Pauses
	if !endPreview(pass) && pass.outcome.TooMany == 0 {
		pass.preview.Stop(plan.Threw, "the program failed")
	} else if pass.outcome.TooMany > 0 {
		pass.preview.Stop(plan.Interrupted, "the program makes too many calls")
	}
	switch {
	case isCutOff && r.now.Before(r.probing.deadline) && r.Step.CanPause:
		return r.pause(newStop(TimeLimit, "the step ended before the plan was checked, and nothing is lost"))
	case isCutOff:
		preview.MarkUncertain("there was too little time to check what the plan would be for other responses")
		r.probing.queue = nil
	case r.probing.adoptionCount < maxAdoptions && preview.Prefers(probe, pass.preview):
		r.probing.adoptionCount++
		r.Journal.Variation = probe.Variation
		return r.repeatPreview()
	default:
		preview.Reconcile(pass.preview)
	}
	return r.continueProbes()
}

// offerPlan ends the step with the preview's plan.
func (r *Run) offerPlan() Action {
	j := r.Journal
	offered := new(r.previewPass.preview.Plan)
	plan.Describe(offered.Writes, plan.IndexSnapshots(j.Snapshots))
	offered.Stopped, offered.Cause = text.Truncate(offered.Stopped, 1000), j.Cause
	offered.Divisible = offered.HasOneOperation() || len(j.Cause.Failures) > 0
	offered.NeedsApproval = offered.NeedsApproval || j.Cause.Kind == plan.ApprovalNeeded
	r.addPreviewLogs()
	r.result.Plan, r.result.Failed = offered, CountFailures(j)
	if !r.Step.CanPause {
		return r.endWithPlan()
	}

	requestCount := 0
	for entry := range j.Entries() {
		if entry.Tentative && entry.Kind != journal.Refusal {
			requestCount++
		}
	}
	// The step that makes a run's first plan is free, so that a plan may have all the requests of a run.
	if j.PlanID != "" {
		j.Checkpoint.Usage.Steps++
	}
	used := j.Checkpoint.Usage
	if left := min(r.Step.MaxRunRequests-used.Requests, (r.Step.MaxSteps-used.Steps)*r.Step.MaxRequests); requestCount > left && offered.Stopped == "" {
		r.result.Plan = nil
		return r.end(newStop(RunRequestLimit, "applying this plan would take %d requests, its later reads included, and the run has %d left; none of it was sent, so split the work over several programs", requestCount, left))
	}
	r.rewindToCheckpoint()
	j.Phase, j.PlanID, j.Dropped = journal.AwaitingApproval, r.NextPlanID, nil
	return r.suspend(explainPlan(offered))
}

// endWithPlan ends a run that cannot be stored.
func (r *Run) endWithPlan() Action {
	if r.Journal.Cause.Kind != "" {
		return r.end(newStop(ApprovalImpossible, "these writes need a person's approval, which this server cannot ask for since resuming is turned off"))
	}
	r.addNote("resuming is turned off on this server; to write, send the program again without preview")
	return r.end(&Stop{Reason: PlanOffered})
}

// explainPlan says why a step ends with a plan.
func explainPlan(offered *plan.Plan) *Stop {
	ask := "give the user the URL in approve, where a person must approve this plan; the call waits for their decision" + describeRules(offered.Rules)
	switch cause := offered.Cause; {
	case cause.Kind == "":
		return &Stop{Reason: PlanOffered}
	case cause.Previous == "":
		return newStop(ApprovalRequired, "%s", ask)
	case offered.NeedsApproval:
		return newStop(PlanChanged, "%s, so the rest is a new plan; %s", cause.Message, ask)
	default:
		return newStop(PlanChanged, "%s, so the rest is a new plan; check it and writes first", cause.Message)
	}
}
