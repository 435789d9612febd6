package contract

import (
	"slices"
	"strings"
)

// Decoding is what a program makes of a response's body.
type Decoding uint8

// The decodings. AsLabelled leaves the choice to the response's own Content-Type.
const (
	AsLabelled Decoding = iota
	AsJSON
	AsText
	AsBytes
)

var textSubtypes = []string{"xml", "yaml", "javascript", "ndjson", "jsonl", "json-seq", "www-form-urlencoded", "graphql", "csv", "sql", "jwt"}

// SelectDecoding returns the decoding of a media type.
func SelectDecoding(mediaType string) Decoding {
	kind, subtype, _ := strings.Cut(NormalizeMediaType(mediaType), "/")
	suffix := strings.TrimPrefix(subtype[strings.LastIndexByte(subtype, '+')+1:], "x-")
	switch {
	case subtype == "" || kind == "*":
		return AsLabelled
	case IsJSON(mediaType):
		return AsJSON
	case kind == "text" || slices.Contains(textSubtypes, suffix):
		return AsText
	default:
		return AsBytes
	}
}

// Decoding returns what an operation's signature promises for its successful response.
func (x *Index) Decoding(op *Operation) Decoding {
	decoding := SelectDecoding(op.Response.MediaType)
	// A Swagger 2.0 download often has the media type of the whole API, and only its schema says that it is a file.
	if decoding != AsText && x.Schema(op.Response.Schema).Format == "binary" {
		return AsBytes
	}
	return decoding
}
