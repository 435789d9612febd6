package contract

import (
	"cmp"
	"iter"
	"slices"
)

// Resolver flattens the schemas that describe one value: allOf always, and the branches that the caller chooses.
type Resolver struct {
	// Lookup returns the schema of a Ref, as Index.Schema does.
	Lookup func(Ref) *Schema
	// Branches returns the schemas to follow from a schema besides its allOf. Nil follows none.
	// It is called once for each part, after that part's allOf has been visited.
	Branches func(*Schema) []Ref
}

// AllBranches is a Resolver's Branches for every schema that may apply: anyOf, oneOf, then and else.
func AllBranches(s *Schema) []Ref {
	if s.Then == Any && s.Else == Any {
		return slices.Concat(s.AnyOf, s.OneOf)
	}
	return slices.Concat(s.AnyOf, s.OneOf, []Ref{s.Then, s.Else})
}

// Subschemas yields refs and the schemas that they are composed of, depth first, a schema before its parts. It yields each
// once, so it ends on a cycle, and it skips Any.
func (r Resolver) Subschemas(refs ...Ref) iter.Seq2[Ref, *Schema] {
	return func(yield func(Ref, *Schema) bool) {
		r.visitSubschemas(refs, map[Ref]bool{Any: true}, yield)
	}
}

func (r Resolver) visitSubschemas(refs []Ref, seen map[Ref]bool, yield func(Ref, *Schema) bool) bool {
	for _, ref := range refs {
		if seen[ref] {
			continue
		}
		seen[ref] = true
		s := r.Lookup(ref)
		if !yield(ref, s) || !r.visitSubschemas(s.AllOf, seen, yield) || r.Branches != nil && !r.visitSubschemas(r.Branches(s), seen, yield) {
			return false
		}
	}
	return true
}

// Merge returns the keywords of all Parts as one schema without composition. It describes a value, and cannot validate
// one: Types is the union, of two other keywords the outer one wins, and Properties has a name once for each part
// that declares it, less the Hidden ones.
func (r Resolver) Merge(refs ...Ref) (merged Schema) {
	for _, s := range r.Subschemas(refs...) {
		merged.mergeScalarKeywords(s)
		merged.Items, merged.Additional = cmp.Or(merged.Items, s.Items), cmp.Or(merged.Additional, s.Additional)
		merged.ItemCount, merged.PropertyCount = cmp.Or(merged.ItemCount, s.ItemCount), cmp.Or(merged.PropertyCount, s.PropertyCount)
		merged.Properties = append(merged.Properties, s.Properties...)
		merged.PatternProperties = append(merged.PatternProperties, s.PatternProperties...)
		merged.Required = append(merged.Required, s.Required...)
		merged.Hidden = append(merged.Hidden, s.Hidden...)
		merged.Open, merged.UniqueItems = merged.Open || s.Open, merged.UniqueItems || s.UniqueItems
		if merged.PrefixItems == nil {
			merged.PrefixItems = s.PrefixItems
		}
	}
	merged.Properties = slices.DeleteFunc(merged.Properties, func(p Property) bool { return slices.Contains(merged.Hidden, p.Name) })
	return merged
}

func (s *Schema) mergeScalarKeywords(part *Schema) {
	s.Types |= part.Types
	s.Name, s.Description = cmp.Or(s.Name, part.Name), cmp.Or(s.Description, part.Description)
	s.Format, s.Pattern, s.Length = cmp.Or(s.Format, part.Format), cmp.Or(s.Pattern, part.Pattern), cmp.Or(s.Length, part.Length)
	s.Enum, s.Default = cmp.Or(s.Enum, part.Enum), cmp.Or(s.Default, part.Default)
	s.Minimum, s.ExclusiveMinimum = cmp.Or(s.Minimum, part.Minimum), cmp.Or(s.ExclusiveMinimum, part.ExclusiveMinimum)
	s.Maximum, s.ExclusiveMaximum = cmp.Or(s.Maximum, part.Maximum), cmp.Or(s.ExclusiveMaximum, part.ExclusiveMaximum)
	s.MultipleOf = cmp.Or(s.MultipleOf, part.MultipleOf)
	s.Nullable, s.Deprecated = s.Nullable || part.Nullable, s.Deprecated || part.Deprecated
	s.ReadOnly, s.WriteOnly = s.ReadOnly || part.ReadOnly, s.WriteOnly || part.WriteOnly
}
