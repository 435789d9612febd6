// Package worker is the process that runs programs: a new goja runtime for each, with an event loop,
// request(), timers and a console.
//
// It holds no secret and decides nothing that matters. It keeps to the limits so that a program gets
// a useful error; the sandbox enforces them.
package worker

import (
	"io"
	"math"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
)

const (
	lifelineFD = 3
	// exitDelay is how long a worker lives on after its lifeline closes.
	exitDelay = 50 * time.Millisecond
	// gcPercent trades memory for speed. The memory limit takes over as the heap nears it.
	gcPercent = 600
)

// Main serves runs and exits if this process was started as a worker. Otherwise it returns at once.
// Every main and TestMain that uses a sandbox calls it first.
func Main() {
	if len(os.Args) != 2 || os.Args[1] != wire.WorkerFlag {
		return
	}
	time.Local = time.UTC
	debug.SetGCPercent(gcPercent)
	serve(&parent{in: wire.NewReader(os.Stdin, math.MaxInt), out: wire.NewWriter(os.Stdout)})
	os.Exit(0)
}

func serve(p *parent) {
	var current atomic.Pointer[goja.Runtime]
	go watchLifeline(&current)
	p.out.Write(&wire.Ready{})
	for first := true; p.out.Flush() == nil; first = false {
		r := newRun(p) // made while there is nothing else to do
		current.Store(r.vm)
		start := p.nextStart()
		if start == nil {
			return
		}
		if first {
			limitMemory(start.Limits.MemoryBytes)
		}
		done := r.execute(start)
		p.out.Write(done)
		if done.MustRetire {
			_ = p.out.Flush()
			return
		}
	}
}

// watchLifeline ends the worker when the deadline comes or the parent dies, whatever the program is doing.
func watchLifeline(current *atomic.Pointer[goja.Runtime]) {
	_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
	if vm := current.Load(); vm != nil {
		vm.Interrupt(nil)
	}
	time.Sleep(exitDelay)
	os.Exit(0)
}

// limitMemory makes the collector work harder near the limit, so that garbage does not kill an honest program.
func limitMemory(limit int) {
	const executableBytes = 16 << 20 // the pages of the executable count too
	debug.SetMemoryLimit(int64(max(limit-limit/8-executableBytes, limit/2)))
	limitAddressSpace(limit)
}

// parent is the worker's end of the pipes.
type parent struct {
	in  *wire.Reader
	out *wire.Writer
}

// nextStart waits for a run. It is nil when the parent is gone.
func (p *parent) nextStart() *wire.Start {
	message, _ := p.in.Read()
	start, _ := message.(*wire.Start)
	return start
}

// nextTurn waits for a turn and all of its replies, so that the parent never waits on a busy worker.
func (p *parent) nextTurn() (*wire.Turn, []*wire.Reply, error) {
	message, _ := p.in.Read()
	turn, ok := message.(*wire.Turn)
	if !ok {
		return nil, nil, errParent
	}
	replies := make([]*wire.Reply, turn.Replies)
	for i := range replies {
		message, _ := p.in.Read()
		if replies[i], ok = message.(*wire.Reply); !ok {
			return nil, nil, errParent
		}
	}
	return turn, replies, nil
}
