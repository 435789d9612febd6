package compile

import (
	"cmp"
	"iter"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// schemas numbers a contract's schemas as they are met. Each is read once, later, from a queue,
// so that circles and long chains of references need no care.
type schemas struct {
	files   *files
	dialect dialect

	all     []*contract.Schema
	numbers map[*yaml.Node]contract.Ref
	queue   []queued

	broken     map[contract.Ref]error    // those with a $ref that cannot be followed
	unenforced map[contract.Ref][]string // what each says that its compiled form does not
	patterns   map[string]string
	internal   map[*yaml.Node]bool
}

type queued struct {
	ref  contract.Ref
	node *yaml.Node
}

func newSchemas(files *files, dialect dialect) *schemas {
	return &schemas{
		files: files, dialect: dialect, all: []*contract.Schema{contract.Any: {}}, numbers: map[*yaml.Node]contract.Ref{},
		broken: map[contract.Ref]error{}, unenforced: map[contract.Ref][]string{}, patterns: map[string]string{},
		internal: map[*yaml.Node]bool{},
	}
}

func (s *schemas) add(schema *contract.Schema) contract.Ref {
	s.all = append(s.all, schema)
	return contract.Ref(len(s.all) - 1)
}

// ref gives the number of the schema at a node. A bare $ref has the number of its target.
func (s *schemas) ref(n *yaml.Node) contract.Ref {
	name := ""
	for hops := 0; hops < maxHops && s.isBareReference(n); hops++ {
		ref := text(get(n, "$ref"))
		target, err := s.files.resolveSchema(ref)
		if err != nil {
			break // read reports it
		}
		n, name = target, cmp.Or(componentName(ref), name)
	}
	if yes, ok := boolean(n); ok && !yes {
		return s.add(&contract.Schema{Never: true})
	}
	if !isMap(n) || len(n.Content) == 0 && name == "" {
		return contract.Any
	}
	ref, known := s.numbers[n]
	if !known {
		ref = s.add(&contract.Schema{})
		s.numbers[n], s.queue = ref, append(s.queue, queued{ref, n})
	}
	s.all[ref].Name = cmp.Or(s.all[ref].Name, name)
	return ref
}

func (s *schemas) isBareReference(n *yaml.Node) bool {
	for key := range members(n) {
		if key != "$ref" && s.countsBesideReference(key) {
			return false
		}
	}
	return isScalar(get(n, "$ref"))
}

// countsBesideReference: before 3.1 the keys beside a $ref are ignored. Authors mean them all the same,
// so those that can only describe or allow more are kept.
func (s *schemas) countsBesideReference(key string) bool {
	switch key {
	case "description", "nullable", "x-nullable", "readOnly", "writeOnly", "deprecated", "default":
		return true
	case "example", "examples", "title", "summary":
		return false
	default:
		return s.dialect == openAPI31 && !strings.HasPrefix(key, "x-")
	}
}

// componentName gives the name of a schema that is a component, a definition or a file of its own.
func componentName(ref string) string {
	file, fragment, _ := strings.Cut(ref, "#")
	if fragment == "" {
		return strings.TrimSuffix(path.Base(file), path.Ext(file))
	}
	section, name := path.Split(fragment)
	if !slices.Contains([]string{"/components/schemas/", "/definitions/", "/schemas/", "/"}, section) && !strings.HasSuffix(section, "/$defs/") {
		return ""
	}
	if decoded, err := url.PathUnescape(name); err == nil {
		name = decoded
	}
	return pointerEscapes.Replace(name)
}

// findMediaSchema returns the schema of a Media Type Object. OpenAPI 3.2's itemSchema describes each item of a
// sequence such as JSON Lines, so it becomes the items of an array.
func findMediaSchema(media *yaml.Node) *yaml.Node {
	schema, item := get(media, "schema"), get(media, "itemSchema")
	if item == nil {
		return schema
	}
	scalar := func(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: tagString, Value: text} }
	array := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar("type"), scalar("array"), scalar("items"), item}}
	if schema != nil {
		array.Content = append(array.Content, scalar("allOf"), &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{schema}})
	}
	return array
}

// ofParameter gives the schema of a Swagger parameter, which has the keywords among its own keys.
func (s *schemas) ofParameter(n *yaml.Node, isField bool) contract.Ref {
	keywords := &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(n.Content, 2) {
		if key := pair[0].Value; !slices.Contains([]string{"name", "in", "required"}, key) && (isField || key != "description") {
			keywords.Content = append(keywords.Content, pair...)
		}
	}
	return s.ref(keywords)
}

func (s *schemas) readQueued() {
	for len(s.queue) > 0 {
		next := s.queue[0]
		s.queue = s.queue[1:]
		(&schemaReader{schemas: s, Schema: s.all[next.ref], number: next.ref, node: next.node}).read()
	}
}

// finish reads all that is queued. It gives the schemas that are broken or lead to a broken one.
func (s *schemas) finish() map[contract.Ref]error {
	s.readQueued()
	if len(s.broken)+len(s.unenforced) == 0 {
		return nil
	}
	users := s.users()
	s.dropInexactConditions(spread(s.unenforced, users))

	refused := map[contract.Ref]error{}
	for ref, err := range s.broken {
		if isRefusal(err) {
			refused[ref] = err
		}
	}
	broken := spread(s.broken, users)
	maps.Copy(broken, spread(refused, users))
	return broken
}

// users gives, for each schema, those that it constrains a value of.
func (s *schemas) users() [][]contract.Ref {
	users := make([][]contract.Ref, len(s.all))
	for user, schema := range s.all {
		for ref := range constraintsOf(schema) {
			users[*ref] = append(users[*ref], contract.Ref(user))
		}
	}
	return users
}

// spread gives each marked schema's mark to all that lead to it.
func spread[T any](marked map[contract.Ref]T, users [][]contract.Ref) map[contract.Ref]T {
	reached := make(map[contract.Ref]T, len(marked))
	var queue []contract.Ref
	for ref, mark := range marked {
		reached[ref], queue = mark, append(queue, ref)
	}
	slices.Sort(queue)
	for ; len(queue) > 0; queue = queue[1:] {
		for _, user := range users[queue[0]] {
			if _, done := reached[user]; !done {
				reached[user], queue = reached[queue[0]], append(queue, user)
			}
		}
	}
	return reached
}

// dropInexactConditions: a schema that lost a keyword allows more than it should, and under "not" or
// "if" that would refuse what the contract allows.
func (s *schemas) dropInexactConditions(inexact map[contract.Ref][]string) {
	for number, schema := range s.all {
		ref := contract.Ref(number)
		if inexact[schema.Not] != nil {
			schema.Not = contract.Any
			s.unenforced[ref] = append(s.unenforced[ref], "a not that depends on another of these")
		}
		if inexact[schema.If] != nil {
			schema.If, schema.Then, schema.Else = contract.Any, contract.Any, contract.Any
			s.unenforced[ref] = append(s.unenforced[ref], "an if that depends on another of these")
		}
	}
}

// constraintsOf yields the places where a schema refers to another that constrains a value.
func constraintsOf(s *contract.Schema) iter.Seq[*contract.Ref] {
	return func(yield func(*contract.Ref) bool) {
		for _, ref := range [...]*contract.Ref{&s.Items, &s.Additional, &s.Not, &s.If, &s.Then, &s.Else} {
			if *ref != contract.Any && !yield(ref) {
				return
			}
		}
		for _, refs := range [...][]contract.Ref{s.PrefixItems, s.AllOf, s.AnyOf, s.OneOf} {
			for i := range refs {
				if !yield(&refs[i]) {
					return
				}
			}
		}
		for _, properties := range [...][]contract.Property{s.Properties, s.PatternProperties} {
			for i := range properties {
				if !yield(&properties[i].Schema) {
					return
				}
			}
		}
	}
}

// refsOf yields the places where an operation refers to a schema. The response's is last.
func refsOf(op *contract.Operation) iter.Seq[*contract.Ref] {
	refs := make([]*contract.Ref, 0, len(op.Parameters)+len(op.Bodies)+1)
	for i := range op.Parameters {
		refs = append(refs, &op.Parameters[i].Schema)
	}
	for i := range op.Bodies {
		refs = append(refs, &op.Bodies[i].Schema)
	}
	for i := range op.Guarded {
		refs = append(refs, &op.Guarded[i])
	}
	return slices.Values(append(refs, &op.Response.Schema))
}

// retainUsed gives the schemas that the operations lead to, numbered anew. Those of hidden operations
// stay out of the index. It notes what is not enforced in those that describe inputs.
func (s *schemas) retainUsed(operations []*contract.Operation, notes *notes) []*contract.Schema {
	k := schemaCollector{schemas: s, retained: []*contract.Schema{contract.Any: {}}, numbers: make([]contract.Ref, len(s.all)), notes: notes}
	for _, op := range operations {
		for ref := range refsOf(op) {
			if ref != &op.Response.Schema {
				k.retain(ref, op.String())
			}
		}
	}
	k.notes = nil
	for _, op := range operations {
		k.retain(&op.Response.Schema, "")
		for i := range op.Responses {
			k.retain(&op.Responses[i].Schema, "")
		}
		for i := range op.RelatedRecords {
			k.retain(&op.RelatedRecords[i], "")
		}
	}
	return k.retained
}

type schemaCollector struct {
	*schemas
	retained []*contract.Schema
	numbers  []contract.Ref // the new number for each old one
	notes    *notes
}

func (k *schemaCollector) retain(ref *contract.Ref, location string) {
	old := *ref
	if *ref = k.numbers[old]; *ref != contract.Any || old == contract.Any {
		return
	}
	schema := k.all[old]
	*ref = contract.Ref(len(k.retained))
	k.numbers[old], k.retained, location = *ref, append(k.retained, schema), cmp.Or(schema.Name, location)
	for _, what := range k.unenforced[old] {
		if k.notes != nil {
			k.notes.add("not enforced: "+what, location)
		}
	}
	// Renumbering is in place, and a copy of a schema shares its lists with the original.
	for _, refs := range [...]*[]contract.Ref{&schema.PrefixItems, &schema.AllOf, &schema.AnyOf, &schema.OneOf} {
		*refs = slices.Clone(*refs)
	}
	for _, properties := range [...]*[]contract.Property{&schema.Properties, &schema.PatternProperties, &schema.Mapping} {
		*properties = slices.Clone(*properties)
	}
	for inner := range constraintsOf(schema) {
		k.retain(inner, location)
	}
	for i := range schema.Mapping {
		k.retain(&schema.Mapping[i].Schema, location)
	}
}
