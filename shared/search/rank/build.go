package rank

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/words"
)

// maxWordBytes keeps hashes and encoded examples out of the tables, and bounds the work on a query's word.
const maxWordBytes = 48

// word is a term while the tables are built.
type word struct {
	sense
	text          string
	index         int     // in the dictionary
	frequency     float64 // the sum of its strengths in all operations
	pathCount     int
	titleCount    int
	isTitleWord   bool // some title has it as a word of its own
	isRead        bool // it is the subject of some read, and so a noun
	isWriteVerb   bool // some write's title starts with it, and its path ends with it
	postings      []byte
	lastOperation contract.OperationID // of the postings

	lastProfile     *profile
	lastMention     int
	lastFieldSerial int
}

// form is a word as a text has it.
type form struct {
	*word
	plural bool
}

type builder struct {
	doc         *contract.Document
	vocabulary  *vocabulary
	titles      []string
	words       map[string]*word
	formCache   map[string][]form
	proseCache  map[excerpt][]form
	fieldCache  map[fieldKey]fieldWords
	joined      map[string]string // the words of each part of a path that has several, by how they read as one
	fieldSerial int               // incremented for each field of text, to count a word once in it
}

type excerpt struct {
	text  string
	limit int
}

// Build gives the tables that Open reads. The same document always gives the same bytes.
func Build(doc *contract.Document) string {
	titles := make([]string, len(doc.Operations))
	for i, op := range doc.Operations {
		titles[i] = words.Title(op.Summary, op.Description)
	}
	b := &builder{
		doc: doc, titles: titles, vocabulary: readVocabulary(titles), words: map[string]*word{},
		formCache: map[string][]form{}, proseCache: map[excerpt][]form{}, fieldCache: map[fieldKey]fieldWords{}, joined: map[string]string{},
	}
	for _, title := range titles {
		for _, f := range b.parseForms(title) {
			f.isTitleWord = true
		}
	}
	profiles := make([]*profile, len(doc.Operations))
	for i, op := range doc.Operations {
		profiles[i] = b.buildProfile(op)
		profiles[i].updateFrequencies()
	}
	for _, p := range profiles {
		b.appendPostings(p)
	}
	all := make([][]byte, sections)
	all[languageSection] = []byte(b.vocabulary.language)
	all[termKeySection], all[termSection] = b.encodeTerms()
	all[stemKeySection], all[stemSection] = b.encodeStems()
	all[traitSection] = encodeTraits(profiles)
	all[extraSection] = b.encodeExtras(profiles)
	all[nameSection] = encodeNames(doc.Operations)
	return string(encodeList(all))
}

func (b *builder) internWord(text string) *word {
	w := b.words[text]
	if w == nil {
		w = &word{text: text, sense: b.vocabulary.senses[text]}
		b.words[text] = w
	}
	return w
}

func (b *builder) parseForms(text string) []form {
	forms, ok := b.formCache[text]
	if !ok {
		for written := range words.Split(text) {
			singular := words.Singular(written)
			if len(written) <= maxWordBytes {
				forms = append(forms, form{b.internWord(singular), singular != written})
			}
		}
		b.formCache[text] = forms
	}
	return forms
}

func (b *builder) parseDescription(text string, limit int) []form {
	forms, ok := b.proseCache[excerpt{text, limit}]
	if !ok {
		forms = b.parseForms(words.ExtractProse(text, limit))
		b.proseCache[excerpt{text, limit}] = forms
	}
	return forms
}

func (p *profile) updateFrequencies() {
	if p.subject != nil && !p.op.Rule.Write {
		p.subject.isRead = true
	}
	for _, m := range p.mentions {
		m.word.frequency += m.strength()
		if m.path > 0 {
			m.word.pathCount++
		}
		if m.title > 0 {
			m.word.titleCount++
		}
	}
}

// rarity is the inverse document frequency, from 0 for a word that all operations have to 1 for a word of one.
func (b *builder) rarity(operations float64) float64 {
	return inverseFrequency(operations, len(b.doc.Operations))
}

// appendPostings adds an operation to the postings of its words. A posting is the distance from the last operation and a
// strength. An odd strength is followed by the word's shares of the title and of the path, and by its parts.
func (b *builder) appendPostings(p *profile) {
	var title, path float64
	for i := range p.mentions {
		m := &p.mentions[i]
		if m.word.role == generic {
			m.title, m.path = m.title*weightGeneric, m.path*weightGeneric
		}
		if p.own && m.word.text == "user" && m.word != p.subject {
			m.title, m.path = 0, 0 // it is only how the contract says "my"
		}
		m.title *= math.Sqrt(b.rarity(float64(m.word.titleCount)))
		m.path *= math.Sqrt(b.rarity(float64(m.word.pathCount)))
		title, path = title+m.title, path+m.path
	}
	p.equateHeads()
	for _, m := range p.mentions {
		w := m.word
		w.postings = binary.AppendUvarint(w.postings, uint64(p.op.ID-w.lastOperation))
		w.lastOperation = p.op.ID
		strength := fraction(m.strength())
		if m.title > 0 || m.path > 0 || m.parts != 0 {
			w.postings = append(w.postings, strength|1, encodeShare(m.title, title), encodeShare(m.path, path), m.parts)
		} else {
			w.postings = append(w.postings, strength&^1)
		}
	}
}

// equateHeads lets a title's object stand for the path's where each lacks the other: "Remove a topic" for /t/{id}.
func (p *profile) equateHeads() {
	inTitle := slices.IndexFunc(p.mentions, func(m mention) bool { return m.parts&titleHead != 0 && m.path == 0 })
	inPath := slices.IndexFunc(p.mentions, func(m mention) bool { return m.parts&pathHead != 0 && m.title == 0 })
	if inTitle >= 0 && inPath >= 0 {
		p.mentions[inTitle].path = p.mentions[inPath].path * shareSubstitute
	}
}

func encodeShare(part, total float64) byte {
	if part == 0 {
		return 0
	}
	return fraction(part / total)
}

func (b *builder) encodeTerms() (keys, records []byte) {
	// The vocabulary's words are terms too, so that they have roles and are not corrected as typos.
	for text := range b.vocabulary.senses {
		if !strings.Contains(text, " ") {
			b.internWord(text)
		}
	}
	var keyList, recordList [][]byte
	for i, text := range slices.Sorted(maps.Keys(b.words)) {
		w := b.words[text]
		w.index = i
		if w.role == content && w.isWriteVerb && !w.isRead {
			w.sense = sense{verb, acts} // one of the API's own: "finalize"
		}
		level := prominence(min(w.pathCount+w.titleCount, 1))
		if w.isRead {
			level = resource
		}
		record := []byte{byte(w.role), byte(w.kind), fraction(b.rarity(w.frequency)), byte(level)}
		keyList, recordList = append(keyList, []byte(text)), append(recordList, append(record, w.postings...))
	}
	return encodeList(keyList), encodeList(recordList)
}

func encodeTraits(profiles []*profile) (traits []byte) {
	family := map[*word]int{}
	for _, p := range profiles {
		family[p.subject]++
	}
	for _, p := range profiles {
		var flags byte
		// Short paths are the general ones, and a thing with many operations is a central one.
		prior := 0.7 * (1 + gainFamily*math.Log(float64(min(family[p.subject], 12)))) / (1 + penaltyDepth*float64(p.depth))
		if p.op.Deprecated {
			flags, prior = flags|isDeprecated, prior*(1-penaltyDeprecated)
		}
		if p.own {
			flags |= isOwn
		}
		if p.kind == searches && p.subject == nil {
			flags |= isOpen
		}
		traits = append(traits, byte(p.kind), flags, fraction(prior))
	}
	return traits
}

func encodeNames(operations []*contract.Operation) (names []byte) {
	var pairs []uint64
	for _, op := range operations {
		pairs = append(pairs, uint64(hashName(NormalizeTemplate(op.Path)))<<32|uint64(op.ID))
		if op.Name != "" {
			pairs = append(pairs, uint64(hashName(op.Name))<<32|uint64(op.ID))
		}
	}
	slices.Sort(pairs)
	for _, pair := range slices.Compact(pairs) {
		names = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(names, uint32(pair>>32)), uint32(pair))
	}
	return names
}
