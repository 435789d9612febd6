// Package search answers the search tool: it finds the operations of one or more APIs, and shows enough of each to call it.
// It shows, counts and suggests only what the caller may call.
package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/rank"
	"github.com/codemode-lambda/codemode/shared/search/signature"
	"github.com/codemode-lambda/codemode/shared/search/words"
	"github.com/codemode-lambda/codemode/shared/text"
)

// The limits of a query and its answer.
const (
	DefaultLimit = 5
	MaxLimit     = 20
	// MaxAnswerBytes is the most bytes that every client shows to a model in full.
	MaxAnswerBytes = 8 << 10
	// MaxQueryBytes is the most bytes of Words or Operation.
	MaxQueryBytes = 4 << 10
)

// Build makes the tables that a Searcher reads in place. The same document always gives the same bytes.
func Build(doc *contract.Document) string { return rank.Build(doc) }

// API is one separately compiled contract.
type API struct {
	Name        string          // "" only for the single API of a deployment without codemode.yaml
	Description string          // replaces the contract's description in the overview, unless ""
	Index       *contract.Index // must hold the output of Build
}

// Searcher answers queries on one or more APIs. It is safe for concurrent use.
type Searcher struct {
	apis func() []openedAPI
}

// openedAPI is an API with the readers of its index.
type openedAPI struct {
	API
	table      *rank.Table
	signatures *signature.Writer
}

// New reads no index: the first query opens the tables.
func New(apis ...API) *Searcher {
	return &Searcher{apis: sync.OnceValue(func() []openedAPI {
		opened := make([]openedAPI, len(apis))
		for i, api := range apis {
			opened[i] = openedAPI{api, rank.Open(api.Index.Search()), signature.NewWriter(api.Name, api.Index)}
		}
		return opened
	})}
}

// Query is the search tool's arguments. With neither Words nor Operation it asks for an overview.
type Query struct {
	Words     string // phrasings, with ";" between them
	Operation string // a route or operationId, optionally after its API's name, or the name of a part that was cut; it overrides Words
	API       string // restricts the query to the API of this name; "" means all
	Limit     int    // 0 means DefaultLimit, or one hit for each part of Words if that is more
	// Supplied names the headers and query parameters that an API's credential sets. Signatures omit them.
	// It is called at most once for each API whose signatures are shown, and may be nil.
	Supplied func(api string) []string
}

// Answer gives plain text of at most MaxAnswerBytes. Its error is meant for the model too.
func (s *Searcher) Answer(caller *access.Caller, q Query) (string, error) {
	if len(q.Words) > MaxQueryBytes || len(q.Operation) > MaxQueryBytes {
		return "", fmt.Errorf("the query is longer than %d bytes: use a few words", MaxQueryBytes)
	}
	c, err := s.newCatalog(caller, q.Supplied).selectAPI(strings.TrimSpace(q.API))
	if err != nil {
		return "", err
	}
	q.Words, q.Operation = strings.TrimSpace(q.Words), strings.TrimSpace(q.Operation)
	switch {
	case len(c) == 0:
		return "Your credential has a scope in none of the APIs here.\n", nil
	case q.Operation != "":
		return c.describeOperation(q.Operation, q.Words)
	case q.Words != "":
		return c.search(q.Words, min(max(q.Limit, 0), MaxLimit)), nil
	default:
		return c.formatOverview(), nil
	}
}

func splitPhrasings(query string) []string {
	phrasings := strings.FieldsFunc(query, func(r rune) bool { return r == ';' || r == '；' || r == '\n' })
	return slices.DeleteFunc(phrasings, func(phrasing string) bool { return strings.TrimSpace(phrasing) == "" })
}

func (c catalog) search(query string, limit int) string {
	ids, ranking := c.findHits(query, limit)
	notice := c.describeRefusal(ranking.Refused)
	switch {
	case len(ids) == 0:
		return notice + "Nothing that you may call matches. Try other words, or a group's name.\n" + c.formatGroupHint()
	case ranking.IsWeak:
		groups := c.formatGroupHint()
		notice += "No close match. These are the nearest; other words or a group's name may do better.\n"
		return notice + c.formatHits(ids, ranking, MaxAnswerBytes-len(notice)-len(groups)) + groups
	default:
		notice += formatUnmatched(ranking.Unmatched)
		return notice + c.formatHits(ids, ranking, MaxAnswerBytes-len(notice))
	}
}

// formatUnmatched names the phrasings that found nothing good, so that the hits of the others are not taken for theirs.
func formatUnmatched(phrasings []string) string {
	if len(phrasings) == 0 {
		return ""
	}
	quoted := make([]string, len(phrasings))
	for i, phrasing := range phrasings {
		quoted[i] = `"` + words.CollapseLines(text.Truncate(strings.TrimSpace(phrasing), 60)) + `"`
	}
	return "No close match for " + strings.Join(quoted, " or ") + ". These answer the rest.\n"
}

// findHits orders the hits: those named exactly, then the ranked ones, the deprecated among them last. limit is as in Query.
func (c catalog) findHits(query string, limit int) (ids []rank.Ref, ranking rank.Ranking) {
	phrasings := splitPhrasings(query)
	ranking = c.rank(phrasings, cmp.Or(limit, DefaultLimit))
	for _, phrasing := range phrasings[:min(len(phrasings), MaxLimit)] {
		exact, refused := c.findExact(phrasing)
		if len(exact) > 0 {
			ranking.BestHits = append(ranking.BestHits, exact...)
			ranking.Unmatched = slices.DeleteFunc(ranking.Unmatched, func(other string) bool { return other == phrasing })
		}
		ids, ranking.Refused = appendNew(ids, exact...), append(ranking.Refused, refused...)
	}
	if limit == 0 {
		limit = min(max(len(appendNew(nil, ranking.BestHits...)), DefaultLimit), MaxLimit)
	}
	exact := min(len(ids), limit)
	ranking.IsWeak = ranking.IsWeak && exact == 0
	for _, hit := range ranking.Hits {
		ids = appendNew(ids, hit.Ref)
	}
	ids = c.insertLookups(truncateHits(ids, ranking.BestHits, limit), ranking.BestHits, limit)
	current := slices.DeleteFunc(slices.Clone(ids[exact:]), c.isDeprecated)
	return appendNew(slices.Concat(ids[:exact], current), ids...), ranking
}

// truncateHits removes the last hits until limit remain, and removes bestHits only if nothing else is left to remove.
// The first hit always stays.
func truncateHits(hits, bestHits []rank.Ref, limit int) []rank.Ref {
	for i := len(hits) - 1; i > 0 && len(hits) > limit; i-- {
		if !slices.Contains(bestHits, hits[i]) {
			hits = slices.Delete(hits, i, i+1)
		}
	}
	return hits[:min(len(hits), limit)]
}

func appendNew(ids []rank.Ref, more ...rank.Ref) []rank.Ref {
	for _, id := range more {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// insertLookups inserts the reads that supply the best hits' ids, which a program needs more than
// further alternatives. They take the last position of a short list, and most positions after the fifth of a long one.
func (c catalog) insertLookups(ids, bestHits []rank.Ref, limit int) []rank.Ref {
	retainedCount, lookupHitCount := min(len(ids), DefaultLimit), 3
	if limit <= DefaultLimit {
		retainedCount, lookupHitCount = min(len(ids), DefaultLimit-1), 1
	}
	all := slices.Clone(ids[:retainedCount])
	for _, id := range ids[retainedCount:] {
		if slices.Contains(bestHits, id) {
			all = append(all, id)
		}
	}
	maxCount := retainedCount + max((limit-retainedCount)*4/5, 1)
	for _, id := range ids[:min(retainedCount, lookupHitCount)] {
		api := c[id.Source]
		for lookup := range api.table.Lookups(id.ID) {
			if len(all) < maxCount && api.isAllowed(lookup.Operation) {
				all = appendNew(all, rank.Ref{Source: id.Source, ID: lookup.Operation})
				if lookupHitCount == 1 {
					break
				}
			}
		}
	}
	all = appendNew(all, ids[retainedCount:]...)
	return all[:min(len(all), limit)]
}

// describeRefusal says in one line why a good match is not shown, and nothing of what it is.
func (c catalog) describeRefusal(refused []rank.Ref) string {
	var scopes []string
	var other access.Denial
	for _, id := range refused {
		if denial := c[id.Source].check(id.ID); denial == access.InsufficientScope {
			scopes = append(scopes, c[id.Source].missingScopes(id.ID)...)
		} else {
			other = denial
		}
	}
	slices.Sort(scopes)
	switch scopes = slices.Compact(scopes); {
	case len(scopes) > 0:
		return "A good match is not shown: your credential lacks the scope " + text.Truncate(words.CollapseLines(strings.Join(scopes, " and ")), 300) + ".\n"
	case other == access.ReadOnly:
		return "Writes are not shown: this connection is read-only.\n"
	case other == access.WrongWorkspace:
		return "Nothing is shown: this API does not serve your credential's workspace.\n"
	default:
		return ""
	}
}
