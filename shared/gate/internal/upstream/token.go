package upstream

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/codemode-lambda/codemode/shared/access"
)

const (
	tokenTimeout = 5 * time.Second
	// A token is replaced this long before its end, or half way if it is short-lived.
	tokenMargin = time.Minute
	// unstatedLife is how long a token is kept whose endpoint gives no expires_in.
	unstatedLife = 5 * time.Minute
	// A 401 may mean that the token was withdrawn, or only that one caller may not do one thing. So it drops
	// the token only within this allowance.
	dropBurst, dropEvery = 5, 30 * time.Second
	// A request that is not sent costs its caller nothing, so failed fetches have an allowance too.
	failureBurst, failureEvery = 5, time.Second
)

// slotKey is a hash of all that is sent to get a token. Callers share a token only if they would ask for the same one.
type slotKey [sha256.Size]byte

// slot keeps one token.
type slot struct {
	fetching        singleflight.Group
	token           atomic.Pointer[token]
	failure         atomic.Pointer[error]
	drops, failures *rate.Limiter
}

// token is an access token for the API.
type token struct {
	text    string
	secrets redactor
	until   time.Time
	slot    *slot
	// dropping makes requests that are refused together count as one.
	dropping sync.Mutex
}

// token returns the caller's token, and fetches one if none is kept.
func (g *grant) token(ctx context.Context, caller *access.Caller) (*token, error) {
	request := g.request(caller)
	key := slotKey(sha256.Sum256(fmt.Appendf(nil, "%q %q %s", request.ClientID, request.ClientSecret, request.EndpointParams.Encode())))
	s, found := g.slots.Get(key)
	if !found {
		s = &slot{drops: rate.NewLimiter(rate.Every(dropEvery), dropBurst), failures: rate.NewLimiter(rate.Every(failureEvery), failureBurst)}
		if other, lost, _ := g.slots.PeekOrAdd(key, s); lost {
			s = other
		}
	}
	if cached := s.cachedToken(); cached != nil {
		return cached, nil
	}
	return share(ctx, &s.fetching, tokenTimeout, func(ctx context.Context) (*token, error) {
		if cached := s.cachedToken(); cached != nil { // another fetch has just ended
			return cached, nil
		}
		if s.failures.TokensAt(wallClock()) < 1 {
			return nil, *s.failure.Load()
		}
		secrets := append(secretsIn(request.ClientSecret), secretsIn(caller.Token.Reveal())...)
		granted, err := g.fetch(ctx, request)
		if err == nil && !isLine(granted.AccessToken) {
			err = errors.New("its token is not one line of text")
		}
		if err != nil {
			err = g.explain(err, append(secrets, basicSecret(request.ClientID, request.ClientSecret)))
			s.failure.Store(&err)
			s.failures.AllowN(wallClock(), 1)
			return nil, err
		}
		lifetime := unstatedLife
		if !granted.Expiry.IsZero() {
			lifetime = time.Until(granted.Expiry)
		}
		if g.exchangesToken() {
			lifetime = min(lifetime, time.Until(caller.TokenExpires))
		}
		fresh := &token{
			text: granted.AccessToken, secrets: append(secrets, secretsIn(granted.AccessToken)...),
			until: wallClock().Add(lifetime - min(tokenMargin, lifetime/2)), slot: s,
		}
		s.token.Store(fresh)
		return fresh, nil
	})
}

func (s *slot) cachedToken() *token {
	if t := s.token.Load(); t != nil && wallClock().Before(t.until) {
		return t
	}
	return nil
}

// drop forgets a token that the API has refused. It reports whether the next request will carry another.
func (t *token) drop() bool {
	t.dropping.Lock()
	defer t.dropping.Unlock()
	if t.slot.token.Load() != t {
		return true
	}
	if !t.slot.drops.AllowN(wallClock(), 1) {
		return false
	}
	t.slot.token.CompareAndSwap(t, nil)
	return true
}
