package rank

import (
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/search/words"
)

// resolvePhrases applies what the tables know of several words together, and writes abbreviations out.
func (t *Table) resolvePhrases(c *corpus, tokens []token) []token {
	t.joinParticle(tokens)
	for i := 0; i < len(tokens) && len(tokens) <= 2*maxTokens; i++ {
		if i+1 < len(tokens) && tokens[i].role < self && !words.IsUnspaced(tokens[i].text) {
			// "user group" for a contract that says "usergroup"
			if term, ok := t.terms.find(tokens[i].text + tokens[i+1].text); ok && t.term(term).prominence >= prominent {
				tokens[i].addMeaning(term, 1)
				tokens[i+1].addMeaning(term, 1)
			}
		}
		if i > 0 && tokens[i-1].text == "stop" && strings.HasSuffix(tokens[i].text, "ing") {
			// "stop following" for "unfollow"
			if undone, ok := t.stem("un" + tokens[i].stem); ok {
				tokens[i-1].addLinks(undone.links, 1/weightFamily)
			}
		}
		if k := &tokens[i]; i > 0 && k.role == generic && tokens[i-1].role == content && t.lookupProminence(k.text) == resource {
			k.role = content // "invoice item"
		}
		phrase, size := t.findLongestPhrase(tokens[i:])
		switch {
		case phrase.expansion != "":
			written := t.expandAbbreviation(c, tokens[i:i+size], phrase.expansion)
			tokens = slices.Replace(tokens, i, i+size, written...)
			i += len(written) - 1
		case size > 1:
			applyPhrase(phrase, tokens[i:i+size])
			i += size - 1
		}
	}
	return tokens
}

func (t *Table) findLongestPhrase(tokens []token) (longest stem, size int) {
	key := tokens[0].stem
	for n := 1; ; n++ {
		if phrase, ok := t.stem(key); ok {
			longest, size = phrase, n
		}
		key += " "
		if i, _ := t.stems.find(key); n == len(tokens) || i == t.stems.keys.len() || !strings.HasPrefix(t.stems.keys.at(i), key) {
			return longest, size
		}
		key += tokens[n].stem
	}
}

// expandAbbreviation gives the words that some tokens are short for. Each may still mean what those did.
func (t *Table) expandAbbreviation(c *corpus, short []token, expansion string) []token {
	long := t.replaceToken(c, short[len(short)-1], strings.Fields(expansion)...)
	for i := range long {
		long[i].value = false
		for _, k := range short {
			for _, m := range k.meanings {
				long[i].addMeaning(m.term, m.weight/float32(len(short)))
			}
		}
	}
	long[0].afterPunctuation = short[0].afterPunctuation
	return long
}

func applyPhrase(phrase stem, tokens []token) {
	for i := range tokens {
		k := &tokens[i]
		switch {
		case i == 0 && phrase.role != content:
			k.sense = phrase.sense
		case i > 0 && (phrase.role != content || k.role > self):
			k.sense = sense{role: stopWord}
		case i == 0 && k.role >= self && phrase.links != "":
			k.role = content
		}
		k.known = true
		k.addLinks(phrase.links, 1)
	}
}

// joinParticle reads "sign the user out" as "sign out the user".
func (t *Table) joinParticle(tokens []token) {
	for i := 2; i < min(len(tokens), 7); i++ {
		if tokens[i].role == preposition {
			if _, ok := t.stem(tokens[0].stem + " " + tokens[i].stem); ok && tokens[i].text != "in" && tokens[i].text != "for" {
				particle := tokens[i]
				copy(tokens[2:i+1], tokens[1:i])
				tokens[1] = particle
			}
			return
		}
	}
}
