package contract

import "github.com/codemode-lambda/codemode/shared/value"

// Ref names a schema of the index. Schemas refer to each other by Ref, so they stay shared and may be circular.
type Ref uint32

// Any is the schema that allows everything, and so also stands for a keyword that is absent.
const Any Ref = 0

// Types is a set of JSON types. The empty set allows all of them.
type Types uint8

// The JSON types. TypeNumber includes the integers.
const (
	TypeNull Types = 1 << iota
	TypeBoolean
	TypeInteger
	TypeNumber
	TypeString
	TypeArray
	TypeObject
)

// Schema is the one dialect that Swagger 2.0, OpenAPI 3.0 and JSON Schema 2020-12 become.
// Keywords mean what they mean in 2020-12. A $ref with siblings is an AllOf of one.
type Schema struct {
	Name        string // the component's name, if it is one
	Description string
	Never       bool // the schema false
	// Nullable lets null pass whatever the other keywords say, which is how 3.0's nullable is meant in practice.
	Nullable   bool
	Types      Types
	Format     string      // "binary" for a file, in any version
	Enum       value.Value // an array, or Absent; const is an Enum of one
	Default    value.Value
	ReadOnly   bool
	WriteOnly  bool
	Deprecated bool

	// Bounds on numbers are JSON literals, or "".
	Minimum, ExclusiveMinimum string
	Maximum, ExclusiveMaximum string
	MultipleOf                string

	Length  Range
	Pattern string // in the syntax of Go's regexp; "" also where the contract's has no such form

	Items       Ref
	PrefixItems []Ref
	ItemCount   Range
	UniqueItems bool

	Properties []Property // in the contract's order
	Required   []string
	// Hidden names the properties marked x-internal, which are in neither list above. Such a name is hidden
	// in the whole object, even where another part of an allOf or union declares it.
	Hidden            []string
	HiddenReadOnly    []string   // those of Hidden that are readOnly
	HiddenWriteOnly   []string   // those of Hidden that are writeOnly
	PatternProperties []Property // Name is a pattern
	Additional        Ref        // for additionalProperties: false, a schema with Never
	Open              bool       // additionalProperties is declared, and is not false
	PropertyCount     Range

	AllOf, AnyOf, OneOf []Ref
	Not                 Ref
	If, Then, Else      Ref
	Discriminator       string     // the property that selects among OneOf or AnyOf, or among subtypes
	Mapping             []Property // Name is a value of that property
}

// IsBareObject reports whether the schema says "type: object" and no more. For a field, that is how many
// generators write a value of any type.
func (s *Schema) IsBareObject() bool {
	return s.Types&^TypeNull == TypeObject && !s.Open && s.Enum.Kind() == value.Absent && s.PropertyCount == Range{} &&
		s.Additional == Any && s.Not == Any && s.If == Any && s.Discriminator == "" &&
		len(s.Properties)+len(s.Required)+len(s.Hidden)+len(s.PatternProperties)+len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) == 0
}

// Property pairs a name with a schema.
type Property struct {
	Name   string
	Schema Ref
}

// Range bounds a count. The zero Range allows any.
type Range struct {
	Min, Max int
	HasMax   bool
}
