package run

import (
	"math"
	"slices"
	"time"

	"github.com/codemode-lambda/codemode/shared/journal"
)

const (
	// timerMargin is the time that a timer must leave before the deadline to be worth waiting for.
	timerMargin = 50 * time.Millisecond
	// maxSkippedSleeps ends a loop of sleeps that continues after the program has returned.
	maxSkippedSleeps = 1000
	// longTimer is the delay from which a refresh does not wait for a timer again. A shorter one may pace its reads.
	longTimer = time.Minute
)

// timers is what a pass knows of the program's timers beyond the journal.
type timers struct {
	// rateWindow is when the credential may send again, and lateTimer when a timer after the deadline is due. Either may be zero.
	rateWindow, lateTimer time.Time
	// canSkip lets a preview pass one timer without waiting, after each placeholder.
	canSkip       bool
	skippedSleeps int
}

// proceed sends what a live program asks for, and gives it its next turn if that is ready.
func (p *Pass) proceed() {
	j := p.Journal
	p.timers.lateTimer = time.Time{}
	if p.now.Before(p.timers.rateWindow) {
		p.emit(SetAlarm{p.timers.rateWindow})
		return
	}
	p.resumeTimers()
	if len(p.calls) > 0 && p.now.Before(j.TimerStart) { // these calls follow timers that were skipped
		p.waitForTimer(j.TimerStart)
		return
	}
	p.dispatch()
	if p.stop != nil || p.awaitedCheck != nil {
		return
	}
	if turn, isReady := p.composeTurn(); isReady {
		j.Turns = append(j.Turns, turn)
		p.deliver(turn)
		return
	}
	switch fireTime := j.TimerStart.Add(p.idle.Timer); {
	case p.idle.Timer == 0 || !p.now.Before(fireTime): // only a reply can make the turn ready
	case len(p.calls) > 0:
		p.emit(SetAlarm{fireTime})
	default:
		p.waitForTimer(fireTime)
	}
}

// waitForTimer waits until due. A first step does not wait for a late timer. A resumed one waits as long as it can,
// since a model cannot.
func (p *Pass) waitForTimer(fireTime time.Time) {
	switch {
	case !p.isLate(fireTime):
		p.emit(SetAlarm{fireTime})
	case !p.Step.CanPause:
		p.halt(newStop(RunTimeLimit, "the program makes a request after a timer that is due after the time limit; %s", SkipListed))
	case p.Step.IsResumed:
		p.timers.lateTimer = fireTime
		p.emit(SetAlarm{fireTime})
	default:
		p.haltAtTimer(fireTime)
	}
}

func (p *Pass) haltAtTimer(fireTime time.Time) {
	p.halt(newStop(TimeLimit, "the program waits for a timer that is due in %s, after the step's time limit", max(fireTime.Sub(p.now).Round(time.Second), time.Second)))
}

func (p *Pass) isLate(fireTime time.Time) bool {
	return fireTime.Add(timerMargin).After(p.Step.Deadline)
}

// composeTurn returns the next turn, if it is ready.
func (p *Pass) composeTurn() (turn journal.Turn, isReady bool) {
	j, idle := p.Journal, p.idle
	turn = journal.Turn{Time: p.now.Add(-j.ClockOffset), Waited: max(p.now.Sub(j.TimerStart), 0)}
	isTimerExpired := idle.Timer > 0 && turn.Waited >= idle.Timer
	if next, isScripted := p.getScriptedTurn(); isScripted {
		return p.followScript(next, isTimerExpired)
	}
	switch {
	case len(j.Pending) > 0 || isTimerExpired:
	case p.skipSleep():
		turn.Waited = idle.Leftover
	case p.mustExpire():
		turn.Expire = true
	case len(p.calls) == 0 && idle.Leftover == 0 && p.skipTimer():
		turn.Waited = idle.Timer
	default:
		return turn, false
	}
	turn.Entries, j.Pending = j.Pending, nil
	return turn, true
}

// mustExpire reports whether the program is to learn that its next timer is too late: because it has returned, and the
// worker can tell whether the timer leads to a request, or because the run cannot pause for it.
func (p *Pass) mustExpire() bool {
	start := p.Journal.TimerStart
	if p.idle.Leftover > 0 {
		return p.isLate(start.Add(p.idle.Leftover)) || p.IsProbe()
	}
	return !p.Step.CanPause && len(p.calls) == 0 && !p.timers.canSkip && p.isLate(start.Add(p.idle.Timer))
}

// skipSleep lets a sleep end at once if the program has returned. It may be the loser of a race, which nobody should
// wait for, or have requests after it. Only those then wait for the real time.
func (p *Pass) skipSleep() bool {
	if !p.idle.Sleeping || p.timers.skippedSleeps == maxSkippedSleeps {
		return false
	}
	p.timers.skippedSleeps++
	p.delayRequests(p.idle.Leftover)
	return true
}

// skipTimer reports whether a preview passes the next timer without waiting, since nothing that it waits for can happen.
func (p *Pass) skipTimer() bool {
	canSkip := p.timers.canSkip || p.IsProbe()
	p.timers.canSkip = false
	return canSkip
}

// delayRequests makes the next requests wait for timers that were skipped, unless no write can follow from them.
func (p *Pass) delayRequests(skipped time.Duration) {
	if j := p.Journal; !p.hasDeferred && j.Phase != journal.Refreshing && !p.IsProbe() {
		j.TimerStart = j.TimerStart.Add(skipped)
	}
}

// getScriptedTurn returns the script's next turn, unless the program has gone another way.
func (p *Pass) getScriptedTurn() (journal.Turn, bool) {
	j := p.Journal
	if j.ScriptIndex >= len(j.Script) {
		return journal.Turn{}, false
	}
	next := j.Script[j.ScriptIndex]
	if next.Expire && p.idle.Leftover == 0 || slices.ContainsFunc(next.Entries, func(entry *journal.Entry) bool { return p.calls[entry.Seq] == nil }) {
		j.ScriptIndex = len(j.Script)
		return journal.Turn{}, false
	}
	return next, true
}

// followScript returns a turn of the script with its real replies, once they have all arrived. The script's timers
// fire where they did then, but only after their real time.
func (p *Pass) followScript(turn journal.Turn, isTimerExpired bool) (_ journal.Turn, isReady bool) {
	j := p.Journal
	entries := make([]*journal.Entry, len(turn.Entries))
	for i, expected := range turn.Entries {
		index := slices.IndexFunc(j.Pending, func(entry *journal.Entry) bool { return entry.Seq == expected.Seq })
		if index < 0 {
			return turn, false
		}
		entries[i] = j.Pending[index]
	}
	firesTimer := p.idle.Timer > 0 && turn.Waited >= p.idle.Timer && !turn.Expire
	isLong := j.Phase == journal.Refreshing && p.idle.Timer >= longTimer
	if firesTimer && !isTimerExpired && !isLong && !p.skipSleep() && !p.skipTimer() {
		return turn, false
	}
	j.Pending = slices.DeleteFunc(j.Pending, func(entry *journal.Entry) bool { return slices.Contains(entries, entry) })
	j.ScriptIndex++
	j.ClockOffset, turn.Entries = p.now.Sub(turn.Time), entries
	return turn, true
}

// restartTimers starts counting a new wait. The program's next calls are due after skipped.
func (p *Pass) restartTimers(skipped time.Duration) {
	if j := p.Journal; p.now.After(j.TimerStart) {
		j.TimerStart = p.now
	}
	p.delayRequests(skipped)
}

// freezeTimers keeps the timers that guard a request from counting the time in which it cannot be sent.
func (p *Pass) freezeTimers() {
	if j := p.Journal; j.TimersFrozenAt.IsZero() && len(p.calls) > 0 && !p.now.Before(j.TimerStart) {
		j.TimersFrozenAt = p.now
	}
}

func (p *Pass) resumeTimers() {
	j := p.Journal
	if !j.TimersFrozenAt.IsZero() {
		j.TimerStart = j.TimerStart.Add(p.now.Sub(j.TimersFrozenAt))
	}
	j.TimersFrozenAt, p.timers.rateWindow = time.Time{}, time.Time{}
}

// waitForRateWindow holds all requests until the credential's next minute. A first step pauses instead.
func (p *Pass) waitForRateWindow(seconds int) {
	if p.timers.rateWindow.IsZero() {
		p.timers.rateWindow = p.now.Truncate(time.Second).Add(time.Duration(max(seconds, 1)) * time.Second)
		p.freezeTimers()
	}
	if !p.Step.IsResumed {
		p.haltAtRateLimit()
	}
}

func (p *Pass) haltAtRateLimit() {
	p.halt(NewRateLimitStop(max(int(math.Ceil(p.timers.rateWindow.Sub(p.now).Seconds())), 1)))
}
