package bundle

import (
	"slices"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
)

func encodeTwoAPIs(t testing.TB) string {
	t.Helper()
	var manifest Manifest
	var indexes [][]byte
	for _, name := range []string{"orders", "billing"} {
		index := contract.Encode(&contract.Document{Info: contract.Info{Title: name}, Schemas: []*contract.Schema{{}}})
		indexes = append(indexes, index)
		manifest.APIs = append(manifest.APIs, Entry{Name: name, Description: "two\nlines", IndexBytes: len(index)})
	}
	encoded, err := Encode(manifest, indexes)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestEachAPIKeepsItsIndex(t *testing.T) {
	b, err := Open(encodeTwoAPIs(t))
	if err != nil || !slices.Equal(b.Names(), []string{"orders", "billing"}) {
		t.Fatalf("got %+v, %v", b, err)
	}
	for _, api := range b.APIs {
		if api.Index.Info().Title != api.Name || api.Description != "two\nlines" {
			t.Errorf("%+v has the index of %s", api, api.Index.Info().Title)
		}
	}
}

func TestATruncatedBundleIsRefused(t *testing.T) {
	encoded := encodeTwoAPIs(t)
	for length := range len(encoded) {
		if _, err := Open(encoded[:length]); err == nil {
			t.Errorf("%d of %d bytes were opened", length, len(encoded))
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(encodeTwoAPIs(f))
	f.Fuzz(func(t *testing.T, data string) {
		if b, err := Open(data); err == nil && len(b.APIs) == 0 {
			t.Error("a bundle without APIs was opened")
		}
	})
}
