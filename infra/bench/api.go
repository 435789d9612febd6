package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// newAPI serves the routes of routes.yaml, as fast as it can. The list has 10 pages, or as many as `pages` says, of 100 items of 6 KB.
// With `copies=10` a page has ten times the items. Requests for records are noted in records.
func newAPI(compress bool, records *recordLog) http.Handler {
	var pages, zipped [100][]byte
	for n := range pages {
		var packed bytes.Buffer
		zipper := gzip.NewWriter(&packed)
		pages[n] = samplePage(100 * n)
		_, _ = zipper.Write(pages[n]) // into memory
		zipper.Close()
		zipped[n] = packed.Bytes()
	}
	items := pages[0][1 : len(pages[0])-1]
	largePage := slices.Concat([]byte("["), bytes.Join(slices.Repeat([][]byte{items}, 10), []byte(",")), []byte("]"))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		body, query := []byte(`{"id":1}`), r.URL.Query()
		if _, id, isRecord := strings.Cut(r.URL.Path, "/records/"); isRecord {
			body = records.serve(r.Method, id)
		} else if query.Get("copies") == "10" {
			body = largePage
		} else if number, err := strconv.Atoi(query.Get("page")); err == nil {
			body = pages[number-1]
			if compress && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
				body = zipped[number-1]
				w.Header().Set("Content-Encoding", "gzip")
			}
			if last, _ := strconv.Atoi(cmp.Or(query.Get("pages"), "10")); number < last {
				w.Header().Set("Link", fmt.Sprintf(`</bench/items?pages=%d&page=%d>; rel="next", </bench/items?pages=%[1]d&page=%[1]d>; rel="last"`, last, number+1))
			}
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body)
	})
}

// recordLog notes the requests for records.
type recordLog struct {
	readCount      atomic.Int64
	firstWriteTime atomic.Pointer[time.Time]
}

func (l *recordLog) reset() {
	l.readCount.Store(0)
	l.firstWriteTime.Store(nil)
}

// serve returns a record of 1 KB, which no write changes for later reads.
func (l *recordLog) serve(method, id string) []byte {
	state := "open"
	if method == http.MethodGet {
		l.readCount.Add(1)
	} else {
		state = "closed"
		l.firstWriteTime.CompareAndSwap(nil, new(time.Now()))
	}
	return fmt.Appendf(nil, `{"id":%s,"title":"Record %[1]s","state":%q,"text":%q}`, id, state, strings.Repeat("A line of text. ", 60))
}

type person struct {
	ID    int               `json:"id"`
	Name  string            `json:"name"`
	Admin bool              `json:"admin"`
	Links map[string]string `json:"links"`
}

type item struct {
	ID       int      `json:"id"`
	Title    string   `json:"title"`
	State    string   `json:"state"`
	Score    int      `json:"score"`
	Owner    person   `json:"owner"`
	Watchers []person `json:"watchers"`
	Text     string   `json:"text"`
}

func samplePage(firstID int) []byte {
	someone := func(id int) person {
		p := person{ID: id, Name: fmt.Sprint("user", id), Links: map[string]string{}}
		for i := range 14 {
			p.Links[fmt.Sprint("link_", i)] = fmt.Sprintf("https://api.example/users/user%d/links/%d", id, i)
		}
		return p
	}
	items := make([]item, 100)
	for i := range items {
		items[i] = item{
			ID: firstID + i, Title: fmt.Sprint("Item ", i), State: []string{"open", "open", "closed"}[i%3], Score: i % 7, Owner: someone(i % 13),
			Watchers: []person{someone(1), someone(2), someone(3), someone(4), someone(5)}, Text: strings.Repeat("A line of text, café.\n", 40),
		}
	}
	page, _ := json.Marshal(items) // plain structs always marshal
	return page
}
