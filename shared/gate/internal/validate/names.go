package validate

import (
	"strings"
	"unicode"
)

// ReadsAs reports whether some server takes key for name, or for a part of it. Many ignore letter case and
// what follows a "[" or "."; Rack and qs drop brackets in front; PHP stops at a NUL and reads "." and " "
// as "_"; and others take user_id, userId and user-id for one.
func ReadsAs(key, name string) bool {
	if name = plain(name); name == "" {
		return false
	}
	key, _, _ = strings.Cut(key, "\x00")
	key = strings.TrimLeft(key, "[]. ")
	for _, ends := range [...]string{"[]", "[]."} {
		if end := strings.IndexAny(key, ends); end >= 0 && plain(key[:end]) == name {
			return true
		}
	}
	return plain(key) == name
}

// plain gives the form that all spellings of a name share.
func plain(name string) string {
	name, _, _ = strings.Cut(name, "\x00")
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("_-.[]", r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r)) // by way of upper case, in which the long ſ becomes S
	}, name)
}

// stepsOf parts a key that is a path, such as "user[role]", "user.role" or "/user/role".
func stepsOf(key string) []string {
	return strings.FieldsFunc(key, func(r rune) bool { return strings.ContainsRune("[]./:", r) })
}
