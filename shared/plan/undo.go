package plan

import (
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/value"
)

// Undo is the reversals of a run's writes, last first.
type Undo struct {
	Reversals []Reversal `json:"reversals"`
}

// Skipped is a write that an undo does not reverse, or not all of.
type Skipped struct {
	Request string `json:"request"`
	Reason  string `json:"reason"`
}

// NewUndo orders a run's reversals, and leaves out the writes without a reverse that went to a record which the run
// created, since deleting that reverses them too. unobserved lists the reversals that need ObserveRead.
func NewUndo(reversals []Reversal) (undo *Undo, unobserved []*Reversal) {
	undo = &Undo{}
	creators := map[string]int{} // indexes of undo.Reversals, by the API and the path of what they created
	for _, r := range reversals {
		isCovered := false
		for prefix := r.Request.Path; prefix != ""; prefix = prefix[:max(strings.LastIndexByte(prefix, '/'), 0)] {
			if index, isCreated := creators[r.Request.API+prefix]; isCreated {
				undo.Reversals[index].isRevised, isCovered = true, true
			}
		}
		if r.Deletion != nil {
			creators[r.Deletion.API+strings.TrimSuffix(r.Deletion.Path, "/")] = len(undo.Reversals)
		}
		changedNothing := r.Diff != nil && len(r.Diff.Changes)+len(r.Diff.Omitted) == 0
		if !changedNothing && (!isCovered || r.Reason == "") {
			undo.Reversals = append(undo.Reversals, r)
		}
	}
	slices.Reverse(undo.Reversals)
	return undo, undo.listUnobserved()
}

// listUnobserved returns the reversals that need a read, less those whose fields a later write of the run has changed.
func (u *Undo) listUnobserved() (unobserved []*Reversal) {
	lastWriters := map[[2]string]int{} // by target key and top-level member
	for i := range u.Reversals {
		r, isLast := &u.Reversals[i], true
		if r.Diff != nil {
			for _, change := range slices.Concat(r.Diff.Changes, r.Diff.Omitted) {
				key := [2]string{r.Target.Key(), getPathKey(change.Path[:min(len(change.Path), 1)])}
				if _, isWritten := lastWriters[key]; !isWritten {
					lastWriters[key] = i
				}
				isLast = isLast && lastWriters[key] == i
			}
		}
		if r.NeedsRead && isLast {
			unobserved = append(unobserved, r)
		}
	}
	return unobserved
}

// ListTargets returns the targets that Resolve needs snapshots of.
func (u *Undo) ListTargets() []*Target {
	writes := make([]Write, len(u.Reversals))
	for i, r := range u.Reversals {
		writes[i].Target = r.Target
	}
	return ListTargets(writes)
}

// ReverseWrite is what to send for one Reversal.
type ReverseWrite struct {
	Request *Request // nil if nothing is to be sent
	Body    value.Value
	// Skipped says what is not reversed, and why. It is "" if all is.
	Skipped string
}

// Resolve returns the reverse write for each reversal, given the current state of its target.
func (u *Undo) Resolve(snapshots Snapshots) []ReverseWrite {
	tracked, writes := newRecords(snapshots), make([]ReverseWrite, len(u.Reversals))
	for i := range u.Reversals {
		r := &u.Reversals[i]
		if r.Reason != "" {
			writes[i].Skipped = r.Reason
			continue
		}
		key := r.Target.Key()
		switch snapshot := snapshots[key]; {
		case snapshot == nil:
			writes[i].Skipped = "the undo has more targets than CODEMODE_MAX_SNAPSHOTS"
		case snapshot.State != Found:
			writes[i].Skipped = snapshot.Reason
		case r.Deletion != nil:
			writes[i] = r.resolveDeletion(snapshot, tracked.get(key))
		default:
			writes[i], tracked.current[key] = r.resolveRestore(tracked.get(key))
		}
	}
	return writes
}

// resolveDeletion deletes a created record if it is as the run left it.
func (r *Reversal) resolveDeletion(snapshot *Snapshot, record value.Value) ReverseWrite {
	current, created := alignRecords(record, r.Created)
	if !sharesMember(current, created) {
		return ReverseWrite{Skipped: "the response to the write does not show whether this record is the one that it created"}
	}
	edits := slices.DeleteFunc(snapshot.listEdits(created, current), func(c Change) bool { return isZero(c.From) && isZero(c.To) })
	if len(edits) > 0 {
		return ReverseWrite{Skipped: "it has changed since: " + describeChanges(edits)}
	}
	return ReverseWrite{Request: r.Deletion}
}
