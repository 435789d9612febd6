package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate/internal/upstream"
	"github.com/codemode-lambda/codemode/shared/tracing"
)

// identify returns a request with its caller, and the headers that tell the API who calls.
func (s *Session) identify(p *Prepared) upstream.Request {
	request := p.request
	request.Header = request.Header.Clone()
	header := request.Header
	caller := p.caller
	request.Caller = caller
	scopes := make([]string, len(caller.Scopes))
	for i, scope := range caller.Scopes {
		scopes[i] = headerText(scope)
	}
	header["X-Codemode-Workspace"] = []string{headerText(caller.Workspace)}
	header["X-Codemode-Subject"] = []string{headerText(caller.Subject)}
	header["X-Codemode-Scopes"] = []string{strings.Join(scopes, " ")}
	header["X-Codemode-Run"] = []string{s.Actor.Run}
	if s.trace != "" {
		header["X-Amzn-Trace-Id"] = []string{s.trace}
	}
	if parent := s.Actor.TraceParent; parent != "" && header[tracing.Header] == nil { // a declared parameter that the program set stays
		header[tracing.Header] = []string{string(parent)}
	}
	return request
}

// headerText percent-encodes "%" and all but visible ASCII, so that a name cannot break
// out of its header and two names never arrive as one.
func headerText(name string) string {
	special := func(r rune) bool { return r <= ' ' || r > '~' || r == '%' }
	if !strings.ContainsFunc(name, special) {
		return name
	}
	var text []byte
	for _, b := range []byte(name) {
		if special(rune(b)) {
			text = fmt.Appendf(text, "%%%02X", b)
		} else {
			text = append(text, b)
		}
	}
	return string(text)
}

// supplied names the headers and query parameters that the API's credential sets, and refuses a caller who lacks what it asks for.
func (s *Session) supplied(ctx context.Context, p *Prepared) ([]string, *Error) {
	if err := p.api.settingsErr; err != nil {
		return nil, &Error{Code: errcode.Unavailable, Message: "the server's settings for the API " + p.api.Name + " are invalid, so nothing was sent; its log has the cause", Cause: err}
	}
	// The shared credential must not replace a key's own, which may have fewer rights.
	if key := s.Actor.Caller; p.api.Name == "" && len(key.NamedAPISecrets) > 0 || p.api.Name != "" && key.APISecret.Reveal() != "" {
		return nil, Errorf(errcode.InsufficientScope, "nothing was sent: this key's own secret is not for an API of this deployment; "+
			"its owner must make a new key, with --api-secret-file NAME=FILE for a named API, or else --api-secret-file FILE")
	}
	names, err := p.api.client.Admit(ctx, p.caller)
	switch {
	case err == nil:
		return names, nil
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, limitError(ctx.Err())
	default:
		return nil, credentialError(p.api.qualifyError(err))
	}
}

// credentialError is the refusal for a request to which no credential could be added.
func credentialError(err error) *Error {
	if refusal, ok := errors.AsType[*upstream.Refusal](err); ok {
		return &Error{Code: errcode.InsufficientScope, Message: "nothing was sent: " + refusal.Reason, Cause: refusal}
	}
	return &Error{Code: errcode.Unavailable, Message: upstream.ErrNoCredential.Error() + ", so nothing was sent; its log has the cause", Cause: err}
}

// Identity says who a caller is to the API.
type Identity = upstream.Identity

// The kinds of Identity.
const (
	SharedRole     = upstream.SharedRole
	SharedSecret   = upstream.SharedSecret
	PerWorkspace   = upstream.PerWorkspace
	Named          = upstream.Named
	OwnSecret      = upstream.OwnSecret
	ExchangedToken = upstream.ExchangedToken
)

// Identity reads the secret of one of the bundle's APIs, if it has one. Its error is for the operator.
func (g *Gate) Identity(ctx context.Context, apiName string) (Identity, error) {
	identity, _, err := g.apis[apiName]().describeCredential(ctx)
	return identity, err
}

// Supplied names the headers and query parameters that an API's credential sets, which search leaves out.
// While the secret cannot be read there are none, and no request is sent either.
func (g *Gate) Supplied(ctx context.Context, apiName string) []string {
	_, names, _ := g.apis[apiName]().describeCredential(ctx)
	return names
}

func (a *API) describeCredential(ctx context.Context) (Identity, []string, error) {
	if a.settingsErr != nil {
		return "", nil, a.settingsErr
	}
	identity, names, err := a.client.Describe(ctx)
	return identity, names, a.qualifyError(err)
}
