package worker

import (
	_ "embed"
	"encoding/json/v2"
	"errors"
	"sync"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/pagination/paginator"
	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

//go:embed all.js
var allSource string

var allProgram = sync.OnceValue(func() *goja.Program { return goja.MustCompile("request.all", allSource, true) })

// listReader is the paginator of one call of request.all, as all.js uses it.
type listReader struct {
	run       *run
	paginator *paginator.Paginator
	// stack is that of the call. A later page is requested with none of the program on the stack, so its error gets this one.
	stack []goja.StackFrame
	route [2]string // the method and the path, for error messages
}

// requestAll is request.all.
func (r *run) requestAll(call goja.FunctionCall) goja.Value {
	reader, methods := &listReader{run: r, paginator: paginator.New(), stack: r.stack()}, r.vm.NewObject()
	native.Method(r.vm, methods, "acceptPage", reader.acceptPage)
	native.Method(r.vm, methods, "acceptError", reader.acceptError)
	all := native.Callable(must(r.vm.RunProgram(allProgram())))
	return all(goja.FunctionCall{Arguments: append([]goja.Value{r.vm.ToValue(r.request), methods, r.vm.ToValue(wire.PageStateOption)}, call.Arguments...)})
}

// acceptPage takes a paginator.Page as JSON, the method and the path. It returns the next step, or throws.
func (l *listReader) acceptPage(call goja.FunctionCall) goja.Value {
	var page paginator.Page
	native.Check(json.Unmarshal([]byte(call.Argument(0).String()), &page))
	l.route = [2]string{call.Argument(1).String(), call.Argument(2).String()}
	return l.convertStep(l.paginator.AcceptPage(page))
}

// acceptError takes what a page's request threw. It returns the next step, or throws that again.
func (l *listReader) acceptError(call goja.FunctionCall) goja.Value {
	thrown, _ := call.Argument(0).(*goja.Object)
	code := l.run.calls.issued[thrown].code
	if code == errcode.APIError {
		if step, err := l.paginator.AcceptStatus(int(native.Get(thrown, "status").ToInteger())); !errors.Is(err, paginator.ErrPageFailed) {
			return l.convertStep(step, err)
		}
	}
	if code != "" {
		l.run.issue(thrown, code, l.stack)
	}
	panic(call.Argument(0))
}

func (l *listReader) convertStep(step paginator.Step, err error) goja.Value {
	vm := l.run.vm
	if err != nil {
		message := paginator.FormatError(l.route[0], l.route[1], err)
		panic(l.run.requestError(&wire.Reply{Code: errcode.InvalidResponse, Status: errcode.InvalidResponse.Status(), Message: message}, l.stack))
	}
	var states []goja.Value
	for _, request := range step.Requests {
		states = append(states, vm.ToValue(string(must(json.Marshal(request)))))
	}
	object := vm.NewObject()
	native.Put(object, "reset", vm.ToValue(step.Reset))
	native.Put(object, "start", vm.ToValue(step.Start))
	native.Put(object, "end", vm.ToValue(step.End))
	native.Put(object, "requests", native.Array(vm, states))
	native.Put(object, "await", vm.ToValue(step.Await))
	return object
}
