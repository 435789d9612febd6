package compile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/policy/expression"
	"github.com/codemode-lambda/codemode/shared/text/spelling"
)

// fieldPath leads from a variable to a value that a condition reads, such as request, body, lines, anyElement, price.
type fieldPath []string

// anyElement is the step to an item of a list, or to a member whose name is computed.
const anyElement = "[*]"

func (p fieldPath) String() string {
	return strings.ReplaceAll(strings.Join(p, "."), "."+anyElement, anyElement)
}

// listFieldPaths returns every path that the program reads, each after its prefixes.
func listFieldPaths(program *expression.Program) (paths []fieldPath) {
	// visit returns the path of a node's value, or nil. locals has the paths of the macros' variables.
	var visit func(n *node, locals map[string]fieldPath) fieldPath
	visit = func(n *node, locals map[string]fieldPath) (path fieldPath) {
		switch n.Op {
		case expression.Variable:
			if local, isLocal := locals[n.Text]; isLocal {
				return local
			}
			path = fieldPath{n.Text}
		case expression.Index, expression.Has:
			visit(n.Args[1], locals)
			path = appendStep(visit(n.Args[0], locals), n.Args[1])
		case expression.All, expression.Exists, expression.ExistsOne, expression.Filter, expression.Transform:
			container, inner := visit(n.Args[0], locals), maps.Clone(locals)
			inner[n.Text] = appendStep(container, n)
			visit(n.Args[1], inner)
			if n.Op == expression.Filter {
				return container
			}
		default:
			for _, arg := range n.Args {
				visit(arg, locals)
			}
		}
		if path != nil {
			paths = append(paths, path)
		}
		return path
	}
	visit(program.Root, map[string]fieldPath{})
	return paths
}

// appendStep extends a path, unless it is nil, by key if that is a string literal and otherwise by anyElement.
func appendStep(path fieldPath, key *node) fieldPath {
	switch {
	case path == nil:
		return nil
	case key.Op == expression.String:
		return append(slices.Clip(path), key.Text)
	default:
		return append(slices.Clip(path), anyElement)
	}
}

// checkVariables refuses what CEL's checker admits and no request has: another member of request or caller, or a type's name.
func checkVariables(program *expression.Program) error {
	for _, path := range listFieldPaths(program) {
		isRoot := path[0] == "request" || path[0] == "caller"
		if !isRoot || len(path) == 2 && variableTypes[path.String()] == nil {
			return fmt.Errorf("there is no %s; a condition can read %s", path, strings.Join(slices.Sorted(maps.Keys(variableTypes)), ", "))
		}
	}
	return nil
}

// Operation is an operation that a rule covers, with the schemas of its contract.
type Operation struct {
	*contract.Operation
	Schemas []*contract.Schema
}

// CheckFields returns an error if the program reads a parameter or a field of the body that none of operations has.
func CheckFields(program *expression.Program, operations []Operation) error {
	for _, path := range listFieldPaths(program) {
		if len(path) < 3 || path[0] != "request" {
			continue
		}
		var siblings []string
		if slices.ContainsFunc(operations, func(op Operation) bool { return op.hasField(path, &siblings) }) {
			continue
		}
		message := fmt.Sprintf("none of the rule's operations has %s", path)
		siblings = slices.Compact(slices.Sorted(slices.Values(siblings)))
		if suggestion, isTypo := spelling.FindNearest(path[len(path)-1], siblings); isTypo {
			return fmt.Errorf("%s; did you mean %s?", message, suggestion)
		}
		if len(siblings) > 0 {
			message += fmt.Sprintf("; %s has %.400s", path[:len(path)-1], strings.Join(siblings, ", "))
		}
		return errors.New(message)
	}
	return nil
}

// hasField reports whether a valid request may have path. It adds the names beside a missing field to siblings.
func (op Operation) hasField(path fieldPath, siblings *[]string) bool {
	location, steps := path[1], path[2:]
	switch location {
	case "params":
		return op.hasParameter(contract.InPath, steps, siblings)
	case "query":
		return op.Unvalidated || op.hasParameter(contract.InQuery, steps, siblings)
	default:
		return op.Unvalidated || slices.ContainsFunc(op.Bodies, func(body contract.Body) bool { return op.hasMember([]contract.Ref{body.Schema}, steps, siblings) })
	}
}

func (op Operation) hasParameter(in contract.Location, steps fieldPath, siblings *[]string) bool {
	return slices.ContainsFunc(op.Parameters, func(p contract.Parameter) bool {
		switch {
		case p.In == contract.InQueryString && in == contract.InQuery:
			return op.hasMember([]contract.Ref{p.Schema}, steps, siblings)
		case p.In != in:
			return false
		case p.Name == steps[0] || steps[0] == anyElement:
			return op.hasMember([]contract.Ref{p.Schema}, steps[1:], siblings)
		case len(steps) == 1:
			*siblings = append(*siblings, p.Name)
		}
		return false
	})
}

func (op Operation) hasMember(refs []contract.Ref, steps fieldPath, siblings *[]string) bool {
	if len(steps) == 0 {
		return true
	}
	resolver := contract.Resolver{Lookup: func(ref contract.Ref) *contract.Schema { return op.Schemas[ref] }, Branches: listBranches}
	schema := resolver.Merge(refs...)
	var members []contract.Ref
	for _, property := range schema.Properties {
		if property.Name == steps[0] || steps[0] == anyElement {
			members = append(members, property.Schema)
		} else if len(steps) == 1 {
			*siblings = append(*siblings, property.Name)
		}
	}
	if steps[0] == anyElement {
		for _, part := range resolver.Subschemas(refs...) {
			members = append(append(members, part.Items), part.PrefixItems...)
		}
	}
	if members != nil {
		return op.hasMember(members, steps[1:], siblings)
	}
	return mayHaveUndeclared(&schema, steps[0])
}

// listBranches includes the subtypes that a discriminator selects.
func listBranches(schema *contract.Schema) []contract.Ref {
	branches := contract.AllBranches(schema)
	for _, subtype := range schema.Mapping {
		branches = append(branches, subtype.Schema)
	}
	return branches
}

func mayHaveUndeclared(schema *contract.Schema, name string) bool {
	isFreeForm := len(schema.Properties) == 0 && (schema.Types == 0 || schema.Types&contract.TypeObject != 0)
	return !slices.Contains(schema.Hidden, name) && (isFreeForm || schema.Open || len(schema.PatternProperties) > 0 || slices.Contains(schema.Required, name))
}
