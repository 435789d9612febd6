package compile

import (
	"bytes"
	"testing"
)

func TestScopes(t *testing.T) {
	expectRoutes(t, api(`
security: [{key: []}, {adminKey: []}]
paths:
  /plain: {get: {}, head: {}, query: {}, post: {}, additionalOperations: {COPY: {}}}
  /effect: {get: {x-codemode-effect: write}, post: {x-codemode-effect: read}}
  /named: {get: {security: [{oauth: [a, b]}, {key: []}, {}, {oauth: [c], other: [d]}, {oauth: [b, a, e]}]}}
  /public: {get: {security: []}, post: {security: []}, head: {security: [{}]}}
  /admin: {get: {security: [{adminKey: []}]}, put: {security: [{adminKey: [], key: []}]}, post: {security: [{adminKey: }, {mtls: []}]}}
  /instead: {x-codemode-scopes: [p], get: {security: [{oauth: [a]}]}, put: {x-codemode-scopes: [q, r]}, head: {x-codemode-scopes: []}}`).compile(t),
		"GET /plain read [[read]]", "HEAD /plain read [[read]]", "QUERY /plain read [[read]]", "POST /plain write [[write]]", "COPY /plain write [[write]]",
		"GET /effect write [[write]]", "POST /effect read [[read]]",
		"GET /named read [[a b] [c d]]",
		"GET /public read []", "POST /public write [[write]]", "HEAD /public read [[read]]",
		"GET /admin read [[read adminKey]]", "PUT /admin write [[write adminKey]]", "POST /admin write [[write adminKey] [write mtls]]",
		"GET /instead read [[p]]", "PUT /instead write [[q r]]", "HEAD /instead read []")
}

func TestUsualSchemeWithoutRootSecurity(t *testing.T) {
	const admin, key = "{security: [{admin: []}]}", "{security: [{key: []}]}"
	expectRoutes(t, api("paths: {/a: {get: "+admin+"}, /b: {get: "+key+"}, /c: {x-internal: true, get: "+key+"}}").compile(t),
		"GET /a read [[read admin]]", "GET /b read [[read]]")
	expectRoutes(t, api("paths: {/a: {get: "+admin+"}, /b: {get: "+key+"}}").compile(t),
		"GET /a read [[read admin]]", "GET /b read [[read key]]")
	expectRoutes(t, api("security: []\npaths: {/a: {get: "+admin+"}, /b: {get: {}, put: {}}}").compile(t),
		"GET /a read [[read admin]]", "GET /b read [[read]]", "PUT /b write [[write]]")
}

func TestInternal(t *testing.T) {
	result := api(`
x-internal: "true"
tags: [{name: ZzhiddenGroup}, {name: Open}]
paths:
  /a/{id}: {x-internal: false, get: {tags: [Open]}, put: {x-internal: yes}}
  /a/all: {get: {}}
  /f/{path+}: {get: {x-internal: false}}
  /f/keys/{rest}: {get: {parameters: [{name: rest, in: path, x-multi-segment: true}, {in: nowhere}]}}
  /b:
    post:
      operationId: ZzhiddenName
      tags: [ZzhiddenGroup]
      security: [{oauth: [ZzhiddenScope]}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ZzhiddenSchema"}}}}
      responses: {200: {$ref: "https://elsewhere.example/a"}}
components: {schemas: {ZzhiddenSchema: {properties: {ZzhiddenField: {}}}}}`).compile(t)
	expectRoutes(t, result, "GET /a/{id} read [[read]]", "GET /f/{path+} read [[read]]")
	expectUnreachable(t, result, "PUT /a/1", "GET /a/all", "GET /a/ALL", "GET /f/keys/a/b", "POST /b")
	if bytes.Contains(bytes.ToLower(result.Index), []byte("zzhidden")) {
		t.Error("the index has a hidden operation's words")
	}
}

func TestDeclarationsFailClosed(t *testing.T) {
	for operation, want := range map[string]string{
		"x-codemode-scope: [a]":      "api.yaml:5: x-codemode-scope is not known: did you mean x-codemode-scopes?",
		"X-Codemode-Scopes: [a]":     "did you mean x-codemode-scopes?",
		"x-codmode-effect: write":    "did you mean x-codemode-effect?",
		"codemode-scopes: [a]":       "did you mean x-codemode-scopes?",
		"x-codemode: {scopes: [a]}":  "the extensions are",
		"x-codemode-scopes: a":       "must be a list of scopes",
		"x-codemode-scopes:":         "must be a list of scopes",
		`x-codemode-scopes: ["a b"]`: "must be a list of scopes",
		"x-codemode-effect: Write!":  "must be read or write",
		"x-codemode-shared: maybe":   "must be true or false",
		"x-codemode-validate: 0":     "must be true or false",
		"x-codemode-workspace: head": "it belongs on the root",
		"x-internal: [a]":            "must be true or false",
		"x-internal:":                "must be true or false",
		"x-Internal: true":           "did you mean x-internal?",
		"x-interal: true":            "did you mean x-internal?",
		"Security: [{a: [b]}]":       "did you mean security?",

		"parameters: [{name: a, in: query, x-codemode-scopes: [a]}]": "it belongs on a path or an operation",
		"responses: {x-codemode-effect: write}":                      "it belongs on an operation",
		"x-internal: true\n      x-internal: false":                  "is already on line 5",
	} {
		api("paths:\n  /a:\n    get:\n      "+operation).refuses(t, want)
	}
	for root, want := range map[string]string{
		"x-codemode-workspace: Header":                 "must be header or",
		"x-codemode-workspace: {param: org}":           "must be header or",
		"x-codemode-workspace: {parameter: org}":       "which no operation has",
		"x-codemode-aliases: [a]":                      "must map words",
		"x-codemode-scopes: [a]":                       "it belongs on a path",
		"info: {x-codemode-workspace: header}":         "it belongs on the root",
		"security: {oauth: [a]}":                       "security must be a list",
		"x-ms-paths: {/b: {security: [{a: [b]}]}}":     "security belongs on each operation",
		"x-ms-paths: {/b: {x-codemode-effect: write}}": "it belongs on an operation",
	} {
		api(root+"\npaths: {/a: {get: {}}}").refuses(t, want)
	}
	api(`paths: {/a: {get: {x-external: true, x-interval: 5, x-code-samples: [], responses: {200: {headers: {X-Codemode-Run: {}}}}}}}`).compile(t)
}

func TestWorkspaceParameter(t *testing.T) {
	result := api(`
x-codemode-workspace: {parameter: org}
paths:
  /orgs/{org}: {get: {}}
  /orgs/mine: {get: {}}
  /by-query: {get: {parameters: [{name: org, in: query}]}}
  /by-header: {get: {parameters: [{name: Org, in: header}]}}
  /by-cookie: {get: {parameters: [{name: org, in: cookie}]}}
  /stray: {get: {parameters: [{name: org, in: path}]}}
  /plans: {get: {x-codemode-shared: true}, post: {}}
  /joined/{org}-{id}: {get: {}}
  /twin/{org}/{id}: {get: {}}
  /twin/{id}/{org}: {get: {}}`).compile(t)
	expectRoutes(t, result, "GET /orgs/{org} read [[read]]", "GET /by-query read [[read]]", "GET /by-header read [[read]]", "GET /plans read [[read]]")
	expectUnreachable(t, result, "GET /orgs/mine")
}

func TestTwinsShareTheStrictestRule(t *testing.T) {
	result := api(`
paths:
  /a/{id}: {get: {security: [{o: [a]}, {o: [b]}]}}
  /a/{name}#reset: {get: {security: [{o: [c]}], x-codemode-effect: write}}
  /b: {get: {security: []}, put: {}}
  /B/: {get: {x-codemode-scopes: [d]}}
  /b#secret: {put: {x-internal: true}}`).compile(t)
	expectRoutes(t, result, "GET /a/{id} write [[a c] [b c]]", "GET /a/{name} write [[a c] [b c]]", "GET /b read [[d]]", "GET /B/ read [[d]]")
	expectUnreachable(t, result, "PUT /b")
}

const overlaid = `
x-get: &get {summary: Same, deprecated: "no"}
paths:
  /a/{id}: {get: *get, delete: {}}
  /a/all: {get: {}}
  /b: {get: *get}`

func TestOverlay(t *testing.T) {
	result := api(overlaid).with("overlay.yaml", "\ufeff"+`
overlay: 1.0.0
actions:
  - {target: "$.paths['/a/all']", remove: "true"}
  - {target: "$.paths./b.get", update: {x-codemode-scopes: [b], parameters: [{name: n, in: query, schema: {enum: [1], default: a}}]}}
  - {target: "$.paths['/b'].get.parameters[?@.name == 'n']", update: {schema: {default: 1}}}
  - {target: "$.paths.*.delete", update: {x-internal: true}}
  - {target: $, update: {x-codemode-aliases: {PR: pull request}}}`).compile(t)
	expectRoutes(t, result, "GET /a/{id} read [[read]]", "GET /b read [[b]]")
	expectUnreachable(t, result, "GET /a/all", "DELETE /a/1")
	doc := result.Document
	if got := doc.Schemas[doc.Operations[1].Parameters[0].Schema].Default.String(); got != "1" || len(doc.Info.Aliases) != 1 {
		t.Errorf("got the default %s and the aliases %v", got, doc.Info.Aliases)
	}
}

func TestOverlayOnReferencedPaths(t *testing.T) {
	const shared = `
paths: {/a: {$ref: "#/components/pathItems/P"}, /b: {$ref: "#/components/pathItems/P"}}
components: {pathItems: {P: {get: {}, put: {}}}}`
	const onTarget, onPath = "\n- {target: $.components.pathItems.P.put, update: {x-internal: true}}", "\n- {target: \"$.paths['/b'].get\", remove: true}"
	overlay := func(actions string) contractFiles {
		return api(shared).with("overlay.yaml", "overlay: 1.1.0\nactions:"+actions)
	}
	expectRoutes(t, overlay(onTarget).compile(t), "GET /a read [[read]]", "GET /b read [[read]]")
	expectRoutes(t, overlay(onPath).compile(t), "GET /a read [[read]]", "PUT /a write [[write]]", "PUT /b write [[write]]")
	overlay(onTarget+onPath).refuses(t, "target only one")
}

func TestOverlayFailsClosed(t *testing.T) {
	for action, want := range map[string]string{
		`{target: "$.paths['/c']", update: {x-internal: true}}`:      "overlay.yaml:3: target $.paths['/c'] matches nothing",
		`{target: "$.paths[", remove: true}`:                         "is not a JSONPath",
		`{target: "$.paths['/b']", updates: {x-internal: true}}`:     `no field "updates"`,
		`{target: "$.paths['/b']", update: {}, x-internal: true}`:    `no field "x-internal"`,
		`{target: "$.paths['/b']"}`:                                  "needs a target, and one of",
		`{target: "$.paths['/b']", update: [a]}`:                     "target is object",
		`{target: "$.paths['/b']", update: {x-codemode-scope: [a]}}`: "with its overlay: x-codemode-scope is not known",
		`{target: $.paths, update: {x-internal: true}}`:              "x-internal does not apply here",
	} {
		api(overlaid).with("overlay.yaml", "overlay: 1.0.0\nactions:\n  - "+action).refuses(t, want)
	}
	api(overlaid).with("overlay.yaml", "x-internal: true").refuses(t, "not an OpenAPI Overlay")
	api(overlaid).with("overlay.yaml", "overlay: 1.0.0\nactions: []\nx-codemode-workspace: header").refuses(t, "overlay.yaml:3: x-codemode-workspace")
}
