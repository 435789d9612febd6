package lazyjson

import (
	"reflect"
	"slices"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// ExtendObject makes Object.keys, values and entries list a lazy object from its text, and leave it lazy.
// They are how most programs walk a whole response.
func (p *Parser) ExtendObject(object *goja.Object) *goja.Object {
	list := func(name string, item func(l *lazy, key int) goja.Value) {
		native.Wrap(p.vm, object, name, func(call goja.FunctionCall, builtin native.Func) goja.Value {
			l := listable(call.Argument(0))
			if l == nil {
				return builtin(call)
			}
			items := make([]any, 0, 32)
			for key := range l.keysOf(l.node) {
				items = append(items, item(l, key))
			}
			return p.vm.NewArray(items...)
		})
	}
	name := func(l *lazy, key int) goja.Value { return p.intern(l.inner(key)) }
	list("keys", name)
	list("values", (*lazy).member)
	list("entries", func(l *lazy, key int) goja.Value { return p.vm.NewArray(name(l, key), l.member(key)) })
	return object
}

// Keys is o.Keys(), and leaves a lazy object lazy.
func Keys(o *goja.Object) []string {
	l := listable(o)
	if l == nil {
		return o.Keys()
	}
	keys := make([]string, 0, 32)
	for key := range l.keysOf(l.node) {
		keys = append(keys, l.intern(l.inner(key)).String())
	}
	return keys
}

// Copy gives a deep copy of a lazy object in which nothing can have changed, and otherwise undefined.
func Copy(v goja.Value) goja.Value {
	l := lazyOf(v)
	if l == nil || slices.ContainsFunc(l.read, func(m member) bool { return isObject(m.value) }) {
		return goja.Undefined()
	}
	return l.lazyObject(l.node)
}

func isObject(v goja.Value) bool {
	_, ok := v.(*goja.Object)
	return ok
}

// lazyOf gives what stands behind a value that is still lazy, or nil.
func lazyOf(v goja.Value) *lazy {
	o, ok := v.(*goja.Object)
	if !ok || o.ExportType() != reflect.TypeFor[goja.Proxy]() {
		return nil
	}
	target := o.Export().(goja.Proxy).Target()
	if target == nil || target.ExportType() == reflect.TypeFor[goja.Proxy]() {
		return nil
	}
	if prototype := target.Prototype(); prototype != nil && prototype.ExportType() == reflect.TypeFor[*lazy]() {
		return prototype.Export().(*lazy)
	}
	return nil
}

// listable is lazyOf, for an object whose keys JavaScript lists as the text does.
func listable(v goja.Value) *lazy {
	if l := lazyOf(v); l != nil && l.keysAsWritten(l.node) {
		return l
	}
	return nil
}

// keysAsWritten reports whether an object's keys are plain, distinct and no array indexes, which would come first.
func (d *document) keysAsWritten(i int) bool {
	if d.nodes[i].start&special != 0 {
		return false
	}
	names := make([]string, 0, maxSearched)
	for key := range d.keysOf(i) {
		name := d.inner(key)
		if name != "" && name[0]-'0' <= 9 || slices.Contains(names, name) {
			return false
		}
		names = append(names, name)
	}
	return true
}
