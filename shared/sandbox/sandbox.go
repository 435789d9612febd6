// Package sandbox runs programs in worker processes, which it starts, bounds and kills.
//
// The JavaScript engine bounds what a program can reach, but not what it can use up: a built-in can
// loop or allocate past any interrupt. So each run is in a child process, this same binary with an
// empty environment, and nothing that the child sends is trusted.
package sandbox

import (
	"time"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
)

type (
	// Limits bound each run. Its time is bounded by its context.
	Limits = wire.Limits
	// Call is one request() of a program. Its options are sound as a Value, and otherwise unjudged.
	Call = wire.Call
	// Reply settles a Call.
	Reply = wire.Reply
	// BodyKind says what a program makes of a reply's body.
	BodyKind = wire.BodyKind
	// Header is one header of a reply.
	Header = wire.Header
)

// The kinds of body.
const (
	NoBody    = wire.NoBody
	JSONBody  = wire.JSONBody
	TextBody  = wire.TextBody
	BytesBody = wire.BytesBody
)

// File is a file in a result.
type File = wire.File

// Job is one run of a program. The same Job and Turns always give the same run.
type Job struct {
	// Owner names the credential. A worker serves one owner in its life.
	Owner     string
	Code      string
	Seed      string    // of all chance
	StartTime time.Time // where the program's clock starts
	// Quiet is how often the program must have been idle before its console is heard.
	Quiet int
	// ConcurrentCalls, if it is set, replaces the pool's limit.
	ConcurrentCalls int
	// Replay is sent ahead, without a round trip for each turn. The caller still delivers these turns, first and in order.
	Replay []Turn
}

// Idle is a program that can do no more until its next Turn.
type Idle struct {
	Calls []Call        // those made since it was last idle, in order
	Timer time.Duration // until its next timer, or 0
	// Leftover is set once the program has returned and has no call open: the time until the next timer that holds the run open.
	Leftover time.Duration
	// Sleeping says that this timer settles a promise, so more of the program may follow it.
	Sleeping bool
	// Skipped is how long from now these Calls are due, if they come from timers that were fired ahead of time.
	Skipped time.Duration
	// LogCount is the number of console lines so far.
	LogCount int
	// TooMany says that it has made more calls than it may.
	TooMany bool
}

// Turn is what an idle program is given next.
type Turn struct {
	Time    time.Time     // its clock moves on to this
	Waited  time.Duration // its timers move on by this, and those that are due fire
	Replies []*Reply      // to open calls
	// Expire says that its timers are due after the time limit. If it has returned, those that lead to no request are dropped.
	Expire bool
}

// Failure is why a run gave no result.
type Failure struct {
	Code    errcode.Code
	Message string
	// Line and Column count from 1 in the program as it was sent, and are 0 where not known.
	Line, Column int
	// Source is that line, or the part of a long one around the column.
	Source string
}

// Outcome is how a run ended.
type Outcome struct {
	// Result is valid, compact JSON. It is nil exactly when there is a Failure.
	Result  []byte
	Files   []File
	Failure *Failure
	Logs    []string
	// ResultCut and LogsCut say what the limits took away, if anything.
	ResultCut, LogsCut string
	Notes              []string
	// Unsent counts the calls that were still queued in the worker.
	Unsent int
	// TooMany and Invalid count the calls that the sandbox itself refused, as too_many_calls and
	// invalid_request. After a kill they are lower bounds.
	TooMany, Invalid int
	// Malformed counts the replies that were rejected with their IfMalformed.
	Malformed int
	// ReadPlaceholder says that the program has looked at a reply with IsPlaceholder.
	ReadPlaceholder bool
}
