package realtest

import (
	_ "embed"
	"encoding/json"
	"net/http"
	"net/http/cookiejar"
	"os/exec"
	"testing"

	"golang.org/x/oauth2"
)

const (
	oidcProviderPackage = "oidc-provider@9.13.3"
	// ApproverClientID is the client whose redirect URI is /approvals on any port of 127.0.0.1.
	ApproverClientID = "approvals-page"
)

//go:embed oidc.mjs
var oidcScript []byte

// OIDCUser is an account. Its groups are granted with the scope groups.
type OIDCUser struct {
	Subject string   `json:"sub"`
	Name    string   `json:"name"`
	Groups  []string `json:"groups"`
	// CodeExpires delays the user's redirect until the authorization code has expired.
	CodeExpires bool `json:"code_expires"`
}

// OIDCProvider is a running oidc-provider. Its sign-in page has one field, #login.
type OIDCProvider struct{ URL string }

// StartOIDCProvider installs oidc-provider with npm, and runs it on loopback until the test ends. users are by login.
func StartOIDCProvider(t testing.TB, users map[string]OIDCUser) OIDCProvider {
	t.Helper()
	node, directory, port := RequireProgram(t, "node"), t.TempDir(), freePorts(t, 1)[0]
	install := exec.Command(RequireProgram(t, "npm"), "install", "--prefix", directory, "--ignore-scripts", "--no-audit", "--no-fund", oidcProviderPackage)
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("npm install: %v\n%s", err, output)
	}
	usersJSON, err := json.Marshal(users)
	check(t, err)
	script := writeFile(t, directory, "oidc.mjs", oidcScript)
	api := API{URL: "http://localhost:" + port}
	serve(t, command(directory, node, script, port, string(usersJSON)), api.answers("/.well-known/openid-configuration"))
	return OIDCProvider{api.URL}
}

// GetAccessToken signs a user in with the agents' client, and returns a token for audience with the scopes notes:read and notes:write.
func (p OIDCProvider) GetAccessToken(t testing.TB, login, audience string) string {
	t.Helper()
	config := oauth2.Config{
		ClientID: "agent", RedirectURL: "http://127.0.0.1/callback", Scopes: []string{"notes:read", "notes:write"},
		Endpoint: oauth2.Endpoint{AuthURL: p.URL + "/auth", TokenURL: p.URL + "/token", AuthStyle: oauth2.AuthStyleInParams},
	}
	jar, err := cookiejar.New(nil)
	check(t, err)
	var code string
	client := http.Client{Jar: jar, CheckRedirect: func(request *http.Request, _ []*http.Request) error {
		if request.URL.Path != "/callback" {
			return nil
		}
		code = request.URL.Query().Get("code")
		return http.ErrUseLastResponse
	}}
	verifier := oauth2.GenerateVerifier()
	signInPage, err := client.Get(config.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", audience)))
	check(t, err)
	defer signInPage.Body.Close()
	redirect, err := client.Get(signInPage.Request.URL.String() + "?login=" + login)
	check(t, err)
	defer redirect.Body.Close()
	token, err := config.Exchange(t.Context(), code, oauth2.VerifierOption(verifier))
	check(t, err)
	return token.AccessToken
}
