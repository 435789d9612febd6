package main

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/codemode-lambda/codemode/infra/realtest"
)

// testModule replaces codemode's module path in the script's copy, so that its versions never stand for real ones in the
// module cache. A module cache of the script's own would have every dependency compiled again.
// Each run has its own path, since the build cache assumes that a version's files never change.
var testModule = "github.com/codemode-lambda/install-test-" + strings.ToLower(rand.Text()[:8])

func TestAProjectOfItsOwnInstallsBuildsAndUpgrades(t *testing.T) {
	realtest.RequireProgram(t, "git")
	realtest.RequireProgram(t, "make")
	variables := []string{"MODULE=" + testModule, "GOPRIVATE=" + testModule, "GOFLAGS=-modcacherw", "AWS_EC2_METADATA_DISABLED=true"}
	for _, name := range []string{"GOMODCACHE", "GOCACHE", "GOPROXY", "GOSUMDB", "GOPATH"} {
		variables = append(variables, name+"="+readGoEnv(t, name))
	}
	variables = append(variables, "CHECKOUT="+filepath.Dir(readGoEnv(t, "GOMOD")))
	removeTestModule(t)
	t.Cleanup(func() { removeTestModule(t) })
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/install.txtar"},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, variables...), "HOME="+env.WorkDir, "GOBIN="+filepath.Join(env.WorkDir, "bin"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"usedev": useDev},
	})
}

func readGoEnv(t *testing.T, name string) string {
	t.Helper()
	output, err := exec.Command("go", "env", name).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(output))
}

// removeTestModule removes testModule's versions, downloads and git repository from the module cache.
func removeTestModule(t *testing.T) {
	t.Helper()
	cache := readGoEnv(t, "GOMODCACHE")
	paths, _ := filepath.Glob(filepath.Join(cache, testModule+"@*")) // the patterns are valid
	repositories, _ := filepath.Glob(filepath.Join(cache, "cache", "vcs", "*.info"))
	for _, infoFile := range repositories {
		if info, err := os.ReadFile(infoFile); err == nil && strings.Contains(string(info), testModule) {
			paths = append(paths, infoFile, strings.TrimSuffix(infoFile, ".info"))
		}
	}
	for _, path := range append(paths, filepath.Join(cache, "cache", "download", testModule)) {
		if err := os.RemoveAll(path); err != nil {
			t.Error(err)
		}
	}
}
