package expression

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// bytesPerCost is the length of text that costs as much as one node.
const bytesPerCost = 64

// Evaluator evaluates programs on one set of variables. It is not safe for concurrent use.
type Evaluator struct {
	variables Value
	locals    []local // the variables of the enclosing macros, innermost last
	stack     []Value // the arguments of the calls in progress
	cost      int
	// fields caches decoded values by Node.fieldKey, since the rules of one operation tend to read the same ones.
	fields map[string]*Value
}

type local struct {
	name  string
	value Value
}

// NewEvaluator returns an Evaluator for variables, which is a map.
func NewEvaluator(variables Value) *Evaluator {
	return &Evaluator{variables: variables, stack: make([]Value, 0, 8), fields: map[string]*Value{}}
}

// Evaluate returns the result of a condition. An error says why there is none.
func (e *Evaluator) Evaluate(p *Program) (bool, error) {
	if err := p.Load(); err != nil {
		return false, err
	}
	e.cost = 0
	return e.evaluateBool(p.Root)
}

func (e *Evaluator) charge(cost int) error {
	e.cost += cost
	if e.cost > MaxCost {
		return ErrCost
	}
	return nil
}

func (e *Evaluator) evaluate(n *Node) (Value, error) {
	if err := e.charge(1); err != nil {
		return Value{}, err
	}
	if n.constant != nil {
		return *n.constant, nil
	}
	if n.fieldKey == "" {
		return e.compute(n)
	}
	if cached := e.fields[n.fieldKey]; cached != nil {
		return *cached, nil
	}
	field, err := e.compute(n)
	if err == nil {
		e.fields[n.fieldKey] = new(field)
	}
	return field, err
}

func (e *Evaluator) compute(n *Node) (Value, error) {
	switch n.Op {
	case Variable:
		return e.readVariable(n)
	case And, Or:
		return e.combine(n.Op == Or, len(n.Args), func(i int) (bool, error) { return e.evaluateBool(n.Args[i]) })
	case Choose:
		return e.choose(n)
	case All, Exists, ExistsOne, Filter, Transform:
		return e.evaluateMacro(n)
	}
	base := len(e.stack)
	defer func() { e.stack = e.stack[:base] }()
	for _, arg := range n.Args {
		operand, err := e.evaluate(arg)
		if err != nil {
			return Value{}, err
		}
		e.stack, e.cost = append(e.stack, operand), e.cost+len(operand.text)/bytesPerCost
	}
	return e.call(n, e.stack[base:])
}

func (e *Evaluator) evaluateBool(n *Node) (bool, error) {
	result, err := e.evaluate(n)
	if err == nil && result.kind != boolKind {
		err = fmt.Errorf("%s is %s, not a boolean", n, result.kind)
	}
	return result.isTrue, err
}

func (e *Evaluator) readVariable(n *Node) (Value, error) {
	found := e.variables.members[n.Text]
	for _, variable := range slices.Backward(e.locals) {
		if variable.name == n.Text {
			found = variable.value
			break
		}
	}
	decoded, err := found.decode()
	return decoded, nameError(n, err)
}

// nameError puts the name of what a node reads in front of err.
func nameError(n *Node, err error) error {
	if err == nil || errors.Is(err, ErrCost) {
		return err
	}
	return fmt.Errorf("%s %w", n, err)
}

// combine is CEL's commutative || (decisive is true) or &&: one decisive operand settles it, even if another fails.
func (e *Evaluator) combine(decisive bool, count int, evaluateOperand func(i int) (bool, error)) (Value, error) {
	var firstErr error
	for i := range count {
		result, err := evaluateOperand(i)
		if errors.Is(err, ErrCost) {
			return Value{}, err
		}
		if err == nil && result == decisive {
			return newBool(decisive), nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return newBool(!decisive), firstErr
}

func (e *Evaluator) choose(n *Node) (Value, error) {
	condition, err := e.evaluateBool(n.Args[0])
	switch {
	case err != nil:
		return Value{}, err
	case condition:
		return e.evaluate(n.Args[1])
	default:
		return e.evaluate(n.Args[2])
	}
}

func (e *Evaluator) evaluateMacro(n *Node) (Value, error) {
	container, err := e.evaluate(n.Args[0])
	if err != nil {
		return Value{}, err
	}
	elements, err := e.listElements(container)
	if err != nil {
		return Value{}, err
	}
	depth := len(e.locals)
	e.locals = append(e.locals, local{name: n.Text})
	defer func() { e.locals = e.locals[:depth] }()
	bindElement := func(i int) *Node {
		e.locals[depth].value = elements[i]
		return n.Args[1]
	}
	if n.Op == All || n.Op == Exists {
		return e.combine(n.Op == Exists, len(elements), func(i int) (bool, error) { return e.evaluateBool(bindElement(i)) })
	}
	var results []Value
	for i, result := range elements {
		isIncluded := true
		if n.Op == Transform {
			result, err = e.evaluate(bindElement(i))
		} else {
			isIncluded, err = e.evaluateBool(bindElement(i))
		}
		if err != nil {
			return Value{}, err
		}
		if isIncluded {
			results = append(results, result)
		}
	}
	if n.Op == ExistsOne {
		return newBool(len(results) == 1), nil
	}
	return newList(results), nil
}

// call applies a node to its evaluated arguments.
func (e *Evaluator) call(n *Node, args []Value) (Value, error) {
	switch n.Op {
	case List:
		return newList(slices.Clone(args)), nil
	case Map:
		members := map[string]Value{}
		for pair := range slices.Chunk(args, 2) {
			members[pair[0].text] = pair[1] // the compiler admits only string keys
		}
		return NewMap(members), nil
	case Index:
		element, err := e.index(args[0], args[1])
		return element, nameError(n, err)
	case Has:
		_, isPresent, err := e.findMember(args[0], args[1])
		return newBool(isPresent), nameError(n, err)
	case IsNull:
		return newBool(args[0].kind == nullKind), nil
	case Matches:
		return e.matchPattern(n, args[0])
	}
	f, exists := functions[n.Op]
	if !exists || f.arity != len(args) {
		return Value{}, fmt.Errorf("the function %s is unknown", n.Op)
	}
	result, err := f.call(e, args)
	if errors.Is(err, errTypes) {
		err = describeTypeError(n, args)
	}
	return result, err
}

var errMissing = errors.New("is missing")

func (e *Evaluator) index(container, key Value) (Value, error) {
	if container.kind != listKind || key.kind != numberKind {
		member, isPresent, err := e.findMember(container, key)
		if err != nil || !isPresent {
			return Value{}, cmp.Or(err, errMissing)
		}
		return member.decode()
	}
	items, err := e.listElements(container)
	if err != nil || !key.number.IsInt() || key.number.Sign() < 0 || key.number.Cmp(newInteger(len(items)).number) >= 0 {
		return Value{}, cmp.Or(err, errMissing)
	}
	return items[key.number.Num().Int64()].decode()
}

func (e *Evaluator) matchPattern(n *Node, subject Value) (Value, error) {
	if subject.kind != stringKind {
		return Value{}, describeTypeError(n, []Value{subject})
	}
	// A match cannot be interrupted, so its worst case is charged first.
	if err := e.charge(len(subject.text) * (1 + len(n.Text)) / 16); err != nil {
		return Value{}, err
	}
	return newBool(n.pattern.MatchString(subject.text)), nil
}

func describeTypeError(n *Node, args []Value) error {
	if len(args) == 1 {
		return fmt.Errorf("%s does not accept %s, which is %s", n.Op, n.Args[0], args[0].kind)
	}
	if n.Args[0].constant != nil {
		return fmt.Errorf("%s does not accept %s with %s, which is %s", n.Op, args[0].kind, n.Args[1], args[1].kind)
	}
	return fmt.Errorf("%s does not accept %s, which is %s, with %s", n.Op, n.Args[0], args[0].kind, args[1].kind)
}
