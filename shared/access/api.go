package access

import (
	"slices"
	"strings"
)

// ForAPI returns the caller as one API sees it: with that API's scopes, less their "NAME:" prefix, and with the key's
// own secret for that API. It reports false if the caller has no scope in the API. The unnamed API sees the caller as it is.
func (c *Caller) ForAPI(name string) (*Caller, bool) {
	if name == "" {
		return c, true
	}
	scoped := *c
	scoped.Scopes, scoped.APISecret, scoped.NamedAPISecrets = nil, c.NamedAPISecrets[name], nil
	if slices.Contains(c.Scopes, Everything) {
		scoped.Scopes = []string{Everything}
		return &scoped, true
	}
	for _, scope := range c.Scopes {
		if rest, found := strings.CutPrefix(scope, name+":"); found && rest != "" && rest != Approve {
			scoped.Scopes = append(scoped.Scopes, rest)
		}
	}
	return &scoped, len(scoped.Scopes) > 0
}

// FilterAPIs returns the names of those APIs in which the caller has a scope.
func (c *Caller) FilterAPIs(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, hasScope := c.ForAPI(name)
		return !hasScope
	})
}

// QualifyScopes returns a contract's scopes as credentials hold them: for a named API, with "NAME:" in front.
func QualifyScopes(apiName string, scopes []string) []string {
	if apiName == "" {
		return scopes
	}
	qualified := make([]string, len(scopes))
	for i, scope := range scopes {
		qualified[i] = apiName + ":" + scope
	}
	return qualified
}
