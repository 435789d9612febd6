package search_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/search"
)

var resourceNames = strings.Fields("invoice shipment warehouse coupon vendor pallet courier receipt voucher locker barcode manifest")

// generateContract returns a contract with five operations for each of the first resourceCount pairs of resourceNames.
// Every request and response has fieldCount fields.
func generateContract(resourceCount, fieldCount int) string {
	var text strings.Builder
	text.WriteString("openapi: 3.1.0\ninfo: {title: Generated, version: '1'}\ncomponents:\n  schemas:\n    Record:\n      properties:\n")
	for i := range fieldCount {
		fmt.Fprintf(&text, "        %s_field%d: {type: string, description: Free text that the customer supplied}\n", resourceNames[i%len(resourceNames)], i)
	}
	const content = `{description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Record"}}}}`
	text.WriteString("paths:\n")
	for i := range resourceCount {
		noun, path := resourceNames[i%len(resourceNames)], ""
		if group := i / len(resourceNames); group > 0 {
			path = fmt.Sprintf("/%ss/{parent_id}/region%d", resourceNames[group%len(resourceNames)], group)
		}
		fmt.Fprintf(&text, `  %[1]s/%[2]ss:
    get: {summary: List %[2]ss}
    post: {summary: Create a %[2]s, requestBody: %[3]s, responses: {"201": %[3]s}}
  %[1]s/%[2]ss/{id}:
    get: {summary: Get a %[2]s, responses: {"200": %[3]s}}
    patch: {summary: Update a %[2]s, requestBody: %[3]s}
    delete: {summary: Delete a %[2]s}
`, path, noun, content)
	}
	return text.String()
}

func TestEachPartOfASentenceHasAHit(t *testing.T) {
	s := newSearcher(t, generateContract(len(resourceNames), 1))
	for name, query := range map[string]string{
		"adverbs":          "list coupons, then delete a vendor, and finally create a pallet",
		"sentences":        "List coupons. Next we would like to delete a vendor. Afterwards create a pallet.",
		"gerunds":          "list coupons, deleting a vendor while creating a pallet",
		"unknown verb":     "delete a vendor and peruse all coupons and create a pallet",
		"no verb":          "delete a vendor, whole range of current coupons, create a pallet",
		"long first part":  "delete a vendor" + strings.Repeat(" that is very old", 20) + ", list coupons, create a pallet",
		"no comma or verb": "list coupons then delete a vendor then create a pallet",
	} {
		t.Run(name, func(t *testing.T) {
			hits := extractHits(mustAnswer(t, s, admin, search.Query{Words: query, Limit: 3}))
			slices.Sort(hits)
			if want := []string{"DELETE /vendors/{id}", "GET /coupons", "POST /pallets"}; !slices.Equal(hits, want) {
				t.Errorf("got %v, want %v", hits, want)
			}
		})
	}
}

func TestEachObjectOfAVerbHasAHit(t *testing.T) {
	s := newSearcher(t, generateContract(len(resourceNames), 1))
	text := mustAnswer(t, s, admin, search.Query{Words: "delete a coupon, vendor and pallet"})
	assertContains(t, text, "DELETE /coupons/{id}", "DELETE /vendors/{id}", "DELETE /pallets/{id}")
	// The names after "with" are fields, not objects.
	assertNotContains(t, mustAnswer(t, s, admin, search.Query{Words: "create a coupon with vendor and pallet", Limit: 2}), "POST /pallets")
}

// The schemas are large enough that the signatures of ten hits would exceed MaxAnswerBytes many times.
func TestNeitherDefaultLimitNorAnswerSizeDropsAPart(t *testing.T) {
	s := newSearcher(t, generateContract(len(resourceNames), 300))
	random := rand.New(rand.NewPCG(1, 2))
	separators := []string{", ", " and ", ", and then ", "; ", ". Then "}
	for range 20 {
		var query string
		var want []string
		for i, index := range random.Perm(len(resourceNames))[:2+random.IntN(9)] {
			if i > 0 {
				query += separators[random.IntN(len(separators))]
			}
			query += "create a " + resourceNames[index]
			want = append(want, "POST /"+resourceNames[index]+"s ")
		}
		assertContains(t, mustAnswer(t, s, admin, search.Query{Words: query}), want...)
		text := mustAnswer(t, s, admin, search.Query{Words: query, Limit: 10})
		assertContains(t, text, want...)
		if hits := extractHits(text); len(hits) != 10 {
			t.Errorf("%q: got %d hits, want 10", query, len(hits))
		}
	}
}
