package globals

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"encoding/json/jsontext"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/lazyjson"
)

// jsonParser stands in for goja's JSON.parse, which rounds long integers, loses half a surrogate pair,
// withholds the source text from revivers and does not say where the text went wrong.
type jsonParser struct {
	vm      *goja.Runtime
	text    string
	decoder *jsontext.Decoder
	sources map[jsonSlot]jsonLiteral // nil unless there is a reviver to show them to
}

type jsonSlot struct {
	holder *goja.Object
	key    string
}

type jsonLiteral struct {
	value  goja.Value
	source string
}

func parseJSON(vm *goja.Runtime, text string, reviver native.Func) goja.Value {
	p := jsonParser{vm: vm, text: text}
	p.decoder = jsontext.NewDecoder(bytes.NewBufferString(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if reviver != nil {
		p.sources = map[jsonSlot]jsonLiteral{}
	}
	value, source := p.value()
	if rest := strings.TrimLeft(text[p.decoder.InputOffset():], " \t\r\n"); rest != "" {
		native.Throw(vm, "SyntaxError", "Unexpected non-whitespace character after JSON at position %d", len(text)-len(rest))
	}
	if reviver == nil {
		return value
	}
	root := vm.NewObject()
	native.Put(root, "", value)
	p.remember(root, "", jsonLiteral{value, source})
	return p.revive(root, "", reviver)
}

// value reads the next value and, unless it is an object or an array, gives its source text too.
func (p *jsonParser) value() (value goja.Value, source string) {
	kind := p.decoder.PeekKind()
	switch kind {
	case '{':
		return p.object(), ""
	case '[':
		return p.array(), ""
	}
	source = p.literal()
	switch kind {
	case '"':
		return p.unquote(source), source
	case '0':
		return lazyjson.Number(p.vm, source), source
	case 'n':
		return goja.Null(), source
	}
	return p.vm.ToValue(kind == 't'), source
}

func (p *jsonParser) object() *goja.Object {
	object := p.vm.NewObject()
	for p.skipBracket(); p.decoder.PeekKind() != '}'; {
		key := p.unquote(p.literal()).String()
		value, source := p.value()
		native.Put(object, key, value)
		p.remember(object, key, jsonLiteral{value, source})
	}
	p.skipBracket()
	return object
}

func (p *jsonParser) array() *goja.Object {
	var items []goja.Value
	var literals []jsonLiteral
	for p.skipBracket(); p.decoder.PeekKind() != ']'; {
		value, source := p.value()
		items = append(items, value)
		if p.sources != nil {
			literals = append(literals, jsonLiteral{value, source})
		}
	}
	p.skipBracket()
	array := native.Array(p.vm, items)
	for i, literal := range literals {
		p.remember(array, strconv.Itoa(i), literal)
	}
	return array
}

func (p *jsonParser) literal() string {
	raw, err := p.decoder.ReadValue()
	p.check(err)
	end := int(p.decoder.InputOffset())
	return p.text[end-len(raw) : end]
}

func (p *jsonParser) skipBracket() {
	_, err := p.decoder.ReadToken()
	p.check(err)
}

// unquote decodes a valid string literal to UTF-16, in which, unlike UTF-8, half a pair survives.
func (p *jsonParser) unquote(literal string) goja.Value {
	rest := literal[1 : len(literal)-1]
	if !strings.Contains(rest, `\`) {
		return p.vm.ToValue(rest)
	}
	return lazyjson.Unquote(rest)
}

func (p *jsonParser) check(err error) {
	if err == nil {
		return
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		native.Throw(p.vm, "SyntaxError", "Unexpected end of JSON input")
	}
	const shown = 20
	offset := min(int(syntax.ByteOffset), len(p.text))
	near := strings.ToValidUTF8(p.text[max(offset-shown, 0):min(offset+shown, len(p.text))], "")
	native.Throw(p.vm, "SyntaxError", "Unexpected token at position %d, \"%s\" is not valid JSON: %v", offset, near, syntax.Err)
}

func (p *jsonParser) remember(holder *goja.Object, key string, literal jsonLiteral) {
	if p.sources != nil {
		p.sources[jsonSlot{holder, key}] = literal
	}
}

// revive is InternalizeJSONProperty of ECMA-262.
func (p *jsonParser) revive(holder *goja.Object, key string, reviver native.Func) goja.Value {
	value, context := native.Get(holder, key), p.vm.NewObject()
	if object, ok := value.(*goja.Object); ok {
		for _, name := range object.Keys() {
			if revived := p.revive(object, name, reviver); goja.IsUndefined(revived) {
				native.Check(object.Delete(name))
			} else {
				native.Put(object, name, revived)
			}
		}
	} else if literal, ok := p.sources[jsonSlot{holder, key}]; ok && literal.value.SameAs(value) {
		native.Put(context, "source", p.vm.ToValue(literal.source))
	}
	return reviver(goja.FunctionCall{This: holder, Arguments: []goja.Value{p.vm.ToValue(key), value, context}})
}
