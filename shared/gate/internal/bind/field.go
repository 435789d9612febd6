package bind

import (
	"fmt"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// field is one named value that travels as text: a parameter, or a member of a form.
type field struct {
	name          string
	shape         *validate.Shape
	style         contract.Style
	explode       bool
	allowReserved bool
	// mediaType is set when the whole value is written as that type, and not in a style.
	mediaType string
	// unstyled marks a form's field that declares no style, for which OpenAPI writes objects as JSON.
	unstyled bool
	// appended writes a list in brackets as name[]=a, the one spelling that all servers of that convention read.
	appended bool
}

// problem is an error whose text follows a field's name in a message.
func problem(format string, args ...any) error { return fmt.Errorf(format, args...) }

const scalarTypes = contract.TypeString | contract.TypeInteger | contract.TypeNumber | contract.TypeBoolean

func (f field) acceptsArray() bool  { return f.shape.ExpectsType(contract.TypeArray) }
func (f field) acceptsObject() bool { return f.shape.ExpectsType(contract.TypeObject) }

// acceptsKeys reports whether the value may have parts, which a name such as "a[b]" leads to.
func (f field) acceptsKeys() bool {
	return f.mediaType == "" && (f.style == contract.DeepObject || f.acceptsArray() || f.acceptsObject() || !f.shape.ExpectsType(scalarTypes))
}

// spreads reports whether an object's members are written under their own names.
func (f field) spreads() bool {
	return !f.joins() && f.style != contract.DeepObject && f.mediaType == "" && !f.unstyled && f.acceptsObject()
}

// joins reports whether a list is written as one text.
func (f field) joins() bool {
	return f.style == contract.Simple || !f.explode && f.style != contract.DeepObject
}

func (f field) delimiter() string {
	switch f.style {
	case contract.SpaceDelimited:
		return " "
	case contract.PipeDelimited:
		return "|"
	case contract.TabDelimited:
		return "\t"
	default:
		return ","
	}
}

// standsAlone reports whether a scalar is the field's whole value, and not a list or object written as text.
func (f field) standsAlone(v value.Value) bool {
	return !f.shape.ExpectsType(contract.TypeArray|contract.TypeObject) || f.shape.ExpectsType(scalarTypes) && f.shape.Accepts(v)
}

// readText reads a value that was written as one text.
func (f field) readText(text, delimiter string) (value.Value, error) {
	whole := value.NewString(text)
	switch {
	case contract.IsJSON(f.mediaType):
		return readJSON(text)
	case f.mediaType != "" || f.standsAlone(whole):
		return whole, nil
	case text == "":
		return f.readParts(nil)
	default:
		return f.readParts(strings.Split(text, delimiter))
	}
}

// readParts reads the pieces between delimiters: items, "name=value" members, or names and values in turn.
func (f field) readParts(parts []string) (value.Value, error) {
	var b value.Builder
	if f.acceptsArray() {
		b.Begin(value.Array)
		for _, part := range parts {
			b.String(part)
		}
		b.End()
		return b.Value(), nil
	}
	b.Begin(value.Object)
	for len(parts) > 0 {
		key, text, paired := strings.Cut(parts[0], "=")
		if !f.explode && len(parts) > 1 {
			key, text, parts = parts[0], parts[1], parts[1:]
		} else if !f.explode || !paired {
			return value.Value{}, problem("must be an object, got %s with no value", validate.Quote(parts[0]))
		}
		b.String(key)
		b.String(text)
		parts = parts[1:]
	}
	b.End()
	return value.Decode(b.Value().Encoded()) // which refuses a name that came twice
}

// writeParts is the inverse of readParts.
func (f field) writeParts(v value.Value) (parts []string, err error) {
	add := func(prefix string, v value.Value) {
		if isContainer(v) || v.Kind() == value.Bytes {
			err = problem("can hold only strings, numbers and booleans, got %s in it", validate.FormatValue(v))
		}
		parts = append(parts, prefix+v.Text())
	}
	for _, item := range v.Items() {
		add("", item)
	}
	for key, member := range v.Members() {
		if !f.explode {
			parts = append(parts, key)
			add("", member)
		} else {
			add(key+"=", member)
			if strings.Contains(key, "=") {
				err = problem(`cannot have "=" in the name %s`, validate.Quote(key))
			}
		}
	}
	return parts, err
}

// join writes parts as one text, where there is no escape for a delimiter inside one.
func join(parts []string, delimiter string) (string, error) {
	for _, part := range parts {
		if strings.Contains(part, delimiter) {
			return "", problem("is a list parted by %q, so %s cannot be one item of it", delimiter, validate.Quote(part))
		}
	}
	return strings.Join(parts, delimiter), nil
}

func readJSON(text string) (value.Value, error) {
	v, err := value.ParseJSON([]byte(text))
	if err != nil {
		return v, problem("is not valid JSON: %.200s", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	return v, nil
}

// unquote reads the text of an object or array that a program has already turned into JSON.
func unquote(v value.Value, shape *validate.Shape) value.Value {
	if v.Kind() == value.String && !shape.ExpectsType(contract.TypeString) {
		if parsed, err := readJSON(v.Text()); err == nil && isContainer(parsed) {
			return parsed
		}
	}
	return v
}
