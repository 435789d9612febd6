package template

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/shared/config"
)

type samTemplate struct {
	Parameters map[string]struct {
		Default string `yaml:"Default"`
	} `yaml:"Parameters"`
	Resources map[string]struct {
		Properties struct {
			Environment struct {
				Variables map[string]yaml.Node `yaml:"Variables"`
			} `yaml:"Environment"`
		} `yaml:"Properties"`
	} `yaml:"Resources"`
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("../../" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// parameterIn finds the parameter that a variable's value refers to, at any depth.
func (s samTemplate) parameterIn(node *yaml.Node) string {
	if _, declared := s.Parameters[node.Value]; declared && node.Tag == "!Ref" {
		return node.Value
	}
	for _, child := range node.Content {
		if name := s.parameterIn(child); name != "" {
			return name
		}
	}
	return ""
}

// tableRows gives the cells of each row that starts with a name in backticks, by that name.
func tableRows(page string) map[string][]string {
	rows := map[string][]string{}
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, "| `") {
			cells := strings.Split(line, "|")[1:]
			for i, cell := range cells {
				cells[i] = strings.Trim(cell, " `")
			}
			rows[cells[0]] = cells[1:]
		}
	}
	return rows
}

func TestTheSettingsTheTemplateAndTheirPageAgree(t *testing.T) {
	var template samTemplate
	if err := yaml.Unmarshal([]byte(readFile(t, "template.yaml")), &template); err != nil {
		t.Fatal(err)
	}
	variables := template.Resources["McpFunction"].Properties.Environment.Variables
	settings, _, _ := strings.Cut(readFile(t, "docs/settings.md"), "## The command line")
	rows := tableRows(settings)

	// Each row is a variable, its parameter and its default, or else a parameter alone and its default.
	want, others := map[string][]string{}, maps.Clone(template.Parameters)
	for _, field := range config.Fields[config.Settings]() {
		name := config.Prefix + field.Tag.Get("env")
		value, set := variables[name]
		parameter := template.parameterIn(&value)
		isSecret := field.Name == "APISecret" || field.Name == "ApprovalWebhookURL"
		if set == isSecret || (parameter == "") != (isSecret || slices.Contains([]string{"Table", "Bucket"}, field.Name)) {
			t.Errorf("%s: set by the template: %v, from the parameter %q", name, set, parameter)
		}
		if parameter != "" && !strings.EqualFold(parameter, field.Name) {
			t.Errorf("%s comes from the parameter %s", name, parameter)
		}
		want[name] = []string{parameter, field.Tag.Get("envDefault")}
		delete(variables, name)
		delete(others, parameter)
	}
	for name, parameter := range others {
		want[name] = []string{parameter.Default}
	}
	for name := range variables {
		if strings.HasPrefix(name, config.Prefix) {
			t.Errorf("the template sets %s, which is not a setting", name)
		}
	}
	for name, cells := range rows {
		rows[name] = cells[:min(len(cells), len(want[name]))]
	}
	if diff := cmp.Diff(want, rows); diff != "" {
		t.Errorf("docs/settings.md (-want +got):\n%s", diff)
	}
}
