package compile

import (
	"fmt"
	"slices"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
)

func describeFields(doc *contract.Document, ref contract.Ref) string {
	merged := contract.Resolver{Lookup: func(ref contract.Ref) *contract.Schema { return doc.Schemas[ref] }}.Merge(ref)
	var names []string
	for _, property := range merged.Properties {
		names = append(names, property.Name)
	}
	return fmt.Sprint(names, slices.Compact(merged.Hidden))
}

func TestSchemaReferencesResolve(t *testing.T) {
	const task = "{properties: {uid: {}, owner: {x-internal: true}}}"
	for _, ref := range []string{
		"#/components/responses/Accepted", "#/components/responses/Alias", "#/components/requestBodies/Task", "#/components/parameters/Task",
		"https://example.com/api/openapi#/components/schemas/Task", "/api/openapi#/components/schemas/Task", "openapi#/components/schemas/Task",
		"https://example.com/api/shared/task.yaml", "shared/task.yaml", "shared/back.yaml",
	} {
		doc := contractFiles{"api.yaml": `openapi: 3.2.0
$self: https://example.com/api/openapi
paths: {/tasks: {post: {requestBody: {content: {application/json: {schema: {$ref: "` + ref + `"}}}}}}}
components:
  schemas: {Task: ` + task + `}
  responses:
    Accepted: {description: Accepted, content: {text/plain: {schema: {type: string}}, application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
    Alias: {$ref: "#/components/responses/Accepted"}
  requestBodies: {Task: {content: {application/json: {schema: ` + task + `}}}}
  parameters: {Task: {name: task, in: query, schema: ` + task + `}}`,
			"shared/task.yaml": task,
			"shared/back.yaml": `$ref: "https://example.com/api/openapi#/components/schemas/Task"`,
		}.compile(t).Document
		if got := describeFields(doc, doc.Operations[0].Bodies[0].Schema); got != "[uid] [owner]" {
			t.Errorf("%s has the fields %s", ref, got)
		}
	}
	api("$self: https://example.com/api/openapi\npaths: {/a: {$ref: 'https://example.com/other/a.yaml'}}").refuses(t, "never fetched")
}

func TestItemSchemaDescribesTheItemsOfAnArray(t *testing.T) {
	const content = "{content: {application/jsonl: {itemSchema: {properties: {uid: {}}}}}}"
	doc := contractFiles{"api.yaml": "openapi: 3.2.0\npaths: {/events: {post: {requestBody: " + content + ", responses: {200: " + content + "}}}}"}.compile(t).Document
	for _, ref := range []contract.Ref{doc.Operations[0].Bodies[0].Schema, doc.Operations[0].Response.Schema} {
		if got := describeFields(doc, doc.Schemas[ref].Items); got != "[uid] []" {
			t.Errorf("the items have the fields %s", got)
		}
	}
}
