package e2e

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/app"
	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/auth/authtest"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/server"
)

// keyOf makes a key with every scope for a subject, with its own secret for the API unless that is "".
func (s *site) keyOf(t testing.TB, subject, apiSecret string) string {
	t.Helper()
	key := auth.Key{Subject: subject, Scopes: []string{access.Everything}, APISecret: access.NewSecret(apiSecret)}
	_, secret, err := auth.NewKeys(s.DB.Client, s.DB.Table).Create(t.Context(), key)
	check(t, err)
	return secret
}

// oauthSecret is the setting for a grant at a token endpoint.
func oauthSecret(grant string, endpoint *recorder) string {
	return fmt.Sprintf(`API_SECRET={"oauth": {"grant": %q, "token_url": %q, "client_id": "app", "client_secret": "client-secret"}}`, grant, endpoint.url)
}

func TestAWithdrawnTokenIsFetchedAnewAndNoWriteIsRepeated(t *testing.T) {
	var current atomic.Int32
	var down atomic.Bool
	endpoint := startRecorder(t, func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprintf(w, `{"access_token": "granted-%d", "expires_in": 3600}`, current.Load())
	})
	shop, api := startShop(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != fmt.Sprint("Bearer granted-", current.Load()) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{}`)
	}, oauthSecret("client_credentials", endpoint), "METRICS_NAMESPACE=Test")
	user := shop.agent(t, shop.key(t, "acme", "*"))
	for i, step := range []struct {
		withdraw, down bool
		program, code  string
		sent, fetched  int
	}{
		{false, false, listOrders, "ok", 1, 1},
		{true, false, listOrders, "ok", 2, 1},
		{true, false, createOrder, "api_error", 1, 0},
		{false, true, createOrder, "unavailable", 0, 1},
		{false, false, createOrder, "ok", 1, 1},
	} {
		down.Store(step.down)
		if step.withdraw {
			current.Add(1)
		}
		got := user.run(fmt.Sprint(step.program, " // ", i))
		if sent, fetched := len(api.drainRequests()), len(endpoint.drainRequests()); got.code() != step.code || sent != step.sent || fetched != step.fetched {
			t.Errorf("%+v: %d sent, %d fetched, %s", step, sent, fetched, got.text)
		}
	}
	if log := shop.log.String(); strings.Count(log, `"Unavailable":1`) != 1 || !strings.Contains(log, "token endpoint answered 502") || strings.Contains(log, "granted-") {
		t.Error(log)
	}
}

func TestEachCallersTokenIsTradedForTheirOwn(t *testing.T) {
	exchanged := map[string]string{}
	endpoint := startRecorder(t, func(w http.ResponseWriter, r *http.Request) {
		if token := exchanged[r.PostFormValue("subject_token")]; token != "" {
			fmt.Fprintf(w, `{"access_token": %q, "expires_in": 3600}`, token)
		} else {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error": "invalid_grant"}`)
		}
	})
	shop, api, issuer := startOAuthShop(t, oauthSecret("token_exchange", endpoint), "METRICS_NAMESPACE=Test")
	tokens := map[string]string{}
	for _, name := range []string{"erin", "finn", "stranger"} {
		tokens[name] = issuer.Token(authtest.Claims{"sub": name, "aud": oauthTarget, "scope": "orders:read", "shop": "acme"})
	}
	exchanged[tokens["erin"]], exchanged[tokens["finn"]] = "api-token-erin", "api-token-finn"

	for _, name := range []string{"erin", "finn", "erin"} {
		shop.agent(t, tokens[name]).result(listOrders)
		if seen := api.drainRequests(); seen[0].Header.Get("Authorization") != "Bearer api-token-"+name {
			t.Errorf("%s sent %v", name, seen)
		}
	}
	shop.agent(t, tokens["stranger"]).refusedAs("insufficient_scope", listOrders)
	shop.agent(t, shop.key(t, "acme", "*")).refusedAs("insufficient_scope", listOrders)
	if sent, fetched := len(api.drainRequests()), len(endpoint.drainRequests()); sent != 0 || fetched != 3 {
		t.Errorf("%d sent, %d fetched", sent, fetched)
	}
	if log := shop.log.String(); strings.Contains(log, `"Unavailable":1`) || strings.Contains(log, "eyJ") || !strings.Contains(log, "invalid_grant") {
		t.Error(log)
	}
}

func TestAProgramNeitherSetsNorSeesTheCredential(t *testing.T) {
	contract := writeTemp(t, "notes.json", `{"openapi": "3.0.3", "info": {"title": "Notes", "version": "1"}, "paths": {"/notes": {"get": {
		"parameters": [
			{"name": "api_key", "in": "query", "required": true, "schema": {"type": "string"}},
			{"name": "X-User", "in": "header", "required": true, "schema": {"type": "string"}},
			{"name": "page", "in": "query", "schema": {"type": "integer"}}],
		"responses": {"200": {"description": "OK"}}}}}}`)
	api := startRecorder(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("page") == "0" {
			http.Redirect(w, r, "/v1/notes?page=1&api_key="+r.FormValue("api_key"), http.StatusFound)
			return
		}
		if r.FormValue("page") == "" {
			w.Header().Set("Link", fmt.Sprintf(`<http://%s/v1/notes?page=2&%s>; rel="next"`, r.Host, r.URL.RawQuery))
		}
		fmt.Fprintf(w, `[[%q, %q]]`, r.URL.RawQuery, r.Header.Get("X-User"))
	})
	s := startSite(t, contract, "API_URL="+api.url, `API_SECRET={"query": {"api_key": "query-secret"}, "headers": {"X-User": "{subject}"}}`)
	user := s.agent(t, s.keyOf(t, "nightly-report", ""))
	user.expectResult(`[["page=1&api_key=[redacted]","nightly-report"]]`, `return request({path: '/notes', query: {page: 0}})`)
	user.refusedAs("invalid_request", `await request({path: '/notes', query: {api_key: 'other'}})`)
	user.refusedAs("invalid_request", `await request({path: '/notes', headers: {'x-user': 'root'}})`)
	if seen := api.drainRequests(); len(seen) != 2 || seen[1].Line != "GET /v1/notes?page=1&api_key=query-secret" {
		t.Errorf("the API saw %v", seen)
	}
	user.expectResult(`[["api_key=[redacted]","nightly-report"],["page=2&api_key=[redacted]","nightly-report"]]`, `return request.all({path: '/notes'})`)
	if shown := user.search(client.Query{Operation: "GET /notes"}); !strings.Contains(shown, "page") || strings.Contains(shown, "api_key") || strings.Contains(shown, "X-User") {
		t.Errorf("search shows %s", shown)
	}
}

// The function cannot stop at start-up for a secret that it reads later.
func TestAMalformedSecretInSecretsManagerIsUnavailable(t *testing.T) {
	shop, api := startShop(t, nil)
	key := shop.key(t, "acme", "*")
	for header, cause := range map[string]string{"": "not valid JSON", "X-Id,X-Key": "not one header's name"} {
		manager := startRecorder(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"SecretString": "{hunter2"}`) })
		settings, err := config.Load([]string{
			"CODEMODE_API_URL=" + api.url, "CODEMODE_TABLE=" + shop.DB.Table, "CODEMODE_DIRECT_API=true", "CODEMODE_METRICS_NAMESPACE=Test",
			"CODEMODE_API_SECRET_ARN=api", "CODEMODE_API_SECRET_HEADER=" + header,
		})
		check(t, err)
		var log output
		function, err := app.New(app.Config{
			Settings: settings, Bundle: shop.Bundle(), Table: shop.DB.Client, Log: slog.NewJSONHandler(&log, nil),
			AWS: aws.Config{Region: "us-east-1", BaseEndpoint: &manager.url, Credentials: aws.AnonymousCredentials{}},
		})
		check(t, err)
		request, answer := httptest.NewRequest(http.MethodGet, "/v1/shops/acme/orders", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+key)
		function.ServeHTTP(answer, request)
		if logged := log.String(); answer.Code != http.StatusServiceUnavailable || len(api.drainRequests()) > 0 ||
			!strings.Contains(logged, `"Unavailable":1`) || !strings.Contains(logged, cause) || strings.Contains(logged+answer.Body.String(), "hunter2") {
			t.Errorf("got %d %s\n%s", answer.Code, answer.Body, logged)
		}
		if _, err := function.Gate.Identity(t.Context(), ""); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("dev would be told %v", err)
		}
	}
}

func TestMetadataUnderAPublicPathAndForReading(t *testing.T) {
	const public = publicURL + "/tools/shop"
	issuer := authtest.Start(t)
	shop, _ := startShop(t, nil, "PUBLIC_URL="+public, "OAUTH_ISSUER="+issuer.URL+"/", "OAUTH_AUDIENCE=app-id", "OAUTH_ADVERTISED_PREFIX=api://shop/", "OAUTH_SCOPE_CLAIMS=scp, roles")
	for route, scopes := range map[string]string{
		server.MCPPath:      "api://shop/orders:cancel api://shop/orders:read api://shop/orders:write",
		server.ReadOnlyPath: "api://shop/orders:read",
	} {
		for _, path := range []string{route, "/tools/shop" + route} {
			var got struct {
				Resource string
				Issuers  []string `json:"authorization_servers"`
				Scopes   []string `json:"scopes_supported"`
			}
			check(t, json.Unmarshal([]byte(shop.send(t, "", http.MethodGet, "/.well-known/oauth-protected-resource"+path, "").body), &got))
			if got.Resource != public+route || strings.Join(got.Issuers, " ") != issuer.URL || strings.Join(got.Scopes, " ") != scopes {
				t.Errorf("%s: %+v", path, got)
			}
		}
	}
	token := issuer.Token(authtest.Claims{"aud": "app-id", "roles": []string{"orders:read"}})
	shop.agent(t, token).result(`await request({path: '/shops/default/orders'})`)
}

// expectSmokeCheck requires that a check is there, with a verdict and some words.
func expectSmokeCheck(t *testing.T, checks []client.Check, name, decision, words string) {
	t.Helper()
	for _, c := range checks {
		if got := map[[2]bool]string{{true, false}: "ok", {true, true}: "note", {}: "failed"}[[2]bool{c.OK, c.Note}]; c.Name == name && got == decision && strings.Contains(c.Detail, words) {
			return
		}
	}
	t.Errorf("%s is not %s with %q: %+v", name, decision, words, checks)
}

func TestSmokeSaysWhetherCallersShareAnIdentity(t *testing.T) {
	for secret, want := range map[string][2]string{
		"":                                   {"note", "share one identity at the API, the function's role"},
		`{"headers": {"X-Key": "k"}}`:        {"note", "share one identity at the API, the secret's"},
		`{"headers": {"Sudo": "{subject}"}}`: {"ok", "each caller is named"},
	} {
		shop, _ := startShop(t, nil, "API_SECRET="+secret)
		checks := client.RunSmokeTest(t.Context(), client.Options{URL: shop.URL(), Credential: shop.key(t, "acme", "*")}, client.SmokeTarget{Path: "/shops/acme/orders"})
		expectSmokeCheck(t, checks, "identity", want[0], want[1])
	}
}

func TestSmokeExplainsATokenAndWhoCanSignIn(t *testing.T) {
	shop, _, issuer := startOAuthShop(t)
	smoke := func(s *site, claims authtest.Claims) []client.Check {
		options := client.Options{URL: oauthTarget, Transport: reverseProxy{site: s}}
		if claims != nil {
			options.Credential = issuer.Token(claims)
		}
		return client.RunOAuthSmokeTest(t.Context(), options)
	}
	expectSmokeCheck(t, smoke(shop, nil), "clients", "ok", "ChatGPT, VS Code and Cursor can sign in with the URL alone")
	expectSmokeCheck(t, smoke(shop, authtest.Claims{"aud": oauthTarget, "scope": "orders:read", "shop": "acme"}), "token", "ok", `"user-1" in the workspace "acme", with the scopes orders:read`)
	expectSmokeCheck(t, smoke(shop, authtest.Claims{"aud": oauthTarget, "scp": "api/orders:read", "shop": "acme"}), "token", "note", "OAUTH_SCOPE_PREFIX")
	expectSmokeCheck(t, smoke(shop, authtest.Claims{"aud": "other", "scope": ""}), "token", "failed", "401: the access token is not for the audience "+oauthTarget+`. The token has iss "`+issuer.URL+`", aud "other"`)
	expectSmokeCheck(t, client.RunOAuthSmokeTest(t.Context(), client.Options{URL: shop.BaseURL}), "resource", "note", "PUBLIC_URL")
	expectSmokeCheck(t, client.RunOAuthSmokeTest(t.Context(), client.Options{URL: startSite(t, "").URL()}), "resource", "failed", "OAUTH_ISSUER")

	// This one has Cognito's shape: a path, no registration, and no word of PKCE.
	pool := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/pool/.well-known/openid-configuration" {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprintf(w, `{"issuer": "http://%s/pool", "authorization_endpoint": "/a", "token_endpoint": "/t"}`, r.Host)
	}))
	defer pool.Close()
	cognito, _ := startShop(t, nil, "PUBLIC_URL="+publicURL, "OAUTH_ISSUER="+pool.URL+"/pool", "OAUTH_AUDIENCE="+oauthTarget)
	checks := smoke(cognito, nil)
	expectSmokeCheck(t, checks, "PKCE", "note", "code_challenge_methods_supported")
	expectSmokeCheck(t, checks, "clients", "note", "give it its client id; ChatGPT and the MCP Go SDK cannot")
}
