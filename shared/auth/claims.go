package auth

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/codemode-lambda/codemode/shared/config"
)

// clockSkew is how far the issuer's clock may be ahead of ours. The library alone would allow five minutes.
const clockSkew = 30 * time.Second

// claims is a token's payload. It is a map because decoding into a struct would ignore the case of names.
type claims map[string]json.RawMessage

func (c claims) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return c[name] != nil && string(c[name]) != "null" })
}

// text reads a claim that is a string. Anything else reads as "".
func (c claims) text(name string) string {
	var s string
	_ = json.Unmarshal(c[name], &s)
	return s
}

// list reads a claim that is a string or an array of them.
func (c claims) list(name string) []string {
	var list []string
	if json.Unmarshal(c[name], &list) != nil {
		return []string{c.text(name)}
	}
	return list
}

// name reads a claim that names someone: a string, or a whole number with every digit kept.
func (c claims) name(claim string) (string, error) {
	if !c.has(claim) {
		return "", &Rejected{fmt.Sprintf("the token has no %s claim", claim)}
	}
	name := string(c[claim])
	if name[0] == '"' {
		name = c.text(claim)
	} else if strings.Trim(name, "0123456789") != "" {
		return "", &Rejected{fmt.Sprintf("the token's %s claim is neither a string nor a whole number", claim)}
	}
	if err := checkName(name); err != nil {
		return "", &Rejected{fmt.Sprintf("the token's %s claim %v", claim, err)}
	}
	return name, nil
}

// names returns the claims that can name the caller to the API. An address that the issuer has not verified
// is left out, since anyone could have typed it in.
func (c claims) names() map[string]string {
	names := map[string]string{}
	for claim := range c {
		if name, err := c.name(claim); err == nil && !c.isUnverified(claim) {
			names[claim] = name
		}
	}
	return names
}

func (c claims) isUnverified(claim string) bool {
	return c.has(claim+"_verified") && strings.Trim(string(c[claim+"_verified"]), `"`) != "true"
}

// isIssuedTo reports whether a token names a client: in client_id (RFC 9068, Cognito), azp, cid (Okta) or appid (Entra).
func (c claims) isIssuedTo(clientID string) bool {
	return clientID != "" && slices.ContainsFunc([]string{"client_id", "azp", "cid", "appid"}, func(claim string) bool { return c.text(claim) == clientID })
}

// scopes gives the scopes in some claims that have one of the prefixes, without it.
func (c claims) scopes(scopeClaims, prefixes []string) []string {
	var scopes []string
	for _, claim := range scopeClaims {
		granted := c.list(claim)
		if spaced := c.text(claim); spaced != "" {
			granted = strings.Split(spaced, " ")
		}
		for _, scope := range granted {
			i := slices.IndexFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(scope, prefix) })
			if i >= 0 && grantable(scope[len(prefixes[i]):]) {
				scopes = append(scopes, scope[len(prefixes[i]):])
			}
		}
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// checkUse refuses what the issuer signed for another purpose than to be borne to an API now, above all an ID token.
// Issuers mark access tokens in the header (RFC 9068), in token_use (Cognito), in typ (Keycloak), or not at all.
func (c claims) checkUse(mediaType string, o OAuth, now time.Time) error {
	mediaType = strings.TrimPrefix(strings.ToLower(mediaType), "application/")
	use, kind := c.text("token_use"), strings.ToLower(c.text("typ"))
	marked := use == "access" || kind == "bearer"
	var notBefore float64
	_ = json.Unmarshal(c["nbf"], &notBefore) // the library has refused one that is malformed
	switch {
	case use == "id", kind == "id", mediaType == "id_token+jwt", c.has("c_hash"):
		return &Rejected{"this is an ID token; send the access token"}
	case c.has("at_hash", "nonce") && !marked && mediaType != "at+jwt" && !o.AllowAtHash:
		return &Rejected{"the token has at_hash or nonce, like an ID token; send the access token. If the issuer's access tokens have them too, as Dex's do, the server needs " + config.Prefix + "OAUTH_ALLOW_AT_HASH"}
	case use == "refresh", kind == "refresh", kind == "offline":
		return &Rejected{"this is a refresh token; send the access token"}
	case !c.has("scope", "scp") && !c.has(o.ScopeClaims...) && !marked && mediaType != "at+jwt":
		return &Rejected{"the token has no " + strings.Join(o.ScopeClaims, " or ") + " claim, like an ID token; send an access token"}
	case c.isIssuedTo(o.Approvers.ClientID):
		return &Rejected{"the token was issued to the approvers' client, which cannot call the API; agents need a client of their own"}
	case c.has("cnf"):
		return &Rejected{"the access token is bound to a key or a certificate; send a bearer token"}
	case notBefore > float64(now.Add(clockSkew).Unix()):
		return &Rejected{"the access token is not valid yet"}
	}
	return nil
}
