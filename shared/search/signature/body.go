package signature

import (
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// acceptsBody is false also for the optional body without fields that some contracts give every operation.
func (r *renderer) acceptsBody() bool {
	if len(r.op.Bodies) == 0 {
		return false
	}
	s := r.resolveShape(r.op.Bodies[0].Schema)
	return r.op.BodyRequired || s.hasFields() || len(s.unions) > 0 || !r.index.Schema(s.Additional).Never
}

// maxBodies bounds the media types that an operation in depth shows.
const maxBodies = 6

// jsonPatchBytes holds the usual type of a JSON Patch, which a name would not explain.
const jsonPatchBytes = 140

func (r *renderer) formatBody(budget byteBudget) string {
	bodies := r.op.Bodies
	// An object and an array are different kinds of patch, so where both are taken both are shown.
	isList := func(b contract.Body) bool { return contract.IsJSONPatch(b.MediaType) }
	first := max(slices.IndexFunc(bodies, func(b contract.Body) bool { return !isList(b) && contract.IsJSON(b.MediaType) }), 0)
	second := slices.IndexFunc(bodies, isList)

	label := "body"
	// A body with required fields is optional only where its contract forgot to say otherwise.
	if !r.op.BodyRequired && len(r.resolveShape(bodies[first].Schema).Required) == 0 {
		label = "body?"
	}
	var text strings.Builder
	text.WriteString(r.formatBodyLine(label, bodies[first], budget))
	if second >= 0 && second != first {
		text.WriteString(r.formatBodyLine("or body", bodies[second], byteBudget{bytes: min(budget.bytes, jsonPatchBytes), requiredDepth: budget.requiredDepth}))
	}
	if r.maxDescriptionBytes >= longDescriptionBytes {
		for i, other := range bodies[:min(len(bodies), maxBodies)] {
			if i != first && i != second {
				text.WriteString(formatLine("or with Content-Type", r.formatOtherBody(other, bodies[first])))
			}
		}
	}
	return text.String()
}

func (r *renderer) formatBodyLine(label string, body contract.Body, budget byteBudget) string {
	if encoding := formatEncoding(body.MediaType); encoding != "" {
		label += " (" + encoding + ")"
	}
	if !r.isStructured(body) {
		return formatLine(label, "Uint8Array|string")
	}
	r.multipart, r.isMergePatch = strings.HasPrefix(body.MediaType, "multipart/"), contract.IsMergePatch(body.MediaType)
	defer func() { r.multipart, r.isMergePatch = false, false }()
	text := r.formatRootType(body.Schema, budget)
	if r.isMergePatch {
		text += formatComment("only what changes; null deletes a field")
	}
	return formatLine(label, text)
}

func (r *renderer) formatOtherBody(body, shown contract.Body) string {
	switch {
	case !r.isStructured(body):
		return quote(body.MediaType) + ": Uint8Array|string"
	case body.Schema == shown.Schema:
		return quote(body.MediaType) + ": the same"
	default:
		return quote(body.MediaType) + ": " + r.formatReference(r.resolveShape(body.Schema))
	}
}

// formatEncoding names a media type shortly, and plain JSON not at all.
func formatEncoding(mediaType string) string {
	switch essence := contract.NormalizeMediaType(mediaType); {
	case essence == "application/json", essence == "*/*":
		return ""
	case essence == "application/x-www-form-urlencoded":
		return "form"
	case essence == "multipart/form-data":
		return "multipart"
	case contract.IsJSONPatch(essence):
		return "JSON Patch"
	case essence == "application/merge-patch+json":
		return "merge patch"
	default:
		return truncate(essence)
	}
}

// isStructured reports whether a program gives body as an object or an array.
func (r *renderer) isStructured(body contract.Body) bool {
	essence := contract.NormalizeMediaType(body.MediaType)
	if contract.IsJSONSequence(essence) {
		return r.resolveShape(body.Schema).Types&contract.TypeArray != 0
	}
	return contract.IsJSON(essence) || essence == "*/*" ||
		essence == "application/x-www-form-urlencoded" || strings.HasPrefix(essence, "multipart/")
}
