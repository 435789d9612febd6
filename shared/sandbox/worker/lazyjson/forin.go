package lazyjson

import (
	"slices"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// Enumerate returns an iterator over the keys that a for…in loop over its argument visits. goja's own loop would
// build every member of a lazy object, and puts each key of the object and of its prototypes into a new hash set.
func (p *Parser) Enumerate(call goja.FunctionCall) goja.Value {
	keys := &keyIterator{parser: p}
	if source := call.Argument(0); !native.IsNullish(source) {
		object := source.ToObject(p.vm)
		keys.lazy = listable(object)
		keys.remaining = p.listLoopKeys(object, keys.lazy)
	}
	iterator := p.vm.NewDynamicObject(keys)
	native.Check(iterator.SetPrototype(p.getKeyIteratorPrototype()))
	return iterator
}

// loopKey is an enumerable key of an object or of one of its prototypes, which is its owner.
type loopKey struct {
	owner *goja.Object
	name  goja.Value
}

// listLoopKeys returns the enumerable keys of object and its prototypes, less the shadowed ones. l is listable(object).
func (p *Parser) listLoopKeys(object *goja.Object, l *lazy) (keys []loopKey) {
	if l == nil {
		keys = p.listOwnLoopKeys(object)
	} else {
		keys = make([]loopKey, 0, 32)
		for key := range l.keysOf(l.node) {
			keys = append(keys, loopKey{object, p.intern(l.inner(key))})
		}
	}
	descendants := []*goja.Object{object}
	for prototype := object.Prototype(); prototype != nil; prototype = prototype.Prototype() {
		for _, key := range p.listOwnLoopKeys(prototype) {
			if !slices.ContainsFunc(descendants, func(o *goja.Object) bool { return testKey(p.hasOwn, o, key.name) }) {
				keys = append(keys, key)
			}
		}
		descendants = append(descendants, prototype)
	}
	return keys
}

func (p *Parser) listOwnLoopKeys(object *goja.Object) []loopKey {
	if object == p.prototype && len(object.Keys()) == 0 { // as in nearly every loop, and quicker than building an array
		return nil
	}
	names := p.objectKeys(goja.FunctionCall{Arguments: []goja.Value{object}}).(*goja.Object)
	keys := make([]loopKey, native.Length(names))
	for i := range keys {
		keys[i] = loopKey{object, names.GetIdx(int64(i))}
	}
	return keys
}

// testKey calls a predicate of Object.prototype, such as hasOwnProperty.
func testKey(predicate native.Func, object *goja.Object, name goja.Value) bool {
	return predicate(goja.FunctionCall{This: object, Arguments: []goja.Value{name}}).ToBoolean()
}

// keyIterator is a goja.DynamicObject that is both an iterator and each of its results. Only the loop holds it.
type keyIterator struct {
	parser    *Parser
	lazy      *lazy // nil unless the loop is over a lazy object
	remaining []loopKey
	current   goja.Value // nil at the end
}

func (p *Parser) getKeyIteratorPrototype() *goja.Object {
	if p.keyIteratorPrototype == nil {
		p.keyIteratorPrototype = p.vm.CreateObject(nil)
		native.Check(p.keyIteratorPrototype.SetSymbol(goja.SymIterator, func(call goja.FunctionCall) goja.Value { return call.This }))
		native.Method(p.vm, p.keyIteratorPrototype, "next", func(call goja.FunctionCall) goja.Value {
			call.This.Export().(*keyIterator).advance()
			return call.This
		})
	}
	return p.keyIteratorPrototype
}

// advance skips the keys that the loop's body has deleted. Deleting a key builds a lazy object.
func (k *keyIterator) advance() {
	k.current = nil
	for k.current == nil && len(k.remaining) > 0 {
		key := k.remaining[0]
		k.remaining = k.remaining[1:]
		isInLazyObject := k.lazy != nil && k.lazy.document != nil && key.owner != k.parser.prototype
		if isInLazyObject || testKey(k.parser.isEnumerable, key.owner, key.name) {
			k.current = key.name
		}
	}
}

func (k *keyIterator) Get(name string) goja.Value {
	switch name {
	case "done":
		return k.parser.vm.ToValue(k.current == nil)
	case "value":
		return k.current
	default:
		return nil
	}
}

func (k *keyIterator) Has(name string) bool      { return k.Get(name) != nil }
func (*keyIterator) Set(string, goja.Value) bool { return false }
func (*keyIterator) Delete(string) bool          { return false }
func (*keyIterator) Keys() []string              { return nil }
