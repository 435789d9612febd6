package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/auth/authtest"
	"github.com/codemode-lambda/codemode/shared/server"
)

// BenchmarkDev times dev over HTTP with concurrent callers. infra/bench times the function.
func BenchmarkDev(b *testing.B) {
	empty := toolCall("execute", `{"code":"return 1"}`)
	for _, c := range []struct {
		name, method, target, body string
		oauth                      bool // each call has an access token of its own, whose signing is timed too
		exchange                   bool // that token is traded for one of the API's
	}{
		{name: "search", method: http.MethodPost, target: server.MCPPath, body: toolCall("search", `{"query":"list orders"}`)},
		{name: "empty", method: http.MethodPost, target: server.MCPPath, body: empty},
		{name: "empty with a new token", method: http.MethodPost, target: server.MCPPath, body: empty, oauth: true},
		{name: "sequence", method: http.MethodPost, target: server.MCPPath,
			body: toolCall("execute", `{"code":"for (let i = 0; i < 20; i++) await request({path: '/currencies'})"}`)},
		{name: "direct", method: http.MethodGet, target: "/v1/currencies"},
		{name: "one request with a new token to exchange", method: http.MethodPost, target: server.MCPPath, oauth: true, exchange: true,
			body: toolCall("execute", `{"code":"await request({path: '/currencies'})"}`)},
	} {
		b.Run(c.name, func(b *testing.B) {
			var settings []string
			endpoint := startRecorder(b, func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, rand.Text())
			})
			if c.exchange {
				settings = append(settings, oauthSecret("token_exchange", endpoint))
			}
			s, api, issuer := startOAuthShop(b, settings...)
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					credential := s.Key
					if c.oauth {
						credential = issuer.Token(authtest.Claims{"aud": oauthTarget, "shop": "acme", "scope": "orders:read", "jti": rand.Text()})
					}
					if got := s.send(b, credential, c.method, c.target, c.body); got.status != http.StatusOK || strings.Contains(got.body, "isError") {
						b.Errorf("got %+v", got)
					}
					api.drainRequests()
				}
			})
		})
	}
}
