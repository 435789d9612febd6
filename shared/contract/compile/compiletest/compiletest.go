// Package compiletest compiles a contract that a test has as text.
package compiletest

import (
	"os"
	"path/filepath"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
)

// Index compiles one YAML or JSON text.
func Index(text string) (*contract.Index, error) {
	dir, err := os.MkdirTemp("", "contract")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "contract")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		return nil, err
	}
	result, err := compile.File(compile.Source{Contract: file})
	if err != nil {
		return nil, err
	}
	return contract.Open(string(result.Index))
}
