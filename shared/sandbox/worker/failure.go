package worker

import (
	"bytes"
	"errors"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/source"
	"github.com/codemode-lambda/codemode/shared/text"
)

const (
	// stackDepth is enough frames to get from a built-in back to the program.
	stackDepth = 6
	// maxMessage bounds a message that the program wrote.
	maxMessage = 4 << 10
	maxCauses  = 3
)

// rejected is the failure of a run through a promise.
type rejected struct {
	reason    goja.Value
	unhandled bool // it was not the program's own promise
}

func (*rejected) Error() string { return "a promise was rejected" }

// rejections are the promises that were rejected and have no handler yet.
type rejections struct {
	unhandled map[*goja.Promise]int // with their order
	count     int
}

func (rs *rejections) track(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionHandle {
		delete(rs.unhandled, promise)
		return
	}
	if rs.unhandled == nil {
		rs.unhandled = map[*goja.Promise]int{}
	}
	rs.unhandled[promise] = rs.count
	rs.count++
}

func (rs *rejections) first() (reason goja.Value) {
	earliest := rs.count
	for promise, order := range rs.unhandled {
		if order < earliest {
			earliest, reason = order, promise.Result()
		}
	}
	return reason
}

// thrown is the last value that was thrown without a stack of its own, and where.
type thrown struct {
	value goja.Value
	stack []goja.StackFrame
}

func (r *run) recordThrow(call goja.FunctionCall) goja.Value {
	v := call.Argument(0)
	if r.thrown.value == nil || !v.SameAs(r.thrown.value) { // a rethrow keeps the first place
		r.thrown = thrown{v, r.stack()}
	}
	return v
}

func (r *run) stack() []goja.StackFrame { return r.vm.CaptureCallStack(stackDepth, nil) }

// trace spells a stack as goja's own errors do.
func trace(heading string, stack []goja.StackFrame) string {
	text := bytes.NewBufferString(heading + "\n")
	for _, frame := range stack {
		if frame.Position().Line > 0 {
			text.WriteString("\tat ")
			frame.Write(text)
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// findPosition gives a Done's Position: the innermost frame that is in the program.
func (r *run) findPosition(stack []goja.StackFrame) int {
	for i := range stack {
		if offset, ok := r.program.Offset(&stack[i]); ok {
			return offset + 1
		}
	}
	return 0
}

// failure says why a run failed.
func (r *run) failure(err error) *wire.Done {
	var (
		syntax      *source.SyntaxError
		interrupted *goja.InterruptedError
		overflow    *goja.StackOverflowError
		rejection   *rejected
		exception   *goja.Exception
	)
	switch {
	// An Exception comes first, for to look further into one runs the program's code.
	case errors.As(err, &exception):
		return r.exception(exception.Value(), exception.Stack())
	case errors.As(err, &syntax):
		return &wire.Done{Code: errcode.SyntaxError, Message: "SyntaxError: " + syntax.Message, Position: syntax.Offset + 1}
	case errors.As(err, &interrupted):
		return &wire.Done{Code: errcode.Timeout, Position: r.findPosition(interrupted.Stack()), MustRetire: true}
	case errors.As(err, &overflow):
		return &wire.Done{Code: errcode.StackOverflow, Message: "RangeError: Maximum call stack size exceeded; a function calls itself without end, or too deeply",
			Position: r.findPosition(overflow.Stack())}
	case errors.As(err, &rejection):
		done := r.exception(rejection.reason, nil)
		if rejection.unhandled {
			done.Notes = []string{"nothing awaited or caught the promise that failed"}
		}
		return done
	case errors.Is(err, errStalled):
		return &wire.Done{Code: errcode.Stalled, Message: err.Error()}
	case errors.Is(err, errLateTimer):
		return &wire.Done{Code: errcode.Timeout, Message: err.Error(), Position: r.findPosition(r.timers.latest())}
	default: // the parent has stopped the run, or has closed the pipes as it does at the deadline
		return &wire.Done{Code: errcode.Timeout, Position: r.findPosition(r.calls.oldest()), MustRetire: !errors.Is(err, errStopped)}
	}
}

// exception describes a value that the program threw.
func (r *run) exception(v goja.Value, stack []goja.StackFrame) *wire.Done {
	done := &wire.Done{Code: errcode.Exception, Message: "the program threw a value that cannot be shown"}
	object, _ := v.(*goja.Object)
	issue, issued := r.calls.issued[object]
	// To look at a value runs the program's code, which may throw again or never end.
	err := r.enter(func() {
		switch {
		case issued:
			done.Code, stack = issue.code, issue.stack
			done.Message = property(object, "message")
		case isError(v):
			if stack = r.origin(object); r.findPosition(stack) == 0 { // Promise.any makes its error outside the program
				cause, _ := causeOf(object).(*goja.Object)
				stack = r.calls.issued[cause].stack
			}
			done.Message = r.describe(v, 0)
		default:
			if r.thrown.value != nil && v.SameAs(r.thrown.value) {
				stack = r.thrown.stack
			}
			done.Message = "Uncaught " + r.describe(v, 0)
		}
	})
	var interrupted *goja.InterruptedError
	if _, threw := errors.AsType[*goja.Exception](err); !threw && errors.As(err, &interrupted) {
		return r.failure(err)
	}
	if len(done.Message) > maxMessage {
		done.Message = text.Prefix(done.Message, maxMessage) + "…"
	}
	done.Position = r.findPosition(stack)
	return done
}

func isError(v goja.Value) bool {
	object, ok := v.(*goja.Object)
	return ok && object.ClassName() == "Error"
}

// origin gives the stack of an Error from where it was made, less its own constructors.
func (r *run) origin(e *goja.Object) []goja.StackFrame {
	stack := r.vm.Try(func() { panic(e) }).Stack()
	for len(stack) > 1 && r.program.CallsSuper(&stack[0]) {
		stack = stack[1:]
	}
	return stack
}

// describe gives a thrown value in words, with what caused it.
func (r *run) describe(v goja.Value, depth int) string {
	if !isError(v) {
		return globals.Format(r.vm, []goja.Value{v})
	}
	e := v.(*goja.Object)
	name, message := property(e, "name"), property(e, "message")
	text := withHint(strings.TrimSuffix(name+": "+message, ": "))
	if cause := causeOf(e); cause != nil && !goja.IsUndefined(cause) && depth < maxCauses {
		text += "; caused by " + r.describe(cause, depth+1)
	}
	return text
}

// causeOf gives an Error's cause, or the first of those that it gathers, or nil.
func causeOf(e *goja.Object) goja.Value {
	cause := e.Get("cause")
	if all, ok := e.Get("errors").(*goja.Object); ok && cause == nil {
		return all.GetIdx(0)
	}
	return cause
}

func property(object *goja.Object, name string) string {
	if v := object.Get(name); v != nil {
		return v.String()
	}
	return ""
}
