package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
)

// Language is the two-letter code of the language that a contract's Latin words are read in.
type Language string

// English is the language of a contract that shows no sign of another.
const English Language = "en"

// Singular undoes an English plural, which identifiers use in contracts of any language.
// It is gentler than Stem, which would make one word of "setting" and "set".
func Singular(word string) string {
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(word, suffix) }
	switch {
	case len(word) < 3 || !hasSuffix("s") || hasSuffix("ss") || hasSuffix("ias") || len(word) > 4 && (hasSuffix("us") || hasSuffix("is")):
		return word
	case len(word) > 4 && hasSuffix("ies"):
		return word[:len(word)-3] + "y"
	case hasSuffix("sses") || hasSuffix("ches") && !hasSuffix("caches") || hasSuffix("shes") || hasSuffix("xes") || hasSuffix("tuses") || hasSuffix("iases"):
		return word[:len(word)-2]
	default:
		return word[:len(word)-1]
	}
}

// Stem gives what the forms of a word have in common.
func (l Language) Stem(word string) string {
	env := snowballstem.NewEnv(word)
	switch r, _ := utf8.DecodeRuneInString(word); {
	case unicode.Is(unicode.Cyrillic, r):
		russian.Stem(env)
	case unicode.Is(unicode.Arabic, r):
		arabic.Stem(env)
	case r >= utf8.RuneSelf:
	case l == "de":
		german.Stem(env)
	case l == "es":
		spanish.Stem(env)
	case l == "fr":
		french.Stem(env)
	case l == "it":
		italian.Stem(env)
	case l == "nl":
		dutch.Stem(env)
	case l == "pt":
		portuguese.Stem(env)
	default:
		english.Stem(env)
	}
	return env.Current()
}
