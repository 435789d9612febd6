package main

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
)

// isInvisible reports whether a terminal would obey a character, reorder text for it, or show it as nothing or as a space.
func isInvisible(r rune) bool {
	const brailleBlank = '\u2800'
	return !unicode.IsPrint(r) || r == brailleBlank || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// escapeInvisible makes text from an agent or an API safe to print on one line.
// It escapes as JSON does, so JSON stays the same value.
func escapeInvisible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if !isInvisible(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// escapeLines is escapeInvisible for text of several lines. With a margin before each, none can pass for the command's own.
func escapeLines(margin, text string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, cell := range cells {
			cells[i] = escapeInvisible(cell)
		}
		out.WriteString(margin + strings.Join(cells, "\t") + "\n")
	}
	return out.String()
}

// quoteForShell makes text one word for a shell.
func quoteForShell(text string) string {
	if regexp.MustCompile(`^[\w./:-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(escapeInvisible(text), "'", `'\''`) + "'"
}
