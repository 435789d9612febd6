package source

import (
	_ "embed"
	"sync"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
)

//go:embed async_generator.js
var asyncGeneratorSource string

var asyncGenerator = sync.OnceValue(func() *goja.Program {
	return goja.MustCompile("builtin:async_generator.js", asyncGeneratorSource, true)
})

// patchGenerators completes what esbuild makes of a program's generators, for the helpers in async_generator.js.
func patchGenerators(nodes []ast.Node) {
	wasAsync := map[ast.Node]bool{}
	for _, node := range nodes {
		if arguments := helperArguments(node, "__asyncGenerator"); len(arguments) == 3 {
			wasAsync[arguments[2]] = true
		}
		generator, ok := node.(*ast.FunctionLiteral)
		if !ok || !generator.Generator {
			continue
		}
		walk(generator.Body, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
				return false
			case *ast.YieldExpression: // esbuild wraps every yield*, and our helper serves only async generators
				if arguments := helperArguments(n.Argument, "__yieldStar"); len(arguments) == 1 && !wasAsync[generator] {
					n.Argument = arguments[0]
				}
			case *ast.ReturnStatement: // it awaits its value before any catch or finally is left
				if n.Argument != nil && wasAsync[generator] {
					n.Argument = &ast.YieldExpression{Yield: n.Return, Argument: &ast.NewExpression{
						New: n.Return, Callee: &ast.Identifier{Name: "__await", Idx: n.Return}, ArgumentList: []ast.Expression{n.Argument}}}
				}
			}
			return true
		})
	}
}

// helperArguments returns the arguments of a call to one of esbuild's helpers, and nil for any other node.
func helperArguments(node ast.Node, helper string) []ast.Expression {
	if call, ok := node.(*ast.CallExpression); ok && isNamed(call.Callee, helper) {
		return call.ArgumentList
	}
	return nil
}
