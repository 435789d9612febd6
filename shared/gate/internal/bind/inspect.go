package bind

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/policy"
	"github.com/codemode-lambda/codemode/shared/policy/expression"
	"github.com/codemode-lambda/codemode/shared/value"
)

// This file presents a call to the conditions of rules. A value that the API could read differently is an error there,
// and a rule that meets an error applies.

// Inspect returns the call as rules see it. Call it after Encode has succeeded. Input.API is left to the caller.
func (c *Binding) Inspect() policy.Input {
	path, _ := url.PathUnescape(c.match.Path) // the matcher escaped it
	params, query := c.newParameters(c.inspectArguments(contract.InPath)), c.inspectQuery()
	pathErr := c.checkPathValues(params)
	body := &datum{binding: c, value: value.NewObject(), shape: c.shape(contract.Any)}
	if c.body.kind != noBody {
		body.value, body.shape = c.body.value, c.shape(c.body.declared.Schema)
	}
	if form := c.body.form; form != nil {
		body.fields = map[string]*datum{}
		for _, ff := range form.fields {
			body.fields[ff.name] = &datum{binding: c, value: ff.value, shape: ff.shape, isText: !form.isJSON(ff.name)}
		}
	}
	query.wire = c.listWireFields(query, body)
	body.wire = query.wire
	return policy.Input{
		Method: c.op.Method, Params: params, Query: query, Body: body,
		Path: &datum{binding: c, value: value.NewString(strings.ToValidUTF8(path, "\uFFFD")), err: pathErr},
	}
}

// checkPathValues marks each of params that some server decodes, cuts or trims further. It returns the error of any.
func (c *Binding) checkPathValues(params *datum) (err error) {
	for _, input := range c.match.Params {
		if d := params.fields[input.Name]; d != nil && !contract.IsUnambiguous(input.Value) {
			d.err = errors.New("has an escape, a delimiter or a trailing character that servers read differently")
			err = d.err
		}
	}
	return err
}

// datum is a value of the call, with its schema. It implements expression.Data.
type datum struct {
	binding *Binding
	value   value.Value
	shape   *validate.Shape
	isText  bool  // it is sent as text, so shape gives its type
	err     error // why its value is not known
	// fields replaces the members of value where each has its own schema and encoding: in parameters and forms.
	fields map[string]*datum
	// wire is set on the query and on the body, which many servers merge into one set of parameters.
	wire []wireField
}

// wireField is a pair of the query or a top-level field of the body, under the name that is sent.
type wireField struct {
	root       *datum // the query or the body
	name, text string
	isDeclared bool
}

// inspectArguments returns the parameters that the call has in one location, by name.
func (c *Binding) inspectArguments(in contract.Location) map[string]*datum {
	fields := map[string]*datum{}
	for i, argument := range c.arguments {
		if p := &c.op.Parameters[i]; p.In == in && argument.Kind() != value.Absent {
			fields[p.Name] = c.inspectField(c.parameterField(p), argument)
		}
	}
	return fields
}

func (c *Binding) inspectField(f field, v value.Value) *datum {
	d := &datum{binding: c, value: v, shape: f.shape, isText: !contract.IsJSON(f.mediaType)}
	if v.Len() > 0 {
		d.err = f.checkJoined(v)
	}
	return d
}

// newParameters returns an object of fields. Its value has only their names.
func (c *Binding) newParameters(fields map[string]*datum) *datum {
	var names value.Builder
	names.Begin(value.Object)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		names.String(name)
		names.Null()
	}
	names.End()
	return &datum{binding: c, value: names.Value(), fields: fields}
}

// inspectQuery includes the pairs that are sent as they were given.
func (c *Binding) inspectQuery() *datum {
	whole := slices.IndexFunc(c.op.Parameters, func(p contract.Parameter) bool { return p.In == contract.InQueryString })
	if whole >= 0 && c.arguments[whole].Kind() != value.Absent {
		p := &c.op.Parameters[whole]
		return &datum{binding: c, value: c.arguments[whole], shape: c.shape(p.Schema), isText: !contract.IsJSON(p.MediaType)}
	}
	fields, nodes := c.inspectArguments(contract.InQuery), map[string]*node{}
	for _, pair := range c.verbatimPairs {
		name := strings.ToValidUTF8(pair.name, "\uFFFD")
		nodes[name] = cmp.Or(nodes[name], &node{})
		nodes[name].entries = append(nodes[name].entries, entry{name: name, value: value.NewString(strings.ToValidUTF8(pair.text, "\uFFFD")), text: true, pair: pair.encoded})
	}
	for name, gathered := range nodes {
		f := field{name: name, shape: c.shape(contract.Any), explode: true}
		if index, _ := c.queryParameter(name); index >= 0 && c.op.Parameters[index].Name == name {
			f = c.parameterField(&c.op.Parameters[index])
		}
		v, err := f.read(gathered)
		if fields[name] != nil {
			err = errors.New("is given twice")
		}
		fields[name] = c.inspectField(f, v)
		fields[name].err = cmp.Or(err, fields[name].err)
	}
	return c.newParameters(fields)
}

func (c *Binding) listWireFields(query, body *datum) (fields []wireField) {
	isVerbatim := map[string]bool{}
	for _, pair := range c.verbatimPairs {
		isVerbatim[pair.name] = true
	}
	for pair := range strings.FieldsFuncSeq(c.request.RawQuery, func(r rune) bool { return r == '&' }) {
		name, text, _ := strings.Cut(pair, "=")
		name = unescape(name)
		base, _ := splitBrackets(name)
		fields = append(fields, wireField{query, name, unescape(text), c.declaresQuery(name) || c.declaresQuery(base) && !isVerbatim[name]})
	}
	for name, member := range c.Fields() {
		fields = append(fields, wireField{body, name, member.Text(), body.shape.Declares(name)})
	}
	return fields
}

var errPlaceholder = errors.New("depends on the response to an earlier write, which a preview does not have")

func (d *datum) Decode() (value.Value, error) {
	text := d.value.Text()
	switch kind := d.value.Kind(); {
	case d.err != nil:
		return value.Value{}, d.err
	case text != "" && d.binding.standsIn(text):
		return value.Value{}, errPlaceholder
	case d.value.Rounded():
		return value.Value{}, errors.New("has been rounded by JavaScript")
	case d.isText && (kind == value.String || kind == value.Number || kind == value.Bool):
		return decodeText(text, d.shape), nil
	default:
		return d.value, nil
	}
}

// decodeText types a scalar by its schema alone, since 900 and "900" are sent as the same text. A spelling that
// servers disagree on, such as 0900 or TRUE, stays a string.
func decodeText(text string, shape *validate.Shape) value.Value {
	isInteger := shape.ExpectsType(contract.TypeInteger) && !strings.ContainsAny(text, ".eE")
	switch {
	case (isInteger || shape.ExpectsType(contract.TypeNumber)) && expression.IsNumber(text):
		return value.NewNumber(text)
	case shape.ExpectsType(contract.TypeBoolean) && (text == "true" || text == "false"):
		return value.NewBool(text == "true")
	default:
		return value.NewString(text)
	}
}

func (d *datum) Member(name string) (expression.Data, error) {
	found := d.fields[name]
	for key, member := range d.value.Members() {
		switch {
		case key == name && d.fields == nil:
			found = d.newChild(member, d.shape.Member(name))
		case d.binding.standsIn(key):
			return nil, errPlaceholder
		case key != name && d.fields == nil && mayReadAs(key, name) && !d.shape.Declares(key): // checkWire sees fields
			return nil, newAmbiguityError(key)
		}
	}
	if err := d.checkWire(name, found); err != nil || found == nil {
		return nil, err
	}
	return found, nil
}

// checkWire fails if a server that folds names, or merges the query and the body, could read another value for name.
func (d *datum) checkWire(name string, found *datum) error {
	for _, sent := range d.wire {
		if !mayReadAs(sent.name, name) {
			continue
		}
		isExact := sent.name == name
		if sent.root == d {
			if !sent.isDeclared && (!isExact || found == nil) {
				return newAmbiguityError(sent.name)
			}
		} else if (isExact || !sent.isDeclared) && (found == nil || sent.text == "" || sent.text != found.value.Text()) {
			return fmt.Errorf("is ambiguous, since many servers merge the query and the body, and the other has %s", validate.Quote(sent.name))
		}
	}
	return nil
}

// mayReadAs is ReadsAs, with a shortcut for names that differ within their leading ASCII letters.
func mayReadAs(key, name string) bool {
	for i := range min(len(key), len(name)) {
		const lowerCase = 0x20
		a, b := key[i]|lowerCase, name[i]|lowerCase
		if min(a, b) < 'a' || max(a, b) > 'z' {
			break
		}
		if a != b {
			return false
		}
	}
	return key == name || ReadsAs(key, name)
}

func newAmbiguityError(key string) error {
	return fmt.Errorf("is ambiguous, since some servers read the undeclared %s as it", validate.Quote(key))
}

func (d *datum) newChild(v value.Value, shape *validate.Shape) *datum {
	return &datum{binding: d.binding, value: v, shape: shape, isText: d.isText}
}

func (d *datum) Items() (items []expression.Data) {
	for _, item := range d.value.Items() {
		items = append(items, d.newChild(item, d.shape.Item()))
	}
	return items
}

func (d *datum) LookupCost() int { return d.value.Len() + len(d.wire) }
