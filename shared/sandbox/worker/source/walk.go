package source

import (
	"reflect"

	"github.com/dop251/goja/ast"
)

// nodesOf lists a node and all those under it, each before its own.
func nodesOf(root ast.Node) (nodes []ast.Node) {
	walk(root, func(node ast.Node) bool {
		nodes = append(nodes, node)
		return true
	})
	return nodes
}

// contains reports whether a node, or one under it, passes a test.
func contains(root ast.Node, test func(ast.Node) bool) (found bool) {
	walk(root, func(node ast.Node) bool {
		found = found || test(node)
		return !found
	})
	return found
}

// countNames adds up how often each variable is named under a node.
func countNames(root ast.Node, counts map[string]int) {
	walk(root, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.Identifier:
			counts[n.Name.String()]++
		case *ast.PropertyShort:
			counts[n.Name.Name.String()]++
		}
		return true
	})
}

// walk visits a node and, where visit says so, the nodes under it. goja has no walker of its own.
func walk(node ast.Node, visit func(ast.Node) bool) { walkValue(reflect.ValueOf(node), visit) }

func walkValue(v reflect.Value, visit func(ast.Node) bool) {
	switch v.Kind() {
	case reflect.Interface:
		walkValue(v.Elem(), visit)
	case reflect.Pointer:
		if v.IsNil() {
			return
		}
		switch node := v.Interface().(type) {
		case *ast.VariableDeclaration: // a second view of bindings that are in the tree already
		case ast.Node:
			if visit(node) {
				walkValue(v.Elem(), visit)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			walkValue(v.Index(i), visit)
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			walkValue(field, visit)
		}
	}
}
