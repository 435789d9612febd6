package upstream

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/access"
)

// ErrNoCredential marks a failure to get the function's own credential for the API.
var ErrNoCredential = errors.New("the server has no credential for the API")

// Refusal is the error for a caller for whom there is no credential. No other caller's takes its place.
type Refusal struct {
	Reason string // for the caller
	cause  error  // for the log
}

func (r *Refusal) Error() string {
	if r.cause != nil {
		return r.cause.Error()
	}
	return r.Reason
}

// Identity says who a caller is to the API.
type Identity string

// The kinds of Identity. Each also comes with the X-Codemode-* headers, which only an API that was written for them reads.
const (
	SharedRole     Identity = "shared_role"     // the function's IAM role
	SharedSecret   Identity = "shared_secret"   // one secret or token
	PerWorkspace   Identity = "per_workspace"   // one secret, and the caller's workspace
	Named          Identity = "named"           // one secret, and the caller's subject or claim
	OwnSecret      Identity = "own_secret"      // the key's own
	ExchangedToken Identity = "exchanged_token" // one traded for the caller's access token
)

// credential is what is added to each request: a signature, or what one value of the secret says.
type credential struct {
	signer  *signer
	fields  []field
	grant   *grant
	names   []string // of the headers and parameters that it sets
	secrets redactor // those that all callers share
}

// field is a header or a query parameter.
type field struct {
	name           string
	value          template
	inQuery, plain bool
}

func (c *credential) add(f field) error {
	if c.sets(f.name, f.inQuery) {
		return fmt.Errorf("%s is set twice", f.name)
	}
	c.fields, c.names = append(c.fields, f), append(c.names, f.name)
	if !f.value.uses(ownSecret) {
		c.secrets = append(c.secrets, f.secrets(nil)...)
	}
	return nil
}

func (c *credential) sets(name string, inQuery bool) bool {
	return slices.ContainsFunc(c.fields, func(f field) bool { return f.inQuery == inQuery && strings.EqualFold(f.name, name) })
}

// secrets returns what must not come back of a field's value. The caller matters only for {secret}.
func (f field) secrets(caller *access.Caller) (found redactor) {
	if f.plain {
		return nil
	}
	if !f.value.namesCaller() {
		if f.inQuery {
			found = secretsAfter(f.name+"=", f.value.fill(caller))
		} else {
			found = secretsIn(f.value.fill(caller))
		}
	}
	for _, p := range f.value {
		if p.source == ownSecret && len(f.value) > 1 {
			found = append(found, secretsIn(p.fill(caller))...)
		} else if p.source == literal && len(f.value) > 1 {
			// Text beside a name is often more of the name, as in {subject}@example.com.
			found = append(found, tokensAmong(p.text)...)
		}
	}
	return found
}

func (c *credential) templates() (all []template) {
	for _, f := range c.fields {
		all = append(all, f.value)
	}
	if c.grant != nil {
		all = append(all, c.grant.templates()...)
	}
	return all
}

func (c *credential) uses(sources ...source) bool {
	return slices.ContainsFunc(c.templates(), func(t template) bool { return t.uses(sources...) })
}

func (c *credential) identity() Identity {
	switch {
	case c.signer != nil:
		return SharedRole
	case c.grant != nil && c.grant.exchangesToken():
		return ExchangedToken
	case c.uses(ownSecret):
		return OwnSecret
	case c.uses(subject, claim):
		return Named
	case c.uses(workspace):
		return PerWorkspace
	default:
		return SharedSecret
	}
}

// admit returns a *Refusal for a caller who lacks what the credential asks for.
func (c *credential) admit(caller *access.Caller) error {
	for _, t := range c.templates() {
		if err := t.admit(caller); err != nil {
			return err
		}
	}
	if caller.APISecret.Reveal() != "" && !c.uses(ownSecret) {
		return &Refusal{Reason: "this key has its own secret for the API, which this deployment would not send; its owner must put {secret} in the API's secret, or make a key without one"}
	}
	if c.grant != nil {
		return c.grant.admit(caller)
	}
	return nil
}

// authorize adds the credential to a request. It returns what to keep out of the response, and the token that it sent, if any.
func (c *credential) authorize(request *http.Request, call Request) (secrets redactor, sent *token, err error) {
	if err := c.admit(call.Caller); err != nil {
		return nil, nil, err
	}
	if c.signer != nil {
		secrets, err = c.signer.authorize(request, call.Body)
		return secrets, nil, err
	}
	secrets = slices.Clip(c.secrets)
	var pairs []string
	for _, f := range c.fields {
		value := f.value.fill(call.Caller)
		if f.inQuery {
			pairs = append(pairs, strings.ReplaceAll(url.Values{f.name: {value}}.Encode(), "+", "%20"))
		} else {
			request.Header[f.name] = []string{value}
		}
		if f.value.uses(ownSecret) {
			secrets = append(secrets, f.secrets(call.Caller)...)
		}
	}
	if pairs != nil {
		request.URL.RawQuery = strings.Join(append(c.otherPairs(call.RawQuery), pairs...), "&")
	}
	if c.grant != nil {
		if sent, err = c.grant.token(request.Context(), call.Caller); err != nil {
			return nil, nil, err
		}
		request.Header["Authorization"] = []string{"Bearer " + sent.text}
		secrets = append(secrets, sent.secrets...)
	}
	return secrets, sent, nil
}

// otherPairs returns a query's pairs less those that the credential sets. A request has such a pair
// only if it was prepared under an earlier value of the secret.
func (c *credential) otherPairs(query string) []string {
	return slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		return pair == "" || c.sets(name, true)
	})
}
