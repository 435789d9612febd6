// Package valuetest writes values briefly, for tests.
package valuetest

import "github.com/codemode-lambda/codemode/shared/value"

// Parse returns the value of a JSON literal. It panics on an error.
func Parse(json string) value.Value {
	v, err := value.ParseJSON([]byte(json))
	if err != nil {
		panic(err)
	}
	return v
}
