package search

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/rank"
	"github.com/codemode-lambda/codemode/shared/search/words"
	"github.com/codemode-lambda/codemode/shared/text"
)

// view is one API as one caller may see it.
type view struct {
	*openedAPI
	caller   *access.Caller
	supplied func() []string // Query.Supplied for this API
}

func (v view) check(id contract.OperationID) access.Denial {
	return v.caller.Check(v.Index.Info().Isolation, v.Index.Rule(id))
}

func (v view) isAllowed(id contract.OperationID) bool { return v.check(id) == access.Allowed }

// missingScopes returns the scopes that the caller lacks for an operation, as a credential names them.
func (v view) missingScopes(id contract.OperationID) []string {
	return access.QualifyScopes(v.Name, v.caller.ListMissingScopes(v.Index.Rule(id)))
}

// catalog is the APIs that one query may search. A rank.Ref's Source is an index into it.
// An API in which the caller has no scope is absent, so it affects no answer, score or error.
type catalog []view

func (s *Searcher) newCatalog(caller *access.Caller, supplied func(api string) []string) (c catalog) {
	if supplied == nil {
		supplied = func(string) []string { return nil }
	}
	apis := s.apis()
	for i, api := range apis {
		if scoped, ok := caller.ForAPI(api.Name); ok {
			c = append(c, view{&apis[i], scoped, sync.OnceValue(func() []string { return supplied(api.Name) })})
		}
	}
	return c
}

// findAPI returns the API with this name, in any letter case. The name "" stands for the catalog's only API.
func (c catalog) findAPI(name string) (view, bool) {
	i := slices.IndexFunc(c, func(v view) bool { return strings.EqualFold(v.Name, name) || name == "" && len(c) == 1 })
	if i < 0 {
		return view{}, false
	}
	return c[i], true
}

// selectAPI restricts the catalog to the API with this name, unless name is "".
func (c catalog) selectAPI(name string) (catalog, error) {
	if name == "" || len(c) == 0 {
		return c, nil
	}
	if v, ok := c.findAPI(name); ok {
		return catalog{v}, nil
	}
	name = words.CollapseLines(text.Truncate(name, 60))
	if c[0].Name == "" {
		return nil, fmt.Errorf("unknown api %q: this server has one unnamed API, so omit api", name)
	}
	return nil, fmt.Errorf("unknown api %q: use one of %s, or omit api to search all", name, c.formatAPINames())
}

// cutAPIName divides "billing POST /refunds" into that API and the rest. Without an API's name it returns c and name.
func (c catalog) cutAPIName(name string) (selected catalog, rest string) {
	first, rest, hasSpace := strings.Cut(name, " ")
	if v, ok := c.findAPI(first); ok && hasSpace {
		return catalog{v}, strings.TrimSpace(rest)
	}
	return c, name
}

func (c catalog) names() (names []string) {
	for _, v := range c {
		names = append(names, v.Name)
	}
	return names
}

// formatAPINames lists the APIs' names for a notice or an error.
func (c catalog) formatAPINames() string { return text.Truncate(strings.Join(c.names(), ", "), 700) }

func (c catalog) rank(phrasings []string, limit int) rank.Ranking {
	sources := make([]rank.Source, len(c))
	for i, v := range c {
		sources[i] = rank.Source{Table: v.table, Name: v.Name, Allowed: v.isAllowed}
	}
	return rank.Rank(sources, phrasings, limit)
}

// rankNearest returns up to maxNearest operations that the words of text describe, and whether they match well.
func (c catalog) rankNearest(text string) (refs []rank.Ref, isStrong bool) {
	ranking := c.rank([]string{text}, maxNearest)
	for _, hit := range ranking.Hits[:min(len(ranking.Hits), maxNearest)] {
		refs = append(refs, hit.Ref)
	}
	return refs, !ranking.IsWeak
}

func (c catalog) route(ref rank.Ref) contract.Route { return c[ref.Source].Index.Route(ref.ID) }

func (c catalog) isDeprecated(ref rank.Ref) bool { return c[ref.Source].table.IsDeprecated(ref.ID) }
