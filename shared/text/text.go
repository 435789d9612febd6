// Package text shortens texts and spells out amounts, for messages and signatures.
package text

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Prefix returns the longest start of s that has at most size bytes and splits no character.
func Prefix(s string, size int) string {
	if len(s) <= size {
		return s
	}
	for size > 0 && !utf8.RuneStart(s[size]) {
		size--
	}
	return s[:max(size, 0)]
}

// Truncate shortens s to at most size bytes, at a space if one is near, and marks the cut.
func Truncate(s string, size int) string {
	if len(s) <= size {
		return s
	}
	end := len(Prefix(s, size-len("…")))
	if space := strings.LastIndexByte(s[:end+1], ' '); space > 0 && space > end-16 {
		end = space
	}
	return s[:end] + "…"
}

// FormatSize spells a number of bytes, in the largest unit that divides it.
func FormatSize(bytes int) string {
	switch {
	case bytes > 0 && bytes%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", bytes>>20)
	case bytes > 0 && bytes%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", bytes>>10)
	default:
		return FormatCount(bytes, "byte")
	}
}

// FormatCount spells a number of things: "1 request" or "2 requests".
func FormatCount[N int | int64](n N, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
