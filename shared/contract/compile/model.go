package compile

import (
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/value"
)

// kin-openapi reads OpenAPI's own objects and knows their defaults. Its loader takes a contract whole:
// one quoted boolean fails it, and examples and nested schemas cost it gigabytes. So it is given one
// object at a time, cut down to a shape and with its scalars in the types that it expects.

// shape writes a node as JSON. It reports false for a node that has no such form.
type shape func(dst []byte, n *yaml.Node) ([]byte, bool)

var (
	operationShape = objectOf(map[string]shape{
		"operationId": asText, "summary": asText, "description": asText, "deprecated": asFlag, "tags": listOf(asText),
	})
	parameterShape = objectOf(map[string]shape{
		"name": asText, "in": asText, "description": asText, "style": asText,
		"required": asFlag, "deprecated": asFlag, "explode": asFlag, "allowReserved": asFlag,
	})
	encodingShape = objectOf(map[string]shape{"contentType": asText, "style": asText, "explode": asFlag})
	serversShape  = listOf(objectOf(map[string]shape{
		"url": asText, "variables": mapOf(objectOf(map[string]shape{"default": asText, "enum": listOf(asText)})),
	}))
	schemeShape = objectOf(map[string]shape{"type": asText, "in": asText, "name": asText})
	tagsShape   = listOf(objectOf(map[string]shape{"name": asText, "description": asText}))
	infoShape   = objectOf(map[string]shape{"title": asText, "description": asText, "version": asText})
)

// decode reads a node into one of kin-openapi's types. An absent node leaves it as it is.
func decode[T any](n *yaml.Node, as shape, into *T) error {
	if isNull(n) {
		return nil
	}
	data, ok := as(make([]byte, 0, 256), n)
	if !ok {
		return fmt.Errorf("line %d is not in the form that OpenAPI gives it", n.Line)
	}
	return json.Unmarshal(data, into)
}

func asText(dst []byte, n *yaml.Node) ([]byte, bool) {
	return value.AppendQuoted(dst, text(n)), isScalar(n) && !isNull(n)
}

func asFlag(dst []byte, n *yaml.Node) ([]byte, bool) {
	yes, ok := boolean(n)
	return fmt.Append(dst, yes), ok
}

// listOf takes one item alone for a list of one. It drops the items that do not fit, as objectOf and mapOf do.
func listOf(each shape) shape {
	return func(dst []byte, n *yaml.Node) ([]byte, bool) {
		all := []*yaml.Node{n}
		if isList(n) {
			all = n.Content
		}
		dst = append(dst, '[')
		for _, item := range all {
			if grown, ok := each(separate(dst), item); ok {
				dst = grown
			}
		}
		return append(dst, ']'), true
	}
}

func objectOf(fields map[string]shape) shape {
	return keyed(func(key string) shape { return fields[key] })
}

func mapOf(each shape) shape {
	return keyed(func(string) shape { return each })
}

func keyed(shapeOf func(key string) shape) shape {
	return func(dst []byte, n *yaml.Node) ([]byte, bool) {
		dst = append(dst, '{')
		for key, member := range members(n) {
			if as := shapeOf(key); as != nil {
				if grown, ok := as(append(value.AppendQuoted(separate(dst), key), ':'), member); ok {
					dst = grown
				}
			}
		}
		return append(dst, '}'), isMap(n)
	}
}

func separate(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '[' || last == '{' {
		return dst
	}
	return append(dst, ',')
}
