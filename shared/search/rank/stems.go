package rank

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/search/words"
)

// family is a stem's record while the tables are built.
type family struct {
	sense
	expansion string
	links     map[int]float64 // weights by term
}

type families struct {
	language words.Language
	byKey    map[string]*family
}

func (fs families) findOrAddFamily(phrase ...string) *family {
	stems := make([]string, len(phrase))
	for i, word := range phrase {
		stems[i] = fs.language.Stem(word)
	}
	key := strings.Join(stems, " ")
	if fs.byKey[key] == nil {
		fs.byKey[key] = &family{links: map[int]float64{}}
	}
	return fs.byKey[key]
}

func (f *family) link(term int, weight float64) { f.links[term] = max(f.links[term], weight) }

// encodeStems links each stem to the contract's words that it may mean: its own forms, and its synonyms with theirs.
func (b *builder) encodeStems() (keys, records []byte) {
	fs := families{b.vocabulary.language, map[string]*family{}}
	forms := map[*family][]*word{}
	for text, w := range b.words {
		if len(w.postings) > 0 {
			f := fs.findOrAddFamily(text)
			f.link(w.index, weightFamily)
			forms[f] = append(forms[f], w)
			// Endings that the stemmer leaves on: assignee, membership, contributor, verification.
			for _, ending := range [][2]string{{"ee"}, {"ship"}, {"or"}, {"ication", "y"}} {
				if base, ok := strings.CutSuffix(text, ending[0]); ok && len(base) > 4 {
					fs.findOrAddFamily(base+ending[1]).link(w.index, weightGuess)
				}
			}
		}
	}
	general := len(b.vocabulary.relations)
	for _, alias := range b.doc.Info.Aliases {
		b.vocabulary.addRelations([]string{alias.Word}, []string{alias.Meaning}, 1)
		if len(splitSingular(alias.Word)) == 1 {
			b.vocabulary.addRelations([]string{alias.Meaning}, []string{alias.Word}, 1)
		}
	}
	for i, r := range b.vocabulary.relations {
		from := fs.findOrAddFamily(r.from...)
		if len(r.to) == 1 {
			for _, w := range forms[fs.findOrAddFamily(r.to[0])] {
				if w.text == r.to[0] {
					from.link(w.index, r.weight)
				} else {
					from.link(w.index, r.weight*weightFamily)
				}
			}
		} else if i >= general || from.expansion == "" && b.countUses(r.to) > b.countUses(r.from) {
			from.expansion = strings.Join(r.to, " ")
		}
	}
	for phrase, sense := range b.vocabulary.senses {
		if strings.Contains(phrase, " ") {
			fs.findOrAddFamily(strings.Fields(phrase)...).sense = sense
		}
	}
	for phrase, reading := range b.vocabulary.rewrites {
		fs.findOrAddFamily(strings.Fields(phrase)...).expansion = reading
	}
	for _, joined := range slices.Sorted(maps.Keys(b.joined)) {
		// A word that titles or paths use in any of its forms, or that the vocabulary explains, is left whole.
		f := fs.findOrAddFamily(joined)
		if b.vocabulary.senses[joined].role == content && !slices.ContainsFunc(forms[f], func(w *word) bool { return w.pathCount+w.titleCount > 0 }) {
			f.expansion = cmp.Or(f.expansion, b.joined[joined])
		}
	}
	return fs.encode()
}

// countUses counts how often the titles have a phrase.
func (b *builder) countUses(phrase []string) (uses int) {
	if slices.ContainsFunc(phrase, func(text string) bool { return b.words[text] == nil || !b.words[text].isTitleWord }) {
		return 0
	}
	for _, title := range b.titles {
		for forms := b.parseForms(title); len(forms) >= len(phrase); forms = forms[1:] {
			if slices.EqualFunc(forms[:len(phrase)], phrase, func(f form, text string) bool { return f.text == text }) {
				uses++
			}
		}
	}
	return uses
}

func (fs families) encode() (keys, records []byte) {
	var keyList, recordList [][]byte
	for _, key := range slices.Sorted(maps.Keys(fs.byKey)) {
		f := fs.byKey[key]
		record := binary.AppendUvarint([]byte{byte(f.role), byte(f.kind)}, uint64(len(f.expansion)))
		record = append(record, f.expansion...)
		for _, term := range slices.Sorted(maps.Keys(f.links)) {
			record = append(binary.AppendUvarint(record, uint64(term)), fraction(f.links[term]))
		}
		keyList, recordList = append(keyList, []byte(key)), append(recordList, record)
	}
	return encodeList(keyList), encodeList(recordList)
}
