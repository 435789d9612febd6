package pagination

import (
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// API is where links may lead.
type API struct {
	Index *contract.Index
	URL   string
}

// FindOperation returns the operation that a call is for, or nil.
func (a API) FindOperation(call Call) *contract.Operation {
	match, _ := a.Index.Match(call.Method, call.Path, call.queryValues().Encode())
	return match.Operation
}

// FindLinks returns the URLs with a query that a response has in a Link header or a paging field, relative to the API's
// base path. requestPath is the path that was requested. body is JSON, or nil.
func (a API) FindLinks(op *contract.Operation, requestPath string, header http.Header, body []byte) (links []string) {
	isLink := func(f field) bool {
		return f.is(contract.TypeString) && (op.Paging.Kind == contract.PagedByURL && f.String() == op.Paging.Next || describesPage(f, nil) &&
			slices.ContainsFunc([]string{"next", "prev", "previous", "first", "last", "delta"}, func(relation string) bool {
				return f.word == relation || f.word == relation+"page" || isLinkName(f, relation)
			}))
	}
	for _, f := range append(readLinkHeader(header), filter(scanBody(body), isLink)...) {
		if target, ok := a.resolveLink(requestPath, f.text()); ok && strings.Contains(f.text(), "?") {
			links = append(links, target)
		}
	}
	return links
}

// resolveLink returns a link relative to the API's base path, or false if it leads elsewhere.
func (a API) resolveLink(requestPath, link string) (string, bool) {
	link, _, _ = strings.Cut(link, "#")
	switch linkPath, _, _ := strings.Cut(link, "?"); {
	case linkPath == "":
		link = requestPath + link
	case strings.HasPrefix(link, "//"):
		scheme, _, _ := strings.Cut(a.URL, "//")
		link = scheme + link
	case !strings.Contains(linkPath, "/"):
		link = requestPath[:strings.LastIndexByte(requestPath, '/')+1] + link
	}
	target, err := a.Index.MakeRelative(link, a.URL)
	return target, err == nil
}

// IsSameLink reports whether two paths with queries differ only in escaping and in the order of their parameters.
func IsSameLink(a, b string) bool {
	pathA, queryA, _ := strings.Cut(a, "?")
	pathB, queryB, _ := strings.Cut(b, "?")
	pairsA, errA := url.ParseQuery(queryA)
	pairsB, errB := url.ParseQuery(queryB)
	return a == b || pathA == pathB && errA == nil && errB == nil && maps.EqualFunc(pairsA, pairsB, slices.Equal)
}

// resolvePageLink is resolveLink for a link to another page of the list that call reads.
func (a API) resolvePageLink(call Call, link string) (string, bool) {
	target, isInside := a.resolveLink(call.Path, link)
	linked, op := a.newLinkCall(call, target)
	// An API behind a proxy names its own host, and GitHub a path outside its contract, for the same list.
	// The query is then sent to the list's own path.
	if u, err := url.Parse(link); err == nil && u.RawQuery != "" && (!isInside || op == nil) &&
		(strings.HasSuffix(u.EscapedPath(), call.Path) || isInside && trimExtension(linked.Path) == trimExtension(call.Path)) {
		return call.Path + "?" + u.RawQuery, true
	}
	return target, isInside
}

func trimExtension(p string) string { return strings.TrimSuffix(path.Base(p), path.Ext(p)) }

// newLinkCall returns the call for target, with the method of call if that is a read, or else GET. op may be nil.
func (a API) newLinkCall(call Call, target string) (linked Call, op *contract.Operation) {
	linked = Call{Method: call.Method, Headers: call.Headers, Body: call.Body}
	linked.Path, linked.RawQuery, _ = strings.Cut(target, "?")
	if op = a.FindOperation(linked); op == nil || op.Rule.Write {
		linked.Method, linked.Body = http.MethodGet, value.Value{}
		op = a.FindOperation(linked)
	}
	return linked, op
}

// findMissingQuery returns the part of the caller's query that a link omits, less the position at which the caller started.
// If the link is for another operation, op, that is only what op declares.
func (l *List) findMissingQuery(call, link Call, op *contract.Operation) value.Value {
	for _, in := range l.inputs {
		if in.in == inQuery && in.role >= pageRole && in.role <= afterIDRole {
			call = call.with(&in, value.Value{})
		}
	}
	linked := link.queryValues()
	isLinked := func(name string) bool {
		isAccepted := op == l.op || slices.ContainsFunc(op.Parameters, func(p contract.Parameter) bool { return strings.HasPrefix(name, p.Name) })
		return !isAccepted || slices.ContainsFunc([]string{"", "[]", "[0]"}, func(index string) bool { return linked.Has(strings.TrimSuffix(name, "[]") + index) })
	}
	missing := call.Query
	for name, member := range call.Query.Members() {
		for key := range member.Members() {
			if linked.Has(key) || linked.Has(name+"["+key+"]") {
				missing = setMember(missing, []string{name, key}, value.Value{})
			}
		}
		if isLinked(name) || member.Kind() == value.Object && missing.Get(name).Len() == 0 {
			missing = setMember(missing, []string{name}, value.Value{})
		}
	}
	return mergeQueries(removePairs(call.RawQuery, isLinked), missing)
}

func mergeQueries(raw string, object value.Value) value.Value {
	if object.Len() == 0 && raw != "" {
		return value.NewString(raw)
	}
	pairs, _ := url.ParseQuery(raw)
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		var values []value.Value
		for _, text := range pairs[name] {
			values = append(values, value.NewString(text))
		}
		if len(values) > 1 {
			values[0] = value.NewArray(values...)
		}
		object = setMember(object, []string{name}, values[0])
	}
	return object
}

func parseLinkQuery(link string) url.Values {
	_, query, _ := strings.Cut(link, "?")
	return Call{RawQuery: query}.queryValues()
}
