package inspect

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/text"
)

// maxListedArray is the longest array whose named properties are shown. Finding them means listing every index.
const maxListedArray = 10000

// shape is how an object is written: base, opening, items, keys, closing.
type shape struct {
	base             string // all there is to a date, function or error without properties
	opening, closing string
	closed           string          // what stands for it beyond the depth
	items            func() []string // nil if it has none
	isList           bool            // its items may be set in columns
	keys             []goja.Value
}

func (p *printer) shapeOf(object *goja.Object, level int) shape {
	class, tag := p.className(object), tagOf(object)
	title := func(size string) string {
		if class == "" {
			return "[Object" + size + ": null prototype]"
		}
		if tag != "" && tag != class {
			return class + size + " [" + tag + "]"
		}
		return class + size
	}
	s := shape{opening: "{", closing: "}", closed: "[" + title("") + "]"}
	if class == "" {
		s.closed = title("")
	}

	if p.isList(object) {
		p.shapeList(&s, object, level)
		if class != "Array" {
			s.opening = title(fmt.Sprintf("(%d)", native.Length(object))) + " ["
		}
		return s
	}
	s.keys = p.ownKeys(object, object.Keys())
	switch kind := object.ExportType(); {
	case kind == reflect.TypeFor[[][2]any](), kind == reflect.TypeFor[[]any]():
		size := native.Get(object, "size").ToInteger()
		s.opening = title(fmt.Sprintf("(%d)", size)) + " {"
		if size > 0 {
			s.items = func() []string { return p.collection(object, size, kind == reflect.TypeFor[[][2]any](), level) }
		}
	case kind == reflect.TypeFor[*goja.Promise]():
		s.opening, s.items = title("")+" {", func() []string { return []string{p.promise(object.Export().(*goja.Promise), level)} }
	case kind == reflect.TypeFor[goja.ArrayBuffer]():
		s.opening, s.items = title("")+" {", func() []string { return p.arrayBuffer(object.Export().(goja.ArrayBuffer).Bytes()) }
	case tag == "WeakMap" || tag == "WeakSet":
		s.opening, s.items = title("")+" {", func() []string { return []string{"<items unknown>"} }
	case tag == "Map Iterator" || tag == "Set Iterator":
		// Reading the items would use the iterator up.
		s.opening, s.items = "["+tag+"] {", func() []string { return []string{"<items unknown>"} }
	default:
		p.shapeBase(&s, object, class, level)
		if s.base == "" && title("") != "Object" {
			s.opening = title("") + " {"
		}
	}
	return s
}

// className names the nearest constructor, or gives "" for an object without a prototype.
func (p *printer) className(object *goja.Object) string {
	for prototype, hops := object.Prototype(), 0; prototype != nil && hops < maxDepth; prototype, hops = prototype.Prototype(), hops+1 {
		if constructor, ok := prototype.Get("constructor").(*goja.Object); ok {
			if name := native.Get(constructor, "name"); goja.IsString(name) && name.ToBoolean() {
				return name.String()
			}
		}
	}
	if object.Prototype() != nil {
		return "Object"
	}
	return ""
}

func tagOf(object *goja.Object) string {
	if tag := object.GetSymbol(goja.SymToStringTag); goja.IsString(tag) {
		return tag.String()
	}
	return ""
}

// isList reports whether an object is an array or a typed array.
func (p *printer) isList(object *goja.Object) bool {
	return native.IsArray(p.vm, object) ||
		strings.HasSuffix(tagOf(object), "Array") && native.Invoke(p.vm, native.Global(p.vm, "ArrayBuffer"), "isView", object).ToBoolean()
}

// ownKeys gives names as values, followed by the object's symbols.
func (p *printer) ownKeys(object *goja.Object, names []string) []goja.Value {
	keys := make([]goja.Value, len(names))
	for i, name := range names {
		keys[i] = p.vm.ToValue(name)
	}
	for _, symbol := range object.Symbols() {
		keys = append(keys, symbol)
	}
	return keys
}

func (p *printer) shapeList(s *shape, list *goja.Object, level int) {
	s.opening, s.closing, s.isList = "[", "]", true
	length := native.Length(list)
	if length > 0 {
		s.items = func() []string { return p.listItems(list, length, level) }
	}
	if length <= maxListedArray {
		s.keys = p.ownKeys(list, slices.DeleteFunc(list.Keys(), func(name string) bool { return indexOf(name) >= 0 }))
	}
}

// indexOf gives the array index that a property's name spells, or -1.
func indexOf(name string) int64 {
	index, err := strconv.ParseUint(name, 10, 32)
	if err != nil || len(name) > 1 && name[0] == '0' {
		return -1
	}
	return int64(index)
}

func (p *printer) listItems(list *goja.Object, length int64, level int) []string {
	var entries, names []string
	next := int64(0)
	for next < length && len(entries) < p.maxItems && !p.exhausted() {
		if item := list.GetIdx(next); item != nil {
			entries, next = append(entries, p.nested(item, level)), next+1
			continue
		}
		// A hole may be billions long, so its end is found among the keys.
		if names == nil {
			names = list.Keys()
		}
		end := length
		if i := slices.IndexFunc(names, func(name string) bool { return indexOf(name) > next }); i >= 0 {
			end, names = indexOf(names[i]), names[i:]
		}
		entries, next = append(entries, "<"+text.FormatCount(end-next, "empty item")+">"), end
	}
	return withRest(entries, length-next)
}

func withRest(entries []string, rest int64) []string {
	if rest > 0 {
		return append(entries, "... "+text.FormatCount(rest, "more item"))
	}
	return entries
}

func (p *printer) collection(object *goja.Object, size int64, isMap bool, level int) []string {
	var entries []string
	p.vm.ForOf(object, func(item goja.Value) bool {
		if isMap {
			pair := item.ToObject(p.vm)
			entries = append(entries, p.nested(native.Get(pair, "0"), level)+" => "+p.nested(native.Get(pair, "1"), level))
		} else {
			entries = append(entries, p.nested(item, level))
		}
		return len(entries) < p.maxItems && !p.exhausted()
	})
	return withRest(entries, size-int64(len(entries)))
}

func (p *printer) promise(promise *goja.Promise, level int) string {
	switch promise.State() {
	case goja.PromiseStatePending:
		return "<pending>"
	case goja.PromiseStateRejected:
		return "<rejected> " + p.nested(promise.Result(), level)
	default:
		return p.nested(promise.Result(), level)
	}
}

func (p *printer) arrayBuffer(data []byte) []string {
	contents := fmt.Sprintf("% x", data[:min(len(data), p.maxItems)])
	if len(data) > p.maxItems {
		contents += " ... " + text.FormatCount(len(data)-p.maxItems, "more byte")
	}
	return []string{"[Uint8Contents]: <" + contents + ">", fmt.Sprintf("[byteLength]: %d", len(data))}
}

// shapeBase gives a base to the objects that have one.
func (p *printer) shapeBase(s *shape, object *goja.Object, class string, level int) {
	switch kind := object.ClassName(); {
	case native.Callable(object) != nil:
		s.base = functionBase(object, class)
	case kind == "Error":
		p.shapeError(s, object, class, level)
	case kind == "RegExp":
		s.base = object.String()
	case kind == "Date":
		s.base = "Invalid Date"
		if !goja.IsNaN(native.Invoke(p.vm, object, "getTime")) {
			s.base = native.Invoke(p.vm, object, "toISOString").String()
		}
		if class != "Date" {
			s.base = class + " " + s.base
		}
	case kind == "Number" || kind == "Boolean" || kind == "String":
		s.base = "[" + kind + ": " + p.primitive(native.Invoke(p.vm, object, "valueOf")) + "]"
		s.keys = slices.DeleteFunc(s.keys, func(key goja.Value) bool { return indexOf(key.String()) >= 0 })
	}
}

func functionBase(function *goja.Object, class string) string {
	name := native.Get(function, "name").String()
	if source := function.String(); strings.HasPrefix(source, "class ") || strings.HasPrefix(source, "class{") {
		if name == "" {
			name = "(anonymous)"
		}
		if parent := function.Prototype(); parent != nil && native.Get(parent, "name").ToBoolean() {
			name += " extends " + parent.Get("name").String()
		}
		return "[class " + name + "]"
	}
	if name == "" {
		return "[" + class + " (anonymous)]"
	}
	return "[" + class + ": " + name + "]"
}

// shapeError leaves out the stack, whose positions are not those of the program as it was sent.
func (p *printer) shapeError(s *shape, failure *goja.Object, class string, level int) {
	name, message := native.Get(failure, "name").String(), native.Get(failure, "message").String()
	if name == "Error" && strings.HasSuffix(class, name) {
		name = class
	}
	s.base = name
	if message != "" {
		s.base += ": " + p.indented(message)
	}
	p.spent += len(s.base)
	if level > 0 {
		s.base = "[" + s.base + "]"
	}
	s.keys = slices.DeleteFunc(s.keys, func(key goja.Value) bool { return slices.Contains([]string{"name", "message", "stack"}, key.String()) })
	for _, hidden := range []string{"cause", "errors"} {
		if key := p.vm.ToValue(hidden); p.descriptor(failure, key) != nil && !slices.ContainsFunc(s.keys, key.SameAs) {
			s.keys = append(s.keys, key)
		}
	}
}
