package plan

import (
	"encoding/json/jsontext"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Effect is what a write does to its target, according to the target's snapshot.
type Effect struct {
	State SnapshotState `json:"state,omitzero"` // "" if no snapshot was read
	Name  string        `json:"name,omitzero"`
	// Unknown says why the target or the changes cannot be shown, or what Diff may lack.
	Unknown string `json:"unknown,omitzero"`
	// Diff is set for a PUT or PATCH, and Before for a DELETE.
	Diff         *Diff       `json:"diff,omitzero"`
	Before       value.Value `json:"before,omitzero"`
	Irreversible bool        `json:"irreversible,omitzero"`
}

// HasBefore reports whether the effect shows a whole record.
func (e Effect) HasBefore() bool { return e.Before.Kind() != value.Absent }

// ListTargets returns the distinct targets of writes, in order.
func ListTargets(writes []Write) (targets []*Target) {
	seen := map[string]bool{}
	for i := range writes {
		if target := writes[i].Target; target != nil && !seen[target.Key()] {
			seen[target.Key()], targets = true, append(targets, target)
		}
	}
	return targets
}

// records tracks targets through a sequence of writes, so that a second write to one is compared with the first's result.
type records struct {
	snapshots Snapshots
	current   map[string]value.Value // by target key
	// applied holds, by target key, the diffs of earlier steps' writes. get applies them when it parses a snapshot.
	applied map[string][]*Diff
}

func newRecords(snapshots Snapshots) records {
	return records{snapshots, map[string]value.Value{}, map[string][]*Diff{}}
}

// get returns the record of a target, or Absent.
func (r records) get(key string) value.Value {
	if _, isTracked := r.current[key]; !isTracked && r.snapshots[key] != nil {
		record := r.snapshots[key].Record()
		for _, diff := range r.applied[key] {
			record = diff.apply(record)
		}
		r.current[key] = record
	}
	return r.current[key]
}

// describe returns the effect of a write, and applies it to the tracked record.
func (r records) describe(w *Write) Effect {
	isCreation := w.Creates && w.Request.Method == http.MethodPost
	if w.Target == nil {
		return Effect{Irreversible: !isCreation}
	}
	key := w.Target.Key()
	snapshot := r.snapshots[key]
	if snapshot == nil {
		return Effect{Unknown: "the plan has more targets than CODEMODE_MAX_SNAPSHOTS", Irreversible: !isCreation}
	}
	record := r.get(key)
	effect := Effect{State: snapshot.State, Name: extractName(record), Unknown: snapshot.Reason, Irreversible: true}
	switch {
	case w.Target.IsParent:
		effect.Irreversible = !isCreation
	case snapshot.State != Found:
		effect.Irreversible = snapshot.State != Missing || !w.Creates
	case w.Request.Method == http.MethodDelete:
		effect.Before = record
	default:
		effect.Diff = diffWrite(w, record)
		if effect.Diff == nil {
			effect.Unknown = "the body cannot be compared with the target"
			break
		}
		effect.Unknown, effect.Irreversible = explainUncertainty(w, effect.Diff), lacksOldValue(w, effect.Diff)
		r.current[key] = effect.Diff.apply(record)
	}
	return effect
}

// explainUncertainty says how the API may apply a write otherwise than its diff shows, or returns "".
func explainUncertainty(w *Write, d *Diff) string {
	const maxFields = 5
	var fields []string
	for _, change := range d.Omitted[:min(len(d.Omitted), maxFields)] {
		fields = append(fields, text.Truncate(change.Field(), 80))
	}
	if len(d.Omitted) > maxFields {
		fields = append(fields, text.FormatCount(len(d.Omitted)-maxFields, "more field"))
	}
	switch {
	case len(fields) > 0:
		return "if the API replaces nested objects instead of merging them, this also erases " + strings.Join(fields, ", ")
	case getMediaType(w.Request) == strategicPatch && slices.ContainsFunc(d.Changes, func(c Change) bool { return c.To.Kind() == value.Array }):
		return "a strategic merge patch may merge a list, and so keep the items and fields that it omits"
	default:
		return ""
	}
}

// lacksOldValue reports whether a write changes a field whose old value is masked, or is never returned.
func lacksOldValue(w *Write, d *Diff) bool {
	return slices.ContainsFunc(d.Changes, func(c Change) bool {
		return hasMask(c.From) || c.From.Kind() == value.Absent && w.Target.isListed(w.Target.WriteOnly, d.getBodyPath(c))
	})
}

// Describe sets the Effect of each write.
func Describe(writes []Write, snapshots Snapshots) {
	tracked := newRecords(snapshots)
	for i := range writes {
		w := &writes[i]
		w.Effect = tracked.describe(w)
		// Deleting a created record also reverses the writes to it.
		if slices.ContainsFunc(w.References, func(r Reference) bool {
			creator := &writes[r.Write]
			return creator.Creates && strings.HasPrefix(w.Request.Path, strings.TrimSuffix(creator.Request.Path, "/")+"/"+r.Placeholder)
		}) {
			w.Effect.Irreversible = false
		}
	}
}

// findDrift says how the target of a write differs between two effects, or returns "". snapshot is the one behind current.
func findDrift(shown, current Effect, snapshot *Snapshot) string {
	switch {
	case shown.State == "" || shown.State == Unreadable || shown.State == Missing && (current.State == Missing || current.State == ""):
		return "" // no data was shown
	case shown.State == Missing && current.State == Found:
		return "the target now exists"
	case current.State != Found:
		return current.Unknown
	case shown.HasBefore():
		return describeChanges(snapshot.listEdits(shown.Before, current.Before))
	case shown.Diff == nil:
		return ""
	case current.Diff == nil:
		return current.Unknown
	}
	return describeChanges(slices.DeleteFunc(listChangedSources(shown.Diff, current.Diff), func(c Change) bool { return slices.Contains(snapshot.Volatile, c.Field()) }))
}

// listChangedSources returns, for each field whose old value differs between two diffs of one write, both old values.
// A field that a diff lacks already had the value that the write sets.
func listChangedSources(shown, current *Diff) (changes []Change) {
	shownChanges, currentChanges := splitNewObjects(shown.Changes), splitNewObjects(current.Changes)
	shownByPath, currentByPath := indexChanges(shownChanges), indexChanges(currentChanges)
	for _, change := range currentChanges {
		before, wasShown := shownByPath[getPathKey(change.Path)]
		if !wasShown {
			before.From = change.To
		}
		if !isSameState(change.From, before.From, change.To) {
			changes = append(changes, Change{change.Path, before.From, change.From})
		}
	}
	for _, change := range shownChanges {
		if _, isCurrent := currentByPath[getPathKey(change.Path)]; !isCurrent && !isEquivalent(change.From, change.To) {
			changes = append(changes, change)
		}
	}
	// The plan has not warned that the write may erase a member which is new.
	shownOmitted := indexChanges(shown.Omitted)
	for _, change := range current.Omitted {
		if _, wasShown := shownOmitted[getPathKey(change.Path)]; !wasShown {
			changes = append(changes, Change{Path: change.Path, To: change.From})
		}
	}
	return changes
}

// splitNewObjects replaces each change that creates an object with one change for each of its members.
func splitNewObjects(changes []Change) (split []Change) {
	for _, change := range changes {
		if !isEmpty(change.From) || len(listMembers(change.To)) == 0 {
			split = append(split, change)
			continue
		}
		for name, member := range change.To.Members() {
			split = append(split, splitNewObjects([]Change{{Path: appendName(change.Path, name), To: member}})...)
		}
	}
	return split
}

func getPathKey(path []string) string { return fmt.Sprintf("%q", path) }

func indexChanges(changes []Change) map[string]Change {
	byPath := make(map[string]Change, len(changes))
	for _, change := range changes {
		byPath[getPathKey(change.Path)] = change
	}
	return byPath
}

func describeChanges(changes []Change) string {
	const maxFields = 3
	var parts []string
	for _, change := range changes[:min(len(changes), maxFields)] {
		parts = append(parts, fmt.Sprintf("%s was %s and is now %s", text.Truncate(change.Field(), 80), describeValue(change.From), describeValue(change.To)))
	}
	if len(changes) > maxFields {
		parts = append(parts, text.FormatCount(len(changes)-maxFields, "more field")+" changed")
	}
	return strings.Join(parts, ", ")
}

// Label names a write in a message.
func (w *Write) Label() string {
	label := text.Truncate(w.Show(w.Request.String()), 200)
	if w.Effect.Name != "" {
		label += fmt.Sprintf(" (%s)", w.Effect.Name)
	}
	return label
}

// ListFields returns the dotted names of the fields that a write changes.
func (w *Write) ListFields() (fields []string) {
	for i := 0; w.Effect.Diff != nil && i < len(w.Effect.Diff.Changes); i++ {
		fields = append(fields, w.Show(w.Effect.Diff.Changes[i].Field()))
	}
	return fields
}

// FormatChanges returns a write's changes as {"status": {"from": "active", "to": "stopped"}}, or nil if they are not
// known. Where that takes more than maxBytes, long values become a string that holds their start.
func (w *Write) FormatChanges(maxBytes int) jsontext.Value {
	if w.Effect.Diff == nil {
		return nil
	}
	const minValueBytes = 40
	encoded := w.formatChanges(math.MaxInt)
	if len(encoded) > maxBytes {
		encoded = w.formatChanges(max(maxBytes/(2*len(w.Effect.Diff.Changes)), minValueBytes))
	}
	return encoded
}

func (w *Write) formatChanges(maxValueBytes int) jsontext.Value {
	truncate := func(v value.Value) value.Value {
		if len(v.Encoded()) <= maxValueBytes {
			return v
		} else if v.Kind() == value.String {
			return value.NewString(text.Truncate(v.Text(), maxValueBytes))
		} else if encoded := v.String(); len(encoded) > maxValueBytes {
			return value.NewString(text.Truncate(encoded, maxValueBytes))
		}
		return v
	}
	var members []value.Member
	isUsed := map[string]bool{}
	for i, field := range w.ListFields() {
		for isUsed[field] { // a member named "a.b" beside a nested one
			field += "'"
		}
		isUsed[field] = true
		change := w.Effect.Diff.Changes[i]
		members = append(members, value.Member{Key: field, Value: value.NewObject(
			value.Member{Key: "from", Value: truncate(change.From)}, value.Member{Key: "to", Value: truncate(w.ShowValue(change.To))})})
	}
	return value.NewObject(members...).AppendJSON(nil)
}
