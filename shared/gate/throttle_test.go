package gate

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/shared/errcode"
)

func TestParallelReadsSucceedOnAnAPIWithFewInstances(t *testing.T) {
	const instanceCount, readCount = 9, 50
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		var inFlightCount atomic.Int32
		k := newFixture(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
			defer inFlightCount.Add(-1)
			if inFlightCount.Add(1) > instanceCount {
				w.WriteHeader(status)
				return
			}
			time.Sleep(150 * time.Millisecond)
		}, "MAX_REQUESTS=200")
		ctx, session := k.open(owner)
		var reads sync.WaitGroup
		for range readCount {
			reads.Go(func() {
				if result := session.Send(ctx, session.Prepare(ctx, requestFor("GET /orgs/acme/orders"))); result.Err != nil {
					t.Error(result.Err)
				}
			})
		}
		reads.Wait()
	}
}

func TestARequestThatIsCancelledWhileWaitingIsNotSent(t *testing.T) {
	received, finish := make(chan struct{}), make(chan struct{})
	k := newFixture(t, func(n int, w http.ResponseWriter, _ *http.Request) {
		switch n {
		case 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			close(received)
			<-finish
		}
	})
	ctx, session := k.open(owner)
	write := session.Prepare(ctx, requestFor("DELETE /orgs/acme/orders/1"))
	session.Send(ctx, write)
	var writes sync.WaitGroup
	writes.Go(func() { session.Send(ctx, write) })
	<-received
	short, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	result := session.Send(short, write)
	close(finish)
	writes.Wait()
	if outcome(result) != errcode.Cancelled || result.Sent || k.received.Load() != 2 || session.Counters().Sent != 2 {
		t.Errorf("got %+v after %d requests", result, k.received.Load())
	}
	if result := session.Send(ctx, write); result.Err != nil {
		t.Errorf("the slot was not freed: %v", result.Err)
	}
}

func TestOnlyReadsRaiseTheConcurrencyLimit(t *testing.T) {
	for isWrite, want := range map[bool]int{true: 1, false: 4} {
		var limit concurrencyLimit
		limit.acquire(t.Context(), 0)
		limit.release(&Response{Status: http.StatusServiceUnavailable}, isWrite)
		for range 2 + 4 + 6 {
			limit.acquire(t.Context(), 0)
			limit.release(&Response{Status: http.StatusOK}, isWrite)
		}
		if limit.limit != want {
			t.Errorf("isWrite %v: the limit is %d, want %d", isWrite, limit.limit, want)
		}
	}
}
