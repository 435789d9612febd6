package contract

import (
	"net/http"
	"slices"
	"sort"
	"strings"
)

// entry is a route as the index holds it.
type entry struct {
	hidden bool
	id     OperationID
	method string
	source string // the path key, in parseTemplate's syntax
}

// route is an entry made ready for matching.
type route struct {
	entry
	template
	ranks []int    // its precedence
	loose []string // the loose forms of its shape: whole, and less a format suffix
}

func (x *Index) route(n int) *route {
	if r := x.routes.load(n); r != nil {
		return r
	}
	r := new(route)
	if c := x.reader(entryTable, n); !c.read(func() { c.entry(&r.entry) }) {
		return &route{hidden: true, loose: []string{manySegments}}
	}
	r.template = parseTemplate(r.source)
	r.ranks = r.precedence()
	loose := loosen(r.shape)
	r.loose = slices.Compact([]string{loose, withoutSuffix(loose)})
	return x.routes.store(n, r)
}

// nearby gives every route that any of a path's readings could match, and some that none does.
func (x *Index) nearby(readings []string) []*route {
	var found []int
	var walked [][]string
	for _, reading := range readings {
		stems := segments(reading)
		for i := range stems {
			stems[i] = stem(stems[i])
		}
		if !slices.ContainsFunc(walked, func(other []string) bool { return slices.Equal(other, stems) }) {
			walked = append(walked, stems)
			found = x.traverse(keyRange{x, 0, x.count(keyTable), 0}, stems, found)
		}
	}
	slices.Sort(found)
	routes := make([]*route, 0, len(found))
	for _, n := range slices.Compact(found) {
		routes = append(routes, x.route(n))
	}
	return routes
}

// traverse goes down the sorted keys as it would a tree.
func (x *Index) traverse(keys keyRange, stems []string, found []int) []int {
	if keys.from >= keys.to {
		return found
	}
	collect := func(r keyRange) {
		for n := r.from; n < r.to && r.rest(n) == ""; n++ {
			found = append(found, n)
		}
	}
	if len(stems) == 0 {
		collect(keys)
		return found
	}
	collect(keys.narrow(manySegments))
	found = x.traverse(keys.narrow(stems[0]).narrow("/"), stems[1:], found)
	return x.traverse(keys.narrow(oneSegment+"/"), stems[1:], found)
}

// keyRange is a run of keys whose first depth bytes are the same.
type keyRange struct {
	index           *Index
	from, to, depth int
}

func (r keyRange) rest(n int) string {
	key, _ := r.index.span(r.index.tables[keyTable], n)
	return key[min(r.depth, len(key)):]
}

// narrow keeps the keys that go on with next.
func (r keyRange) narrow(next string) keyRange {
	from := r.from + sort.Search(r.to-r.from, func(i int) bool { return r.rest(r.from+i) >= next })
	to := from + sort.Search(r.to-from, func(i int) bool { return !strings.HasPrefix(r.rest(from+i), next) })
	return keyRange{r.index, from, to, r.depth + len(next)}
}

// attempt is a call on its way to a route.
type attempt struct {
	method      string
	decoded     string
	written     string   // decoded, but with escapedSlash
	path        string   // the one of those two that chose the route
	whenDecoded []*route // what decoded chooses, if the two differ
	readings    []string
	rawQuery    string
}

// choose gives the routes that the call matches exactly and that take precedence.
// There are several when keys differ only in a fragment or in the names of parameters.
func (a *attempt) choose(nearby []*route, path string) (best []*route) {
	for _, r := range nearby {
		if r.method != a.method || !fits(r.shape, path) || !a.meets(r.conditions) {
			continue
		}
		order := 1
		if best != nil {
			order = slices.Compare(r.ranks, best[0].ranks)
		}
		if order > 0 {
			best = []*route{r}
		} else if order == 0 && r.shape == best[0].shape && slices.Equal(r.conditions, best[0].conditions) {
			best = append(best, r)
		}
	}
	return best
}

func (a *attempt) meets(conditions []Condition) bool {
	return len(conditions) == 0 || satisfies(queryPairs(a.rawQuery, "&"), conditions, func(a, b string) bool { return a == b })
}

func satisfies(pairs, conditions []Condition, same func(a, b string) bool) bool {
	return !slices.ContainsFunc(conditions, func(c Condition) bool {
		return !slices.ContainsFunc(pairs, func(pair Condition) bool {
			return same(pair.Name, c.Name) && (c.Value == "" || same(pair.Value, c.Value))
		})
	})
}

// looselySame compares a query's names or values as the laxest server does, to which mode[] is MODE.
func looselySame(a, b string) bool {
	a, _, _ = strings.Cut(a, "[")
	b, _, _ = strings.Cut(b, "[")
	return loosen(a) == loosen(b)
}

// shadowed reports whether a server could take the call, which matches chosen, for a route that is
// hidden or that asks something else of the caller.
func (x *Index) shadowed(a *attempt, chosen *route, nearby []*route) bool {
	return slices.ContainsFunc(nearby, func(competing *route) bool {
		// Servers answer HEAD with the handler for GET.
		sameMethod := competing.method == a.method || a.method == http.MethodHead && competing.method == http.MethodGet
		if competing == chosen || !competing.hidden && (!sameMethod || x.interchangeable(chosen, competing)) {
			return false
		}
		return a.divergesFrom(chosen, competing, sameMethod)
	})
}

// interchangeable reports whether whoever may call one may call the other. Where a parameter carries
// the workspace, the other might read it from another place, and it might hide inputs that this one takes.
func (x *Index) interchangeable(a, b *route) bool {
	if x.info.Isolation == ByParameter || x.head(a.id).rule != x.head(b.id).rule {
		return false
	}
	other := x.Operation(b.id)
	return !other.HidesFields && other.HiddenParameters == nil || a.shape == b.shape // the gate checks a route's Alternatives
}

// divergesFrom reports whether the call's own values lead it to the rival. A rival that matches every call
// to the chosen route is the more general of the two, and any server prefers the chosen one.
func (a *attempt) divergesFrom(chosen, competing *route, sameMethod bool) bool {
	if len(competing.conditions) > 0 && !satisfies(queryPairs(a.rawQuery, "&;"), competing.conditions, looselySame) {
		return false
	}
	own := chosen.shape
	if !sameMethod {
		// Contracts often mark a parameter as taking several segments for one method and not the next.
		own = strings.ReplaceAll(own, manySegments, oneSegment)
	}
	ownQuery := satisfies(chosen.conditions, competing.conditions, looselySame)
	if fits(competing.shape, a.path) && (!ownQuery || !fits(competing.shape, own)) {
		return true
	}
	return slices.ContainsFunc(competing.loose, func(shape string) bool {
		matches := func(reading string) bool { return fits(shape, reading) }
		return slices.ContainsFunc(a.readings, matches) && (!ownQuery || !slices.ContainsFunc(readings(own), matches))
	})
}
