package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
)

func TestTraceparentReachesTheAPIAndTheAuditLog(t *testing.T) {
	const (
		inHeader = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
		inMeta   = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00"
	)
	s, api := startShop(t, nil)
	for name, test := range map[string]struct {
		header, meta, want string
		isDirect           bool
	}{
		"none":                {meta: `null`},
		"header":              {header: inHeader, meta: `null`, want: inHeader},
		"_meta over a header": {header: inHeader, meta: `"` + inMeta + `"`, want: inMeta},
		"invalid _meta":       {header: inHeader, meta: `7`, want: inHeader},
		"both invalid":        {header: "secret", meta: `"` + inMeta + `\r\nHost: a"`},
		"direct API":          {header: inHeader, want: inHeader, isDirect: true},
		"direct API, invalid": {header: "secret", isDirect: true},
	} {
		logOffset := len(s.log.String())
		if test.isDirect {
			s.send(t, s.Key, http.MethodGet, "/v1/currencies", "", "traceparent", test.header)
		} else {
			s.send(t, s.Key, http.MethodPost, "/mcp/code", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"execute",
				"arguments":{"code":"await request({path: '/currencies'})"},"_meta":{"traceparent":`+test.meta+`}}}`, "traceparent", test.header)
		}
		seen := api.drainRequests()
		if len(seen) != 1 || seen[0].Header.Get("Traceparent") != test.want || strings.Contains(seen[0].Header.Get("Authorization"), "traceparent") {
			t.Errorf("%s: the API got %v, want the unsigned traceparent %q", name, seen, test.want)
		}
		for text := range strings.SplitSeq(strings.TrimSpace(s.log.String()[logOffset:]), "\n") {
			var line struct {
				TraceID string `json:"trace_id"`
			}
			check(t, json.Unmarshal([]byte(text), &line))
			if (line.TraceID == "") != (test.want == "") || test.want != "" && line.TraceID != test.want[3:35] {
				t.Errorf("%s: logged %s", name, text)
			}
		}
	}
}
