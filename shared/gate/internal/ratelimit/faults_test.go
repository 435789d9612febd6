package ratelimit

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/infra/localdb/dbtest"
)

func TestOneFaultFailsNoCallAndCountsNothingTwice(t *testing.T) {
	for name, fault := range map[string]dbtest.Fault{
		"throttled": dbtest.Throttle, "500": dbtest.Fail, "closed connection": dbtest.Drop, "silent connection": dbtest.Hang,
		"applied, then 500": dbtest.AppliedThenFail, "applied, then silence": dbtest.AppliedThenHang,
	} {
		t.Run(name, func(t *testing.T) {
			k := newFixture(t, 1, 1)
			k.Next(fault)
			k.run(k.instance(), 1)
			k.wantCalls(2, 0)
			k.wantStored(1, 1)
		})
	}
}

func TestWithoutTheTableNothingIsAdmitted(t *testing.T) {
	for name, fault := range map[string]dbtest.Fault{
		"throttled": dbtest.Throttle, "500": dbtest.Fail, "silent": dbtest.Hang, "applied, then 500": dbtest.AppliedThenFail,
	} {
		t.Run(name, func(t *testing.T) {
			k := newFixture(t, 600, 60)
			k.Always(fault)
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			l := k.instance()
			run, direct := l.Open(k.account, time.Minute), l.Open(k.account, time.Minute)
			wait := run.StartRun(ctx, 1)
			for _, err := range []error{direct.Acquire(ctx), direct.Acquire(ctx), run.Acquire(ctx), wait()} {
				// A run's own deadline must not be taken for the cause.
				if !errors.Is(err, ErrUnavailable) || errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("got %v", err)
				}
			}
			run.Close(ctx)
			if writes := k.Writes.Load(); writes > 6 {
				t.Errorf("%d writes for two draws", writes)
			}

			k.Always(dbtest.None)
			k.advance(refusalStands)
			k.acquire(direct, 1)
		})
	}
}

func TestARefundIsNeverRepeated(t *testing.T) {
	k := newFixture(t, 600, 60)
	l := k.instance()
	k.run(l, 100)
	lease := k.start(l, 1)
	k.acquire(lease, 2)
	k.Writes.Store(0)
	k.Always(dbtest.AppliedThenFail)
	lease.Close(t.Context())
	k.wantCalls(1, 0)
	k.wantStored(102, 2)
}

// Fifty instances make runs of every shape over two windows, asking for far more than the limit.
func TestFiftyLimitersNeverPassTheLimit(t *testing.T) {
	for name, faults := range map[string][]dbtest.Fault{
		"healthy": nil,
		"faulty": {
			dbtest.Throttle, dbtest.Throttle, dbtest.Fail, dbtest.Drop, dbtest.Hang,
			dbtest.AppliedThenFail, dbtest.AppliedThenFail, dbtest.AppliedThenFail, dbtest.AppliedThenHang,
		},
	} {
		t.Run(name, func(t *testing.T) {
			const requestLimit, runLimit = 400, 90
			k := newFixture(t, requestLimit, runLimit)
			var mu sync.Mutex
			random := rand.New(rand.NewPCG(5, 50))
			calls := 0
			k.Choose(func(*http.Request) dbtest.Fault {
				mu.Lock()
				defer mu.Unlock()
				if calls++; calls == 150 { // the edge falls while blocks are held and writes are under way
					k.advance(time.Minute)
				}
				if i := random.IntN(50); i < len(faults) {
					return faults[i]
				}
				return dbtest.None
			})

			// A request that straddles the edge is in the total, and in neither window.
			total, sure := count{}, map[window]int{}
			acquire := func(lease *Lease) {
				before := windowAt(k.now())
				// A holder whose refund was lost is waited for until it is overdue, which on this clock is never.
				ctx, cancel := context.WithTimeout(t.Context(), 150*time.Millisecond)
				defer cancel()
				if lease.Acquire(ctx) != nil {
					return
				}
				after := windowAt(k.now())
				mu.Lock()
				defer mu.Unlock()
				if random.IntN(20) == 0 {
					lease.Return()
					return
				}
				total.requests++
				if before == after {
					sure[before]++
				}
			}
			var instances sync.WaitGroup
			for i := range 50 {
				instances.Go(func() {
					l := k.instance()
					for round := range 4 {
						lease := l.Open(k.account, time.Minute)
						wait := lease.StartRun(t.Context(), round%2)
						var workers sync.WaitGroup
						for range 1 + i%5 {
							workers.Go(func() {
								for range 1 + i%7 {
									acquire(lease)
								}
							})
						}
						workers.Wait()
						if wait() == nil {
							mu.Lock()
							total.runs++
							mu.Unlock()
						}
						lease.Close(t.Context())
					}
				})
			}
			instances.Wait()

			var counted count
			for _, at := range []time.Time{epoch, epoch.Add(time.Minute)} {
				stored, sent := k.stored(at), sure[windowAt(at)]
				t.Logf("%d sent, and the counter holds %+v", sent, stored)
				if sent == 0 || sent > stored.requests || stored.requests > requestLimit || stored.runs > runLimit {
					t.Errorf("%d sent, and the counter holds %+v", sent, stored)
				}
				counted = count{counted.requests + stored.requests, counted.runs + stored.runs}
			}
			if total.requests > counted.requests || total.runs > counted.runs {
				t.Errorf("admitted %+v, but counted %+v", total, counted)
			}
		})
	}
}

func TestFiftyLimitersLeaveTheCounterAtTheNumberSent(t *testing.T) {
	k := newFixture(t, 600, 60)
	sent := make([]int, 50)
	var instances sync.WaitGroup
	for i := range sent {
		instances.Go(func() {
			lease := k.instance().Open(k.account, time.Minute)
			lease.StartRun(t.Context(), 1)
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second) // a holder is never overdue on this clock
			defer cancel()
			for sent[i] < i%30 && lease.Acquire(ctx) == nil {
				sent[i]++
			}
			lease.Close(t.Context())
		})
	}
	instances.Wait()
	total := 0
	for _, n := range sent {
		total += n
	}
	k.wantStored(total, 50)
}
