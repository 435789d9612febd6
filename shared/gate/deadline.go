package gate

import (
	"context"
	"time"
)

const (
	// TimeToStore is what a step that pauses needs after its time limit, and TimeToPost what any answer needs to be posted.
	TimeToStore, TimeToPost = 3 * time.Second, 100 * time.Millisecond
	// timeToAnswer is the least that is kept back from the invocation.
	timeToAnswer = 350 * time.Millisecond
	// timeToRefund is how far giving back tokens may go past the time limit.
	timeToRefund = 150 * time.Millisecond
)

// WithTimeLimit gives the context for a session's calls. It ends at the run's time limit,
// or sooner if the invocation would otherwise end before the answer.
func (g *Gate) WithTimeLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := g.settings.RunTimeout
	if end, ok := ctx.Deadline(); ok {
		left := time.Until(end)
		limit = min(limit, left-min(max(left/4, timeToAnswer), TimeToStore))
	}
	return context.WithTimeout(ctx, limit)
}

// withTimeToRefund gives a context that outlives one from WithTimeLimit a little.
func withTimeToRefund(ctx context.Context) (context.Context, context.CancelFunc) {
	end, _ := ctx.Deadline()
	return context.WithTimeout(context.WithoutCancel(ctx), max(time.Until(end), 0)+timeToRefund)
}
