// Package hidden enforces x-internal on the fields of records. A Filter removes them from a response, and an
// Update keeps a write from erasing the values that its caller could not see.
package hidden

import (
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
)

// Fields knows the hidden fields of one contract. It is safe for concurrent use.
type Fields struct {
	validator *validate.Validator
	summaries sync.Map // *validate.Shape to *summary
}

// New reads nothing from index until a call needs it.
func New(index *contract.Index) *Fields { return &Fields{validator: validate.New(index.Schema)} }

// summary describes the hidden fields of a shape at any depth.
type summary struct {
	names map[string]bool // folded
	// visibleNames returns the folded names that are not hidden. A name may be hidden in one object and visible in another.
	visibleNames func() map[string]bool
	// hasWritable reports whether one is neither readOnly nor inside a value that is.
	hasWritable func() bool
}

func (f *Fields) summarize(shape *validate.Shape) *summary {
	if known, ok := f.summaries.Load(shape); ok {
		return known.(*summary)
	}
	s := &summary{names: map[string]bool{}}
	for _, schema := range shape.CollectSchemas(false) {
		for _, name := range schema.Hidden {
			s.names[validate.FoldName(name)] = true
		}
	}
	s.visibleNames = sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		for _, schema := range shape.CollectSchemas(false) {
			for _, property := range schema.Properties {
				names[validate.FoldName(property.Name)] = true
			}
		}
		return names
	})
	s.hasWritable = sync.OnceValue(func() bool {
		return slices.ContainsFunc(shape.CollectSchemas(true), func(schema *contract.Schema) bool { return len(schema.Hidden) > len(schema.HiddenReadOnly) })
	})
	f.summaries.Store(shape, s)
	return s
}

// isMentionedIn reports whether a word of text is the name of a hidden field.
func (s *summary) isMentionedIn(text string) bool {
	for name := range splitNames(text) {
		if s.names[name] {
			return true
		}
	}
	return false
}

// splitNames yields the words of text, folded.
func splitNames(text string) iter.Seq[string] {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(text, isSeparator) {
			if !yield(validate.FoldName(word)) {
				return
			}
		}
	}
}
