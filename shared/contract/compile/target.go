package compile

import (
	"net/http"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// readTargets reads x-codemode-target. It runs last, since it needs to know which operations are visible reads.
func (c *compiler) readTargets(operations []*operation) error {
	readable := map[string]bool{}
	for _, op := range operations {
		if op.visible() && op.Method == http.MethodGet && (!op.Rule.Write || op.isPromoted) {
			readable[anonymizeTemplate(op.Path)] = true
		}
	}
	for _, op := range operations {
		if setting := get(op.node, targetKey); setting != nil && op.visible() {
			if err := c.readTarget(op, setting, readable); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *compiler) readTarget(op *operation, setting *yaml.Node, readable map[string]bool) error {
	if !op.Rule.Write {
		op.notes = append(op.notes, targetKey+" has no effect on a read")
	}
	if enabled, isBoolean := boolean(setting); isBoolean && !enabled {
		op.NoTarget = true
		return nil
	}
	if !strings.HasPrefix(text(setting), "/") || strings.Contains(text(setting), "?") {
		return c.files.errorAt(setting, "%s must be false, or a path template with no query, such as /orders/{id}", targetKey)
	}
	target := contract.Route{Method: http.MethodGet, Path: routePath(setting.Value)}
	if !readable[anonymizeTemplate(target.Path)] {
		return c.files.errorAt(setting, "%s of %s: %s is not a visible read of the contract", targetKey, op.Route, target)
	}
	for _, name := range target.Names() {
		if !slices.Contains(op.Names(), name) {
			return c.files.errorAt(setting, "%s of %s: {%s} is not a path parameter of that operation", targetKey, op.Route, name)
		}
	}
	op.Target = target.Path
	return nil
}

// anonymizeTemplate removes the names of a path template's parameters.
func anonymizeTemplate(path string) string { return placeholder.ReplaceAllString(path, "{p}") }
