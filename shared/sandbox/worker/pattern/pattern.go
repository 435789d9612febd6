// Package pattern respells regular expressions that goja's engine would match wrongly.
//
// Without the u flag an emoji is two surrogates. The engine passes a pattern's text and its character
// classes through UTF-8, in which every surrogate becomes U+FFFD, so /a😀/i and /[🚀🐛]/ match nothing.
package pattern

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

// The engine takes two classes for one if they differ only in their surrogates. So each gains one of
// these noncharacters, which Unicode keeps out of text.
const firstMark, marks = 0xFDD0, 32

// Patch puts each surrogate, and each class that has one, in a lookahead, where the engine does not
// search for it as text. It is false if the pattern, given in UTF-16, needs no change.
func Patch(units []uint16, flags string) (patched string, changed bool) {
	if strings.Contains(flags, "u") {
		return "", false
	}
	var out, class strings.Builder
	classes, classHasSurrogate := 0, false
	for len(units) > 0 {
		text, surrogate, size := next(units)
		units, changed = units[size:], changed || surrogate
		switch inClass := class.Len() > 0; {
		case inClass && text == "]" && classHasSurrogate:
			fmt.Fprintf(&out, `(?:(?=%s\u%04x])[^])`, class.String(), firstMark+classes%marks)
			class.Reset()
			classes, classHasSurrogate = classes+1, false
		case inClass && text == "]":
			out.WriteString(class.String() + text)
			class.Reset()
		case inClass && text == "-" && len(units) > 0 && units[0] == ']': // it must not start a range up to the mark
			class.WriteString(`\-`)
		case inClass, text == "[":
			class.WriteString(text)
			classHasSurrogate = classHasSurrogate || surrogate
		case surrogate:
			fmt.Fprintf(&out, `(?:(?=%s)[^])`, text)
		default:
			out.WriteString(text)
		}
	}
	return out.String() + class.String(), changed
}

// next reads one character, with its backslash if it has one. A surrogate is returned as \uXXXX.
func next(units []uint16) (text string, surrogate bool, size int) {
	const escapeSize = len(`\uXXXX`)
	size = 1
	if units[0] == '\\' && len(units) > 1 {
		size = 2
	}
	unit := units[size-1]
	if size == 2 && unit == 'u' && len(units) >= escapeSize {
		if n, err := strconv.ParseUint(string(utf16.Decode(units[2:escapeSize])), 16, 16); err == nil {
			unit, size = uint16(n), escapeSize
		}
	}
	if utf16.IsSurrogate(rune(unit)) {
		return fmt.Sprintf(`\u%04x`, unit), true, size
	}
	return string(utf16.Decode(units[:size])), false, size
}
