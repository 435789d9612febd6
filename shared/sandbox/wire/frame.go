// Package wire holds the messages between the sandbox and a worker, and the limits that both apply.
//
// A frame is a type byte, a 32-bit length and that many bytes of fields. A worker opens with Ready.
// A run is then one Start, and goes in lock step: the worker sends Logs, Progress and Calls and then Idle, and the
// sandbox answers with a Turn and its Replies. It ends with Done. The worker has no clock or chance of its own, so
// the same Start and Turns always give the same run.
package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// WorkerFlag is the one argument with which a worker is started.
const WorkerFlag = "--sandbox-worker"

// ErrMalformed is the error for bytes that are not a message.
var ErrMalformed = errors.New("malformed message")

const (
	headerSize = 5
	bufferSize = 32 << 10
)

// Writer buffers messages, so that a batch takes one system call.
type Writer struct {
	out    *bufio.Writer
	fields codec
}

// NewWriter gives a Writer on a pipe.
func NewWriter(pipe io.Writer) *Writer { return &Writer{out: bufio.NewWriterSize(pipe, bufferSize)} }

// Write adds a message. An error shows in the next Flush.
func (w *Writer) Write(m Message) {
	c := &w.fields
	c.data, c.last = append(c.data[:0], m.tag(), 0, 0, 0, 0), nil
	m.fields(c)
	binary.LittleEndian.PutUint32(c.data[1:], uint32(len(c.data)-headerSize+len(c.last)))
	_, _ = w.out.Write(c.data)
	_, _ = w.out.Write(c.last)
	c.last = nil
	if cap(c.data) > bufferSize {
		c.data = nil
	}
}

// Flush sends what was written.
func (w *Writer) Flush() error { return w.out.Flush() }

// Reader reads messages. Each has memory of its own, which the caller may keep.
type Reader struct {
	in       *bufio.Reader
	maxFrame int
}

// NewReader gives a Reader that refuses a frame longer than maxFrame before it allocates for it.
func NewReader(pipe io.Reader, maxFrame int) *Reader {
	return &Reader{in: bufio.NewReaderSize(pipe, bufferSize), maxFrame: maxFrame}
}

// Buffered reports whether a whole message is at hand, so that Read will not wait.
func (r *Reader) Buffered() bool {
	if r.in.Buffered() < headerSize {
		return false
	}
	header, _ := r.in.Peek(headerSize)
	return r.in.Buffered()-headerSize >= int(binary.LittleEndian.Uint32(header[1:]))
}

// Read gives the next message.
func (r *Reader) Read() (Message, error) {
	header, err := r.in.Peek(headerSize)
	if err != nil {
		return nil, err
	}
	m, size := newMessage(header[0]), int(binary.LittleEndian.Uint32(header[1:]))
	if m == nil || size > r.maxFrame {
		return nil, fmt.Errorf("%w: type %d, %d bytes", ErrMalformed, header[0], size)
	}
	_, _ = r.in.Discard(headerSize)
	c := codec{reading: true, data: make([]byte, size)}
	if _, err := io.ReadFull(r.in, c.data); err != nil {
		return nil, err
	}
	m.fields(&c)
	if c.failed || len(c.data) > 0 {
		return nil, ErrMalformed
	}
	return m, nil
}

// codec writes or reads a message's fields, so that each message lists them once.
type codec struct {
	reading, failed bool
	data            []byte
	last            []byte // when writing: the closing field, which is too large to copy
}

// number carries an int that is not negative.
func (c *codec) number(n *int) {
	if !c.reading {
		c.data = binary.AppendUvarint(c.data, uint64(max(*n, 0)))
		return
	}
	read, size := binary.Uvarint(c.data)
	if size <= 0 || read > math.MaxInt {
		c.failed = true
		return
	}
	*n, c.data = int(read), c.data[size:]
}

func (c *codec) flag(yes *bool) {
	n := 0
	if *yes {
		n = 1
	}
	c.number(&n)
	*yes = n != 0
}

func (c *codec) text(s *string) {
	size := len(*s)
	c.number(&size)
	switch {
	case !c.reading:
		c.data = append(c.data, *s...)
	case size > len(c.data):
		c.failed = true
	default:
		*s, c.data = string(c.data[:size]), c.data[size:]
	}
}

// rest carries the closing field, which takes what is left of the frame.
func (c *codec) rest(data *[]byte) {
	if c.reading {
		*data, c.data = c.data, nil
	} else {
		c.last = *data
	}
}

// list carries up to most items.
func list[T any](c *codec, items *[]T, maxCount int, item func(*T)) {
	count := len(*items)
	c.number(&count)
	if c.reading {
		if count > min(maxCount, len(c.data)) {
			c.failed = true
			return
		}
		*items = make([]T, count)
	}
	for i := range *items {
		item(&(*items)[i])
	}
}
