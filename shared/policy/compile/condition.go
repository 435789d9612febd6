// Package compile checks the rules of codemode.yaml at build time: their conditions, their operation patterns, and the
// fields that they name. It is the only package that imports CEL, and is never linked into the function.
package compile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"

	"github.com/codemode-lambda/codemode/shared/policy/expression"
)

// With expression.MaxCost, these bound the cost of a condition.
const (
	maxConditionLength = 4096 // in code points
	maxMacroDepth      = 2
)

// variableTypes declares what a condition can read.
var variableTypes = map[string]*cel.Type{
	"request.api": cel.StringType, "request.method": cel.StringType, "request.path": cel.StringType,
	"request.params": objectType, "request.query": objectType, "request.body": cel.DynType,
	"caller.subject": cel.StringType, "caller.workspace": cel.StringType, "caller.scopes": cel.ListType(cel.StringType),
}

var objectType = cel.MapType(cel.StringType, cel.DynType)

var getChecker = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		cel.Variable("request", objectType), cel.Variable("caller", objectType), ext.Strings(),
		cel.CrossTypeNumericComparisons(true), cel.ParserExpressionSizeLimit(maxConditionLength),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals(), cel.ValidateComprehensionNestingLimit(maxMacroDepth)),
	}
	for name, declared := range variableTypes {
		options = append(options, cel.Variable(name, declared))
	}
	return cel.NewEnv(options...)
})

// getParser leaves macros as calls, which is how expression.Node has them.
var getParser = sync.OnceValues(func() (*cel.Env, error) { return cel.NewEnv(cel.ClearMacros()) })

// Condition compiles the CEL of a rule's when.
func Condition(source string) (*expression.Program, error) {
	checker, checkerErr := getChecker()
	parser, parserErr := getParser()
	if err := errors.Join(checkerErr, parserErr); err != nil {
		return nil, err
	}
	checked, issues := checker.Compile(source)
	if issues.Err() != nil {
		return nil, describeIssue(source, issues.Errors()[0])
	}
	if result := checked.OutputType(); result != cel.BoolType && result != cel.DynType {
		return nil, fmt.Errorf("the result is of type %s, and must be true or false, as in request.body.amount > 500", result)
	}
	parsed, issues := parser.Parse(source)
	if issues.Err() != nil {
		return nil, describeIssue(source, issues.Errors()[0])
	}
	root, err := lower(parsed.NativeRep().Expr())
	if err != nil {
		return nil, err
	}
	program := &expression.Program{Root: root}
	if err := program.Load(); err != nil {
		return nil, fmt.Errorf("a literal %w", err)
	}
	return program, checkVariables(program)
}

func describeIssue(source string, issue *cel.Error) error {
	message := strings.TrimSuffix(issue.Message, " (in container '')")
	if strings.HasPrefix(message, "undeclared reference") {
		message += "; the variables are request and caller, and a string needs quotes"
	}
	lines, line := strings.Split(source, "\n"), issue.Location.Line()
	if line < 1 || line > len(lines) {
		return errors.New(message)
	}
	return fmt.Errorf("%s, at column %d of `%.200s`", message, issue.Location.Column()+1, strings.TrimRight(lines[line-1], "\r"))
}

type node = expression.Node

func newNode(op expression.Op, args ...*node) *node { return &node{Op: op, Args: args} }

// lower converts a parsed expression, which the checker has accepted.
func lower(e ast.Expr) (*node, error) {
	switch e.Kind() {
	case ast.LiteralKind:
		return lowerLiteral(e)
	case ast.IdentKind:
		return &node{Op: expression.Variable, Text: e.AsIdent()}, nil
	case ast.SelectKind:
		operand, err := lower(e.AsSelect().Operand())
		return newNode(expression.Index, operand, &node{Op: expression.String, Text: e.AsSelect().FieldName()}), err
	case ast.ListKind:
		items, err := lowerAll(e.AsList().Elements())
		return newNode(expression.List, items...), err
	case ast.MapKind:
		return lowerMap(e.AsMap())
	case ast.CallKind:
		return lowerCall(e.AsCall())
	default:
		return nil, errors.New("message literals are not supported")
	}
}

func lowerAll(expressions []ast.Expr) ([]*node, error) {
	nodes := make([]*node, len(expressions))
	for i, e := range expressions {
		var err error
		if nodes[i], err = lower(e); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func lowerLiteral(e ast.Expr) (*node, error) {
	switch literal := e.AsLiteral().(type) {
	case types.Null:
		return newNode(expression.Null), nil
	case types.Bool:
		return &node{Op: expression.Bool, Text: fmt.Sprint(literal.Value())}, nil
	case types.String:
		return &node{Op: expression.String, Text: string(literal)}, nil
	case types.Int, types.Uint, types.Double:
		return &node{Op: expression.Number, Text: fmt.Sprint(literal.Value())}, nil
	default:
		return nil, errors.New("bytes literals are not supported")
	}
}

func lowerMap(literal ast.MapExpr) (*node, error) {
	result := newNode(expression.Map)
	for _, entry := range literal.Entries() {
		pair, err := lowerAll([]ast.Expr{entry.AsMapEntry().Key(), entry.AsMapEntry().Value()})
		if err != nil {
			return nil, err
		}
		if pair[0].Op != expression.String {
			return nil, errors.New("the keys of a map literal must be string literals")
		}
		result.Args = append(result.Args, pair...)
	}
	return result, nil
}

// directOps are the operators whose operands need no rewriting, and which are not plain functions.
var directOps = map[string]expression.Op{
	operators.LogicalAnd: expression.And, operators.LogicalOr: expression.Or, operators.Conditional: expression.Choose, operators.Index: expression.Index,
}

var macroOps = map[string]expression.Op{
	operators.All: expression.All, operators.Exists: expression.Exists, operators.ExistsOne: expression.ExistsOne,
	operators.Filter: expression.Filter, operators.Map: expression.Transform,
}

func lowerCall(call ast.CallExpr) (*node, error) {
	operands := call.Args()
	if call.IsMemberFunction() {
		operands = slices.Concat([]ast.Expr{call.Target()}, operands)
	}
	args, err := lowerAll(operands)
	if err != nil {
		return nil, err
	}
	name := call.FunctionName()
	if op, isDirect := directOps[name]; isDirect {
		return newNode(op, args...), nil
	}
	if op, isMacro := macroOps[name]; isMacro {
		return lowerMacro(op, args), nil
	}
	switch name {
	case operators.Has:
		return newNode(expression.Has, args[0].Args...), nil
	case operators.Equals:
		return lowerEquality(args), nil
	case operators.NotEquals:
		return newNode("!", lowerEquality(args)), nil
	case operators.Negate:
		return newNode("-", &node{Op: expression.Number, Text: "0"}, args[0]), nil
	case "dyn":
		return args[0], nil
	case string(expression.Matches):
		return lowerMatches(args)
	}
	return lowerFunction(name, args)
}

func lowerFunction(name string, args []*node) (*node, error) {
	if symbol, isOperator := operators.FindReverse(name); isOperator {
		name = symbol
	}
	if !expression.HasFunction(name, len(args)) {
		return nil, fmt.Errorf("rules do not support this use of %s; they have the macros, matches, %s", name, strings.Join(expression.FunctionNames(), ", "))
	}
	return newNode(expression.Op(name), args...), nil
}

// lowerMacro takes the range, the variable and the body. The map macro may have a filter before its body.
func lowerMacro(op expression.Op, args []*node) *node {
	container, variable := args[0], args[1].Text
	if len(args) == 4 {
		container = &node{Op: expression.Filter, Text: variable, Args: []*node{container, args[2]}}
	}
	return &node{Op: op, Text: variable, Args: []*node{container, args[len(args)-1]}}
}

// lowerEquality lets a value of any type be compared with the literal null. Other operands must be of one type.
func lowerEquality(args []*node) *node {
	if index := slices.IndexFunc(args, func(arg *node) bool { return arg.Op == expression.Null }); index >= 0 {
		return newNode(expression.IsNull, args[1-index])
	}
	return newNode("==", args...)
}

func lowerMatches(args []*node) (*node, error) {
	if args[1].Op != expression.String {
		return nil, errors.New("the pattern of matches must be a string literal, so that its cost is bounded")
	}
	_, err := regexp.Compile(args[1].Text)
	return &node{Op: expression.Matches, Text: args[1].Text, Args: args[:1]}, err
}
