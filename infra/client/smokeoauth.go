package client

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/server"
)

// RunOAuthSmokeTest reads the metadata of a server and its issuer as a client would, and says which clients can sign in.
// If there is a credential, it says why that is refused, or which caller it becomes.
func RunOAuthSmokeTest(ctx context.Context, o Options) []Check {
	if o.URL = strings.TrimRight(o.URL, "/"); !strings.HasSuffix(o.URL, server.ReadOnlyPath) {
		o.URL = baseURL(o.URL) + server.MCPPath
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	s := &signIn{ctx: ctx, options: o}
	checks := runChecks(step{"resource", s.readResource}, step{"issuer", s.readIssuer}, step{"scopes", s.checkScopes}, step{"PKCE", s.pkce},
		step{"registration", s.registration}, step{"client id documents", s.documents}, step{"clients", s.clients})
	if o.Credential != "" { // a token can be explained even where no client could have got it
		checks = append(checks, runChecks(step{"token", s.token})...)
	}
	return checks
}

type signIn struct {
	ctx      context.Context
	options  Options
	resource oauthex.ProtectedResourceMetadata
	issuer   oauthex.AuthServerMeta
}

// wellKnown returns the places of a URL's metadata: with the name before the URL's path, as the RFCs have it, and after the base.
func wellKnown(base, route, name string) []string {
	address, err := url.Parse(base)
	if err != nil || address.Host == "" {
		return []string{base}
	}
	name = "/.well-known/" + name
	return slices.Compact([]string{address.Scheme + "://" + address.Host + name + address.EscapedPath() + route, base + name + route})
}

// firstJSON reads the first of some places that has a document.
func firstJSON[T any](s *signIn, urls []string, into *T) (err error) {
	for _, location := range urls {
		if err = getJSON(s.ctx, Options{URL: location, Transport: s.options.Transport}, into); err == nil {
			break
		}
	}
	return err
}

func (s *signIn) readResource() (string, error) {
	base := baseURL(s.options.URL)
	err := firstJSON(s, wellKnown(base, strings.TrimPrefix(s.options.URL, base), "oauth-protected-resource"), &s.resource)
	switch refusal, _ := errors.AsType[*Refusal](err); {
	case refusal != nil && refusal.Status == http.StatusNotFound, err == nil && len(s.resource.AuthorizationServers) == 0:
		return "", fmt.Errorf("%s names no issuer; set %[2]sOAUTH_ISSUER and %[2]sOAUTH_AUDIENCE, and let any proxy pass /.well-known/", s.options.URL, config.Prefix)
	case err != nil:
		return "", err
	}
	detail := fmt.Sprintf("%s, with the scopes %s", s.resource.Resource, listed(s.resource.ScopesSupported))
	if s.resource.Resource != s.options.URL {
		return "", note(fmt.Sprintf("%s. Clients must be given that URL, and will refuse %s; %sPUBLIC_URL sets it", detail, s.options.URL, config.Prefix))
	}
	return detail, nil
}

func (s *signIn) readIssuer() (string, error) {
	name := s.resource.AuthorizationServers[0]
	base := strings.TrimSuffix(name, "/")
	// The order is the MCP specification's.
	urls := append(wellKnown(base, "", "oauth-authorization-server")[:1], wellKnown(base, "", "openid-configuration")...)
	switch err := firstJSON(s, urls, &s.issuer); {
	case err != nil:
		return "", fmt.Errorf("%s has no metadata that clients can read: %w", name, err)
	case s.issuer.Issuer != name:
		return "", fmt.Errorf("%s calls itself %q, so clients will refuse it; set %sOAUTH_ISSUER to the URL in its tokens' iss", name, s.issuer.Issuer, config.Prefix)
	case s.issuer.AuthorizationEndpoint == "" || s.issuer.TokenEndpoint == "":
		return "", fmt.Errorf("%s has no authorization_endpoint or no token_endpoint, so nobody can sign in there", name)
	}
	return name, nil
}

// findUnlistedScopes returns the scopes that clients ask for and that the issuer's scopes_supported lacks, if it has that list.
func (s *signIn) findUnlistedScopes() []string {
	return slices.DeleteFunc(slices.Clone(s.resource.ScopesSupported), func(scope string) bool {
		return len(s.issuer.ScopesSupported) == 0 || slices.Contains(s.issuer.ScopesSupported, scope) || strings.HasPrefix(scope, dexAudienceScope)
	})
}

// dexAudienceScope starts the scope by which a client asks Dex for another client's audience.
const dexAudienceScope = "audience:server:client_id:"

// isDex recognizes Dex by its fixed endpoints, since no metadata says that an issuer demands openid.
func (s *signIn) isDex() bool {
	base := strings.TrimSuffix(s.issuer.Issuer, "/")
	return s.issuer.AuthorizationEndpoint == base+"/auth" && s.issuer.TokenEndpoint == base+"/token" && s.issuer.JWKSURI == base+"/keys"
}

func (s *signIn) checkScopes() (string, error) {
	requested, unlisted := s.resource.ScopesSupported, s.findUnlistedScopes()
	switch {
	case s.isDex() && (!slices.Contains(requested, "openid") || len(unlisted) > 0):
		return "", fmt.Errorf("clients ask for %s, but the issuer has Dex's endpoints, and Dex demands openid and refuses the contract's scopes; "+
			"set %[2]sOAUTH_ADVERTISED_SCOPES=openid,groups, %[2]sOAUTH_SCOPE_CLAIMS=groups and %[2]sOAUTH_ALLOW_AT_HASH=true", listed(requested), config.Prefix)
	case len(unlisted) > 0:
		return "", note(fmt.Sprintf("the issuer does not list %s. Many accept scopes that they do not list; if this one does not, register them or set %sOAUTH_ADVERTISED_SCOPES", listed(unlisted), config.Prefix))
	default:
		return "clients ask for " + listed(requested), nil
	}
}

func (s *signIn) hasPKCE() bool {
	return slices.Contains(s.issuer.CodeChallengeMethodsSupported, "S256")
}

func (s *signIn) pkce() (string, error) {
	switch methods := s.issuer.CodeChallengeMethodsSupported; {
	case s.hasPKCE():
		return "S256 is advertised", nil
	case len(methods) > 0:
		return "", fmt.Errorf("the issuer takes only %s, and every MCP client needs S256", listed(methods))
	default:
		return "", note("the metadata lacks code_challenge_methods_supported")
	}
}

func (s *signIn) registration() (string, error) {
	if s.issuer.RegistrationEndpoint == "" {
		return "", note("there is no dynamic client registration")
	}
	return "dynamic client registration is advertised; the issuer may still limit who uses it", nil
}

func (s *signIn) documents() (string, error) {
	if !s.issuer.ClientIDMetadataDocumentSupported {
		return "", note("a client cannot use its URL as its id")
	}
	return "a client can use its URL as its id", nil
}

func (s *signIn) clients() (string, error) {
	who, but := "Claude, Claude Code, ChatGPT, VS Code and Cursor", ""
	if !s.hasPKCE() {
		who = "Claude, Claude Code, VS Code and Cursor"
		but = "; ChatGPT and the MCP Go SDK cannot, since they insist that PKCE is advertised, and ChatGPT takes no API key either"
	}
	if len(s.findUnlistedScopes()) > 0 {
		who = "if the issuer accepts those scopes, " + who
	}
	const byHand = "once you register each at the issuer and give it its client id"
	switch {
	case s.issuer.RegistrationEndpoint != "" && s.hasPKCE():
		return who + " can sign in with the URL alone", nil
	case s.issuer.RegistrationEndpoint != "":
		return "", note(who + " can sign in with the URL alone" + but)
	case s.issuer.ClientIDMetadataDocumentSupported:
		return "", note(who + " can sign in: those with a client id document with the URL alone, and the others " + byHand + but)
	default:
		return "", note(who + " can sign in " + byHand + but)
	}
}

func (s *signIn) token() (string, error) {
	caller, err := whoAmI(s.ctx, s.options)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		var body struct{ Error struct{ Message string } }
		_ = json.Unmarshal([]byte(refusal.Body), &body) // else the body is shown whole
		return "", fmt.Errorf("%d: %s%s", refusal.Status, cmp.Or(body.Error.Message, refusal.Body), showClaims(s.options.Credential))
	} else if err != nil {
		return "", err
	}
	detail := fmt.Sprintf("%s is the subject %q in the workspace %q, with the scopes %s", caller.Credential, caller.Subject, caller.Workspace, listed(caller.Scopes))
	if caller.ReadOnly {
		detail += ", for reads alone"
	}
	known := func(scope string) bool {
		return slices.ContainsFunc(s.resource.ScopesSupported, func(advertised string) bool { return strings.HasSuffix(advertised, scope) })
	}
	// With openid among them, the advertised scopes may be the issuer's own and say nothing of the contract's.
	hasKnownScope := slices.ContainsFunc(caller.Scopes, known) || len(caller.Scopes) > 0 && slices.Contains(s.resource.ScopesSupported, "openid")
	if claims := showClaims(s.options.Credential); claims != "" && len(s.resource.ScopesSupported) > 0 && !hasKnownScope {
		return "", note(fmt.Sprintf("%s. It has no scope of the contract; see %[2]sOAUTH_SCOPE_PREFIX and %[2]sOAUTH_SCOPE_CLAIMS%s", detail, config.Prefix, claims))
	}
	return detail, nil
}

// showClaims quotes the claims of a JWT that decide on it, unverified. The server's own reasons hold nothing from a token.
func showClaims(token string) string {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return ""
	}
	var claims map[string]json.RawMessage
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return ""
	}
	var shown []string
	for _, name := range []string{"iss", "aud", "sub", "exp", "nbf", "scope", "scp", "roles", "permissions", "groups", "token_use", "typ"} {
		var seconds int64
		if claims[name] == nil {
			continue
		} else if (name == "exp" || name == "nbf") && json.Unmarshal(claims[name], &seconds) == nil {
			shown = append(shown, name+" "+time.Unix(seconds, 0).UTC().Format(time.RFC3339))
		} else {
			shown = append(shown, name+" "+string(claims[name]))
		}
	}
	return ". The token has " + listed(shown)
}

func listed(items []string) string { return cmp.Or(strings.Join(items, ", "), "(none)") }
