package search

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/rank"
	"github.com/codemode-lambda/codemode/shared/search/signature"
	"github.com/codemode-lambda/codemode/shared/search/words"
	"github.com/codemode-lambda/codemode/shared/text"
)

const (
	truncationHint = "To see what was cut, pass its #name as operation.\n"
	// targetAnswerBytes is the target size of an answer, and briefHitBytes is the typical size of a brief hit.
	targetAnswerBytes, briefHitBytes = 2800, 200
	// maxPathBytes keeps a heading well inside an answer.
	maxPathBytes = 1000
)

// selectDetail returns the byte budgets of the hit at index. isBest marks the best hit of some part of the query.
func selectDetail(index int, isBest bool) signature.Detail {
	switch {
	case index == 0:
		return signature.Detail{InputBytes: 1250, ResponseBytes: 560, MaxBytes: 3800, MaxFieldDescriptionBytes: 80, MaxDescriptionBytes: 160}
	case isBest:
		return signature.Detail{InputBytes: 650, ResponseBytes: 350, MaxBytes: 2000, MaxFieldDescriptionBytes: 60}
	case index == 1:
		return signature.Detail{InputBytes: 240, ResponseBytes: 120, MaxBytes: 1200}
	case index < DefaultLimit:
		return signature.Detail{InputBytes: 110, ResponseBytes: 30, MaxBytes: 700}
	default:
		return signature.Detail{MaxBytes: 400}
	}
}

// formatHits writes operations in at most maxBytes.
func (c catalog) formatHits(ids []rank.Ref, ranking rank.Ranking, maxBytes int) string {
	headings := make([]string, len(ids))
	workspace := c.formatWorkspaces(ids)
	remainingBytes := maxBytes - len(workspace) - len(truncationHint)
	for i, id := range ids {
		v := c[id.Source]
		headings[i] = v.formatHeading(v.Index.Operation(id.ID))
		if len(headings[i]) > remainingBytes {
			ids = ids[:i]
			break
		}
		remainingBytes -= len(headings[i])
	}
	var text strings.Builder
	text.Grow(3 << 10)
	anyTruncated := false
	for i, id := range ids {
		v := c[id.Source]
		d := selectDetail(i, slices.Contains(ranking.BestHits, id))
		// Unused bytes of targetAnswerBytes go to the later hits.
		if spareBytes := targetAnswerBytes - (maxBytes - remainingBytes) - briefHitBytes*(len(ids)-i); spareBytes > 0 && i > 0 {
			d.InputBytes, d.ResponseBytes = d.InputBytes+spareBytes/4, d.ResponseBytes+spareBytes/3
		}
		d.Focus, d.MaxBytes = findFocusWords(ranking.Words[id.Source], headings[i]), min(d.MaxBytes, remainingBytes/min(len(ids)-i, 2))
		d.Supplied = v.supplied()
		lines, truncated := v.signatures.Format(v.Index.Operation(id.ID), d)
		if i == 0 {
			lines += v.formatLookups(id.ID)
		}
		text.WriteString(headings[i])
		if len(lines) <= remainingBytes {
			text.WriteString(lines)
			remainingBytes, anyTruncated = remainingBytes-len(lines), anyTruncated || truncated
		}
	}
	text.WriteString(workspace)
	if anyTruncated {
		text.WriteString(truncationHint)
	}
	return text.String()
}

// findFocusWords gives the words that a heading does not account for, and that may therefore name a field.
func findFocusWords(queryWords []string, heading string) []string {
	heading = strings.ToLower(heading)
	return slices.DeleteFunc(slices.Clone(queryWords), func(word string) bool { return strings.Contains(heading, word) })
}

// formatRoute gives "POST /refunds", or "billing POST /refunds" in a named API.
func (v view) formatRoute(route contract.Route) string {
	return strings.TrimSpace(v.Name + " " + words.CollapseLines(text.Truncate(route.String(), maxPathBytes)))
}

func (v view) formatHeading(op *contract.Operation) string {
	out := v.formatRoute(op.Route)
	title := words.Title(op.Summary, op.Description)
	if title == "" {
		title = words.CollapseLines(text.Truncate(op.Name, 100))
	}
	if title != "" {
		out += "  " + title
	}
	if op.Rule.Write {
		out += "  [writes]"
	} else if op.Method != http.MethodGet && op.Method != http.MethodHead {
		out += "  [only reads]"
	}
	if v.caller.NeedsApproval(op.Rule) {
		out += "  [needs approval]"
	}
	if len(op.Rule.RuleNames) > 0 {
		out += "  [rules: " + text.Truncate(strings.Join(op.Rule.RuleNames, ", "), 120) + "]"
	}
	if op.Deprecated {
		out += "  [deprecated]"
	}
	return out + "\n"
}

// formatLookups names the reads that supply the ids of an operation.
func (v view) formatLookups(id contract.OperationID) string {
	const maxLookups = 2
	var inputs, sources []string
	for lookup := range v.table.Lookups(id) {
		if len(inputs) < maxLookups && !slices.Contains(inputs, lookup.Input) && v.isAllowed(lookup.Operation) {
			inputs = append(inputs, lookup.Input)
			sources = append(sources, lookup.Input+" with "+v.formatRoute(v.Index.Route(lookup.Operation)))
		}
	}
	if len(sources) == 0 {
		return ""
	}
	return "  find " + words.CollapseLines(text.Truncate(strings.Join(sources, ", "), 400)) + "\n"
}

// formatWorkspaces gives the distinct workspace lines of the operations' APIs, in at most a quarter of an answer.
func (c catalog) formatWorkspaces(refs []rank.Ref) (lines string) {
	for source, v := range c {
		var ids []contract.OperationID
		for _, ref := range refs {
			if ref.Source == source {
				ids = append(ids, ref.ID)
			}
		}
		if len(ids) == 0 {
			continue
		}
		if line := v.formatWorkspace(ids...); !strings.Contains(lines, line) && len(lines)+len(line) <= MaxAnswerBytes/4 {
			lines += line
		}
	}
	return lines
}

// formatWorkspace states the required value of the workspace parameters that the operations have, or of all when none is given.
func (v view) formatWorkspace(ids ...contract.OperationID) string {
	names := slices.DeleteFunc(slices.Clone(v.Index.Info().WorkspaceParameters), func(name string) bool {
		return len(ids) > 0 && !slices.ContainsFunc(ids, func(id contract.OperationID) bool {
			op := v.Index.Operation(id)
			return !op.Shared && slices.ContainsFunc(op.Parameters, func(p contract.Parameter) bool { return p.Name == name })
		})
	})
	if len(names) == 0 {
		return ""
	}
	label := "Your workspace: "
	if v.Name != "" {
		label = "Your workspace in " + v.Name + ": "
	}
	return label + words.CollapseLines(text.Truncate(strings.Join(names, " and "), 100)+" must be "+strconv.Quote(text.Truncate(v.caller.Workspace, 300))) + ".\n"
}
