package bind

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// body is a call's decoded body. Its kind is noBody when there is none, or when it could not be read.
type body struct {
	kind        bodyKind
	declared    *contract.Body
	contentType string
	value       value.Value
	form        *form // for a form or multipart body
	refused     bool
}

// anyBody is what an operation that is not validated takes, beside the bodies that it declares.
var anyBody = &contract.Body{MediaType: "*/*"}

func (c *Binding) bindBody(contentType string) {
	input := c.in.Body
	if len(c.in.RawBody) > 0 {
		input = value.NewBytes(c.in.RawBody)
	}
	if len(c.op.Bodies) == 0 && !c.acceptsUndeclared(input) {
		if !isEmpty(input) {
			c.report.Add("body", "is not taken by "+c.op.String()+c.misplacedHint(input))
		}
		return
	}
	if isNothing(input) && !c.op.BodyRequired {
		return
	}
	contentType = cmp.Or(contentType, c.ownType(input))
	if err := c.chooseMediaType(input, contentType); err != nil {
		c.body = body{refused: true}
		c.report.Add("headers.Content-Type", err.Error())
		return
	}
	if err := c.readBody(input, contentType); err != nil {
		c.body = body{refused: true}
		c.refuseBody(err)
	}
	if path := findOverride(c.body.value); path != "" {
		c.report.Add("body"+path, overrideProblem)
	}
}

// ownType gives the media type of a Blob that is the whole body, unless the operation takes only plain bytes.
func (c *Binding) ownType(input value.Value) string {
	_, own := input.File()
	if own == "" {
		return ""
	}
	_, notOwn := declaredBody(c.op, own)
	if _, notPlain := declaredBody(c.op, "application/octet-stream"); notOwn != nil && notPlain == nil {
		return ""
	}
	return own
}

// acceptsUndeclared leaves out GET and HEAD, whose body a server would ignore without a word.
func (c *Binding) acceptsUndeclared(input value.Value) bool {
	method := c.op.Method
	return c.op.Unvalidated && method != http.MethodGet && method != http.MethodHead && (method != http.MethodDelete || !isEmpty(input))
}

// isEmpty knows the bodies that callers send out of habit where none is taken.
func isEmpty(v value.Value) bool {
	text := strings.TrimSpace(v.Text())
	return v.Kind() != value.Array && v.Len() == 0 && (text == "" || text == "{}" || text == "null")
}

func (c *Binding) misplacedHint(input value.Value) string {
	for name := range input.Members() {
		if i, _ := c.queryParameter(name); i >= 0 {
			return "; put " + validate.Quote(name) + " in query"
		}
	}
	if c.op.Method == http.MethodGet || c.op.Method == http.MethodHead {
		return ""
	}
	return ownersRemedy(c.op)
}

func (c *Binding) refuseBody(err error) {
	if errors.Is(err, errTooLarge) {
		err = fmt.Errorf("is larger than the limit of %d bytes", c.binder.MaxBodyBytes)
	}
	c.report.Add("body", err.Error())
}

func (c *Binding) chooseMediaType(input value.Value, contentType string) (err error) {
	b := &c.body
	if contentType == "" {
		b.declared = c.fittingBody(input)
		b.contentType, err = concreteType(b.declared.MediaType, input, c.shape(b.declared.Schema))
	} else if b.declared, err = declaredBody(c.op, contentType); err == nil {
		b.contentType = contentType
		if kindOf(contentType) != opaqueBody {
			b.contentType = rewrittenType(b.declared.MediaType, contentType)
		}
	}
	b.kind = kindOf(b.contentType)
	return err
}

func (c *Binding) readBody(input value.Value, contentType string) (err error) {
	b := &c.body
	switch b.kind {
	case jsonBody:
		if b.value, err = readJSONBody(input, c.shape(b.declared.Schema)); isNothing(b.value) && !c.op.BodyRequired || b.value.Kind() == value.Absent {
			*b = body{}
		} else {
			b.value = c.convertDates(b.value, c.shape(b.declared.Schema))
		}
	case formBody, multipartBody:
		var entries []entry
		if entries, err = formEntries(input, b.kind, contentType); err != nil {
			return err
		}
		b.form = c.newForm("body", b.declared, b.kind == multipartBody)
		if err = b.form.read(entries); err == nil {
			for _, field := range b.form.fields {
				field.value = c.convertDates(field.value, field.shape)
			}
			b.value = b.form.value()
		}
	default:
		if isNothing(input) && contentType == "" {
			*b = body{}
			return nil
		}
		if shape := c.shape(b.declared.Schema); contract.IsJSONSequence(b.contentType) && shape.ExpectsType(contract.TypeArray) && (input.Kind() == value.Array || !c.op.Unvalidated) {
			b.kind = sequenceBody
			input, err = readSequence(input)
			b.value = c.convertDates(input, shape)
			return err
		}
		return b.readOpaque(input)
	}
	return err
}

func readJSONBody(input value.Value, shape *validate.Shape) (value.Value, error) {
	if input.Kind() == value.Bytes {
		return readJSON(strings.TrimPrefix(input.Text(), "\uFEFF"))
	}
	return unquote(input, shape), nil
}

func formEntries(input value.Value, kind bodyKind, contentType string) (entries []entry, err error) {
	switch input.Kind() {
	case value.Absent, value.Null:
		return nil, nil
	case value.Object:
		for name, member := range input.Members() {
			if len(entries) == maxEntries {
				return nil, errTooManyEntries
			}
			entries = append(entries, entry{name: name, value: member})
		}
		return entries, nil
	case value.String, value.Bytes:
		if parsed, err := value.ParseJSON([]byte(input.Text())); err == nil && parsed.Kind() == value.Object {
			if contentType == "" {
				return formEntries(parsed, kind, "")
			}
			return nil, problem("is JSON, but its Content-Type is %s", contract.NormalizeMediaType(contentType))
		}
		if kind == formBody {
			return parsePairs(input.Text())
		}
		if contentType != "" {
			return parseMultipart(input.Text(), contentType)
		}
	}
	return nil, problem("must be an object of the form's fields, got %s", validate.FormatValue(input))
}

func (b *body) readOpaque(input value.Value) error {
	if isContainer(input) && strings.HasSuffix(contract.NormalizeMediaType(b.contentType), "yaml") {
		b.value, b.kind = input, jsonBody // JSON is YAML
		return nil
	}
	if isContainer(input) {
		return problem("must be a string or Uint8Array of %s, got %s", contract.NormalizeMediaType(b.contentType), validate.FormatValue(input))
	}
	text, mediaType := input.Text(), contract.NormalizeMediaType(b.contentType)
	// Some servers read the fields of any multipart body.
	if strings.HasPrefix(mediaType, "multipart/") && namesOverride(text) {
		return problem("has a part named _method, which %s", overrideProblem)
	}
	if !utf8.ValidString(text) {
		b.value = input
		return nil
	}
	b.value = value.NewString(text)
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return nil
	}
	_, parameters, _ := mime.ParseMediaType(b.contentType)
	switch charset := parameters["charset"]; {
	case charset == "" && strings.HasPrefix(mediaType, "text/"):
		b.contentType += "; charset=utf-8"
	case charset != "" && !strings.EqualFold(charset, "utf-8") && input.Kind() == value.String:
		return problem("is a string, which is sent as UTF-8 and not as %s; pass a Uint8Array", validate.Quote(charset))
	}
	return nil
}

func namesOverride(multipart string) bool {
	multipart = strings.ToLower(multipart)
	return strings.Contains(multipart, `name="_method`) || strings.Contains(multipart, "name=_method")
}

func (c *Binding) checkBody() {
	b := &c.body
	switch b.kind {
	case noBody:
		if c.op.BodyRequired && len(c.op.Bodies) > 0 && !b.refused {
			c.report.Add("body", c.shape(c.op.Bodies[0].Schema).DescribeMissing())
		}
	case jsonBody:
		// An apply patch, and Kubernetes's strategic one, merge the items of lists too.
		mergesLists := strings.Contains(b.contentType, "strategic-merge-patch") || strings.Contains(b.contentType, "apply-patch")
		c.checkFields(validate.Notation{Patch: contract.IsMergePatch(b.contentType) || mergesLists, PatchLists: mergesLists})
	case sequenceBody:
		c.checkFields(validate.Notation{})
	case opaqueBody:
		// A schema of objects describes XML or CSV that is not parsed here.
		if shape := c.shape(b.declared.Schema); shape.ExpectsType(scalarTypes) && !c.standsIn(b.value.Text()) {
			checked := b.value
			if shape.IsFile() {
				checked = value.NewBytes([]byte(checked.Text()))
			}
			c.binder.validator.Check(&c.report, "body", checked, b.declared.Schema, validate.Notation{Text: true})
		}
	default:
		c.checkFields(validate.Notation{Text: true, JSONMember: b.form.isJSON})
	}
}

func (c *Binding) checkFields(notation validate.Notation) {
	b, validator := &c.body, c.binder.validator
	notation.Body, notation.IsPlaceholder = true, c.in.IsPlaceholder
	if c.in.Supplied != nil {
		notation.Supplied = c.isSuppliedField
	}
	// The validator would say only that such a field is unknown, not where it belongs.
	for _, p := range c.op.Parameters {
		if p.In != contract.InQuery || b.value.Get(p.Name).Kind() == value.Absent {
			continue
		}
		if shape := c.shape(b.declared.Schema); shape.IsClosed() && !shape.Declares(p.Name) && !validator.Accepts(b.value, b.declared.Schema, notation) {
			c.report.Add(validate.Path("body", p.Name), "is not a field here; put it in query")
		}
	}
	validator.Check(&c.report, "body", b.value, b.declared.Schema, notation)
}

func (c *Binding) writeBody() {
	b, limit := &c.body, c.binder.MaxBodyBytes
	contentType := b.contentType
	var data []byte
	var err error
	switch b.kind {
	case noBody:
		return
	case jsonBody:
		data = b.value.AppendJSON(make([]byte, 0, len(b.value.Encoded())+16))
	case sequenceBody:
		data = encodeSequence(b.value, contentType)
	case formBody:
		data, err = b.form.urlencoded(limit)
	case multipartBody:
		data, contentType, err = b.form.multipart(limit)
	default:
		data = []byte(b.value.Text())
	}
	if err == nil && len(data) > limit {
		err = errTooLarge
	}
	if err != nil {
		c.refuseBody(err)
	} else if len(data) > 0 || c.op.BodyRequired {
		c.request.Body, c.request.Header["Content-Type"] = data, []string{contentType}
	}
}
