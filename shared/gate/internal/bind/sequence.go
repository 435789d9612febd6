package bind

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// recordSeparator starts each item of a JSON text sequence (RFC 7464).
const recordSeparator = "\x1e"

// readSequence returns the items of a body that is an array, or the text of a JSON sequence.
func readSequence(input value.Value) (value.Value, error) {
	switch input.Kind() {
	case value.Array:
		return input, nil
	case value.Object:
		return value.Value{}, problem("must be an array of items, got %s", validate.FormatValue(input))
	}
	text := strings.ReplaceAll(strings.TrimPrefix(input.Text(), "\uFEFF"), recordSeparator, "\n")
	var items []value.Value
	for decoder := jsontext.NewDecoder(bytes.NewBufferString(text)); ; {
		encoded, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return value.NewArray(items...), nil
		}
		var item value.Value
		if err == nil {
			item, err = value.ParseJSON(encoded)
		}
		if err != nil {
			return value.Value{}, problem("item %d is not valid JSON: %.200s", len(items), strings.TrimPrefix(err.Error(), "jsontext: "))
		}
		items = append(items, item)
	}
}

func encodeSequence(items value.Value, mediaType string) (data []byte) {
	prefix := ""
	if strings.HasSuffix(contract.NormalizeMediaType(mediaType), "json-seq") {
		prefix = recordSeparator
	}
	for _, item := range items.Items() {
		data = append(item.AppendJSON(append(data, prefix...)), '\n')
	}
	return data
}
