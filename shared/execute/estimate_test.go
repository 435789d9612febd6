package execute

import "testing"

func TestLikelyRequests(t *testing.T) {
	for code, want := range map[string]int{
		"return 1": 0,
		"const page = await request(a); for (const row of page) n++":                       1,
		"await request(a); await request(b)":                                               2,
		"for (let page = 1; page <= 10; page++) await request(a)":                          manyRequests,
		"for (let i = 0; i < ids.length; i++) await request(a)":                            manyRequests,
		"for (let i = 0; i < 3; i++) for (const id of ids) await request(a)":               manyRequests,
		"do { page = await request(a) } while (page.next)":                                 manyRequests,
		"await Promise.all(ids.map(id => request({path: '/batches/' + id, full: true})));": manyRequests,
	} {
		if got := estimateRequests(code); got != want {
			t.Errorf("%s: guessed %d, want %d", code, got, want)
		}
	}
}

func TestWritesAreGuessedFromTheText(t *testing.T) {
	for code, want := range map[string][2]bool{
		"await request({path: '/a'}) // no POST":                                  {false, false},
		"await request({method: 'POST', path: '/search'})":                        {false, false},
		`await request({method: "DELETE", path: '/a'})`:                           {true, true},
		"await request({path: '/a'}); await request({method: 'PUT', path: '/a'})": {true, false},
	} {
		if got := [2]bool{namesWriteMethod(code, "POST"), startsWithWrite(code)}; got != want {
			t.Errorf("namesWriteMethod and startsWithWrite of %q are %v, want %v", code, got, want)
		}
	}
}
