package policy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/value"
	"github.com/codemode-lambda/codemode/shared/value/valuetest"
)

const inputRules = `
- {name: amount, operations: [POST /refunds], when: request.body.amount >= 500, effect: deny}
- {name: account, operations: [POST /refunds], when: "has(request.body.account) && request.body.account == 9007199254740993", effect: deny}
- {name: lines, operations: [POST /refunds], when: "has(request.body.lines) && request.body.lines.exists(line, line.price > 100)", effect: deny}
- {name: query, operations: [POST /transfers], when: request.query.amount > 500, effect: deny}
- {name: force, operations: [POST /purges], when: "has(request.query.force) || has(request.body.options) && has(request.body.options.all)", effect: deny}
- {name: id, operations: ["DELETE /accounts/{other}"], when: "request.params.id in [1, 9007199254740993]", effect: deny}
- {name: name, operations: [DELETE /projects/*], when: "request.params.name.lowerAscii() == 'prod' || request.path == '/projects/a b'", effect: deny}
- {name: teams, operations: [GET /reports], when: "'legal' in request.query.teams", effect: deny}
- {name: shutdown, operations: [POST /jobs/shutdown], effect: deny}
`

const (
	jsonType      = "application/json"
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data; boundary=b"
	// placeholder is below every limit of inputRules.
	placeholder = "123"
)

func newRefund(body string) gate.Request { return newRequest("POST /refunds", body) }

func withContentType(contentType string, request gate.Request) gate.Request {
	request.Input.Headers = value.NewObject(value.Member{Key: "content-type", Value: value.NewString(contentType)})
	return request
}

func withQuery(query string, request gate.Request) gate.Request {
	request.Input.Query = valuetest.Parse(query)
	return request
}

func inPreview(request gate.Request) gate.Request {
	request.Input.IsPlaceholder = func(text string) bool { return strings.Contains(text, placeholder) }
	return request
}

func asLink(request gate.Request) gate.Request {
	request.Input.FromAPI = true
	return request
}

// newDirect returns a request as the direct API gives it to the gate.
func newDirect(line, contentType, body string) gate.Request {
	request := newRequest(line, "")
	request.RawHeader, request.Input.RawBody = http.Header{"Content-Type": {contentType}}, []byte(body)
	return request
}

func encodeMultipart(namesAndValues ...string) (body string) {
	for i := 0; i < len(namesAndValues); i += 2 {
		body += fmt.Sprintf("--b\r\nContent-Disposition: form-data; name=%q\r\n\r\n%s\r\n", namesAndValues[i], namesAndValues[i+1])
	}
	return body + "--b--\r\n"
}

func TestNoEncodingOfAValueEvadesARule(t *testing.T) {
	// want is "sent", the code of a refusal, the name of a rule that holds, or that name and "?" if it cannot be evaluated.
	cases := []struct {
		name    string
		request gate.Request
		want    string
	}{
		{"JSON below the limit", newRefund(`{"amount": 499.99}`), "sent"},
		{"JSON", newRefund(`{"amount": 500}`), "amount"},
		{"JSON with an exponent", newRefund(`{"amount": 9e2}`), "amount"},
		{"JSON that float64 rounds up", newRefund(`{"amount": 499.99999999999999999999}`), "amount?"},
		{"JSON that overflows", newRefund(`{"amount": 1e999999999}`), "amount?"},
		{"JSON string", newRefund(`{"amount": "900"}`), "amount?"},
		{"JSON without the field", newRefund(`{}`), "amount?"},
		{"no body", newRefund(""), "amount?"},
		{"JSON list below the limit", newRefund(`{"amount": 1, "lines": [{"price": 1}]}`), "sent"},
		{"JSON list", newRefund(`{"amount": 1, "lines": [{"price": 1}, {"price": 101}]}`), "lines"},
		{"JSON list with an incomplete item", newRefund(`{"amount": 1, "lines": [{"price": 1}, {}]}`), "lines?"},
		{"JSON text below the limit", newRefund(`"{\"amount\": 1}"`), "sent"},
		{"JSON text", newRefund(`"{\"amount\": 900}"`), "amount"},
		{"JSON text with a duplicate", newRefund(`"{\"amount\": 1, \"amount\": 900}"`), "amount?"},
		{"JSON text as XML", withContentType("application/xml", newRefund(`"{\"amount\": 1}"`)), "amount?"},

		{"form below the limit", withContentType(formType, newRefund(`{"amount": "499"}`)), "sent"},
		{"form", withContentType(formType, newRefund(`{"amount": 900}`)), "amount"},
		{"form string", withContentType(formType, newRefund(`{"amount": "900"}`)), "amount"},
		{"form text", withContentType(formType, newRefund(`"amount=900"`)), "amount"},
		{"form with JSON in a field", withContentType(formType, newRefund(`{"amount": 1, "lines": "[{\"price\": 101}]"}`)), "lines"},
		{"multipart below the limit", withContentType("multipart/form-data", newRefund(`{"amount": 1}`)), "sent"},
		{"multipart", withContentType("multipart/form-data", newRefund(`{"amount": "900"}`)), "amount"},

		{"query below the limit", newRequest("POST /transfers?amount=500", ""), "sent"},
		{"query in the path", newRequest("POST /transfers?amount=501", ""), "query"},
		{"query option", withQuery(`{"amount": 501}`, newRequest("POST /transfers", "")), "query"},
		{"query escaped", newRequest("POST /transfers?%61mount=%3501", ""), "query"},
		{"query hexadecimal", newRequest("POST /transfers?amount=0x1ff", ""), "query?"},
		{"query with a leading zero", newRequest("POST /transfers?amount=0400", ""), "query?"},
		{"query duplicate", newRequest("POST /transfers?amount=1&amount=900", ""), "invalid_request"},
		{"query duplicate in another case", newRequest("POST /transfers?amount=1&AMOUNT=900", ""), "query?"},
		{"query duplicate in brackets", newRequest("POST /transfers?amount=1&amount[]=900", ""), "query?"},
		{"query duplicate in the body", newRequest("POST /transfers?amount=1", `{"amount": 900}`), "query?"},
		{"query list without the item", newRequest("GET /reports?teams=a,b", ""), "sent"},
		{"query list", newRequest("GET /reports?teams=a,legal", ""), "teams"},
		{"query list with an escaped comma", newRequest("GET /reports?teams=b,a%2Clegal", ""), "teams?"},
		{"query of a link without the item", asLink(newRequest("GET /reports?teams=a,b&cursor=x", "")), "sent"},
		{"query of a link", asLink(newRequest("GET /reports?teams=a,legal", "")), "teams"},
		{"HEAD of a covered GET", newRequest("HEAD /reports", ""), "teams?"},

		{"optional field absent", newRequest("POST /purges?other=1", ""), "sent"},
		{"optional field", newRequest("POST /purges?force=1", ""), "force"},
		{"optional field in another case", newRequest("POST /purges?Force=1", ""), "force?"},
		{"optional field in the body", newRequest("POST /purges", `{"force": true}`), "force?"},
		{"optional field nested in another case", newRequest("POST /purges", `{"options": {"ALL": true}}`), "force?"},
		{"optional field under a dotted name", newRequest("POST /purges", `{"options.all": true}`), "force?"},

		{"path of another record", newRequest("DELETE /accounts/2", ""), "sent"},
		{"path", newRequest("DELETE /accounts/1", ""), "id"},
		{"path escaped", newRequest("DELETE /accounts/%31", ""), "id"},
		{"path with a leading zero", newRequest("DELETE /accounts/01", ""), "id?"},
		{"path string of another record", newRequest("DELETE /projects/test", ""), "sent"},
		{"path string", newRequest("DELETE /projects/%50ROD", ""), "name"},
		{"path string escaped twice", newRequest("DELETE /projects/%2570rod", ""), "name?"},
		{"path string with a matrix parameter", newRequest("DELETE /projects/prod;x", ""), "name?"},
		{"path string with a trailing space", newRequest("DELETE /projects/prod%20", ""), "name?"},
		{"whole path", newRequest("DELETE /projects/a%20b", ""), "name"},
		{"route of another operation", newRequest("POST /jobs/backup", ""), "sent"},
		{"route", newRequest("POST /jobs/shutdown", ""), "shutdown"},
		{"route in another case", newRequest("POST /jobs/SHUTDOWN", ""), "unknown_operation"},
		{"route with a suffix", newRequest("POST /jobs/shutdown.json", ""), "unknown_operation"},

		{"long integer, adjacent", newRefund(`{"amount": 1, "account": 9007199254740992}`), "sent"},
		{"long integer", newRefund(`{"amount": 1, "account": 9007199254740993}`), "account"},
		{"long integer with a fraction", newRefund(`{"amount": 1, "account": 9007199254740993.0}`), "account?"},
		{"long integer above int64", newRefund(`{"amount": 18446744073709551617}`), "amount"},
		{"long integer in a path, adjacent", newRequest("DELETE /accounts/9007199254740994", ""), "sent"},
		{"long integer in a path", newRequest("DELETE /accounts/9007199254740993", ""), "id"},

		{"preview without a placeholder", inPreview(newRefund(`{"amount": 1}`)), "sent"},
		{"placeholder that no rule reads", inPreview(newRefund(`{"amount": 1, "note": "` + placeholder + `"}`)), "sent"},
		{"placeholder number", inPreview(newRefund(`{"amount": ` + placeholder + `}`)), "amount?"},
		{"placeholder key", inPreview(newRefund(`{"amount": 1, "x` + placeholder + `": 900}`)), "amount?"},
		{"placeholder in a query", inPreview(newRequest("POST /transfers?amount="+placeholder, "")), "query?"},
		{"placeholder in a path", inPreview(newRequest("DELETE /projects/x"+placeholder, "")), "name?"},

		{"duplicate in another case", newRefund(`{"amount": 1, "Amount": 900}`), "amount?"},
		{"duplicate with an underscore", newRefund(`{"amount": 1, "_amount": 900}`), "amount?"},
		{"duplicate in an item", newRefund(`{"amount": 1, "lines": [{"price": 1, "PRICE": 900}]}`), "invalid_request"},
		{"duplicate in the query", newRequest("POST /refunds?amount=900", `{"amount": 1}`), "amount?"},
		{"same value in the query", newRequest("POST /refunds?amount=1", `{"amount": 1}`), "sent"},

		{"direct JSON below the limit", newDirect("POST /refunds", jsonType, `{"amount": 1}`), "sent"},
		{"direct JSON with a BOM and escapes", newDirect("POST /refunds", "Application/JSON; charset=utf-8", "\uFEFF"+`{"\u0061mount": 900}`), "amount"},
		{"direct JSON with a duplicate", newDirect("POST /refunds", jsonType, `{"amount": 1, "\u0061mount": 900}`), "invalid_request"},
		{"direct JSON in UTF-16", newDirect("POST /refunds", jsonType+"; charset=utf-16", "{\x00}\x00"), "invalid_request"},
		{"direct form below the limit", newDirect("POST /refunds", formType, "amount=1"), "sent"},
		{"direct form", newDirect("POST /refunds", formType, "%61mount=9%30%30"), "amount"},
		{"direct form with a space", newDirect("POST /refunds", formType, "amount=+900"), "amount?"},
		{"direct form with a duplicate", newDirect("POST /refunds", formType, "amount=1&amount=900"), "invalid_request"},
		{"direct form with a duplicate in another case", newDirect("POST /refunds", formType, "amount=1&Amount=900"), "amount?"},
		{"direct form in brackets", newDirect("POST /refunds", formType, "amount=1&lines[0][price]=101"), "lines"},
		{"direct multipart below the limit", newDirect("POST /refunds", multipartType, encodeMultipart("amount", "1")), "sent"},
		{"direct multipart", newDirect("POST /refunds", multipartType, encodeMultipart("amount", "900")), "amount"},
		{"direct multipart with a duplicate", newDirect("POST /refunds", multipartType, encodeMultipart("amount", "1", "amount", "900")), "invalid_request"},
		{"direct text", newDirect("POST /purges", "text/plain", `{"options": {"all": true}}`), "force?"},
	}
	f := newFixture(t, inputRules)
	ctx, session := f.openSession(requester)
	for _, c := range cases {
		countBefore := f.receivedCount.Load()
		result := session.Send(ctx, session.Prepare(ctx, c.request))
		got := string(getOutcome(result))
		switch getOutcome(result) {
		case audit.OK:
			got = "sent"
		case errcode.DeniedByRule:
			got = result.Err.Rules[0]
			if strings.Contains(result.Err.Message, "cannot be evaluated") {
				got += "?"
			}
		}
		if isReceived := f.receivedCount.Load() > countBefore; got != c.want || isReceived != (c.want == "sent") {
			t.Errorf("%s: got %s, want %s (received: %t; %v)", c.name, got, c.want, isReceived, result.Err)
		}
	}
}

// BenchmarkPrepare compares a request that no rule covers with one for which twenty conditions are evaluated.
func BenchmarkPrepare(b *testing.B) {
	conditions := []string{
		"request.body.amount > 500.5", "request.body.account in [1, 2, 3] && caller.subject != 'admin'",
		"request.body.lines.exists(line, line.price * 2 > 1000)", "has(request.body.note) && request.body.note.matches('^urgent')",
	}
	for _, ruleCount := range []int{0, 20} {
		b.Run(fmt.Sprint(ruleCount, " rules"), func(b *testing.B) {
			var rules strings.Builder
			for i := range ruleCount {
				fmt.Fprintf(&rules, "- {name: rule%d, operations: [POST /refunds], when: %q, effect: deny}\n", i, conditions[i%len(conditions)])
			}
			instance := must(gate.New(newFixture(b, rules.String()).config))
			request := newRefund(`{"amount": 120.25, "account": 77, "note": "damaged", "currency": "eur", "lines": [{"price": 100}, {"price": 20.25}]}`)
			b.ReportAllocs()
			for b.Loop() {
				session := instance.Open(gate.Origin{Caller: &requester})
				if prepared := session.Prepare(b.Context(), request); prepared.Err != nil {
					b.Fatal(prepared.Err)
				}
			}
		})
	}
}
