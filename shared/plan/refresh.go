package plan

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/codemode-lambda/codemode/shared/text"
)

// Refresh is the result of comparing a plan with a second preview of its program.
type Refresh struct {
	// Dropped are the indexes of the planned writes that the program no longer makes.
	Dropped []int
	// Differences is empty if the plan may be applied.
	Differences []string
}

// maxDifferences is the number of differences that are named.
const maxDifferences = 10

// Compare checks a plan against a second preview, whose writes have been described with snapshots.
func Compare(p *Plan, fresh *Preview, snapshots Snapshots) Refresh {
	a := alignPlan(p, fresh)
	refresh := Refresh{Dropped: a.listUnmatched(len(p.Writes))}
	var differences []string
	for i, counterpart := range a.indexes {
		if w := &p.Writes[i]; counterpart >= 0 && w.Target != nil {
			differences = appendDrift(differences, w, fresh.Writes[counterpart].Effect, snapshots)
		}
	}
	switch {
	case a.matchedCount < len(fresh.Writes) && (p.Stopped == "" || a.nextIndex < len(p.Writes)):
		var unmatched []Write
		for _, index := range refresh.Dropped {
			unmatched = append(unmatched, p.Writes[index])
		}
		differences = append(differences, explainMismatch(unmatched, fresh.Writes[a.matchedCount:], snapshots)...)
	case !p.Divisible && len(fresh.Writes) > 0:
		for _, index := range refresh.Dropped {
			differences = append(differences, p.Writes[index].Label()+": the program no longer makes this write")
		}
	}
	if len(differences) == 0 && slices.ContainsFunc(fresh.Writes, func(w Write) bool { return w.ByFilter }) {
		differences = compareOutput(p, &fresh.Plan)
	}
	refresh.Differences = limitDifferences(differences)
	return refresh
}

// alignPlan matches the writes of a second preview with the planned ones. A divisible plan also matches them in
// another order, since an unsorted list may change its order between two reads.
func alignPlan(p *Plan, fresh *Preview) alignment {
	ordered := align(p.Writes, fresh)
	if p.Divisible && ordered.matchedCount < len(fresh.Writes) {
		if unordered := alignByPath(p.Writes, fresh); unordered.matchedCount > ordered.matchedCount {
			return unordered
		}
	}
	return ordered
}

func appendDrift(differences []string, w *Write, current Effect, snapshots Snapshots) []string {
	if drift := findDrift(w.Effect, current, snapshots[w.Target.Key()]); drift != "" {
		return append(differences, w.Label()+": "+drift)
	}
	return differences
}

// explainMismatch names the differences between two lists of writes, of which the first fresh one is not planned.
func explainMismatch(planned, fresh []Write, snapshots Snapshots) (differences []string) {
	byRequest := map[string][]*Write{}
	for i := range planned {
		w := &planned[i]
		byRequest[w.Request.String()] = append(byRequest[w.Request.String()], w)
	}
	for i := range fresh {
		w := &fresh[i]
		candidates := byRequest[w.Request.String()]
		switch {
		case len(candidates) == 0:
			differences = append(differences, w.Label()+": this write was not in the plan")
			continue
		case candidates[0].Hash != w.Hash:
			differences = append(differences, w.Label()+": "+explainBody(candidates[0], w))
		case candidates[0].Target != nil:
			differences = appendDrift(differences, candidates[0], w.Effect, snapshots)
		}
		byRequest[w.Request.String()] = candidates[1:]
	}
	if len(differences) == 0 {
		return []string{fresh[0].Label() + ": the order of the writes has changed"}
	}
	return differences
}

func explainBody(planned, fresh *Write) string {
	changes := diffObjects(nil, planned.ShowValue(planned.Input), fresh.ShowValue(fresh.Input), isAnyMember)
	if len(changes) == 0 {
		return "the request has changed"
	}
	return "in the body, " + describeChanges(changes)
}

// compareOutput compares what a program says of the records that a write by filter affects.
func compareOutput(shown, fresh *Plan) []string {
	const reason = "a write selects its records by a filter, and the program's "
	shownJSON, freshJSON := slices.Concat(shown.Result, shown.UnshownResult), slices.Concat(fresh.Result, fresh.UnshownResult)
	shownResult, freshResult := parseResult(shownJSON), parseResult(freshJSON)
	if !bytes.Equal(shownJSON, freshJSON) && !matchesMasked(shownResult, freshResult) {
		return []string{fmt.Sprintf(reason+"result was %s and is now %s", describeValue(shownResult), describeValue(freshResult))}
	}
	if !slices.EqualFunc(shown.Logs, fresh.Logs, matchesMaskedText) {
		return []string{reason + "logs have changed"}
	}
	return nil
}

// FindDrift compares the targets of writes between two sets of snapshots.
func FindDrift(writes []Write, earlier, current Snapshots) (differences []string) {
	writes = slices.Clone(writes)
	Describe(writes, earlier)
	tracked := newRecords(current)
	for i := range writes {
		if w := &writes[i]; w.Target != nil {
			differences = appendDrift(differences, w, tracked.describe(w), current)
		}
	}
	return limitDifferences(differences)
}

func limitDifferences(differences []string) []string {
	if len(differences) <= maxDifferences {
		return differences
	}
	return append(differences[:maxDifferences], "and "+text.FormatCount(len(differences)-maxDifferences, "more difference"))
}
