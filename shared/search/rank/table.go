// Package rank orders a contract's operations by how well they answer a query.
//
// Build does all that can be done ahead, and Table reads its result in place. An operation scores by
// how much of the query it covers, and then by how much of its own title and path the query covers,
// which is what puts "Delete a repository" above "Delete a repository's webhook".
package rank

import (
	"encoding/binary"
	"hash/fnv"
	"iter"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/words"
)

// Table is a view of what Build wrote. It is safe for concurrent use.
type Table struct {
	language     words.Language
	terms        dictionary // by word in the singular: role, kind, rarity, prominence, postings
	stems        dictionary // by stem, or by several with spaces between: role, kind, expansion, links to terms
	traits       string     // traitBytes for each operation: kind, flags, prior
	extras       list       // for each operation: its group, then its lookups
	names        string     // pairs of a name's hash and an operation, sorted
	accumulators sync.Pool
}

// The sections of the encoding, which is one list.
const (
	languageSection = iota
	termKeySection
	termSection
	stemKeySection
	stemSection
	traitSection
	extraSection
	nameSection
	sections
)

const traitBytes = 3

// The flags among an operation's traits.
const (
	isDeprecated = 1 << iota
	isOwn        // it is about the caller: /me, "the current user"
	isOpen       // it is a search that names no one kind of thing
)

// Open views the tables in what Build gave.
func Open(encoded string) *Table {
	all := list(encoded)
	return &Table{
		language: words.Language(all.at(languageSection)),
		terms:    dictionary{list(all.at(termKeySection)), list(all.at(termSection))},
		stems:    dictionary{list(all.at(stemKeySection)), list(all.at(stemSection))},
		traits:   all.at(traitSection),
		extras:   list(all.at(extraSection)),
		names:    all.at(nameSection),
	}
}

func (t *Table) operationCount() int { return len(t.traits) / traitBytes }

// Group gives the index of an operation's group, without the cost of decoding the operation.
func (t *Table) Group(id contract.OperationID) int {
	extra := reader(t.extras.at(int(id)))
	return extra.number()
}

// IsDeprecated reports whether the contract says so of an operation.
func (t *Table) IsDeprecated(id contract.OperationID) bool {
	return t.traits[id*traitBytes+1]&isDeprecated != 0
}

// FindByName yields the operations whose operationId, or whose path after NormalizeTemplate, may be name in any letter case.
// It goes by a hash, so the caller compares.
func (t *Table) FindByName(name string) iter.Seq[contract.OperationID] {
	return func(yield func(contract.OperationID) bool) {
		hash, count := hashName(name), len(t.names)/8
		i := sort.Search(count, func(i int) bool { return uint32At(t.names, 2*i) >= hash })
		for i < count && uint32At(t.names, 2*i) == hash && yield(contract.OperationID(uint32At(t.names, 2*i+1))) {
			i++
		}
	}
}

func hashName(name string) uint32 {
	hash := fnv.New32a()
	hash.Write([]byte(strings.ToLower(name)))
	return hash.Sum32()
}

// list is a count, the end of each item, and the items.
type list string

func encodeList(items [][]byte) []byte {
	encoded := binary.LittleEndian.AppendUint32(nil, uint32(len(items)))
	end := 0
	for _, item := range items {
		end += len(item)
		encoded = binary.LittleEndian.AppendUint32(encoded, uint32(end))
	}
	encoded = slices.Grow(encoded, end)
	for _, item := range items {
		encoded = append(encoded, item...)
	}
	return encoded
}

func (l list) len() int { return int(uint32At(string(l), 0)) }

func (l list) at(i int) string {
	items, start := string(l[4+4*l.len():]), uint32(0)
	if i > 0 {
		start = uint32At(string(l), i)
	}
	return items[start:uint32At(string(l), i+1)]
}

// all yields each item with its index.
func (l list) all() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		count := l.len()
		items, start := string(l[4+4*count:]), uint32(0)
		for i := range count {
			end := uint32At(string(l), i+1)
			if !yield(i, items[start:end]) {
				return
			}
			start = end
		}
	}
}

func uint32At(s string, i int) uint32 {
	s = s[4*i : 4*i+4]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}

// dictionary is sorted keys, and a record for each.
type dictionary struct{ keys, records list }

// find gives the position of key, or of the first key after it.
func (d dictionary) find(key string) (int, bool) {
	return sort.Find(d.keys.len(), func(i int) int { return strings.Compare(key, d.keys.at(i)) })
}

// reader takes values from the front of a record.
type reader string

func (r *reader) byte() byte {
	b := (*r)[0]
	*r = (*r)[1:]
	return b
}

func (r *reader) number() (n int) {
	for shift := 0; ; shift += 7 {
		b := r.byte()
		n |= int(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
}

func (r *reader) text() string {
	size := r.number()
	text := (*r)[:size]
	*r = (*r)[size:]
	return string(text)
}

// fraction is a number from 0 to 1 in a byte. The offset 0.501 keeps a half from rounding differently on another processor.
func fraction(x float64) byte { return byte(min(max(x, 0), 1)*255 + 0.501) }

func (r *reader) fraction() float32 { return float32(r.byte()) * (1.0 / 255) }

// prominence is how much a word matters in a contract.
type prominence uint8

const (
	incidental prominence = iota
	prominent             // some title or path has it
	resource              // some read's path ends in it
)

// term is the record of a word.
type term struct {
	sense
	rarity     float32 // from 0 to 1
	prominence prominence
	postings   reader
}

func (t *Table) term(i int) term {
	r := reader(t.terms.records.at(i))
	return term{sense{role(r.byte()), kind(r.byte())}, r.fraction(), prominence(r.byte()), r}
}

// stem is the record of a word's family, or of a phrase.
type stem struct {
	sense
	expansion string // the words that it is short for
	links     reader // pairs of a term and a weight
}

func (t *Table) stem(key string) (stem, bool) {
	i, ok := t.stems.find(key)
	if !ok {
		return stem{}, false
	}
	r := reader(t.stems.records.at(i))
	s := stem{sense: sense{role(r.byte()), kind(r.byte())}, expansion: r.text()}
	s.links = r
	return s, true
}
