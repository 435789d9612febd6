package worker

import (
	"fmt"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/marshal"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/source"
	"github.com/codemode-lambda/codemode/shared/text"
)

// begin runs the program up to its first wait.
func (r *run) begin() error {
	body, err := r.program.Load(r.vm)
	if err != nil {
		return err
	}
	err = r.enter(func() {
		r.main = native.Callable(body)(goja.FunctionCall{This: goja.Undefined(), Arguments: []goja.Value{r.vm.ToValue(r.recordThrow), r.vm.ToValue(r.json.Enumerate)}}).Export().(*goja.Promise)
	})
	// The promise jobs have run by now, so whatever the program has started shows.
	if err != nil || r.program.Entry == source.NoEntry || r.main.State() != goja.PromiseStateFulfilled || r.hasActed() {
		return err
	}
	r.program.Unused = nil
	return r.enter(func() {
		r.main = r.then(goja.FunctionCall{This: r.vm.ToValue(r.main), Arguments: []goja.Value{r.vm.ToValue(r.callEntry)}}).Export().(*goja.Promise)
	})
}

// hasActed reports whether the program has made a request, set a timer or logged.
func (r *run) hasActed() bool { return r.calls.callCount > 0 || r.timers.lastID > 0 || r.console.used }

// callEntry calls the function that stands for the program.
func (r *run) callEntry(call goja.FunctionCall) goja.Value {
	function := native.Callable(call.Argument(0))
	if function == nil { // the name was declared again
		return call.Argument(0)
	}
	var arguments []goja.Value
	if r.program.Entry == source.TakesRequest { // one value serves (request) => and ({request}) =>
		request := r.vm.Get("request").ToObject(r.vm)
		native.Define(request, "request", request)
		arguments = append(arguments, request)
	}
	return function(goja.FunctionCall{This: goja.Undefined(), Arguments: arguments})
}

func (r *run) result() (*wire.Done, error) {
	returned, notes := r.main.Result(), r.timers.notes()
	if note := r.idleNote(returned); note != "" {
		returned, notes = goja.Undefined(), append(notes, note)
	}
	var result marshal.Result
	if err := r.enter(func() { result = r.marshal.Result(returned, r.limits.ResultBytes) }); err != nil {
		return nil, err
	}
	notes = append(notes, result.Notes...)
	return &wire.Done{Result: result.JSON, ResultCut: result.Cut, Files: result.Files, Notes: notes[:min(len(notes), wire.MaxNotes)]}, nil
}

// idleNote explains why a program has no result, where its writer may believe that more has run than has.
func (r *run) idleNote(returned goja.Value) string {
	const maxNames = 5
	_, isFunction := goja.AssertFunction(returned)
	if !isFunction && !goja.IsUndefined(returned) {
		return ""
	}
	var facts []string
	if !r.hasActed() {
		facts = append(facts, "the program made no request, logged nothing and has no result")
	}
	switch unused := r.program.Unused; {
	case len(unused) == 1:
		facts = append(facts, fmt.Sprintf("the function %s was never called; if it is meant to run, end with: return await %[1]s(…)", text.Prefix(unused[0], 100)))
	case len(unused) > 1:
		names := text.Prefix(strings.Join(unused[:min(len(unused), maxNames)], ", "), 500)
		facts = append(facts, fmt.Sprintf("the functions %s were never called; if one is meant to run, call it and return its result", names))
	case isFunction:
		facts = append(facts, "it ended with a function, which was not called for it; if that is meant to run, call it with its arguments and return its result")
	}
	return strings.Join(facts, ": ")
}
