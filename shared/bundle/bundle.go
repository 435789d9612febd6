// Package bundle is what the build embeds in the function: the index of each API, and what codemode.yaml says about them.
package bundle

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/policy"
)

// Bundle is the registry of a deployment's APIs. It is read-only.
type Bundle struct {
	// APIs has either one unnamed API, or one or more named ones, in the order of codemode.yaml.
	APIs  []API
	Rules policy.Rules
}

// API is one compiled contract.
type API struct {
	Name        string // "" for the only API of a deployment that names none
	Description string // from codemode.yaml; may be ""
	Index       *contract.Index
}

// New returns the bundle of one unnamed API.
func New(index *contract.Index) *Bundle { return &Bundle{APIs: []API{{Index: index}}} }

// HasNames reports whether the APIs are named.
func (b *Bundle) HasNames() bool { return b.APIs[0].Name != "" }

// Names returns the names of the APIs. The unnamed API's is "".
func (b *Bundle) Names() []string {
	names := make([]string, len(b.APIs))
	for i, api := range b.APIs {
		names[i] = api.Name
	}
	return names
}

// OperationCount counts the visible operations of all APIs.
func (b *Bundle) OperationCount() (count int) {
	for _, api := range b.APIs {
		count += api.Index.Len()
	}
	return count
}

// An encoded bundle is magic, the Manifest as one line of JSON, and then the indexes in the manifest's order.
const magic = "codemode bundle 1\n"

// Manifest is the part of a bundle that is not an index.
type Manifest struct {
	APIs  []Entry      `json:"apis"`
	Rules policy.Rules `json:"rules,omitempty"`
}

// Entry describes one API in a Manifest.
type Entry struct {
	Name        string `json:"name,omitzero"`
	Description string `json:"description,omitzero"`
	IndexBytes  int    `json:"index_bytes"`
}

// Encode joins a manifest and the indexes that its entries describe.
func Encode(manifest Manifest, indexes [][]byte) (string, error) {
	var encoded strings.Builder
	encoded.WriteString(magic)
	if err := json.MarshalWrite(&encoded, manifest); err != nil {
		return "", fmt.Errorf("encoding the bundle's manifest: %w", err)
	}
	encoded.WriteByte('\n')
	for _, index := range indexes {
		encoded.Write(index)
	}
	return encoded.String(), nil
}

var errInvalid = errors.New("the function was built without a valid index: run `codemode index` before `go build`")

// Open views what Encode returned, without copying it. It decodes the manifest and each index's header.
func Open(data string) (*Bundle, error) {
	rest, hasMagic := strings.CutPrefix(data, magic)
	line, rest, _ := strings.Cut(rest, "\n")
	var manifest Manifest
	if !hasMagic || json.Unmarshal([]byte(line), &manifest, json.RejectUnknownMembers(true)) != nil || len(manifest.APIs) == 0 {
		return nil, errInvalid
	}
	b := &Bundle{Rules: manifest.Rules}
	for _, entry := range manifest.APIs {
		if entry.IndexBytes < 0 || entry.IndexBytes > len(rest) {
			return nil, errInvalid
		}
		index, err := contract.Open(rest[:entry.IndexBytes])
		if err != nil {
			return nil, err
		}
		b.APIs, rest = append(b.APIs, API{Name: entry.Name, Description: entry.Description, Index: index}), rest[entry.IndexBytes:]
	}
	return b, nil
}
