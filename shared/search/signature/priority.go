package signature

import (
	"cmp"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/words"
	"github.com/codemode-lambda/codemode/shared/text/spelling"
)

// The priorities of fields when not all fit, lowest first.
const (
	priorityDeprecated = iota
	priorityLink
	priorityNormal
	priorityCore
	priorityQueried
	priorityRequired
)

func (r *renderer) computePriority(f *field) int {
	s := r.index.Schema(f.from[0])
	switch {
	case r.isRequest && f.required:
		return priorityRequired
	case f.deprecated || s.Deprecated:
		return priorityDeprecated
	case !r.isRequest && s.Types&contract.TypeString != 0 && isLink(f.name) && !slices.Contains(r.focus, "url"):
		return priorityLink
	case r.isQueried(f.name):
		return priorityQueried
	case isCoreField(f.name):
		return priorityCore
	}
	// Contracts say in words what is required only at times.
	if about := cmp.Or(f.description, s.Description); r.isRequest && (strings.Contains(about, "Required") || strings.Contains(about, " required")) {
		return priorityCore
	}
	return priorityNormal
}

// isLink is true of the addresses of other calls, which a program finds by searching. A page for people is no such thing.
func isLink(name string) bool {
	return (strings.HasSuffix(name, "_url") || strings.HasSuffix(name, "Url") || strings.HasSuffix(name, "href")) &&
		!strings.HasPrefix(name, "html") && !strings.HasPrefix(name, "web")
}

// isCoreField is true of the names that in any API say what a thing is or holds.
func isCoreField(name string) bool {
	switch name = spelling.Fold(name); name {
	case "id", "name", "displayname", "title", "subject", "body", "text", "email", "mail", "status", "state", "number", "login", "username",
		"amount", "price", "quantity", "total", "to", "from", "start", "end", "url", "createdat", "data", "value", "results":
		return true
	default:
		return strings.HasSuffix(name, "items") || strings.HasSuffix(name, "recipients")
	}
}

// isQueried reports whether a name has a word of the query.
func (r *renderer) isQueried(name string) bool {
	if len(r.focus) > 0 {
		for word := range words.Split(name) {
			if slices.Contains(r.focus, words.Singular(word)) {
				return true
			}
		}
	}
	return false
}
