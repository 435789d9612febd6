package project

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/codemode-lambda/codemode/shared/contract/compile"
)

const lockedContract = `
openapi: 3.0.3
info: {title: Users, version: "1"}
x-codemode-workspace: header
paths:
  /users:
    post:
      summary: Create a user
      x-codemode-approval: true
      x-codemode-scopes: [users, admin]
      parameters: [{name: sudo, in: query, schema: {type: string}, x-internal: true}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}
      responses: {"200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/User"}}}}}}
  /status: {get: {x-codemode-shared: true, x-codemode-validate: false, responses: {}}}
components:
  schemas:
    User:
      properties:
        manager: {$ref: "#/components/schemas/User"}
        account: {properties: {name: {type: string}, "a,b": {type: string, x-internal: true}}}
        role: {type: string, x-internal: true}
`

func compileProject(t *testing.T, options Options) *Build {
	t.Helper()
	return must(must(Load(options)).Compile(CompileOptions{}))
}

func TestALineHasWhatDecidesAccess(t *testing.T) {
	enterProject(t, "codemode.yaml", "apis: {hr: {contract: users.yaml}}", "users.yaml", lockedContract)
	want := []string{
		"hr GET /status  read scopes=hr:read unvalidated workspace=shared",
		`hr POST /users  write scopes=hr:admin+hr:users approval workspace=header hidden-inputs="body.account.a,b",body.role,sudo hidden-outputs="200.account.a,b",200.manager.role,200.role`,
	}
	if diff := cmp.Diff(want, compileProject(t, Options{}).lockLines()); diff != "" {
		t.Error(diff)
	}
}

func TestWhichChangesDifferFromTheLock(t *testing.T) {
	for _, c := range []struct {
		old, replacement string
		differs          bool
	}{
		{"Create a user", "Add a user", false},
		{"[users, admin]", "[admin, users]", false},
		{"name: {type: string}", "name: {type: string}, age: {type: integer}", false},
		{"[users, admin]", "[users]", true},
		{"approval: true", "approval: false", true},
		{"x-codemode-approval: true", "x-codemode-effect: read", true},
		{"schema: {type: string}, x-internal: true", "schema: {type: string}", true},
		{"role: {type: string, x-internal: true}", "role: {type: string}", true},
		{"x-codemode-shared: true, ", "", true},
		{"/status: {get: {", "/status: {get: {x-internal: true, ", true},
	} {
		enterProject(t, "openapi/api.yaml", lockedContract)
		must(compileProject(t, Options{}).WriteLock())
		// as git checks it out on Windows, and an editor saves it there
		writeFiles(t, LockName, "\ufeff"+strings.ReplaceAll(string(must(os.ReadFile(LockName))), "\n", "\r\n"),
			"openapi/api.yaml", strings.Replace(lockedContract, c.old, c.replacement, 1))
		for _, options := range []Options{{}, {Source: compile.Source{Contract: "./openapi/api.yaml"}}} {
			if err := compileProject(t, options).CheckLock(); (err != nil) != c.differs {
				t.Errorf("%+v: got %v", c, err)
			}
		}
		if err := compileProject(t, Options{Source: compile.Source{Contract: "a.yaml"}}).CheckLock(); err != nil {
			t.Errorf("another contract was compared with the lock: %v", err)
		}
	}
}
