package rank

import (
	"cmp"
	"slices"
)

// maxClauses bounds the work on one query.
const maxClauses = 12

// Hit is an operation that answers a query.
type Hit struct {
	Ref
	score float32
}

// Ranking is the answer to a query.
type Ranking struct {
	Hits []Hit // the best first
	// BestHits holds the best hit of each clause that matches well.
	BestHits []Ref
	// Refused holds, for each clause, a good match that was not allowed and outranks those that were.
	Refused []Ref
	// Unmatched holds the phrasings of which the best hit covers little.
	Unmatched []string
	// IsWeak is set when that is true of all of them.
	IsWeak bool
	// Words are the query's words, in the singular, as each source resolves them.
	Words [][]string
}

// Rank gives the best limit allowed operations for the phrasings, which may ask for one thing or for several,
// followed by any BestHits that are not among them.
func Rank(sources []Source, phrasings []string, limit int) Ranking {
	c := newCorpus(sources)
	r := Ranking{Words: make([][]string, len(sources))}
	votes := map[Ref]float32{}
	remaining := maxClauses
	for i, phrasing := range phrasings {
		if remaining == 0 {
			break
		}
		parts := c.splitParts(c.scanLexemes(phrasing))
		if laterPhrasings := len(phrasings) - i - 1; len(parts) > remaining-laterPhrasings {
			parts = slices.DeleteFunc(parts, func(p part) bool { return p.isFurtherObject })
		}
		parts = parts[:min(len(parts), remaining)]
		remaining -= len(parts)
		bestHitCount := len(r.BestHits)
		c.rankParts(parts, limit, &r, votes)
		if len(r.BestHits) == bestHitCount {
			r.Unmatched = append(r.Unmatched, phrasing)
		}
	}
	r.IsWeak = len(r.BestHits) == 0
	for ref, vote := range votes {
		r.Hits = append(r.Hits, Hit{ref, vote})
	}
	slices.SortFunc(r.Hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.score, a.score), a.compare(b.Ref)) })
	best := min(len(r.Hits), limit)
	r.Hits = append(r.Hits[:best], slices.DeleteFunc(r.Hits[best:], func(h Hit) bool { return !slices.Contains(r.BestHits, h.Ref) })...)
	return r
}

// rankParts adds the votes of one phrasing to votes, and its best hits, refusals and words to r.
func (c *corpus) rankParts(parts []part, limit int, r *Ranking, votes map[Ref]float32) {
	for i, p := range parts {
		found := c.scoreClause(p.lexemes, limit)
		for source, resolved := range found.words {
			r.Words[source] = append(r.Words[source], resolved...)
		}
		if found.coverage >= minStrongCoverage && !p.isFurtherObject {
			r.BestHits = append(r.BestHits, found.hits[0].Ref)
		}
		if found.refused.score > 0 && !p.isFurtherObject {
			r.Refused = append(r.Refused, found.refused.Ref)
		}
		weight := computePartWeight(parts, i, found.coverage)
		for index, hit := range found.hits {
			relativeScore := hit.score / found.hits[0].score
			votes[hit.Ref] += weight * relativeScore * relativeScore / (1 + float32(index)*rankDiscount)
			if len(parts) > 1 {
				weight = min(weight, weightLaterClause) // so that no part's alternatives displace another part's best hit
			}
		}
	}
}

// computePartWeight returns the vote for the best hit of parts[index], which matches the fraction coverage of that part.
func computePartWeight(parts []part, index int, coverage float32) float32 {
	switch {
	case parts[index].isFurtherObject:
		return weightLaterClause * coverage
	case coverage < minStrongCoverage && len(parts) > 1:
		return weightLaterClause * coverage / minStrongCoverage // no other part can find its operation, unlike another phrasing
	case coverage < minStrongCoverage:
		return (1 + coverage) * weightWeakClause
	case index == 0:
		return 1 + coverage
	default:
		return weightLaterClause
	}
}

// appendWords adds the tokens' own words and their other forms. A word need not be in the tables to name a field.
func (t *Table) appendWords(list []string, tokens []token) []string {
	for _, k := range tokens {
		if k.role > verb || k.value {
			continue
		}
		list = append(list, k.text)
		for _, m := range k.meanings {
			if word := t.terms.keys.at(m.term); m.weight > (weightSynonym+weightFamily)/2 && word != k.text && k.role == content {
				list = append(list, word)
			}
		}
	}
	return list
}
