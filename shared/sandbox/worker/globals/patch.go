package globals

import (
	"math"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/pattern"
)

// patchError adds the V8 method that the constructors of custom errors often call.
func patchError(vm *goja.Runtime, class *goja.Object) {
	native.Method(vm, class, "captureStackTrace", func(call goja.FunctionCall) goja.Value {
		if target := call.Argument(0).ToObject(vm); target.Get("stack") == nil {
			here, err := vm.New(class, native.Get(target, "message"))
			native.Check(err)
			native.Define(target, "stack", native.Get(here, "stack"))
		}
		return goja.Undefined()
	})
}

// patchMath makes log10 exact at powers of ten. Go's is just under 15 for 1e15, which miscounts digits.
func patchMath(vm *goja.Runtime, object *goja.Object) {
	native.Method(vm, object, "log10", func(call goja.FunctionCall) goja.Value {
		x := call.Argument(0).ToFloat()
		logarithm := math.Log10(x)
		if whole := math.Round(logarithm); math.Abs(whole) <= 308 && math.Pow10(int(whole)) == x {
			logarithm = whole
		}
		return vm.ToValue(logarithm)
	})
}

// withArguments returns a class that stands in for one of goja's. It passes the arguments of new through change.
func withArguments(vm *goja.Runtime, builtin *goja.Object, call func(*goja.Object, goja.Value, []goja.Value) goja.Value, change func([]goja.Value) []goja.Value) *goja.Object {
	// goja's instanceof does not see through a proxy.
	isInstance := native.Function(vm, "[Symbol.hasInstance]", func(call goja.FunctionCall) goja.Value {
		return native.Invoke(vm, native.Get(call.This.ToObject(vm), "prototype").ToObject(vm), "isPrototypeOf", call.Argument(0))
	})
	native.Check(builtin.DefineDataPropertySymbol(goja.SymHasInstance, isInstance, goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))

	construct, _ := goja.AssertConstructor(builtin)
	var class *goja.Object
	class = vm.ToValue(vm.NewProxy(builtin, &goja.ProxyTrapConfig{
		Apply: call,
		Construct: func(_ *goja.Object, args []goja.Value, newTarget *goja.Object) *goja.Object {
			if newTarget == class {
				newTarget = builtin // the same prototype, found without the proxy
			}
			instance, err := construct(newTarget, change(args)...)
			native.Check(err)
			return instance
		},
	})).ToObject(vm)
	native.Define(builtin.Get("prototype").ToObject(vm), "constructor", class)
	return class
}

// patchRegExp returns a RegExp class that matches emoji without the u flag, as the program's literals do.
func patchRegExp(vm *goja.Runtime, class *goja.Object) *goja.Object {
	// goja does not keep the last match, and undefined would pass for "no match".
	refuse := native.Function(vm, "get", func(goja.FunctionCall) goja.Value {
		panic(vm.NewTypeError("RegExp.$1, RegExp.lastMatch and the like are not supported: use the result of match() or exec()"))
	})
	for name := range strings.FieldsSeq("$1 $2 $3 $4 $5 $6 $7 $8 $9 $& lastMatch lastParen leftContext rightContext input") {
		native.Check(class.DefineAccessorProperty(name, refuse, nil, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	patchPattern := func(args []goja.Value) []goja.Value {
		input := goja.FunctionCall{Arguments: args}
		source, ok := input.Argument(0).(goja.String)
		if !ok {
			return args
		}
		units, flags := make([]uint16, source.Length()), ""
		for i := range units {
			units[i] = source.CharAt(i)
		}
		if !goja.IsUndefined(input.Argument(1)) {
			flags = input.Argument(1).String()
		}
		if patched, changed := pattern.Patch(units, flags); changed {
			return []goja.Value{vm.ToValue(patched), vm.ToValue(flags)}
		}
		return args
	}
	return withArguments(vm, class, func(_ *goja.Object, this goja.Value, args []goja.Value) goja.Value {
		return native.Callable(class)(goja.FunctionCall{This: this, Arguments: patchPattern(args)})
	}, patchPattern)
}

// patchSymbol adds the symbols of "using", as the code that stands in for it knows them.
func patchSymbol(vm *goja.Runtime, class *goja.Object) {
	for _, name := range []string{"dispose", "asyncDispose"} {
		native.Define(class, name, native.Invoke(vm, class, "for", vm.ToValue("Symbol."+name)))
	}
}

// newPerformance starts its clock now. Only differences between readings mean anything, here as in Node.
func newPerformance(vm *goja.Runtime, now func() time.Time) *goja.Object {
	origin := now()
	performance := vm.NewObject()
	native.Put(performance, "timeOrigin", vm.ToValue(float64(origin.UnixMicro())/1e3))
	native.Method(vm, performance, "now", func(goja.FunctionCall) goja.Value {
		return vm.ToValue(float64(now().Sub(origin)) / float64(time.Millisecond))
	})
	return performance
}
