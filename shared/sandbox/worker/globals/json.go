package globals

import (
	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/lazyjson"
)

func patchJSON(vm *goja.Runtime, json *goja.Object) {
	writeBigInts(vm, json)
	native.Method(vm, json, "parse", func(call goja.FunctionCall) goja.Value {
		return parseJSON(vm, native.Text(vm, call.Argument(0)).String(), native.Callable(call.Argument(1)))
	})
}

// writeBigInts makes JSON.stringify write a BigInt as its digits, where Node throws: large ids reach
// programs as BigInts. A toJSON method does it at no cost to other values. A long decimal that was
// parsed keeps its digits too, by a replacer.
func writeBigInts(vm *goja.Runtime, json *goja.Object) {
	rawJSON := native.Callable(json.Get("rawJSON"))
	var lastBigInt, lastDigits goja.Value
	digits := func(bigInt goja.Value) goja.Value {
		text := native.Text(vm, bigInt)
		lastBigInt, lastDigits = bigInt, rawJSON(goja.FunctionCall{Arguments: []goja.Value{text}})
		return lastDigits
	}
	if bigInts := native.Global(vm, "BigInt").Get("prototype").ToObject(vm); bigInts.Get("toJSON") == nil {
		native.Method(vm, bigInts, "toJSON", func(call goja.FunctionCall) goja.Value { return digits(call.This) })
	}

	// A replacer runs after toJSON, yet must see the BigInt itself, and may return one.
	seeingBigInts := func(replacer native.Func) goja.Value {
		return vm.ToValue(func(call goja.FunctionCall) goja.Value {
			if call.Arguments[1] == lastDigits {
				call.Arguments[1] = lastBigInt
			}
			result := replacer(call)
			if goja.IsBigInt(result) {
				return digits(result)
			}
			if literal, ok := lazyjson.FindLongDecimal(vm, result); ok {
				return rawJSON(goja.FunctionCall{Arguments: []goja.Value{vm.ToValue(literal)}})
			}
			return result
		})
	}
	native.Wrap(vm, json, "stringify", func(call goja.FunctionCall, stringify native.Func) goja.Value {
		replacer := native.Callable(call.Argument(1))
		if native.IsNullish(call.Argument(1)) && lazyjson.HasLongDecimals(vm) {
			replacer = func(call goja.FunctionCall) goja.Value { return call.Argument(1) }
		}
		if replacer != nil {
			call.Arguments = []goja.Value{call.Argument(0), seeingBigInts(replacer), call.Argument(2)}
		}
		text := stringify(call)
		if goja.IsString(call.Argument(2)) && goja.IsString(text) {
			return vm.ToValue(text.String()) // goja takes the indent for ASCII without looking
		}
		return text
	})
}
