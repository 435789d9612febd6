package ratelimit

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/infra/localdb/dbtest"
)

// fixture is a table with faults to inject, and a clock that moves only when told.
type fixture struct {
	*dbtest.Proxy
	t       *testing.T
	account Account
	elapsed atomic.Int64
}

// epoch is 20 s into a window.
var epoch = time.Date(2030, 1, 1, 12, 0, 20, 0, time.UTC)

func newFixture(t *testing.T, requests, runs int) *fixture {
	t.Parallel()
	return &fixture{Proxy: dbtest.Start(t), t: t, account: Account{"key:a", requests, runs}}
}

func (k *fixture) now() time.Time          { return epoch.Add(time.Duration(k.elapsed.Load())) }
func (k *fixture) advance(d time.Duration) { k.elapsed.Add(int64(d)) }

// instance makes a limiter that shares nothing with the others but the table.
func (k *fixture) instance() *Limiter {
	l := New(k.Client, k.DB.Table)
	l.now = k.now
	return l
}

// start opens a lease for a run that is admitted.
func (k *fixture) start(l *Limiter, requests int) *Lease {
	k.t.Helper()
	lease := l.Open(k.account, time.Minute)
	if err := lease.StartRun(k.t.Context(), requests)(); err != nil {
		k.t.Fatalf("starting a run: %v", err)
	}
	return lease
}

// acquire takes n tokens in turn, all of which must be given.
func (k *fixture) acquire(lease *Lease, n int) {
	k.t.Helper()
	for i := range n {
		if err := lease.Acquire(k.t.Context()); err != nil {
			k.t.Fatalf("request %d of %d: %v", i+1, n, err)
		}
	}
}

// run makes a whole run of n requests in turn.
func (k *fixture) run(l *Limiter, n int) {
	k.t.Helper()
	lease := k.start(l, 1)
	k.acquire(lease, n)
	lease.Close(k.t.Context())
}

func (k *fixture) stored(at time.Time) count {
	k.t.Helper()
	used, err := New(k.DB.Client, k.DB.Table).read(k.t.Context(), counter{k.account.Credential, windowAt(at)})
	if err != nil {
		k.t.Fatal(err)
	}
	return used.count
}

func (k *fixture) wantStored(requests, runs int) {
	k.t.Helper()
	if got, want := k.stored(k.now()), (count{requests, runs}); got != want {
		k.t.Errorf("the counter holds %+v, want %+v", got, want)
	}
}

// wantCalls checks the calls to the table since the last check.
func (k *fixture) wantCalls(writes, reads int64) {
	k.t.Helper()
	if w, r := k.Writes.Swap(0), k.Reads.Swap(0); w != writes || r != reads {
		k.t.Errorf("%d writes and %d reads, want %d and %d", w, r, writes, reads)
	}
}

func (k *fixture) wantExceeded(err error, want Exceeded) {
	k.t.Helper()
	if got, ok := errors.AsType[*Exceeded](err); !ok || *got != want {
		k.t.Errorf("got %v, want %+v", err, want)
	}
}
