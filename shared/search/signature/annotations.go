package signature

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/pagination"
	"github.com/codemode-lambda/codemode/shared/search/words"
	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/text/spelling"
	"github.com/codemode-lambda/codemode/shared/value"
)

// maxTextBytes bounds a name, value or pattern from the contract.
const maxTextBytes = 400

func truncate(s string) string { return words.CollapseLines(text.Truncate(s, maxTextBytes)) }

func formatLiteral(v value.Value) string {
	if v.Kind() == value.String {
		return quote(v.Text())
	}
	return truncate(v.String())
}

// quote writes a JavaScript string on one line.
func quote(s string) string {
	quoted := string(value.AppendQuoted(nil, text.Truncate(s, maxTextBytes)))
	if words.IsASCII(quoted) {
		return quoted
	}
	return strings.NewReplacer("\u0085", `\u0085`, "\u2028", `\u2028`, "\u2029", `\u2029`).Replace(quoted)
}

// key writes a name as an object literal needs it.
func key(name string) string {
	for i, r := range name {
		if r != '_' && r != '$' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return quote(name)
		}
	}
	if name == "" || len(name) > maxTextBytes {
		return quote(name)
	}
	return name
}

func formatComment(text string) string {
	if text == "" {
		return ""
	}
	return " /* " + strings.ReplaceAll(text, "*/", `*\/`) + " */"
}

// formatRemarks is what is said of a field however short the signature.
func (r *renderer) formatRemarks(f *field, s shape) string {
	notes := join(f.remark, ", ", r.formatLimits(s))
	if r.isRequest && f.property && len(s.unions) == 0 && s.IsBareObject() {
		notes = join("or any value", ", ", notes)
	}
	if f.deprecated || s.Deprecated {
		return join("deprecated", ", ", notes)
	}
	return notes
}

// formatLimits describes what validation asks of a value beyond its type. A response needs only its format, and rarely that.
func (r *renderer) formatLimits(s shape) (text string) {
	add := func(note string) { text = join(text, ", ", note) }
	switch s.Format {
	case "int32", "int64", "float", "double", "binary", "string", "int-or-string":
	default:
		if r.isRequest || r.exhaustive || strings.Contains(s.Format, "unix") {
			add(truncate(s.Format))
		}
	}
	if !r.isRequest {
		return text
	}
	if s.Enum.Kind() == value.Absent {
		add(r.formatNumberLimits(s))
		add(r.formatTextLimits(s))
	}
	add(formatRange(s.ItemCount, " items"))
	add(formatRange(s.PropertyCount, " keys"))
	if s.UniqueItems && r.exhaustive {
		add("unique")
	}
	for _, union := range s.unions {
		if choice := r.formatChoice(union); choice != "" {
			add("needs " + truncate(choice))
		}
	}
	if kind := s.Default.Kind(); kind != value.Absent && kind != value.Null && (r.maxDescriptionBytes > 0 || r.exhaustive) {
		if defaultText := formatLiteral(s.Default); len(defaultText) <= 40 || r.exhaustive {
			add("default " + defaultText)
		}
	}
	return text
}

func (r *renderer) formatNumberLimits(s shape) (text string) {
	if s.Minimum != "" && s.Maximum != "" && !strings.HasPrefix(s.Minimum, "-") {
		text = s.Minimum + "-" + s.Maximum
	} else {
		text = join(formatBound(">= ", s.Minimum), ", ", formatBound("<= ", s.Maximum))
	}
	text = join(text, ", ", join(formatBound("> ", s.ExclusiveMinimum), ", ", formatBound("< ", s.ExclusiveMaximum)))
	return truncate(join(text, ", ", formatBound("multiple of ", s.MultipleOf)))
}

func (r *renderer) formatTextLimits(s shape) string {
	length := s.Length
	if !r.exhaustive {
		// No one reaches a limit this long by chance, or means to send an empty text.
		if length.Max >= 1000 {
			length.Max, length.HasMax = 0, false
		}
		if length.Min == 1 && !length.HasMax || s.Pattern != "" && length.Min == length.Max {
			length = contract.Range{}
		}
	}
	text := formatRange(length, " chars")
	switch {
	case s.Pattern == "", s.Format != "" && len(s.Pattern) > 40 && !r.exhaustive: // the format says it better
		return text
	case len(s.Pattern) <= 60 || r.exhaustive:
		return join(text, ", ", "matches "+truncate(s.Pattern))
	default:
		r.truncationCount++
		return join(text, ", ", "pattern in "+r.formatName(s))
	}
}

func formatBound(sign, number string) string {
	if number == "" {
		return ""
	}
	return sign + number
}

func formatRange(n contract.Range, unit string) string {
	switch {
	case n.HasMax && n.Min == n.Max:
		return strconv.Itoa(n.Max) + unit
	case n.HasMax && n.Min > 0:
		return strconv.Itoa(n.Min) + "-" + strconv.Itoa(n.Max) + unit
	case n.HasMax:
		return "<= " + strconv.Itoa(n.Max) + unit
	case n.Min > 0:
		return ">= " + strconv.Itoa(n.Min) + unit
	default:
		return ""
	}
}

// formatDescription gives the start of a field's description, unless it says little more than the field's name and type.
func (r *renderer) formatDescription(f *field, s shape) string {
	if f.name == "id" || r.maxDescriptionBytes < longDescriptionBytes && (s.Enum.Kind() != value.Absent || pagination.IsParameter(f.name)) {
		return ""
	}
	if text := words.ExtractSentence(cmp.Or(f.description, s.Description), r.maxDescriptionBytes); countNewWords(text, f.name) >= 2 {
		return text
	}
	return ""
}

// countNewWords counts the words of a description that a name or title does not have.
func countNewWords(text, name string) (count int) {
	name = spelling.Fold(name)
	for word := range words.Split(text) {
		if (len(word) > 3 || !words.IsASCII(word) || word[0] <= '9') && !strings.Contains(name, words.Singular(word)) && !strings.Contains(stopWords, word) {
			count++
		}
	}
	return count
}

// longDescriptionBytes is the length from which descriptions are shown even for enums and paging parameters.
const longDescriptionBytes = 100

// stopWords are what descriptions add to a name without saying more.
const stopWords = "unique identifier identifies this that which with from optional required whether specified given object resource value string number name"
