package compile

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// schemaReader turns one schema of any dialect into the index's. A keyword that makes no sense is
// dropped, so that the result never refuses what the contract allows.
type schemaReader struct {
	*contract.Schema
	schemas *schemas
	number  contract.Ref
	node    *yaml.Node
}

func (r *schemaReader) read() {
	reference := get(r.node, "$ref")
	for key, n := range members(r.node) {
		if !isScalar(reference) || r.schemas.countsBesideReference(key) {
			r.readAnnotation(key, n)
			r.readConstraint(key, n)
			r.readSubschemas(key, n)
		}
	}
	if isScalar(reference) {
		r.readReference(reference)
	} else {
		r.readDiscriminator()
	}
	if !isScalar(reference) || r.schemas.dialect == openAPI31 {
		r.readEnum()
	}
	r.settle()
}

func (r *schemaReader) drop(what string) {
	r.schemas.unenforced[r.number] = append(r.schemas.unenforced[r.number], what)
}

func (r *schemaReader) readReference(reference *yaml.Node) {
	target, err := r.schemas.files.resolveSchema(reference.Value)
	if err == nil && r.schemas.isBareReference(r.node) {
		_, err = r.schemas.files.follow(target) // a bare reference is only read when it leads nowhere
	}
	if err != nil {
		r.schemas.broken[r.number] = err
		r.drop("a $ref that names nothing")
		return
	}
	bare := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "$ref"}, reference}}
	r.AllOf = slices.Insert(r.AllOf, 0, r.schemas.ref(bare))
}

func (r *schemaReader) readAnnotation(key string, n *yaml.Node) {
	switch key {
	case "description":
		r.Description = text(n)
	case "format":
		r.Format = cmp.Or(text(n), r.Format)
	case "default":
		r.Default = toValue(n)
	case "nullable", "x-nullable":
		r.Nullable = r.Nullable || isTrue(n)
	case "readOnly":
		r.ReadOnly = isTrue(n)
	case "writeOnly":
		r.WriteOnly = isTrue(n)
	case "deprecated":
		r.Deprecated = isTrue(n)
	}
}

func (r *schemaReader) readConstraint(key string, n *yaml.Node) {
	switch key {
	case "type":
		r.readTypes(n)
	case "minimum":
		r.Minimum = numberLiteral(n)
	case "maximum":
		r.Maximum = numberLiteral(n)
	case "exclusiveMinimum":
		r.ExclusiveMinimum = numberLiteral(n)
	case "exclusiveMaximum":
		r.ExclusiveMaximum = numberLiteral(n)
	case "multipleOf":
		if step, _ := strconv.ParseFloat(numberLiteral(n), 64); step > 0 {
			r.MultipleOf = numberLiteral(n)
		}
	case "minLength", "maxLength":
		readBound(&r.Length, key, n)
	case "minItems", "maxItems":
		readBound(&r.ItemCount, key, n)
	case "minProperties", "maxProperties":
		readBound(&r.PropertyCount, key, n)
	case "uniqueItems":
		r.UniqueItems = isTrue(n)
	case "pattern":
		r.Pattern = r.pattern(text(n))
	case "required":
		if isList(n) {
			r.Required = distinct(texts(n))
		}
	case "contains", "propertyNames", "dependencies", "dependentRequired", "dependentSchemas", "unevaluatedItems", "$dynamicRef", "$recursiveRef":
		r.drop(key)
	}
}

func (r *schemaReader) readSubschemas(key string, n *yaml.Node) {
	switch key {
	case "items":
		if isList(n) && len(n.Content) == 1 { // a slip for one schema far more often than a tuple of one
			r.Items = r.schemas.ref(n.Content[0])
		} else if isList(n) {
			r.PrefixItems = r.refs(n)
		} else {
			r.Items = r.schemas.ref(n)
		}
	case "prefixItems":
		r.PrefixItems = r.refs(n)
	case "properties":
		r.readProperties(n)
	case "patternProperties":
		for pattern, member := range members(n) {
			if pattern = r.pattern(cmp.Or(pattern, "^")); pattern != "" {
				r.PatternProperties = append(r.PatternProperties, contract.Property{Name: pattern, Schema: r.schemas.ref(member)})
			}
		}
	case "additionalProperties":
		r.Additional, r.Open = r.schemas.ref(n), r.Open || isMap(n) || isTrue(n)
	case "unevaluatedProperties":
		r.Open = r.Open || isMap(n) || isTrue(n)
		if !isTrue(n) {
			r.drop(key)
		}
	case "x-kubernetes-preserve-unknown-fields":
		r.Open = r.Open || isTrue(n)
	case "allOf":
		r.AllOf = r.parts(n)
	case "anyOf":
		r.AnyOf = r.branches(n)
	case "oneOf":
		r.OneOf = r.branches(n)
	case "not":
		r.Not = r.schemas.ref(n)
	case "if":
		r.If, r.Then, r.Else = r.schemas.ref(n), r.schemas.ref(get(r.node, "then")), r.schemas.ref(get(r.node, "else"))
		if r.If == contract.Any {
			r.Then, r.Else = contract.Any, contract.Any
			r.drop("an if that always holds")
		}
	}
}

func (r *schemaReader) readProperties(n *yaml.Node) {
	if followed, err := r.schemas.files.follow(n); err == nil {
		n = followed // not JSON Schema, but files are split this way too
	}
	for name, member := range members(n) {
		if r.schemas.isInternal(member) {
			r.Hidden = append(r.Hidden, name)
			if r.schemas.hasFlag(member, "readOnly") {
				r.HiddenReadOnly = append(r.HiddenReadOnly, name)
			}
			if r.schemas.hasFlag(member, "writeOnly") {
				r.HiddenWriteOnly = append(r.HiddenWriteOnly, name)
			}
		} else {
			r.Properties = append(r.Properties, contract.Property{Name: name, Schema: r.schemas.ref(member)})
		}
	}
}

func (r *schemaReader) refs(n *yaml.Node) (refs []contract.Ref) {
	for _, item := range items(n) {
		refs = append(refs, r.schemas.ref(item))
	}
	return refs
}

var typeNames = map[string]contract.Types{
	"null": contract.TypeNull, "boolean": contract.TypeBoolean, "integer": contract.TypeInteger, "number": contract.TypeNumber,
	"string": contract.TypeString, "array": contract.TypeArray, "object": contract.TypeObject, "file": contract.TypeString,
}

func (r *schemaReader) readTypes(n *yaml.Node) {
	names := items(n)
	if text(n) != "" || isScalar(n) && r.schemas.dialect == openAPI31 && n.Value == "null" {
		names = []*yaml.Node{n}
	}
	for _, written := range names {
		name := strings.ToLower(written.Value)
		if isNull(written) {
			name = "null"
		} else if name == "file" {
			r.Format = "binary"
		}
		if typeNames[name] == 0 {
			r.Types = 0
			r.drop("a type that JSON does not have")
			return
		}
		r.Types |= typeNames[name]
	}
}

func readBound(bounds *contract.Range, key string, n *yaml.Node) {
	count, err := strconv.ParseFloat(numberLiteral(n), 64)
	switch {
	case err != nil || count < 0 || count > math.MaxInt32:
	case strings.HasPrefix(key, "min"):
		bounds.Min = int(count)
	default:
		bounds.Max, bounds.HasMax = int(count), true
	}
}

func (r *schemaReader) pattern(written string) string {
	if written == "" {
		return ""
	}
	translated, known := r.schemas.patterns[written]
	if !known {
		translated = translatePattern(written)
		r.schemas.patterns[written] = translated
	}
	if translated == "" {
		r.drop("a pattern that Go's regexp cannot express")
	}
	return translated
}

// readEnum gives each value the declared type: YAML makes a number of the 1 that a string's enum lists.
func (r *schemaReader) readEnum() {
	listed := items(get(r.node, "enum"))
	if only := get(r.node, "const"); only != nil {
		listed = []*yaml.Node{only}
	}
	var values []value.Value
	fitting := false
	for _, n := range listed {
		v := r.asDeclared(n)
		if v.Kind() == value.Absent {
			return
		}
		values, fitting = append(values, v), fitting || r.allows(v.Kind())
	}
	if fitting {
		r.Enum = value.NewArray(distinct(values)...)
	} else if values != nil {
		r.drop("an enum whose values are not of its type")
	}
}

func (r *schemaReader) asDeclared(n *yaml.Node) value.Value {
	v := toValue(n)
	yes, isBoolean := boolean(n)
	switch {
	case !isScalar(n) || isNull(n) || r.allows(v.Kind()):
		return v
	case r.allows(value.String):
		return value.NewString(n.Value)
	case r.allows(value.Number) && numberLiteral(n) != "":
		return value.NewNumber(numberLiteral(n))
	case r.allows(value.Bool) && isBoolean:
		return value.NewBool(yes)
	default:
		return v
	}
}

func (r *schemaReader) allows(kind value.Kind) bool {
	types := [...]contract.Types{
		value.Null: contract.TypeNull, value.Bool: contract.TypeBoolean, value.Number: contract.TypeInteger | contract.TypeNumber,
		value.String: contract.TypeString, value.Array: contract.TypeArray, value.Object: contract.TypeObject,
	}
	return r.Types == 0 || r.Types&types[kind] != 0 || kind == value.Null && r.Nullable
}

// readDiscriminator passes over a mapping that names nothing: it is only a hint.
func (r *schemaReader) readDiscriminator() {
	n := get(r.node, "discriminator")
	if r.Discriminator = cmp.Or(text(get(n, "propertyName")), text(n)); r.Discriminator == "" {
		return
	}
	mapped := map[contract.Ref]bool{}
	for name, target := range members(get(n, "mapping")) {
		ref := text(target)
		if !isReference(ref) {
			ref = "#/components/schemas/" + ref
		}
		if found, err := r.schemas.files.resolveSchema(ref); err == nil && !r.schemas.isInternal(found) {
			subtype := r.schemas.ref(found)
			schema := r.schemas.all[subtype]
			if subtype != contract.Any {
				schema.Name = cmp.Or(schema.Name, componentName(ref))
			}
			r.Mapping, mapped[subtype] = append(r.Mapping, contract.Property{Name: name, Schema: subtype}), true
		}
	}
	for _, branch := range slices.Concat(r.OneOf, r.AnyOf) {
		if name := r.schemas.all[branch].Name; name != "" && !mapped[branch] && r.schemas.files.child(get(n, "mapping"), name) == nil {
			r.Mapping = append(r.Mapping, contract.Property{Name: name, Schema: branch})
		}
	}
}

// settle deals with the keywords that change each other's meaning.
func (r *schemaReader) settle() {
	// A duration with no fixed form is often returned, and taken, as a number of seconds too.
	looseDuration := r.Format == "duration" && r.Types&contract.TypeString != 0 && get(r.node, "pattern") == nil && get(r.node, "enum") == nil
	if looseDuration || r.Format == "int-or-string" || isTrue(get(r.node, "x-kubernetes-int-or-string")) {
		r.Types |= contract.TypeInteger | contract.TypeString
	}
	if isTrue(get(r.node, "exclusiveMinimum")) {
		r.Minimum, r.ExclusiveMinimum = "", r.Minimum
	}
	if isTrue(get(r.node, "exclusiveMaximum")) {
		r.Maximum, r.ExclusiveMaximum = "", r.Maximum
	}
	if patterns := get(r.node, "patternProperties"); isMap(patterns) && len(r.PatternProperties) < len(patterns.Content)/2 {
		r.Additional, r.Open = contract.Any, true // what a dropped pattern allowed would count as additional
	}
	if r.Description == "" && r.Name == "" && strings.Contains(text(get(r.node, "title")), " ") {
		r.Description = text(get(r.node, "title"))
	}
	mediaType := text(get(r.node, "contentMediaType"))
	isText := mediaType == "" || strings.HasPrefix(mediaType, "text/") || contract.IsJSON(mediaType) || strings.HasSuffix(mediaType, "xml")
	if encoding := text(get(r.node, "contentEncoding")); encoding == "base64" {
		r.Format = cmp.Or(r.Format, "byte")
	} else if encoding == "binary" || encoding == "" && !isText || r.Format == "file" {
		r.Format = "binary"
	}
}
