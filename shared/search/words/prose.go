package words

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/text"
)

// ExtractProse gives about the first limit bytes of a description as one line, without its HTML tags and link targets.
func ExtractProse(text string, limit int) string {
	var line strings.Builder
	line.Grow(min(len(text), limit+utf8.UTFMax))
	for spaced := false; text != "" && line.Len() <= limit; {
		r, size := utf8.DecodeRuneInString(text)
		switch n := measureMarkup(text); {
		case n > 0:
			size, spaced = n, spaced || strings.HasPrefix(text, "<p") || strings.HasPrefix(text, "<br") || strings.HasPrefix(text, "<li")
		case unicode.IsSpace(r) || unicode.IsControl(r):
			spaced = true
		default:
			if spaced && line.Len() > 0 {
				line.WriteByte(' ')
			}
			line.WriteRune(r)
			spaced = false
		}
		text = text[size:]
	}
	return CollapseLines(html.UnescapeString(line.String()))
}

// measureMarkup measures the tag, or the part of a Markdown link, that text starts with.
func measureMarkup(text string) int {
	const maxBytes = 400
	prefix := text[:min(len(text), maxBytes)]
	switch text[0] {
	case '<':
		name := strings.TrimPrefix(prefix[1:], "/")
		switch name[:max(strings.IndexAny(name, " />"), 0)] {
		case "a", "b", "br", "code", "div", "em", "i", "li", "ol", "p", "pre", "span", "strong", "ul":
			return strings.IndexByte(prefix, '>') + 1
		}
	case '[':
		if end := strings.IndexByte(prefix, ']'); end > 0 && strings.HasPrefix(prefix[end:], "](") {
			return 1
		}
	case ']':
		if strings.HasPrefix(prefix, "](") {
			return strings.IndexByte(prefix, ')') + 1
		}
	}
	return 0
}

// CollapseLines replaces whatever could start a line with a space, so that a contract's text cannot pose as a hit.
func CollapseLines(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\u2028' || r == '\u2029' {
			return ' '
		}
		return r
	}, text)
}

// ExtractSentence gives the first sentence of a description, as Prose does, in at most limit bytes.
func ExtractSentence(s string, limit int) string {
	s, _, _ = strings.Cut(strings.TrimSpace(s), "\n\n")
	s = ExtractProse(s, limit)
	s, _, _ = strings.Cut(s, "。")
	for from := 0; ; {
		i := strings.Index(s[from:], ". ")
		if i < 0 {
			return text.Truncate(strings.TrimSuffix(s, "."), limit)
		}
		from += i + 1
		if end := from - 1; end < 2 || s[end-2] != '.' { // not "e.g. "
			return text.Truncate(s[:end], limit)
		}
	}
}

// Title gives an operation's summary, or what stands in for one.
func Title(summary, description string) string {
	const maxBytes = 140
	if title := ExtractProse(summary, maxBytes); title != "" {
		return text.Truncate(title, maxBytes)
	}
	return ExtractSentence(description, maxBytes)
}
