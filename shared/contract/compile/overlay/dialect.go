package overlay

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/registry"
	"github.com/theory/jsonpath/spec"
)

// This file has the syntax beyond RFC 9535 that overlays use: @~ for the key of the current object, and the legacy
// JSONPath that came before the RFC, as in $.paths./users.get[?(@.x-beta == true)].

const (
	keyFunction = "member_key"

	quotedPattern = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`
	regexPattern  = `/(?:[^/\\]|\\.)*/`
	// operandPattern is a path inside a filter, whose names end at an operator.
	operandPattern = `[@$](?:\.[^.\[\]()\s&|=!<>,]*|\[(?:` + quotedPattern + `|[^\]'"?])*\])*`
)

var (
	keyOperator = regexp.MustCompile(quotedPattern + `|@~`)
	dottedName  = regexp.MustCompile(quotedPattern + `|\.\.?[^.\[]+`)
	// legacyToken is a string, a bracket, or an operand with the regular expression or the literal that it is compared with.
	legacyToken = regexp.MustCompile(quotedPattern + `|[\[\]]|(` + operandPattern + `)(?:\s*=~\s*(` + regexPattern + `)|\s*!=\s*(` + quotedPattern + `|[\w.+-]+))?`)
	nameEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)
)

func replaceKeyOperator(source string) string {
	return keyOperator.ReplaceAllStringFunc(source, func(token string) string {
		if token == "@~" {
			return keyFunction + "(@)"
		}
		return token
	})
}

// replaceRegexFunction makes ^ and $ anchors in a function's pattern, as in other overlay tools. The library reads
// them as literals, so !search(@.summary, '^Public') would select everything.
func replaceRegexFunction(functions *registry.Registry, name, patternFormat string) {
	standard := *functions.Get(name)
	*functions.Get(name) = *spec.Extension(name, spec.FuncLogical, standard.Validate, func(arguments []spec.PathValue) spec.PathValue {
		subject, hasSubject := readArgument(arguments[0]).(string)
		pattern, hasPattern := readArgument(arguments[1]).(string)
		matched, _ := regexp.MatchString(fmt.Sprintf(patternFormat, pattern), subject) // RFC 9535: an invalid pattern matches nothing
		return spec.Logical(hasSubject && hasPattern && matched)
	})
}

// readArgument returns nil for an argument that selected nothing.
func readArgument(argument spec.PathValue) any {
	if selected := spec.ValueFrom(argument); selected != nil {
		return selected.Value()
	}
	return nil
}

func checkKeyArguments(arguments []spec.FuncExprArg) error {
	if len(arguments) != 1 || !arguments[0].ConvertsTo(spec.FuncValue) {
		return errors.New("expected one value")
	}
	return nil
}

func (d *Document) evaluateKey(arguments []spec.PathValue) spec.PathValue {
	if key, ok := d.keys[reflect.ValueOf(readArgument(arguments[0]))]; ok {
		return spec.Value(key)
	}
	return nil
}

// translateLegacyPath rewrites a legacy path in the syntax of RFC 9535.
func translateLegacyPath(source string) string {
	if strings.HasPrefix(source, ".") || strings.HasPrefix(source, "[") {
		source = "$" + source
	} else if !strings.HasPrefix(source, "$") {
		source = "$." + source
	}
	var translated strings.Builder
	for source != "" {
		names, _, _ := strings.Cut(source, "[")
		bracket, length := translateBracket(source[len(names):])
		translated.WriteString(quoteNames(names) + bracket)
		source = source[len(names)+length:]
	}
	return translated.String()
}

// translateBracket translates the bracketed selector that source starts with, and returns its length in source.
func translateBracket(source string) (translated string, length int) {
	depth := 0
	for _, span := range legacyToken.FindAllStringIndex(source, -1) {
		token := source[span[0]:span[1]]
		translated, length = translated+source[length:span[0]]+translateComparison(token), span[1]
		switch token {
		case "[":
			depth++
		case "]":
			depth--
		}
		if depth == 0 {
			return translated, length
		}
	}
	return source, len(source) // unbalanced, which the parser reports
}

func translateComparison(token string) string {
	groups := legacyToken.FindStringSubmatch(token)
	operand, regex, excluded := quoteNames(groups[1]), groups[2], groups[3]
	switch {
	case operand == "":
		return token
	case regex != "":
		return "search(" + operand + ", '" + nameEscapes.Replace(strings.ReplaceAll(regex[1:len(regex)-1], `\/`, "/")) + "')"
	case excluded != "": // false for a missing member, where the RFC's != is true
		return "(" + operand + " && " + operand + " != " + excluded + ")"
	default:
		return operand
	}
}

// quoteNames turns each .name into ['name'].
func quoteNames(path string) string {
	return dottedName.ReplaceAllStringFunc(path, func(token string) string {
		name := strings.TrimLeft(token, ".")
		if name == token || name == "*" {
			return token
		}
		selector := "['" + nameEscapes.Replace(name) + "']"
		if strings.HasPrefix(token, "..") {
			return ".." + selector
		}
		return selector
	})
}

// selectLegacyPath evaluates path as the RFC does, except that a filter on anything but an array tests that node
// itself and not its members.
func selectLegacyPath(path *jsonpath.Path, root any) []*spec.LocatedNode {
	current := []*spec.LocatedNode{{Node: root}}
	for _, segment := range path.Query().Segments() {
		filter, isFilter := segment.Selectors()[0].(*spec.FilterSelector)
		var next []*spec.LocatedNode
		for _, located := range current {
			_, isArray := located.Node.([]any)
			if isFilter && !isArray && filter.Eval(located.Node, root) {
				next = append(next, located)
			}
			if !isFilter || isArray || segment.IsDescendant() {
				next = append(next, segment.SelectLocated(located.Node, root, located.Path)...)
			}
		}
		current = next
	}
	return current
}
