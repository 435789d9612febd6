package compile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// findEnclosing returns the nodes of other files that contain the targets of reference: a file's root, and for an
// operation its path item. reference must be one that follow resolves.
func (f *files) findEnclosing(reference *yaml.Node) (enclosing []*yaml.Node) {
	for ref := get(reference, "$ref"); isScalar(ref); ref = get(reference, "$ref") {
		file, fragment, _ := strings.Cut(ref.Value, "#")
		tree, _ := f.tree(file)
		for offset, character := range strings.TrimSuffix(fragment, "/") {
			if character == '/' && tree != f.root {
				container, _ := f.resolve(file + "#" + fragment[:offset])
				enclosing = append(enclosing, container)
			}
		}
		reference, _ = f.resolve(ref.Value)
	}
	return enclosing
}

// checkEnclosing refuses an extension or a security list that would apply to op in the file that op comes from, unless the contract
// states it too. A $ref brings only its target, so the extension would be dropped.
func (c *compiler) checkEnclosing(op *operation) error {
	for _, container := range slices.Concat(c.enclosing[get(c.files.root, "paths")], c.enclosing[op.item], c.enclosing[op.node]) {
		for key, setting := range members(container) {
			if (key == internalKey || resemblesExtension(key)) && !c.isSettled(op, key, setting) {
				return c.files.errorAt(setting, "%s is outside the target of the $ref that brings %s, so it would be dropped: "+
					"repeat it on the contract's root, or set it on that path or operation", key, op.Route)
			}
		}
		if security := get(container, "security"); c.dropsSecurity(op, security) {
			return c.files.errorAt(security, "security is outside the target of the $ref that brings %s, so it would be dropped: "+
				"repeat it on the contract's root, or set security or %s on that operation", op.Route, scopesKey)
		}
		for _, tag := range items(get(container, "tags")) {
			if name := text(get(tag, "name")); isTrue(get(tag, internalKey)) && slices.Contains(texts(get(op.node, "tags")), name) && nearest(internalKey, op.node, op.item) == nil && !c.hidesTag(name) {
				return c.files.errorAt(tag, "the tag %s has %s outside the target of the $ref that brings %s, so it would be dropped: repeat it in the contract's tags", name, internalKey, op.Route)
			}
		}
		if err := c.checkKeys(container, keyLocation{keys: append(listExtensionKeys(), internalKey)}); err != nil {
			return err
		}
	}
	return nil
}

// dropsSecurity reports whether op would inherit security in its own file, and inherits something else in the contract.
func (c *compiler) dropsSecurity(op *operation, security *yaml.Node) bool {
	if isNull(security) || isList(security) && len(security.Content) == 0 || !isNull(get(op.node, "security")) || nearest(scopesKey, op.node, op.item) != nil {
		return false
	}
	own := get(c.files.root, "security")
	return own == nil || !same(own, security)
}

// isSettled reports whether dropping another file's setting of key changes nothing for op.
func (c *compiler) isSettled(op *operation, key string, setting *yaml.Node) bool {
	if nearest(key, op.node, op.item) != nil {
		return true
	}
	own := get(c.files.root, key)
	enabled, isBoolean := boolean(setting)
	switch {
	case isBoolean && own != nil:
		return enabled == isTrue(own)
	case isBoolean:
		return enabled == (key == validateKey) // the default
	default:
		return own != nil && same(own, setting)
	}
}

func (c *compiler) hidesTag(name string) bool {
	tags, _ := c.files.follow(get(c.files.root, "tags"))
	return slices.ContainsFunc(items(tags), func(tag *yaml.Node) bool { return text(get(tag, "name")) == name && isTrue(get(tag, internalKey)) })
}
