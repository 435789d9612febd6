package contract

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Servers and the proxies before them differ in what they take a path to mean. This file gives the
// loosest meanings, so that a call is only sent when none of them is a route that it may not reach.

// maxDecodings is how many more times than once a chain of proxies is taken to decode a path.
const maxDecodings = 4

// endMarks each end a path for some server, once decoded.
const endMarks = "?#;\x00"

// decodeFully undoes what can hide a dot or a slash: further layers of escapes, backslashes,
// Unicode's compatibility forms and characters that have no width.
func decodeFully(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r == '%' || r == '\\' || r == rune(escapedSlash[0]) || r >= utf8.RuneSelf }) {
		return text
	}
	for range maxDecodings {
		before := text
		if text = unescapeLeniently(norm.NFKC.String(text)); text == before {
			break
		}
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\\', r == rune(escapedSlash[0]):
			return '/'
		case r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r):
			return -1
		default:
			return r
		}
	}, text)
}

// bare is a segment less its ";parameters", and less the spaces and closing dots that servers trim.
func bare(segment string) string {
	segment, _, _ = strings.Cut(segment, ";")
	return strings.TrimRightFunc(strings.TrimLeftFunc(segment, isBlank), func(r rune) bool { return r == '.' || isBlank(r) })
}

// isBlank includes "+", which some servers decode to a space.
func isBlank(r rune) bool { return r == '+' || unicode.IsSpace(r) }

// loosen gives the form that all spellings of a decoded path, or of a shape, share.
func loosen(path string) string { return string(appendLoose(make([]byte, 0, 128), decodeFully(path))) }

func appendLoose(dst []byte, decoded string) []byte {
	for segment := range strings.SplitSeq(foldCase(decoded), "/") {
		if segment = bare(segment); segment != "" {
			dst = append(append(dst, '/'), segment...)
		}
	}
	return dst
}

// readings gives what a decoded path may be taken for: its loose form, and those that end early, at one
// of the endMarks or before a format suffix such as ".json".
func readings(path string) (all []string) {
	add := func(reading string) {
		last := strings.LastIndexByte(reading, '/') + 1
		for _, form := range [...]string{reading, withoutSuffix(reading), reading[:last] + stem(reading[last:])} {
			if !slices.Contains(all, form) {
				all = append(all, form)
			}
		}
	}
	// A segment may vanish or split when it is loosened. It does in flat. In kept it stays one value,
	// as it does for a server that is loose in other ways only.
	flat, retained := make([]byte, 0, 128), make([]byte, 0, 128)
	for segment := range strings.FieldsFuncSeq(path, isSlash) {
		decoded := decodeFully(segment)
		for _, mark := range endMarks {
			if end := strings.IndexRune(decoded, mark); end >= 0 {
				add(string(appendLoose(flat, decoded[:end])))
				add(string(appendAsOne(retained, decoded[:end])))
			}
		}
		flat, retained = appendLoose(flat, decoded), appendAsOne(retained, decoded)
	}
	add(string(flat))
	add(string(retained))
	return all
}

func appendAsOne(dst []byte, decoded string) []byte {
	// What is left of its text still counts, since a route may have a suffix or a prefix there.
	if grown := appendLoose(dst, strings.ReplaceAll(decoded, "/", oneSegment)); len(grown) > len(dst) {
		return grown
	}
	return append(dst, "/"+oneSegment...)
}

func isSlash(r rune) bool { return r == '/' }

// stem is a segment up to its first dot, not counting one that opens it.
func stem(segment string) string {
	if dot := strings.IndexByte(segment[min(1, len(segment)):], '.'); dot >= 0 {
		return segment[:1+dot]
	}
	return segment
}

// withoutSuffix drops the last segment's last ".suffix".
func withoutSuffix(path string) string {
	if dot := strings.LastIndexByte(path, '.'); dot > strings.LastIndexByte(path, '/')+1 {
		return path[:dot]
	}
	return path
}

// foldCase goes by way of upper case, in which the dotless ı and the long ſ become I and S.
func foldCase(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

func dropControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, text)
}

// unescapeLeniently decodes %XX and IIS's %uXXXX, and leaves any other "%" as it is.
// It gives no wildcard, since a value must not pass for one.
func unescapeLeniently(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	hex := func(from, to int) (uint64, bool) {
		n, err := strconv.ParseUint(text[min(from, len(text)):min(to, len(text))], 16, 16)
		return n, err == nil && to <= len(text) && n != uint64(oneSegment[0]) && n != uint64(manySegments[0])
	}
	decoded := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] != '%' {
			decoded = append(decoded, text[i])
		} else if n, ok := hex(i+1, i+3); ok {
			decoded, i = append(decoded, byte(n)), i+2
		} else if n, ok := hex(i+2, i+6); ok && text[i+1]|0x20 == 'u' {
			decoded, i = utf8.AppendRune(decoded, rune(n)), i+5
		} else {
			decoded = append(decoded, '%')
		}
	}
	return string(decoded)
}
