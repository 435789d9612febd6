package project

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/contract"
)

// Operation is what decides who may call an operation, and what they may send and see. Its lists are sorted.
type Operation struct {
	Name     string     `json:"operation"`
	Effect   string     `json:"effect"` // "read" or "write"
	Scopes   [][]string `json:"scopes"` // alternatives: a caller needs all the scopes of any one
	Approval bool       `json:"approval"`
	// Workspace is "header", "parameter:NAME" or "shared", or "" for an API without workspaces.
	Workspace     string   `json:"workspace,omitzero"`
	Unvalidated   bool     `json:"unvalidated"`
	HiddenInputs  []string `json:"hidden_inputs"`
	HiddenOutputs []string `json:"hidden_outputs"`
	Rules         []string `json:"rules"` // the names of those that cover it
}

// DescribeOperations returns the visible operations of the API's compiled contract.
func (a API) DescribeOperations(document *contract.Document) (operations []Operation) {
	for _, op := range document.Operations {
		described := Operation{
			Name: a.Qualify(op.Route), Effect: "read", Approval: op.Rule.Approval, Workspace: describeWorkspace(document.Info, op), Unvalidated: op.Unvalidated,
			HiddenInputs: listHiddenInputs(document, op), HiddenOutputs: listHiddenOutputs(document, op), Rules: sortUnique(op.Rule.RuleNames),
		}
		if op.Rule.Write {
			described.Effect = "write"
		}
		for _, scopes := range op.Rule.Scopes {
			described.Scopes = append(described.Scopes, sortUnique(access.QualifyScopes(a.Name, scopes)))
		}
		slices.SortFunc(described.Scopes, slices.Compare)
		operations = append(operations, described)
	}
	return operations
}

// String returns the operation's line in the lock file.
func (o Operation) String() string {
	var alternatives []string
	for _, scopes := range o.Scopes {
		alternatives = append(alternatives, joinWords(scopes, "+"))
	}
	var line strings.Builder
	line.WriteString(joinWords(strings.Split(o.Name, " "), " ") + "  " + o.Effect + " scopes=" + strings.Join(alternatives, "|"))
	if o.Approval {
		line.WriteString(" approval")
	}
	if o.Unvalidated {
		line.WriteString(" unvalidated")
	}
	for _, list := range [][2]string{
		{"workspace", joinWords([]string{o.Workspace}, "")}, {"hidden-inputs", joinWords(o.HiddenInputs, ",")}, {"hidden-outputs", joinWords(o.HiddenOutputs, ",")},
		{"rules", joinWords(o.Rules, ",")},
	} {
		if list[1] != "" {
			line.WriteString(" " + list[0] + "=" + list[1])
		}
	}
	return line.String()
}

// joinWords quotes each word that could be read as several, or as another line.
func joinWords(words []string, separator string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(` "|`+separator, r) }) {
			quoted[i] = strconv.Quote(word)
		}
	}
	return strings.Join(quoted, separator)
}

func sortUnique(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

func describeWorkspace(info contract.Info, op *contract.Operation) string {
	switch {
	case info.Isolation == contract.SingleWorkspace:
		return ""
	case op.Shared:
		return "shared"
	case info.Isolation == contract.ByHeader:
		return "header"
	default:
		return "parameter:" + strings.Join(sortUnique(info.WorkspaceParameters), ",")
	}
}

func listHiddenInputs(document *contract.Document, op *contract.Operation) []string {
	var roots []contract.Property
	if op.HidesFields {
		for _, parameter := range op.Parameters {
			roots = append(roots, contract.Property{Name: parameter.Name, Schema: parameter.Schema})
		}
		for _, schema := range op.Guarded {
			roots = append(roots, contract.Property{Name: "body", Schema: schema})
		}
	}
	return sortUnique(append(listHiddenFields(document, roots), op.HiddenParameters...))
}

func listHiddenOutputs(document *contract.Document, op *contract.Operation) (names []string) {
	var roots []contract.Property
	for _, response := range op.Responses {
		root := contract.Property{Name: strconv.Itoa(response.Status), Schema: response.Schema}
		if response.Internal {
			names = append(names, root.Name)
		}
		roots = append(roots, root)
	}
	for _, header := range op.HiddenHeaders {
		names = append(names, "header."+header)
	}
	return sortUnique(append(names, listHiddenFields(document, roots)...))
}

// listHiddenFields returns the dotted path of each hidden field below the roots. Schemas may be recursive,
// so each is visited once, by the shortest path that comes first in alphabetical order.
func listHiddenFields(document *contract.Document, level []contract.Property) (paths []string) {
	resolver := contract.Resolver{Lookup: func(ref contract.Ref) *contract.Schema { return document.Schemas[ref] }, Branches: func(s *contract.Schema) []contract.Ref {
		return slices.Concat(contract.AllBranches(s), s.PrefixItems, []contract.Ref{s.Items, s.Additional})
	}}
	visited := map[contract.Ref]bool{}
	for len(level) > 0 {
		slices.SortStableFunc(level, func(a, b contract.Property) int { return strings.Compare(a.Name, b.Name) })
		var nextLevel []contract.Property
		for _, parent := range level {
			if visited[parent.Schema] {
				continue
			}
			visited[parent.Schema] = true
			for _, schema := range resolver.Subschemas(parent.Schema) {
				for _, name := range schema.Hidden {
					paths = append(paths, parent.Name+"."+name)
				}
				for _, property := range slices.Concat(schema.Properties, schema.PatternProperties) {
					nextLevel = append(nextLevel, contract.Property{Name: parent.Name + "." + property.Name, Schema: property.Schema})
				}
			}
		}
		level = nextLevel
	}
	return paths
}
