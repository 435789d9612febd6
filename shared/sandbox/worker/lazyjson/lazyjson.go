// Package lazyjson turns a response into JavaScript values, building only those that a program reads.
//
// Most programs read a few fields of each record, and building the others is nearly all the cost of
// parsing. The values behave as JSON.parse's do, except that an integer too large for a Number is a BigInt.
package lazyjson

import (
	"iter"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

const (
	// The letters that may follow a backslash, and what they stand for.
	escapes   = `"\/bfnrt`
	unescaped = "\"\\/\b\f\n\r\t"

	maxSafeInteger = 1<<53 - 1
	// An object of fewer nodes than this is quicker to build than to put off.
	minLazyNodes = 12
	maxKeys      = 4096
)

// Parser makes values for one runtime.
type Parser struct {
	vm        *goja.Runtime
	prototype *goja.Object // Object.prototype
	traps     goja.ProxyTrapConfig
	keys      map[string]goja.Value // one copy of each key
	scratch   []node
	usage     usage

	ownKeys, define, preventExtensions native.Func  // of Reflect
	isEnumerable, hasOwn               native.Func  // of Object.prototype
	objectKeys                         native.Func  // Object.keys
	keyIteratorPrototype               *goja.Object // nil until the first for…in loop
}

// NewParser must be called before any program runs, while the built-ins are as they were made.
func NewParser(vm *goja.Runtime) *Parser {
	reflect := native.Global(vm, "Reflect")
	method := func(name string) native.Func { return native.Callable(reflect.Get(name)) }
	p := &Parser{vm: vm, prototype: reflect.Prototype(), keys: map[string]goja.Value{},
		ownKeys: method("ownKeys"), define: method("defineProperty"), preventExtensions: method("preventExtensions")}
	p.isEnumerable, p.hasOwn = native.Callable(p.prototype.Get("propertyIsEnumerable")), native.Callable(p.prototype.Get("hasOwnProperty"))
	p.objectKeys = native.Callable(p.prototype.Get("constructor").ToObject(vm).Get("keys"))
	p.setTraps()
	return p
}

// Parse gives the value of a JSON text, or false if it is not one. The bytes must never change afterwards.
func (p *Parser) Parse(data []byte) (goja.Value, bool) {
	text := strings.TrimPrefix(unsafe.String(unsafe.SliceData(data), len(data)), "\uFEFF")
	nodes, ok := scan(text, slices.Grow(p.scratch[:0], len(text)/16))
	p.scratch = nodes
	if !ok {
		return nil, false
	}
	p.usage.decay()
	return (&document{p, text, slices.Clone(nodes)}).value(0), true
}

// document is one scanned text. Only its unbuilt objects refer to it: strings and keys are copies,
// so that keeping one does not keep the page.
type document struct {
	*Parser
	text  string
	nodes []node
}

// after gives the index of the node that follows a value.
func (d *document) after(i int) int {
	if end := d.nodes[i].end; end&container != 0 {
		return int(end &^ container)
	}
	return i + 1
}

// keysOf yields the nodes of an object's keys. Each is followed by its value's.
func (d *document) keysOf(object int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for key, end := object+1, d.after(object); key < end && yield(key); {
			key = d.after(key + 1)
		}
	}
}

// inner gives what is between a string's quotes.
func (d *document) inner(i int) string { return d.text[d.nodes[i].start&^special+1 : d.nodes[i].end-1] }

func (d *document) value(i int) goja.Value {
	n := d.nodes[i]
	switch d.text[n.start&^special] {
	case '"':
		return Unquote(d.inner(i))
	case '[':
		return d.array(i)
	case '{':
		if n.start&special == 0 && d.after(i)-i >= minLazyNodes && d.usage.nextIsLazy() {
			return d.lazyObject(i)
		}
		object := d.vm.NewObject()
		d.fill(object, i, nil)
		return object
	case 'n':
		return goja.Null()
	case 't':
		return d.vm.ToValue(true)
	case 'f':
		return d.vm.ToValue(false)
	default:
		return Number(d.vm, d.text[n.start:n.end])
	}
}

func (d *document) array(i int) goja.Value {
	count, end := 0, d.after(i)
	for item := i + 1; item < end; item = d.after(item) {
		count++
	}
	items := make([]any, 0, count)
	for item := i + 1; item < end; item = d.after(item) {
		items = append(items, d.value(item))
	}
	return d.vm.NewArray(items...)
}

// fill gives an object its members, taking those that were already read from there.
func (d *document) fill(object *goja.Object, i int, read []member) {
	for key := range d.keysOf(i) {
		v := valueIn(read, key)
		if v == nil {
			v = d.value(key + 1)
		}
		if name := d.inner(key); d.nodes[key].start&special == 0 || strings.IndexByte(name, '\\') < 0 {
			native.Put(object, d.intern(name).String(), v)
		} else { // it may hold half a surrogate pair, which a Go string cannot
			d.defineProperty(object, Unquote(name), ordinary(v))
		}
	}
}

func (p *Parser) intern(key string) goja.Value {
	interned, ok := p.keys[key]
	if !ok {
		interned = p.vm.ToValue(strings.Clone(key))
		if len(p.keys) < maxKeys {
			p.keys[interned.String()] = interned
		}
	}
	return interned
}

// Number decodes a sound JSON number. An integer too large for a Number becomes a BigInt.
func Number(vm *goja.Runtime, literal string) goja.Value {
	if literal == "-0" || strings.ContainsAny(literal, ".eE") {
		f, _ := strconv.ParseFloat(literal, 64) // out of range it is infinite, as in JavaScript
		if losesDigits(f, literal) {
			return newLongDecimal(vm, f, literal)
		}
		return vm.ToValue(f)
	}
	if n, err := strconv.ParseInt(literal, 10, 64); err == nil && -maxSafeInteger <= n && n <= maxSafeInteger {
		return vm.ToValue(n)
	}
	n, _ := new(big.Int).SetString(literal, 10)
	return vm.ToValue(n)
}

// Unquote decodes what is between the quotes of a sound JSON string.
func Unquote(text string) goja.String {
	var b goja.StringBuilder
	b.Grow(len(text))
	for {
		plain, rest, escaped := strings.Cut(text, `\`)
		b.WriteUTF8String(plain)
		switch {
		case !escaped:
			return b.String()
		case rest[0] == 'u':
			unit, _ := strconv.ParseUint(rest[1:5], 16, 16)
			b.WriteRune(rune(unit))
			text = rest[5:]
		default:
			b.WriteRune(rune(unescaped[strings.IndexByte(escapes, rest[0])]))
			text = rest[1:]
		}
	}
}
