// Package realtest runs, for tests, programs that this project did not write.
package realtest

import (
	"os"
	"os/exec"
	"testing"
)

// RequireProgram returns the path of a program. It skips the test unless REAL_TESTS is set, as .ci/run sets it.
func RequireProgram(t testing.TB, program string) (path string) {
	t.Helper()
	if !enabled() {
		t.Skipf("needs %s: .ci/run installs it, and sets REAL_TESTS=1", program)
	}
	path, err := exec.LookPath(program)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func enabled() bool { return os.Getenv("REAL_TESTS") != "" }
