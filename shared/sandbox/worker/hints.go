package worker

import (
	"strings"

	"github.com/dop251/goja"
)

// withHint adds what to do about an error of the engine's, where that is known.
func withHint(message string) string {
	missing := strings.TrimSuffix(strings.TrimPrefix(message, "ReferenceError: "), " is not defined")
	switch {
	case missing != message && hint(missing) != "":
		return message + ". " + hint(missing)
	case message == "TypeError: Object has no member 'json'":
		return message + ". request() resolves to the parsed body, not to a Response; pass full: true for the status and headers"
	case strings.HasPrefix(message, "TypeError: Cannot mix BigInt"):
		return message + ". An integer beyond 2^53 in JSON is a BigInt: keep an id as it is, and use Number() on a quantity"
	case strings.HasPrefix(message, "TypeError: Cannot read property") && strings.HasSuffix(message, " of undefined"):
		return message + " or null" // goja says undefined for both
	default:
		return message
	}
}

// hint says what to use instead of a global that a program does not have.
func hint(name string) string {
	switch name {
	case "fetch", "axios", "XMLHttpRequest", "WebSocket", "Request", "Response", "Headers", "api", "client", "codemode":
		return "A program has no network. Call the API with " + usage + ", which resolves to the parsed body"
	case "search", "spec":
		return "search is a tool of its own: call it before execute, and then use " + usage + " in the program"
	case "require", "module", "exports", "fs", "process", "Deno", "Bun", "__dirname":
		return "A program has no modules, files or environment. request() is already a global, and needs no credentials; return the result"
	case "FormData":
		return "Give request() a plain object as its body, with a File for each file; it is encoded as the operation declares"
	case "AbortController", "AbortSignal":
		return "A request cannot be aborted; the run's time limit ends it"
	case "sleep", "delay":
		return "To wait, use: await new Promise(resolve => setTimeout(resolve, ms))"
	default:
		return ""
	}
}

// installHints defines the two that programs call inside try, where a bare ReferenceError would say too little.
// The others stay undefined, for programs test them with typeof.
func (r *run) installHints() {
	for _, name := range []string{"fetch", "search"} {
		r.define(name, func(goja.FunctionCall) goja.Value {
			panic(r.vm.NewTypeError("%s() is not available. %s", name, hint(name)))
		})
	}
}
