package inspect

import (
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/text"
)

// primitive writes a value that is not an object.
func (p *printer) primitive(value goja.Value) string {
	switch value := value.(type) {
	case goja.String:
		return p.text(value)
	case *goja.Symbol:
		return "Symbol(" + value.String() + ")"
	}
	if goja.IsBigInt(value) {
		return value.String() + "n"
	}
	return formatNumber(value)
}

func formatNumber(value goja.Value) string {
	if goja.IsNumber(value) && value.ToFloat() == 0 && math.Signbit(value.ToFloat()) {
		return "-0"
	}
	return value.String()
}

// text quotes a string. One that is too long for a line is broken after each of its own line ends.
func (p *printer) text(out goja.String) string {
	length, trailer := min(out.Length(), maxTextLength), ""
	if more := out.Length() - length; more > 0 {
		trailer = "... " + text.FormatCount(more, "more character")
	}
	breaks := length > 16 && length > p.lineWidth-p.indent-4
	var lines []string
	start := 0
	for i := 0; breaks && i < length-1; i++ {
		if out.CharAt(i) == '\n' {
			lines, start = append(lines, quote(out.Substring(start, i+1))), i+1
		}
	}
	lines = append(lines, quote(out.Substring(start, length)))
	return strings.Join(lines, " +\n"+strings.Repeat(" ", p.indent+2)) + trailer
}

// quote uses the first kind of quotation mark that needs no escaping.
func quote(text goja.String) string {
	plain, mark := text.String(), '\''
	if strings.Contains(plain, "'") {
		if !strings.Contains(plain, `"`) {
			mark = '"'
		} else if !strings.Contains(plain, "`") && !strings.Contains(plain, "${") {
			mark = '`'
		}
	}
	var quoted strings.Builder
	quoted.WriteRune(mark)
	for i, length := 0, text.Length(); i < length; i++ {
		c := rune(text.CharAt(i))
		if utf16.IsSurrogate(c) && i+1 < length {
			if whole := utf16.DecodeRune(c, rune(text.CharAt(i+1))); whole != unicode.ReplacementChar {
				c = whole
				i++
			}
		}
		switch short := strings.IndexRune("\b\t\n\f\r", c); {
		case short >= 0:
			quoted.WriteString(`\` + "btnfr"[short:short+1])
		case c == mark || c == '\\':
			quoted.WriteString(`\` + string(c))
		case unicode.IsControl(c):
			fmt.Fprintf(&quoted, `\x%02X`, c)
		case utf16.IsSurrogate(c):
			fmt.Fprintf(&quoted, `\u%04x`, c)
		default:
			quoted.WriteRune(c)
		}
	}
	quoted.WriteRune(mark)
	return quoted.String()
}

// key writes a property's name, in quotes unless it is a plain word.
func (p *printer) key(key goja.Value) string {
	text, ok := key.(goja.String)
	if !ok {
		return p.primitive(key)
	}
	name := text.String()
	if name == "__proto__" {
		return "['__proto__']"
	}
	isOdd := func(c rune) bool {
		return c != '_' && (c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c))
	}
	if name == "" || unicode.IsDigit(rune(name[0])) || strings.ContainsFunc(name, isOdd) {
		return quote(text)
	}
	return name
}
