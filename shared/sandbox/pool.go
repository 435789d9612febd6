package sandbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/text"
)

const (
	// maxRunning bounds the processes of a server with concurrent callers. Lambda runs one at a time.
	maxRunning = 64
	// The idle workers are bounded in number, and in the memory that their runs left resident. Both bounds rise with
	// the pool's peak of concurrent runs, or the callers past them would start a worker for every run.
	maxIdle            = 8
	maxIdleBytes       = 256 << 20
	idleBytesPerCaller = 64 << 20
)

var errClosed = errors.New("the pool is closed")

// Pool keeps workers between runs. It is safe for concurrent use.
type Pool struct {
	limits  Limits
	args    []string      // a worker's arguments
	running chan struct{} // a token for each run
	closing context.Context
	close   context.CancelFunc
	alive   sync.WaitGroup // workers not yet reaped

	mu    sync.Mutex
	spare chan started // a worker that has served no one; nil if there is none
	idle  []*process   // the longest idle first
	used  bool
	// peakRunning is the largest number of runs that there have been at once.
	peakRunning int
}

type started struct {
	worker *process
	err    error
}

// NewPool gives a pool with no workers yet. The binary's main must call worker.Main first of all.
func NewPool(limits Limits) *Pool {
	p := &Pool{limits: limits, args: []string{wire.WorkerFlag}, running: make(chan struct{}, maxRunning)}
	p.closing, p.close = context.WithCancel(context.Background())
	return p
}

// Warm starts a spare worker, if there is none, without waiting for it.
func (p *Pool) Warm() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.warm()
}

func (p *Pool) warm() {
	if p.spare != nil || p.closing.Err() != nil {
		return
	}
	spare := make(chan started, 1)
	p.spare = spare
	p.alive.Go(func() {
		worker, err := startProcess(p.args, p.limits)
		spare <- (started{worker, err})
		if err == nil {
			defer context.AfterFunc(p.closing, worker.kill)()
			worker.reap()
		}
	})
}

// Close kills every worker, those in a run too, and waits until they are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.close()
	idle, spare := p.idle, p.spare
	p.idle, p.spare = nil, nil
	p.mu.Unlock()
	for _, worker := range idle {
		worker.retire()
	}
	if spare != nil {
		if s := <-spare; s.err == nil {
			s.worker.retire()
		}
	}
	p.alive.Wait()
}

// Start starts a program, which ends at the latest with ctx. The caller must Finish it.
func (p *Pool) Start(ctx context.Context, job Job) *Run {
	if len(job.Code) > p.limits.ProgramBytes {
		return &Run{outcome: failed(errcode.ProgramTooLarge, fmt.Sprintf("the program is too large: %d bytes, and the limit is %s; split the work over several runs",
			len(job.Code), text.FormatSize(p.limits.ProgramBytes)))}
	}
	select {
	case p.running <- struct{}{}:
	case <-ctx.Done():
		return &Run{outcome: failed(errcode.Timeout, "no time was left to start the program")}
	}
	// A worker that died while it waited is no fault of this run, and has run none of it.
	var err error
	for range maxRunning + 2 {
		var worker *process
		if worker, err = p.acquireWorker(job.Owner); err != nil {
			break
		}
		r := newRun(ctx, p, worker, job)
		if err = r.start(); err == nil || ctx.Err() != nil {
			return r
		}
		r.disarm()
		worker.retire()
	}
	<-p.running
	return &Run{outcome: notStarted(err)}
}

// acquireWorker gives a worker that has served no one but owner.
func (p *Pool) acquireWorker(owner string) (*process, error) {
	p.mu.Lock()
	p.peakRunning = max(p.peakRunning, len(p.running))
	for i, worker := range slices.Backward(p.idle) {
		if worker.owner == owner {
			p.idle = slices.Delete(p.idle, i, i+1)
			p.mu.Unlock()
			return worker, nil
		}
	}
	p.warm()
	spare := p.spare
	// Many instances need only their first worker. One that needs a second is likely to need more.
	p.spare = nil
	if p.used {
		defer p.Warm()
	}
	p.used = true
	p.mu.Unlock()
	if spare == nil {
		return nil, errClosed
	}
	next := <-spare
	if next.err == nil {
		next.worker.owner = owner
	}
	return next.worker, next.err
}

// releaseWorker holds a worker for its owner's next run, unless it has grown, and retires those that no longer fit.
func (p *Pool) releaseWorker(worker *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closing.Err() != nil || worker.resident > min(p.limits.MemoryBytes, maxIdleBytes)/2 {
		worker.retire()
		return
	}
	p.idle = append(p.idle, worker)
	resident := 0
	for _, idle := range p.idle {
		resident += idle.resident
	}
	for len(p.idle) > max(maxIdle, p.peakRunning) || resident > maxIdleBytes+(p.peakRunning-1)*idleBytesPerCaller {
		resident -= p.idle[0].resident
		p.idle[0].retire()
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

func notStarted(err error) Outcome {
	slog.Error("cannot start a worker", "error", err)
	return failed(errcode.Unavailable, "the sandbox could not be started, so the program did not run; try again")
}

func failed(code errcode.Code, message string) Outcome {
	return Outcome{Failure: &Failure{Code: code, Message: message}}
}
