package sample

import (
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
)

func TestTextsMatchTheirPatterns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	atoms := []string{"a", `\d`, "[A-F]", "[^/]", ".", `\.`, "é", "(b|cd)", `(?:\w+-)`, "(?i:k)"}
	counts := []string{"", "", "?", "*", "+", "{3}", "{2,5}", "{2,}"}
	g := Generator{Random: random}
	for range 2000 {
		pattern := "^"
		for range 1 + random.IntN(4) {
			pattern += atoms[random.IntN(len(atoms))] + counts[random.IntN(len(counts))]
		}
		minCount := random.IntN(12)
		// The open end leaves room for any length.
		pattern += "[0-9]*$"
		if text := g.matching(pattern, contract.Range{Min: minCount}); !regexp.MustCompile(pattern).MatchString(text) || len(text) < minCount {
			t.Fatalf("%q for %s, at least %d long", text, pattern, minCount)
		}
	}
}
