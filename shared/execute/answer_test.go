package execute

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/value"
)

func TestManyWritesAreGroupedAndFailuresNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		const many = "for (let i = 0; i < 11; i++) { await remove('n' + i, 'old'); await remove('locked' + i).catch(() => {}); await add('t' + i) }"
		f.expect(f.run(many), audit.OK, false, `"failed":{"api_error":11},"writes":[{"request":"DELETE /notes/{id}","status":204,"count":11},{"request":"DELETE /notes/locked0","status":409,"call":2},`+
			`{"request":"POST /notes","status":201,"count":11},`, `{"request":"DELETE /notes/locked10","status":409,"call":32}`)
		f.expect(f.run(many+" null.x"), errcode.Exception, false, `"count":11,"each":[{"path":["n0"],"query":"why=old","call":1},`, `{"id":"note-t10","number":66,"call":33}]`)
	})
}

func TestTheIdentifiersOfAResponse(t *testing.T) {
	for body, want := range map[string]string{
		`{"id":9,"number":429,"slug":"s"}`:                     `{"id":9,"number":429}`,
		`{"iid":3,"id":"x","key":"K-1"}`:                       `{"id":"x","iid":3}`,
		`{"data":{"key":"K-1","gid":"7"}}`:                     `{"id":"7","key":"K-1"}`,
		`{"uid":"u1","key":"d0552b41"}`:                        `{"id":"u1"}`,
		`{"silenceID":"29ba","secret_id":"s","sessionId":"t"}`: `{"ids":{"silenceID":"29ba"}}`,
		`{"taskUid":7,"indexUid":"movies","valid":"x"}`:        `{"ids":{"taskUid":7}}`,
		`{"slug":"a-b","owner":{"id":1}}`:                      `{"slug":"a-b"}`,
		`{"id":{"a":1},"number":null,"n":[]}`:                  `{}`,
	} {
		if got := string(must(encode(extractIDs([]byte(body), []string{"movies"})))); got != want {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

func TestTheLargestAnswerCanBeDelivered(t *testing.T) {
	a := &Answer{
		Result: value.AppendQuoted(nil, strings.Repeat("<", 1<<20)), Logs: []string{strings.Repeat("\x01", 128<<10), strings.Repeat(`"`, 128<<10)},
		Files: []sandbox.File{{Data: strings.Repeat("x", 3<<20)}}, Writes: []Write{{Request: "DELETE /notes/1", Status: []byte("204")}},
	}
	a.fit()
	if (measureEscaped(a)+4<<20)*4/3 > 6<<20 || a.Truncated.Result == "" || len(a.Writes) != 1 || !a.Result.IsValid() {
		t.Errorf("%d bytes, with %+v", measureEscaped(a), a.Truncated)
	}
}

func TestACallsOrdinalCountsWhatTheProgramWrote(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.intercept = func(w http.ResponseWriter, r *http.Request, _ string) bool {
			if r.URL.Path == "/items" && r.URL.RawQuery == "" {
				w.Header().Set("Link", `</items?status=2>; rel="next"`)
			}
			return r.URL.Path == "/items" && must(fmt.Fprintf(w, `[{"id":%q}]`, r.URL.RawQuery)) > 0
		}
		f.expect(f.run("const all = await request.all({path: '/items'}); await request('x').catch(() => {}); await remove(1); await remove(2); return all.length"), audit.OK, false, `"call":3`, `"result":2`)
	})
}

func TestAnErrorWithStatus200IsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.intercept = func(w http.ResponseWriter, r *http.Request, _ string) bool {
			return r.Method == http.MethodPost && must(fmt.Fprint(w, `{"ok":false,"id":"x"}`)) > 0
		}
		f.expect(f.run("return (await add('a')).ok"), audit.OK, false, `"failed":{"api_error":1},"writes":[{"request":"POST /notes","status":200,"rejected":true}],"result":false`)
		f.expect(f.resume(f.preview("await add('b'); await remove(1)")), errcode.PlanChanged, true, "planned write 1 failed")
		f.expectWrites(`POST /notes {"text":"a"}`, `POST /notes {"text":"b"}`)
	})
}
