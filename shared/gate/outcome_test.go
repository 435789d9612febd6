package gate

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/errcode"
)

func TestAWriteIsRejectedByItsResponseBody(t *testing.T) {
	for _, c := range []struct {
		request, sent, body string
		want                bool
	}{
		{"POST /orgs/acme/jobs", `{}`, `{"ok": false, "error": "not_a_member"}`, true},
		{"POST /orgs/acme/jobs", `{}`, "\uFEFF" + `{"errors": [], "success":false}`, true},
		{"POST /orgs/acme/jobs", `{"ok": false}`, `{"ok": false, "success": false}`, true},
		{"POST /orgs/acme/jobs", `{"success": false}`, `{"id": 1, "success": false}`, false},
		{"POST /orgs/acme/jobs", `{}`, `{"ok": true, "job": {"success": false}}`, false},
		{"POST /orgs/acme/jobs", `{}`, `{"ok": "false", "success": null}`, false},
		{"POST /orgs/acme/jobs", `{}`, `[{"ok": false}]`, false},
		{"GET /orgs/acme/orders", ``, `{"ok": false}`, false},
	} {
		k := newFixture(t, func(_ int, w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, c.body) })
		ctx, session := k.open(owner)
		request := requestFor(c.request)
		request.Input.RawBody = []byte(c.sent)
		result := session.Send(ctx, session.Prepare(ctx, request))
		if result.Err != nil || result.Rejected != c.want || string(result.Response.Body) != c.body {
			t.Fatalf("%s answered with %s: got %+v", c.sent, c.body, result)
		}
		counters, logged := session.Counters(), strings.Contains(k.lines.String(), `"outcome":"api_error","status":200`)
		if logged != c.want || (counters.APIErrors == 1) != c.want || (counters.APISuccesses == 0) != c.want {
			t.Errorf("%s: counted %+v, and logged %s", c.body, counters, &k.lines)
		}
	}
}

func TestOnlyADeclaredRedirectIsASuccess(t *testing.T) {
	for _, c := range []struct {
		request string
		status  int
		want    errcode.Code
	}{
		{"POST /orgs/acme/jobs", http.StatusSeeOther, audit.OK},
		{"POST /orgs/acme/jobs", http.StatusFound, errcode.APIError},
		{"DELETE /orgs/acme/orders/1", http.StatusSeeOther, errcode.APIError},
	} {
		k := newFixture(t, func(_ int, w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/orgs/acme/orders/7", c.status)
		})
		if result := k.send(owner, c.request); outcome(result) != c.want || result.Status() != c.status || k.received.Load() != 1 {
			t.Errorf("%s answered with %d: got %v after %d requests", c.request, c.status, result.Err, k.received.Load())
		}
	}
}
