package globals

import (
	"crypto"
	_ "crypto/sha1" // registers the hashes that digest offers
	_ "crypto/sha256"
	_ "crypto/sha512"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// cryptoHost gives crypto.js random bytes and hashes.
func cryptoHost(g *lazyGlobals) map[string]native.Func {
	vm := g.vm
	return map[string]native.Func{
		// fillRandom(bytes)
		"fillRandom": func(call goja.FunctionCall) goja.Value {
			_, _ = g.random.Read(bytesOf(vm, call.Argument(0))) // never fails
			return call.Argument(0)
		},
		// digest(algorithm, bytes) gives an ArrayBuffer, or null for an unknown algorithm.
		"digest": func(call goja.FunctionCall) goja.Value {
			for _, algorithm := range []crypto.Hash{crypto.SHA1, crypto.SHA256, crypto.SHA384, crypto.SHA512} {
				if algorithm.String() == call.Argument(0).String() {
					hash := algorithm.New()
					hash.Write(bytesOf(vm, call.Argument(1)))
					return vm.ToValue(vm.NewArrayBuffer(hash.Sum(nil)))
				}
			}
			return goja.Null()
		},
	}
}
