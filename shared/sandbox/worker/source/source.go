// Package source compiles a program, in any of the shapes that models write, and maps positions back to it.
package source

import (
	"errors"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"
	"github.com/evanw/esbuild/pkg/api"
)

const (
	// name is the program's file name in stack traces.
	name = "program"
	// The program becomes a function's body. The opening shares its first line, to keep line numbers.
	opening = "(async function(" + thrownHook + "," + enumerateHook + "){"
	closing = "\n})"
	// thrownHook is that function's first parameter. Values that the program throws pass through it.
	thrownHook = "$thrown"
	// enumerateHook is its second. The object of each for…in loop passes through it.
	enumerateHook = "$enumerate"
	// defaultName names a closing function that has no name of its own.
	defaultName = "$default"
)

// Program is a compiled program.
type Program struct {
	// Entry says whether the program's result is a function that stands for the program. It is to be
	// called only if the program has done nothing by then.
	Entry Entry
	// Unused names the functions that the program declares and never refers to.
	Unused []string

	code       *goja.Program
	text       text
	transpiled *transpiled // nil for plain JavaScript
	refused    bool        // it parsed, so reading it as TypeScript would not help
}

// SyntaxError is why a program does not compile.
type SyntaxError struct {
	Message string
	Offset  int // in the program as it was sent
}

func (e *SyntaxError) Error() string { return e.Message }

// Compile compiles a program. Its error is a *SyntaxError.
func Compile(code string) (*Program, error) {
	t := text{code: code}
	t.unfence()
	t.dropShebang()
	if !hasTypeArguments(t.code) {
		if p, err := compileJavaScript(t); err == nil {
			return p, nil
		} else if p != nil && p.refused {
			return nil, t.explain(err)
		}
	}
	// Plain JavaScript does not come this far. The rest is TypeScript, has syntax that goja lacks, or is wrong.
	js, err := transpileRepairing(&t)
	if err != nil {
		return nil, t.explain(err)
	}
	p, err := compileTranspiled(t, js)
	if err != nil {
		return nil, t.explain(err)
	}
	return p, nil
}

// compileJavaScript compiles t as it is, unless goja would get it wrong. Here and below, an error's offset is in t.
func compileJavaScript(t text) (*Program, *SyntaxError) {
	p := &Program{text: t}
	tree, err := p.parse()
	if err != nil {
		return nil, err
	}
	if !needsLowering(tree.nodes) {
		return p, p.compile(tree)
	}
	js, err := transpile(&t, api.LoaderJS)
	if err != nil {
		return nil, err
	}
	return compileTranspiled(t, js)
}

func compileTranspiled(t text, js *transpiled) (*Program, *SyntaxError) {
	p := &Program{text: t, transpiled: js}
	tree, err := p.parse()
	if err != nil {
		return nil, err
	}
	patchGenerators(tree.nodes)
	return p, p.compile(tree)
}

// parsed is a program as goja reads it.
type parsed struct {
	root  *ast.Program
	body  *ast.BlockStatement // of the function around the program
	nodes []ast.Node          // the body, and all that is in it
}

// parse reads the text that goja is to see.
func (p *Program) parse() (tree parsed, _ *SyntaxError) {
	// A source map comment would make goja read the file that it names.
	root, err := goja.Parse(name, p.compiled(), parser.WithDisableSourceMaps)
	if err != nil {
		return tree, p.syntaxError(err)
	}
	function := wrapper(root, p.transpiled != nil)
	if function == nil {
		return tree, &SyntaxError{`Unexpected "}"`, len(p.text.code)}
	}
	return parsed{root, function.Body, nodesOf(function.Body)}, nil
}

func (p *Program) compile(tree parsed) *SyntaxError {
	if err := p.refusal(tree.nodes); err != nil {
		p.refused = true
		return err
	}
	p.shape(tree.body, p.compiled())
	patch(tree.nodes)
	replaceForIn(tree)
	var err error
	if p.code, err = goja.CompileAST(tree.root, false); err != nil {
		return p.syntaxError(err)
	}
	return nil
}

func (p *Program) syntaxError(err error) *SyntaxError {
	if syntax, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok {
		return &SyntaxError{syntax.Message, p.textOffset(syntax.Offset)}
	}
	if reference, ok := errors.AsType[*goja.CompilerReferenceError](err); ok {
		return &SyntaxError{reference.Message, p.textOffset(reference.Offset)}
	}
	return &SyntaxError{err.Error(), -1}
}

// Load gives the program as an async function. Its first argument must be a function that returns its
// own argument, and is called where the program throws something that may not be an Error. Its second returns an
// iterator over the keys that a for…in loop visits.
func (p *Program) Load(vm *goja.Runtime) (goja.Value, error) {
	function, err := vm.RunProgram(p.code)
	if err == nil && p.transpiled != nil && strings.Contains(p.transpiled.code, "var __asyncGenerator =") {
		_, err = vm.RunProgram(asyncGenerator())
	}
	return function, err
}

// wrapper finds the function around the program, or nil if the program closed it early.
func wrapper(tree *ast.Program, afterHelpers bool) *ast.FunctionLiteral {
	if len(tree.Body) == 0 || len(tree.Body) > 1 && !afterHelpers {
		return nil
	}
	statement, ok := tree.Body[len(tree.Body)-1].(*ast.ExpressionStatement)
	if !ok {
		return nil
	}
	function, _ := statement.Expression.(*ast.FunctionLiteral)
	if function == nil || len(function.ParameterList.List) != 2 || !isNamed(function.ParameterList.List[0].Target, thrownHook) {
		return nil
	}
	return function
}

// compiled is the text that goja sees.
func (p *Program) compiled() string {
	if p.transpiled != nil {
		return p.transpiled.code
	}
	return p.text.wrapped()
}

// Offset gives the byte offset of a frame in the program as it was sent, or false if it is in other code.
func (p *Program) Offset(frame *goja.StackFrame) (int, bool) {
	offset, ok := p.compiledOffset(frame)
	if !ok {
		return 0, false
	}
	if offset = p.textOffset(offset); offset < 0 {
		return 0, false
	}
	return p.text.original(offset), true
}

// CallsSuper reports whether a frame is a constructor's call of its parent's.
func (p *Program) CallsSuper(frame *goja.StackFrame) bool {
	offset, ok := p.compiledOffset(frame)
	return ok && strings.HasSuffix(strings.TrimSpace(p.compiled()[:offset]), "super")
}

func (p *Program) compiledOffset(frame *goja.StackFrame) (int, bool) {
	position, code := frame.Position(), p.compiled()
	return min(max(lineStart(code, position.Line)+position.Column-1, 0), len(code)), position.Filename == name
}

// textOffset maps an offset in the compiled text to one in p.text. It is negative outside the program.
func (p *Program) textOffset(offset int) int {
	if p.transpiled != nil {
		offset = p.transpiled.original(offset)
	}
	return offset - len(opening)
}

// hasTypeArguments looks for f<T>(x), which is JavaScript too, but as two comparisons. People put
// spaces around those. A wrong yes, as for "<b>(", costs only time.
func hasTypeArguments(code string) bool {
	opened := false
	for i := 1; i < len(code); i++ {
		before := code[i-1]
		switch code[i] {
		case '<':
			opened = opened || isWordByte(before) || before == '.'
		case '>':
			rest := code[i+1:]
			if before != ' ' {
				rest = strings.TrimLeft(rest, " ")
			}
			if opened && before != '=' && strings.HasPrefix(rest, "(") {
				return true
			}
		}
	}
	return false
}
