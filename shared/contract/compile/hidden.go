package compile

import (
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// This file reads x-internal on tags, parameters and fields. What it hides leaves the model, so that search
// cannot show it, and only its name stays, so that the gate can refuse it.

func (c *compiler) readHiddenTags() {
	c.hiddenTags = map[string]bool{}
	tags, _ := c.files.follow(get(c.files.root, "tags"))
	for _, tag := range items(tags) {
		if tag, err := c.files.follow(tag); err == nil && isTrue(get(tag, internalKey)) {
			c.hiddenTags[strings.TrimSpace(text(get(tag, "name")))] = true
		}
	}
	for grown := true; grown; { // OpenAPI 3.2 nests tags
		grown = false
		for _, tag := range items(tags) {
			if name := strings.TrimSpace(text(get(tag, "name"))); get(tag, "parent") != nil && c.hiddenTags[text(get(tag, "parent"))] && !c.hiddenTags[name] {
				c.hiddenTags[name], grown = true, true
			}
		}
	}
}

// hideByTag hides an operation that has a hidden tag, unless it says otherwise itself.
func (c *compiler) hideByTag(op *operation) {
	for _, tag := range texts(get(op.node, "tags")) {
		if c.hiddenTags[strings.TrimSpace(tag)] && get(op.node, internalKey) == nil {
			op.hide("its tag " + tag + " is " + internalKey)
		}
	}
}

func (op *operation) hideParameter(p contract.Parameter) {
	choosesRoute := slices.ContainsFunc(op.Conditions(), func(c contract.Condition) bool { return c.Name == p.Name })
	if p.In == contract.InPath || p.In == contract.InQueryString || choosesRoute {
		op.hide("it cannot be called without its parameter " + p.Name + ", which is " + internalKey)
	} else if p.Required {
		op.notes = append(op.notes, requiredAndHidden)
	}
	op.HiddenParameters = append(slices.Clip(op.HiddenParameters), p.Name)
}

const requiredAndHidden = "a required input is " + internalKey + ", so it is never sent and the API may refuse the call"

// isInternal reports whether a parameter or schema is marked, or is only a reference to, list of or map of one that is.
func (s *schemas) isInternal(n *yaml.Node) bool {
	if !isMap(n) {
		return false
	}
	if marked, ok := boolean(get(n, internalKey)); ok {
		return marked
	}
	internal, known := s.internal[n]
	if known {
		return internal
	}
	s.internal[n] = false // for a circle
	parts := items(get(n, "allOf"))
	if ref := get(n, "$ref"); isScalar(ref) {
		target, _ := s.files.resolveSchema(ref.Value)
		internal = s.isInternal(target)
	}
	if get(n, "properties") == nil {
		// A part that has no fields of its own is there to mark the whole, as in allOf: [$ref, {x-internal: true}].
		marksWhole := func(part *yaml.Node) bool {
			return isTrue(get(part, internalKey)) && get(part, "properties") == nil && get(part, "$ref") == nil
		}
		internal = internal || s.isInternal(get(n, "items")) || s.isInternal(get(n, "additionalProperties")) || slices.ContainsFunc(parts, marksWhole) ||
			s.allInternal(parts) || s.allInternal(items(get(n, "oneOf"))) || s.allInternal(items(get(n, "anyOf")))
	}
	s.internal[n] = internal
	return internal
}

// allInternal passes over the branch that only lets the value be null.
func (s *schemas) allInternal(parts []*yaml.Node) bool {
	return slices.ContainsFunc(parts, s.isInternal) && !slices.ContainsFunc(parts, func(n *yaml.Node) bool {
		return !s.isInternal(n) && (get(n, "type") == nil || get(n, "type").Value != "null")
	})
}

// parts reads an allOf. The fields of a part that is x-internal are hidden.
func (r *schemaReader) parts(n *yaml.Node) (refs []contract.Ref) {
	for _, item := range items(n) {
		if r.schemas.isInternal(item) {
			r.Hidden = append(r.Hidden, r.schemas.fieldsOf(item)...)
		} else {
			refs = append(refs, r.schemas.ref(item))
		}
	}
	return refs
}

// branches reads a union less those that are x-internal. The fields that only they have are hidden.
func (r *schemaReader) branches(n *yaml.Node) (refs []contract.Ref) {
	internal := slices.DeleteFunc(slices.Clone(items(n)), func(item *yaml.Node) bool { return !r.schemas.isInternal(item) })
	if len(internal) == 0 {
		return r.refs(n)
	}
	open := slices.DeleteFunc(slices.Clone(items(n)), r.schemas.isInternal)
	for _, item := range open {
		refs = append(refs, r.schemas.ref(item))
	}
	r.Hidden = append(r.Hidden, without(r.schemas.fieldsOf(internal...), r.schemas.fieldsOf(open...))...)
	return refs
}

// fieldsOf gives the names of the properties in these schemas and all their parts.
func (s *schemas) fieldsOf(queue ...*yaml.Node) (names []string) {
	queue, seen := slices.Clone(queue), map[*yaml.Node]bool{nil: true}
	for ; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		if seen[n] {
			continue
		}
		seen[n] = true
		for name := range members(get(n, "properties")) {
			names = append(names, name)
		}
		if ref := get(n, "$ref"); isScalar(ref) {
			target, _ := s.files.resolveSchema(ref.Value)
			queue = append(queue, target)
		}
		queue = append(queue, slices.Concat(items(get(n, "allOf")), items(get(n, "anyOf")), items(get(n, "oneOf")))...)
	}
	return distinct(names)
}

// hideFields tells each operation which of its inputs and outputs lead to hidden fields.
func (c *compiler) hideFields(operations []*operation) {
	subtypes := c.readSubtypes()
	hiding, needing := map[contract.Ref]bool{}, map[contract.Ref]bool{}
	for ref, schema := range c.schemas.all {
		if schema.Hidden == nil {
			continue
		}
		required := without(schema.Required, schema.Hidden)
		hiding[contract.Ref(ref)] = true
		if len(required) < len(schema.Required) {
			needing[contract.Ref(ref)] = true
		}
		schema.Required = required
		schema.Properties = slices.DeleteFunc(slices.Clone(schema.Properties), func(p contract.Property) bool { return slices.Contains(schema.Hidden, p.Name) })
	}
	if len(hiding) > 0 {
		hiding = c.guardInputs(operations, subtypes, hiding, needing)
	}
	hideOutputs(operations, hiding)
}

// guardInputs takes the schemas that have hidden fields, and those that require one. It returns all that lead to the first kind.
func (c *compiler) guardInputs(operations []*operation, subtypes []subtype, hiding, needing map[contract.Ref]bool) map[contract.Ref]bool {
	users := c.schemas.users()
	c.schemas.mapHidingSubtypes(subtypes, spread(hiding, users))
	needing = spread(needing, users)
	for user, schema := range c.schemas.all {
		for _, subtype := range schema.Mapping {
			users[subtype.Schema] = append(users[subtype.Schema], contract.Ref(user))
		}
	}
	hiding = spread(hiding, users)
	byRoute := map[string]*operation{}
	for _, op := range operations {
		byRoute[op.identity(op.Method)] = op
	}
	for _, op := range operations {
		if op.visible() {
			op.guard(hiding, needing, c.patched(op, byRoute))
		}
	}
	return hiding
}

func (op *operation) guard(hiding, needing map[contract.Ref]bool, patched []contract.Ref) {
	guarded := map[contract.Ref]bool{}
	for _, body := range op.Bodies {
		guarded[body.Schema] = true
		if needing[body.Schema] {
			op.notes = append(op.notes, requiredAndHidden)
		}
	}
	for _, ref := range patched {
		guarded[ref] = true
	}
	op.Guarded = slices.DeleteFunc(slices.Sorted(maps.Keys(guarded)), func(ref contract.Ref) bool { return !hiding[ref] })
	op.HidesFields = len(op.Guarded) > 0 || slices.ContainsFunc(op.Parameters, func(p contract.Parameter) bool { return hiding[p.Schema] })
}

// patched gives the schemas that describe what a patch changes, where its own body does not name the fields:
// what it and the GET of its path return, and what the PUT of its path and the POST of its collection take.
func (c *compiler) patched(op *operation, byRoute map[string]*operation) (refs []contract.Ref) {
	isVague := func(b contract.Body) bool {
		s := c.schemas.all[b.Schema]
		return contract.IsJSONPatch(b.MediaType) || len(s.Properties)+len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) == 0 ||
			slices.ContainsFunc(s.Properties, func(p contract.Property) bool { return p.Name == "Operations" }) // SCIM
	}
	if op.Method != http.MethodPatch || len(op.Bodies) > 0 && !slices.ContainsFunc(op.Bodies, isVague) {
		return nil
	}
	refs = append(refs, op.patches, op.Response.Schema)
	if read := byRoute[op.identity(http.MethodGet)]; read != nil {
		refs = append(refs, read.Response.Schema)
	}
	collection := contract.Route{Method: http.MethodPost, Path: path.Dir(strings.TrimSuffix(op.Path, "/"))}
	for _, identity := range []string{op.identity(http.MethodPut), collection.Identity()} {
		if other := byRoute[identity]; other != nil {
			for _, body := range other.Bodies {
				refs = append(refs, body.Schema)
			}
		}
	}
	return refs
}
