// Package openapi holds the API's contract. Put yours here as api.yaml or api.json.
package openapi

import _ "embed"

// Example is the example API's contract.
//
//go:embed example.yaml
var Example string
