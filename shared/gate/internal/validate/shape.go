package validate

import (
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Shape is all that any branch of a schema says about one place in a value. It answers the questions
// that come before validation, such as whether the text "1,2" is a list.
type Shape struct {
	val   *Validator
	refs  []contract.Ref
	parts []*rule // refs, and all that they reach through allOf, anyOf, oneOf, then and else

	types    contract.Types
	open     bool // a map: any name is meant
	readOnly bool
	file     bool
	base64   bool

	names        []string
	hidden       []string // what any part hides, which is then not among names
	family       atomic.Pointer[Shape]
	spellings    atomic.Pointer[spellings]
	members      map[string]*lazyShape
	others       lazyShape // the members that no part names
	items        lazyShape
	discriminant *rule
}

// lazyShape puts off reading a schema until a value reaches it.
type lazyShape struct {
	refs  []contract.Ref
	shape atomic.Pointer[Shape]
}

func (l *lazyShape) add(ref contract.Ref) {
	if ref != contract.Any && !slices.Contains(l.refs, ref) {
		l.refs = append(l.refs, ref)
	}
}

func (l *lazyShape) get(val *Validator) *Shape {
	s := l.shape.Load()
	if s == nil {
		s = val.shapeOf(l.refs)
		l.shape.Store(s)
	}
	return s
}

// Shape gives a schema's shape.
func (val *Validator) Shape(ref contract.Ref) *Shape {
	return val.shapes.get(ref, func() *Shape { return val.newShape([]contract.Ref{ref}) })
}

func (val *Validator) shapeOf(refs []contract.Ref) *Shape {
	switch len(refs) {
	case 0:
		return val.Shape(contract.Any)
	case 1:
		return val.Shape(refs[0])
	}
	var key []byte
	for _, ref := range slices.Compact(slices.Sorted(slices.Values(refs))) {
		key = binary.LittleEndian.AppendUint32(key, uint32(ref))
	}
	return val.mixedShapes.get(string(key), func() *Shape { return val.newShape(refs) })
}

func (val *Validator) newShape(refs []contract.Ref) *Shape {
	s := &Shape{val: val, refs: refs}
	for ref := range (contract.Resolver{Lookup: val.schema, Branches: contract.AllBranches}).Subschemas(refs...) {
		s.absorb(val.rule(ref))
	}
	s.names = slices.DeleteFunc(s.names, func(name string) bool { return slices.Contains(s.hidden, name) })
	return s
}

func (s *Shape) absorb(r *rule) {
	s.parts, s.hidden = append(s.parts, r), append(s.hidden, r.Hidden...)
	s.types |= r.impliedTypes()
	s.open = s.open || r.Open || slices.ContainsFunc(slices.Concat(r.AnyOf, r.OneOf), s.val.isFreeObject)
	s.readOnly = s.readOnly || r.ReadOnly
	s.file = s.file || r.Format == "binary"
	s.base64 = s.base64 || r.Format == "binary" || r.Format == "byte" || r.Format == "base64"
	if s.discriminant == nil && len(r.Mapping) > 0 {
		s.discriminant = r
	}
	for _, property := range r.Properties {
		s.declare(property.Name).add(property.Schema)
	}
	for _, name := range r.Required {
		s.declare(name)
	}
	for _, p := range r.patterns {
		s.others.add(p.schema)
	}
	s.others.add(r.Additional)
	s.items.add(r.Items)
	for _, ref := range r.PrefixItems {
		s.items.add(ref)
	}
}

func (s *Shape) declare(name string) *lazyShape {
	if s.members[name] == nil {
		if s.members == nil {
			s.members = map[string]*lazyShape{}
		}
		s.members[name], s.names = &lazyShape{}, append(s.names, name)
	}
	return s.members[name]
}

// isFreeObject reports whether a branch of a union stands for "or any other object".
func (val *Validator) isFreeObject(ref contract.Ref) bool {
	r := val.rule(ref)
	return (ref == contract.Any || r.Types&contract.TypeObject != 0) && !r.Nullable && r.enum == nil && r.Additional == contract.Any &&
		len(r.fields)+len(r.Hidden)+len(r.AllOf)+len(r.AnyOf)+len(r.OneOf) == 0
}

// impliedTypes gives the declared types, or else those that the other keywords are about.
func (r *rule) impliedTypes() contract.Types {
	types := r.Types
	if types != 0 {
		return types
	}
	for _, item := range r.Enum.Items() {
		types |= typesOf(item.Kind())
	}
	if len(r.fields)+len(r.Hidden) > 0 || r.Open {
		types |= contract.TypeObject
	}
	if r.Items != contract.Any || len(r.PrefixItems) > 0 {
		types |= contract.TypeArray
	}
	return types
}

// ExpectsType reports whether some branch asks for one of these types. A schema that allows anything asks for none.
func (s *Shape) ExpectsType(types contract.Types) bool { return s.types&types != 0 }

// IsClosed reports whether some branch forbids the members that it does not name.
func (s *Shape) IsClosed() bool {
	return slices.ContainsFunc(s.others.refs, func(ref contract.Ref) bool { return s.val.rule(ref).Never })
}

// IsFile reports whether the place holds a file.
func (s *Shape) IsFile() bool { return s.file }

// Names gives the declared members in the contract's order. The caller must not change it.
func (s *Shape) Names() []string { return s.names }

// IsFreeForm reports whether the contract names none of the members, be it to hide them.
func (s *Shape) IsFreeForm() bool { return len(s.names)+len(s.hidden) == 0 }

// Declares reports whether some branch names this member.
func (s *Shape) Declares(name string) bool { return s.members[name] != nil }

// ExpectsMember reports whether a member of this name is meant to be there, though no branch names it.
func (s *Shape) ExpectsMember(name string) bool {
	return s.open || slices.ContainsFunc(s.parts, func(r *rule) bool {
		return slices.ContainsFunc(r.patterns, func(p patternField) bool { return p.matches(name) })
	})
}

// Member gives the shape of an object's member.
func (s *Shape) Member(name string) *Shape {
	if member := s.members[name]; member != nil {
		return member.get(s.val)
	}
	return s.others.get(s.val)
}

// Item gives the shape of an array's items.
func (s *Shape) Item() *Shape { return s.items.get(s.val) }

// Accepts reports whether v, written as text, meets one of the schemas of this place.
func (s *Shape) Accepts(v value.Value) bool {
	return slices.ContainsFunc(s.refs, func(ref contract.Ref) bool { return s.val.Accepts(v, ref, Notation{Text: true}) })
}

// DescribeMissing is the message for a required value that was not given.
func (s *Shape) DescribeMissing() string {
	if expected := s.val.describeAll(s.refs); expected != "" {
		return "is required: " + expected
	}
	return "is required"
}
