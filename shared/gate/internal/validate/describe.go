package validate

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/value"
)

// maxDescribed bounds the schemas that one description reads.
const maxDescribed = 2000

// description lists the alternatives that schemas allow.
type description struct {
	val    *Validator
	seen   map[*rule]bool
	kinds  []string // such as "an integer from 1 to 100"
	values []string // the enums' values, as shown
	words  []string // the text of those that are strings
	null   bool
}

func (val *Validator) describe(refs ...contract.Ref) *description {
	d := &description{val: val, seen: map[*rule]bool{}}
	d.addAll(refs)
	return d
}

func (val *Validator) describeAll(refs []contract.Ref) string { return val.describe(refs...).String() }

func (d *description) addAll(refs []contract.Ref) {
	for _, ref := range refs {
		if r := d.val.rule(ref); !d.seen[r] && len(d.seen) < maxDescribed {
			d.seen[r] = true
			d.add(r)
		}
	}
}

func (d *description) add(r *rule) {
	d.null = d.null || r.Nullable || r.Types&contract.TypeNull != 0
	switch {
	case r.enum == nil && len(r.AnyOf)+len(r.OneOf) > 0:
		d.addAll(r.AnyOf)
		d.addAll(r.OneOf)
	case !d.addOwn(r):
		// The first part that says anything stands for them all.
		for i, described := 0, len(d.kinds)+len(d.values); i < len(r.AllOf) && len(d.kinds)+len(d.values) == described; i++ {
			d.addAll(r.AllOf[i : i+1])
		}
	}
}

// addOwn adds what a schema says outside its branches, and reports whether that is anything.
func (d *description) addOwn(r *rule) bool {
	d.null = d.null || r.Nullable || r.Types&contract.TypeNull != 0
	if r.enum != nil {
		for _, item := range r.Enum.Items() {
			if item.Kind() == value.Null {
				d.null = true
				continue
			}
			d.values = append(d.values, FormatValue(item))
			if item.Kind() == value.String {
				d.words = append(d.words, item.Text())
			}
		}
		return true
	}
	kinds := d.val.kindsOf(r)
	d.kinds = append(d.kinds, kinds...)
	return len(kinds) > 0
}

func (d *description) String() string {
	alternatives := distinct(d.kinds)
	if len(alternatives) > 6 {
		alternatives = append(alternatives[:5], fmt.Sprintf("%d other forms", len(alternatives)-5))
	}
	switch values := distinct(d.values); {
	case len(values) == 1:
		alternatives = append(alternatives, values[0])
	case len(values) > 1:
		alternatives = append(alternatives, "one of "+list(values, maxList))
	}
	if d.null {
		alternatives = append(alternatives, "null")
	}
	return text.Truncate(strings.Join(alternatives, " or "), 2*maxList)
}

func distinct(items []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

// kindsOf gives a phrase for each type that a schema asks for, with its bounds.
func (val *Validator) kindsOf(r *rule) (kinds []string) {
	types := r.impliedTypes()
	numberBounds, stringBounds := describeNumber(r), describeString(r)
	if types&contract.TypeBoolean != 0 {
		kinds = append(kinds, "a boolean")
	}
	if types&contract.TypeNumber != 0 || types == 0 && numberBounds != "" {
		kinds = append(kinds, "a number"+numberBounds)
	} else if types&contract.TypeInteger != 0 {
		kinds = append(kinds, "an integer"+numberBounds)
	}
	if r.Format == "binary" {
		kinds = append(kinds, "a Uint8Array or string"+stringBounds)
	} else if types&contract.TypeString != 0 || types == 0 && stringBounds != "" {
		kinds = append(kinds, "a string"+stringBounds)
	}
	if types&contract.TypeArray != 0 {
		kinds = append(kinds, "an array"+describeItems(val.Shape(r.Items)))
	}
	if types&contract.TypeObject != 0 {
		kinds = append(kinds, "an object"+val.describeFields(r))
	}
	return kinds
}

func describeNumber(r *rule) string {
	if r.Minimum != "" && r.Maximum != "" && r.ExclusiveMinimum+r.ExclusiveMaximum+r.MultipleOf == "" {
		return " from " + r.Minimum + " to " + r.Maximum
	}
	var bounds []string
	for _, bound := range [][2]string{
		{"at least ", r.Minimum}, {"above ", r.ExclusiveMinimum}, {"at most ", r.Maximum}, {"below ", r.ExclusiveMaximum}, {"a multiple of ", r.MultipleOf},
	} {
		if bound[1] != "" {
			bounds = append(bounds, bound[0]+bound[1])
		}
	}
	if len(bounds) == 0 {
		return ""
	}
	return " that is " + strings.Join(bounds, " and ")
}

func describeString(r *rule) (bounds string) {
	if r.Length != (contract.Range{}) {
		bounds = " of " + describeRange(r.Length, "character")
	}
	if r.pattern != nil {
		bounds += " matching /" + text.Truncate(r.Pattern, maxList/2) + "/"
	}
	return bounds
}

func describeRange(r contract.Range, unit string) string {
	count := func(n int) string {
		if n == 1 {
			return "1 " + unit
		}
		return fmt.Sprintf("%d %ss", n, unit)
	}
	switch {
	case !r.HasMax:
		return "at least " + count(r.Min)
	case r.Min == r.Max:
		return "exactly " + count(r.Max)
	case r.Min == 0:
		return "at most " + count(r.Max)
	default:
		return fmt.Sprintf("%d to %s", r.Min, count(r.Max))
	}
}

func describeItems(items *Shape) string {
	if items.file {
		return " of files"
	}
	switch items.types &^ contract.TypeNull {
	case contract.TypeString:
		return " of strings"
	case contract.TypeInteger:
		return " of integers"
	case contract.TypeNumber:
		return " of numbers"
	case contract.TypeObject:
		return " of objects"
	default:
		return ""
	}
}

// describeFields names an object's required fields, then the optional ones with a "?".
func (val *Validator) describeFields(r *rule) string {
	shape := r.shape(val)
	var required, optional []string
	for _, name := range shape.names {
		switch {
		case shape.Member(name).readOnly:
		case val.requires(r, name):
			required = append(required, name)
		default:
			optional = append(optional, name+"?")
		}
	}
	if len(required)+len(optional) == 0 {
		return ""
	}
	return " {" + list(append(required, optional...), maxList/2) + "}"
}

// requires reports whether r or a part of its allOf requires the member name.
func (val *Validator) requires(r *rule, name string) bool {
	if len(r.AllOf) == 0 {
		return r.fields[name].required
	}
	for ref := range (contract.Resolver{Lookup: val.schema}).Subschemas(r.ref) {
		if val.rule(ref).fields[name].required {
			return true
		}
	}
	return false
}

// mismatch is the message for a value of the wrong type, or outside a schema's own bounds.
func (w *traversal) mismatch(s subject, r *rule) string {
	d := w.describe()
	d.addOwn(r)
	return w.describeUnexpected(s, d, r.shape(w.Validator))
}

func (w *traversal) describeUnexpected(s subject, expected *description, shape *Shape) string {
	isInt64 := slices.ContainsFunc(shape.parts, func(r *rule) bool { return r.Format == "int64" })
	if s.Rounded() && (isInt64 || !shape.ExpectsType(contract.TypeNumber) && (shape.ExpectsType(contract.TypeInteger) || w.Text)) {
		return rounded(s.Value)
	}
	allowed := expected.String()
	if allowed == "" {
		return "does not fit its schema, got " + FormatValue(s.Value)
	}
	message := "must be " + allowed + ", got " + FormatValue(s.Value)
	if isContainer(s.Value) && w.Text && shape.ExpectsType(contract.TypeString) && len(expected.values) == 0 {
		return message + "; write it as the text that the API describes, as with join(',') or JSON.stringify"
	}
	if s.kind != value.String {
		return message
	}
	if len(s.text) > maxShown {
		message += fmt.Sprintf(" (%d characters)", utf8.RuneCountInString(s.text))
	}
	if suggestion, ok := guess(s.text, expected.words); ok && suggestion != s.text {
		message += "; did you mean " + Quote(suggestion) + "?"
	}
	return message
}

// excluded is the message for a value that meets a schema's not.
func (w *traversal) excluded(not *rule) string {
	if len(not.Required) > 0 && len(not.Properties) == 0 {
		return "must not have " + text.Truncate(strings.Join(not.Required, " together with "), maxList)
	}
	if excluded := w.describe(not.ref).String(); excluded != "" {
		return "must not be " + excluded
	}
	return "has a form that its schema rules out"
}
