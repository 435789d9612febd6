package rank

import (
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/search/words"
)

// maxCompoundParts is the most words that are looked for in one that runs them together.
const maxCompoundParts = 5

// splitCompounds is parseForms for a part of a path, where words are often run together: "invoiceitems".
// The operation's own title and name say best where they divide.
func (b *builder) splitCompounds(text string, spellings [][]form) (forms []form) {
	isTitleWord := func(text string) bool { w := b.words[text]; return w != nil && w.isTitleWord && w.role < self }
	for _, f := range b.parseForms(text) {
		var parts []form
		if !f.isTitleWord {
			if parts = findSpelling(f.text, spellings); parts == nil {
				for _, text := range splitCompound(f.text, isTitleWord, maxCompoundParts) {
					parts = append(parts, form{word: b.words[text]})
				}
			}
		}
		if parts == nil {
			forms = append(forms, f)
			continue
		}
		forms = append(forms, parts...)
		forms[len(forms)-1].plural = f.plural
	}
	return forms
}

// findSpelling finds the neighbouring words that make up a compound: "CSI Driver" for "csidriver".
func findSpelling(compound string, spellings [][]form) []form {
	for _, forms := range spellings {
		for start := range forms {
			rest := compound
			for i, f := range forms[start:] {
				var ok bool
				if rest, ok = strings.CutPrefix(rest, f.text); !ok {
					break
				} else if rest == "" && i > 0 {
					return forms[start : start+i+1]
				}
				if f.plural {
					rest = strings.TrimPrefix(rest, "s")
				}
			}
		}
	}
	return nil
}

// splitCompound splits a word into the fewest known ones, from two to maxParts. It returns nil if there is no way.
func splitCompound(word string, known func(string) bool, maxParts int) []string {
	for count := 2; count <= maxParts; count++ {
		if parts := splitCompoundInto(word, known, count); parts != nil {
			return parts
		}
	}
	return nil
}

func splitCompoundInto(word string, known func(string) bool, count int) []string {
	const minPartBytes = 3
	if count == 1 {
		if known(word) {
			return []string{word}
		}
		return nil
	}
	for i := len(word) - minPartBytes*(count-1); i >= minPartBytes; i-- {
		if first := words.Singular(word[:i]); known(first) {
			if rest := splitCompoundInto(word[i:], known, count-1); rest != nil {
				return slices.Insert(rest, 0, first)
			}
		}
	}
	return nil
}

// recordCompound remembers that a path has these words side by side, since a query may write them as one.
func (b *builder) recordCompound(forms []form) {
	if len(forms) < 2 || len(forms) > maxCompoundParts {
		return
	}
	texts := make([]string, len(forms))
	for i, f := range forms {
		texts[i] = f.text
	}
	if joined := strings.Join(texts, ""); len(joined) <= maxWordBytes && words.IsASCII(joined) && b.joined[joined] == "" {
		b.joined[joined] = strings.Join(texts, " ")
	}
}
