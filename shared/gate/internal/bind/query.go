package bind

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// maxQueryBytes is more than any common server takes.
const maxQueryBytes = 64 << 10

const conflictMessage = "is given both in the path and in query, with different values"

func (c *Binding) bindQuery() {
	in := c.in
	if in.RawQuery == "" && isNothing(in.Query) {
		return
	}
	c.checkOmitted()
	whole := slices.IndexFunc(c.op.Parameters, func(p contract.Parameter) bool { return p.In == contract.InQueryString })
	if in.FromAPI && (whole < 0 || kindOf(c.op.Parameters[whole].MediaType) == formBody) {
		c.preserveAPIQuery(in.RawQuery)
		in.RawQuery = ""
	} else if whole < 0 {
		c.gatherQuery(c.parseQuery(in.RawQuery))
	}
	fromPath := len(c.verbatimPairs)
	if whole < 0 {
		c.gatherQuery(c.queryOption(in.Query))
		c.writeQuery()
	} else if in.RawQuery != "" || !isNothing(in.Query) {
		c.bindWholeQuery(whole, in)
	}
	if c.verbatimPairs != nil {
		c.request.RawQuery = c.merge(fromPath, c.request.RawQuery)
	}
	c.rematch = c.request.RawQuery != c.in.RawQuery
}

func (c *Binding) parseQuery(encoded string) []entry {
	if len(encoded) > maxQueryBytes {
		c.refuseQuery("query", errTooLarge)
		return nil
	}
	entries, err := parsePairs(encoded)
	if err != nil {
		c.report.Add("query", err.Error())
	}
	return entries
}

func (c *Binding) queryOption(query value.Value) (entries []entry) {
	switch {
	case query.Kind() == value.String:
		return c.parseQuery(query.Text())
	case query.Kind() != value.Object && !isNothing(query):
		c.report.Add("query", "must be an object, got "+validate.FormatValue(query))
	case len(query.Encoded()) > 8*maxQueryBytes:
		c.refuseQuery("query", errTooLarge)
		return nil
	}
	for name, member := range query.Members() {
		if member.Kind() != value.Null {
			entries = append(entries, entry{name: name, value: member})
		}
	}
	return entries
}

func (c *Binding) refuseQuery(where string, err error) {
	if errors.Is(err, errTooLarge) {
		where, err = "query", fmt.Errorf("is longer than %d bytes; send less at once", maxQueryBytes)
	}
	c.report.Add(where, err.Error())
}

// gatherQuery gives each entry to its parameter.
func (c *Binding) gatherQuery(entries []entry) {
	if len(entries) == 0 {
		return
	}
	nodes, remaining := make([]node, len(c.op.Parameters)), maxEntries
	for _, e := range entries {
		i, keys := c.queryParameter(e.name)
		if digits := FindRounded(e.value.Text(), c.in.Exact); digits != "" && e.value.Kind() == value.String {
			c.report.Add(validate.Path("query", e.name), DescribeRounded(digits))
		}
		if c.op.Unvalidated && (i < 0 || keys != nil && strings.Contains(e.name, "[") && c.op.Parameters[i].Style != contract.DeepObject) {
			c.preserveUndeclared(e)
			continue
		}
		if i < 0 || isMethodOverride(e.name) {
			c.refuseStray(e)
			continue
		}
		f := c.parameterField(&c.op.Parameters[i])
		if err := f.checkJoined(e.value); err != nil && c.op.Rule.Write {
			c.refuseQuery(validate.Path("query", e.name), err)
		}
		nodes[i].noteName(f, e.name)
		// The name of an object that is spread is not on the wire, so a member may share it.
		if keys == nil && e.value.Kind() != value.Object && f.spreads() && f.shape.Declares(e.name) {
			keys = []string{e.name}
		}
		if err := nodes[i].add(keys, e, &remaining); err != nil {
			c.refuseQuery("query", err)
		}
	}
	for i := range nodes {
		if len(nodes[i].entries)+len(nodes[i].keys) > 0 {
			c.bindQueryValue(i, &nodes[i])
		}
	}
}

func (c *Binding) bindQueryValue(i int, gathered *node) {
	p := &c.op.Parameters[i]
	f := c.parameterField(p)
	v, err := f.read(gathered)
	v = c.convertDates(v, f.shape)
	if f.mediaType == "" && err == nil {
		v = withoutNulls(v)
		err = cmp.Or(checkItems(v), f.checkBrackets(gathered.bracketed, v))
	}
	if err != nil {
		c.refuseQuery(parameterName(p), err)
		c.undeclaredEntries = append(c.undeclaredEntries, gathered.entries...)
		return
	}
	if gathered.appends() {
		c.appended = append(c.appended, i)
	}
	if path := findOverride(v); path != "" {
		c.report.Add(parameterName(p)+path, overrideProblem)
	}
	c.checkSpread(i, f, v)
	c.checkBracketed(f, v)
	if earlier := c.arguments[i]; earlier.Kind() != value.Absent && !writtenAlike(f, earlier, v) {
		c.report.Add(parameterName(p), conflictMessage)
		c.undeclaredEntries = append(c.undeclaredEntries, entry{name: p.Name, value: earlier})
	}
	c.arguments[i] = v
}

// checkSpread refuses a member that, written under its own name, would be an undeclared parameter or another one.
func (c *Binding) checkSpread(i int, f field, v value.Value) {
	if !f.spreads() {
		return
	}
	for key := range v.Members() {
		owner, _ := c.queryParameter(key)
		if owner == i && !f.shape.Declares(key) {
			if other := slices.IndexFunc(c.op.Parameters, func(p contract.Parameter) bool { return p.In == contract.InQuery && ReadsAs(key, p.Name) }); other >= 0 {
				owner = other
			}
		}
		switch {
		case owner == i || c.report.IsFull() || owner < 0 && c.op.Unvalidated:
		case owner < 0:
			c.refuseMember(f, key)
		case !f.shape.Declares(key):
			c.report.Add(f.queryPath(key), "would be read as "+parameterName(&c.op.Parameters[owner])+"; give it there")
		}
	}
}

// checkBracketed refuses a member that would be an undeclared parameter such as created[after].
// An API ignores one, and its unfiltered answer would pass for a filtered one.
func (c *Binding) checkBracketed(f field, v value.Value) {
	if f.style != contract.DeepObject || c.op.Unvalidated || f.shape.IsFreeForm() {
		return
	}
	for key := range v.Members() {
		if !f.shape.Declares(key) && !f.shape.ExpectsMember(key) && !c.report.IsFull() {
			c.refuseMember(f, key)
		}
	}
}

func (c *Binding) refuseMember(f field, key string) {
	c.report.AddFunc(f.queryPath(key), func() string { return "is not a field here" + validate.Hint(key, "fields", f.shape.Names()) })
}

func (f field) queryPath(key string) string {
	return validate.Path(validate.Path("query", f.name), key)
}

func writtenAlike(f field, a, b value.Value) bool {
	first, second := pairWriter{limit: maxQueryBytes}, pairWriter{limit: maxQueryBytes}
	return first.write(f, a) == nil && second.write(f, b) == nil && slices.Equal(first.text, second.text)
}

// withoutNulls leaves out an object's null members, for which a query has no spelling.
func withoutNulls(v value.Value) value.Value {
	if v.Kind() != value.Object {
		return v
	}
	var retained []value.Member
	for key, member := range v.Members() {
		if member.Kind() != value.Null {
			retained = append(retained, value.Member{Key: key, Value: withoutNulls(member)})
		}
	}
	return value.NewObject(retained...)
}

// queryParameter finds the parameter that a name belongs to, and the keys that lead into its value.
func (c *Binding) queryParameter(name string) (index int, keys []string) {
	find := func(fits func(*contract.Parameter) bool) bool {
		for index = range c.op.Parameters {
			if p := &c.op.Parameters[index]; p.In == contract.InQuery && fits(p) {
				return true
			}
		}
		return false
	}
	if find(func(p *contract.Parameter) bool { return p.Name == name }) {
		return index, nil
	}
	base, keys := splitBrackets(name)
	if find(func(p *contract.Parameter) bool {
		return (p.Name == base || p.Name == base+"[]") && (keys == nil || c.parameterField(p).acceptsKeys())
	}) {
		return index, keys
	}
	if find(func(p *contract.Parameter) bool {
		f := c.parameterField(p)
		return f.spreads() && f.shape.Declares(base)
	}) {
		return index, append([]string{base}, keys...)
	}
	if find(func(p *contract.Parameter) bool { return c.parameterField(p).spreadsAny(base) }) {
		if slices.Equal(keys, []string{""}) {
			return index, []string{name} // a map's keys are the caller's to spell
		}
		return index, append([]string{base}, keys...)
	}
	return -1, nil
}

// spreadsAny reports whether the field is a map whose members are written under their own names.
func (f field) spreadsAny(name string) bool {
	return f.spreads() && (f.shape.ExpectsMember(name) || f.shape.IsFreeForm())
}

func (c *Binding) refuseStray(e entry) {
	c.undeclaredEntries = append(c.undeclaredEntries, e)
	if c.report.IsFull() {
		return
	}
	where := validate.Path("query", e.name)
	if problem := c.explainWithheld(e.name, false); problem != "" {
		c.hasHiddenInput = true
		c.report.Add(where, problem)
		return
	}
	c.report.AddFunc(where, func() string { return "is not a query parameter" + c.suggestParameter(e.name) })
}

func (c *Binding) suggestParameter(name string) string {
	var names []string
	for i := range c.op.Parameters {
		switch p := &c.op.Parameters[i]; {
		case p.In == contract.InQuery && c.isSuppliable(p):
			names = append(names, p.Name)
		case p.Name == name && p.In == contract.InPath:
			return "; write it into the path"
		case p.Name == name && p.In == contract.InHeader && c.isSuppliable(p):
			return "; put it in headers"
		}
	}
	if len(c.op.Bodies) > 0 && c.shape(c.op.Bodies[0].Schema).Declares(name) {
		return "; put it in body"
	}
	hint := validate.Hint(name, "query parameters", names)
	if strings.HasSuffix(hint, "?") || !c.report.IsEmpty() { // a slip, or one of several faults
		return hint
	}
	return hint + ownersRemedy(c.op)
}

// writeQuery follows the contract's order of parameters, so that the order in which they were given changes nothing.
func (c *Binding) writeQuery() {
	w := pairWriter{text: make([]byte, 0, 128), limit: maxQueryBytes}
	for i, argument := range c.arguments {
		p := &c.op.Parameters[i]
		if p.In != contract.InQuery || argument.Kind() == value.Absent {
			continue
		}
		f := c.parameterField(p)
		f.appended = slices.Contains(c.appended, i)
		if err := w.write(f, argument); err != nil {
			c.refuseQuery(parameterName(p), err)
		}
	}
	c.request.RawQuery = string(w.text)
}

// bindWholeQuery is for OpenAPI 3.2's parameter that is the whole query string, in a media type.
func (c *Binding) bindWholeQuery(i int, in Input) {
	p := &c.op.Parameters[i]
	if in.RawQuery != "" && !isNothing(in.Query) && kindOf(p.MediaType) != formBody {
		c.report.Add("query", "is given both in the path and in query")
	}
	var text []byte
	var err error
	if kindOf(p.MediaType) == formBody {
		declared := &contract.Body{MediaType: p.MediaType, Schema: p.Schema}
		f := c.newForm("query", declared, false)
		if err = f.read(append(c.parseQuery(in.RawQuery), c.queryOption(in.Query)...)); err == nil {
			c.arguments[i] = f.value()
			text, err = f.urlencoded(maxQueryBytes)
		}
	} else if c.arguments[i], err = c.parameterField(p).readWhole(in); err == nil {
		text = appendEscaped(nil, writeWhole(c.arguments[i], p.MediaType), "")
	}
	if err == nil && len(text) > maxQueryBytes {
		err = errTooLarge
	}
	if err != nil {
		c.refuseQuery("query", err)
	}
	if path := findOverride(c.arguments[i]); path != "" {
		c.report.Add("query"+path, overrideProblem)
	}
	c.request.RawQuery = string(text)
}

func (f field) readWhole(in Input) (value.Value, error) {
	if in.RawQuery == "" {
		return f.readEntry(entry{value: in.Query})
	}
	text, err := url.PathUnescape(in.RawQuery)
	if err != nil || !utf8.ValidString(text) {
		return value.Value{}, problem("is not percent-encoded UTF-8")
	}
	return f.readText(text, "")
}

func writeWhole(v value.Value, mediaType string) string {
	if contract.IsJSON(mediaType) {
		return v.String()
	}
	return textOf(v)
}
