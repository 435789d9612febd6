package rank

import (
	_ "embed"
	"maps"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/search/words"
)

//go:embed vocabulary.txt
var vocabularyText string

// role is the part that a word plays in a phrase.
type role uint8

const (
	content   role = iota
	generic        // says little: "details"
	verb           // a verb with a meaning of its own: "cancel"
	plainVerb      // says only what kind of operation: "delete"
	self           // "my"; this role and those after it are not searched for
	stopWord
	preposition // ends a noun phrase: "of"
	detail      // starts the particulars: "named"
	conjunction
	question
)

// kind is what an operation does, and what a query requests.
type kind uint8

const (
	unknown kind = iota
	gets
	lists
	searches
	creates
	updates
	deletes
	acts
	kinds
)

// sense is what the vocabulary knows of a word.
type sense struct {
	role role
	kind kind
}

// relation says that a query with one phrase may mean another.
type relation struct {
	from, to []string
	weight   float64
}

// vocabulary is vocabulary.txt for one language. Only Build reads it: what a search needs of it is in the tables.
type vocabulary struct {
	language  words.Language
	senses    map[string]sense // by word in the singular, or by such words with spaces between
	relations []relation
	rewrites  map[string]string // what to read in place of a phrase
}

// readVocabulary gives the general vocabulary, with that of the language whose function words the texts use most.
func readVocabulary(texts []string) *vocabulary {
	sections := strings.Split(vocabularyText, "\n[")
	counts := map[string]int{}
	for _, text := range texts {
		for word := range words.Split(text) {
			counts[words.Singular(word)]++
		}
	}
	general := parseVocabulary(words.English, sections[0])
	best, maxUses := general, general.countUses(counts, nil)
	for _, section := range sections[1:] {
		language, lines, _ := strings.Cut(section, "]")
		other := parseVocabulary(words.Language(language), lines)
		if uses := other.countUses(counts, general); uses > maxUses {
			best, maxUses = other, uses
		}
	}
	maps.Copy(general.senses, best.senses)
	general.language = best.language
	return general
}

// countUses counts how often the language's own words occur, less those that it shares with another.
func (v *vocabulary) countUses(counts map[string]int, shared *vocabulary) (uses int) {
	for word, sense := range v.senses {
		if sense.role >= plainVerb && len(word) > 1 && (shared == nil || shared.senses[word].role == content) {
			uses += counts[word]
		}
	}
	return uses
}

func parseVocabulary(language words.Language, text string) *vocabulary {
	v := &vocabulary{language: language, senses: map[string]sense{}, rewrites: map[string]string{}}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		if name, list, ok := strings.Cut(line, ":"); ok {
			for phrase := range strings.FieldsSeq(list) {
				v.senses[strings.Join(splitSingular(phrase), " ")] = parseSense(name)
			}
		} else if from, to, ok := strings.Cut(line, "->"); ok {
			for phrase := range strings.SplitSeq(from, ",") {
				v.rewrites[strings.Join(splitSingular(phrase), " ")] = strings.TrimSpace(to)
			}
		} else if from, to, ok := strings.Cut(line, ">"); ok {
			v.addRelations(strings.Split(from, ","), strings.Split(to, ","), weightSynonym)
		} else if group := strings.Split(line, "~"); len(group) > 1 {
			v.addRelations(group, group, weightSynonym)
		} else if group := strings.Split(line, "="); len(group) > 1 {
			v.addRelations(group, group, 1)
		}
	}
	return v
}

func (v *vocabulary) addRelations(from, to []string, weight float64) {
	for _, a := range from {
		for _, b := range to {
			if r := (relation{splitSingular(a), splitSingular(b), weight}); len(r.from) > 0 && len(r.to) > 0 && !slices.Equal(r.from, r.to) {
				v.relations = append(v.relations, r)
			}
		}
	}
}

func splitSingular(phrase string) (list []string) {
	for word := range words.Split(phrase) {
		list = append(list, words.Singular(word))
	}
	return list
}

func parseSense(name string) sense {
	sense, ok := map[string]sense{
		"stopword": {role: stopWord}, "preposition": {role: preposition}, "detail": {role: detail}, "conjunction": {role: conjunction},
		"self": {role: self}, "question": {question, gets}, "generic": {role: generic},
		"get": {plainVerb, gets}, "list": {plainVerb, lists}, "search": {plainVerb, searches},
		"create": {plainVerb, creates}, "update": {plainVerb, updates}, "delete": {plainVerb, deletes},
		"reads": {verb, gets}, "creates": {verb, creates}, "updates": {verb, updates}, "deletes": {verb, deletes}, "acts": {verb, acts},
	}[name]
	if !ok {
		panic("vocabulary.txt: no role is named " + name)
	}
	return sense
}
