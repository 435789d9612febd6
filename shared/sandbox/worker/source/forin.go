package source

import (
	"reflect"
	"slices"

	"github.com/dop251/goja/ast"
)

// replaceForIn compiles each for (key in object) as for (key of $enumerate(object)). See lazyjson.Enumerate.
func replaceForIn(tree parsed) {
	if !slices.ContainsFunc(tree.nodes, func(node ast.Node) bool { _, isLoop := node.(*ast.ForInStatement); return isLoop }) {
		return
	}
	for _, node := range nodesOf(tree.body) {
		for _, field := range reflect.ValueOf(node).Elem().Fields() {
			switch child := field.Addr().Interface().(type) {
			case *ast.Statement:
				*child = convertForIn(*child)
			case *[]ast.Statement:
				for i, statement := range *child {
					(*child)[i] = convertForIn(statement)
				}
			}
		}
	}
}

// convertForIn returns any other statement as it is.
func convertForIn(statement ast.Statement) ast.Statement {
	loop, isLoop := statement.(*ast.ForInStatement)
	if !isLoop {
		return statement
	}
	offset := loop.Source.Idx0()
	keys := &ast.CallExpression{Callee: &ast.Identifier{Name: enumerateHook, Idx: offset},
		LeftParenthesis: offset, ArgumentList: []ast.Expression{loop.Source}, RightParenthesis: offset}
	return &ast.ForOfStatement{For: loop.For, Into: loop.Into, Source: keys, Body: loop.Body}
}
