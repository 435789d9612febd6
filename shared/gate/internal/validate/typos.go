package validate

import (
	"slices"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/text/spelling"
	"github.com/codemode-lambda/codemode/shared/value"
)

// maxLookups bounds the distinct undeclared names whose spelling one check looks into.
const maxLookups = 256

type lookup struct {
	shape *Shape
	name  string
}

// findTypos reports fields that are near misses of declared ones. Most APIs ignore such a field, and
// the call would seem to have worked.
func (w *traversal) findTypos(v value.Value, shape *Shape) {
	if len(shape.parts) == 0 {
		return
	}
	descend := func(at step, v value.Value, shape *Shape) {
		w.path = append(w.path, at)
		w.findTypos(v, shape)
		w.path = w.path[:len(w.path)-1]
	}
	for i, item := range v.Items() {
		if isContainer(item) && !w.spent() {
			descend(step{index: i}, item, shape.Item())
		}
	}
	if shape.discriminant != nil {
		if subtype := w.subtype(v, shape.discriminant); subtype != contract.Any && !slices.Contains(shape.parts, w.rule(subtype)) {
			shape = w.shapeOf(append(slices.Clip(shape.refs), subtype))
		}
	}
	for key, member := range v.Members() {
		if !shape.Declares(key) {
			if suggestion := w.suggestName(key, shape); suggestion != "" {
				w.failAt(key, func() string { return "is not a field here; did you mean " + Quote(suggestion) + "?" })
			}
		}
		if isContainer(member) && !w.spent() {
			descend(step{key: key, index: -1}, member, shape.Member(key))
		}
	}
}

func isContainer(v value.Value) bool { return v.Kind() == value.Array || v.Kind() == value.Object }

// suggestName gives the declared name that an undeclared one is a slip for, or "".
func (w *traversal) suggestName(name string, shape *Shape) string {
	if shape.open || len(shape.names) == 0 {
		return ""
	}
	suggestion, known := w.lookups[lookup{shape, name}]
	if known || len(w.lookups) == maxLookups {
		return suggestion
	}
	suggestion, near := spelling.FindNearest(name, shape.names)
	if near && (shape.Member(suggestion).readOnly || shape.ExpectsMember(name) || shape.subtypeDeclares(name)) {
		suggestion = ""
	}
	if w.lookups == nil {
		w.lookups = map[lookup]string{}
	}
	w.lookups[lookup{shape, name}] = suggestion
	return suggestion
}

// subtypeDeclares looks through every subtype, which may be thousands, so it is asked only before a refusal.
func (s *Shape) subtypeDeclares(name string) bool {
	for _, r := range s.parts {
		for _, mapped := range r.Mapping {
			if s.val.Shape(mapped.Schema).Declares(name) {
				return true
			}
		}
	}
	return false
}
