// Package expression evaluates the condition of a rule. policy/compile parses and type-checks CEL at build time, and
// this package walks the resulting tree, so neither the function nor its workers link or initialize a CEL runtime.
//
// Evaluation follows CEL, except where CEL's result would let a request evade a rule: operands of different types are
// an error and never merely unequal, and all numbers are of one exact type.
package expression

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

// MaxCost bounds one evaluation. A node, a member scanned and a few bytes of text each cost 1.
const MaxCost = 1_000_000

// ErrCost is the error of an evaluation that exceeds MaxCost.
var ErrCost = errors.New("the request is too large for the condition's cost limit")

// Op is the kind of a Node: one of the constants below, or the name of a function or operator as CEL writes it.
type Op string

// The kinds of node that are not plain functions. The comments describe Node.Text and Node.Args.
const (
	Null     Op = "null"
	Bool     Op = "literal bool"   // Text
	Number   Op = "literal number" // Text
	String   Op = "literal string" // Text
	List     Op = "list"           // the items
	Map      Op = "map"            // keys and values in turn
	Variable Op = "variable"       // Text
	Index    Op = "[]"             // the container and the key; also for a.b
	Has      Op = "has"            // the map and the key
	IsNull   Op = "is null"
	And      Op = "&&"
	Or       Op = "||"
	Choose   Op = "?:"
	Matches  Op = "matches" // Text is the pattern

	// The macros. Text is the variable, and Args are the range and the body.
	All       Op = "all"
	Exists    Op = "exists"
	ExistsOne Op = "exists_one"
	Filter    Op = "filter"
	Transform Op = "transform" // CEL's map
)

// IsMacro reports whether the node evaluates its body for each element of its range.
func (op Op) IsMacro() bool {
	return op == All || op == Exists || op == ExistsOne || op == Filter || op == Transform
}

// Node is one node of a compiled condition. Its JSON form is stored in the bundle.
type Node struct {
	Op   Op      `json:"op"`
	Text string  `json:"text,omitzero"`
	Args []*Node `json:"args,omitempty"`

	constant *Value
	pattern  *regexp.Regexp
	// fieldKey identifies a node that reads a fixed field of a global variable, such as request.body.amount. It is "" for others.
	fieldKey string
}

// Program is a compiled condition. It is safe for concurrent use.
type Program struct {
	Root *Node `json:"root"`

	loadOnce sync.Once
	loadErr  error
}

// Load parses the program's literals and patterns, once. Evaluator.Evaluate calls it, so start-up need not.
func (p *Program) Load() error {
	p.loadOnce.Do(func() { p.loadErr = p.Root.load(nil) })
	return p.loadErr
}

// load prepares the tree below n. locals are the variables of the enclosing macros.
func (n *Node) load(locals []string) (err error) {
	switch n.Op {
	case Null:
		n.constant = &Value{}
	case Bool:
		n.constant = new(newBool(n.Text == "true"))
	case String:
		n.constant = new(NewString(n.Text))
	case Number:
		n.constant = new(Value)
		*n.constant, err = parseNumber(n.Text)
	case Matches:
		n.pattern, err = regexp.Compile(n.Text)
	}
	for i, arg := range n.Args {
		if i == 1 && n.Op.IsMacro() {
			locals = append(slices.Clip(locals), n.Text)
		}
		err = errors.Join(err, arg.load(locals))
	}
	n.fieldKey = n.computeFieldKey(locals)
	return err
}

func (n *Node) computeFieldKey(locals []string) string {
	switch {
	case n.Op == Variable && !slices.Contains(locals, n.Text):
		return n.Text
	case n.Op == Index && n.Args[0].fieldKey != "" && n.Args[1].Op == String:
		return n.Args[0].fieldKey + strconv.Quote(n.Args[1].Text)
	default:
		return ""
	}
}

// String names the value that a node reads, such as request.body.amount, for an error message.
func (n *Node) String() string {
	switch {
	case n.Op == Variable:
		return n.Text
	case n.Op != Index && n.Op != Has:
		return "a value"
	case n.Args[1].Op == String:
		return n.Args[0].String() + "." + n.Args[1].Text
	default:
		return fmt.Sprintf("%s[…]", n.Args[0])
	}
}
