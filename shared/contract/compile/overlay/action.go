// Package overlay applies the actions of an OpenAPI Overlay to a YAML tree. It follows Overlay 1.1, which only
// specifies what 1.0 left open: RFC 9535 paths, and how an update joins a list.
package overlay

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"
)

// Action is one entry of an overlay's actions. Remove takes precedence over Update, and Update over Copy.
type Action struct {
	Target string // a JSONPath
	Remove bool
	Update *yaml.Node // nil if absent
	Copy   string     // the JSONPath of the one node to merge into the targets
}

// Apply changes the document, and returns the nodes that it updated. An action that cannot do what it says is an error.
func (d *Document) Apply(action Action) (updated []*yaml.Node, err error) {
	targets, err := d.selectNodes(action.Target)
	if err != nil {
		return nil, fmt.Errorf("target %w", err)
	}
	if d.ResolveReference != nil {
		defer clear(d.values) // a match through a $ref has only its parent as an ancestor
	}
	if action.Remove {
		return nil, d.removeNodes(targets)
	}
	update, err := d.resolveUpdate(action)
	if err != nil {
		return nil, err
	}
	for _, target := range targets {
		if first := targets[0].node; target.node.Kind != first.Kind {
			return nil, fmt.Errorf("target %s selects both %s and %s: select one type", action.Target, kindNames[first.Kind], kindNames[target.node.Kind])
		}
		d.invalidate(target.ancestors...)
		addition := update
		if target.node.Kind == yaml.SequenceNode && update.Kind != yaml.SequenceNode {
			addition = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{update}}
		}
		if err := d.mergeNode(target.node, addition); err != nil {
			return nil, fmt.Errorf("target %s: %w", action.Target, err)
		}
		updated = append(updated, target.node)
	}
	return updated, nil
}

func (d *Document) resolveUpdate(action Action) (*yaml.Node, error) {
	if action.Update != nil {
		return action.Update, nil
	}
	sources, err := d.selectNodes(action.Copy)
	if err != nil {
		return nil, fmt.Errorf("copy %w", err)
	}
	if len(sources) > 1 {
		return nil, fmt.Errorf("copy %s matches %d nodes: it must match one", action.Copy, len(sources))
	}
	return cloneNode(sources[0].node), nil // the source may be inside a target
}

func (d *Document) removeNodes(targets []match) error {
	for _, target := range targets {
		if len(target.ancestors) == 0 {
			return errors.New("the root of the contract cannot be removed")
		}
		d.invalidate(target.ancestors...)
		parent := target.ancestors[len(target.ancestors)-1]
		start, count := slices.Index(parent.Content, target.node), 1
		if parent.Kind == yaml.MappingNode {
			start, count = start-start%2, 2
		}
		parent.Content = slices.Delete(parent.Content, start, start+count)
	}
	return nil
}

var kindNames = map[yaml.Kind]string{yaml.MappingNode: "object", yaml.SequenceNode: "array", yaml.ScalarNode: "scalar"}

// mergeNode merges objects recursively, concatenates arrays and replaces scalars.
func (d *Document) mergeNode(target, update *yaml.Node) error {
	if target.Kind != update.Kind {
		return fmt.Errorf("target is %s but update is %s", kindNames[target.Kind], kindNames[update.Kind])
	}
	d.invalidate(target)
	switch target.Kind {
	case yaml.SequenceNode:
		target.Content = append(target.Content, cloneNode(update).Content...)
	case yaml.MappingNode:
		for pair := range slices.Chunk(update.Content, 2) {
			if index := findKey(target, pair[0].Value); index < 0 {
				target.Content = append(target.Content, cloneNode(pair[0]), cloneNode(pair[1]))
			} else if err := d.mergeNode(target.Content[index+1], pair[1]); err != nil {
				return fmt.Errorf("key %q: %w", pair[0].Value, err)
			}
		}
	default:
		*target = *cloneNode(update)
	}
	return nil
}

// cloneNode copies a tree without its positions, so that no message gives a line of the overlay as one of the contract.
func cloneNode(n *yaml.Node) *yaml.Node {
	copied := &yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value}
	for _, child := range n.Content {
		copied.Content = append(copied.Content, cloneNode(child))
	}
	return copied
}

// findKey returns the index of key in a mapping's Content, or -1.
func findKey(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}
