package compile

import (
	"regexp"
	"regexp/syntax"
	"strings"
)

var (
	// A pattern written as a JavaScript literal, slashes and all, would match nothing that was meant.
	regexLiteral = regexp.MustCompile(`^/(?:\^.*/[a-z]*|.*\$/[a-z]*|.*/[gimsu]+|[\[(\\].*/)$`)
	// What the two syntaxes read differently: surrogate pairs, [^], [] and Java's intersections.
	untranslatable = regexp.MustCompile(`(?i)\\ud[89a-f]|(?:^|[^\\])\[\^?\]|&&\[`)
	patternToken   = regexp.MustCompile(`(?s)\\u[0-9A-Fa-f]{4}|\\u\{[0-9A-Fa-f]+\}|\\.|\[:[a-z]+:\]|[\[\]]`)
)

// ecmaSpaces are those that \s matches in ECMA-262 and not in Go.
const ecmaSpaces = `\v\p{Z}\x{FEFF}`

// translatePattern gives an ECMA-262 pattern in the syntax of Go's regexp, whose time is linear.
// It gives "" for one that has no such form, as with lookahead.
func translatePattern(pattern string) string {
	if regexLiteral.MatchString(pattern) || untranslatable.MatchString(pattern) {
		return ""
	}
	inClass := false
	translated := patternToken.ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case token == "[" || token == "]":
			inClass = token == "["
		case token == `\s` && inClass:
			return `\s` + ecmaSpaces
		case token == `\s`:
			return `[\s` + ecmaSpaces + `]`
		case strings.HasPrefix(token, `\u`) && len(token) > 2:
			return `\x{` + strings.Trim(token[2:], "{}") + `}`
		}
		return token
	})
	if _, err := syntax.Parse(translated, syntax.Perl); err != nil {
		return ""
	}
	return translated
}
