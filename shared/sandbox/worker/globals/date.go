package globals

import (
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/datetext"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// patchDate gives a Date class that reads and writes text as V8's does. goja's reads "1709632800" as the year 2000.
func patchDate(vm *goja.Runtime, builtin *goja.Object) *goja.Object {
	dates := builtin.Get("prototype").ToObject(vm)
	nameZone := func(text goja.Value) goja.Value {
		return vm.ToValue(strings.Replace(text.String(), "(UTC)", "(Coordinated Universal Time)", 1))
	}
	for _, name := range []string{"toString", "toTimeString"} {
		method := native.Callable(dates.Get(name))
		native.Method(vm, dates, name, func(call goja.FunctionCall) goja.Value { return nameZone(method(call)) })
	}
	parse := func(text goja.Value) goja.Value { return vm.ToValue(datetext.Parse(native.Text(vm, text).String())) }
	native.Method(vm, builtin, "parse", func(call goja.FunctionCall) goja.Value { return parse(call.Argument(0)) })

	call := func(*goja.Object, goja.Value, []goja.Value) goja.Value {
		return nameZone(native.Callable(builtin)(goja.FunctionCall{This: goja.Undefined()}))
	}
	return withArguments(vm, builtin, call, func(args []goja.Value) []goja.Value {
		if len(args) == 1 && goja.IsString(args[0]) {
			return []goja.Value{parse(args[0])}
		}
		return args
	})
}
