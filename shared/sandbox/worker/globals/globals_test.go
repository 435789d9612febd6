package globals_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC // as in a worker
	os.Exit(m.Run())
}

func newVM(emit func(string)) *goja.Runtime {
	vm := goja.New()
	globals.Install(vm, time.Now, rand.NewChaCha8([32]byte{}))
	if err := vm.Set("console", globals.NewConsole(vm, time.Now, emit)); err != nil {
		panic(err)
	}
	return vm
}

func run(t *testing.T, vm *goja.Runtime, name, source string) goja.Value {
	t.Helper()
	result, err := vm.RunScript(name, source)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// TestScripts runs each file of testdata as the body of an async function, with the checks of testdata/harness.
func TestScripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.js")
	if len(paths) == 0 {
		t.Fatal("no scripts")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			var vm *goja.Runtime
			vm = newVM(func(line string) {
				lines := vm.Get("lines").ToObject(vm)
				_ = lines.Set(lines.Get("length").String(), line)
			})
			_ = vm.Set("fail", func(message string) { t.Errorf("%v\n%s", vm.CaptureCallStack(3, nil)[2].Position(), message) })
			run(t, vm, "checks.js", read(t, "testdata/harness/checks.js"))
			outcome := run(t, vm, path, "(async () => {"+read(t, path)+"})()").Export().(*goja.Promise)
			if outcome.State() != goja.PromiseStateFulfilled {
				t.Fatalf("did not reach its end: %v", outcome.Result())
			}
		})
	}
}

func TestVMsShareNothing(t *testing.T) {
	const marks = `[URL, Buffer.prototype, Intl.Collator, Date, JSON, crypto, [].sort, ''.localeCompare]`
	run(t, newVM(nil), "first", marks+`.forEach(object => { object.mark = 1 }); structuredClone = 1`)
	if run(t, newVM(nil), "second", marks+`.some(object => object.mark) || structuredClone === 1`).ToBoolean() {
		t.Error("one VM sees what another changed")
	}
}

// A replay must see what the first run saw: no real clock, no real chance, and no order that a Go map chose.
func TestTheSameClockAndSeedGiveTheSameRun(t *testing.T) {
	const program = `const seen = new Set(), out = [];
	const list = v => {
		if (Object(v) !== v || seen.has(v)) return;
		seen.add(v);
		for (const key of Reflect.ownKeys(v)) out.push(String(key)), list(Reflect.getOwnPropertyDescriptor(v, key).value);
	};
	[Object, Array, String, Date, Math, JSON, RegExp, Symbol, Error, Intl, URL, Buffer, File, crypto, performance, console, globalThis].forEach(list);
	console.time(); console.table([{a: 1, b: 2}, {c: 3, d: 4}]); console.timeEnd();
	try { JSON.parse('{"a": x}') } catch (error) { out.push(error.stack) }
	JSON.stringify([out, Date(), new Date(), Date.now(), performance.now(), performance.timeOrigin, new File([], 'a').lastModified, Math.random(), crypto.randomUUID(),
		crypto.getRandomValues(new Uint8Array(4)), new Intl.DateTimeFormat('en', {timeStyle: 'long'}).format(), new Intl.NumberFormat().resolvedOptions(),
		typeof WeakRef + typeof FinalizationRegistry])`
	once := func() (output string) {
		clock := time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)
		now := func() time.Time { clock = clock.Add(time.Second); return clock }
		vm := goja.New()
		globals.Install(vm, now, rand.NewChaCha8([32]byte{1}))
		_ = vm.Set("console", globals.NewConsole(vm, now, func(line string) { output += line }))
		result := run(t, vm, "program", program).String()
		return output + result
	}
	first := once()
	if !strings.Contains(first, `"2001-02-03T04:05:`) || !strings.HasSuffix(first, `"undefinedundefined"]`) {
		t.Fatalf("got %s", first)
	}
	for range 10 {
		if again := once(); again != first {
			t.Fatalf("got  %s\nthen %s", first, again)
		}
	}
}

func TestProgramsCannotCatchAnInterruptInABuiltIn(t *testing.T) {
	for _, call := range []string{
		`[2, 1].sort(spin)`,
		`JSON.parse('1', spin)`,
		`console.log('%s', {toString: spin})`,
		`new Date({valueOf: spin})`,
		`(1).toLocaleString('en', {get style() { spin() }})`,
	} {
		vm := newVM(nil)
		_ = vm.Set("interrupt", func() { vm.Interrupt("stop") })
		_, err := vm.RunString(`const spin = () => { interrupt(); for (;;); }; try { ` + call + ` } catch {}`)
		if _, ok := errors.AsType[*goja.InterruptedError](err); !ok {
			t.Errorf("%s: got %v, want an interrupt", call, err)
		}
	}
}

func TestSortIsStableAtEveryLength(t *testing.T) {
	random, vm := rand.New(rand.NewPCG(1, 2)), newVM(nil)
	for length := range 200 {
		// The thousands are the key, and the rest tells ties apart.
		items := make([]int, length)
		for i := range items {
			items[i] = random.IntN(9)*1000 + i
		}
		list, _ := json.Marshal(items)
		got := run(t, vm, "sort", fmt.Sprintf(`JSON.stringify(%s.sort((a, b) => -((a / 1000 | 0) - (b / 1000 | 0))))`, list)).String()
		slices.SortStableFunc(items, func(a, b int) int { return cmp.Compare(b/1000, a/1000) })
		if want, _ := json.Marshal(items); got != string(want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func FuzzJSONParse(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-0.5e1,null,true],"a":"\u00e9\n"}`, `"\ud83d"`, `[1,]`, `{"a"`, `1 2`, `]`, ``} {
		f.Add(seed)
	}
	vm := newVM(nil)
	parse, _ := goja.AssertFunction(vm.Get("JSON").ToObject(vm).Get("parse"))
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse(goja.Undefined(), vm.ToValue(text)); (err == nil) != json.Valid([]byte(text)) {
			t.Errorf("JSON.parse(%q) gave the error %v, and encoding/json disagrees", text, err)
		}
	})
}
