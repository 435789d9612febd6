package validate

import (
	"regexp"
	"regexp/syntax"
	"sync"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// rule is a schema with the tables that make checking it quick.
type rule struct {
	*contract.Schema
	ref      contract.Ref
	fields   map[string]field // Properties and Required
	required int              // how many of fields are required
	patterns []patternField
	subtypes map[string]contract.Ref // Mapping
	pattern  *pattern
	enum     *enum
	ownShape lazyShape
}

type field struct {
	schema             contract.Ref
	declared, required bool
}

type patternField struct {
	names  *pattern // nil, for a pattern that is not known, matches every name
	schema contract.Ref
}

func (p patternField) matches(name string) bool { return p.names == nil || p.names.MatchString(name) }

// enum holds the allowed values in sets, so that a long list costs no more than a short one.
type enum struct {
	strings    map[string]bool
	scalars    map[string]bool // the others, in canonical form
	containers []value.Value
}

func (val *Validator) rule(ref contract.Ref) *rule {
	return val.rules.get(ref, func() *rule { return newRule(ref, val.schema(ref)) })
}

func newRule(ref contract.Ref, schema *contract.Schema) *rule {
	r := &rule{Schema: schema, ref: ref, pattern: compilePattern(schema.Pattern), enum: newEnum(schema.Enum)}
	r.ownShape.add(ref)
	if size := len(schema.Properties) + len(schema.Required); size > 0 {
		r.fields = make(map[string]field, size)
	}
	for _, property := range schema.Properties {
		r.fields[property.Name] = field{schema: property.Schema, declared: true}
	}
	for _, name := range schema.Required {
		if f := r.fields[name]; !f.required {
			f.required = true
			r.fields[name] = f
			r.required++
		}
	}
	if len(schema.Mapping) > 0 {
		r.subtypes = make(map[string]contract.Ref, len(schema.Mapping))
	}
	for _, mapped := range schema.Mapping {
		r.subtypes[mapped.Name] = mapped.Schema
	}
	for _, property := range schema.PatternProperties {
		p := patternField{names: compilePattern(property.Name)}
		if p.names != nil {
			p.schema = property.Schema
		}
		r.patterns = append(r.patterns, p)
	}
	return r
}

type pattern struct {
	*regexp.Regexp
	size int // of its program: the most work that one character can take
	// unicodeVariant returns the pattern in which \w matches the letters and digits of any script, or nil if it has no \w.
	unicodeVariant func() *pattern
}

// compilePattern gives nil for a pattern that cannot be enforced.
func compilePattern(source string) *pattern {
	if source == "" {
		return nil
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil
	}
	return &pattern{regexp.MustCompile(source), len(program.Inst), sync.OnceValue(func() *pattern { return compilePattern(widenWordClass(source)) })}
}

var classToken = regexp.MustCompile(`(?s)\\.|\[:\^?[a-z]+:\]|\[\^?|\]`)

// widenWordClass adds Unicode's letters, marks and digits to each \w. It returns "" if source has none to widen.
func widenWordClass(source string) string {
	const word = `\p{L}\p{M}\p{N}\w`
	opening := "" // of the enclosing character class
	widened := classToken.ReplaceAllStringFunc(source, func(token string) string {
		switch {
		case token == "]":
			opening = ""
		case opening == "" && (token == "[" || token == "[^"):
			opening = token
		case token == `\w` && opening == "":
			return "[" + word + "]"
		case token == `\w`:
			return word
		case token == `\W` && opening == "[^": // [^\W\d] is Python's idiom for a letter
			return `\p{Z}\p{C}\p{S}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}`
		}
		return token
	})
	if widened == source {
		return ""
	}
	return widened
}

func newEnum(list value.Value) *enum {
	if list.Kind() != value.Array {
		return nil
	}
	e := &enum{strings: map[string]bool{}, scalars: map[string]bool{}}
	for _, item := range list.Items() {
		switch item.Kind() {
		case value.String:
			e.strings[item.Text()] = true
		case value.Array, value.Object:
			e.containers = append(e.containers, item)
		default:
			e.scalars[string(appendScalar(nil, item.Kind(), item.Text()))] = true
		}
	}
	return e
}

func (r *rule) shape(val *Validator) *Shape { return r.ownShape.get(val) }
