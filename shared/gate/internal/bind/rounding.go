package bind

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// This file refuses what would reach the API with another meaning than it was given with.

var position = regexp.MustCompile(`\[\d*\]`)

// checkBrackets refuses a name in brackets that the field's style would write without them, as "tag[]" or
// "geo[lat]". The contract or the caller is wrong, and many servers read the two spellings differently.
func (f field) checkBrackets(names []string, v value.Value) error {
	if names == nil {
		return nil
	}
	first, written := "", map[string]bool{}
	err := f.pairs(v, func(p pair) error {
		if first == "" {
			first = p.name
		}
		name := position.ReplaceAllString(p.name, "[]")
		for i, c := range name {
			if c == ']' {
				written[name[:i+1]] = true
			}
		}
		return nil
	})
	for _, name := range names {
		if err == nil && first != "" && !written[position.ReplaceAllString(name, "[]")] {
			return problem("is sent without brackets, as %s, and was given as %s: give it under the name %s. If the API needs the brackets, its owner must declare them",
				validate.Quote(first+"=…"), validate.Quote(name), validate.Quote(f.name))
		}
	}
	return nil // writing reports any other fault
}

// checkItems refuses a list of the query with a hole in it, which would be sent as an empty filter.
func checkItems(v value.Value) error {
	for _, item := range v.Items() {
		if item.Kind() == value.Null {
			return problem("has null or undefined among its items")
		}
	}
	return nil
}

// checkJoined refuses, in a write's query, the lists that servers disagree on once they are joined.
func (f field) checkJoined(list value.Value) error {
	if list.Kind() != value.Array || !f.joins() || f.mediaType != "" {
		return nil
	}
	if list.Len() == 0 {
		return problem("is an empty list, which many servers read as no filter at all: skip the call, or pass '' to send an empty value")
	}
	for _, item := range list.Items() {
		if f.delimiter() == "," && strings.Contains(item.Text(), ",") {
			return problem("has the item %s, which many servers would part at its comma: give the parts as items, or write it in the path's query with %%2C", validate.FormatValue(item))
		}
	}
	return nil
}

// checkOmitted refuses a call that would change everything because its filter came out undefined.
func (c *Binding) checkOmitted() {
	query, method := c.in.Query, c.op.Method
	changesMany := (method == http.MethodPatch || method == http.MethodPut) && !strings.Contains(c.op.Path, "{")
	if query.Kind() != value.Object || query.Len() == 0 || method != http.MethodDelete && !changesMany {
		return
	}
	for name, member := range query.Members() {
		i, _ := c.queryParameter(name)
		if member.Kind() != value.Null && !isOmitted(member, i >= 0 && contract.IsJSON(c.op.Parameters[i].MediaType)) {
			return
		}
	}
	c.report.Add("query", "has no member with a value, so this "+method+" would be sent with no filter: give a value, or leave query out if that is meant")
}

// isOmitted reports whether nothing of a value would be sent. JSON can write null, and a style cannot.
func isOmitted(v value.Value, asJSON bool) bool {
	for _, member := range v.Members() {
		if !isOmitted(member, asJSON) {
			return false
		}
	}
	return v.Kind() == value.Object && (!asJSON || v.Len() > 0) || v.Undefined() || v.Kind() == value.Null && !asJSON
}

// FindRounded gives a run of digits in a path or query that is likely a Number which JavaScript has rounded, or "".
// Some true ids look the same, about 1 in 250 of those with 19 digits, so exact is asked about each.
func FindRounded(text string, exact func(digits string) bool) string {
	const minDigits, maxDigits = 16, 21 // the digits of 2^53, and the most that are printed without an exponent
	if exact == nil || len(text) < minDigits {
		return ""
	}
	for start := 0; start < len(text); start++ {
		if text[start] == '%' {
			start += 2
			continue
		}
		end := start
		for end < len(text) && ('0' <= text[end] && text[end] <= '9' || 'a' <= text[end]|0x20 && text[end]|0x20 <= 'z') {
			end++
		}
		if word := text[start:end]; minDigits <= len(word) && len(word) <= maxDigits {
			if n, err := strconv.ParseFloat(word, 64); err == nil && n >= 1<<53 && strconv.FormatFloat(n, 'f', -1, 64) == word && !exact(word) {
				return word
			}
		}
		start = max(start, end-1)
	}
	return ""
}

// DescribeRounded is the message for what FindRounded found.
func DescribeRounded(digits string) string {
	return "has " + digits + ", which is how JavaScript prints a Number that it rounded beyond 2^53, and is in no response of this run. " +
		"Keep such an id as the BigInt or string that the API gave, and never pass it through Number or parseInt. If these digits are right, write them in the program"
}
