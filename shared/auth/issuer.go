package auth

import (
	"cmp"
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const (
	// The keys are fetched again this often, so that one which the issuer has withdrawn stops working.
	keysFresh = 5 * time.Minute
	// While the issuer is down, its last keys serve for this long.
	keysUsable = 24 * time.Hour
	// A token that no known key signed may mean a new key, or junk. It prompts a fetch only within this rate limit.
	fetchBurst, fetchEvery = 3, 5 * time.Second

	fetchTimeout     = 3 * time.Second
	maxDocumentBytes = 1 << 20
)

// issuer keeps the signing keys of an OpenID Connect issuer. The library's own key set would fetch them
// for every junk token, trust a withdrawn key for ever, and report an outage as a bad signature.
type issuer struct {
	url          string
	client       *http.Client
	fetchLimiter *rate.Limiter
	fetching     singleflight.Group
	known        atomic.Pointer[keySet]
}

// keySet is what is known of the issuer. It is replaced, never changed.
type keySet struct {
	discovery      discovery
	keys           []jose.JSONWebKey
	fetched, tried time.Time
	err            error // of the latest try
}

// discovery is the issuer's metadata.
type discovery struct {
	Issuer       string   `json:"issuer"` // as the issuer spells it
	JWKSURL      string   `json:"jwks_uri"`
	SubjectTypes []string `json:"subject_types_supported"`
	provider     *oidc.Provider
}

func newIssuer(url string) *issuer {
	// Fetches are minutes apart, by when a kept connection would be dead.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	i := &issuer{
		url:          url,
		client:       &http.Client{Transport: issuerTransport{transport, strings.HasPrefix(url, "http:")}},
		fetchLimiter: rate.NewLimiter(rate.Every(fetchEvery), fetchBurst),
	}
	i.known.Store(&keySet{})
	return i
}

// IsSameIssuer reports whether two URLs name one issuer. Auth0's ends in a slash, which is easily left off.
func IsSameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// name returns the issuer's URL as the issuer spells it, since clients compare the two exactly (RFC 8414, section 3.3).
func (i *issuer) name(ctx context.Context, now time.Time) string {
	set := i.known.Load()
	if set.discovery.provider == nil {
		set = i.refresh(ctx, now)
	}
	return cmp.Or(set.discovery.Issuer, i.url)
}

// discover returns the issuer's metadata, which is as fresh as its keys.
func (i *issuer) discover(ctx context.Context, now time.Time) (discovery, error) {
	set := i.known.Load()
	if set.discovery.provider == nil || now.Sub(set.tried) >= keysFresh {
		set = i.refresh(ctx, now)
	}
	if set.discovery.provider == nil {
		return discovery{}, fmt.Errorf("fetching the metadata of the OAuth issuer %s: %w", i.url, set.err)
	}
	return set.discovery, nil
}

// verifiedToken is a JWT that the issuer signed, and that has not expired. Its audience and purpose are unchecked.
type verifiedToken struct {
	claims    claims
	mediaType string
	expiresAt time.Time
}

func (i *issuer) verify(ctx context.Context, token string, now time.Time) (verifiedToken, error) {
	// Only algorithms with a public key: the issuer's keys are no secret.
	signed, err := jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{
		jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
	})
	if err != nil {
		return verifiedToken{}, &Rejected{"the credential is neither an API key nor a JWT signed with a public-key algorithm"}
	}
	key, err := i.signer(ctx, signed, now)
	if err != nil {
		return verifiedToken{}, err
	}
	header := signed.Signatures[0].Header
	verified, err := oidc.NewVerifier(i.url, &oidc.StaticKeySet{PublicKeys: []crypto.PublicKey{key}}, &oidc.Config{
		SupportedSigningAlgs: []string{header.Algorithm},
		SkipClientIDCheck:    true, // the library takes one audience, and an access token may have either of two
		SkipIssuerCheck:      true, // it does not ignore a trailing slash
		Now:                  func() time.Time { return now },
	}).Verify(ctx, token)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return verifiedToken{}, &Rejected{"the token has expired"}
	}
	var c claims
	if err != nil || verified.Claims(&c) != nil {
		return verifiedToken{}, &Rejected{"the token is not valid yet, or one of its standard claims is malformed"}
	}
	if !IsSameIssuer(verified.Issuer, i.url) {
		return verifiedToken{}, &Rejected{"the token is not issued by " + i.url}
	}
	mediaType, _ := header.ExtraHeaders[jose.HeaderType].(string)
	return verifiedToken{c, mediaType, verified.Expiry}, nil
}

// signer finds the issuer's key that signed the token.
func (i *issuer) signer(ctx context.Context, token *jose.JSONWebSignature, now time.Time) (crypto.PublicKey, error) {
	set := i.known.Load()
	key := set.signer(token, now)
	if key == nil || now.Sub(set.tried) >= keysFresh {
		set = i.refresh(ctx, now)
		key = set.signer(token, now)
	}
	switch {
	case key != nil:
		return key, nil
	case set.err != nil:
		return nil, fmt.Errorf("fetching the keys of the OAuth issuer %s: %w", i.url, set.err)
	default:
		return nil, &Rejected{"the token is not signed by a key of " + i.url}
	}
}

func (s *keySet) signer(token *jose.JSONWebSignature, now time.Time) crypto.PublicKey {
	if now.Sub(s.fetched) >= keysUsable {
		return nil
	}
	header := token.Signatures[0].Header
	for _, key := range s.keys {
		if header.KeyID != "" && key.KeyID != "" && key.KeyID != header.KeyID || key.Algorithm != "" && key.Algorithm != header.Algorithm {
			continue
		}
		if _, err := token.Verify(key.Key); err == nil {
			return key.Key
		}
	}
	return nil
}

// refresh fetches the keys if the rate limit permits, and gives what is then known.
func (i *issuer) refresh(ctx context.Context, now time.Time) *keySet {
	_, _, _ = i.fetching.Do("", func() (any, error) {
		if i.fetchLimiter.AllowN(now, 1) {
			// Others share this fetch, so it does not end with its caller.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
			defer cancel()
			discovered, keys, err := i.fetch(ctx)
			next := keySet{discovery: discovered, keys: keys, fetched: now, tried: now, err: err}
			if err != nil {
				last := i.known.Load()
				next.discovery, next.keys, next.fetched = last.discovery, last.keys, last.fetched
			}
			i.known.Store(&next)
		}
		return nil, nil
	})
	return i.known.Load()
}

func (i *issuer) fetch(ctx context.Context) (discovered discovery, keys []jose.JSONWebKey, err error) {
	// The library's own check of the name minds a closing slash.
	provider, err := oidc.NewProvider(oidc.InsecureIssuerURLContext(oidc.ClientContext(ctx, i.client), i.url), i.url)
	if err != nil {
		return discovery{}, nil, err
	}
	discovered.provider = provider
	if err := provider.Claims(&discovered); err != nil {
		return discovery{}, nil, err
	}
	if !IsSameIssuer(discovered.Issuer, i.url) {
		return discovery{}, nil, fmt.Errorf("its metadata names another issuer, %.200q", discovered.Issuer)
	}
	keys, err = i.fetchKeys(ctx, discovered.JWKSURL)
	return discovered, keys, err
}

func (i *issuer) fetchKeys(ctx context.Context, url string) ([]jose.JSONWebKey, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := i.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var document struct{ Keys []json.RawMessage }
	if err := json.NewDecoder(response.Body).Decode(&document); err != nil {
		return nil, fmt.Errorf("reading %s: %w", url, err)
	}
	if document.Keys == nil {
		return nil, fmt.Errorf("%s is not a key set", url)
	}
	var keys []jose.JSONWebKey
	for _, raw := range document.Keys {
		// Keys that are not understood are to be ignored (RFC 7517, section 5).
		var key jose.JSONWebKey
		if key.UnmarshalJSON(raw) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// issuerTransport holds for every fetch and redirect: TLS unless the issuer itself is plain HTTP, a bounded body,
// and no error page carried into the log.
type issuerTransport struct {
	next  *http.Transport
	plain bool
}

func (t issuerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" && !t.plain {
		return nil, errors.New("the URL is not https")
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest && request.Method == http.MethodGet { // classifyExchangeError reads a POST's
		response.Body.Close()
		return nil, fmt.Errorf("status %d", response.StatusCode)
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxDocumentBytes)
	return response, nil
}
