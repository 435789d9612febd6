package marshal

import (
	"testing"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/value"
)

func TestUndefinedIsKeptOnlyInTheQueryAndHeaders(t *testing.T) {
	vm := goja.New()
	input, err := vm.RunString(`({query: {a: undefined, b: {c: undefined}, d: null}, body: {a: undefined}, full: undefined, headers: {a: undefined}})`)
	if err != nil {
		t.Fatal(err)
	}
	options, err := New(vm).Options(input, 1000)
	if err == nil {
		options, err = value.Decode(options.Encoded())
	}
	if err != nil {
		t.Fatal(err)
	}
	query := options.Get("query")
	if a := query.Get("a"); a.Kind() != value.Null || !a.Undefined() || !query.Get("b").Get("c").Undefined() || query.Get("d").Undefined() {
		t.Errorf("the query is %q", query.Encoded())
	}
	if options.Len() != 3 || !options.Get("headers").Get("a").Undefined() || options.Get("body").Len() != 0 || options.String() != `{"query":{"b":{},"d":null},"body":{},"headers":{}}` {
		t.Errorf("the options are %s", options)
	}
}
