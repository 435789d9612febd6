package compile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// contractFiles is files by name. api.yaml is the contract, and overlay.yaml its overlay.
type contractFiles map[string]string

func (f contractFiles) write(t *testing.T) string {
	dir := t.TempDir()
	for name, content := range f {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (f contractFiles) try(t *testing.T) (*Result, error) {
	source, err := Locate(f.write(t))
	if err != nil {
		return nil, err
	}
	return File(source)
}

func (f contractFiles) compile(t *testing.T) *Result {
	t.Helper()
	result, err := f.try(t)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (f contractFiles) refuses(t *testing.T, want string) {
	t.Helper()
	if _, err := f.try(t); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q, for\n%.300s", err, want, f)
	}
}

func api(rest string) contractFiles { return contractFiles{"api.yaml": "openapi: 3.0.3\n" + rest} }

func (f contractFiles) with(name, content string) contractFiles {
	f[name] = content
	return f
}

// expectRoutes checks the visible operations, each written as "GET /a read [[scope]]".
func expectRoutes(t *testing.T, result *Result, want ...string) {
	t.Helper()
	var got []string
	for _, op := range result.Document.Operations {
		got = append(got, fmt.Sprint(op.Route, map[bool]string{false: " read ", true: " write "}[op.Rule.Write], op.Rule.Scopes))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n  %s\nwant\n  %s\nomitted: %v", strings.Join(got, "\n  "), strings.Join(want, "\n  "), result.Omitted)
	}
}

func expectUnreachable(t *testing.T, result *Result, calls ...string) {
	t.Helper()
	for _, call := range calls {
		method, path, _ := strings.Cut(call, " ")
		if match, err := open(t, result).Match(method, path, ""); err == nil {
			t.Errorf("%s reaches %s", call, match.Operation)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const clean = "openapi: 3.0.3\ninfo: {title: Café 😀, version: 1.10}\npaths:\n  /a:\n    get: {deprecated: true, responses: {200: {description: OK}}}\n"
	const json = "{\n\t\"openapi\": \"3.0.3\", \"info\": {\"title\": \"Caf\\u00e9 \\ud83d\\ude00\", \"version\": \"1.10\"},\n" +
		`"paths": {"\/a": {"get": {"deprecated": "true", "responses": {"200": {}}}}}}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(json)
	want := contractFiles{"api.yaml": clean}.compile(t)
	if info := want.Document.Info; info.Title != "Café 😀" || info.Version != "1.10" {
		t.Errorf("got %+v", info)
	}
	for name, saved := range map[string]contractFiles{
		"BOM and CRLF":   {"api.yaml": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")},
		"markers":        {"API.YML": "---\n" + clean + "---\n"},
		"JSON":           {"api.json": "\ufeff" + json},
		"JSON as YAML":   {"api.yaml": json},
		"UTF-16":         {"api.json": utf16},
		"merge keys":     {"api.yaml": "x-base: &base {deprecated: yes, responses: 1}\n" + strings.Replace(clean, "deprecated: true", "<<: *base", 1)},
		"a repeated key": {"api.yaml": strings.Replace(clean, "{title:", "{title: Old, title:", 1)},
	} {
		if !bytes.Equal(saved.compile(t).Index, want.Index) {
			t.Errorf("%s: the index differs", name)
		}
	}
}

func TestFilesThatAreNoContract(t *testing.T) {
	aliases := "a0: &a0 [x, x]\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%d [*a%d, *a%d, *a%d, *a%d]\n", i+1, i+1, i, i, i, i)
	}
	for want, files := range map[string]contractFiles{
		"has no api.yaml":                                       {"other.yaml": ""},
		"keep one":                                              {"api.yaml": "", "api.json": ""},
		"api.yaml: the file is empty":                           {"api.yaml": "# nothing\n"},
		"api.yaml:3: not valid YAML":                            api("paths:\n\t/a: {}"),
		"api.json:3: not valid JSON at column 1":                {"api.json": "{\n\"openapi\": \"3.0.0\",\n/* a */ \"x-internal\": true}"},
		"api.yaml:2: this is not UTF-8":                         api("info: {title: Caf\xe9}"),
		"api.yaml:1: this is not an OpenAPI":                    {"api.yaml": "<html></html>"},
		"api.yaml:1: not valid YAML: remove the Markdown fence": {"api.yaml": "```yaml\nopenapi: 3.0.0\n```"},
		"api.yaml:3: not valid YAML: control":                   api("info:\n  title: a\u0001"),
		"this is an overlay":                                    {"api.yaml": "overlay: 1.0.0"},
		`openapi is "4.0.0"`:                                    {"api.yaml": "openapi: 4.0.0"},
		"api.yaml:2: a second YAML document":                    api("---\npaths: {}"),
		"api.yaml:2: paths must map":                            api("paths: [a]"),
		"has no operations":                                     api("paths: {}"),
		"none of its 1 operations":                              api("x-internal: true\npaths: {/a: {get: {}}}"),
		`api.yaml:4: "/a" is already on line`:                   api("paths:\n  /a: {get: {x-internal: true}}\n  /a: {get: {}}"),
		"inside its own anchor":                                 api("paths: &p {/a: *p}"),
		"aliases stand for more than":                           api(aliases),
		"nested more than":                                      {"api.json": `{"a":` + strings.Repeat("[", 2000) + strings.Repeat("]", 2000) + "}"},
	} {
		files.refuses(t, want)
	}
}

func TestSplitOverFiles(t *testing.T) {
	result := api(`
paths:
  /pets: {$ref: paths/pets.yaml}
  /admin: {$ref: "paths/pets.yaml", x-internal: true}
components: {schemas: {Tag: {type: string}}}`).
		with("paths/pets.yaml", `
post:
  parameters: [{$ref: "../shared%20parts.json#/limit"}]
  requestBody: {content: {application/json: {schema: {$ref: ../models/Pet.yaml}}}}
delete: {}`).
		with("shared parts.json", `{"limit": {"name": "limit", "in": "query", "schema": {"$ref": "#/Count"}}, "Count": {"type": "integer"}}`).
		with("models/Pet.yaml", `properties: {parent: {$ref: "#"}, tag: {$ref: "../api.yaml#/components/schemas/Tag"}}`).
		with("overlay.yaml", "overlay: 1.0.0\nactions: [{target: $.paths.*.delete, update: {x-internal: true}}]").
		compile(t)
	expectRoutes(t, result, "POST /pets write [[write]]")
	op, schemas := result.Document.Operations[0], result.Document.Schemas
	pet := schemas[op.Bodies[0].Schema]
	if schemas[op.Parameters[0].Schema].Types != contract.TypeInteger || pet.Name != "Pet" ||
		pet.Properties[0].Schema != op.Bodies[0].Schema || schemas[pet.Properties[1].Schema].Name != "Tag" {
		t.Errorf("got %+v and %+v", op, pet)
	}
	if len(result.Files) != 5 {
		t.Errorf("read %v", result.Files)
	}
	api("paths: {/a: {$ref: a.yaml}}").with("a.yaml", "get:\n  x-codemode-effect: reed").refuses(t, "a.yaml:2: x-codemode-effect must be")
	api("paths: {/a: {$ref: a.yaml}}").with("a.yaml", "a: b\n c: d").refuses(t, "a.yaml:2: not valid YAML")
}

func TestRemoteReferencesAreRefused(t *testing.T) {
	for _, ref := range []string{"https://schemas.example/a.json#/A", "//schemas.example/a.json", "file:///a.json"} {
		for _, paths := range []string{
			`{/a: {$ref: %q}}`,
			`{/a: {get: {parameters: [{$ref: %q}]}}}`,
			`{/a: {get: {responses: {200: {content: {application/json: {schema: {items: {$ref: %q}}}}}}}}}`,
		} {
			api("paths: "+fmt.Sprintf(paths, ref)).refuses(t, ref)
		}
	}
}

func TestBadOperationsAreLeftOutAndStillShadow(t *testing.T) {
	bad := map[string]string{
		"/a/parameter": `{get: {parameters: [{$ref: "#/nothing"}]}}`,
		"/a/circle":    `{get: {parameters: [{$ref: "#/components/parameters/P"}]}}`,
		"/a/location":  `{get: {parameters: [{name: x, in: elsewhere}]}}`,
		"/a/style":     `{get: {parameters: [{name: x, in: query, style: fancy}]}}`,
		"/a/schema":    `{get: {requestBody: {content: {application/json: {schema: {items: {$ref: missing.yaml}}}}}}}`,
		"/a/security":  `{get: {security: {oauth: [admin]}}}`,
		"/a/scopes":    `{get: {security: [{oauth: admin}]}}`,
		"/a/servers":   `{servers: [{url: "https://api.example/v2"}], get: {}}`,
		"/a/scalar":    `{get: soon}`,
		"/a/item":      `{$ref: "#/nothing"}`,
		"/a/trace":     `{trace: {}}`,
		"/a/any":       `{x-amazon-apigateway-any-method: {}}`,
		"/a/{open":     `{get: {}}`,
		"/a/..":        `{get: {}}`,
	}
	for path, item := range bad {
		result := api(fmt.Sprintf(`
servers: [{url: "https://api.example/v1"}]
paths: {"/a/{id}": {get: {}}, %q: %s}
components: {parameters: {P: {$ref: "#/components/parameters/P"}}}`, path, item)).compile(t)
		expectRoutes(t, result, "GET /a/{id} read [[read]]")
		expectUnreachable(t, result, "GET "+path)
		if len(result.Omitted) != 1 || result.Omitted[0].Intended || result.Omitted[0].Route.Path != path {
			t.Errorf("%s: omitted %v", path, result.Omitted)
		}
	}
}

func TestServers(t *testing.T) {
	for root, want := range map[string]string{
		`servers: [{url: "https://a.example/v1/"}]`:                                                         "https://a.example/v1 /v1",
		`servers: [{url: "https://{zone}.example/{v}", variables: {zone: {default: eu}, v: {default: 2}}}]`: "https://eu.example/2 /2",
		`servers: [{url: "{scheme}://a.example:{port}/v1"}]`:                                                "{scheme}://a.example:{port}/v1 /v1",
		`servers: [{url: /api/v1.2}]`:                                                                       "/api/v1.2 /api/v1.2",
		`servers: [{url: v1}]`:                                                                              "v1 /v1",
		`servers: [{url: a.example/v1}]`:                                                                    "a.example/v1 /v1",
		``:                                                                                                  " ",
	} {
		if info := api(root + "\npaths: {/a: {get: {}}}").compile(t).Document.Info; info.ServerURL+" "+info.BasePath != want {
			t.Errorf("%s gave %q and %q", root, info.ServerURL, info.BasePath)
		}
	}
	result := api(`
paths:
  /{a}/{b}: {servers: [{url: "https://a.example/v1"}], get: {}, put: {}}
  /purge: {get: {servers: [{url: "https://a.example/v1/admin"}]}}`).compile(t)
	expectRoutes(t, result, "GET /{a}/{b} read [[read]]", "PUT /{a}/{b} write [[write]]")
	expectUnreachable(t, result, "GET /admin/purge")
}

func TestChooseKeepsTheOverlay(t *testing.T) {
	dir := contractFiles{"api.json": "", "Overlay.yml": "", "example.yaml": ""}.write(t)
	in := func(name string) string { return filepath.Join(dir, name) }
	for input, want := range map[[2]string][2]string{
		{}:                         {in("api.json"), in("Overlay.yml")},
		{"", "mine.yaml"}:          {in("api.json"), "mine.yaml"},
		{in("api.json")}:           {in("api.json"), in("Overlay.yml")},
		{in("other.json")}:         {in("other.json")},
		{in("api.json"), "o.yaml"}: {in("api.json"), "o.yaml"},
	} {
		if source, err := Choose(dir, input[0], strings.Fields(input[1])); err != nil || [2]string{source.Contract, strings.Join(source.Overlays, " ")} != want {
			t.Errorf("%q gave %+v, %v", input, source, err)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add(operationSample)
	f.Add(swaggerSample)
	f.Add(`{"openapi": "3.1.0", "paths": {"/a/{b}?c": {"$ref": "#/x"}}, "x": {"get": {"security": [{"a": ["b"]}]}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		file := filepath.Join(t.TempDir(), "api.yaml")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		result, err := File(Source{Contract: file})
		if err != nil {
			return
		}
		index, err := contract.Open(string(result.Index))
		if err != nil {
			t.Fatal(err)
		}
		for id := range contract.OperationID(index.Len()) {
			op := index.Operation(id)
			for ref := range refsOf(op) {
				index.Schema(*ref)
			}
			if op.Method == "" {
				t.Fatalf("operation %d cannot be read back", id)
			}
		}
	})
}

func TestAnOperationOnAnotherHostIsKeptWithANote(t *testing.T) {
	result := api(`servers: [{url: "https://a.example/v1"}]
paths: {/files: {post: {servers: [{url: "https://uploads.example/api"}]}}}`).compile(t)
	if len(result.Document.Operations) != 1 || len(result.Notes) != 1 || !slices.Equal(result.Notes[0].Locations, []string{"POST /files"}) {
		t.Errorf("got %d operations and %+v", len(result.Document.Operations), result.Notes)
	}
}
