package contract

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxPathBytes is the length of the longest path that is matched. Common servers stop there too.
const MaxPathBytes = 8192

// maxMarkedSegments bounds the segments that have one of the endMarks, and so a path's readings.
const maxMarkedSegments = 6

// ErrNoRoute says that no visible operation has the method and path. A hidden one gives the same error.
var ErrNoRoute = errors.New("no such operation")

// PathError is a path that no contract allows, or a value in it that is surely a mistake.
type PathError struct{ Reason string }

func (e *PathError) Error() string { return e.Reason }

func pathError(format string, args ...any) error { return &PathError{fmt.Sprintf(format, args...)} }

// Match is a call's operation, and the path to send.
type Match struct {
	Operation *Operation
	Path      string // escaped, and rebuilt from the template and the values; relative to the base path
	Params    []PathValue
	// Alternatives are the other operations of the very same route: their keys differ only in a
	// "#fragment" or in the names of parameters. All have one Rule, and a call may be valid for any of them.
	Alternatives []Match
}

// PathValue is a path parameter's decoded value.
type PathValue struct{ Name, Value string }

// Match finds the operation for a method in upper case and a path, escaped or not, that is relative
// to the base path. rawQuery, the whole query that will be sent, chooses among keys that have a "?".
// The error is ErrNoRoute or a *PathError.
func (x *Index) Match(method, path, rawQuery string) (Match, error) {
	decoded, written, err := decodePath(path)
	if err != nil {
		return Match{}, err
	}
	a := &attempt{method: method, path: written, decoded: decoded, written: written, readings: readings(decoded), rawQuery: rawQuery}
	if written != decoded {
		a.readings = append(a.readings, readings(written)...)
	}
	nearby := x.nearby(a.readings)
	chosen := a.choose(nearby, written)
	if written != decoded {
		// A name such as shelves/1 may have gone through encodeURIComponent whole.
		a.whenDecoded = a.choose(nearby, decoded)
		if chosen == nil {
			chosen, a.path = a.whenDecoded, decoded
		}
	}
	if chosen == nil || slices.ContainsFunc(chosen, func(r *route) bool { return r.hidden }) {
		return Match{}, explainNoRoute(written)
	}
	match, err := x.fill(chosen[0], a)
	if err != nil {
		return Match{}, err
	}
	if x.shadowed(a, chosen[0], nearby) {
		return Match{}, explainNoRoute(written)
	}
	if err := a.checkCuts(match.Operation, chosen[0], nearby); err != nil {
		return Match{}, err
	}
	for _, r := range chosen[1:] {
		if alternative, err := x.fill(r, a); err == nil {
			match.Alternatives = append(match.Alternatives, alternative)
		}
	}
	return match, nil
}

// decodePath gives a path decoded, and the same with escapedSlash for each slash that was written %2F.
func decodePath(path string) (decoded, written string, err error) {
	if len(path) > MaxPathBytes {
		return "", "", pathError("the path is longer than %d bytes", MaxPathBytes)
	}
	if !strings.HasPrefix(path, "/") {
		path = "/" + path
	}
	if decoded, err = url.PathUnescape(path); err != nil {
		return "", "", pathError(`the path has a "%%" that starts no escape: put values through encodeURIComponent`)
	}
	if !utf8.ValidString(decoded) || strings.ContainsFunc(decoded, unicode.IsControl) {
		return "", "", pathError("the path has a control character, or bytes that are not UTF-8")
	}
	written, _ = url.PathUnescape(strings.ReplaceAll(strings.ReplaceAll(path, "%2F", escapedSlash), "%2f", escapedSlash))
	return decoded, written, checkSegments(decoded)
}

func checkSegments(path string) error {
	marked := 0
	for segment := range strings.SplitSeq(decodeFully(path), "/") {
		if isDots(segment) {
			return pathError(`the path has a dot segment ("." or "..")`)
		}
		if strings.ContainsAny(segment, endMarks) {
			marked++
		}
	}
	if marked > maxMarkedSegments {
		return pathError(`more than %d of the path's segments have a "?", "#" or ";"`, maxMarkedSegments)
	}
	return nil
}

// isDots reports whether a segment is only dots once a server has cut or trimmed what it may.
func isDots(segment string) bool {
	if end := strings.IndexAny(segment, endMarks); end >= 0 {
		segment = segment[:end]
	}
	return strings.Contains(segment, ".") && bare(segment) == ""
}

// explainNoRoute goes by the path alone, so that it says nothing of what is hidden.
func explainNoRoute(path string) error {
	switch {
	case strings.Contains(path, "//"):
		return pathError(`the path has an empty segment ("//"): is a value missing?`)
	case len(path) > 1 && strings.HasSuffix(path, "/"):
		return pathError(`the path ends in an empty segment: fill in the value, or drop the last "/"`)
	default:
		return ErrNoRoute
	}
}
