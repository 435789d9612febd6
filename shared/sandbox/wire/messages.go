package wire

import (
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Message is a pointer to one of the types below.
type Message interface {
	tag() byte
	fields(*codec)
}

const (
	tagReady = 1 + iota
	tagStart
	tagCall
	tagReply
	tagLog
	tagProgress
	tagDone
	tagIdle
	tagTurn
)

func newMessage(tag byte) Message {
	switch tag {
	case tagReady:
		return new(Ready)
	case tagStart:
		return new(Start)
	case tagCall:
		return new(Call)
	case tagReply:
		return new(Reply)
	case tagLog:
		return new(Log)
	case tagProgress:
		return new(Progress)
	case tagDone:
		return new(Done)
	case tagIdle:
		return new(Idle)
	case tagTurn:
		return new(Turn)
	default:
		return nil
	}
}

// Ready is a worker's first message. It tells a worker that never started from one that a program killed.
type Ready struct{}

func (*Ready) tag() byte     { return tagReady }
func (*Ready) fields(*codec) {}

// Start gives a worker a program.
type Start struct {
	Limits Limits
	Time   int // the time, in Unix microseconds
	Quiet  int // how often the program must have been idle before its console is heard
	Seed   string
	Code   string
}

func (*Start) tag() byte { return tagStart }
func (m *Start) fields(c *codec) {
	l := &m.Limits
	for _, n := range [...]*int{&l.ProgramBytes, &l.Calls, &l.ConcurrentCalls, &l.ResultBytes, &l.LogLines, &l.LogBytes,
		&l.MemoryBytes, &l.BodyBytes, &l.RunBodyBytes, &m.Time, &m.Quiet} {
		c.number(n)
	}
	c.text(&m.Seed)
	c.text(&m.Code)
}

// Idle says that the program can do no more until its next Turn. Times are in microseconds, and 0 for none.
type Idle struct {
	Timer int // until the next timer
	// Leftover is the time until the next timer that holds the run open, once the program has returned and has no call open.
	Leftover int
	Sleeping bool // that timer settles a promise, so more of the program may follow it
	// Skipped is how far the worker moved its timers forward, after Expire, to reach the calls that it has just made.
	Skipped int
}

func (*Idle) tag() byte { return tagIdle }
func (m *Idle) fields(c *codec) {
	c.number(&m.Timer)
	c.number(&m.Leftover)
	c.flag(&m.Sleeping)
	c.number(&m.Skipped)
}

// Turn moves an idle program's clocks on, which fires the timers that are due. Its Replies follow it.
type Turn struct {
	Time    int // the time, in Unix microseconds
	Waited  int // the microseconds that count towards timers
	Replies int
	Expire  bool // the remaining timers are due after the time limit
	Stop    bool // the run is to end here
}

func (*Turn) tag() byte { return tagTurn }
func (m *Turn) fields(c *codec) {
	c.number(&m.Time)
	c.number(&m.Waited)
	c.number(&m.Replies)
	c.flag(&m.Expire)
	c.flag(&m.Stop)
}

// Call is one request() of the program.
type Call struct {
	Seq int // rises with each call, from 0
	// Ordinal counts the program's own request() and request.all() calls from 1, refused ones included.
	Ordinal int
	Options value.Value
}

func (*Call) tag() byte { return tagCall }
func (m *Call) fields(c *codec) {
	c.number(&m.Seq)
	c.number(&m.Ordinal)
	encoded := m.Options.Encoded()
	c.text(&encoded)
	if c.reading {
		options, err := value.Decode(encoded)
		m.Options, c.failed = options, c.failed || err != nil
	}
}

// Log is one line of the console.
type Log struct{ Line string }

func (*Log) tag() byte         { return tagLog }
func (m *Log) fields(c *codec) { c.text(&m.Line) }

// Progress is what the answer must tell even if the worker is killed. The latest one holds.
type Progress struct {
	Queued           int  // calls that wait for their turn
	DroppedLines     int  // console lines past the limits
	LineCut          bool // the last line that was kept lost its end
	TooMany, Invalid int  // calls that the worker refused, by their code
	Malformed        int  // replies that were not the JSON that they were to be
	ReadPlaceholder  bool // the program has looked at a reply with IsPlaceholder
}

func (*Progress) tag() byte { return tagProgress }
func (m *Progress) fields(c *codec) {
	c.number(&m.Queued)
	c.number(&m.DroppedLines)
	c.flag(&m.LineCut)
	c.number(&m.TooMany)
	c.number(&m.Invalid)
	c.number(&m.Malformed)
	c.flag(&m.ReadPlaceholder)
}

// Done ends a run: with a Code as a failure, else with a Result.
type Done struct {
	Code       errcode.Code
	Message    string
	Position   int // of the failure: one more than its byte offset in the program, or 0
	Notes      []string
	ResultCut  string
	MustRetire bool // the worker must not be used again
	Files      []File
	Result     []byte
}

// File is a file in a result, which leaves beside the result's text.
type File struct{ Name, Type, Data string }

func (*Done) tag() byte { return tagDone }
func (m *Done) fields(c *codec) {
	c.text((*string)(&m.Code))
	c.text(&m.Message)
	c.number(&m.Position)
	list(c, &m.Notes, MaxNotes, c.text)
	c.text(&m.ResultCut)
	c.flag(&m.MustRetire)
	list(c, &m.Files, MaxFiles, func(f *File) {
		c.text(&f.Name)
		c.text(&f.Type)
		c.text(&f.Data)
	})
	c.rest(&m.Result)
}
