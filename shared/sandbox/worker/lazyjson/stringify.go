package lazyjson

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"encoding/json/jsontext"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/value"
)

// ExtendJSON makes JSON.stringify copy lazy objects from their text instead of building them.
// Programs do that to search, measure or show a response, and it would be their main cost.
func (p *Parser) ExtendJSON(object *goja.Object) *goja.Object {
	arrays := p.vm.NewArray().Prototype()
	var spare []byte
	native.Wrap(p.vm, object, "stringify", func(call goja.FunctionCall, builtin native.Func) goja.Value {
		indent, usual := indentOf(call.Argument(2))
		if !usual || !isObject(call.Argument(0)) || p.usage.lazy == 0 || !native.IsNullish(call.Argument(1)) || arrays.Get("toJSON") != nil {
			return builtin(call)
		}
		w := writer{Parser: p, arrays: arrays, builtin: builtin, out: spare[:0]}
		spare = nil // a toJSON method may come back here
		defer func() { spare = w.out }()
		if !w.value(call.Argument(0), "") {
			return goja.Undefined()
		}
		if indent == "" {
			return p.vm.ToValue(string(w.out))
		}
		text, err := jsontext.AppendFormat(nil, w.out, jsontext.WithIndent(indent), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true))
		if err != nil {
			native.Throw(p.vm, "RangeError", "the value is nested too deeply to indent")
		}
		return p.vm.ToValue(string(text))
	})
	return object
}

// indentOf reads the last argument of JSON.stringify, if it is nothing, a tab or a number of spaces.
func indentOf(space goja.Value) (indent string, usual bool) {
	switch {
	case goja.IsNumber(space):
		return strings.Repeat(" ", int(min(max(space.ToInteger(), 0), 10))), true
	case goja.IsString(space) && space.String() == "\t":
		return "\t", true
	default:
		return "", native.IsNullish(space)
	}
}

// writer writes plain data. Whatever has rules of its own goes to the built-in JSON.stringify.
type writer struct {
	*Parser
	arrays  *goja.Object // Array.prototype
	builtin native.Func
	out     []byte
	open    []*goja.Object
}

// value writes a holder's member, or is false if JSON has no form for it.
func (w *writer) value(v goja.Value, key string) bool {
	switch v := v.(type) {
	case nil:
		return false
	case *goja.Object:
		if w.object(v) {
			return true
		}
	case goja.String:
		if text := v.String(); !strings.ContainsRune(text, utf8.RuneError) {
			w.out = value.AppendQuoted(w.out, text)
			return true
		}
	default:
		if literal, ok := FindLongDecimal(w.vm, v); ok {
			w.out = append(w.out, literal...)
			return true
		}
		if goja.IsNull(v) || v.ExportType() == reflect.TypeFor[int64]() || v.ExportType() == reflect.TypeFor[bool]() {
			w.out = append(w.out, v.String()...)
			return true
		}
	}
	return w.delegate(v, key)
}

// delegate puts the value in a holder, for a toJSON method is told its key.
func (w *writer) delegate(v goja.Value, key string) bool {
	holder := w.vm.CreateObject(nil)
	native.Put(holder, key, v)
	if key == "toJSON" && native.Callable(v) != nil {
		return false
	}
	text := w.builtin(goja.FunctionCall{Arguments: []goja.Value{holder}}).String()
	if text == "{}" {
		return false
	}
	w.out = append(w.out, text[len(value.AppendQuoted(nil, key))+len("{:"):len(text)-1]...)
	return true
}

// object writes a lazy object, an array or a plain object, and is false for any other.
func (w *writer) object(o *goja.Object) bool {
	if slices.Contains(w.open, o) {
		panic(w.vm.NewTypeError("Converting circular structure to JSON"))
	}
	w.open = append(w.open, o)
	defer func() { w.open = w.open[:len(w.open)-1] }()
	if o.ExportType() == reflect.TypeFor[goja.Proxy]() {
		l := lazyOf(o)
		// The program's code may run meanwhile and build the object, which empties l.
		return l != nil && w.members(l.document, l.node, l.read)
	}
	if o.ClassName() == "Array" && o.Prototype() == w.arrays && o.Get("toJSON") == nil {
		w.array(o)
		return true
	}
	if o.ClassName() != "Object" || o.Prototype() != w.prototype || o.Get("toJSON") != nil {
		return false
	}
	keys := o.Keys()
	if slices.ContainsFunc(keys, func(key string) bool { return strings.ContainsRune(key, utf8.RuneError) }) {
		return false
	}
	w.out = append(w.out, '{')
	for _, key := range keys {
		mark := len(w.out)
		w.out = append(value.AppendQuoted(w.out, key), ':')
		if w.value(o.Get(key), key) {
			w.out = append(w.out, ',')
		} else {
			w.out = w.out[:mark]
		}
	}
	w.close('}')
	return true
}

func (w *writer) array(o *goja.Object) {
	w.out = append(w.out, '[')
	for i := range native.Length(o) {
		if !w.value(o.GetIdx(i), strconv.FormatInt(i, 10)) {
			w.out = append(w.out, "null"...)
		}
		w.out = append(w.out, ',')
	}
	w.close(']')
}

// close ends a container, in place of its last comma.
func (w *writer) close(bracket byte) {
	if last := len(w.out) - 1; w.out[last] == ',' {
		w.out = w.out[:last]
	}
	w.out = append(w.out, bracket)
}

// members writes an object from its text, but for the members that were read and so may have changed.
// It is false, with nothing written, if JavaScript would order or merge the keys otherwise.
func (w *writer) members(d *document, i int, read []member) bool {
	if !d.keysAsWritten(i) {
		return false
	}
	w.out = append(w.out, '{')
	for key := range d.keysOf(i) {
		var present bool
		mark := len(w.out)
		w.out = append(append(w.out, d.text[d.nodes[key].start:d.nodes[key].end]...), ':')
		if v := valueIn(read, key); v != nil {
			present = w.value(v, d.inner(key))
		} else {
			present = w.node(d, key+1, d.inner(key))
		}
		w.out = append(w.out, ',')
		if !present {
			w.out = w.out[:mark]
		}
	}
	w.close('}')
	return true
}

// node writes a value that the program has never seen, copying what is already spelt as JSON.stringify spells it.
func (w *writer) node(d *document, i int, key string) bool {
	n := d.nodes[i]
	switch first := d.text[n.start&^special]; {
	case first == '{':
		if w.members(d, i, nil) {
			return true
		}
	case first == '[':
		w.out = append(w.out, '[')
		for index, item, end := 0, i+1, d.after(i); item < end; index, item = index+1, d.after(item) {
			if !w.node(d, item, strconv.Itoa(index)) {
				w.out = append(w.out, "null"...)
			}
			w.out = append(w.out, ',')
		}
		w.close(']')
		return true
	case n.start&special == 0:
		const safeDigits = 15
		if text := d.text[n.start:n.end]; first == '"' || first >= 'a' || len(text) <= safeDigits && !strings.ContainsAny(text, "-.eE") {
			w.out = append(w.out, text...)
			return true
		}
	}
	return w.value(d.value(i), key)
}
