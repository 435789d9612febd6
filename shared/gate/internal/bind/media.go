package bind

import (
	"cmp"
	"mime"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// bodyKind is how a media type is read and written.
type bodyKind uint8

const (
	noBody bodyKind = iota
	jsonBody
	formBody
	multipartBody
	sequenceBody // an array, sent as a sequence of JSON texts
	opaqueBody   // text or bytes, sent as they are
)

func kindOf(mediaType string) bodyKind {
	switch mediaType = contract.NormalizeMediaType(mediaType); {
	case contract.IsJSON(mediaType):
		return jsonBody
	case mediaType == "application/x-www-form-urlencoded":
		return formBody
	case mediaType == "multipart/form-data":
		return multipartBody
	default:
		return opaqueBody
	}
}

func isRange(mediaType string) bool {
	return strings.Contains(contract.NormalizeMediaType(mediaType), "*")
}

// covers reports whether a declared media type, which may be a range such as "image/*", includes a concrete one.
func covers(declared, input string) bool {
	declared, input = contract.NormalizeMediaType(declared), contract.NormalizeMediaType(input)
	before, after, wild := strings.Cut(declared, "*")
	return declared == input || declared == "*/*" || wild && strings.HasPrefix(input, before) && strings.HasSuffix(input[len(before):], after)
}

// declaredBody finds the body that a Content-Type names: the most exact match wins.
func declaredBody(op *contract.Operation, contentType string) (*contract.Body, error) {
	compact := func(mediaType string) string { return strings.ToLower(strings.ReplaceAll(mediaType, " ", "")) }
	if _, _, err := mime.ParseMediaType(contentType); err == nil && !isRange(contentType) && strings.Contains(contract.NormalizeMediaType(contentType), "/") {
		for _, fits := range [...]func(declared string) bool{
			func(declared string) bool { return compact(declared) == compact(contentType) },
			func(declared string) bool {
				return contract.NormalizeMediaType(declared) == contract.NormalizeMediaType(contentType)
			},
			func(declared string) bool {
				return contract.NormalizeMediaType(declared) != "*/*" && covers(declared, contentType)
			},
			func(declared string) bool { return covers(declared, contentType) },
		} {
			if i := slices.IndexFunc(op.Bodies, func(b contract.Body) bool { return fits(b.MediaType) }); i >= 0 {
				return &op.Bodies[i], nil
			}
		}
		// Contracts often say application/json for every kind of JSON. A JSON Patch has another form.
		isJSON := func(b contract.Body) bool { return contract.IsJSON(b.MediaType) && !contract.IsJSONPatch(b.MediaType) }
		if i := slices.IndexFunc(op.Bodies, isJSON); i >= 0 && isJSON(contract.Body{MediaType: contentType}) {
			return &op.Bodies[i], nil
		}
		if op.Unvalidated {
			return anyBody, nil
		}
	}
	var declared []string
	for _, b := range op.Bodies {
		declared = append(declared, b.MediaType)
	}
	return nil, problem("must be %.300s, got %s%s", cmp.Or(strings.Join(declared, " or "), "a media type"), validate.Quote(contentType), ownersRemedy(op))
}

// rewrittenType gives the Content-Type of a body that is decoded and written anew. That is in UTF-8 and with
// a new boundary, so of the given parameters only the others hold.
func rewrittenType(declared, input string) string {
	essence, parameters, _ := mime.ParseMediaType(input) // declaredBody has parsed it once
	delete(parameters, "charset")
	delete(parameters, "boundary")
	if len(parameters) == 0 && contract.NormalizeMediaType(declared) == essence || strings.EqualFold(declared, input) {
		return declared
	}
	return mime.FormatMediaType(essence, parameters)
}

// fittingBody picks a body for a value that came with no Content-Type.
func (c *Binding) fittingBody(v value.Value) *contract.Body {
	bodies := c.op.Bodies
	switch len(bodies) {
	case 0:
		return anyBody
	case 1:
		return &bodies[0]
	}
	expected := []bodyKind{jsonBody, formBody, multipartBody}
	switch {
	case v.Kind() == value.Bytes, v.Kind() == value.String && !c.isJSONOf(v, &bodies[0]):
		expected = []bodyKind{opaqueBody}
	case holdsBytes(v):
		expected = []bodyKind{multipartBody}
	}
	isExpected := func(b contract.Body) bool { return slices.Contains(expected, kindOf(b.MediaType)) }
	// A PATCH often takes either a merge patch, which is an object, or a JSON Patch, which is an array.
	i := slices.IndexFunc(bodies, func(b contract.Body) bool {
		shape := c.shape(b.Schema)
		if v.Kind() == value.Array {
			return isExpected(b) && shape.ExpectsType(contract.TypeArray)
		}
		return isExpected(b) && (shape.ExpectsType(contract.TypeObject) || !shape.ExpectsType(contract.TypeArray))
	})
	if i < 0 {
		i = slices.IndexFunc(bodies, isExpected)
	}
	return &bodies[max(i, 0)]
}

// isJSONOf reports whether a string is meant for a JSON body: as its value, or as its text.
func (c *Binding) isJSONOf(text value.Value, b *contract.Body) bool {
	shape := c.shape(b.Schema)
	return contract.IsJSON(b.MediaType) && (shape.ExpectsType(contract.TypeString) || isContainer(unquote(text, shape)))
}

func holdsBytes(v value.Value) bool {
	for _, item := range v.Items() {
		if holdsBytes(item) {
			return true
		}
	}
	for _, member := range v.Members() {
		if holdsBytes(member) {
			return true
		}
	}
	return v.Kind() == value.Bytes
}

// concreteType gives the media type to send for a declared one, which may be a range.
func concreteType(declared string, v value.Value, shape *validate.Shape) (string, error) {
	if !isRange(declared) {
		return declared, nil
	}
	usual := "application/json"
	switch {
	case contract.IsJSON(declared):
		return usual, nil
	case v.Kind() == value.String && covers(declared, usual) && !shape.IsFile() && isContainer(unquote(v, shape)):
	case v.Kind() == value.String:
		usual = "text/plain"
	case v.Kind() == value.Bytes:
		usual = "application/octet-stream"
	}
	if !covers(declared, usual) {
		return "", problem("is required, to say which %s the body is", declared)
	}
	return usual, nil
}
