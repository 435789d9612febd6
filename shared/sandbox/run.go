package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
)

// grace is how long a worker that is told to stop has to say where the program was.
const grace = 20 * time.Millisecond

// errProtocol is the error for a message that an honest worker would not send.
var errProtocol = errors.New("the worker broke the protocol")

// Run is a program in a worker. One goroutine calls Wait and Deliver in turn, and at last Finish.
type Run struct {
	pool    *Pool
	worker  *process // nil if the program never started
	outcome Outcome  // of one that never started
	limits  Limits
	job     Job
	allowed time.Duration
	ctx     context.Context
	disarm  func() bool // keeps the end of ctx from stopping the worker

	// replayCount is the number of turns that were sent ahead and not yet delivered. replaySent closes when all are sent.
	replayCount int
	replaySent  chan struct{}

	done *wire.Done
	err  error // why nothing more can be read

	logs          []string
	logBytes      int
	progress      wire.Progress
	progressCount int // Progress messages in this turn
	nextSeq       int
	bodies        wire.Bodies
	window        wire.Window
	open          map[int]*Call
	issued        map[errcode.Code]bool // the codes of the replies that were errors
}

func newRun(ctx context.Context, pool *Pool, worker *process, job Job) *Run {
	deadline, _ := ctx.Deadline()
	limits := pool.limits
	limits.ConcurrentCalls = cmp.Or(job.ConcurrentCalls, limits.ConcurrentCalls)
	return &Run{ctx: ctx, pool: pool, worker: worker, limits: limits, job: job, allowed: time.Until(deadline),
		open: map[int]*Call{}, issued: map[errcode.Code]bool{}}
}

// start gives the worker the program. It fails if the worker is gone.
func (r *Run) start() error {
	r.disarm = context.AfterFunc(r.ctx, func() {
		r.worker.interrupt()
		time.AfterFunc(grace, r.worker.retire)
	})
	r.worker.watch()
	r.worker.writer.Write(&wire.Start{Limits: r.limits, Time: int(r.job.StartTime.UnixMicro()), Quiet: r.job.Quiet, Seed: r.job.Seed, Code: r.job.Code})
	if err := r.worker.writer.Flush(); err != nil || len(r.job.Replay) == 0 {
		return err
	}
	r.replayCount, r.replaySent = len(r.job.Replay), make(chan struct{})
	go func() {
		defer close(r.replaySent)
		r.send(r.job.Replay...)
	}()
	return nil
}

func (r *Run) send(turns ...Turn) {
	out := r.worker.writer
	for _, turn := range turns {
		out.Write(&wire.Turn{Time: int(turn.Time.UnixMicro()), Waited: int(turn.Waited.Microseconds()), Replies: len(turn.Replies), Expire: turn.Expire})
		for _, reply := range turn.Replies {
			out.Write(reply)
		}
	}
	_ = out.Flush() // a dead worker shows in the next read
}

// Wait waits until the program is idle. It reports false if the run has ended instead.
func (r *Run) Wait() (idle Idle, ok bool) {
	for r.worker != nil && r.done == nil && r.err == nil {
		var message wire.Message
		if message, r.err = r.worker.reader.Read(); r.err != nil {
			break
		}
		isValid := false
		switch m := message.(type) {
		case *wire.Ready:
			isValid, r.worker.ready = !r.worker.ready, true
		case *wire.Call:
			isValid, idle.Calls = r.admit(m), append(idle.Calls, *m)
		case *wire.Log:
			isValid = r.log(m.Line)
		case *wire.Progress:
			// It is told as each call is refused or line is dropped, and for a flood only as the count doubles.
			if r.progressCount++; r.progressCount <= r.limits.Calls+256 && m.Queued <= r.limits.Calls && m.Invalid <= r.limits.Calls {
				isValid, r.progress = true, *m
			}
		case *wire.Idle:
			idle.Timer, idle.Leftover, idle.Sleeping = microseconds(m.Timer), microseconds(m.Leftover), m.Sleeping
			idle.Skipped, idle.LogCount = microseconds(m.Skipped), len(r.logs)
			idle.TooMany, r.progressCount = r.progress.TooMany > 0, 0
			return idle, true
		case *wire.Done:
			isValid, r.done = true, m
		}
		if !isValid {
			r.err = fmt.Errorf("%w: a %T out of place or past a limit", errProtocol, message)
		}
	}
	return Idle{}, false
}

func microseconds(n int) time.Duration { return time.Duration(min(n, 1<<42)) * time.Microsecond }

func (r *Run) log(line string) bool {
	if r.logBytes += len(line); len(r.logs) == r.limits.LogLines || r.logBytes > r.limits.LogBytes {
		return false
	}
	r.logs = append(r.logs, strings.ToValidUTF8(line, "?"))
	return true
}

// admit opens a call, if it is within the limits.
func (r *Run) admit(call *Call) bool {
	if call.Seq < r.nextSeq || call.Seq >= r.limits.Calls || r.bodies.Add(r.limits, call.Options) != nil || !r.window.Enter(r.limits, call) {
		return false
	}
	r.nextSeq, r.open[call.Seq] = call.Seq+1, call
	return true
}

// Deliver gives an idle program its next turn.
func (r *Run) Deliver(turn Turn) {
	for _, reply := range turn.Replies {
		r.window.Leave(r.open[reply.Seq])
		delete(r.open, reply.Seq)
		r.issued[reply.Code] = true
	}
	if r.replayCount > 0 {
		r.replayCount--
		return
	}
	r.waitForReplay()
	r.send(turn)
}

// waitForReplay waits until the goroutine that sends the replay has released the writer.
func (r *Run) waitForReplay() {
	if r.replaySent != nil {
		<-r.replaySent
	}
}

// Finish says how the run ended. A program that is still idle is stopped, as if its time were up.
func (r *Run) Finish() Outcome {
	if r.worker == nil {
		return r.outcome
	}
	defer func() { <-r.pool.running }()
	stopped := r.done == nil && r.err == nil
	if r.replayCount > 0 { // the worker's input holds turns that no run will take
		r.worker.retire()
	}
	r.waitForReplay()
	if stopped {
		timeout := time.AfterFunc(5*grace, r.worker.retire)
		r.worker.writer.Write(&wire.Turn{Stop: true})
		_ = r.worker.writer.Flush() // a dead worker shows in the read
		r.Wait()
		if !timeout.Stop() {
			r.done = nil
		}
	}
	var outcome Outcome
	var reusable bool
	if inTime := r.disarm() && r.ctx.Err() == nil; inTime && !stopped {
		outcome, reusable = r.conclude(r.done, r.err)
	} else {
		outcome, reusable = r.stopped(r.done), inTime && r.done != nil && !r.done.MustRetire
	}
	if reusable && r.replayCount == 0 {
		r.pool.releaseWorker(r.worker)
	} else {
		r.worker.retire()
	}
	outcome.Logs, outcome.LogsCut, outcome.Unsent = r.logs, r.logsCut(r.done != nil), r.progress.Queued
	outcome.TooMany, outcome.Invalid, outcome.Malformed = r.progress.TooMany, r.progress.Invalid, r.progress.Malformed
	outcome.ReadPlaceholder = r.progress.ReadPlaceholder
	return outcome
}
