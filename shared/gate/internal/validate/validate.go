// Package validate checks a value against a contract's schema, and says what is wrong in words that
// a model can act on.
//
// It is JSON Schema 2020-12 as API contracts mean it for a request, which is looser than the letter:
// oneOf is met by more than one branch, a readOnly property is never required, formats are only
// annotations, and additionalProperties: false admits what the rest of an allOf declares. It is
// stricter in two ways, both for slips that an API would not report: a field that is a near miss of a
// declared one, and an integer that JavaScript may have rounded.
package validate

import (
	"sync"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// A check may take baseSteps, and stepsPerByte more for each byte of the value, up to maxSteps.
// A step is some tens of nanoseconds.
const (
	baseSteps    = 1 << 20
	stepsPerByte = 32
	maxSteps     = 1 << 26
)

const tooLarge = "is too large or deeply nested to check against its schema; send less at once"

// Validator checks values against the schemas of one contract. It is safe for concurrent use.
type Validator struct {
	schema      func(contract.Ref) *contract.Schema
	rules       cache[contract.Ref, *rule]
	shapes      cache[contract.Ref, *Shape]
	mixedShapes cache[string, *Shape]
	walks       sync.Pool
}

// New gives a Validator that prepares each schema when it is first used.
func New(schema func(contract.Ref) *contract.Schema) *Validator {
	return &Validator{schema: schema}
}

// Notation is how a value will be written and read, which decides what counts as the same. The zero Notation is JSON.
type Notation struct {
	// Text is for parameters and forms, where "10" and 10 cannot be told apart.
	Text bool
	// JSONMember, if set, picks the top-level members that are written as JSON all the same.
	JSONMember func(name string) bool
	// Body is for a request's body, which often repeats what the API returned. There the null of an optional
	// field is the API's to judge, and a field that is a bare "type: object" takes anything.
	Body bool
	// Patch is for a merge patch, in which no field is required and null deletes one. A list replaces
	// the old one, so its items are whole, unless PatchLists is set too.
	Patch, PatchLists bool
	// IsPlaceholder, if set, recognises a string or number that stands in for one not yet known. It meets any schema.
	IsPlaceholder func(text string) bool
	// Supplied, if set, picks the top-level members that the server adds, and which are not required.
	Supplied func(name string) bool
}

// Check adds to report all that is wrong with v, which the messages call name.
func (val *Validator) Check(report *Report, name string, v value.Value, schema contract.Ref, notation Notation) {
	if schema == contract.Any {
		return
	}
	w := val.startTraversal(v, notation)
	defer val.endTraversal(w)
	w.name = name
	r, budget := val.rule(schema), w.steps
	valid := w.value(v, r)
	if w.spent() {
		report.Add(name, tooLarge)
		return
	}
	w.report = report
	if !valid {
		w.steps = budget
		w.value(v, r)
		if report.IsEmpty() {
			report.Add(name, "does not fit its schema")
		}
	}
	w.steps = budget
	w.findTypos(v, r.shape(val))
}

// Accepts reports whether v meets the schema. It does not look for near misses.
func (val *Validator) Accepts(v value.Value, schema contract.Ref, notation Notation) bool {
	w := val.startTraversal(v, notation)
	defer val.endTraversal(w)
	return w.value(v, val.rule(schema)) && !w.spent()
}

func (val *Validator) startTraversal(v value.Value, notation Notation) *traversal {
	w, ok := val.walks.Get().(*traversal)
	if !ok {
		w = &traversal{Validator: val}
	}
	w.Notation = notation
	w.steps = min(baseSteps+stepsPerByte*len(v.Encoded()), maxSteps)
	return w
}

func (val *Validator) endTraversal(w *traversal) {
	clear(w.path[:cap(w.path)]) // its keys would keep a whole body alive
	*w = traversal{Validator: val, path: w.path[:0], applied: w.applied[:0], scratch: w.scratch}
	val.walks.Put(w)
}

// cache holds what is worked out once from the contract. Two callers may both work an entry out;
// both then get the first one stored.
type cache[K comparable, V any] struct {
	mu      sync.RWMutex
	entries map[K]V
}

func (c *cache[K, V]) get(key K, build func() V) V {
	c.mu.RLock()
	entry, ok := c.entries[key]
	c.mu.RUnlock()
	if ok {
		return entry
	}
	built := build()
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry, ok = c.entries[key]; ok {
		return entry
	}
	if c.entries == nil {
		c.entries = map[K]V{}
	}
	c.entries[key] = built
	return built
}
