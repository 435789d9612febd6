package local

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/shared/config"
)

type function struct {
	Metadata struct {
		BuildMethod string `yaml:"BuildMethod"`
		ContextPath string `yaml:"ContextPath"`
	} `yaml:"Metadata"`
	Properties properties `yaml:"Properties"`
}

type properties struct {
	CodeURI     string `yaml:"CodeUri"`
	Runtime     string `yaml:"Runtime"`
	Handler     string `yaml:"Handler"`
	MemorySize  string `yaml:"MemorySize"`
	Environment struct {
		Variables map[string]yaml.Node `yaml:"Variables"`
	} `yaml:"Environment"`
}

type samTemplate struct {
	Globals    map[string]properties `yaml:"Globals"`
	Parameters map[string]struct {
		Default string `yaml:"Default"`
	} `yaml:"Parameters"`
	Resources map[string]function `yaml:"Resources"`
}

func read[T any](t *testing.T, name string, unmarshal func([]byte, any) error) (decoded T) {
	t.Helper()
	content, err := os.ReadFile(name)
	if err == nil {
		err = unmarshal(content, &decoded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

func written(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	dev := Dev{DynamoDBURL: "http://172.17.0.1:8788", Table: "codemode", S3URL: "http://172.17.0.1:8790", Bucket: "runs", APIs: []API{{URL: `http://172.17.0.1:8789/a"b`}}, Key: "the-key"}
	if err := write(dir, dev, project.Clone); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestTheLocalFunctionIsBuiltAndRunAsTheDeployedOne(t *testing.T) {
	main := read[samTemplate](t, "../../template.yaml", yaml.Unmarshal)
	deployed, globals := main.Resources["McpFunction"], main.Globals["Function"]
	local := read[samTemplate](t, filepath.Join(written(t), "template.yaml"), yaml.Unmarshal).Resources["LocalFunction"]
	for what, pair := range map[string][2]string{
		"Runtime":     {local.Properties.Runtime, globals.Runtime},
		"Handler":     {local.Properties.Handler, globals.Handler},
		"MemorySize":  {local.Properties.MemorySize, main.Parameters["MemorySize"].Default},
		"BuildMethod": {local.Metadata.BuildMethod, deployed.Metadata.BuildMethod},
		"ContextPath": {filepath.Join(Dir, local.Metadata.ContextPath), deployed.Metadata.ContextPath},
		"CodeUri":     {filepath.Join(Dir, local.Properties.CodeURI), deployed.Properties.CodeURI},
	} {
		if pair[0] != pair[1] || pair[0] == "" {
			t.Errorf("%s is %q locally and %q when deployed", what, pair[0], pair[1])
		}
	}
	for name := range deployed.Properties.Environment.Variables {
		if _, passed := local.Properties.Environment.Variables[name]; !passed && strings.HasPrefix(name, config.Prefix) {
			t.Errorf("the local function cannot be given %s", name)
		}
	}
}

func TestTheFunctionAcceptsTheEnvironmentThatItIsGiven(t *testing.T) {
	dir := written(t)
	declared := read[samTemplate](t, filepath.Join(dir, "template.yaml"), yaml.Unmarshal).Resources["LocalFunction"].Properties.Environment
	values := read[map[string]map[string]string](t, filepath.Join(dir, "env.json"), json.Unmarshal)["LocalFunction"]
	// Only env.json outranks the shell, which may name this machine's own certificates.
	deployed := read[samTemplate](t, "../../template.yaml", yaml.Unmarshal).Resources["McpFunction"].Properties.Environment
	if want := deployed.Variables["SSL_CERT_DIR"].Value; values["SSL_CERT_DIR"] != want || want == "" {
		t.Errorf("certificates are in %q locally and in %q when deployed", values["SSL_CERT_DIR"], want)
	}
	environ := []string{"AWS_SAM_LOCAL=true"}
	for name := range declared.Variables {
		environ = append(environ, name+"="+values[name])
		delete(values, name)
	}
	if len(values) > 0 {
		t.Errorf("sam local would drop %v", values)
	}
	settings, err := config.Load(environ)
	if err != nil || settings.APIURL != `http://172.17.0.1:8789/a"b` || settings.Table != "codemode" || settings.Bucket != "runs" || !settings.DirectAPI {
		t.Errorf("got %+v, %v", settings, err)
	}
}

func TestARelayKeepsWhatIsSignedAndEndsWithClose(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "http://", r.Host, r.RequestURI)
	}))
	defer api.Close()
	ports := &forwarder{bridge: net.IPv4(127, 0, 0, 1)}
	base, err := ports.open(api.URL + "/v1")
	if err != nil || base == api.URL+"/v1" {
		t.Fatalf("got %s, %v", base, err)
	}
	address := base + "/a%2Fb?x=2&x=1&y=a%20b"
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if seen, _ := io.ReadAll(response.Body); string(seen) != address {
		t.Errorf("the API saw %s for %s", seen, address)
	}
	ports.close()
	if response, err := http.Get(address); err == nil {
		response.Body.Close()
		t.Error("the relay still answers")
	}
}

func TestDockerDesktopNeedsOnlyAnotherNameForLoopback(t *testing.T) {
	for address, want := range map[string]string{
		"http://127.0.0.1:8789/v1":   "http://host.docker.internal:8789/v1",
		"http://localhost/v1":        "http://host.docker.internal/v1",
		"https://api.example.com/v1": "https://api.example.com/v1",
	} {
		if got, err := new(forwarder).open(address); got != want || err != nil {
			t.Errorf("%s: got %s, %v", address, got, err)
		}
	}
}

func TestAwayFromTheCheckoutItSaysSo(t *testing.T) {
	if _, err := Start(t.TempDir(), Dev{}); err == nil || !strings.Contains(err.Error(), "checkout") {
		t.Errorf("got %v", err)
	}
}
