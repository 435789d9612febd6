package globals

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// encodingHost turns text into bytes and back for buffer.js and text.js, which check the encoding's name.
func encodingHost(g *lazyGlobals) map[string]native.Func {
	vm := g.vm
	return map[string]native.Func{
		// encode(text, encoding) gives an ArrayBuffer.
		"encode": func(call goja.FunctionCall) goja.Value {
			return vm.ToValue(vm.NewArrayBuffer(encode(native.Text(vm, call.Argument(0)), call.Argument(1).String())))
		},
		// decode(bytes, encoding)
		"decode": func(call goja.FunctionCall) goja.Value {
			return decode(vm, bytesOf(vm, call.Argument(0)), call.Argument(1).String())
		},
		// isUTF8(bytes)
		"isUTF8": func(call goja.FunctionCall) goja.Value { return vm.ToValue(utf8.Valid(bytesOf(vm, call.Argument(0)))) },
		// unfinishedUTF8(bytes) counts the last bytes, if they start a character and do not end it.
		"unfinishedUTF8": func(call goja.FunctionCall) goja.Value {
			data := bytesOf(vm, call.Argument(0))
			for n := 1; n < utf8.UTFMax && n <= len(data); n++ {
				if !utf8.FullRune(data[len(data)-n:]) {
					return vm.ToValue(n)
				}
			}
			return vm.ToValue(0)
		},
		// find(bytes, part, backwards) gives an index, or -1.
		"find": func(call goja.FunctionCall) goja.Value {
			index := bytes.Index
			if call.Argument(2).ToBoolean() {
				index = bytes.LastIndex
			}
			return vm.ToValue(index(bytesOf(vm, call.Argument(0)), bytesOf(vm, call.Argument(1))))
		},
		// compare(bytes, bytes)
		"compare": func(call goja.FunctionCall) goja.Value {
			return vm.ToValue(bytes.Compare(bytesOf(vm, call.Argument(0)), bytesOf(vm, call.Argument(1))))
		},
	}
}

// bytesOf gives the memory of a Uint8Array, not a copy.
func bytesOf(vm *goja.Runtime, value goja.Value) []byte {
	data, ok := value.Export().([]byte)
	if !ok {
		panic(vm.NewTypeError("The argument must be a Buffer or a Uint8Array"))
	}
	return data
}

func encode(text goja.String, encoding string) []byte {
	data := []byte{}
	switch encoding {
	case "utf8":
		return []byte(text.String())
	case "utf16le":
		for i := range text.Length() {
			data = binary.LittleEndian.AppendUint16(data, text.CharAt(i))
		}
		return data
	}
	for i := range text.Length() {
		data = append(data, byte(text.CharAt(i)))
	}
	// Like Node, keep what came before a fault.
	switch encoding {
	case "hex":
		data, _ = hex.AppendDecode(nil, data)
	case "base64", "base64url":
		digits, _, _ := bytes.Cut(data, []byte("="))
		data, _ = base64.RawStdEncoding.AppendDecode(nil, bytes.Map(base64Digit, digits))
	}
	return data
}

// base64Digit maps both alphabets to the standard one, and drops all else.
func base64Digit(c rune) rune {
	switch {
	case c == '-':
		return '+'
	case c == '_':
		return '/'
	case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '+', c == '/':
		return c
	}
	return -1
}

func decode(vm *goja.Runtime, data []byte, encoding string) goja.Value {
	switch encoding {
	case "utf8":
		return vm.ToValue(decodeUTF8(data))
	case "hex":
		return vm.ToValue(hex.EncodeToString(data))
	case "base64":
		return vm.ToValue(base64.StdEncoding.EncodeToString(data))
	case "base64url":
		return vm.ToValue(base64.RawURLEncoding.EncodeToString(data))
	case "utf16le":
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = binary.LittleEndian.Uint16(data[2*i:])
		}
		return goja.StringFromUTF16(units)
	}
	var text strings.Builder
	for _, b := range data {
		c := rune(b)
		if encoding == "ascii" {
			c &= 0x7f
		} else if western := charmap.Windows1252.DecodeByte(b); encoding == "windows-1252" && western != utf8.RuneError {
			c = western
		}
		text.WriteRune(c)
	}
	return vm.ToValue(text.String())
}

// decodeUTF8 replaces each faulty sequence with one U+FFFD, as the Encoding Standard counts them.
func decodeUTF8(data []byte) string {
	text, _ := unicode.UTF8.NewDecoder().Bytes(data) // it replaces, and never fails
	return string(text)
}
