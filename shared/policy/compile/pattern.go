package compile

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// Pattern is an item of a rule's operations: [API] METHOD PATH, where * matches any text.
type Pattern struct {
	api, method, path *regexp.Regexp
	hasQuery          bool
}

var methods = strings.Fields("GET HEAD POST PUT PATCH DELETE OPTIONS TRACE QUERY")

// ParsePattern reads a pattern. "*" alone is every operation, and "API *" is every operation of one API.
func ParsePattern(text string) (*Pattern, error) {
	words := strings.Fields(text)
	isMethod := func(word string) bool { return word == "*" || slices.Contains(methods, strings.ToUpper(word)) }
	switch {
	case len(words) == 1 && words[0] == "*":
		words = []string{"*", "*", "*"}
	case len(words) == 2 && isMethod(words[0]):
		words = []string{"*", words[0], words[1]}
	case len(words) == 2 && words[1] == "*":
		words = []string{words[0], "*", "*"}
	case len(words) != 3:
		return nil, errors.New("is not of the form [API] METHOD PATH, such as POST /refunds or billing DELETE *")
	}
	if !isMethod(words[1]) {
		return nil, fmt.Errorf("has the method %.20q; use * or one of %s", words[1], strings.Join(methods, ", "))
	}
	if !strings.HasPrefix(words[2], "/") && !strings.HasPrefix(words[2], "*") {
		return nil, errors.New("has a path that starts with neither / nor *")
	}
	hasQuery := strings.Contains(words[2], "?")
	return &Pattern{compileGlob(words[0]), compileGlob(words[1]), compileGlob(normalizePath(words[2], hasQuery)), hasQuery}, nil
}

func compileGlob(glob string) *regexp.Regexp {
	return regexp.MustCompile("(?is)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(glob, "")), `\*`, ".*") + "$")
}

var pathParameter = regexp.MustCompile(`\{[^}]*\}`)

// normalizePath removes what a contract could change to evade a pattern while the API's route stays the same: letter
// case, escapes, the names of parameters, a trailing slash, and a query unless the pattern has one.
func normalizePath(path string, preserveQuery bool) string {
	identity := strings.TrimPrefix(contract.Route{Path: pathParameter.ReplaceAllString(path, "{p}")}.Identity(), " ")
	if !preserveQuery {
		identity, _, _ = strings.Cut(identity, "?")
	}
	return identity
}

// Matches reports whether the pattern covers a route of the named API.
func (p *Pattern) Matches(api string, route contract.Route) bool {
	// Servers answer HEAD with the handler for GET.
	matchesMethod := p.method.MatchString(route.Method) || route.Method == http.MethodHead && p.method.MatchString(http.MethodGet)
	if !matchesMethod || !p.api.MatchString(api) {
		return false
	}
	path := normalizePath(route.Path, p.hasQuery)
	return p.path.MatchString(path) || strings.HasSuffix(route.Path, "/") && p.path.MatchString(path+"/")
}
