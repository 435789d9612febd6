package compile_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
	"github.com/codemode-lambda/codemode/shared/contract/compile/compiletest"
)

func compileText(t testing.TB, text string) (*compile.Result, error) {
	file := filepath.Join(t.TempDir(), "api.yaml")
	if err := os.WriteFile(file, []byte("openapi: 3.0.3\ninfo: {title: t, version: '1'}\n"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	return compile.File(compile.Source{Contract: file})
}

// each compiles a contract and gives a line for each visible operation, or "!" and the error.
func each(t *testing.T, text string, line func(*contract.Operation) string) string {
	result, err := compileText(t, text)
	if err != nil {
		return "!" + err.Error()
	}
	var lines []string
	for _, op := range result.Document.Operations {
		lines = append(lines, line(op))
	}
	return strings.Join(lines, "; ")
}

func expectEach(t *testing.T, line func(*contract.Operation) string, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		got := each(t, text, line)
		if refusal, refused := strings.CutPrefix(want, "!"); got != want && (!refused || !strings.HasPrefix(got, "!") || !strings.Contains(got, refusal)) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestApproval(t *testing.T) {
	const yes, no = "x-codemode-approval: true", "x-codemode-approval: false"
	expectEach(t, func(op *contract.Operation) string { return fmt.Sprint(op.Method, " ", op.Rule.Approval) }, map[string]string{
		yes + "\npaths: {/a: {get: {}, post: {}, put: {" + no + "}}, /b: {" + no + ", post: {}, put: {" + yes + "}}}": "GET false; POST true; PUT false; POST false; PUT true",
		"paths: {'/a/{id}': {put: {}}, '/A/{name}#x': {put: {" + yes + "}}}":                                          "PUT true; PUT true",
		"paths: {/a: {get: {x-codemode-effect: write, " + yes + "}, head: {}}}":                                       "GET true; HEAD true",
		"paths: {/a: {x-codemode-approval: always, post: {" + yes + "}}}":                                             "!must be true or false",
		"paths: {/a: {post: {x-codemode-approvals: true}}}":                                                           "!did you mean x-codemode-approval",
	})
	result, err := compileText(t, "paths: {'/a/{id}': {post: {}}, /a/purge: {post: {"+yes+"}}}")
	if err != nil {
		t.Fatal(err)
	}
	index, _ := contract.Open(string(result.Index))
	for _, path := range []string{"/a/PURGE", "/a/purge.json", "/a/purge;x", "/a/%2570urge"} {
		if match, err := index.Match("POST", path, ""); err == nil {
			t.Errorf("%s reaches %s without approval", path, match.Operation)
		}
	}
}

func TestPagingRules(t *testing.T) {
	on := func(rule string) string {
		return "paths: {/a: {get: {parameters: [{name: p, in: query}, {name: h, in: query, x-internal: true}], x-codemode-paging: " + rule + "}}}"
	}
	line := func(op *contract.Operation) string { return fmt.Sprint(op.Paging) }
	shown := func(p contract.Paging) string { return fmt.Sprint(p) }
	expectEach(t, line, map[string]string{
		on("false"):       shown(contract.Paging{Kind: contract.NotPaged}),
		on("{url: Link}"): shown(contract.Paging{Kind: contract.PagedByURL, Next: "link"}),
		on("{items: '', parameter: p, page: 1, total: header.X-Total}"):                                                          shown(contract.Paging{Kind: contract.PagedByPage, Parameter: "p", FirstPage: 1, Total: "header.X-Total"}),
		on("{items: a.b, parameter: p, id: id, more: has_more}"):                                                                 shown(contract.Paging{Kind: contract.PagedByID, Items: "a.b", Parameter: "p", Next: "id", More: "has_more"}),
		"paths: {/a: {post: {x-codemode-effect: read, requestBody: {}, x-codemode-paging: {parameter: body.at, offset: true}}}}": shown(contract.Paging{Kind: contract.PagedByOffset, Parameter: "at", InBody: true}),
		on("true"):                                              "!must be false, or an object",
		on("{parameter: p}"):                                    "!exactly one of",
		on("{parameter: p, cursor: c, page: 1}"):                "!exactly one of",
		on("{cursor: c}"):                                       "!needs parameter",
		on("{parameter: p, page: 2}"):                           "!0 or 1",
		on("{parameter: p, cursor: true}"):                      "!cursor must be a name",
		on("{parameter: p, curser: c}"):                         "!did you mean cursor",
		on("{parameter: q, cursor: c}"):                         "!no query parameter q",
		on("{parameter: h, cursor: c}"):                         "!h is x-internal",
		on("{parameter: body.p, cursor: c}"):                    "!takes no body",
		"paths: {/a: {post: {x-codemode-paging: {url: next}}}}": "!only a read",
	})
}

func TestSegments(t *testing.T) {
	pattern := func(p string) string {
		return "paths: {'/v1/{name}': {get: {parameters: [{name: name, in: path, schema: {type: string, pattern: '" + p + "'}}]}}}"
	}
	expectEach(t, func(op *contract.Operation) string { return op.MarkedPath() }, map[string]string{
		pattern(`shelves/[^/]+`):                      "/v1/{name=shelves/*}",
		pattern(`^(projects|folders)/[^/]+/keys/.+$`): "/v1/{name=*/*/keys/**}",
		pattern(`^users/[^/]+$|^teams/[^/]+$`):        "/v1/{name=*/*}",
		pattern(`^[\w.-]+\/[\w.-]+$`):                 "/v1/{name=*/*}",
		pattern(`^[^/]+$`):                            "/v1/{name}",
		pattern(`^[a-z/]+$`):                          "/v1/{name}",
		pattern(`^a(/b)?$`):                           "/v1/{name}",
		pattern(`^a|b/c$`):                            "/v1/{name}",
		pattern(`^https://.+`):                        "/v1/{name}",
		"paths: {'/v1/{name=a/*}': {get: {}}, '/v1/{name=b/*/c/**}:x': {get: {}}, '/v1/{name=c/*}': {get: {x-internal: true}}}": "/v1/{name=a/*}; /v1/{name=b/*/c/**}:x",
	})
}

func TestEncodedSlashesAreInherited(t *testing.T) {
	const yes, no = "x-codemode-encoded-slashes: true", "x-codemode-encoded-slashes: false"
	expectEach(t, func(op *contract.Operation) string { return fmt.Sprint(op.Parameters[0].EncodedSlashes) }, map[string]string{
		yes + "\npaths: {'/a/{p}': {get: {}, put: {" + no + "}, post: {parameters: [{name: p, in: path, " + no + "}]}}}": "true; false; false",
		"paths: {'/a/{p}': {get: {parameters: [{$ref: '#/components/parameters/p', " + yes + "}]}, put: {parameters: [{$ref: '#/components/parameters/p'}]}}}\n" +
			"components: {parameters: {p: {name: p, in: path}}}": "true; false",
		"paths: {'/a/{p}': {get: {parameters: [{name: p, in: path, schema: {" + yes + "}}]}}}": "!does not apply here",
	})
}

func TestWhatIsHiddenWhole(t *testing.T) {
	const anyRoute = "x-amazon-apigateway-any-method"
	expectEach(t, func(op *contract.Operation) string { return op.String() }, map[string]string{
		"tags: [{name: ops, x-internal: true}, {name: db, parent: ops}]\npaths: {/a: {get: {tags: [a, ops]}, put: {tags: [db]}, post: {tags: [ops], x-internal: false}}}": "POST /a",
		"paths: {'/a/{id}': {get: {parameters: [{name: id, in: path, x-internal: true}]}, put: {}}}":                                                                      "PUT /a/{id}",
		"paths: {/a: {get: {}, put: {requestBody: {content: {application/json: {schema: {x-internal: true}}}}}}}":                                                         "GET /a",
		"paths: {/a: {get: {parameters: [{name: p, in: query, x-intenal: true}]}}}":                                                                                       "!did you mean x-internal",
		"paths: {/a: {get: {}}}\ncomponents: {schemas: {A: {properties: {b: {x-internal: maybe}}}}}":                                                                      "!must be true or false",
		"paths: {/a: {get: {}}}\ncomponents: {schemas: {A: {properties: {b: {x_internal: true}}}}}":                                                                       "!did you mean x-internal",

		"paths: {/a: {get: {}}, '/{proxy+}': {x-internal: false, " + anyRoute + ": {}}}":                                           "GET /a",
		"paths: {'/{proxy+}': {" + anyRoute + ": {}}}":                                                                             "!put x-internal: false on its",
		"paths: {'/a/{proxy+}': {get: {x-internal: true}, " + anyRoute + ": {x-internal: false}}}":                                 "POST /a/{proxy+}; PUT /a/{proxy+}; PATCH /a/{proxy+}; DELETE /a/{proxy+}",
		"paths: {/$default: {" + anyRoute + ": {x-internal: false}}}":                                                              "GET /{proxy+}; POST /{proxy+}; PUT /{proxy+}; PATCH /{proxy+}; DELETE /{proxy+}",
		"paths: {/a: {" + anyRoute + ": {x-internal: false, x-codemode-effect: read}}}":                                            "!cannot hold for every method",
		"x-codemode-workspace: {parameter: [owner, org]}\npaths: {'/r/{owner}': {get: {}}, '/o/{org}': {get: {}}, /me: {get: {}}}": "GET /r/{owner}; GET /o/{org}",
		"x-codemode-workspace: {parameter: [owner, team]}\npaths: {'/r/{owner}': {get: {}}}":                                       "!the parameter team, which no operation has",
	})
}

func TestAHiddenResponseFieldLeavesOnlyItsName(t *testing.T) {
	result, err := compileText(t, "paths: {/a: {get: {responses: {'200': {content: {application/json: {schema: {properties: {salary: {x-internal: true, description: monthly}}}}}}}}}}")
	if err != nil || !result.Document.Operations[0].HidesOutput || strings.Contains(string(result.Index), "monthly") {
		t.Errorf("got %v, %v", result.Notes, err)
	}
}

func BenchmarkManySchemas(b *testing.B) {
	const count = 40_000
	var text strings.Builder
	text.WriteString("paths: {/a: {post: {requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/S0'}}}}}}}\ncomponents:\n schemas:\n")
	for i := range count {
		fmt.Fprintf(&text, "  S%d: {properties: {next: {$ref: '#/components/schemas/S%d'}}}\n", i, (i+1)%count)
	}
	for b.Loop() {
		if _, err := compileText(b, text.String()); err != nil {
			b.Fatal(err)
		}
	}
}

func TestPastedYAML(t *testing.T) {
	if _, err := compileText(t, "paths:\n  /a:\n    get:\n      summary:\u00a0a\n      tags: [b]\n"); err == nil || !strings.Contains(err.Error(), ":6: not valid YAML: it has a no-break space") {
		t.Errorf("a no-break space gave %v", err)
	}
	if _, err := compiletest.Index("```yaml\nopenapi: 3.0.3\n```\n"); err == nil || !strings.Contains(err.Error(), "remove the Markdown fence") {
		t.Errorf("a fence gave %v", err)
	}
}

func TestAnExportOfAPIGateway(t *testing.T) {
	index, err := compiletest.Index(`
openapi: 3.0.1
info: {title: pets, version: "2027-01-01T00:00:00Z"}
servers: [{url: "https://abc.execute-api.us-east-1.amazonaws.com/{basePath}", variables: {basePath: {default: /prod}}}]
x-codemode-validate: false
paths:
  /admin: {get: {x-internal: true}}
  /{proxy+}:
    x-amazon-apigateway-any-method:
      x-internal: false
      parameters: [{name: proxy, in: path, required: true, schema: {type: string}}]
      x-amazon-apigateway-integration: {type: aws_proxy}`)
	if err != nil {
		t.Fatal(err)
	}
	path, _ := index.MakeRelative("https://abc.execute-api.us-east-1.amazonaws.com/prod/pets/1")
	if match, err := index.Match("DELETE", path, ""); err != nil || match.Path != "/pets/1" || !match.Operation.Rule.Write || !match.Operation.Unvalidated {
		t.Errorf("%s gave %+v, %v", path, match, err)
	}
	if match, err := index.Match("POST", "/Admin", ""); err == nil {
		t.Errorf("a hidden route is reached through %s", match.Operation)
	}
}

func TestAParameterThatAnOverlayRemovesIsHidden(t *testing.T) {
	dir := t.TempDir()
	source := compile.Source{Contract: filepath.Join(dir, "api.yaml"), Overlays: []string{filepath.Join(dir, "overlay.yaml")}}
	err := errors.Join(
		os.WriteFile(source.Contract, []byte("openapi: 3.0.3\npaths: {/a: {get: {parameters: [{name: as, in: query}, {name: q, in: query}]}}}"), 0o600),
		os.WriteFile(source.Overlays[0], []byte(`{overlay: 1.0.0, actions: [{target: "$.paths['/a'].get.parameters[0]", remove: true}]}`), 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	result, err := compile.File(source)
	if err != nil {
		t.Fatal(err)
	}
	if hidden := result.Document.Operations[0].HiddenParameters; fmt.Sprint(hidden) != "[as]" {
		t.Errorf("hidden are %v", hidden)
	}
}
