package run

import (
	"time"

	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/sandbox"
)

// Event is something that happened during a Pass.
type Event interface{ isEvent() }

type (
	// PassStarted is a pass's first event.
	PassStarted struct{}
	// ProgramIdle says that the program waits for its next turn.
	ProgramIdle struct{ sandbox.Idle }
	// ProgramExited says that the program has returned, failed or been stopped.
	ProgramExited struct{ sandbox.Outcome }
	// CallChecked answers CheckCall.
	CallChecked struct {
		Seq   int
		Check *Check
	}
	// CallsCompleted answers one or more SendCalls.
	CallsCompleted []Completion
	// DuplicateChecked answers CheckDuplicate.
	DuplicateChecked struct{ Result DuplicateResult }
	// AlarmFired answers SetAlarm.
	AlarmFired struct{}
	// Interrupted says that the pass has no time left.
	Interrupted struct{ Cause Interruption }
)

func (PassStarted) isEvent()      {}
func (ProgramIdle) isEvent()      {}
func (ProgramExited) isEvent()    {}
func (CallChecked) isEvent()      {}
func (CallsCompleted) isEvent()   {}
func (DuplicateChecked) isEvent() {}
func (AlarmFired) isEvent()       {}
func (Interrupted) isEvent()      {}

// Interruption is why a pass has no time left.
type Interruption uint8

// The interruptions.
const (
	notInterrupted Interruption = iota
	DeadlineExceeded
	ClientDisconnected
)

// DuplicateResult is the result of the check for a duplicate.
type DuplicateResult uint8

// The results.
const (
	IsOriginal DuplicateResult = iota
	IsDuplicate
	CheckFailed
)

// Check is the gate's result for a call.
type Check struct {
	IsWrite, NeedsApproval bool
	// IsPage marks a page of request.all.
	IsPage bool
	// Operation and Label name the operation and the request, if the call matched a route.
	Operation, Label string
	// Reply is set for a call that is answered without a request: one that the gate refused, or that an undo skips.
	Reply *sandbox.Reply
	// Call and NewReply are set if CheckCall asked for them and Reply is nil. NewReply decodes a response as the call's options say.
	Call     *plan.Call
	NewReply func(*plan.Response) sandbox.Reply
}

// Completion is the end of a request.
type Completion struct {
	Seq   int
	Reply sandbox.Reply
	// Sent says that the request reached the API, or may have.
	Sent bool
	// Cancelled says that the end of the pass kept the request from being sent, or a read from being answered.
	Cancelled bool
	// Write and Duration are set for a write that was sent. Response is set if it was a planned one, and has a status.
	Write    *journal.Write
	Duration time.Duration
	Response *plan.Response
}

// Command is something that a Pass needs done.
type Command interface{ isCommand() }

type (
	// StartProgram starts the journal's program in a worker.
	StartProgram struct {
		// Quiet is how often the program must have been idle before its console is heard.
		Quiet int
		// Replay are the first turns, which can be sent at once. Each is still delivered with DeliverTurn.
		Replay []sandbox.Turn
	}
	// DeliverTurn gives the idle program its next turn.
	DeliverTurn struct{ sandbox.Turn }
	// StopProgram ends the idle program.
	StopProgram struct{}
	// CheckCall has the gate check a call.
	CheckCall struct {
		Call sandbox.Call
		// Hash is set if the Check must have its Call and NewReply.
		Hash string
		// IsPlaceholder is set in a preview. A value that it recognizes passes any schema.
		IsPlaceholder func(text string) bool
	}
	// AuditRefusal logs a call that the gate refused.
	AuditRefusal struct{ Seq int }
	// SendCall sends a checked call.
	SendCall struct {
		Seq int
		// StartBy, if it is set, is when a request that has not left yet is cancelled.
		StartBy time.Time
		// IsPlanned marks a write of the plan.
		IsPlanned bool
	}
	// CancelRequests cancels the requests in flight after a delay, but for writes that have left.
	CancelRequests struct{ Delay time.Duration }
	// CheckDuplicate registers the run as the original of its program, unless another is.
	CheckDuplicate struct{ Operation string }
	// SetAlarm replaces the alarm.
	SetAlarm struct{ Time time.Time }
)

func (StartProgram) isCommand()   {}
func (DeliverTurn) isCommand()    {}
func (StopProgram) isCommand()    {}
func (CheckCall) isCommand()      {}
func (AuditRefusal) isCommand()   {}
func (SendCall) isCommand()       {}
func (CancelRequests) isCommand() {}
func (CheckDuplicate) isCommand() {}
func (SetAlarm) isCommand()       {}
