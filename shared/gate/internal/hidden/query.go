package hidden

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// expressionNames are the inputs whose values name fields. With a hidden one they would reveal its values, through
// the order or choice of the records, or under another name.
var expressionNames = []string{"sort", "sortby", "order", "orderby", "ordering", "filter", "filters", "where", "groupby", "apply", "facets", "select"}

// stringLiteral matches the quoted text in an expression, which is data.
var stringLiteral = regexp.MustCompile(`'[^']*'|"[^"]*"`)

// FindExpression returns the name of an input that sorts, filters, groups or renames by a field that op's responses hide, or "".
// body is the JSON body of a read, or nil.
func (f *Fields) FindExpression(op *contract.Operation, rawQuery string, body []byte) string {
	hidden := f.summarize(f.validator.ShapeWithSubtypes(collectSchemas(selectSuccesses(op.Responses))...))
	query, _ := url.ParseQuery(rawQuery) // the gate has encoded it
	for name, texts := range query {
		base, brackets, _ := strings.Cut(name, "[")
		if isExpressionName(base) && (hidden.isReferencedIn(brackets) || brackets == "" && slices.ContainsFunc(texts, hidden.isReferencedIn)) {
			return validate.Path("query", name)
		}
	}
	parsed, _ := value.ParseJSON(body)
	for name, member := range parsed.Members() {
		if isExpressionName(name) && hidden.isReferencedBy(member) {
			return validate.Path("body", name)
		}
	}
	return ""
}

func isExpressionName(name string) bool {
	return slices.Contains(expressionNames, validate.FoldName(strings.TrimPrefix(name, "$")))
}

// isReferencedIn reports whether an expression has a name that is hidden wherever the schema has it.
func (s *summary) isReferencedIn(expression string) bool {
	if parsed, err := value.ParseJSON([]byte(expression)); err == nil && (parsed.Kind() == value.Object || parsed.Kind() == value.Array) {
		return s.isReferencedBy(parsed)
	}
	for name := range splitNames(stringLiteral.ReplaceAllString(expression, " ")) {
		if s.names[name] && !s.visibleNames()[name] {
			return true
		}
	}
	return false
}

// isReferencedBy is isReferencedIn for JSON. An object's keys name fields, and its strings are data unless their key says otherwise.
func (s *summary) isReferencedBy(expression value.Value) bool {
	for key, member := range expression.Members() {
		namesField := member.Kind() != value.String || slices.Contains([]string{"field", "property", "column", "attribute"}, key)
		if s.isReferencedIn(key) || namesField && s.isReferencedBy(member) {
			return true
		}
	}
	return slices.ContainsFunc(collectItems(expression), s.isReferencedBy) || expression.Kind() == value.String && s.isReferencedIn(expression.Text())
}
