package compile

import (
	"iter"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/value"
)

// A contract is held as a tree of yaml.Node, also when it is JSON: that is what overlays apply to, and
// it keeps the order of keys and their lines. These functions read it. Each takes nil for an absent node.

// The tags of scalars.
const (
	tagNull   = "!!null"
	tagBool   = "!!bool"
	tagInt    = "!!int"
	tagFloat  = "!!float"
	tagString = "!!str"
)

func isMap(n *yaml.Node) bool    { return n != nil && n.Kind == yaml.MappingNode }
func isList(n *yaml.Node) bool   { return n != nil && n.Kind == yaml.SequenceNode }
func isScalar(n *yaml.Node) bool { return n != nil && n.Kind == yaml.ScalarNode }
func isNull(n *yaml.Node) bool   { return n == nil || n.Tag == tagNull }

func members(n *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		for i := 0; isMap(n) && i+1 < len(n.Content); i += 2 {
			if !yield(n.Content[i].Value, n.Content[i+1]) {
				return
			}
		}
	}
}

// get follows keys down from n.
func get(n *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		parent := n
		n = nil
		for name, member := range members(parent) {
			if name == key {
				n = member
				break
			}
		}
	}
	return n
}

func items(n *yaml.Node) []*yaml.Node {
	if !isList(n) {
		return nil
	}
	return n.Content
}

// text gives a scalar as it was written, so that a version of 1.10 stays "1.10".
func text(n *yaml.Node) string {
	if !isScalar(n) || isNull(n) {
		return ""
	}
	return n.Value
}

// texts reads a list of scalars, or one alone.
func texts(n *yaml.Node) (all []string) {
	if text(n) != "" {
		return []string{n.Value}
	}
	for _, item := range items(n) {
		if text(item) != "" {
			all = append(all, item.Value)
		}
	}
	return all
}

// boolean also reads one that is quoted, or spelt as YAML 1.1 allows.
func boolean(n *yaml.Node) (yes, ok bool) {
	switch strings.ToLower(strings.TrimSpace(text(n))) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	default:
		return false, false
	}
}

func isTrue(n *yaml.Node) bool {
	yes, _ := boolean(n)
	return yes
}

// numberLiteral gives a number, quoted or not, as JSON writes it. It gives "" for anything else.
func numberLiteral(n *yaml.Node) string {
	written := text(n)
	if value.IsNumber(written) {
		return written
	}
	for _, base := range []int{10, 0} { // in YAML 1.2, 010 is ten
		if whole, ok := new(big.Int).SetString(written, base); ok {
			return whole.String()
		}
	}
	if real, err := strconv.ParseFloat(written, 64); err == nil {
		if literal := strconv.FormatFloat(real, 'g', -1, 64); value.IsNumber(literal) {
			return literal
		}
	}
	return ""
}

// toValue gives a node as data. It gives Absent for one that is nested too deeply.
func toValue(n *yaml.Node) value.Value {
	var b value.Builder
	if n == nil || !build(&b, n, 1) {
		return value.Value{}
	}
	return b.Value()
}

func build(b *value.Builder, n *yaml.Node, depth int) bool {
	switch {
	case depth >= value.MaxDepth:
		return false
	case !isScalar(n):
		kind := value.Array
		if isMap(n) {
			kind = value.Object
		}
		b.Begin(kind)
		for i, child := range n.Content {
			if kind == value.Object && i%2 == 0 {
				b.String(child.Value)
			} else if !build(b, child, depth+1) {
				return false
			}
		}
		b.End()
	case n.Tag == tagNull:
		b.Null()
	case n.Tag == tagBool:
		b.Bool(isTrue(n))
	case (n.Tag == tagInt || n.Tag == tagFloat) && numberLiteral(n) != "":
		b.Number(numberLiteral(n))
	default:
		b.String(n.Value)
	}
	return true
}

// clone copies a tree, so that an overlay's change to one use of it leaves the others alone.
func clone(n *yaml.Node) *yaml.Node {
	copied := *n
	copied.Content = make([]*yaml.Node, len(n.Content))
	for i, child := range n.Content {
		copied.Content[i] = clone(child)
	}
	return &copied
}

// same reports whether two trees are written alike.
func same(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, same)
}
