package upstream

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/config"
)

// granted is a client whose tokens are granted-1, granted-2 and so on, and an API that answers with the token's number.
type granted struct {
	*Client
	t       *testing.T
	fetches atomic.Int32
	forms   chan url.Values
	oldest  atomic.Int32 // the API refuses tokens before this one
}

// startGranted takes a function that may answer for the token endpoint.
func startGranted(t *testing.T, members string, answers func(http.ResponseWriter, *http.Request) bool) *granted {
	g := &granted{t: t, forms: make(chan url.Values, 100)}
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n := g.fetches.Add(1)
		_ = r.ParseForm()
		g.forms <- r.PostForm
		w.Header().Set("Content-Type", "application/json")
		if answers == nil || !answers(w, r) {
			fmt.Fprintf(w, `{"access_token": "granted-%d", "token_type": "bearer", "expires_in": "7200"}`, n)
		}
	}))
	t.Cleanup(endpoint.Close)
	secret := fmt.Sprintf(`{"oauth": {"token_url": %q, "client_id": "app", "client_secret": "client-secret", %s}}`, endpoint.URL, members)
	g.Client = connect(t, config.API{APISecret: secret}, aws.Config{}, func(w http.ResponseWriter, r *http.Request) {
		var n int32
		_, _ = fmt.Sscanf(r.Header.Get("Authorization"), "Bearer granted-%d", &n)
		if n < g.oldest.Load() {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, n, " ", r.Header.Get("Authorization"), " client-secret")
	})
	return g
}

func (g *granted) uses(caller *access.Caller, number int) *Response {
	g.t.Helper()
	response, err := sendAs(g.t, g.Client, caller, "")
	if want := fmt.Sprint(number, " Bearer [redacted] [redacted]"); err != nil || string(response.Body) != want {
		g.t.Errorf("got %+v and %v, want %s", response, err, want)
		return &Response{}
	}
	return response
}

func (g *granted) token(caller *access.Caller) *token {
	credential, _ := g.credential(g.t.Context())
	cached, err := credential.grant.token(g.t.Context(), caller)
	if err != nil {
		g.t.Fatal(err)
	}
	return cached
}

func TestEachGrantsRequestAndWhoSharesItsToken(t *testing.T) {
	const accessToken = "urn:ietf:params:oauth:token-type:access_token"
	for members, c := range map[string]struct {
		form   url.Values
		second int // the token of another caller
	}{
		`"grant": "client_credentials", "scope": "a b", "audience": "api"`: {url.Values{"grant_type": {"client_credentials"}, "scope": {"a b"}, "audience": {"api"}}, 1},
		`"grant": "client_credentials", "resource": "urn:{subject}"`:       {url.Values{"grant_type": {"client_credentials"}, "resource": {"urn:erin"}}, 2},
		`"grant": "token_exchange"`: {url.Values{
			"grant_type": {"urn:ietf:params:oauth:grant-type:token-exchange"}, "subject_token": {"token-of-erin"},
			"subject_token_type": {accessToken}, "requested_token_type": {accessToken},
		}, 2},
		`"grant": "on_behalf_of", "scope": "api://a/.default"`: {url.Values{
			"grant_type": {"urn:ietf:params:oauth:grant-type:jwt-bearer"}, "assertion": {"token-of-erin"},
			"requested_token_use": {"on_behalf_of"}, "scope": {"api://a/.default"},
		}, 2},
	} {
		g := startGranted(t, members, nil)
		var together sync.WaitGroup
		for range 10 {
			together.Go(func() { g.uses(signedIn("erin"), 1) })
		}
		together.Wait()
		if diff := cmp.Diff(c.form, <-g.forms); diff != "" {
			t.Error(members, diff)
		}
		g.uses(signedIn("finn"), c.second)
		g.uses(signedIn("erin"), 1)
	}
}

func TestATokenIsReplacedBeforeEitherEnds(t *testing.T) {
	erin := signedIn("erin")
	for kind, lifetime := range map[string]time.Duration{clientCredentials: 2 * time.Hour, tokenExchange: time.Hour} {
		g := startGranted(t, fmt.Sprintf(`"grant": %q`, kind), nil)
		cached := g.token(erin)
		if left := time.Until(cached.until); left > lifetime-tokenMargin || left < lifetime-10*time.Minute {
			t.Errorf("%s: kept for %v", kind, left)
		}
		cached.until = time.Now()
		g.uses(erin, 2)
	}
}

func TestAWithdrawnTokenIsFetchedAnewWithinBounds(t *testing.T) {
	g, erin := startGranted(t, `"grant": "client_credentials"`, nil), keyOf("erin", "")
	first := g.token(erin)
	g.oldest.Store(2)
	if !g.uses(erin, 1).CredentialDropped || g.uses(erin, 2).CredentialDropped {
		t.Error("only the refused token should be dropped")
	}
	if !first.drop() || g.uses(erin, 2).Status != http.StatusOK {
		t.Error("a late refusal of the old token should leave the new one to retry with")
	}

	g.oldest.Store(1000)
	var last *Response
	for range 40 {
		last, _ = sendAs(t, g.Client, erin, "")
	}
	if fetches := g.fetches.Load(); fetches > dropBurst+3 || last.CredentialDropped {
		t.Errorf("40 refusals cost %d fetches", fetches)
	}
}

func TestAnEndpointThatWantsTheSecretInTheBody(t *testing.T) {
	g := startGranted(t, `"grant": "token_exchange"`, func(w http.ResponseWriter, r *http.Request) bool {
		if r.PostForm.Get("client_secret") == "" {
			http.Error(w, `{"error": "invalid_client"}`, http.StatusUnauthorized)
		}
		return r.PostForm.Get("client_secret") == ""
	})
	g.uses(signedIn("erin"), 2)
	g.uses(signedIn("finn"), 3)
}

func TestWithoutATokenNothingIsSent(t *testing.T) {
	for _, c := range []struct {
		grant, body string
		status      int
		callers     bool // it concerns this caller, and is no outage
		cause       string
	}{
		{clientCredentials, "<html>client-secret", 503, false, "503"},
		{clientCredentials, `{"error": "invalid_scope"}`, 400, false, "invalid_scope"},
		{clientCredentials, `{}`, 200, false, "access_token"},
		{clientCredentials, `{"access_token": "a\r\nb"}`, 200, false, "one line"},
		{clientCredentials, "", 307, false, "307"},
		{tokenExchange, `{"error": "invalid_client", "error_description": "client-secret is wrong"}`, 401, false, "[redacted] is wrong"},
		{tokenExchange, `{"error": "invalid_request", "error_description": "bad token-of-erin"}`, 400, true, "bad [redacted]"},
		{onBehalfOf, `{"error": "interaction_required"}`, 400, true, "interaction_required"},
	} {
		g := startGranted(t, fmt.Sprintf(`"grant": %q`, c.grant), func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
			return true
		})
		start := time.Now()
		for range 40 {
			response, err := sendAs(t, g.Client, signedIn("erin"), "")
			if _, callers := errors.AsType[*Refusal](err); response != nil || !errors.Is(err, ErrNotSent) || callers != c.callers ||
				!strings.Contains(err.Error(), c.cause) || strings.Contains(err.Error(), "client-secret") {
				t.Fatalf("%+v gave %v", c, err)
			}
		}
		if fetches := int(g.fetches.Load()); fetches > 2*(failureBurst+1+int(time.Since(start)/failureEvery)) {
			t.Errorf("%+v: %d fetches", c, fetches)
		}
	}
}
