package journal

import (
	"errors"

	"github.com/codemode-lambda/codemode/shared/plan"
)

// Part is what one step changed.
type Part struct {
	Start    *Start   `json:"start,omitzero"` // in the first part
	Position Position `json:"position"`
	// Turns follow the first TurnOffset turns of the earlier parts, and Snapshots the first SnapshotOffset snapshots.
	TurnOffset     int             `json:"turn_offset,omitzero"`
	Turns          []Turn          `json:"turns,omitempty"`
	SnapshotOffset int             `json:"snapshot_offset,omitzero"`
	Snapshots      []plan.Snapshot `json:"snapshots,omitempty"`
	Writes         []Write         `json:"writes,omitempty"`
	Reversals      []plan.Reversal `json:"reversals,omitempty"`
	Script         *[]Turn         `json:"script,omitzero"` // nil if it is unchanged
}

// storedLengths says how much of a journal is in the parts of earlier steps.
type storedLengths struct {
	turns, writes, snapshots, reversals int
	hasStart, hasScript                 bool
}

// ErrInconsistent is the error for parts that do not form a journal.
var ErrInconsistent = errors.New("the journal's parts do not fit together")

// Assemble joins the parts of a run's steps, in order. It does not modify them.
func Assemble(parts []*Part) (*Journal, error) {
	if len(parts) == 0 || parts[0].Start == nil {
		return nil, ErrInconsistent
	}
	turnCount, writeCount := 0, 0
	for _, part := range parts {
		turnCount, writeCount = turnCount+len(part.Turns), writeCount+len(part.Writes)
	}
	// The capacity includes the next step's, or its first append would copy all the others.
	j := &Journal{Start: *parts[0].Start, Turns: make([]Turn, 0, turnCount*5/4), Writes: make([]Write, 0, writeCount*5/4)}
	for _, part := range parts {
		if uint(part.TurnOffset) > uint(len(j.Turns)) || uint(part.SnapshotOffset) > uint(len(j.Snapshots)) {
			return nil, ErrInconsistent
		}
		j.Position = part.Position
		j.Turns = append(j.Turns[:part.TurnOffset], part.Turns...)
		j.Snapshots = append(j.Snapshots[:part.SnapshotOffset], part.Snapshots...)
		j.Writes, j.Reversals = append(j.Writes, part.Writes...), append(j.Reversals, part.Reversals...)
		if part.Script != nil {
			j.Script = *part.Script
		}
	}
	j.Pending = append([]*Entry(nil), j.Pending...)
	j.stored = storedLengths{len(j.Turns), len(j.Writes), len(j.Snapshots), len(j.Reversals), true, true}
	return j, nil
}

// NewPart returns what has changed since the journal was assembled.
func (j *Journal) NewPart() *Part {
	stored := j.stored
	part := &Part{
		Position: j.Position, TurnOffset: stored.turns, Turns: j.Turns[stored.turns:], SnapshotOffset: stored.snapshots, Snapshots: j.Snapshots[stored.snapshots:],
		Writes: j.NewWrites(), Reversals: j.Reversals[stored.reversals:],
	}
	if !stored.hasStart {
		part.Start = &j.Start
	}
	if !stored.hasScript {
		part.Script = &j.Script
	}
	return part
}

// NewWrites returns the writes that were sent since the journal was assembled.
func (j *Journal) NewWrites() []Write { return j.Writes[j.stored.writes:] }

// HasNewTurns reports whether the program has been given a turn since the journal was assembled.
func (j *Journal) HasNewTurns() bool { return len(j.Turns) > j.stored.turns }
