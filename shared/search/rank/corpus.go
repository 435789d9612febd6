package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/words"
)

// Source is one API's table, with the filter of the operations that may be returned.
type Source struct {
	Table *Table
	// Name is the API's name, or "". A query word that is part of it matches every operation of the API.
	Name    string
	Allowed func(contract.OperationID) bool
}

// Ref identifies an operation among several sources.
type Ref struct {
	Source int // index into the sources given to Rank
	ID     contract.OperationID
}

func (r Ref) compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Source, other.Source), cmp.Compare(r.ID, other.ID))
}

// corpus holds the statistics that the sources of one query share. Tables are compiled separately, so their scores
// are comparable only if a term has the same rarity in all of them.
type corpus struct {
	sources        []Source
	nameWords      [][]string // of each source's Name, in the singular
	operationCount int

	// Caches for the duration of the query.
	rarities    map[string]float32
	known       map[string]bool
	corrections map[string]string
	stems       map[stemKey]string
}

type stemKey struct {
	language words.Language
	word     string
}

func newCorpus(sources []Source) *corpus {
	c := &corpus{sources: sources, rarities: map[string]float32{}, known: map[string]bool{}, corrections: map[string]string{}, stems: map[stemKey]string{}}
	for _, source := range sources {
		c.operationCount += source.Table.operationCount()
		c.nameWords = append(c.nameWords, splitSingular(source.Name))
	}
	return c
}

// rarity returns the inverse document frequency, over all sources, of the term at termIndex in t.
func (c *corpus) rarity(t *Table, termIndex int) float32 {
	if len(c.sources) == 1 {
		return t.term(termIndex).rarity
	}
	text := t.terms.keys.at(termIndex)
	rarity, cached := c.rarities[text]
	if !cached {
		frequency := 0.0
		for _, source := range c.sources {
			frequency += source.Table.documentFrequency(text)
		}
		rarity = float32(inverseFrequency(frequency, c.operationCount))
		c.rarities[text] = rarity
	}
	return rarity
}

// inverseFrequency is 0 for a term of all operations, and 1 for a term of one.
func inverseFrequency(frequency float64, operationCount int) float64 {
	total := float64(operationCount + 1)
	return math.Log(total/max(frequency, 1)) / math.Log(total)
}

// documentFrequency inverts inverseFrequency for the stored rarity of text. It is 0 if no operation has the term.
func (t *Table) documentFrequency(text string) float64 {
	i, ok := t.terms.find(text)
	if !ok || t.term(i).postings == "" {
		return 0
	}
	return math.Pow(float64(t.operationCount()+1), 1-float64(t.term(i).rarity))
}

// isKnown reports whether written is a word of any source, so that no other source corrects it as a typo.
func (c *corpus) isKnown(written string) bool {
	known, cached := c.known[written]
	if !cached {
		singular := words.Singular(written)
		known = slices.ContainsFunc(c.nameWords, func(name []string) bool { return slices.Contains(name, singular) }) ||
			slices.ContainsFunc(c.sources, func(source Source) bool { return source.Table.lookupWord(c, written).known })
		c.known[written] = known
	}
	return known
}

// correctTypo returns the best correction of written in any source, or "". All sources search for that one word.
func (c *corpus) correctTypo(written string) string {
	correction, cached := c.corrections[written]
	if !cached {
		var best float32
		for _, source := range c.sources {
			if candidate, score := source.Table.findCorrection(written); score > best {
				correction, best = candidate, score
			}
		}
		c.corrections[written] = correction
	}
	return correction
}

// stem stems word once for all sources of one language.
func (c *corpus) stem(language words.Language, word string) string {
	key := stemKey{language, word}
	stem, cached := c.stems[key]
	if !cached {
		stem = language.Stem(word)
		c.stems[key] = stem
	}
	return stem
}

// findRole returns the role of text in the first source where it is not a content word.
func (c *corpus) findRole(text string) role {
	for _, source := range c.sources {
		t := source.Table
		if i, ok := t.terms.find(text); ok && t.term(i).role != content {
			return t.term(i).role
		}
	}
	return content
}

// hasProminence reports whether text has at least the prominence minimum in some source.
func (c *corpus) hasProminence(text string, minimum prominence) bool {
	return slices.ContainsFunc(c.sources, func(source Source) bool { return source.Table.lookupProminence(text) >= minimum })
}
