package compile

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// This file finds the path parameters that demand a slash, and gives their contract.Parameter.Segments.

var (
	segmentsForm = regexp.MustCompile(`^(?:[\w.:@~-]+|\*\*?)(?:/(?:[\w.:@~-]+|\*\*?))+$`)
	plainSegment = regexp.MustCompile(`^[\w:@~-][\w.:@~-]*$`)
)

// templatesOf reads Google's {name=shelves/*} in a path key.
func templatesOf(key string) (templates map[string]string) {
	if !strings.Contains(key, "=") {
		return nil
	}
	templates = map[string]string{}
	for _, written := range placeholder.FindAllString(key, -1) {
		if name, form, _ := strings.Cut(written[1:len(written)-1], "="); segmentsForm.MatchString(form) {
			templates[name] = form
		}
	}
	return templates
}

// segmentsOf reads a parameter's pattern. It gives "" unless every value that matches has a slash.
func (c *compiler) segmentsOf(parameter *yaml.Node) string {
	schema, _ := c.files.follow(get(parameter, "schema"))
	pattern := text(nearest("pattern", schema, parameter))
	if !strings.Contains(pattern, "/") {
		return ""
	}
	parsed, err := syntax.Parse(translatePattern(pattern), syntax.Perl)
	if err != nil {
		return ""
	}
	segments := segmentsIn(parsed)
	if len(segments) < 2 || slices.Contains(segments, "") {
		return ""
	}
	for i, segment := range segments {
		if !plainSegment.MatchString(segment) && segment != "**" {
			segments[i] = "*"
		}
	}
	return strings.Join(segments, "/")
}

// segmentsIn parts what an expression matches at the slashes that it always has. Each part is its text
// where that is fixed, "**" where it may hold further slashes, and otherwise "*".
func segmentsIn(re *syntax.Regexp) []string {
	switch re.Op {
	case syntax.OpLiteral:
		parts := strings.Split(string(re.Rune), "/")
		for i, part := range parts {
			if part != "" && (re.Flags&syntax.FoldCase != 0 || strings.Contains(part, "*")) {
				parts[i] = "*"
			}
		}
		return parts
	case syntax.OpEmptyMatch, syntax.OpBeginText, syntax.OpEndText, syntax.OpBeginLine, syntax.OpEndLine:
		return []string{""}
	case syntax.OpCapture:
		return segmentsIn(re.Sub[0])
	case syntax.OpConcat:
		all := []string{""}
		for _, sub := range re.Sub {
			next := segmentsIn(sub)
			all[len(all)-1] = joinParts(all[len(all)-1], next[0])
			all = append(all, next[1:]...)
		}
		return all
	case syntax.OpAlternate:
		all := segmentsIn(re.Sub[0])
		for _, sub := range re.Sub[1:] {
			all = either(all, segmentsIn(sub))
		}
		return all
	default:
		if mayMatchSlash(re) {
			return []string{"**"}
		}
		return []string{"*"}
	}
}

func joinParts(a, b string) string {
	switch {
	case a == "**" || b == "**":
		return "**"
	case a == "*" || b == "*":
		return "*"
	default:
		return a + b
	}
}

// either gives parts that cover both a and b.
func either(a, b []string) []string {
	if len(a) != len(b) {
		return slices.Repeat([]string{"**"}, min(len(a), len(b), 2))
	}
	for i := range a {
		if a[i] != b[i] {
			a[i] = joinParts(joinParts(a[i], b[i]), "*")
		}
	}
	return a
}

func mayMatchSlash(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return true
	case syntax.OpLiteral:
		return slices.Contains(re.Rune, '/')
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(re.Rune, 2) {
			if bounds[0] <= '/' && '/' <= bounds[1] {
				return true
			}
		}
	}
	return slices.ContainsFunc(re.Sub, mayMatchSlash)
}
