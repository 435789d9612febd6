package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker"
	"github.com/codemode-lambda/codemode/shared/value"
)

func TestMain(m *testing.M) {
	worker.Main()
	hostileMain()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

func testLimits() Limits {
	return Limits{ProgramBytes: 64 << 10, Calls: 100, ConcurrentCalls: 50, ResultBytes: 256 << 10, LogLines: 200, LogBytes: 32 << 10,
		MemoryBytes: 512 << 20, BodyBytes: 10 << 20, RunBodyBytes: 128 << 20}
}

func newTestPool(t testing.TB, limits Limits) *Pool {
	pool := NewPool(limits)
	t.Cleanup(pool.Close)
	return pool
}

// skipUnderRace skips a test of memory use, which the race detector multiplies.
func skipUnderRace(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector's own memory would count against the limit")
	}
}

func runFor(pool *Pool, timeout time.Duration, code string, handle func(context.Context, Call) Reply) Outcome {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return drive(ctx, pool, Job{Owner: "test", Code: code}, handle)
}

// drive runs a program in real time. Each call is answered by handle, on a goroutine of its own.
func drive(ctx context.Context, pool *Pool, job Job, handle func(context.Context, Call) Reply) Outcome {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	handling, cancel := context.WithCancel(ctx)
	defer cancel()
	job.Seed, job.StartTime = rand.Text(), time.Now()
	run, replies, open := pool.Start(ctx, job), make(chan *Reply, pool.limits.Calls), 0
	for idle, ok := run.Wait(); ok; idle, ok = run.Wait() {
		for _, call := range idle.Calls {
			open++
			handlers.Go(func() {
				reply := handle(handling, call)
				reply.Seq = call.Seq
				if handling.Err() == nil {
					replies <- &reply
				}
			})
		}
		deadline, limited := ctx.Deadline()
		since, turn := time.Now(), Turn{}
		if turn.Expire = limited && open == 0 && max(idle.Timer, idle.Leftover)+50*time.Millisecond > time.Until(deadline); !turn.Expire {
			select {
			case reply := <-replies:
				turn.Replies, open = []*Reply{reply}, open-1
			case <-time.After(cmp.Or(idle.Timer, time.Hour)):
			case <-ctx.Done():
				return run.Finish()
			}
		}
		turn.Time, turn.Waited = time.Now(), time.Since(since)
		run.Deliver(turn)
	}
	return run.Finish()
}

// testAPI is what the programs in testdata call.
type testAPI struct{ calls atomic.Int32 }

func (a *testAPI) handle(ctx context.Context, call Call) Reply {
	a.calls.Add(1)
	body := call.Options.Get("body")
	reply := Reply{Status: 200, Kind: JSONBody, Body: []byte(body.Text()), Full: call.Options.Get("full").Bool(),
		Headers: []Header{{Name: "ETag", Value: "v1"}, {Name: "link", Value: "a"}, {Name: "link", Value: "b"}}}
	switch call.Options.Get("path").Text() {
	case "/json":
	case "/text":
		reply.Kind = TextBody
	case "/bytes":
		reply.Kind = BytesBody
	case "/none":
		reply.Status, reply.Kind = 204, NoBody
	case "/kind":
		reply.Kind, reply.Body = TextBody, []byte(body.Kind().String()+" "+strconv.FormatBool(body.Rounded()))
	case "/busy":
		reply.Status, reply.Code, reply.Message, reply.RetryAfter, reply.Body = 429, "api_error", "slow down", 7, []byte(`{"why":"busy"}`)
	case "/refused":
		return Reply{Status: 403, Code: "insufficient_scope", Message: "needs write"}
	case "/hang":
		<-ctx.Done()
		return Reply{Status: 502, Code: "api_unreachable", Message: "cut off"}
	case "/seq":
		reply.Body = value.NewNumber(strconv.Itoa(call.Seq)).AppendJSON(nil)
	default:
		reply.Body = call.Options.AppendJSON(nil)
	}
	return reply
}
