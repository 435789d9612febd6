package compile

import (
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// This file records what the gate needs to remove x-internal fields and headers from responses.

// readStatusSchemas reads the schemas of every status and media type, and the hidden headers.
// It skips what cannot be followed: readResponse reports that for the main response.
func (c *compiler) readStatusSchemas(op *operation) {
	for key, node := range members(get(op.node, "responses")) {
		status, err := strconv.Atoi(strings.TrimSuffix(strings.ToUpper(key), "XX"))
		if err != nil && key != "default" {
			continue
		}
		response, _ := c.files.follow(node)
		for name, header := range members(get(response, "headers")) {
			header, _ = c.files.follow(header)
			if c.schemas.isInternal(header) || c.schemas.isInternal(get(header, "schema")) {
				op.HiddenHeaders = append(op.HiddenHeaders, name)
			}
		}
		schemas := []*yaml.Node{get(response, "schema")}
		for _, media := range members(get(response, "content")) {
			media, _ = c.files.follow(media)
			schemas = append(schemas, findMediaSchema(media))
		}
		for _, schema := range schemas {
			if c.schemas.isInternal(schema) {
				op.Responses = append(op.Responses, contract.StatusSchema{Status: status, Internal: true})
			} else if declared := (contract.StatusSchema{Status: status, Schema: c.schemas.ref(schema)}); declared.Schema != contract.Any || declared.IsSuccess() {
				op.Responses = append(op.Responses, declared) // a success without a schema must not take the default's
			}
		}
	}
	op.Responses, op.HiddenHeaders = distinct(op.Responses), distinct(op.HiddenHeaders)
	op.Response.Headers = without(op.Response.Headers, op.HiddenHeaders)
	isMainAndInternal := func(r contract.StatusSchema) bool {
		return r.Internal && (r.Status == op.Response.Status || r.Status*100 == op.Response.Status)
	}
	if op.Response.MediaType != "" && slices.ContainsFunc(op.Responses, isMainAndInternal) {
		op.Response.MediaType, op.Response.Schema = "", contract.Any
		if !op.Rule.Write {
			op.hide("its response is " + internalKey)
		}
	}
}

// hideOutputs sets HidesOutput on each operation that may return or overwrite a hidden field, and drops the status schemas of the others.
func hideOutputs(operations []*operation, hiding map[contract.Ref]bool) {
	// Operations with one identity are one route to the API, so a response may be that of any of them.
	responses := map[string][]contract.StatusSchema{}
	for _, op := range operations {
		responses[op.identity(op.Method)] = append(responses[op.identity(op.Method)], op.Responses...)
	}
	for _, op := range operations {
		op.Responses = distinct(slices.Clone(responses[op.identity(op.Method)]))
		related := map[contract.Ref]bool{}
		for _, identity := range op.listRelatedReads() {
			for _, response := range responses[identity] {
				if response.IsSuccess() && hiding[response.Schema] {
					related[response.Schema] = true
				}
			}
		}
		op.RelatedRecords = slices.Sorted(maps.Keys(related))
		op.HidesOutput = len(op.HiddenHeaders)+len(op.Guarded)+len(op.RelatedRecords) > 0 ||
			slices.ContainsFunc(op.Responses, func(r contract.StatusSchema) bool { return r.Internal || hiding[r.Schema] })
		if _, hasRead := responses[op.identity(http.MethodGet)]; op.Method == http.MethodPut && len(op.Guarded) > 0 && !hasRead {
			op.notes = append(op.notes, "a PUT has an "+internalKey+" field and no GET to read its value from, so it is refused unless that field is readOnly")
		}
		if !op.HidesOutput {
			op.Responses = nil
		}
	}
}

// listRelatedReads returns the identities of the GETs whose record a write may return: those of its own path,
// of an item of its collection, and of the record that it is an action on.
func (op *operation) listRelatedReads() []string {
	if !op.Rule.Write {
		return nil
	}
	own := strings.TrimSuffix(op.MarkedPath(), "/")
	paths := []string{own + "/{id}"}
	if parent := path.Dir(own); strings.HasSuffix(parent, "}") && !strings.HasSuffix(own, "}") {
		paths = append(paths, parent)
	}
	identities := []string{op.identity(http.MethodGet)}
	for _, related := range paths {
		identities = append(identities, contract.Route{Method: http.MethodGet, Path: related}.Identity())
	}
	return identities
}

// subtype is a component that extends a schema with a discriminator, which selects it by name without a mapping.
type subtype struct {
	contract.Property
	parent contract.Ref
}

// readSubtypes finds the components that extend the schemas with a discriminator. The fields that only an
// x-internal one has are hidden in its parent.
func (c *compiler) readSubtypes() (subtypes []subtype) {
	if !slices.ContainsFunc(c.schemas.all, func(s *contract.Schema) bool { return s.Discriminator != "" }) {
		return nil
	}
	visible, internal := map[*yaml.Node][]*yaml.Node{}, map[*yaml.Node][]*yaml.Node{}
	for _, section := range []*yaml.Node{get(get(c.files.root, "components"), "schemas"), get(c.files.root, "definitions")} {
		for name, component := range members(section) {
			component, _ = c.files.follow(component)
			for _, parent := range c.findDiscriminatedAncestors(component) {
				if c.schemas.isInternal(component) {
					internal[parent] = append(internal[parent], component)
					continue
				}
				visible[parent] = append(visible[parent], component)
				subtypes = append(subtypes, subtype{contract.Property{Name: name, Schema: c.schemas.ref(component)}, c.schemas.numbers[parent]})
			}
		}
	}
	c.schemas.readQueued()
	for parent, components := range internal {
		schema := c.schemas.all[c.schemas.numbers[parent]]
		schema.Hidden = append(schema.Hidden, without(c.schemas.fieldsOf(components...), c.schemas.fieldsOf(append(visible[parent], parent)...))...)
	}
	return subtypes
}

// findDiscriminatedAncestors returns the schemas in use that component extends through allOf, and that have a discriminator.
func (c *compiler) findDiscriminatedAncestors(component *yaml.Node) (ancestors []*yaml.Node) {
	seen := map[*yaml.Node]bool{nil: true, component: true}
	for queue := slices.Clone(items(get(component, "allOf"))); len(queue) > 0; queue = queue[1:] {
		part := queue[0]
		if ref := get(part, "$ref"); isScalar(ref) {
			part, _ = c.files.resolveSchema(ref.Value)
		}
		if seen[part] {
			continue
		}
		seen[part], queue = true, append(queue, items(get(part, "allOf"))...)
		if get(part, "discriminator") != nil && c.schemas.numbers[part] != contract.Any {
			ancestors = append(ancestors, part)
		}
	}
	return ancestors
}

// mapHidingSubtypes adds to their parents' mappings the subtypes that have hidden fields.
func (s *schemas) mapHidingSubtypes(subtypes []subtype, hiding map[contract.Ref]bool) {
	for _, sub := range subtypes {
		parent := s.all[sub.parent]
		if hiding[sub.Schema] && !slices.ContainsFunc(parent.Mapping, func(p contract.Property) bool { return p.Schema == sub.Schema }) {
			parent.Mapping = append(parent.Mapping, sub.Property)
		}
	}
}

// hasFlag reports whether a schema, or one that it refers to or is composed of, sets a keyword such as readOnly.
func (s *schemas) hasFlag(n *yaml.Node, keyword string) bool {
	followed, _ := s.files.follow(n)
	return isTrue(get(followed, keyword)) || slices.ContainsFunc(items(get(followed, "allOf")), func(part *yaml.Node) bool {
		part, _ = s.files.follow(part)
		return isTrue(get(part, keyword))
	})
}
