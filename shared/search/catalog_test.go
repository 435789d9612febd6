package search_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/contract/compile/compiletest"
	"github.com/codemode-lambda/codemode/shared/search"
)

const ordersContract = `
openapi: 3.1.0
info: {title: Shop, version: "1", description: Takes orders}
paths:
  /items: {get: {summary: List items, tags: [stock]}}
  /orders: {get: {summary: List orders, tags: [sales]}, post: {summary: Create an order, tags: [sales]}}
  /orders/{id}/rebunds: {post: {summary: Create a rebund, tags: [sales]}}`

const billingContract = `
openapi: 3.1.0
info: {title: Ledger, version: "2"}
paths:
  /items: {get: {summary: List items, tags: [invoicing]}}
  /refunds:
    get: {summary: List refunds, tags: [money], parameters: [{name: token, in: query, schema: {type: string}}]}
    post: {summary: Create a refund, operationId: createRefund, tags: [money]}
  /refunds/{refund_id}: {delete: {summary: Delete a refund, tags: [money]}}`

var namedHitLine = regexp.MustCompile(`(?m)^\w+ [A-Z]+ /\S*`)

func compileAPI(t testing.TB, name, contractText string) search.API {
	t.Helper()
	index, err := compiletest.Index(contractText)
	if err != nil {
		t.Fatal(err)
	}
	return search.API{Name: name, Index: index}
}

func newProjectSearcher(t testing.TB) *search.Searcher {
	t.Helper()
	billing := compileAPI(t, "billing", billingContract)
	billing.Description = "Invoices and refunds"
	return search.New(compileAPI(t, "orders", ordersContract), billing)
}

func newCaller(scopes ...string) *access.Caller {
	return &access.Caller{Workspace: access.DefaultWorkspace, Scopes: scopes}
}

func TestHitsNameTheirAPI(t *testing.T) {
	s := newProjectSearcher(t)
	for _, test := range []struct {
		query search.Query
		want  []string
	}{
		{search.Query{Words: "create refund", Limit: 1}, []string{"billing POST /refunds"}},
		{search.Query{Words: "create a refnud", Limit: 1}, []string{"billing POST /refunds"}},
		{search.Query{Words: "list billing items", Limit: 1}, []string{"billing GET /items"}},
		{search.Query{Words: "billing GET /items", Limit: 1}, []string{"billing GET /items"}},
		{search.Query{Words: "items", API: "Billing"}, []string{"billing GET /items"}},
		{search.Query{Words: "create an order and delete a refund", Limit: 2}, []string{"orders POST /orders", "billing DELETE /refunds/{refund_id}"}},
		{search.Query{Operation: "GET /items"}, []string{"orders GET /items", "billing GET /items"}},
		{search.Query{Operation: "billing GET /items  List items"}, []string{"billing GET /items"}},
		{search.Query{Operation: "GET /items", API: "orders"}, []string{"orders GET /items"}},
		{search.Query{Operation: "billing createRefund"}, []string{"billing POST /refunds"}},
		{search.Query{Operation: "#billing:0"}, []string{"billing GET /items"}},
		{search.Query{Operation: "billing #0"}, []string{"billing GET /items"}},
	} {
		if got := namedHitLine.FindAllString(mustAnswer(t, s, admin, test.query), -1); !slices.Equal(got, test.want) {
			t.Errorf("%+v: got %v, want %v", test.query, got, test.want)
		}
	}
	assertContains(t, mustAnswer(t, s, admin, search.Query{Words: "delete a refund"}), "\n  api \"billing\"\n", "find refund_id with billing GET /refunds\n")
	assertContains(t, mustAnswer(t, s, admin, search.Query{Operation: "#billing:1.parts"}), "#billing:1.query")
}

func TestUnknownNamesSuggestKnownOnes(t *testing.T) {
	s := newProjectSearcher(t)
	for want, query := range map[string]search.Query{
		"use one of orders, billing":    {API: "biling"},
		"Nearest: billing GET /refunds": {Operation: "GET /refund"},
		"nothing has the name #0.query": {Operation: "#0.query"},
	} {
		if _, err := s.Answer(admin, query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", query, err, want)
		}
	}
	if got := s.Nearest(admin, "orders", "GET", "/item"); len(got) == 0 || got[0].Path != "/items" {
		t.Errorf("got %v, want /items", got)
	}
	if got := s.Nearest(newCaller("orders:*"), "billing", "GET", "/item"); got != nil {
		t.Errorf("got %v from an API in which the caller has no scope", got)
	}
}

func TestAPIWithoutScopeAffectsNoAnswer(t *testing.T) {
	both, ordersOnly := newProjectSearcher(t), search.New(compileAPI(t, "orders", ordersContract))
	caller := newCaller("orders:*", "read", "billingx:read")
	for _, query := range []search.Query{
		{}, {API: "billing"}, {Words: "create refund"}, {Words: "list billing items"}, {Words: "zebra"}, {Operation: "billing POST /refunds"},
		{Operation: "createRefund"}, {Operation: "GET /items"}, {Operation: "#billing:1.query"}, {Operation: "#billing:groups"},
	} {
		if got, want := fmt.Sprint(both.Answer(caller, query)), fmt.Sprint(ordersOnly.Answer(caller, query)); got != want {
			t.Errorf("%+v: got\n%s\nwant\n%s", query, got, want)
		}
	}
	assertNotContains(t, mustAnswer(t, both, newCaller("read"), search.Query{}), "orders", "billing")
	assertContains(t, mustAnswer(t, both, newCaller("billing:read", "orders:write"), search.Query{Words: "create refund"}), "lacks the scope billing:write.")
}

// Each query is within two edits of both billing's "refunds" and orders' "rebunds".
func TestAllAPIsSearchForTheSameSpelling(t *testing.T) {
	s := newProjectSearcher(t)
	for query, want := range map[string]string{"refund": "billing ", "refunnds": "billing ", "rebunnds": "orders "} {
		hits := namedHitLine.FindAllString(mustAnswer(t, s, admin, search.Query{Words: query, Limit: 20}), -1)
		if len(hits) == 0 || slices.ContainsFunc(hits, func(hit string) bool { return !strings.HasPrefix(hit, want) }) {
			t.Errorf("%q: got %v, want only hits of %s", query, hits, want)
		}
	}
}

func TestOverviewNamesEachAPI(t *testing.T) {
	s := newProjectSearcher(t)
	assertContains(t, mustAnswer(t, s, admin, search.Query{}), "API orders: Shop 1", "  Takes orders\n", "API billing: Ledger 2", "  Invoices and refunds\n", "money (3)")
	for _, query := range []search.Query{{API: "billing"}, {Operation: "#billing:groups"}} {
		text := mustAnswer(t, s, admin, query)
		assertContains(t, text, "API billing: Ledger 2\n", "  money (3)\n")
		assertNotContains(t, text, "orders")
	}
	api := compileAPI(t, "", ordersContract)
	api.Description = strings.Repeat("Takes orders. ", 100)
	var apis []search.API
	for i := range 200 {
		api.Name = fmt.Sprint("shop", i)
		apis = append(apis, api)
		assertContains(t, mustAnswer(t, search.New(apis...), admin, search.Query{}), api.Name)
	}
}

func TestSuppliedIsCalledOnlyForShownAPIs(t *testing.T) {
	var called []string
	text := mustAnswer(t, newProjectSearcher(t), admin, search.Query{Words: "refunds", Supplied: func(api string) []string {
		called = append(called, api)
		return []string{"token"}
	}})
	assertNotContains(t, text, "token")
	if !slices.Equal(called, []string{"billing"}) {
		t.Errorf("Supplied was called for %v, want billing once", called)
	}
}
