package lazyjson

import "github.com/dop251/goja"

// lazy is an object whose members are not built yet. The program holds a proxy:
//
//	proxy -> an empty, ordinary target -> (its prototype) lazy -> Object.prototype
//
// Reading and "in" have no traps. They fall through the target to lazy, which answers from the text.
// Whatever else could show the difference (listing keys, descriptors, writing, deleting, freezing)
// meets a trap that fills the target, takes lazy out of the chain and removes all the traps. From
// then on the proxy only forwards to an ordinary object.
type lazy struct {
	*document
	node  int
	read  []member // what was handed out, for an object must be the same one each time
	traps goja.ProxyTrapConfig
}

type member struct {
	node  int // of the key
	value goja.Value
}

// valueIn gives what was handed out for a key, or nil.
func valueIn(read []member, key int) goja.Value {
	for _, m := range read {
		if m.node == key {
			return m.value
		}
	}
	return nil
}

func (d *document) lazyObject(i int) goja.Value {
	l := &lazy{document: d, node: i, traps: d.traps}
	return d.vm.ToValue(d.vm.NewProxy(d.vm.CreateObject(d.vm.NewDynamicObject(l)), &l.traps))
}

// usage learns whether the program goes on to build the lazy objects that it gets. For one that
// does, as a walk over every field does, the proxies are only a cost.
type usage struct{ seen, lazy, built int }

// nextIsLazy reports whether the next object should be lazy. Some always are, to notice a change.
func (h *usage) nextIsLazy() bool {
	const enough, sample = 64, 16
	if h.seen++; h.built >= enough && 3*h.built >= 2*h.lazy && h.seen%sample != 0 {
		return false
	}
	h.lazy++
	return true
}

// decay makes the past count for less.
func (h *usage) decay() {
	if h.lazy > 256 {
		h.lazy, h.built = h.lazy/2, h.built/2
	}
}

// find gives the node of a key, or 0. Of equal keys the last counts.
func (l *lazy) find(name string) (found int) {
	for key := range l.keysOf(l.node) {
		if n := l.nodes[key]; int(n.end-n.start) == len(name)+2 && l.inner(key) == name {
			found = key
		}
	}
	return found
}

// member gives the value of a key.
func (l *lazy) member(key int) goja.Value {
	const longText = 256 // a program may read one many times over
	n := l.nodes[key+1]
	if n.end&container == 0 && n.end-n.start&^special < longText {
		return l.value(key + 1)
	}
	if v := valueIn(l.read, key); v != nil {
		return v
	}
	v := l.value(key + 1)
	l.read = append(l.read, member{key, v})
	return v
}

// Get and the four methods after it make lazy a goja.DynamicObject.
func (l *lazy) Get(name string) goja.Value {
	if key := l.find(name); key != 0 {
		return l.member(key)
	}
	return nil
}

func (l *lazy) Has(name string) bool { return l.find(name) != 0 }

// A program never holds the lazy itself, so it cannot change or list it.
func (*lazy) Set(string, goja.Value) bool { return false }
func (*lazy) Delete(string) bool          { return false }
func (*lazy) Keys() []string              { return nil }

// build makes a lazy object's target ordinary, and gives it.
func (p *Parser) build(target *goja.Object) *goja.Object {
	l := target.Prototype().Export().(*lazy)
	_ = target.SetPrototype(p.prototype)
	p.usage.built++
	l.fill(target, l.node, l.read)
	*l = lazy{} // no traps, and no hold on the page
	return target
}

// setTraps makes the traps that every lazy object starts with. An assignment needs none: it asks the
// proxy for the descriptor first. Symbols need none either, for they are not in the text.
func (p *Parser) setTraps() {
	p.traps = goja.ProxyTrapConfig{
		GetPrototypeOf: func(*goja.Object) *goja.Object { return p.prototype },
		SetPrototypeOf: func(target, prototype *goja.Object) bool { return p.build(target).SetPrototype(prototype) == nil },
		PreventExtensions: func(target *goja.Object) bool {
			return p.preventExtensions(goja.FunctionCall{Arguments: []goja.Value{p.build(target)}}).ToBoolean()
		},
		GetOwnPropertyDescriptor: func(target *goja.Object, name string) goja.PropertyDescriptor {
			if !target.Prototype().Export().(*lazy).Has(name) {
				p.build(target)
				return goja.PropertyDescriptor{}
			}
			return ordinary(p.build(target).Get(name))
		},
		DefineProperty: func(target *goja.Object, name string, descriptor goja.PropertyDescriptor) bool {
			return p.defineProperty(p.build(target), p.vm.ToValue(name), descriptor)
		},
		DeleteProperty: func(target *goja.Object, name string) bool { return p.build(target).Delete(name) == nil },
		OwnKeys: func(target *goja.Object) *goja.Object {
			return p.ownKeys(goja.FunctionCall{Arguments: []goja.Value{p.build(target)}}).(*goja.Object)
		},
	}
}

func ordinary(v goja.Value) goja.PropertyDescriptor {
	return goja.PropertyDescriptor{Value: v, Writable: goja.FLAG_TRUE, Configurable: goja.FLAG_TRUE, Enumerable: goja.FLAG_TRUE}
}

// defineProperty is Reflect.defineProperty. goja's own methods cannot take a key that is not UTF-8, or leave a field unset.
func (p *Parser) defineProperty(object *goja.Object, key goja.Value, d goja.PropertyDescriptor) bool {
	fields := p.vm.CreateObject(nil)
	setValue := func(name string, v goja.Value) {
		if v != nil {
			_ = fields.Set(name, v)
		}
	}
	setFlag := func(name string, flag goja.Flag) {
		if flag != goja.FLAG_NOT_SET {
			_ = fields.Set(name, flag.Bool())
		}
	}
	setValue("value", d.Value)
	setValue("get", d.Getter)
	setValue("set", d.Setter)
	setFlag("writable", d.Writable)
	setFlag("configurable", d.Configurable)
	setFlag("enumerable", d.Enumerable)
	return p.define(goja.FunctionCall{Arguments: []goja.Value{object, key, fields}}).ToBoolean()
}
