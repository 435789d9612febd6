package compile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile/overlay"
)

// findOperations lists the contract's routes, with the overlays applied in order. What an overlay removes
// still exists in the API, so it is listed as hidden.
func (c *compiler) findOperations(overlays []string) ([]*operation, error) {
	var earlierRoutes [][]contract.Route // before each overlay
	queries := map[contract.Route][]string{}
	for _, file := range overlays {
		copies, _ := c.inlinePaths() // errors are reported afterwards, since an overlay may fix them
		var routes []contract.Route
		for key, item := range c.pathItems() {
			for _, op := range operationsOf(key, item) {
				op.Parameters, queries[op.Route] = c.pathParameters(op), append(queries[op.Route], c.queryNames(op)...)
				routes = append(routes, contract.Route{Method: op.Method, Path: op.MarkedPath()})
			}
		}
		earlierRoutes = append(earlierRoutes, routes)
		c.progress("applying " + file)
		if err := c.applyOverlay(file); err != nil {
			return nil, err
		}
		if err := c.restoreReferences(copies); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	operations, err := c.listOperations()
	if len(overlays) == 0 || err != nil {
		return operations, err
	}
	for _, op := range operations {
		queries[op.Route] = distinct(without(queries[op.Route], c.queryNames(op)))
	}
	for _, op := range operations {
		// A removed parameter is hidden too, or it would pass wherever undeclared ones do.
		op.HiddenParameters = slices.Clone(queries[op.Route])
	}
	for _, routes := range earlierRoutes {
		operations = append(operations, findRemoved(routes, operations)...)
	}
	return operations, nil
}

func (c *compiler) queryNames(op *operation) (names []string) {
	for _, n := range c.parametersIn("query", op) {
		names = append(names, text(get(n, "name")))
	}
	return names
}

// restoreReferences puts back those whose copies the overlay left alone, so that what it did to their
// targets counts.
func (c *compiler) restoreReferences(copies []inlined) error {
	for _, in := range slices.Backward(copies) {
		if same(in.node, in.copied) {
			*in.node = in.reference
		} else if target, err := c.files.follow(&in.reference); err == nil && !same(target, in.copied) && !same(target, in.node) {
			return fmt.Errorf("it changes both %s and a path that refers to it: target only one", text(get(&in.reference, "$ref")))
		}
	}
	c.files.forget()
	return nil
}

func findRemoved(before []contract.Route, after []*operation) (removed []*operation) {
	// An overlay may rename a parameter, or change whether it takes several segments.
	identity := func(route contract.Route) string {
		route.Path = anonymizeTemplate(route.Path)
		return route.Identity()
	}
	remaining := map[string]int{}
	for _, op := range after {
		remaining[identity(op.Route)]++
	}
	for _, route := range before {
		if remaining[identity(route)]--; remaining[identity(route)] < 0 {
			op := &operation{Route: route}
			op.hide("removed by the overlay")
			removed = append(removed, op)
		}
	}
	return removed
}

// applyOverlay changes the root's tree, and those of the files that it refers to. An action that cannot do what it says stops the build,
// since it may be all that hides an operation.
func (c *compiler) applyOverlay(file string) error {
	tree, err := c.files.load(file)
	if err != nil {
		return err
	}
	actions := get(tree, "actions")
	if version := text(get(tree, "overlay")); !strings.HasPrefix(version, "1.") || !isList(actions) {
		return fmt.Errorf(`%s:%d: this is not an OpenAPI Overlay: it needs "overlay: 1.0.0" and a list of actions`, file, tree.Line)
	}
	for key, n := range members(tree) {
		if key == internalKey || resemblesExtension(key) {
			return fmt.Errorf("%s:%d: %s has no effect here: put it in the update of an action whose target is $", file, n.Line, key)
		}
	}
	document := overlay.NewDocument(c.files.root)
	if c.files.refersToOtherFiles(c.files.root) {
		document.ResolveReference = c.files.resolveInOtherFile
	}
	for _, node := range actions.Content {
		if err := c.applyAction(node, document); err != nil {
			return fmt.Errorf("%s:%d: %w", file, node.Line, err)
		}
		c.files.forget()
	}
	return nil
}

// resolveInOtherFile returns the target of n's $ref if that is outside the root file, or nil. A $ref that names
// nothing is reported when its operation is compiled.
func (f *files) resolveInOtherFile(n *yaml.Node) *yaml.Node {
	ref := text(get(n, "$ref"))
	file, _, _ := strings.Cut(ref, "#")
	if tree, err := f.tree(file); err != nil || tree == f.root {
		return nil
	}
	target, _ := f.resolve(ref)
	return target
}

func (f *files) refersToOtherFiles(n *yaml.Node) bool {
	return f.resolveInOtherFile(n) != nil || slices.ContainsFunc(n.Content, f.refersToOtherFiles)
}

func (c *compiler) applyAction(node *yaml.Node, document *overlay.Document) error {
	action, err := readAction(node)
	if err != nil {
		return err
	}
	targets, err := document.Apply(action)
	added := get(action.Update, "security")
	if isList(added) && slices.ContainsFunc(targets, func(n *yaml.Node) bool { return len(items(get(n, "security"))) > len(added.Content) }) {
		c.notes.add("an overlay's update adds to a security list, and the old alternatives still open it: "+scopesKey+" replaces them", action.Target)
	}
	return err
}

func readAction(node *yaml.Node) (action overlay.Action, err error) {
	for key := range members(node) {
		if !slices.Contains([]string{"target", "description", "update", "remove", "copy"}, key) && !isForeignExtension(key) {
			return action, fmt.Errorf("an action has no field %q: it takes target, and update, remove or copy", key)
		}
	}
	action = overlay.Action{Target: text(get(node, "target")), Remove: isTrue(get(node, "remove")), Copy: text(get(node, "copy"))}
	if update := get(node, "update"); !isNull(update) {
		action.Update = update
	}
	if action.Target == "" || !action.Remove && action.Update == nil && action.Copy == "" {
		return action, errors.New("an action needs a target, and one of update, remove: true and copy")
	}
	return action, nil
}

func isForeignExtension(key string) bool {
	return strings.HasPrefix(key, "x-") && key != internalKey && !resemblesExtension(key)
}
