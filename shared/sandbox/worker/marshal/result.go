package marshal

import (
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/lazyjson"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Result is a program's result as JSON.
type Result struct {
	JSON  []byte
	Cut   string // what was left out to fit the limits
	Notes []string
	Files []wire.File
}

// Result serialises a program's result in at most limit bytes. Its work is bounded by the limit, not by the value.
func (m *Marshaler) Result(v goja.Value, limit int) Result {
	r := reader{Marshaler: m, limit: limit}
	root, _ := r.read(v, keyStep(""), limit)
	f := fitter{out: make([]byte, 0, min(root.size, limit))}
	f.fit(&root, limit)
	cut := strings.Trim(r.attachments.report()+"\n"+f.report(limit), "\n")
	return Result{f.out, cut, r.notes, r.attachments.files}
}

const (
	// maxDepth is far past any honest result, and within what JSON parsers take.
	maxDepth = 500
	// An array of at most tupleSize items may be a record in all but name, as Promise.all makes them.
	tupleSize = 8
	// manyBytes is more than a hash or a header, which are read as numbers.
	manyBytes = 1024
	// unknown is the total of an iterator that was not read to its end.
	unknown = -1

	noJSONForm = "the result contained a function, or something else that has no JSON form; it was left out"
)

// tree is as much of a value as could be shown.
type tree struct {
	json     string // of a number or a literal
	text     string // of a string
	form     byte   // '"', '[' or '{', else 0
	key      string // as a member of an object
	children []tree
	total    int  // of items, members or characters, read or not
	size     int  // of the JSON of what was read
	partial  bool // something in it was not read
}

func literal(json string) tree { return tree{json: json, size: len(json)} }

// reader builds a tree.
type reader struct {
	*Marshaler
	limit     int
	bytesRead int // bytes read in all
	path      path
	open      []*goja.Object
	notes     []string
	scratch   []byte

	attachments attachments
}

func (r *reader) note(what string) {
	if !slices.Contains(r.notes, what) {
		r.notes = append(r.notes, what)
	}
}

// read reads a value until it is past budget. It is false for one that JSON leaves out of an object.
func (r *reader) read(v goja.Value, pathStep step, budget int) (t tree, present bool) {
	t = literal("null")
	data := r.plain(v, pathStep)
	if isInvalidDate(v, data) {
		r.note("the result contained an Invalid Date, which JSON shows as null")
	}
	switch v := data.(type) {
	case *goja.Object:
		return r.object(v, pathStep, budget)
	case goja.String:
		t = r.text(v, budget)
	case *goja.Symbol:
		r.note(noJSONForm)
		return t, false
	default:
		if goja.IsUndefined(v) {
			return t, false
		} else if goja.IsNumber(v) && !isFinite(v) {
			r.note("the result contained NaN or Infinity, which JSON shows as null")
		} else if digits, ok := lazyjson.FindLongDecimal(r.vm, v); ok {
			t = literal(digits)
		} else {
			t = literal(v.String())
		}
	}
	r.bytesRead += t.size
	return t, true
}

func (r *reader) text(s goja.String, budget int) tree {
	t := tree{form: '"', total: s.Length()}
	// One past the budget, so that a character that is split here is never shown.
	if t.partial = t.total > max(budget, 0)+1; t.partial {
		s = s.Substring(0, max(budget, 0)+1)
	}
	t.text = s.String()
	t.size = r.quotedSize(t.text)
	return t
}

func (r *reader) quotedSize(text string) int {
	r.scratch = value.AppendQuoted(r.scratch[:0], text)
	return len(r.scratch)
}

func (r *reader) object(o *goja.Object, pathStep step, budget int) (t tree, present bool) {
	if slices.Contains(r.open, o) {
		panic(r.vm.NewTypeError("the result is circular: %s refers to an object that contains it", r.path.from("result")))
	}
	r.open = append(r.open, o)
	defer func() { r.open = r.open[:len(r.open)-1] }()

	switch k := r.classify(o); k {
	case record:
		return r.record(o, lazyjson.Keys(o), budget), true
	case failure:
		return r.record(o, errorKeys(o), budget), true
	case list:
		return r.list(r.items(o, k), int(native.Length(o)), budget), true
	case mapping, query:
		if entries, ok := r.entries(o, k); ok {
			return r.members(len(entries), func(i int) entry { return entries[i] }, budget), true
		}
		fallthrough
	case sequence:
		total := unknown
		if size := o.Get("size"); size != nil {
			total = int(size.ToInteger())
		}
		return r.list(r.items(o, k), total, budget), true
	case blob:
		return r.attach(o, r.blob(o), budget), true
	case binary:
		data := r.bytes(o)
		if f, ok := r.received[o]; ok {
			f.data = data
			return r.attach(o, f, budget), true
		}
		if len(data) > manyBytes {
			r.note("the result contained bytes, which are shown as numbers; to return them as a file, use new File([bytes], name, {type})")
		}
		return r.list(func(yield func(goja.Value) bool) {
			for i := 0; i < len(data) && yield(r.vm.ToValue(data[i])); {
				i++
			}
		}, len(data), budget), true
	case promise:
		return r.promise(o, pathStep, budget)
	case pattern:
		return r.read(r.vm.ToValue(o.String()), pathStep, budget)
	default:
		r.note(noJSONForm)
		return literal("null"), false
	}
}

// errorKeys lists what an Error has to show. Most of it is not enumerable.
func errorKeys(o *goja.Object) []string {
	keys := []string{"name", "message", "cause", "errors"}
	return append(keys, slices.DeleteFunc(o.Keys(), func(key string) bool { return slices.Contains(keys, key) })...)
}

// promise shows what a forgotten await would have given. The run is over, so it has settled or never will.
func (r *reader) promise(o *goja.Object, pathStep step, budget int) (tree, bool) {
	p, ok := o.Export().(*goja.Promise)
	if !ok || p.State() == goja.PromiseStatePending {
		r.note("the result contained a promise that never settled; it is shown as null")
		return literal("null"), true
	}
	r.note("the result contained promises, which are shown as what they settled to; await them, with Promise.all for an array")
	return r.read(p.Result(), pathStep, budget)
}

func (r *reader) record(o *goja.Object, keys []string, budget int) tree {
	return r.members(len(keys), func(i int) entry { return entry{keys[i], o.Get(keys[i])} }, budget)
}

func (r *reader) members(total int, member func(int) entry, budget int) tree {
	t := tree{form: '{', total: total, size: len("{}"), children: make([]tree, 0, min(total, 64))}
	for i := range total {
		e := member(i)
		if !r.add(&t, e.value, keyStep(e.key), budget) {
			break
		}
	}
	return t
}

func (r *reader) list(items func(func(goja.Value) bool), total, budget int) tree {
	t := tree{form: '[', total: total, size: len("[]"), children: make([]tree, 0, min(max(total, 0), 64))}
	whole := true
	items(func(item goja.Value) bool {
		whole = r.add(&t, item, step{index: len(t.children)}, budget)
		return whole
	})
	if whole {
		t.total = len(t.children)
	}
	return t
}

// add reads one more child of t, or is false if no more could be shown.
func (r *reader) add(t *tree, v goja.Value, pathStep step, budget int) bool {
	itemBudget, more := r.itemBudget(t, budget)
	if !more {
		t.partial = true
		return false
	}
	r.path = append(r.path, pathStep)
	child, present := r.read(v, pathStep, itemBudget)
	r.path = r.path[:len(r.path)-1]
	overhead := min(len(t.children), len(","))
	if t.form == '{' {
		if !present {
			t.total--
			return true
		}
		child.key = pathStep.key
		overhead += r.quotedSize(pathStep.key) + len(":")
	}
	r.bytesRead += overhead + 1
	t.children, t.size, t.partial = append(t.children, child), t.size+overhead+child.size, t.partial || child.partial
	return true
}

// itemBudget is the budget of t's next child. An object is read on past its own budget, so that a
// large member does not hide those after it, but less and less far as the work adds up.
func (r *reader) itemBudget(t *tree, budget int) (itemBudget int, more bool) {
	left := budget - t.size
	keepsShape := t.form == '{' || 0 <= t.total && t.total <= tupleSize
	switch {
	case len(r.open) > maxDepth:
		return 0, false
	case keepsShape && r.bytesRead < 4*r.limit:
		return budget, true
	case keepsShape && r.bytesRead < 8*r.limit:
		return max(left, budget/max(t.total, 1)), true
	default:
		return left, left >= 0
	}
}
