// Package bind turns the inputs of one call into the request that is sent: it decodes them into
// values, checks those against the operation, and writes them as the contract says.
//
// A program gives values and the direct API gives text. Both become the same values first, and what
// is sent is always written from those, so the API receives nothing that was not checked, and the
// same call made either way gives the same bytes.
package bind

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// DefaultMaxBodyBytes is a new Binder's MaxBodyBytes.
const DefaultMaxBodyBytes = 10 << 20

// Input is what a caller gave, beside the method and path.
type Input struct {
	RawQuery string      // the query string in a program's path, or the direct API's whole query
	Query    value.Value // a program's query option: an object, or Absent
	Headers  value.Value // an object of header values, or Absent
	Body     value.Value // a program's body, or Absent
	RawBody  []byte      // the direct API's body, in the Content-Type among Headers
	// FromAPI says that RawQuery is from a URL that the API itself gave, so its undeclared parameters are kept.
	FromAPI bool
	// IsPlaceholder, if set, recognises a string or number that stands in for a value not yet known. It passes any schema.
	IsPlaceholder func(text string) bool
	// Supplied names the headers and query parameters that the API's credential sets. A caller may not, and need not.
	Supplied []string
	// Exact, if set, reports whether a long run of digits was written so by the API or in the program's text.
	// One in the path or query that was not, and that is just how JavaScript prints a rounded Number, is refused.
	Exact func(digits string) bool
}

// Request is what goes to the API, beside the method and path.
type Request struct {
	RawQuery string // strictly percent-encoded, so that a signer and a server read it alike
	Header   http.Header
	Body     []byte
}

// Binder binds calls to the operations of one contract. It is safe for concurrent use.
type Binder struct {
	// MaxBodyBytes bounds an encoded body, which for a form can be far larger than its value.
	// Set it before the first call.
	MaxBodyBytes int

	index     *contract.Index
	validator *validate.Validator
}

// NewBinder reads nothing from the index until a call needs it.
func NewBinder(index *contract.Index) *Binder {
	return &Binder{MaxBodyBytes: DefaultMaxBodyBytes, index: index, validator: validate.New(index.Schema)}
}

// Binding is one call's inputs, decoded.
type Binding struct {
	binder *Binder
	match  contract.Match
	op     *contract.Operation
	in     Input
	report validate.Report

	arguments         []value.Value  // for each of op.Parameters, its value or Absent
	undeclaredEntries []entry        // what the query held and no parameter took
	verbatimPairs     []verbatimPair // what is sent as it was given
	appended          []int          // the parameters whose lists were given as name[]
	hasHiddenInput    bool           // the call has an input that is withheld
	rematch           bool           // the query is no longer the text that chose the operation
	request           Request
	body              body
}

// Bind decodes a call's inputs. Problems are kept for Encode, so that one refusal names them all.
func (b *Binder) Bind(match contract.Match, in Input) *Binding {
	c := &Binding{binder: b, match: match, op: match.Operation, in: in, arguments: make([]value.Value, len(match.Operation.Parameters))}
	c.bindPath()
	c.bindQuery()
	c.bindBody(c.bindHeaders(in.Headers))
	c.guard()
	return c
}

// Values gives every text that the API could read as the parameter of that name: in the path, in the
// query under any spelling that some server takes for it, and in a header.
func (c *Binding) Values(name string) (texts []string) {
	for _, p := range c.match.Params {
		if p.Name == name {
			texts = append(texts, p.Value)
		}
	}
	for pair := range strings.SplitSeq(c.request.RawQuery, "&") {
		key, text, _ := strings.Cut(pair, "=")
		if key, _ = url.QueryUnescape(key); pair != "" && ReadsAs(key, name) {
			text, _ = url.QueryUnescape(text)
			texts = append(texts, text)
		}
	}
	for _, undeclared := range c.undeclaredEntries {
		if ReadsAs(undeclared.name, name) {
			texts = append(texts, undeclared.value.Text())
		}
	}
	for i, p := range c.op.Parameters {
		if p.In == contract.InHeader && c.arguments[i].Kind() != value.Absent && ReadsAs(p.Name, name) {
			texts = append(texts, c.request.Header.Values(p.Name)...)
		}
	}
	return texts
}

// ReadsAs reports whether some server takes key for name.
func ReadsAs(key, name string) bool { return validate.ReadsAs(key, name) }

// Encode validates the call and gives its request. The error's text names all that is wrong.
func (c *Binding) Encode() (*Request, error) {
	c.checkParameters()
	if !c.op.Unvalidated {
		c.checkBody()
	}
	c.checkRoute()
	c.writeBody()
	if err := c.report.Err(); err != nil {
		return nil, err
	}
	return &c.request, nil
}

func (c *Binding) checkParameters() {
	for i, argument := range c.arguments {
		p := &c.op.Parameters[i]
		notation := validate.Notation{Text: !contract.IsJSON(p.MediaType), IsPlaceholder: c.in.IsPlaceholder}
		switch {
		case c.op.Unvalidated && p.Segments == "": // a pattern that lets slashes in also says which routes they reach
		case argument.Kind() == value.Absent:
			if p.Required && c.isSuppliable(p) && !c.isVerbatim(i) {
				c.report.Add(parameterName(p), c.shape(p.Schema).DescribeMissing())
			}
		case p.In == contract.InHeader && c.acceptsPreferences(p, argument):
		case isContainer(argument) || !c.binder.validator.Accepts(argument, p.Schema, notation):
			c.binder.validator.Check(&c.report, parameterName(p), argument, p.Schema, notation)
		}
	}
}

// checkRoute matches the call again as it will be sent. Where path keys have a "?", a value in the
// query could otherwise lead to another operation than the one that was authorized.
func (c *Binding) checkRoute() {
	if !c.rematch || !c.report.IsEmpty() {
		return
	}
	again, err := c.binder.index.Match(c.op.Method, c.match.Path, c.request.RawQuery)
	same := err == nil && again.Operation.ID == c.op.ID
	for _, alternative := range again.Alternatives {
		same = same || alternative.Operation.ID == c.op.ID
	}
	if !same {
		c.report.Add("query", "has a value that "+c.op.String()+" does not take; a value that chooses the operation belongs in the path")
	}
}

// isSuppliable is false for a parameter that is not the caller's to give, and so is not required of it.
func (c *Binding) isSuppliable(p *contract.Parameter) bool {
	if c.isSupplied(p.Name) {
		return false
	}
	switch p.In {
	case contract.InQuery:
		return !isMethodOverride(p.Name)
	case contract.InHeader:
		return contract.IsSettable(p.Name) && !strings.EqualFold(p.Name, "Accept") && !strings.EqualFold(p.Name, "Content-Type")
	default:
		return p.In == contract.InQueryString
	}
}

// ownersRemedy ends the refusal of an input that the contract may have left out by mistake.
func ownersRemedy(op *contract.Operation) string {
	if op.Unvalidated {
		return ""
	}
	return ". If the API does take it, its owner must declare it or set x-codemode-validate: false"
}

func parameterName(p *contract.Parameter) string {
	switch p.In {
	case contract.InPath:
		return "path parameter " + p.Name
	case contract.InHeader:
		return validate.Path("headers", p.Name)
	case contract.InQuery:
		return validate.Path("query", p.Name)
	default:
		return "query"
	}
}

func (c *Binding) shape(schema contract.Ref) *validate.Shape { return c.binder.validator.Shape(schema) }

func (c *Binding) parameterField(p *contract.Parameter) field {
	return field{name: p.Name, shape: c.shape(p.Schema), style: p.Style, explode: p.Explode, mediaType: p.MediaType, allowReserved: p.AllowReserved}
}

// convertDates leaves the inputs of an operation that is not validated as they were given.
func (c *Binding) convertDates(v value.Value, shape *validate.Shape) value.Value {
	if c.op.Unvalidated {
		return v
	}
	return shape.ConvertDates(v)
}

func isContainer(v value.Value) bool { return v.Kind() == value.Array || v.Kind() == value.Object }

// isNothing is true of the two ways that a program says it has no value.
func isNothing(v value.Value) bool { return v.Kind() == value.Absent || v.Kind() == value.Null }

const overrideProblem = "is not allowed: servers take it for the request's method"

// isMethodOverride knows "_method" in the spellings that frameworks read.
func isMethodOverride(name string) bool {
	name = strings.TrimLeft(name, " []")
	if end := strings.IndexAny(name, "[]\x00"); end >= 0 {
		name = name[:end]
	}
	return len(name) == len("_method") && (name[0] == '_' || name[0] == '.') && strings.EqualFold(name[1:], "method")
}

// findOverride gives the path below v of a member that overrides the method, or "".
func findOverride(v value.Value) string {
	for _, item := range v.Items() {
		if path := findOverride(item); path != "" {
			return "[]" + path
		}
	}
	for key, member := range v.Members() {
		if path := findOverride(member); path != "" || isMethodOverride(key) {
			return validate.Path("", key) + path
		}
	}
	return ""
}
