package value

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"

	"encoding/json/jsontext"
)

// ParseJSON reads one JSON text. It refuses duplicate keys and bad UTF-8, on which parsers disagree.
func ParseJSON(text []byte) (Value, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	var b Builder
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return Value{}, err
		}
		switch token.Kind() {
		case jsontext.KindNull:
			b.Null()
		case jsontext.KindTrue, jsontext.KindFalse:
			b.Bool(token.Bool())
		case jsontext.KindString:
			b.String(token.String())
		case jsontext.KindNumber:
			b.Number(token.String())
		case jsontext.KindBeginArray:
			b.Begin(Array)
		case jsontext.KindBeginObject:
			b.Begin(Object)
		default:
			b.End()
		}
		if len(b.open) > MaxDepth {
			return Value{}, ErrTooDeep
		}
		if len(b.open) == 0 {
			break
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return Value{}, errors.New("text follows the JSON value")
	}
	return b.Value(), nil
}

// AppendJSON appends compact JSON. Bytes become a base64 string, Absent is null, and an Undefined member is left out.
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.Kind() {
	case Bool, Number:
		return append(dst, v.Text()...)
	case String:
		return AppendQuoted(dst, v.Text())
	case Bytes:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), []byte(v.Text())), '"')
	case Array:
		dst = append(dst, '[')
		for i, item := range v.Items() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = item.AppendJSON(dst)
		}
		return append(dst, ']')
	case Object:
		dst = append(dst, '{')
		start := len(dst)
		for key, member := range v.Members() {
			if member.Undefined() {
				continue
			}
			if len(dst) > start {
				dst = append(dst, ',')
			}
			dst = member.AppendJSON(append(AppendQuoted(dst, key), ':'))
		}
		return append(dst, '}')
	default:
		return append(dst, "null"...)
	}
}

// AppendQuoted appends text as a JSON string, with U+FFFD for any bytes that are not UTF-8.
func AppendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // its only error reports that replacement
	return dst
}

// String gives the value as JSON.
func (v Value) String() string { return string(v.AppendJSON(nil)) }
