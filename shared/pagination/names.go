package pagination

import (
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/text/spelling"
)

// role is what an input does for paging.
type role uint8

const (
	noRole role = iota
	sizeRole
	pageRole
	offsetRole
	cursorRole  // takes a token that the API returned
	afterRole   // takes a token in some APIs, and an id or a date in others
	afterIDRole // takes the id of the item after which to continue, in the list's own order
	aboveIDRole // keeps the items with a greater id
	belowIDRole // keeps the items with a lesser id
	unknownRole // may select a page, in a way that is not known
)

func (r role) isNumber() bool { return r == pageRole || r == offsetRole }

func (r role) isPosition() bool { return r > sizeRole && r < unknownRole }

// words is a list of normalized names, or of parts of them.
type words []string

func (w words) has(word string) bool { return slices.Contains(w, word) }

func (w words) occurIn(text string) bool {
	return slices.ContainsFunc(w, func(part string) bool { return strings.Contains(text, part) })
}

func (w words) end(text string) bool {
	return slices.ContainsFunc(w, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

var (
	roleNames = [...]words{
		sizeRole:    {"limit", "perpage", "pagesize", "pagelimit", "pagelen", "maxresults", "maxitems", "maxrecords", "maxcount", "hitsperpage", "top", "take"},
		pageRole:    {"page", "pagenumber", "pagenum", "pageno", "pageindex", "currentpage"},
		offsetRole:  {"offset", "skip", "start", "startat", "startindex", "pageoffset", "skipcount"},
		cursorRole:  {"continue", "next", "nextpage", "bookmark", "pagekey", "pageinfo", "startkey", "exclusivestartkey", "streamposition", "scrollid"},
		afterRole:   {"after", "pageafter", "startafter"},
		afterIDRole: {"startingafter", "afterid", "lastid"},
		aboveIDRole: {"sinceid", "minid"},
		belowIDRole: {"maxid", "beforeid", "untilid"},
	}
	cursorSuffixes = words{"cursor", "marker", "pagetoken", "nexttoken", "paginationtoken", "pagingtoken", "continuationtoken", "continuation", "skiptoken"}
	// cursorParts occur in the names of cursors that no table lists, and positionParts in those of other positions.
	cursorParts   = words{"cursor", "marker", "continu", "scroll", "bookmark", "resumption", "pagetoken", "paging", "pagination"}
	positionParts = words{"page", "offset", "skip", "start", "from", "after", "before", "since", "until", "next", "last", "first", "min", "max", "older", "newer", "seek", "position", "idgt", "idlt"}

	// listNames name the items, and auxiliaryNames the arrays beside them.
	listNames      = words{"data", "items", "results", "result", "value", "values", "entries", "records", "content", "rows", "elements", "resources", "hits", "list", "member"}
	auxiliaryNames = words{"errors", "warnings", "links", "link", "order", "sort", "included", "includes", "schemas", "facets", "unreachable"}
	idNames        = words{"id", "_id", "gid", "sid", "uuid", "uid"}

	moreNames  = words{"more", "hasnext", "hasnextpage", "istruncated", "moreavailable", "moreresults", "morerecords", "moreitems", "next", "nextpage", "exceededtransferlimit"}
	doneNames  = words{"last", "islast", "islastpage", "lastpage", "done", "endofstream"}
	totalNames = words{"total", "totalcount", "totalitems", "totalelements", "totalresults", "totalrecords", "totalentries", "totalrows", "totalsize", "totalhits", "numfound", "odatacount"}
	// searchTotalNames are the totals of search engines, which cap or estimate them.
	searchTotalNames = words{"estimatedtotalhits", "estimatedtotal", "totalestimate", "approximatetotal", "totalhits", "nbhits"}
	countParts       = words{"total", "count", "found", "hits", "matches", "available", "remaining"}
	pageCountNames   = words{"pages", "totalpages", "pagecount", "numpages", "lastpage", "nbpages"}
	errorNames       = words{"error", "errors", "errcode", "errorcode", "errormessage", "incompleteresults", "timedout", "unreachable"}
)

// IsParameter reports whether APIs commonly give name to a paging parameter.
func IsParameter(name string) bool { return lookupRole(normalize(name)) != noRole }

func lookupRole(word string) role {
	if cursorSuffixes.end(word) && !(words{"prev", "before", "usemarker"}).occurIn(word) {
		return cursorRole
	}
	return role(max(slices.IndexFunc(roleNames[:], func(names words) bool { return names.has(word) }), 0))
}

// normalize folds the spellings of a name into one word: $skipToken, skip_token, skip[token] and X-Skip-Token are equal.
func normalize(name string) string {
	name = strings.ToLower(name)
	for _, prefix := range []string{"hydra:", "x-", "ms-", "wp-"} {
		name = strings.TrimPrefix(name, prefix)
	}
	return spelling.Fold(punctuation.Replace(name))
}

var punctuation = strings.NewReplacer("$", "", "@", "", ".", "", "[", "", "]", "")

// isMetadata reports whether word names an object that describes the page.
func isMetadata(word string) bool {
	return words{"meta", "paging", "pagination", "pager", "pageinfo", "link", "cursor"}.occurIn(word) ||
		words{"page", "pages", "pageable", "info", "resultinfo", "next", "nextpage", "view"}.has(word)
}

// findFirst returns the first element that matches, or nil.
func findFirst[T any](all []T, matches func(T) bool) *T {
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return &all[i]
	}
	return nil
}

// prefer returns the elements that match, or all of them if none does.
func prefer[T any](all []T, matches func(T) bool) []T {
	if slices.ContainsFunc(all, matches) {
		return filter(all, matches)
	}
	return all
}

func filter[T any](all []T, matches func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(element T) bool { return !matches(element) })
}
