package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEachRunAndRequestLeavesOneLineAndNoData(t *testing.T) {
	s, api := startShop(t, nil, "MAX_REQUESTS=4", "MAX_STEPS=1")
	key := s.key(t, "acme", "orders:read", "orders:write")
	s.agent(t, key).run(`const hush = 'hush';
		await request({method: 'POST', path: '/shops/acme/orders', body: {item: hush}});
		for (const options of [{path: '/shops/acme/orders', query: {state: hush}}, {path: '/' + hush}, {[hush]: 1}, {path: hush}]) await request(options).catch(() => {});
		console.log(hush); throw hush`)
	s.send(t, key, http.MethodGet, "/v1/shops/acme/orders?tag=hush", "", "X-Amzn-Trace-Id", "Root=1-abc")

	log, seen := s.log.String(), api.drainRequests()
	var got []string
	for text := range strings.Lines(log) {
		var line struct {
			Msg, Credential, Subject, Workspace, Run, Operation, Outcome, Time string
			Status                                                             int
			Sent, Direct                                                       bool
		}
		check(t, json.Unmarshal([]byte(text), &line))
		call := seen[0]
		if line.Direct {
			call = seen[1]
		}
		if line.Credential == "" || line.Time == "" || line.Subject != "tester" || line.Workspace != "acme" || line.Run != call.Header.Get("X-Codemode-Run") {
			t.Errorf("who and when are wrong in %s", text)
		}
		got = append(got, fmt.Sprint(line.Msg, "|", line.Operation, "|", line.Outcome, "|", line.Status, line.Sent))
	}
	if diff := cmp.Diff([]string{
		"request|POST /shops/{shop}/orders|ok|200 true",
		"request|GET /shops/{shop}/orders|invalid_request|400 false",
		"request||unknown_operation|404 false",
		"request||invalid_request|400 false",
		"request||too_many_calls|429 false",
		"run||exception|0 false",
		"request|GET /shops/{shop}/orders|ok|200 true",
	}, got); diff != "" {
		t.Error(diff)
	}
	if strings.Contains(log, "hush") || strings.Contains(log, key) {
		t.Errorf("data or a key is in\n%s", log)
	}
	if trace := seen[1].Header.Get("X-Amzn-Trace-Id"); trace != "Root=1-abc" {
		t.Errorf("the API got the trace %q", trace)
	}
}

// The lines are read as CloudWatch reads its embedded format: each directive names members of the line.
func TestMetrics(t *testing.T) {
	t.Setenv("AWS_LAMBDA_FUNCTION_NAME", "mcp")
	s, _ := startShop(t, nil, "METRICS_NAMESPACE=shop")
	a := s.agent(t, s.Key)
	a.run("await request({path: '/currencies'})")
	a.run("await request({path: '/currencies'}); await request({path: '/nothing'})")
	s.send(t, s.Key, http.MethodGet, "/v1/currencies", "")
	s.send(t, "wrong", http.MethodGet, "/v1/currencies", "")

	sums := map[string]float64{}
	for text := range strings.Lines(s.log.String()) {
		var line struct {
			AWS struct {
				Timestamp         int64
				CloudWatchMetrics []struct {
					Namespace  string
					Dimensions [][]string
					Metrics    []struct{ Name string }
				}
			} `json:"_aws"`
		}
		var members map[string]any
		check(t, json.Unmarshal([]byte(text), &line))
		check(t, json.Unmarshal([]byte(text), &members))
		for _, directive := range line.AWS.CloudWatchMetrics {
			series := directive.Namespace
			for _, dimension := range directive.Dimensions[0] {
				series += "/" + members[dimension].(string)
			}
			for _, metric := range directive.Metrics {
				sums[series+" "+metric.Name] += members[metric.Name].(float64)
			}
		}
	}
	if sums["shop/mcp RunLatency"] <= 0 {
		t.Error("no latency")
	}
	delete(sums, "shop/mcp RunLatency")
	if diff := cmp.Diff(map[string]float64{
		"shop/mcp Runs": 2, "shop/mcp RunErrors": 1, "shop/mcp Requests": 3, "shop/mcp Refusals": 1, "shop/mcp ApiErrors": 0, "shop/mcp Unavailable": 0,
		"shop/mcp ApiSuccesses": 3, "shop/mcp Pauses": 0, "shop/mcp AuthFailures": 1, "shop/mcp/ok Outcomes": 1, "shop/mcp/unknown_operation Outcomes": 1,
	}, sums); diff != "" {
		t.Error(diff)
	}
}
