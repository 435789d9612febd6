package hidden

import (
	"bytes"
	"encoding/json/jsontext"
	"net/http"
	"slices"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
)

// Filter removes the hidden fields from the bodies that one operation returns with one status.
type Filter struct {
	fields *Fields
	shape  *validate.Shape // nil if the whole body is hidden
	status int
	// anyDepth is set where the contract does not say where a record is in the body, as in an error. A hidden
	// name is then removed wherever no schema declares it as visible.
	anyDepth bool
	// expectsRecord is set for a success that the contract says has hidden fields.
	expectsRecord bool
}

// NewFilter returns the filter for a response of op, or nil if it needs none. With echoesHidden, the request had
// hidden values, which the response may repeat whatever its schema says.
func (f *Fields) NewFilter(op *contract.Operation, status int, echoesHidden bool) *Filter {
	declared := selectResponses(op.Responses, status)
	if slices.ContainsFunc(declared, func(r contract.StatusSchema) bool { return r.Internal }) {
		return &Filter{}
	}
	refs := collectSchemas(declared)
	filter := &Filter{fields: f, shape: f.validator.ShapeWithSubtypes(refs...), status: status}
	isSuccess := status < http.StatusMultipleChoices
	filter.expectsRecord = isSuccess && len(f.summarize(filter.shape).names) > 0
	if !isSuccess || echoesHidden || describesNothing(filter.shape) {
		refs = slices.Concat(refs, collectSchemas(selectSuccesses(op.Responses)), op.Guarded, op.RelatedRecords)
		filter.shape, filter.anyDepth = f.validator.ShapeWithSubtypes(refs...), true
	}
	if len(f.summarize(filter.shape).names) == 0 {
		return nil
	}
	return filter
}

// selectResponses returns the declarations for a status: its own, or else those of its range, or else the default ones.
// A success that is not declared takes those of the other successes, since APIs often answer 201 for 200.
func selectResponses(responses []contract.StatusSchema, status int) []contract.StatusSchema {
	for _, key := range []int{status, status / 100} {
		if selected := selectByStatus(responses, key); len(selected) > 0 {
			return selected
		}
	}
	if status < http.StatusMultipleChoices {
		return selectSuccesses(responses)
	}
	return selectByStatus(responses, 0)
}

// selectSuccesses returns the default declarations if there is none for a success.
func selectSuccesses(responses []contract.StatusSchema) []contract.StatusSchema {
	if !slices.ContainsFunc(responses, contract.StatusSchema.IsSuccess) {
		return selectByStatus(responses, 0)
	}
	return slices.DeleteFunc(slices.Clone(responses), func(r contract.StatusSchema) bool { return !r.IsSuccess() })
}

func selectByStatus(responses []contract.StatusSchema, status int) []contract.StatusSchema {
	return slices.DeleteFunc(slices.Clone(responses), func(r contract.StatusSchema) bool { return r.Status != status })
}

func collectSchemas(responses []contract.StatusSchema) (refs []contract.Ref) {
	for _, response := range responses {
		refs = append(refs, response.Schema)
	}
	return refs
}

// describesNothing is true of no schema, and of one that only says "object".
func describesNothing(shape *validate.Shape) bool {
	others, _ := shape.LookupMember("")
	return shape.IsFreeForm() && others.IsAny() && shape.Item().IsAny() && !shape.ExpectsType(^(contract.TypeObject | contract.TypeArray | contract.TypeNull))
}

// Apply returns body without its hidden fields, and overwrites body to do so. It returns false if it cannot tell where
// they are, as in malformed JSON or another format.
func (f *Filter) Apply(body []byte) (filtered []byte, ok bool) {
	if f.shape == nil {
		return nil, true
	}
	text := jsontext.Value(bytes.TrimSpace(body))
	if len(text) > 0 && (text[0] == '{' || text[0] == '[') {
		return filterJSON(f, body)
	}
	// Other text passes only where it is not the record in another format: an error's message, "OK", or a JSON scalar.
	isMessage := !f.expectsRecord || len(text) == 0 || string(text) == http.StatusText(f.status) || text.IsValid()
	return body, isMessage && !f.fields.summarize(f.shape).isMentionedIn(string(text))
}

// resolveMember reports whether an object's member is hidden. If not, it returns the shape to filter its value by,
// or nil if nothing in it is hidden.
func (f *Filter) resolveMember(object *validate.Shape, key string) (member *validate.Shape, isHidden bool) {
	if object.IsFreeForm() && !object.Item().IsAny() { // one record where the contract has a list, as in NDJSON
		if others, _ := object.LookupMember(key); others.IsAny() {
			object = object.ItemWithSubtypes()
		}
	}
	if object.Hides(key) {
		return nil, true
	}
	member, declared := object.LookupMember(key)
	switch {
	case !f.anyDepth && len(f.fields.summarize(member).names) == 0:
		return nil, false
	case f.anyDepth && !declared && f.fields.summarize(f.shape).names[validate.FoldName(key)]:
		return nil, true
	case member.IsAny():
		return f.shape, false
	default:
		return member, false
	}
}

// resolveItem returns the shape to filter an array's items by. A list may arrive where the contract has one record.
func resolveItem(array *validate.Shape) *validate.Shape {
	if array.Item().IsAny() {
		return array
	}
	return array.ItemWithSubtypes()
}

// AllowsOpaque reports whether a body that cannot be read as text may pass. It may where the contract does not say that it is a record.
func (f *Filter) AllowsOpaque() bool {
	return f.shape != nil && !f.expectsRecord && f.status < http.StatusMultipleChoices
}
