package worker

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

//go:embed request_error.js
var requestErrorSource string

var requestErrorProgram = sync.OnceValue(func() *goja.Program { return goja.MustCompile("", requestErrorSource, true) })

func (r *run) installRequest() {
	base := r.vm.Get("Error")
	r.calls = calls{sent: map[int]*pendingCall{}, issued: map[*goja.Object]issue{}}
	r.calls.errorClass = sync.OnceValue(func() goja.Value {
		return native.Callable(must(r.vm.RunProgram(requestErrorProgram())))(goja.FunctionCall{Arguments: []goja.Value{base}})
	})
	request := native.Function(r.vm, "request", r.request)
	native.Method(r.vm, request, "all", r.requestAll)
	native.Define(r.vm.GlobalObject(), "request", request)
	r.defineLazily("RequestError", r.calls.errorClass)
}

// response returns what a call settles to. It turns a reply whose JSON is malformed into a rejection.
func (r *run) response(reply *wire.Reply, stack []goja.StackFrame) goja.Value {
	if reply.Code != "" {
		return r.requestError(reply, stack)
	}
	body := r.body(reply)
	if body == nil {
		r.progress.Malformed++
		reply.Code, reply.Message, reply.Kind = errcode.InvalidResponse, reply.IfMalformed, wire.TextBody
		return r.requestError(reply, stack)
	}
	if reply.IsPlaceholder {
		body = r.watchPlaceholder(body)
	}
	if reply.Page != "" {
		page, _ := r.json.Parse([]byte(reply.Page))
		return native.Array(r.vm, []goja.Value{page, body})
	}
	if !reply.Full {
		return body
	}
	full := r.vm.NewObject()
	native.Put(full, "status", r.vm.ToValue(reply.Status))
	native.Put(full, "headers", r.headers(reply.Headers))
	native.Put(full, "body", body)
	return full
}

// body returns nil for malformed JSON.
func (r *run) body(reply *wire.Reply) goja.Value {
	switch reply.Kind {
	case wire.JSONBody:
		parsed, _ := r.json.Parse(reply.Body)
		return parsed
	case wire.TextBody:
		var text goja.StringBuilder
		text.WriteUTF8String(string(reply.Body))
		return text.String()
	case wire.BytesBody:
		bytes := must(r.vm.New(r.bytes, r.vm.ToValue(r.vm.NewArrayBuffer(reply.Body))))
		r.marshal.Received(bytes, reply.FileName, reply.MediaType)
		return bytes
	default:
		return goja.Null()
	}
}

// headers gives them as an object. The values of a repeated one are joined, as HTTP allows.
func (r *run) headers(headers []wire.Header) goja.Value {
	object, joined := r.vm.NewObject(), map[string]string{}
	for _, header := range headers {
		name, text := strings.ToLower(header.Name), header.Value
		if earlier, repeated := joined[name]; repeated {
			text = earlier + ", " + text
		}
		joined[name] = text
		native.Put(object, name, r.vm.ToValue(text))
	}
	return object
}

func (r *run) requestError(reply *wire.Reply, stack []goja.StackFrame) *goja.Object {
	e := must(r.vm.New(r.calls.errorClass(), r.vm.ToValue(reply.Message)))
	r.issue(e, reply.Code, stack)
	native.Put(e, "code", r.vm.ToValue(string(reply.Code)))
	native.Put(e, "status", r.vm.ToValue(reply.Status))
	if body := r.body(reply); body != nil && reply.Kind != wire.NoBody {
		native.Put(e, "body", body)
	}
	if len(reply.Headers) > 0 {
		native.Put(e, "headers", r.headers(reply.Headers))
	}
	if reply.RetryAfter > 0 {
		native.Put(e, "retryAfter", r.vm.ToValue(reply.RetryAfter))
	}
	return e
}

// issue records an error as one of request()'s, and where the program made the call.
func (r *run) issue(e *goja.Object, code errcode.Code, stack []goja.StackFrame) {
	r.calls.issued[e] = issue{code, stack}
	_ = e.Set("stack", trace("RequestError: "+native.Get(e, "message").String(), stack))
}
