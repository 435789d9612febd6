package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/codemode-lambda/codemode/infra/client"
)

// listSite serves testdata/lists.yaml in front of an API whose handler each case replaces.
type listSite struct {
	agent
	api     *recorder
	handler atomic.Pointer[http.HandlerFunc]
}

func startLists(t testing.TB, settings ...string) *listSite {
	s := &listSite{}
	s.api = startRecorder(t, func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load())(w, r) })
	site := startSite(t, "testdata/lists.yaml", append(settings, "API_URL="+s.api.url)...)
	s.agent = site.agent(t, site.key(t, "default", "*"))
	return s
}

func (s *listSite) serve(handler http.HandlerFunc) {
	s.api.drainRequests()
	s.handler.Store(&handler)
}

type jsonObject = map[string]any

// listRequest is one request for a page of a list of n rows, of which the API gives at most size.
type listRequest struct {
	*http.Request
	out     http.Header
	n, size int
}

type listRow struct {
	ID int `json:"id"`
}

// rows returns a page. Ids run up from 1.
func (q listRequest) rows(start int) []listRow {
	rows := []listRow{}
	for i := max(start, 0); i < min(start+q.size, q.n); i++ {
		rows = append(rows, listRow{i + 1})
	}
	return rows
}

// newest returns a page of the rows whose ids are between two others, from the highest down.
func (q listRequest) newest(above, below int) []listRow {
	rows := []listRow{}
	for id := min(below-1, q.n); id > above && len(rows) < q.size; id-- {
		rows = append(rows, listRow{id})
	}
	return rows
}

func (q listRequest) number(name string, otherwise int) int {
	if n, err := strconv.Atoi(strings.TrimPrefix(q.FormValue(name), "c")); err == nil {
		return n
	}
	return otherwise
}

func (q listRequest) page() int  { return max(q.number("page", 1), 1) }
func (q listRequest) start() int { return (q.page() - 1) * q.size }
func (q listRequest) pages() int { return (q.n + q.size - 1) / q.size }

// next returns what leads on from the page at start, or nil after the last.
func (q listRequest) next(start int, format string) any {
	if start+q.size >= q.n {
		return nil
	}
	return fmt.Sprintf(format, start+q.size)
}

func (q listRequest) linkPages(base string, last bool) {
	if q.page() < q.pages() {
		q.out.Add("Link", fmt.Sprintf(`<%spage=%d>; title="a, b; c"; rel="next"`, base, q.page()+1))
	}
	if last {
		q.out.Add("Link", fmt.Sprintf(`<%spage=%d>; rel=last`, base, max(q.pages(), 1)))
	}
}

// listHandler answers with JSON, or with a status.
func listHandler(n, size int, answer func(listRequest) any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := answer(listRequest{r, w.Header(), n, size})
		if status, ok := body.(int); ok {
			w.WriteHeader(status)
		} else {
			_ = json.NewEncoder(w).Encode(body)
		}
	}
}

var listStyles = []struct {
	name, options string
	requests      int // for 45 rows in pages of 10
	newestFirst   bool
	answer        func(q listRequest) any
}{
	{"pages from 1", "path: '/pages'", 11, false, func(q listRequest) any { return q.rows(q.start()) }},
	{"pages from 0", "path: '/pages'", 10, false, func(q listRequest) any { return q.rows(q.number("page", 0) * q.size) }},
	{"page 0 given, where 1 is the first", "path: '/pages?page=0&state=open'", 11, false, func(q listRequest) any { return q.rows(q.start()) }},
	{"a query as text", "path: '/pages', query: 'page=1&state=open'", 10, false, func(q listRequest) any { return q.rows(q.start()) }},
	{"everything without a page number", "path: '/pages'", 11, false, func(q listRequest) any {
		if q.FormValue("page") == "" {
			q.size = q.n
		}
		return q.rows(q.start())
	}},
	{"a required page, and no page 0", "path: '/required'", 11, false, func(q listRequest) any {
		if q.FormValue("page") == "0" {
			return http.StatusBadRequest
		}
		return q.rows(q.start())
	}},
	{"a required page from 0", "path: '/required'", 10, false, func(q listRequest) any { return q.rows(q.number("page", -9) * q.size) }},
	{"page[number]", "path: '/nested', query: {page: {size: 99}}", 11, false, func(q listRequest) any {
		return jsonObject{"data": q.rows((q.number("page[number]", 1) - 1) * q.size)}
	}},
	{"a total of pages from 0", "path: '/pages'", 7, false, func(q listRequest) any {
		return jsonObject{"content": q.rows(q.number("page", 0) * q.size), "totalPages": q.pages(), "sort": []string{"id"}}
	}},
	{"a total in a header", "path: '/pages', query: {page: 1, limit: 99}", 6, false, func(q listRequest) any {
		q.out.Set("X-Total-Count", strconv.Itoa(q.n))
		return q.rows(q.start())
	}},
	{"a total that is only the page's length", "path: '/pages?page=1&limit=SIZE'", 10, false, func(q listRequest) any {
		q.out.Set("X-Total-Count", strconv.Itoa(len(q.rows(q.start()))))
		return q.rows(q.start())
	}},
	{"a total, and 404 past it", "path: '/pages'", 8, false, func(q listRequest) any {
		if q.page() > max(q.pages(), 1) {
			return http.StatusNotFound
		}
		return jsonObject{"data": q.rows(q.start()), "total": q.n}
	}},
	{"a total, and a page parameter that is ignored", "path: '/pages'", 5, false, func(q listRequest) any {
		q.size = q.n
		return jsonObject{"data": q.rows(0), "total": q.n}
	}},
	{"a pageCount that counts items", "path: '/pages?page=1'", 10, false, func(q listRequest) any {
		return jsonObject{"data": q.rows(q.start()), "pageCount": len(q.rows(q.start()))}
	}},
	{"a total in Content-Range", "path: '/offsets'", 6, false, func(q listRequest) any {
		q.out.Set("Content-Range", fmt.Sprintf("0-9/%d", q.n))
		return q.rows(q.number("offset", 0))
	}},
	{"a field named after a parameter", "path: '/plain'", 5, false, func(q listRequest) any {
		return jsonObject{"data": q.rows(q.number("state", 0)), "next_state": q.next(q.number("state", 0), "c%d")}
	}},
	{"links and a count", "path: '/pages'", 6, false, func(q listRequest) any {
		page := jsonObject{"count": q.n, "next": nil, "results": q.rows(q.start())}
		if q.page() < q.pages() {
			page["next"] = fmt.Sprintf("http://%s/v1/pages?page=%d", q.Host, q.page()+1)
		}
		return page
	}},
	{"a Link header", "path: '/plain'", 9, false, func(q listRequest) any {
		q.linkPages("?", false)
		return q.rows(q.start())
	}},
	{"a Link header with the last page", "path: '/plain'", 6, false, func(q listRequest) any {
		q.linkPages("http://"+q.Host+"/v1/plain?view=a,b&", true)
		return q.rows(q.start())
	}},
	{"a link to a path outside the contract", "path: '/pages', query: {page: 1}", 6, false, func(q listRequest) any {
		q.linkPages("/v1/by-id/7/pages?", true)
		return q.rows(q.start())
	}},
	{"a link that names the host behind a proxy", "path: '/plain'", 6, false, func(q listRequest) any {
		q.linkPages("https://backend.invalid/api/plain?", true)
		return q.rows(q.start())
	}},
	{"OData's link", "path: '/plain'", 5, false, func(q listRequest) any {
		start := q.number("$skiptoken", 0)
		return jsonObject{"value": q.rows(start), "@odata.nextLink": q.next(start, "/v1/plain?$skiptoken=c%d")}
	}},
	{"links in an array", "path: '/plain'", 5, false, func(q listRequest) any {
		start := q.number("at", 0)
		return jsonObject{"orders": q.rows(start), "links": []jsonObject{{"rel": "next", "href": q.next(start, "/plain?at=%d")}}}
	}},
	{"links with an offset, and a total", "path: '/offsets'", 6, false, func(q listRequest) any {
		start := q.number("offset", 0)
		return jsonObject{"albums": jsonObject{"items": q.rows(start), "total": q.n, "next": q.next(start, "/offsets?limit=10&offset=%d")}}
	}},
	{"offsets", "path: '/offsets', query: {limit: 99}", 6, false, func(q listRequest) any { return q.rows(q.number("offset", 0)) }},
	{"offsets with a total and uneven pages", "path: '/offsets'", 13, false, func(q listRequest) any {
		start := q.number("offset", 0)
		switch start {
		case q.size:
			q.size = max(q.size/3, 1)
		case 2 * q.size:
			q.size--
		}
		return jsonObject{"entries": q.rows(start), "total_count": q.n}
	}},
	{"offsets that are rounded down to a page", "path: '/offsets?limit=SIZE'", 12, false, func(q listRequest) any {
		if q.number("offset", 0) >= q.n {
			return []listRow{}
		}
		return q.rows(q.number("offset", 0) / q.size * q.size)
	}},
	{"offsets that must be multiples of the limit", "path: '/offsets?limit=SIZE'", 12, false, func(q listRequest) any {
		if offset := q.number("offset", 0); offset%q.size != 0 && offset < q.n {
			return http.StatusBadRequest
		}
		return q.rows(q.number("offset", 0))
	}},
	{"the paging option, with a field of the last item", "path: '/cursors', paging: {parameter: 'cursor', id: 'id'}", 6, false, func(q listRequest) any { return q.rows(q.number("cursor", 0)) }},
	{"a cursor in each item", "path: '/cursors'", 6, false, func(q listRequest) any {
		edges := []jsonObject{}
		for _, row := range q.rows(q.number("cursor", 0)) {
			edges = append(edges, jsonObject{"id": row.ID, "cursor": fmt.Sprint("c", row.ID)})
		}
		return edges
	}},
	{"offsets from 1", "path: '/offsets'", 7, false, func(q listRequest) any { return q.rows(q.number("offset", 1) - 1) }},
	{"a cursor beside its echo", "path: '/cursors', query: {state: 'open'}", 5, false, func(q listRequest) any {
		start := q.number("cursor", 0)
		return jsonObject{"data": q.rows(start), "cursor": q.FormValue("cursor"), "meta": jsonObject{"next_cursor": q.next(start, "c%d")}}
	}},
	{"empty pages that have a token and no array", "path: '/tokens'", 9, false, func(q listRequest) any {
		if token, isGap := strings.CutPrefix(q.FormValue("pageToken"), "gap"); isGap {
			return jsonObject{"kind": "list", "nextPageToken": token}
		}
		start := q.number("pageToken", 0)
		return jsonObject{"kind": "list", "rows": q.rows(start), "nextPageToken": q.next(start, "gap%d")}
	}},
	{"a cursor in a body", "method: 'POST', path: '/search', body: {text: 'a'}", 5, false, func(q listRequest) any {
		var body struct {
			Text   string
			Cursor string `json:"start_cursor"`
		}
		if json.NewDecoder(q.Body).Decode(&body) != nil || body.Text != "a" {
			return http.StatusBadRequest
		}
		start, _ := strconv.Atoi(body.Cursor)
		return jsonObject{"results": q.rows(start), "next_cursor": q.next(start, "%d")}
	}},
	{"the last item's id", "path: '/after'", 5, false, func(q listRequest) any {
		start := q.number("starting_after", 0)
		return jsonObject{"data": q.rows(start), "has_more": start+q.size < q.n}
	}},
	{"ids, oldest first", "path: '/ids'", 7, false, func(q listRequest) any { return q.rows(q.number("since_id", 0)) }},
	{"ids, newest first and inclusive", "path: '/ids'", 7, true, func(q listRequest) any { return q.newest(q.number("since_id", 0), q.number("max_id", q.n)+1) }},
	{"after_id that means a greater id", "path: '/either'", 7, true, func(q listRequest) any {
		return q.newest(q.number("after_id", 0), q.number("before_id", q.n+1))
	}},
	{"x-codemode-paging", "path: '/declared'", 5, false, func(q listRequest) any {
		start := q.number("window", 0)
		if next, ok := q.next(start, "c%d").(string); ok {
			q.out.Set("X-Window", next)
		}
		return jsonObject{"data": []int{1}, "found": jsonObject{"b": q.rows(start)}}
	}},
	{"the paging option", "path: '/plain', paging: {parameter: 'state', offset: true}", 6, false, func(q listRequest) any { return q.rows(q.number("state", 0)) }},
	{"the paging option, and an estimate", "path: '/offsets', paging: {parameter: 'offset', offset: true, total: false}", 6, false, func(q listRequest) any {
		return jsonObject{"data": q.rows(q.number("offset", 0)), "total": 1000}
	}},
	{"paging: false", "path: '/pages', paging: false", 1, false, func(q listRequest) any { q.size = q.n; return jsonObject{"data": q.rows(0), "total": 4599} }},
	{"a contract that declares no parameters", "path: '/thin', query: {page: 1}", 10, false, func(q listRequest) any { return q.rows(q.start()) }},
	{"not paged", "path: '/plain'", 1, false, func(q listRequest) any { q.size = q.n; return jsonObject{"ok": true, "members": q.rows(0)} }},
	{"declared not to be paged", "path: '/unpaged'", 1, false, func(q listRequest) any { q.size = q.n; return q.rows(0) }},
}

func TestAllReturnsEveryItem(t *testing.T) {
	s, random := startLists(t), rand.New(rand.NewPCG(1, 2))
	for _, style := range listStyles {
		lists := [][3]int{{45, 10, 0}, {0, 10, 0}, {1, 10, 0}, {10, 10, 0}, {20, 10, 0}, {21, 10, 0}, {140, 3, 0}}
		for range 4 {
			lists = append(lists, [3]int{random.IntN(60), 3 + random.IntN(12), random.IntN(40)})
		}
		for i, list := range lists {
			n, size, maxItems := list[0], list[1], list[2]
			s.serve(listHandler(n, size, style.answer))
			want := []int{}
			for id := range n {
				want = append(want, id+1)
			}
			if style.newestFirst {
				slices.Reverse(want)
			}
			if maxItems > 0 {
				want = want[:min(maxItems, n)]
			}
			options := strings.Replace(style.options, "SIZE", strconv.Itoa(size), 1)
			o := s.run(fmt.Sprintf("return (await request.all({%s, max: %d || undefined})).map(row => row.id)", options, maxItems))
			if expected, _ := json.Marshal(want); string(o.Result) != string(expected) {
				t.Errorf("%s, %d rows in pages of %d, max %d: %s", style.name, n, size, maxItems, o.text)
			} else if sent := len(s.api.drainRequests()); i == 0 && sent != style.requests {
				t.Errorf("%s: %d requests, want %d", style.name, sent, style.requests)
			}
		}
	}
}

func TestAllThrowsRatherThanReturnPart(t *testing.T) {
	s := startLists(t)
	for _, c := range []struct {
		options, code, message string
		answer                 func(q listRequest) any
	}{
		{"path: '/pages'", "invalid_response", "same page again for another query.page", func(q listRequest) any { return q.rows(0) }},
		{"path: '/offsets'", "invalid_response", "same page again", func(q listRequest) any { return jsonObject{"data": q.rows(0), "total": q.n} }},
		{"path: '/after'", "invalid_response", "same page again for another query.starting_after", func(q listRequest) any { return q.rows(0) }},
		{"path: '/cursors'", "invalid_response", "same cursor", func(q listRequest) any {
			return jsonObject{"data": q.rows(q.number("cursor", 0)), "next_cursor": "c10"}
		}},
		{"path: '/cursors'", "invalid_response", "same cursor", func(q listRequest) any {
			return jsonObject{"data": []int{}, "next_cursor": (q.number("cursor", 0) % 3) + 1}
		}},
		{"path: '/cursors'", "invalid_response", "empty pages in a row", func(q listRequest) any {
			return jsonObject{"data": []int{}, "next_cursor": q.number("cursor", 0) + 1}
		}},
		{"path: '/cursors'", "invalid_response", "it takes query.cursor, and nothing", func(q listRequest) any { return jsonObject{"data": q.rows(0), "tab": "x"} }},
		{"path: '/plain'", "invalid_response", "has has_more: true", func(q listRequest) any { return jsonObject{"data": q.rows(0), "has_more": true} }},
		{"path: '/plain'", "invalid_response", "has next_token", func(q listRequest) any { return jsonObject{"data": q.rows(0), "next_token": "a"} }},
		{"path: '/plain'", "invalid_response", "has has_more: 1", func(q listRequest) any { return jsonObject{"data": q.rows(0), "has_more": 1} }},
		{"path: '/plain', paging: {parameter: 'other', offset: true}", "invalid_request", "query.other is not a query parameter", func(q listRequest) any { return q.rows(0) }},
		{"path: '/offsets', paging: {parameter: 'limit', offset: true}", "invalid_response", "same page again for another query.limit", func(q listRequest) any { return q.rows(0) }},
		{"path: '/tagged', query: {tag: ['a', 'b']}", "invalid_response", `omits "a" from query.tag`, func(q listRequest) any {
			return jsonObject{"data": q.rows(0), "next": "/v1/tagged?tag=b&at=10"}
		}},
		{"path: '/cursors?state=open'", "invalid_response", `omits "open" from query.state`, func(q listRequest) any {
			return jsonObject{"data": q.rows(0), "next": "/v1/cursors?state=&cursor=c10"}
		}},
		{"path: '/cursors', paging: {parameter: 'cursor', cursor: 'next'}", "invalid_response", "names next, but the response has meta.next_cursor", func(q listRequest) any {
			return jsonObject{"data": q.rows(0), "meta": jsonObject{"next_cursor": "c10"}}
		}},
		{"path: '/tokens', paging: {items: 'data', parameter: 'pageToken', cursor: 'nextPageToken'}", "invalid_response", "has no list at data", func(q listRequest) any {
			return jsonObject{"rows": q.rows(0)}
		}},
		{"path: '/offsets'", "invalid_response", "ended after 1000 items, which may be its cap", func(q listRequest) any {
			q.n, q.size = 1000, 300
			return jsonObject{"hits": q.rows(q.number("offset", 0)), "estimatedTotalHits": q.n}
		}},
		{"path: '/offsets'", "invalid_response", "has no list", func(q listRequest) any {
			if q.FormValue("offset") != "" {
				return jsonObject{"messages": []string{"try later"}}
			}
			return q.rows(0)
		}},
		{"path: '/plain'", "invalid_response", "has next_batch", func(q listRequest) any { return jsonObject{"data": q.rows(0), "next_batch": "a"} }},
		{"path: '/plain'", "invalid_response", "has total_count: 45 beside 10 items", func(q listRequest) any { return jsonObject{"data": q.rows(0), "total_count": q.n} }},
		{"path: '/plain'", "invalid_response", "has truncated: true", func(q listRequest) any { return jsonObject{"tree": q.rows(0), "truncated": true} }},
		{"path: '/plain'", "invalid_response", "outside the API", func(q listRequest) any { return jsonObject{"data": q.rows(0), "next": "https://other.invalid/a?b"} }},
		{"path: '/plain'", "unknown_operation", "/secret", func(q listRequest) any { return jsonObject{"data": q.rows(0), "next": "/secret?b=1"} }},
		{"path: '/plain'", "invalid_response", "several lists (a, b)", func(q listRequest) any { return jsonObject{"a": q.rows(0), "b": q.rows(0)} }},
		{"path: '/plain'", "invalid_response", "has no list", func(q listRequest) any { return jsonObject{"id": 1, "labels": q.rows(0)} }},
		{"path: '/tokens'", "invalid_response", "reports an error", func(listRequest) any { return jsonObject{"ok": false, "error": "ratelimited"} }},
		{"path: '/tokens'", "invalid_response", "has no list", func(listRequest) any { return jsonObject{"message": "try later"} }},
		{"path: '/plain'", "invalid_response", "answered 304 without the list", func(listRequest) any { return http.StatusNotModified }},
		{"path: '/limited'", "invalid_response", "paging: {parameter: 'NAME', offset: true}", func(q listRequest) any { return q.rows(0) }},
		{"path: '/since'", "invalid_response", "it takes query.since_id, and nothing", func(q listRequest) any { return q.newest(q.number("since_id", 0), q.n+1) }},
		{"path: '/ids?limit=1'", "invalid_response", "shows how to continue", func(q listRequest) any { return q.rows(0)[:1] }},
		{"method: 'POST', path: '/things'", "invalid_request", "only reads", nil},
		{"path: '/plain', full: true", "invalid_request", `request.all has no option "full"`, nil},
		{"path: '/plain', paging: {parameter: 'state', ofset: true}", "invalid_request", "did you mean offset?", nil},
		{"path: '/plain', max: 0", "invalid_request", "max must be a whole number", nil},
		{"path: '/plain', query: {page: 2}", "invalid_request", "query.page is not a query parameter", nil},
		// This case is last, since its concurrent requests may arrive after it has failed.
		{"path: '/pages?page=1'", "api_error", "answered 403", func(q listRequest) any {
			q.linkPages("?", true)
			if q.page() == 3 {
				return http.StatusForbidden
			}
			return q.rows(q.start())
		}},
	} {
		s.serve(listHandler(45, 10, c.answer))
		o := s.run("\nreturn await request.all({" + c.options + "})")
		if o.code() != c.code || !strings.Contains(o.Error.Message, c.message) || o.Error.Line != 2 {
			t.Errorf("%s: got %s, want %s with %q on line 2", c.options, o.text, c.code, c.message)
		}
		if sent := s.api.drainRequests(); c.answer == nil && len(sent) > 0 {
			t.Errorf("%s: sent %v", c.options, sent)
		}
	}
}

func TestAllRequestsNoMoreThanMaxNeeds(t *testing.T) {
	s := startLists(t)
	s.serve(listHandler(900, 10, func(q listRequest) any { q.linkPages("?", true); return q.rows(q.start()) }))
	if got := s.result("return (await request.all({path: '/pages', max: 25})).length"); got != "25" || len(s.api.drainRequests()) != 4 { // three pages, and the first again
		t.Errorf("got %s items", got)
	}
	s.serve(listHandler(900, 10, func(q listRequest) any { return q.rows(0) }))
	if got := s.result("return (await request.all({path: '/limited', max: 10})).length"); got != "10" {
		t.Errorf("got %s items of a list that has no paging rule", got)
	}
}

// The API answers none of the later pages until it has been asked for all of them.
func TestAllRequestsCountedPagesTogether(t *testing.T) {
	s := startLists(t)
	var waiting atomic.Int32
	all := make(chan struct{})
	s.serve(listHandler(100, 10, func(q listRequest) any {
		q.linkPages("?", true)
		if q.page() > 1 {
			if waiting.Add(1) == 9 {
				close(all)
			}
			select {
			case <-all:
			case <-q.Context().Done():
			}
		}
		return q.rows(q.start())
	}))
	if got := s.result("return (await request.all({path: '/pages'})).map((row, i) => row.id - i).join('')"); got != strconv.Quote(strings.Repeat("1", 100)) {
		t.Errorf("got %s", got)
	}
}

func TestAllGoesOnAfterAPause(t *testing.T) {
	s := startLists(t, "MAX_REQUESTS=7")
	for _, style := range listStyles {
		s.serve(listHandler(200, 10, style.answer))
		o := s.run("return new Set((await request.all({" + strings.Replace(style.options, "SIZE", "10", 1) + "})).map(row => row.id)).size")
		for o.Resume != "" {
			answer, err := s.Run(t.Context(), client.Arguments{Resume: o.Resume})
			check(t, err)
			o = outcome{text: answer.Text}
			check(t, json.Unmarshal([]byte(o.text), &o.Answer))
		}
		if string(o.Result) != "200" {
			t.Errorf("%s: %s", style.name, o.text)
		}
	}
}

func TestAllKeepsTheFilterThatALinkOmits(t *testing.T) {
	s := startLists(t)
	for _, options := range []string{"path: '/cursors?state=open'", "path: '/cursors', query: {state: 'open', cursor: 'c0'}", "path: '/pages?limit=10', query: {state: 'open'}", "path: '/plain?state=open'"} {
		s.serve(listHandler(25, 10, func(q listRequest) any {
			if q.URL.Path == "/v1/pages" {
				q.linkPages("?", true)
				return q.rows(q.start())
			}
			start := q.number("cursor", 0)
			return jsonObject{"data": q.rows(start), "next": q.next(start, "/v1/cursors?view=a&cursor=c%d")}
		}))
		if got := s.result("return (await request.all({" + options + "})).length"); got != "25" {
			t.Errorf("%s: got %s items", options, got)
		}
		for _, request := range s.api.drainRequests() {
			if strings.Count(request.Line, "state=open") != 1 || strings.Contains(request.Line, "limit=10") != strings.Contains(options, "limit") {
				t.Errorf("%s: sent %s", options, request.Line)
			}
		}
	}
}

func TestAllRestartsOnceWhenTheListChanges(t *testing.T) {
	s := startLists(t)
	for maxDeleted, want := range map[int32]string{1: `"2 to 45, 44 rows"`, 99: `"invalid_response"`} {
		var requestCount atomic.Int32
		s.serve(listHandler(45, 10, func(q listRequest) any { // each request deletes the first row, and no total shows it
			return q.rows(q.number("offset", 0) + int(min(requestCount.Add(1)-1, maxDeleted)))
		}))
		got := s.result("return request.all({path: '/offsets'}).then(rows => `${rows[0].id} to ${rows.at(-1).id}, ${rows.length} rows`, e => e.code)")
		if got != want {
			t.Errorf("with up to %d deletions: got %s, want %s", maxDeleted, got, want)
		}
	}
}

func TestAllKeepsTheOptionsThatItWasGiven(t *testing.T) {
	s := startLists(t)
	s.serve(listHandler(20, 10, func(q listRequest) any { return q.rows(q.start()) }))
	s.result("const query = {state: 'a&b', page: 1}, list = request.all({path: '/pages', query}); query.state = 'c'; return (await list).length")
	for _, request := range s.api.drainRequests() {
		if !strings.HasSuffix(request.Line, "state=a%26b") {
			t.Errorf("sent %s", request.Line)
		}
	}
}

func TestAllFitsAHundredLargePages(t *testing.T) {
	s := startLists(t, "RUN_TIMEOUT=5m", "MAX_REQUESTS=110")
	fields := strings.Repeat(`"user":{"login":"someone","id":12345,"url":"https://example.com/users/someone","admin":false},`, 63)
	for i := range 63 {
		fields = strings.Replace(fields, `"user"`, fmt.Sprintf(`"user%d"`, i), 1)
	}
	s.serve(func(w http.ResponseWriter, r *http.Request) {
		q := listRequest{r, w.Header(), 10_000, 100}
		q.linkPages("?", true)
		for i, row := range q.rows(q.start()) {
			fmt.Fprintf(w, `%c{%s"id":%d}`, "[,"[min(i, 1)], fields, row.ID)
		}
		_, _ = io.WriteString(w, "]")
	})
	if got := s.result("return (await request.all({path: '/pages'})).filter(row => row.id % 2 && row.user7.login).length"); got != "5000" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyTheAPIsOwnLinksKeepUndeclaredParameters(t *testing.T) {
	s := startLists(t)
	s.serve(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", `</v1/plain?header=a%2Fb&n=1>; rel="prev"`)
		_, _ = io.WriteString(w, `{"data":[{"next":"/plain?item=1"}],"text":"/plain?text=1","paging":{"next":{"href":"/v1/plain?field=1"}}}`)
	})
	got := s.result(`const code = path => request({path}).then(() => 'ok', e => e.code), codes = [await code('/plain?field=1')];
		await request({path: '/plain'});
		for (const query of ['field=1', 'n=1&header=a/b', 'field=2', 'field=1&more=1', 'item=1', 'text=1']) codes.push(await code('/plain?' + query));
		return [...codes, await code('/pages?field=1')].join(' ').replaceAll('invalid_request', 'no')`)
	if want := `"no ok ok no no no no no"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
