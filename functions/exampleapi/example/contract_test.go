package example

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/google/go-cmp/cmp"
)

func loadContract(t *testing.T) *openapi3.T {
	t.Helper()
	doc, err := openapi3.NewLoader().LoadFromFile("../../../openapi/example.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := doc.Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestTheContractHasTheHandlersRoutesScopesAndLanguages(t *testing.T) {
	doc := loadContract(t)
	var declared, served []string
	for path, operations := range doc.Paths.Map() {
		for method, operation := range operations.Operations() {
			declared = append(declared, fmt.Sprint(method, " ", doc.Servers[0].URL, path, (*operation.Security)[0]["bearer"]))
		}
	}
	for _, route := range routes() {
		served = append(served, fmt.Sprint(route.pattern, []string{route.scope}))
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(declared)), slices.Sorted(slices.Values(served))); diff != "" {
		t.Error(diff)
	}
	if enum := doc.Components.Schemas["Language"].Value.Enum; fmt.Sprint(enum) != fmt.Sprint(languages) {
		t.Errorf("the contract has the languages %v", enum)
	}
}

func TestEveryRouteNeedsItsScopeAndAnswersAsTheContractSays(t *testing.T) {
	doc, c := loadContract(t), start(t)
	// With every property required and no other allowed, the schemas describe the answers exactly.
	for _, schema := range doc.Components.Schemas {
		schema.Value.AdditionalProperties.Has = new(false)
	}
	bodies := map[string]string{
		"createBatch": newBatch, "updateBatch": `{"name": "Summer", "archived": true}`,
		"createGlossary": newGlossary, "addTerm": `{"source": "lease", "target": "Mietvertrag"}`,
	}
	for _, route := range routes() {
		method, template, _ := strings.Cut(route.pattern, " /v1")
		operation := doc.Paths.Value(template).GetOperation(method)
		ids := c.makeRecords(operation.OperationID == "retryBatch")
		call, body := method+" "+template, bodies[operation.OperationID]
		for name, id := range ids {
			call = strings.ReplaceAll(call, "{"+name+"}", id)
		}
		input := &openapi3filter.RequestValidationInput{
			Request: c.request(call, body), PathParams: ids,
			Route:   &routers.Route{Spec: doc, PathItem: doc.Paths.Value(template), Operation: operation},
			Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
		}
		if err := openapi3filter.ValidateRequest(t.Context(), input); err != nil || operation.Responses.Status(route.status) == nil {
			t.Errorf("%s with the status %d is not in the contract: %v", call, route.status, err)
		}
		for scopes, status := range map[string]int{"other " + route.scope: route.status, route.scope + "x": http.StatusForbidden} {
			scoped := c
			scoped.scopes = scopes
			w := scoped.expect(status, call, body)
			if err := openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
				RequestValidationInput: input, Status: w.Code, Header: w.Header(), Body: io.NopCloser(w.Body),
			}); err != nil {
				t.Errorf("%s: %v", call, err)
			}
		}
	}
}

// makeRecords gives a new record for each path parameter.
func (c caller) makeRecords(cancel bool) map[string]string {
	ids := map[string]string{
		"batch_id":    answer[batch](c, "POST /batches", newBatch).ID,
		"glossary_id": answer[glossary](c, "POST /glossaries", newGlossary).ID,
	}
	ids["term_id"] = answer[term](c, "POST /glossaries/"+ids["glossary_id"]+"/terms", `{"source": "a", "target": "b"}`).ID
	if cancel {
		c.expect(http.StatusOK, "POST /batches/"+ids["batch_id"]+"/cancel", "")
	}
	return ids
}
