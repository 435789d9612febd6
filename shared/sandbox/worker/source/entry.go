package source

import (
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
)

// Entry says whether the function that a program returns is there to be called, and how.
type Entry int

// The kinds of entry.
const (
	NoEntry      Entry = iota
	Plain              // it needs no arguments
	TakesRequest       // it is written as (request) => or ({request}) =>
)

// entryOf says how an expression can be called. A parameter gets a value only if it asks for request by name.
func entryOf(expression ast.Expression) Entry {
	list := parameters(expression)
	if literal, ok := expression.(*ast.FunctionLiteral); list == nil || ok && literal.Generator {
		return NoEntry
	}
	kind := Plain
	for i, parameter := range list.List {
		if i == 0 && namesRequest(parameter.Target) {
			kind = TakesRequest
		} else if parameter.Initializer == nil {
			return NoEntry
		}
	}
	return kind
}

func namesRequest(target ast.BindingTarget) bool {
	if identifier, ok := target.(*ast.Identifier); ok { // esbuild numbers a name that hides a global
		return strings.TrimRight(identifier.Name.String(), "0123456789") == "request"
	}
	object, ok := target.(*ast.ObjectPattern)
	if !ok || len(object.Properties) != 1 || object.Rest != nil {
		return false
	}
	switch property := object.Properties[0].(type) {
	case *ast.PropertyShort:
		return isNamed(&property.Name, "request")
	case *ast.PropertyKeyed:
		key, ok := property.Key.(*ast.StringLiteral)
		return ok && key.Value == "request"
	default:
		return false
	}
}

// parameters returns a function's parameters, and nil for any other expression.
func parameters(expression ast.Expression) *ast.ParameterList {
	switch function := expression.(type) {
	case *ast.FunctionLiteral:
		return function.ParameterList
	case *ast.ArrowFunctionLiteral:
		return function.ParameterList
	default:
		return nil
	}
}

// declaration is one name that the program declares at its top level. A pattern has no name.
type declaration struct {
	name  string
	value ast.Expression // nil if it has none
}

// outline is the top level of a program.
type outline struct {
	declarations []declaration
	steps        int            // statements that do more than declare, and declarations that wait
	uses         map[string]int // of each name, outside its own declaration
}

func outlineOf(body *ast.BlockStatement) outline {
	var o outline
	for _, statement := range body.List {
		switch s := statement.(type) {
		case *ast.EmptyStatement:
		case *ast.FunctionDeclaration:
			o.declarations = append(o.declarations, declaration{s.Function.Name.Name.String(), s.Function})
		case *ast.ClassDeclaration:
			o.declarations = append(o.declarations, declaration{s.Class.Name.Name.String(), s.Class})
		case *ast.LexicalDeclaration:
			o.declare(s.List)
		case *ast.VariableStatement:
			o.declare(s.List)
		case *ast.ExpressionStatement:
			if _, directive := s.Expression.(*ast.StringLiteral); !directive && !isEnum(s.Expression) {
				o.steps++
			}
		default:
			o.steps++
		}
	}
	if slices.ContainsFunc(o.declarations, declaration.isFunction) {
		o.countUses(body)
	}
	return o
}

// isEnum finds what esbuild makes of an enum: (E => {…})(E || (E = {})).
func isEnum(expression ast.Expression) bool {
	call, ok := expression.(*ast.CallExpression)
	if !ok || parameters(call.Callee) == nil || len(call.ArgumentList) != 1 {
		return false
	}
	argument, ok := call.ArgumentList[0].(*ast.BinaryExpression)
	if ok {
		_, ok = argument.Right.(*ast.AssignExpression)
	}
	return ok
}

func (o *outline) declare(bindings []*ast.Binding) {
	for _, binding := range bindings {
		d := declaration{value: binding.Initializer}
		if identifier, ok := binding.Target.(*ast.Identifier); ok {
			d.name = identifier.Name.String()
		}
		o.declarations = append(o.declarations, d)
		if _, waits := effects(d.value); waits {
			o.steps++
		}
	}
}

func (o *outline) countUses(body *ast.BlockStatement) {
	o.uses = map[string]int{}
	countNames(body, o.uses)
	for _, d := range o.declarations {
		own := map[string]int{}
		countNames(d.value, own)
		// A function's declaration holds its name. A variable's name is beside its value.
		if !d.holdsItsName() {
			own[d.name]++
		}
		o.uses[d.name] -= own[d.name]
	}
}

func (d declaration) isFunction() bool { return d.name != "" && parameters(d.value) != nil }

func (d declaration) holdsItsName() bool {
	switch value := d.value.(type) {
	case *ast.FunctionLiteral:
		return value.Name != nil && isNamed(value.Name, d.name)
	case *ast.ClassLiteral:
		return value.Name != nil && isNamed(value.Name, d.name)
	default:
		return false
	}
}

// unused returns the functions that nothing refers to.
func (o *outline) unused() (functions []declaration) {
	for _, d := range o.declarations {
		if d.isFunction() && o.uses[d.name] <= 0 {
			functions = append(functions, d)
		}
	}
	return functions
}

// isOnly reports whether a program is nothing but this unused function and what it needs. Otherwise
// the function may be a helper, or a step that its writer has held back.
func (o *outline) isOnly(function declaration) bool {
	if o.steps > 0 || function.name != "main" && function != o.declarations[len(o.declarations)-1] {
		return false
	}
	return !slices.ContainsFunc(o.declarations, func(d declaration) bool {
		calls, _ := effects(d.value)
		return calls && (d.name == "" || o.uses[d.name] <= 0)
	})
}

// effects reports whether evaluating an expression calls anything, and whether it waits.
func effects(expression ast.Expression) (calls, waits bool) {
	walk(expression, func(node ast.Node) bool {
		switch node.(type) {
		case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
			return false
		case *ast.CallExpression, *ast.NewExpression:
			calls = true
		case *ast.AwaitExpression:
			waits = true
		}
		return true
	})
	return calls, waits
}
