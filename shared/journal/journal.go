// Package journal records what a program was given, so that a later step can run it again to the same point.
//
// A worker's run is determined by its program, its seed and its turns. Each step stores only what it added, as a Part.
// The JSON names here are the stored format: see storage.Format.
package journal

import (
	"crypto/sha256"
	"encoding/base64"
	"iter"
	"slices"
	"time"

	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/sandbox"
)

// Journal is a run so far.
type Journal struct {
	Start
	Position
	Turns  []Turn
	Writes []Write
	// Script is the order and timing of an earlier pass's turns, without their replies. The next pass follows it.
	Script []Turn
	// Snapshots are those read for the current plan. A later one replaces an earlier one of the same target.
	Snapshots []plan.Snapshot
	// Reversals are how to undo each planned write that succeeded.
	Reversals []plan.Reversal

	stored storedLengths
}

// Start is how a run was requested.
type Start struct {
	Code string    `json:"code"`
	Seed string    `json:"seed"`
	Time time.Time `json:"time"`
	// Concurrency is the number of calls that the program may have open. A replay depends on it, so a run keeps its own.
	Concurrency int `json:"concurrency,omitzero"`
	// Again skips the check for a duplicate.
	Again bool `json:"again,omitzero"`
	// Undo is the token of the run that this run reverses, or "".
	Undo string `json:"undo,omitzero"`
}

// Turn is what a program was given at once.
type Turn struct {
	Time    time.Time     `json:"time"`
	Waited  time.Duration `json:"waited_ns,omitzero"`
	Expire  bool          `json:"expire,omitzero"`
	Entries []*Entry      `json:"entries,omitempty"`
}

// Kind says where an Entry's reply came from.
type Kind string

// The kinds of entry. The replies of the last two are placeholders, which are not stored but generated again.
const (
	Read          Kind = "read"
	SentWrite     Kind = "write"
	Refusal       Kind = "refusal"
	DeferredWrite Kind = "deferred_write"
	DeferredRead  Kind = "deferred_read" // a read whose request holds a placeholder
)

// IsDeferred reports whether the call was answered with a placeholder.
func (k Kind) IsDeferred() bool { return k == DeferredWrite || k == DeferredRead }

// Entry is the reply to one call.
type Entry struct {
	Seq   int           `json:"seq"`
	Hash  string        `json:"hash,omitzero"`
	Kind  Kind          `json:"kind,omitzero"`
	Reply sandbox.Reply `json:"reply,omitzero"`
	// Tentative marks a call made after a preview's first deferred write. It is made again when the plan is applied.
	Tentative bool `json:"tentative,omitzero"`
	// Attempt is set for a write of a plan.
	Attempt *plan.Attempt `json:"attempt,omitzero"`
}

// HashCall identifies the options of a call.
func HashCall(call sandbox.Call) string {
	sum := sha256.Sum256([]byte(call.Options.Encoded()))
	return base64.RawStdEncoding.EncodeToString(sum[:15])
}

// Entries yields every entry, delivered or pending.
func (j *Journal) Entries() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for _, turns := range [][]Turn{j.Turns, {{Entries: j.Pending}}} {
			for _, turn := range turns {
				for _, entry := range turn.Entries {
					if !yield(entry) {
						return
					}
				}
			}
		}
	}
}

// Replies yields the reply of every entry.
func (j *Journal) Replies(yield func(*sandbox.Reply) bool) {
	for entry := range j.Entries() {
		if !yield(&entry.Reply) {
			return
		}
	}
}

// FindFirstTentativeTurn returns the index of the first turn with a tentative entry, or the number of turns.
func (j *Journal) FindFirstTentativeTurn() int {
	index := slices.IndexFunc(j.Turns, func(turn Turn) bool {
		return slices.ContainsFunc(turn.Entries, func(entry *Entry) bool { return entry.Tentative })
	})
	if index < 0 {
		return len(j.Turns)
	}
	return index
}

// CountFinalTurns returns the number of leading turns that cannot be repeated, because a write was sent after them.
func (j *Journal) CountFinalTurns() int {
	if slices.ContainsFunc(j.Pending, IsSentWrite) {
		return len(j.Turns)
	}
	for i, turn := range slices.Backward(j.Turns) {
		if slices.ContainsFunc(turn.Entries, IsSentWrite) {
			return i + 1
		}
	}
	return 0
}

// IsSentWrite reports whether entry is the reply to a write that was sent.
func IsSentWrite(entry *Entry) bool { return entry.Kind == SentWrite }

// Rewind moves the turns from index turnCount on into the Script. Their entries that satisfy retain become pending again.
func (j *Journal) Rewind(turnCount int, retain func(*Entry) bool) {
	var script []Turn
	var entries []*Entry
	for _, turn := range j.Turns[turnCount:] {
		entries = append(entries, turn.Entries...)
		order := make([]*Entry, len(turn.Entries))
		for i, entry := range turn.Entries {
			order[i] = &Entry{Seq: entry.Seq}
		}
		turn.Entries = order
		script = append(script, turn)
	}
	j.Pending = slices.DeleteFunc(append(entries, j.Pending...), func(entry *Entry) bool { return !retain(entry) })
	j.Turns, j.stored.turns = slices.Clip(j.Turns[:turnCount]), min(j.stored.turns, turnCount)
	j.SetScript(script)
}

// SetScript replaces the Script, and starts at its first turn.
func (j *Journal) SetScript(script []Turn) {
	j.Script, j.ScriptIndex, j.stored.hasScript = script, 0, false
}

// ClearSnapshots discards the Snapshots.
func (j *Journal) ClearSnapshots() { j.Snapshots, j.stored.snapshots = nil, 0 }
