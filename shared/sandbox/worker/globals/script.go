package globals

import (
	"embed"
	"sync"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/lazyjson"
)

//go:embed js/*.js
var scriptFiles embed.FS

// A script holds built-ins that are written in JavaScript. Its file is one function expression,
// which takes an object of Go functions and returns an object of exports.
type script struct {
	file string
	host func(*lazyGlobals) map[string]native.Func

	once    sync.Once
	program *goja.Program // immutable, so all VMs share it
}

var (
	blobScript         = script{file: "js/blob.js", host: blobHost}
	bufferScript       = script{file: "js/buffer.js", host: encodingHost}
	cloneScript        = script{file: "js/clone.js", host: cloneHost}
	cryptoScript       = script{file: "js/crypto.js", host: cryptoHost}
	domExceptionScript = script{file: "js/domexception.js"}
	fromAsyncScript    = script{file: "js/fromasync.js"}
	textScript         = script{file: "js/text.js", host: encodingHost}
	urlScript          = script{file: "js/url.js", host: urlHost}
)

func blobHost(g *lazyGlobals) map[string]native.Func {
	return map[string]native.Func{"encode": encodingHost(g)["encode"], "content": func(goja.FunctionCall) goja.Value { return native.BlobContent }}
}

func cloneHost(*lazyGlobals) map[string]native.Func {
	return map[string]native.Func{"copyResponse": func(call goja.FunctionCall) goja.Value { return lazyjson.Copy(call.Argument(0)) }}
}

// scriptFor gives the script that exports a global, or nil.
func scriptFor(global string) *script {
	switch global {
	case "Blob", "File":
		return &blobScript
	case "Buffer":
		return &bufferScript
	case "structuredClone":
		return &cloneScript
	case "crypto":
		return &cryptoScript
	case "DOMException":
		return &domExceptionScript
	case "TextEncoder", "TextDecoder", "atob", "btoa":
		return &textScript
	case "URL", "URLSearchParams":
		return &urlScript
	}
	return nil
}

func (s *script) run(g *lazyGlobals) *goja.Object {
	vm := g.vm
	s.once.Do(func() {
		source, err := scriptFiles.ReadFile(s.file)
		native.Check(err)
		s.program = goja.MustCompile("builtin:"+s.file, string(source), true)
	})
	host := vm.CreateObject(nil)
	if s.host != nil {
		for name, body := range s.host(g) {
			native.Method(vm, host, name, body)
		}
	}
	function, err := vm.RunProgram(s.program)
	native.Check(err)
	return native.Callable(function)(goja.FunctionCall{This: goja.Undefined(), Arguments: []goja.Value{host}}).ToObject(vm)
}
