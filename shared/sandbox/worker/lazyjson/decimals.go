package lazyjson

import (
	"math"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/dop251/goja"
)

// This file remembers the digits of a decimal that a Number cannot hold, so that it leaves as it arrived unless the
// program computes with it.
//
// Its value cannot identify it: 1.000000000000000001 and 1 are the same Number. But a goja.Value is an interface, and
// its data pointer survives every copy (assignment, spread, a call), while arithmetic makes a new one. So each such
// decimal gets an allocation of its own, and is known by that address.

// decimals holds the long decimals of one runtime.
type decimals struct {
	values   map[string]goja.Value
	literals map[unsafe.Pointer]string
}

var (
	decimalsByRuntime sync.Map // weak.Pointer[goja.Runtime] to *decimals
	runtimeCount      atomic.Int32
)

func findDecimals(vm *goja.Runtime) *decimals {
	if runtimeCount.Load() == 0 {
		return nil
	}
	found, _ := decimalsByRuntime.Load(weak.Make(vm))
	table, _ := found.(*decimals)
	return table
}

// HasLongDecimals reports whether the runtime has parsed a decimal that a Number cannot hold.
func HasLongDecimals(vm *goja.Runtime) bool { return findDecimals(vm) != nil }

// FindLongDecimal returns the literal that v was parsed from, if v is a Number that cannot hold its digits.
func FindLongDecimal(vm *goja.Runtime, v goja.Value) (literal string, ok bool) {
	if table := findDecimals(vm); table != nil {
		literal, ok = table.literals[getDataPointer(v)]
	}
	return literal, ok
}

func getDataPointer(v goja.Value) unsafe.Pointer { return (*[2]unsafe.Pointer)(unsafe.Pointer(&v))[1] }

// newLongDecimal returns the Number f, which FindLongDecimal will know as literal.
func newLongDecimal(vm *goja.Runtime, f float64, literal string) goja.Value {
	table := findDecimals(vm)
	if table == nil {
		table = &decimals{values: map[string]goja.Value{}, literals: map[unsafe.Pointer]string{}}
		decimalsByRuntime.Store(weak.Make(vm), table)
		runtimeCount.Add(1)
		runtime.AddCleanup(vm, func(key weak.Pointer[goja.Runtime]) {
			decimalsByRuntime.Delete(key)
			runtimeCount.Add(-1)
		}, weak.Make(vm))
	}
	if known := table.values[literal]; known != nil {
		return known
	}
	// A plain conversion would share one address among all uses of a small integer. Interface copies an addressable value.
	number := reflect.ValueOf(vm.ToValue(f))
	box := reflect.New(number.Type()).Elem()
	box.Set(number)
	v, literal := box.Interface().(goja.Value), strings.Clone(literal)
	table.values[literal], table.literals[getDataPointer(v)] = v, literal
	return v
}

// losesDigits reports whether f, parsed from literal, would be written as another number.
func losesDigits(f float64, literal string) bool {
	const maxExactLength = len("0.") + 14 // any 15 digits survive
	if len(literal) <= maxExactLength || math.IsInf(f, 0) {
		return false
	}
	var shortest, expected, actual [32]byte
	return string(appendSignificand(expected[:0], literal)) != string(appendSignificand(actual[:0], strconv.AppendFloat(shortest[:0], f, 'e', -1, 64)))
}

// appendSignificand appends a number's digits, less its exponent and the zeros at either end.
func appendSignificand[T string | []byte](digits []byte, number T) []byte {
	for i := 0; i < len(number) && number[i]|0x20 != 'e'; i++ {
		if c := number[i]; c-'1' <= 8 || c == '0' && len(digits) > 0 {
			digits = append(digits, c)
		}
	}
	for len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	return digits
}
