package search_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile/compiletest"
	"github.com/codemode-lambda/codemode/shared/search"
)

var (
	admin  = &access.Caller{Workspace: access.DefaultWorkspace, Scopes: []string{access.Everything}}
	reader = &access.Caller{Workspace: access.DefaultWorkspace, Scopes: []string{"read"}}

	// A line starts wherever some client's reader thinks so.
	hitLine = regexp.MustCompile(`(?:^|[\n\r\x{85}\x{2028}\x{2029}])([A-Z]+ /\S*)`)

	depotIndex = sync.OnceValues(func() (*contract.Index, error) { return compileFile(depotPath) })
)

const depotPath = "testdata/depot.yaml"

func compileFile(path string) (*contract.Index, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return compiletest.Index(string(text))
}

func newDepotSearcher(t testing.TB) *search.Searcher {
	t.Helper()
	index, err := depotIndex()
	if err != nil {
		t.Fatal(err)
	}
	return search.New(search.API{Index: index})
}

func newSearcher(t testing.TB, text string) *search.Searcher {
	t.Helper()
	index, err := compiletest.Index(text)
	if err != nil {
		t.Fatal(err)
	}
	return search.New(search.API{Index: index})
}

func mustAnswer(t testing.TB, s *search.Searcher, caller *access.Caller, q search.Query) string {
	t.Helper()
	text, err := s.Answer(caller, q)
	if err != nil {
		t.Fatalf("%+v: %v", q, err)
	}
	if len(text) > search.MaxAnswerBytes || !utf8.ValidString(text) {
		t.Fatalf("%+v: %d bytes, valid UTF-8: %t", q, len(text), utf8.ValidString(text))
	}
	return text
}

func extractHits(text string) (hits []string) {
	for _, match := range hitLine.FindAllStringSubmatch(text, -1) {
		hits = append(hits, match[1])
	}
	return hits
}

func assertContains(t *testing.T, text string, expected ...string) {
	t.Helper()
	for _, want := range expected {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func assertNotContains(t *testing.T, text string, unexpected ...string) {
	t.Helper()
	for _, bad := range unexpected {
		if strings.Contains(text, bad) {
			t.Errorf("%q in\n%s", bad, text)
		}
	}
}

func TestOnlyWhatTheCallerMayCallIsShown(t *testing.T) {
	s := newDepotSearcher(t)
	t.Run("a missing scope is named, and the operation is not", func(t *testing.T) {
		text := mustAnswer(t, s, reader, search.Query{Words: "list salaries; list parts", Limit: 20})
		assertContains(t, text, "lacks the scope hr.", "GET /parts ")
		assertNotContains(t, text, "payroll", "confidential")
		assertNotContains(t, mustAnswer(t, s, reader, search.Query{Words: "list parts"}), "scope")
	})
	t.Run("writes are hidden on the read-only route", func(t *testing.T) {
		readOnly := *admin
		readOnly.ReadOnly = true
		text := mustAnswer(t, s, &readOnly, search.Query{Words: "delete a part; search parts", Limit: 20})
		assertContains(t, text, "read-only", "POST /parts/search")
		assertNotContains(t, text, "[writes]", "DELETE")
	})
	t.Run("hidden operations", func(t *testing.T) {
		assertNotContains(t, mustAnswer(t, s, admin, search.Query{Words: "export every part", Limit: 20}), "export", "scope")
	})
	t.Run("groups", func(t *testing.T) {
		assertContains(t, mustAnswer(t, s, admin, search.Query{}), "API: Depot 2\n  Keeps parts and the orders", "  parts (13)  What the depot stocks\n", "payroll (1)")
		text := mustAnswer(t, s, reader, search.Query{})
		assertContains(t, text, "parts (5)")
		assertNotContains(t, text, "payroll", "backoffice")
	})
	t.Run("another workspace", func(t *testing.T) {
		otherWorkspace := &access.Caller{Workspace: "other", Scopes: admin.Scopes}
		for _, words := range []string{"", "list parts"} {
			assertNotContains(t, mustAnswer(t, s, otherWorkspace, search.Query{Words: words}), "/parts", "parts (")
		}
	})
	t.Run("by name", func(t *testing.T) {
		_, err := s.Answer(reader, search.Query{Operation: "GET /payroll"})
		if err == nil {
			t.Fatal("it was shown")
		}
		assertContains(t, err.Error(), "lacks the scope hr")
		assertNotContains(t, err.Error(), "payroll")
	})
}

func TestNoPartNameReachesAnotherOperationsSchemas(t *testing.T) {
	s, seenByAdmin := newDepotSearcher(t), false
	for op := range 32 {
		for ref := range 64 {
			q := search.Query{Operation: fmt.Sprintf("#%d.out%d", op, ref)}
			text, _ := s.Answer(reader, q)
			assertNotContains(t, text, "confidential")
			text, _ = s.Answer(admin, q)
			seenByAdmin = seenByAdmin || strings.Contains(text, "confidential")
		}
	}
	if !seenByAdmin {
		t.Error("the names tried do not include the guarded schema's")
	}
}

func TestWorkspaceValueIsShown(t *testing.T) {
	s := newSearcher(t, `
openapi: 3.1.0
info: {title: T, version: "1"}
x-codemode-workspace: {parameter: org}
paths:
  /notes: {get: {summary: List notes, parameters: [{name: org, in: query, schema: {type: string}}]}}`)
	caller := &access.Caller{Workspace: "acme", Scopes: admin.Scopes}
	for _, q := range []search.Query{{}, {Words: "notes"}, {Operation: "GET /notes"}} {
		assertContains(t, mustAnswer(t, s, caller, q), `org must be "acme"`)
	}
	assertContains(t, mustAnswer(t, s, caller, search.Query{Words: "notes"}), "query { org: string /* your workspace */ }")
}

func TestOperationByName(t *testing.T) {
	s := newDepotSearcher(t)
	for name, want := range map[string][]string{
		"POST /parts":                            {"POST /parts"},
		"post /parts/":                           {"POST /parts"},
		"POST /parts  Create a part  [writes]":   {"POST /parts"},
		"createPart":                             {"POST /parts"},
		"CREATEPART":                             {"POST /parts"},
		"GET /parts/{id}":                        {"GET /parts/{part_id}"},
		"GET /parts/p_12":                        {"GET /parts/{part_id}"},
		"GET /v2/parts?limit=5":                  {"GET /parts"},
		"GET https://depot.example/v2/parts/p_1": {"GET /parts/{part_id}"},
		"/orders":                                {"GET /orders", "POST /orders"},
	} {
		if got := extractHits(mustAnswer(t, s, admin, search.Query{Operation: name})); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
	for name, hint := range map[string]string{"GET /prats": "GET /parts;", "createOrder": "POST /orders;", "#999.query": "#999.query", "#0.nothing": "#0.nothing"} {
		if _, err := s.Answer(admin, search.Query{Operation: name}); err == nil || !strings.Contains(err.Error(), hint) {
			t.Errorf("%s: got %v, want a hint of %s", name, err, hint)
		}
	}
}

func TestLimits(t *testing.T) {
	s := newDepotSearcher(t)
	for limit, want := range map[int]int{-1: 5, 0: 5, 1: 1, 8: 8, 1000: 20} {
		if got := extractHits(mustAnswer(t, s, admin, search.Query{Words: "part; order; organization; stocktake; forklift", Limit: limit})); len(got) != want {
			t.Errorf("limit %d: %d hits, want %d", limit, len(got), want)
		}
	}
	if _, err := s.Answer(admin, search.Query{Words: strings.Repeat("part ", 1000)}); err == nil {
		t.Error("a query past the limit was answered")
	}
}

func TestWeakMatchHasNoticeAndGroups(t *testing.T) {
	s := newDepotSearcher(t)
	assertContains(t, mustAnswer(t, s, admin, search.Query{Words: "zebra"}), "Nothing that you may call matches", "Groups: parts (13)")
	assertContains(t, mustAnswer(t, s, admin, search.Query{Words: "delete giraffe enclosure"}), "No close match", "Groups: parts (13)")
	assertNotContains(t, mustAnswer(t, s, admin, search.Query{Words: "delete a part"}), "No close match", "Groups")
}

func TestContractTextCannotInjectAHit(t *testing.T) {
	const fake = `x\nGET /fake\rGET /fake\u2028GET /fake\u0085GET /fake&#10;GET /fake`
	s := newSearcher(t, strings.ReplaceAll(`{"openapi": "3.1.0", "info": {"title": "GET /fake @", "version": "@", "description": "GET /fake @"},
		"tags": [{"name": "GET /fake @", "description": "@"}],
		"paths": {"/notes": {"post": {"summary": "Notes @", "description": "About @", "tags": ["GET /fake @"], "operationId": "@",
			"parameters": [{"name": "@", "in": "query", "description": "some long words @", "schema": {"enum": ["@", {"@": 1}], "default": "@"}}],
			"requestBody": {"content": {"application/json": {"schema": {"required": ["y@"],
				"properties": {"@": {"type": "string", "format": "@", "pattern": "@", "description": "other long words */ @"}}}}}}}}}}`, "@", fake))
	for _, q := range []search.Query{{}, {Words: "notes"}, {Words: "zebra"}, {Operation: "POST /notes"}, {Operation: "#0.query"}, {Operation: "#0.about"}, {Operation: "#0.parts"}} {
		if text := mustAnswer(t, s, admin, q); slices.Contains(extractHits(text), "GET /fake") {
			t.Errorf("%+v:\n%s", q, text)
		}
	}
}

func TestBuildIsDeterministic(t *testing.T) {
	first, _ := depotIndex()
	for range 3 {
		again, err := compileFile(depotPath)
		if err != nil || again.Search() != first.Search() {
			t.Fatalf("the tables differ (error: %v)", err)
		}
	}
}

func TestConcurrentSearchesAgree(t *testing.T) {
	s := newDepotSearcher(t)
	q := search.Query{Words: "remove a widget; my orders"}
	want := mustAnswer(t, s, admin, q)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 20 {
				if got, _ := s.Answer(admin, q); got != want {
					t.Errorf("got\n%s\nwant\n%s", got, want)
				}
			}
		})
	}
	group.Wait()
}

func FuzzAnswer(f *testing.F) {
	for _, seed := range []string{"unpin a PR; my 'BOM'", "GET /parts/{", "#1.in3_4+2", "#groups+99", "部品を削除", "sign it out and \xff", "how do i", ";"} {
		f.Add(seed)
	}
	s := newDepotSearcher(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, q := range []search.Query{{Words: text}, {Operation: text}} {
			if got, _ := s.Answer(reader, q); len(got) > search.MaxAnswerBytes || strings.Contains(got, "[writes]") || strings.Contains(got, "payroll") {
				t.Errorf("%+v:\n%s", q, got)
			}
		}
		if near := s.Nearest(reader, "", "GET", text); len(near) > 3 {
			t.Errorf("%q: %v", text, near)
		}
	})
}
