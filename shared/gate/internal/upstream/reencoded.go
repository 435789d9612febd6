package upstream

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
)

// This file redacts a secret that the API returns in another encoding: base64, as in a file's content or a
// Kubernetes Secret, and UTF-16.

// filler pads Redacted to a secret's length. In base64 its bits mix with the secret's first and last byte, and
// this letter leaves both printable.
const filler = "a"

// base64Forms returns, for each of the three offsets that text can have in a longer one, the base64 symbols that
// depend on text alone.
func base64Forms(text string) (forms [3]string) {
	for offset := range forms {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), text...))
		forms[offset] = encoded[(8*offset+5)/6 : 8*(offset+len(text))/6]
	}
	return forms
}

var markerInBase64 = sync.OnceValue(func() *base64Pattern { return newBase64Pattern(Redacted) })

// HasEncodedMarker reports whether data holds Redacted in base64.
func HasEncodedMarker(data []byte) bool { return markerInBase64().isIn(data) }

// base64Pattern finds a secret in base64. A search for each form would pass over every response several times, so it
// samples four bytes at an interval short enough to land in any occurrence, even one that a line break splits.
type base64Pattern struct {
	forms, replacements [3]string
	allForms            string // in both alphabets
	stride              int
	sampleHashes        [1 << 10]uint64 // a bit set
}

func hashSample(sample []byte) uint32 { return binary.LittleEndian.Uint32(sample) * 0x9E3779B1 >> 16 }

func newBase64Pattern(secret string) *base64Pattern {
	replacement := (filler + Redacted + strings.Repeat(filler, len(secret)))[:len(secret)]
	n := &base64Pattern{forms: base64Forms(secret), replacements: base64Forms(replacement)}
	n.stride = min(max(len(n.forms[1])/2-4, 1), 24)
	standard := strings.Join(n.forms[:], " ")
	n.allForms = standard + " " + strings.NewReplacer("+", "-", "/", "_").Replace(standard)
	for all := []byte(n.allForms); len(all) >= 4; all = all[1:] {
		hash := hashSample(all)
		n.sampleHashes[hash/64] |= 1 << (hash % 64)
	}
	return n
}

func (n *base64Pattern) isIn(data []byte) bool {
	for offset := 0; offset+4 <= len(data); offset += n.stride {
		sample := data[offset : offset+4]
		if hash := hashSample(sample); n.sampleHashes[hash/64]>>(hash%64)&1 == 0 || !strings.Contains(n.allForms, string(sample)) {
			continue
		}
		radius := 2*len(n.forms[0]) + 16 // allows for escapes and line breaks
		start, end := max(offset-radius, 0), min(offset+radius, len(data))
		if symbols, _ := readSymbols(data[start:end], false); slices.ContainsFunc(n.forms[:], func(form string) bool { return bytes.Contains(symbols, []byte(form)) }) {
			return true
		}
	}
	return false
}

// redact returns data itself if it does not hold the secret. Otherwise the base64 still decodes, to the same length.
func (n *base64Pattern) redact(data []byte) []byte {
	if !n.isIn(data) {
		return data
	}
	symbols, spans := readSymbols(data, true)
	replaced := symbols
	for i, form := range n.forms {
		replaced = bytes.ReplaceAll(replaced, []byte(form), []byte(n.replacements[i]))
	}
	out, copied := make([]byte, 0, len(data)), int32(0)
	for i, span := range spans {
		if replaced[i] != symbols[i] {
			out, copied = append(append(out, data[copied:span.start]...), replaced[i]), span.end
		}
	}
	return append(out, data[copied:]...)
}

type span struct{ start, end int32 }

// symbolSpellings are the ways in which JSON, URLs and the URL alphabet write "+" and "/", and line breaks, which are no symbol.
var symbolSpellings = []struct {
	text   string
	symbol byte
}{
	{"+", '+'}, {"-", '+'}, {`\u002b`, '+'}, {"%2b", '+'}, {"/", '/'}, {"_", '/'}, {`\/`, '/'}, {"%2f", '/'},
	{"\n", 0}, {"\r", 0}, {" ", 0}, {`\n`, 0}, {`\r`, 0},
}

// readSymbols returns data with base64 symbols in their standard spelling and without line breaks. With withSpans, it
// also returns where in data each byte came from.
func readSymbols(data []byte, withSpans bool) (symbols []byte, spans []span) {
	symbols = make([]byte, 0, len(data))
	for offset := 0; offset < len(data); {
		symbol, width := readSymbol(data[offset:])
		if symbol != 0 {
			symbols = append(symbols, symbol)
			if withSpans {
				spans = append(spans, span{int32(offset), int32(offset + width)})
			}
		}
		offset += width
	}
	return symbols, spans
}

func readSymbol(data []byte) (symbol byte, width int) {
	if strings.IndexByte("+-/_\\%\n\r ", data[0]) >= 0 {
		for _, spelling := range symbolSpellings {
			if len(data) >= len(spelling.text) && strings.EqualFold(string(data[:len(spelling.text)]), spelling.text) {
				return spelling.symbol, len(spelling.text)
			}
		}
	}
	return data[0], 1
}

// redactUTF16 returns data itself unless it is UTF-16 text, in either byte order, that holds secret.
func redactUTF16(data []byte, secret string) []byte {
	if bytes.IndexByte(data[:min(len(data), 64)], 0) < 0 {
		return data
	}
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		if encoded := encodeUTF16(secret, order); bytes.Contains(data, encoded) {
			data = bytes.ReplaceAll(data, encoded, encodeUTF16(Redacted, order))
		}
	}
	return data
}

func encodeUTF16(text string, order binary.AppendByteOrder) (encoded []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return encoded
}
