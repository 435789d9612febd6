// Package spelling finds the name that was meant, for the hints in errors.
package spelling

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Fold drops what naming conventions differ in, so that perPage, per_page and Per-Page become one.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// FindNearest gives the candidate that word is a slip for: the same but for convention, or one edit
// away (two for a long word). The earliest wins a tie.
func FindNearest(word string, candidates []string) (nearest string, ok bool) {
	word = Fold(word)
	within := min(utf8.RuneCountInString(word)/4, 2)
	for _, candidate := range candidates {
		if d := Distance(word, Fold(candidate), within); d <= within {
			nearest, ok, within = candidate, true, d-1
		}
		if within < 0 {
			break
		}
	}
	return nearest, ok
}

// Distance counts the insertions, deletions, substitutions and swaps of neighbours between a and b.
// It stops at limit+1, so a long text costs no more than a short one.
func Distance(a, b string, limit int) int {
	if len(a)-len(b) > limit*utf8.UTFMax || len(b)-len(a) > limit*utf8.UTFMax {
		return limit + 1
	}
	a1, sizeA := utf8.DecodeRuneInString(a)
	b1, sizeB := utf8.DecodeRuneInString(b)
	for a != "" && b != "" && a1 == b1 {
		a, b = a[sizeA:], b[sizeB:]
		a1, sizeA = utf8.DecodeRuneInString(a)
		b1, sizeB = utf8.DecodeRuneInString(b)
	}
	if a == "" || b == "" {
		return min(utf8.RuneCountInString(a)+utf8.RuneCountInString(b), limit+1)
	}
	if limit == 0 {
		return 1
	}
	restA, restB := a[sizeA:], b[sizeB:]
	best := min(Distance(restA, restB, limit-1), Distance(restA, b, limit-1), Distance(a, restB, limit-1))
	if strings.HasPrefix(restA, b[:sizeB]) && strings.HasPrefix(restB, a[:sizeA]) {
		best = min(best, Distance(restA[sizeB:], restB[sizeA:], limit-1))
	}
	return best + 1
}
