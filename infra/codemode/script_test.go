package main

import (
	"encoding/json"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker"
)

func TestMain(m *testing.M) {
	worker.Main()
	testscript.Main(m, map[string]func(){"codemode": main})
}

// The scripts run the command in an empty folder, with no AWS settings.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"usedev": useDev, "await": await},
	})
}

// useDev waits for the line of dev --json in a file, and points the environment at that dev.
func useDev(ts *testscript.TestScript, _ bool, args []string) {
	var dev struct {
		URL, Key, Approver string
		Env                map[string]string
	}
	for end := time.Now().Add(time.Minute); dev.URL == ""; time.Sleep(20 * time.Millisecond) {
		line, _ := os.ReadFile(ts.MkAbs(args[0])) // it may not be there yet
		if err := json.Unmarshal(line, &dev); err != nil && time.Now().After(end) {
			ts.Fatalf("dev printed %q", line)
		}
	}
	ts.Setenv("CODEMODE_URL", dev.URL)
	ts.Setenv("CODEMODE_KEY", dev.Key)
	ts.Setenv("APPROVER", dev.Approver)
	for name, value := range dev.Env {
		ts.Setenv(name, value)
	}
}

// await, given a file, a pattern and a variable, waits until the file matches and sets the variable to the pattern's group.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for end := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		content, _ := os.ReadFile(ts.MkAbs(args[0])) // it may not be there yet
		if found := regexp.MustCompile(args[1]).FindSubmatch(content); found != nil {
			ts.Setenv(args[2], string(found[1]))
			return
		}
		if time.Now().After(end) {
			ts.Fatalf("%s holds %q", args[0], content)
		}
	}
}
