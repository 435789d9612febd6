package upstream

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/config"
)

func keyOf(subject, secret string) *access.Caller {
	return &access.Caller{Subject: subject, Workspace: "acme", APISecret: access.NewSecret(secret)}
}

func signedIn(subject string) *access.Caller {
	return &access.Caller{
		Subject: subject, Workspace: "acme", Claims: map[string]string{"https://id.example/login": subject + "1"},
		Token: access.NewSecret("token-of-" + subject), TokenExpires: time.Now().Add(time.Hour),
	}
}

func sendAs(t *testing.T, client *Client, caller *access.Caller, query string) (*Response, error) {
	request := Request{Method: http.MethodGet, Path: "/x", RawQuery: query, Header: http.Header{"Sudo": {"root"}}, Caller: caller}
	return client.Send(t.Context(), request, &ByteBudget{Each: 1 << 20, Total: 1 << 20})
}

func TestWhatASecretSends(t *testing.T) {
	for _, c := range []struct {
		secret   string
		caller   *access.Caller
		identity Identity
		want     string // the query, Authorization and Sudo
	}{
		{`{"headers": {"authorization": "token abc"}, "query": {"api key": "a b&c"}}`, keyOf("erin", ""), SharedSecret, "a=1&SUDO=root&api%20key=a%20b%26c|token abc|root"},
		{"\uFEFF{\r\n\"headers\": {\"sudo\": \"{subject}\"}}\r\n", keyOf("Zoë {secret}", ""), Named, "a=1&SUDO=root||Zoë {secret}"},
		{`{"query": {"sudo": "{subject}"}}`, keyOf("a&admin=1", ""), Named, "a=1&sudo=a%26admin%3D1||root"},
		{`{"plain_headers": {"Sudo": "{\"tenant\":\"{workspace}\"}"}}`, keyOf("erin", ""), PerWorkspace, `a=1&SUDO=root||{"tenant":"acme"}`},
		{`{"headers": {"Authorization": "{3f2b8c1e-9a4d}", "Sudo": "{claim.https://id.example/login}"}}`, signedIn("erin"), Named, "a=1&SUDO=root|{3f2b8c1e-9a4d}|erin1"},
		{`{"headers": {"Authorization": "Bearer {secret}"}, "plain_query": {"v": "2"}}`, keyOf("erin", "own"), OwnSecret, "a=1&SUDO=root&v=2|Bearer own|root"},
	} {
		sent := make(chan string, 1)
		client := connect(t, config.API{APISecret: c.secret}, aws.Config{}, func(_ http.ResponseWriter, r *http.Request) {
			sent <- r.URL.RawQuery + "|" + r.Header.Get("Authorization") + "|" + strings.Join(r.Header["Sudo"], ",")
		})
		if _, err := sendAs(t, client, c.caller, "a=1&SUDO=root"); err != nil {
			t.Fatalf("%s: %v", c.secret, err)
		}
		identity, _, _ := client.Describe(t.Context())
		if got := <-sent; got != c.want || identity != c.identity {
			t.Errorf("%s is %s, and sent %s; want %s", c.secret, identity, got, c.want)
		}
	}
}

func TestACallerWhoLacksWhatTheSecretAsksForIsRefused(t *testing.T) {
	const client = `"token_url": "http://127.0.0.1:0", "client_id": "c", "client_secret": "s"`
	for _, c := range []struct {
		secret string
		caller *access.Caller
		reason string
	}{
		{`{"headers": {"A": "{secret}"}}`, keyOf("erin", ""), "--api-secret-file"},
		{`{"query": {"a": "{secret}"}}`, signedIn("erin"), "--api-secret-file"},
		{`{"headers": {"Sudo": "{claim.email}"}}`, keyOf("erin", ""), "is an API key"},
		{`{"plain_headers": {"Sudo": "{claim.email}"}}`, signedIn("erin"), "email claim"},
		{`{"oauth": {"grant": "token_exchange", ` + client + `}}`, keyOf("erin", ""), "is an API key"},
		{`{"oauth": {"grant": "client_credentials", "scope": "user:{subject}", ` + client + `}}`, keyOf("erin admin", ""), "has a space"},
		{`{"headers": {"A": "shared"}}`, keyOf("erin", "own"), "would not send"},
		{"", keyOf("erin", "own"), "would not send"},
	} {
		api := connect(t, config.API{APISecret: c.secret}, rotating(), func(http.ResponseWriter, *http.Request) { t.Errorf("%s: sent", c.secret) })
		_, early := api.Admit(t.Context(), c.caller)
		_, late := sendAs(t, api, c.caller, "")
		for _, err := range []error{early, late} {
			if refusal, ok := errors.AsType[*Refusal](err); !ok || !strings.Contains(refusal.Reason, c.reason) || !errors.Is(late, ErrNotSent) {
				t.Errorf("%s: got %v, want a refusal with %q", c.secret, err, c.reason)
			}
		}
	}
}

func TestAMalformedSecretIsExplainedAndNotQuoted(t *testing.T) {
	oauth := func(members string) string {
		return `{"oauth": {"grant": "client_credentials", "token_url": "https://id.example", "client_id": "c", "client_secret": "hunter"` + members + `}}`
	}
	for _, c := range [][3]string{
		{"X-Id,X-Key", "hunter", "not one header's name"},
		{"Authorization: hunter", "hunter", "not one header's name"},
		{"host", "hunter", "sets itself"},
		{"X-Key", "hunter\nmore", "one line"},
		{"X-Key", oauth(""), "must be empty"},
		{"", "Bearer hunter", "API_SECRET_HEADER"},
		{"", `{"headers": {"A": hunter}}`, "not valid JSON"},
		{"", `{"headers": {"A": "hunter"}} more`, "not valid JSON"},
		{"", `{}`, "no headers"},
		{"", `{"header": {"A": "hunter"}}`, `unknown field "header"`},
		{"", `{"headers": "hunter"}`, "headers must be an object"},
		{"", `{"query": {"a": 1}}`, "query takes only strings"},
		{"", `{"headers": {"A": null}}`, "A is empty"},
		{"", `{"headers": {"A": "hunter\r\nB: c"}}`, "one line"},
		{"", `{"headers": {"A: hunter": "b"}}`, "not one header's name"},
		{"", `{"headers": {"a": "hunter"}, "plain_headers": {"A": "b"}}`, "A is set twice"},
		{"", `{"headers": {"X-Codemode-Subject": "hunter"}}`, "sets itself"},
		{"", `{"headers": {"Accept": "application/json"}}`, "plain_headers"},
		{"", `{"headers": {"A": "{hunter}"}}`, "variable"},
		{"", `{"headers": {"A": "${subject}"}}`, "variable"},
		{"", `{"headers": {"A": "{{subject}}"}}`, "variable"},
		{"", `{"headers": {"A": "{claims.user1}"}}`, "variable"},
		{"", `{"headers": {"A": "{claim.}"}}`, "variable"},
		{"", `{"plain_headers": {"A": "{secret}"}}`, "not be redacted"},
		{"", oauth(`, "grant": "password"`), "grant must be"},
		{"", oauth(`, "token_url": "http://id.example/hunter"`), "https"},
		{"", oauth(`, "token_url": "https://id.example/{workspace}"`), "no variable"},
		{"", oauth(`, "client_id": ""`), "both needed"},
		{"", oauth(`, "scopes": "a"`), `unknown field "scopes"`},
		{"", oauth(`}, "headers": {"authorization": "hunter"`), "oauth sets"},
	} {
		_, err := New(&config.API{APIURL: "http://127.0.0.1:0", APISecretHeader: c[0], APISecret: c[1]}, aws.Config{})
		if err == nil || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q and %q gave %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func TestSecretFromSecretsManager(t *testing.T) {
	const denied, deleted, scheduled, throttled, down = "AccessDeniedException", "ResourceNotFoundException", "InvalidRequestException", "ThrottlingException", "InternalServiceError"
	statuses := map[string]int{denied: 400, deleted: 400, scheduled: 400, throttled: 400, down: 500}
	var stored atomic.Value
	manager := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/us-west-2/secretsmanager/") {
			t.Errorf("signed as %s", r.Header.Get("Authorization"))
		}
		if text := stored.Load().(string); statuses[text] != 0 {
			http.Error(w, `{"__type":"`+text+`"}`, statuses[text])
		} else {
			fmt.Fprintf(w, `{"SecretString":%q}`, text)
		}
	}))
	defer manager.Close()
	awsConfig := rotating()
	awsConfig.BaseEndpoint, awsConfig.RetryMaxAttempts = &manager.URL, 1
	var logged error
	settings := &config.API{APISecretHeader: "X-Key", APISecretARN: "arn:aws:secretsmanager:us-west-2:111122223333:secret:api"}
	source, err := newSecretSource(settings, awsConfig, func(err error) { logged = err })
	if err != nil {
		t.Fatal(err)
	}
	const inUse, dropped = "still in use", "no longer in use"
	for i, step := range []struct {
		stored    string
		elapsed   time.Duration
		want, log string // want is "" for an error
	}{
		{down, 0, "", ""}, {"one {user}\n", 0, "one {user}", ""}, {"two", 0, "one {user}", ""}, {"two", secretLife, "two", ""},
		{down, secretLife, "two", inUse}, {throttled, maxStaleAge / 2, "two", inUse}, {down, maxStaleAge / 2, "", dropped},
		{"two", failureTTL, "two", ""}, {denied, secretLife, "", dropped}, {down, failureTTL, "", ""},
		{"two", failureTTL, "two", ""}, {deleted, secretLife, "", dropped},
		{"two", failureTTL, "two", ""}, {scheduled, secretLife, "", dropped},
		{"two", failureTTL, "two", ""}, {"two\nlines", secretLife, "", ""}, {down, failureTTL, "", ""}, {"three", failureTTL, "three", ""},
	} {
		stored.Store(step.stored)
		if last := source.last.Load(); last != nil {
			last.readAt, last.expiresAt = last.readAt.Add(-step.elapsed), last.expiresAt.Add(-step.elapsed)
		}
		logged = nil
		var got string
		current, err := source.current(t.Context())
		if err == nil {
			got = current.fields[0].value.fill(nil)
		}
		if got != step.want || (logged == nil) != (step.log == "") || !strings.Contains(fmt.Sprint(logged), step.log) {
			t.Errorf("step %d, %+v: got %q, %v, and logged %v", i, step, got, err, logged)
		}
	}
}

func FuzzParseSecret(f *testing.F) {
	f.Add(`{"headers": {"A": "Basic {secret}", "B": "{claim.a}-{subject}"}, "query": {"k": "é \\ud800"}}`, "YTpi")
	f.Fuzz(func(t *testing.T, text, own string) {
		c, err := parseSecret(&config.API{}, text)
		if err != nil {
			return
		}
		for _, field := range c.fields {
			caller := keyOf("erin", strings.ToValidUTF8(own, ""))
			value := field.value.fill(caller)
			if secret := !field.plain && !field.value.namesCaller() && len(value) >= 40; field.secrets(caller).text(value) == value && secret {
				t.Errorf("%q is not redacted", value)
			}
		}
	})
}
