package contract_test

import (
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract/compile/compiletest"
)

func TestAllowReservedKeepsReservedCharactersInAPath(t *testing.T) {
	index, err := compiletest.Index(`
openapi: 3.2.0
paths:
  /plain/{name}: {get: {}}
  /reserved/{name}: {get: {parameters: [{name: name, in: path, allowReserved: true}]}}
  /reserved/{name}:purge: {get: {x-internal: true}}`)
	if err != nil {
		t.Fatal(err)
	}
	for path, expected := range map[string]string{ // "" for a refusal
		"/plain/urn:a+b(1)":       "/plain/urn%3Aa%2Bb%281%29",
		"/reserved/urn:a+b(1)":    "/reserved/urn:a+b(1)",
		"/reserved/urn%3Aa%20%23": "/reserved/urn:a%20%23",
		"/reserved/a%2Fb":         "",
		"/reserved/a%3Apurge":     "",
	} {
		if match, err := index.Match("GET", path, ""); match.Path != expected {
			t.Errorf("%s gave %q, %v; expected %q", path, match.Path, err, expected)
		}
	}
}
