package pagination_test

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/pagination"
	"github.com/codemode-lambda/codemode/shared/value"
)

// selector is how a simulated API selects a page.
type selector int

const (
	byPage          selector = iota
	byOffset                 // also an opaque cursor that encodes an offset
	afterKey                 // the rows after an id, in the list's order
	fromKey                  // the same, inclusive
	newestByDefault          // afterKey, but without an id the last rows, as in chat APIs
	unpaged
)

// style is one API's way of paging.
type style struct {
	name       string
	selector   selector
	position   string // the parameter, as NAME:TYPE[:DESCRIPTION]
	size       string
	other      string // a further parameter
	firstPage  int
	descending bool
	inBody     bool
	pageable   bool // the parameters are members of an exploded object
	opaque     bool // a position has a prefix, so it is no number
	// next is the field or header.NAME that has the next position, or under link its URL.
	next       string
	link       bool
	linkDrops  string // the caller's parameter that links omit
	refusesMix bool   // the link's cursor holds the filter, and the API refuses both together
	// paging is the option that a program passes where detection answers "unknown". It is "" where detection must succeed.
	paging string
}

var styles = []style{
	{name: "pages from 1", position: "page:integer", size: "per_page", firstPage: 1},
	{name: "pages from 0", position: "page:integer", size: "size"},
	{name: "Spring's Pageable", position: "page:integer", size: "size", pageable: true},
	{name: "next_page number", position: "page:integer", size: "limit", firstPage: 1, next: "next_page"},
	{name: "GitLab's X-Next-Page", position: "page:integer", size: "per_page", firstPage: 1, next: "header.X-Next-Page"},
	{name: "Gitea's Link", position: "page:integer", size: "limit", firstPage: 1, next: "header.Link", link: true},
	{name: "Laravel's link without the filter", position: "page:integer", size: "per_page", firstPage: 1, next: "next_page_url", link: true, linkDrops: "state"},
	{name: "link without the size", position: "page:integer", size: "pageSize", firstPage: 1, next: "next", link: true, linkDrops: "pageSize"},
	{name: "unknown page name", position: "p:integer", size: "ps", firstPage: 1, paging: `{"parameter":"p","page":1}`},
	{name: "offset", selector: byOffset, position: "offset:integer", size: "limit"},
	{name: "offset link", selector: byOffset, position: "offset:integer", size: "limit", next: "next", link: true},
	{name: "next_offset", selector: byOffset, position: "offset:integer", size: "limit", next: "next_offset"},
	{name: "Prefect's POST", selector: byOffset, position: "offset:integer", size: "limit", inBody: true},
	{name: "Keycloak, described", selector: byOffset, position: "first:integer:Pagination offset", size: "max"},
	{name: "Keycloak", selector: byOffset, position: "first:integer", size: "max", paging: `{"parameter":"first","offset":true}`},
	{name: "ArcGIS", selector: byOffset, position: "resultOffset:integer", size: "resultRecordCount", paging: `{"parameter":"resultOffset","offset":true}`},
	{name: "offset and page", selector: byOffset, position: "offset:integer", size: "limit", other: "page:integer"},
	{name: "cursor that is an offset", selector: byOffset, position: "pageToken:string", size: "pageSize", opaque: true, next: "nextPageToken"},
	{name: "cursor", selector: afterKey, position: "cursor:string", size: "limit", opaque: true, next: "next_cursor"},
	{name: "cursor in a POST", selector: afterKey, position: "start_cursor:string", size: "page_size", opaque: true, next: "next_cursor", inBody: true},
	{name: "cursor in a header", selector: afterKey, position: "after:string", size: "limit", opaque: true, next: "header.X-After", paging: `{"parameter":"after","cursor":"header.X-After"}`},
	{name: "cursor in an unknown header", selector: afterKey, position: "at:string:The cursor that the previous response returned", size: "limit", opaque: true, next: "header.X-Window", paging: `{"parameter":"at","cursor":"header.X-Window"}`},
	{name: "unknown cursor name", selector: afterKey, position: "resumption:string", size: "limit", opaque: true, next: "tab", paging: `{"parameter":"resumption","cursor":"tab"}`},
	{name: "cursor link without the filter", selector: afterKey, position: "cursor:string", size: "limit", opaque: true, next: "@odata.nextLink", link: true, linkDrops: "state"},
	{name: "Shopify's link", selector: afterKey, position: "page_info:string", size: "limit", opaque: true, next: "header.Link", link: true, linkDrops: "state", refusesMix: true},
	{name: "Meilisearch's from and next", selector: fromKey, position: "from:number", size: "limit", descending: true, next: "next"},
	{name: "starting_after", selector: afterKey, position: "starting_after:string", size: "limit", descending: true},
	{name: "since_id", selector: afterKey, position: "since_id:integer", size: "limit"},
	{name: "inclusive max_id", selector: fromKey, position: "max_id:integer", size: "limit", descending: true},
	{name: "newest page first, ascending", selector: newestByDefault, position: "after_id:integer", size: "limit", paging: "none"},
	{name: "not paged", selector: unpaged},
}

func parseParameterName(declaration string) string { return strings.Split(declaration, ":")[0] }

// writeContract declares the style's inputs, and its next field or Link header.
func (s style) writeContract() string {
	var parameters, properties []string
	for _, declaration := range []string{s.position, s.size + ":integer", s.other} {
		if parts := append(strings.Split(declaration, ":"), "", ""); parts[0] != "" {
			schema := fmt.Sprintf("{type: %s, description: '%s'}", parts[1], parts[2])
			parameters, properties = append(parameters, fmt.Sprintf("{name: %s, in: query, schema: %s}", parts[0], schema)), append(properties, parts[0]+": "+schema)
		}
	}
	method, body, response := "get", "", "description: OK"
	object := "{type: object, properties: {" + strings.Join(properties, ", ") + "}}"
	if s.inBody {
		method, parameters, body = "post", nil, "x-codemode-effect: read, requestBody: {content: {application/json: {schema: "+object+"}}},"
	} else if s.pageable {
		parameters = []string{"{name: pageable, in: query, schema: " + object + "}"}
	}
	if s.next == "header.Link" {
		response += ", headers: {Link: {schema: {type: string}}}"
	}
	return fmt.Sprintf(`{openapi: 3.0.3, info: {title: T, version: "1"}, paths: {/rows: {%s: {%s parameters: [%s], responses: {"200": {%s}}}}}}`,
		method, body, strings.Join(append(parameters, "{name: state, in: query, schema: {type: string}}"), ", "), response)
}

// simulatedAPI serves one list in one style, with the behaviours that a case has drawn.
type simulatedAPI struct {
	style
	random               *rand.Rand
	rows                 []int // ids in the list's order. The odd ones have the state "open"
	defaultSize, maxSize int
	hasIDs, hasMoreFlag  bool
	total                string // "", "true", "first page", "page length", "too high", "capped" or "remaining"
	pastEnd              string // "", "404" or "last page"
	fault                string // "", "error page", "unstable sort" or "filtered after the limit"
	faultyRequest        int
	requestCount         int
}

var errorPages = []string{`{"data":[],"errors":["timeout"]}`, `{"ok":false,"data":[]}`, `{"error":{"code":8}}`, `{"message":"try later"}`, `{"status":"error","data":[]}`,
	`{"code":503,"data":null}`, `{"data":[],"incomplete_results":true}`, `"busy"`}

func (a *simulatedAPI) isHidden(id int) bool {
	return a.fault == "filtered after the limit" && id%5 == 2
}

// readInputs flattens a call as the gate would.
func readInputs(call pagination.Call) url.Values {
	inputs, _ := url.ParseQuery(call.RawQuery + "&" + call.Query.Text())
	for _, object := range []value.Value{call.Query, call.Query.Get("pageable"), call.Body} {
		for name, member := range object.Members() {
			if member.Text() != "" {
				inputs.Add(name, member.Text())
			}
		}
	}
	return inputs
}

func (a *simulatedAPI) serve(call pagination.Call) (status int, header http.Header, body []byte) {
	a.requestCount++
	inputs := readInputs(call)
	position := inputs.Get(parseParameterName(a.position))
	switch {
	case a.fault == "error page" && a.requestCount == a.faultyRequest:
		return http.StatusOK, nil, []byte(errorPages[a.random.IntN(len(errorPages))])
	case a.refusesMix && position != "" && inputs.Has("state"), slices.ContainsFunc(slices.Collect(maps.Values(inputs)), func(texts []string) bool { return len(texts) > 1 }):
		return http.StatusBadRequest, nil, nil
	}
	return a.serveRows(inputs, position)
}

func (a *simulatedAPI) serveRows(inputs url.Values, position string) (status int, header http.Header, body []byte) {
	isFiltered := inputs.Has("state") || strings.HasPrefix(position, "open")
	rows := slices.DeleteFunc(slices.Clone(a.rows), func(id int) bool { return isFiltered && id%2 == 0 })
	size, _ := strconv.Atoi(inputs.Get(a.size))
	size = min(cmp.Or(size, a.defaultSize), a.maxSize)
	if a.selector == unpaged {
		size = len(rows)
	}
	start := a.findStart(rows, strings.TrimPrefix(strings.TrimPrefix(position, "open"), "c"), size)
	if start >= len(rows) && start > 0 && a.selector <= byOffset {
		if a.pastEnd == "404" {
			return http.StatusNotFound, nil, nil
		} else if a.pastEnd == "last page" && a.selector == byPage {
			start = max(len(rows)-1, 0) / size * size
		}
	}
	if a.fault == "unstable sort" && start > 1 && start < len(rows) {
		rows[start] = rows[a.random.IntN(start-1)]
	}
	header, body = a.writePage(inputs, rows, min(start, len(rows)), size, isFiltered)
	return http.StatusOK, header, body
}

func (a *simulatedAPI) findStart(rows []int, position string, size int) int {
	number, err := strconv.Atoi(position)
	switch {
	case err != nil && a.selector == newestByDefault:
		return max(len(rows)-size, 0)
	case err != nil:
		return 0
	case a.selector == byPage:
		return max(number-a.firstPage, 0) * size
	case a.selector == byOffset:
		return number
	}
	index, isFound := slices.BinarySearchFunc(rows, number, a.compareIDs)
	if isFound && a.selector != fromKey {
		index++
	}
	return index
}

func (s style) compareIDs(a, b int) int {
	if s.descending {
		return b - a
	}
	return a - b
}

func (a *simulatedAPI) writePage(inputs url.Values, rows []int, start, size int, isFiltered bool) (http.Header, []byte) {
	end, header, items := min(start+size, len(rows)), http.Header{}, []map[string]int{}
	for _, id := range slices.DeleteFunc(slices.Clone(rows[start:end]), a.isHidden) {
		items = append(items, map[string]int{map[bool]string{true: "id", false: "serial"}[a.hasIDs]: id})
	}
	page := map[string]any{"data": items}
	visibleCount := len(slices.DeleteFunc(slices.Clone(rows), a.isHidden))
	total, hasTotal := map[string]int{"true": visibleCount, "first page": visibleCount, "page length": len(items), "too high": visibleCount + 3,
		"capped": min(visibleCount, 2*size), "remaining": len(rows) - start}[a.total]
	if hasTotal && (a.total != "first page" || start == 0) {
		header.Set("X-Total-Count", strconv.Itoa(total))
	}
	if a.hasMoreFlag {
		page["has_more"] = end < len(rows)
	}
	var next any
	if end < len(rows) && a.next != "" {
		next = a.writeNext(inputs, rows, end, size, isFiltered)
	}
	if name, isHeader := strings.CutPrefix(a.next, "header."); isHeader && next != nil {
		header.Set(name, fmt.Sprintf(map[bool]string{true: `<%v>; rel="next"`, false: "%v"}[a.link], next))
	} else if a.next != "" && !isHeader {
		page[a.next] = next
	}
	body, _ := json.Marshal(page, json.Deterministic(true))
	if len(page) == 1 && a.defaultSize%2 == 0 {
		body, _ = json.Marshal(items)
	}
	return header, body
}

func (a *simulatedAPI) writeNext(inputs url.Values, rows []int, end, size int, isFiltered bool) any {
	var position any = map[selector]int{byPage: end/size + a.firstPage, byOffset: end, afterKey: rows[end-1], fromKey: rows[end]}[a.selector]
	if a.refusesMix && isFiltered {
		position = fmt.Sprint("open", position)
	} else if a.opaque {
		position = fmt.Sprint("c", position)
	}
	if !a.link {
		return position
	}
	inputs.Set(parseParameterName(a.position), fmt.Sprint(position))
	inputs.Del(a.linkDrops)
	return "https://api.example/rows?" + inputs.Encode()
}
