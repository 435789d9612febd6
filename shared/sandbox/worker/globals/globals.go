// Package globals gives a goja VM the built-ins that programs written for Node expect, and patches
// those that goja gets wrong. Each gives Node's answer or throws and names what it lacks.
//
// Every run has a new VM and most use none of this, so a global is made when a program first names it.
package globals

import (
	"io"
	"math/rand/v2"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/intl"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// Install adds the built-ins to a new VM. It replaces the VM's global object, so call it first.
// Dates are right only in a process whose [time.Local] is UTC.
//
// Every clock reads now, and all chance comes from random, so that a run can be replayed.
func Install(vm *goja.Runtime, now func() time.Time, random *rand.ChaCha8) {
	vm.SetTimeSource(now)
	vm.SetRandSource(rand.New(random).Float64)
	source := &lazyGlobals{vm: vm, now: now, random: random, builtin: vm.GlobalObject(), intl: intl.New(vm, now)}
	source.global = vm.CreateObject(vm.NewDynamicObject(source))
	vm.SetGlobalObject(source.global)

	// Literals reach these prototypes without naming a global, so they cannot wait.
	arrays := vm.NewArray().Prototype()
	installSort(vm, arrays)
	source.intl.ExtendLiterals(arrays)
}

// lazyGlobals is the prototype of the global object, which starts empty. A name that the program
// reads arrives here once and is then the global object's own, to be assigned like any other.
type lazyGlobals struct {
	vm      *goja.Runtime
	now     func() time.Time
	random  io.Reader
	global  *goja.Object
	builtin *goja.Object // goja's own global object
	intl    *intl.Intl
	exports map[*script]*goja.Object
}

func (g *lazyGlobals) Get(name string) goja.Value {
	value := g.make(name)
	if value == nil {
		return nil
	}
	// Defining fails only if the program has frozen the global object, and the value serves all the same.
	changeable := goja.ToFlag(name != "undefined" && name != "NaN" && name != "Infinity")
	_ = g.global.DefineDataProperty(name, value, changeable, changeable, goja.FLAG_FALSE)
	return value
}

func (g *lazyGlobals) Has(name string) bool        { return g.Get(name) != nil }
func (g *lazyGlobals) Set(string, goja.Value) bool { return false }
func (g *lazyGlobals) Delete(string) bool          { return false }
func (g *lazyGlobals) Keys() []string              { return nil }

// make gives the global of that name, or nil if there is none.
func (g *lazyGlobals) make(name string) goja.Value {
	if source := scriptFor(name); source != nil {
		return g.load(source).Get(name)
	}
	switch name {
	case "Intl":
		return g.intl.Namespace()
	case "performance":
		return newPerformance(g.vm, g.now)
	case "global":
		return g.global
	case "GoError", "__proto__":
		return nil
	}
	builtin := g.builtin.Get(name)
	if object, ok := builtin.(*goja.Object); ok {
		return g.patch(name, object)
	}
	return builtin
}

// patch completes one of goja's own globals.
func (g *lazyGlobals) patch(name string, builtin *goja.Object) *goja.Object {
	switch name {
	case "Array":
		native.Method(g.vm, builtin, "fromAsync", func(call goja.FunctionCall) goja.Value {
			return native.Callable(g.load(&fromAsyncScript).Get("fromAsync"))(call)
		})
	case "Date":
		g.intl.ExtendDates(builtin.Get("prototype").ToObject(g.vm))
		return patchDate(g.vm, builtin)
	case "Error":
		patchError(g.vm, builtin)
	case "JSON":
		patchJSON(g.vm, builtin)
	case "Math":
		patchMath(g.vm, builtin)
	case "RegExp":
		return patchRegExp(g.vm, builtin)
	case "Symbol":
		patchSymbol(g.vm, builtin)
	}
	return builtin
}

// load runs a script, once in each VM, and gives what it exports.
func (g *lazyGlobals) load(source *script) *goja.Object {
	if g.exports[source] == nil {
		if g.exports == nil {
			g.exports = map[*script]*goja.Object{}
		}
		g.exports[source] = source.run(g)
	}
	return g.exports[source]
}
