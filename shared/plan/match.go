package plan

import (
	"encoding/json/jsontext"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// getResponse returns the body of the response to the planned write with an index, or Absent.
type getResponse func(index int) value.Value

// matches reports whether actual is this write, with each reference replaced by its field of the response.
// Parts are compared decoded and one by one, so no real value can add a segment or a parameter.
func (w *Write) matches(actual *Write, response getResponse) bool {
	want, got := w.Request, actual.Request
	if w.Operation != actual.Operation || len(w.References) == 0 && want.Path != got.Path {
		return false
	}
	m := newMatcher(w.References, response)
	return m.matchTexts(splitPath(want.Path), splitPath(got.Path)) &&
		m.matchTexts(splitQuery(want.Query), splitQuery(got.Query)) &&
		maps.EqualFunc(normalizeHeader(want), normalizeHeader(got), m.matchTexts) &&
		(len(w.References) == 0 && w.Input == actual.Input || m.matchValues(w.Input, actual.Input))
}

// normalizeNumber spells a number such as 10.0 as a program writes it back.
func normalizeNumber(v value.Value) value.Value {
	if n, err := strconv.ParseFloat(v.Text(), 64); err == nil && v.Kind() == value.Number && strings.ContainsAny(v.Text(), ".eE") {
		return value.NewNumber(jsontext.Float(n).String())
	}
	return v
}

func splitPath(path string) []string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i], _ = url.PathUnescape(segment) // the gate escaped it
	}
	return segments
}

// splitQuery returns names and values in turn.
func splitQuery(query string) (parts []string) {
	for pair := range strings.SplitSeq(query, "&") {
		name, text, hasValue := strings.Cut(pair, "=")
		parts = append(parts, unescapeQuery(name), strconv.FormatBool(hasValue)+unescapeQuery(text))
	}
	return parts
}

func unescapeQuery(text string) string {
	if decoded, err := url.QueryUnescape(text); err == nil {
		return decoded
	}
	return text
}

// normalizeHeader leaves out a multipart boundary, which follows from the body.
func normalizeHeader(request Request) map[string][]string {
	mediaType := getMediaType(request)
	if !strings.HasPrefix(mediaType, "multipart/") {
		return request.Header
	}
	header := request.Header.Clone()
	header.Set("Content-Type", mediaType)
	return header
}

func getMediaType(request Request) string {
	return contract.NormalizeMediaType(request.Header.Get("Content-Type"))
}

// matcher compares what was planned with what a program makes.
type matcher struct {
	fields  map[string]value.Value // the real values, by their placeholders
	resolve func(planned string) string
}

func newMatcher(references []Reference, response getResponse) matcher {
	if len(references) == 0 {
		return matcher{resolve: func(planned string) string { return planned }}
	}
	fields := map[string]value.Value{}
	var pairs []string
	for _, r := range references {
		field := normalizeNumber(getAt(response(r.Write), r.Path))
		fields[r.Placeholder] = field
		if isScalar(field) {
			pairs = append(pairs, r.Placeholder, field.Text())
		}
	}
	return matcher{fields, strings.NewReplacer(pairs...).Replace}
}

func (m matcher) matchTexts(planned, actual []string) bool {
	return slices.EqualFunc(planned, actual, func(a, b string) bool { return m.resolve(a) == b })
}

func (m matcher) matchValues(planned, actual value.Value) bool {
	if planned.Kind() == value.Array || planned.Kind() == value.Object {
		return planned.Kind() == actual.Kind() && maps.EqualFunc(indexChildren(planned, m.resolve), indexChildren(actual, strings.Clone), m.matchValues)
	}
	if field, isWhole := m.fields[planned.Text()]; isWhole && !isScalar(field) {
		return field == actual && (field.Kind() == value.Null || field.Kind() == value.Bool)
	}
	expected := m.resolve(planned.Text())
	if expected == planned.Text() {
		return planned == actual
	}
	// A contract may call a field a string where the API gives a number.
	return expected == actual.Text() && (planned.Kind() == actual.Kind() || isScalar(planned) && isScalar(actual))
}

// indexChildren returns an array's items by index, or an object's members by key. The order of members means nothing.
func indexChildren(v value.Value, mapKey func(string) string) map[string]value.Value {
	children := map[string]value.Value{}
	for i, item := range v.Items() {
		children[strconv.Itoa(i)] = item
	}
	for name, member := range v.Members() {
		children[mapKey(name)] = member
	}
	return children
}

// alignment pairs the writes of a second preview with those of a plan, in order.
type alignment struct {
	// indexes has, for each planned write, the index of its counterpart in the second preview, or -1.
	indexes []int
	// matchedCount is the number of the second preview's leading writes that have a counterpart.
	matchedCount int
	// nextIndex is the index after the last planned write that has a counterpart.
	nextIndex int
}

// align matches each write of other with the next planned write that it equals, until one has none.
func align(planned []Write, other *Preview) alignment {
	a := alignment{indexes: slices.Repeat([]int{-1}, len(planned))}
	response := func(index int) value.Value {
		if a.indexes[index] < 0 {
			return value.Value{}
		}
		return other.getResponseBody(a.indexes[index])
	}
	for i := 0; i < len(planned) && a.matchedCount < len(other.Writes); i++ {
		if planned[i].matches(&other.Writes[a.matchedCount], response) {
			a.indexes[i], a.nextIndex = a.matchedCount, i+1
			a.matchedCount++
		}
	}
	return a
}

// alignByPath is align for a divisible plan, whose records may come in any order. The writes to one path keep theirs.
// A write with a reference gets no counterpart.
func alignByPath(planned []Write, other *Preview) alignment {
	a, byPath := alignment{indexes: slices.Repeat([]int{-1}, len(planned))}, map[string][]int{}
	for i := range planned {
		byPath[planned[i].Request.Path] = append(byPath[planned[i].Request.Path], i)
	}
	for ; a.matchedCount < len(other.Writes); a.matchedCount++ {
		w := &other.Writes[a.matchedCount]
		candidates := byPath[w.Request.Path]
		offset := slices.IndexFunc(candidates, func(i int) bool { return len(planned[i].References) == 0 && planned[i].matches(w, nil) })
		if offset < 0 {
			break
		}
		a.indexes[candidates[offset]], a.nextIndex = a.matchedCount, max(a.nextIndex, candidates[offset]+1)
		byPath[w.Request.Path] = candidates[offset+1:]
	}
	return a
}

// listUnmatched returns the indexes below end of the planned writes that have no counterpart.
func (a alignment) listUnmatched(end int) (indexes []int) {
	for i, counterpart := range a.indexes[:end] {
		if counterpart < 0 {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
