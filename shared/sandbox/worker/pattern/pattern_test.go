package pattern

import (
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/dop251/goja"
)

func TestPatch(t *testing.T) {
	for source, want := range map[string]string{
		`a[b-]\\ud83d`:         "",
		`a😀+`:                  `a(?:(?=\ud83d)[^])(?:(?=\ude00)[^])+`,
		`[\]\uD83D-][^\udc00]`: `(?:(?=[\]\ud83d\-\ufdd0])[^])(?:(?=[^\udc00\ufdd1])[^])`,
	} {
		if got, changed := Patch(utf16.Encode([]rune(source)), "g"); changed != (want != "") || changed && got != want {
			t.Errorf("%s: got %s, %v", source, got, changed)
		}
	}
}

// FuzzPatch checks that a pattern that compiles still does, and matches plain text as before.
func FuzzPatch(f *testing.F) {
	for _, seed := range []string{`[😀-]a`, `\😀|b`, `(?<=\ud83d)[^😀]`, `[a-\udfff]+`, `😀{2}|[`} {
		f.Add(seed)
	}
	vm := goja.New()
	compiled, _ := vm.RunString(`source => JSON.stringify(new RegExp(source).exec('ab-[1]'))`)
	match, _ := goja.AssertFunction(compiled)
	f.Fuzz(func(t *testing.T, source string) {
		units := utf16.Encode([]rune(source))
		patched, changed := Patch(units, "")
		if !changed || len(units) > 40 || strings.Contains(source, "(?#") { // the engine has comments, and JavaScript does not
			return
		}
		if want, err := match(goja.Undefined(), goja.StringFromUTF16(units)); err == nil {
			if got, err := match(goja.Undefined(), vm.ToValue(patched)); err != nil || !got.SameAs(want) {
				t.Errorf("%s became %s, which gives %v, %v and not %v", source, patched, got, err, want)
			}
		}
	})
}
