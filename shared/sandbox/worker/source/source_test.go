package source

import (
	"errors"
	"testing"
)

func TestPlainJavaScriptIsNotTranspiled(t *testing.T) {
	for code, transpiled := range map[string]bool{
		"return [1].map(n => (n < 2))":                                           false,
		"for (let i = 0; i<2; i++) if (i > (0));":                                false,
		"```js\nasync () => 1\n```":                                              false,
		"a?.b(c)?.d; f(...a?.b); try { for (;;) if (0) break } finally {} /[😀]/": false,
		"try { function f() {} f() } catch {}":                                   false,
		"try { function f() {} } catch {} f()":                                   true,
		"a?.b(...c)":                                                             true,
		"request<Page>({})":                                                      true,
		"let n: number":                                                          true,
	} {
		if p, err := Compile(code); err != nil || (p.transpiled != nil) != transpiled {
			t.Errorf("%q: transpiled should be %v; error %v", code, transpiled, err)
		}
	}
}

// FuzzCompile checks that any text compiles or gets a syntax error with a place inside it.
func FuzzCompile(f *testing.F) {
	for _, seed := range []string{"return 1", "```ts\nlet a: 1\n```", "Hi:\n```\n1\n```", "export default async function () {}", "export { a as default }",
		"export default a", "function* () {}", "let a\n{a: 1, b: '}'}", "{a}", "#!x\nthrow 1", `/[😀]\ud83d😀/`, "async function* g() {}", "}) + (function(){", "`${", "a?.b(...c)()", "-12345678901234567890", "try { for await (a of b); } catch {} finally { if (0) {} }", "class A { x = super.y }"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, code string) {
		if len(code) > 500 {
			t.Skip("only slower")
		}
		if _, err := Compile(code); err != nil {
			if syntax, ok := errors.AsType[*SyntaxError](err); !ok || syntax.Offset > len(code) || syntax.Message == "" {
				t.Errorf("%#v", err)
			}
		}
	})
}
