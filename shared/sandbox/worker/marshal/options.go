package marshal

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/lazyjson"
	"github.com/codemode-lambda/codemode/shared/value"
)

// ErrTooLarge is the error for options past the size that Options was given.
var ErrTooLarge = errors.New("too large")

// Options converts request()'s argument, or says what in it cannot be sent as it is.
func (m *Marshaler) Options(v goja.Value, maxSize int) (value.Value, error) {
	e := encoder{Marshaler: m, maxSize: maxSize}
	if err := e.encode(m.plain(v, keyStep(""))); err != nil {
		return value.Value{}, err
	}
	return e.out.Value(), nil
}

type encoder struct {
	*Marshaler
	out     value.Builder
	maxSize int
	path    path
	open    []*goja.Object
}

func (e *encoder) refuse(format string, args ...any) error {
	return fmt.Errorf("%s %s", cmp.Or(e.path.from(""), "the argument of request()"), fmt.Sprintf(format, args...))
}

// encode takes a value that has been through plain.
func (e *encoder) encode(v goja.Value) (err error) {
	switch v := v.(type) {
	case *goja.Object:
		err = e.object(v)
	case goja.String:
		err = e.text(v)
	case *goja.Symbol:
		err = e.refuse("is a symbol, which cannot be sent")
	default:
		err = e.primitive(v)
	}
	if err == nil && e.out.Size() > e.maxSize {
		return ErrTooLarge
	}
	return err
}

func (e *encoder) primitive(v goja.Value) error {
	switch literal, isLongDecimal := lazyjson.FindLongDecimal(e.vm, v); {
	case isLongDecimal:
		e.out.Number(literal)
	case goja.IsNull(v), goja.IsUndefined(v):
		e.out.Null()
	case goja.IsBigInt(v):
		e.out.Number(v.String())
	case !goja.IsNumber(v):
		e.out.Bool(v.ToBoolean())
	case !isFinite(v):
		return e.refuse("is %s, which cannot be sent; check the arithmetic or parsing that made it", v)
	case math.Abs(v.ToFloat()) >= 1<<53:
		e.out.RoundedNumber(v.String())
	default:
		e.out.Number(v.String())
	}
	return nil
}

func (e *encoder) text(s goja.String) error {
	if s.Length() > e.maxSize {
		return ErrTooLarge
	}
	text := s.String()
	if strings.ContainsRune(text, utf8.RuneError) && !wellFormed(s) {
		return e.refuse("has half of a surrogate pair, as when slice() cuts an emoji; cut with [...text].slice(), or call toWellFormed()")
	}
	e.out.String(strings.ToValidUTF8(text, string(utf8.RuneError)))
	return nil
}

func wellFormed(s goja.String) bool {
	for i := 0; i < s.Length(); i++ {
		if first := rune(s.CharAt(i)); utf16.IsSurrogate(first) {
			if i++; i == s.Length() || utf16.DecodeRune(first, rune(s.CharAt(i))) == utf8.RuneError {
				return false
			}
		}
	}
	return true
}

func (e *encoder) object(o *goja.Object) error {
	if slices.Contains(e.open, o) {
		return e.refuse("refers to an object that contains it")
	}
	if len(e.open) == value.MaxDepth {
		return e.refuse("is %v", value.ErrTooDeep)
	}
	e.open = append(e.open, o)
	defer func() { e.open = e.open[:len(e.open)-1] }()

	switch k := e.classify(o); k {
	case record:
		return e.record(o)
	case list, sequence:
		return e.list(o, k)
	case mapping, query:
		entries, ok := e.entries(o, k)
		if !ok {
			return e.refuse("is a Map whose keys are not distinct strings; send an object or an array instead")
		}
		return e.members(entries)
	case binary:
		data := e.bytes(o)
		if len(data) > e.maxSize {
			return ErrTooLarge
		}
		e.out.Bytes(data)
		return nil
	case blob:
		f := e.blob(o)
		if len(f.data) > e.maxSize {
			return ErrTooLarge
		}
		e.out.File(f.name, f.mediaType, f.data)
		return nil
	case promise:
		return e.refuse("is a Promise; await it first")
	case failure:
		return e.refuse("is an Error, which cannot be sent; send its message")
	default:
		if native.Callable(o) != nil {
			return e.refuse("is a function; call it, and send what it returns")
		}
		return e.refuse("is a %s, which cannot be sent", tagOf(o))
	}
}

func (e *encoder) record(o *goja.Object) error {
	keys := o.Keys()
	entries := make([]entry, len(keys))
	for i, key := range keys {
		// Such a key has lost a character on its way to Go, and so names nothing or another member.
		if entries[i] = (entry{key, o.Get(key)}); strings.ContainsRune(key, utf8.RuneError) && (entries[i].value == nil || slices.Contains(keys[:i], key)) {
			return e.refuse("has a key with half of a surrogate pair")
		}
	}
	return e.members(entries)
}

func (e *encoder) members(entries []entry) error {
	e.out.Begin(value.Object)
	for _, member := range entries {
		if err := e.child(member.value, keyStep(member.key)); err != nil {
			return err
		}
	}
	e.out.End()
	return nil
}

func (e *encoder) list(o *goja.Object, k kind) (err error) {
	e.out.Begin(value.Array)
	index := 0
	e.items(o, k)(func(item goja.Value) bool {
		err = e.child(item, step{index: index})
		index++
		return err == nil
	})
	if err == nil {
		e.out.End()
	}
	return err
}

func (e *encoder) child(v goja.Value, pathStep step) error {
	e.path = append(e.path, pathStep)
	defer func() { e.path = e.path[:len(e.path)-1] }()
	data := e.plain(v, pathStep)
	if isInvalidDate(v, data) {
		return e.refuse("is an Invalid Date")
	}
	switch {
	case pathStep.index >= 0:
	case !goja.IsUndefined(data):
		e.out.String(pathStep.key)
	case len(e.path) > 1 && (e.path[0].key == "query" || e.path[0].key == "headers"): // the gate must see a filter or a condition that came to nothing
		e.out.String(pathStep.key)
		e.out.Undefined()
		return nil
	default:
		return nil
	}
	return e.encode(data)
}
