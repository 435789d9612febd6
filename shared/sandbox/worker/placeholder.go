package worker

import (
	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// watchPlaceholder returns a placeholder response that notes whether the program looks at it. If the program looks at
// none, its plan cannot depend on what they make up, and needs no probe.
func (r *run) watchPlaceholder(body goja.Value) goja.Value {
	object, isObject := body.(*goja.Object)
	if r.progress.ReadPlaceholder || goja.IsNull(body) {
		return body
	}
	if !isObject || object.ClassName() == "Array" {
		r.progress.ReadPlaceholder = true
		return body
	}
	// Only the first look needs a trap, so each removes them all and then does what the proxy would without it.
	traps := new(goja.ProxyTrapConfig)
	note := func() { r.progress.ReadPlaceholder, *traps = true, goja.ProxyTrapConfig{} }
	*traps = goja.ProxyTrapConfig{
		Get: func(target *goja.Object, name string, _ goja.Value) goja.Value {
			if name != "then" { // which resolving a promise reads
				note()
			}
			return native.Get(target, name)
		},
		Has: func(target *goja.Object, name string) bool {
			note()
			return target.Get(name) != nil
		},
		OwnKeys: func(target *goja.Object) *goja.Object {
			note()
			var keys []goja.Value
			for _, key := range target.GetOwnPropertyNames() {
				keys = append(keys, r.vm.ToValue(key))
			}
			return native.Array(r.vm, keys)
		},
	}
	return r.vm.ToValue(r.vm.NewProxy(object, traps))
}
