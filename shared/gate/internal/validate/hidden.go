package validate

import (
	"slices"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// This file answers what a shape hides, for the code that filters responses and preserves hidden fields in writes.

// FoldName returns the form that all spellings of a name share.
func FoldName(name string) string { return plain(name) }

// ShapeWithSubtypes returns the shape of a value that meets any of refs, or any subtype that their discriminators select.
func (val *Validator) ShapeWithSubtypes(refs ...contract.Ref) *Shape {
	refs = slices.DeleteFunc(slices.Clone(refs), func(ref contract.Ref) bool { return ref == contract.Any })
	return val.shapeOf(slices.Compact(slices.Sorted(slices.Values(refs)))).withSubtypes()
}

// IsAny reports whether the contract has no schema for the value.
func (s *Shape) IsAny() bool { return len(s.parts) == 0 }

// IsReadOnly reports whether a write ignores the value.
func (s *Shape) IsReadOnly() bool { return s.readOnly }

// HiddenNames returns the members that are x-internal. The caller must not change the result.
func (s *Shape) HiddenNames() []string { return s.hidden }

// Hides reports whether key is a spelling of a hidden member, and not itself a declared one.
func (s *Shape) Hides(key string) bool {
	return len(s.hidden) > 0 && !s.Declares(key) && s.getSpellings().hidden[plain(key)]
}

// HiddenAccess reports whether the hidden member key is marked readOnly or writeOnly.
func (s *Shape) HiddenAccess(key string) (readOnly, writeOnly bool) {
	isKey := func(name string) bool { return plain(name) == plain(key) }
	for _, part := range s.parts {
		readOnly = readOnly || slices.ContainsFunc(part.HiddenReadOnly, isKey)
		writeOnly = writeOnly || slices.ContainsFunc(part.HiddenWriteOnly, isKey)
	}
	return readOnly, writeOnly
}

// LookupMember is Member for any spelling of key, with subtypes. It also reports whether the member is declared.
func (s *Shape) LookupMember(key string) (member *Shape, declared bool) {
	names := []string{key}
	if !s.Declares(key) {
		if len(s.names) == 0 {
			return s.others.get(s.val).withSubtypes(), false
		}
		names = s.getSpellings().declared[plain(key)]
	}
	var refs []contract.Ref
	for _, name := range names {
		refs = append(refs, s.members[name].refs...)
	}
	for _, part := range s.parts { // a part that does not declare the member may be a map
		if part.Open && !slices.ContainsFunc(part.Properties, func(p contract.Property) bool { return slices.Contains(names, p.Name) }) {
			refs = append(refs, part.Additional)
		}
		for _, pattern := range part.patterns {
			if pattern.matches(key) {
				refs = append(refs, pattern.schema)
			}
		}
	}
	return s.val.ShapeWithSubtypes(refs...), names != nil
}

// ItemWithSubtypes is Item with subtypes.
func (s *Shape) ItemWithSubtypes() *Shape { return s.Item().withSubtypes() }

// CollectSchemas returns the schemas of the shape and of all values nested in it, with their subtypes, each once.
// It walks schemas and not shapes, since a large contract has far more combinations of schemas than schemas.
func (s *Shape) CollectSchemas(skipReadOnly bool) []*contract.Schema {
	c := schemaCollector{lookup: s.val.schema, skipReadOnly: skipReadOnly, isQueued: map[contract.Ref]bool{contract.Any: true}, isCollected: map[contract.Ref]bool{}}
	c.enqueue(s.refs...)
	for i := 0; i < len(c.queue); i++ {
		c.collect(c.queue[i])
	}
	return c.schemas
}

type schemaCollector struct {
	lookup                func(contract.Ref) *contract.Schema
	skipReadOnly          bool
	isQueued, isCollected map[contract.Ref]bool
	queue                 []contract.Ref // the schemas of whole values
	schemas               []*contract.Schema
}

func (c *schemaCollector) enqueue(refs ...contract.Ref) {
	for _, ref := range refs {
		if !c.isQueued[ref] {
			c.isQueued[ref], c.queue = true, append(c.queue, ref)
		}
	}
}

func (c *schemaCollector) collect(ref contract.Ref) {
	var refs []contract.Ref
	for part, schema := range (contract.Resolver{Lookup: c.lookup}).Subschemas(ref) {
		if c.skipReadOnly && schema.ReadOnly {
			return
		}
		refs = append(refs, part)
	}
	for _, part := range refs {
		schema := c.lookup(part)
		// A value that is already one of the subtypes cannot be another.
		if !slices.ContainsFunc(schema.Mapping, func(p contract.Property) bool { return p.Schema != part && slices.Contains(refs, p.Schema) }) {
			c.enqueueProperties(schema.Mapping)
		}
		if c.isCollected[part] {
			continue
		}
		c.isCollected[part], c.schemas = true, append(c.schemas, schema)
		c.enqueueProperties(schema.Properties)
		c.enqueueProperties(schema.PatternProperties)
		c.enqueue(schema.Items, schema.Additional)
		c.enqueue(schema.PrefixItems...)
		c.enqueue(contract.AllBranches(schema)...)
	}
}

func (c *schemaCollector) enqueueProperties(properties []contract.Property) {
	for _, property := range properties {
		c.enqueue(property.Schema)
	}
}
