package main

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/plan"
)

// printLine prints one line, which may hold text from an agent or an API.
func printLine(w io.Writer, indent string, parts ...string) {
	fmt.Fprint(w, indent)
	for _, part := range parts {
		fmt.Fprint(w, escapeInvisible(part))
	}
	fmt.Fprintln(w)
}

// getActionSymbol returns - for a request that deletes, ~ for one that updates, and + for any other. request is "[API] METHOD PATH".
func getActionSymbol(request string) string {
	prefix, _, _ := strings.Cut(request, " /")
	switch prefix[strings.LastIndex(prefix, " ")+1:] {
	case "DELETE":
		return "-"
	case "PUT", "PATCH":
		return "~"
	default:
		return "+"
	}
}

// formatWriteTitle returns the first line of a write, such as `~ PATCH /issues/7  "Fix the build"`.
func formatWriteTitle(request, name string) string {
	title := getActionSymbol(request) + " " + request
	if name != "" {
		title += fmt.Sprintf("  %q", name)
	}
	return title
}

func printHeaders(w io.Writer, indent string, headers map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		printLine(w, indent, name, ": ", headers[name])
	}
}

func printFailures(w io.Writer, failures []plan.Failure) {
	for _, failure := range failures {
		status := "no status"
		if failure.Status != 0 {
			status = fmt.Sprint(failure.Status)
		}
		printField(w, "Failed", strings.TrimSuffix(failure.Request+" ("+status+"): "+failure.Message, ": "))
	}
}

// printField prints a labeled line of a summary, unless value is empty.
func printField(w io.Writer, label, value string) {
	if value != "" {
		printLine(w, fmt.Sprintf("%-11s", label), value)
	}
}

func printFields(w io.Writer, label string, values []string) {
	for _, value := range values {
		printField(w, label, value)
	}
}

// fieldChange is a member of a write's changes. From is absent for a new field, and To for one that is omitted or removed.
type fieldChange struct {
	From jsontext.Value `json:"from"`
	To   jsontext.Value `json:"to"`
}

// printChanges prints each field of changes, in order. A summary's changes may be a string with their start.
func printChanges(w io.Writer, indent string, changes jsontext.Value) {
	switch {
	case changes == nil:
		return
	case changes.Kind() != '{':
		printLine(w, indent+"~ ", string(changes))
		return
	case string(changes) == "{}":
		printLine(w, indent, "(no change)")
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(changes), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() == '"' {
		var field string
		var change fieldChange
		if err = json.UnmarshalDecode(decoder, &field); err == nil {
			err = json.UnmarshalDecode(decoder, &change)
		}
		change.print(w, indent, field)
	}
}

func (c fieldChange) print(w io.Writer, indent, field string) {
	const maxInlineBytes = 100
	before, after := formatValue(c.From), formatValue(c.To)
	switch {
	case len(c.From)+len(c.To) > maxInlineBytes || c.From.Kind() == '"' && strings.Contains(before, "\n") || c.To.Kind() == '"' && strings.Contains(after, "\n"):
		printLine(w, indent, "~ ", field, ":")
		fmt.Fprint(w, escapeLines(indent+"    - ", before), escapeLines(indent+"    + ", after))
	case c.From == nil:
		printLine(w, indent, "+ ", field, ": ", string(c.To))
	case c.To == nil:
		printLine(w, indent, "- ", field, ": ", string(c.From))
	default:
		printLine(w, indent, "~ ", field, ": ", string(c.From), " -> ", string(c.To))
	}
}

// formatValue indents JSON, and gives a string its line breaks. Numbers keep their digits.
func formatValue(value jsontext.Value) string {
	if text, err := jsontext.AppendUnquote(nil, value); err == nil {
		return `"` + string(text) + `"`
	}
	return indentJSON(string(value))
}

// indentJSON returns source as it is if it is not JSON.
func indentJSON(source string) string {
	value := jsontext.Value(source)
	_ = value.Indent(jsontext.WithIndent("  "))
	return string(value)
}
