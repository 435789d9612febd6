package wire

import (
	"fmt"

	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Limits bound one run. A worker keeps to them and tells the program; the sandbox checks again, and
// kills a worker that does not.
type Limits struct {
	ProgramBytes    int
	Calls           int // request() calls
	ConcurrentCalls int
	ResultBytes     int
	LogLines        int
	LogBytes        int
	MemoryBytes     int // resident, of the worker's process
	BodyBytes       int // of one request
	RunBodyBytes    int // of all requests
}

const (
	// MaxNotes is the most notes that a Done may carry.
	MaxNotes = 8
	// MaxText is the length of the longest message or note.
	MaxText = 8 << 10
	// MaxFiles is the most files that a result may hold, and MaxFileBytes is their size together.
	MaxFiles, MaxFileBytes = 100, 3 << 20
	// maxOptionsBytes is what a call may take beside its body.
	maxOptionsBytes = 1 << 20
)

// CallBytes is the length of the longest encoded options: a Value takes up to four times its JSON.
func (l Limits) CallBytes() int { return 4*l.BodyBytes + maxOptionsBytes }

// FrameBytes is the length of the longest frame that a worker has reason to send.
func (l Limits) FrameBytes() int {
	return max(l.CallBytes(), l.ResultBytes+2*MaxFileBytes, l.LogBytes) + (MaxNotes+4)*MaxText
}

// Window counts the calls in flight. It bounds their bytes as well, for the sandbox holds them all.
type Window struct{ calls, bytes int }

// Enter counts a call in, if there is room.
func (w *Window) Enter(l Limits, call *Call) bool {
	size := len(call.Options.Encoded())
	if w.calls >= l.ConcurrentCalls || w.bytes+size > max(l.CallBytes(), l.RunBodyBytes/2) {
		return false
	}
	w.calls, w.bytes = w.calls+1, w.bytes+size
	return true
}

// Leave counts a call out.
func (w *Window) Leave(call *Call) {
	w.calls, w.bytes = w.calls-1, w.bytes-len(call.Options.Encoded())
}

// Bodies counts the bytes in a run's request bodies.
type Bodies struct{ bytes int }

// Add counts a call's body, or says which limit it passes. The size taken is the least that any
// encoding could make of the body, so nothing is refused here that would fit once encoded.
func (b *Bodies) Add(l Limits, options value.Value) error {
	body := options.Get("body")
	size := leastSize(body)
	switch {
	case len(options.Encoded())-len(body.Encoded()) > maxOptionsBytes:
		return fmt.Errorf("the path, query and headers are too large: over %s", text.FormatSize(maxOptionsBytes))
	case size > l.BodyBytes:
		return l.BodyTooLarge()
	case b.bytes+size > l.RunBodyBytes:
		return fmt.Errorf("the request bodies are too large: one run may send %s in all; send the rest in another run", text.FormatSize(l.RunBodyBytes))
	}
	b.bytes += size
	return nil
}

// BodyTooLarge is the error for a request body past BodyBytes.
func (l Limits) BodyTooLarge() error {
	return fmt.Errorf("the body is too large: one request may send %s", text.FormatSize(l.BodyBytes))
}

func leastSize(v value.Value) int {
	size := len(v.Text())
	for _, item := range v.Items() {
		size += 1 + leastSize(item)
	}
	for key, member := range v.Members() {
		size += 1 + len(key) + leastSize(member)
	}
	return size
}
