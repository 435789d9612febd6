package globals_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals"
)

func BenchmarkInstall(b *testing.B) {
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			goja.New()
		}
	})
	b.Run("installed", func(b *testing.B) {
		for b.Loop() {
			globals.Install(goja.New(), time.Now, new(rand.ChaCha8))
		}
	})
}

// BenchmarkPrograms runs each program in a new VM, as a run does.
func BenchmarkPrograms(b *testing.B) {
	const rows = `const rows = Array.from({length: 10000}, (_, i) => ({id: i * 7919 % 10007, name: 'Ticket number ' + i * 7919 % 10007}));`
	for _, bench := range []struct{ name, source string }{
		{"first-url", `new URL('https://example.test/a?b=1').searchParams.get('b')`},
		{"first-buffer", `Buffer.from('hi').toString('base64')`},
		{"first-date", `new Date(0).toLocaleString('en-US', {timeZone: 'Europe/Paris'})`},
		{"first-json", `JSON.stringify({a: 1})`},
		{"first-log", `console.log('page', 1, {a: [1, 2]})`},
		{"rows", rows},
		{"sort", rows + `rows.sort((a, b) => a.id - b.id)`},
		{"localeCompare", rows + `rows.sort((a, b) => a.name.localeCompare(b.name))`},
		{"localeCompare-numeric", rows + `rows.sort((a, b) => a.name.localeCompare(b.name, undefined, {numeric: true}))`},
		{"currency", rows + `rows.map(r => r.id.toLocaleString('en-US', {style: 'currency', currency: 'USD'}))`},
		{"dates", rows + `rows.map(r => new Date(r.id * 1e8).toLocaleDateString('en-GB', {timeZone: 'Asia/Tokyo'}))`},
		{"parse-dates", rows + `rows.map(r => new Date('2024-03-05T10:00:00Z'))`},
		{"json", rows + `JSON.parse(JSON.stringify(rows))`},
		{"clone", rows + `structuredClone(rows)`},
		{"log", rows + `console.log(rows)`},
	} {
		program := goja.MustCompile(bench.name, bench.source, true)
		b.Run(bench.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := newVM(func(string) {}).RunProgram(program); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
