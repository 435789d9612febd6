package bind

import (
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

var (
	errTooLarge  = errors.New("is too large")
	errEmptyList = errors.New("is or holds an empty list, for which nothing would be sent, as if it had not been given: skip the call, or leave it out if that is meant")
	errBytes     = errors.New("cannot be bytes here; turn them into text")
)

// pair is a name and its value, which is a scalar, or the parts of a list with commas between them.
type pair struct {
	name  string
	value value.Value
	parts []string
}

// pairs writes a field's value in its style, and hands each pair to emit.
func (f field) pairs(v value.Value, emit func(pair) error) error {
	switch {
	case contract.IsJSON(f.mediaType):
		return emit(pair{name: f.name, value: value.NewString(v.String())})
	case !isContainer(v):
		return emit(pair{name: f.name, value: v})
	case f.mediaType != "":
		return problem("must be a string of %s, got %s", f.mediaType, validate.FormatValue(v))
	case f.style == contract.DeepObject:
		return f.bracketed(f.name, v, f.shape, emit)
	case f.joins():
		return f.joined(v, emit)
	case f.unstyled && v.Kind() == value.Object:
		return emit(pair{name: f.name, value: v})
	case v.Kind() == value.Object && !f.spreads(), hasContainer(v) && !f.unstyled:
		// OpenAPI has no form for these, and brackets are the custom.
		if !f.acceptsKeys() {
			return problem("takes a single value, got %s", validate.FormatValue(v))
		}
		return f.bracketed(f.name, v, f.shape, emit)
	}
	if isEmptyList(v) {
		return errEmptyList
	}
	for _, item := range v.Items() {
		if err := emit(pair{name: f.name, value: item}); err != nil {
			return err
		}
	}
	for key, member := range v.Members() {
		spread := field{name: key, shape: f.shape.Member(key), style: contract.Form, explode: true}
		if member.Kind() == value.Object {
			spread.style = contract.DeepObject
		}
		if err := spread.pairs(member, emit); err != nil {
			return err
		}
	}
	return nil
}

func (f field) joined(v value.Value, emit func(pair) error) error {
	parts, err := f.writeParts(v)
	if err != nil {
		return err
	}
	if f.delimiter() == "," && len(parts) > 0 {
		return emit(pair{name: f.name, parts: parts})
	}
	text, err := join(parts, f.delimiter())
	if err != nil {
		return err
	}
	return emit(pair{name: f.name, value: value.NewString(text)})
}

// bracketed writes lines[0][price]=p1, as Stripe, Rails, PHP and qs read it.
func (f field) bracketed(name string, v value.Value, shape *validate.Shape, emit func(pair) error) error {
	if !isContainer(v) {
		return emit(pair{name: name, value: v})
	}
	if len(name) > maxNameBytes || strings.Count(name, "[") >= maxBrackets {
		return problem("is nested more than %d levels or %d bytes of keys deep", maxBrackets, maxNameBytes)
	}
	// An empty text clears a list where the contract allows one. For an object it would erase every
	// member, which {} does not ask for.
	if isEmptyList(v) {
		if !shape.Accepts(value.NewString("")) {
			return errEmptyList
		}
		return emit(pair{name: name, value: value.NewString("")})
	}
	appended := f.appended && !hasContainer(v)
	for i, item := range v.Items() {
		key := strconv.Itoa(i)
		if appended {
			key = ""
		}
		if err := f.bracketed(name+"["+key+"]", item, shape.Item(), emit); err != nil {
			return err
		}
	}
	for key, member := range v.Members() {
		if key == "" || strings.ContainsAny(key, "[]") {
			return problem("cannot have the key %s: it would be read as other fields", validate.Quote(key))
		}
		if err := f.bracketed(name+"["+key+"]", member, shape.Member(key), emit); err != nil {
			return err
		}
	}
	return nil
}

func isEmptyList(v value.Value) bool { return v.Kind() == value.Array && v.Len() == 0 }

func hasContainer(array value.Value) bool {
	for _, item := range array.Items() {
		if isContainer(item) {
			return true
		}
	}
	return false
}

// pairWriter writes a query string or a form.
type pairWriter struct {
	text  []byte
	limit int
}

// What allowReserved leaves as it is: the reserved marks that no reader of a query takes for syntax.
const harmlessReserved = ":/?@!$'()*,"

func (w *pairWriter) write(f field, v value.Value) error {
	retained := ""
	if f.allowReserved && !isContainer(v) {
		retained = harmlessReserved
	}
	return f.pairs(v, func(p pair) error {
		if p.value.Kind() == value.Bytes {
			return errBytes
		}
		if len(w.text) > 0 {
			w.text = append(w.text, '&')
		}
		w.text = append(appendEscaped(w.text, p.name, ""), '=')
		w.text = appendEscaped(w.text, textOf(p.value), retained)
		for i, part := range p.parts {
			if i > 0 {
				w.text = append(w.text, ',')
			}
			w.text = appendEscaped(w.text, part, "")
		}
		if len(w.text) > w.limit {
			return errTooLarge
		}
		return nil
	})
}

// appendEscaped percent-encodes all but the unreserved characters and those in kept.
func appendEscaped(dst []byte, text, retained string) []byte {
	for i := strings.IndexAny(text, retained); i >= 0; i = strings.IndexAny(text, retained) {
		dst, text = append(appendEscaped(dst, text[:i], ""), text[i]), text[i+1:]
	}
	return append(dst, strings.ReplaceAll(url.QueryEscape(text), "+", "%20")...)
}

// textOf gives a scalar's text, which is empty for null, or a container's JSON.
func textOf(v value.Value) string {
	if isContainer(v) {
		return v.String()
	}
	return v.Text()
}
