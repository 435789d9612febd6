// Package ratelimit counts each credential's requests and runs in DynamoDB, by the clock minute.
//
// A request may be sent only with a token, and a token exists only once a conditional write has counted it.
// So no number of instances can pass the limit. Tokens are leased in blocks to keep the writes few, and whatever is
// in doubt after a fault stays counted. The counter lists the leases that hold spare tokens, so that a run which
// finds none left can tell whether to wait for a refund.
package ratelimit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	lru "github.com/hashicorp/golang-lru/v2"
)

// ErrUnavailable is wrapped by the error for a counter that cannot be reached.
// The rest of that error's text is for the log, not for the caller.
var ErrUnavailable = errors.New("the rate counter cannot be reached")

// Exceeded is the error for a limit that is spent.
type Exceeded struct {
	// What is "requests" or "runs".
	What  string
	Limit int
	// RetryAfter is the time until the next window, in whole seconds, rounded up.
	RetryAfter time.Duration
}

func (e *Exceeded) Error() string {
	return fmt.Sprintf("this credential has used its %d %s for this minute; retry in %d s", e.Limit, e.What, e.RetryAfter/time.Second)
}

// Account is a credential and its limits. A limit of zero admits nothing.
type Account struct {
	Credential                       string
	RequestsPerMinute, RunsPerMinute int
}

// Limiter opens leases on the counters in one table. It is safe for concurrent use.
type Limiter struct {
	client *dynamodb.Client
	table  string
	now    func() time.Time
	// seen is what each counter read when this instance last met it. It sizes blocks, and never admits a request.
	seen *lru.Cache[counter, usage]
}

// New makes a Limiter. It does no I/O.
func New(client *dynamodb.Client, table string) *Limiter {
	seen, _ := lru.New[counter, usage](4096) // fails only for a size below 1
	return &Limiter{client: client, table: table, now: time.Now, seen: seen}
}

// Open begins a lease for one run or one direct call, which lasts at most for life. It does no I/O.
func (l *Limiter) Open(account Account, lifetime time.Duration) *Lease {
	return &Lease{limiter: l, account: account, name: newHolder(l.now().Add(lifetime + closeTimeout))}
}

// window is a clock minute, as the Unix time of its start.
type window int64

func windowAt(t time.Time) window { return window(t.Unix() - t.Unix()%60) }

// left gives the time until the window ends, in whole seconds, rounded up.
func (w window) left(now time.Time) time.Duration {
	return time.Duration(max(int64(w)+60-now.Unix(), 1)) * time.Second
}

const (
	// blockSize is what a lease asks for once it has outgrown its guess.
	blockSize = 50
	// While plenty remains, a lease of fewTokens is not listed as a holder, which saves the write that unlists it.
	fewTokens = 5
)

// errTokensReserved says that no token is left, but other leases hold some that they may refund.
var errTokensReserved = errors.New("other runs hold the last tokens")

// demand is what a lease wants from one draw.
type demand struct {
	holder holder
	listed bool // the counter names it as a holder
	run    bool // the write also counts a run
	needed int  // tokens for the requests that wait
	likely int  // tokens that it will probably use
}

// block sizes a draw, and reports whether its lease must be listed. A guess from a program's text gets at most half of what remains.
func (d demand) block(remaining int) (tokens int, spare bool) {
	if d.run {
		remaining = (remaining + 1) / 2
	}
	tokens = min(max(d.needed, d.likely), remaining)
	return tokens, tokens > max(d.needed, 1) && (tokens > fewTokens || remaining < blockSize)
}

// draw counts the run, if there is one, and takes a block of tokens in window w. It reports whether the lease is now listed.
// Each refused write shows the counter, so the next asks for what is really there.
func (l *Limiter) draw(ctx context.Context, account Account, w window, want demand) (tokens int, listed bool, err error) {
	c := counter{account.Credential, w}
	used, _ := l.seen.Get(c)
	for fresh := false; ; fresh = true {
		tokens, spare := want.block(max(account.RequestsPerMinute-used.requests, 0))
		var added bool
		switch {
		case want.run && used.runs >= account.RunsPerMinute: // runs are never refunded, so memory is enough
			return 0, false, &Exceeded{"runs", account.RunsPerMinute, w.left(l.now())}
		case want.run || tokens > 0:
			used, added, err = l.add(ctx, c, chargeFor(account, want, tokens, spare))
		case want.listed || fresh && slices.Contains(used.holders, want.holder): // it has nothing to refund, so others must not wait for it
			l.refund(ctx, c, want.holder, 0)
			want.listed = false
			fallthrough
		case !fresh: // another instance may have made a refund, and a read costs less than a refused write
			used, err = l.read(ctx, c)
		case slices.ContainsFunc(used.holders, func(h holder) bool { return h != want.holder && h.alive(l.now()) }):
			return 0, false, errTokensReserved
		default:
			return 0, false, &Exceeded{"requests", account.RequestsPerMinute, w.left(l.now())}
		}
		if err != nil {
			// The cause is not wrapped: a time-out here must not pass for the end of the caller's own context.
			return 0, want.listed, fmt.Errorf("%w: %s", ErrUnavailable, err.Error())
		}
		l.seen.Add(c, used)
		if added {
			return tokens, spare || want.listed, nil
		}
		if want.run { // a wrong guess would now cost a one-request run a third write
			want.likely = min(want.likely, 1)
		}
	}
}
