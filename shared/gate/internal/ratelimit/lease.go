package ratelimit

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/codemode-lambda/codemode/shared/dynamo"
)

const (
	// refundPoll is how often a run that waits for a refund looks for one.
	refundPoll = 40 * time.Millisecond
	// refusalStands spares the table a program that catches a refusal and asks again at once.
	refusalStands = 100 * time.Millisecond
	// closeTimeout is the longest that Close takes.
	closeTimeout = dynamo.Timeout
)

// Lease holds the tokens of one run or one direct call. It is safe for concurrent use.
type Lease struct {
	limiter *Limiter
	account Account
	name    holder

	mu             sync.Mutex
	window         window // the one in which the held tokens are good
	reserved       int
	listed         bool // as a holder, in that window's counter
	many           bool // it is known to need a block
	consumed       int
	expired        int // how many of the taken are from earlier windows
	waiting        int
	pendingRequest *pendingRequest // the one draw in progress, which serves everyone who waits
	refusal        error           // of the latest draw
	refusedAt      time.Time
	ended          error // why no token will be given again
}

// pendingRequest is one draw from the table. Its err may be read once done is closed.
type pendingRequest struct {
	done chan struct{}
	err  error
}

func (f *pendingRequest) wait(ctx context.Context) error {
	select {
	case <-f.done:
		return f.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// StartRun begins the write that counts a run and leases tokens for the requests that it is likely to make.
// It returns at once, and comes before any other use of the lease.
// If wait gives an error, so does every Take. A spent request limit does not refuse the run.
func (l *Lease) StartRun(ctx context.Context, requests int) (wait func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.turn()
	f := l.startRequest(demand{run: true, likely: requests})
	return func() error { return f.wait(ctx) }
}

// ExpectMany makes the next draw a whole block.
func (l *Lease) ExpectMany() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.many = true
}

// Acquire takes the token for one request that is about to be sent. It waits while other runs hold the last ones.
// Its error is an *Exceeded, wraps ErrUnavailable, or is the context's.
func (l *Lease) Acquire(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var failed error // of the draw that this request waited for
	for {
		l.turn()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case l.ended != nil:
			return l.ended
		case l.reserved > 0:
			l.reserved--
			l.consumed++
			return nil
		case failed != nil:
			return failed
		case l.refusal != nil:
			return l.refusal
		}
		l.waiting++
		f := l.fetch()
		l.mu.Unlock()
		failed = f.wait(ctx)
		l.mu.Lock()
		l.waiting--
	}
}

// Return returns a token whose request was certainly not sent.
func (l *Lease) Return() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.turn()
	if l.consumed == 0 {
		return
	}
	l.consumed--
	if l.expired > 0 { // it may be one from an earlier window, and this window has not counted those
		l.expired--
	} else {
		l.reserved++
	}
}

// Status gives the request limit, what remained of it when this instance last saw the counter,
// and the time until the next window. It does no I/O.
func (l *Lease) Status() (limit, remaining int, reset time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.turn()
	used, _ := l.limiter.seen.Peek(counter{l.account.Credential, l.window})
	limit = l.account.RequestsPerMinute
	return limit, min(max(limit-used.requests, 0)+l.reserved, limit), l.window.left(l.limiter.now())
}

// Close refunds the unused tokens, if there are any. Call it before the process is frozen.
// It works under a context that has ended, as a run's may have, but keeps to a deadline that is still ahead.
func (l *Lease) Close(ctx context.Context) {
	l.mu.Lock()
	l.ended = errClosed
	f, idle := l.pendingRequest, l.pendingRequest == nil && l.reserved == 0 && !l.listed
	l.mu.Unlock()
	if idle {
		return
	}

	timeout := closeTimeout
	if deadline, ok := ctx.Deadline(); ok && ctx.Err() == nil {
		timeout = min(timeout, time.Until(deadline))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	if f != nil {
		_ = f.wait(ctx) // what it brings is among the held
	}

	l.mu.Lock()
	l.turn()
	c, unused, listed := counter{l.account.Credential, l.window}, l.reserved, l.listed
	l.reserved, l.listed = 0, false
	l.mu.Unlock()
	if unused > 0 || listed {
		l.limiter.refund(ctx, c, l.name, unused)
	}
}

var errClosed = fmt.Errorf("%w: the lease is closed", ErrUnavailable)

// The methods below need l.mu held.

// turn drops what time has ended: a past window's tokens, and an old refusal.
func (l *Lease) turn() {
	now := l.limiter.now()
	if w := windowAt(now); w != l.window {
		l.window, l.reserved, l.expired, l.listed, l.refusal = w, 0, l.consumed, false, nil
	}
	if l.refusal != nil && now.Sub(l.refusedAt) >= refusalStands {
		l.refusal = nil
	}
}

// fetch gives the draw in progress, after starting one if there is none.
func (l *Lease) fetch() *pendingRequest {
	if l.pendingRequest != nil {
		return l.pendingRequest
	}
	want := demand{needed: l.waiting}
	if l.many || l.consumed+l.waiting > 1 { // a lone request may be the only one
		want.likely = blockSize
	}
	return l.startRequest(want)
}

// startRequest draws under no caller's context: one that gave up would leave the others unserved and the tokens lost.
func (l *Lease) startRequest(want demand) *pendingRequest {
	f, w := &pendingRequest{done: make(chan struct{})}, l.window
	l.pendingRequest, want.holder, want.listed = f, l.name, l.listed
	go func() {
		defer close(f.done)
		ctx, cancel := context.WithTimeout(context.Background(), dynamo.Timeout)
		defer cancel()
		tokens, listed, err := l.limiter.draw(ctx, l.account, w, want)
		if errors.Is(err, errTokensReserved) {
			time.Sleep(refundPoll)
			err = nil // whoever waits asks again
		}

		l.mu.Lock()
		defer l.mu.Unlock()
		l.turn()
		l.pendingRequest = nil
		switch {
		case err != nil && want.run:
			l.ended, f.err = err, err
		case w != l.window && !errors.Is(err, ErrUnavailable): // neither the tokens nor the refusal of a past window hold
		case err != nil:
			l.refusal, l.refusedAt, l.listed, f.err = err, l.limiter.now(), listed, err
		default:
			l.reserved, l.listed = l.reserved+tokens, listed
		}
	}()
	return f
}
