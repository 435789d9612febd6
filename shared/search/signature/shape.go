package signature

import (
	"cmp"
	"slices"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// shape is the schemas that one value must satisfy, merged as a reader thinks of them.
type shape struct {
	*contract.Schema                  // the index's own, where there was nothing to merge
	from             []contract.Ref   // the schemas, which name it
	unions           [][]contract.Ref // the value is one of each
	items            []contract.Ref
	merged           bool // Properties may have a name twice
}

func (r *renderer) resolveShape(from ...contract.Ref) shape {
	s := shape{Schema: r.index.Schema(from[0]), from: from}
	if len(from) == 1 && len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) == 0 && s.Then == contract.Any && s.Else == contract.Any {
		if s.Items != contract.Any {
			s.items = []contract.Ref{s.Items}
		}
		return s
	}
	s.Schema, s.merged = &contract.Schema{Discriminator: s.Discriminator, Mapping: s.Mapping}, true
	var conditionals []contract.Ref
	partCount := 0
	resolver := contract.Resolver{Lookup: r.index.Schema, Branches: func(part *contract.Schema) []contract.Ref {
		s.Properties = append(s.Properties, part.Properties...) // after the inherited ones
		conditionals = append(conditionals, part.Then, part.Else)
		return r.mergeUnions(&s, part)
	}}
	for _, part := range resolver.Subschemas(from...) {
		partCount++
		if partCount <= 2 && len(s.Properties) == 0 {
			s.Name = cmp.Or(s.Name, part.Name)
		}
		s.mergeKeywords(part)
	}
	r.mergeConditionals(&s, conditionals)
	return s
}

// mergeUnions adds the unions of part to s. It returns the variants that are their union's only one besides null.
func (r *renderer) mergeUnions(s *shape, part *contract.Schema) (soleVariants []contract.Ref) {
	for _, union := range [][]contract.Ref{part.AnyOf, part.OneOf} {
		variants := slices.DeleteFunc(slices.Clone(union), r.isNullVariant)
		s.Nullable = s.Nullable || len(variants) < len(union)
		if len(variants) <= 1 {
			soleVariants = append(soleVariants, variants...)
			continue
		}
		s.unions = append(s.unions, variants)
		// A field that one variant hides is hidden in the others too.
		for _, variant := range (contract.Resolver{Lookup: r.index.Schema}).Subschemas(variants...) {
			s.Hidden = append(s.Hidden, variant.Hidden...)
		}
		if part.Discriminator != "" {
			s.Discriminator, s.Mapping = part.Discriminator, part.Mapping
		}
	}
	return soleVariants
}

// mergeConditionals adds the fields of then and else schemas to s, as optional ones.
func (r *renderer) mergeConditionals(s *shape, conditionals []contract.Ref) {
	for _, part := range (contract.Resolver{Lookup: r.index.Schema, Branches: contract.AllBranches}).Subschemas(conditionals...) {
		s.Hidden = append(s.Hidden, part.Hidden...)
		for _, property := range part.Properties {
			if !slices.ContainsFunc(s.Properties, func(p contract.Property) bool { return p.Name == property.Name }) {
				s.Properties = append(s.Properties, property)
			}
		}
	}
}

// isNullVariant is true of the two ways in which contracts add null to a union.
func (r *renderer) isNullVariant(ref contract.Ref) bool {
	s := r.index.Schema(ref)
	bare := len(s.Properties)+len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) == 0 && !s.Open
	return s.Types == contract.TypeNull || bare && s.Nullable && s.Types&^contract.TypeNull == contract.TypeObject
}

// mergeKeywords takes in a part's own keywords. Of two that say the same kind of thing, the outer one wins.
func (s *shape) mergeKeywords(part *contract.Schema) {
	s.Description = cmp.Or(s.Description, part.Description)
	s.Never, s.Nullable, s.Deprecated = s.Never || part.Never, s.Nullable || part.Nullable, s.Deprecated || part.Deprecated
	s.ReadOnly, s.WriteOnly = s.ReadOnly || part.ReadOnly, s.WriteOnly || part.WriteOnly
	s.UniqueItems, s.Open = s.UniqueItems || part.UniqueItems, s.Open || part.Open
	s.Types = cmp.Or(s.Types&part.Types, s.Types, part.Types)
	s.Format, s.Pattern = cmp.Or(s.Format, part.Format), cmp.Or(s.Pattern, part.Pattern)
	s.Enum, s.Default = selectNarrowerEnum(s.Enum, part.Enum), cmp.Or(s.Default, part.Default)
	s.Minimum, s.ExclusiveMinimum = cmp.Or(s.Minimum, part.Minimum), cmp.Or(s.ExclusiveMinimum, part.ExclusiveMinimum)
	s.Maximum, s.ExclusiveMaximum = cmp.Or(s.Maximum, part.Maximum), cmp.Or(s.ExclusiveMaximum, part.ExclusiveMaximum)
	s.MultipleOf, s.Additional = cmp.Or(s.MultipleOf, part.MultipleOf), cmp.Or(s.Additional, part.Additional)
	s.Length, s.ItemCount = cmp.Or(s.Length, part.Length), cmp.Or(s.ItemCount, part.ItemCount)
	s.PropertyCount = cmp.Or(s.PropertyCount, part.PropertyCount)
	s.Required, s.Hidden = append(s.Required, part.Required...), append(s.Hidden, part.Hidden...)
	s.PatternProperties = append(s.PatternProperties, part.PatternProperties...)
	if len(s.PrefixItems) == 0 {
		s.PrefixItems = part.PrefixItems
	}
	if part.Items != contract.Any {
		s.items = append(s.items, part.Items)
	}
}

func selectNarrowerEnum(a, b value.Value) value.Value {
	if a.Kind() == value.Absent || b.Kind() != value.Absent && b.Len() < a.Len() {
		return b
	}
	return a
}

func (s shape) hasFields() bool {
	return len(s.Properties)+len(s.PatternProperties) > 0 || s.Open && s.Additional != contract.Any
}

// subtypes are the schemas that extend this one, which a discriminator without a union names.
func (s shape) subtypes() []contract.Property {
	if len(s.unions) > 0 {
		return nil
	}
	return s.Mapping
}

// field is a member of an object, or a parameter.
type field struct {
	name        string
	from        []contract.Ref
	required    bool
	pattern     bool   // name is how TypeScript writes a key that is not fixed
	property    bool   // it is a declared member of an object
	description string // a parameter's own
	remark      string // what must be said of a parameter however short the signature
	deprecated  bool
}

// listFields gives the members that a request may set, or that a response may have.
func (r *renderer) listFields(s shape) []field {
	fields := make([]field, 0, len(s.Properties)+1)
	refs := make([]contract.Ref, len(s.Properties))
	var required map[string]bool
	if !r.isMergePatch {
		required = newSet(s.Required)
	}
	var positions map[string]int
	if s.merged {
		positions = make(map[string]int, len(s.Properties))
	}
	for i, property := range s.Properties {
		if position, isDuplicate := positions[property.Name]; isDuplicate {
			if f := &fields[position]; !slices.Contains(f.from, property.Schema) && len(f.from) < maxRefs {
				f.from = append([]contract.Ref{property.Schema}, f.from...)
			}
			continue
		}
		if s.merged {
			positions[property.Name] = len(fields)
		}
		refs[i] = property.Schema
		fields = append(fields, field{name: property.Name, from: refs[i : i+1], required: required[property.Name], property: true})
		delete(required, property.Name)
	}
	for _, name := range s.Required {
		if required[name] && r.isRequest {
			fields = append(fields, field{name: name, from: []contract.Ref{contract.Any}, required: true})
			delete(required, name)
		}
	}
	for _, property := range s.PatternProperties {
		fields = append(fields, field{name: "[key: string" + formatComment("matches "+truncate(property.Name)) + "]", from: []contract.Ref{property.Schema}, pattern: true})
	}
	if s.Open && s.Additional != contract.Any {
		fields = append(fields, field{name: "[key: string]", from: []contract.Ref{s.Additional}, pattern: true})
	}
	return slices.DeleteFunc(fields, func(f field) bool {
		return slices.Contains(s.Hidden, f.name) || slices.ContainsFunc(f.from, func(ref contract.Ref) bool { return r.isOmitted(ref) })
	})
}

func newSet(names []string) map[string]bool {
	if len(names) == 0 {
		return nil
	}
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// isOmitted reports whether a field of this schema is absent from the request or response being written.
func (r *renderer) isOmitted(ref contract.Ref) bool {
	for _, s := range (contract.Resolver{Lookup: r.index.Schema}).Subschemas(ref) {
		if s.Never || r.isRequest && s.ReadOnly || !r.isRequest && s.WriteOnly {
			return true
		}
	}
	return false
}
