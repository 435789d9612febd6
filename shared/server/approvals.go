package server

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"encoding/json/v2"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/server/approvalpage"
)

// ApprovalsPath lists the plans that wait. A plan's own path is beneath it.
const ApprovalsPath = "/approvals"

const maxReasonBytes = 2000

// serveApprovals gives a browser the page, and an approver the list, one plan, or the means to decide on it.
// Its credential is never a cookie, so another site's page can do nothing here and Origin need not be checked.
func (s *Server) serveApprovals(w http.ResponseWriter, r *http.Request, id string) {
	w.Header().Set("Cache-Control", "no-store")
	if r.Method == http.MethodGet && r.Header.Get("Authorization") == "" && strings.Contains(r.Header.Get("Accept"), "text/html") {
		approvalpage.Serve(w, r)
		return
	}
	from, ok := s.authenticate(w, r, MCPPath)
	if !ok {
		return
	}
	if !from.Caller.IsApprover() {
		writeError(w, http.StatusForbidden, errcode.InsufficientScope, "this needs an approver: an API key whose one scope is "+access.Approve)
		return
	}
	switch {
	case r.Method == http.MethodGet && id == "":
		s.listApprovals(w, r, from.Caller)
	case r.Method == http.MethodGet:
		s.showApproval(w, r, from.Caller, id)
	case r.Method == http.MethodPost && id != "":
		s.decide(w, r, from.Caller, id)
	default:
		writeError(w, http.StatusMethodNotAllowed, errcode.InvalidRequest, "GET a plan or the list, or POST a decision to a plan")
	}
}

func (s *Server) listApprovals(w http.ResponseWriter, r *http.Request, approver *access.Caller) {
	query := r.URL.Query()
	status := cmp.Or(query.Get("status"), "waiting")
	if status != "waiting" && status != "decided" {
		writeError(w, http.StatusBadRequest, errcode.InvalidRequest, "status must be waiting or decided")
		return
	}
	list, err := s.approvals.List(r.Context(), approver, status == "decided", query.Get("from"))
	answerApprover(s, w, list, err)
}

// showApproval answers with a page of a plan's writes or, with the parameter write, a chunk of one write's body.
// With only=record it reads no object from the bucket, which suits polling.
func (s *Server) showApproval(w http.ResponseWriter, r *http.Request, approver *access.Caller, id string) {
	query := r.URL.Query()
	from, fromErr := strconv.ParseUint(cmp.Or(query.Get("from"), "0"), 10, 31)
	number, numberErr := strconv.ParseUint(cmp.Or(query.Get("write"), "0"), 10, 31)
	switch {
	case fromErr != nil || numberErr != nil:
		writeError(w, http.StatusBadRequest, errcode.InvalidRequest, "from must be a next or body_next of the previous response, and write must be a write's number")
	case query.Get("only") == "record":
		record, err := s.approvals.Get(r.Context(), approver, id)
		answerApprover(s, w, record, err)
	case query.Has("write"):
		chunk, err := s.approvals.Body(r.Context(), approver, id, int(number), int(from))
		answerApprover(s, w, chunk, err)
	default:
		view, err := s.approvals.View(r.Context(), approver, id, int(from))
		answerApprover(s, w, view, err)
	}
}

func (s *Server) decide(w http.ResponseWriter, r *http.Request, approver *access.Caller, id string) {
	var input struct {
		Decision string `json:"decision"`
		Reason   string `json:"reason"`
	}
	body, err := readBody(w, r, 8*maxReasonBytes)
	if err != nil || json.Unmarshal(body, &input) != nil || input.Decision != "approve" && input.Decision != "deny" || len(input.Reason) > maxReasonBytes {
		writeError(w, http.StatusBadRequest, errcode.InvalidRequest, `send {"decision": "approve" or "deny", "reason": an optional text of up to `+strconv.Itoa(maxReasonBytes)+" bytes}")
		return
	}
	decision := approval.Denied
	if input.Decision == "approve" {
		decision = approval.Approved
	}
	record, err := s.approvals.Decide(r.Context(), approver, id, decision, input.Reason)
	answerApprover(s, w, record, err)
}

func answerApprover[T any](s *Server, w http.ResponseWriter, body T, err error) {
	switch {
	case err == nil:
		writeJSON(w, http.StatusOK, body)
	case errors.Is(err, approval.ErrNotFound):
		writeError(w, http.StatusNotFound, "not_found", err.Error())
	case errors.Is(err, approval.ErrDecided):
		writeError(w, http.StatusConflict, "decided", err.Error())
	case errors.Is(err, approval.ErrAlreadyApproved):
		writeError(w, http.StatusConflict, "already_approved", err.Error())
	case errors.Is(err, approval.ErrNotEligible):
		writeError(w, http.StatusForbidden, "not_eligible", err.Error())
	case errors.Is(err, approval.ErrExpired):
		writeError(w, http.StatusGone, "expired", err.Error())
	default:
		s.log.Unavailable(err)
		writeError(w, http.StatusServiceUnavailable, errcode.Unavailable, "the plans' storage cannot be reached just now; retry shortly")
	}
}

// isAgent reports whether a request is an agent's call to a route of the API that has the path of the approvals.
func (s *Server) isAgent(r *http.Request) bool {
	apiName, apiPath, _ := s.splitDirectPath(r.URL.EscapedPath())
	if _, err := s.bundle.APIs[0].Index.Match(r.Method, apiPath, r.URL.RawQuery); err != nil || apiName != "" {
		return false
	}
	caller, err := s.auth.Authenticate(r.Context(), bearerToken(r))
	return err == nil && !caller.IsApprover()
}
