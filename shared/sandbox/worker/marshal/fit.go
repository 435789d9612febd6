package marshal

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf16"

	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/value"
)

const (
	ellipsis = "…"
	// minShare is the least room in which a cut value still says something.
	minShare = 32
	// maxShares is the most members that are cut side by side. An object with more is a table, whose rows are kept whole.
	maxShares    = 32
	maxCutsNamed = 6
)

// fitter writes a tree as JSON, cutting what does not fit. Lists keep their first items whole, and
// an object keeps its small members and shares the rest of the room among its large ones.
type fitter struct {
	out  []byte
	path path
	cuts []string
}

func (t *tree) fits(byteBudget int) bool { return !t.partial && t.size <= byteBudget }

func (f *fitter) fit(t *tree, byteBudget int) {
	switch {
	case t.form == 0 && t.size <= byteBudget:
		f.out = append(f.out, t.json...)
	case t.form == 0 || byteBudget < min(t.size, len(`"…"`)):
		f.out = append(f.out, "null"...)
		f.cut("is left out")
	case t.form == '"' && t.fits(byteBudget):
		f.out = value.AppendQuoted(f.out, t.text)
	case t.form == '"':
		f.text(t, byteBudget)
	default:
		f.container(t, byteBudget)
	}
}

func (f *fitter) text(t *tree, byteBudget int) {
	var quoted []byte
	quote := func(size int) int {
		quoted = value.AppendQuoted(quoted[:0], text.Prefix(t.text, size)+ellipsis)
		return len(quoted)
	}
	size := min(byteBudget-len(`"…"`), len(t.text)-1)
	if quote(size) > byteBudget { // escapes take more room than their characters
		size = sort.Search(size, func(size int) bool { return quote(size+1) > byteBudget })
		quote(size)
	}
	f.out = append(f.out, quoted...)
	f.cut(fmt.Sprintf("keeps the first %d of %d characters", len(utf16.Encode([]rune(text.Prefix(t.text, size)))), t.total))
}

func (f *fitter) container(t *tree, byteBudget int) {
	end, share := len(f.out)+byteBudget-len("]"), 0
	if !t.fits(byteBudget) {
		share = fairShare(t, byteBudget)
	}
	f.out = append(f.out, t.form)
	kept, cutsBefore := 0, len(f.cuts)
	for i := range t.children {
		child, mark := &t.children[i], len(f.out)
		f.out = appendLabel(f.out, t, i)
		left := end - len(f.out)
		if share > 0 {
			left = share
		}
		// An item is shown in part only if leaving it out would waste much of the room.
		if !child.fits(left) && share == 0 && (left < minShare || i > 0 && left < byteBudget/2) {
			f.out = f.out[:mark]
			break
		}
		pathStep := step{index: i}
		if t.form == '{' {
			pathStep = keyStep(child.key)
		}
		f.path = append(f.path, pathStep)
		f.fit(child, left)
		f.path = f.path[:len(f.path)-1]
		kept++
		if !child.fits(left) && share == 0 {
			break
		}
	}
	things := "items"
	if t.form == '{' {
		f.out, things = append(f.out, '}'), "keys"
	} else {
		f.out = append(f.out, ']')
	}
	if kept == t.total {
		return
	}
	cut := fmt.Sprintf("keeps the first %d of %d %s", kept, t.total, things)
	if t.total == unknown {
		cut = fmt.Sprintf("keeps only its first %d %s", kept, things)
	}
	f.cuts = slices.Insert(f.cuts, cutsBefore, f.path.from("result")+" "+cut) // the outer loss is the larger
}

// appendLabel appends what comes before a child: a comma, and its key in an object.
func appendLabel(out []byte, t *tree, i int) []byte {
	if i > 0 {
		out = append(out, ',')
	}
	if t.form == '{' {
		out = append(value.AppendQuoted(out, t.children[i].key), ':')
	}
	return out
}

// fairShare is the room that each child may take if all are to stay. It is 0 if the first should be kept whole instead.
func fairShare(t *tree, byteBudget int) int {
	if len(t.children) != t.total || t.form == '[' && t.total > tupleSize {
		return 0
	}
	left := byteBudget - t.size
	sizes := make([]int, len(t.children))
	for i, child := range t.children {
		left, sizes[i] = left+child.size, child.size
		if child.partial {
			sizes[i] = byteBudget
		}
	}
	slices.Sort(sizes)
	for i, size := range sizes {
		large := len(sizes) - i
		share := left / large
		if size <= share {
			left -= size
			continue
		}
		firstIsWhole := t.form == '[' && large > 1 && t.children[0].fits(byteBudget)
		if share < minShare || large > maxShares || firstIsWhole {
			break
		}
		return share
	}
	return 0
}

func (f *fitter) cut(what string) { f.cuts = append(f.cuts, f.path.from("result")+" "+what) }

func (f *fitter) report(limit int) string {
	if len(f.cuts) == 0 {
		return ""
	}
	return fmt.Sprintf("cut to fit %s: %s. Filter or summarise in the program, and return only what you need", text.FormatSize(limit), firstOf(f.cuts, "more cut"))
}

// firstOf names the first few losses, and counts the others.
func firstOf(losses []string, others string) string {
	named := strings.Join(losses[:min(len(losses), maxCutsNamed)], "; ")
	if more := len(losses) - maxCutsNamed; more > 0 {
		named += "; and " + text.FormatCount(more, others)
	}
	return named
}
