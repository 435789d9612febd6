package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/value"
)

// programText is what a program's source says of the response fields that it reads. It chooses which placeholders
// are generated and probed. The plan is enforced whatever it misses.
type programText struct {
	source string
	// properties are the names that the program reads from any object.
	properties map[string]bool
	// literals are the values that it compares each name with.
	literals map[string][]value.Value
	// identifiers are the names in it that look like ids.
	identifiers []string
}

const literalPattern = `'[^'\\\n]*'|"[^"\\\n]*"|-?\d+\b|null\b`

var (
	identifierName = text.LazyRegexp(`\b(?:\w*(?:_id|Id|ID|_uid|Uid|_uuid|_key|Key|_number|Number|Arn)|[gsu]?id|uuid|iid|key|number|slug|name|sha|arn)\b`)
	propertyAccess = text.LazyRegexp(`\.([A-Za-z_$][\w$]*)(\s*\()?|\[\s*['"]([^'"\n]+)['"]\s*\]`)
	destructuring  = text.LazyRegexp(`\{((?:[^{}();]|\{[^{}();]*\})*)\}\]?\s*(?:=[^=>]|(?:,\s*\w+\s*)?\)\s*(?:=>|\{)|of\b)`)
	word           = text.LazyRegexp(`[A-Za-z_$][\w$]*`)
	literal        = text.LazyRegexp(literalPattern)
	comparison     = text.LazyRegexp(`(\w+)\s*[!=]==?\s*(` + literalPattern + `)`)
	membership     = text.LazyRegexp(`\[((?:\s*(?:` + literalPattern + `)\s*,?)+)\]\.includes\([^\n;]*?\.?(\w+)\)+(?:[^.]|$)`)
	switchCases    = text.LazyRegexp(`switch\s*\([^\n;]*?(\w+)\)\s*\{([^}]*)`)
)

func parseProgram(source string) *programText {
	const maxIdentifiers = 200
	p := &programText{source: source, properties: map[string]bool{}, literals: map[string][]value.Value{}}
	p.identifiers = slices.Compact(slices.Sorted(slices.Values(append(identifierName().FindAllString(source, maxIdentifiers), "id"))))
	for _, match := range propertyAccess().FindAllStringSubmatch(source, -1) {
		if isCall := match[2] != ""; !isCall {
			p.properties[match[1]+match[3]] = true
		}
	}
	for _, match := range destructuring().FindAllStringSubmatch(source, -1) {
		for _, name := range word().FindAllString(match[1], -1) {
			p.properties[name] = true
		}
	}
	for _, match := range slices.Concat(comparison().FindAllStringSubmatch(source, -1), switchCases().FindAllStringSubmatch(source, -1)) {
		p.addLiterals(match[1], match[2])
	}
	for _, match := range membership().FindAllStringSubmatch(source, -1) {
		p.addLiterals(match[2], match[1])
	}
	return p
}

func (p *programText) addLiterals(name, source string) {
	const maxLiterals = 6
	for _, text := range literal().FindAllString(source, maxLiterals) {
		parsed := value.NewString(strings.Trim(text, `'"`))
		if text[0] != '\'' && text[0] != '"' {
			parsed, _ = value.ParseJSON([]byte(text)) // Absent for 007
		}
		if parsed.Kind() != value.Absent && !slices.Contains(p.literals[name], parsed) {
			p.literals[name] = append(p.literals[name], parsed)
		}
	}
}

func (p *programText) listProperties() []string { return slices.Sorted(maps.Keys(p.properties)) }

func isIdentifierName(name string) bool {
	return name != "" && identifierName().FindString(name) == name
}

var failureName = text.LazyRegexp(`(?i)err|fail|problem|warning|has_?more|truncated`)
