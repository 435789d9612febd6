package upstream

import (
	"bytes"
	"mime"
	"strings"
	"unicode/utf8"

	"encoding/json/jsontext"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/text/spelling"
)

// Kind is what a response's body holds.
type Kind uint8

// The kinds of body.
const (
	Empty Kind = iota
	JSON
	Text
	Binary
)

// Content returns the body as its Content-Type describes it. JSON and Text come as UTF-8, and JSON may be malformed.
func (r *Response) Content() (Kind, []byte) {
	if len(r.Body) == 0 {
		return Empty, nil
	}
	decoding := r.Decoding()
	if decoding == contract.AsBytes {
		return Binary, r.Body
	}
	text, ok := r.Text()
	switch {
	case !ok:
		return Binary, r.Body
	case decoding == contract.AsJSON, decoding == contract.AsLabelled && isJSONContainer(text):
		return JSON, text
	default:
		return Text, text
	}
}

// isJSONContainer is true of an object or array. Without a label, 007 or true may well be text.
func isJSONContainer(text jsontext.Value) bool {
	kind := text.Kind()
	return (kind == jsontext.KindBeginObject || kind == jsontext.KindBeginArray) && text.IsValid(jsontext.AllowDuplicateNames(true))
}

// Decoding returns the one that the Content-Type calls for, or AsLabelled if there is none.
func (r *Response) Decoding() contract.Decoding {
	label := r.Header.Get("Content-Type")
	decoding := contract.SelectDecoding(label)
	// Servers add a charset to any type, so it makes text only of a type that is not known to be a file.
	subtype, isApplication := strings.CutPrefix(contract.NormalizeMediaType(label), "application/")
	if decoding == contract.AsBytes && isApplication && subtype != "octet-stream" && subtype != "pdf" && r.charset() != "" && utf8.Valid(r.Body) {
		return contract.AsText
	}
	return decoding
}

func (r *Response) charset() string {
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return parameters["charset"]
}

// Text returns the body in UTF-8, less a byte order mark. It returns false if the body is not valid in its charset.
func (r *Response) Text() ([]byte, bool) {
	charset := r.charset()
	encoding, err := htmlindex.Get(charset)
	switch name := spelling.Fold(charset); {
	// The index reads ASCII as Windows-1252, which would garble the UTF-8 that such a label usually hides.
	case name == "", strings.HasPrefix(name, "utf8"), strings.HasSuffix(name, "ascii"), err != nil && contract.IsJSON(r.Header.Get("Content-Type")):
		return bytes.TrimPrefix(r.Body, []byte("\uFEFF")), utf8.Valid(r.Body)
	case err != nil:
		return nil, false
	}
	// A decoder writes U+FFFD for what it cannot read.
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), r.Body)
	return text, err == nil && utf8.Valid(text) && !bytes.ContainsRune(text, utf8.RuneError)
}

// FileName returns the name that Content-Disposition gives the body, less any folders, or "".
func (r *Response) FileName() string {
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Disposition"))
	name := parameters["filename"]
	return name[strings.LastIndexAny(name, `/\`)+1:]
}
