package intl

import (
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// unset is the value of an integer option that was not given.
const unset = -1

// options reads a program's options object. Like Node, it ignores names that ECMA-402 does not know.
type options struct {
	in     *Intl
	object *goja.Object // nil if there is none
}

func (in *Intl) options(value goja.Value) options {
	if goja.IsUndefined(value) {
		return options{in: in}
	}
	return options{in, value.ToObject(in.vm)}
}

// get gives nil for an option that is missing or undefined.
func (o options) get(name string) goja.Value {
	if o.object == nil {
		return nil
	}
	if value := o.object.Get(name); !goja.IsUndefined(value) {
		return value
	}
	return nil
}

func (o options) flag(name string) bool {
	value := o.get(name)
	return value != nil && value.ToBoolean()
}

// choice reads an option that has one of the allowed values. The first is the default, and may be "".
func (o options) choice(name string, allowed ...string) string {
	value := o.get(name)
	if value == nil {
		return allowed[0]
	}
	text := value.String()
	if text == "" || !slices.Contains(allowed, text) {
		native.Throw(o.in.vm, "RangeError", "Value %s out of range for the option %s: use %s", text, name, strings.TrimPrefix(strings.Join(allowed, ", "), ", "))
	}
	return text
}

// only refuses an option unless it has one of the supported values, or is missing, which gives "".
func (o options) only(name string, supported ...string) string {
	value := o.get(name)
	if value == nil {
		return ""
	}
	if !slices.Contains(supported, value.String()) {
		o.in.refuse("The option "+name+": "+value.String(), strings.Join(supported, ", "))
	}
	return value.String()
}

func (o options) integer(name string, minimum, maximum int) int {
	value := o.get(name)
	if value == nil {
		return unset
	}
	number := value.ToFloat()
	if inRange := number >= float64(minimum) && number <= float64(maximum); !inRange {
		native.Throw(o.in.vm, "RangeError", "%s value is out of range.", name)
	}
	return int(number)
}
