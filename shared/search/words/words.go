// Package words turns text into the words that search compares, the same way for a contract and for a query.
package words

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Split yields the words of a text or an identifier, in lower case and without accents. Scripts that
// put no space between words yield each pair of neighbours instead, and Han its single characters too.
func Split(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		text := removeAccents(text)
		for text != "" {
			kind, end := scanRun(text)
			switch {
			case kind >= han:
				if !yieldBigrams(text[:end], kind == han, yield) {
					return
				}
			case kind != separator:
				if !yield(strings.ToLower(text[:end])) {
					return
				}
			}
			text = text[end:]
		}
	}
}

// IsUnspaced reports whether a word is one of Split's pairs or characters, and so perhaps no word at all.
func IsUnspaced(word string) bool {
	r, _ := utf8.DecodeRuneInString(word)
	return classifyRune(r) >= han
}

type class uint8

const (
	separator class = iota
	lower
	upper
	digit
	han // this class and those after it are written without spaces
	hiragana
	katakana
	otherUnspaced
)

func classifyRune(r rune) class {
	switch {
	case 'a' <= r && r <= 'z':
		return lower
	case 'A' <= r && r <= 'Z':
		return upper
	case '0' <= r && r <= '9':
		return digit
	case r < utf8.RuneSelf || !unicode.In(r, unicode.L, unicode.M, unicode.N):
		return separator
	case unicode.IsUpper(r):
		return upper
	case unicode.IsLower(r):
		return lower
	case unicode.Is(unicode.Han, r):
		return han
	case unicode.Is(unicode.Hiragana, r):
		return hiragana
	case unicode.Is(unicode.Katakana, r) || r == 'ー':
		return katakana
	case unicode.In(r, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return otherUnspaced
	default:
		return lower
	}
}

// scanRun measures the word, or the one separator, that text starts with.
func scanRun(text string) (first class, end int) {
	r, end := utf8.DecodeRuneInString(text)
	first = classifyRune(r)
	for previous := first; first != separator && end < len(text); {
		r, size := utf8.DecodeRuneInString(text[end:])
		next := classifyRune(r)
		switch {
		case next == separator, next != previous && (next >= han || previous >= han):
			return first, end
		case next == upper && previous == lower, next == upper && startsWord(text[end+size:]):
			return first, end
		}
		previous, end = next, end+size
	}
	return first, end
}

// startsWord tells the H of XMLHttp from the L of URLs, given what follows the capital.
func startsWord(rest string) bool {
	r, size := utf8.DecodeRuneInString(rest)
	after, _ := utf8.DecodeRuneInString(rest[size:])
	return classifyRune(r) == lower && (r != 's' || classifyRune(after) == lower)
}

func yieldBigrams(text string, withUnigrams bool, yield func(string) bool) bool {
	withUnigrams = withUnigrams || utf8.RuneCountInString(text) == 1
	for text != "" {
		_, first := utf8.DecodeRuneInString(text)
		_, second := utf8.DecodeRuneInString(text[first:])
		if withUnigrams && !yield(text[:first]) || second > 0 && !yield(text[:first+second]) {
			return false
		}
		text = text[first:]
	}
	return true
}

// IsASCII reports whether text has no other characters.
func IsASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// removeAccents drops the marks that people leave out when they type. Marks that make another letter
// (Cyrillic й, Japanese voicing, Indic vowels) stay.
func removeAccents(text string) string {
	if IsASCII(text) {
		return text
	}
	var plain strings.Builder
	var base rune
	for _, r := range norm.NFKD.String(text) {
		switch {
		case r == 'ß':
			plain.WriteString("ss")
		case r == 'ı':
			plain.WriteByte('i')
		case r == 'ς':
			plain.WriteRune('σ')
		case !unicode.Is(unicode.Mn, r):
			base = r
			plain.WriteRune(r)
		case !unicode.In(base, unicode.Latin, unicode.Greek, unicode.Arabic, unicode.Hebrew) && unicode.ToLower(base) != 'е':
			plain.WriteRune(r)
		}
	}
	return norm.NFC.String(plain.String())
}
