package rank

import (
	"net/http"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/words"
)

// The parts that a word can play in an operation.
const (
	pathHead  = 1 << iota // the thing that the path ends in
	titleHead             // the thing that the title's verb acts on
	ownVerb               // what the operation calls its action
	qualifier             // any other word of the path
)

// mention is what an operation makes of one word.
type mention struct {
	word        *word
	best, sum   float64 // of the strengths of the fields that have it
	title, path float64 // how much of each it is
	parts       byte
}

func (m *mention) strength() float64 {
	return (m.best + strengthRepeat*min(m.sum-m.best, 2)) / (1 + 2*strengthRepeat)
}

// profile is all that ranking knows of an operation.
type profile struct {
	op       *contract.Operation
	mentions []mention
	kind     kind
	own      bool
	subject  *word  // the noun that the path ends in
	noun     []form // the whole name that subject ends: "payment methods"
	depth    int    // the path's segments
}

// findOrAddMention finds or adds the profile's record of a word. The pointer holds until the next call.
func (p *profile) findOrAddMention(w *word) *mention {
	if w.lastProfile != p {
		w.lastProfile, w.lastMention = p, len(p.mentions)
		p.mentions = append(p.mentions, mention{word: w})
	}
	return &p.mentions[w.lastMention]
}

// recordWords records that one field of the operation has these words. A word counts once there, however often it comes.
func (b *builder) recordWords(p *profile, strength float64, lists ...[]form) {
	b.fieldSerial++
	for _, list := range lists {
		for _, f := range list {
			if f.role <= self && f.lastFieldSerial != b.fieldSerial {
				f.lastFieldSerial = b.fieldSerial
				m := p.findOrAddMention(f.word)
				m.best, m.sum = max(m.best, strength), m.sum+strength
			}
		}
	}
}

func (b *builder) buildProfile(op *contract.Operation) *profile {
	p := &profile{op: op}
	title, name := b.parseForms(b.titles[op.ID]), b.parseForms(op.Name)
	pathVerb, endsInID, plural := b.readPath(p)
	b.recordWords(p, strengthTitle, title)
	b.recordWords(p, strengthName, name)
	if len(title) == 0 {
		title = name
	}
	titleVerb := b.readTitle(p, title)
	nameVerb := sense{}
	if i := slices.IndexFunc(name, func(f form) bool { return f.role == plainVerb && !f.plural }); i >= 0 && !strings.EqualFold(name[i].text, op.Method) {
		nameVerb = name[i].sense
	}
	p.kind = b.classifyOperation(op, endsInID, plural, pathVerb, titleVerb, nameVerb)

	if op.Method == http.MethodPatch || op.Method == http.MethodPut {
		// They are of one kind, so only the method's own name tells "patch a job" from "put a job".
		method := b.parseForms(op.Method)
		b.recordWords(p, strengthName, method)
		p.findOrAddMention(method[0].word).parts |= ownVerb
	}
	if op.Summary != "" {
		b.recordWords(p, strengthFirstSentence, b.parseForms(words.ExtractSentence(op.Description, 200)))
	}
	b.recordWords(p, strengthDescription, b.parseDescription(op.Description, 1200))
	if op.Group < len(b.doc.Info.Groups) {
		b.recordWords(p, strengthGroup, b.parseForms(b.doc.Info.Groups[op.Group].Name))
	}
	b.readFields(p)
	return p
}

// segment is the words of one literal part of a path.
type segment struct {
	forms  []form
	parent bool // a parameter follows it
}

// parseSegments reads an operation's path, or the start of it.
func (b *builder) parseSegments(op *contract.Operation, path string) (segments []segment, endsInID bool) {
	spellings := [][]form{b.parseForms(b.titles[op.ID]), b.parseForms(op.Name)}
	for part := range strings.FieldsFuncSeq(NormalizeTemplate(path), func(r rune) bool { return strings.ContainsRune("/.:(?", r) }) {
		if strings.HasPrefix(part, "{}") {
			endsInID = true
			if len(segments) > 0 {
				segments[len(segments)-1].parent = true
			}
		} else if forms := b.splitCompounds(part, spellings); len(forms) > 0 && part != "json" && part != "$ref" && !strings.Contains(part, "={}") {
			segments, endsInID = append(segments, segment{forms: forms}), false
		}
	}
	return segments, endsInID
}

// readPath records the path's words, and finds its subject: the last noun, past any verb that follows it.
func (b *builder) readPath(p *profile) (action sense, endsInID, plural bool) {
	segments, endsInID := b.parseSegments(p.op, p.op.Path)
	p.depth = len(segments) + strings.Count(p.op.Path, "{")/2 + strings.Count(p.op.Path, "$")
	var target, rest [][]form
	for i, s := range slices.Backward(segments) {
		forms, share := s.forms, 1.0
		b.recordCompound(forms)
		// Before an id, a word is a verb only if a noun comes right before it: /users/delete/{id}, not /list/{id}.
		mayAct := i == len(segments)-1 && (!s.parent || i > 0 && !segments[i-1].parent && len(forms) == 1 && forms[0].role == plainVerb)
		if first := forms[0]; mayAct && !first.plural && (first.role == plainVerb || first.role == verb && p.op.Rule.Write) {
			action, forms = first.sense, forms[1:]
			target = append(target, s.forms[:1])
			m := p.findOrAddMention(first.word)
			if first.role == verb {
				m.parts, m.path = m.parts|ownVerb, 1
			} else {
				m.parts |= ownVerb
			}
		}
		p.own = p.own || len(forms) == 1 && (forms[0].role == self || forms[0].text == "self")
		switch head := findLastNoun(forms); {
		case p.subject == nil && head != nil:
			p.subject, plural = head.word, head.plural && i == len(segments)-1
			p.noun = forms
			p.findOrAddMention(head.word).parts |= pathHead
			target = append(target, forms)
		case s.parent:
			share, rest = shareParent, append(rest, forms)
		default:
			share, rest = shareNamespace, append(rest, forms)
		}
		for _, f := range forms {
			if f.role < self {
				m := p.findOrAddMention(f.word)
				m.path = max(m.path, share)
				if f.word != p.subject {
					m.parts |= qualifier
				}
			}
		}
	}
	if p.subject == nil && p.own { // /me
		caller := segments[len(segments)-1].forms
		p.findOrAddMention(caller[0].word).parts |= pathHead
		p.findOrAddMention(caller[0].word).path = 1
		target = append(target, caller)
	}
	b.recordWords(p, strengthTarget, target...)
	b.recordWords(p, strengthPath, rest...)
	return action, endsInID, plural
}

// findLastNoun gives the word that a compound name is a kind of: "runs" in "workflow runs", "users" in "usersByEmail".
func findLastNoun(forms []form) (noun *form) {
	for i, f := range forms {
		switch {
		case f.role > stopWord && noun != nil:
			return noun
		case f.role < self && (f.role != generic || f.plural):
			noun = &forms[i]
		}
	}
	return noun
}

// readTitle takes a title as a verb and then its object.
func (b *builder) readTitle(p *profile, title []form) (action sense) {
	if len(title) == 0 {
		return action
	}
	verbIndex := 0
	if title[0].role != plainVerb && title[0].role != verb {
		// In many languages the verb comes last.
		verbIndex = max(slices.IndexFunc(title, func(f form) bool { return f.role == plainVerb && b.verbMayTrail(f.text) }), 0)
	}
	first := title[verbIndex]
	if first.role < self {
		action = first.sense
		p.findOrAddMention(first.word).parts |= ownVerb
		first.isWriteVerb = first.isWriteVerb || p.op.Rule.Write && strings.HasSuffix(strings.ToLower(normalizePath(p.op.Path)), first.text)
	}
	if first.role == plainVerb {
		title = slices.Delete(slices.Clone(title), verbIndex, verbIndex+1)
	}
	if i := slices.IndexFunc(title, func(f form) bool { return f.role < self }); action.kind == gets && i >= 0 && title[i].kind == lists && i+1 < len(title) && title[i+1].role == preposition {
		action.kind, title = lists, title[i+2:] // "Get a list of"
	}
	object := title
	if first.role == verb {
		object = title[1:]
	}
	if head := findLastNoun(object); head != nil {
		p.findOrAddMention(head.word).parts |= titleHead
	}
	share := 1.0
	for i, f := range title {
		switch {
		case i+1 < len(title) && title[i+1].text == "user" && (f.text == "current" || f.text == "authenticated" || f.text == "calling"), f.role == self:
			p.own = true
		case f.role > stopWord:
			share = shareLaterTitle
		case f.role < self:
			m := p.findOrAddMention(f.word)
			m.title = max(m.title, share)
		}
	}
	return action
}

func (b *builder) verbMayTrail(word string) bool {
	return b.vocabulary.language != words.English || !words.IsASCII(word)
}

// classifyOperation trusts the operation's own verbs first, as many APIs use POST for everything.
func (b *builder) classifyOperation(op *contract.Operation, endsInID, plural bool, verbs ...sense) kind {
	statedKind := unknown
	if i := slices.IndexFunc(verbs, func(s sense) bool { return s.role == plainVerb }); i >= 0 {
		statedKind = verbs[i].kind
	}
	switch {
	case op.Method == http.MethodDelete:
		return deletes
	case statedKind == searches, statedKind == lists, statedKind >= creates && op.Method != http.MethodGet:
		return statedKind
	case !op.Rule.Write || statedKind == gets:
		if b.findItemSchema(op.Response.Schema) != contract.Any && !endsInID || plural && !endsInID {
			return lists
		}
		return gets
	case verbs[0].kind == deletes || verbs[1].kind == deletes:
		return deletes
	case verbs[0].role == verb:
		return acts
	case op.Method == http.MethodPatch, endsInID && verbs[1].role != verb:
		return updates
	case op.Method == http.MethodPost && (plural && !endsInID || op.Response.Status == http.StatusCreated):
		return creates
	default:
		return acts
	}
}

// NormalizeTemplate gives a path with its parameters' names left out, so that two spellings of one template are equal.
func NormalizeTemplate(path string) string {
	var normalized strings.Builder
	for {
		before, rest, opened := strings.Cut(path, "{")
		_, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return normalized.String() + path
		}
		normalized.WriteString(before + "{}")
		path = after
	}
}
