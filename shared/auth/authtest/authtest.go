// Package authtest runs an OpenID Connect issuer on loopback, for tests. It signs anyone in without asking.
package authtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// Claims are a token's members. A nil value leaves that member out.
type Claims map[string]any

// Issuer is a running issuer.
type Issuer struct {
	URL string
	// User is added to the tokens that a sign-in yields. Set it before one begins.
	User Claims
	// UserInfo is what that endpoint returns, with the sub of User.
	UserInfo Claims
	// AllowCodeReuse redeems an authorization code more than once, as a faulty issuer would.
	AllowCodeReuse bool
	// SubjectType is the one type that the metadata lists: public at first.
	SubjectType string
	// Down makes every answer a 503.
	Down atomic.Bool
	// Requests counts the requests that arrived, and KeyFetches those for the key set.
	Requests, KeyFetches atomic.Int64

	t      testing.TB
	mu     sync.Mutex
	keys   []jose.JSONWebKey // private; the last one signs
	grants map[string]grant  // by authorization code
}

// Start runs an issuer with one key until the test ends.
func Start(t testing.TB) *Issuer {
	i := &Issuer{SubjectType: "public", t: t, grants: map[string]grant{}}
	i.Rotate()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", i.discovery)
	mux.HandleFunc("GET /keys", i.keySet)
	mux.HandleFunc("POST /register", i.register)
	mux.HandleFunc("GET /authorize", i.authorize)
	mux.HandleFunc("POST /token", i.exchange)
	mux.HandleFunc("GET /userinfo", i.serveUserInfo)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.Requests.Add(1)
		if i.Down.Load() {
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	i.URL = server.URL
	return i
}

// Rotate publishes a new key, and signs with it from now on.
func (i *Issuer) Rotate() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		i.t.Fatal(err)
	}
	i.Publish(jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: string(jose.ES256), Use: "sig"})
}

// Publish is Rotate with a private key of the test's choosing.
func (i *Issuer) Publish(key jose.JSONWebKey) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.keys = append(i.keys, key)
}

// Withdraw stops publishing every key but the newest.
func (i *Issuer) Withdraw() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.keys = i.keys[len(i.keys)-1:]
}

// Token signs the claims, on top of this issuer's iss, a sub of "user-1" and an exp an hour ahead.
func (i *Issuer) Token(claims Claims) string { return i.TypedToken("JWT", claims) }

// TypedToken is Token with the header's typ given.
func (i *Issuer) TypedToken(mediaType string, claims Claims) string {
	all := Claims{"iss": i.URL, "sub": "user-1", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, claims)
	maps.DeleteFunc(all, func(_ string, v any) bool { return v == nil })
	i.mu.Lock()
	key := i.keys[len(i.keys)-1]
	i.mu.Unlock()
	token, err := sign(key, mediaType, all)
	if err != nil {
		i.t.Errorf("signing a token: %v", err)
	}
	return token
}

func sign(key jose.JSONWebKey, mediaType string, claims Claims) (string, error) {
	payload, err := json.Marshal(claims)
	if err != nil {
		return "", err
	}
	options := new(jose.SignerOptions).WithType(jose.ContentType(mediaType))
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(key.Algorithm), Key: key}, options)
	if err != nil {
		return "", err
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}

func (i *Issuer) discovery(w http.ResponseWriter, _ *http.Request) {
	answer(w, http.StatusOK, map[string]any{
		"issuer":                                i.URL,
		"jwks_uri":                              i.URL + "/keys",
		"registration_endpoint":                 i.URL + "/register",
		"authorization_endpoint":                i.URL + "/authorize",
		"token_endpoint":                        i.URL + "/token",
		"userinfo_endpoint":                     i.URL + "/userinfo",
		"response_types_supported":              []string{"code"},
		"subject_types_supported":               []string{i.SubjectType},
		"id_token_signing_alg_values_supported": []string{"ES256"},
		"code_challenge_methods_supported":      []string{"S256"},
		"token_endpoint_auth_methods_supported": []string{"none"},
	})
}

func (i *Issuer) keySet(w http.ResponseWriter, _ *http.Request) {
	i.KeyFetches.Add(1)
	i.mu.Lock()
	defer i.mu.Unlock()
	// Real key sets hold kinds of key that a reader does not know, and must pass over.
	keys := []any{map[string]string{"kty": "OKP", "crv": "X448", "x": "AA"}}
	for _, key := range i.keys {
		keys = append(keys, key.Public())
	}
	answer(w, http.StatusOK, map[string]any{"keys": keys})
}

func answer(w http.ResponseWriter, status int, document map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(document)
}
