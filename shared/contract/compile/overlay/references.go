package overlay

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/theory/jsonpath/spec"
	"go.yaml.in/yaml/v4"
)

// referencedMatch is a node that a target selects once each $ref to another file is replaced with its target.
type referencedMatch struct {
	node, key, parent *yaml.Node
	reference         *yaml.Node // the latest $ref that was followed to reach node; nil if node is in the document
}

// addReferencedMatches appends the nodes that query selects only through a $ref to another file. Many places may share
// such a node, so it is an error unless query starts with .. and thus applies everywhere.
func (d *Document) addReferencedMatches(matches []match, query parsedQuery) ([]match, error) {
	segments := query.path.Query().Segments()
	current := []referencedMatch{{node: d.root}}
	for _, segment := range segments {
		current = d.selectSegment(segment, current, query.isLegacy)
	}
	seen := map[*yaml.Node]bool{}
	for _, m := range matches {
		seen[m.node] = true
	}
	for _, m := range current {
		if query.selectsKeys {
			m.node = m.key
		}
		if m.node == nil || seen[m.node] {
			continue
		}
		if m.reference != nil && !segments[0].IsDescendant() {
			return nil, fmt.Errorf("also matches inside $ref %q, which other parts of the contract may share: start the target with $.., or change that file",
				m.reference.Content[findKey(m.reference, "$ref")+1].Value)
		}
		seen[m.node], matches = true, append(matches, match{node: m.node, ancestors: []*yaml.Node{m.parent}})
	}
	return matches, nil
}

// selectSegment visits each node once, since references may form cycles.
func (d *Document) selectSegment(segment *spec.Segment, pending []referencedMatch, isLegacy bool) (selected []referencedMatch) {
	visited := map[*yaml.Node]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		m := pending[0]
		if visited[m.node] {
			continue
		}
		visited[m.node] = true
		target, children := d.ResolveReference(m.node), listChildren(m)
		if filter, ok := segment.Selectors()[0].(*spec.FilterSelector); ok && isLegacy && m.node.Kind != yaml.SequenceNode {
			if m.parent != nil && filter.Eval(d.convertResolved(m), d.convertNode(d.root)) {
				selected = append(selected, m)
			}
			if !segment.IsDescendant() {
				continue
			}
		}
		selected = append(selected, d.selectChildren(segment, m.node, children)...)
		if target != nil {
			pending = append(pending, referencedMatch{node: target, reference: m.node})
		}
		if segment.IsDescendant() {
			pending = append(pending, slices.DeleteFunc(children, func(child referencedMatch) bool { return child.node.Kind == yaml.ScalarNode })...)
		}
	}
	return selected
}

func listChildren(m referencedMatch) (children []referencedMatch) {
	for i, n := range m.node.Content {
		if m.node.Kind == yaml.SequenceNode {
			children = append(children, referencedMatch{node: n, parent: m.node, reference: m.reference})
		} else if i%2 == 1 {
			children = append(children, referencedMatch{node: n, key: m.node.Content[i-1], parent: m.node, reference: m.reference})
		}
	}
	return children
}

// selectChildren applies the selectors of segment to the children of parent. A filter sees what a child refers to.
func (d *Document) selectChildren(segment *spec.Segment, parent *yaml.Node, children []referencedMatch) (selected []referencedMatch) {
	root := d.convertNode(d.root)
	for _, selector := range segment.Selectors() {
		if filter, ok := selector.(*spec.FilterSelector); ok {
			selected = append(selected, slices.DeleteFunc(slices.Clone(children), func(child referencedMatch) bool { return !filter.Eval(d.convertResolved(child), root) })...)
			continue
		}
		for _, located := range selector.SelectLocated(d.convertNode(parent), root, nil) {
			switch step := located.Path[0].(type) {
			case spec.Name:
				selected = append(selected, children[findKey(parent, string(step))/2])
			case spec.Index:
				selected = append(selected, children[step])
			}
		}
	}
	return selected
}

func (d *Document) convertResolved(m referencedMatch) any {
	converted := d.convertNode(cmp.Or(d.ResolveReference(m.node), m.node))
	if _, isObject := converted.(map[string]any); isObject && m.key != nil {
		d.keys[reflect.ValueOf(converted)] = m.key.Value
	}
	return converted
}
