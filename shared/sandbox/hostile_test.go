package sandbox

import (
	"context"
	"math"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/value/valuetest"
)

const hostileFlag = "--hostile-worker"

// hostility is what a worker might do if a program took it over, and what the sandbox must make of that.
type hostility struct {
	act      func(send func(wire.Message))
	code     errcode.Code
	maxCalls int32
}

func hostileLimits() Limits {
	limits := testLimits()
	limits.Calls, limits.ConcurrentCalls, limits.BodyBytes, limits.RunBodyBytes, limits.MemoryBytes = 5, 3, 100, 150, 96<<20
	return limits
}

func hostilities() map[string]hostility {
	call := func(seq int, path string, bodySize int) *wire.Call {
		return &wire.Call{Seq: seq, Options: valuetest.Parse(`{"path":"` + path + `","body":"` + strings.Repeat("x", bodySize) + `"}`)}
	}
	sends := func(messages ...wire.Message) func(func(wire.Message)) {
		return func(send func(wire.Message)) {
			for _, message := range messages {
				send(message)
			}
		}
	}
	floods := func(message func(i int) wire.Message) func(func(wire.Message)) {
		return func(send func(wire.Message)) {
			for i := 0; ; i++ {
				send(message(i))
			}
		}
	}
	writes := func(bytes string) func(func(wire.Message)) {
		return func(func(wire.Message)) { _, _ = os.Stdout.WriteString(bytes) }
	}
	const broke = errcode.Exception
	return map[string]hostility{
		"noise":                   {writes("not a frame at all"), broke, 0},
		"a frame of 4 GiB":        {writes("\x03\xff\xff\xff\xff"), broke, 0},
		"malformed options":       {writes("\x03\x04\x00\x00\x00\x00\x02\x07\x07"), broke, 0},
		"half a frame":            {writes("\x05\x10\x00\x00\x00a"), errcode.Timeout, 0},
		"silence":                 {sends(), errcode.Timeout, 0},
		"the parent's message":    {sends(&wire.Reply{}), broke, 0},
		"a call twice":            {sends(call(0, "/none", 0), call(0, "/none", 0)), broke, 1},
		"too many calls":          {sends(call(5, "/none", 0)), broke, 0},
		"too many at once":        {floods(func(i int) wire.Message { return call(i, "/hang", 0) }), broke, 3},
		"too large a body":        {sends(call(0, "/none", 101)), broke, 0},
		"too large in all":        {sends(call(0, "/none", 100), call(1, "/none", 100)), broke, 1},
		"a flood of lines":        {floods(func(int) wire.Message { return &wire.Log{} }), broke, 0},
		"a flood of text":         {floods(func(int) wire.Message { return &wire.Log{Line: strings.Repeat("x", 9000)} }), broke, 0},
		"a flood of progress":     {floods(func(int) wire.Message { return &wire.Progress{} }), broke, 0},
		"a forged code":           {sends(&wire.Done{Code: "rate_limited"}), broke, 0},
		"no result":               {sends(&wire.Done{}), broke, 0},
		"a result with more":      {sends(&wire.Done{Result: []byte(`1,"writes":[]`)}), broke, 0},
		"a result that is no UTF": {sends(&wire.Done{Result: []byte("\"\xff\"")}), broke, 0},
		"too large a result":      {sends(&wire.Done{Result: []byte(strings.Repeat("1", 256<<10+1))}), broke, 0},
		"a wild place and a long message": {
			sends(&wire.Done{Code: errcode.Stalled, Position: math.MaxInt, Message: strings.Repeat("\xff.", 1e5)}), errcode.Stalled, 0},
		"a reply that is never read": {sends(call(0, "/large", 0), &wire.Idle{}), errcode.Timeout, 1},
		"an exit":                    {func(func(wire.Message)) { os.Exit(0) }, errcode.Unavailable, 0},
		"memory": {func(func(wire.Message)) {
			for kept := ""; len(kept) < 1<<29; {
				kept += strings.Repeat("x", 64<<20)
			}
		}, errcode.OutOfMemory, 0},
	}
}

// hostileMain plays a hostile worker, which also ignores its lifeline. Its program is the name of what to do.
func hostileMain() {
	if len(os.Args) != 2 || os.Args[1] != hostileFlag {
		return
	}
	out := wire.NewWriter(os.Stdout)
	send := func(message wire.Message) {
		out.Write(message)
		if out.Flush() != nil {
			os.Exit(1)
		}
	}
	send(&wire.Ready{})
	if start, err := wire.NewReader(os.Stdin, math.MaxInt).Read(); err == nil {
		hostilities()[start.(*wire.Start).Code].act(send)
		time.Sleep(30 * time.Second)
	}
	os.Exit(1)
}

func TestHostileWorker(t *testing.T) {
	for name, hostile := range hostilities() {
		t.Run(name, func(t *testing.T) {
			limits := hostileLimits()
			pool := newTestPool(t, limits)
			pool.args = []string{hostileFlag}
			timeout := 20 * time.Second
			if hostile.code == errcode.Timeout {
				timeout = 100 * time.Millisecond
			}
			var calls atomic.Int32
			outcome := runFor(pool, timeout, name, func(ctx context.Context, call Call) Reply {
				calls.Add(1)
				if call.Options.Get("path").Text() == "/large" {
					return Reply{Kind: BytesBody, Body: make([]byte, 4<<20)}
				}
				return new(testAPI).handle(ctx, call)
			})
			if outcome.Failure == nil || outcome.Failure.Code != hostile.code || outcome.Result != nil || len(outcome.Failure.Message) > wire.MaxText {
				t.Errorf("got %s, want %s", show(outcome), hostile.code)
			}
			if calls.Load() > hostile.maxCalls || len(outcome.Logs) > limits.LogLines || len(strings.Join(outcome.Logs, "")) > limits.LogBytes {
				t.Errorf("%d calls and %d lines got through", calls.Load(), len(outcome.Logs))
			}
			if len(pool.idle) > 0 && hostile.code != errcode.Stalled {
				t.Error("the worker was kept")
			}
		})
	}
}
