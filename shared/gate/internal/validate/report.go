package validate

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/text/spelling"
	"github.com/codemode-lambda/codemode/shared/value"
)

// The bounds on a message. Past maxExplained bytes the remaining fields are only named.
const (
	maxProblems  = 100
	maxExplained = 2500
	maxMessage   = 4000
	maxList      = 300 // a list of names or values
	maxShown     = 60  // one name or value
	maxPath      = 200
)

// messageSteps is what a walk is charged for each fault, so that a million of them end it early.
const messageSteps = 256

// Report collects what is wrong with a call, one problem for each field. The zero Report is empty.
type Report struct {
	problems []problem
	overflow bool
}

type problem struct {
	field   string // where, less the positions in arrays: the items of a list share one line
	where   string
	what    string
	last    string // the latest item with this problem
	repeats int
}

// Add notes a problem, unless one is already known there.
func (r *Report) Add(where, what string) { r.add(where, where, func() string { return what }) }

// AddFunc is Add for a message that is worth writing only if it will be shown.
func (r *Report) AddFunc(where string, what func() string) { r.add(where, where, what) }

func (r *Report) add(field, where string, what func() string) {
	field, where = shorten(field), shorten(where)
	for i := range r.problems {
		if p := &r.problems[i]; p.field == field {
			if where != p.where && where != p.last {
				p.last = where
				p.repeats++
			}
			return
		}
	}
	if len(r.problems) == maxProblems {
		r.overflow = true
		return
	}
	r.problems = append(r.problems, problem{field: field, where: where, what: what()})
}

// Merge adds another report's problems.
func (r *Report) Merge(other *Report) {
	for _, p := range other.problems {
		r.add(p.field, p.where, func() string { return p.what })
	}
	r.overflow = r.overflow || other.overflow
}

// IsEmpty reports whether nothing is wrong.
func (r *Report) IsEmpty() bool { return len(r.problems) == 0 }

// IsFull reports whether further problems would go unnamed.
func (r *Report) IsFull() bool { return r.overflow }

// Err gives the problems, one to a line, or nil.
func (r *Report) Err() error {
	if r.IsEmpty() {
		return nil
	}
	var lines, rest []string
	size := 0
	for _, p := range r.problems {
		if size > maxExplained {
			rest = append(rest, p.where)
			continue
		}
		line := p.where + " " + p.what
		if p.repeats > 0 {
			line += " (" + p.field + " is wrong in later items too)"
		}
		lines, size = append(lines, line), size+len(line)
	}
	if len(rest) > 0 {
		lines = append(lines, "also wrong: "+list(rest, maxMessage-size))
	}
	if r.overflow {
		lines = append(lines, "and more besides")
	}
	return errors.New(strings.Join(lines, "\n"))
}

// fail reports a problem with the current value, and gives false.
func (w *traversal) fail(what func() string) bool {
	if w.report == nil || w.spent() {
		return false
	}
	w.steps -= messageSteps * (1 + len(w.path)/4)
	field, where := w.name, w.name
	for _, at := range w.path {
		if at.index < 0 {
			field, where = Path(field, at.key), Path(where, at.key)
		} else {
			field, where = field+"[]", where+"["+strconv.Itoa(at.index)+"]"
		}
	}
	w.report.add(field, where, what)
	if w.report.IsFull() {
		w.steps = -1
	}
	return false
}

// failAt is fail for a member of the current value.
func (w *traversal) failAt(key string, what func() string) bool {
	w.path = append(w.path, step{key: key, index: -1})
	w.fail(what)
	w.path = w.path[:len(w.path)-1]
	return false
}

// shorten drops the middle of a very long path.
func shorten(path string) string {
	if len(path) <= maxPath {
		return path
	}
	return strings.ToValidUTF8(path[:maxPath/2]+"…"+path[len(path)-maxPath/2:], "")
}

// Path names a member of parent in a message.
func Path(parent, key string) string {
	if key == "" || len(key) > maxShown || !utf8.ValidString(key) || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r == '"' }) {
		return parent + "[" + Quote(key) + "]"
	}
	return parent + "." + key
}

// Quote gives the start of a text, quoted, for a message.
func Quote(s string) string { return string(value.AppendQuoted(nil, text.Truncate(s, maxShown))) }

// FormatValue gives a value, or says briefly what it is, for a message.
func FormatValue(v value.Value) string {
	switch kind := v.Kind(); {
	case kind == value.String:
		return Quote(v.Text())
	case kind == value.Bytes:
		return "bytes"
	case !isContainer(v) || len(v.Encoded()) <= 2*maxShown:
		return text.Truncate(v.String(), maxShown)
	default:
		return "an " + kind.String()
	}
}

// list joins as many items as fit in size bytes, and counts the rest.
func list(items []string, size int) string {
	shown := 0
	for ; shown < len(items) && (shown == 0 || len(items[shown]) <= size); shown++ {
		size -= len(items[shown]) + len(", ")
	}
	text := strings.Join(items[:shown], ", ")
	if shown < len(items) {
		text += fmt.Sprintf(" and %d more", len(items)-shown)
	}
	return text
}

// Hint ends the message for an unknown name: with the one that was meant, or else with all of them.
func Hint(name, plural string, known []string) string {
	if suggestion, ok := spelling.FindNearest(text.Truncate(name, 2*maxShown), known); ok {
		return "; did you mean " + Quote(suggestion) + "?"
	}
	if len(known) == 0 {
		return "; there are no " + plural
	}
	all := "the " + plural + " are " + list(known, maxList)
	if suggestion, ok := guess(name, known); ok {
		return "; did you mean " + Quote(suggestion) + "? If not, " + all
	}
	return "; " + all
}

// guess is bolder than spelling.Nearest, for a word that is known to be wrong: it also takes the
// candidate that holds the word or is held by it, as "open" is by "opened".
func guess(word string, candidates []string) (suggestion string, ok bool) {
	word = text.Truncate(word, 2*maxShown)
	if suggestion, ok = spelling.FindNearest(word, candidates); ok {
		return suggestion, true
	}
	word = spelling.Fold(word)
	best := 0
	for _, candidate := range candidates {
		short, long := spelling.Fold(candidate), word
		if len(short) > len(long) {
			short, long = long, short
		}
		if len(short) >= 3 && (strings.Contains(long, short) || spelling.Distance(short, long, 1) <= 1) {
			if share := 100 * len(short) / len(long); share > best {
				suggestion, best = candidate, share
			}
		}
	}
	return suggestion, best > 0
}
