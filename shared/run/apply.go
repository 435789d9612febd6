package run

import (
	"net/http"
	"slices"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/plan"
)

// rewindToCheckpoint discards all that the run has read since its last write. The order and the times stay as the script.
func (r *Run) rewindToCheckpoint() {
	j := r.Journal
	var rest []journal.Turn
	if j.Phase != journal.Previewing {
		rest = j.Script[min(j.ScriptIndex, len(j.Script)):]
	}
	j.Rewind(j.Checkpoint.TurnCount, journal.IsSentWrite)
	j.SetScript(append(j.Script, rest...))
	j.Usage, j.IdleCount = j.Checkpoint.Usage, min(j.IdleCount, len(j.Turns)+1)
	j.ClearSnapshots()
}

// enterRefreshing starts to repeat the preview. The program's clock continues where it stopped.
func (r *Run) enterRefreshing() {
	j := r.Journal
	clock := j.Time
	if len(j.Turns) > 0 {
		clock = j.Turns[len(j.Turns)-1].Time
	}
	j.Phase, j.ClockOffset, j.Dropped = journal.Refreshing, r.now.Sub(clock), nil
	j.TimerStart, j.TimersFrozenAt = r.now, r.now
}

// hasTransientFailure reports whether a refresh failed after a read got an error that may pass.
func (r *Run) hasTransientFailure(pass *Pass) bool {
	if pass.outcome.Failure == nil || pass.stop.Reason != ProgramEnded || r.Plan.Stopped != "" || pass.mode == Replaying {
		return false
	}
	return slices.ContainsFunc(r.Journal.Turns[pass.firstLiveTurn:], func(turn journal.Turn) bool {
		return slices.ContainsFunc(turn.Entries, func(entry *journal.Entry) bool {
			reply := &entry.Reply
			isTransient := reply.Status == http.StatusTooManyRequests || reply.Status >= http.StatusInternalServerError
			return entry.Kind == journal.Read && (reply.Code == errcode.APIUnreachable || reply.Code == errcode.APIError && isTransient)
		})
	})
}

// compareWithPlan ends a refresh.
func (r *Run) compareWithPlan() Action {
	j, fresh, snapshots := r.Journal, r.previewPass.preview, plan.IndexSnapshots(r.Journal.Snapshots)
	fresh.Finish()
	plan.Describe(fresh.Writes, snapshots)
	refresh := plan.Compare(r.Plan, fresh, snapshots)
	if len(refresh.Differences) > 0 {
		return r.replaceRefreshed(plan.Cause{Kind: plan.DataChanged, Message: "the data has changed since the plan was made, and none of it was sent", Differences: refresh.Differences})
	}
	return r.applyRules(func() Action {
		if len(r.Plan.ListNewRules(&fresh.Plan)) > 0 {
			return r.replaceRefreshed(plan.Cause{Kind: plan.ApprovalNeeded, Message: "a rule has come to apply since the plan was made, and none of it was sent"})
		}
		rewindToDeferral(j, r.now)
		j.Phase, j.Dropped, j.Usage, j.IdleCount = journal.Applying, refresh.Dropped, j.Checkpoint.Usage, len(j.Turns)+1
		return r.continuePhase()
	})
}

// replaceRefreshed makes the refresh's preview the next plan.
func (r *Run) replaceRefreshed(cause plan.Cause) Action {
	r.replacePlan(&cause)
	r.Journal.Phase, r.Journal.Cause = journal.Previewing, cause
	return r.startProbes()
}

// newProgress returns how far the current plan has been applied.
func (r *Run) newProgress() *plan.Progress {
	j := r.Journal
	progress := plan.NewProgress(j.PlanID, r.Plan, j.Dropped, plan.IndexSnapshots(j.Snapshots), j.Reversals)
	for entry := range j.Entries() {
		if entry.Attempt != nil {
			progress.Record(entry.Attempt, toResponse(&entry.Reply))
		}
	}
	return progress
}

// continueApplying starts a pass, after reading again the old snapshots of the planned writes from index start on.
func (r *Run) continueApplying(progress *plan.Progress, start int) Action {
	snapshots := plan.IndexSnapshots(r.Journal.Snapshots)
	r.upcoming = slices.DeleteFunc(progress.ListUpcoming(start, r.Step.MaxRequests), func(w plan.Write) bool {
		return !r.Step.isStale(snapshots[w.Target.Key()].Time)
	})
	if len(r.upcoming) == 0 {
		return r.startPass()
	}
	r.afterRead = r.startPass
	return ReadSnapshots{Targets: plan.ListTargets(r.upcoming), Expected: r.indexDeletions()}
}

// readSnapshots reads those of the targets that have no snapshot, within the limit, and then calls next.
func (r *Run) readSnapshots(targets []*plan.Target, next func() Action) Action {
	snapshots := plan.IndexSnapshots(r.Journal.Snapshots)
	missing := slices.DeleteFunc(slices.Clone(targets), func(target *plan.Target) bool { return snapshots[target.Key()] != nil })
	missing = missing[:min(len(missing), max(r.Step.MaxSnapshots-len(snapshots), 0))]
	if len(missing) == 0 {
		return next()
	}
	r.afterRead = next
	return ReadSnapshots{Targets: missing, Expected: r.indexDeletions()}
}

// indexDeletions returns the current plan's writes that have shown a whole record, by target key.
func (r *Run) indexDeletions() map[string]*plan.Write {
	writes := map[string]*plan.Write{}
	for i := 0; r.Plan != nil && i < len(r.Plan.Writes); i++ {
		if w := &r.Plan.Writes[i]; w.Effect.HasBefore() {
			writes[w.Target.Key()] = w
		}
	}
	return writes
}

func (r *Run) handleSnapshots(in SnapshotsRead) Action {
	j := r.Journal
	earlier := plan.IndexSnapshots(j.Snapshots)
	j.Snapshots = append(j.Snapshots, in.Snapshots...)
	r.sentCounts[""] += len(in.Snapshots) // progress, but of no phase's budget
	if j.Phase == journal.Applying {
		if differences := plan.FindDrift(r.upcoming, earlier, plan.IndexSnapshots(j.Snapshots)); len(differences) > 0 {
			r.enterPreviewing(plan.Cause{Kind: plan.DataChanged, Message: "the data has changed while the plan was applied", Differences: differences})
			return r.continuePhase()
		}
	}
	if in.Stop != nil {
		return r.pause(in.Stop)
	}
	return r.afterRead()
}
