package source

import "testing"

func BenchmarkCompile(b *testing.B) {
	const paging = `const words = {};
let cursor;
do {
  try {
    const page = await request({ path: '/batches', query: { status: 'completed', limit: 100, cursor } });
    for (const b of page.data) words[b.language] = (words[b.language] ?? 0) + b.counts?.words;
    cursor = page.next_cursor;
  } catch (error) { return error.code }
} while (cursor);
`
	for _, program := range [][2]string{{"plain", paging + "return words"}, {"transpiled", paging + "return words.all?.concat(...[])"}} {
		b.Run(program[0], func(b *testing.B) {
			for b.Loop() {
				if _, err := Compile(program[1]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
