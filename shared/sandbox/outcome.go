package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"
	"unicode/utf8"

	"encoding/json/jsontext"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/text"
)

// conclude gives the outcome of a run that ended in time, and whether the worker is fit for another.
func (r *Run) conclude(done *wire.Done, err error) (outcome Outcome, reusable bool) {
	if err == nil {
		err = r.check(done)
	}
	if err != nil {
		return r.died(err), false
	}
	for _, note := range done.Notes {
		outcome.Notes = append(outcome.Notes, clean(note))
	}
	if done.Code != "" {
		outcome.Failure = &Failure{Code: done.Code, Message: clean(done.Message)}
		outcome.Failure.locate(r.job.Code, done.Position)
	} else {
		outcome.Result, outcome.Files, outcome.ResultCut = done.Result, done.Files, clean(done.ResultCut)
	}
	return outcome, !done.MustRetire
}

// check refuses a result that is not JSON within the limit, and a code that nothing issued.
func (r *Run) check(done *wire.Done) error {
	switch done.Code {
	case "":
		size := 0
		for _, file := range done.Files {
			if size += len(file.Data); size > wire.MaxFileBytes || len(file.Name)+len(file.Type) > wire.MaxText {
				return fmt.Errorf("%w: the files are too large", errProtocol)
			}
		}
		// A limit too small for any value still leaves room for null.
		if len(done.Result) > max(r.limits.ResultBytes, len("null")) || (*jsontext.Value)(&done.Result).Compact(
			jsontext.AllowInvalidUTF8(false), jsontext.AllowDuplicateNames(true)) != nil {
			return fmt.Errorf("%w: the result is too large or not JSON", errProtocol)
		}
	case errcode.SyntaxError, errcode.Exception, errcode.Timeout, errcode.StackOverflow, errcode.Stalled,
		errcode.InvalidRequest, errcode.TooManyCalls, errcode.InvalidResponse:
	default:
		if !r.issued[done.Code] {
			return fmt.Errorf("%w: an error code that was never issued", errProtocol)
		}
	}
	return nil
}

// stopped gives the outcome of a run that was stopped, or whose context ended. Of the worker's last message, only the place counts.
func (r *Run) stopped(done *wire.Done) Outcome {
	message := fmt.Sprintf("the program did not finish within the time limit of %s", r.allowed.Round(100*time.Millisecond))
	if waiting := len(r.open); waiting > 0 {
		message += fmt.Sprintf(", with %s still unanswered", text.FormatCount(waiting, "request"))
	}
	message += "; do less in one run, and send independent requests together with Promise.all"
	outcome := failed(errcode.Timeout, message)
	if errors.Is(r.ctx.Err(), context.Canceled) {
		outcome = failed(errcode.Cancelled, "the run was cancelled before the program finished")
	}
	if done != nil {
		outcome.Failure.locate(r.job.Code, done.Position)
	}
	return outcome
}

// died gives the outcome of a run whose worker ended, or has to be ended, without an answer.
func (r *Run) died(err error) Outcome {
	r.worker.retire()
	outOfMemory := failed(errcode.OutOfMemory, fmt.Sprintf(
		"the program used more than %s of memory; keep only the fields that you need, and work a page at a time", text.FormatSize(r.limits.MemoryBytes)))
	switch {
	case errors.Is(err, errOutOfMemory):
		return outOfMemory
	case errors.Is(err, errProtocol), errors.Is(err, wire.ErrMalformed):
		slog.Error("killed a worker", "error", err)
		return failed(errcode.Exception, "the sandbox was stopped because it broke its protocol")
	}
	<-r.worker.exited
	output := r.worker.crashOutput
	switch {
	case !r.worker.ready:
		return notStarted(fmt.Errorf("it ended before it was ready: %s", cmp.Or(output, err.Error())))
	case strings.Contains(output, "stack exceeds"):
		return failed(errcode.StackOverflow, "RangeError: Maximum call stack size exceeded; a function calls itself without end, or a value is nested too deeply")
	case strings.Contains(output, "out of memory"), strings.Contains(output, "cannot allocate memory"), strings.Contains(output, "pthread_create"):
		return outOfMemory
	case output == "":
		return failed(errcode.Unavailable, "the sandbox was killed from outside before the program finished, perhaps for lack of memory")
	default:
		slog.Error("a worker crashed", "stderr", output)
		return failed(errcode.Exception, "the JavaScript engine crashed while it ran the program")
	}
}

// logsCut says what the console's limits took. Without the worker's last word the count is a lower bound.
func (r *Run) logsCut(exact bool) string {
	var lost []string
	if r.progress.LineCut {
		lost = append(lost, "cut the last line short")
	}
	if dropped := r.progress.DroppedLines; dropped > 0 && exact {
		lost = append(lost, "dropped "+text.FormatCount(dropped, "line"))
	} else if dropped > 0 {
		lost = append(lost, "dropped at least "+text.FormatCount(dropped, "line"))
	}
	return strings.Join(lost, " and ")
}

// clean bounds a text of the worker's.
func clean(s string) string { return strings.ToValidUTF8(text.Prefix(s, wire.MaxText), "?") }

// sourceWidth is the most characters of a line that a failure quotes.
const sourceWidth = 160

// locate fills in the position from the program itself, so a worker cannot put words in it.
func (f *Failure) locate(code string, position int) {
	if position < 1 || position > len(code)+1 {
		return
	}
	before := text.Prefix(code, position-1)
	start := strings.LastIndexAny(before, "\r\n") + 1
	f.Line = 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
	f.Column = 1 + utf8.RuneCountInString(before[start:])

	line := code[start:]
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	characters := []rune(line)
	from := max(0, min(f.Column-sourceWidth/2, len(characters)-sourceWidth))
	to := min(from+sourceWidth, len(characters))
	f.Source = strings.TrimSpace(string(characters[from:to]))
	if from > 0 {
		f.Source = "…" + f.Source
	}
	if to < len(characters) {
		f.Source += "…"
	}
}
