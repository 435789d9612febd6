package run

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/value"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func at(seconds float64) time.Time { return epoch.Add(time.Duration(seconds * float64(time.Second))) }

func newStep(isResumed bool) Step {
	return Step{StartTime: epoch, Deadline: at(40), IsResumed: isResumed,
		Timeout: 40 * time.Second, MaxRequests: 2, CanPause: true, MaxSteps: 3, MaxRunRequests: 6, MaxBodyBytes: 1000, MaxSnapshots: 10}
}

func newCall(seq int) sandbox.Call {
	return sandbox.Call{Seq: seq, Options: value.NewString(fmt.Sprint("call ", seq))}
}

func idleWith(seqs ...int) ProgramIdle {
	var idle ProgramIdle
	for _, seq := range seqs {
		idle.Calls = append(idle.Calls, newCall(seq))
	}
	return idle
}

func checkedRead(seq int) Event { return CallChecked{seq, &Check{}} }
func checkedWrite(seq int) Event {
	return CallChecked{seq, &Check{IsWrite: true, Operation: "POST /a"}}
}

func answered(seq int) Event {
	return CallsCompleted{{Seq: seq, Sent: true, Reply: sandbox.Reply{Seq: seq}}}
}

func written(status int, duration time.Duration) Event {
	return CallsCompleted{{Sent: true, Write: &journal.Write{Status: status}, Duration: duration}}
}

func notSent(seq int, code errcode.Code, retryAfter int) Event {
	return CallsCompleted{{Seq: seq, Reply: sandbox.Reply{Seq: seq, Code: code, RetryAfter: retryAfter}}}
}

func exited(code errcode.Code) Event {
	if code == "" {
		return ProgramExited{}
	}
	return ProgramExited{sandbox.Outcome{Failure: &sandbox.Failure{Code: code}}}
}

func describeCommand(command Command) string {
	switch c := command.(type) {
	case StartProgram:
		return fmt.Sprint("start, replaying ", len(c.Replay))
	case DeliverTurn:
		text := "deliver"
		for _, reply := range c.Replies {
			text += fmt.Sprint(" ", reply.Seq)
		}
		if c.Waited > 0 {
			text += fmt.Sprint(" after ", c.Waited)
		}
		if c.Expire {
			text += " expired"
		}
		return text
	case CheckCall:
		return fmt.Sprint("check ", c.Call.Seq)
	case SendCall:
		if c.StartBy.IsZero() {
			return fmt.Sprint("send ", c.Seq)
		}
		return fmt.Sprint("send ", c.Seq, " by ", c.StartBy.Sub(epoch))
	case SetAlarm:
		return fmt.Sprint("alarm at ", c.Time.Sub(epoch))
	case CancelRequests:
		return fmt.Sprint("cancel after ", c.Delay)
	default:
		return strings.TrimPrefix(fmt.Sprintf("%T%v", c, c), "run.")
	}
}

// transition is an event at a second of the step, and the commands that it must give.
type transition struct {
	second   float64
	event    Event
	commands string
}

// recordRead gives a journal a turn that answered a read.
func recordRead(j *journal.Journal) {
	j.Turns = []journal.Turn{{Entries: []*journal.Entry{{Hash: journal.HashCall(newCall(0)), Kind: journal.Read}}}}
}

func TestPassTransitions(t *testing.T) {
	const stop = "StopProgram{}"
	isOriginal := func(j *journal.Journal) { j.FirstWrite = "POST /a" }
	for name, c := range map[string]struct {
		isResumed   bool
		setUp       func(*journal.Journal)
		transitions []transition
		reason      Reason
	}{
		"a read": {false, nil, []transition{
			{0, idleWith(0), "check 0"}, {0, checkedRead(0), "send 0"}, {1, answered(0), "deliver 0 after 1s"}, {1, exited(""), ""},
		}, ProgramEnded},
		"a refusal is audited and delivered": {false, nil, []transition{
			{0, idleWith(0), "check 0"}, {0, CallChecked{0, &Check{Reply: &sandbox.Reply{Code: errcode.InvalidRequest}}}, "AuditRefusal{0}; deliver 0"}, {0, exited(""), ""},
		}, ProgramEnded},
		"the first write waits for the check for a duplicate": {false, nil, []transition{
			{0, idleWith(0), "check 0"}, {0, checkedWrite(0), "CheckDuplicate{POST /a}"}, {0, DuplicateChecked{IsOriginal}, "send 0 by 30s"},
			{0, written(201, 0), "deliver 0"}, {0, exited(""), ""},
		}, ProgramEnded},
		"later calls are checked during that wait": {false, nil, []transition{
			{0, idleWith(0, 1), "check 0"}, {0, checkedWrite(0), "CheckDuplicate{POST /a}; check 1"}, {0, checkedRead(1), ""},
			{0, DuplicateChecked{IsOriginal}, "send 0 by 30s; send 1"},
			{0, written(201, 0), "deliver 0"}, {0, idleWith(), ""}, {0, answered(1), "deliver 1"}, {0, exited(""), ""},
		}, ProgramEnded},
		"a duplicate sends nothing": {false, nil, []transition{
			{0, idleWith(0), "check 0"}, {0, checkedWrite(0), "CheckDuplicate{POST /a}"}, {0, DuplicateChecked{IsDuplicate}, stop},
		}, Duplicate},
		"a failed check ends a first step": {false, nil, []transition{
			{0, idleWith(0), "check 0"}, {0, checkedWrite(0), "CheckDuplicate{POST /a}"}, {0, DuplicateChecked{CheckFailed}, stop},
		}, ServerFault},
		"and pauses a resumed one": {true, nil, []transition{
			{0, idleWith(0), "check 0"}, {0, checkedWrite(0), "CheckDuplicate{POST /a}"}, {0, DuplicateChecked{CheckFailed}, stop},
		}, Outage},
		"a write that needs approval": {false, isOriginal, []transition{
			{0, idleWith(0), "check 0"}, {0, CallChecked{0, &Check{IsWrite: true, NeedsApproval: true}}, stop},
		}, NeedsPlan},
		"the request limit": {false, nil, []transition{
			{0, idleWith(0, 1, 2), "check 0"}, {0, checkedRead(0), "send 0; check 1"}, {0, checkedRead(1), "send 1; check 2"}, {0, checkedRead(2), "cancel after 1s; " + stop},
			{0, answered(0), ""}, {0, answered(1), ""},
		}, RequestLimit},
		"no write starts in the last quarter": {false, isOriginal, []transition{
			{31, idleWith(0), "check 0"}, {31, checkedWrite(0), stop},
		}, TimeLimit},
		"nor with less time than the slowest write took": {false, isOriginal, []transition{
			{0, idleWith(0), "check 0"}, {0, checkedWrite(0), "send 0 by 30s"}, {20, written(200, 20*time.Second), "deliver 0 after 20s"},
			{20, idleWith(1), "check 1"}, {20, checkedWrite(1), stop},
		}, TimeLimit},
		"a write with no answer is not queued again": {false, isOriginal, []transition{
			{0, idleWith(0), "check 0"}, {0, checkedWrite(0), "send 0 by 30s"}, {5, written(0, 0), "deliver 0 after 5s"}, {5, exited(errcode.APIUnreachable), ""},
		}, ProgramEnded},
		"a first step pauses at the rate limit": {false, nil, []transition{
			{0, idleWith(0), "check 0"}, {0, checkedRead(0), "send 0"}, {0, notSent(0, errcode.RateLimited, 9), stop},
		}, RateLimit},
		"a resumed one waits, and its timers stand still": {true, nil, []transition{
			{0, idleWith(0), "check 0"}, {0, checkedRead(0), "send 0"}, {1, notSent(0, errcode.RateLimited, 9), "alarm at 10s"},
			{10, AlarmFired{}, "send 0"}, {11, answered(0), "deliver 0 after 2s"}, {11, exited(""), ""},
		}, ProgramEnded},
		"a timer": {false, nil, []transition{
			{0, ProgramIdle{sandbox.Idle{Timer: 3 * time.Second}}, "alarm at 3s"}, {3, AlarmFired{}, "deliver after 3s"}, {3, exited(""), ""},
		}, ProgramEnded},
		"a late timer pauses": {false, nil, []transition{
			{0, ProgramIdle{sandbox.Idle{Timer: time.Hour}}, stop},
		}, TimeLimit},
		"so does a request on a late timer, after the program has returned": {false, nil, []transition{
			{0, ProgramIdle{sandbox.Idle{Timer: time.Hour, Leftover: time.Hour}}, "deliver expired"},
			{0, ProgramIdle{sandbox.Idle{Calls: []sandbox.Call{newCall(0)}, Skipped: time.Hour}}, stop},
		}, TimeLimit},
		"a replay sends nothing, and then goes live": {true, recordRead, []transition{
			{0, idleWith(0), "deliver 0"}, {0, idleWith(1), "check 1"}, {0, checkedRead(1), "send 1"}, {0, answered(1), "deliver 1"}, {0, exited(""), ""},
		}, ProgramEnded},
		"a replay that makes another call": {true, recordRead, []transition{{0, idleWith(1), stop}}, ReplayDeparted},
		"a replay that ends early":         {true, recordRead, []transition{{0, exited(""), ""}}, ReplayDeparted},
		"a worker that dies in a replay":   {true, recordRead, []transition{{0, exited(errcode.Unavailable), ""}}, Outage},
		"a replay that takes the whole step": {true, recordRead, []transition{
			{40, Interrupted{DeadlineExceeded}, ""}, {40, exited(errcode.Timeout), ""},
		}, RunTimeLimit},
		"a program that only computes": {false, nil, []transition{
			{40, Interrupted{DeadlineExceeded}, ""}, {40, exited(errcode.Timeout), ""},
		}, ProgramEnded},
		"a client that disconnects before any write": {false, nil, []transition{
			{0, idleWith(0), "check 0"}, {0, Interrupted{ClientDisconnected}, stop},
		}, ProgramEnded},
	} {
		t.Run(name, func(t *testing.T) {
			j := &journal.Journal{Phase: journal.Direct, TimerStart: epoch}
			if c.setUp != nil {
				c.setUp(j)
			}
			p := &Pass{Step: newStep(c.isResumed), Journal: j, MaxRequests: 2}
			for i, step := range append([]transition{{0, PassStarted{}, fmt.Sprint("start, replaying ", len(j.Turns))}}, c.transitions...) {
				var commands []string
				for _, command := range p.Apply(at(step.second), step.event) {
					commands = append(commands, describeCommand(command))
				}
				if got := strings.Join(commands, "; "); got != step.commands {
					t.Fatalf("event %d (%T) gave %q, want %q", i, step.event, got, step.commands)
				}
			}
			if p.program == programStopping {
				p.Apply(at(40), exited(errcode.Timeout))
			}
			if !p.IsDone() || p.stop.Reason != c.reason {
				t.Errorf("done: %v, with %+v; want reason %d", p.IsDone(), p.stop, c.reason)
			}
		})
	}
}
