package overlay

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/registry"
	"github.com/theory/jsonpath/spec"
	"go.yaml.in/yaml/v4"
)

// Document is a tree that actions change in place. The tree has no aliases or repeated keys, and while the
// Document is in use only Apply may change it.
type Document struct {
	// ResolveReference returns the node of another file that a node's $ref names, or nil. It is nil for a contract of one file.
	ResolveReference func(*yaml.Node) *yaml.Node

	root   *yaml.Node
	parser *jsonpath.Parser
	// values caches each node as the JSON value that the JSONPath library queries, so that an action converts only
	// what the previous one changed.
	values map[*yaml.Node]any
	// keys has the key of each object in values, by the map's address, for the extension @~.
	keys map[reflect.Value]string
}

// NewDocument wraps the root mapping of a contract.
func NewDocument(root *yaml.Node) *Document {
	d := &Document{root: root, values: map[*yaml.Node]any{}, keys: map[reflect.Value]string{}}
	functions := registry.New()
	// Register fails only for a nil function or a name that is taken.
	_ = functions.Register(keyFunction, spec.FuncValue, checkKeyArguments, d.evaluateKey)
	replaceRegexFunction(functions, "search", "%s")
	replaceRegexFunction(functions, "match", `\A(?:%s)\z`)
	d.parser = jsonpath.NewParser(jsonpath.WithRegistry(functions))
	return d
}

// match is a selected node, and the nodes that contain it from the root down.
type match struct {
	node      *yaml.Node
	ancestors []*yaml.Node
}

// selectNodes returns each node that expression selects once, and at least one. A final ~ selects their keys.
func (d *Document) selectNodes(expression string) (matches []match, err error) {
	query, err := d.parseQuery(expression)
	if err != nil {
		return nil, fmt.Errorf("%s is not a JSONPath: %w", expression, err)
	}
	seen := map[*yaml.Node]bool{}
	for _, result := range query.selectLocated(d.convertNode(d.root)) {
		if found := d.resolvePath(result.Path, query.selectsKeys); found.node != nil && !seen[found.node] {
			seen[found.node], matches = true, append(matches, found)
		}
	}
	if d.ResolveReference != nil {
		if matches, err = d.addReferencedMatches(matches, query); err != nil {
			return nil, fmt.Errorf("%s %w", expression, err)
		}
	}
	if matches == nil {
		return nil, fmt.Errorf("%s matches nothing in the contract", expression)
	}
	return matches, nil
}

type parsedQuery struct {
	path                  *jsonpath.Path
	isLegacy, selectsKeys bool
}

func (d *Document) parseQuery(expression string) (parsedQuery, error) {
	source, selectsKeys := strings.CutSuffix(strings.TrimSpace(expression), "~")
	source = replaceKeyOperator(source)
	path, err := d.parser.Parse(source)
	if err != nil {
		if path, legacyErr := d.parser.Parse(translateLegacyPath(source)); legacyErr == nil {
			return parsedQuery{path: path, isLegacy: true, selectsKeys: selectsKeys}, nil
		}
	}
	return parsedQuery{path: path, selectsKeys: selectsKeys}, err
}

func (q parsedQuery) selectLocated(root any) []*spec.LocatedNode {
	if q.isLegacy {
		return selectLegacyPath(q.path, root)
	}
	return q.path.SelectLocated(root)
}

func (d *Document) resolvePath(path spec.NormalizedPath, selectsKey bool) match {
	found := match{node: d.root}
	var key *yaml.Node
	for _, selector := range path {
		parent := found.node
		found.ancestors = append(found.ancestors, parent)
		switch selector := selector.(type) {
		case spec.Name:
			index := findKey(parent, string(selector))
			key, found.node = parent.Content[index], parent.Content[index+1]
		case spec.Index:
			key, found.node = nil, parent.Content[selector]
		}
	}
	if selectsKey {
		found.node = key
	}
	return found
}

func (d *Document) invalidate(nodes ...*yaml.Node) {
	for _, n := range nodes {
		delete(d.values, n)
	}
}

func (d *Document) convertNode(n *yaml.Node) any {
	if n.Kind == yaml.ScalarNode {
		return convertScalar(n)
	}
	if cached, ok := d.values[n]; ok {
		return cached
	}
	if n.Kind == yaml.SequenceNode {
		array := make([]any, len(n.Content))
		for i, child := range n.Content {
			array[i] = d.convertNode(child)
		}
		d.values[n] = array
		return array
	}
	object := make(map[string]any, len(n.Content)/2)
	for pair := range slices.Chunk(n.Content, 2) {
		member := d.convertNode(pair[1])
		object[pair[0].Value] = member
		if pair[1].Kind == yaml.MappingNode {
			d.keys[reflect.ValueOf(member)] = pair[0].Value
		}
	}
	d.values[n] = object
	return object
}

func convertScalar(n *yaml.Node) any {
	switch n.Tag {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(n.Value, "true")
	case "!!int", "!!float":
		var number float64
		if n.Decode(&number) == nil {
			return number
		}
	}
	return n.Value
}
