package auth

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	mcpauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/codemode-lambda/codemode/shared/access"
)

// readOnlySuffix makes the audience of a client that signed in for the read-only route,
// since a client asks for a token for the very URL that it was given (RFC 8707).
const readOnlySuffix = "/readonly"

// OAuth says which access tokens to accept. The zero value accepts none.
type OAuth struct {
	// Issuer is an OpenID Connect issuer's URL, with or without a closing slash.
	Issuer string
	// Audience must be in a token's aud. A token for Audience + "/readonly" gives a read-only caller.
	Audience string
	// SubjectClaim names the claim that identifies a user. Empty means sub.
	SubjectClaim string
	// NameClaims name the claims that can hold a user's display name. The first that a token has is used.
	NameClaims []string
	// WorkspaceClaim names the claim that holds the workspace. Without one, callers are in the default workspace.
	WorkspaceClaim string
	// ScopePrefix is what the issuer puts before the contract's scopes. Scopes without it are another API's.
	ScopePrefix string
	// AdvertisedPrefix takes ScopePrefix's place in the metadata, for an issuer that is asked for a scope by a longer name than it grants.
	AdvertisedPrefix string
	// ScopeClaims name the claims that together hold a token's scopes. Without any, they are scope and scp.
	ScopeClaims []string
	// AdvertisedScopes are the scopes that clients are told to request, with "*" for the contract's. Empty means "*".
	AdvertisedScopes []string
	// AllowAtHash accepts tokens with at_hash or nonce, for an issuer whose access tokens have them as its ID tokens do.
	AllowAtHash bool
	// Approvers sign in at the same issuer.
	Approvers Approvers
}

// Resource is a route that takes access tokens.
type Resource struct {
	URL, Name string
	Scopes    []string // the contract's
	ReadOnly  bool
}

// Metadata serves the RFC 9728 document by which a client finds the issuer, and the scopes to ask it for.
func (a *Authenticator) Metadata(ctx context.Context, resource Resource) http.Handler {
	return mcpauth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource:               resource.URL,
		ResourceName:           resource.Name,
		AuthorizationServers:   []string{a.issuer.name(ctx, a.now())},
		ScopesSupported:        a.oauth.listAdvertisedScopes(resource),
		BearerMethodsSupported: []string{"header"},
	})
}

func (o OAuth) listAdvertisedScopes(resource Resource) (scopes []string) {
	scopes = slices.DeleteFunc(slices.Clone(o.AdvertisedScopes), func(scope string) bool { return scope == access.Everything })
	if len(o.AdvertisedScopes) > 0 && !slices.Contains(o.AdvertisedScopes, access.Everything) {
		return scopes
	}
	prefix := cmp.Or(o.AdvertisedPrefix, o.scopePrefixes(resource.ReadOnly)[0])
	for _, scope := range resource.Scopes {
		if grantable(scope) && !slices.Contains(scopes, prefix+scope) {
			scopes = append(scopes, prefix+scope)
		}
	}
	return scopes
}

// scopePrefixes returns what may stand before a token's scopes, the one to ask for first. Cognito puts the audience
// there, and grants a token only its own audience's scopes, so the read-only audience has a prefix of its own.
func (o OAuth) scopePrefixes(readOnly bool) []string {
	if readOnly && o.ScopePrefix == o.Audience+"/" {
		return []string{o.Audience + readOnlySuffix + "/", o.ScopePrefix}
	}
	return []string{o.ScopePrefix}
}

// grantable reports whether an access token can hold the scope.
func grantable(scope string) bool {
	return scope != access.Everything && scope != access.Approve && checkScope(scope) == nil
}

// check verifies an access token, and gives its caller and when it expires.
func (o OAuth) check(ctx context.Context, issuer *issuer, token string, now time.Time) (access.Caller, time.Time, error) {
	verified, err := issuer.verify(ctx, token, now)
	if err != nil {
		return access.Caller{}, time.Time{}, err
	}
	if err := verified.claims.checkUse(verified.mediaType, o, now); err != nil {
		return access.Caller{}, time.Time{}, err
	}
	caller, err := o.caller(verified.claims)
	caller.TokenExpires = verified.expiresAt
	return caller, verified.expiresAt, err
}

// caller reads the claims of a token that the issuer signed.
func (o OAuth) caller(c claims) (access.Caller, error) {
	audiences := c.list("aud")
	full := slices.Contains(audiences, o.Audience)
	if o.Audience == "" {
		return access.Caller{}, &Rejected{"no audience is set here, so no access token is accepted; send an API key"}
	}
	if !full && !slices.Contains(audiences, o.Audience+readOnlySuffix) {
		return access.Caller{}, &Rejected{"the access token is not for the audience " + o.Audience}
	}
	caller, err := o.identify(c)
	if err != nil {
		return access.Caller{}, err
	}
	caller.Scopes, caller.Claims, caller.ReadOnly = c.scopes(o.ScopeClaims, o.scopePrefixes(!full)), c.names(), !full
	return caller, nil
}

// identify returns a caller with no rights. Agents and approvers share it, so that one user has one Subject as both.
func (o OAuth) identify(c claims) (access.Caller, error) {
	sub, err := c.name("sub")
	if err != nil {
		return access.Caller{}, err
	}
	caller := access.Caller{Credential: "oauth:" + o.Issuer + "#" + sub, Workspace: access.DefaultWorkspace} // an issuer has no #
	if caller.Subject, err = c.name(o.SubjectClaim); err != nil {
		return access.Caller{}, err
	}
	if c.isUnverified(o.SubjectClaim) {
		return access.Caller{}, &Rejected{"the issuer has not verified the token's " + o.SubjectClaim + " claim"}
	}
	if o.WorkspaceClaim != "" {
		if caller.Workspace, err = c.name(o.WorkspaceClaim); err != nil {
			return access.Caller{}, err
		}
	}
	for _, claim := range o.NameClaims {
		if name, err := c.name(claim); err == nil && !c.isUnverified(claim) {
			caller.Name = name
			break
		}
	}
	return caller, nil
}
