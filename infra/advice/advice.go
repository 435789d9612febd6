// Package advice tells a contract's owner what probably needs a line of overlay, and writes that overlay.
//
// It goes by names and summaries, so it only advises: nothing here changes what agents may do. A concern ends
// when the contract has the extension that answers it, whatever its value.
package advice

import (
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
	"github.com/codemode-lambda/codemode/shared/search/words"
)

// Concern is one kind of trouble, and where the contract has it.
type Concern struct {
	Title string
	// Remedy says what happens as things are, and what changes that.
	Remedy   string
	Findings []Finding
}

// Finding is one operation's case of a Concern.
type Finding struct {
	Route  contract.Route
	Reason string
	Fix    Fix // zero where only the owner can know it
}

// Fix sets an extension.
type Fix struct {
	Target, Extension string
	Value             []string // one scalar, or the items of a List
	List              bool
}

// The extensions that answer concerns.
const (
	slashesKey  = "x-codemode-encoded-slashes"
	validateKey = "x-codemode-validate"
	pagingKey   = "x-codemode-paging"
	effectKey   = "x-codemode-effect"
	scopesKey   = "x-codemode-scopes"
)

// operation is an operation with the words that advice goes by.
type operation struct {
	*contract.Operation
	declared compile.Declaration
	siblings []*contract.Operation // all those of its path
	segments []string              // of the path
	title    []string              // the words of the summary, or of what stands in for one

	uncallable bool // no valid call of it was found
}

// ownTitle returns no words for a title that the path's other methods share, since it says nothing of this one.
func (op *operation) ownTitle() []string {
	if slices.ContainsFunc(op.siblings, func(other *contract.Operation) bool {
		return other.Method != op.Method && other.Summary == op.Summary && other.Description == op.Description
	}) {
		return nil
	}
	title := split(words.Title(op.Summary, op.Description))
	if len(title) > 2 && title[0] == "invoke" && (title[1] == "action" || title[1] == "function") {
		return title[2:] // OData's generators put these before the name
	}
	return title
}

func (op *operation) settles(extension string) bool {
	return slices.Contains(op.declared.Extensions, extension)
}

func (op *operation) finding(reason, extension, value string) Finding {
	return Finding{op.Route, reason, Fix{Target: op.declared.Target, Extension: extension, Value: []string{value}}}
}

// lastLiteral returns the words of the path's last segment that is no parameter, and whether the path ends there.
func (op *operation) lastLiteral() (name []string, atEnd bool) {
	for i, segment := range slices.Backward(op.segments) {
		if !isParameter(segment) {
			return split(segment), i == len(op.segments)-1
		}
	}
	return nil, false
}

// endsInPlural reports whether the path is that of a collection.
func (op *operation) endsInPlural() bool {
	name, atEnd := op.lastLiteral()
	return atEnd && len(name) > 0 && words.Singular(name[len(name)-1]) != name[len(name)-1]
}

func isParameter(segment string) bool { return strings.HasPrefix(segment, "{") }

func split(text string) []string { return slices.Collect(words.Split(text)) }

// segmentsOf also divides at the dots and colons of RPC names, as in /chat.delete and /books:search.
func segmentsOf(path string) (segments []string) {
	path, _, _ = strings.Cut(path, "?")
	for part := range strings.SplitSeq(path, "/") {
		part, _, _ = strings.Cut(part, "(")
		depth := 0
		segments = append(segments, strings.FieldsFunc(strings.TrimSuffix(part, ".json"), func(r rune) bool {
			switch r {
			case '{':
				depth++
			case '}':
				depth--
			}
			return depth == 0 && (r == '.' || r == ':')
		})...)
	}
	return segments
}

// wordSet is a list of words to look for.
type wordSet map[string]bool

func setOf(list string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// find returns the first of the words that is in the set, as it is or without a closing s, or else "".
func (set wordSet) find(list ...string) string {
	for _, word := range list {
		if singular := words.Singular(word); set[word] || set[singular] {
			return singular
		}
	}
	return ""
}

// review is a contract being looked at.
type review struct {
	index      *contract.Index
	operations []*operation
}

// Review returns a contract's concerns. It must have been compiled with its declarations.
func Review(result *compile.Result) ([]Concern, error) {
	index, err := contract.Open(string(result.Index))
	if err != nil {
		return nil, err
	}
	r := review{index: index}
	byPath := map[string][]*contract.Operation{}
	for _, op := range result.Document.Operations {
		byPath[op.Path] = append(byPath[op.Path], op)
	}
	for id, op := range result.Document.Operations {
		o := &operation{Operation: op, declared: result.Declarations[id], siblings: byPath[op.Path], segments: segmentsOf(op.Path)}
		o.title = o.ownTitle()
		r.operations = append(r.operations, o)
	}
	actions, reads := r.actions(), r.reads()
	concerns := []Concern{actions, r.administration(actions, reads), reads, r.slashes(), r.bodies(), r.lists(), r.refusedCalls(), r.refusedExamples()}
	return slices.DeleteFunc(concerns, func(c Concern) bool { return len(c.Findings) == 0 }), nil
}
