package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/shared/execute"
)

func TestSnapshotsAndUndoKeepToEachWritesAPI(t *testing.T) {
	contract := writeTemp(t, "item.yaml", `{openapi: 3.0.3, info: {title: Item, version: "1"}, paths: {"/items/{id}": {
		parameters: [{name: id, in: path, required: true, schema: {type: string}}],
		get: {responses: {}}, patch: {requestBody: {content: {application/json: {schema: {type: object, properties: {status: {type: string}}}}}}, responses: {}}}}}`)
	items := map[string]*atomic.Value{"orders": {}, "billing": {}}
	var settings []string
	for name, item := range items {
		item.Store(`{"status":"of ` + name + `"}`)
		api := startRecorder(t, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); len(body) > 0 {
				item.Store(string(body))
			}
			fmt.Fprint(w, item.Load())
		})
		settings = append(settings, strings.ToUpper(name)+"_API_URL="+api.url)
	}
	s := startProject(t, writeTemp(t, "codemode.yaml", fmt.Sprintf("apis: {orders: {contract: %q}, billing: {contract: %[1]q}}", contract)), settings...)
	a := s.agent(t, s.Key)
	checkItems := func(want string) {
		t.Helper()
		if got := fmt.Sprint(items["orders"].Load(), items["billing"].Load()); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}

	planned := a.call(client.Arguments{Preview: true, Code: `for (const api of ['orders', 'billing']) await request({api, method: 'PATCH', path: '/items/1', body: {status: 'closed'}})`})
	if !strings.Contains(planned.text, `"from":"of orders"`) || !strings.Contains(planned.text, `"from":"of billing"`) {
		t.Errorf("the plan is %s", planned.text)
	}
	applied := a.call(client.Arguments{Resume: planned.Resume})
	checkItems(`{"status":"closed"}{"status":"closed"}`)
	result, err := a.CallTool(t.Context(), &mcp.CallToolParams{Name: "execute", Arguments: map[string]string{"undo": applied.Undo}})
	check(t, err)
	var reversal execute.Answer
	check(t, json.Unmarshal([]byte(result.Content[0].(*mcp.TextContent).Text), &reversal))
	a.call(client.Arguments{Resume: reversal.Resume})
	checkItems(`{"status":"of orders"}{"status":"of billing"}`)
}
