package worker

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/lazyjson"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/marshal"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/source"
	"github.com/codemode-lambda/codemode/shared/text"
)

const (
	// maxCallDepth is about Node's.
	maxCallDepth = 10_000
	// runStack ends recursion through built-ins, at some 1,500 levels, by ending the process. goja's
	// own limit misses some of it, and takes seconds to unwind from the rest.
	runStack = 2 << 20
	// compileStack is enough for the deepest expression that fits in a program.
	compileStack = 128 << 20
)

// run is the state of one program's run.
type run struct {
	parent  *parent
	vm      *goja.Runtime
	json    *lazyjson.Parser
	marshal *marshal.Marshaler
	// Built-ins, taken before the program can replace them.
	then     native.Func
	bytes    goja.Value    // Uint8Array
	resolved *goja.Promise // for queueing a microtask

	limits  wire.Limits
	random  *rand.ChaCha8
	clock   time.Time
	quiet   int // the turns left in which the console is not heard, since an earlier step showed them
	program *source.Program
	main    *goja.Promise

	calls      calls
	timers     timers
	console    console
	rejections rejections
	thrown     thrown

	progress, sentProgress wire.Progress
}

func newRun(p *parent) *run {
	vm := goja.New()
	vm.SetMaxCallStackSize(maxCallDepth)
	vm.SetParserOptions(parser.WithDisableSourceMaps) // or eval would read the file that a comment names
	r := &run{parent: p, vm: vm, random: new(rand.ChaCha8)}
	globals.Install(vm, r.now, r.random)
	r.json, r.marshal, r.bytes = lazyjson.NewParser(vm), marshal.New(vm), vm.Get("Uint8Array")
	r.then = native.Callable(native.Global(vm, "Promise").Get("prototype").ToObject(vm).Get("then"))
	resolved, resolve, _ := vm.NewPromise()
	r.resolved, _ = resolved, resolve(goja.Undefined())
	vm.SetPromiseRejectionTracker(r.rejections.track)
	r.installConsole()
	r.installRequest()
	r.installTimers()
	r.installHints()
	builtin := func(name string) *goja.Object { return vm.GlobalObject().Prototype().Get(name).ToObject(vm) }
	r.defineLazily("JSON", func() goja.Value { return r.json.ExtendJSON(builtin("JSON")) })
	r.defineLazily("Object", func() goja.Value { return r.json.ExtendObject(builtin("Object")) })
	return r
}

// define adds a global function.
func (r *run) define(name string, function native.Func) {
	native.Method(r.vm, r.vm.GlobalObject(), name, function)
}

// defineLazily adds a global that is made when a program first reads it.
func (r *run) defineLazily(name string, create func() goja.Value) {
	global := r.vm.GlobalObject()
	set := func(v goja.Value) goja.Value {
		_ = global.DefineDataProperty(name, v, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE) // a frozen global object keeps the getter
		return v
	}
	_ = global.DefineAccessorProperty(name,
		r.vm.ToValue(func(goja.FunctionCall) goja.Value { return set(create()) }),
		r.vm.ToValue(func(call goja.FunctionCall) goja.Value { return set(call.Argument(0)) }),
		goja.FLAG_TRUE, goja.FLAG_FALSE)
}

// enter runs Go code as the program's own would run: what it throws is an error, and promise jobs follow.
func (r *run) enter(work func()) error {
	call, _ := goja.AssertFunction(r.vm.ToValue(func(goja.FunctionCall) goja.Value {
		work()
		return goja.Undefined()
	}))
	_, err := call(goja.Undefined())
	return err
}

// execute runs a program to its end.
func (r *run) execute(start *wire.Start) (done *wire.Done) {
	r.limits, r.clock, r.quiet = start.Limits, time.UnixMicro(int64(start.Time)), start.Quiet
	r.random.Seed(sha256.Sum256([]byte(start.Seed)))
	defer func() {
		if cause := recover(); cause != nil {
			done = &wire.Done{Code: errcode.Exception, Message: fmt.Sprint("the JavaScript engine failed: ", cause), MustRetire: true}
		}
		done.Message = text.Prefix(done.Message, wire.MaxText)
		r.sendProgress(true)
	}()
	var err error
	debug.SetMaxStack(compileStack)
	if r.program, err = source.Compile(start.Code); err == nil {
		debug.SetMaxStack(runStack)
		err = r.begin()
	}
	for err == nil {
		if err = r.loop(); err == nil {
			done, err = r.result()
		}
		if err == nil && !r.skipToRequest() {
			return done
		}
	}
	return r.failure(err)
}

var (
	errStalled   = errors.New("the program awaits a promise that nothing can settle: no request or timer is pending")
	errLateTimer = errors.New("the program waits for a timer that is due after the time limit; wait less, or continue in another run")
	errStopped   = errors.New("the parent has stopped the run")
	errParent    = errors.New("the parent has gone")
)

// now is the program's clock. Each reading moves it on a little, so that a loop which waits for it ends.
func (r *run) now() time.Time {
	r.clock = r.clock.Add(time.Microsecond)
	return r.clock
}

// loop takes one turn at a time until the run is over.
func (r *run) loop() error {
	for {
		returned := r.main.State() == goja.PromiseStateFulfilled
		switch {
		case r.failed():
			return &rejected{reason: r.main.Result()}
		case r.calls.pending() || r.timers.holdOpen(returned):
			if err := r.turn(returned); err != nil {
				return err
			}
		case len(r.rejections.unhandled) > 0:
			return &rejected{reason: r.rejections.first(), unhandled: true}
		case returned:
			return nil
		case len(r.timers.queue) > 0:
			return errLateTimer
		default:
			return errStalled
		}
	}
}

func (r *run) failed() bool { return r.main.State() == goja.PromiseStateRejected }

// turn sends the calls that the program has made, and gives it what the parent sends back.
func (r *run) turn(returned bool) error {
	r.sendCalls()
	r.sendProgress(false)
	r.parent.out.Write(r.idle(returned && !r.calls.pending()))
	r.quiet--
	// In a replay the next turns have arrived already, and their calls can leave together.
	if !r.parent.in.Buffered() && r.parent.out.Flush() != nil {
		return errParent
	}
	turn, replies, err := r.parent.nextTurn()
	if err != nil {
		return err
	} else if turn.Stop {
		return errStopped
	}
	waited := time.Duration(turn.Waited) * time.Microsecond
	r.clock = time.UnixMicro(max(int64(turn.Time), r.clock.Add(waited).UnixMicro()))
	r.timers.elapsed, r.timers.expired = r.timers.elapsed+waited, turn.Expire
	for err == nil && !r.failed() && r.timers.due() {
		err = r.fireTimer()
	}
	for i := 0; err == nil && !r.failed() && i < len(replies); i++ {
		err, replies[i] = r.settle(replies[i]), nil
	}
	return err
}

// sendProgress sends the progress, if it has changed. Until the end, the counts that have no limit are told
// only as they double, so that a flood costs the parent nothing.
func (r *run) sendProgress(last bool) {
	progress := r.progress
	progress.Queued = len(r.calls.queue)
	if !last {
		progress.DroppedLines, progress.TooMany = powerOfTwo(progress.DroppedLines), powerOfTwo(progress.TooMany)
	}
	if progress != r.sentProgress {
		r.sentProgress = progress
		r.parent.out.Write(&r.sentProgress)
	}
}

// report sends what there is to tell at once, for the program may never wait again.
func (r *run) report() {
	r.sendProgress(false)
	_ = r.parent.out.Flush() // the lifeline deals with a parent that has gone
}

// powerOfTwo rounds down.
func powerOfTwo(n int) int { return 1 << bits.Len(uint(n)) >> 1 }
