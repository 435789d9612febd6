package rank

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/search/words"
)

// maxLexemes bounds the work on one phrasing.
const maxLexemes = 256

// lexeme is a word of a query as written, before any table resolves it.
type lexeme struct {
	text             string
	role             role // in any of the sources
	literal          bool // quoted, or part of an email address or URL
	properName       bool // capitalised inside a lower-case sentence
	afterPunctuation bool // punctuation precedes it
	startsSentence   bool
}

func (l lexeme) isValue() bool { return l.literal || l.properName }

func (l lexeme) isVerb() bool { return !l.isValue() && (l.role == verb || l.role == plainVerb) }

// scanLexemes divides a phrasing into words.
func (c *corpus) scanLexemes(phrasing string) []lexeme {
	lexemes := make([]lexeme, 0, 8)
	quoted, afterPunctuation, fullStop := false, false, false
	cased := slices.ContainsFunc(strings.Fields(phrasing), func(chunk string) bool { return len(chunk) > 2 && !isCapitalised(chunk) })
	for chunk := range strings.FieldsSeq(phrasing) {
		quoted = quoted || len(lexemes) > 0 && strings.IndexAny(chunk, `"'“‘«`) == 0
		literal := quoted || strings.Contains(chunk, "@") || strings.Contains(chunk, "://")
		properName := cased && len(lexemes) > 0 && !afterPunctuation && isCapitalised(chunk)
		first, _ := utf8.DecodeRuneInString(chunk)
		for text := range words.Split(chunk) {
			if len(text) <= maxWordBytes && len(lexemes) < maxLexemes {
				lexemes = append(lexemes, lexeme{text, c.findRole(text), literal, properName, afterPunctuation, afterPunctuation && fullStop && unicode.IsUpper(first)})
				afterPunctuation = false
			}
		}
		bare := strings.TrimRight(chunk, ".,:!?)")
		last, _ := utf8.DecodeLastRuneInString(bare)
		quoted = quoted && !strings.ContainsRune(`"'”’»`, last)
		afterPunctuation = !quoted && len(bare) < len(chunk)
		fullStop = strings.ContainsAny(chunk[len(bare):], ".!?")
	}
	return lexemes
}

func isCapitalised(chunk string) bool {
	first, size := utf8.DecodeRuneInString(chunk)
	second, _ := utf8.DecodeRuneInString(chunk[size:])
	return unicode.IsUpper(first) && unicode.IsLower(second) && !strings.ContainsFunc(chunk[size:], unicode.IsUpper)
}

// part is one request within a phrasing. All sources score the same parts.
type part struct {
	lexemes []lexeme
	// isFurtherObject marks a verb repeated with another of its objects: "list refunds" from "list orders and refunds".
	isFurtherObject bool
}

// minClauseWords is the fewest words between commas that are a clause even without a known verb.
const minClauseWords = 4

var determiners = []string{"a", "an", "the", "all", "my", "our", "its", "their", "this", "these", "any", "each", "every"}

// splitParts divides a phrasing into its clauses, each followed by the further objects of its verb.
// It goes by punctuation and function words, since no vocabulary has every verb.
func (c *corpus) splitParts(lexemes []lexeme) (parts []part) {
	var objects []part
	start := 0
	for i := 2; i < len(lexemes); i++ {
		if i-start < 2 || !followsSeparator(lexemes[i-1], lexemes[i]) {
			continue
		}
		if offset, ok := c.findClauseStart(lexemes[i:]); ok {
			parts = append(append(parts, part{lexemes: lexemes[start:i]}), objects...)
			start, objects = i+offset, nil
			lexemes[start] = c.toInfinitive(lexemes[start])
		} else if !slices.ContainsFunc(lexemes[start:i], func(l lexeme) bool { return l.role == detail }) {
			objects = append(objects, newObjectPart(lexemes[start], cutSegment(lexemes[i:])))
		}
	}
	return append(append(parts, part{lexemes: lexemes[start:]}), objects...)
}

// newObjectPart puts the first word of a clause, if it is a verb, before a further object.
func newObjectPart(first lexeme, object []lexeme) part {
	if first.isVerb() {
		object = slices.Concat([]lexeme{first}, object)
		object[1].afterPunctuation = false
	}
	return part{lexemes: object, isFurtherObject: true}
}

// followsSeparator reports whether punctuation or a conjunction precedes l.
func followsSeparator(previous, l lexeme) bool {
	return !l.isValue() && l.role != conjunction && (l.afterPunctuation || previous.role == conjunction || previous.text == "then" || previous.text == "while")
}

// cutSegment returns the lexemes before the next punctuation or "and".
func cutSegment(lexemes []lexeme) []lexeme {
	if i := slices.IndexFunc(lexemes[1:], func(l lexeme) bool { return l.afterPunctuation || l.role == conjunction }); i >= 0 {
		return lexemes[:i+1]
	}
	return lexemes
}

// findClauseStart reports whether the lexemes after a separator begin a clause, and the offset of its first word past any adverbs.
func (c *corpus) findClauseStart(lexemes []lexeme) (offset int, ok bool) {
	offset = slices.IndexFunc(lexemes, func(l lexeme) bool { return !c.isAdverb(l.text) })
	if offset < 0 || offset+1 == len(lexemes) {
		return 0, false
	}
	first := c.toInfinitive(lexemes[offset])
	switch {
	case lexemes[0].startsSentence, first.isVerb():
		return offset, true
	case first.role == content && slices.Contains(determiners, lexemes[offset+1].text): // a verb that the vocabulary lacks
		return offset, true
	default:
		return offset, (first.role == content || first.role == question) && lexemes[0].afterPunctuation && len(cutSegment(lexemes)) >= minClauseWords
	}
}

// isAdverb reports whether text only connects clauses, as "finally" does. A word of a title or path, such as "monthly", does not.
// The length test excludes "apply", "reply" and "supply".
func (c *corpus) isAdverb(text string) bool {
	return text == "then" || text == "also" || len(text) > len("supply") && strings.HasSuffix(text, "ly") && !c.hasProminence(text, prominent)
}

// toInfinitive returns "create" for "creating". It returns l itself unless that is a verb's gerund and no source's resource.
func (c *corpus) toInfinitive(l lexeme) lexeme {
	base, ok := strings.CutSuffix(l.text, "ing")
	if !ok || len(base) < 3 || c.hasProminence(l.text, resource) {
		return l
	}
	for _, text := range []string{base, base + "e", base[:len(base)-1]} {
		infinitive := l
		infinitive.text, infinitive.role = text, c.findRole(text)
		if infinitive.isVerb() {
			return infinitive
		}
	}
	return l
}
