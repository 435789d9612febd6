package bind

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// maxHeaderBytes is where common servers stop.
const maxHeaderBytes = 8 << 10

// commonHeaders may be set on any operation.
var commonHeaders = [...]string{
	"Accept", "Content-Type", "Idempotency-Key", "If-Match", "If-None-Match", "If-Modified-Since", "If-Unmodified-Since", "If-Range",
}

// headerNames gives the headers that a caller may set on an operation.
func headerNames(op *contract.Operation, supplied []string) []string {
	var names []string
	for _, p := range op.Parameters {
		if p.In == contract.InHeader && contract.IsSettable(p.Name) && !isCommon(p.Name) {
			names = append(names, p.Name)
		}
	}
	return slices.DeleteFunc(append(names, commonHeaders[:]...), func(name string) bool { return readsAsAny(name, supplied) })
}

func isCommon(name string) bool {
	return slices.ContainsFunc(commonHeaders[:], func(common string) bool { return strings.EqualFold(common, name) })
}

// SelectForwardedHeaders picks from a direct-API request the headers that a program could have set. The rest, such as
// User-Agent and Authorization, are between the client and this server.
func SelectForwardedHeaders(op *contract.Operation, header http.Header, supplied ...string) value.Value {
	var members []value.Member
	// Content-Encoding is kept in order to be refused: without it the body would mean something else.
	for _, name := range append(headerNames(op, supplied), "Content-Encoding") {
		isReserved := func(m value.Member) bool { return strings.EqualFold(m.Key, name) }
		if texts := header.Values(name); len(texts) > 0 && !slices.ContainsFunc(members, isReserved) {
			members = append(members, value.Member{Key: name, Value: value.NewString(strings.ToValidUTF8(strings.Join(texts, ", "), "\uFFFD"))})
		}
	}
	return value.NewObject(members...)
}

// bindHeaders gives the Content-Type that was asked for, which the body then sets as it writes it.
func (c *Binding) bindHeaders(headers value.Value) (contentType string) {
	header := make(http.Header, 8) // with room for what the sender adds
	c.request.Header = header
	if headers.Kind() != value.Object && !isNothing(headers) {
		c.report.Add("headers", "must be an object, got "+validate.FormatValue(headers))
	}
	for name, input := range headers.Members() {
		if c.report.IsFull() {
			break
		}
		if err := c.bindHeader(name, input); err != nil {
			c.report.Add(validate.Path("headers", name), err.Error())
		}
	}
	contentType = header.Get("Content-Type")
	delete(header, "Content-Type")
	// "*/*" is what HTTP clients send when their user has said nothing.
	if accept := header.Get("Accept"); accept == "" || accept == "*/*" {
		header["Accept"] = []string{defaultAccept(c.op)}
	}
	return contentType
}

func defaultAccept(op *contract.Operation) string {
	if op.Response.MediaType == "" || op.Response.MediaType == "*/*" {
		return "application/json, */*;q=0.8"
	}
	return op.Response.MediaType
}

func (c *Binding) bindHeader(name string, input value.Value) error {
	i := slices.IndexFunc(c.op.Parameters, func(p contract.Parameter) bool { return p.In == contract.InHeader && strings.EqualFold(p.Name, name) })
	switch {
	case input.Kind() == value.Null && c.op.Rule.Write && isCommon(name) && strings.EqualFold(name[:3], "If-"):
		return problem("has no value, so the write would be made whatever has changed: give one, or leave the header out if that is meant")
	case input.Kind() == value.Null:
		return nil
	case !contract.IsSettable(name), c.isSupplied(name):
		return problem("cannot be set: the server adds the credentials, the caller's identity and the headers of transport")
	case i < 0 && readsAsAny(name, c.op.HiddenParameters):
		c.hasHiddenInput = true
		return problem(validate.Withheld)
	case i < 0 && !isCommon(name):
		return problem("is not a header of this operation%s", validate.Hint(name, "headers", headerNames(c.op, c.in.Supplied)))
	case len(c.request.Header.Values(name)) > 0:
		return problem("is given twice")
	}
	f := field{shape: c.shape(contract.Any), style: contract.Simple}
	if i >= 0 {
		f = c.parameterField(&c.op.Parameters[i])
	}
	v, err := f.readHeader(input)
	if err != nil {
		return err
	}
	v = c.convertDates(v, f.shape)
	text, err := f.writeHeader(v)
	if err != nil {
		return err
	}
	if i >= 0 {
		c.arguments[i] = v
	} else {
		c.binder.validator.Screen(&c.report, validate.Path("headers", name), v, validate.Notation{IsPlaceholder: c.in.IsPlaceholder})
	}
	c.request.Header.Set(name, text)
	return nil
}

func (f field) readHeader(input value.Value) (value.Value, error) {
	if input.Kind() != value.String {
		return f.readEntry(entry{value: input})
	}
	text := trimBlanks(input.Text())
	if f.mediaType != "" || f.standsAlone(value.NewString(text)) || text == "" {
		return f.readText(text, ",")
	}
	parts := strings.Split(text, ",")
	for i, part := range parts {
		parts[i] = trimBlanks(part)
	}
	return f.readParts(parts)
}

// acceptsPreferences reports whether p is the header Prefer, and its schema allows each preference in argument.
// The header is a list (RFC 7240), and contracts describe one item of it.
func (c *Binding) acceptsPreferences(p *contract.Parameter, argument value.Value) bool {
	if !strings.EqualFold(p.Name, "Prefer") || argument.Kind() == value.Object {
		return false
	}
	for preference := range strings.SplitSeq(c.request.Header.Get(p.Name), ",") {
		if !c.shape(p.Schema).Accepts(value.NewString(trimBlanks(preference))) {
			return false
		}
	}
	return true
}

func trimBlanks(text string) string { return strings.Trim(text, " \t") }

func (f field) writeHeader(v value.Value) (text string, err error) {
	switch {
	case v.Kind() == value.Bytes:
		return "", errBytes
	case contract.IsJSON(f.mediaType):
		text = asciiJSON(v)
	case v.Kind() == value.Object && !f.acceptsObject():
		return "", problem("must be a string, got %s", validate.FormatValue(v))
	case isContainer(v):
		parts, err := f.writeParts(v)
		if err != nil {
			return "", err
		}
		if text, err = join(parts, ","); err != nil {
			return "", err
		}
	default:
		text = v.Text()
	}
	if len(text) > maxHeaderBytes {
		return "", problem("is longer than %d bytes", maxHeaderBytes)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", problem("can hold only printable ASCII, got %s", validate.Quote(text))
	}
	return trimBlanks(text), nil
}

// asciiJSON writes JSON that a header can hold.
func asciiJSON(v value.Value) string {
	var text []byte
	for _, unit := range utf16.Encode([]rune(v.String())) {
		if unit > '~' {
			text = fmt.Appendf(text, `\u%04x`, unit)
		} else {
			text = append(text, byte(unit))
		}
	}
	return string(text)
}
