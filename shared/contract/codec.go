package contract

import (
	"encoding/binary"

	"github.com/codemode-lambda/codemode/shared/value"
)

// codec writes a record or reads one. Each record's layout is one function that serves both ways,
// so the two cannot drift apart. Numbers are varints, and a text is a span of the pool of texts.
type codec struct {
	writer *writer // nil when reading
	out    []byte

	in, pool string
	damaged  bool
}

// writer holds the pool, in which each distinct text or record is stored once.
type writer struct {
	pool    []byte
	offsets map[string]int
}

func (w *writer) intern(text string) int {
	offset, known := w.offsets[text]
	if !known {
		offset = len(w.pool)
		w.pool = append(w.pool, text...)
		w.offsets[text] = offset
	}
	return offset
}

func number[T ~int | ~uint8 | ~uint32](c *codec, n *T) {
	if c.writer != nil {
		c.out = binary.AppendUvarint(c.out, uint64(*n))
		return
	}
	read, size := binary.Uvarint([]byte(c.in[:min(len(c.in), binary.MaxVarintLen64)]))
	if size <= 0 || T(read) < 0 || uint64(T(read)) != read {
		c.damaged, c.in = true, ""
		return
	}
	*n, c.in = T(read), c.in[size:]
}

func (c *codec) flags(flags ...*bool) {
	var bits uint32
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	number(c, &bits)
	if c.writer != nil {
		return
	}
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

func (c *codec) text(text *string) {
	size, offset := len(*text), 0
	number(c, &size)
	if size == 0 {
		return
	}
	if c.writer != nil {
		offset = c.writer.intern(*text)
	}
	number(c, &offset)
	switch {
	case c.writer != nil:
	case offset > len(c.pool) || size > len(c.pool)-offset:
		c.damaged = true
	default:
		*text = c.pool[offset : offset+size]
	}
}

func (c *codec) texts(texts ...*string) {
	for _, text := range texts {
		c.text(text)
	}
}

func (c *codec) value(v *value.Value) {
	encoded := v.Encoded()
	c.text(&encoded)
	if c.writer != nil {
		return
	}
	decoded, err := value.Decode(encoded)
	*v, c.damaged = decoded, c.damaged || err != nil
}

func (c *codec) ref(ref *Ref) { number(c, ref) }

func list[T any](c *codec, items *[]T, each func(*T)) {
	count := len(*items)
	number(c, &count)
	if c.writer == nil && count > 0 {
		if count > len(c.in) { // every item takes a byte or more
			c.damaged = true
			return
		}
		*items = make([]T, count)
	}
	for i := range *items {
		each(&(*items)[i])
	}
}

// choice is a number that may not exceed last.
func choice[T ~uint8](c *codec, n *T, last T) {
	number(c, n)
	if *n > last {
		c.damaged = true
	}
}

func (c *codec) info(info *Info) {
	c.texts(&info.Title, &info.Description, &info.Version, &info.ServerURL, &info.BasePath)
	choice(c, &info.Isolation, ByParameter)
	list(c, &info.WorkspaceParameters, c.text)
	list(c, &info.Credentials, c.text)
	list(c, &info.Scopes, c.text)
	list(c, &info.Groups, func(g *Group) { c.texts(&g.Name, &g.Description) })
	list(c, &info.Aliases, func(a *Alias) { c.texts(&a.Word, &a.Meaning) })
}

func (c *codec) rule(rule *Rule) {
	c.flags(&rule.Write, &rule.Approval)
	list(c, &rule.Scopes, func(scopes *[]string) { list(c, scopes, c.text) })
	list(c, &rule.RuleNames, c.text)
}

// head is the part of an operation that search and matching read without the rest.
type head struct {
	Route
	rule int // its place among the distinct rules
}

func (c *codec) head(h *head) {
	c.texts(&h.Method, &h.Path)
	number(c, &h.rule)
}

func (c *codec) operation(op *Operation) {
	c.texts(&op.Name, &op.Summary, &op.Description, &op.Target)
	number(c, &op.Group)
	c.flags(&op.Deprecated, &op.Shared, &op.Unvalidated, &op.NoTarget, &op.BodyRequired, &op.HidesFields, &op.HidesOutput)
	list(c, &op.HiddenParameters, c.text)
	list(c, &op.Credentials, c.text)
	list(c, &op.Guarded, c.ref)
	list(c, &op.Parameters, c.parameter)
	list(c, &op.Bodies, c.body)
	number(c, &op.Response.Status)
	c.text(&op.Response.MediaType)
	c.ref(&op.Response.Schema)
	list(c, &op.Response.Headers, c.text)
	list(c, &op.HiddenHeaders, c.text)
	list(c, &op.RelatedRecords, c.ref)
	list(c, &op.Responses, func(r *StatusSchema) {
		number(c, &r.Status)
		c.ref(&r.Schema)
		c.flags(&r.Internal)
	})
	c.paging(&op.Paging)
}

func (c *codec) paging(p *Paging) {
	choice(c, &p.Kind, PagedByOffset)
	c.texts(&p.Items, &p.Parameter, &p.Next, &p.More, &p.Total)
	c.flags(&p.InBody)
	number(c, &p.FirstPage)
}

func (c *codec) parameter(p *Parameter) {
	c.texts(&p.Name, &p.Description, &p.MediaType, &p.Segments)
	choice(c, &p.In, InQueryString)
	choice(c, &p.Style, DeepObject)
	c.flags(&p.Required, &p.Deprecated, &p.Explode, &p.AllowReserved, &p.MultiSegment, &p.EncodedSlashes)
	c.ref(&p.Schema)
}

func (c *codec) body(b *Body) {
	c.text(&b.MediaType)
	c.ref(&b.Schema)
	list(c, &b.Encodings, func(e *Encoding) {
		c.texts(&e.Field, &e.ContentType)
		choice(c, &e.Style, DeepObject)
		c.flags(&e.Styled, &e.Explode)
	})
}

func (c *codec) schema(s *Schema) {
	c.flags(&s.Never, &s.Nullable, &s.ReadOnly, &s.WriteOnly, &s.Deprecated, &s.UniqueItems, &s.Open,
		&s.Length.HasMax, &s.ItemCount.HasMax, &s.PropertyCount.HasMax)
	number(c, &s.Types)
	c.texts(&s.Name, &s.Description, &s.Format, &s.Pattern, &s.Discriminator,
		&s.Minimum, &s.ExclusiveMinimum, &s.Maximum, &s.ExclusiveMaximum, &s.MultipleOf)
	c.value(&s.Enum)
	c.value(&s.Default)
	for _, r := range [...]*Range{&s.Length, &s.ItemCount, &s.PropertyCount} {
		number(c, &r.Min)
		number(c, &r.Max)
	}
	for _, ref := range [...]*Ref{&s.Items, &s.Additional, &s.Not, &s.If, &s.Then, &s.Else} {
		c.ref(ref)
	}
	for _, refs := range [...]*[]Ref{&s.PrefixItems, &s.AllOf, &s.AnyOf, &s.OneOf} {
		list(c, refs, c.ref)
	}
	for _, properties := range [...]*[]Property{&s.Properties, &s.PatternProperties, &s.Mapping} {
		list(c, properties, func(p *Property) {
			c.text(&p.Name)
			c.ref(&p.Schema)
		})
	}
	list(c, &s.Required, c.text)
	list(c, &s.Hidden, c.text)
	list(c, &s.HiddenReadOnly, c.text)
	list(c, &s.HiddenWriteOnly, c.text)
}

func (c *codec) entry(e *entry) {
	c.flags(&e.hidden)
	number(c, &e.id)
	c.texts(&e.method, &e.source)
}
