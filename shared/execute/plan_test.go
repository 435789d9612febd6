package execute

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/errcode"
)

func TestAPlanRefersToEarlierResponses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		planned := f.expect(f.preview(`const a = await add('a b'); console.log('made', a.id, a.text, a.state);
		await add('see #' + a.number, {parent: a.id, rank: a.number}); await remove(encodeURIComponent(a.id), a.id); return a.id`), audit.OK, true,
			`{"plan":{"count":3,"complete":true,"irreversible":0,"writes":[{"request":"POST /notes","body":{"text":"a b"}},`,
			`"body":{"text":"see #‹1.number›","parent":"‹1.id›","rank":"‹1.number›"}},{"request":"DELETE /notes/‹1.id›?why=‹1.id›"}],"result":"‹1.id›"}`, `"logs":["made ‹1.id› a b ‹unknown›"]`)
		f.expectWrites()
		if planned.Result != nil {
			t.Errorf("a preview has the result %s", planned.Result)
		}
		f.expect(f.resume(planned), audit.OK, false, `"id":"note-a b","number":1`, `"result":"note-a b","logs":["made note-a b a b draft"]`)
		f.expectWrites(`POST /notes {"text":"a b"}`, `POST /notes {"text":"see #1","parent":"note-a b","rank":1}`, "DELETE /notes/note-a%20b?why=note-a%20b")
	})
}

func TestHowAPreviewEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			program  string
			code     errcode.Code
			token    bool
			expected string
		}{
			{"return (await read(1)).writes", audit.OK, false, `"result":0`},
			{"await read((await add('a')).id); await remove(1)", audit.OK, true, `"count":2,"complete":true`},
			{"await request.all({path: '/items', query: {status: (await add('a')).id}}); await remove(1)", audit.OK, true, `"count":1,"complete":false,"stopped":"the program needs the real response to a write, to call GET /items"`},
			{"await read((await add('a')).id.toUpperCase())", audit.OK, true, `"count":1`},
			{"await request({path: (await add('a')).url})", audit.OK, true, `"complete":false`},
			{"const a = await add('a'); await Promise.all([remove(1), remove(a.id.toUpperCase()), remove(2)])", audit.OK, true, `"count":2,"complete":false`},
			{"(await add('a')).owner.name", audit.OK, true, `perhaps because of a placeholder response: TypeError`},
			{"await remove((await request({method: 'POST', path: '/notes/1/publish'})).job_id)", audit.OK, true, `"complete":true,"irreversible":2,"writes":[{"request":"POST /notes/1/publish"},{"request":"DELETE /notes/‹1.job_id›"}]`},
			{"await remove((await request({method: 'POST', path: '/notes/1/publish'})).handle)", audit.OK, true, `"complete":false`},
			{"await add((await request({method: 'POST', path: '/notes/1/publish'})).title)", audit.OK, true, `"complete":false`},
			{"await add('b', {rank: Math.round((await add('a')).number / 2)})", audit.OK, true, `"complete":false`},
			{"await add('b', {parent: (await add('a')).id.slice(0, 7)})", audit.OK, true, `"complete":false`},
			{"await read((await add('a')).id.slice(0, 8))", audit.OK, true, `"count":1`},
			{"for (const to of [1, 2, 3]) if (!(await item('POST', '', {to})).ok) throw 1", audit.OK, true, `"count":3,"complete":true`},
			{"for (const to of [1, 2, 3]) if ((await item('POST', '', {to})).error) throw 1", audit.OK, true, `"count":3,"complete":true`},
			{"for (const to of [1, 2, 3]) { const r = await item('POST', '', {to}); if (!r.ok || r.locked) throw 1 }", audit.OK, true, `"count":3,"complete":true`},
			{"if (!(await item('POST', '', {})).locked) await remove(1); await remove(2)", audit.OK, true, `{"request":"DELETE /notes/1","conditional":true}`},
			{"await remove((await item('POST', '', {})).locked ? 1 : 2)", audit.OK, true, `"count":1,"complete":false`},
			{"await remove((await item('POST', '', {})).amount > 5 ? 1 : 2)", audit.OK, true, `"count":1,"complete":false`},
			{"await remove((await item('POST', '', {})).note === 'late' ? 1 : 2)", audit.OK, true, `"count":1,"complete":false`},
			{"await item('PUT', 'i9', await item('POST', '', {}))", audit.OK, true, `"count":1,"complete":false`},
			{"let sum = 0; for (const n of 'ab') sum += (await item('POST', '', {n})).amount; await item('PUT', 'i9', {sum})", audit.OK, true, `"count":2,"complete":false`},
			{"await add('b', {rank: (await add('a')).number + 1})", audit.OK, true, `"count":1,"complete":false`},
			{"for (const {id} of (await add('a')).replies) await remove(id)", audit.OK, true, `"count":2,"complete":false`},
			{"const r = await item('POST', '', {}); return {id: r.id, twice: r.amount * 2, locked: r.locked, n: 1}", audit.OK, true, `"result":{"id":"‹1.id›","twice":"‹unknown›","locked":"‹unknown›","n":1}`},
			{"for (const n of [1, 2]) { const {id} = await item('POST', '', {n}); while ((await item('GET', id)).status !== 'stopped') await sleep(9e5) }", audit.OK, true, `"count":2,"complete":true`},
			{"await remove(1); while ((await read('count')).writes === 0) await sleep(10)", audit.OK, true, `"count":1,"complete":false`},
			{"while ((await read('count')).writes === 0) await remove(1)", audit.OK, true, `"count":1,"complete":false`},
			{"for (let i = 0; i < 9999; i += 100) await add(Array.from({length: 100}, (_, n) => 'ref' + (i + n)).join())", audit.OK, true, `"count":100,"complete":true`},
			{"await remove((await add('a')).id.toUpperCase())", audit.OK, true, `"count":1,"complete":false`},
			{"await remove((await add('a')).replies[0].replies[0].id)", audit.OK, true, "DELETE /notes/‹1.replies.0.replies.0.id›"},
			{"await add('‹1.id›')", audit.OK, true, `"text":"\\u20391.id›"`},
			{"while ((await add('a')).number > 0);", audit.OK, true, `"complete":false`},
			{"for (let i = 0; ; i++) await remove(i)", errcode.TooManyCalls, false, "5000 requests"},
			{"[0, 1, 2].forEach(async i => { await sleep(i * 3600e3); await remove(i) }); return 1", audit.OK, true, `"count":3,"complete":true`},
			{"await remove(1); await add()", errcode.InvalidRequest, false, "required"},
			{"await add('a'); await add('b', {rank: 1e9})", errcode.InvalidRequest, false, "were not sent"},
			{"await add('a'); await add('b', {rank: 1e9}).catch(() => {})", audit.OK, true, `"failed":{"invalid_request":1}`},
			{"[0, 1, 2].forEach(i => setTimeout(() => remove(i), i * 3600e3))", audit.OK, true, `"count":3,"complete":true`},
			{"for (let i = 0; i < 3; i++) { await remove(i); await sleep(3600e3) }", audit.OK, true, `"count":3,"complete":true`},
		} {
			f := newFixture(t)
			f.intercept = func(_ http.ResponseWriter, r *http.Request, _ string) bool {
				if strings.Contains(strings.ToLower(r.URL.Path), "ref") {
					t.Errorf("a placeholder reached the API: %s", r.URL)
				}
				return false
			}
			if a := f.preview(c.program); getCode(a) != c.code || (a.Resume != "") != c.token || !strings.Contains(show(a), c.expected) {
				t.Errorf("%s\ngot %.700s\nwant %s and %s", c.program, show(a), c.code, c.expected)
			}
			f.expectWrites()
		}
	})
}

func TestNothingOutsideAPlanIsSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const start = "const a = await add('a'), real = a.id === 'note-a'; "
		for _, program := range []string{
			"await remove(real ? 2 : 1)",
			"await remove(1, real ? 'x' : 'y')",
			"await remove(1, real ? 'x' : undefined)",
			"await add('b', real ? {rank: 1} : {})",
			"await add('b', {rank: real ? 1 : 2})",
			"await add(real ? a.text : a.id)",
			"await (real ? remove(1) : add('b'))",
			"if (real) await remove(1)",
			"await request({method: 'DELETE', path: '/notes/1', headers: {'If-Match': real ? 'a' : 'b'}})",
			"await Promise.all((real ? [2, 1] : [1, 2]).map(id => remove(id)))",
		} {
			f := newFixture(t)
			changed := f.expect(f.resume(f.preview(start+program)), errcode.PlanChanged, true, `"plan":{`)
			f.expectWrites(`POST /notes {"text":"a"}`)
			f.expect(f.resume(changed), audit.OK, false)
			if len(f.getWrites()) != 1+changed.Plan.Count {
				t.Errorf("%s sent %q", program, f.getWrites())
			}
		}
	})
}

func TestARealValueCannotChangeTheShapeOfAPlannedWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.expect(f.resume(f.preview("await remove((await add('a?why=all')).id)")), errcode.PlanChanged, true)
		f.expectWrites(`POST /notes {"text":"a?why=all"}`)
	})
}

func TestAPreviewThatPausesMakesOnePlan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=3")
		first := f.expect(f.preview("for (let i = 0; i < 12; i++) { await read(i); await remove((await add('n' + i)).id) } return 'done'"), errcode.TooManyCalls, true)
		planned := f.expect(f.finish(first), audit.OK, true, `"count":24`, `{"request":"DELETE /notes/{id}","count":12,"examples":[{"request":"DELETE /notes/‹1.id›"}`)
		f.expectWrites()
		f.expect(f.finish(planned), audit.OK, false, `"result":"done"`)
		if len(f.getWrites()) != 24 {
			t.Errorf("sent %q", f.getWrites())
		}
	})
}

func TestAPlanStaysShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		if text := show(f.expect(f.preview("for (let i = 0; i < 2500; i++) await Promise.all([add('x'.repeat(2000)), remove(i)])"), audit.OK, true, `"count":5000`)); len(text) > maxPlanBytes+200 {
			t.Errorf("%d bytes", len(text))
		}
	})
}

func TestApproval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "RUN_TIMEOUT=4s")
		waiting := f.expect(f.run("const a = await add('a'); await request({method: 'POST', path: '/notes/' + a.id + '/publish'}); await remove((await add('b')).id); return 'done'"),
			errcode.ApprovalRequired, true, `"count":3`, `"approve":"https://codemode.example/approvals/`, `"writes":[{"request":"POST /notes","status":201`)
		id, service := getPlanID(waiting), f.newInstance().approvals
		list := func(c *access.Caller, isDecided bool) []*approval.Record {
			return must(service.List(t.Context(), c, isDecided, "")).Approvals
		}

		outsider := *approver
		outsider.Workspace = "other"
		if _, err := service.Decide(t.Context(), &outsider, id, approval.Approved, ""); !errors.Is(err, approval.ErrNotFound) || len(list(&outsider, false)) != 0 {
			t.Errorf("another workspace's approver got %v", err)
		}
		if list := list(approver, false); len(list) != 1 || list[0].ID != id || list[0].Subject != "agent" || list[0].Sent != 1 || len(list[0].Operations) != 3 {
			t.Errorf("the list is %+v", list)
		}
		if a := f.view(waiting); len(a.Writes) != 3 || a.Writes[1].Body != `{"text":"b"}` || a.Writes[2].Path != "/notes/‹2.id›" || !strings.Contains(a.Program, "publish") {
			t.Errorf("the plan is %+v", a)
		}
		if again := f.expect(f.resume(waiting), errcode.ApprovalRequired, true, `"plan":{`, waiting.Approve); again.Resume != waiting.Resume {
			t.Error("the token changed")
		}
		f.expectWrites(`POST /notes {"text":"a"}`)

		resumed := make(chan *Answer)
		go func() { resumed <- f.call(Arguments{Resume: waiting.Resume}) }()
		f.decide(waiting, approval.Approved, "")
		<-resumed
		f.expect(f.finish(waiting), audit.OK, false, `"result":"done"`)
		if _, err := service.Decide(t.Context(), approver, id, approval.Denied, ""); !errors.Is(err, approval.ErrDecided) || len(list(approver, false)) != 0 || len(list(approver, true)) != 1 || len(f.getWrites()) != 4 {
			t.Errorf("a second decision gave %v, after %q", err, f.getWrites())
		}
		for _, line := range []string{`"msg":"plan"`, `"paused":true`, `"msg":"decision","credential":"key:p","subject":"approver"`} {
			if !strings.Contains(f.log.String(), line) {
				t.Errorf("no line has %s", line)
			}
		}
	})
}

func TestAnApprovalCoversItsOwnPlanAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.caller.Approval = true
		waiting := f.run("await remove((await add('a')).id === 'note-a' ? 'real' : 'shown')")
		f.decide(waiting, approval.Approved, "")
		changed := f.expect(f.resume(waiting), errcode.PlanChanged, true, "DELETE /notes/real", `"approve"`)
		f.decide(changed, approval.Denied, "not that one")
		f.expect(f.resume(changed), errcode.ApprovalDenied, false, "not that one", `"id":"note-a"`)
		f.expectWrites(`POST /notes {"text":"a"}`)
	})
}

func TestAReferenceFollowsTheRealValueHoweverTheAPISpellsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.intercept = func(out http.ResponseWriter, _ *http.Request, _ string) bool {
			return must(fmt.Fprint(out, `{"id":null,"number":10.0}`)) > 0
		}
		f.expect(f.resume(f.preview("const a = await add('a'); await add('#' + a.number, {rank: a.number, parent: a.id})")), audit.OK, false)
		f.expectWrites(`POST /notes {"text":"a"}`, `POST /notes {"text":"#10","rank":10,"parent":null}`)
	})
}

func TestADuplicateOfARunThatWaitsLearnsWhereToApprove(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.caller.Approval = true
		waiting := f.run("await remove(1)")
		f.expect(f.run("await remove(1)"), errcode.DuplicateRun, true, waiting.Approve, waiting.Resume)
	})
}

func TestAPlanThatCouldNotBeFinishedIsNotOffered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=5", "MAX_STEPS=2")
		f.expect(f.finish(f.preview("for (let i = 0; i < 8; i++) { await remove(i); await read(i) }")), errcode.TooManyCalls, false, "would take 16 requests", "10 left")
		f.expectWrites()
	})
}
