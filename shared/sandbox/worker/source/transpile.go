package source

import (
	"unicode/utf16"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"
)

// transpiled is JavaScript that esbuild made of a wrapped program.
type transpiled struct {
	from, code string
	sourceMap  []byte
	mappings   *sourcemap.Consumer // parsed when a position is first needed
}

// transpile strips types, and rewrites the syntax that goja lacks or gets wrong. An error's offset is in t.
func transpile(t *text, language api.Loader) (*transpiled, *SyntaxError) {
	from := t.wrapped()
	result := api.Transform(from, api.TransformOptions{
		Loader:         language,
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
		LegalComments:  api.LegalCommentsNone,
		LogLevel:       api.LogLevelSilent,
		Supported:      map[string]bool{"async-generator": false, "decorators": false, "using": false, "optional-chain": false},
	})
	if len(result.Errors) == 0 {
		return &transpiled{from: from, code: string(result.Code), sourceMap: result.Map}, nil
	}
	first, offset := result.Errors[0], -1
	if location := first.Location; location != nil {
		offset = lineStart(from, location.Line) + location.Column - len(opening)
	}
	return nil, &SyntaxError{first.Text, offset}
}

// original maps an offset in the JavaScript to one in the wrapped program, or to 0 in esbuild's own helpers.
func (js *transpiled) original(offset int) int {
	if js.mappings == nil {
		var err error
		if js.mappings, err = sourcemap.Parse("", js.sourceMap); err != nil {
			return 0
		}
	}
	offset = min(offset, len(js.code))
	line, start := 0, 0
	for next := range lineStarts(js.code) {
		if next > offset {
			break
		}
		line, start = line+1, next
	}
	// A source map counts columns in UTF-16 units.
	_, _, line, units, ok := js.mappings.Source(line, len(utf16.Encode([]rune(js.code[start:offset]))))
	if !ok {
		return 0
	}
	start = lineStart(js.from, line)
	for column, r := range js.from[start:] {
		if units <= 0 {
			return start + column
		}
		units -= utf16.RuneLen(r)
	}
	return len(js.from)
}
