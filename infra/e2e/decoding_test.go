package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func answerWith(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// showBody makes a program that returns what a request settles to, with bytes as {bytes: [...]}.
func showBody(options string) string {
	return `const show = v => v instanceof Uint8Array ? {bytes: [...v]} : v;
		return request({` + options + `}).then(v => [show(v)], e => [e.code, show(e.body)])`
}

func TestDecoding(t *testing.T) {
	s := startLists(t)
	const plain, file, asJSON = "path: '/plain'", "path: '/files/a'", "application/json"
	for _, c := range []struct {
		options           string
		status            int
		contentType, body string
		want              string
	}{
		{plain, 200, asJSON, `{"a":1,"a":2}`, `[{"a":2}]`},
		{plain, 200, asJSON, `{"a":[1,`, `["invalid_response","{\"a\":[1,"]`},
		{plain, 200, asJSON, `{} {}`, `["invalid_response","{} {}"]`},
		{plain, 200, asJSON, " ", `["invalid_response"," "]`},
		{plain, 200, asJSON, "\"\xfc\"", `["invalid_response",{"bytes":[34,252,34]}]`},
		{plain, 200, asJSON, "", `[null]`},
		{plain, 500, asJSON, "oops", `["api_error","oops"]`},
		{plain, 200, "application/x-amz-json-1.1", `[1]`, `[[1]]`},
		{plain, 200, "application/json; charset=utf8mb4", `"é"`, `["é"]`},
		{plain, 200, "text/csv", "M\xfc", `[{"bytes":[77,252]}]`},
		{plain, 200, "text/csv; charset=latin1", "M\xfc", `["Mü"]`},
		{plain, 200, "", `{"a":1}`, `[{"a":1}]`},
		{plain, 200, "", `1.10`, `["1.10"]`},
		{"path: '/tokens'", 200, "", `Warning {}`, `["invalid_response","Warning {}"]`},
		{plain + ", as: 'json'", 200, "text/plain", `[1]`, `[[1]]`},
		{plain + ", as: 'json'", 200, "text/plain", `no`, `["invalid_response","no"]`},
		{plain + ", as: 'text'", 200, asJSON, `{ "a"`, `["{ \"a\""]`},
		{plain + ", as: 'text'", 200, asJSON, "", `[""]`},
		{plain + ", as: 'text'", 200, "text/plain", "\xfc", `["invalid_response",{"bytes":[252]}]`},
		{plain + ", as: 'bytes'", 200, "text/plain", "\uFEFFa", `[{"bytes":[239,187,191,97]}]`},
		{plain + ", as: 'bytes'", 404, asJSON, `{"a":1}`, `["api_error",{"a":1}]`},
		{plain + ", as: 'blob'", 200, asJSON, `1`, `["invalid_request",null]`},
		{file, 200, asJSON, `{}`, `[{"bytes":[123,125]}]`},
		{file, 200, "text/plain; charset=latin1", "\xfc", `[{"bytes":[252]}]`},
		{file, 200, "text/plain", "", `[{"bytes":[]}]`},
		{file, 202, asJSON, `{"ready":false}`, `[{"ready":false}]`},
		{file, 204, "", "", `[null]`},
		{file + ", as: 'text'", 200, "application/octet-stream", "é", `["é"]`},
		{plain + ", timeout: '5s'", 200, asJSON, `1`, `["invalid_request",null]`},
		{"method: 'POST', path: '/things', timeout: 100", 200, asJSON, `1`, `["invalid_request",null]`},
	} {
		s.serve(answerWith(c.status, c.contentType, c.body))
		if got := s.result(showBody(c.options)); got != c.want {
			t.Errorf("%s answered %d %s %q: got %s, want %s", c.options, c.status, c.contentType, c.body, got, c.want)
		}
	}
}

func TestAWriteWithABrokenAnswerWasStillAccepted(t *testing.T) {
	s := startLists(t)
	s.serve(answerWith(201, "application/json", "Created"))
	o := s.run("await request({method: 'POST', path: '/things'})")
	if o.code() != "invalid_response" || !strings.Contains(o.Error.Message, "was accepted (201), so do not send it again") || !strings.Contains(o.text, `"status":201`) {
		t.Errorf("got %s", o.text)
	}
}

func TestATimeoutKeepsWhatHasArrived(t *testing.T) {
	s := startLists(t)
	for _, c := range []struct{ options, contentType, sent, want string }{
		{"path: '/plain'", "application/json", "{\"type\":\"ADDED\"}\n", `"{\"type\":\"ADDED\"}\n"`},
		{"path: '/plain'", "text/event-stream", "data: é\xc3", `"data: é"`},
		{"path: '/files/a'", "text/plain", "a", `{"bytes":[97]}`},
	} {
		s.serve(func(w http.ResponseWriter, r *http.Request) {
			answerWith(200, c.contentType, c.sent)(w, r)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		})
		if got, want := s.result(showBody(c.options+", timeout: 1000")), `["api_unreachable",`+c.want+`]`; got != want {
			t.Errorf("%s: got %s, want %s", c.contentType, got, want)
		}
	}
}

func TestReturnedBytesHaveANameAndAType(t *testing.T) {
	s := startLists(t)
	for disposition, want := range map[string]string{
		"": "a b.pdf", `attachment; filename="../up/r.pdf"`: "r.pdf", `attachment; filename*=UTF-8''%C3%A9.pdf`: "é.pdf",
	} {
		s.serve(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Disposition", disposition)
			answerWith(200, "Application/PDF; q=1", "%PDF")(w, r)
		})
		if got := s.result("return request({path: '/files/a%20b.pdf'})"); got != `{"name":"`+want+`","type":"application/pdf","size":4}` {
			t.Errorf("%s: got %s", disposition, got)
		}
	}
}

func TestALargeResponseIsJudgedAsASmallOneIs(t *testing.T) {
	for _, padding := range []int{10, 100_000} {
		s, api := startShop(t, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `{"padding":%q,"next":"/v1/currencies?after=a"`, strings.Repeat("x", padding))
			if r.URL.Path == "/v1/currencies" {
				fmt.Fprint(w, "}")
			}
		})
		a := s.agent(t, s.Key)
		o := a.run(`await request({path: (await request({path: '/currencies'})).next});
			return request({path: '/shops/default/orders'}).catch(e => [e.code, e.status, e.body.slice(0, 5), e.headers['content-type'], e.message.includes('as: "text"')])`)
		if string(o.Result) != `["invalid_response",200,"{\"pad","application/json",true]` || o.Failed["invalid_response"] != 1 || api.drainRequests()[1].Line != "GET /v1/currencies?after=a" {
			t.Errorf("with %d bytes: %s", padding, o.text)
		}
		if o := a.run("await request({path: '/shops/default/orders'})"); o.code() != "invalid_response" || o.Error.Line != 1 {
			t.Errorf("with %d bytes: %s", padding, o.text)
		}
	}
}
