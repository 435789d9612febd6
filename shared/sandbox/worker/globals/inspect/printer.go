package inspect

import (
	"fmt"
	"slices"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/text"
)

const (
	maxTextLength = 10000
	// maxOutput bounds the work for one message, which shared parts could make exponential. It is far more than a console keeps.
	maxOutput = 256 << 10
	// maxDepth keeps an unlimited depth within the stack.
	maxDepth = 200
)

// printer holds the state of one message.
type printer struct {
	vm        *goja.Runtime
	depth     int
	maxItems  int
	lineWidth int

	open       []*goja.Object // the objects being written, outermost first
	cycles     []*goja.Object // those that contain themselves, in the order of their numbers
	indent     int
	lastOpened int // the level of the object most recently opened
	spent      int // bytes of output so far, roughly

	ownDescriptor native.Func
}

func newPrinter(vm *goja.Runtime, depth int) *printer {
	return &printer{vm: vm, depth: min(depth, maxDepth), maxItems: 100, lineWidth: 80}
}

func (p *printer) exhausted() bool { return p.spent > maxOutput }

func (p *printer) value(value goja.Value, level int) string {
	object, ok := value.(*goja.Object)
	if !ok {
		text := p.primitive(value)
		p.spent += len(text) + p.indent
		return text
	}
	p.spent += len("{},\n") + p.indent
	if slices.Contains(p.open, object) {
		if !slices.Contains(p.cycles, object) {
			p.cycles = append(p.cycles, object)
		}
		return fmt.Sprintf("[Circular *%d]", slices.Index(p.cycles, object)+1)
	}
	if text, ok := p.custom(object, level); ok {
		return text
	}
	return p.object(object, level)
}

// nested writes a value that is inside another at that level.
func (p *printer) nested(value goja.Value, level int) string {
	p.indent += 2
	defer func() { p.indent -= 2 }()
	return p.value(value, level+1)
}

func (p *printer) object(object *goja.Object, level int) string {
	s := p.shapeOf(object, level)
	if len(s.keys) == 0 && s.items == nil {
		if s.base != "" {
			return s.base
		}
		return s.opening + s.closing
	}
	if level > p.depth {
		return s.closed
	}

	p.open, p.lastOpened = append(p.open, object), level
	var entries []string
	if s.items != nil {
		entries = s.items()
	}
	for i, key := range s.keys {
		if p.exhausted() {
			entries = append(entries, "... "+text.FormatCount(len(s.keys)-i, "more key"))
			break
		}
		entries = append(entries, p.property(object, key, level))
	}
	p.open = p.open[:len(p.open)-1]

	if cycle := slices.Index(p.cycles, object); cycle >= 0 {
		s.base = joinWords(fmt.Sprintf("<ref *%d>", cycle+1), s.base)
	}
	return p.layOut(object, s, entries, level)
}

// descriptor is Object.getOwnPropertyDescriptor, with nil for no such property.
func (p *printer) descriptor(object *goja.Object, key goja.Value) *goja.Object {
	if p.ownDescriptor == nil {
		p.ownDescriptor = native.Callable(native.Global(p.vm, "Object").Get("getOwnPropertyDescriptor"))
	}
	descriptor, _ := p.ownDescriptor(goja.FunctionCall{Arguments: []goja.Value{object, key}}).(*goja.Object)
	return descriptor
}

// property writes "key: value" without calling a getter.
func (p *printer) property(object *goja.Object, key goja.Value, level int) string {
	name, descriptor := p.key(key), p.descriptor(object, key)
	p.spent += len(name)
	if descriptor == nil {
		return name + ": undefined"
	}
	if !native.Get(descriptor, "enumerable").ToBoolean() {
		name = "[" + name + "]"
	}
	switch getter, setter := native.Get(descriptor, "get").ToBoolean(), native.Get(descriptor, "set").ToBoolean(); {
	case getter && setter:
		return name + ": [Getter/Setter]"
	case getter:
		return name + ": [Getter]"
	case setter:
		return name + ": [Setter]"
	}
	return name + ": " + p.nested(native.Get(descriptor, "value"), level)
}

// custom lets an object write itself, as Buffer and URL do.
func (p *printer) custom(object *goja.Object, level int) (string, bool) {
	symbol, _ := native.Invoke(p.vm, native.Global(p.vm, "Symbol"), "for", p.vm.ToValue("nodejs.util.inspect.custom")).(*goja.Symbol)
	if symbol == nil {
		return "", false
	}
	method := native.Callable(object.GetSymbol(symbol))
	if method == nil || p.descriptor(object, p.vm.ToValue("constructor")) != nil {
		return "", false // a prototype is not one of its own instances
	}
	inspect := native.Function(p.vm, "inspect", func(call goja.FunctionCall) goja.Value {
		return p.vm.ToValue(Value(p.vm, call.Argument(0), DefaultDepth))
	})
	shown := method(goja.FunctionCall{This: object, Arguments: []goja.Value{p.vm.ToValue(p.depth - level), p.vm.NewObject(), inspect}})
	if shown == goja.Value(object) {
		return "", false
	}
	if goja.IsString(shown) {
		p.spent += len(shown.String())
		return p.indented(shown.String()), true
	}
	return p.value(shown, level), true
}
