package source

import (
	"strings"

	"github.com/dop251/goja/parser"
	"github.com/dop251/goja/token"
	"github.com/evanw/esbuild/pkg/api"
)

// maxRepairs bounds the work, for each repair is another parse.
const maxRepairs = 100

// transpileRepairing turns the shapes that are not a function's body into one. The parser's errors
// say where to look, so text in a string or a comment is never taken for code.
func transpileRepairing(t *text) (*transpiled, *SyntaxError) {
	js, err := transpile(t, api.LoaderTS)
	for i := 0; err != nil && i < maxRepairs && t.repair(err.Offset); i++ {
		js, err = transpile(t, api.LoaderTS)
	}
	if err == nil {
		return js, nil
	}
	// If the program does not parse this way either, the error before stands.
	if wrapped := *t; wrapped.wrapClosingObject() {
		if js, err := transpile(&wrapped, api.LoaderTS); err == nil {
			*t = wrapped
			return js, nil
		}
	}
	return nil, err
}

func (t *text) repair(offset int) bool {
	if offset < 0 || offset >= len(t.code) {
		return false
	}
	if word(t.code[offset:]) == "export" {
		return t.unexport(offset)
	}
	// A function expression with no name cannot start a statement.
	before := strings.TrimRight(t.code[:offset], " \t\r\n*")
	if strings.HasSuffix(before, "function") && (t.code[offset] == '(' || t.code[offset] == '<') && t.exported == "" {
		t.insert(offset, " "+defaultName)
		t.exported = defaultName
		return true
	}
	return false
}

// unexport makes an export a plain declaration.
func (t *text) unexport(offset int) bool {
	rest := skipSpace(t.code[offset+len("export"):])
	switch word(rest) {
	case "":
		end := strings.IndexByte(rest, '}')
		if !strings.HasPrefix(rest, "{") || end < 0 || word(skipSpace(rest[end+1:])) == "from" {
			return false
		}
		for item := range strings.SplitSeq(rest[1:end], ",") {
			if words := strings.Fields(item); len(words) == 3 && words[2] == "default" {
				t.exported = words[0]
			}
		}
		t.blank(offset, len(t.code)-len(rest)+end+1)
	case "default":
		if t.exported != "" {
			return false
		}
		rest = rest[len("default"):]
		t.blank(offset, len(t.code)-len(rest))
		declaration := skipSpace(strings.TrimPrefix(skipSpace(rest), "async "))
		switch first := word(declaration); {
		case first == "function": // with no name it is an error, which the next repair patches
			t.exported = word(strings.TrimLeft(declaration[len(first):], " \t\r\n*"))
		case isIdentifier(first) && endsStatement(declaration[len(first):]):
			t.exported = first
			t.blank(offset, len(t.code)-len(declaration)+len(first))
		default:
			t.insert(offset, "const "+defaultName+" =")
			t.exported = defaultName
		}
	default:
		t.blank(offset, offset+len("export"))
	}
	return true
}

// wrapClosingObject puts parentheses around a closing {a: 1, b: 2}, which would be read as a block.
func (t *text) wrapClosingObject() bool {
	end := len(strings.TrimRight(t.code, " \t\r\n;"))
	if !strings.HasSuffix(t.code[:end], "}") {
		return false
	}
	for offset, depth := end-1, 0; offset >= 0; offset-- {
		switch t.code[offset] {
		case '}':
			depth++
		case '{':
			depth--
		}
		if depth == 0 {
			if before := strings.TrimRight(t.code[:offset], " \t"); before != "" && !strings.ContainsAny(before[len(before)-1:], ";\n}") {
				return false
			}
			t.insert(end, ")")
			t.insert(offset, ";(")
			return true
		}
	}
	return false
}

// explain rewords an error for the program as it was sent.
func (t *text) explain(err *SyntaxError) error {
	if err.Offset < 0 {
		return err
	}
	message, offset := err.Message, min(err.Offset, len(t.code))
	before := strings.TrimRight(t.code[:offset], " \t")
	switch {
	case word(t.code[offset:]) == "import", strings.HasSuffix(before, "import"), strings.HasSuffix(before, "import type"), word(t.code[offset:]) == "export":
		message = "import is not available: a program has no modules. request() is already a global, and is the way to call the API"
	case strings.HasPrefix(message, "'super' keyword"):
		message += "; an async generator cannot use it: call a plain method that does"
	case err.Offset >= len(t.code):
		message = "Unexpected end of the program: its brackets, braces or quotes do not match"
	}
	if message != fenceAdvice && strings.Contains(t.code, fence) {
		message += "; " + fenceAdvice
	}
	return &SyntaxError{message, t.original(offset)}
}

func isIdentifier(word string) bool {
	keyword, _ := token.IsKeyword(word)
	return keyword == 0 && parser.IsIdentifier(word)
}

// endsStatement reports whether nothing, a semicolon or another statement's first word follows.
func endsStatement(rest string) bool {
	next := skipSpace(rest)
	return next == "" || next[0] == ';' || word(next) != "" && strings.Contains(rest[:len(rest)-len(next)], "\n")
}

func skipSpace(text string) string { return strings.TrimLeft(text, " \t\r\n") }
