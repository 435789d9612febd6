package compile

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/value"
)

// Declaration is how the contract writes an operation, with its overlay applied. The index needs none of it; check does.
type Declaration struct {
	Location
	// AnyMethod is set where the one declaration serves several methods.
	AnyMethod bool
	// PathParameters has the places of those that an overlay can reach, by name.
	PathParameters map[string]Location
	Examples       []Example
}

// Location is a part of a contract that an overlay can change.
type Location struct {
	Target string // a JSONPath
	// Extensions are the x-codemode-* keys that it has or inherits, whatever their values.
	Extensions []string
}

// Example is a value that the contract gives for a parameter, or with a MediaType or neither for the body.
type Example struct {
	Parameter, MediaType string
	Value                value.Value
}

// ReadOverlay parses an overlay file as the compiler does.
func ReadOverlay(file string) (*yaml.Node, error) { return newFiles().load(file) }

// declarations returns one for each visible operation, in the order of their IDs.
func (c *compiler) declarations(operations []*operation) (all []Declaration) {
	targets := map[*yaml.Node]string{}
	for _, section := range []string{"paths", "x-ms-paths"} {
		for key, item := range members(get(c.files.root, section)) {
			target := child(child("$", section), key)
			targets[item] = target
			for name, member := range members(item) {
				targets[member] = child(target, name)
			}
			for method, node := range members(get(item, "additionalOperations")) {
				targets[node] = child(child(target, "additionalOperations"), method)
			}
		}
	}
	for _, op := range operations {
		if op.visible() {
			all = append(all, c.declaration(op, targets))
		}
	}
	return all
}

func (c *compiler) declaration(op *operation, targets map[*yaml.Node]string) Declaration {
	d := Declaration{Location: Location{targets[op.node], extensionsOf(op.node, op.item, c.files.root)}, PathParameters: map[string]Location{}}
	d.AnyMethod = !strings.HasSuffix(strings.ToLower(strings.TrimSuffix(d.Target, "']")), strings.ToLower(op.Method))
	for _, owner := range []*yaml.Node{op.item, op.node} {
		for _, written := range items(get(owner, "parameters")) {
			p, _ := c.files.follow(written)
			name := text(get(p, "name"))
			switch strings.ToLower(text(get(p, "in"))) {
			case "body":
				name = ""
			case "formdata":
				continue
			case "path":
				name, _ = parameterName(name)
				d.PathParameters[name] = Location{targets[owner] + ".parameters" + pathParameterFilter(written), slices.Concat(extensionsOf(p), d.Extensions)}
			}
			d.Examples = c.appendExamples(d.Examples, Example{Parameter: name}, p)
		}
	}
	body, _ := c.files.follow(get(op.node, "requestBody"))
	for mediaType, media := range members(get(body, "content")) {
		d.Examples = c.appendExamples(d.Examples, Example{MediaType: normalMediaType(mediaType)}, media)
	}
	return d
}

// pathParameterFilter selects a parameter by how it is written. Its position would come to mean another when the contract changes.
func pathParameterFilter(written *yaml.Node) string {
	is := func(key string) string {
		return fmt.Sprintf("%s == '%s'", child("@", key), keyEscapes.Replace(text(get(written, key))))
	}
	if get(written, "$ref") != nil {
		return "[?" + is("$ref") + "]"
	}
	return "[?" + is("name") + " && " + is("in") + "]"
}

func extensionsOf(nodes ...*yaml.Node) (keys []string) {
	for _, n := range nodes {
		for key := range members(n) {
			if strings.HasPrefix(key, extensionPrefix) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// appendExamples adds those of a parameter or a media type, and of its schema.
func (c *compiler) appendExamples(examples []Example, e Example, holder *yaml.Node) []Example {
	schema, _ := c.files.follow(get(holder, "schema"))
	nodes := append([]*yaml.Node{get(holder, "example"), get(holder, "x-example"), get(schema, "example")}, items(get(schema, "examples"))...)
	for _, named := range members(get(holder, "examples")) {
		named, _ = c.files.follow(named)
		nodes = append(nodes, get(named, "value"))
	}
	for _, n := range nodes {
		if !isNull(n) {
			e.Value = toValue(n)
			examples = append(examples, e)
		}
	}
	return examples
}

// child returns the JSONPath of a member (RFC 9535, section 2.3.1).
func child(parent, key string) string {
	if key != "" && strings.Trim(key, "abcdefghijklmnopqrstuvwxyz") == "" {
		return parent + "." + key
	}
	return parent + "['" + keyEscapes.Replace(key) + "']"
}

var keyEscapes = strings.NewReplacer(`'`, `\'`, `\`, `\\`, "\n", `\n`, "\t", `\t`)
