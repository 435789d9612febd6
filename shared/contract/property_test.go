package contract

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func repeat(random *rand.Rand, minCount, maxCount int, part func() string) (text string) {
	for range minCount + random.IntN(maxCount-minCount+1) {
		text += part()
	}
	return text
}

func shapeRegexp(shape string) *regexp.Regexp {
	return regexp.MustCompile("^" + strings.NewReplacer(oneSegment, "([^/]+)", manySegments, "(.+)").Replace(regexp.QuoteMeta(shape)) + "$")
}

func TestBindAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 400 {
		shape := repeat(random, 1, 6, func() string { return pick(random, "a", "/", ".", oneSegment, oneSegment, manySegments) })
		reference := shapeRegexp(shape)
		for range 100 {
			path := repeat(random, 0, 10, func() string { return pick(random, "a", "a", "/", ".") })
			values, ok := bind(shape, path)
			got := []int{0, len(path)}
			for _, at := range values {
				got = append(got, at.start, at.end)
			}
			if want := reference.FindStringSubmatchIndex(path); ok != (want != nil) || ok && !slices.Equal(got, want) {
				t.Fatalf("%q on %q: got %v, %v, want %v", shape, path, got, ok, want)
			}
		}
	}
}

// Plain backtracking would not finish this.
func TestBindOnManyWildcards(t *testing.T) {
	for _, wildcard := range []string{oneSegment, manySegments} {
		if fits(strings.Repeat(wildcard+"a", 12)+"b", strings.Repeat("a", MaxPathBytes)) {
			t.Error("matched without the b")
		}
	}
}

// randomRoutes gives routes of distinct identities, made of so few words that they overlap.
func randomRoutes(random *rand.Rand, hiddenShare int) (lines []string) {
	seen := map[string]bool{}
	for range 12 {
		n := 0
		route := Route{pick(random, "GET", "GET", "POST"), repeat(random, 1, 3, func() string {
			n++
			return "/" + strings.ReplaceAll(pick(random, "ask", "ask", "kit", "kit", "Sky", "{p}", "{p}", "{p}.json", "{p+}"), "{p", fmt.Sprint("{p", n))
		})}
		if !seen[route.Identity()] && strings.Count(route.Path, "+") < 2 {
			seen[route.Identity()] = true
			lines = append(lines, route.String()+map[bool]string{true: " hidden"}[random.IntN(100) < hiddenShare])
		}
	}
	return lines
}

var placeholders = regexp.MustCompile(`\{[^}]*\}`)

func TestValidCallsMatchTheirOwnOperation(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 300 {
		lines := randomRoutes(random, 0)
		index := indexOf(t, lines...)
		for id := range OperationID(index.Len()) {
			route := index.Route(id)
			var values []string
			written := placeholders.ReplaceAllStringFunc(route.Path, func(name string) string {
				value := "x" + repeat(random, 0, 4, func() string {
					return pick(random, "é", " ", "%", "+", "&", "=", ";", "'", ":", "😀", "0", "-")
				}) + "y"
				if strings.Contains(name, "+") {
					value += "/1/2/3"
				}
				values = append(values, value)
				return strings.ReplaceAll(url.PathEscape(value), "%2F", "/")
			})
			match, err := index.Match(route.Method, written, "")
			if err != nil {
				t.Fatalf("%q: %s: %v", lines, written, err)
			}
			sent, _ := url.PathUnescape(match.Path)
			if expected, _ := url.PathUnescape(written); sent != expected {
				t.Fatalf("%s was sent as %s", written, match.Path)
			}
			if strings.Contains(route.Path+match.Operation.Path, "+") {
				continue // a parameter of several segments makes paths that two templates have an equal claim to
			}
			got := []string(nil)
			for _, p := range match.Params {
				got = append(got, p.Value)
			}
			if match.Operation.ID != id || !slices.Equal(got, values) {
				t.Fatalf("%q: %s went to %s with %q", lines, written, match.Operation, got)
			}
		}
	}
}

// rewrites are what servers do to a path before they route it, written apart from the code that guards against them.
var rewrites = []func(string) string{
	func(p string) string { decoded, _ := url.PathUnescape(p); return decoded },
	func(p string) string { p, _, _ = strings.Cut(p, "?"); p, _, _ = strings.Cut(p, "#"); return p },
	func(p string) string { return strings.ReplaceAll(p, `\`, "/") },
	func(p string) string { return matrixParameters.ReplaceAllString(p, "") },
	func(p string) string { return path.Clean("/" + p) },
	func(p string) string { return strings.TrimRight(p, ". ") },
	func(p string) string { return strings.TrimSuffix(p, ".xml") },
}

var matrixParameters = regexp.MustCompile(`;[^/]*`)

func respell(random *rand.Rand, word string) string {
	switch random.IntN(8) {
	case 0:
		return strings.ToUpper(word)
	case 1:
		return fmt.Sprintf(pick(random, "%%%02x%s", "%%25%02x%s"), word[0], word[1:])
	case 2, 3:
		return word + pick(random, ";a", "%253F", "%252Fa", "%5Ca", "%3Ba", ".", "%20", ".xml", "%3F", "%23a", "/", "/.", "/a/..", "%2F", "%5C", "%252F", "/a/%252e%252e")
	default:
		return word
	}
}

// assertSafe fails if some server would take a matched call for a hidden route. It would not where the
// hidden route is more general than the matched one, as /vault/{key} is than /vault/status.
func assertSafe(t *testing.T, lines []string, match Match) {
	own := strings.ToLower(parseTemplate(match.Operation.Path).shape)
	for _, line := range lines {
		words := strings.Fields(line)
		if words[len(words)-1] != "hidden" || words[0] != match.Operation.Method || strings.Contains(words[1], "?") {
			continue
		}
		shape := strings.ToLower(parseTemplate(words[1]).shape)
		if fits(shape, own) || fits(shape, strings.TrimSuffix(own, ".json")) {
			continue
		}
		for server := range 1 << len(rewrites) {
			routed, _ := url.PathUnescape(match.Path)
			for i, rewrite := range rewrites {
				if server&(1<<i) != 0 {
					routed = rewrite(routed)
				}
			}
			if fits(shape, strings.ToLower(routed)) {
				t.Fatalf("%s, matched as %s, reaches %s as %s", match.Path, match.Operation, line, routed)
			}
		}
	}
}

func TestNoSpellingReachesAHiddenRoute(t *testing.T) {
	random, matched := rand.New(rand.NewPCG(3, 3)), 0
	for range 100 {
		lines := randomRoutes(random, 40)
		index := indexOf(t, lines...)
		for range 60 {
			written := repeat(random, 1, 4, func() string { return "/" + respell(random, pick(random, "ask", "kit", "Sky", "x", "x.json")) })
			if match, err := index.Match("GET", written, ""); err == nil {
				matched++
				assertSafe(t, lines, match)
			}
		}
	}
	if matched < 300 {
		t.Errorf("only %d paths matched, which proves little", matched)
	}
}

func FuzzMatch(f *testing.F) {
	index := indexOf(f, sampleRoutes...)
	for _, seed := range []string{"/notes/1", "/notes/kiosks;a", "/tree/a%2Fb/meta", "/users/a.json", "/find(name='a')", "/v1/notes/%252e", "https://api.example/v1/a"} {
		f.Add(seed, "mode=list")
	}
	f.Fuzz(func(t *testing.T, target, query string) {
		written, _ := index.MakeRelative(target)
		match, err := index.Match("GET", written, query)
		if err != nil {
			return
		}
		assertSafe(t, sampleRoutes, match)
		if sent, err := url.Parse("https://api.example" + match.Path); err != nil || sent.EscapedPath() != match.Path || sent.Host != "api.example" {
			t.Fatalf("%q is not a path as it stands", match.Path)
		}
		again, err := index.Match("GET", match.Path, query)
		if len(match.Path) <= MaxPathBytes && (err != nil || again.Operation != match.Operation || again.Path != match.Path) {
			t.Fatalf("%q was rebuilt as %q, which gives %v, %v", written, match.Path, again, err)
		}
	})
}
