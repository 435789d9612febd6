package source

import (
	"slices"
	"unicode/utf16"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/pattern"
)

// patch edits the tree around the faults of goja's compiler. Editing the tree, not the text, keeps every position.
func patch(nodes []ast.Node) {
	for _, node := range nodes {
		switch n := node.(type) {
		case *ast.TryStatement:
			patchTry(n)
		case *ast.ForOfStatement:
			if n.Await { // it is compiled with a try of its own
				n.Body = rethrowing(n.Body)
			}
		case *ast.IfStatement:
			n.Test = unfolded(n.Test)
		case *ast.WhileStatement:
			n.Test = unfolded(n.Test)
		case *ast.ForStatement:
			n.Test = unfolded(n.Test)
			if !countsFromLiteral(n) {
				n.Update = converting(n.Update)
			}
		case *ast.ExpressionStatement:
			n.Expression = converting(n.Expression)
		case *ast.FieldDefinition:
			patchField(n)
		case *ast.RegExpLiteral:
			if patched, changed := pattern.Patch(utf16.Encode([]rune(n.Pattern)), n.Flags); changed {
				n.Pattern = patched
			}
		}
	}
}

func patchTry(s *ast.TryStatement) {
	s.Body = rethrowing(s.Body)
	if s.Finally == nil {
		return
	}
	if s.Catch != nil {
		s.Catch.Body = rethrowing(s.Catch.Body)
	}
	// goja sends every break and continue of the try to the target of one that stands directly in its finally.
	s.Finally = block(s.Finally)
}

// rethrowing wraps a statement in try {…} catch (e) { throw e }.
//
// On its way to a handler, an exception closes the iterators of the loops that it leaves. goja can then
// lose what it notes about that handler, so that a finally drops the exception or a catch runs twice.
// This handler takes that loss, and running it twice does no harm.
func rethrowing(body ast.Statement) *ast.BlockStatement {
	offset := body.Idx0()
	caught := &ast.Identifier{Name: "$caught", Idx: offset}
	return block(&ast.TryStatement{Try: offset, Body: block(body),
		Catch: &ast.CatchStatement{Catch: offset, Parameter: caught, Body: block(&ast.ThrowStatement{Throw: offset, Argument: caught})}})
}

func block(s ast.Statement) *ast.BlockStatement {
	return &ast.BlockStatement{LeftBrace: s.Idx0(), List: []ast.Statement{s}, RightBrace: s.Idx0()}
}

// unfolded hides from goja that a test is constant. It compiles a branch that cannot run apart from the
// rest, and a break or continue in there overwrites code that can.
func unfolded(test ast.Expression) ast.Expression {
	if !mayBeConstant(test) {
		return test
	}
	return &ast.ConditionalExpression{Test: test,
		Consequent: &ast.BooleanLiteral{Idx: test.Idx0(), Value: true}, Alternate: &ast.BooleanLiteral{Idx: test.Idx0()}}
}

func mayBeConstant(expression ast.Expression) bool {
	switch e := expression.(type) {
	case *ast.BooleanLiteral, *ast.NumberLiteral, *ast.StringLiteral, *ast.NullLiteral:
		return true
	case *ast.UnaryExpression:
		return mayBeConstant(e.Operand)
	case *ast.BinaryExpression:
		return mayBeConstant(e.Left)
	default:
		return false
	}
}

// converting makes use of the value of x++ or x--. Otherwise goja does not convert an x that is a string
// or null, and makes a number that a Map or Set takes for another than its equal.
func converting(unused ast.Expression) ast.Expression {
	switch e := unused.(type) {
	case *ast.UnaryExpression:
		if e.Operator == token.INCREMENT || e.Operator == token.DECREMENT {
			return &ast.UnaryExpression{Operator: token.NOT, Idx: e.Idx, Operand: e}
		}
	case *ast.SequenceExpression: // a copy, for the original may be the program's result
		each := slices.Clone(e.Sequence)
		for i := range each {
			each[i] = converting(each[i])
		}
		return &ast.SequenceExpression{Sequence: each}
	}
	return unused
}

// countsFromLiteral finds for (let i = 0; …), which need not pay for converting.
func countsFromLiteral(loop *ast.ForStatement) bool {
	head, ok := loop.Initializer.(*ast.ForLoopInitializerLexicalDecl)
	if ok {
		_, ok = head.LexicalDeclaration.List[0].Initializer.(*ast.NumberLiteral)
	}
	return ok
}

// patchField moves an initializer that uses super into an arrow function, where goja accepts it.
func patchField(field *ast.FieldDefinition) {
	value := field.Initializer
	if _, class := value.(*ast.ClassLiteral); class || parameters(value) != nil { // these take the field's name
		return
	}
	if contains(value, func(node ast.Node) bool { _, ok := node.(*ast.SuperExpression); return ok }) {
		offset := value.Idx0()
		field.Initializer = &ast.CallExpression{LeftParenthesis: offset, RightParenthesis: offset,
			Callee: &ast.ArrowFunctionLiteral{Start: offset, End: offset, ParameterList: &ast.ParameterList{}, Body: &ast.ExpressionBody{Expression: value}}}
	}
}

// needsLowering reports whether a program has syntax that goja gets wrong and esbuild can rewrite.
// The first of the nodes is its body, and each comes before those under it.
func needsLowering(nodes []ast.Node) bool {
	functionBodies, everywhere := map[ast.Node]bool{nodes[0]: true}, map[string]int{}
	// goja keeps a function to the block that declares it.
	usedOutside := func(block ast.Node, statements ...ast.Statement) bool {
		names := hoistable(statements)
		if len(names) == 0 || functionBodies[block] {
			return false
		}
		if len(everywhere) == 0 {
			countNames(nodes[0], everywhere)
		}
		inside := map[string]int{}
		countNames(block, inside)
		return slices.ContainsFunc(names, func(name string) bool { return everywhere[name] > inside[name] })
	}
	return slices.ContainsFunc(nodes, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.CallExpression:
			return miscompilesCall(n)
		case *ast.FunctionLiteral:
			functionBodies[n.Body] = true
		case *ast.ArrowFunctionLiteral:
			functionBodies[n.Body] = true
		case *ast.BlockStatement:
			return usedOutside(n, n.List...)
		case *ast.CaseStatement:
			return usedOutside(n, n.Consequent...)
		case *ast.IfStatement:
			return usedOutside(n, n.Consequent, n.Alternate)
		}
		return false
	})
}

// hoistable names the functions that a block declares and that can be called after it too.
func hoistable(statements []ast.Statement) (names []string) {
	for _, statement := range statements {
		if s, ok := statement.(*ast.FunctionDeclaration); ok && !s.Function.Async && !s.Function.Generator {
			names = append(names, s.Function.Name.Name.String())
		}
	}
	return names
}

// miscompilesCall finds a?.f(...list), a?.f()() and (a?.f)(). When the chain stops short, goja leaves its stack out of step.
func miscompilesCall(call *ast.CallExpression) bool {
	callee := call.Callee
	if optional, ok := callee.(*ast.Optional); ok {
		callee = optional.Expression
	}
	switch callee.(type) {
	case *ast.OptionalChain:
		return true
	case *ast.CallExpression:
		return stopsShort(callee)
	}
	spreads := slices.ContainsFunc(call.ArgumentList, func(e ast.Expression) bool { _, ok := e.(*ast.SpreadElement); return ok })
	return spreads && stopsShort(call.Callee)
}

// stopsShort reports whether a chain of members and calls has a ?. in it.
func stopsShort(chain ast.Expression) bool {
	switch e := chain.(type) {
	case *ast.Optional:
		return true
	case *ast.DotExpression:
		return stopsShort(e.Left)
	case *ast.PrivateDotExpression:
		return stopsShort(e.Left)
	case *ast.BracketExpression:
		return stopsShort(e.Left)
	case *ast.CallExpression:
		return stopsShort(e.Callee)
	default:
		return false
	}
}
