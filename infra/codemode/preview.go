package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/codemode-lambda/codemode/shared/execute"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/text"
)

// printPlan prints the plan in an answer of execute as a diff.
func printPlan(w io.Writer, p *execute.PlanSummary) {
	for _, write := range p.Writes {
		if write.Count == 0 {
			printPlannedWrite(w, "  ", write)
		} else {
			printWriteGroup(w, write)
		}
		fmt.Fprintln(w)
	}
	printField(w, "Plan", text.FormatCount(p.Count, "write")+formatIrreversible(p.Irreversible))
	if !p.Complete {
		printField(w, "Incomplete", "the program may make more writes: "+p.Stopped)
	}
	printField(w, "Rules", strings.Join(p.Rules, ", "))
	printFields(w, "Changed", p.Differences)
	printFailures(w, p.Failures)
	if p.Divisible {
		printField(w, "Divisible", divisibleNote)
	}
	var skipped []plan.Skipped
	for _, entry := range p.Skipped {
		if entry.Count > 0 {
			entry.Request = fmt.Sprint(entry.Count, " ", entry.Request)
		}
		skipped = append(skipped, entry.Skipped)
	}
	printSkipped(w, skipped)
	if string(p.Result) != "null" {
		printField(w, "Result", string(p.Result))
	}
}

// printSkipped prints each reason once, above the writes that an undo skips for it.
func printSkipped(w io.Writer, skipped []plan.Skipped) {
	var reasons []string
	requestsByReason := map[string][]string{}
	for _, write := range skipped {
		if requestsByReason[write.Reason] == nil {
			reasons = append(reasons, write.Reason)
		}
		requestsByReason[write.Reason] = append(requestsByReason[write.Reason], write.Request)
	}
	for _, reason := range reasons {
		printField(w, "Not undone", reason)
		for _, request := range requestsByReason[reason] {
			printField(w, "", "  "+request)
		}
	}
}

const (
	divisibleNote   = "any part of the plan may be sent, even after a write fails"
	conditionalNote = "(sent only for some responses to earlier writes)"
)

func formatIrreversible(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("; %d cannot be undone", count)
}

func printPlannedWrite(w io.Writer, indent string, write execute.PlannedWrite) {
	printLine(w, indent, formatWriteTitle(write.Request, write.Name))
	indent += "    "
	printWriteNotes(w, indent, write.Unknown, write.Conditional)
	printHeaders(w, indent, write.Headers)
	printChanges(w, indent, write.Changes)
	if write.Changes == nil {
		fmt.Fprint(w, escapeLines(indent+"+ ", formatValue(write.Body)))
	}
}

func printWriteNotes(w io.Writer, indent, unknownReason string, isConditional bool) {
	if unknownReason != "" {
		printLine(w, indent, "(unknown: ", unknownReason, ")")
	}
	if isConditional {
		printLine(w, indent, conditionalNote)
	}
}

func printWriteGroup(w io.Writer, group execute.PlannedWrite) {
	const indent, maxNames = "      ", 10
	description := text.FormatCount(group.Count, "write")
	switch {
	case group.Fields == nil:
	case len(*group.Fields) == 0:
		description += " that change nothing"
	default:
		description += " that change " + strings.Join(*group.Fields, ", ")
	}
	printLine(w, "  ", formatWriteTitle(group.Request, ""), "  (", description, ")")
	if len(group.Examples) == 0 {
		printWriteNotes(w, indent, group.Unknown, false)
	}
	namedExampleCount := 0
	for _, example := range group.Examples {
		printPlannedWrite(w, indent, example)
		if example.Name != "" {
			namedExampleCount++
		}
	}
	rest := fmt.Sprintf("... and %d more", group.Count-len(group.Examples))
	if names := group.Names[min(namedExampleCount, len(group.Names)):]; len(names) > 0 {
		rest += ", including " + strings.Join(names[:min(len(names), maxNames)], ", ")
	}
	if len(group.Examples) < group.Count {
		printLine(w, indent, rest)
	}
}
