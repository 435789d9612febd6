package rank

import (
	"strings"
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/search/words"
	"github.com/codemode-lambda/codemode/shared/text/spelling"
)

// maxTokens bounds the work on one clause.
const maxTokens = 64

// token is a word of a query, with the contract's words that it may mean.
type token struct {
	sense
	text, stem       string
	plural           bool
	value            bool // quoted, or a proper name: more likely an argument than the name of an operation
	afterPunctuation bool // punctuation comes before it
	known            bool // to the contract or to the vocabulary
	meanings         []meaning
}

type meaning struct {
	term   int
	weight float32
}

func (k *token) addMeaning(term int, weight float32) {
	for i, m := range k.meanings {
		if m.term == term {
			k.meanings[i].weight = max(m.weight, weight)
			return
		}
	}
	k.meanings = append(k.meanings, meaning{term, weight})
}

func (k *token) addLinks(links reader, weight float32) {
	for links != "" {
		k.addMeaning(links.number(), weight*links.fraction())
	}
}

// resolveTokens resolves the words of a clause in this table.
func (t *Table) resolveTokens(c *corpus, lexemes []lexeme) []token {
	tokens := make([]token, 0, len(lexemes))
	for _, l := range lexemes[:min(len(lexemes), maxTokens)] {
		// German capitalises every noun.
		tokens = append(tokens, t.resolveWord(c, l.text, l.literal || l.properName && t.language != "de")...)
		tokens[len(tokens)-1].afterPunctuation = l.afterPunctuation
	}
	return t.resolvePhrases(c, tokens)
}

// lookupWord finds a word as it is written.
func (t *Table) lookupWord(c *corpus, written string) token {
	k := token{text: words.Singular(written)}
	k.plural, k.stem = k.text != written, c.stem(t.language, k.text)
	if i, ok := t.terms.find(k.text); ok {
		term := t.term(i)
		k.sense, k.known = term.sense, true
		if term.postings != "" {
			k.addMeaning(i, 1)
		}
	}
	if family, ok := t.stem(k.stem); ok {
		k.known = true
		k.addLinks(family.links, 1)
	}
	return k
}

// resolveWord finds a word, or else the word or two that were meant.
func (t *Table) resolveWord(c *corpus, written string, value bool) []token {
	k := t.lookupWord(c, written)
	k.value = value
	switch {
	case strings.Trim(written, "0123456789") == "" && !t.isProminent(k.text):
		k.role, k.meanings = stopWord, nil
	case value || k.role >= plainVerb:
	case words.IsUnspaced(written):
		k.known = k.known || utf8.RuneCountInString(written) > 1 // a pair that straddles two words is no sign of a poor match
	case t.resolveNegatedVerb(c, &k):
	case !k.known && c.isKnown(written): // a word of another API is neither a typo nor a compound here
	case !k.known:
		if correction := c.correctTypo(written); correction != "" {
			return t.replaceToken(c, k, correction)
		}
		if parts := splitCompound(k.text, t.isProminent, maxCompoundParts); parts != nil {
			return t.replaceToken(c, k, parts...)
		}
		t.addPartialMatches(&k)
	case t.language != words.English || !words.IsASCII(written):
		t.addPartialMatches(&k)
	}
	return []token{k}
}

// replaceToken gives the tokens of texts, to replace original.
func (t *Table) replaceToken(c *corpus, original token, texts ...string) (tokens []token) {
	for _, text := range texts {
		k := t.lookupWord(c, text)
		k.plural, k.value = k.plural || original.plural, original.value
		tokens = append(tokens, k)
	}
	return tokens
}

func (t *Table) lookupProminence(text string) prominence {
	if i, ok := t.terms.find(text); ok {
		return t.term(i).prominence
	}
	return incidental
}

func (t *Table) isProminent(text string) bool { return t.lookupProminence(text) >= prominent }

// resolveNegatedVerb reads "unpin" as a verb that deletes what "pin" makes.
func (t *Table) resolveNegatedVerb(c *corpus, k *token) bool {
	rest, ok := strings.CutPrefix(k.text, "un")
	if !ok || len(rest) < 3 || k.role != content || strings.HasSuffix(rest, "ed") {
		return false
	}
	done := t.lookupWord(c, rest)
	if done.role == plainVerb || len(done.meanings) == 0 {
		return false
	}
	k.sense, k.known = sense{verb, deletes}, true
	for _, m := range done.meanings {
		k.addMeaning(m.term, m.weight*weightGuess)
	}
	return true
}

// findCorrection returns the term of which the unknown word written is a misspelling, and a score that is 0 if there is none.
// Of those equally near, a word of a title or path wins.
func (t *Table) findCorrection(written string) (correction string, best float32) {
	singular := words.Singular(written)
	maxEdits := min(utf8.RuneCountInString(written)/4, 2)
	if maxEdits == 0 {
		return "", 0
	}
	for i, key := range t.terms.keys.all() {
		if len(key) < max(len(singular)-2, 3) || len(key) > len(written)+2 || key[0] != written[0] && !strings.HasSuffix(key, singular[len(singular)-2:]) {
			continue
		}
		distance := spelling.Distance(singular, key, maxEdits)
		if len(singular) < len(written) {
			distance = min(distance, spelling.Distance(written, key, maxEdits))
		} else if strings.HasSuffix(written[:len(written)-1], "s") {
			distance = min(distance, spelling.Distance(written, key+"s", maxEdits))
		}
		if distance > maxEdits {
			continue
		}
		term := t.term(i)
		score := float32(2*(3-distance)) - term.rarity/2
		if term.prominence >= prominent || term.role == plainVerb {
			score++
		} else if distance > 1 || term.role > plainVerb {
			continue
		}
		if score > best {
			correction, best = key, score
		}
	}
	return correction, best
}

// addPartialMatches adds the words that a token abbreviates, is abbreviated by, or is part of.
func (t *Table) addPartialMatches(k *token) {
	const maxGuesses = 12
	size := utf8.RuneCountInString(k.stem)
	mayBeInfix := size >= 5 && strings.Contains(string(t.terms.keys), k.stem) // one scan of all keys
	for i, key := range t.terms.keys.all() {
		if len(k.meanings) >= maxGuesses {
			return
		}
		isPrefix := key[0] == k.text[0] && (size >= 3 && strings.HasPrefix(key, k.text) || strings.HasPrefix(k.text, key) && utf8.RuneCountInString(key) >= 4)
		if (isPrefix || mayBeInfix && strings.Contains(key, k.stem)) && t.term(i).prominence >= prominent {
			k.known = true
			k.addMeaning(i, weightGuess)
		}
	}
}
