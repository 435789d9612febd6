package local

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/codemode-lambda/codemode/infra/dev"
	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker"
	"github.com/codemode-lambda/codemode/shared/server/lambdahttp"
)

func TestMain(m *testing.M) {
	worker.Main()
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	os.Exit(m.Run())
}

func TestEachSampleEventWorksAgainstDev(t *testing.T) {
	server, err := dev.Start(t.Context(), dev.Options{Addr: "127.0.0.1:0", Log: slog.DiscardHandler})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	dir := t.TempDir()
	if err := write(dir, Dev{Key: server.Key}, project.Clone); err != nil {
		t.Fatal(err)
	}
	base, _ := url.Parse(server.BaseURL)
	function := lambda.NewHandler(lambdahttp.Function(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(base) }}))

	expected := map[string]struct {
		text  string
		times int
	}{
		"tools.json":   {`"inputSchema"`, 2},
		"search.json":  {`"text":"GET /batches`, 1},
		"execute.json": {`completed_at`, 10},
		"direct.json":  {`"status":"failed"`, 2},
	}
	events, _ := filepath.Glob(filepath.Join(dir, "events", "*"))
	if len(events) != len(expected) {
		t.Fatalf("the events are %v", events)
	}
	for _, name := range events {
		event := read[json.RawMessage](t, name, json.Unmarshal)
		var answer struct {
			StatusCode int
			Body       string
		}
		payload, err := function.Invoke(t.Context(), event)
		if err == nil {
			err = json.Unmarshal(payload, &answer)
		}
		want := expected[filepath.Base(name)]
		if err != nil || answer.StatusCode != http.StatusOK || strings.Count(answer.Body, want.text) != want.times {
			t.Errorf("%s: got %s, %v", filepath.Base(name), payload, err)
		}
	}
}
