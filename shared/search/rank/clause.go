package rank

import (
	"slices"

	"github.com/codemode-lambda/codemode/shared/search/words"
)

// clause is one thing that a query asks for.
type clause struct {
	slots          []slot
	kind           kind
	kindIsInferred bool // the kind is only what the verb suggests
	// asNoun is the requested kind if the verb is a noun after all, as in "order status".
	asNoun  kind
	own     bool    // it says "my"
	unknown float32 // the weight of the words that no operation has
	// nameWords are the words of the API's name, and nameWeight is the weight of those that the clause has.
	nameWords  []string
	nameWeight float32
}

var topicMarks = []string{"about", "mention", "mentioning", "containing", "matching"}

// slot is a word that operations are scored on.
type slot struct {
	meanings []meaning
	weight   float32
	parts    byte // those that it would play in the right operation
	acts     bool // it is a verb such as "rename", which any update may do
}

// parseClause finds what kind of operation the verb asks for, and from its object which.
func (t *Table) parseClause(tokens []token, nameWords []string) clause {
	c := clause{nameWords: nameWords}
	verbIndex := t.findVerb(tokens)
	if verbIndex >= 0 && verbIndex+1 < len(tokens) && tokens[verbIndex].role == verb && tokens[verbIndex+1].text == "history" && t.isProminent(tokens[verbIndex].text) {
		verbIndex = -1 // "call history"
	}
	head := t.findHead(tokens, verbIndex)
	reading := gets
	if head >= 0 && tokens[head].plural || slices.ContainsFunc(tokens, func(k token) bool { return k.text == "all" || k.text == "history" }) {
		reading = lists
	}
	if verbIndex >= 0 && tokens[verbIndex].role == verb && head > verbIndex && !slices.ContainsFunc(tokens[verbIndex+1:head], func(k token) bool { return k.role >= self }) {
		c.asNoun = reading
		if reading == lists && t.lookupProminence(tokens[verbIndex].text) == resource {
			verbIndex = -1 // "issue comments"
		}
	}
	switch {
	case verbIndex >= 0 && tokens[verbIndex].kind != gets:
		c.kind, c.kindIsInferred = tokens[verbIndex].kind, tokens[verbIndex].role != plainVerb
	case verbIndex >= 0:
		c.kind, c.kindIsInferred = reading, tokens[verbIndex].role != plainVerb
	case reading == lists:
		c.kind, c.kindIsInferred = lists, true
	}
	c.buildSlots(tokens, verbIndex, head)
	return c
}

// buildSlots makes slots of the tokens. Those after the object count less and less.
func (c *clause) buildSlots(tokens []token, verbIndex, head int) {
	weight, detailed := float32(1), false
	// "Find" says no more than "list", unless it is by words: "find posts about pricing".
	byWords := c.kind == searches && slices.ContainsFunc(tokens, func(k token) bool { return slices.Contains(topicMarks, k.text) })
	for i, k := range tokens {
		c.own = c.own || k.role == self && !k.value
		if len(c.slots) > 0 && i > head && (k.role > stopWord || k.afterPunctuation) {
			weight *= weightLater
			detailed = k.role == detail || k.afterPunctuation || detailed && k.role != preposition
		}
		s := slot{meanings: k.meanings, weight: weight}
		switch {
		case k.role >= self && i != head && (k.role != question || len(k.meanings) == 0):
			continue
		case i == verbIndex && k.role == plainVerb && k.text != "search" && !byWords:
			s.weight *= weightPlainVerb
		case k.value:
			s.weight *= weightValue
		case k.role == generic && !k.plural, k.role == question, k.text == "new":
			s.weight *= weightGeneric
		case detailed:
			s.weight *= weightDetail
		}
		if i == head {
			s.parts = pathHead | titleHead
		}
		if i == verbIndex || verbIndex < 0 && i == 0 {
			s.acts, s.parts = i == verbIndex && k.role == verb && k.kind == updates, s.parts|qualifier|ownVerb
		}
		c.addSlot(s, k, tokens[:i])
	}
}

func (c *clause) addSlot(s slot, k token, earlier []token) {
	isName := slices.Contains(c.nameWords, k.text)
	if isName {
		c.nameWeight = max(c.nameWeight, s.weight, weightDetail)
	}
	switch {
	case len(s.meanings) == 0 && !s.acts:
		if k.role == content && !k.value && !isName && (!k.known || !words.IsUnspaced(k.text)) {
			c.unknown += s.weight
		}
	case s.parts&pathHead != 0 || !slices.ContainsFunc(earlier, func(e token) bool { return e.text == k.text }):
		c.slots = append(c.slots, s)
	}
}

// findVerb gives the position of the word that says what to do, or -1.
func (t *Table) findVerb(tokens []token) int {
	questionIndex := -1
	for i, k := range tokens {
		switch {
		case k.role == question:
			if questionIndex < 0 {
				questionIndex = i
			}
		case k.role >= self:
		case (k.role == verb || k.role == plainVerb) && (!k.plural || k.role == plainVerb && i+1 < len(tokens)) && (questionIndex < 0 || tokens[questionIndex].text == "how" && tokens[questionIndex].kind == gets && i > questionIndex+1 && tokens[i-1].role != stopWord):
			if last := tokens[len(tokens)-1]; k.role == verb && last.role == plainVerb && !last.plural && i+2 == len(tokens) && last.kind != lists {
				return i + 1 // "issue create"
			}
			return i
		case questionIndex >= 0:
			return questionIndex
		default:
			return t.findLateVerb(tokens)
		}
	}
	return questionIndex
}

// findLateVerb serves "invoices list", and the languages that put the verb last.
func (t *Table) findLateVerb(tokens []token) int {
	for i, k := range slices.Backward(tokens) {
		if k.role == plainVerb && !k.plural && (i == len(tokens)-1 || t.language != words.English || !words.IsASCII(k.text)) {
			return i
		}
	}
	return -1
}

// findHead gives the position of the last noun of the verb's object, or -1. A word that names no operation is
// passed over, as "colour" is in "the colour of a label". With no noun, the object is the caller: "who am I".
func (t *Table) findHead(tokens []token, verbIndex int) int {
	head := -1
	names := func(m meaning) bool { return t.term(m.term).prominence >= prominent }
	for i, k := range tokens {
		switch {
		case i == verbIndex:
		case head >= 0 && (k.role > stopWord || k.afterPunctuation || k.role == self || k.role == stopWord && k.text != "s"):
			return head
		case k.text == "history" && head >= 0 && t.lookupProminence(tokens[head].text) == resource: // "payment history"
		case k.kind == lists && i+1 < len(tokens) && tokens[i+1].role == preposition: // "a list of"
		case k.role >= self || k.value || !slices.ContainsFunc(k.meanings, names):
		case k.role != generic || k.plural && i+1 == len(tokens) && k.text != "detail":
			head = i
		}
	}
	if head < 0 && !slices.ContainsFunc(tokens, func(k token) bool { return k.role == content || k.role == verb }) {
		return slices.IndexFunc(tokens, func(k token) bool { return k.role == self })
	}
	return head
}
