package compile

import (
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// This file reads some contracts as they are meant, where by the letter a call that works would be refused.

// readPatches gives a JSON Patch its array: contracts often give every media type of a PATCH the same
// schema of an object. It also puts a merge patch first, so that an object is sent as one.
func (c *compiler) readPatches(op *operation) {
	for i := range op.Bodies {
		body := &op.Bodies[i]
		if !contract.IsJSONPatch(body.MediaType) {
			continue
		}
		c.schemas.readQueued()
		switch declared := c.schemas.all[body.Schema]; {
		case declared.Types&contract.TypeArray != 0, declared.Items != contract.Any, declared.Types == 0 && len(declared.Properties) == 0 && body.Schema != contract.Any:
		case len(declared.Properties) > 0 && len(op.Bodies) == 1: // it may well take the object, and has no other type for it
			body.Schema = c.schemas.add(&contract.Schema{AnyOf: []contract.Ref{c.jsonPatch(), body.Schema}})
		default:
			op.patches, body.Schema = body.Schema, c.jsonPatch()
		}
	}
	if at := slices.IndexFunc(op.Bodies, func(b contract.Body) bool {
		return contract.NormalizeMediaType(b.MediaType) == "application/merge-patch+json"
	}); at > 0 {
		first := op.Bodies[at]
		op.Bodies = slices.Insert(slices.Delete(op.Bodies, at, at+1), 0, first)
	}
}

// jsonPatch gives the schema of RFC 6902's document.
func (c *compiler) jsonPatch() contract.Ref {
	if c.patchSchema != contract.Any {
		return c.patchSchema
	}
	var verbs []value.Value
	for _, verb := range []string{"add", "remove", "replace", "move", "copy", "test"} {
		verbs = append(verbs, value.NewString(verb))
	}
	pointer := c.schemas.add(&contract.Schema{Types: contract.TypeString})
	change := c.schemas.add(&contract.Schema{Types: contract.TypeObject, Required: []string{"op", "path"}, Properties: []contract.Property{
		{Name: "op", Schema: c.schemas.add(&contract.Schema{Types: contract.TypeString, Enum: value.NewArray(verbs...)})},
		{Name: "path", Schema: pointer}, {Name: "value"}, {Name: "from", Schema: pointer},
	}})
	c.patchSchema = c.schemas.add(&contract.Schema{Types: contract.TypeArray, Items: change})
	return c.patchSchema
}

// loosenOData takes the values that a contract lists for $expand, $select or $orderby as samples. The options
// have a grammar, as in Trips($select=Name), and commas part their items.
func (c *compiler) loosenOData(p *parameter) {
	c.schemas.readQueued()
	sample := func(ref contract.Ref) contract.Ref {
		if c.schemas.all[ref].Enum.Len() == 0 {
			return ref
		}
		return c.schemas.add(&contract.Schema{AnyOf: []contract.Ref{ref, c.schemas.add(&contract.Schema{Types: contract.TypeString})}})
	}
	list := *c.schemas.all[p.Schema]
	if list.Types&contract.TypeArray == 0 {
		p.Schema = sample(p.Schema)
		return
	}
	// A text is parted at every comma, also inside parentheses, so its parts may repeat.
	list.Name, list.Items, list.UniqueItems = "", sample(list.Items), false
	p.Schema, p.Explode = c.schemas.add(&list), false
}

func isPreferHeader(p contract.Parameter) bool {
	return p.In == contract.InHeader && strings.EqualFold(p.Name, "Prefer")
}
