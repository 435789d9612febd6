package project

import _ "embed"

// Schema is the JSON Schema of codemode.yaml, for editors.
//
//go:embed codemode.schema.json
var Schema string
