package project

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/contract/compile"
)

const itemsContract = `{openapi: 3.0.3, info: {title: Items, version: "1"}, paths: {/items: {get: {responses: {}}}}}`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// enterProject makes a temporary directory the current one, and writes a.yaml, b.yaml, and pairs of a path and its content there.
func enterProject(t *testing.T, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	writeFiles(t, append([]string{"a.yaml", itemsContract, "b.yaml", itemsContract}, files...)...)
}

func writeFiles(t *testing.T, files ...string) {
	t.Helper()
	for i := 0; i < len(files); i += 2 {
		if err := os.MkdirAll(filepath.Dir(files[i]), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(files[i], []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPathsStartAtTheDirectoryOfTheFile(t *testing.T) {
	enterProject(t, "openapi/Codemode.YML", "\ufeffapis:\r\n  orders: {contract: ../a.yaml, overlays: [one.yaml, '..\\b.yaml']}\r\n"+
		"  billing-v2:\r\n    contract: ../b.yaml\r\n    description: >\r\n      Invoices\r\n      and refunds\r\nrules: []\r\n", "openapi/one.yaml", "")
	want := []API{
		{Name: "orders", Source: compile.Source{Contract: "a.yaml", Overlays: []string{filepath.Join("openapi", "one.yaml"), "b.yaml"}}},
		{Name: "billing-v2", Description: "Invoices and refunds", Source: compile.Source{Contract: "b.yaml"}},
	}
	if diff := cmp.Diff(want, must(Load(Options{})).APIs); diff != "" {
		t.Error(diff)
	}
}

func TestEachMistakeHasItsLineAndItsFix(t *testing.T) {
	schema := must(jsonschema.NewCompiler().Compile("codemode.schema.json"))
	for _, c := range []struct {
		config, want  string
		schemaAccepts bool
	}{
		{"api:\n  a: {contract: a.yaml}", `:1: the file has the unknown key "api"; did you mean apis?`, false},
		{"apis:\n  a:\n    contarct: a.yaml", `:3: apis.a has the unknown key "contarct"; did you mean contract?`, false},
		{"apis:\n  a:\n    contract: a.yaml\n    overlay: b.yaml", `:4: apis.a has the unknown key "overlay"; did you mean overlays?`, false},
		{"apis:\n  a:\n    contract: a.yaml\n    url: https://a.example", `:4: apis.a has the unknown key "url"; remove it, or correct its indentation`, false},
		{"apis:\n  a:\n    contract: a.yaml\n    overlays: b.yaml", ":4: apis.a.overlays must be a list, such as [", false},
		{"apis:\n  a: a.yaml", ":2: apis.a must be a mapping, such as {contract:", false},
		{"apis:\n  a: {description: A}", ":2: apis.a has no contract; add contract:", false},
		{"apis:\n  a: {contract: [a.yaml, b.yaml]}", ":2: apis.a.contract must be the path of one file", false},
		{"apis: [a.yaml]", ":1: apis must map each API's name to its contract", false},
		{"apis: {}", ":1: apis must map each API's name to its contract", false},
		{"apis:\n  my api: {contract: a.yaml}", `:2: "my api" is not a valid name for an API; use`, false},
		{"apis:\n  a: {contract: a.yaml, description: " + strings.Repeat("é", 201) + "}", ":2: apis.a.description has 201 characters; shorten it to 200", false},
		{"apis:\n  a:\n    contract: c.yaml", `:3: apis.a.contract is "c.yaml", which cannot be read`, true},
		{"apis:\n  a: {contract: .}", `:2: apis.a.contract is ".", which is a directory`, true},
		{"apis:\n  a: {contract: 'https://a.example/a.yaml'}", ":2: apis.a.contract is a URL; save the file", true},
		{"apis:\n  MCP: {contract: a.yaml}", ":2: the name MCP is reserved; choose another", true},
		{"apis:\n  a-b: {contract: a.yaml}\n  A_b: {contract: b.yaml}", ":3: the names A_b and a-b (line 2) differ only in", true},
		{"rules: []", ":1: apis is missing", true},
	} {
		t.Run(c.want, func(t *testing.T) {
			enterProject(t, "codemode.yaml", c.config)
			if _, err := Load(Options{}); err == nil || !strings.HasPrefix(err.Error(), "codemode.yaml"+c.want) || strings.Contains(err.Error(), "\n") {
				t.Errorf("got %v", err)
			}
			var document any
			if err := yaml.Unmarshal([]byte(c.config), &document); err != nil {
				t.Fatal(err)
			}
			if err := schema.Validate(document); (err == nil) != c.schemaAccepts {
				t.Errorf("the schema gave %v", err)
			}
		})
	}
}

func TestTheSchemaHasTheKeysThatAreRead(t *testing.T) {
	var schema struct {
		Properties map[string]struct {
			API struct {
				Properties map[string]any `json:"properties"`
			} `json:"additionalProperties"`
		} `json:"properties"`
	}
	if err := json.Unmarshal(must(os.ReadFile("codemode.schema.json")), &schema); err != nil {
		t.Fatal(err)
	}
	got, want := slices.Sorted(maps.Keys(schema.Properties)), slices.Sorted(slices.Values(topLevelKeys))
	got, want = append(got, slices.Sorted(maps.Keys(schema.Properties["apis"].API.Properties))...), append(want, slices.Sorted(slices.Values(apiKeys))...)
	if !slices.Equal(got, want) {
		t.Errorf("the schema has %v, and the reader %v", got, want)
	}
}

func TestWhichProjectIsLoaded(t *testing.T) {
	const named = "apis: {a: {contract: a.yaml}}"
	const rules = "\nrules: [{name: no-deletes, operations: ['DELETE *'], effect: deny}]"
	for _, c := range []struct {
		files   []string
		options Options
		want    string
	}{
		{nil, Options{}, ErrNoContract.Error()},
		{[]string{"openapi/api.yaml", ""}, Options{}, " openapi/api.yaml"},
		{[]string{"openapi/api.yaml", "", "codemode.yaml", "rules: []"}, Options{}, " openapi/api.yaml"},
		{[]string{"openapi/api.yaml", "", "codemode.yaml", named}, Options{}, "a a.yaml"},
		{[]string{"other.yaml", named}, Options{Config: "other.yaml"}, "a a.yaml"},
		{[]string{"codemode.yaml", named}, Options{Source: compile.Source{Contract: "b.yaml"}}, " b.yaml"},
		{[]string{"codemode.yaml", named + rules}, Options{Source: compile.Source{Contract: "b.yaml"}}, "codemode.yaml has rules"},
		{[]string{"codemode.yaml", named + rules}, Options{Source: compile.Source{Contract: "b.yaml"}, IsReportOnly: true}, " b.yaml"},
		{[]string{"codemode.yaml", named}, Options{Source: compile.Source{Overlays: []string{"b.yaml"}}}, "codemode.yaml names the contracts"},
		{[]string{"codemode.yaml", named, "openapi/codemode.yaml", named}, Options{}, "both codemode.yaml and openapi/codemode.yaml exist"},
	} {
		enterProject(t, c.files...)
		p, err := Load(c.options)
		got := fmt.Sprint(err)
		if err == nil {
			got = p.APIs[0].Name + " " + p.APIs[0].Source.Contract
		}
		if !strings.HasPrefix(filepath.ToSlash(got), c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
