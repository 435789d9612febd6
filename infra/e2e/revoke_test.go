package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/server"
)

// A key that was good is read again while its call starts. Nothing may come of that start.
func TestARevokedKeySendsAndLearnsNothing(t *testing.T) {
	t.Parallel()
	s, api := startShop(t, nil)
	keys := auth.NewKeys(s.DB.Client, s.DB.Table)
	calls := [][3]string{
		{http.MethodPost, server.MCPPath, toolCall("execute", `{"code":"await request({method: 'DELETE', path: '/shops/default/orders/7'})"}`)},
		{http.MethodPost, server.MCPPath, toolCall("execute", `{"code":"for (;;);"}`)},
		{http.MethodPost, server.MCPPath, toolCall("search", `{"query":"orders"}`)},
		{http.MethodDelete, "/v1/shops/default/orders/7", ""},
	}
	var secrets []string
	for range calls {
		key, secret, err := keys.Create(t.Context(), auth.Key{Subject: "agent", Workspace: access.DefaultWorkspace, Scopes: []string{access.Everything}})
		check(t, err)
		s.agent(t, secret).result("return 1")
		check(t, keys.Revoke(t.Context(), key.ID))
		secrets = append(secrets, secret)
	}
	time.Sleep(10 * time.Second)
	for i, call := range calls {
		if got := s.send(t, secrets[i], call[0], call[1], call[2]); got.status != http.StatusUnauthorized || len(got.body) > 200 || len(api.drainRequests()) != 0 {
			t.Errorf("%s: got %+v", call, got)
		}
	}
}
