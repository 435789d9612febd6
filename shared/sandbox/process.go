package sandbox

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
)

var errOutOfMemory = errors.New("past the memory limit")

// process is one worker.
type process struct {
	child *os.Process
	// Its standard files, and a pipe that carries nothing: when that closes, be it at the deadline
	// or because this process died, the worker stops even if it is too busy to read its input.
	input, output, stderr, lifeline *os.File
	reader                          *wire.Reader
	writer                          *wire.Writer

	owner     string
	ready     bool
	resident  int // bytes, when last measured
	maxMemory int

	exited      chan struct{}
	crashOutput string // the start of its standard error; valid once exited
}

func startProcess(args []string, limits Limits) (*process, error) {
	path, err := executable()
	if err != nil {
		return nil, err
	}
	p := &process{exited: make(chan struct{}), maxMemory: limits.MemoryBytes}
	childFiles := make([]*os.File, 4)
	defer func() { closeAll(childFiles...) }()
	var errs [4]error
	childFiles[0], p.input, errs[0] = os.Pipe()
	p.output, childFiles[1], errs[1] = os.Pipe()
	p.stderr, childFiles[2], errs[2] = os.Pipe()
	childFiles[3], p.lifeline, errs[3] = os.Pipe()
	if err = errors.Join(errs[:]...); err == nil {
		enlargePipe(childFiles[0])
		p.child, err = os.StartProcess(path, append([]string{"codemode"}, args...), &os.ProcAttr{Dir: "/", Env: []string{}, Files: childFiles})
	}
	if err != nil {
		closeAll(p.input, p.output, p.stderr, p.lifeline)
		return nil, err
	}
	p.reader, p.writer = wire.NewReader(p, limits.FrameBytes()), wire.NewWriter(p.input)
	return p, nil
}

// reap waits for the worker's end, so that it leaves no zombie.
func (p *process) reap() {
	output, _ := io.ReadAll(io.LimitReader(p.stderr, 512))
	// Only a crash writes there, and the rest of it is a long stack trace.
	p.kill()
	_, _ = p.child.Wait()
	closeAll(p.stderr)
	p.crashOutput = string(output)
	close(p.exited)
}

// watch sets the time of the next look at the worker's memory.
func (p *process) watch() { _ = p.output.SetReadDeadline(time.Now().Add(memoryInterval)) }

// Read reads the worker's output, and measures its memory while it waits. A short run is never measured.
func (p *process) Read(buffer []byte) (int, error) {
	for {
		n, err := p.output.Read(buffer)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		if p.resident = residentBytes(p.child.Pid); p.resident > p.maxMemory {
			return 0, errOutOfMemory
		}
		p.watch()
	}
}

// interrupt asks the worker to say where the program is, and to exit.
func (p *process) interrupt() { closeAll(p.input, p.lifeline) }

func (p *process) kill() { _ = p.child.Kill() }

// retire kills the worker and frees its pipes. It may be called again, and from any goroutine.
func (p *process) retire() {
	p.kill()
	closeAll(p.input, p.lifeline, p.output)
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // nil and closed files only report so
	}
}
