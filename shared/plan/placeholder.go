package plan

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// A placeholder response has all of its top level, and beneath that what the program names, within these bounds.
const maxDepth, maxNestedValues = 6, 600

// generated is a placeholder response.
type generated struct {
	response *Response
	body     value.Value
	fields   []Reference // by the index in their markers
}

// generator writes one placeholder response.
type generator struct {
	*placeholders
	call *Call
	// writeIndex goes into the markers. repeat counts the earlier responses to the same read.
	writeIndex, repeat int
	out                value.Builder
	path               []string
	valueCount         int
	fields             []Reference
}

func (p *placeholders) generateWrite(call *Call, index int) *generated {
	g := generator{placeholders: p, call: call, writeIndex: index}
	return g.generate(addPathValue(call, call.Input))
}

// generateRead returns the nth response to a read of a placeholder. record has the values that are known.
func (p *placeholders) generateRead(call *Call, record value.Value, n, repeat int) *generated {
	g := generator{placeholders: p, call: call, writeIndex: firstReadIndex + n%readIndexCount, repeat: repeat}
	known := slices.DeleteFunc(listMembers(record), func(m value.Member) bool {
		isState := m.Value.Kind() != value.String || len(p.program.literals[m.Key]) > 0 || p.isIn(m.Value.Text())
		return isState && !isIdentifierName(m.Key)
	})
	return g.generate(addPathValue(call, value.NewObject(known...)))
}

// addPathValue adds to the values of a request the parameter that ends the path of its record.
func addPathValue(call *Call, known value.Value) value.Value {
	name, isParameter := strings.CutPrefix(strings.TrimSuffix(path.Base(call.Operation.Path), "}"), "{")
	if !isParameter || call.Method == http.MethodPost || known.Kind() != value.Object && known.Kind() != value.Absent || known.Get(name).Kind() != value.Absent {
		return known
	}
	last, _ := url.PathUnescape(path.Base(call.Path))
	return value.NewObject(append([]value.Member{{Key: name, Value: value.NewString(last)}}, listMembers(known)...)...)
}

func (g *generator) generate(known value.Value) *generated {
	declared := g.call.Operation.Response
	result := &generated{response: &Response{Status: cmp.Or(declared.Status, http.StatusOK)}}
	isJSON := declared.MediaType == "" || declared.MediaType == "*/*" || contract.IsJSON(declared.MediaType)
	switch {
	case declared.Status == http.StatusNoContent:
	case strings.HasPrefix(declared.MediaType, "text/"):
		result.body = value.NewString(g.addField(""))
		result.response.Body, result.response.IsText = []byte(result.body.Text()), true
	case isJSON:
		g.appendValue(declared.Schema, known)
		result.body = g.out.Value()
		result.response.Body = result.body.AppendJSON(nil)
	}
	result.fields = g.fields
	return result
}

type schemaKey struct {
	index *contract.Index
	ref   contract.Ref
}

// schemaView is a schema with its allOf merged in, and the first alternative of any union.
type schemaView struct {
	contract.Schema
	isUnion bool
}

func (g *generator) getSchema(ref contract.Ref) *schemaView {
	index := g.call.Index
	if view := g.schemas[schemaKey{index, ref}]; view != nil {
		return view
	}
	view := &schemaView{}
	view.Schema = contract.Resolver{Lookup: index.Schema, Branches: func(s *contract.Schema) []contract.Ref {
		alternatives := slices.DeleteFunc(slices.Concat(s.OneOf, s.AnyOf), func(ref contract.Ref) bool { return index.Schema(ref).Types == contract.TypeNull })
		view.isUnion = view.isUnion || len(alternatives) > 1
		return alternatives[:min(len(alternatives), 1)]
	}}.Merge(ref)
	seen := map[string]bool{}
	view.Types &^= contract.TypeNull
	view.Properties = slices.DeleteFunc(view.Properties, func(p contract.Property) bool {
		isRepeated := seen[p.Name]
		seen[p.Name] = true
		return isRepeated || index.Schema(p.Schema).WriteOnly
	})
	g.schemas[schemaKey{index, ref}] = view
	return view
}

const numericTypes = contract.TypeInteger | contract.TypeNumber

func (s *schemaView) allows(types contract.Types) bool {
	return s.Types&types != 0 || s.Types == 0 && len(s.Properties) == 0 && s.Items == contract.Any
}

// accepts reports whether a known value can stand in the response as it is.
func (s *schemaView) accepts(known value.Value) bool {
	switch known.Kind() {
	case value.Null:
		return true
	case value.String:
		return s.allows(contract.TypeString)
	case value.Number:
		return s.allows(numericTypes)
	case value.Bool:
		return s.allows(contract.TypeBoolean)
	case value.Object:
		return len(s.Properties) == 0 && s.allows(contract.TypeObject)
	case value.Array:
		return s.Items == contract.Any && s.allows(contract.TypeArray)
	default:
		return false
	}
}

func isCanonicalInteger(v value.Value) bool {
	n, err := strconv.ParseInt(v.Text(), 10, 64)
	return err == nil && strconv.FormatInt(n, 10) == v.Text()
}

// appendValue writes a value for a schema. known is what the request gave for it, or Absent.
func (g *generator) appendValue(ref contract.Ref, known value.Value) {
	s := g.getSchema(ref)
	g.valueCount++
	if s.Enum.Len() > 0 && g.call.Method == http.MethodGet { // a state, which moves on
		known = value.Value{}
	}
	switch {
	case len(g.path) == 0 && len(s.Properties) == 0 && s.allows(contract.TypeObject):
		g.hasUndeclared = g.hasUndeclared || g.call.Method != http.MethodDelete
		g.appendUndeclared(known)
	case s.accepts(known):
		g.out.Append(known)
	case s.allows(numericTypes) && isCanonicalInteger(known): // from the path
		g.out.Number(known.Text())
	default:
		g.appendUnknown(s, known)
	}
}

// appendUnknown writes a value that the request does not determine.
func (g *generator) appendUnknown(s *schemaView, known value.Value) {
	switch {
	case s.Enum.Len() > 0:
		options := g.listEnumOptions(s.Enum)
		g.out.Append(options[g.choose(len(options))])
	case s.Items != contract.Any || s.Types == contract.TypeArray:
		g.appendArray(s.Items, known)
	case s.Types == contract.TypeBoolean:
		g.appendBoolean()
	case g.namesFailure() && g.choose(2) == 0, len(g.fields) == maxFields:
		g.out.Null()
	case len(s.Properties) > 0:
		g.appendObject(s, known)
	case s.Types == contract.TypeObject:
		g.appendUndeclared(known)
	default:
		g.appendScalar(s)
	}
}

// getName returns the name of the current field, or of the array that holds it.
func (g *generator) getName() string {
	for _, name := range slices.Backward(g.path) {
		if isIndex := name != "" && strings.TrimLeft(name, "0123456789") == ""; !isIndex {
			return name
		}
	}
	return ""
}

// namesFailure reports whether the current field is one that a successful response leaves empty.
func (g *generator) namesFailure() bool {
	if len(g.path) == 0 {
		return false
	}
	name := g.path[len(g.path)-1]
	isFailure, isCached := g.failureNames[name]
	if !isCached {
		isFailure = failureName().MatchString(name)
		g.failureNames[name] = isFailure
	}
	return isFailure
}

// choose returns which of count options the current field takes. The first is the likeliest.
func (g *generator) choose(count int) int {
	name := g.getName()
	if name != "" && !g.program.properties[name] {
		return min(g.variation[oppositeKey], count-1)
	}
	key := g.getChoiceKey()
	g.choiceCounts[key] = max(g.choiceCounts[key], count)
	if g.namesFailure() {
		return g.variation[key] % count
	}
	return (g.variation[key] + g.repeat) % count
}

func (g *generator) getChoiceKey() string {
	return g.call.OperationName + " " + strconv.Itoa(len(g.path)) + " " + g.getName()
}

func (g *generator) appendBoolean() { g.out.Bool(g.choose(2) == 0 != g.namesFailure()) }

// listEnumOptions returns an enum's first value, those that the program names, and one that it does not.
func (g *generator) listEnumOptions(enum value.Value) (options []value.Value) {
	hasOther := false
	for i, item := range enum.Items() {
		isNamed := strings.Contains(g.program.source, item.Text())
		if i == 0 || isNamed || !hasOther {
			options = append(options, item)
		}
		hasOther = hasOther || i > 0 && !isNamed
	}
	return options
}

// appendScalar writes a placeholder, or a value that the program compares the field with, or an empty one.
func (g *generator) appendScalar(s *schemaView) {
	name, isNumber := g.getName(), !s.allows(contract.TypeString)
	empty := value.NewString("")
	if isNumber {
		empty = value.NewNumber("0")
	}
	if g.program.properties[name] && !isIdentifierName(name) && !g.namesFailure() {
		options := append(slices.Clip(g.program.literals[name]), empty)
		if index := g.choose(1 + len(options)); index > 0 {
			g.out.Append(options[index-1])
			return
		}
	}
	if isNumber {
		g.out.Number(g.addField("number"))
	} else {
		g.out.String(g.addField(s.Format))
	}
}

// addField returns a new placeholder for the value at the current path.
func (g *generator) addField(format string) string {
	text := g.format(g.writeIndex, len(g.fields), format)
	g.fields = append(g.fields, Reference{Placeholder: text, Write: g.writeIndex, Path: slices.Clone(g.path)})
	return text
}

// isFilled reports whether the container at the current path gets its members.
func (g *generator) isFilled() bool {
	if len(g.path) == 0 {
		return true
	}
	if !strings.Contains(g.program.source, g.getName()) {
		return false
	}
	isWithinBounds := len(g.path) < maxDepth && g.valueCount < maxNestedValues
	g.isPartial = g.isPartial || !isWithinBounds
	return isWithinBounds
}

func (g *generator) appendChild(name string, ref contract.Ref, known value.Value) {
	g.path = append(g.path, name)
	g.appendValue(ref, known)
	g.path = g.path[:len(g.path)-1]
}

func (g *generator) appendObject(s *schemaView, known value.Value) {
	g.out.Begin(value.Object)
	defer g.out.End()
	if !g.isFilled() {
		return
	}
	g.isPartial = g.isPartial || s.isUnion
	for _, property := range s.Properties {
		member := known.Get(property.Name)
		if len(g.path) == 0 && property.Name == "data" && member.Kind() == value.Absent { // an envelope
			member = known
		}
		g.out.String(property.Name)
		g.appendChild(property.Name, property.Schema, member)
	}
}

// appendArray writes an item for each that the request gave. Otherwise the length is a choice.
func (g *generator) appendArray(items contract.Ref, known value.Value) {
	g.out.Begin(value.Array)
	defer g.out.End()
	knownItems := listItems(known)
	if known.Kind() != value.Array && g.isFilled() {
		lengths := []int{1, 0, 2}
		if g.namesFailure() {
			lengths = []int{0, 1, 2}
		}
		g.fixedChoices[choice{g.getChoiceKey(), 2}] = true // any real list may be longer still
		knownItems = make([]value.Value, lengths[g.choose(len(lengths))])
	}
	for i, item := range knownItems {
		if g.isFilled() {
			g.appendChild(strconv.Itoa(i), items, item)
		}
	}
}

// appendUndeclared writes an object whose fields are not declared: what was sent, and the ids and the flag of success
// that the program may look for. A probe adds every other name that the program reads.
func (g *generator) appendUndeclared(known value.Value) {
	g.out.Begin(value.Object)
	defer g.out.End()
	for key, member := range known.Members() {
		g.out.String(key)
		g.out.Append(member)
	}
	if !g.isFilled() {
		return
	}
	g.isPartial = true
	for _, name := range g.listUndeclaredNames() {
		if known.Get(name).Kind() != value.Absent {
			continue
		}
		g.out.String(name)
		if isSuccessFlag(name) {
			g.path = append(g.path, name)
			g.appendBoolean()
			g.path = g.path[:len(g.path)-1]
		} else {
			g.appendChild(name, contract.Any, value.Value{})
		}
	}
}

func isSuccessFlag(name string) bool { return name == "ok" || name == "success" }

func (g *generator) listUndeclaredNames() []string {
	key := g.getChoiceKey() + " members"
	g.choiceCounts[key], g.fixedChoices[choice{key, 1}] = 2, true
	names := slices.Clone(g.program.identifiers)
	for _, name := range g.program.listProperties() {
		isRead := g.variation[key] == 1 || isSuccessFlag(name) || len(g.program.literals[name]) > 0
		if isRead && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
