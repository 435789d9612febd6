// Package marshal takes values out of a program: the options of a request, and the result.
//
// Both follow JSON.stringify, except where that would lose something without a word. Reading a value
// may run the program's code, so everything here must be called inside the runtime, and may throw.
package marshal

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// Marshaler reads the values of one runtime.
type Marshaler struct {
	vm          *goja.Runtime
	plainObject *goja.Object          // Object.prototype
	received    map[*goja.Object]file // without their data
}

// New gives a Marshaler.
func New(vm *goja.Runtime) *Marshaler {
	return &Marshaler{vm, vm.NewObject().Prototype(), map[*goja.Object]file{}}
}

// Received notes that a Uint8Array is the body of a response.
func (m *Marshaler) Received(bytes *goja.Object, name, mediaType string) {
	m.received[bytes] = file{name: name, mediaType: mediaType}
}

// kind is what an object stands for as data.
type kind int

const (
	record   kind = iota // its enumerable members
	list                 // an array, typed or not
	sequence             // a Set or an iterator
	mapping              // a Map
	query                // URLSearchParams
	binary               // bytes
	blob                 // a Blob or a File
	failure              // an Error
	promise
	pattern // a RegExp
	opaque  // something with no data to show, such as a function or a WeakMap
)

func (m *Marshaler) classify(o *goja.Object) kind {
	switch o.ClassName() {
	case "Array":
		return list
	case "Error":
		return failure
	case "RegExp":
		return pattern
	}
	if _, callable := goja.AssertFunction(o); callable {
		return opaque
	}
	if o.Prototype() == m.plainObject {
		return record
	}
	switch tag := tagOf(o); {
	case tag == "Map":
		return mapping
	case tag == "URLSearchParams":
		return query
	case tag == "Uint8Array", tag == "ArrayBuffer", tag == "DataView":
		return binary
	case o.GetSymbol(native.BlobContent) != nil:
		return blob
	case tag == "Promise":
		return promise
	case strings.HasPrefix(tag, "Weak"), o.GetSymbol(goja.SymAsyncIterator) != nil:
		return opaque
	case tag == "Set", tag == "Generator", strings.Contains(tag, "Iterator"):
		return sequence
	case strings.HasSuffix(tag, "Array"), native.IsArray(m.vm, o):
		return list
	default:
		return record
	}
}

func tagOf(o *goja.Object) string {
	if tag, ok := o.GetSymbol(goja.SymToStringTag).(goja.String); ok {
		return tag.String()
	}
	return o.ClassName()
}

// plain applies toJSON and unboxes, as JSON.stringify does. Bytes stay, though a Buffer has a toJSON.
func (m *Marshaler) plain(v goja.Value, pathStep step) goja.Value {
	o, ok := v.(*goja.Object)
	if v == nil {
		return goja.Undefined()
	} else if !ok {
		return v
	}
	if toJSON := native.Callable(o.Get("toJSON")); toJSON != nil && m.classify(o) != binary {
		v = toJSON(goja.FunctionCall{This: o, Arguments: []goja.Value{m.vm.ToValue(pathStep.name())}})
		if o, ok = v.(*goja.Object); !ok {
			return v
		}
	}
	switch o.ClassName() {
	case "Number":
		return o.ToNumber()
	case "String":
		return o.ToString()
	case "Boolean":
		return m.vm.ToValue(o.Export())
	case "RawJSON":
		return m.raw(o.Get("rawJSON").String())
	}
	return o
}

// raw gives the primitive in a JSON.rawJSON, with all the digits of an integer.
func (m *Marshaler) raw(text string) goja.Value {
	if n, ok := new(big.Int).SetString(text, 10); ok {
		return m.vm.ToValue(n)
	}
	return native.Invoke(m.vm, native.Global(m.vm, "JSON"), "parse", m.vm.ToValue(text))
}

// bytes gives the contents of an object whose kind is binary.
func (m *Marshaler) bytes(o *goja.Object) []byte {
	var data []byte
	if err := m.vm.ExportTo(o, &data); err != nil {
		panic(m.vm.NewTypeError("%s does not hold bytes", tagOf(o)))
	}
	return data
}

// items yields the items of a list or a sequence.
func (m *Marshaler) items(o *goja.Object, k kind) func(yield func(goja.Value) bool) {
	return func(yield func(goja.Value) bool) {
		if k != list {
			m.vm.ForOf(o, yield)
			return
		}
		for i, length := int64(0), native.Length(o); i < length && yield(o.GetIdx(i)); {
			i++
		}
	}
}

// entry is a member of an object, as the program has it.
type entry struct {
	key   string
	value goja.Value
}

// entries gives a Map or URLSearchParams as members. It is false for a Map whose keys do not make distinct names.
func (m *Marshaler) entries(o *goja.Object, k kind) (entries []entry, ok bool) {
	seen, repeats := map[string]bool{}, map[string][]any{}
	ok = true
	m.vm.ForOf(o, func(item goja.Value) bool {
		pair := item.ToObject(m.vm)
		key, v := pair.GetIdx(0), pair.GetIdx(1)
		if ok = goja.IsString(key) || goja.IsNumber(key) || goja.IsBigInt(key); !ok {
			return false
		}
		name := key.String()
		if k == query {
			repeats[name] = append(repeats[name], v)
		}
		if seen[name] {
			ok = k == query
			return ok
		}
		seen[name], entries = true, append(entries, entry{name, v})
		return true
	})
	for i, e := range entries {
		if values := repeats[e.key]; len(values) > 1 {
			entries[i].value = m.vm.NewArray(values...)
		}
	}
	return entries, ok
}

// isInvalidDate takes a value, and what plain made of it.
func isInvalidDate(v, data goja.Value) bool {
	date, ok := v.(*goja.Object)
	return ok && goja.IsNull(data) && date.ClassName() == "Date"
}

func isFinite(v goja.Value) bool { f := v.ToFloat(); return !math.IsNaN(f) && !math.IsInf(f, 0) }

// step is a key, or an index if that is not negative.
type step struct {
	key   string
	index int
}

func keyStep(key string) step { return step{key, -1} }

func (s step) name() string {
	if s.index >= 0 {
		return strconv.Itoa(s.index)
	}
	return s.key
}

// path is the way to a value, for messages.
type path []step

func (p path) from(root string) string {
	const maxSteps, maxKeyBytes = 12, 60
	text := root
	for i, s := range p {
		switch {
		case i == maxSteps:
			return text + "…"
		case s.index >= 0:
			text += "[" + s.name() + "]"
		case text != "":
			text += "."
			fallthrough
		default:
			text += strings.ToValidUTF8(s.key[:min(len(s.key), maxKeyBytes)], "")
		}
	}
	return text
}
