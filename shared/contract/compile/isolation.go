package compile

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// isolate hides the operations that could not be confined to the caller's workspace.
func (c *compiler) isolate(operations []*operation) error {
	if c.info.Isolation != contract.ByParameter {
		for _, op := range operations {
			if op.Shared {
				op.notes = append(op.notes, sharedKey+" has no effect unless "+workspaceKey+" names a parameter")
			}
		}
		return nil
	}
	names, found := c.info.WorkspaceParameters, map[string]bool{}
	for _, op := range operations {
		for _, name := range names {
			found[name] = found[name] || findWorkspaceLocations(op, name) != nil
		}
		shared := slices.IndexFunc(names, func(name string) bool { return sharesSegment(op.Path, name) })
		switch {
		case op.Shared || !op.visible():
		case findWorkspaceLocations(op, names...) == nil:
			op.hide(fmt.Sprintf("it has no parameter %s, and is not %s", strings.Join(names, " or "), sharedKey))
		case shared >= 0:
			op.leaveOut(fmt.Errorf("%s shares a segment with another parameter, so the API could read another workspace from it", names[shared]))
		}
	}
	for _, name := range names {
		if !found[name] {
			return c.files.errorAt(get(c.files.root, workspaceKey), "%s names the parameter %s, which no operation has", workspaceKey, name)
		}
	}
	return nil
}

// findWorkspaceLocations says where an operation's calls carry the workspace.
func findWorkspaceLocations(op *operation, names ...string) (positions []string) {
	for i, inPath := range op.Names() {
		if slices.Contains(names, inPath) {
			positions = append(positions, fmt.Sprint("path ", i))
		}
	}
	for _, name := range names {
		for _, p := range op.Parameters {
			if p.In == contract.InQuery && p.Name == name {
				positions = append(positions, "query "+name)
			} else if p.In == contract.InHeader && strings.EqualFold(p.Name, name) {
				positions = append(positions, "header "+name)
			}
		}
	}
	return positions
}

func sharesSegment(path, name string) bool {
	path, _, _ = strings.Cut(path, "?")
	return slices.ContainsFunc(strings.Split(path, "/"), func(segment string) bool {
		return strings.Count(segment, "{") > 1 && slices.Contains(contract.Route{Path: segment}.Names(), name)
	})
}

// reconcileDuplicateRoutes deals with operations that are one route to the API, such as those whose keys differ
// only in a "#fragment". A call to one may be a call to any, so the strictest rule holds for all.
func (c *compiler) reconcileDuplicateRoutes(operations []*operation) {
	duplicates := map[string][]*operation{}
	for _, op := range operations {
		identity := op.identity(op.Method)
		duplicates[identity] = append(duplicates[identity], op)
	}
	for _, group := range duplicates {
		if len(group) > 1 {
			c.reconcile(group)
		}
	}
	// Servers answer HEAD with the handler for GET, so where that is a write, so is the HEAD.
	for _, op := range operations {
		if op.Method != http.MethodHead {
			continue
		}
		if gets := duplicates[op.identity(http.MethodGet)]; gets != nil && gets[0].Rule.Write {
			ruleNames := distinct(slices.Concat(gets[0].Rule.RuleNames, op.Rule.RuleNames))
			op.Rule = gets[0].Rule
			op.Rule.RuleNames = ruleNames
			if !gets[0].visible() {
				op.leaveOut(fmt.Errorf("the API may run %s for it, which is a hidden write", gets[0].Route))
			}
		}
	}
}

func (op *operation) identity(method string) string {
	return contract.Route{Method: method, Path: op.MarkedPath()}.Identity()
}

// maxAlternatives bounds the product of twins' alternatives. Dropping one only makes the rule stricter.
const maxAlternatives = 32

func (c *compiler) reconcile(group []*operation) {
	if at := slices.IndexFunc(group, func(op *operation) bool { return !op.visible() }); at >= 0 {
		leaveAllOut(group, fmt.Errorf("the API cannot tell it from %s (%s)", group[at].Route, group[at].omission.Reason))
		return
	}
	rule, shared := group[0].Rule, group[0].Shared
	for _, op := range group[1:] {
		if names := c.info.WorkspaceParameters; names != nil && (op.Shared != shared || !slices.Equal(findWorkspaceLocations(op, names...), findWorkspaceLocations(group[0], names...))) {
			leaveAllOut(group, errors.New("the API cannot tell it from another operation, which takes the workspace in another way"))
			return
		}
		rule = contract.Rule{Write: rule.Write || op.Rule.Write, Scopes: both(rule.Scopes, op.Rule.Scopes), RuleNames: distinct(slices.Concat(rule.RuleNames, op.Rule.RuleNames))}
	}
	rule.Approval = rule.Write && slices.ContainsFunc(group, func(op *operation) bool { return op.approval })
	var all contract.Operation
	for _, op := range group {
		all.HiddenParameters, all.Guarded = append(all.HiddenParameters, op.HiddenParameters...), append(all.Guarded, op.Guarded...)
	}
	for _, op := range group {
		op.Rule, op.HiddenParameters = rule, distinct(slices.Clone(all.HiddenParameters))
		op.Guarded, op.HidesFields = distinct(slices.Clone(all.Guarded)), op.HidesFields || len(all.Guarded) > 0
		op.notes = append(op.notes, "several operations are one route to the API, so each needs what all of them need")
	}
}

func leaveAllOut(group []*operation, reason error) {
	for _, op := range group {
		op.leaveOut(reason)
	}
}

// both gives the alternatives that satisfy a and b at once.
func both(a, b [][]string) (product [][]string) {
	if a == nil || b == nil {
		return slices.Concat(a, b)
	}
	for _, first := range a {
		for _, second := range b {
			product = append(product, distinct(slices.Concat(first, second)))
		}
	}
	product = simplest(product)
	return product[:min(len(product), maxAlternatives)]
}
