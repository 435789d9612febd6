package ratelimit

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/codemode-lambda/codemode/infra/localdb/dbtest"
	"github.com/codemode-lambda/codemode/shared/dynamo"
)

func TestWritesOfARun(t *testing.T) {
	for name, c := range map[string]struct{ ahead, requests, writes int }{
		"no request":               {0, 0, 1},
		"none, but one was leased": {1, 0, 2},
		"one":                      {1, 1, 1},
		"one, unforeseen":          {0, 1, 2},
		"twenty":                   {1, 20, 3},
		"twenty, foreseen":         {50, 20, 2},
		"a hundred":                {1, 100, 4},
	} {
		t.Run(name, func(t *testing.T) {
			k := newFixture(t, 600, 60)
			lease := k.start(k.instance(), c.ahead)
			k.acquire(lease, c.requests)
			lease.Close(t.Context())
			k.wantCalls(int64(c.writes), 0)
			k.wantStored(c.requests, 1)
		})
	}
}

func TestEveryHundredUpToTheLimitIsWithinEightWrites(t *testing.T) {
	k := newFixture(t, 600, 60)
	for _, guess := range []int{1, 50} {
		for run := 1; run <= 6; run++ {
			lease := k.start(k.instance(), guess)
			k.acquire(lease, 100)
			lease.Close(t.Context())
			if writes := k.Writes.Swap(0); writes > 8 {
				t.Errorf("run %d made %d writes after a guess of %d", run, writes, guess)
			}
			k.wantStored(100*run, run)
		}
		k.advance(time.Minute)
	}
}

func TestFanOuts(t *testing.T) {
	for name, c := range map[string]struct {
		waves, width, guess int
		maxCount            int64
	}{
		"fifty, guessed": {1, 50, 50, 3},
		"fifty":          {1, 50, 1, 4},
		"two fifties":    {2, 50, 50, 5},
		"many small":     {33, 3, 50, 6},
	} {
		t.Run(name, func(t *testing.T) {
			k := newFixture(t, 600, 60)
			lease := k.instance().Open(k.account, time.Minute)
			lease.StartRun(t.Context(), c.guess)
			for range c.waves {
				var workers sync.WaitGroup
				for range c.width {
					workers.Go(func() {
						if err := lease.Acquire(t.Context()); err != nil {
							t.Error(err)
						}
					})
				}
				workers.Wait()
			}
			lease.Close(t.Context())
			if writes := k.Writes.Load(); writes > c.maxCount {
				t.Errorf("%d writes, want at most %d", writes, c.maxCount)
			}
			k.wantStored(c.waves*c.width, 1)
		})
	}
}

func TestADirectCallIsOneWrite(t *testing.T) {
	k := newFixture(t, 600, 60)
	lease := k.instance().Open(k.account, time.Minute)
	k.acquire(lease, 1)
	lease.Close(t.Context())
	k.wantCalls(1, 0)
	k.wantStored(1, 0)
	if limit, remaining, reset := lease.Status(); limit != 600 || remaining != 599 || reset != 40*time.Second {
		t.Errorf("status: %d of %d for %v", remaining, limit, reset)
	}
}

func TestTheStoredCounter(t *testing.T) {
	k := newFixture(t, 600, 60)
	k.run(k.instance(), 3)
	const pk = "rate#key:a#1893499200"
	item, err := dynamo.Get(t.Context(), k.DB.Client, k.DB.Table, pk)
	if err != nil {
		t.Fatal(err)
	}
	delete(item, "stamp")
	delete(item, "holders") // DynamoDB drops an empty set, and the embedded one keeps it
	want := dynamo.Item{"pk": dynamo.String(pk), "requests": dynamo.Number(3), "runs": dynamo.Number(1), "ttl": dynamo.Number(1893502800)}
	if diff := cmp.Diff(want, item, cmpopts.IgnoreUnexported(types.AttributeValueMemberS{}, types.AttributeValueMemberN{})); diff != "" {
		t.Error(diff)
	}
}

func TestEveryLastTokenIsGiven(t *testing.T) {
	for _, limit := range []int{1, 2, 9, 10, 37, 150, 600} {
		t.Run("", func(t *testing.T) {
			k := newFixture(t, limit, 1000)
			instances := []*Limiter{k.instance(), k.instance(), k.instance()}
			random := rand.New(rand.NewPCG(1, uint64(limit)))
			for left := limit; left > 0; {
				n := min(left, 1+random.IntN(40))
				k.run(instances[random.IntN(3)], n)
				left -= n
			}
			for _, l := range instances {
				k.wantExceeded(l.Open(k.account, time.Minute).Acquire(t.Context()), Exceeded{"requests", limit, 40 * time.Second})
			}
			if got := k.stored(k.now()).requests; got != limit {
				t.Errorf("counted %d of %d", got, limit)
			}
		})
	}
}

func TestAWrongGuessKeepsAOneRequestRunWithinTwoWrites(t *testing.T) {
	k := newFixture(t, 60, 60)
	for run := range 60 {
		lease := k.start(k.instance(), 50)
		k.acquire(lease, 1)
		lease.Close(t.Context())
		if writes := k.Writes.Swap(0); writes > 2 {
			t.Errorf("run %d made %d writes", run, writes)
		}
	}
}

func TestASpentRequestLimit(t *testing.T) {
	k := newFixture(t, 5, 60)
	l := k.instance()
	k.run(l, 5)
	k.Writes.Store(0)

	lease := k.start(l, 1)
	for range 100 {
		k.wantExceeded(lease.Acquire(t.Context()), Exceeded{"requests", 5, 40 * time.Second})
	}
	k.wantCalls(1, 1) // the run itself, and one look
	if _, remaining, _ := lease.Status(); remaining != 0 {
		t.Errorf("%d remain", remaining)
	}

	k.start(k.instance(), 1) // one that does not know yet
	k.wantCalls(2, 0)
	k.wantStored(5, 3)

	k.advance(40 * time.Second)
	k.acquire(lease, 5)
}

func TestASpentRunLimit(t *testing.T) {
	k := newFixture(t, 600, 2)
	k.run(k.instance(), 1)
	k.run(k.instance(), 1)
	k.Writes.Store(0)
	k.advance(500 * time.Millisecond)

	l := k.instance()
	for range 3 {
		lease := l.Open(k.account, time.Minute)
		wait := lease.StartRun(t.Context(), 1)
		k.wantExceeded(lease.Acquire(t.Context()), Exceeded{"runs", 2, 40 * time.Second})
		k.wantExceeded(wait(), Exceeded{"runs", 2, 40 * time.Second})
		lease.Close(t.Context())
	}
	k.wantCalls(1, 0)
	k.acquire(l.Open(k.account, time.Minute), 1) // the direct API is not a run
	k.wantStored(3, 2)

	k.advance(40 * time.Second)
	k.run(l, 1)
}

func TestCredentialsAreCountedApart(t *testing.T) {
	k := newFixture(t, 1, 1)
	l := k.instance()
	k.run(l, 1)
	k.account.Credential = "oauth:https://issuer.example#é #1"
	k.run(l, 1)
	k.wantStored(1, 1)
}

func TestTokensEndWithTheirWindow(t *testing.T) {
	k := newFixture(t, 600, 60)
	lease := k.start(k.instance(), 1)
	k.acquire(lease, 2)
	k.advance(time.Minute)
	lease.Return()
	k.acquire(lease, 3)
	lease.Close(t.Context())
	k.wantStored(3, 0)
}

func TestAWindowThatEndsDuringAWrite(t *testing.T) {
	k := newFixture(t, 600, 60)
	k.Choose(func(*http.Request) dbtest.Fault {
		k.elapsed.Store(int64(time.Minute))
		return dbtest.None
	})
	k.run(k.instance(), 1)
	k.wantStored(1, 0)
}

func TestACallerThatGivesUpLosesNoTokens(t *testing.T) {
	k := newFixture(t, 600, 60)
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	k.Choose(func(*http.Request) dbtest.Fault {
		cancel()
		<-release
		return dbtest.None
	})
	lease := k.instance().Open(k.account, time.Minute)
	if err := lease.Acquire(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	close(release)
	lease.Close(ctx)
	lease.Close(ctx)
	if lease.Acquire(t.Context()) == nil {
		t.Error("a closed lease gave a token")
	}
	k.wantCalls(2, 0)
	k.wantStored(0, 0)
}

func TestOverlappingRunsUnderTheLimitAllFinish(t *testing.T) {
	for _, c := range []struct{ limit, runs, each int }{{600, 40, 3}, {150, 4, 33}, {100, 4, 25}, {600, 6, 100}, {600, 12, 45}, {600, 12, 50}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			k := newFixture(t, c.limit, 60)
			var leases []*Lease
			for range c.runs { // all of them believe that everything remains
				leases = append(leases, k.start(k.instance(), blockSize))
			}
			var runs sync.WaitGroup
			for _, lease := range leases {
				runs.Go(func() {
					defer lease.Close(t.Context())
					for i := range c.each {
						if err := lease.Acquire(t.Context()); err != nil {
							t.Errorf("request %d: %v", i+1, err)
							return
						}
					}
				})
			}
			runs.Wait()
			k.wantStored(c.runs*c.each, c.runs)
		})
	}
}

func TestHeldTokensAreWaitedForUntilTheirHolderIsOverdue(t *testing.T) {
	k := newFixture(t, 4, 60)
	if err := k.instance().Open(k.account, time.Second).StartRun(t.Context(), blockSize)(); err != nil {
		t.Fatal(err)
	}
	lease := k.instance().Open(k.account, time.Minute)
	k.acquire(lease, 2)
	ctx, cancel := context.WithTimeout(t.Context(), 3*refundPoll)
	defer cancel()
	if err := lease.Acquire(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("while they were held: %v", err)
	}
	k.advance(5 * time.Second)
	k.wantExceeded(lease.Acquire(t.Context()), Exceeded{"requests", 4, 35 * time.Second})
}
