package marshal

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/value"
	"github.com/codemode-lambda/codemode/shared/value/valuetest"
)

func randomJSON(random *rand.Rand, depth int) string {
	kind := random.IntN(4)
	if depth == 0 || kind == 0 {
		text := strings.Repeat([]string{"x", "é", "😀", `\n`, `\u0001`}[random.IntN(5)], 1<<random.IntN(8)-1)
		return []string{"null", "false", "12345.5", `"` + text + `"`}[random.IntN(4)]
	}
	parts := make([]string, random.IntN(12))
	for i := range parts {
		parts[i] = randomJSON(random, depth-1)
		if kind == 1 {
			parts[i] = fmt.Sprintf(`"k%d":%s`, i, parts[i])
		}
	}
	if kind == 1 {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return "[" + strings.Join(parts, ",") + "]"
}

// isStartOf reports whether part has whole's shape, and nothing but its first items, members and characters.
func isStartOf(part, whole value.Value) bool {
	if part.Kind() != whole.Kind() {
		return false
	}
	var items []value.Value
	for _, item := range whole.Items() {
		items = append(items, item)
	}
	for i, item := range part.Items() {
		if !isStartOf(item, items[i]) {
			return false
		}
	}
	for key, member := range part.Members() {
		if !isStartOf(member, whole.Get(key)) {
			return false
		}
	}
	start, cut := strings.CutSuffix(part.Text(), ellipsis)
	return part.Text() == whole.Text() || cut && strings.HasPrefix(whole.Text(), start)
}

func TestResultFitsAndKeepsItsShape(t *testing.T) {
	random, vm := rand.New(rand.NewPCG(3, 4)), goja.New()
	for range 300 {
		text := randomJSON(random, 3)
		v, err := vm.RunString("(" + text + ")")
		if err != nil {
			t.Fatal(err)
		}
		for _, limit := range []int{len(text), max(len(text)-1, 8), 8 + random.IntN(len(text)), 8 + random.IntN(300)} {
			result := New(vm).Result(v, limit)
			got, err := value.ParseJSON(result.JSON)
			whole := len(text) <= limit
			if err != nil || len(result.JSON) > limit || whole != (result.Cut == "") || whole != (string(result.JSON) == text) ||
				!isStartOf(got, valuetest.Parse(text)) {
				t.Fatalf("in %d bytes, %s\nbecame %s\n%s, %v", limit, text, result.JSON, result.Cut, err)
			}
		}
	}
}

func TestResultOfSharedPartsTakesBoundedWork(t *testing.T) {
	for _, double := range []string{"[a, a]", "{l: a, r: a}", "new Map([['l', a], ['r', a]])", "[a]"} {
		vm := goja.New()
		v, err := vm.RunString("let a = 1; for (let i = 0; i < 600; i++) a = " + double + "; a")
		if result := New(vm).Result(v, 10_000); err != nil || len(result.JSON) > 10_000 || result.Cut == "" {
			t.Errorf("%s: %d bytes, %q, %v", double, len(result.JSON), result.Cut, err)
		}
	}
}
