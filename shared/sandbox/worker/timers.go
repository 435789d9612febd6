package worker

import (
	"container/heap"
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/text"
)

// longTimer is the delay from which a timer keeps its stack, to say where a program waited too long.
const longTimer = 100 * time.Millisecond

type timer struct {
	id       int64
	callback goja.Callable
	args     []goja.Value
	due      time.Duration // on the timers' own clock
	interval time.Duration // 0 if it fires once
	index    int           // in the queue
	function goja.Value    // the callback
	stack    []goja.StackFrame
}

// timers are those of one run.
type timers struct {
	active  map[int64]*timer
	queue   timerQueue
	awaited int // those that hold the run open after it has returned: all but intervals
	lastID  int64
	// elapsed counts only time spent waiting, so that no timer fires early after a long computation or a pause.
	elapsed time.Duration
	expired bool          // those that remain are due too late
	skipped time.Duration // by skipToRequest, since the last turn
}

func (r *run) installTimers() {
	r.timers.active = map[int64]*timer{}
	r.define("setTimeout", func(call goja.FunctionCall) goja.Value { return r.setTimer(call, 2, delay(call.Argument(1)), false) })
	r.define("setInterval", func(call goja.FunctionCall) goja.Value { return r.setTimer(call, 2, delay(call.Argument(1)), true) })
	r.define("setImmediate", func(call goja.FunctionCall) goja.Value { return r.setTimer(call, 1, time.Microsecond, false) })
	for _, name := range []string{"clearTimeout", "clearInterval", "clearImmediate"} {
		r.define(name, func(call goja.FunctionCall) goja.Value {
			if t := r.timers.active[call.Argument(0).ToInteger()]; t != nil {
				r.timers.remove(t)
			}
			return goja.Undefined()
		})
	}
	r.define("queueMicrotask", r.queueMicrotask)
}

// delay reads a delay as Node does: one that is not from 1 to 2^31-1 milliseconds is 1.
func delay(v goja.Value) time.Duration {
	if milliseconds := v.ToFloat(); milliseconds >= 1 && milliseconds < 1<<31 {
		return time.Duration(milliseconds) * time.Millisecond
	}
	return time.Millisecond
}

func (r *run) callback(call goja.FunctionCall) goja.Callable {
	callback, ok := goja.AssertFunction(call.Argument(0))
	if !ok {
		panic(r.vm.NewTypeError("the callback must be a function; to wait, use: await new Promise(resolve => setTimeout(resolve, ms))"))
	}
	return callback
}

func (r *run) setTimer(call goja.FunctionCall, firstArg int, wait time.Duration, repeats bool) goja.Value {
	r.timers.lastID++
	t := &timer{id: r.timers.lastID, callback: r.callback(call), args: slices.Clone(call.Arguments[min(firstArg, len(call.Arguments)):]),
		function: call.Argument(0), due: r.timers.elapsed + wait}
	if repeats {
		t.interval = wait
	} else {
		r.timers.awaited++
	}
	if wait >= longTimer {
		t.stack = r.stack()
	}
	r.timers.active[t.id] = t
	heap.Push(&r.timers.queue, t)
	return r.vm.ToValue(t.id)
}

func (r *run) fireTimer() error {
	t := r.timers.queue[0]
	if t.interval == 0 {
		r.timers.remove(t)
	} else {
		t.due = r.timers.elapsed + t.interval
		heap.Fix(&r.timers.queue, 0)
	}
	_, err := t.callback(goja.Undefined(), t.args...)
	return err
}

func (r *run) queueMicrotask(call goja.FunctionCall) goja.Value {
	r.callback(call)
	task := native.Callable(call.Argument(0))
	r.then(goja.FunctionCall{This: r.vm.ToValue(r.resolved), Arguments: []goja.Value{
		r.vm.ToValue(func(goja.FunctionCall) goja.Value { return task(goja.FunctionCall{This: goja.Undefined()}) })}})
	return goja.Undefined()
}

func (ts *timers) remove(t *timer) {
	delete(ts.active, t.id)
	heap.Remove(&ts.queue, t.index)
	if t.interval == 0 {
		ts.awaited--
	}
}

func (ts *timers) due() bool { return len(ts.queue) > 0 && ts.queue[0].due <= ts.elapsed }

// holdOpen reports whether the run must go on for its timers' sake.
func (ts *timers) holdOpen(returned bool) bool {
	return !ts.expired && (ts.awaited > 0 || !returned && len(ts.queue) > 0)
}

// idle tells the parent when to come back. With leftover, the run waits for nothing but timers.
func (r *run) idle(leftover bool) *wire.Idle {
	ts, idle := &r.timers, &wire.Idle{Skipped: int(r.timers.skipped.Microseconds())}
	ts.skipped = 0
	until := func(t *timer) int { return max(int((t.due - ts.elapsed).Microseconds()), 1) }
	if len(ts.queue) > 0 {
		idle.Timer = until(ts.queue[0])
	}
	if leftover && ts.awaited > 0 {
		next := ts.findNextTimeout()
		// A promise's own resolve and reject are the only built-ins without a name.
		_ = r.vm.Try(func() { idle.Sleeping = next.function.String() == "function () { [native code] }" })
		idle.Leftover = until(next)
	}
	return idle
}

// findNextTimeout returns the first timer that is not an interval, or nil.
func (ts *timers) findNextTimeout() (next *timer) {
	for i := 0; i < len(ts.queue) && next != ts.queue[0]; i++ {
		if t := ts.queue[i]; t.interval == 0 && (next == nil || t.due < next.due) {
			next = t
		}
	}
	return next
}

// maxSkippedTimers ends a chain of timers that makes no request.
const maxSkippedTimers = 1000

// skipToRequest fires the timers that are due after the time limit, ahead of time, and reports whether one makes a
// request. If so the run continues, and the parent delays that request. If not, the result from before them stands.
func (r *run) skipToRequest() bool {
	ts, callCount := &r.timers, r.calls.callCount
	var lines []string
	var err error
	r.console.buffer = &lines
	for left := ts.awaited + maxSkippedTimers; left > 0 && ts.awaited > 0 && err == nil && r.calls.callCount == callCount; left-- {
		wait := max(ts.findNextTimeout().due-ts.elapsed, 0)
		ts.elapsed, ts.skipped, r.clock = ts.elapsed+wait, ts.skipped+wait, r.clock.Add(wait)
		for err == nil && ts.due() {
			err = r.fireTimer()
		}
	}
	r.console.buffer = nil
	if err != nil || r.calls.callCount == callCount {
		return false
	}
	ts.expired = false
	for _, line := range lines {
		r.log(line)
	}
	return true
}

// latest gives the stack of the last long timer that was set.
func (ts *timers) latest() (stack []goja.StackFrame) {
	var id int64
	for _, t := range ts.active {
		if t.stack != nil && t.id > id {
			id, stack = t.id, t.stack
		}
	}
	return stack
}

// notes tells of the timers that the end of the run cancels.
func (ts *timers) notes() (notes []string) {
	intervals := 0
	for _, t := range ts.active {
		if t.interval > 0 {
			intervals++
		}
	}
	if intervals > 0 {
		notes = append(notes, "cancelled "+text.FormatCount(intervals, "interval")+" still running when the program ended")
	}
	if late := len(ts.active) - intervals; late > 0 {
		notes = append(notes, "cancelled "+text.FormatCount(late, "timer")+" due after the time limit")
	}
	return notes
}

// timerQueue is a heap, with the timer that is due first on top.
type timerQueue []*timer

func (q timerQueue) Len() int { return len(q) }

func (q timerQueue) Less(i, j int) bool {
	return q[i].due < q[j].due || q[i].due == q[j].due && q[i].id < q[j].id
}

func (q timerQueue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *timerQueue) Push(item any) {
	t := item.(*timer)
	t.index, *q = len(*q), append(*q, t)
}

func (q *timerQueue) Pop() any {
	t := (*q)[len(*q)-1]
	*q = slices.Delete(*q, len(*q)-1, len(*q))
	return t
}
