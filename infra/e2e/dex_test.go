package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/codemode-lambda/codemode/infra/client"
)

func TestSmokeSaysWhetherDexAcceptsTheScopes(t *testing.T) {
	dex := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"issuer": "%s", "authorization_endpoint": "%[1]s/auth", "token_endpoint": "%[1]s/token", "jwks_uri": "%[1]s/keys",
			"scopes_supported": ["openid", "email", "groups", "profile", "offline_access"], "code_challenge_methods_supported": ["S256"]}`, "http://"+r.Host)
	}))
	defer dex.Close()
	runSmoke := func(advertisedScopes string) []client.Check {
		shop, _ := startShop(t, nil, "PUBLIC_URL="+publicURL, "OAUTH_ISSUER="+dex.URL, "OAUTH_AUDIENCE=codemode", "OAUTH_ADVERTISED_SCOPES="+advertisedScopes)
		return client.RunOAuthSmokeTest(t.Context(), client.Options{URL: oauthTarget, Transport: reverseProxy{site: shop}})
	}
	for _, advertisedScopes := range []string{"", "openid,*", "groups"} {
		checks := runSmoke(advertisedScopes)
		expectSmokeCheck(t, checks, "scopes", "failed", "OAUTH_ADVERTISED_SCOPES=openid,groups")
		if slices.ContainsFunc(checks, func(c client.Check) bool { return c.Name == "clients" && c.OK }) {
			t.Errorf("with %q, smoke says that clients can sign in: %+v", advertisedScopes, checks)
		}
	}
	checks := runSmoke("openid, groups, audience:server:client_id:codemode")
	expectSmokeCheck(t, checks, "scopes", "ok", "openid, groups, audience:server:client_id:codemode")
	expectSmokeCheck(t, checks, "clients", "note", "can sign in once you register each")
}
