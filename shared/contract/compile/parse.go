package compile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"encoding/json/jsontext"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parse reads a YAML or JSON file into a tree that has no aliases, merge keys or repeated keys.
func parse(name string, data []byte) (*yaml.Node, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if !utf8.Valid(data) {
		line := 1 + slices.IndexFunc(bytes.Split(data, []byte("\n")), func(line []byte) bool { return !utf8.Valid(line) })
		return nil, fmt.Errorf("%s:%d: this is not UTF-8 text: save the file as UTF-8", name, line)
	}
	root, err := parseText(name, data)
	if err != nil {
		return nil, err
	}
	t := normalizer{file: name, budget: maxAliasedNodes}
	return root, t.normalize(root, 0)
}

func parseText(name string, data []byte) (*yaml.Node, error) {
	// YAML would take a .json file's comments for parts of its keys.
	if start := bytes.TrimSpace(data); len(start) > 0 && (start[0] == '{' || start[0] == '/') {
		if root, err := parseJSON(name, data); err == nil || strings.EqualFold(filepath.Ext(name), ".json") {
			return root, err
		}
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fmt.Errorf("%s: the file is empty", name)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, yamlError(name, data, err)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("%s:%d: a second YAML document starts here: keep one to a file", name, document.Line)
		default:
			root = document.Content[0]
		}
	}
}

// brokenSpace is a no-break space where YAML needs a plain one: in an indent, or after a key or a list's dash.
var brokenSpace = regexp.MustCompile(`(?m)^[ \t]*(?:-|(?:- +)?[^\s:]+:)?\x{A0}`)

// yamlError adds the line and the cause where the parser's message lacks them.
func yamlError(name string, data []byte, err error) error {
	reason, line := err.Error(), ""
	if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
		reason, line = syntax.Message, strconv.Itoa(max(syntax.Mark.Line, 1))
	}
	switch {
	case reason == "found character that cannot start any token":
		reason = "indent with spaces, not tabs, and quote what starts with ` or @ or %"
	case strings.HasPrefix(reason, "control characters are not allowed"):
		at := bytes.IndexFunc(data, func(r rune) bool {
			return r < ' ' && !strings.ContainsRune("\t\r\n", r) || 0x7f <= r && r < 0xa0 && r != 0x85
		})
		line = strconv.Itoa(lineAt(data, max(at, 0)))
	}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("```")) {
		line, reason = "1", "remove the Markdown fence around it"
	} else if found := brokenSpace.FindIndex(data); found != nil {
		line, reason = strconv.Itoa(lineAt(data, found[0])), "it has a no-break space: replace it with a plain one"
	}
	return fmt.Errorf("%s: not valid YAML: %s", strings.TrimSuffix(name+":"+line, ":"), reason)
}

func lineAt(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

// jsonParser builds the tree that the YAML parser would, many times faster and for all of JSON.
type jsonParser struct {
	decoder       *jsontext.Decoder
	data          []byte
	line, counted int
	free          []yaml.Node  // nodes are allocated in blocks
	open          []*yaml.Node // the children so far of all the unfinished nodes
}

func parseJSON(name string, data []byte) (*yaml.Node, error) {
	p := jsonParser{data: data, line: 1}
	p.decoder = jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	root, err := p.node()
	if err == nil {
		if _, err = p.decoder.ReadToken(); errors.Is(err, io.EOF) {
			return root, nil
		}
		err = errors.New("text follows the closing brace")
	}
	offset := p.decoder.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = syntax.ByteOffset, syntax.Err
	}
	column := int(offset) - bytes.LastIndexByte(data[:offset], '\n')
	return nil, fmt.Errorf("%s:%d: not valid JSON at column %d: %w", name, lineAt(data, int(offset)), column, err)
}

func (p *jsonParser) node() (*yaml.Node, error) {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	if len(p.free) == 0 {
		p.free = make([]yaml.Node, 256)
	}
	offset, n := int(p.decoder.InputOffset()), &p.free[0]
	p.free, p.line, p.counted = p.free[1:], p.line+bytes.Count(p.data[p.counted:offset], []byte("\n")), offset
	n.Kind, n.Line, n.Value = yaml.ScalarNode, p.line, token.String()
	switch token.Kind() {
	case jsontext.KindBeginObject:
		n.Kind, n.Tag, n.Value = yaml.MappingNode, "!!map", ""
		return n, p.children(n, jsontext.KindEndObject)
	case jsontext.KindBeginArray:
		n.Kind, n.Tag, n.Value = yaml.SequenceNode, "!!seq", ""
		return n, p.children(n, jsontext.KindEndArray)
	case jsontext.KindString:
		n.Tag = tagString
	case jsontext.KindNull:
		n.Tag = tagNull
	case jsontext.KindNumber:
		n.Tag = tagInt
		if strings.ContainsAny(n.Value, ".eE") {
			n.Tag = tagFloat
		}
	default:
		n.Tag = tagBool
	}
	return n, nil
}

func (p *jsonParser) children(n *yaml.Node, end jsontext.Kind) error {
	first := len(p.open)
	for p.decoder.PeekKind() != end {
		child, err := p.node()
		if err != nil {
			return err
		}
		p.open = append(p.open, child)
	}
	n.Content, p.open = slices.Clone(p.open[first:]), p.open[:first]
	_, err := p.decoder.ReadToken()
	return err
}

const (
	maxAliasedNodes = 2_000_000
	maxNesting      = 1000
)

// normalizer removes from a tree what YAML has beyond JSON.
type normalizer struct {
	file   string
	budget int // how many more nodes aliases may stand for
	inside []*yaml.Node
}

func (t *normalizer) normalize(n *yaml.Node, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("%s:%d: nested more than %d levels deep", t.file, n.Line, maxNesting)
	}
	if n.Kind == yaml.AliasNode {
		return t.expand(n)
	}
	if n.Anchor != "" {
		t.inside = append(t.inside, n)
		defer func() { t.inside = t.inside[:len(t.inside)-1] }()
	}
	for _, child := range n.Content {
		if err := t.normalize(child, depth+1); err != nil {
			return err
		}
	}
	if !isMap(n) {
		return nil
	}
	return t.normalizeKeys(n)
}

// expand copies what an alias stands for. That comes earlier in the file, so it is tidy already.
func (t *normalizer) expand(alias *yaml.Node) error {
	if slices.Contains(t.inside, alias.Alias) {
		return fmt.Errorf("%s:%d: the alias *%s is inside its own anchor: use $ref for a circle", t.file, alias.Line, alias.Value)
	}
	if t.budget -= size(alias.Alias); t.budget < 0 {
		return fmt.Errorf("%s:%d: aliases stand for more than %d values: use $ref instead", t.file, alias.Line, maxAliasedNodes)
	}
	*alias = *clone(alias.Alias)
	return nil
}

func size(n *yaml.Node) int {
	total := 1
	for _, child := range n.Content {
		total += size(child)
	}
	return total
}

// normalizeKeys applies "<<". Of a key that is written twice it keeps the last, as JSON's parsers do,
// unless dropping the first could open something that it closes.
func (t *normalizer) normalizeKeys(n *yaml.Node) error {
	var merged []*yaml.Node
	retained, indexes := n.Content[:0], make(map[string]int, min(len(n.Content)/2, 8))
	for pair := range slices.Chunk(n.Content, 2) {
		key, member := pair[0], pair[1]
		at, repeated := indexes[key.Value]
		switch {
		case key.Tag == "!!merge":
			merged = append(append(merged, member), items(member)...)
		case !repeated:
			indexes[key.Value], retained = len(retained), append(retained, key, member)
		case decidesAccess(key.Value) && !same(retained[at+1], member):
			return fmt.Errorf("%s:%d: %q is already on line %d: keep one", t.file, key.Line, key.Value, retained[at].Line)
		default:
			retained[at+1] = member
		}
	}
	for _, source := range merged {
		for i := 0; isMap(source) && i < len(source.Content); i += 2 {
			if _, overridden := indexes[source.Content[i].Value]; !overridden {
				indexes[source.Content[i].Value], retained = len(retained), append(retained, source.Content[i:i+2]...)
			}
		}
	}
	n.Content = retained
	return nil
}

func decidesAccess(key string) bool {
	return strings.HasPrefix(key, "/") || strings.HasPrefix(key, extensionPrefix) || isMethod(key) ||
		slices.Contains([]string{internalKey, "paths", "security", "servers", "actions", "target", "update", "remove"}, key)
}
