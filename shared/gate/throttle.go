package gate

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"
)

// concurrencyLimit bounds the requests that one session has in flight to one API. Below maxLimit it has no effect until
// the API answers 429 or 503. The zero value is ready to use.
type concurrencyLimit struct {
	mu            sync.Mutex
	limit         int // maxLimit until the API has throttled a request; 0 is no limit
	maxLimit      int // the API's own setting, or 0
	inFlightCount int
	successCount  int             // of reads, since limit last changed
	waiters       []chan struct{} // in order of arrival; each is closed when it is given a slot
}

// acquire waits for a slot, which the caller must release. It returns false if ctx ends first.
func (l *concurrencyLimit) acquire(ctx context.Context, minTimeLeft time.Duration) bool {
	l.mu.Lock()
	if l.limit == 0 || l.inFlightCount < l.limit {
		l.inFlightCount++
		l.mu.Unlock()
		return true
	}
	granted := make(chan struct{})
	l.waiters = append(l.waiters, granted)
	l.mu.Unlock()

	select {
	case <-granted:
		if deadline, ok := ctx.Deadline(); ctx.Err() == nil && (!ok || time.Until(deadline) >= minTimeLeft) {
			return true
		}
	case <-ctx.Done():
	}
	l.cancel(granted)
	<-ctx.Done() // a request with less than minTimeLeft is cancelled with the rest of its step
	return false
}

// cancel removes a waiter, or frees the slot that it was given.
func (l *concurrencyLimit) cancel(waiter chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if index := slices.Index(l.waiters, waiter); index >= 0 {
		l.waiters = slices.Delete(l.waiters, index, index+1)
		return
	}
	l.inFlightCount--
	l.grantSlots()
}

// release frees a slot. A throttled request lowers the limit to the number still in flight, which are those that
// the API accepted. Only reads raise it again, since a write that is throttled is not retried.
func (l *concurrencyLimit) release(response *Response, isWrite bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inFlightCount--
	switch {
	case response == nil:
	case response.Status == http.StatusTooManyRequests, response.Status == http.StatusServiceUnavailable:
		if l.limit == 0 || l.inFlightCount < l.limit {
			l.limit = max(l.inFlightCount, 1)
		}
		l.successCount = 0
	case l.limit != l.maxLimit && !isWrite:
		l.successCount++
		if l.successCount >= 2*l.limit {
			l.limit, l.successCount = l.limit+1, 0
		}
	}
	l.grantSlots()
}

// grantSlots needs l.mu held.
func (l *concurrencyLimit) grantSlots() {
	for len(l.waiters) > 0 && l.inFlightCount < l.limit {
		close(l.waiters[0])
		l.waiters = l.waiters[1:]
		l.inFlightCount++
	}
}

// tryWithinLimit is try, once the session's concurrency limit for the API allows it.
func (s *Session) tryWithinLimit(ctx context.Context, p *Prepared) Result {
	if p.Err != nil {
		return Result{Err: p.Err}
	}
	var minTimeLeft time.Duration
	if p.IsWrite() { // a write that starts just before the deadline has an unknown outcome
		minTimeLeft = s.gate.settings.RunTimeout / 4
	}
	limit := s.getConcurrencyLimit(p.api)
	if !limit.acquire(ctx, minTimeLeft) {
		return Result{Err: notSentError(ctx, limitError(ctx.Err()))}
	}
	result := s.try(ctx, p)
	limit.release(result.Response, p.IsWrite())
	return result
}

func (s *Session) getConcurrencyLimit(api *API) *concurrencyLimit {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.limits == nil {
		s.limits = map[string]*concurrencyLimit{}
	}
	if s.limits[api.Name] == nil {
		limit := new(concurrencyLimit)
		if api.MaxConcurrentRequests < s.gate.settings.MaxConcurrentRequests {
			limit.limit, limit.maxLimit = api.MaxConcurrentRequests, api.MaxConcurrentRequests
		}
		s.limits[api.Name] = limit
	}
	return s.limits[api.Name]
}
