package rank

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// Lookup is a read whose answer has a value that another operation needs.
type Lookup struct {
	Input     string // the parameter or field that takes the value
	Operation contract.OperationID
}

// Lookups yields the reads that supply an operation's ids: its innermost id first, and for each the likeliest read first.
func (t *Table) Lookups(id contract.OperationID) iter.Seq[Lookup] {
	return func(yield func(Lookup) bool) {
		extra := reader(t.extras.at(int(id)))
		extra.number()
		for extra != "" && yield(Lookup{extra.text(), contract.OperationID(extra.number())}) {
		}
	}
}

// suppliers holds the reads that can be a Lookup.
type suppliers struct {
	byPath    map[string]*profile   // lists, by normalizePath
	bySubject map[string][]*profile // the ones that need the fewest ids first
}

func (b *builder) encodeExtras(profiles []*profile) []byte {
	s := b.indexSuppliers(profiles)
	extras := make([][]byte, len(profiles))
	for i, p := range profiles {
		extras[i] = binary.AppendUvarint(nil, uint64(p.op.Group))
		for _, lookup := range b.findLookups(p, s) {
			extras[i] = append(binary.AppendUvarint(extras[i], uint64(len(lookup.Input))), lookup.Input...)
			extras[i] = binary.AppendUvarint(extras[i], uint64(lookup.Operation))
		}
	}
	return encodeList(extras)
}

func (b *builder) indexSuppliers(profiles []*profile) suppliers {
	s := suppliers{map[string]*profile{}, map[string][]*profile{}}
	for _, p := range profiles {
		switch {
		case p.op.Deprecated || p.op.Rule.Write:
		case p.own && p.kind == gets && p.countIDs() == 0 && (p.subject == nil || p.subject.text == "user"):
			s.bySubject["user"] = append(s.bySubject["user"], p)
		case p.kind != lists && p.kind != searches:
		case p.subject != nil:
			s.byPath[normalizePath(p.op.Path)] = p
			for _, m := range p.mentions {
				if m.parts&(pathHead|titleHead) != 0 && m.path > 0 {
					s.bySubject[m.word.text] = append(s.bySubject[m.word.text], p)
				}
			}
		default: // a search of everything says in an enum what it finds
			for _, parameter := range p.op.Parameters {
				if parameter.Name == "type" || parameter.Name == "types" || parameter.Name == "kind" {
					for _, f := range b.collectFieldWords(parameter.Schema, true).names {
						s.bySubject[f.text] = append(s.bySubject[f.text], p)
					}
				}
			}
		}
	}
	for _, list := range s.bySubject {
		slices.SortStableFunc(list, func(a, b *profile) int { return cmp.Or(a.countIDs()-b.countIDs(), a.depth-b.depth) })
	}
	return s
}

// countIDs counts what must be known before the operation can be called. The words of a search are no such thing.
func (p *profile) countIDs() (count int) {
	for _, parameter := range p.op.Parameters {
		if parameter.In == contract.InPath || parameter.In == contract.InQuery && parameter.Required && p.kind == lists {
			count++
		}
	}
	return count
}

func normalizePath(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(NormalizeTemplate(path), ".json"), "/")
}

func (b *builder) findLookups(p *profile, s suppliers) (lookups []Lookup) {
	const maxInputs = 3
	inputs := b.listRequiredIDs(p)
	for _, input := range inputs[:min(len(inputs), maxInputs)] {
		for _, other := range b.findSuppliers(p, input, s) {
			if other != p {
				lookups = append(lookups, Lookup{input, other.op.ID})
			}
		}
	}
	return lookups
}

// findSuppliers gives the list that an id follows in the path, or else the reads that list what the id is named for.
func (b *builder) findSuppliers(p *profile, input string, s suppliers) (found []*profile) {
	const maxSuppliers = 2
	forms := b.parseForms(strings.TrimSuffix(input, "s"))
	noun := p.subject
	if before, _, inPath := strings.Cut(p.op.Path, "{"+input+"}"); inPath {
		if parent := s.byPath[normalizePath(before)]; parent != nil {
			return []*profile{parent}
		}
		noun = nil
		if segments, _ := b.parseSegments(p.op, before); len(segments) > 0 {
			if last := findLastNoun(segments[len(segments)-1].forms); last != nil {
				noun = last.word
			}
		}
		// A {path} or a {key} need not be the id of anything.
		if !isID(forms) && !slices.ContainsFunc(forms, func(f form) bool { return f.word == noun }) {
			return nil
		}
	}
	if named := findLastNoun(forms); named != nil {
		noun = named.word
	}
	if noun == nil {
		return nil
	}
	for _, other := range s.bySubject[noun.text] {
		if len(found) == maxSuppliers || other.countIDs() > 0 && other.countIDs() >= p.countIDs() {
			break
		}
		// A "target" is not one of the "exempt targets".
		named := func(f form) bool { return slices.ContainsFunc(forms, func(g form) bool { return g.word == f.word }) }
		if len(other.noun) <= 1 || named(other.noun[0]) {
			found = append(found, other)
		}
	}
	return found
}

func isID(name []form) bool {
	return len(name) > 0 && name[len(name)-1].role == generic && strings.HasSuffix(name[len(name)-1].text, "id")
}

// listRequiredIDs names the path's parameters from last to first, then the other required inputs that look like ids.
func (b *builder) listRequiredIDs(p *profile) (names []string) {
	var others []string
	for _, parameter := range p.op.Parameters {
		switch {
		case b.doc.Schemas[parameter.Schema].Enum.Len() > 0 || slices.Contains(b.doc.Info.WorkspaceParameters, parameter.Name):
		case parameter.In == contract.InPath:
			names = append(names, parameter.Name)
		case parameter.In == contract.InQuery && parameter.Required:
			others = append(others, parameter.Name)
		}
	}
	inPath := p.op.Names()
	slices.SortStableFunc(names, func(a, b string) int { return slices.Index(inPath, b) - slices.Index(inPath, a) })
	if len(p.op.Bodies) > 0 {
		others = append(others, b.doc.Schemas[p.op.Bodies[0].Schema].Required...)
	}
	for _, name := range others {
		forms := b.parseForms(name)
		if len(forms) == 0 {
			continue
		}
		last := forms[len(forms)-1]
		// A bare "id" in a body is the thing's own; a bare "customer" is an id where paths are named for it.
		if isID(forms) && (len(forms) > 1 || last.plural) || len(forms) == 1 && last.role == content && last.pathCount > 3 && last.word != p.subject {
			names = append(names, name)
		}
	}
	return names
}
