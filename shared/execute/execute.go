// Package execute carries out a run: it does what the state machine in package run asks for, through the sandbox, the
// gate and the stores, and builds the tool's answer.
//
// A run is made of steps, each one call of Execute. A step loads the journal of the steps before it, runs the machine,
// and then finishes, fails, or pauses and stores what it added. Writes are recorded here, outside the worker, so their
// list is whole however the program ends.
package execute

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/execute/store"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/storage"
)

// Limits returns the sandbox's share of the settings.
func Limits(s *config.Settings) sandbox.Limits {
	return sandbox.Limits{
		ProgramBytes: s.MaxProgramBytes, Calls: RunRequests(s), ConcurrentCalls: s.MaxConcurrentRequests,
		ResultBytes: s.MaxResultBytes, LogLines: s.MaxLogLines, LogBytes: s.MaxLogBytes,
		MemoryBytes: s.MaxMemoryBytes, BodyBytes: s.MaxBodyBytes, RunBodyBytes: s.MaxRunBodyBytes,
	}
}

// Resumable reports whether a run can pause.
func Resumable(s *config.Settings) bool { return s.Bucket != "" && s.MaxSteps > 1 }

// RunRequests is the number of requests that a whole run may make.
func RunRequests(s *config.Settings) int {
	if !Resumable(s) {
		return s.MaxRequests
	}
	return max(s.MaxRunRequests, s.MaxRequests)
}

// Config holds a Runner's dependencies.
type Config struct {
	Settings *config.Settings
	Gate     *gate.Gate
	Pool     *sandbox.Pool
	Store    storage.Store // its Bucket is nil if the settings name none
	Log      *audit.Log
	// Notify, if set, is called after the answer for each new plan that needs approval. url is the plan's page.
	Notify func(ctx context.Context, record *approval.Record, url string)
}

// Runner runs programs. It is safe for concurrent use.
type Runner struct {
	config    Config
	runs      store.Store
	approvals approval.Store
	cache     store.Cache

	// A simulation replaces these three. With testing/synctest it needs no clock of its own.
	startWorker func(context.Context, sandbox.Job) Worker
	newSender   func(*gate.Session) Sender
	newSeed     func() string
}

// Worker is a program in the sandbox, as sandbox.Run.
type Worker interface {
	Wait() (sandbox.Idle, bool)
	Deliver(sandbox.Turn)
	Finish() sandbox.Outcome
}

// New makes a Runner. It does no I/O.
func New(c Config) *Runner {
	return &Runner{
		config: c, runs: store.Store{Store: c.Store}, approvals: approval.Store{Store: c.Store},
		startWorker: func(ctx context.Context, job sandbox.Job) Worker { return c.Pool.Start(ctx, job) },
		newSender:   func(session *gate.Session) Sender { return session },
		newSeed:     storage.NewID,
	}
}

// Arguments are those of the execute tool: a Code with its flags, or else Resume, or else Undo.
type Arguments struct {
	Code           string
	Preview, Again bool
	Resume, Undo   string
	// ApprovalsURL is where approvers find plans, as the caller reaches the server.
	ApprovalsURL string
	// Recheck, if set, returns an error if the caller's credential is no longer valid.
	Recheck func() error
}

// Execute runs one step. The caller then calls cleanUp, which need not delay the answer.
func (r *Runner) Execute(invocation context.Context, from gate.Origin, arguments Arguments) (answer *Answer, cleanUp func()) {
	session := r.config.Gate.Open(from)
	s := &step{runner: r, invocation: invocation, startTime: time.Now(), arguments: arguments, session: session, sender: r.newSender(session)}
	ctx, cancel := r.config.Gate.WithTimeLimit(invocation)
	if arguments.Resume == "" {
		answer = s.begin(ctx)
	} else {
		answer = s.resume(ctx)
	}
	answer.fit()
	s.logStep(answer)
	return answer, func() {
		defer cancel()
		var tasks sync.WaitGroup
		tasks.Go(func() { s.sender.Close(ctx) })
		if s.notify != nil {
			tasks.Go(s.notify)
		}
		s.duplicates.close(s)
		tasks.Wait()
	}
}

func (s *step) logStep(answer *Answer) {
	line := audit.Run{Outcome: audit.OK, Step: s.number, Paused: answer.Resume != "", Counters: s.sender.Counters(), Duration: time.Since(s.startTime), Cause: s.cause}
	if answer.Error != nil {
		line.Outcome = answer.Error.Code
	}
	if line.Outcome == errcode.Unavailable || s.cause != nil {
		line.Counters.Unavailable = max(line.Counters.Unavailable, 1)
	}
	if line.Outcome == errcode.Timeout && errors.Is(s.invocation.Err(), context.Canceled) {
		line.Outcome = errcode.Cancelled
	}
	s.runner.config.Log.Run(s.session.Actor, line)
}
