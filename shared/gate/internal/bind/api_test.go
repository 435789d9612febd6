package bind_test

import (
	_ "embed"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile/compiletest"
	"github.com/codemode-lambda/codemode/shared/gate/internal/bind"
	"github.com/codemode-lambda/codemode/shared/value"
	"github.com/codemode-lambda/codemode/shared/value/valuetest"
)

//go:embed testdata/shop.yaml
var shopContract string

var compileShop = sync.OnceValues(func() (*contract.Index, error) { return compiletest.Index(shopContract) })

type api struct {
	index  *contract.Index
	binder *bind.Binder
}

func shop(t testing.TB) api {
	index, err := compileShop()
	if err != nil {
		t.Fatal(err)
	}
	return api{index, bind.NewBinder(index)}
}

// bind takes a route such as "GET /items?page=2".
func (a api) bind(t testing.TB, route string, in bind.Input) *bind.Binding {
	method, path, _ := strings.Cut(route, " ")
	path, in.RawQuery, _ = strings.Cut(path, "?")
	match, err := a.index.Match(method, path, in.RawQuery)
	if err != nil {
		t.Fatalf("%s: %v", route, err)
	}
	return a.binder.Bind(match, in)
}

// direct gives what the direct API would make of a request that a client sent.
func direct(op *contract.Operation, sent *bind.Request) bind.Input {
	return bind.Input{RawQuery: sent.RawQuery, Headers: bind.SelectForwardedHeaders(op, sent.Header), RawBody: sent.Body}
}

// bothWays makes a program's call, and then sends the bytes that came of it through the direct API.
// Both must reach op, and give the same request.
func (a api) bothWays(op *contract.Operation, path string, in bind.Input) error {
	match, err := a.matchOf(op, path, in.RawQuery)
	if err != nil {
		return err
	}
	first, err := a.binder.Bind(match, in).Encode()
	if err != nil {
		return err
	}
	if match, err = a.matchOf(op, match.Path, first.RawQuery); err != nil {
		return fmt.Errorf("directly: %w", err)
	}
	second, err := a.binder.Bind(match, direct(op, first)).Encode()
	if err != nil {
		return fmt.Errorf("directly, as %s: %w", show(first), err)
	}
	if show(first) != show(second) || !reflect.DeepEqual(first.Header, second.Header) {
		return fmt.Errorf("a program sends\n%s\nand the direct API\n%s", show(first), show(second))
	}
	return nil
}

func (a api) matchOf(op *contract.Operation, path, rawQuery string) (contract.Match, error) {
	match, err := a.index.Match(op.Method, path, rawQuery)
	if err != nil {
		return match, fmt.Errorf("%s: %w", path, err)
	}
	all := append([]contract.Match{match}, match.Alternatives...)
	if i := slices.IndexFunc(all, func(m contract.Match) bool { return m.Operation.ID == op.ID }); i >= 0 {
		return all[i], nil
	}
	return match, errors.New(path + " leads to " + match.Operation.String())
}

func show(r *bind.Request) string { return fmt.Sprintf("?%s %v %q", r.RawQuery, r.Header, r.Body) }

// js reads JSON in which ' stands for ", "bytes:ab" for a Uint8Array and "rounded:1e21" for a Number beyond 2^53.
func js(text string) value.Value {
	if text == "" {
		return value.Value{}
	}
	var b value.Builder
	var write func(value.Value)
	write = func(v value.Value) {
		if rest, ok := strings.CutPrefix(v.Text(), "bytes:"); ok {
			b.Bytes([]byte(rest))
		} else if rest, ok := strings.CutPrefix(v.Text(), "rounded:"); ok {
			b.RoundedNumber(rest)
		} else if v.Kind() != value.Array && v.Kind() != value.Object {
			b.Append(v)
		} else {
			b.Begin(v.Kind())
			for _, item := range v.Items() {
				write(item)
			}
			for key, member := range v.Members() {
				b.String(key)
				write(member)
			}
			b.End()
		}
	}
	write(valuetest.Parse(strings.ReplaceAll(text, "'", `"`)))
	return b.Value()
}
