package plan

import (
	"net/http"
	"regexp"
	"slices"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Fields is what the contract says about the body of a PUT or PATCH. Its lists name members of the body, or of
// Envelope if that is set.
type Fields struct {
	// Envelope is the only member that the body declares and has, if that is an object.
	Envelope string `json:"envelope,omitzero"`
	// Writable lists the members that a PUT can set, and so clears if it omits them. Nil stands for any member.
	Writable *[]string `json:"writable,omitzero"`
	// Required lists the members that a reverse PATCH needs even if they do not change.
	Required []string `json:"required,omitempty"`
	// NotNullable lists the written members whose schema does not allow null.
	NotNullable []string `json:"not_nullable,omitempty"`
	// WriteOnly lists the written members that the target's schema does not return.
	WriteOnly []string `json:"write_only,omitempty"`
	// ReadOnly has the paths, from the root of the body, of the members that it omits and that only the API sets.
	ReadOnly [][]string `json:"read_only,omitempty"`
}

// fieldsCache holds the results of describeFields, which takes longer than the rest of a write's preview and is
// the same for each write of a bulk change.
type fieldsCache map[fieldsKey]Fields

type fieldsKey struct {
	write, read *contract.Operation
	bodyShape   string
}

func (c fieldsCache) getFields(call *Call, read *contract.Operation) Fields {
	key := fieldsKey{call.Operation, read, string(appendShape(nil, call.Input))}
	if _, isCached := c[key]; !isCached {
		c[key] = describeFields(call, read)
	}
	return c[key]
}

// appendShape appends all that describeFields uses of a body: its objects, and the names of their members.
func appendShape(shape []byte, v value.Value) []byte {
	if v.Kind() != value.Object {
		return shape
	}
	shape = append(shape, '{')
	for name, member := range v.Members() {
		shape = appendShape(value.AppendQuoted(shape, name), member)
	}
	return append(shape, '}')
}

// describeFields returns the Fields of a write whose target is read by the operation read.
func describeFields(call *Call, read *contract.Operation) (fields Fields) {
	if len(call.Operation.Bodies) == 0 {
		return fields
	}
	body, schema := call.Input, mergeSchema(call.Index, call.Operation.Bodies[0].Schema)
	fields.ReadOnly = listOmittedReadOnly(call.Index, nil, schema, body)
	if len(schema.Properties) == 1 && schema.Properties[0].Name == getSoleObjectName(body) {
		fields.Envelope = schema.Properties[0].Name
		body, schema = body.Get(fields.Envelope), mergeSchema(call.Index, schema.Properties[0].Schema)
	}
	if call.Method == http.MethodPut {
		fields.Writable = listWritable(call.Index, schema, body)
	}
	readable := listReadable(call.Index, read.Response.Schema, 2)
	for name := range body.Members() {
		if slices.Contains(schema.Required, name) || identifiesRecord(body, name) {
			fields.Required = append(fields.Required, name)
		}
		property := findProperty(call.Index, schema, name)
		if property.Types != 0 && property.Types&contract.TypeNull == 0 && !property.Nullable {
			fields.NotNullable = append(fields.NotNullable, name)
		}
		if property.WriteOnly || len(readable) > 0 && !slices.Contains(readable, name) {
			fields.WriteOnly = append(fields.WriteOnly, name)
		}
	}
	return fields
}

// identifiesRecord reports whether a member of a body says which record it is. JSON:API needs the type in every body.
func identifiesRecord(body value.Value, name string) bool {
	return name == "id" || name == "type" && body.Get("attributes").Kind() == value.Object
}

func findProperty(index *contract.Index, schema contract.Schema, name string) contract.Schema {
	for _, property := range schema.Properties {
		if property.Name == name {
			return mergeSchema(index, property.Schema)
		}
	}
	return contract.Schema{}
}

// readOnlyDescription matches the sentences by which Kubernetes' and Google's contracts mark a field as read-only.
var readOnlyDescription = regexp.MustCompile(`(?i)(?:^|\.\s)(?:read[- ]only|output only)\.`)

func isReadOnly(schema contract.Schema) bool {
	return schema.ReadOnly || readOnlyDescription.MatchString(schema.Description)
}

func listOmittedReadOnly(index *contract.Index, path []string, schema contract.Schema, body value.Value) (paths [][]string) {
	members := indexMembers(body)
	for _, property := range schema.Properties {
		switch member := members[property.Name]; {
		case member.Kind() == value.Object:
			paths = append(paths, listOmittedReadOnly(index, appendName(path, property.Name), mergeSchema(index, property.Schema), member)...)
		case member.Kind() == value.Absent && isReadOnly(mergeSchema(index, property.Schema)):
			paths = append(paths, appendName(path, property.Name))
		}
	}
	return paths
}

// listWritable returns the members that a body declares or has, less the read-only ones, or nil if it takes any member.
func listWritable(index *contract.Index, schema contract.Schema, body value.Value) *[]string {
	if len(schema.Properties) == 0 || schema.Open {
		return nil
	}
	names := []string{}
	for _, property := range schema.Properties {
		if !mergeSchema(index, property.Schema).ReadOnly {
			names = append(names, property.Name)
		}
	}
	for name := range body.Members() {
		if !slices.ContainsFunc(schema.Properties, func(p contract.Property) bool { return p.Name == name }) {
			names = append(names, name)
		}
	}
	return &names
}

// listReadable returns the names that a response declares in its first depth levels, which covers an envelope.
func listReadable(index *contract.Index, ref contract.Ref, depth int) (names []string) {
	for _, property := range mergeSchema(index, ref).Properties {
		names = append(names, property.Name)
		if depth > 1 {
			names = append(names, listReadable(index, property.Schema, depth-1)...)
		}
	}
	return names
}

// isWritable reports whether a PUT can set the member at a path from the root of its body.
func (f *Fields) isWritable(path []string) bool {
	if containsPath(f.ReadOnly, path) {
		return false
	}
	if f.Envelope != "" {
		if path[0] != f.Envelope {
			return false
		}
		path = path[1:]
	}
	return len(path) == 0 || f.Writable == nil || slices.Contains(*f.Writable, path[0])
}

// isListed reports whether one of the lists of f names the member at a path from the root of the body.
func (f *Fields) isListed(names, path []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Equal(path, prependEnvelope(f.Envelope, []string{name})) })
}
