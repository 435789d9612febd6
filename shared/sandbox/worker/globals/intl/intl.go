// Package intl is the everyday part of ECMA-402: Intl and the toLocale methods.
//
// It knows the few locales in locales/, whose facts are those of CLDR 48. Where Node would use
// data that is not here, it throws rather than fall back on English.
package intl

import (
	"math/big"
	"strings"
	"time"

	"github.com/dop251/goja"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// Intl holds what one VM has worked out so far, which makes a toLocale method in a loop as quick as a kept formatter.
type Intl struct {
	vm          *goja.Runtime
	now         func() time.Time
	localeNames map[string]string
	collators   map[collation]*collator
	patterns    map[dateRequest][]field
	zones       map[string]*time.Location
}

// New does no work until a program asks for some.
func New(vm *goja.Runtime, now func() time.Time) *Intl { return &Intl{vm: vm, now: now} }

// remembered gives the entry of a cache, making it and the cache on first use.
func remembered[K comparable, V any](cache *map[K]V, key K, build func() V) V {
	value, ok := (*cache)[key]
	if !ok {
		value = build()
		if *cache == nil {
			*cache = map[K]V{}
		}
		(*cache)[key] = value
	}
	return value
}

// refuse throws for something that Node has and this package lacks.
func (in *Intl) refuse(what, instead string) {
	if instead != "" {
		instead = ": use " + instead
	}
	native.Throw(in.vm, "RangeError", "%s is not supported%s", what, instead)
}

// ExtendLiterals replaces the locale methods of strings, numbers and arrays, which in goja ignore their arguments.
func (in *Intl) ExtendLiterals(arrays *goja.Object) {
	vm := in.vm
	texts := vm.ToValue("").ToObject(vm).Prototype()
	native.Method(vm, texts, "localeCompare", func(call goja.FunctionCall) goja.Value {
		return in.newCollator(call.Argument(1), in.options(call.Argument(2))).compareValues(vm, in.receiver(call), call.Argument(0))
	})
	native.Method(vm, texts, "toLocaleLowerCase", func(call goja.FunctionCall) goja.Value { return in.changeCase(call, "toLowerCase", cases.Lower) })
	native.Method(vm, texts, "toLocaleUpperCase", func(call goja.FunctionCall) goja.Value { return in.changeCase(call, "toUpperCase", cases.Upper) })

	formatNumber := native.Function(vm, "toLocaleString", func(call goja.FunctionCall) goja.Value {
		format := in.newNumberFormat(call.Argument(0), in.options(call.Argument(1)))
		return vm.ToValue(format.parts(in.decimalOf(call.This)).String())
	})
	native.Define(vm.ToValue(0).ToObject(vm).Prototype(), "toLocaleString", formatNumber)
	native.Define(vm.ToValue(new(big.Int)).ToObject(vm).Prototype(), "toLocaleString", formatNumber)
	native.Method(vm, arrays, "toLocaleString", in.formatArray)
}

func (in *Intl) receiver(call goja.FunctionCall) goja.Value {
	if native.IsNullish(call.This) {
		panic(in.vm.NewTypeError("A String method was called on null or undefined"))
	}
	return call.This
}

func (in *Intl) changeCase(call goja.FunctionCall, plainMethod string, caser func(language.Tag, ...cases.Option) cases.Caser) goja.Value {
	text := native.Text(in.vm, in.receiver(call))
	switch code, _, _ := strings.Cut(in.requestedLocale(call.Argument(0)), "-"); code {
	case "az", "el", "lt", "tr":
		return in.vm.ToValue(caser(language.Make(code)).String(text.String()))
	}
	return native.Invoke(in.vm, text.ToObject(in.vm), plainMethod)
}

func (in *Intl) formatArray(call goja.FunctionCall) goja.Value {
	var text strings.Builder
	array := call.This.ToObject(in.vm)
	for i := range native.Length(array) {
		if i > 0 {
			text.WriteByte(',')
		}
		if item := array.GetIdx(i); item != nil && !native.IsNullish(item) {
			text.WriteString(native.Invoke(in.vm, item.ToObject(in.vm), "toLocaleString", call.Argument(0), call.Argument(1)).String())
		}
	}
	return in.vm.ToValue(text.String())
}

// ExtendDates replaces the locale methods of Date.prototype.
func (in *Intl) ExtendDates(dates *goja.Object) {
	getTime := native.Callable(dates.Get("getTime"))
	add := func(name string, required, defaults dateHalves) {
		native.Method(in.vm, dates, name, func(call goja.FunctionCall) goja.Value {
			instant := getTime(goja.FunctionCall{This: call.This})
			if goja.IsNaN(instant) {
				return in.vm.ToValue("Invalid Date")
			}
			format := in.newDateFormat(call.Argument(0), in.options(call.Argument(1)), required, defaults)
			return in.vm.ToValue(format.parts(instant).String())
		})
	}
	add("toLocaleString", dateHalf|timeHalf, dateHalf|timeHalf)
	add("toLocaleDateString", dateHalf, dateHalf)
	add("toLocaleTimeString", timeHalf, timeHalf)
}
