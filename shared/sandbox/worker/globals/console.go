package globals

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/inspect"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// Format is Node's util.format. It may run program code, so outside a call from the VM use it within [goja.Runtime.Try].
func Format(vm *goja.Runtime, args []goja.Value) string { return inspect.Format(vm, args) }

// NewConsole makes a console that calls emit once for each message, which may span lines.
func NewConsole(vm *goja.Runtime, now func() time.Time, emit func(line string)) *goja.Object {
	c := &console{vm: vm, now: now, emit: emit, counts: map[string]int{}, timers: map[string]time.Time{}}
	object := vm.NewObject()
	add := func(body func(goja.FunctionCall), names ...string) {
		method := native.Function(vm, names[0], func(call goja.FunctionCall) goja.Value {
			body(call)
			return goja.Undefined()
		})
		for _, name := range names {
			native.Put(object, name, method)
		}
	}
	add(c.log, "log", "info", "warn", "error", "debug", "dirxml")
	add(c.trace, "trace")
	add(c.dir, "dir")
	add(c.table, "table")
	add(c.assert, "assert")
	add(c.group, "group", "groupCollapsed")
	add(c.groupEnd, "groupEnd")
	add(c.count, "count")
	add(c.countReset, "countReset")
	add(c.time, "time")
	add(c.timeLog, "timeLog")
	add(c.timeEnd, "timeEnd")
	add(func(goja.FunctionCall) {}, "clear") // as in Node when the output is no terminal
	return object
}

// maxGroups keeps a program that never ends its groups from indenting without bound.
const maxGroups = 40

type console struct {
	vm     *goja.Runtime
	now    func() time.Time
	emit   func(string)
	groups int
	counts map[string]int
	timers map[string]time.Time
}

func (c *console) write(message string) {
	indent := strings.Repeat("  ", min(c.groups, maxGroups))
	c.emit(indent + strings.ReplaceAll(message, "\n", "\n"+indent))
}

// writeAfter writes a heading and then, if there are any, the arguments.
func (c *console) writeAfter(heading, separator string, args []goja.Value) {
	if len(args) > 0 {
		heading += separator + Format(c.vm, args)
	}
	c.write(heading)
}

func (c *console) log(call goja.FunctionCall)   { c.write(Format(c.vm, call.Arguments)) }
func (c *console) trace(call goja.FunctionCall) { c.writeAfter("Trace", ": ", call.Arguments) }

func (c *console) assert(call goja.FunctionCall) {
	if call.Argument(0).ToBoolean() {
		return
	}
	separator := " "
	if goja.IsString(call.Argument(1)) {
		separator = ": "
	}
	c.writeAfter("Assertion failed", separator, afterFirst(call))
}

func (c *console) dir(call goja.FunctionCall) {
	depth := inspect.DefaultDepth
	if options, ok := call.Argument(1).(*goja.Object); ok {
		if requested := native.Get(options, "depth"); goja.IsNull(requested) {
			depth = math.MaxInt
		} else if !goja.IsUndefined(requested) {
			depth = int(requested.ToInteger())
		}
	}
	c.write(inspect.Value(c.vm, call.Argument(0), depth))
}

func (c *console) table(call goja.FunctionCall) {
	data, ok := call.Argument(0).(*goja.Object)
	if !ok {
		c.write(Format(c.vm, []goja.Value{call.Argument(0)}))
		return
	}
	var columns []string
	if names := call.Argument(1); !goja.IsUndefined(names) {
		columns = []string{}
		c.vm.ForOf(names, func(name goja.Value) bool {
			columns = append(columns, name.String())
			return true
		})
	}
	c.write(inspect.Table(c.vm, data, columns))
}

func (c *console) group(call goja.FunctionCall) {
	if len(call.Arguments) > 0 {
		c.log(call)
	}
	c.groups++
}

func (c *console) groupEnd(goja.FunctionCall) { c.groups = max(c.groups-1, 0) }

func (c *console) count(call goja.FunctionCall) {
	name := label(call)
	c.counts[name]++
	c.write(fmt.Sprintf("%s: %d", name, c.counts[name]))
}

func (c *console) countReset(call goja.FunctionCall) { delete(c.counts, label(call)) }

func (c *console) time(call goja.FunctionCall) {
	if name := label(call); c.timers[name].IsZero() {
		c.timers[name] = c.now()
	}
}

func (c *console) timeLog(call goja.FunctionCall) {
	name := label(call)
	if c.timers[name].IsZero() {
		c.write("Warning: No such label '" + name + "'")
		return
	}
	elapsed := c.now().Sub(c.timers[name])
	text := fmt.Sprintf("%.3fs", elapsed.Seconds())
	if elapsed < time.Second {
		text = strconv.FormatFloat(float64(elapsed.Microseconds())/1e3, 'f', -1, 64) + "ms"
	}
	c.writeAfter(name+": "+text, " ", afterFirst(call))
}

func (c *console) timeEnd(call goja.FunctionCall) {
	c.timeLog(goja.FunctionCall{Arguments: []goja.Value{call.Argument(0)}})
	delete(c.timers, label(call))
}

func label(call goja.FunctionCall) string {
	if goja.IsUndefined(call.Argument(0)) {
		return "default"
	}
	return call.Argument(0).String()
}

func afterFirst(call goja.FunctionCall) []goja.Value {
	return call.Arguments[min(1, len(call.Arguments)):]
}
