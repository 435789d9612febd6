package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/shared/bundle"
)

const checkedContract = `
openapi: 3.1.0
info: {title: "Shop\e[2J", version: 2}
servers: [{url: "https://shop.example/v2"}]
x-codemode-workspace: {parameter: org}
paths:
  /orgs/{org}/orders:
    get: {tags: [Orders], parameters: [{name: q, in: query, schema: {pattern: "(?!a)"}}]}
    post: {tags: [Orders], security: [{oauth: [orders, pay]}, {oauth: [admin]}], x-codemode-approval: true}
    delete: {parameters: [{$ref: "#/gone"}]}
  /plans:
    put: {x-codemode-shared: true}
    post: {}
`

const checkedReport = `Shop [2J 2 (OpenAPI 3.1.0, from openapi/api.yaml)
Agents get 3 operations: 1 read, 2 writes.
Base path: /v2
Workspaces: the parameter org must equal the caller's workspace. The API must confine other ids to it.

Orders: 1 read, 1 write
  GET /orgs/{org}/orders   read   needs read
  POST /orgs/{org}/orders  write  needs orders + pay or admin

plans: 0 reads, 1 write
  PUT /plans  write  needs write

Scopes
  admin   0 reads, 1 write
  orders  0 reads, 1 write
  pay     0 reads, 1 write
  read    1 read, 0 writes
  write   0 reads, 1 write

Writes shared between workspaces
  PUT /plans  write  needs write

Writes that need a person's approval
  POST /orgs/{org}/orders  write  needs orders + pay or admin

Hidden: 1
  POST /plans  it has no parameter org, and is not x-codemode-shared

Left out: 1
  DELETE /orgs/{org}/orders  $ref "#/gone" names nothing

Needs care
  not enforced: a pattern that Go's regexp cannot express
    GET /orgs/{org}/orders

Writes with no declared body: 1
  A body is refused. Declare a requestBody, or let any body and query through with x-codemode-validate: false.
    POST /orgs/{org}/orders: it posts to a collection

check --all lists every case, and check --suggest prints an overlay to review.
`

// inProjectWith moves the test to a folder whose openapi/api.yaml is the contract.
func inProjectWith(t *testing.T, text string) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir(project.ContractDirectory, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(project.ContractDirectory, "api.yaml"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func outputOf(command *cobra.Command, args ...string) (string, error) {
	var out strings.Builder
	command.SetOut(&out)
	command.SetErr(new(strings.Builder))
	command.SetArgs(append([]string{}, args...))
	err := command.Execute()
	return out.String(), err
}

func TestCheck(t *testing.T) {
	inProjectWith(t, checkedContract)
	report, err := outputOf(checkCommand())
	if diff := cmp.Diff(checkedReport, report); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	if _, err := outputOf(checkCommand(), "--overlay", "absent.yaml"); err == nil || !strings.Contains(err.Error(), "absent.yaml") {
		t.Errorf("a missing overlay gave %v", err)
	}
}

func TestIndexIsKeptWhenCompilingFails(t *testing.T) {
	inProjectWith(t, checkedContract)
	if err := os.MkdirAll(project.Clone.FunctionDirectory, 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := outputOf(indexCommand()); err != nil {
		t.Fatal(err)
	}
	if _, err := outputOf(indexCommand(), "absent.yaml"); err == nil {
		t.Error("a missing contract was compiled")
	}
	data, _ := os.ReadFile(filepath.Join(project.Clone.FunctionDirectory, "index.bin"))
	if apis, err := bundle.Open(string(data)); err != nil || apis.OperationCount() != 3 {
		t.Errorf("the index that was written gives %v", err)
	}
}

func TestCheckOutsideAProjectSaysWhatToDo(t *testing.T) {
	t.Chdir(t.TempDir())
	if _, err := outputOf(checkCommand()); err == nil || !strings.Contains(err.Error(), "name your contract, as in `codemode check api.yaml`") {
		t.Errorf("got %v", err)
	}
}

func TestSuggestionsCanGoStraightIntoTheOverlay(t *testing.T) {
	inProjectWith(t, checkedContract)
	file, err := os.Create(filepath.Join(project.ContractDirectory, "overlay.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	command := checkCommand()
	command.SetOut(file)
	command.SetArgs([]string{"--suggest"})
	if err := command.Execute(); err != nil {
		t.Fatal(err)
	}
	if report, err := outputOf(checkCommand()); err != nil || strings.Contains(report, "no declared body") || !strings.Contains(report, "Not validated") {
		t.Errorf("%v\n%s", err, report)
	}
}

func TestCheckIsShortOnALargeContract(t *testing.T) {
	large := "openapi: 3.1.0\npaths:\n"
	for i := range 500 {
		large += fmt.Sprintf("  /g%d/{path}: {get: {}}\n", i)
	}
	inProjectWith(t, large)
	report, err := outputOf(checkCommand())
	if err != nil || strings.Count(report, "\n") > 40 || !strings.Contains(report, `GET /g0/{path}: {path} is named for "path" (and 499 more like it)`) {
		t.Errorf("%v\n%s", err, report)
	}
	if report, _ := outputOf(checkCommand(), "--all"); strings.Count(report, "is named for") != 500 {
		t.Errorf("--all gave\n%s", report)
	}
}
