package source

import (
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"
	"github.com/dop251/goja/unistring"
)

// shape edits the tree so that the program's ending gives its result. Editing the tree, not the
// text, keeps every position.
func (p *Program) shape(body *ast.BlockStatement, code string) {
	if strings.Count(code, "throw") > strings.Count(code, "throw new ") {
		reportThrows(body)
	}
	o := outlineOf(body)
	if name := p.returnedName(o); name != "" {
		body.List = append(body.List, &ast.ReturnStatement{Argument: &ast.Identifier{Name: unistring.NewFromString(name), Idx: body.RightBrace}})
		return
	}
	for i, statement := range slices.Backward(body.List) {
		switch statement.(type) {
		case *ast.EmptyStatement, *ast.FunctionDeclaration: // hoisted, so it may follow the code that uses it
		default:
			if closing, ok := statement.(*ast.ExpressionStatement); ok && o.steps == 1 {
				p.Entry = entryOf(closing.Expression)
			}
			body.List[i] = returning(objectOrBlock(statement, code))
			return
		}
	}
}

// returnedName finds the declaration that stands for the whole program, if one does: its default
// export, or its only unused function.
func (p *Program) returnedName(o outline) string {
	unused, exported := o.unused(), p.text.exported
	for _, function := range unused {
		if function.name != defaultName {
			p.Unused = append(p.Unused, function.name)
		}
	}
	isExported := func(d declaration) bool { return d.name == exported && d.isFunction() }
	switch i := slices.IndexFunc(unused, isExported); {
	case i >= 0:
		if o.steps == 0 {
			p.Entry = entryOf(unused[i].value)
		}
		return exported
	case slices.ContainsFunc(o.declarations, isExported): // the program calls it itself
		return ""
	case exported != "":
		return exported
	case len(unused) == 1 && o.isOnly(unused[0]):
		p.Entry = entryOf(unused[0].value)
		return unused[0].name
	default:
		return ""
	}
}

// returning makes a closing statement return the value of its last expression.
func returning(statement ast.Statement) ast.Statement {
	switch s := statement.(type) {
	case *ast.ExpressionStatement:
		return &ast.ReturnStatement{Return: s.Idx0(), Argument: s.Expression}
	case *ast.BlockStatement:
		if last := len(s.List) - 1; last >= 0 {
			s.List[last] = returning(s.List[last])
		}
	case *ast.IfStatement:
		s.Consequent, s.Alternate = returning(s.Consequent), returning(s.Alternate)
	case *ast.TryStatement:
		returning(s.Body)
		if s.Catch != nil {
			returning(s.Catch.Body)
		}
	}
	return statement
}

// objectOrBlock reads a closing {a, b} or {a: 1} as the object that was meant.
func objectOrBlock(statement ast.Statement, code string) ast.Statement {
	block, ok := statement.(*ast.BlockStatement)
	if !ok || len(block.List) > 1 {
		return statement
	}
	from, to := int(block.LeftBrace)-1, int(block.RightBrace)
	inner := code[from : to-1]
	if trimmed := strings.TrimRight(inner, " \t\r\n"); strings.HasSuffix(trimmed, ";") { // as esbuild prints it
		inner = trimmed[:len(trimmed)-1]
	}
	// The padding gives the new nodes the positions of the old.
	const start = "(async function(){("
	tree, err := goja.Parse(name, start+strings.Repeat(" ", from-len(start))+inner+"})})", parser.WithDisableSourceMaps)
	if err != nil {
		return statement
	}
	object := tree.Body[0].(*ast.ExpressionStatement).Expression.(*ast.FunctionLiteral).Body.List[0]
	// {a = 1} parses as an object, but only as a pattern is it one.
	if contains(object, func(node ast.Node) bool {
		short, ok := node.(*ast.PropertyShort)
		return ok && short.Initializer != nil
	}) {
		return statement
	}
	patch(nodesOf(object))
	return object
}

func isNamed(node ast.Node, name string) bool {
	identifier, ok := node.(*ast.Identifier)
	return ok && identifier.Name.String() == name
}

// reportThrows passes thrown values through the hook. An Error knows where it was made; a string does not.
func reportThrows(body *ast.BlockStatement) {
	walk(body, func(node ast.Node) bool {
		if s, ok := node.(*ast.ThrowStatement); ok {
			s.Argument = &ast.CallExpression{Callee: &ast.Identifier{Name: thrownHook, Idx: s.Throw},
				LeftParenthesis: s.Throw, ArgumentList: []ast.Expression{s.Argument}, RightParenthesis: s.Throw}
		}
		return true
	})
}
