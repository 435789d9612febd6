package server

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/server/lambdahttp"
	"github.com/codemode-lambda/codemode/shared/tracing"
)

// CallerPath tells a credential who it is, here and to the API.
const CallerPath = MCPPath + "/caller"

// authenticate finds who calls on a route. If it cannot, it answers the request and reports false.
func (s *Server) authenticate(w http.ResponseWriter, r *http.Request, route string) (gate.Origin, bool) {
	from, guarded := s.beginAuthentication(w, r, route)
	return from, guarded != nil && guarded.confirmed()
}

// beginAuthentication is authenticate for a handler with work to start while a known key is read again. The handler
// answers through the writer that it gets, which is nil if the request has been turned away already.
func (s *Server) beginAuthentication(w http.ResponseWriter, r *http.Request, route string) (gate.Origin, *guardedWriter) {
	token := bearerToken(r)
	if token == "" {
		s.challenge(w, r, route, "", "send an API key or access token as Authorization: Bearer ...")
		return gate.Origin{}, nil
	}
	caller, confirm, err := s.auth.Begin(r.Context(), token)
	if err != nil {
		s.turnAway(w, r, route, err)
		return gate.Origin{}, nil
	}
	caller.ReadOnly = caller.ReadOnly || route == ReadOnlyPath
	traceParent := tracing.ParseParent(strings.Join(r.Header[tracing.Header], ",")) // a repeated header is invalid
	return gate.Origin{Caller: &caller, Trace: r.Header.Get(lambdahttp.TraceHeader), TraceParent: traceParent, Confirm: confirm},
		&guardedWriter{ResponseWriter: w, confirmed: sync.OnceValue(func() bool {
			err := confirm()
			if err != nil {
				s.turnAway(w, r, route, err)
			}
			return err == nil
		})}
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(strings.TrimSpace(r.Header.Get("Authorization")), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// guardedWriter passes an answer on only if its credential is confirmed. Otherwise the caller gets the refusal instead.
type guardedWriter struct {
	http.ResponseWriter
	confirmed func() bool
}

func (w *guardedWriter) WriteHeader(status int) {
	if w.confirmed() {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *guardedWriter) Write(data []byte) (int, error) {
	if !w.confirmed() {
		return len(data), nil
	}
	return w.ResponseWriter.Write(data)
}

// turnAway answers a request whose credential is no good, or cannot be checked.
func (s *Server) turnAway(w http.ResponseWriter, r *http.Request, route string, err error) {
	if rejected, ok := errors.AsType[*auth.Rejected](err); ok {
		s.challenge(w, r, route, "invalid_token", rejected.Reason)
		return
	}
	s.log.Unavailable(err)
	w.Header().Set("Retry-After", "1")
	writeError(w, errcode.Unavailable.Status(), errcode.Unavailable, "the credential cannot be checked just now; retry shortly")
}

// challenge answers 401 as RFC 6750, section 3 says.
func (s *Server) challenge(w http.ResponseWriter, r *http.Request, route, code, message string) {
	s.log.Count(audit.AuthFailures)
	challenge := `Bearer realm="codemode"`
	if code != "" {
		challenge += fmt.Sprintf(", error=%q", code)
	}
	if s.settings.OAuthAudience != "" {
		challenge += fmt.Sprintf(", resource_metadata=%q", s.publicURL(r)+metadataPath+route)
	}
	w.Header().Set("WWW-Authenticate", challenge)
	writeError(w, http.StatusUnauthorized, errcode.Unauthorized, message)
}

// Caller is what CallerPath tells a credential about itself.
type Caller struct {
	Credential string   `json:"credential"`
	Subject    string   `json:"subject"`
	Workspace  string   `json:"workspace"`
	Scopes     []string `json:"scopes"`
	ReadOnly   bool     `json:"read_only"`
	Approval   bool     `json:"approval"`
	// Identity is who the caller is to the API. It is left out while the API's secret cannot be read.
	Identity gate.Identity `json:"identity,omitzero"`
	// APIs replaces Identity where the APIs are named. It has those in which the caller has a scope.
	APIs []CallerAPI `json:"apis,omitzero"`
}

// CallerAPI is a caller's Identity at one named API.
type CallerAPI struct {
	Name     string        `json:"name"`
	Identity gate.Identity `json:"identity,omitzero"`
}

func (s *Server) serveCaller(w http.ResponseWriter, r *http.Request) {
	from, ok := s.authenticate(w, r, MCPPath)
	if !ok {
		return
	}
	c := from.Caller
	answer := Caller{Credential: c.Credential, Subject: c.Subject, Workspace: c.Workspace, Scopes: c.Scopes, ReadOnly: c.ReadOnly, Approval: c.Approval}
	for _, name := range c.FilterAPIs(s.bundle.Names()) {
		identity, err := s.gate.Identity(r.Context(), name)
		if err != nil {
			s.log.Unavailable(err)
		}
		if name == "" {
			answer.Identity = identity
		} else {
			answer.APIs = append(answer.APIs, CallerAPI{name, identity})
		}
	}
	w.Header().Set("Cache-Control", "no-store")
	writeJSON(w, http.StatusOK, answer)
}
