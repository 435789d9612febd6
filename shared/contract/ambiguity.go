package contract

import "strings"

// IsUnambiguous reports whether no server decodes, cuts or trims a decoded path value any further.
// Letter case and a format suffix such as ".json" are not considered.
func IsUnambiguous(text string) bool {
	if strings.ContainsAny(text, endMarks) || decodeFully(text) != text {
		return false
	}
	for segment := range strings.SplitSeq(text, "/") {
		if segment == "" || bare(segment) != segment {
			return false
		}
	}
	return true
}
