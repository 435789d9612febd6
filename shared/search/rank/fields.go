package rank

import (
	"slices"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Bounds on how much of a schema is read, so that an index grows with the operations and not with their schemas' reach.
const (
	maxSchemas            = 400
	maxEnumValues         = 40
	maxSecondaryTextBytes = 240
)

// fieldWords is the words of a schema's fields.
type fieldWords struct{ required, names, secondaryText []form }

type fieldKey struct {
	ref   contract.Ref
	input bool
}

// readFields records the words of what an operation takes and gives.
func (b *builder) readFields(p *profile) {
	var required, names, secondaryText [][]form
	for _, parameter := range p.op.Parameters {
		switch {
		case parameter.In == contract.InHeader || parameter.In == contract.InCookie:
			continue
		case parameter.Required:
			required = append(required, b.parseForms(parameter.Name))
		default:
			names = append(names, b.parseForms(parameter.Name))
		}
		names = append(names, b.collectFieldWords(parameter.Schema, true).names)
		secondaryText = append(secondaryText, b.parseDescription(parameter.Description, maxSecondaryTextBytes))
	}
	if len(p.op.Bodies) > 0 {
		body := b.collectFieldWords(p.op.Bodies[0].Schema, true)
		required, names, secondaryText = append(required, body.required), append(names, body.names), append(secondaryText, body.secondaryText)
	}
	result := p.op.Response.Schema
	if items := b.findItemSchema(result); items != contract.Any {
		secondaryText = append(secondaryText, b.parseDescription(b.doc.Schemas[items].Description, 2*maxSecondaryTextBytes))
		b.recordWords(p, strengthOutput, b.collectFieldWords(items, false).names, b.collectFieldWords(result, false).names)
	} else {
		secondaryText = append(secondaryText, b.parseDescription(b.doc.Schemas[result].Description, 2*maxSecondaryTextBytes))
		b.recordWords(p, strengthOutput, b.collectFieldWords(result, false).names)
	}
	if p.op.Group < len(b.doc.Info.Groups) {
		secondaryText = append(secondaryText, b.parseDescription(b.doc.Info.Groups[p.op.Group].Description, maxSecondaryTextBytes))
	}
	b.recordWords(p, strengthRequired, required...)
	b.recordWords(p, strengthInput, names...)
	b.recordWords(p, strengthSecondaryText, secondaryText...)
}

// collectFieldWords reads a schema's fields and those one level below, nearest first.
func (b *builder) collectFieldWords(root contract.Ref, input bool) fieldWords {
	if found, ok := b.fieldCache[fieldKey{root, input}]; ok {
		return found
	}
	var found fieldWords
	level, seen := []contract.Ref{root}, map[contract.Ref]bool{contract.Any: true}
	for depth := range 3 {
		var next []contract.Ref
		for _, s := range b.flattenSchemas(level, seen) {
			if input && s.Enum.Len() <= maxEnumValues {
				for _, item := range s.Enum.Items() {
					if item.Kind() == value.String {
						found.names = append(found.names, b.parseForms(item.Text())...)
					}
				}
			}
			if depth < 2 {
				next = b.readProperties(s, input, depth == 0, &found, next)
			}
		}
		level = next
	}
	found = fieldWords{b.deduplicateForms(found.required), b.deduplicateForms(found.names), b.deduplicateForms(found.secondaryText)}
	b.fieldCache[fieldKey{root, input}] = found
	return found
}

func (b *builder) readProperties(s *contract.Schema, input, top bool, found *fieldWords, next []contract.Ref) []contract.Ref {
	for _, property := range s.Properties {
		field := b.doc.Schemas[property.Schema]
		if input && field.ReadOnly || !input && field.WriteOnly {
			continue
		}
		found.names = append(found.names, b.parseForms(property.Name)...)
		if input && top {
			found.secondaryText = append(found.secondaryText, b.parseDescription(field.Description, maxSecondaryTextBytes)...)
			if slices.Contains(s.Required, property.Name) {
				found.required = append(found.required, b.parseForms(property.Name)...)
			}
		}
		// A named schema inside a response is another resource, with operations of its own.
		if input || field.Name == "" && len(field.AnyOf) == 0 || len(s.Properties) <= maxEnvelopeFields {
			next = append(next, property.Schema)
		}
	}
	return next
}

// flattenSchemas gives the schemas, and all that they are made of without entering a field.
func (b *builder) flattenSchemas(refs []contract.Ref, seen map[contract.Ref]bool) (parts []*contract.Schema) {
	resolver := contract.Resolver{
		Lookup:   func(ref contract.Ref) *contract.Schema { return b.doc.Schemas[ref] },
		Branches: func(s *contract.Schema) []contract.Ref { return append(contract.AllBranches(s), s.Items) },
	}
	for ref, s := range resolver.Subschemas(refs...) {
		if len(seen) >= maxSchemas {
			break
		}
		if !seen[ref] {
			seen[ref] = true
			parts = append(parts, s)
		}
	}
	return parts
}

// maxEnvelopeFields is the most fields of an object that only wraps the answer.
const maxEnvelopeFields = 5

// findItemSchema gives the schema of what a response lists, bare or in an envelope, or else Any.
func (b *builder) findItemSchema(ref contract.Ref) contract.Ref {
	s := b.doc.Schemas[ref]
	if len(s.Properties) > maxEnvelopeFields {
		return contract.Any
	}
	for _, property := range s.Properties {
		if items := b.doc.Schemas[property.Schema].Items; items != contract.Any && b.doc.Schemas[items].Types&contract.TypeString == 0 {
			return items
		}
	}
	return s.Items
}

func (b *builder) deduplicateForms(forms []form) []form {
	b.fieldSerial++
	return slices.Clone(slices.DeleteFunc(forms, func(f form) bool {
		seen := f.lastFieldSerial == b.fieldSerial
		f.lastFieldSerial = b.fieldSerial
		return seen
	}))
}
