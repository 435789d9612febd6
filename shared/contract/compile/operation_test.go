package compile

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// brief shows the fields of a struct that are set.
func brief(of any, except ...string) string {
	var fields []string
	for field, v := range reflect.ValueOf(of).Fields() {
		if !v.IsZero() && !slices.Contains(except, field.Name) {
			fields = append(fields, fmt.Sprintf("%s:%v", field.Name, v))
		}
	}
	return strings.Join(fields, " ")
}

func expectAll[T any](t *testing.T, all []T, want ...string) {
	t.Helper()
	var got []string
	for _, item := range all {
		got = append(got, brief(item, "Schema"))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

const operationSample = `
openapi: 3.2.0
paths:
  /v2/things/{id}/{+rest}?view=full#part:
    summary: From the path
    parameters: [{name: q, in: query}, {name: X-Trace, in: header}]
    post:
      parameters:
        - {name: q, in: query, required: "true", explode: "false"}
        - {name: x-trace, in: header, description: 12}
        - {name: filter, in: query, content: {Application/JSON: {schema: {type: object}}}}
        - {name: ids, in: query, style: pipeDelimited}
        - {name: id, in: path, style: matrix}
        - {name: unused, in: path}
        - {name: Authorization, in: header, required: true}
        - {name: x-key, in: header, required: true}
        - {name: api_key, in: query, required: true}
        - {name: X-Codemode-Workspace, in: header, required: true}
        - {name: Content-Type, in: header}
      requestBody:
        content:
          "*/*": {}
          multipart/form-data: {encoding: {file: {contentType: image/png}, tags: {explode: false}}}
          application/merge-patch+json: {}
      responses:
        default: {content: {application/json: {}}}
        204: {}
        2XX: {headers: {Link: {}}, content: {text/csv: {}, application/json: {schema: {$ref: "#/nothing"}}}}
components: {securitySchemes: {key: {type: apiKey, in: header, name: X-Key}}}`

func TestOperation(t *testing.T) {
	result := contractFiles{"api.yaml": operationSample}.compile(t)
	op := result.Document.Operations[0]
	if op.Path != "/v2/things/{id}/{rest+}?view=full" || op.Summary != "From the path" || result.Document.Info.Groups[op.Group].Name != "things" {
		t.Errorf("got %+v", *op)
	}
	expectAll(t, op.Parameters,
		"Name:q In:1 Required:true", "Name:x-trace In:2 Description:12 Style:1", "Name:filter In:1 Explode:true MediaType:application/json",
		"Name:ids In:1 Style:5", "Name:id Required:true Style:3", "Name:rest Required:true Style:1 MultiSegment:true", "Name:view In:1 Required:true Explode:true")
	expectAll(t, op.Bodies,
		"MediaType:application/merge-patch+json", "MediaType:multipart/form-data Encodings:[{file image/png false 0 true} {tags  true 0 false}]", "MediaType:*/*")
	expectAll(t, []contract.Response{op.Response}, "Status:200 MediaType:application/json Headers:[Link]")
}

const swaggerSample = `
swagger: 2.0
host: api.example
basePath: /v2/
consumes: [application/xml, application/json]
paths:
  /upload:
    post:
      parameters:
        - {name: token, in: formData, type: string, required: true, description: Authentication token.}
        - {name: z, in: formData, type: file, required: true}
        - {name: a, in: formData, type: array, items: {type: string}, collectionFormat: ssv}
        - {name: csv, in: query, type: array, items: {type: integer}}
        - {name: multi, in: query, type: array, collectionFormat: multi}
        - {name: tsv, in: query, type: array, collectionFormat: tsv}
    put:
      parameters: [{$ref: "#/parameters/pet"}]
      responses: {200: {schema: {$ref: "#/definitions/Pet"}}}
parameters: {pet: {name: pet, in: body, required: true, schema: {$ref: "#/definitions/Pet"}}}
definitions: {Pet: {type: object, discriminator: kind, x-nullable: true}}`

func TestSwagger(t *testing.T) {
	doc := contractFiles{"api.yaml": swaggerSample}.compile(t).Document
	post, put := doc.Operations[0], doc.Operations[1]
	expectAll(t, post.Parameters, "Name:csv In:1", "Name:multi In:1 Explode:true", "Name:tsv In:1 Style:6")
	expectAll(t, post.Bodies, "MediaType:multipart/form-data Encodings:[{a  true 4 false}]")
	expectAll(t, put.Bodies, "MediaType:application/json", "MediaType:application/xml")
	form := doc.Schemas[post.Bodies[0].Schema]
	expectAll(t, form.Properties, "Name:z", "Name:a")
	expectAll(t, []contract.Schema{*doc.Schemas[form.Properties[0].Schema], *doc.Schemas[put.Response.Schema]},
		"Types:16 Format:binary", "Name:Pet Nullable:true Types:64 Discriminator:kind")
	if doc.Info.ServerURL != "https://api.example/v2" || !post.BodyRequired || !put.BodyRequired || !slices.Equal(form.Required, []string{"z"}) {
		t.Errorf("got %s, %+v and %+v", doc.Info.ServerURL, *post, *put)
	}
}

// The schema under test is number 1, and those within it follow.
func TestSchemasBecomeOneDialect(t *testing.T) {
	for _, test := range []struct{ version, schema, want string }{
		{"3.0.0", `{type: integer, minimum: "1", exclusiveMinimum: true, maximum: 9223372036854775807}`, "Types:4 ExclusiveMinimum:1 Maximum:9223372036854775807"},
		{"3.1.0", `{type: [number, null], exclusiveMaximum: .5, multipleOf: 0}`, "Types:9 ExclusiveMaximum:0.5"},
		{"3.0.0", `{type: string, enum: [1, 1.10, true, 2020-01-01, no], nullable: "true"}`, `Nullable:true Types:16 Enum:["1","1.10","true","2020-01-01","no"]`},
		{"3.0.0", `{type: integer, enum: ["1", 0x10]}`, "Types:4 Enum:[1,16]"},
		{"3.0.0", `{type: array, enum: [a], maxItems: 0}`, "Types:32 ItemCount:{0 0 true}"},
		{"3.1.0", `{const: {b: 1, a: null}}`, `Enum:[{"b":1,"a":null}]`},
		{"3.0.0", `{type: date, required: true, maxLength: -1, enum: []}`, ""},
		{"3.0.0", `{properties: {z: {type: string}, a: true}, additionalProperties: false}`, "Properties:[{z 3} {a 0}] Additional:2"},
		{"3.0.0", `{additionalProperties: {}}`, "Open:true"},
		{"3.1.0", `{patternProperties: {"^(?!a)": {}}, additionalProperties: false}`, "Open:true"},
		{"3.1.0", `{not: {items: {pattern: "(?=a)"}}, if: {contains: {}}, then: false}`, ""},
		{"3.1.0", `{type: string, contentMediaType: image/png}`, "Types:16 Format:binary"},
		{"3.0.0", `{$ref: "#/components/schemas/Cat", type: string, description: Mine}`, "Description:Mine AllOf:[2]"},
		{"3.0.0", `{$ref: "#/components/schemas/Cat", type: string}`, "Name:Cat Properties:[{friend 1}]"},
		{"3.1.0", `{$ref: "#/components/schemas/Cat", required: [a]}`, "Required:[a] AllOf:[2]"},
		{"3.1.0", `{$ref: "https://ids.example/dog"}`, "Name:dog Types:64"},
		{"3.1.0", `{$ref: "#woof"}`, "Types:64"},
		{"3.0.0", `{oneOf: [{$ref: "#/components/schemas/Cat"}, {$ref: "#/components/schemas/Dog"}], discriminator: {propertyName: k, mapping: {d: Dog, x: gone.yaml}}}`,
			"OneOf:[2 3] Discriminator:k Mapping:[{d 3} {Cat 2}]"},
	} {
		doc := contractFiles{"api.yaml": fmt.Sprintf(`
openapi: %s
paths: {/a: {post: {requestBody: {content: {application/json: {schema: %s}}}}}}
components:
  schemas:
    Cat: {properties: {friend: {$ref: "#/components/schemas/Cat"}}}
    Dog: {$id: "https://ids.example/dog", $anchor: woof, type: object}`, test.version, test.schema)}.compile(t).Document
		if got := brief(*doc.Schemas[1]); got != test.want {
			t.Errorf("%s\n got %s\nwant %s", test.schema, got, test.want)
		}
	}
}

func TestWhatIsNotEnforcedIsNoted(t *testing.T) {
	result := api(`paths: {/a: {get: {parameters: [{name: a, in: query, schema: {pattern: "(a)\\1"}}]}}}`).compile(t)
	expectAll(t, result.Notes, "Text:not enforced: a pattern that Go's regexp cannot express Locations:[GET /a]")
}

func TestPatterns(t *testing.T) {
	for pattern, matching := range map[string]string{`^\u00e9[\u0041-\u{5A}]$`: "éB", `^a\sb[\s-]$`: "a\u00a0b\u3000", `^\\u\/(?<n>\d)$`: `\u/1`, `^/a/.*$`: "/a/b"} {
		if translated := translatePattern(pattern); translated == "" || !regexp.MustCompile(translated).MatchString(matching) {
			t.Errorf("%s became %q, which does not match %q", pattern, translated, matching)
		}
	}
	for _, pattern := range []string{`^(?!a)`, `a{1,2048}`, `/^a$/i`, `[^]]`, `[\uD800-\uDBFF]`, `(`} {
		if translated := translatePattern(pattern); translated != "" {
			t.Errorf("%s became %s", pattern, translated)
		}
	}
}
