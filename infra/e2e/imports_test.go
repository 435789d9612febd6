package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/codemode-lambda/codemode/"

// mayImport lists, for each folder of shared/, the others that its packages may import. Imports only run down.
var mayImport = map[string]string{
	"app":      "server execute approval storage auth search gate sandbox audit bundle config dynamo",
	"bundle":   "policy contract",
	"policy":   "access contract value text",
	"server":   "bundle execute approval auth search gate sandbox audit errcode access contract config dynamo value text tracing",
	"execute":  "approval run journal plan storage pagination policy gate sandbox audit errcode access contract config dynamo value text",
	"approval": "plan policy storage audit access config dynamo text",
	"run":      "journal plan policy sandbox errcode text",
	"journal":  "plan sandbox errcode value",
	"plan":     "policy contract value text",
	"storage":  "dynamo value",
	"auth":     "access config dynamo text",
	"search":   "pagination access contract value text",
	"gate":     "bundle policy audit errcode access contract config dynamo value text tracing",
	"sandbox":  "pagination/paginator errcode value text",
	"audit":    "access errcode tracing",
	"errcode":  "",
	"access":   "contract",
	"contract": "value text",
	"config":   "text",
	"dynamo":   "",
	"value":    "",
	"text":     "",
	"tracing":  "",
	// The worker links only the paginator, which does no I/O.
	"pagination": "contract value text",
	// The compiler builds search's tables into the index.
	"contract/compile": "search",
}

func goList(t *testing.T, arguments ...string) string {
	t.Helper()
	out, err := exec.Command("go", append([]string{"list"}, arguments...)...).Output()
	check(t, err)
	return strings.ReplaceAll(string(out), module, "")
}

func within(path, directory string) bool { return strings.HasPrefix(path+"/", "shared/"+directory+"/") }

func TestImportsRunDown(t *testing.T) {
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"shared/...")) {
		paths := strings.Fields(line)
		var allowed []string
		for directory, others := range mayImport {
			if within(paths[0], directory) {
				allowed = append(append(allowed, directory), strings.Fields(others)...)
			}
		}
		if allowed == nil {
			t.Errorf("%s has no place in the tree", paths[0])
		}
		for _, imported := range paths[1:] {
			top, _, _ := strings.Cut(imported, "/")
			ours := slices.Contains([]string{"shared", "infra", "functions", "openapi"}, top)
			if ours && !slices.ContainsFunc(allowed, func(directory string) bool { return within(imported, directory) }) {
				t.Errorf("%s must not import %s", paths[0], imported)
			}
			if strings.Contains(imported, "/goja") && !within(paths[0], "sandbox/worker") || strings.Contains(imported, "/aws/") && within(paths[0], "sandbox") {
				t.Errorf("%s must not import %s", paths[0], imported)
			}
		}
	}
}

func TestTheFunctionLinksNoCompilerAndNoEmbeddedStore(t *testing.T) {
	for path := range strings.FieldsSeq(goList(t, "-deps", module+"functions/mcp")) {
		if within(path, "contract/compile") || strings.HasPrefix(path, "cel.dev/") || strings.HasPrefix(path, "infra/") || strings.Contains(path, "minidyn") || strings.Contains(path, "gofakes3") || strings.Contains(path, "kin-openapi") {
			t.Errorf("the function links %s", path)
		}
	}
}
