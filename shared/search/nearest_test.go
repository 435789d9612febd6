package search_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	s := newDepotSearcher(t)
	for call, want := range map[string]string{
		"GET /prats":                              "GET /parts",
		"GET /part/p1":                            "GET /parts/{part_id}",
		"GET /Parts.json?limit=1":                 "GET /parts",
		"POST /parts/p1/pin":                      "PUT /parts/{part_id}/pin",
		"PUT /orders/7/cancel":                    "POST /orders/{order_id}/cancel",
		"POST /api/v2/orders":                     "POST /orders",
		"GET /stocktakes/recent":                  "GET /counts/stocktakes/recent",
		"GET /orgs/acme/repositories":             "GET /organizations/{organization_id}/repositories",
		"GET /purchase_agreements":                "GET /purchaseagreements",
		"GET /pull_requests":                      "GET /organizations/{organization_id}/pulls",
		"GET /zebras":                             "",
		"GET " + strings.Repeat("/zebras", 1<<17): "",
	} {
		method, path, _ := strings.Cut(call, " ")
		got := ""
		if near := s.Nearest(admin, "", method, path); len(near) > 0 {
			got = near[0].String()
		}
		if got != want {
			t.Errorf("%.40s: got %q, want %q", call, got, want)
		}
	}
}

func TestNearestNamesOnlyWhatMayBeCalled(t *testing.T) {
	for _, path := range []string{"/payrol", "/parts/exports", "/parts/p1/pin", "/orders/1/cancel"} {
		for _, route := range newDepotSearcher(t).Nearest(reader, "", "DELETE", path) {
			if route.Method != http.MethodGet && route.Path != "/parts/search" || route.Path == "/payroll" || route.Path == "/parts/export" {
				t.Errorf("%s: %s", path, route)
			}
		}
	}
}
