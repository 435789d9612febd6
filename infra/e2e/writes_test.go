package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

// respondSuccess answers an order as its item says: with that body, or by misbehaving.
func respondSuccess(w http.ResponseWriter, r *http.Request) {
	var order struct{ Item string }
	_ = json.NewDecoder(r.Body).Decode(&order) // a read has no body
	switch order.Item {
	case "drop":
		panic(http.ErrAbortHandler)
	case "hang":
		<-r.Context().Done()
	case "slow":
		time.Sleep(300 * time.Millisecond)
	case "refuse":
		http.Error(w, `{"id": "of the error"}`, http.StatusConflict)
	case "location":
		w.Header().Set("Location", "/v1/orders/o7")
		w.WriteHeader(http.StatusCreated)
	case "huge":
		fmt.Fprint(w, strings.Repeat(" ", 2000))
	default:
		fmt.Fprint(w, order.Item)
	}
}

func TestEveryWriteThatWasSentIsListed(t *testing.T) {
	t.Parallel()
	s, api := startShop(t, respondSuccess, "RUN_TIMEOUT=2s", "MAX_BODY_BYTES=1000")
	a := s.agent(t, s.Key)
	const helpers = `const order = item => request({method: 'POST', path: '/shops/default/orders', body: {item}});
		const sleep = ms => new Promise(r => setTimeout(r, ms));`
	for _, c := range []struct{ program, code, writes string }{
		{`await order('{"a":{"id":1},"id":9007199254740993}'); await order('{"data":{"gid":"g"},"x":1}'); null.x`, "exception", `200 9007199254740993, 200 "g"`},
		{`await order('{"order":{"id":"o"}}'); await order('{"by":{"id":"u"},"ok":true}'); await order('location')`, "ok", `200 "o", 200, 201 "o7"`},
		{`await order('refuse')`, "api_error", "409"},
		{`await order('huge')`, "response_too_large", "200"},
		{`await order('x'.repeat(1000))`, "invalid_request", ""},
		{`await order('1'); await order('drop')`, "api_unreachable", `200, "unknown"`},
		{`order('slow'); await order('refuse').catch(() => sleep(100)); throw 1`, "exception", "200, 409"},
		{`order('hang'); await order('1'); for (;;);`, "timeout", `"unknown", 200`},
	} {
		o := a.run(helpers + c.program)
		var writes []string
		for _, write := range o.Writes {
			writes = append(writes, strings.TrimSpace(string(write.Status)+" "+string(write.ID)))
			if write.Request != "POST /shops/default/orders" {
				t.Errorf("listed %s", write.Request)
			}
		}
		if sent := len(api.drainRequests()); o.code() != c.code || strings.Join(writes, ", ") != c.writes || sent != len(writes) {
			t.Errorf("%s: sent %d, got %s", c.program, sent, o.text)
		}
	}
}

func TestAWriteThatNeverLeftIsNotListed(t *testing.T) {
	s := startSite(t, "testdata/shop.yaml", "API_URL=http://"+freeAddr(t))
	o := s.agent(t, s.Key).run("await request({method: 'DELETE', path: '/shops/default/orders/1'})")
	if o.code() != "api_unreachable" || len(o.Writes)+o.Requests != 0 || !strings.Contains(o.text, "not sent") || strings.Contains(o.text, "127.0.0.1") {
		t.Errorf("got %s", o.text)
	}
}

func TestWithoutTheTableNothingIsSent(t *testing.T) {
	s, api := startShop(t, nil)
	a := s.agent(t, s.Key)
	s.DB.Close()
	answer, err := a.Execute(t.Context(), "await request({path: '/currencies'})")
	if message := fmt.Sprint(answer.Text, err); !strings.Contains(message, `"unavailable"`) || len(api.drainRequests()) != 0 {
		t.Errorf("got %s", message)
	}
}
