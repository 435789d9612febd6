package template

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/shared/config"
)

func TestTheClonesTemplateIsCurrent(t *testing.T) {
	p, err := project.Load(project.Options{Root: "../.."})
	if err == nil {
		err = Check(p)
	}
	if err != nil {
		t.Error(err)
	}
}

func parseTemplate[T any](t *testing.T, text string) (parsed T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func renderFor(root string, apiNames ...string) (string, error) {
	p := &project.Project{Root: root}
	for _, name := range apiNames {
		p.APIs = append(p.APIs, project.API{Name: name})
	}
	return render(p, "")
}

// CloudFormation refuses a value for a parameter that has gone, and replaces a resource whose logical ID or key has changed.
func TestAStackOf020UpgradesWithItsParametersAndItsTable(t *testing.T) {
	type stack struct {
		Parameters map[string]map[string]any `yaml:"Parameters"`
		Resources  map[string]struct {
			Type       string `yaml:"Type"`
			Properties struct {
				KeySchema []map[string]string `yaml:"KeySchema"`
				TableName string              `yaml:"TableName"`
			} `yaml:"Properties"`
		} `yaml:"Resources"`
		Outputs map[string]yaml.Node `yaml:"Outputs"`
	}
	rendered, err := renderFor("../..", "")
	if err != nil {
		t.Fatal(err)
	}
	old, current := parseTemplate[stack](t, readFile(t, "infra/template/testdata/0.2.0.yaml")), parseTemplate[stack](t, rendered)
	for name, parameter := range current.Parameters {
		delete(parameter, "Description")
		delete(parameter, "ConstraintDescription")
		if _, hasDefault := parameter["Default"]; !hasDefault {
			t.Errorf("the parameter %s has no default", name)
		}
	}
	for name, parameter := range old.Parameters {
		if diff := cmp.Diff(parameter, current.Parameters[name]); diff != "" {
			t.Errorf("the parameter %s (-0.2.0 +now):\n%s", name, diff)
		}
	}
	for name, resource := range old.Resources {
		if now := current.Resources[name]; now.Type != resource.Type || name == "Table" && !cmp.Equal(now, resource) {
			t.Errorf("the resource %s was %+v, and is %+v", name, resource, now)
		}
	}
	for name := range old.Outputs {
		if _, exists := current.Outputs[name]; !exists {
			t.Errorf("the output %s has gone", name)
		}
	}
}

func TestEachSettingOfANamedAPIHasItsParameter(t *testing.T) {
	rendered, err := renderFor(t.TempDir(), "billing-v2", "true")
	if err != nil {
		t.Fatal(err)
	}
	parsed := parseTemplate[samTemplate](t, rendered)
	for _, field := range config.Fields[config.API]() {
		variable := parsed.Resources["McpFunction"].Properties.Environment.Variables["CODEMODE_BILLING_V2_"+field.Tag.Get("env")]
		if parameter := parsed.parameterIn(&variable); strings.EqualFold(parameter, "BillingV2"+field.Name) == (field.Name == "APISecret") {
			t.Errorf("%s comes from the parameter %q", field.Name, parameter)
		}
	}
}

func TestOnlyTheCloneWithoutNamesHasTheExample(t *testing.T) {
	for _, c := range []struct {
		root, apiName string
		want          bool
	}{{"../..", "", true}, {"../..", "orders", false}, {t.TempDir(), "", false}} {
		if rendered, err := renderFor(c.root, c.apiName); err != nil || strings.Contains(rendered, "Example") != c.want {
			t.Errorf("%+v: got %v\n%s", c, err, rendered)
		}
	}
}

func TestTooManyAPIsForCloudFormationAreRefused(t *testing.T) {
	var names []string
	for i := range 25 {
		names = append(names, fmt.Sprint("api", i))
	}
	if _, err := renderFor(t.TempDir(), names[:15]...); err != nil {
		t.Error(err)
	}
	if _, err := renderFor(t.TempDir(), names...); err == nil || !strings.Contains(err.Error(), "CloudFormation allows 200") {
		t.Errorf("got %v", err)
	}
}
