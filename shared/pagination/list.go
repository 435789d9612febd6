package pagination

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// List is what a contract declares about an operation's paging.
type List struct {
	index    *contract.Index
	op       *contract.Operation
	rule     rule
	inputs   []input
	declared []field // the response schema's, the root first
}

// NewList reads an operation's inputs and response schema.
func NewList(index *contract.Index, op *contract.Operation) *List {
	l := &List{index: index, op: op, rule: rule{Paging: op.Paging}}
	if op.Rule.Write {
		return l
	}
	for _, p := range op.Parameters {
		in := input{in: inQuery, path: []string{p.Name}, required: p.Required, exploded: p.Style == contract.Form && p.Explode && p.MediaType == ""}
		switch p.In {
		case contract.InQuery:
		case contract.InQueryString:
			in.path, in.exploded = nil, false
		case contract.InHeader:
			in.in = inHeaders
		default:
			continue
		}
		l.appendInputs(in, p.Schema, p.Description)
	}
	if len(op.Bodies) > 0 {
		l.appendInputs(input{in: inBody, required: true}, op.Bodies[0].Schema, "")
	}
	l.appendDeclared(nil, op.Response.Schema)
	return l
}

// mergeSchema also makes a schema with properties an object.
func (l *List) mergeSchema(ref contract.Ref) contract.Schema {
	schema := contract.Resolver{Lookup: l.index.Schema, Branches: contract.AllBranches}.Merge(ref)
	if len(schema.Properties) > 0 {
		schema.Types |= contract.TypeObject
	}
	return schema
}

func (l *List) appendDeclared(path []string, ref contract.Ref) {
	schema := l.mergeSchema(ref)
	f := newField(path, cmp.Or(schema.Types, contract.TypeObject), "")
	l.declared = append(l.declared, f)
	if len(path) < 2 || len(path) == 2 && isMetadata(f.word) {
		for i, property := range schema.Properties[:min(len(schema.Properties), maxMembers)] {
			if !slices.ContainsFunc(schema.Properties[:i], func(p contract.Property) bool { return p.Name == property.Name }) {
				l.appendDeclared(append(slices.Clip(path), property.Name), property.Schema)
			}
		}
	}
}

// ItemsPath returns the path of the items in a response. It is empty for a bare array, and where the contract does not say.
func (l *List) ItemsPath() []string {
	if arrays := l.findArrays(l.declared); len(arrays) == 1 {
		return arrays[0].path
	}
	return nil
}

// Classify reports whether the operation may return a list in pages. If so, problem says why the contract shows no rule, or is "".
func (l *List) Classify() (paged bool, problem string) {
	if l.rule.Kind != contract.PagingUndeclared || l.op.Rule.Write {
		return l.rule.Kind > contract.NotPaged, ""
	}
	arrays, m := l.findArrays(l.declared), l.readMetadata(l.declared, l.ItemsPath())
	// Some contracts describe no more of a response than its "ok".
	isDescribed := !l.declared[0].is(contract.TypeObject) || slices.ContainsFunc(l.declared[1:], func(f field) bool { return !f.is(contract.TypeBoolean) })
	switch hasRule := l.declaresRule(m, isDescribed, len(arrays)); {
	case isDescribed && len(arrays) == 0, contract.SelectDecoding(l.op.Response.MediaType) > contract.AsJSON:
		return false, ""
	case hasRule && len(arrays) > 1:
		return true, "its response has several lists: " + joinNames(arrays)
	case hasRule:
		return true, ""
	case len(m.next) > 0:
		return true, fmt.Sprintf("its response has %s, but no parameter takes it", m.next[0])
	case m.more != nil:
		return true, fmt.Sprintf("its response has %s, but nothing selects the next page", m.more)
	case isDescribed && l.joinInputs() != "":
		return true, fmt.Sprintf("it takes %s, but nothing is known to select the next page", l.joinInputs())
	}
	return false, ""
}

func (l *List) declaresRule(m metadata, isDescribed bool, arrayCount int) bool {
	token := l.findInput(cursorRole, afterRole)
	return l.declaresLinkHeader() && (arrayCount == 1 || l.findInput(sizeRole, cursorRole, afterRole) != nil) || slices.ContainsFunc(m.next, nextField.isUsable) ||
		l.findInput(pageRole, offsetRole, afterIDRole, aboveIDRole, belowIDRole) != nil || token != nil && !isDescribed
}

// joinInputs names the inputs that may have to do with paging.
func (l *List) joinInputs() string {
	return joinNames(filter(l.inputs, func(in input) bool { return in.role != noRole }))
}

func (l *List) declaresLinkHeader() bool {
	return slices.ContainsFunc(l.op.Response.Headers, func(name string) bool { return strings.EqualFold(name, "link") }) ||
		slices.ContainsFunc(l.inputs, func(in input) bool { return in.mentions("link header") })
}

// findArrays returns the arrays that could be the items: one, unless there is none or nothing tells them apart.
func (l *List) findArrays(fields []field) []field {
	arrays := filter(fields, func(f field) bool { return f.is(contract.TypeArray) })
	if l.rule.Items != "" || l.rule.IsBare || fields[0].is(contract.TypeArray) {
		return filter(arrays, func(f field) bool { return f.String() == l.rule.Items })
	}
	segments := words(strings.Split(normalize(strings.ReplaceAll(strings.TrimSuffix(l.op.Path, "/"), ".", "/")), "/"))
	isPaged := l.rule.Kind != contract.PagingUndeclared || slices.ContainsFunc(l.inputs, func(in input) bool { return in.role == sizeRole || in.role.isPosition() })
	arrays = filter(arrays, func(f field) bool {
		// A record's own array, such as an issue's labels, is not the list.
		return len(f.path) == 1 && f.word == segments[len(segments)-1] ||
			len(f.path) <= 2 && !auxiliaryNames.has(f.word) && !isMetadata(f.parent) && (isPaged || !isRecord(fields, nil) && !isRecord(fields, f.path[:len(f.path)-1]))
	})
	arrays = prefer(arrays, func(f field) bool { return len(f.path) == 1 })
	return prefer(prefer(arrays, func(f field) bool { return listNames.has(f.word) }), func(f field) bool { return segments.has(f.word) })
}

// isRecord tells the object at path from an envelope around a list, which has few members and no id.
func isRecord(fields []field, path []string) bool {
	const maxEnvelopeMembers = 16
	members := filter(fields, func(f field) bool { return len(f.path) == len(path)+1 && slices.Equal(f.path[:len(path)], path) })
	return len(members) > maxEnvelopeMembers || slices.ContainsFunc(members, func(f field) bool { return idNames.has(f.word) })
}

func joinNames[T fmt.Stringer](all []T) string {
	var names []string
	for _, element := range all[:min(len(all), 6)] {
		names = append(names, element.String())
	}
	return strings.Join(names, ", ")
}
