package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/policy"
	"github.com/codemode-lambda/codemode/shared/text"
)

func printRecords(w io.Writer, records []*approval.Record, isDecided bool) {
	header, emptyMessage := "ID\tASKED BY\tEXPIRES\tPLAN", "nothing is waiting"
	if isDecided {
		header, emptyMessage = "ID\tASKED BY\tSTATUS\tPLAN", "no plan has been decided"
	}
	if len(records) == 0 {
		fmt.Fprintln(w, emptyMessage)
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	for _, r := range records {
		state, description := formatTime(r.ExpiresAt), describePlan(r)
		if isDecided {
			state = strings.TrimSuffix(formatStatus(r)+", "+string(r.Outcome), ", ")
		}
		if len(r.Names) > 0 {
			description += ": " + strings.Join(r.Names, ", ")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", escapeInvisible(r.ID), escapeInvisible(formatPerson(r.Name, r.Subject)), escapeInvisible(state), escapeInvisible(description))
	}
	table.Flush()
}

func formatTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }

// formatPerson adds the subject to a name, since users can choose their name at some issuers.
func formatPerson(name, subject string) string {
	if name == "" || name == subject {
		return subject
	}
	return name + " (" + subject + ")"
}

func formatDecision(d approval.Decision) string {
	return "by " + formatPerson(d.DecidedByName, d.DecidedBy) + " at " + formatTime(d.DecidedAt)
}

func formatStatus(r *approval.Record) string {
	if r.DecidedBy == "" {
		return string(r.Status)
	}
	return string(r.Status) + " " + formatDecision(r.Decision)
}

// describePlan says in a few words how much a plan does.
func describePlan(r *approval.Record) string {
	description, deletionCount := text.FormatCount(r.Count, "write"), 0
	for _, operation := range r.Operations {
		if getActionSymbol(operation.Operation) == "-" {
			deletionCount += operation.Count
		}
	}
	if r.IsUndo {
		description = "an undo of " + description
	}
	if deletionCount > 0 {
		description += ", including " + text.FormatCount(deletionCount, "deletion")
	}
	if !r.Complete {
		description += " (incomplete)"
	}
	return description
}

func printDecisions(w io.Writer, view approval.View) {
	printField(w, "Status", formatStatus(&view.Record))
	printField(w, "Reason", view.Reason)
	if view.Status == approval.Approved {
		printField(w, "Outcome", strings.TrimSuffix(string(view.Outcome)+": "+view.OutcomeMessage, ": "))
	}
	for _, rule := range view.Rules {
		printField(w, "Rule", rule.String())
	}
	if len(view.ApprovedBy) > 1 || view.Status != approval.Approved {
		for _, vote := range view.ApprovedBy {
			printField(w, "Approved", formatDecision(vote.Decision))
		}
	}
	printField(w, "Awaiting", strings.Join(policy.ListNames(view.Awaiting), ", "))
	printField(w, "Note", view.CannotApprove)
}

func printSummary(w io.Writer, view approval.View) {
	printDecisions(w, view)
	printField(w, "Asked by", fmt.Sprintf("%s with %s in the workspace %s", formatPerson(view.Name, view.Subject), view.Credential, view.Workspace))
	printField(w, "Run", view.Run)
	printField(w, "Hash", view.PlanHash)
	printField(w, "Data read", formatTime(view.ReadAt))
	printField(w, "Expires", formatTime(view.ExpiresAt))
	printField(w, "Previous", view.PreviousPlan)
	printField(w, "Next", view.NextPlan)
	printField(w, "Cause", view.Cause)
	printFields(w, "Changed", view.Differences)
	printFailures(w, view.Failures)
	if view.Sent > 0 {
		printField(w, "Before it", "the run had already sent "+text.FormatCount(view.Sent, "write"))
	}
	printSkipped(w, view.Skipped)
	printField(w, "Stopped", view.Stopped)
	if view.Divisible && view.Count > 1 {
		printField(w, "Divisible", divisibleNote)
	}
	printField(w, "Plan", describePlan(&view.Record)+formatIrreversible(view.Irreversible))
	for _, operation := range view.Operations {
		printLine(w, fmt.Sprintf("%9d  ", operation.Count), strings.TrimSpace(operation.Operation+"  "+operation.Summary))
	}
}

const writeIndent = "         "

func printApproval(w io.Writer, view approval.View) {
	printSummary(w, view)
	if len(view.Writes) == 0 { // only its record is still stored
		return
	}
	for _, section := range [][2]string{{"Program", view.Program}, {"Result of the preview", formatValue(view.Result)}, {"Logs of the preview", strings.Join(view.Logs, "\n")}} {
		if title, content := section[0], section[1]; content != "" {
			fmt.Fprintf(w, "\n%s\n%s", title, escapeLines(writeIndent+"| ", content))
		}
	}
	fmt.Fprintln(w, "\nWrites, in order")
	for _, write := range view.Writes {
		printWrite(w, write, view.Status == approval.Approved && view.Outcome != plan.Pending)
	}
	if len(view.Writes) > 10 { // the summary has scrolled away
		fmt.Fprintln(w)
		printSummary(w, view)
	}
}

func printWrite(w io.Writer, write approval.Write, hasOutcome bool) {
	request := strings.TrimSpace(write.API+" "+write.Method) + " " + strings.TrimSuffix(write.Path+"?"+write.Query, "?")
	printLine(w, fmt.Sprintf("%5d  ", write.Number), formatWriteTitle(request, write.Name))
	if hasOutcome {
		printLine(w, writeIndent, "outcome: ", formatOutcome(write))
	}
	printWriteNotes(w, writeIndent, write.Unknown, write.Conditional)
	for _, note := range []struct {
		applies bool
		text    string
	}{
		{write.Irreversible, "(cannot be undone)"},
		{write.ByFilter, "(may affect records that are not shown, selected by a filter)"},
		{len(write.Rules) > 0, "(rules: " + strings.Join(write.Rules, ", ") + ")"},
		{write.ChangesTruncated, "(only the start of long values is compared; the body is whole)"},
	} {
		if note.applies {
			printLine(w, writeIndent, note.text)
		}
	}
	printChanges(w, writeIndent, write.Changes)
	fmt.Fprint(w, escapeLines(writeIndent+"- ", formatValue(write.Before)))
	printHeaders(w, writeIndent, write.Headers)
	if write.BodyBase64 != "" {
		printLine(w, writeIndent, "bytes, in base64:")
	}
	fmt.Fprint(w, escapeLines(writeIndent+"| ", cmp.Or(write.Body, write.BodyBase64)))
}

func formatOutcome(write approval.Write) string {
	outcome := string(write.Outcome)
	if write.Status != 0 {
		outcome += fmt.Sprint(" ", write.Status)
	}
	return strings.TrimSuffix(outcome+": "+write.Error, ": ")
}
