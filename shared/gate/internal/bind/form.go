package bind

import (
	"errors"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// form is a body of named fields, URL-encoded or multipart.
type form struct {
	report      *validate.Report
	name        string // in messages
	declared    *contract.Body
	shape       *validate.Shape
	isMultipart bool
	// nests is set where the contract writes some field in brackets, and so is taken to read them all so.
	nests  bool
	fields []*formField // in the order in which they came
	byName map[string]*formField
}

type formField struct {
	field
	contentType string // what its encoding declares
	gathered    node
	value       value.Value
	files       []file // one for each Bytes in value, in order
}

func (c *Binding) newForm(name string, declared *contract.Body, isMultipart bool) *form {
	return &form{
		report: &c.report, name: name, declared: declared, shape: c.shape(declared.Schema), isMultipart: isMultipart,
		nests:  slices.ContainsFunc(declared.Encodings, func(e contract.Encoding) bool { return e.Styled && e.Style == contract.DeepObject }),
		byName: map[string]*formField{},
	}
}

// refuse notes a problem with one field, so that the others are still checked.
func (f *form) refuse(name string, err error) { f.report.Add(validate.Path(f.name, name), err.Error()) }

// writeEach goes on past a field that cannot be written. Only a form that has grown too large ends it.
func (f *form) writeEach(write func(*formField) error) error {
	for _, ff := range f.fields {
		if err := write(ff); errors.Is(err, errTooLarge) {
			return err
		} else if err != nil {
			f.refuse(ff.name, err)
		}
	}
	return nil
}

// describe says how a field is written.
func (f *form) describe(name string) (described field, contentType string) {
	described = field{name: name, shape: f.shape.Member(name), style: contract.Form, explode: true}
	var encoding contract.Encoding
	if i := slices.IndexFunc(f.declared.Encodings, func(e contract.Encoding) bool { return e.Field == name }); i >= 0 {
		encoding = f.declared.Encodings[i]
	}
	switch {
	case encoding.Styled:
		described.style, described.explode = encoding.Style, encoding.Explode
	case contract.IsJSON(encoding.ContentType) && !holdsFiles(described.shape) && !described.shape.ExpectsType(contract.TypeString):
		described.mediaType = encoding.ContentType
	case f.nests && !holdsFiles(described.shape):
		described.style = contract.DeepObject
	default:
		described.unstyled = true
	}
	return described, encoding.ContentType
}

// locate finds the field that a name belongs to, and the keys that lead into its value.
func (f *form) locate(name string) (fieldName string, keys []string) {
	if f.shape.Declares(name) {
		return name, nil
	}
	base, keys := splitBrackets(name)
	switch {
	case f.shape.Declares(base):
		return base, keys
	case f.shape.Declares(base + "[]"):
		return base + "[]", keys
	}
	for _, encoding := range f.declared.Encodings {
		if encoding.Styled && encoding.Explode && encoding.Style != contract.DeepObject && f.shape.Member(encoding.Field).Declares(base) {
			return encoding.Field, append([]string{base}, keys...)
		}
	}
	return base, keys
}

func (f *form) read(entries []entry) error {
	remaining := maxEntries
	for _, e := range entries {
		name, keys := f.locate(e.name)
		ff := f.byName[name]
		if ff == nil {
			ff = &formField{}
			ff.field, ff.contentType = f.describe(name)
			f.byName[name], f.fields = ff, append(f.fields, ff)
		}
		// Where the contract declares no style, brackets in a name show how the API wants the field.
		if len(keys) > 0 && ff.unstyled && !strings.HasSuffix(name, "[]") {
			ff.unstyled, ff.style = false, contract.DeepObject
		}
		ff.gathered.noteName(ff.field, e.name)
		if err := ff.gathered.add(keys, e, &remaining); err != nil {
			return err
		}
	}
	f.fields = slices.DeleteFunc(f.fields, func(ff *formField) bool {
		ff.appended = ff.gathered.appends()
		err := ff.decode(f.isMultipart)
		if err == nil {
			err = ff.checkBrackets(ff.gathered.bracketed, ff.value)
		}
		if err != nil {
			f.refuse(ff.name, err)
		}
		return err != nil
	})
	f.checkSpread()
	return nil
}

func (ff *formField) decode(isMultipart bool) (err error) {
	if isMultipart {
		ff.unwrapBlobs()
	}
	if ff.value, err = ff.read(&ff.gathered); err != nil || !isMultipart || ff.mediaType != "" {
		return err
	}
	var b value.Builder
	if err := ff.appendFiles(&b, ff.value, ff.shape); err != nil {
		return err
	}
	ff.value = b.Value()
	// JSON cannot hold a file, so an object with one in it is written in brackets.
	if len(ff.files) > 0 && ff.unstyled && (ff.value.Kind() == value.Object || hasContainer(ff.value)) {
		ff.unstyled, ff.style = false, contract.DeepObject
	}
	return nil
}

// checkSpread refuses a member that, written under its own name, would be read as another field.
func (f *form) checkSpread() {
	used := map[string]bool{}
	for _, ff := range f.fields {
		if !ff.spreads() {
			continue
		}
		for key := range ff.value.Members() {
			other := f.byName[key]
			if used[key] || other != nil && (!other.spreads() || other.value.Kind() != value.Object) || strings.Contains(key, "[") || f.shape.Declares(key) && !ff.shape.Declares(key) {
				f.refuse(ff.name, problem("has the member %s, which would be read as another field", validate.Quote(key)))
				ff.value = value.NewObject()
				break
			}
			used[key] = true
		}
	}
}

// received gives the fields as a server sees them: the members of an object that is spread stand in its place.
func (f *form) received() value.Value {
	var members []value.Member
	for _, ff := range f.fields {
		if !ff.spreads() || ff.value.Kind() != value.Object {
			members = append(members, value.Member{Key: ff.name, Value: ff.value})
			continue
		}
		for key, member := range ff.value.Members() {
			members = append(members, value.Member{Key: key, Value: member})
		}
	}
	return value.NewObject(members...)
}

func (f *form) value() value.Value {
	members := make([]value.Member, len(f.fields))
	for i, ff := range f.fields {
		members[i] = value.Member{Key: ff.name, Value: ff.value}
	}
	return value.NewObject(members...)
}

// isJSON reports whether a field's value travels as JSON, where "10" and 10 differ.
func (f *form) isJSON(name string) bool {
	ff := f.byName[name]
	return ff != nil && (ff.mediaType != "" || ff.unstyled && (ff.value.Kind() == value.Object || hasContainer(ff.value)))
}

func (f *form) urlencoded(limit int) ([]byte, error) {
	w := pairWriter{limit: limit}
	err := f.writeEach(func(ff *formField) error { return w.write(ff.field, ff.value) })
	return w.text, err
}
