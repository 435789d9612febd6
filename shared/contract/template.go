package contract

import (
	"math"
	"slices"
	"strings"
)

// In a shape, these stand where the parameters are. No path that is matched has control characters.
const (
	oneSegment   = "\x01"
	manySegments = "\x02"
	wildcards    = oneSegment + manySegments
)

// escapedSlash stands in a decoded path for a slash that was written %2F, and so parts no segments.
const escapedSlash = "\x03"

// template is a parsed path key.
type template struct {
	shape      string   // the decoded path, with a wildcard for each parameter
	names      []string // the parameters' names
	spans      []span   // where each parameter is in shape: one wildcard, or all of its Segments
	conditions []Condition
}

// Condition is a "?name=value" of a path key. An empty Value stands for any.
type Condition struct{ Name, Value string }

// parseTemplate reads a path key in which {name+} marks a parameter of several segments, and
// {name=shelves/*} one that has Segments.
// A brace without its fellow is text.
func parseTemplate(source string) (t template) {
	path, query, _ := strings.Cut(source, "?")
	var shape strings.Builder
	for {
		before, rest, _ := strings.Cut(path, "{")
		name, after, closed := strings.Cut(rest, "}")
		if !closed {
			break
		}
		wildcard := oneSegment
		if name, closed = strings.CutSuffix(name, "+"); closed {
			wildcard = manySegments
		}
		name, segments, hasSegments := strings.Cut(name, "=")
		if hasSegments {
			wildcard = globs.Replace(dropControls(segments))
		}
		shape.WriteString(dropControls(unescapeLeniently(before)) + wildcard)
		t.names, t.spans, path = append(t.names, name), append(t.spans, span{shape.Len() - len(wildcard), shape.Len()}), after
	}
	t.shape = shape.String() + dropControls(unescapeLeniently(path))
	for _, pair := range queryPairs(query, "&") {
		if strings.HasPrefix(pair.Value, "{") {
			pair.Value = ""
		}
		t.conditions = append(t.conditions, pair)
	}
	return t
}

var globs = strings.NewReplacer("**", manySegments, "*", oneSegment)

// locate gives where each parameter's value lies in a path, or nil if the path does not match.
func (t template) locate(path string) (values []span) {
	usedSpans, ok := bind(t.shape, path)
	if !ok {
		return nil
	}
	inPath := func(inShape int) int {
		at := inShape
		for _, by := range usedSpans[:strings.Count(t.shape[:inShape], oneSegment)+strings.Count(t.shape[:inShape], manySegments)] {
			at += by.end - by.start - 1
		}
		return at
	}
	for _, current := range t.spans {
		values = append(values, span{inPath(current.start), inPath(current.end)})
	}
	return values
}

func queryPairs(query, separators string) (pairs []Condition) {
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		name, value, _ := strings.Cut(strings.ReplaceAll(pair, "+", " "), "=")
		pairs = append(pairs, Condition{unescapeLeniently(name), unescapeLeniently(value)})
	}
	return pairs
}

// Names gives the parameters in the route's path, in order.
func (r Route) Names() []string { return parseTemplate(r.Path).names }

// Conditions gives what the route's key asks of the query.
func (r Route) Conditions() []Condition { return parseTemplate(r.Path).conditions }

// Identity is the same for routes that a server may be unable to tell apart: those that differ only
// in the names of parameters, in letter case or in a closing slash.
func (r Route) Identity() string {
	t := parseTemplate(r.Path)
	parts := []string{}
	for _, condition := range t.conditions {
		parts = append(parts, foldCase(condition.Name+"="+condition.Value))
	}
	slices.Sort(parts)
	return r.Method + " " + strings.TrimRight(foldCase(t.shape), "/") + "?" + strings.Join(parts, "&")
}

// MarkedPath is the operation's path with each parameter of several segments written {name+} or {name=shelves/*}.
func (op *Operation) MarkedPath() string {
	path := op.Path
	for _, p := range op.Parameters {
		if p.In == InPath && p.Segments != "" {
			path = strings.NewReplacer("{"+p.Name+"}", "{"+p.Name+"="+p.Segments+"}", "{"+p.Name+"+}", "{"+p.Name+"="+p.Segments+"}").Replace(path)
		} else if p.In == InPath && p.MultiSegment {
			path = strings.ReplaceAll(path, "{"+p.Name+"}", "{"+p.Name+"+}")
		}
	}
	return path
}

// key files the template under what every loose spelling of its paths has in common.
// It ends at the first parameter of several segments.
func (t template) key() string {
	var key strings.Builder
	for _, segment := range segments(loosen(t.shape)) {
		switch {
		case strings.Contains(segment, manySegments):
			return key.String() + manySegments
		case strings.Contains(segment, oneSegment):
			key.WriteString(oneSegment + "/")
		default:
			key.WriteString(stem(segment) + "/")
		}
	}
	return key.String()
}

// segments gives those of a path that are not empty.
func segments(path string) []string { return strings.FieldsFunc(path, isSlash) }

// precedence orders templates that match one path: from the left, text comes before a partial
// segment, that before a parameter, and that before one of several segments.
func (t template) precedence() []int {
	var ranks []int
	for segment := range strings.SplitSeq(t.shape, "/") {
		rank := 2 * (len(segment) - strings.Count(segment, oneSegment) - strings.Count(segment, manySegments))
		switch {
		case !strings.ContainsAny(segment, wildcards):
			rank = math.MaxInt
		case !strings.Contains(segment, manySegments):
			rank++
		}
		ranks = append(ranks, rank)
	}
	ranks = append(ranks, -1, len(t.conditions))
	for _, condition := range t.conditions {
		ranks[len(ranks)-1] += min(len(condition.Value), 1)
	}
	return ranks
}

// span is where a parameter's value lies in a path.
type span struct{ start, end int }

// bind matches a decoded path to a shape. Each wildcard takes as much as it can, and at least a byte.
// The time is at most the shape's length times the path's.
func bind(shape, path string) (values []span, ok bool) {
	b := binder{shape: shape, path: path}
	if !b.match(0, 0, 0) {
		return nil, false
	}
	slices.Reverse(b.values)
	return b.values, true
}

func fits(shape, path string) bool {
	_, ok := bind(shape, path)
	return ok
}

type binder struct {
	shape, path string
	values      []span
	// limits holds, for each wildcard that has failed, where it started. It is only ever tried again
	// further to the left, and need not then try the same ends.
	limits []int
}

// match reports whether shape[s:], whose first wildcard is the nth, matches path[p:].
func (b *binder) match(s, p, n int) bool {
	text := strings.IndexAny(b.shape[s:], wildcards)
	if text < 0 {
		return b.shape[s:] == b.path[p:]
	}
	if !strings.HasPrefix(b.path[p:], b.shape[s:s+text]) {
		return false
	}
	s, p = s+text, p+text
	limit := len(b.path)
	if n < len(b.limits) {
		limit = max(b.limits[n], p)
	}
	if b.shape[s] == oneSegment[0] {
		// A template can be matched as a path too, and then only like takes like.
		if stop := strings.IndexAny(b.path[p:limit], "/"+manySegments); stop >= 0 {
			limit = p + stop
		}
	}
	for end := limit; end > p; end-- {
		if b.match(s+1, end, n+1) {
			b.values = append(b.values, span{p, end})
			return true
		}
	}
	for len(b.limits) <= n {
		b.limits = append(b.limits, len(b.path))
	}
	b.limits[n] = p
	return false
}

// CheckTemplate says why no path could match a path key, if none could.
func CheckTemplate(key string) error {
	path, _, _ := strings.Cut(key, "?")
	if strings.Contains(strings.ToUpper(path), "%2F") {
		return pathError("the path has an escaped slash")
	}
	sample := strings.ReplaceAll(strings.ReplaceAll(parseTemplate(path).shape, oneSegment, "x"), manySegments, "x")
	_, _, err := decodePath(string(appendEscaped(nil, sample, unescapedInText)))
	return err
}
