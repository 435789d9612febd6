package worker

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/marshal"
	"github.com/codemode-lambda/codemode/shared/text"
)

const usage = "request({method: 'GET', path: '/things', query, body})"

// pendingCall is a request() that has not settled.
type pendingCall struct {
	wire.Call
	resolve, reject func(any) error
	stack           []goja.StackFrame
}

// issue is what the program cannot change about a RequestError.
type issue struct {
	code  errcode.Code
	stack []goja.StackFrame
}

// calls are those of one run. They queue here, not in the parent, so that none is sent after the run has failed.
type calls struct {
	callCount int
	queued    int // of those, the ones that were not refused
	pages     int // of those, the later pages of request.all
	queue     []*pendingCall
	sent      map[int]*pendingCall
	window    wire.Window
	bodies    wire.Bodies

	errorClass func() goja.Value
	issued     map[*goja.Object]issue
	tooMany    *goja.Object // one error for all the calls past the limit, so that a flood takes no memory
}

func (c *calls) pending() bool { return len(c.queue)+len(c.sent) > 0 }

// oldest gives the stack of the call that has waited longest.
func (c *calls) oldest() (stack []goja.StackFrame) {
	seq := c.callCount
	for _, sent := range c.sent {
		if sent.Seq < seq {
			seq, stack = sent.Seq, sent.stack
		}
	}
	return stack
}

// must throws an error of goja's on into the program.
func must[T any](v T, err error) T {
	native.Check(err)
	return v
}

func (r *run) request(arguments goja.FunctionCall) goja.Value {
	promise, resolve, reject := r.vm.NewPromise()
	if r.calls.callCount >= r.limits.Calls {
		if r.calls.tooMany == nil {
			r.calls.tooMany = r.requestError(&wire.Reply{Code: errcode.TooManyCalls, Status: http.StatusTooManyRequests, Message: fmt.Sprintf(
				"one run may make %s; ask for larger pages, or return a cursor and continue in another run", text.FormatCount(r.limits.Calls, "request"))}, r.stack())
		}
		r.progress.TooMany++
		r.report()
		return r.vm.ToValue(must(promise, reject(r.calls.tooMany)))
	}
	c := &pendingCall{resolve: resolve, reject: reject, stack: r.stack()}
	r.calls.callCount++
	var err error
	if thrown := r.vm.Try(func() { err = r.prepare(c, arguments) }); thrown != nil {
		return r.vm.ToValue(must(promise, reject(thrown.Value())))
	}
	if err != nil {
		r.progress.Invalid++
		refusal := &wire.Reply{Code: errcode.InvalidRequest, Status: http.StatusBadRequest, Message: err.Error()}
		return r.vm.ToValue(must(promise, reject(r.requestError(refusal, c.stack))))
	}
	if c.Options.Get(wire.PageStateOption).Text() != "" {
		r.calls.pages++
	}
	c.Ordinal = r.calls.callCount - r.calls.pages
	c.Seq = r.calls.queued // only now, for a getter in the options may have made calls of its own
	r.calls.queue, r.calls.queued = append(r.calls.queue, c), c.Seq+1
	return r.vm.ToValue(promise)
}

// prepare takes a call's options as they are now.
func (r *run) prepare(c *pendingCall, arguments goja.FunctionCall) (err error) {
	_, isObject := arguments.Argument(0).(*goja.Object)
	list, _ := arguments.Argument(2).(*goja.Object)
	mapping := goja.IsNumber(arguments.Argument(1)) && list != nil && list.ClassName() == "Array" // list.map(request)
	if !isObject || !goja.IsUndefined(arguments.Argument(1)) && !mapping {
		return errors.New("request() takes one object with all its options: " + usage)
	}
	c.Options, err = r.marshal.Options(arguments.Argument(0), r.limits.CallBytes())
	if errors.Is(err, marshal.ErrTooLarge) {
		return r.limits.BodyTooLarge()
	} else if err != nil {
		return err
	}
	return r.calls.bodies.Add(r.limits, c.Options)
}

// sendCalls sends the queued calls that there is room for.
func (r *run) sendCalls() {
	for len(r.calls.queue) > 0 && r.calls.window.Enter(r.limits, &r.calls.queue[0].Call) {
		c := r.calls.queue[0]
		r.calls.queue[0], r.calls.queue = nil, r.calls.queue[1:]
		r.calls.sent[c.Seq] = c
		r.parent.out.Write(&c.Call)
	}
}

func (r *run) settle(reply *wire.Reply) error {
	c := r.calls.sent[reply.Seq]
	delete(r.calls.sent, reply.Seq)
	r.calls.window.Leave(&c.Call)
	var v goja.Value
	if err := r.enter(func() { v = r.response(reply, c.stack) }); err != nil {
		return err
	}
	if reply.Code != "" {
		return c.reject(v)
	}
	return c.resolve(v)
}
