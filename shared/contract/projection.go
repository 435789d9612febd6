package contract

import (
	"regexp"
	"slices"
	"strings"
)

var nonAlphanumeric = regexp.MustCompile(`[^a-z0-9]`)

// IsProjectionParameter reports whether a query parameter chooses which fields a response has, and not which record.
func IsProjectionParameter(name string) bool {
	return slices.Contains([]string{"fields", "optfields", "select", "include", "exclude", "view", "readmask"}, nonAlphanumeric.ReplaceAllLiteralString(strings.ToLower(name), ""))
}
