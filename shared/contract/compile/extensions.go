package compile

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/text/spelling"
)

const (
	extensionPrefix = "x-codemode-"

	internalKey  = "x-internal"
	workspaceKey = extensionPrefix + "workspace"
	aliasesKey   = extensionPrefix + "aliases"
	scopesKey    = extensionPrefix + "scopes"
	sharedKey    = extensionPrefix + "shared"
	effectKey    = extensionPrefix + "effect"
	validateKey  = extensionPrefix + "validate"
	approvalKey  = extensionPrefix + "approval"
	slashesKey   = extensionPrefix + "encoded-slashes"
	pagingKey    = extensionPrefix + "paging"
	targetKey    = extensionPrefix + "target"
)

// keyLocation is a part of a contract, and the extensions that it takes.
type keyLocation struct {
	name string
	keys []string
}

var (
	atRoot      = keyLocation{"the root", []string{internalKey, workspaceKey, aliasesKey, validateKey, approvalKey, slashesKey}}
	atPath      = keyLocation{"a path", []string{internalKey, scopesKey, validateKey, approvalKey, slashesKey}}
	atOperation = keyLocation{"an operation", []string{internalKey, scopesKey, sharedKey, effectKey, validateKey, approvalKey, pagingKey, slashesKey, targetKey}}
	atParameter = keyLocation{"a parameter", []string{internalKey, slashesKey}}
	atTag       = keyLocation{"a tag", []string{internalKey}}
	elsewhere   = keyLocation{}
)

// checkKeys refuses an extension that is misspelt or misplaced, and a misspelt "security".
// Ignoring one would leave open what it was meant to close.
func (c *compiler) checkKeys(n *yaml.Node, at keyLocation) error {
	for i := 0; isMap(n) && i < len(n.Content); i += 2 {
		key, member := n.Content[i], n.Content[i+1]
		switch _, isBoolean := boolean(member); {
		case slices.Contains(at.keys, key.Value):
		case resemblesExtension(key.Value):
			return c.files.errorAt(key, "%s", explainUnknown(key.Value))
		case isBoolean && key.Value != internalKey && len(key.Value) >= len("xinternal")-1 && (at.name != "" || strings.ContainsAny(key.Value[:1], "xX")) && isMisspelling(key.Value, internalKey):
			return c.files.errorAt(key, "%s is not known: did you mean %s?", key.Value, internalKey)
		case at.name == "":
		case key.Value == "security" && at.name == atPath.name:
			return c.files.errorAt(key, "security belongs on each operation: on a path, use %s", scopesKey)
		case key.Value != "security" && isList(member) && !strings.HasPrefix(key.Value, "x") && isMisspelling(key.Value, "security"):
			return c.files.errorAt(key, "%s is not known: did you mean security?", key.Value)
		}
	}
	return nil
}

func isMisspelling(word, expected string) bool {
	return spelling.Distance(spelling.Fold(word), spelling.Fold(expected), 1) <= 1
}

// resemblesExtension knows the prefix in any case, and with a slip in it where the rest is one of our words.
func resemblesExtension(key string) bool {
	if len(key) < len("codemode") || !strings.ContainsAny(key[:1], "xXcC") {
		return false
	}
	folded := spelling.Fold(key)
	return strings.HasPrefix(folded, "xcodemode") || slices.ContainsFunc(listExtensionKeys(), func(known string) bool {
		return spelling.Distance(folded, spelling.Fold(known), 2) <= 2
	})
}

func listExtensionKeys() []string {
	return []string{workspaceKey, aliasesKey, scopesKey, sharedKey, effectKey, validateKey, approvalKey, pagingKey, slashesKey, targetKey}
}

func explainUnknown(key string) string {
	var positions []string
	for _, at := range []keyLocation{atRoot, atPath, atOperation, atParameter} {
		if slices.Contains(at.keys, key) {
			positions = append(positions, at.name)
		}
	}
	if positions != nil {
		return key + " does not apply here: it belongs on " + strings.Join(positions, " or ")
	}
	if nearest, ok := spelling.FindNearest(key, listExtensionKeys()); ok {
		return key + " is not known: did you mean " + nearest + "?"
	}
	return key + " is not known: the extensions are " + strings.Join(listExtensionKeys(), ", ")
}

// checkMember looks for our extensions in a part that is no path or operation.
func (c *compiler) checkMember(key string, n *yaml.Node) error {
	switch key {
	case "example", "examples", "default", "enum", "const", "pathItems", "webhooks", "callbacks":
		return nil // data, or paths that are checked where they are used or are never called
	case "properties", "headers", "parameters", "securitySchemes", "securityDefinitions", "schemas", "definitions":
		// Their keys are names, and a header may well be called X-Codemode-Workspace.
		for name, member := range members(n) {
			if slices.Contains(listExtensionKeys(), name) && !isMap(member) {
				return c.files.errorAt(member, "%s", explainUnknown(name))
			}
			if err := c.checkPart(findKeyLocation(key), member); err != nil {
				return err
			}
		}
		if isMap(n) {
			return nil
		}
	}
	if strings.HasPrefix(key, "x-") {
		return nil
	}
	for _, item := range items(n) {
		if err := c.checkPart(findKeyLocation(key), item); err != nil {
			return err
		}
	}
	if slices.Contains([]string{"requestBody", "info", "content", "responses"}, key) && isTrue(get(n, internalKey)) {
		return c.files.errorAt(get(n, internalKey), "%s does not apply here: it belongs on the root, a path, an operation, a tag, a parameter or a field", internalKey)
	}
	return c.checkPart(elsewhere, n)
}

// findKeyLocation gives the place that the entries of a list or map are.
func findKeyLocation(key string) keyLocation {
	switch key {
	case "parameters":
		return atParameter
	case "tags":
		return atTag
	default:
		return elsewhere
	}
}

func (c *compiler) checkPart(at keyLocation, n *yaml.Node) error {
	if err := cmp.Or(c.checkKeys(n, at), c.checkFlags(n)); err != nil {
		return err
	}
	return c.checkMembers(n, func(string) bool { return false })
}

func (c *compiler) checkMembers(n *yaml.Node, skip func(key string) bool) error {
	for key, member := range members(n) {
		if !isScalar(member) && !skip(key) {
			if err := c.checkMember(key, member); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkFlags refuses a boolean extension of the wrong type, also where a nearer one always overrides it.
func (c *compiler) checkFlags(n *yaml.Node) error {
	for _, key := range []string{internalKey, validateKey, approvalKey, slashesKey} {
		if _, err := c.flag(key, false, n); err != nil {
			return err
		}
	}
	return nil
}

// flag reads a boolean extension from the first node that has it.
func (c *compiler) flag(key string, otherwise bool, nodes ...*yaml.Node) (bool, error) {
	n := nearest(key, nodes...)
	if n == nil {
		return otherwise, nil
	}
	yes, ok := boolean(n)
	if !ok {
		return false, c.files.errorAt(n, "%s must be true or false", key)
	}
	return yes, nil
}

func nearest(key string, nodes ...*yaml.Node) *yaml.Node {
	for _, n := range nodes {
		if found := get(n, key); found != nil {
			return found
		}
	}
	return nil
}

// readExtensions reads what decides who may call an operation.
func (c *compiler) readExtensions(op *operation) error {
	internal, err := c.flag(internalKey, false, op.node, op.item, c.files.root)
	if err != nil {
		return err
	}
	if internal {
		op.hide(internalKey)
	}
	c.hideByTag(op)
	if op.encodedSlashes, err = c.flag(slashesKey, false, op.node, op.item, c.files.root); err != nil {
		return err
	}
	if op.Shared, err = c.flag(sharedKey, false, op.node); err != nil {
		return err
	}
	validated, err := c.flag(validateKey, true, op.node, op.item, c.files.root)
	if err != nil {
		return err
	}
	op.Unvalidated = !validated

	op.Rule.Write = !slices.Contains([]string{"GET", "HEAD", "OPTIONS", "QUERY"}, op.Method)
	if effect := get(op.node, effectKey); effect != nil {
		if text(effect) != "read" && text(effect) != "write" {
			return c.files.errorAt(effect, "%s must be read or write", effectKey)
		}
		if op.fromAny && text(effect) == "read" {
			return c.files.errorAt(effect, "%s: read cannot hold for every method: declare the one that only reads as an operation of its own", effectKey)
		}
		op.Rule.Write = text(effect) == "write"
	}
	if op.approval, err = c.flag(approvalKey, false, op.node, op.item, c.files.root); err != nil {
		return err
	}
	op.Rule.Approval = op.approval && op.Rule.Write
	if !op.Rule.Write && isTrue(get(op.node, approvalKey)) {
		op.notes = append(op.notes, approvalKey+" has no effect on a read: if this one changes something, add "+effectKey+": write")
	}
	return c.readScopes(op)
}

func (c *compiler) readScopes(op *operation) error {
	n := nearest(scopesKey, op.node, op.item)
	if n == nil {
		return nil
	}
	scopes := texts(n)
	if !isList(n) || len(scopes) != len(n.Content) || slices.ContainsFunc(scopes, isNoScope) {
		return c.files.errorAt(n, "%s must be a list of scopes, such as [billing, admin]", scopesKey)
	}
	op.scoped = true
	if scopes != nil {
		op.Rule.Scopes = [][]string{distinct(scopes)}
	}
	return nil
}

// isNoScope reports whether no credential could hold it: tokens and keys part scopes with spaces and commas.
func isNoScope(scope string) bool {
	return strings.ContainsFunc(scope, func(r rune) bool { return r == ',' || unicode.IsSpace(r) || unicode.IsControl(r) })
}

func (c *compiler) readWorkspace() error {
	n := get(c.files.root, workspaceKey)
	switch names := texts(get(n, "parameter")); {
	case n == nil:
	case text(n) == "header":
		c.info.Isolation = contract.ByHeader
	case names != nil && len(n.Content) == 2 && len(names) >= len(items(get(n, "parameter"))):
		c.info.Isolation, c.info.WorkspaceParameters = contract.ByParameter, distinct(names)
	default:
		return c.files.errorAt(n, "%s must be header or {parameter: NAME}, or {parameter: [NAME, NAME]} for one that has several names", workspaceKey)
	}
	return nil
}

func (c *compiler) readAliases() error {
	n := get(c.files.root, aliasesKey)
	if n != nil && !isMap(n) {
		return c.files.errorAt(n, "%s must map words to their meanings, such as {PR: pull request}", aliasesKey)
	}
	for word, meanings := range members(n) {
		if texts(meanings) == nil {
			return c.files.errorAt(meanings, "%s: %s needs a meaning", aliasesKey, word)
		}
		for _, meaning := range texts(meanings) {
			c.info.Aliases = append(c.info.Aliases, contract.Alias{Word: word, Meaning: meaning})
		}
	}
	return nil
}

// distinct drops repeats, and keeps the order.
func distinct[T comparable](all []T) []T {
	seen := make(map[T]bool, len(all))
	return slices.DeleteFunc(all, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
