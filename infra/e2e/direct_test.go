package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// generated is one call, written for both ways in.
type generated struct {
	Method  string              `json:"method"`
	Path    string              `json:"path"`
	Query   map[string][]string `json:"-"`
	Options map[string]any      `json:"query,omitempty"` // Query, with a single value outside its array
	Headers map[string]string   `json:"headers,omitempty"`
	Body    json.RawMessage     `json:"body,omitempty"`
}

func generate(random *rand.Rand) generated {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	text := func() string { return pick("a", "é", "a b", "a&b=c", "1+1", "50%", "x;y", "#", "\"", "10") }
	orders := "/shops/" + pick("acme", "acme", "acme", "acme", "%61cme", "other") + "/orders"
	c := generated{Method: http.MethodGet, Path: orders, Query: url.Values{}, Options: map[string]any{}}
	switch random.IntN(6) {
	case 0, 1:
		c.Query["state"] = []string{pick("open", "paid", "open", "shut")}[:random.IntN(2)]
		c.Query["limit"] = []string{pick("1", "50", "7", "51", "x")}[:random.IntN(2)]
		c.Query["tag"] = []string{text(), text(), text()}[:random.IntN(4)]
		c.Query[pick("_method", "limt")] = []string{"1"}[:random.IntN(8)/7]
		if random.IntN(3) == 0 {
			c.Headers = map[string]string{"X-Locale": pick("de", "en-GB", "far too long"), "If-None-Match": `"1"`}
		}
	case 2, 3:
		c.Method = http.MethodPost
		c.Body = fmt.Appendf(nil, `{%q: %q, "quantity": %s}`, pick("item", "item", "item", "itme"), text(), pick("1", "12", "0", "1.5", `"1"`))
	case 4:
		c.Method = pick(http.MethodGet, http.MethodGet, http.MethodDelete, http.MethodPut)
		c.Path += "/" + pick(url.PathEscape(text()), url.PathEscape(text()), "ledger", "Ledger", "%2e%2e", "a%2Fb", "undefined")
	default:
		c.Path = pick("/reports", "/reports", "/currencies", "/customers")
		c.Query["shop"] = []string{pick("acme", "acme", "other"), "acme"}[:random.IntN(3)]
	}
	for name, values := range c.Query {
		if len(values) == 1 {
			c.Options[name] = values[0]
		} else if len(values) > 1 {
			c.Options[name] = values
		}
	}
	return c
}

func TestMCPAndDirectAPIAgreeOnDecisionAndBytes(t *testing.T) {
	s, api := startShop(t, nil)
	key := s.key(t, "acme", "orders:read", "orders:write")
	a := s.agent(t, key)
	drainReceived := func() []received {
		seen := api.drainRequests()
		for _, r := range seen {
			for _, name := range []string{"Authorization", "X-Amz-Date", "X-Codemode-Run"} { // these differ for every call
				r.Header.Del(name)
			}
		}
		return seen
	}
	random, verdicts := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for i := range 400 {
		c := generate(random)
		options, err := json.Marshal(c)
		check(t, err)
		decision := a.result(fmt.Sprintf("return request(%s).then(() => '200 ', e => e.status + ' ' + e.code) // %d", options, i))
		fromProgram := drainReceived()

		var header []string
		for name, value := range c.Headers {
			header = append(header, name, value)
		}
		direct := s.send(t, key, c.Method, "/v1"+c.Path+"?"+url.Values(c.Query).Encode(), string(c.Body), header...)
		var refusal struct{ Error struct{ Code string } }
		check(t, json.Unmarshal([]byte(direct.body), &refusal))
		if want := fmt.Sprintf(`"%d %s"`, direct.status, refusal.Error.Code); decision != want {
			t.Errorf("%s: a program got %s, the direct API %s", options, decision, want)
		}
		if diff := cmp.Diff(fromProgram, drainReceived()); diff != "" {
			t.Errorf("%s (-program +direct):\n%s", options, diff)
		}
		verdicts[decision]++
	}
	if len(verdicts) < 5 || verdicts[`"200 "`] < 100 {
		t.Errorf("the calls were not varied: %v", verdicts)
	}
}

// awayFromTheMinutesEdge keeps a test of the rate limit within one window.
func awayFromTheMinutesEdge() {
	if left := time.Until(time.Now().Truncate(time.Minute).Add(time.Minute)); left < 8*time.Second {
		time.Sleep(left)
	}
}

func TestBothWaysInShareOneRateLimit(t *testing.T) {
	t.Parallel()
	s, api := startShop(t, nil, "REQUESTS_PER_MINUTE=40", "RUNS_PER_MINUTE=2")
	a := s.agent(t, s.Key)
	awayFromTheMinutesEdge()
	a.result("for (let i = 0; i < 36; i++) await request({path: '/currencies'}); await request({path: '/nothing'}).catch(() => {})")
	for remaining := 3; remaining >= 0; remaining-- {
		got := s.send(t, s.Key, http.MethodGet, "/v1/currencies", "")
		if got.status != http.StatusOK || got.header.Get("RateLimit-Limit") != "40" || got.header.Get("RateLimit-Remaining") != strconv.Itoa(remaining) {
			t.Errorf("with %d to remain: %+v", remaining, got)
		}
	}
	if got := s.send(t, s.Key, http.MethodGet, "/v1/currencies", ""); got.status != http.StatusTooManyRequests || got.header.Get("Retry-After") == "" {
		t.Errorf("past the limit: %+v", got)
	}
	if o := a.run("return request({path: '/currencies'}).catch(() => 'caught')"); o.code() != "rate_limited" || o.Error.RetryAfter == 0 || o.Resume == "" {
		t.Errorf("past the limit: %s", o.text)
	}
	if o := a.run("for (;;);"); o.code() != "rate_limited" || o.Error.RetryAfter == 0 || !strings.Contains(o.Error.Message, "2 runs") {
		t.Errorf("the third run: %s", o.text)
	}
	if sent := len(api.drainRequests()); sent != 40 {
		t.Errorf("%d were sent", sent)
	}
}

func TestTheDirectAPIPassesOnTheAPIsAnswer(t *testing.T) {
	s, _ := startShop(t, func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{"Etag": "1", "Set-Cookie": "a=b", "Access-Control-Allow-Origin": "*"} {
			w.Header().Set(name, value)
		}
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprint(w, "\xff"+r.URL.Query().Get("tag"))
	}, "MAX_DIRECT_BODY_BYTES=20")
	got := s.send(t, s.Key, http.MethodGet, "/v1/currencies", "")
	if got.status != http.StatusTeapot || got.body != "\xff" || got.header.Get("Etag") != "1" || got.header.Get("Set-Cookie")+got.header.Get("Access-Control-Allow-Origin") != "" {
		t.Errorf("got %+v", got)
	}
	const orders = "/v1/shops/default/orders"
	for _, c := range []struct {
		method, target, body string
		status               int
	}{
		{http.MethodGet, orders + "?tag=" + strings.Repeat("x", 19), "", http.StatusTeapot},
		{http.MethodGet, orders + "?tag=" + strings.Repeat("x", 20), "", http.StatusBadGateway},
		{http.MethodPost, orders, `{"item":"123456789"}`, http.StatusTeapot},
		{http.MethodPost, orders, `{"item":"1234567890"}`, http.StatusBadRequest},
	} {
		if got := s.send(t, s.Key, c.method, c.target, c.body); got.status != c.status {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
	off, _ := startShop(t, nil, "DIRECT_API=false")
	if got := off.send(t, off.Key, http.MethodGet, "/v1/currencies", ""); got.status != http.StatusNotFound {
		t.Errorf("when off: %+v", got)
	}
}
