package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/config"
)

// The values of oauth.grant.
const (
	clientCredentials = "client_credentials"
	tokenExchange     = "token_exchange" // RFC 8693
	onBehalfOf        = "on_behalf_of"   // Entra's
)

type oauthDocument struct {
	Grant        string `json:"grant"`
	TokenURL     string `json:"token_url"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	Scope        string `json:"scope"`
	Audience     string `json:"audience"`
	Resource     string `json:"resource"`
}

// grant gets the API's access tokens from a token endpoint.
type grant struct {
	kind, url                                         string
	clientID, clientSecret, scope, audience, resource template
	// secretInBody is set once the endpoint has shown that it does not take HTTP Basic.
	secretInBody atomic.Bool
	slots        *lru.Cache[slotKey, *slot]
}

// tokenClient follows no redirect, which would take the secret elsewhere. Fetches are minutes apart, by when a kept connection would be dead.
var tokenClient = &http.Client{
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func parseGrant(doc *oauthDocument) (*grant, error) {
	g := &grant{kind: doc.Grant, url: strings.TrimSpace(doc.TokenURL)}
	switch u, err := url.Parse(g.url); {
	case !slices.Contains([]string{clientCredentials, tokenExchange, onBehalfOf}, g.kind):
		return nil, fmt.Errorf("grant must be %s, %s or %s", clientCredentials, tokenExchange, onBehalfOf)
	case err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "https" && (u.Scheme != "http" || !config.IsLoopback(u.Hostname())):
		return nil, errors.New("token_url must be a full https URL, or http on loopback, with no user")
	case variablePattern().MatchString(g.url):
		return nil, errors.New("token_url takes no variable")
	case strings.TrimSpace(doc.ClientID) == "" || strings.TrimSpace(doc.ClientSecret) == "":
		return nil, errors.New("client_id and client_secret are both needed")
	}
	for _, member := range []struct {
		name, text string
		into       *template
	}{
		{"client_id", doc.ClientID, &g.clientID}, {"client_secret", doc.ClientSecret, &g.clientSecret},
		{"scope", doc.Scope, &g.scope}, {"audience", doc.Audience, &g.audience}, {"resource", doc.Resource, &g.resource},
	} {
		var err error
		if *member.into, err = parseTemplate(strings.TrimSpace(member.text)); err != nil {
			return nil, fmt.Errorf("%s %w", member.name, err)
		}
	}
	g.slots, _ = lru.New[slotKey, *slot](1024) // fails only for a size below 1
	return g, nil
}

func (g *grant) templates() []template {
	return []template{g.clientID, g.clientSecret, g.scope, g.audience, g.resource}
}

func (g *grant) exchangesToken() bool { return g.kind != clientCredentials }

func (g *grant) admit(caller *access.Caller) error {
	if g.exchangesToken() && caller.Token.Reveal() == "" {
		return &Refusal{Reason: "the API is called with a token traded for the caller's access token, and this credential is an API key; sign in with OAuth"}
	}
	if slices.ContainsFunc(g.scope, func(p part) bool { return p.source != literal && strings.Contains(p.fill(caller), " ") }) {
		return &Refusal{Reason: "this credential's name or workspace has a space, so it cannot be part of one scope"}
	}
	return nil
}

// request is what to ask the endpoint for a caller.
func (g *grant) request(caller *access.Caller) *clientcredentials.Config {
	form := url.Values{}
	for name, t := range map[string]template{"scope": g.scope, "audience": g.audience, "resource": g.resource} {
		if t != nil {
			form.Set(name, t.fill(caller))
		}
	}
	switch g.kind {
	case tokenExchange:
		const accessToken = "urn:ietf:params:oauth:token-type:access_token"
		form.Set("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange")
		form.Set("subject_token", caller.Token.Reveal())
		form.Set("subject_token_type", accessToken)
		form.Set("requested_token_type", accessToken)
	case onBehalfOf:
		form.Set("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
		form.Set("assertion", caller.Token.Reveal())
		form.Set("requested_token_use", "on_behalf_of")
	}
	return &clientcredentials.Config{TokenURL: g.url, ClientID: g.clientID.fill(caller), ClientSecret: g.clientSecret.fill(caller), EndpointParams: form}
}

// fetch asks the endpoint once, or twice if it may want the client's secret in the other place. The library would
// try both after any failure, and report the second's error, which hides that it was the caller who was refused.
func (g *grant) fetch(ctx context.Context, request *clientcredentials.Config) (granted *oauth2.Token, err error) {
	ctx = context.WithValue(ctx, oauth2.HTTPClient, tokenClient)
	first := g.secretInBody.Load()
	for _, inBody := range []bool{first, !first} {
		request.AuthStyle = oauth2.AuthStyleInHeader
		if inBody {
			request.AuthStyle = oauth2.AuthStyleInParams
		}
		var failure error
		if granted, failure = request.Token(ctx); failure == nil {
			g.secretInBody.Store(inBody)
			return granted, nil
		}
		if err == nil || refusesGrant(failure) {
			err = failure
		}
		if !refused(failure) || refusesGrant(failure) {
			break
		}
	}
	return nil, err
}

// refused reports whether the endpoint is working, and said no.
func refused(err error) bool {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden}, answer.Response.StatusCode)
}

// refusesGrant reports whether the endpoint knew the client, and would not grant what it asked for.
func refusesGrant(err error) bool {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && slices.Contains([]string{"invalid_grant", "invalid_token", "invalid_scope", "invalid_target", "interaction_required", "consent_required"}, answer.ErrorCode)
}

// explain puts a failed fetch in words without secrets. It is a *Refusal if it concerns this caller alone.
func (g *grant) explain(err error, secrets redactor) error {
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // without the URL, whose query may hold a secret
		}
		return fmt.Errorf("the token endpoint: %s", secrets.text(err.Error()))
	}
	code := fmt.Sprintf("%.40s", secrets.text(cmp.Or(answer.ErrorCode, "no error code")))
	cause := fmt.Errorf("the token endpoint answered %d (%s) %.300s", answer.Response.StatusCode, code, secrets.text(answer.ErrorDescription))
	// RFC 8693, section 2.2.2 has invalid_request for a token that is not accepted.
	forCaller := g.exchangesToken() && (refusesGrant(err) || answer.ErrorCode == "invalid_request" || answer.ErrorCode == "access_denied")
	if refused(err) && (forCaller || g.clientSecret.uses(ownSecret)) {
		return &Refusal{Reason: "the API's issuer gives this caller no token (" + code + "); sign in again, or ask its owner for access", cause: cause}
	}
	return cause
}
