package e2e

import (
	"context"
	"net/http"
	"strings"
	"testing"

	mcpauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/shared/auth/authtest"
	"github.com/codemode-lambda/codemode/shared/server"
)

const (
	// The audience must be set before the server has a port, so clients know it by a name that leads to loopback.
	publicHost  = "mcp.shop.example"
	publicURL   = "https://" + publicHost
	oauthTarget = publicURL + server.MCPPath

	listOrders  = `return await request({path: '/shops/acme/orders'})`
	createOrder = `return await request({method: 'POST', path: '/shops/acme/orders', body: {item: 'tea'}})`
)

func startOAuthShop(t testing.TB, settings ...string) (*site, *recorder, *authtest.Issuer) {
	issuer := authtest.Start(t)
	shop, api := startShop(t, nil, append(settings,
		"PUBLIC_URL="+publicURL, "OAUTH_ISSUER="+issuer.URL, "OAUTH_AUDIENCE="+oauthTarget, "OAUTH_WORKSPACE_CLAIM=shop")...)
	return shop, api, issuer
}

// reverseProxy sends requests for the public name to the site, and can rename the challenge as a function URL does.
type reverseProxy struct {
	site    *site
	renames bool
}

func (f reverseProxy) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host == publicHost {
		r = r.Clone(r.Context())
		r.URL.Scheme, r.URL.Host, r.Host = "http", strings.TrimPrefix(f.site.BaseURL, "http://"), ""
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil && f.renames {
		response.Header["X-Amzn-Remapped-Www-Authenticate"] = response.Header.Values("WWW-Authenticate")
		response.Header.Del("WWW-Authenticate")
	}
	return response, err
}

// signIn connects the SDK's client knowing nothing but the URL: it finds the issuer, registers, and gets a token with PKCE.
func signIn(t *testing.T, proxy reverseProxy, route string) agent {
	t.Helper()
	web := &http.Client{Transport: proxy}
	handler, err := mcpauth.NewAuthorizationCodeHandler(&mcpauth.AuthorizationCodeHandlerConfig{
		Client: web,
		DynamicClientRegistrationConfig: &mcpauth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{RedirectURIs: []string{"http://127.0.0.1/callback"}},
		},
		AuthorizationCodeFetcher: visitSignInPage,
	})
	check(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(),
		&mcp.StreamableClientTransport{Endpoint: publicURL + route, HTTPClient: web, OAuthHandler: handler}, nil)
	check(t, err)
	t.Cleanup(func() { session.Close() })
	return agent{t, &client.Client{ClientSession: session}}
}

// visitSignInPage plays the browser. It reads the redirect, and does not follow it.
func visitSignInPage(ctx context.Context, page *mcpauth.AuthorizationArgs) (*mcpauth.AuthorizationResult, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page.URL, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	back, err := response.Location()
	if err != nil {
		return nil, err
	}
	return &mcpauth.AuthorizationResult{Code: back.Query().Get("code"), State: back.Query().Get("state")}, nil
}

func TestAnMCPClientSignsIn(t *testing.T) {
	for name, c := range map[string]struct {
		renames bool
		prefix  string
	}{
		"by the challenge":      {},
		"behind a function URL": {renames: true},
		"with Cognito's scopes": {renames: true, prefix: oauthTarget + "/"},
	} {
		t.Run(name, func(t *testing.T) {
			shop, api, issuer := startOAuthShop(t, "OAUTH_SCOPE_PREFIX="+c.prefix)
			issuer.User = authtest.Claims{"sub": "zoë", "shop": "acme"}
			proxy := reverseProxy{shop, c.renames}

			user := signIn(t, proxy, server.MCPPath)
			user.result(createOrder)
			if got := user.run(`await request({path: '/shops/other/orders'})`); got.code() != "wrong_workspace" {
				t.Errorf("another shop: %s", got.text)
			}
			seen := api.drainRequests()
			if len(seen) != 1 {
				t.Fatalf("the API saw %v", seen)
			}
			for name, want := range map[string]string{"Subject": "zo%C3%AB", "Workspace": "acme", "Scopes": "orders:cancel orders:read orders:write"} {
				if got := seen[0].Header.Get("X-Codemode-" + name); got != want {
					t.Errorf("the API was told %s %q, want %q", name, got, want)
				}
			}
			if strings.Contains(seen[0].Header.Get("Authorization")+shop.log.String(), "eyJ") {
				t.Error("the token reached the API or the log")
			}

			reader := signIn(t, proxy, server.ReadOnlyPath)
			reader.result(listOrders)
			if got := reader.run(createOrder); got.code() != "read_only" {
				t.Errorf("a write on the read-only route: %s", got.text)
			}
		})
	}
}

func TestATokenForTheReadOnlyRouteWritesNowhere(t *testing.T) {
	shop, api, issuer := startOAuthShop(t)
	token := issuer.Token(authtest.Claims{"aud": publicURL + server.ReadOnlyPath, "scope": "orders:write", "shop": "acme"})
	if got := shop.agent(t, token).run(createOrder); got.code() != "read_only" {
		t.Errorf("on the main route: %s", got.text)
	}
	if got := shop.send(t, token, http.MethodPost, "/v1/shops/acme/orders", `{"item":"tea"}`); got.status != http.StatusForbidden {
		t.Errorf("on the direct API: %+v", got)
	}
	if seen := api.drainRequests(); len(seen) > 0 {
		t.Errorf("the API saw %v", seen)
	}
}

func TestRefusedTokensAndAnIssuerThatIsDown(t *testing.T) {
	shop, _, issuer := startOAuthShop(t)
	status := func(claims authtest.Claims) int {
		return shop.send(t, issuer.Token(claims), http.MethodGet, "/v1/shops/acme/orders", "").status
	}
	validClaims := authtest.Claims{"aud": oauthTarget, "scope": "orders:read", "shop": "acme"}
	for name, c := range map[string]struct {
		claims authtest.Claims
		want   int
	}{
		"good":             {validClaims, http.StatusOK},
		"another audience": {authtest.Claims{"aud": "other", "scope": "orders:read", "shop": "acme"}, http.StatusUnauthorized},
		"an ID token":      {authtest.Claims{"aud": oauthTarget, "nonce": "n", "shop": "acme"}, http.StatusUnauthorized},
		"no workspace":     {authtest.Claims{"aud": oauthTarget, "scope": "orders:read"}, http.StatusUnauthorized},
		"the scope *":      {authtest.Claims{"aud": oauthTarget, "scope": "*", "shop": "acme"}, http.StatusForbidden},
	} {
		if got := status(c.claims); got != c.want {
			t.Errorf("%s: %d, want %d", name, got, c.want)
		}
	}

	issuer.Down.Store(true)
	issuer.Rotate()
	if got := status(validClaims); got != http.StatusServiceUnavailable {
		t.Errorf("a token that cannot be checked: %d", got)
	}
	shop.agent(t, shop.key(t, "acme", "orders:read")).result(listOrders)
}
