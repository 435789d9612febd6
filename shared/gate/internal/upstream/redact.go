package upstream

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/codemode-lambda/codemode/shared/text"
)

// Redacted is the marker that replaces a secret in a response.
const Redacted = "[redacted]"

// redactor takes secrets out of what the API sends back. API Gateway quotes the session token when it refuses
// a signature, debugging routes return their request's headers, and a link to the next page repeats its query.
type redactor []*secretPattern

// secretPattern is one secret text, however it is escaped.
type secretPattern struct {
	prefix, text string // the text counts only after the prefix, which stays
	singleUse    bool   // a request's signature, which the API has not stored in another encoding

	once    sync.Once
	anchor  []byte // its longest run that no escaping changes, which is quick to look for
	pattern func() *regexp.Regexp
	weak    bool           // it could be part of a longer word or number, so it counts only where it stands alone
	base64  *base64Pattern // nil if it is not searched for in other encodings
}

func (r redactor) response(response *Response) {
	for _, values := range response.Header {
		for i, value := range values {
			values[i] = r.text(value)
		}
	}
	body := r.bytes(response.Body)
	response.Body, response.HasRedaction = body, !bytes.Equal(body, response.Body)
}

func (r redactor) text(text string) string { return string(r.bytes([]byte(text))) }

// bytes returns data itself if it holds no secret.
func (r redactor) bytes(data []byte) []byte {
	for _, n := range r {
		if len(data) >= len(n.text) {
			data = n.redact(data)
		}
	}
	return data
}

// error keeps secrets out of the log: net/http quotes a response that it cannot parse.
func (r redactor) error(err error) error {
	if err == nil {
		return nil
	}
	return redactedError{r.text(err.Error()), err}
}

type redactedError struct {
	text  string
	cause error
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.cause }

func (n *secretPattern) redact(data []byte) []byte {
	n.once.Do(func() {
		n.anchor = []byte(findLongestRun(n.prefix + n.text))
		n.pattern = sync.OnceValue(func() *regexp.Regexp {
			return regexp.MustCompile(anyEscaping(n.prefix) + "(" + anyEscaping(n.text) + ")")
		})
		n.weak = len(n.text) < minFragmentBytes && !looksRandom(n.text)
		if !n.weak && !n.singleUse && n.prefix == "" {
			n.base64 = newBase64Pattern(n.text)
		}
	})
	if n.base64 != nil {
		data = n.base64.redact(redactUTF16(data, n.text))
	}
	if !bytes.Contains(data, n.anchor) {
		return data
	}
	var out []byte
	done := 0
	for _, at := range n.pattern().FindAllSubmatchIndex(data, -1) {
		if !n.weak || standsAlone(data, at[0], at[1]) {
			out = append(append(out, data[done:at[2]]...), Redacted...)
			done = at[3]
		}
	}
	if out == nil {
		return data
	}
	return append(out, data[done:]...)
}

var endsInEscape = text.LazyRegexp(`(?:%(?:25)*[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|\\[nrt])$`)

func standsAlone(data []byte, start, end int) bool {
	return (end == len(data) || isEscapable(rune(data[end]))) &&
		(start == 0 || isEscapable(rune(data[start-1])) || endsInEscape().Match(data[max(0, start-8):start]))
}

// isEscapable is false for the letters and digits of ASCII, which encoders leave alone.
func isEscapable(r rune) bool {
	return (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
}

func findLongestRun(text string) (longest string) {
	for run := range strings.FieldsFuncSeq(text, isEscapable) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	return longest
}

// otherSpellings are HTML's names, and the plus that a form writes for a space or reads as one.
var otherSpellings = map[rune]string{'&': "|&amp;", '<': "|&lt;", '>': "|&gt;", '"': "|&quot;", '\'': "|&apos;", ' ': `|\+|%(?:25)*2[Bb]`, '+': "| "}

// anyEscaping returns a pattern for a text in which any character may be escaped for JSON, a URL or HTML, the first two repeatedly.
func anyEscaping(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		if !isEscapable(r) {
			pattern.WriteRune(r)
			continue
		}
		var inJSON, inURL string
		for _, unit := range utf16.AppendRune(nil, r) {
			inJSON += fmt.Sprintf(`\\+u%04x`, unit)
		}
		for _, b := range []byte(string(r)) {
			inURL += fmt.Sprintf(`%%(?:25)*%02x`, b)
		}
		fmt.Fprintf(&pattern, `(?:(?i:%s|%s|&#0*%d;|&#x0*%x;)%s|\\*%s)`, inJSON, inURL, r, r, otherSpellings[r], regexp.QuoteMeta(string(r)))
	}
	return pattern.String()
}
