package sandbox

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/shared/errcode"
)

const testTimeout = 20 * time.Second

func wantResult(t *testing.T, outcome Outcome, want string) {
	t.Helper()
	if string(outcome.Result) != want {
		t.Errorf("got %s, want %s", show(outcome), want)
	}
}

func wantFailure(t *testing.T, outcome Outcome, code errcode.Code) {
	t.Helper()
	if outcome.Failure == nil || outcome.Failure.Code != code {
		t.Errorf("got %s, want %s", show(outcome), code)
	}
}

// runAs runs a program for an owner, and gives the worker that it left idle.
func runAs(t *testing.T, pool *Pool, owner string) *process {
	t.Helper()
	wantResult(t, drive(t.Context(), pool, Job{Owner: owner, Code: "return 1"}, nil), "1")
	return pool.idle[len(pool.idle)-1]
}

func TestAWorkerServesOneOwner(t *testing.T) {
	pool := newTestPool(t, testLimits())
	first := runAs(t, pool, "a")
	if runAs(t, pool, "b") == first || runAs(t, pool, "a") != first {
		t.Error("a worker must be reused by its owner, and only by its owner")
	}
	for i := range maxIdle {
		runAs(t, pool, fmt.Sprint(i))
	}
	<-first.exited
	if len(pool.idle) != maxIdle {
		t.Errorf("%d workers are idle", len(pool.idle))
	}
}

func TestNothingPassesBetweenRuns(t *testing.T) {
	pool, api := newTestPool(t, testLimits()), &testAPI{}
	wantFailure(t, runFor(pool, testTimeout, `globalThis.left = Object.prototype.also = JSON.too = 1; setInterval(() => console.log('late'), 1);
		request({path: '/hang'}); for (let i = 0; i < 20; i++) request({path: '/text', body: 'x'.repeat(2e5)}); await request({path: '/refused'})`, api.handle), "insufficient_scope")
	outcome := runFor(pool, testTimeout, `await new Promise(r => setTimeout(r, 5)); return [typeof left, ({}).also, JSON.too, await request({path: '/seq'})]`, api.handle)
	wantResult(t, outcome, `["undefined",null,null,0]`)
	if outcome.Logs != nil {
		t.Errorf("logged %q", outcome.Logs)
	}
}

func TestAWorkerThatDiedIdleIsReplaced(t *testing.T) {
	pool := newTestPool(t, testLimits())
	worker := runAs(t, pool, "a")
	worker.kill()
	<-worker.exited
	runAs(t, pool, "a")
}

func TestAGrownWorkerIsRetired(t *testing.T) {
	skipUnderRace(t)
	limits := testLimits()
	limits.MemoryBytes = 160 << 20
	pool := newTestPool(t, limits)
	wantResult(t, runFor(pool, testTimeout, "const kept = 'x'.repeat(85e6); await new Promise(r => setTimeout(r, 150)); return kept.length", nil), "85000000")
	if len(pool.idle) != 0 {
		t.Error("the worker was kept")
	}
}

func TestUnavailable(t *testing.T) {
	pool := newTestPool(t, testLimits())
	pool.args = []string{"-no-such-flag"}
	wantFailure(t, runFor(pool, testTimeout, "return 1", nil), errcode.Unavailable)
	pool.Close()
	wantFailure(t, runFor(pool, testTimeout, "return 1", nil), errcode.Unavailable)
}

func TestProgramSize(t *testing.T) {
	pool := newTestPool(t, testLimits())
	code := "let n = 0;" + strings.Repeat("n++;", 16381) + "n\n"
	wantResult(t, runFor(pool, testTimeout, code, nil), "16381")
	wantFailure(t, runFor(pool, testTimeout, code+" ", nil), errcode.ProgramTooLarge)
}

func TestPositions(t *testing.T) {
	pool := newTestPool(t, testLimits())
	for _, prefix := range []string{"", "type A = 1;"} {
		failure := runFor(pool, testTimeout, "\uFEFF"+prefix+"const a = '\u2028';\r\n\r\n"+strings.Repeat("'é';", 100)+"null.x;"+strings.Repeat("0;", 100), nil).Failure
		if failure == nil || failure.Line != 3 || failure.Column != 406 || !strings.Contains(failure.Source, "null.x") || len([]rune(failure.Source)) != sourceWidth+2 {
			t.Errorf("after %q: %+v", prefix, failure)
		}
	}
}

func TestCallsAtOnce(t *testing.T) {
	limits := testLimits()
	var arrived, most, now atomic.Int32
	full := make(chan struct{})
	outcome := runFor(newTestPool(t, limits), testTimeout, "(await Promise.all(Array.from({length: 100}, () => request({})))).length", func(context.Context, Call) Reply {
		defer now.Add(-1)
		if n := now.Add(1); n > most.Load() {
			most.Store(n)
		}
		if arrived.Add(1) == int32(limits.ConcurrentCalls) {
			close(full)
		}
		<-full
		return Reply{}
	})
	wantResult(t, outcome, "100")
	if int(most.Load()) > limits.ConcurrentCalls {
		t.Errorf("%d calls at once", most.Load())
	}
}

func TestRefusalsAndDroppedLinesAreCounted(t *testing.T) {
	outcome := runFor(newTestPool(t, testLimits()), testTimeout, `for (let i = 0; i < 3000; i++) {
		await request(i < 3 ? 'bad' : {}).catch(() => console.log(i));
		await new Promise(setImmediate);
	}`, new(testAPI).handle)
	wantResult(t, outcome, "null")
	if outcome.Invalid != 3 || outcome.TooMany != 2900 || outcome.LogsCut != "dropped 2703 lines" {
		t.Errorf("%d invalid, %d too many, %s", outcome.Invalid, outcome.TooMany, outcome.LogsCut)
	}
}

func TestConcurrentCallers(t *testing.T) {
	pool, api := newTestPool(t, testLimits()), &testAPI{}
	var callers sync.WaitGroup
	for caller := range 6 {
		callers.Go(func() {
			for i := range 20 {
				code := fmt.Sprintf("request({n: %d})", caller*100+i)
				wantResult(t, drive(t.Context(), pool, Job{Owner: fmt.Sprint(caller % 2), Code: code}, api.handle), fmt.Sprintf(`{"n":%d}`, caller*100+i))
			}
		})
	}
	callers.Wait()
}

func TestManyPagesFitInLittleMemory(t *testing.T) {
	skipUnderRace(t)
	limits, body := testLimits(), page()
	limits.MemoryBytes = 80 << 20
	wantResult(t, runFor(newTestPool(t, limits), testTimeout, `const kept = [];
		for (let i = 0; i < 100; i++) kept.push((await request({})).map(row => row.link_0_url + row.user.login));
		return kept.flat().length`, func(context.Context, Call) Reply { return Reply{Kind: JSONBody, Body: body} }), "10000")
}

func TestNoWorkerOutlivesItsParent(t *testing.T) {
	if os.Getenv("CODEMODE_TEST_PARENT") != "" {
		pool := newTestPool(t, testLimits())
		worker := runAs(t, pool, "test")
		runFor(pool, testTimeout, "await request({}); Array(2 ** 32 - 1).lastIndexOf(1)", func(context.Context, Call) Reply {
			time.AfterFunc(50*time.Millisecond, func() { fmt.Println(worker.child.Pid) })
			return Reply{}
		})
		return
	}
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "CODEMODE_TEST_PARENT=1")
	out, err := parent.StdoutPipe()
	if err != nil || parent.Start() != nil {
		t.Fatal("cannot start the parent", err)
	}
	var pid int
	_, err = fmt.Fscan(bufio.NewReader(out), &pid)
	_ = parent.Process.Kill()
	_, _ = io.Copy(io.Discard, out)
	_ = parent.Wait()
	if err != nil {
		t.Fatal(err)
	}
	// Whatever adopts the orphan may leave it a zombie, which has no memory.
	for start := time.Now(); residentBytes(pid) > 0; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > testTimeout/2 {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			t.Fatal("the worker is still running")
		}
	}
}

func TestRunsLeaveNothingOpen(t *testing.T) {
	open := func() int {
		names, err := os.ReadDir("/dev/fd")
		if err != nil {
			t.Skip(err)
		}
		return len(names)
	}
	use := func() {
		pool := NewPool(testLimits())
		defer pool.Close()
		for _, code := range []string{"return 1", "for (;;);", "await request({path: '/hang'})", "const f = () => [1].map(f); f()", "return 1"} {
			runFor(pool, 60*time.Millisecond, code, new(testAPI).handle)
		}
	}
	use()
	before := open()
	use()
	if open() != before {
		t.Errorf("%d files were open, and now %d", before, open())
	}
}

func TestTheSameJobAndTurnsGiveTheSameRun(t *testing.T) {
	pool := newTestPool(t, testLimits())
	run := func(seed string) string {
		r := pool.Start(t.Context(), Job{Seed: seed, StartTime: time.UnixMilli(1e12), Code: `const seen = [Date.now()];
			setTimeout(() => seen.push('timer'), 30);
			await request({});
			return [...seen, Date.now(), performance.now(), new Intl.DateTimeFormat().format(), Math.random(), crypto.randomUUID()]`})
		r.Wait()
		r.Deliver(Turn{Time: time.UnixMilli(2e12), Waited: 40 * time.Millisecond, Replies: []*Reply{{}}})
		r.Wait()
		return string(r.Finish().Result)
	}
	first := run("a")
	if !strings.HasPrefix(first, `[1000000000000,"timer",2000000000000,`) || !strings.Contains(first, "2033") || run("a") != first || run("b") == first {
		t.Errorf("got %s, %s and %s", first, run("a"), run("b"))
	}
}

func TestAWorkerThatIsStoppedWhileIdleIsKept(t *testing.T) {
	pool := newTestPool(t, testLimits())
	r := pool.Start(t.Context(), Job{Code: "await request({})"})
	r.Wait()
	wantFailure(t, r.Finish(), errcode.Timeout)
	if len(pool.idle) != 1 {
		t.Error("the worker was not kept")
	}
}

func TestThePoolKeepsAWorkerForEachConcurrentRun(t *testing.T) {
	pool := newTestPool(t, testLimits())
	var runs []*Run
	for range maxIdle + 2 {
		runs = append(runs, pool.Start(t.Context(), Job{Owner: "a", Code: "return 1"}))
	}
	for _, run := range runs {
		run.Wait()
		wantResult(t, run.Finish(), "1")
	}
	if len(pool.idle) != len(runs) {
		t.Errorf("%d workers are idle after %d concurrent runs", len(pool.idle), len(runs))
	}
}
