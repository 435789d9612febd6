package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/infra/client"
)

// doMainJob searches the example API, and runs a program on it.
func doMainJob(t *testing.T, a agent) {
	t.Helper()
	if found := a.search(client.Query{Query: "list completed batches"}); !strings.HasPrefix(found, "GET /batches ") {
		t.Errorf("search found\n%s", found)
	}
	var batches []map[string]string
	check(t, json.Unmarshal([]byte(a.result(readFile(t, "testdata/ten_batches.js"))), &batches))
	if len(batches) != 10 {
		t.Fatalf("got %d batches", len(batches))
	}
	for _, batch := range batches {
		if len(batch) != 3 || batch["id"] == "" || batch["name"] == "" || batch["completed_at"] == "" {
			t.Errorf("got %v", batch)
		}
	}
}

func TestMainJobOnDev(t *testing.T) {
	s := startSite(t, "")
	doMainJob(t, s.agent(t, s.Key))
}

func toolCall(tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
}

func TestBadInputGetsAClearErrorAndTheNextCallWorks(t *testing.T) {
	s := startSite(t, "")
	a := s.agent(t, s.Key)
	program := func(code string) string { return toolCall("execute", fmt.Sprintf(`{"code":%q}`, code)) }
	for _, c := range []struct {
		key, target, body string
		status            int
		message           string
	}{
		{s.Key, "/mcp/code", `{"jsonrpc":`, 400, `"code":-32700`},
		{s.Key, "/mcp/code", `{"id":7,"method":"ping"}`, 400, `"id":7,"error":{"code":-32600`},
		{s.Key, "/mcp/code", `{"jsonrpc":"2.0","id":7,"method":"nothing"}`, 200, `"code":-32601`},
		{s.Key, "/mcp/code", strings.Repeat(" ", 6<<20+1), 413, "too large"},
		{"", "/mcp/code", program("return 1"), 401, "Authorization: Bearer"},
		{s.Key + "x", "/mcp/code", program("return 1"), 401, "key"},
		{s.Key, "/mcp", program("return 1"), 404, "/mcp/code"},
		{s.Key, "/mcp/code", toolCall("nothing", "{}"), 200, "unknown tool"},
		{s.Key, "/mcp/code", toolCall("execute", `{"program":"1"}`), 200, "execute({code, preview?, again?})"},
		{s.Key, "/mcp/code", toolCall("execute", `{"code":1}`), 200, "must be a string"},
		{s.Key, "/mcp/code", toolCall("search", `{"limit":-1}`), 200, "1 to 20"},
		{s.Key, "/mcp/code", program("const = 1"), 200, "syntax_error"},
		{s.Key, "/mcp/code", program("await request({path: '/batchs'})"), 200, "nearest: GET /batches"},
		{s.Key, "/mcp/code", program("await request({path: '/batches', params: {}})"), 200, "use query"},
		{s.Key, "/mcp/code", program("await request({path: '/batches', query: 5})"), 200, "query must be an object"},
		{s.Key, "/mcp/code", program("await request({path: 'GET /batches'})"), 200, "the method apart from the path"},
		{s.Key, "/mcp/code", program("await request('/batches')"), 200, "invalid_request"},
		{s.Key, "/mcp/code", program("await request({path: 'https://elsewhere.example/batches'})"), 200, "invalid_request"},
	} {
		if got := s.send(t, c.key, http.MethodPost, c.target, c.body); got.status != c.status || !strings.Contains(got.body, c.message) {
			t.Errorf("%.100s: got %d %s", c.body, got.status, got.body)
		}
		if got := a.result("return 1"); got != "1" {
			t.Errorf("then got %s", got)
		}
	}
}

func TestConcurrentCallersGetTheirOwnAnswers(t *testing.T) {
	s, _ := startShop(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%q", r.Header.Get("X-Codemode-Workspace"))
	})
	var callers sync.WaitGroup
	for i := range 8 {
		name := fmt.Sprint("shop", i%4)
		a := s.agent(t, s.key(t, name, "*"))
		callers.Go(func() {
			for range 10 {
				answer, err := a.Execute(t.Context(), "return request({path: '/currencies'})")
				if want := `{"requests":1,"result":"` + name + `"}`; err != nil || answer.Text != want {
					t.Errorf("got %s, %v; want %s", answer.Text, err, want)
				}
			}
		})
	}
	callers.Wait()
}

// waitUntil waits for something that another goroutine or process brings about.
func waitUntil(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("gave up waiting for ", what)
		}
	}
}

func TestAQueryChoosesItsOperationHoweverItIsGiven(t *testing.T) {
	api := startRecorder(t, nil)
	s := startSite(t, writeTemp(t, "jobs.yaml", "{openapi: 3.1.0, info: {title: T, version: '1'}, paths: {'/jobs?state=done': {get: {}}}}"), "API_URL="+api.url)
	a := s.agent(t, s.Key)
	for _, options := range []string{"path: '/jobs?state=done'", "path: '/jobs', query: {state: 'done'}", "path: '/jobs', query: 'state=done'"} {
		o := a.run("await request({" + options + "})")
		if seen := api.drainRequests(); len(seen) != 1 || seen[0].Line != "GET /v1/jobs?state=done" {
			t.Errorf("%s: sent %v, and answered %s", options, seen, o.text)
		}
	}
}

func TestDevReloadsAChangedContract(t *testing.T) {
	contract, shop := filepath.Join(t.TempDir(), "api.yaml"), readFile(t, "testdata/shop.yaml")
	save := func(text string) {
		check(t, os.WriteFile(contract+".new", []byte(text), 0o600))
		check(t, os.Rename(contract+".new", contract))
	}
	save(shop)
	s := startSite(t, contract)
	a := s.agent(t, s.Key)

	save("paths: [")
	waitUntil(t, "the complaint", func() bool { return strings.Contains(s.log.String(), "the last one stays") })
	if o := a.run("await request({path: '/currencies'})"); !strings.Contains(o.text, "--api-url") {
		t.Errorf("got %s", o.text)
	}
	save(strings.Replace(shop, "/currencies", "/coins", 1))
	waitUntil(t, "the reload", func() bool { return strings.Contains(a.search(client.Query{Query: "currencies"}), "GET /coins") })

	const hideCoins = "{overlay: 1.0.0, info: {title: T, version: '1'}, actions: [{target: \"$.paths['/coins']\", update: {x-internal: true}}]}"
	check(t, os.WriteFile(filepath.Join(filepath.Dir(contract), "overlay.yaml"), []byte(hideCoins), 0o600))
	waitUntil(t, "the new overlay", func() bool { return !strings.Contains(a.search(client.Query{Query: "currencies"}), "GET /coins") })
}
