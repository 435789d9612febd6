package validate

import (
	"slices"
	"strings"
	"unicode"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Withheld is the message for an input that the contract hides.
const Withheld = "is not open to callers; leave it out"

// Screen adds to report what is never sent, whether or not v is validated: a Number that may have been
// rounded, and a field that one of the guarded schemas hides, in any spelling.
func (val *Validator) Screen(report *Report, name string, v value.Value, notation Notation, guarded ...contract.Ref) {
	if !isContainer(v) && !v.Rounded() && guarded == nil {
		return
	}
	w := val.startTraversal(v, notation)
	defer val.endTraversal(w)
	w.name, w.report, w.steps = name, report, maxSteps
	root := val.findLocations(guarded)
	w.screen(v, root, root)
	if w.spent() && report.IsEmpty() {
		report.Add(name, tooLarge)
	}
}

// Mentions gives a word of a text, such as XML, that is the name of a hidden field at any depth, or "".
func (val *Validator) Mentions(text string, guarded ...contract.Ref) string {
	hidden, seen := map[string]bool{}, map[*Shape]bool{}
	for queue := val.findLocations(guarded); len(queue) > 0; queue = queue[1:] {
		if s := queue[0]; !seen[s] {
			seen[s] = true
			for _, name := range s.hidden {
				hidden[plain(name)] = true
			}
			for _, name := range s.names {
				queue = append(queue, locations{}.with(s.Member(name))...)
			}
			queue = append(queue, locations{}.with(s.Item()).with(s.others.get(val))...)
		}
	}
	endsWord := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(text, "\x00", ""), endsWord) { // UTF-16 is ASCII with NULs
		if hidden[plain(word)] {
			return word
		}
	}
	return ""
}

// locations are all the shapes that a server may take one value to have.
type locations []*Shape

func (val *Validator) findLocations(refs []contract.Ref) (all locations) {
	for _, ref := range refs {
		all = all.with(val.Shape(ref))
	}
	return all
}

func (p locations) with(s *Shape) locations {
	if len(s.parts) == 0 {
		return p
	}
	if s = s.withSubtypes(); slices.Contains(p, s) {
		return p
	}
	return append(p, s)
}

// withSubtypes gives the shape together with all that a discriminator could select, since a patch need not say
// which it is for. A shape that is one of those subtypes already leaves the others out.
func (s *Shape) withSubtypes() *Shape {
	family := s.family.Load()
	if family != nil {
		return family
	}
	refs := slices.Clone(s.refs)
	for _, r := range s.parts {
		isOne := func(mapped contract.Property) bool {
			return mapped.Schema != r.ref && slices.ContainsFunc(s.parts, func(part *rule) bool { return part.ref == mapped.Schema })
		}
		if !slices.ContainsFunc(r.Mapping, isOne) || len(s.refs) > 1 {
			for _, mapped := range r.Mapping {
				refs = append(refs, mapped.Schema)
			}
		}
	}
	family = s.val.shapeOf(refs)
	s.family.Store(family)
	family.family.Store(family)
	return family
}

// spellings holds a shape's names by their plain form.
type spellings struct {
	hidden   map[string]bool
	declared map[string][]string
}

func (s *Shape) getSpellings() *spellings {
	known := s.spellings.Load()
	if known == nil {
		known = &spellings{map[string]bool{}, map[string][]string{}}
		for _, name := range s.hidden {
			known.hidden[plain(name)] = true
		}
		for _, name := range s.names {
			known.declared[plain(name)] = append(known.declared[plain(name)], name)
		}
		s.spellings.Store(known)
	}
	return known
}

// member gives the places of an object's member, or reports that it is hidden. Under a key that the contract
// does not know the same names stay hidden, since it may be a position in a list or a wrapper.
func (p locations) member(key string) (below locations, hidden bool) {
	spelling := plain(key)
	for _, s := range p {
		known := s.getSpellings()
		names := known.declared[spelling]
		if known.hidden[spelling] && !slices.Contains(names, key) {
			return nil, true
		}
		for _, name := range names {
			below = below.with(s.Member(name))
		}
		below = below.with(s.others.get(s.val))
		if names == nil {
			below = below.with(s.Item())
		}
	}
	if !p.declare(spelling) {
		for _, s := range p {
			below = below.with(s)
		}
	}
	return below, false
}

func (p locations) declare(spelling string) bool {
	return slices.ContainsFunc(p, func(s *Shape) bool { return s.getSpellings().declared[spelling] != nil })
}

// follow is member for a key that may also be a path.
func (w *traversal) follow(p locations, key string) (below locations, hidden bool) {
	if len(p) == 0 {
		return nil, false
	}
	w.steps -= len(p) * len(p)
	if below, hidden = p.member(key); hidden || !strings.ContainsAny(key, "[]./:") {
		return below, hidden
	}
	if slices.ContainsFunc(p, func(s *Shape) bool { return s.Declares(key) }) {
		return below, false
	}
	for _, step := range stepsOf(key) {
		w.steps -= len(p) * len(p)
		if w.spent() {
			break
		}
		if p, hidden = p.member(step); hidden {
			return nil, true
		}
	}
	for _, s := range p {
		below = below.with(s)
	}
	return below, false
}

func (w *traversal) screen(v value.Value, at, root locations) {
	descend := func(to step, v value.Value, below locations) {
		if (isContainer(v) || v.Rounded() || len(below) > 0) && !w.spent() {
			w.path = append(w.path, to)
			w.screen(v, below, root)
			w.path = w.path[:len(w.path)-1]
		}
	}
	switch v.Kind() {
	case value.Number:
		// One that JavaScript writes with an exponent is longer than any 64-bit id, so its schema decides.
		if v.Rounded() && !strings.ContainsAny(v.Text(), "eE") && !w.standsIn(v) {
			w.fail(func() string { return rounded(v) })
		}
	case value.String:
		acceptsMembers := func(s *Shape) bool { return s.ExpectsType(contract.TypeObject | contract.TypeArray) }
		if slices.ContainsFunc(at, acceptsMembers) && len(w.path) < value.MaxDepth {
			if parsed, err := value.ParseJSON([]byte(v.Text())); err == nil && isContainer(parsed) {
				w.screen(parsed, at, root)
			}
		}
	case value.Array:
		below := slices.Clone(at)
		for _, s := range at {
			below = below.with(s.Item())
		}
		for i, item := range v.Items() {
			descend(step{index: i}, item, below)
		}
	case value.Object:
		if len(root) > 0 {
			w.screenChange(v, root)
		}
		for key, member := range v.Members() {
			below, hidden := w.follow(at, key)
			if hidden {
				w.failAt(key, func() string { return Withheld })
			}
			descend(step{key: key, index: -1}, member, below)
		}
	}
}

// screenChange looks at an object as one step of a JSON Patch or a SCIM patch, which names its field in a path.
func (w *traversal) screenChange(change value.Value, root locations) {
	var targets locations
	isChange, hasPath := false, false
	for key := range change.Members() {
		isChange = isChange || plain(key) == "op"
	}
	for key, member := range change.Members() {
		if name := plain(key); isChange && (name == "path" || name == "from") {
			below, hidden := w.follow(root, pointerEscapes.Replace(member.Text()))
			if hidden {
				w.failAt(key, func() string { return "names a field that " + Withheld })
			}
			targets, hasPath = append(targets, below...), hasPath || name == "path"
		}
	}
	if !hasPath {
		targets = root
	}
	for key, member := range change.Members() {
		if isChange && plain(key) == "value" {
			w.path = append(w.path, step{key: key, index: -1})
			w.screen(member, targets, nil)
			w.path = w.path[:len(w.path)-1]
		}
	}
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func rounded(v value.Value) string {
	return "got " + FormatValue(v) + ", a Number beyond 2^53 whose last digits may have been rounded; pass the BigInt that the API gave, or write one as 123n"
}
