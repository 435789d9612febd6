// Package errcode lists why a request or a run can fail. Answers, audit lines and metrics all use these names.
package errcode

import "net/http"

// Code names a kind of failure.
type Code string

// A request that was refused, and so never sent.
const (
	Unauthorized      Code = "unauthorized"
	UnknownOperation  Code = "unknown_operation"
	InvalidRequest    Code = "invalid_request"
	InsufficientScope Code = "insufficient_scope"
	WrongWorkspace    Code = "wrong_workspace"
	ReadOnly          Code = "read_only"
	RateLimited       Code = "rate_limited"
	TooManyCalls      Code = "too_many_calls"
	Unavailable       Code = "unavailable"
	ApprovalRequired  Code = "approval_required"
	DeniedByRule      Code = "denied_by_rule"
)

// A request that failed on its way, or at the API.
const (
	APIError         Code = "api_error"
	APIUnreachable   Code = "api_unreachable"
	ResponseTooLarge Code = "response_too_large"
	InvalidResponse  Code = "invalid_response"
	// Cancelled is for a request that was dropped because its run stopped, so no program sees it.
	Cancelled Code = "cancelled"
)

// A program that failed.
const (
	ProgramTooLarge Code = "program_too_large"
	SyntaxError     Code = "syntax_error"
	Exception       Code = "exception"
	Timeout         Code = "timeout"
	OutOfMemory     Code = "out_of_memory"
	StackOverflow   Code = "stack_overflow"
	Stalled         Code = "stalled"
)

// A run that stopped for its own reasons.
const (
	PlanChanged    Code = "plan_changed"
	ApprovalDenied Code = "approval_denied"
	DuplicateRun   Code = "duplicate_run"
	InvalidResume  Code = "invalid_resume"
	InvalidUndo    Code = "invalid_undo"
	RunLost        Code = "run_lost"
)

// Status is the HTTP status that goes with a request's code. An APIError has the API's own instead.
func (c Code) Status() int {
	switch c {
	case Unauthorized:
		return http.StatusUnauthorized
	case UnknownOperation:
		return http.StatusNotFound
	case InvalidRequest:
		return http.StatusBadRequest
	case InsufficientScope, WrongWorkspace, ReadOnly, ApprovalRequired, DeniedByRule:
		return http.StatusForbidden
	case RateLimited, TooManyCalls:
		return http.StatusTooManyRequests
	case Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusBadGateway
	}
}
