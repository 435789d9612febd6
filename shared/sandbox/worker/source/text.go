package source

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const fence = "```"

// text is a program under repair. Repairs overwrite where they can, so that offsets hold.
type text struct {
	code     string
	inserted []insertion
	// exported is the name of the default export, if there is one.
	exported string
}

type insertion struct{ offset, size int }

func (t *text) wrapped() string { return opening + t.code + closing }

func (t *text) overwrite(offset int, with string) {
	t.code = t.code[:offset] + with + t.code[offset+len(with):]
}

func (t *text) insert(offset int, more string) {
	t.code = t.code[:offset] + more + t.code[offset:]
	t.inserted = append(slices.Clip(t.inserted), insertion{offset, len(more)})
}

// blank turns a stretch into spaces, but for its line ends.
func (t *text) blank(from, to int) {
	spaces := []byte(t.code[from:to])
	for i, c := range spaces {
		if c != '\n' && c != '\r' {
			spaces[i] = ' '
		}
	}
	t.overwrite(from, string(spaces))
}

// original maps an offset to the program as it was sent. One past the end becomes the end of its last word.
func (t *text) original(offset int) int {
	offset = min(offset, len(strings.TrimRightFunc(t.code, unicode.IsSpace)))
	for _, insertion := range slices.Backward(t.inserted) {
		if offset > insertion.offset {
			offset = max(insertion.offset, offset-insertion.size)
		}
	}
	return offset
}

// unfence takes the program out of a Markdown code block that is the whole text. With words around
// it, or with one end missing, the block may be only a part of what was meant.
func (t *text) unfence() {
	opened := strings.TrimLeft(t.code, " \t\r\n\uFEFF")
	inner := strings.TrimLeft(opened, "`")
	ticks, start := opened[:len(opened)-len(inner)], len(t.code)-len(inner)
	inner, closed := strings.CutSuffix(strings.TrimRight(inner, " \t\r\n"), ticks)
	if len(ticks) < len(fence) || !closed {
		return
	}
	t.blank(start+len(inner), len(t.code))
	language := word(inner)
	onItsOwnLine := strings.IndexAny(strings.TrimLeft(inner[len(language):], " \t"), "\r\n") == 0
	if onItsOwnLine || slices.Contains([]string{"js", "javascript", "ts", "typescript"}, strings.ToLower(language)) {
		start += len(language)
	}
	t.blank(0, start)
}

func (t *text) dropShebang() {
	if rest := strings.TrimLeft(t.code, " \t\r\n\uFEFF"); strings.HasPrefix(rest, "#!") {
		t.overwrite(len(t.code)-len(rest), "//")
	}
}

// word gives the identifier or keyword that text starts with.
func word(text string) string {
	end := 0
	for end < len(text) && isWordByte(text[end]) {
		end++
	}
	return text[:end]
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= utf8.RuneSelf || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
}

// lineStarts yields the offset of each line, as JavaScript divides them.
func lineStarts(code string) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for start := 0; yield(start); {
			end := strings.IndexAny(code[start:], "\n\r\u2028\u2029")
			if end < 0 {
				return
			}
			_, size := utf8.DecodeRuneInString(code[start+end:])
			if strings.HasPrefix(code[start+end:], "\r\n") {
				size = 2
			}
			start += end + size
		}
	}
}

// lineStart gives the offset of a line, counted from 1.
func lineStart(code string, line int) int {
	for start := range lineStarts(code) {
		if line--; line <= 0 {
			return start
		}
	}
	return len(code)
}
