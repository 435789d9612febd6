package auth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/config"
)

const (
	// maxSignInAge bounds the time between BeginSignIn and CompleteSignIn.
	maxSignInAge = 10 * time.Minute
	// exchangeTimeout bounds all of CompleteSignIn's requests to the issuer.
	exchangeTimeout = 10 * time.Second
)

// ErrNotApprover is CompleteSignIn's error for a user who is authenticated, and is in none of Approvers.Groups.
var ErrNotApprover = errors.New("this account is in none of the groups that may approve plans")

// Approvers configures sign-in on the approvals page. The zero value turns it off.
type Approvers struct {
	// ClientID is a public client at the issuer, which agents do not use.
	ClientID string
	// Groups are those whose members are approvers.
	Groups []string
	// GroupsClaim names the claim that holds a user's groups.
	GroupsClaim string
	// Scopes are requested from the issuer, with openid.
	Scopes []string
}

func (a Approvers) includesAny(groups []string) bool {
	return slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(a.Groups, group) })
}

// SignInRequest is an authorization request. The browser keeps State and Verifier while it is at URL.
// The server stores nothing, so an anonymous caller cannot make it write to the table.
type SignInRequest struct {
	URL   string `json:"url"`
	State string `json:"state"`
	// Verifier is the PKCE code verifier, which starts with the Unix time of the request. The state and the nonce
	// are derived from it, so the issuer's response binds all three, and the time cannot be changed afterwards.
	Verifier string `json:"verifier"`
}

// SignInResponse is the issuer's authorization response, with the Verifier of its request.
type SignInResponse struct {
	Code     string `json:"code"`
	State    string `json:"state"`
	Verifier string `json:"verifier"`
}

// deriveValue returns a value for one purpose, from which verifier cannot be recovered.
func deriveValue(verifier, purpose string) string {
	sum := sha256.Sum256([]byte("codemode " + purpose + " " + verifier))
	return hex.EncodeToString(sum[:16])
}

// BeginSignIn starts the authorization code flow. Its errors are Authenticate's.
func (a *Authenticator) BeginSignIn(ctx context.Context, redirectURL string) (SignInRequest, error) {
	now := a.now()
	provider, err := a.discoverProvider(ctx, now)
	if err != nil {
		return SignInRequest{}, err
	}
	verifier := fmt.Sprintf("%d.%s", now.Unix(), oauth2.GenerateVerifier())
	state := deriveValue(verifier, "state")
	url := a.newClient(provider, redirectURL).AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oidc.Nonce(deriveValue(verifier, "nonce")))
	return SignInRequest{URL: url, State: state, Verifier: verifier}, nil
}

// CompleteSignIn redeems an authorization code, once, for a session. The issuer's tokens are discarded.
// Its errors are Authenticate's, or ErrNotApprover, with which the Session has only its Caller.
func (a *Authenticator) CompleteSignIn(ctx context.Context, redirectURL string, response SignInResponse) (Session, error) {
	now := a.now()
	if err := response.validate(now); err != nil {
		return Session{}, err
	}
	provider, err := a.discoverProvider(ctx, now)
	if err != nil {
		return Session{}, err
	}
	userClaims, err := a.fetchClaims(ctx, provider, redirectURL, response, now)
	if err != nil {
		return Session{}, err
	}
	caller, err := a.oauth.identify(userClaims)
	if err != nil {
		return Session{}, err
	}
	caller.Credential = "sign-in:" + a.oauth.Issuer + "#" + userClaims.text("sub")
	caller.Scopes = []string{access.Approve}
	approvers := a.oauth.Approvers
	caller.Groups = slices.DeleteFunc(userClaims.list(approvers.GroupsClaim), func(group string) bool { return checkName(group) != nil })
	switch {
	case len(caller.Groups) == 0:
		return Session{Caller: caller}, fmt.Errorf("%w: the issuer sent no groups in the claim %s", ErrNotApprover, approvers.GroupsClaim)
	case !approvers.includesAny(caller.Groups):
		return Session{Caller: caller}, ErrNotApprover
	}
	return a.createSession(ctx, deriveValue(response.Verifier, "session"), caller, now)
}

func (r SignInResponse) validate(now time.Time) error {
	unixTime, _, _ := strings.Cut(r.Verifier, ".")
	seconds, err := strconv.ParseInt(unixTime, 10, 40)
	age := now.Sub(time.Unix(seconds, 0))
	switch {
	case err != nil || r.Code == "" || r.State != deriveValue(r.Verifier, "state"):
		return &Rejected{"this sign-in was not started in this browser tab; sign in again"}
	case age > maxSignInAge || age < -clockSkew:
		return &Rejected{"this sign-in has expired; sign in again"}
	}
	return nil
}

// discoverProvider returns the issuer's metadata, if approvers can sign in there.
func (a *Authenticator) discoverProvider(ctx context.Context, now time.Time) (*oidc.Provider, error) {
	if a.oauth.Approvers.ClientID == "" {
		return nil, &Rejected{"sign-in is off, since " + config.Prefix + "APPROVER_CLIENT_ID is not set"}
	}
	discovery, err := a.issuer.discover(ctx, now)
	if err != nil {
		return nil, err
	}
	if slices.Equal(discovery.SubjectTypes, []string{"pairwise"}) && a.oauth.SubjectClaim == "sub" {
		return nil, &Rejected{"the issuer gives a user a different sub in each client, so requesters could approve their own plans; set " +
			config.Prefix + "OAUTH_SUBJECT_CLAIM to a claim that is the same in all, such as Entra's oid"}
	}
	return discovery.provider, nil
}

func (a *Authenticator) newClient(provider *oidc.Provider, redirectURL string) *oauth2.Config {
	endpoint := provider.Endpoint()
	endpoint.AuthStyle = oauth2.AuthStyleInParams // detection would send the code twice
	scopes := a.oauth.Approvers.Scopes
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = append([]string{oidc.ScopeOpenID}, scopes...)
	}
	return &oauth2.Config{ClientID: a.oauth.Approvers.ClientID, Endpoint: endpoint, RedirectURL: redirectURL, Scopes: scopes}
}

// fetchClaims exchanges the code, and returns the ID token's claims, with those from UserInfo if it lacks any.
func (a *Authenticator) fetchClaims(ctx context.Context, provider *oidc.Provider, redirectURL string, response SignInResponse, now time.Time) (claims, error) {
	ctx, cancel := context.WithTimeout(oidc.ClientContext(ctx, a.issuer.client), exchangeTimeout)
	defer cancel()
	tokens, err := a.newClient(provider, redirectURL).Exchange(ctx, response.Code, oauth2.VerifierOption(response.Verifier))
	if err != nil {
		return nil, classifyExchangeError(err)
	}
	idToken, _ := tokens.Extra("id_token").(string)
	idClaims, err := a.verifyIDToken(ctx, idToken, deriveValue(response.Verifier, "nonce"), now)
	if err != nil || provider.UserInfoEndpoint() == "" || a.oauth.hasApproverClaims(idClaims) {
		return idClaims, err
	}
	// In this flow an issuer may send the claims of scopes from UserInfo alone (OpenID Connect Core, section 5.4).
	userInfo, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	var merged claims
	if err == nil {
		err = userInfo.Claims(&merged)
	}
	if err != nil {
		return nil, fmt.Errorf("reading UserInfo from the OAuth issuer: %w", err)
	}
	if userInfo.Subject != idClaims.text("sub") {
		return nil, &Rejected{"the issuer's UserInfo is for another sub than its ID token"}
	}
	maps.Copy(merged, idClaims)
	return merged, nil
}

// classifyExchangeError omits the response's body, which oauth2.RetrieveError would print.
func classifyExchangeError(err error) error {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !ok:
		return fmt.Errorf("redeeming a code at the OAuth issuer: %w", err)
	case refusal.ErrorCode == "invalid_grant":
		return &Rejected{"the issuer refused this sign-in's code, which has expired or been used; sign in again"}
	case refusal.ErrorCode != "" && refusal.Response.StatusCode < 500:
		return &Rejected{fmt.Sprintf("the issuer refused this sign-in with %.40q; %sAPPROVER_CLIENT_ID must be a public client, which has no secret", refusal.ErrorCode, config.Prefix)}
	default:
		return fmt.Errorf("redeeming a code at the OAuth issuer: status %d", refusal.Response.StatusCode)
	}
}

// verifyIDToken follows OpenID Connect Core, section 3.1.3.7.
func (a *Authenticator) verifyIDToken(ctx context.Context, idToken, nonce string, now time.Time) (claims, error) {
	if idToken == "" {
		return nil, &Rejected{"the issuer sent no ID token"}
	}
	token, err := a.issuer.verify(ctx, idToken, now)
	if err != nil {
		return nil, err
	}
	clientID, c := a.oauth.Approvers.ClientID, token.claims
	switch {
	case !slices.Contains(c.list("aud"), clientID), c.has("azp") && c.text("azp") != clientID:
		return nil, &Rejected{"the ID token is not for the client " + clientID}
	case c.text("nonce") != nonce:
		return nil, &Rejected{"the ID token's nonce is not this sign-in's"}
	}
	return c, nil
}

func (o OAuth) hasApproverClaims(c claims) bool {
	return c.has(o.Approvers.GroupsClaim) && c.has(o.SubjectClaim) && c.has(o.NameClaims...) && (o.WorkspaceClaim == "" || c.has(o.WorkspaceClaim))
}
