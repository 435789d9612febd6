// Package auth turns a bearer token, an API key, an OAuth access token or an approver's session, into a caller.
package auth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"github.com/codemode-lambda/codemode/shared/access"
)

const (
	// trusted is how long a verdict is reused. It keeps the promise that a revoked key stops within 10 s.
	trusted = 8 * time.Second
	// maxTokenBytes is more than a function URL or API Gateway lets a real token be.
	maxTokenBytes = 16 << 10
)

// Rejected is the error for a token that is no good. Any other error means that it could not be checked.
type Rejected struct {
	// Reason is safe to show, and holds nothing from the token.
	Reason string
}

func (r *Rejected) Error() string { return r.Reason }

// Authenticator checks tokens. It is safe for concurrent use.
type Authenticator struct {
	keys   *Keys
	oauth  OAuth
	issuer *issuer // nil when OAuth is off
	now    func() time.Time
	// The two are apart so that no flood of bad tokens can evict a good one. Neither holds a token.
	accepted, bad *lru.Cache[digest, decision]
	checks        singleflight.Group // those in progress, by digest
}

type digest = [sha256.Size]byte

// decision is the outcome of checking a token, and the time for which it holds.
type decision struct {
	caller      access.Caller
	rejected    *Rejected
	from, until time.Time
	expires     time.Time // the token's own end, or zero
}

func (v decision) holds(now time.Time) bool { return !now.Before(v.from) && now.Before(v.until) }

// New makes an Authenticator. It does no I/O, so an issuer that is down cannot stop start-up.
func New(keys *Keys, oauth OAuth) *Authenticator {
	if len(oauth.ScopeClaims) == 0 {
		oauth.ScopeClaims = []string{"scope", "scp"}
	}
	oauth.SubjectClaim = cmp.Or(oauth.SubjectClaim, "sub")
	a := &Authenticator{keys: keys, oauth: oauth, now: wallClock}
	a.accepted, _ = lru.New[digest, decision](4096) // fails only for a size below 1
	a.bad, _ = lru.New[digest, decision](1024)
	if oauth.Issuer != "" {
		a.issuer = newIssuer(oauth.Issuer)
	}
	return a
}

// wallClock drops the monotonic reading, which need not advance while the process is frozen.
func wallClock() time.Time { return time.Now().Round(0) }

// Authenticate says whose token this is. Its error is a *Rejected, or else a fault whose text is for the log.
func (a *Authenticator) Authenticate(ctx context.Context, token string) (access.Caller, error) {
	if err := a.checkForm(token); err != nil {
		return access.Caller{}, err
	}
	hash, now := sha256.Sum256([]byte(token)), a.now()
	v, known := a.recall(hash, now)
	if !known {
		var err error
		if v, err = a.checkOnce(ctx, token, hash, now); err != nil {
			return access.Caller{}, err
		}
	}
	if v.rejected != nil {
		return access.Caller{}, v.rejected
	}
	v.caller.Scopes = slices.Clone(v.caller.Scopes)
	if !isKey(token) && !v.caller.IsApprover() {
		v.caller.Token = access.NewSecret(token)
	}
	return v.caller, nil
}

// Begin is Authenticate for a user who has other work to start. For an API key that was good when it was last
// read, it returns that caller at once and reads the key again meanwhile. Nothing may be sent or shown for the
// caller until confirm has returned nil. confirm may be called often and concurrently, and its errors are Authenticate's.
func (a *Authenticator) Begin(ctx context.Context, token string) (caller access.Caller, confirm func() error, err error) {
	var last decision
	var wasAccepted bool
	if isKey(token) && a.checkForm(token) == nil {
		last, wasAccepted = a.accepted.Get(sha256.Sum256([]byte(token)))
	}
	if now := a.now(); !wasAccepted || last.holds(now) || !last.expires.IsZero() && !now.Before(last.expires) {
		caller, err = a.Authenticate(ctx, token)
		return caller, func() error { return nil }, err
	}
	var reading errgroup.Group
	reading.Go(func() error {
		current, err := a.Authenticate(ctx, token)
		if err == nil && !reflect.DeepEqual(current, last.caller) {
			return errors.New("the rights of " + current.Credential + " changed during a call")
		}
		return err
	})
	caller = last.caller
	caller.Scopes = slices.Clone(caller.Scopes)
	return caller, reading.Wait, nil
}

// IsActive reports whether an access.Caller's Credential is neither revoked nor expired. It reads the table for
// an API key. An OAuth credential is always active, since only its issuer knows otherwise.
func (a *Authenticator) IsActive(ctx context.Context, credential string) (bool, error) {
	id, isKeyCredential := strings.CutPrefix(credential, keyCredentialPrefix)
	if !isKeyCredential {
		return true, nil
	}
	return a.keys.isActive(ctx, id, a.now())
}

func isKey(token string) bool { return strings.HasPrefix(token, keyPrefix) }

// checkForm refuses what is no use looking up.
func (a *Authenticator) checkForm(token string) error {
	switch {
	case token == "":
		return &Rejected{"no credential: send an API key or an access token as Authorization: Bearer"}
	case len(token) > maxTokenBytes:
		return &Rejected{"the credential is longer than 16 KiB"}
	case isKey(token) && !wellFormed(token):
		return &Rejected{"the API key is mistyped or cut short"}
	case !isKey(token) && a.issuer == nil:
		return &Rejected{"the credential is not an API key, which starts with " + keyPrefix + ", and OAuth is off"}
	}
	return nil
}

func (a *Authenticator) recall(hash digest, now time.Time) (decision, bool) {
	v, ok := a.accepted.Get(hash)
	if !ok {
		v, ok = a.bad.Get(hash)
	}
	return v, ok && v.holds(now)
}

// checkOnce shares one check among a token's concurrent callers, such as the 50 requests in flight of a resumed run.
// A caller checks for itself if the shared check was cancelled, or its result has expired, as after a freeze.
func (a *Authenticator) checkOnce(ctx context.Context, token string, hash digest, now time.Time) (decision, error) {
	isOwn := false
	result, err, _ := a.checks.Do(string(hash[:]), func() (any, error) {
		isOwn = true
		return a.evaluate(ctx, token, hash, now)
	})
	if v := result.(decision); isOwn || v.holds(a.now()) || err != nil && !errors.Is(err, context.Canceled) {
		return v, err
	}
	return a.evaluate(ctx, token, hash, now)
}

// evaluate checks a token anew. The verdict's time runs from before the check, so a slow one cannot stretch it.
func (a *Authenticator) evaluate(ctx context.Context, token string, hash digest, now time.Time) (decision, error) {
	v := decision{from: now, until: now.Add(trusted)}
	var err error
	sessionID, isSession := parseSessionID(token)
	switch {
	case isKey(token):
		v.caller, v.expires, err = a.keys.check(ctx, token, hash, now)
	case isSession:
		v.caller, v.expires, err = a.checkSession(ctx, sessionID, hash, now)
	default:
		v.caller, v.expires, err = a.oauth.check(ctx, a.issuer, token, now)
	}
	switch {
	case err == nil:
		if !v.expires.IsZero() && v.expires.Before(v.until) {
			v.until = v.expires
		}
		a.accepted.Add(hash, v)
	case errors.As(err, &v.rejected):
		a.accepted.Remove(hash)
		if isKey(token) || isSession { // a rejected access token costs no I/O, and may be good once the issuer's new key is known
			a.bad.Add(hash, v)
		}
	default:
		return decision{}, err
	}
	return v, nil
}
