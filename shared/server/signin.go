package server

import (
	"encoding/json/v2"
	"errors"
	"net/http"
	"time"

	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/errcode"
)

// The routes with which the approvals page signs an approver in. No cookie is set or read, so they need no Origin check.
const (
	signInPath  = ApprovalsPath + "/sign-in"
	sessionPath = ApprovalsPath + "/session"
)

const maxSignInResponseBytes = 16 << 10

type sessionBody struct {
	Token     string    `json:"token"`
	Name      string    `json:"name"`
	ExpiresAt time.Time `json:"expires_at"`
}

// serveSignIn answers signInPath and sessionPath.
func (s *Server) serveSignIn(w http.ResponseWriter, r *http.Request, route string) {
	w.Header().Set("Cache-Control", "no-store")
	redirectURL := s.publicURL(r) + ApprovalsPath
	var err error
	switch r.Method + " " + route {
	case "GET " + signInPath:
		writeJSON(w, http.StatusOK, map[string]bool{"enabled": s.settings.ApproverClientID != ""})
	case "POST " + signInPath:
		var request auth.SignInRequest
		if request, err = s.auth.BeginSignIn(r.Context(), redirectURL); err == nil {
			writeJSON(w, http.StatusOK, request)
		}
	case "POST " + sessionPath:
		err = s.createSession(w, r, redirectURL)
	case "DELETE " + sessionPath:
		if err = s.auth.SignOut(r.Context(), bearerToken(r)); err == nil {
			w.WriteHeader(http.StatusNoContent)
		}
	default:
		writeError(w, http.StatusMethodNotAllowed, errcode.InvalidRequest, "the approvals page signs in with POST "+signInPath+", then POST "+sessionPath)
	}
	if err != nil {
		s.turnAway(w, r, MCPPath, err)
	}
}

// createSession answers the request, unless it returns an error of authentication.
func (s *Server) createSession(w http.ResponseWriter, r *http.Request, redirectURL string) error {
	var response auth.SignInResponse
	body, err := readBody(w, r, maxSignInResponseBytes)
	if isValid := err == nil && json.Unmarshal(body, &response) == nil; !isValid {
		writeError(w, http.StatusBadRequest, errcode.InvalidRequest, `send {"code": ..., "state": ..., "verifier": ...}`)
		return nil
	}
	session, err := s.auth.CompleteSignIn(r.Context(), redirectURL, response)
	switch {
	case errors.Is(err, auth.ErrNotApprover):
		s.log.SignIn(&session.Caller, errcode.InsufficientScope)
		writeError(w, http.StatusForbidden, errcode.InsufficientScope, err.Error())
	case err != nil:
		return err
	default:
		s.log.SignIn(&session.Caller, audit.OK)
		writeJSON(w, http.StatusCreated, sessionBody{session.Token, session.Caller.DisplayName(), session.ExpiresAt})
	}
	return nil
}
