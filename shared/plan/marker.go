package plan

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Every placeholder string and number holds a marker: the preview's nonce, the write's index, and the field's.
const (
	nonceDigits, writeDigits, fieldDigits = 7, 5, 3
	maxFields                             = 1000
	// firstReadIndex takes the place of the write's index in the response to a read.
	firstReadIndex, readIndexCount = 90_000, 10_000
	// uuidInfix separates the nonce from the indexes in a UUID.
	uuidInfix = "-0000-4000-8000-0000"
	// unknownText is shown for a value that a preview made up.
	unknownText = "‹unknown›"
)

// placeholders generates and recognizes the placeholders of one preview.
type placeholders struct {
	program   *programText
	variation Variation
	// nonce keeps numbers below 2^53, and makes them too long to be real data. prefix starts each string.
	nonce, prefix string
	// choiceCounts has, for each field that the program names, the number of values that it may take.
	choiceCounts map[string]int
	// fixedChoices has the choices that only test the plan, and cannot be the ones that it is made with.
	fixedChoices map[choice]bool
	// hasUndeclared is set once a response without a schema has been generated, and isPartial once any object may lack fields.
	hasUndeclared, isPartial bool
	schemas                  map[schemaKey]*schemaView
	failureNames             map[string]bool // caches whether failureName matches
}

func newPlaceholders(seed, program string, variation Variation) *placeholders {
	sum := sha256.Sum256([]byte("placeholders " + seed))
	const consonants = "bcdfghjklmnpqrstvwxz"
	nonce, prefix := 1_000_000+binary.LittleEndian.Uint64(sum[:])%3_000_000, []byte("ref")
	letters := sum[8:12]
	if variation.isOpposite() {
		nonce, letters = 8_999_999-nonce, sum[12:17]
	}
	for _, b := range letters {
		prefix = append(prefix, consonants[int(b)%len(consonants)])
	}
	return &placeholders{
		program: parseProgram(program), variation: variation, nonce: strconv.FormatUint(nonce, 10), prefix: string(prefix),
		choiceCounts: map[string]int{}, fixedChoices: map[choice]bool{}, schemas: map[schemaKey]*schemaView{}, failureNames: map[string]bool{},
	}
}

// encodeField maps a field's index to its digits in a marker, and back. The opposite variation counts down, so that
// adding 1 to a placeholder cannot give the same neighbor in both.
func (p *placeholders) encodeField(field int) int {
	if p.variation.isOpposite() {
		return maxFields - 1 - field
	}
	return field
}

// format returns the placeholder for a field, in a form that suits its JSON Schema format.
func (p *placeholders) format(write, field int, format string) string {
	indexes := fmt.Sprintf("%0*d%0*d", writeDigits, write, fieldDigits, p.encodeField(field))
	text := p.prefix + p.nonce + indexes
	switch format {
	case "number":
		return p.nonce + indexes
	case "uuid":
		return "0" + p.nonce + uuidInfix + indexes
	case "date-time":
		if p.variation.isOpposite() {
			return "2101-02-02T01:01:01." + p.nonce + indexes + "Z"
		}
		return "2000-01-01T00:00:00." + p.nonce + indexes + "Z"
	case "email":
		return text + "@example.invalid"
	case "uri", "url":
		return "https://example.invalid/" + text
	default:
		return text
	}
}

// marker identifies a field of a write's response.
type marker struct{ write, field int }

// findMarkers yields each marker in a text, after the offset of its nonce.
func (p *placeholders) findMarkers(text string) iter.Seq2[int, marker] {
	return func(yield func(int, marker) bool) {
		for offset := 0; ; offset++ {
			gap := strings.Index(text[offset:], p.nonce)
			if gap < 0 {
				return
			}
			offset += gap
			rest := strings.TrimPrefix(text[offset+nonceDigits:], uuidInfix)
			if len(rest) < writeDigits+fieldDigits {
				continue
			}
			n, err := strconv.ParseUint(rest[:writeDigits+fieldDigits], 10, 32)
			if err == nil && !yield(offset, marker{int(n / maxFields), p.encodeField(int(n % maxFields))}) {
				return
			}
		}
	}
}

func (p *placeholders) isIn(text string) bool {
	for range p.findMarkers(text) {
		return true
	}
	return strings.Contains(text, p.prefix) || strings.Contains(text, strings.ToUpper(p.prefix))
}

var token = regexp.MustCompile(`[\w.:@+-]+`)

// maskRemains replaces each token that holds a placeholder.
func (p *placeholders) maskRemains(text string) string {
	return token.ReplaceAllStringFunc(text, func(word string) string {
		if p.isIn(word) {
			return unknownText
		}
		return word
	})
}

// longNumber matches what a program may have computed from a placeholder number.
var longNumber = regexp.MustCompile(`\d{12,}`)

func (p *placeholders) mayExplain(refusal string) bool {
	return p.isIn(refusal) ||
		p.isPartial && (strings.Contains(refusal, "undefined") || strings.Contains(refusal, "got null")) ||
		p.hasUndeclared && strings.Contains(refusal, "required") ||
		slices.ContainsFunc(longNumber.FindAllString(refusal, -1), func(digits string) bool { return !strings.Contains(p.program.source, digits) })
}
