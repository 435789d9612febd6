package execute

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/policy"
	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/value"
)

// A plan stays within maxPlanBytes, which leaves room for the rest of an answer of 8 KB.
const maxPlanBytes, maxResultBytes, maxSkippedBytes = 6800, 1200, 2000

// PlanSummary is a plan as an agent sees it. It stays short however many writes there are.
type PlanSummary struct {
	Count    int    `json:"count"`
	Complete bool   `json:"complete"`
	Stopped  string `json:"stopped,omitzero"`
	// Irreversible counts the writes that an undo cannot reverse.
	Irreversible int `json:"irreversible"`
	// Rules are the names of the first rules that send the plan for approval.
	Rules []string `json:"rules,omitempty"`
	// Differences and Failures say why the previous plan did not suffice. After a failure the plan is Divisible.
	Differences []string       `json:"differences,omitempty"`
	Failures    []plan.Failure `json:"failures,omitempty"`
	Divisible   bool           `json:"divisible,omitzero"`
	Writes      []PlannedWrite `json:"writes"`
	Skipped     []SkippedWrite `json:"skipped,omitempty"`
	Result      jsontext.Value `json:"result,omitzero"`
}

// PlannedWrite is a write of a plan. With a Count it stands for many that go to one operation and change the same fields.
type PlannedWrite struct {
	Request     string            `json:"request"`
	Name        string            `json:"name,omitzero"`
	Changes     jsontext.Value    `json:"changes,omitzero"`
	Unknown     string            `json:"unknown,omitzero"`
	Conditional bool              `json:"conditional,omitzero"`
	Headers     map[string]string `json:"headers,omitempty"`
	Body        jsontext.Value    `json:"body,omitzero"`

	Count    int            `json:"count,omitzero"`
	Fields   *[]string      `json:"fields,omitzero"`
	Examples []PlannedWrite `json:"examples,omitempty"`
	// Names are those of the group's first targets.
	Names []string `json:"names,omitempty"`
}

// SkippedWrite is a write that an undo does not reverse. With a Count it stands for that many more.
type SkippedWrite struct {
	plan.Skipped
	Count int `json:"count,omitzero"`
}

// detail is how much of a plan is shown: groups of up to maxListed are listed one by one, and each part of a write is cut to maxBytes.
type detail struct{ maxListed, exampleCount, maxBytes int }

var details = []detail{{maxListed, 3, 4000}, {maxListed, 3, 300}, {3, 2, 200}, {1, 1, 100}, {1, 0, 60}}

func summarizePlan(p *plan.Plan) *PlanSummary {
	const maxCauses, maxCauseBytes, maxRules = 5, 240, 10
	summary := &PlanSummary{
		Count: len(p.Writes), Complete: p.Stopped == "", Stopped: p.Stopped, Irreversible: p.CountIrreversible(), Divisible: len(p.Cause.Failures) > 0,
		Rules:  policy.ListNames(p.Rules[:min(len(p.Rules), maxRules)]),
		Writes: []PlannedWrite{}, Skipped: summarizeSkipped(p.Skipped), Result: truncateJSON(p.Result, maxResultBytes),
	}
	for i, difference := range p.Cause.Differences {
		if i < maxCauses || i == len(p.Cause.Differences)-1 {
			summary.Differences = append(summary.Differences, text.Truncate(difference, maxCauseBytes))
		}
	}
	for _, failure := range p.Cause.Failures[:min(len(p.Cause.Failures), 3)] {
		summary.Failures = append(summary.Failures, plan.Failure{Request: text.Truncate(failure.Request, maxCauseBytes/2), Status: failure.Status, Message: text.Truncate(failure.Message, maxCauseBytes/2)})
	}
	byteBudget := max(maxPlanBytes-measureJSON(summary), 500)
	groups := summary.addWrites(p.Writes, byteBudget)
	summary.addNames(groups, byteBudget-measureJSON(summary.Writes))
	return summary
}

// getGroupKey returns what the writes of one group have in common.
func getGroupKey(w *plan.Write) [2]string {
	fields := "?" + w.Effect.Unknown
	if w.Effect.Diff != nil {
		fields = strings.Join(slices.Sorted(slices.Values(w.ListFields())), "\n") + strconv.FormatBool(w.Effect.Unknown != "")
	}
	return [2]string{w.Operation, fields}
}

// addWrites lists the writes in the greatest detail that fits, and returns the group of each entry.
func (s *PlanSummary) addWrites(writes []plan.Write, byteBudget int) (groups [][]*plan.Write) {
	for _, d := range details {
		s.Writes, groups = []PlannedWrite{}, groupItems(writes, d.maxListed, getGroupKey)
		size := 0
		for i := 0; i < len(groups) && size <= byteBudget; i++ {
			s.Writes = append(s.Writes, summarizeGroup(groups[i], d))
			size += measureJSON(s.Writes[i]) + 1
		}
		if size <= byteBudget {
			return groups
		}
	}
	const restBytes = 60
	for len(s.Writes) > 0 && measureJSON(s.Writes) > byteBudget-restBytes {
		s.Writes = s.Writes[:len(s.Writes)-1]
	}
	rest := PlannedWrite{Request: "other writes"}
	for _, group := range groups[len(s.Writes):] {
		rest.Count += len(group)
	}
	groups, s.Writes = groups[:len(s.Writes)], append(s.Writes, rest)
	return groups
}

// addNames shares out byteBudget among the names of the groups.
func (s *PlanSummary) addNames(groups [][]*plan.Write, byteBudget int) {
	const memberBytes = len(`,"names":[]`)
	for row, hasMore := 0, true; hasMore; row++ {
		hasMore = false
		for i, group := range groups {
			if len(group) == 1 || row >= len(group) || group[row].Effect.Name == "" {
				hasMore = hasMore || row < len(group)
				continue
			}
			name := text.Truncate(group[row].Effect.Name, 60)
			byteBudget -= measureJSON(name) + 1
			if len(s.Writes[i].Names) == 0 {
				byteBudget -= memberBytes
			}
			if byteBudget < 0 {
				return
			}
			s.Writes[i].Names, hasMore = append(s.Writes[i].Names, name), true
		}
	}
}

func summarizeGroup(group []*plan.Write, d detail) PlannedWrite {
	first := group[0]
	if len(group) == 1 {
		return summarizeWrite(first, d.maxBytes)
	}
	entry := PlannedWrite{Request: first.Operation, Count: len(group), Unknown: first.Effect.Unknown}
	if first.Effect.Diff != nil {
		const maxFields = 20
		fields := first.ListFields()
		entry.Fields = new(append([]string{}, fields[:min(len(fields), maxFields)]...))
	}
	for _, w := range group[:min(d.exampleCount, len(group))] {
		entry.Examples = append(entry.Examples, summarizeWrite(w, d.maxBytes))
	}
	return entry
}

// summarizeWrite shows a planned write, with each of its parts cut to maxBytes. Where space is short, the changes stand for the body.
func summarizeWrite(w *plan.Write, maxBytes int) PlannedWrite {
	entry := PlannedWrite{
		Request: text.Truncate(w.Show(w.Request.String()), max(maxBytes, maxTargetBytes)), Name: w.Effect.Name, Unknown: w.Effect.Unknown,
		Changes: truncateJSON(w.FormatChanges(maxBytes), 3*maxBytes), Conditional: w.Conditional, Headers: map[string]string{},
	}
	for name, values := range w.Request.Header {
		if name != "Accept" && name != "Content-Type" {
			entry.Headers[name] = text.Truncate(w.Show(strings.Join(values, ", ")), maxBytes)
		}
	}
	const smallBodyBytes = 200
	if w.Input.Kind() != value.Absent && (entry.Changes == nil || len(w.Request.Body) <= smallBodyBytes && maxBytes == details[0].maxBytes) {
		entry.Body = truncateJSON(w.ShowValue(w.Input).AppendJSON(nil), maxBytes)
	}
	return entry
}

// truncateJSON returns encoded, or a string with its start if it is longer than maxBytes.
func truncateJSON(encoded jsontext.Value, maxBytes int) jsontext.Value {
	if len(encoded) <= maxBytes {
		return encoded
	}
	return value.AppendQuoted(nil, text.Truncate(string(encoded), maxBytes))
}

// summarizeSkipped names skipped writes while there is room, those with rare reasons first.
func summarizeSkipped(skipped []plan.Skipped) (entries []SkippedWrite) {
	counts := map[string]int{}
	for _, s := range skipped {
		counts[s.Reason]++
	}
	skipped = slices.SortedStableFunc(slices.Values(skipped), func(a, b plan.Skipped) int { return cmp.Compare(counts[a.Reason], counts[b.Reason]) })
	for i, size := 0, 0; i < len(skipped); i++ {
		entry := SkippedWrite{Request: skipped[i].Request, Reason: text.Truncate(skipped[i].Reason, 300)}
		size += measureJSON(entry)
		if size > maxSkippedBytes {
			rest := plan.Skipped{Request: "other writes", Reason: "there is no room to name each"}
			if counts[entry.Reason] >= len(skipped)-i {
				rest.Reason = entry.Reason
			}
			return append(entries, SkippedWrite{rest, len(skipped) - i})
		}
		entries = append(entries, entry)
	}
	return entries
}
