// Package native is how built-ins written in Go call JavaScript, throw to it and show themselves to it.
//
// As everywhere in goja, a JavaScript exception travels as a panic, which the VM catches. Outside
// a call from the VM, use these functions within [goja.Runtime.Try].
package native

import (
	"fmt"
	"reflect"

	"github.com/dop251/goja"
)

// Func is the one shape of Go function that goja calls without reflection.
type Func = func(goja.FunctionCall) goja.Value

// BlobContent is the key under which a Blob or File has its bytes.
var BlobContent = goja.NewSymbol("content")

// Check rethrows an exception or an interrupt that goja returned as an error.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Function makes a function called name. Left alone, goja would name it after its Go symbol.
func Function(vm *goja.Runtime, name string, body Func) *goja.Object {
	function := vm.ToValue(body).(*goja.Object)
	Rename(vm, function, name)
	return function
}

// Rename sets the name of a function.
func Rename(vm *goja.Runtime, function *goja.Object, name string) {
	Check(function.DefineDataProperty("name", vm.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
}

// Define adds a property the way built-ins have them: writable, and not enumerable.
func Define(object *goja.Object, name string, value goja.Value) {
	Check(object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
}

// Put adds a property the way an object literal does, whatever the prototype has under that name.
func Put(object *goja.Object, name string, value goja.Value) {
	Check(object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
}

// Method adds or replaces a built-in method.
func Method(vm *goja.Runtime, object *goja.Object, name string, body Func) {
	Define(object, name, Function(vm, name, body))
}

// Wrap replaces a built-in method with one that may call it.
func Wrap(vm *goja.Runtime, object *goja.Object, name string, body func(call goja.FunctionCall, builtin Func) goja.Value) {
	replaced := object.Get(name).ToObject(vm)
	builtin := Callable(replaced)
	wrapper := Function(vm, name, func(call goja.FunctionCall) goja.Value { return body(call, builtin) })
	Check(wrapper.DefineDataProperty("length", replaced.Get("length"), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	Define(object, name, wrapper)
}

// Callable gives the function behind a value, or nil if it is not one.
func Callable(value goja.Value) Func {
	guarded, ok := goja.AssertFunction(value)
	if !ok {
		return nil
	}
	if direct, ok := value.Export().(Func); ok {
		return direct // spares the recover that guarded sets up on each call
	}
	return func(call goja.FunctionCall) goja.Value {
		result, err := guarded(call.This, call.Arguments...)
		Check(err)
		return result
	}
}

// Get reads a property. goja gives nil for a missing one; Get gives undefined.
func Get(object *goja.Object, name string) goja.Value {
	if value := object.Get(name); value != nil {
		return value
	}
	return goja.Undefined()
}

// Global reads a global such as Object.
func Global(vm *goja.Runtime, name string) *goja.Object {
	return Get(vm.GlobalObject(), name).ToObject(vm)
}

// Invoke calls a method.
func Invoke(vm *goja.Runtime, object *goja.Object, name string, args ...goja.Value) goja.Value {
	method := Callable(object.Get(name))
	if method == nil {
		Throw(vm, "TypeError", "%s is not a function", name)
	}
	return method(goja.FunctionCall{This: object, Arguments: args})
}

// Throw throws an error of a standard class, such as RangeError.
func Throw(vm *goja.Runtime, class, format string, args ...any) {
	thrown, err := vm.New(Global(vm, class), vm.ToValue(fmt.Sprintf(format, args...)))
	Check(err)
	panic(thrown)
}

// IsNullish reports whether a value is null or undefined.
func IsNullish(value goja.Value) bool { return goja.IsUndefined(value) || goja.IsNull(value) }

// IsArray is Array.isArray, which sees through proxies.
func IsArray(vm *goja.Runtime, object *goja.Object) bool {
	if object.ExportType() == reflect.TypeFor[goja.Proxy]() {
		return Invoke(vm, Global(vm, "Array"), "isArray", object).ToBoolean()
	}
	return object.ClassName() == "Array"
}

// Length reads the length of an array or the like.
func Length(object *goja.Object) int64 { return max(Get(object, "length").ToInteger(), 0) }

// Array makes an array.
func Array(vm *goja.Runtime, items []goja.Value) *goja.Object {
	boxed := make([]any, len(items))
	for i, item := range items {
		boxed[i] = item
	}
	return vm.NewArray(boxed...)
}

// Text is String(value), except that a symbol throws, as it does in a template literal.
func Text(vm *goja.Runtime, value goja.Value) goja.String {
	if text, ok := value.(goja.String); ok {
		return text
	}
	if _, ok := value.(*goja.Symbol); ok {
		Throw(vm, "TypeError", "Cannot convert a Symbol value to a string")
	}
	if text, ok := value.ToString().(goja.String); ok {
		return text
	}
	return vm.ToValue(value.String()).(goja.String)
}
