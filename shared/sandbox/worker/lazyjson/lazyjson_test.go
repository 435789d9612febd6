package lazyjson

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

//go:embed testdata/differential.js
var differential string

// newVM gives a runtime with respond(text), which parses lazily, the extended Object and JSON.stringify (as fastStringify), and copy(v).
func newVM() (*goja.Runtime, *Parser) {
	vm := goja.New()
	p := NewParser(vm)
	extended := vm.NewObject()
	native.Put(extended, "stringify", native.Global(vm, "JSON").Get("stringify"))
	_ = vm.Set("fastStringify", p.ExtendJSON(extended).Get("stringify"))
	_ = vm.Set("copy", Copy)
	p.ExtendObject(native.Global(vm, "Object"))
	_ = vm.Set("respond", func(text string) goja.Value {
		v, _ := p.Parse([]byte(text))
		return v
	})
	return vm, p
}

func randomJSON(random *rand.Rand, depth int) string {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	space := func() string { return pick("", "", "", "", " ", "\n\t\r") }
	kind := random.IntN(10)
	if depth == 0 || kind > 4 && depth < 3 {
		return pick(`null`, `true`, `false`, `0`, `-0`, `-7`, `1.50`, `1e3`, `1E400`, `2e-7`, `9007199254740991`, `""`, `"text"`, `"é😀"`,
			`"a longer text, of more than eight bytes"`, `"\n\"\\\/\b\u00e9\ud83d\ude00\u007f\u0001"`, `"<\u2028>"`, `[]`, `{}`)
	}
	parts := make([]string, random.IntN(10))
	for i := range parts {
		parts[i] = space() + randomJSON(random, depth-1) + space()
		if kind > 0 {
			key := pick("a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q", "r")
			if random.IntN(12) == 0 {
				key = pick("", "0", "2", "10", "-1", "01", "__proto__", "toJSON", "constructor", "then", "length", "é", `\u0061`)
			}
			parts[i] = space() + `"` + key + `"` + space() + ":" + parts[i]
		}
	}
	if kind == 0 {
		return "[" + strings.Join(parts, ",") + "]"
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// TestLikeJSONParse does the same random things to a lazy value and to JSON.parse's, and compares all that can be seen.
func TestLikeJSONParse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	vm, p := newVM()
	compare, err := vm.RunString(differential)
	if err != nil {
		t.Fatal(err)
	}
	call, _ := goja.AssertFunction(compare)
	lazies := 0
	for range 400 {
		text := randomJSON(random, 3)
		p.usage = usage{}
		if _, err := call(nil, vm.ToValue(text), vm.ToValue(1+random.IntN(1<<30))); err != nil {
			t.Fatalf("%v\non %s", err, text)
		}
		lazies += p.usage.lazy
	}
	if lazies < 400 {
		t.Errorf("only %d objects were lazy, which proves little", lazies)
	}
}

const record = `{"a":1,"b":2,"c":3,"d":4,"e":5,"f":{"g":6}}`

func TestPrograms(t *testing.T) {
	for code, want := range map[string]string{
		`const o = respond('{"\\ud83d":"\\ude00"}'); o['\ud83d'] === '\ude00'`:                              "true",
		`const o = respond(record); o['\ud83d'] = 1; fastStringify([o]).endsWith('"\\ud83d":1}]')`:          "true",
		`Object.defineProperty(Object.prototype, 'z', {get() { return this.a }}); respond(record).z`:        "1",
		`Object.prototype.toJSON = () => 5; fastStringify(respond(record))`:                                 "5",
		`const o = respond(record), c = copy(o); c.f.g = 7; c.a = 0; [o.f.g, o.a, copy(o), copy(c)].join()`: "6,1,,",
		`[Object.keys, Object.values, Object.entries, fastStringify].map(f => f.name + f.length).join()`:    "keys1,values1,entries1,stringify3",
		`const o = respond(record); o.f.back = o; try { fastStringify(o) } catch (e) { e.name }`:            "TypeError",
		`fastStringify({a: respond(record).f, b: [{toJSON: key => key}, () => 1], c: undefined, d: 1.5})`:   `{"a":{"g":6},"b":["0",null],"d":1.5}`,
		`BigInt.prototype.toJSON = () => 'big'; fastStringify(respond(record.replace(6, '9'.repeat(20))))`:  strings.Replace(record, "6", `"big"`, 1),
	} {
		vm, _ := newVM()
		_ = vm.Set("record", record)
		if got, err := vm.RunString(code); err != nil || got.String() != want {
			t.Errorf("%s\ngave %v, %v; want %s", code, got, err, want)
		}
	}
}

func TestBuildsOnlyWhatIsRead(t *testing.T) {
	vm, p := newVM()
	_ = vm.Set("page", "["+strings.Repeat(record+",", 999)+record+"]")
	if _, err := vm.RunString(`fastStringify(respond(page).filter(row => row.a && 'b' in row && !row.z && row.f.g && Object.entries(row)), null, 2)`); err != nil {
		t.Fatal(err)
	}
	if p.usage.lazy != 1000 || p.usage.built != 0 {
		t.Errorf("reading built objects: %+v", p.usage)
	}
	if _, err := vm.RunString(`for (let i = 0; i < 3; i++) respond(page).forEach(row => ({...row}))`); err != nil {
		t.Fatal(err)
	}
	if first, second := p.usage.nextIsLazy(), p.usage.nextIsLazy(); first && second {
		t.Errorf("objects are still lazy for a program that builds them all: %+v", p.usage)
	}
}

func TestKeptPartsDoNotKeepThePage(t *testing.T) {
	vm, _ := newVM()
	_ = vm.Set("page", fmt.Sprintf(`[{"a":1,"b":2,"c":3,"d":{"a key that is long":4},"title":"a title of some length","rest":"%s"}]`, strings.Repeat("x", 1<<20)))
	if _, err := vm.RunString(`var kept = []; for (let i = 0; i < 40; i++) { const [row] = respond(page); kept.push(row.title, row.d) }`); err != nil {
		t.Fatal(err)
	}
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	if stats.HeapAlloc > 20<<20 {
		t.Errorf("%d MiB are still held", stats.HeapAlloc>>20)
	}
	runtime.KeepAlive(vm)
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{record, ``, ` `, `{"a":1,}`, `[1,]`, `[1 2]`, `{"a"}`, `{"a":`, `01`, `-`, `1.`, `1e+`, `-.5`, `tru`, `nulll`, `"\u12"`, `"\x"`, `"\`,
		"\"12345678\t\"", "\"1234567\xff\\n\"", `"12345678`, `[[]]]`, `{} {}`, `[-0.0e-1,"\ud83d"]`} {
		f.Add(seed)
	}
	vm, p := newVM()
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 5000 || strings.HasPrefix(text, "\uFEFF") {
			t.Skip("encoding/json limits depth, and takes no byte order mark")
		}
		v, ok := p.Parse([]byte(text))
		if ok != json.Valid([]byte(text)) {
			t.Fatalf("taken for JSON: %v", ok)
		}
		if ok {
			// A BigInt throws in both.
			slow, fast := "", ""
			_ = vm.Try(func() { fast = native.Invoke(vm, vm.GlobalObject(), "fastStringify", v).String() })
			_ = vm.Try(func() { slow = native.Invoke(vm, native.Global(vm, "JSON"), "stringify", v).String() })
			if fast != slow {
				t.Errorf("stringified as %s, not %s", fast, slow)
			}
		}
	})
}
