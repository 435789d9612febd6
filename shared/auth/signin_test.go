package auth

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/codemode-lambda/codemode/infra/localdb/dbtest"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/auth/authtest"
)

const testRedirectURL = "https://codemode.example/approvals"

type signInFixture struct {
	*fixture
	server *authtest.Issuer
}

func newSignInFixture(t *testing.T) signInFixture {
	server := authtest.Start(t)
	server.User = authtest.Claims{"sub": "00u8f3k2a9", "name": "Dana Lee", "org": "acme", "groups": []string{"finance", "reviewers"}}
	return signInFixture{newFixture(t, OAuth{
		Issuer: server.URL, Audience: "codemode", WorkspaceClaim: "org", NameClaims: []string{"name", "email"},
		Approvers: Approvers{ClientID: "approvals-page", Groups: []string{"reviewers"}, GroupsClaim: "groups"},
	}), server}
}

// authorize begins a sign-in, and returns the issuer's response to it.
func (f signInFixture) authorize() SignInResponse {
	f.t.Helper()
	signInRequest, err := f.BeginSignIn(f.t.Context(), testRedirectURL)
	if err != nil {
		f.t.Fatal(err)
	}
	request, _ := http.NewRequestWithContext(f.t.Context(), http.MethodGet, signInRequest.URL, nil)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		f.t.Fatal(err)
	}
	defer response.Body.Close()
	redirect, err := url.Parse(response.Header.Get("Location"))
	if err != nil || !strings.HasPrefix(redirect.String(), testRedirectURL+"?") {
		f.t.Fatalf("the issuer redirected to %v: %v", redirect, err)
	}
	return SignInResponse{Code: redirect.Query().Get("code"), State: redirect.Query().Get("state"), Verifier: signInRequest.Verifier}
}

func (f signInFixture) requireSession(response SignInResponse) Session {
	f.t.Helper()
	session, err := f.CompleteSignIn(f.t.Context(), testRedirectURL, response)
	if err != nil {
		f.t.Fatal(err)
	}
	return session
}

func (f signInFixture) requireRefusal(response SignInResponse, reason string) {
	f.t.Helper()
	session, err := f.CompleteSignIn(f.t.Context(), testRedirectURL, response)
	_, rejected := errors.AsType[*Rejected](err)
	if !rejected && !errors.Is(err, ErrNotApprover) || !strings.Contains(err.Error(), reason) || session.Token != "" {
		f.t.Errorf("got %+v and %v, want a refusal with %q", session, err, reason)
	}
}

func TestSignInCreatesAnApproverSession(t *testing.T) {
	f := newSignInFixture(t)
	response := f.authorize()
	if writes := f.db.Writes.Load(); writes != 0 {
		t.Errorf("an anonymous caller caused %d writes", writes)
	}
	f.db.Next(dbtest.AppliedThenFail)
	token := f.requireSession(response).Token
	want := access.Caller{
		Credential: "sign-in:" + f.server.URL + "#00u8f3k2a9", Subject: "00u8f3k2a9", Name: "Dana Lee", Workspace: "acme",
		Scopes: []string{access.Approve}, Groups: []string{"finance", "reviewers"},
	}
	if diff := cmp.Diff(want, f.accepts(token)); diff != "" {
		t.Error(diff)
	}
	f.rejects(token+"A", "has ended")
	f.advance(sessionLifetime - time.Second)
	f.accepts(token)
	f.advance(time.Second)
	f.rejects(token, "has ended")
}

func TestSignInValidatesClaims(t *testing.T) {
	for name, test := range map[string]struct {
		claim  string
		value  any
		reason string
	}{
		"another group":       {"groups", []string{"finance"}, "none of the groups"},
		"another letter case": {"groups", "Reviewers", "none of the groups"},
		"no groups":           {"groups", nil, "no groups in the claim groups"},
		"no workspace":        {"org", nil, "no org claim"},
		"another nonce":       {"nonce", "other", "nonce"},
		"no nonce":            {"nonce", nil, "nonce"},
		"another audience":    {"aud", "codemode", "not for the client"},
		"another party":       {"azp", "agent", "not for the client"},
		"another issuer":      {"iss", "https://other.example", "not issued by"},
		"expired":             {"exp", 1, "has expired"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newSignInFixture(t)
			f.server.User[test.claim] = test.value
			f.requireRefusal(f.authorize(), test.reason)
		})
	}
}

func TestSignInReadsMissingClaimsFromUserInfo(t *testing.T) {
	f := newSignInFixture(t)
	f.server.User = authtest.Claims{"sub": "dana", "org": "acme"}
	f.server.UserInfo = authtest.Claims{"org": "other", "groups": "reviewers", "email": "dana@example.com"}
	if got := f.requireSession(f.authorize()).Caller; got.Workspace != "acme" || got.Name != "dana@example.com" {
		t.Errorf("got %+v", got)
	}
	f.server.UserInfo["sub"] = "other"
	f.requireRefusal(f.authorize(), "another sub")
}

func TestSignInCannotBeReplayed(t *testing.T) {
	f := newSignInFixture(t)
	response := f.authorize()
	f.requireSession(response)
	f.requireRefusal(response, "expired or been used")

	f.server.AllowCodeReuse = true
	response = f.authorize()
	token := f.requireSession(response).Token
	f.requireRefusal(response, "already been used")
	if err := f.SignOut(t.Context(), token); err != nil {
		t.Fatal(err)
	}
	f.rejects(token, "has ended")
	f.requireRefusal(response, "already been used")
}

func TestSignInIsBoundToItsRequest(t *testing.T) {
	f := newSignInFixture(t)
	first, second := f.authorize(), f.authorize()
	f.requireRefusal(SignInResponse{first.Code, first.State, second.Verifier}, "not started in this browser tab")
	f.requireRefusal(SignInResponse{first.Code, second.State, second.Verifier}, "refused this sign-in's code")

	f.advance(maxSignInAge + time.Second)
	f.requireRefusal(second, "sign-in has expired")
	_, random, _ := strings.Cut(second.Verifier, ".")
	redated := fmt.Sprintf("%d.%s", f.clock.Unix(), random)
	f.requireRefusal(SignInResponse{second.Code, deriveValue(redated, "state"), redated}, "refused this sign-in's code")
}

func TestASessionEndsWhenTheSettingsNoLongerAdmitIt(t *testing.T) {
	f := newSignInFixture(t)
	token := f.requireSession(f.authorize()).Token
	for _, approvers := range []Approvers{{}, {ClientID: "approvals-page", Groups: []string{"legal"}}, {ClientID: "other", Groups: []string{"reviewers"}}} {
		f.oauth.Approvers = approvers
		f.advance(time.Minute)
		f.rejects(token, "has ended")
	}
}

func TestOneUserHasOneSubjectAsAgentAndApprover(t *testing.T) {
	f := newSignInFixture(t)
	f.server.SubjectType = "pairwise"
	if _, err := f.BeginSignIn(t.Context(), testRedirectURL); err == nil || !strings.Contains(err.Error(), "OAUTH_SUBJECT_CLAIM") {
		t.Errorf("with pairwise subjects: %v", err)
	}
	f.oauth.SubjectClaim = "email"
	f.server.User["email"] = "dana@example.com"
	agentClaims := authtest.Claims{"sub": "pairwise-2", "email": "dana@example.com", "aud": "codemode", "org": "acme", "scope": "read " + access.Approve, "groups": "reviewers"}
	agent, approver := f.accepts(f.server.Token(agentClaims)), f.requireSession(f.authorize()).Caller
	if agent.Subject != "dana@example.com" || approver.Subject != agent.Subject || agent.IsApprover() || agent.Groups != nil {
		t.Errorf("the agent is %+v, and the approver %+v", agent, approver)
	}
	agentClaims["email_verified"] = false
	f.rejects(f.server.Token(agentClaims), "has not verified")
}

func TestTheApproversClientCannotCallTheAPI(t *testing.T) {
	f := newSignInFixture(t)
	for _, claim := range []string{"client_id", "azp", "cid", "appid"} {
		f.rejects(f.server.Token(authtest.Claims{"aud": "codemode", "org": "acme", "scope": "read", claim: "approvals-page"}), "approvers' client")
	}
}

func TestAnIssuerOutageIsNoRefusal(t *testing.T) {
	f := newSignInFixture(t)
	response := f.authorize()
	f.server.Down.Store(true)
	_, err := f.CompleteSignIn(t.Context(), testRedirectURL, response)
	if _, rejected := errors.AsType[*Rejected](err); err == nil || rejected || !strings.HasSuffix(err.Error(), "status 503") {
		t.Errorf("got %v", err)
	}
}
