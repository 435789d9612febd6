package authtest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"
)

// grant is what a client asked for when it sent the user to sign in.
type grant struct{ challenge, resource, scope, clientID, nonce string }

// register admits any client (RFC 7591).
func (i *Issuer) register(w http.ResponseWriter, r *http.Request) {
	var client map[string]any
	if err := json.NewDecoder(r.Body).Decode(&client); err != nil || client == nil {
		answer(w, http.StatusBadRequest, map[string]any{"error": "invalid_client_metadata"})
		return
	}
	client["client_id"], client["token_endpoint_auth_method"] = rand.Text(), "none"
	answer(w, http.StatusCreated, client)
}

// authorize grants whatever is asked, and redirects at once.
func (i *Issuer) authorize(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	back, err := url.Parse(query.Get("redirect_uri"))
	if err != nil || query.Get("code_challenge_method") != "S256" {
		http.Error(w, "a redirect_uri and an S256 code challenge are needed", http.StatusBadRequest)
		return
	}
	code := rand.Text()
	i.mu.Lock()
	i.grants[code] = grant{query.Get("code_challenge"), query.Get("resource"), query.Get("scope"), query.Get("client_id"), query.Get("nonce")}
	i.mu.Unlock()
	back.RawQuery = url.Values{"code": {code}, "state": {query.Get("state")}}.Encode()
	http.Redirect(w, r, back.String(), http.StatusFound)
}

// exchange gives a token whose audience is the resource that the client named (RFC 8707).
func (i *Issuer) exchange(w http.ResponseWriter, r *http.Request) {
	code := r.PostFormValue("code")
	i.mu.Lock()
	granted, ok := i.grants[code]
	if !i.AllowCodeReuse {
		delete(i.grants, code)
	}
	i.mu.Unlock()
	if !ok || oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) != granted.challenge {
		answer(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant"})
		return
	}
	claims := Claims{"aud": granted.resource, "scope": granted.scope}
	maps.Copy(claims, i.User)
	tokens := map[string]any{"access_token": i.TypedToken("at+jwt", claims), "token_type": "Bearer", "expires_in": 3600, "scope": granted.scope}
	if slices.Contains(strings.Fields(granted.scope), "openid") {
		idClaims := Claims{"aud": granted.clientID, "nonce": granted.nonce}
		maps.Copy(idClaims, i.User)
		tokens["id_token"] = i.Token(idClaims)
	}
	answer(w, http.StatusOK, tokens)
}

func (i *Issuer) serveUserInfo(w http.ResponseWriter, _ *http.Request) {
	claims := Claims{"sub": cmp.Or(i.User["sub"], any("user-1"))}
	maps.Copy(claims, i.UserInfo)
	answer(w, http.StatusOK, claims)
}
