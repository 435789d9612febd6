package auth

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"

	"github.com/go-jose/go-jose/v4"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/auth/authtest"
)

const audience = "https://mcp.example/mcp/code"

type oauthFixture struct {
	*fixture
	idp *authtest.Issuer
}

func newOAuthFixture(t *testing.T, oauth OAuth) oauthFixture {
	idp := authtest.Start(t)
	oauth.Issuer, oauth.Audience = idp.URL, audience
	return oauthFixture{newFixture(t, oauth), idp}
}

// token is a good access token, but for the changes.
func (k oauthFixture) token(changes authtest.Claims) string {
	claims := authtest.Claims{"aud": audience, "scope": "read", "org": "acme", "jti": rand.Text()}
	maps.Copy(claims, changes)
	return k.idp.Token(claims)
}

func TestAnAccessTokenGivesItsCaller(t *testing.T) {
	k := newOAuthFixture(t, OAuth{WorkspaceClaim: "org"})
	for name, c := range map[string]struct {
		claims authtest.Claims
		change func(*access.Caller)
	}{
		"plain":                   {},
		"one of its audiences":    {claims: authtest.Claims{"aud": []string{"other", audience}}},
		"scp as an array":         {claims: authtest.Claims{"scope": nil, "scp": []string{"read"}}},
		"scp as a string":         {claims: authtest.Claims{"scope": nil, "scp": "read"}},
		"* grants nothing":        {claims: authtest.Claims{"scope": "* read  read"}},
		"nor can a token approve": {authtest.Claims{"scope": access.Approve}, func(c *access.Caller) { c.Scopes = nil }},
		"nor does a broken scope": {claims: authtest.Claims{"scope": []string{"read", "a\r\nX: y", "a b", "a,*"}}},
		"nor a claim's near twin": {claims: authtest.Claims{"Scope": "write", "SUB": "root", "Org": "other"}},
		"marked, with a nonce":    {claims: authtest.Claims{"typ": "Bearer", "nonce": "n"}},
		"a clock slightly ahead":  {claims: authtest.Claims{"nbf": k.clock.Unix() + 10}},
		"several scopes":          {authtest.Claims{"scope": "write read"}, func(c *access.Caller) { c.Scopes = []string{"read", "write"} }},
		"no scopes":               {authtest.Claims{"scope": ""}, func(c *access.Caller) { c.Scopes = nil }},
		"a numbered workspace":    {authtest.Claims{"org": int64(9007199254740993)}, func(c *access.Caller) { c.Workspace = "9007199254740993" }},
		"for the read-only route": {authtest.Claims{"aud": audience + "/readonly"}, func(c *access.Caller) { c.ReadOnly = true }},
		"any script": {authtest.Claims{"sub": "Zoë|山田"}, func(c *access.Caller) {
			c.Subject, c.Credential = "Zoë|山田", "oauth:"+k.idp.URL+"#Zoë|山田"
		}},
	} {
		want := access.Caller{Credential: "oauth:" + k.idp.URL + "#user-1", Subject: "user-1", Workspace: "acme", Scopes: []string{"read"}}
		if c.change != nil {
			c.change(&want)
		}
		token := k.token(c.claims)
		want.Token = access.NewSecret(token)
		got, err := k.Authenticate(t.Context(), token)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(want, "Claims", "TokenExpires")); diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
	k.accepts(k.idp.TypedToken("at+jwt", authtest.Claims{"aud": audience, "org": "acme"}))
	if fetches, reads := k.idp.KeyFetches.Load(), k.db.Reads.Load(); fetches != 1 || reads != 0 {
		t.Errorf("%d fetches and %d reads", fetches, reads)
	}
}

func TestTokensThatAreRejected(t *testing.T) {
	k := newOAuthFixture(t, OAuth{WorkspaceClaim: "org"})
	for reason, cases := range map[string][]authtest.Claims{
		"not for the audience": {{"aud": nil}, {"aud": ""}, {"aud": "client-1"}, {"aud": audience + "/other"}, {"aud": nil, "client_id": audience}},
		"not issued by":        {{"iss": "https://other.example"}, {"iss": nil}},
		"malformed":            {{"exp": "soon"}},
		"expired":              {{"exp": k.clock.Unix() - 1}, {"exp": nil}},
		"not valid yet":        {{"nbf": k.clock.Unix() + 60}, {"nbf": k.clock.Unix() + 3600}},
		"ID token":             {{"token_use": "id"}, {"typ": "ID"}, {"nonce": "n"}, {"at_hash": "h"}, {"c_hash": "h"}, {"scope": nil}},
		"refresh token":        {{"typ": "Refresh"}},
		"bound to":             {{"cnf": map[string]string{"jkt": "k"}}},
		"sub claim":            {{"sub": nil}, {"sub": ""}, {"sub": "a\r\nX-Codemode-Workspace: b"}},
		"org claim":            {{"org": nil}, {"org": ""}, {"org": "acme "}, {"org": "a\nb"}, {"org": []string{"a", "b"}}, {"org": true}, {"org": 1.5}},
	} {
		for _, claims := range cases {
			k.rejects(k.token(claims), reason)
		}
	}

	encode := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
	valid, other := strings.Split(k.token(nil), "."), strings.Split(k.token(authtest.Claims{"org": "other"}), ".")
	k.rejects("opaque", "neither")
	k.rejects(encode(`{"alg":"none"}`)+"."+valid[1]+".", "neither")
	k.rejects(encode(`{"alg":"HS256"}`)+"."+valid[1]+"."+valid[2], "neither")
	k.rejects(valid[0]+"."+other[1]+"."+valid[2], "not signed")
	k.rejects(authtest.Start(t).Token(authtest.Claims{"iss": k.idp.URL, "aud": audience, "scope": "read", "org": "acme"}), "not signed")
}

func TestCognitoScopes(t *testing.T) {
	k := newOAuthFixture(t, OAuth{ScopePrefix: audience + "/"})
	scope := fmt.Sprintf("openid write %[1]s/batches:read %[1]s/* %[1]s/ https://other.example/admin", audience)
	caller := k.accepts(k.token(authtest.Claims{"token_use": "access", "scope": scope}))
	if !cmp.Equal(caller.Scopes, []string{"batches:read"}) || caller.Workspace != access.DefaultWorkspace {
		t.Errorf("got %+v", caller)
	}

	const reading = audience + "/readonly/batches:read"
	if got := k.metadata(Resource{Scopes: []string{"batches:read"}, ReadOnly: true})["scopes_supported"]; !cmp.Equal(got, []any{reading}) {
		t.Errorf("the read-only route advertises %v", got)
	}
	caller = k.accepts(k.token(authtest.Claims{"token_use": "access", "aud": audience + "/readonly", "scope": reading}))
	if !cmp.Equal(caller.Scopes, []string{"batches:read"}) || !caller.ReadOnly {
		t.Errorf("got %+v", caller)
	}
}

func TestACachedTokenStillExpiresOnTime(t *testing.T) {
	k := newOAuthFixture(t, OAuth{})
	token := k.token(authtest.Claims{"exp": k.clock.Unix() + 2})
	k.accepts(token)
	k.advance(2*time.Second + time.Millisecond)
	k.rejects(token, "expired")
}

func TestKeyRotation(t *testing.T) {
	k := newOAuthFixture(t, OAuth{})
	old := k.token(nil)
	k.accepts(old)

	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	k.idp.Publish(jose.JSONWebKey{Key: rsaKey, KeyID: "next", Algorithm: "RS256"})
	k.accepts(k.token(nil))
	_, unnamed, _ := ed25519.GenerateKey(nil)
	k.idp.Publish(jose.JSONWebKey{Key: unnamed, Algorithm: "EdDSA"})
	k.accepts(k.token(nil))

	k.idp.Withdraw()
	k.advance(keysFresh)
	k.rejects(old, "not signed")
}

func TestJunkTokensCostFewFetchesAndDelayANewKeyLittle(t *testing.T) {
	k := newOAuthFixture(t, OAuth{})
	unrelated := authtest.Start(t)
	for range 50 {
		unrelated.Rotate()
		k.rejects(unrelated.Token(nil), "not signed")
	}
	if fetches := k.idp.KeyFetches.Load(); fetches > fetchBurst {
		t.Errorf("%d fetches", fetches)
	}
	k.accepts(k.token(nil))
	k.idp.Rotate()
	k.advance(fetchEvery)
	k.accepts(k.token(nil))
}

func TestFirstTokensAtOnceAreAllAccepted(t *testing.T) {
	k := newOAuthFixture(t, OAuth{})
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			if _, err := k.Authenticate(t.Context(), k.token(nil)); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
}

func TestAnIssuerThatIsDown(t *testing.T) {
	k := newOAuthFixture(t, OAuth{})
	k.idp.Down.Store(true)
	_, secret := k.create(Key{})
	k.accepts(secret)
	k.rejects("wrong", "neither")
	if requests := k.idp.Requests.Load(); requests != 0 {
		t.Errorf("%d requests before any access token", requests)
	}

	token := k.token(authtest.Claims{"exp": k.clock.Add(48 * time.Hour).Unix()})
	for range 10 {
		k.cannotCheck(token, "status 503")
	}
	if requests := k.idp.Requests.Load(); requests > fetchBurst {
		t.Errorf("%d requests", requests)
	}

	k.idp.Down.Store(false)
	k.advance(fetchEvery)
	k.accepts(token)

	k.idp.Down.Store(true)
	k.advance(time.Hour)
	k.accepts(token)
	k.advance(keysUsable)
	k.cannotCheck(token, "status 503")
}

func TestAMisspeltIssuerIsNamed(t *testing.T) {
	idp := authtest.Start(t)
	k := newFixture(t, OAuth{Issuer: strings.Replace(idp.URL, "http:", "HTTP:", 1), Audience: audience})
	k.issuer.client.Transport = http.DefaultTransport
	k.cannotCheck(idp.Token(nil), `names another issuer, "`+idp.URL)
}

func TestAnIssuersClosingSlashDoesNotMatter(t *testing.T) {
	idp := authtest.Start(t)
	slashed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"issuer": "http://%s/", "jwks_uri": "%s/keys"}`, r.Host, idp.URL)
	}))
	defer slashed.Close()
	for setting, actual := range map[string]string{idp.URL + "/": idp.URL, slashed.URL: slashed.URL + "/"} {
		k := &fixture{t: t, Authenticator: New(nil, OAuth{Issuer: setting, Audience: audience})}
		if got := k.metadata(Resource{})["authorization_servers"]; !cmp.Equal(got, []any{actual}) {
			t.Errorf("with %s, clients are sent to %v", setting, got)
		}
		k.accepts(idp.Token(authtest.Claims{"iss": actual, "aud": audience, "scope": "read"}))
		k.rejects(idp.Token(authtest.Claims{"iss": actual + "/other", "aud": audience, "scope": "read"}), "not issued by")
	}
}

func TestEntraScopesAndRoles(t *testing.T) {
	k := newOAuthFixture(t, OAuth{AdvertisedPrefix: "api://shop/", ScopeClaims: []string{"scp", "roles"}})
	if got := k.metadata(Resource{Scopes: []string{"read"}})["scopes_supported"]; !cmp.Equal(got, []any{"api://shop/read"}) {
		t.Errorf("advertised %v", got)
	}
	for want, claims := range map[string]authtest.Claims{
		"audit read": {"scope": nil, "scp": "read", "roles": []string{"audit", "*", access.Approve}},
		"audit":      {"scope": nil, "roles": []string{"audit"}},
		"":           {"scope": "read", "permissions": []string{"write"}},
	} {
		if got := k.accepts(k.token(claims)).Scopes; strings.Join(got, " ") != want {
			t.Errorf("%v gave %v", claims, got)
		}
	}
	k.rejects(k.token(authtest.Claims{"scope": nil, "roles": []string{"audit"}, "nonce": "n"}), "ID token")
	k.rejects(k.token(authtest.Claims{"scope": nil}), "no scp or roles claim")
}

func TestDexTokensAndScopes(t *testing.T) {
	k := newOAuthFixture(t, OAuth{AdvertisedScopes: []string{"openid", "groups"}, ScopeClaims: []string{"groups"}, AllowAtHash: true})
	if got := k.metadata(Resource{Scopes: []string{"read"}})["scopes_supported"]; !cmp.Equal(got, []any{"openid", "groups"}) {
		t.Errorf("advertised %v", got)
	}
	claims := authtest.Claims{"scope": nil, "groups": []string{"read"}, "at_hash": "h", "nonce": "n"}
	if got := k.accepts(k.token(claims)).Scopes; !cmp.Equal(got, []string{"read"}) {
		t.Errorf("got the scopes %v", got)
	}
	k.rejects(k.token(authtest.Claims{"groups": []string{"read"}, "at_hash": "h", "c_hash": "h"}), "ID token")
}

func TestOpenIDIsAddedWithoutAllowingAtHash(t *testing.T) {
	k := newOAuthFixture(t, OAuth{AdvertisedScopes: []string{"openid", "*"}, ScopePrefix: "shop/", ScopeClaims: []string{"groups"}})
	if got := k.metadata(Resource{Scopes: []string{"read"}})["scopes_supported"]; !cmp.Equal(got, []any{"openid", "shop/read"}) {
		t.Errorf("advertised %v", got)
	}
	k.rejects(k.token(authtest.Claims{"groups": []string{"read"}, "at_hash": "h"}), "OAUTH_ALLOW_AT_HASH")
	k.accepts(k.token(authtest.Claims{"token_use": "access", "at_hash": "h"}))
}

func TestClaimsThatCanNameTheCaller(t *testing.T) {
	k := newOAuthFixture(t, OAuth{})
	claims := k.accepts(k.token(authtest.Claims{
		"login": "zoë", "uid": 12, "https://shop.example/user": "z", "groups": []string{"a"}, "broken": "a\r\nSudo: root", "blank": "",
		"email": "root@shop.example", "email_verified": false, "phone_number": "+1555", "phone_number_verified": "true",
	})).Claims
	for name, want := range map[string]string{
		"login": "zoë", "uid": "12", "https://shop.example/user": "z", "phone_number": "+1555", "groups": "", "broken": "", "blank": "", "email": "",
	} {
		if claims[name] != want {
			t.Errorf("%s is %q, want %q", name, claims[name], want)
		}
	}
}

func (k *fixture) metadata(resource Resource) (document map[string]any) {
	k.t.Helper()
	answer := httptest.NewRecorder()
	k.Metadata(k.t.Context(), resource).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/", nil))
	if err := json.Unmarshal(answer.Body.Bytes(), &document); err != nil || answer.Header().Get("Access-Control-Allow-Origin") != "*" {
		k.t.Fatal(err, answer.Header())
	}
	return document
}

func TestAnHTTPSIssuersKeysComeOverHTTPS(t *testing.T) {
	idp := authtest.Start(t)
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"issuer": "https://%s", "jwks_uri": "%s/keys"}`, r.Host, idp.URL)
	}))
	defer front.Close()
	k := newFixture(t, OAuth{Issuer: front.URL, Audience: audience})
	k.issuer.client.Transport.(issuerTransport).next.TLSClientConfig = front.Client().Transport.(*http.Transport).TLSClientConfig
	k.cannotCheck(idp.Token(nil), "not https")
}

func TestMetadata(t *testing.T) {
	k := newOAuthFixture(t, OAuth{ScopePrefix: "api/"})
	k.idp.Down.Store(true)
	got := k.metadata(Resource{URL: audience, Name: "Tickets", Scopes: []string{"read", "*", "two words", access.Approve, "write"}})
	want := map[string]any{
		"resource": audience, "resource_name": "Tickets", "authorization_servers": []any{k.idp.URL},
		"scopes_supported": []any{"api/read", "api/write"}, "bearer_methods_supported": []any{"header"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// Whatever an issuer signs, a caller's texts are safe in a header and never hold *.
func FuzzClaims(f *testing.F) {
	f.Add(`{"aud":"a","sub":"s","org":12,"scope":"p/read p/*"}`)
	f.Add(`{"aud":["a"],"sub":"s\r\n","org":"\ud800","scp":["p/a\tb",1]}`)
	f.Fuzz(func(t *testing.T, payload string) {
		var c claims
		if json.Unmarshal([]byte(payload), &c) != nil {
			return
		}
		caller, err := OAuth{Issuer: "i", Audience: "a", WorkspaceClaim: "org", ScopePrefix: "p/", ScopeClaims: []string{"scope", "scp"}}.caller(c)
		if _, rejected := errors.AsType[*Rejected](err); rejected {
			return
		}
		texts := strings.Join(caller.Scopes, "") + caller.Subject + caller.Workspace
		if caller.Subject == "" || caller.Workspace == "" || slices.Contains(caller.Scopes, "*") || strings.ContainsFunc(texts, unicode.IsControl) {
			t.Errorf("%s gave %+v", payload, caller)
		}
	})
}
