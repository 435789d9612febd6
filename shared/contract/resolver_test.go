package contract

import (
	"reflect"
	"slices"
	"testing"
)

func TestResolverFlattensComposition(t *testing.T) {
	schemas := []*Schema{
		{},
		{Description: "outer", AllOf: []Ref{2, Any, 3}, OneOf: []Ref{5}, Then: 6},
		{Description: "inner", Types: TypeObject, Properties: []Property{{"id", 4}, {"secret", 4}}, AllOf: []Ref{1, 4}},
		{Required: []string{"id"}, Hidden: []string{"secret"}, AllOf: []Ref{4}},
		{ReadOnly: true},
		{Types: TypeNull},
		{Properties: []Property{{"extra", 4}}},
	}
	resolver := Resolver{Lookup: func(ref Ref) *Schema { return schemas[ref] }}
	expected := Schema{Description: "outer", Types: TypeObject, ReadOnly: true, Properties: []Property{{"id", 4}}, Required: []string{"id"}, Hidden: []string{"secret"}}
	if got := resolver.Merge(1); !reflect.DeepEqual(got, expected) {
		t.Errorf("got %+v, expected %+v", got, expected)
	}
	resolver.Branches = AllBranches
	for _, expected := range [][]Ref{{1, 2, 4}, {1, 2, 4, 3, 5, 6}} {
		var visited []Ref
		for ref := range resolver.Subschemas(1) {
			visited = append(visited, ref)
			if ref == expected[len(expected)-1] {
				break
			}
		}
		if !slices.Equal(visited, expected) {
			t.Errorf("visited %v, expected %v", visited, expected)
		}
	}
}
