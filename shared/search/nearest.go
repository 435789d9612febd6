package search

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/rank"
	"github.com/codemode-lambda/codemode/shared/search/words"
	"github.com/codemode-lambda/codemode/shared/text/spelling"
)

const (
	maxNearest = 3
	// Of a longer path only the start is compared, which bounds the work.
	maxSegments     = 16
	maxSegmentBytes = 64
)

// What each difference between a path and a template costs.
const (
	costValue    = 1 // a parameter takes the segment; not free, so that a literal is preferred
	costSpelling = 3 // letter case, naming convention, plural or extension
	costMethod   = 5
	costEffect   = 2 // added for a read instead of a write, or the reverse
	costTypo     = 5
	costPrefix   = 7 // a segment too many or too few at the start
	costSegment  = 10
	costOther    = 16
	// maxDistance is the most that a suggestion may differ, beside the values that it takes.
	maxDistance = 24
)

// Nearest gives up to three routes of the named API that the caller may call and may have meant, the likeliest first.
// An empty method is near to all.
func (s *Searcher) Nearest(caller *access.Caller, api, method, path string) (routes []contract.Route) {
	v, ok := s.newCatalog(caller, nil).findAPI(api)
	if !ok {
		return nil
	}
	for _, ref := range (catalog{v}).findNearest(method, path) {
		routes = append(routes, v.Index.Route(ref.ID))
	}
	return routes
}

func (c catalog) findNearest(method, path string) (refs []rank.Ref) {
	path, _, _ = strings.Cut(path[:min(len(path), maxSegments*maxSegmentBytes)], "?")
	near := c.alignRoutes(method, path)
	for _, candidate := range near {
		if candidate.cost <= near[0].cost+costSegment {
			refs = append(refs, candidate.Ref)
		}
	}
	if len(refs) == 0 {
		// No template looks like it, but one may be named by its words: /pull_requests for /repos/{repo}/pulls.
		if ranked, isStrong := c.rankNearest(method + " " + path); isStrong {
			return ranked
		}
	}
	return refs
}

// routeCandidate is an operation with the edit distance of its route from a requested one.
type routeCandidate struct {
	rank.Ref
	cost int
}

// alignRoutes returns the allowed operations with the lowest edit distance from method and path, one for each route.
func (c catalog) alignRoutes(method, path string) (near []routeCandidate) {
	a := newAlignment(path)
	for source, v := range c {
		for id := range contract.OperationID(v.Index.Len()) {
			route := v.Index.Route(id)
			cost, ok := a.computeCost(route.Path)
			cost += methodCost(method, route.Method)
			if !ok || len(near) == maxNearest && cost >= near[maxNearest-1].cost || !v.isAllowed(id) ||
				slices.ContainsFunc(near, func(other routeCandidate) bool { return other.Source == source && c.route(other.Ref) == route }) {
				continue
			}
			near = append(near, routeCandidate{rank.Ref{Source: source, ID: id}, cost})
			slices.SortStableFunc(near, func(a, b routeCandidate) int { return cmp.Compare(a.cost, b.cost) })
			near = near[:min(len(near), maxNearest)]
			a.maxCost = min(a.maxCost, near[0].cost+costSegment)
		}
	}
	return near
}

func methodCost(input, other string) int {
	switch {
	case input == "" || strings.EqualFold(input, other):
		return 0
	case strings.EqualFold(input, http.MethodGet) || other == http.MethodGet:
		return costMethod + costEffect
	default:
		return costMethod
	}
}

// alignment is the edit distance, by segments, from one path to one template after another.
// Neighbours in a contract start alike, so the rows for the segments that they share are kept.
type alignment struct {
	maxCost    int // upper bound on a template's cost; it only decreases
	input      []string
	normalized []string         // input, without the differences that costSpelling covers
	template   []string         // the segments that rows are for
	rows       []row            // rows[i] is for template[:i]
	costs      map[string][]int // cache: by template segment, the substitution cost of each input segment
}

// row holds the cost of turning each prefix of the input path into a prefix of the template.
type row struct {
	costs    [maxSegments + 1]int
	minCost  int
	anchored bool // some literal so far resembles an input segment
}

func newAlignment(path string) *alignment {
	a := &alignment{rows: make([]row, 1), costs: map[string][]int{}}
	for segment := range strings.SplitSeq(path, "/") {
		if segment != "" && len(a.input) < maxSegments {
			segment = segment[:min(len(segment), maxSegmentBytes)]
			a.input, a.normalized = append(a.input, segment), append(a.normalized, normalizeSegment(segment))
			a.rows[0].costs[len(a.input)] = len(a.input) * costPrefix
		}
	}
	a.maxCost = maxDistance + len(a.input)*costValue
	return a
}

func normalizeSegment(segment string) string {
	return words.Singular(spelling.Fold(strings.TrimSuffix(strings.TrimSuffix(segment, ".json"), "()")))
}

func (a *alignment) computeCost(template string) (cost int, near bool) {
	template, _, _ = strings.Cut(template, "?")
	depth := 0
	for segment := range strings.SplitSeq(strings.Trim(template, "/"), "/") {
		if depth == len(a.template) || a.template[depth] != segment {
			a.template = append(a.template[:depth], segment)
			a.rows = append(a.rows[:depth+1], a.computeRow(&a.rows[depth], segment, depth))
		}
		depth++
		if a.rows[depth].minCost > a.maxCost {
			return 0, false
		}
	}
	last := &a.rows[depth]
	cost = last.costs[len(a.input)]
	return cost, cost <= a.maxCost && (last.anchored || cost <= len(a.input)*costValue)
}

func (a *alignment) computeRow(above *row, segment string, depth int) row {
	costs, ok := a.costs[segment]
	if !ok {
		costs = a.compareSegment(segment)
		a.costs[segment] = costs
	}
	r := row{anchored: above.anchored}
	r.costs[0] = (depth + 1) * costPrefix
	r.minCost = r.costs[0]
	for i, cost := range costs {
		r.costs[i+1] = min(above.costs[i]+cost, above.costs[i+1]+costSegment, r.costs[i]+costSegment)
		r.minCost = min(r.minCost, r.costs[i+1])
		r.anchored = r.anchored || cost < costOther && !strings.Contains(segment, "{")
	}
	return r
}

func (a *alignment) compareSegment(segment string) []int {
	costs := make([]int, len(a.input))
	before, _, acceptsValue := strings.Cut(segment, "{")
	after, normalized := segment[strings.LastIndexByte(segment, '}')+1:], normalizeSegment(segment)
	for i, input := range a.input {
		maxEdits := min(max(len(normalized), len(a.normalized[i]))/4, 2)
		switch {
		case input == segment:
		case acceptsValue && strings.HasPrefix(input, before) && strings.HasSuffix(input, after):
			costs[i] = costValue
		case acceptsValue && before == "", normalized == a.normalized[i]:
			costs[i] = costValue + costSpelling
		case spelling.Distance(a.normalized[i], normalized, maxEdits) <= maxEdits,
			strings.HasSuffix(normalized, "."+a.normalized[i]), // a namespace left out
			min(len(normalized), len(a.normalized[i])) >= 3 && (strings.HasPrefix(normalized, a.normalized[i]) || strings.HasPrefix(a.normalized[i], normalized)):
			costs[i] = costTypo
		default:
			costs[i] = costOther
		}
	}
	return costs
}
