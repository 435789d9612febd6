package expression

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// errTypes is a function's error for arguments of types that it does not accept.
var errTypes = errors.New("the operands have different types")

// function is an operator, a function or a method. A method's receiver is its first argument.
type function struct {
	arity int
	call  func(e *Evaluator, args []Value) (Value, error)
}

var functions = map[Op]function{
	"==": {2, func(e *Evaluator, args []Value) (Value, error) { return e.equal(args[0], args[1]) }},
	"in": {2, (*Evaluator).contains},
	"!":  {1, negate},
	"<":  newComparison(func(order int) bool { return order < 0 }),
	"<=": newComparison(func(order int) bool { return order <= 0 }),
	">":  newComparison(func(order int) bool { return order > 0 }),
	">=": newComparison(func(order int) bool { return order >= 0 }),
	"+":  {2, (*Evaluator).add},
	"-":  {2, subtract},
	"*":  {2, multiply},
	"/":  {2, divide},
	"%":  {2, computeRemainder},

	"size":       {1, (*Evaluator).measureSize},
	"contains":   newTextTest(strings.Contains),
	"startsWith": newTextTest(strings.HasPrefix),
	"endsWith":   newTextTest(strings.HasSuffix),
	"lowerAscii": newTextConversion(func(text string) (Value, error) { return shiftLetters(text, 'A', 'a'), nil }),
	"upperAscii": newTextConversion(func(text string) (Value, error) { return shiftLetters(text, 'a', 'A'), nil }),
	"trim":       newTextConversion(func(text string) (Value, error) { return NewString(strings.TrimSpace(text)), nil }),
	"timestamp":  newTextConversion(parseTimestamp),
	"duration":   newTextConversion(parseDuration),
	"int":        {1, convertToInteger},
	"double":     {1, convertToNumber},
	"string":     {1, convertToString},
}

// HasFunction reports whether the function or operator exists with this number of arguments, the receiver included.
func HasFunction(name string, arity int) bool {
	f, exists := functions[Op(name)]
	return exists && f.arity == arity
}

// FunctionNames returns the names of the functions and methods, without the operators.
func FunctionNames() (names []string) {
	for _, op := range slices.Sorted(maps.Keys(functions)) {
		if len(op) > len("==") {
			names = append(names, string(op))
		}
	}
	return names
}

func (e *Evaluator) equal(a, b Value) (Value, error) {
	a, errA := a.decode()
	b, errB := b.decode()
	if err := cmp.Or(errA, errB); err != nil {
		return Value{}, fmt.Errorf("an element %w", err)
	}
	switch {
	case e.charge(1+min(len(a.text), len(b.text))/bytesPerCost) != nil:
		return Value{}, ErrCost
	case a.kind != b.kind:
		return Value{}, errTypes
	case a.kind == listKind, a.kind == mapKind:
		return e.equalContainers(a, b)
	case a.number != nil:
		return newBool(compareNumbers(a.number, b.number) == 0), nil
	default:
		return newBool(a.isTrue == b.isTrue && a.text == b.text), nil
	}
}

func (e *Evaluator) equalContainers(a, b Value) (Value, error) {
	left, errA := e.listElements(a)
	right, errB := e.listElements(b)
	if err := cmp.Or(errA, errB); err != nil || len(left) != len(right) {
		return newBool(false), err
	}
	return e.combine(false, len(left), func(i int) (bool, error) {
		first, second, isPresent, err := left[i], right[i], true, error(nil)
		if a.kind == mapKind {
			first, _, errA = e.findMember(a, left[i])
			second, isPresent, errB = e.findMember(b, left[i])
			err = cmp.Or(errA, errB)
		}
		if err != nil || !isPresent {
			return false, err
		}
		result, err := e.equal(first, second)
		return result.isTrue, err
	})
}

func (e *Evaluator) contains(args []Value) (Value, error) {
	element, container := args[0], args[1]
	if container.kind == mapKind {
		_, isPresent, err := e.findMember(container, element)
		if err != nil {
			err = fmt.Errorf("a member %w", err)
		}
		return newBool(isPresent), err
	}
	items, err := e.listElements(container)
	if err != nil {
		return Value{}, err
	}
	return e.combine(true, len(items), func(i int) (bool, error) {
		result, err := e.equal(element, items[i])
		return result.isTrue, err
	})
}

func negate(_ *Evaluator, args []Value) (Value, error) {
	if args[0].kind != boolKind {
		return Value{}, errTypes
	}
	return newBool(!args[0].isTrue), nil
}

func newComparison(accepts func(order int) bool) function {
	return function{2, func(_ *Evaluator, args []Value) (Value, error) {
		switch a, b := args[0], args[1]; {
		case a.kind == b.kind && a.number != nil:
			return newBool(accepts(compareNumbers(a.number, b.number))), nil
		case a.kind == b.kind && a.kind == stringKind:
			return newBool(accepts(strings.Compare(a.text, b.text))), nil
		default:
			return Value{}, errTypes
		}
	}}
}

// The kinds of the results of arithmetic, by the kinds of the operands.
var (
	productKinds = map[[2]kind]kind{{numberKind, numberKind}: numberKind}
	sumKinds     = map[[2]kind]kind{
		{numberKind, numberKind}: numberKind, {durationKind, durationKind}: durationKind,
		{timestampKind, durationKind}: timestampKind, {durationKind, timestampKind}: timestampKind,
	}
	differenceKinds = map[[2]kind]kind{
		{numberKind, numberKind}: numberKind, {durationKind, durationKind}: durationKind,
		{timestampKind, durationKind}: timestampKind, {timestampKind, timestampKind}: durationKind,
	}
)

// maxNumberBits bounds the time of one arithmetic operation. Any float64 fits.
const maxNumberBits = 1200

func calculate(args []Value, resultKinds map[[2]kind]kind, operate func(result, a, b *big.Rat) *big.Rat) (Value, error) {
	resultKind, isDefined := resultKinds[[2]kind{args[0].kind, args[1].kind}]
	if !isDefined {
		return Value{}, errTypes
	}
	result := operate(new(big.Rat), args[0].number, args[1].number)
	if result.Num().BitLen()+result.Denom().BitLen() > maxNumberBits {
		return Value{}, errors.New("a number overflows")
	}
	return Value{kind: resultKind, number: result}, nil
}

func (e *Evaluator) add(args []Value) (Value, error) {
	switch a, b := args[0], args[1]; {
	case a.kind == stringKind && b.kind == stringKind:
		return NewString(a.text + b.text), nil
	case a.kind == listKind && b.kind == listKind:
		left, errA := e.listElements(a)
		right, errB := e.listElements(b)
		return newList(slices.Concat(left, right)), cmp.Or(errA, errB)
	default:
		return calculate(args, sumKinds, (*big.Rat).Add)
	}
}

func subtract(_ *Evaluator, args []Value) (Value, error) {
	return calculate(args, differenceKinds, (*big.Rat).Sub)
}

func multiply(_ *Evaluator, args []Value) (Value, error) {
	return calculate(args, productKinds, (*big.Rat).Mul)
}

// divide does not truncate, so that 7 and 7.0 in a request give the same result.
func divide(_ *Evaluator, args []Value) (Value, error) {
	if divisor := args[1].number; divisor != nil && divisor.Sign() == 0 {
		return Value{}, errors.New("division by zero")
	}
	return calculate(args, productKinds, (*big.Rat).Quo)
}

func computeRemainder(e *Evaluator, args []Value) (Value, error) {
	quotient, err := divide(e, args)
	if err != nil {
		return Value{}, err
	}
	whole := new(big.Rat).Mul(truncate(quotient.number), args[1].number)
	return Value{kind: numberKind, number: whole.Sub(args[0].number, whole)}, nil
}

func truncate(n *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Quo(n.Num(), n.Denom())) }

func (e *Evaluator) measureSize(args []Value) (Value, error) {
	switch v := args[0]; v.kind {
	case stringKind:
		return newInteger(utf8.RuneCountInString(v.text)), nil
	case bytesKind:
		return newInteger(len(v.text)), nil
	default:
		elements, err := e.listElements(v)
		return newInteger(len(elements)), err
	}
}

func newTextTest(test func(text, part string) bool) function {
	return function{2, func(_ *Evaluator, args []Value) (Value, error) {
		if args[0].kind != stringKind || args[1].kind != stringKind {
			return Value{}, errTypes
		}
		return newBool(test(args[0].text, args[1].text)), nil
	}}
}

func newTextConversion(convert func(text string) (Value, error)) function {
	return function{1, func(_ *Evaluator, args []Value) (Value, error) {
		if args[0].kind != stringKind {
			return Value{}, errTypes
		}
		return convert(args[0].text)
	}}
}

// shiftLetters maps the 26 ASCII letters that start at from to those that start at to.
func shiftLetters(text string, from, to rune) Value {
	return NewString(strings.Map(func(r rune) rune {
		if r >= from && r < from+26 {
			return r - from + to
		}
		return r
	}, text))
}

func parseTimestamp(text string) (Value, error) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return Value{}, errors.New("the argument of timestamp is not an RFC 3339 date and time")
	}
	nanoseconds := big.NewRat(t.Unix(), 1)
	nanoseconds.Mul(nanoseconds, big.NewRat(int64(time.Second), 1)).Add(nanoseconds, big.NewRat(int64(t.Nanosecond()), 1))
	return Value{kind: timestampKind, number: nanoseconds}, nil
}

func parseDuration(text string) (Value, error) {
	d, err := time.ParseDuration(text)
	if err != nil {
		return Value{}, errors.New("the argument of duration is not of the form 1h30m")
	}
	return Value{kind: durationKind, number: big.NewRat(int64(d), 1)}, nil
}

func convertToNumber(_ *Evaluator, args []Value) (Value, error) {
	switch v := args[0]; {
	case v.kind == numberKind:
		return v, nil
	case v.kind != stringKind:
		return Value{}, errTypes
	case !IsNumber(v.text): // "010" is 8 to some servers
		return Value{}, errors.New("a string is not a plain decimal number")
	default:
		number, err := parseNumber(v.text)
		if err != nil {
			err = fmt.Errorf("a string %w", err)
		}
		return number, err
	}
}

func convertToInteger(e *Evaluator, args []Value) (Value, error) {
	v, err := convertToNumber(e, args)
	if err != nil {
		return Value{}, err
	}
	if args[0].kind == stringKind && strings.ContainsAny(args[0].text, ".eE") {
		return Value{}, errors.New("the argument of int is a string that is not an integer")
	}
	return Value{kind: numberKind, number: truncate(v.number)}, nil
}

func convertToString(_ *Evaluator, args []Value) (Value, error) {
	switch v := args[0]; v.kind {
	case stringKind:
		return v, nil
	case boolKind:
		return NewString(strconv.FormatBool(v.isTrue)), nil
	case numberKind:
		digits, _ := v.number.FloatPrec()
		return NewString(v.number.FloatString(digits)), nil
	default:
		return Value{}, errTypes
	}
}
