package run

import (
	"fmt"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/plan"
)

// Reason is why a pass or a step stops.
type Reason uint8

// The reasons. The table stopRules says what each does to the run.
const (
	ProgramEnded Reason = iota // it returned or failed, as its outcome says
	RequestLimit
	TimeLimit
	RateLimit
	Outage
	PlanOffered
	PlanChanged
	ApprovalRequired

	RunRequestLimit
	RunTimeLimit
	ReplayDeparted
	Duplicate
	Denied
	DeniedByRule
	ApprovalImpossible
	ServerFault

	NeedsPlan     // a write may not be sent without a new plan
	NeedsResponse // a preview cannot continue without a real response
	NeedsSnapshot // a planned write's snapshot is too old
)

// Effect is what a stop does to the run.
type Effect uint8

// The effects.
const (
	Ends      Effect = iota
	Pauses           // the answer has a token
	Continues        // the step goes on with another pass
)

var stopRules = [...]struct {
	effect Effect
	code   errcode.Code
}{
	ProgramEnded:     {Ends, ""},
	RequestLimit:     {Pauses, errcode.TooManyCalls},
	TimeLimit:        {Pauses, errcode.Timeout},
	RateLimit:        {Pauses, errcode.RateLimited},
	Outage:           {Pauses, errcode.Unavailable},
	PlanOffered:      {Pauses, ""},
	PlanChanged:      {Pauses, errcode.PlanChanged},
	ApprovalRequired: {Pauses, errcode.ApprovalRequired},

	RunRequestLimit:    {Ends, errcode.TooManyCalls},
	RunTimeLimit:       {Ends, errcode.Timeout},
	ReplayDeparted:     {Ends, errcode.RunLost},
	Duplicate:          {Ends, errcode.DuplicateRun},
	Denied:             {Ends, errcode.ApprovalDenied},
	DeniedByRule:       {Ends, errcode.DeniedByRule},
	ApprovalImpossible: {Ends, errcode.ApprovalRequired},
	ServerFault:        {Ends, errcode.Unavailable},

	NeedsPlan:     {Continues, ""},
	NeedsResponse: {Continues, ""},
	NeedsSnapshot: {Continues, ""},
}

// Effect returns what the reason does to the run.
func (r Reason) Effect() Effect { return stopRules[r].effect }

// Code returns the error code of the answer, or "" if the reason is no error of the server's.
func (r Reason) Code() errcode.Code { return stopRules[r].code }

// Stop is why a pass or a step stopped.
type Stop struct {
	Reason     Reason
	Message    string
	RetryAfter int // seconds, or 0
	// Cause is set with NeedsPlan, and WriteIndex with NeedsSnapshot.
	Cause      plan.Cause
	WriteIndex int
}

// SkipListed ends the message of a run that cannot continue.
const SkipListed = "a new program must skip the writes that are listed"

func newStop(reason Reason, format string, args ...any) *Stop {
	return &Stop{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// NewOutageStop pauses a run because something that the server depends on has failed.
func NewOutageStop(detail string) *Stop {
	return &Stop{Reason: Outage, Message: "the run has paused, and nothing is lost: " + detail, RetryAfter: 1}
}

// NewRateLimitStop pauses a run until the credential's next minute, which begins in the given number of seconds.
func NewRateLimitStop(seconds int) *Stop {
	stop := newStop(RateLimit, "this credential has used its requests for this minute; the call waits for the next, which begins in %d s", seconds)
	stop.RetryAfter = seconds
	return stop
}

// NewRunLimitStop ends a run at a limit of the whole run, such as "take 50 steps". paused is why its step stopped.
func NewRunLimitStop(paused Reason, limit string) *Stop {
	reason := RunRequestLimit
	if paused == TimeLimit {
		reason = RunTimeLimit
	}
	return newStop(reason, "the run cannot continue, since a whole run may %s; %s", limit, SkipListed)
}
