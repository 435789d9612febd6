package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite the answers in the transcripts")

// A transcript holds pairs of files: a client's headers and message, then the server's status and answer.
func TestTranscripts(t *testing.T) {
	s, _ := startShop(t, nil)
	names, err := filepath.Glob("testdata/transcripts/*.txtar")
	check(t, err)
	if len(names) != 4 {
		t.Errorf("the revisions with a transcript are %v", names)
	}
	for _, name := range names {
		transcript, err := txtar.ParseFile(name)
		check(t, err)
		for i := 0; i < len(transcript.Files); i += 2 {
			header := []string{"Accept", "application/json, text/event-stream"}
			var message string
			for line := range strings.Lines(string(transcript.Files[i].Data)) {
				if name, value, _ := strings.Cut(strings.TrimSpace(line), ": "); strings.HasPrefix(name, "Mcp-") {
					header = append(header, name, value)
				} else {
					message += line
				}
			}
			got := s.send(t, s.Key, http.MethodPost, "/mcp/code", message, header...)
			answer := bytes.NewBufferString(strings.TrimSpace(fmt.Sprint(got.status, " ", got.header.Get("Content-Type"))) + "\n")
			if json.Indent(answer, []byte(strings.TrimSpace(got.body)+"\n"), "", "  ") != nil {
				answer.WriteString(strings.TrimRight(got.body, "\n"))
			}
			golden := &transcript.Files[i+1]
			if diff := cmp.Diff(strings.TrimSpace(string(golden.Data)), strings.TrimSpace(answer.String())); diff != "" && !*update {
				t.Errorf("%s, %s (-want +got; -update accepts it):\n%s", name, transcript.Files[i].Name, diff)
			}
			golden.Data = answer.Bytes()
		}
		if *update {
			check(t, os.WriteFile(name, txtar.Format(transcript), 0o644))
		}
	}
}

func TestABatchCannotMultiplyTheLimits(t *testing.T) {
	s, api := startShop(t, nil)
	batch := func(size int) reply {
		messages := make([]string, size)
		for id := range messages {
			messages[id] = fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"execute","arguments":{"code":"request({path: '/currencies'})"}}}`, id)
		}
		return s.send(t, s.Key, http.MethodPost, "/mcp/code", " ["+strings.Join(messages, ",")+"]")
	}
	if got := batch(10); strings.Count(got.body, "was not run") != 9 || len(api.drainRequests()) != 1 {
		t.Errorf("got %+v", got)
	}
	if got := batch(11); got.status != http.StatusBadRequest || len(api.drainRequests()) != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestOrigins(t *testing.T) {
	const app, ping = "https://app.example", `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	s, _ := startShop(t, nil, "ALLOWED_ORIGINS="+app)
	for _, c := range []struct {
		key, method, target, origin string
		status                      int
	}{
		{s.Key, http.MethodPost, "/mcp/code", app, 200},
		{"", http.MethodPost, "/mcp/code", app, 401},
		{"", http.MethodOptions, "/mcp/code/readonly", app, 204},
		{s.Key, http.MethodGet, "/mcp/code", app, 405},
		{s.Key, http.MethodPost, "/mcp/code", app + ".evil.example", 403},
		{s.Key, http.MethodPost, "/mcp/code", "null", 403},
		{"", http.MethodOptions, "/v1/currencies", "https://other.example", 403},
	} {
		got := s.send(t, c.key, c.method, c.target, ping, "Origin", c.origin, "Access-Control-Request-Method", "POST")
		if allowed := got.header.Get("Access-Control-Allow-Origin"); got.status != c.status || (allowed == app) != (c.status != 403) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestTheToolListIsSmallAndStatesTheLimitsInForce(t *testing.T) {
	title, _ := json.Marshal(strings.Repeat(`<é&"`, 500))
	file := writeTemp(t, "api.yaml", strings.Replace(readFile(t, "testdata/shop.yaml"), "title: Shop", "title: "+string(title), 1))
	s := startSite(t, file, "MAX_REQUESTS=12345", "MAX_RESULT_BYTES=1000001")
	for route, hint := range map[string]string{"/mcp/code": `"destructiveHint":true`, "/mcp/code/readonly": `"destructiveHint":false`} {
		got := s.send(t, s.Key, http.MethodPost, route, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).body
		if len(got) >= 3000 || !strings.Contains(got, "12345 requests") || !strings.Contains(got, hint) {
			t.Errorf("%s: %d bytes: %s", route, len(got), got)
		}
	}
}
