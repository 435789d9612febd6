package compile

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
)

func TestOverlaysApplyInOrder(t *testing.T) {
	dir := api("paths:\n  /{name}: {get: {}}\n  /a: {get: {}}\n  /b: {get: {}}").
		with("first.yaml", "overlay: 1.0.0\nactions: [{target: $.paths./a, remove: true}, {target: $.paths, update: {/c: {get: {}}, /d: {get: {}}}}]").
		with("second.yaml", "overlay: 1.0.0\nactions: [{target: $.paths./b, update: {x-internal: true}}, {target: $.paths./c, remove: true}]").write(t)
	result, err := File(Source{Contract: filepath.Join(dir, "api.yaml"), Overlays: []string{filepath.Join(dir, "first.yaml"), filepath.Join(dir, "second.yaml")}})
	if err != nil {
		t.Fatal(err)
	}
	expectRoutes(t, result, "GET /{name} read [[read]]", "GET /d read [[read]]")
	expectUnreachable(t, result, "GET /a", "GET /b", "GET /c")
}

func TestExtensionsAroundAReferencedOperationStopTheBuild(t *testing.T) {
	const otherPaths = "\npaths: {/a: {post: {tags: [admin]}}}"
	for _, paths := range []string{
		`paths: {/a: {$ref: "other.yaml#/paths/~1a"}}`,
		`paths: {/a: {post: {$ref: "other.yaml#/paths/~1a/post"}}}`,
		`paths: {$ref: "other.yaml#/paths"}`,
		`paths: {/a: {$ref: relay.yaml}}`,
	} {
		build := func(own, other string) contractFiles {
			return api(own+"\n"+paths).with("other.yaml", other+otherPaths).with("relay.yaml", `$ref: "other.yaml#/paths/~1a"`)
		}
		for _, extension := range []string{"x-internal: true", "x-codemode-approval: true", "x-codemode-workspace: header", "x-codemode-approvl: true", "x-internl: true", "tags: [{name: admin, x-internal: true}]"} {
			build("", extension).refuses(t, "other.yaml:1: ")
		}
		build("x-codemode-approval: false", "x-codemode-approval: true").refuses(t, "would be dropped")
		expectRoutes(t, build("", "x-internal: false").compile(t), "POST /a write [[write]]")
		if !build("x-codemode-approval: yes", "x-codemode-approval: true").compile(t).Document.Operations[0].Rule.Approval {
			t.Errorf("%s: the repeated x-codemode-approval has no effect", paths)
		}
	}
	api(`paths: {/a: {get: {$ref: "item.yaml#/get"}}}`).with("item.yaml", "x-codemode-scopes: [admin]\nget: {}").refuses(t, "item.yaml:1: x-codemode-scopes")
	api(`paths: {/a: {$ref: "other.yaml#/paths/~1a"}}`).with("other.yaml", "x-internal: true"+otherPaths).
		with("overlay.yaml", "overlay: 1.0.0\nactions: [{target: $.paths.*.post, update: {summary: Changed}}]").refuses(t, "would be dropped")
}

func TestSecurityAroundAReferencedOperationStopsTheBuild(t *testing.T) {
	const paths, security = "\npaths: {/a: {$ref: 'other.yaml#/paths/~1a'}}", "security: [{oauth: [admin]}]"
	other := security + "\npaths: {/a: {get: {}}}"
	api(paths).with("other.yaml", other).refuses(t, "other.yaml:1: security is outside")
	api("security: [{oauth: [user]}]"+paths).with("other.yaml", other).refuses(t, "other.yaml:1: security is outside")
	expectRoutes(t, api(security+paths).with("other.yaml", other).compile(t), "GET /a read [[admin]]")
	expectRoutes(t, api(paths).with("other.yaml", security+"\npaths: {/a: {get: {security: [{oauth: [user]}]}}}").compile(t), "GET /a read [[user]]")
	expectRoutes(t, api(paths).with("other.yaml", other).
		with("overlay.yaml", "overlay: 1.0.0\nactions: [{target: $.paths.*.get, update: {"+security+"}}]").compile(t), "GET /a read [[admin]]")
}

func TestOverlayTargetsInReferencedFiles(t *testing.T) {
	const operation = "\n  /%s: {get: {parameters: [%s], responses: {200: {description: OK, content: {application/json: {schema: {$ref: '%s'}}}}}}}"
	build := func(action string) contractFiles {
		return api("components: {schemas: {Own: {properties: {salary: {type: integer}}}, Employee: {$ref: employee.yaml}}}\npaths:"+
			fmt.Sprintf(operation, "a", "{name: debug, in: query}", "#/components/schemas/Own")+fmt.Sprintf(operation, "b", "{$ref: debug.yaml}", "employee.yaml")).
			with("employee.yaml", "properties: {salary: {type: integer}, manager: {$ref: employee.yaml}, team: {$ref: 'team.yaml#/Team'}}").
			with("team.yaml", "Team: {properties: {salary: {type: integer}, members: {items: {$ref: employee.yaml}}}}").
			with("debug.yaml", "{name: debug, in: query}").with("overlay.yaml", "overlay: 1.0.0\nactions: [{"+action+"}]")
	}
	for _, action := range []string{"target: $..salary, update: {x-internal: true}", "target: $..properties.salary, remove: true", `target: "$..[?@~ == 'salary']", update: {x-internal: true}`} {
		for _, schema := range build(action).compile(t).Document.Schemas {
			if slices.ContainsFunc(schema.Properties, func(p contract.Property) bool { return p.Name == "salary" }) {
				t.Errorf("%s: a schema still has salary", action)
			}
		}
	}
	for _, change := range []string{"update: {x-internal: true}", "remove: true"} {
		for _, op := range build(`target: "$.paths.*.*.parameters[?@.name == 'debug']", ` + change).compile(t).Document.Operations {
			if len(op.Parameters) > 0 || strings.Join(op.HiddenParameters, ",") != "debug" {
				t.Errorf("%s: %s has the parameters %v, and hides %q", change, op.Route, op.Parameters, op.HiddenParameters)
			}
		}
	}
	build("target: $.components.schemas.*.properties.salary, update: {x-internal: true}").refuses(t, `also matches inside $ref "employee.yaml"`)
	build("target: $.components.schemas.*, update: {description: Changed}").compile(t)
}
