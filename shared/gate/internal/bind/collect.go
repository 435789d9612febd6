package bind

import (
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Bounds on a query or form, whose pairs take far more memory than their text.
const (
	maxEntries   = 100_000 // pairs, and keys in brackets
	maxBrackets  = 32
	maxNameBytes = 1024 // the start of a name, which every pair below it repeats
)

var errTooManyEntries = problem("has more than %d fields", maxEntries)

// entry is one name=value pair, one part of a multipart body, or one member of a program's object.
type entry struct {
	name  string
	value value.Value
	text  bool   // it came as text, and may stand for any value
	pair  string // that text and its name, before their escapes were read
}

// parsePairs reads a query string or form. Unlike url.ParseQuery it keeps the order, and takes ";" for text.
func parsePairs(encoded string) (entries []entry, err error) {
	for pair := range strings.SplitSeq(encoded, "&") {
		if pair == "" {
			continue
		}
		if len(entries) == maxEntries {
			return nil, errTooManyEntries
		}
		rawName, raw, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(rawName)
		text, textErr := url.QueryUnescape(raw)
		if nameErr != nil || textErr != nil || !utf8.ValidString(name) || !utf8.ValidString(text) {
			return nil, problem(`has %s, which is not percent-encoded UTF-8; write "%%" as %%25, or pass an object`, validate.Quote(pair))
		}
		entries = append(entries, entry{name: name, value: value.NewString(text), text: true, pair: pair})
	}
	return entries, nil
}

// splitBrackets parts "lines[0][price]" into its name and keys. It gives no keys for any other form.
func splitBrackets(name string) (base string, keys []string) {
	base, rest, opened := strings.Cut(name, "[")
	rest, closed := strings.CutSuffix(rest, "]")
	depth := strings.Count(rest, "][")
	if base == "" || !opened || !closed || depth >= maxBrackets || strings.Count(rest, "[") != depth || strings.Count(rest, "]") != depth {
		return name, nil
	}
	return base, strings.Split(rest, "][")
}

// node gathers the entries of one field, or of one key within it.
type node struct {
	entries  []entry
	keys     []string // of children, in the order in which they came
	children map[string]*node
	// bracketed are the names of the entries that came with keys in brackets. It is set on a field's own node.
	bracketed []string
}

// noteName keeps an entry's name, if it has brackets that are no part of its field's own name.
func (n *node) noteName(f field, name string) {
	if _, keys := splitBrackets(name); keys != nil && name != f.name {
		n.bracketed = append(n.bracketed, name)
	}
}

// appends reports whether a list was given as name[].
func (n *node) appends() bool {
	return slices.ContainsFunc(n.bracketed, func(name string) bool { return strings.HasSuffix(name, "[]") })
}

// add files an entry under keys, and counts the nodes that it makes against room.
func (n *node) add(keys []string, e entry, remaining *int) error {
	if len(keys) == 0 {
		n.entries = append(n.entries, e)
		return nil
	}
	key := keys[0]
	if key == "" {
		if len(keys) == 1 && e.value.Kind() == value.Array {
			return n.add(nil, e, remaining) // a program's {"ids[]": [1, 2]}
		}
		key = n.nextIndex(keys[1:])
	}
	if n.children[key] == nil {
		if *remaining--; *remaining < 0 {
			return errTooManyEntries
		}
		if n.children == nil {
			n.children = map[string]*node{}
		}
		n.children[key], n.keys = &node{}, append(n.keys, key)
	}
	return n.children[key].add(keys[1:], e, remaining)
}

// nextIndex gives the item that "[]" stands for. As in Rack, a[][x]=1&a[][y]=2 is one item, and a key
// that the last item already has starts the next.
func (n *node) nextIndex(below []string) string {
	if len(n.keys) > 0 && len(below) > 0 {
		if last := n.keys[len(n.keys)-1]; !n.children[last].has(below) {
			return last
		}
	}
	return strconv.Itoa(len(n.keys))
}

func (n *node) has(keys []string) bool {
	if len(keys) == 0 {
		return true
	}
	child := n.children[keys[0]]
	return child != nil && child.has(keys[1:])
}

// isList reports whether the keys are 0 to n-1, in any order.
func (n *node) isList() bool {
	for i := range n.keys {
		if n.children[strconv.Itoa(i)] == nil {
			return false
		}
	}
	return true
}

var errMixed = errors.New("is given both whole and in parts")

// build writes what was gathered. Only the shape can say whether a[0]=x is a list or a map.
func (n *node) build(b *value.Builder, shape *validate.Shape) error {
	switch {
	case len(n.entries) > 0 && len(n.keys) > 0:
		return errMixed
	case len(n.entries) == 1:
		v := n.entries[0].value
		if !isContainer(v) && v.Kind() != value.Null && shape.ExpectsType(contract.TypeArray) && !shape.Accepts(v) {
			v = value.NewArray(v)
		}
		b.Append(v)
		return nil
	case len(n.entries) > 1:
		b.Begin(value.Array)
		for _, e := range n.entries {
			b.Append(e.value)
		}
	case n.isList() && (shape.ExpectsType(contract.TypeArray) || !shape.ExpectsType(contract.TypeObject)):
		b.Begin(value.Array)
		for i := range n.keys {
			if err := n.children[strconv.Itoa(i)].build(b, shape.Item()); err != nil {
				return err
			}
		}
	default:
		b.Begin(value.Object)
		for _, key := range n.keys {
			b.String(key)
			if err := n.children[key].build(b, shape.Member(key)); err != nil {
				return err
			}
		}
	}
	b.End()
	return nil
}

// read gives the value of a field from its entries.
func (f field) read(n *node) (value.Value, error) {
	if len(n.keys) > 0 {
		var b value.Builder
		if err := n.build(&b, f.shape); err != nil {
			return value.Value{}, err
		}
		return b.Value(), nil
	}
	if len(n.entries) == 1 {
		return f.readEntry(n.entries[0])
	}
	if !f.acceptsArray() && (f.mediaType != "" || f.shape.ExpectsType(scalarTypes|contract.TypeObject)) {
		return value.Value{}, problem("is given %d times, and takes one value", len(n.entries))
	}
	var b value.Builder
	b.Begin(value.Array)
	for _, e := range n.entries {
		v, err := f.readEntry(e)
		if err != nil {
			return value.Value{}, err
		}
		if v.Kind() != value.Array {
			b.Append(v)
		}
		for _, item := range v.Items() {
			b.Append(item)
		}
	}
	b.End()
	return b.Value(), nil
}

// readEntry reads a program's string as it reads text, since on the wire the two are the same.
func (f field) readEntry(e entry) (value.Value, error) {
	v := e.value
	switch {
	case contract.IsJSON(f.mediaType) && e.text:
		return readJSON(v.Text())
	case contract.IsJSON(f.mediaType):
		return unquote(v, f.shape), nil
	case v.Kind() == value.Array && f.shape.ExpectsType(scalarTypes) && !f.acceptsArray() && v.Len() == 1:
		for _, only := range v.Items() {
			v = only
		}
		return v, nil
	case f.mediaType != "", v.Kind() == value.Array, v.Kind() == value.Null, f.standsAlone(v):
		return v, nil
	case v.Kind() == value.Object && !f.unstyled && !holdsFiles(f.shape):
		return v, nil
	case v.Kind() == value.String && v.Text() == "" && f.shape.Accepts(v):
		return v, nil // which stands for null
	case v.Kind() == value.String && f.joins():
		return f.readJoined(e)
	}
	// JSON in a list of strings is one item that only looks like JSON.
	if f.unstyled && !f.shape.Item().ExpectsType(contract.TypeString) {
		v = unquote(v, f.shape)
	}
	if f.acceptsArray() && v.Kind() != value.Array && (v.Kind() != value.Object || !f.acceptsObject()) {
		return value.NewArray(v), nil
	}
	return v, nil
}

// readJoined parts a list at its delimiters. An escaped comma is text, unless the list is valid only when
// parted there too, for most clients escape every comma.
func (f field) readJoined(e entry) (value.Value, error) {
	if _, raw, _ := strings.Cut(e.pair, "="); f.delimiter() == "," && (strings.Contains(raw, "%2C") || strings.Contains(raw, "%2c")) {
		parts := strings.Split(raw, ",")
		for i, part := range parts {
			parts[i], _ = url.QueryUnescape(part) // parsePairs has read the whole
		}
		if v, err := f.readParts(parts); err == nil && f.shape.Accepts(v) {
			return v, nil
		}
	}
	return f.readText(e.value.Text(), f.delimiter())
}
