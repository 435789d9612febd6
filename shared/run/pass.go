package run

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/sandbox"
)

// Mode says where a pass's turns come from. It only moves from Replaying to Live.
type Mode uint8

// The modes.
const (
	Replaying Mode = iota // from the journal
	Live
)

// programState is the state of a pass's worker: running <-> idle -> stopping -> exited, or running -> exited.
type programState uint8

const (
	programRunning programState = iota
	programIdle
	programStopping
	programExited
)

// CallState is the state of a call that the program waits for:
//
//	Queued -> Deferred                 answered with a placeholder
//	Queued -> Completed                refused
//	Queued -> InFlight -> Completed
//	          InFlight -> Unknown      a write that was sent and got no status; it is never sent again
//	          InFlight -> Queued       not sent, or a read that was cancelled
type CallState uint8

// The states of a call.
const (
	Queued CallState = iota
	Deferred
	InFlight
	Completed
	Unknown
)

// call is a request() of the program that has not been given its reply.
type call struct {
	sandbox.Call
	hash  string
	state CallState
	check *Check // nil until the gate has checked it
	// planIndex is the planned write that it is, or -1.
	planIndex   int
	isTentative bool
	// isLastTry marks a read that has a resumed step to itself. If it gets no answer, it would get none in the next.
	isLastTry bool
}

// Pass is one execution of a program, in one phase: it replays the journal, and continues live until it stops.
type Pass struct {
	Step    Step
	Journal *journal.Journal
	// MaxRequests is the number of requests that it may send.
	MaxRequests int

	preview  *plan.Preview  // if the phase defers writes
	progress *plan.Progress // if it applies a plan
	// isApproved says that a person has approved the plan that is applied.
	isApproved bool
	// admitted has the hashes of the calls that passed the gate in an earlier step, and are still to be sent.
	admitted []string
	// recordedReads is set in a probe, which sends nothing. It has an earlier pass's replies, by the hash of their calls.
	recordedReads map[string][]*journal.Entry

	now      time.Time
	commands []Command

	mode                        Mode
	program                     programState
	idle                        sandbox.Idle // the latest
	startTime, computeStartTime time.Time
	turnIndex                   int // the number of turns delivered
	firstLiveTurn               int
	repeatedLogCount            int // of the lines that an earlier pass has returned

	calls map[int]*call
	queue []*call // those in state Queued, in order
	// awaitedCheck is the call that the gate is checking, and duplicateCheck the operation whose check is under way.
	awaitedCheck   *call
	duplicateCheck string
	hasDeferred    bool

	sentCount, inFlightCount, completedCount int
	timers                                   timers

	interruption Interruption
	stop         *Stop
	outcome      sandbox.Outcome
}

// Apply takes the next event, which happened at now, and returns the commands that follow from it.
// They are valid until the next call. At most one is a CheckCall, and it is the last.
func (p *Pass) Apply(now time.Time, event Event) []Command {
	p.now, p.commands = now, p.commands[:0]
	switch e := event.(type) {
	case PassStarted:
		p.start()
	case ProgramIdle:
		p.handleIdle(e.Idle)
	case ProgramExited:
		p.handleExit(e.Outcome)
	case CallChecked:
		p.calls[e.Seq].check, p.awaitedCheck = e.Check, nil
	case CallsCompleted:
		for i := range e {
			p.handleCompletion(&e[i])
		}
	case DuplicateChecked:
		p.handleDuplicateCheck(e.Result)
	case Interrupted:
		p.interruption, p.awaitedCheck = e.Cause, nil
	}
	p.advance()
	return p.commands
}

// IsDone reports whether the program has exited and no request is in flight.
func (p *Pass) IsDone() bool { return p.program == programExited && p.inFlightCount == 0 }

// IsProgramRunning reports whether the next event has to come from the worker.
func (p *Pass) IsProgramRunning() bool { return p.program == programRunning }

// IsProbe reports whether the pass only tests a plan, and so sends and logs nothing.
func (p *Pass) IsProbe() bool { return p.recordedReads != nil }

func (p *Pass) emit(command Command) { p.commands = append(p.commands, command) }

// halt stops the pass, unless it has been stopped already.
func (p *Pass) halt(stop *Stop) {
	if p.stop != nil {
		return
	}
	p.stop = stop
	if p.mode == Live && stop.Reason != ProgramEnded {
		p.freezeTimers()
	}
	if p.inFlightCount == 0 {
		return
	}
	// Reads get a moment if the run continues, since one that is cancelled must be sent again.
	var delay time.Duration
	if stop.Reason.Effect() != Ends {
		delay = min(time.Second, p.Step.Timeout/8)
	}
	p.emit(CancelRequests{delay})
}

// advance does all that is possible without another event.
func (p *Pass) advance() {
	isReady := func() bool { return p.stop == nil && p.program == programIdle && p.awaitedCheck == nil }
	if isReady() && p.interruption != notInterrupted {
		p.haltAtInterruption()
	}
	if isReady() && p.mode == Replaying {
		p.replayTurn()
	}
	if isReady() && p.mode == Live {
		p.proceed()
	}
	if p.stop != nil && p.program == programIdle {
		p.program = programStopping
		p.emit(StopProgram{})
	}
}

func (p *Pass) start() {
	j := p.Journal
	p.startTime, p.computeStartTime, p.calls = p.now, p.now, map[int]*call{}
	command := StartProgram{Quiet: j.IdleCount}
	if p.preview != nil { // a plan has all the logs that a refresh can repeat
		command.Quiet = min(j.IdleCount, j.Checkpoint.TurnCount)
	}
	// A placeholder is generated from its call, so the turns from the first one on need a round trip each.
	for _, turn := range j.Turns {
		if slices.ContainsFunc(turn.Entries, func(entry *journal.Entry) bool { return entry.Kind.IsDeferred() }) {
			break
		}
		command.Replay = append(command.Replay, toSandboxTurn(turn))
	}
	for entry := range j.Entries() {
		p.hasDeferred = p.hasDeferred || entry.Tentative
	}
	p.emit(command)
}

func toSandboxTurn(turn journal.Turn) sandbox.Turn {
	replies := make([]*sandbox.Reply, len(turn.Entries))
	for i, entry := range turn.Entries {
		replies[i] = &entry.Reply
	}
	return sandbox.Turn{Time: turn.Time, Waited: turn.Waited, Replies: replies, Expire: turn.Expire}
}

func (p *Pass) handleIdle(idle sandbox.Idle) {
	j := p.Journal
	p.program, p.idle = programIdle, idle
	for _, created := range idle.Calls {
		c := &call{Call: created, hash: journal.HashCall(created), planIndex: -1}
		p.calls[c.Seq] = c
		if p.mode == Live {
			p.queue = append(p.queue, c)
		}
	}
	if p.turnIndex < j.IdleCount {
		p.repeatedLogCount = idle.LogCount
	} else if p.preview == nil {
		j.IdleCount = p.turnIndex + 1
	}
	if p.mode == Live {
		p.restartTimers(idle.Skipped)
	}
	if idle.TooMany && p.Step.CanPause {
		p.halt(&Stop{Reason: ProgramEnded})
	}
}

func (p *Pass) handleExit(outcome sandbox.Outcome) {
	p.program, p.outcome = programExited, outcome
	var code errcode.Code
	if outcome.Failure != nil {
		code = outcome.Failure.Code
	}
	switch isReplaying := p.turnIndex < len(p.Journal.Turns); {
	case p.stop != nil:
	case p.interruption != notInterrupted && (code == errcode.Timeout || code == errcode.Cancelled):
		p.haltAtInterruptedComputation()
	case code == errcode.Unavailable && p.mode == Replaying && p.isPartDone():
		p.halt(NewOutageStop(outcome.Failure.Message))
	case isReplaying:
		p.haltAtDeparture()
	default:
		p.halt(&Stop{Reason: ProgramEnded})
	}
}

// isPartDone reports whether the run has anything to lose: a token, or a write.
func (p *Pass) isPartDone() bool {
	j := p.Journal
	return p.Step.CanPause && (p.Step.IsResumed || len(j.Writes) > 0 || p.inFlightCount > 0 && j.FirstWrite != "")
}

// haltAtInterruptedComputation stops a pass whose time ran out while the program was running. One that had computed
// for half a step would only do so again.
func (p *Pass) haltAtInterruptedComputation() {
	limit := p.Step.Timeout / 2
	if !p.Step.IsResumed {
		limit = p.Step.Deadline.Sub(p.Step.StartTime) / 2
	}
	switch {
	case p.mode == Replaying && len(p.Journal.Turns) > 0 && p.now.Sub(p.startTime) >= limit:
		p.haltAtSlowReplay()
	case p.now.Sub(p.computeStartTime) >= limit:
		p.halt(&Stop{Reason: ProgramEnded})
	default:
		if p.mode == Live {
			p.restartTimers(0)
		}
		p.haltAtInterruption()
	}
}

// haltAtInterruption stops a pass at its time limit, or when the client has disconnected.
func (p *Pass) haltAtInterruption() {
	isDisconnected := p.interruption == ClientDisconnected
	switch {
	case !p.Step.CanPause || isDisconnected && !p.Step.IsResumed && p.Journal.FirstWrite == "":
		p.halt(&Stop{Reason: ProgramEnded}) // the sandbox's failure says where the program was
	case !p.timers.rateWindow.IsZero():
		p.haltAtRateLimit()
	case isDisconnected:
		p.halt(newStop(TimeLimit, "the client went away during the step, and nothing is lost"))
	case p.timers.lateTimer.After(p.now):
		p.haltAtTimer(p.timers.lateTimer)
	default:
		p.halt(newStop(TimeLimit, "the step reached its time limit of %s%s, and nothing is lost", p.Step.Timeout, p.describeWait()))
	}
}

// describeWait names the oldest request that has no reply, if there is one.
func (p *Pass) describeWait() string {
	for _, seq := range slices.Sorted(maps.Keys(p.calls)) {
		if c := p.calls[seq]; c.check != nil && c.check.Reply == nil && p.preview == nil && c.state != Completed {
			return " while it waited for " + c.check.Label
		}
	}
	return ""
}

func (p *Pass) haltAtDeparture() {
	p.halt(newStop(ReplayDeparted, "the program did not replay as it had run, so it cannot continue; %s", SkipListed))
}

func (p *Pass) haltAtSlowReplay() {
	p.halt(newStop(RunTimeLimit, "the program computes for so long that replaying it leaves no time to continue; %s", SkipListed))
}

// replayTurn delivers the journal's next turn, or goes live at its end.
func (p *Pass) replayTurn() {
	j := p.Journal
	if p.turnIndex < len(j.Turns) {
		if turn := j.Turns[p.turnIndex]; p.verifyEntries(turn.Entries) {
			p.deliver(turn)
		}
		return
	}
	if !p.verifyEntries(j.Pending) {
		return
	}
	if p.Step.IsResumed && p.now.Sub(p.startTime) > p.Step.Timeout*3/4 {
		p.haltAtSlowReplay()
	}
	for _, entry := range j.Pending {
		p.calls[entry.Seq].state = Completed
	}
	for _, c := range p.calls {
		if c.state == Queued {
			p.enqueue(c)
		}
	}
	p.mode, p.firstLiveTurn = Live, p.turnIndex
	p.resumeTimers()
}

// verifyEntries reports whether recorded entries answer open calls, and the calls that need a placeholder have passed
// the gate. If not, it has stopped the pass or asked for a check.
func (p *Pass) verifyEntries(entries []*journal.Entry) bool {
	for _, entry := range entries {
		switch c := p.calls[entry.Seq]; {
		case c == nil || c.hash != entry.Hash, entry.Kind.IsDeferred() && c.check != nil && c.check.Call == nil:
			p.haltAtDeparture()
			return false
		case entry.Kind.IsDeferred() && c.check == nil:
			p.requestCheck(c)
			return false
		}
	}
	return true
}

func (p *Pass) requestCheck(c *call) {
	command := CheckCall{Call: c.Call}
	if p.Journal.Phase != journal.Direct {
		command.Hash = c.hash
	}
	if p.preview != nil {
		command.IsPlaceholder = p.preview.Mentions
	}
	p.awaitedCheck = c
	p.emit(command)
}

// enqueue puts a call into the queue, in the order of the program's calls.
func (p *Pass) enqueue(c *call) {
	c.state = Queued
	index, _ := slices.BinarySearchFunc(p.queue, c.Seq, func(queued *call, seq int) int { return cmp.Compare(queued.Seq, seq) })
	p.queue = slices.Insert(p.queue, index, c)
}

// deliver gives the program a turn that the journal has.
func (p *Pass) deliver(turn journal.Turn) {
	delivered := toSandboxTurn(turn)
	if p.preview != nil && !p.fillPlaceholders(turn.Entries, delivered.Replies) {
		p.halt(&Stop{Reason: NeedsResponse})
		return
	}
	for _, entry := range turn.Entries {
		delete(p.calls, entry.Seq)
	}
	p.turnIndex++
	p.program, p.computeStartTime = programRunning, p.now
	p.emit(DeliverTurn{delivered})
}

// fillPlaceholders shows entries to the preview, and puts the placeholders of the deferred ones into replies. It does
// so on delivery, so that a replay builds the same plan. It reports false if the preview has stopped.
func (p *Pass) fillPlaceholders(entries []*journal.Entry, replies []*sandbox.Reply) bool {
	answeredCount := len(p.preview.Writes)
	for i, entry := range entries {
		var response *plan.Response
		check := p.calls[entry.Seq].check
		switch entry.Kind {
		case journal.Read:
			p.preview.ObserveRead(entry.Hash)
		case journal.SentWrite:
			p.preview.ObserveSentWrite()
		case journal.DeferredRead:
			response = p.preview.DeferRead(check.Call)
		case journal.DeferredWrite:
			response = p.preview.DeferWrite(check.Call, answeredCount)
			p.preview.NeedsApproval = p.preview.NeedsApproval || check.NeedsApproval
		}
		if p.preview.Stopped != "" {
			return false
		}
		if response != nil {
			replies[i], p.timers.canSkip = new(check.NewReply(response)), true
		}
	}
	return true
}
