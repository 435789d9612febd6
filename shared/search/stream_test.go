package search_test

import (
	"testing"

	"github.com/codemode-lambda/codemode/shared/search"
)

func TestSignatureShowsTheItemsOfJSONLines(t *testing.T) {
	const content = `{"required": true, "content": {"application/jsonl": {"itemSchema": {"properties": {"uid": {"type": "integer"}}}}}}`
	searcher := newSearcher(t, `{"openapi": "3.2.0", "paths": {"/events": {"post": {"requestBody": `+content+`, "responses": {"200": `+content+`}}}}}`)
	assertContains(t, mustAnswer(t, searcher, admin, search.Query{Operation: "POST /events"}),
		"  body (application/jsonl) { uid?: integer }[]\n", "  returns string /* application/jsonl */ with the items { uid: integer }[]\n")
}
