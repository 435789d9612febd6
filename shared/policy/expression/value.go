package expression

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/value"
)

// Data is a part of a request, decoded on demand. Its errors continue a sentence that starts with the part's name.
type Data interface {
	// Decode returns the value with the type that the API will read, or an error if that is not known.
	Decode() (value.Value, error)
	// Member returns an object's member, or nil if it is absent. It fails if servers could disagree on the result.
	Member(name string) (Data, error)
	// Items returns an array's items.
	Items() []Data
	// LookupCost is the number of entries that Member or Items scans.
	LookupCost() int
}

type kind uint8

const (
	nullKind kind = iota
	boolKind
	numberKind
	stringKind
	bytesKind
	listKind
	mapKind
	timestampKind
	durationKind
	undecodedKind
)

func (k kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a string", "a file", "a list", "an object", "a timestamp", "a duration", "undecoded"}[k]
}

// Value is an operand. The zero value is null.
type Value struct {
	kind    kind
	isTrue  bool
	number  *big.Rat // in nanoseconds for a timestamp or a duration; never modified
	text    string
	items   []Value
	members map[string]Value
	data    Data // replaces items or members, for a container from the request
}

// NewString returns a string.
func NewString(text string) Value { return Value{kind: stringKind, text: text} }

// NewStrings returns a list of strings.
func NewStrings(texts []string) Value {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = NewString(text)
	}
	return newList(items)
}

// NewMap returns a map.
func NewMap(members map[string]Value) Value { return Value{kind: mapKind, members: members} }

// NewData returns a member for NewMap, which is decoded only if a condition reads it.
func NewData(data Data) Value { return Value{kind: undecodedKind, data: data} }

func newBool(isTrue bool) Value   { return Value{kind: boolKind, isTrue: isTrue} }
func newList(items []Value) Value { return Value{kind: listKind, items: items} }
func newInteger(n int) Value      { return Value{kind: numberKind, number: big.NewRat(int64(n), 1)} }

// decode returns v, or the value that it stands for if it came from NewData.
func (v Value) decode() (Value, error) {
	if v.kind != undecodedKind {
		return v, nil
	}
	decoded, err := v.data.Decode()
	if err != nil {
		return Value{}, err
	}
	switch decoded.Kind() {
	case value.Bool:
		return newBool(decoded.Bool()), nil
	case value.Number:
		return parseNumber(decoded.Text())
	case value.String:
		return NewString(decoded.Text()), nil
	case value.Bytes:
		return Value{kind: bytesKind, text: decoded.Text()}, nil
	case value.Array:
		return Value{kind: listKind, data: v.data}, nil
	case value.Object:
		return Value{kind: mapKind, data: v.data}, nil
	default:
		return Value{}, nil
	}
}

// maxNumberLength keeps arithmetic fast. It admits a 256-bit integer.
const maxNumberLength = 80

// float64Digits is the number of decimal digits that always survive conversion to float64.
const float64Digits = 15

var errPrecision = errors.New("has more digits than servers agree on")

// IsNumber reports whether text is exactly one JSON number.
func IsNumber(text string) bool {
	literal := jsontext.Value(text)
	return literal.Kind() == jsontext.KindNumber && literal.IsValid() && strings.TrimSpace(text) == text
}

// parseNumber reads a JSON number. An integer is exact. Any other number must survive conversion to float64, since
// 499.99999999999999999 is 500 to one server and less to another.
func parseNumber(literal string) (Value, error) {
	number := Value{kind: numberKind, number: new(big.Rat)}
	if len(literal) <= float64Digits && !strings.ContainsAny(literal, "eE") {
		whole, fraction, _ := strings.Cut(literal, ".")
		digits, err := strconv.ParseInt(whole+fraction, 10, 64)
		if fraction == "" {
			number.number.SetInt64(digits)
		} else {
			number.number.SetFrac64(digits, int64(math.Pow10(len(fraction))))
		}
		return number, err
	}
	_, exponent, _ := strings.Cut(strings.ToLower(literal), "e")
	if len(literal) > maxNumberLength || len(strings.TrimLeft(exponent, "+-0")) > len("308") {
		return Value{}, errPrecision
	}
	if !IsNumber(literal) {
		return Value{}, errors.New("is not a decimal number")
	}
	number.number.SetString(literal)
	if !strings.ContainsAny(literal, ".eE") {
		return number, nil
	}
	float, _ := number.number.Float64()
	rounded, isFinite := new(big.Rat).SetString(strconv.FormatFloat(float, 'g', -1, 64))
	if !isFinite || rounded.Cmp(number.number) != 0 {
		return Value{}, errPrecision
	}
	return number, nil
}

// compareNumbers is Rat.Cmp, which allocates even for integers.
func compareNumbers(a, b *big.Rat) int {
	if a.IsInt() && b.IsInt() {
		return a.Num().Cmp(b.Num())
	}
	return a.Cmp(b)
}

// findMember returns a map's member, not yet decoded.
func (e *Evaluator) findMember(container, key Value) (member Value, isPresent bool, err error) {
	if container.kind != mapKind || key.kind != stringKind {
		return Value{}, false, fmt.Errorf("cannot be read from %s with %s as the key", container.kind, key.kind)
	}
	if container.data == nil {
		member, isPresent = container.members[key.text]
		return member, isPresent, nil
	}
	e.cost += container.data.LookupCost()
	data, err := container.data.Member(key.text)
	return NewData(data), data != nil, err
}

// listElements returns a list's items, not yet decoded, or a map's keys.
func (e *Evaluator) listElements(container Value) (elements []Value, err error) {
	switch {
	case container.kind != listKind && container.kind != mapKind:
		return nil, fmt.Errorf("%s is not a list or an object", container.kind)
	case container.data == nil && container.kind == listKind:
		elements = container.items
	case container.data == nil:
		elements = NewStrings(slices.Sorted(maps.Keys(container.members))).items
	case container.kind == listKind:
		for _, item := range container.data.Items() {
			elements = append(elements, NewData(item))
		}
	default:
		object, _ := container.data.Decode() // it has been decoded before
		for key := range object.Members() {
			elements = append(elements, NewString(key))
		}
	}
	return elements, e.charge(len(elements))
}
