package sandbox

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/infra/realtest"
)

var (
	firstSeed = flag.Int("first-seed", 1, "the seed of the first generated program")
	seeds     = flag.Int("seeds", 400, "how many generated programs to compare with Node")
)

// TestGeneratedProgramsAgreeWithNode looks for faults of the engine in the kind of code that models write.
func TestGeneratedProgramsAgreeWithNode(t *testing.T) {
	generate := exec.CommandContext(t.Context(), realtest.RequireProgram(t, "node"), "testdata/generate.mjs", strconv.Itoa(*firstSeed), strconv.Itoa(*seeds))
	generate.Env, generate.Stderr = append(os.Environ(), "TZ=UTC"), os.Stderr
	output, err := generate.Output()
	if err != nil {
		t.Fatal(err)
	}
	var programs []struct {
		Seed int
		Code string
		Want json.RawMessage
	}
	if err := json.Unmarshal(output, &programs); err != nil || len(programs) != *seeds {
		t.Fatalf("got %d programs: %v", len(programs), err)
	}
	pool := newTestPool(t, testLimits())
	for _, p := range programs {
		if outcome := runFor(pool, 20*time.Second, p.Code, nil); outcome.Failure != nil || !sameJSON(outcome.Result, p.Want) {
			t.Errorf("seed %d:\n%s\ngot  %s\nwant %s", p.Seed, p.Code, show(outcome), p.Want)
		}
	}
}
