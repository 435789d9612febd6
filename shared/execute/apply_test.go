package execute

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/plan"
)

// testWithItems runs test in a bubble, with the items i0 to i(itemCount-1).
func testWithItems(t *testing.T, itemCount int, settings []string, test func(*testing.T, *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, settings...)
		f.items.fill(itemCount)
		test(t, f)
	})
}

const forEachItem = "const items = await item('GET'); for (const it of items) "

func TestAPlanShowsNamesAndChanges(t *testing.T) {
	testWithItems(t, 240, nil, func(t *testing.T, f *fixture) {
		f.expect(f.preview("await item('PATCH', 'i1', {status: 'stopped', amount: 1}); await item('PATCH', 'i1', {status: 'draft'}); await item('DELETE', 'i0'); await item('DELETE', 'x'); return 4"), audit.OK, true,
			`"irreversible":2`, `{"request":"PATCH /items/i1","name":"Item 1","changes":{"status":{"from":"active","to":"stopped"}}`, `"changes":{"status":{"from":"stopped","to":"draft"}}`,
			`{"request":"DELETE /items/i0","name":"Item 0"},{"request":"DELETE /items/x","unknown":"the target does not exist (404)"}],"result":4}`)
		if f.readCount != 3 {
			t.Errorf("three targets took %d reads", f.readCount)
		}
		planned := f.expect(f.preview(forEachItem+"await item('PATCH', it.id, it.id === 'i181' ? {note: 'a', status: 'stopped'} : {note: 'a'})"), audit.OK, true,
			`"count":239,"fields":["note"]`, `"names":["Item 0","Item 1",`, `{"request":"PATCH /items/i181","name":"Item 181"`, `"requests":1`)
		if size := len(show(planned)); size > 8000 {
			t.Errorf("the answer has %d bytes", size)
		}
	})
}

func TestSnapshotsHaveALimit(t *testing.T) {
	for limit, wantReads := range map[string]int{"0": 0, "2": 4} {
		testWithItems(t, 3, []string{"MAX_SNAPSHOTS=" + limit}, func(t *testing.T, f *fixture) {
			planned := f.expect(f.preview("for (const i of [0, 1, 2]) await item('PATCH', 'i' + i, {note: 'a'})"), audit.OK, true, "CODEMODE_MAX_SNAPSHOTS")
			f.expect(f.resume(planned), audit.OK, false)
			if f.readCount != wantReads || len(f.getWrites()) != 3 {
				t.Errorf("with a limit of %s: %d reads and %q", limit, f.readCount, f.getWrites())
			}
		})
	}
}

func TestSnapshotsContinueAfterTheRateLimit(t *testing.T) {
	testWithItems(t, 25, nil, func(t *testing.T, f *fixture) {
		f.caller.RequestsPerMinute = 10
		planned := f.finish(f.expect(f.preview(forEachItem+"await item('DELETE', it.id)"), errcode.RateLimited, true))
		f.expect(planned, audit.OK, true, `"count":25`, `"Item 24"`)
		f.expect(f.finish(planned), audit.OK, false)
		if f.readCount != 2*26 || len(f.items.records) != 0 {
			t.Errorf("%d reads left %s", f.readCount, f.items)
		}
	})
}

func TestRefresh(t *testing.T) {
	for name, c := range map[string]struct {
		program, id, field string
		value              any
		difference         string // "" if the plan is applied
		writeCount         int
	}{
		"a record that no longer qualifies is dropped": {forEachItem + "if (it.status === 'active') await item('DELETE', it.id)", "i1", "status", "draft", "", 2},
		"but not from a plan of two operations": {forEachItem + "if (it.status === 'active') { await add(it.id); await item('DELETE', it.id) }", "i1", "status", "draft",
			"DELETE /items/i1 (Item 1): the program no longer makes this write", 0},
		"a record that has come to qualify":        {forEachItem + "if (it.amount < 1) await item('DELETE', it.id)", "i2", "amount", 0, "DELETE /items/i2 (Item 2): this write was not in the plan", 0},
		"a body with what was read":                {forEachItem + "await item('PUT', it.id, {...it, note: 'a'})", "i2", "name", "Edited", `in the body, name was \"Item 2\" and is now \"Edited\"`, 0},
		"an old value that the program never read": {"await item('PATCH', 'i1', {amount: 5})", "i1", "amount", 99, "amount was 1 and is now 99", 0},
		"a field that was not to change":           {"await item('PATCH', 'i1', {amount: 1, note: 'a'})", "i1", "amount", 99, "amount was 1 and is now 99", 0},
		"a field that no write touches":            {forEachItem + "await item('PATCH', it.id, {note: 'a'})", "i1", "views", 99, "", 3},
		"any field of a record to delete":          {"await item('DELETE', 'i1')", "i1", "admin", true, "admin was absent and is now true", 0},
		"the result of a write by filter": {"const {length} = await request({path: '/items?status=stopped'}); await request({method: 'DELETE', path: '/items?status=stopped'}); return length",
			"i1", "status", "stopped", "result was 0 and is now 1", 0},
	} {
		t.Run(name, func(t *testing.T) {
			testWithItems(t, 3, nil, func(t *testing.T, f *fixture) {
				planned := f.preview(c.program)
				f.items.records[c.id][c.field] = c.value
				answer := f.resume(planned)
				if len(f.getWrites()) != c.writeCount {
					t.Errorf("sent %q: %s", f.getWrites(), show(answer))
				}
				if c.difference != "" {
					answer = f.resume(f.expect(answer, errcode.PlanChanged, true, c.difference))
				}
				f.expect(answer, audit.OK, false)
			})
		})
	}
}

func TestADivisiblePlanTakesItsRecordsInAnyOrder(t *testing.T) {
	testWithItems(t, 3, nil, func(t *testing.T, f *fixture) {
		planned := f.preview("for (const it of (await item('GET')).sort((a, b) => a.amount - b.amount)) await item('PATCH', it.id, {note: 'a'})")
		f.items.records["i0"]["amount"] = 9
		f.expect(f.resume(planned), audit.OK, false, `"writes":[{"request":"PATCH /items/i1"`, "PATCH /items/i0")
	})
}

func TestAnIncompletePlanStillChecksAWriteByFilter(t *testing.T) {
	testWithItems(t, 3, nil, func(t *testing.T, f *fixture) {
		const program = `const {length} = await request({path: '/items?status=stopped'}); await request({method: 'DELETE', path: '/items?status=stopped'});
			await remove((await item('POST', '', {})).amount > 5 ? 1 : 2); return length`
		planned := f.expect(f.preview(program), audit.OK, true, `"complete":false`)
		f.items.records["i1"]["status"] = "stopped"
		changed := f.expect(f.resume(planned), errcode.PlanChanged, true, "result was 0 and is now 1")
		f.expectWrites()
		f.resume(changed)
		if f.items.records["i1"] != nil {
			t.Errorf("the second plan left %s", f.items)
		}
	})
}

func TestAFieldThatChangesByItselfStopsNoDeletion(t *testing.T) {
	testWithItems(t, 0, nil, func(t *testing.T, f *fixture) {
		f.intercept = func(w http.ResponseWriter, r *http.Request, _ string) bool {
			seen := time.Now().Truncate(time.Minute).UTC().Format(time.RFC3339)
			return r.Method == http.MethodGet && must(fmt.Fprintf(w, `{"age":%d,"last_seen":%q}`, time.Now().UnixMicro(), seen)) > 0
		}
		planned := f.preview("await remove(1)")
		time.Sleep(time.Hour)
		f.expect(f.resume(planned), audit.OK, false, "DELETE /notes/1")
	})
}

func TestAnAPIOutageDuringTheRefreshKeepsThePlan(t *testing.T) {
	testWithItems(t, 2, nil, func(t *testing.T, f *fixture) {
		planned := f.preview(forEachItem + "await item('DELETE', it.id)")
		f.intercept = func(w http.ResponseWriter, _ *http.Request, _ string) bool {
			w.WriteHeader(http.StatusBadGateway)
			return true
		}
		f.expect(f.resume(planned), errcode.Unavailable, true, planned.Resume)
		f.intercept = nil
		f.expect(f.resume(planned), audit.OK, false, "DELETE /items/i1")
	})
}

func TestALaterStepReadsOldSnapshotsAgain(t *testing.T) {
	testWithItems(t, 6, []string{"MAX_REQUESTS=2"}, func(t *testing.T, f *fixture) {
		paused := f.resume(f.preview(forEachItem + "await item('PATCH', it.id, {note: 'a'})"))
		time.Sleep(6 * time.Minute)
		f.items.records["i5"]["note"] = "theirs"
		changed := f.expect(f.finish(paused), errcode.PlanChanged, true, `"count":2`, `note was \"\" and is now \"theirs\"`)
		if f.items.records["i5"]["note"] != "theirs" || len(f.getWrites()) != 4 {
			t.Errorf("sent %q", f.getWrites())
		}
		f.expect(f.finish(changed), audit.OK, false)
	})
}

// failEach makes the API answer the first writes to the paths with a status.
func (f *fixture) failEach(status int, paths ...string) {
	f.intercept = func(w http.ResponseWriter, r *http.Request, _ string) bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		index := slices.Index(paths, r.URL.Path)
		if r.Method == http.MethodGet || index < 0 {
			return false
		}
		paths = slices.Delete(paths, index, index+1)
		w.WriteHeader(status)
		return true
	}
}

// complete approves and resumes until the run ends, and returns its plans' answers too.
func (f *fixture) complete(a *Answer) (last *Answer, plans []*Answer) {
	for a.Resume != "" {
		plans = append(plans, a)
		if a.Approve != "" {
			f.decide(a, approval.Approved, "")
		}
		a = f.finish(a)
	}
	return a, plans
}

func TestFailuresCostOneMoreApprovalAtMost(t *testing.T) {
	const retry = "const retry = send => send().catch(send); "
	for _, c := range []struct {
		program                       string
		status, planCount, writeCount int
	}{
		{forEachItem + "await item('DELETE', it.id).catch(() => {})", 409, 1, 6},
		{forEachItem + "try { await item('PATCH', it.id, {note: 'a'}); await add(it.id) } catch {}", 409, 2, 10},
		{retry + forEachItem + "{ await retry(() => item('PATCH', it.id, {note: 'a'})); await add(it.id) }", 429, 1, 14},
		{retry + forEachItem + "{ await retry(() => item('DELETE', it.id)); await add(it.id) }", 500, 1, 14},
		// A PATCH that got a 5xx may have been applied, so its retry is another write.
		{retry + forEachItem + "await retry(() => item('PATCH', it.id, {note: 'a'}))", 500, 3, 8},
		{"const queue = await item('GET'); await Promise.all([1, 2, 3].map(async () => { for (let it; it = queue.pop();) await item('DELETE', it.id).catch(() => queue.unshift(it)) }))", 409, 1, 8},
	} {
		testWithItems(t, 6, nil, func(t *testing.T, f *fixture) {
			f.caller.Approval = true
			f.failEach(c.status, "/items/i1", "/items/i4")
			last, plans := f.complete(f.run(c.program))
			if last.Error != nil || len(plans) != c.planCount || len(f.getWrites()) != c.writeCount {
				t.Errorf("%s took %d plans and %d writes: %s", c.program, len(plans), len(f.getWrites()), show(last))
			}
		})
	}
}

func TestTheApproverLearnsTheOutcome(t *testing.T) {
	testWithItems(t, 3, nil, func(t *testing.T, f *fixture) {
		describe := func(a *Answer) string {
			view := f.view(a)
			outcomes := []string{string(view.Outcome)}
			for _, write := range view.Writes {
				outcomes = append(outcomes, strings.TrimSuffix(fmt.Sprint(write.Outcome, " ", write.Status), " 0"))
			}
			return strings.Join(outcomes, ", ")
		}
		f.caller.Approval = true
		f.failEach(http.StatusConflict, "/items/i1")
		stale := f.run("await item('PATCH', 'i0', {note: 'a'}); await item('DELETE', 'i1').catch(() => {}); await item('DELETE', 'i2')")
		if got := describe(stale); got != "pending, not_sent, not_sent, not_sent" {
			t.Errorf("before the decision: %s", got)
		}
		f.items.records["i0"]["note"] = "theirs"
		_, plans := f.complete(stale)
		var got []string
		for _, planned := range plans {
			got = append(got, describe(planned))
		}
		if want := []string{"superseded, not_sent, not_sent, not_sent", "failed, succeeded 200, failed 409, not_sent", "completed, succeeded 200"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if second, third := f.view(plans[1]), f.view(plans[2]); second.NextPlan != third.ID || third.PreviousPlan != second.ID || !third.Divisible || third.Failures[0].Status != http.StatusConflict {
			t.Errorf("the last plan is %+v", third)
		}
	})
}

func TestThePlanOfAnInstanceThatDiedHasUnknownWrites(t *testing.T) {
	testWithItems(t, 2, nil, func(t *testing.T, f *fixture) {
		f.caller.Approval = true
		planned, crashing := f.run(forEachItem+"await item('DELETE', it.id)"), f.newInstance()
		f.decide(planned, approval.Approved, "")
		crashing.faults.chooseFault = func(string) fault {
			crashing.faults.isDead.Store(len(f.getWrites()) > 0)
			return healthy
		}
		crashing.call(t.Context(), f.caller, Arguments{Resume: planned.Resume})
		time.Sleep(time.Minute)
		if view := f.view(planned); view.Outcome != plan.Aborted || view.Writes[0].Outcome != plan.Unknown {
			t.Errorf("the plan is %+v", view)
		}
	})
}

func TestAPlanWaitsForItsTTL(t *testing.T) {
	testWithItems(t, 1, []string{"PLAN_TTL=48h"}, func(t *testing.T, f *fixture) {
		f.caller.Approval = true
		planned := f.run("await item('DELETE', 'i0')")
		time.Sleep(47 * time.Hour)
		f.expect(f.resume(planned), errcode.ApprovalRequired, true)
		time.Sleep(2 * time.Hour)
		f.expect(f.resume(planned), errcode.InvalidResume, false)
		if status := f.view(planned).Status; status != approval.Expired {
			t.Errorf("the plan is %s", status)
		}
	})
}

func TestUndo(t *testing.T) {
	testWithItems(t, 4, []string{"MAX_REQUESTS=3"}, func(t *testing.T, f *fixture) {
		f.caller.Approval = true
		applied, _ := f.complete(f.run(`for (const id of ['i0', 'i1']) await item('PATCH', id, {note: 'ours'}); await item('PATCH', 'i0', {note: 'again'});
			await item('PUT', 'i2', {name: 'Replaced'}); await item('DELETE', 'i3'); await item('PUT', 'new', {name: 'Put'});
			await item('PATCH', (await item('POST', '', {name: 'Posted'})).id, {name: 'Renamed'})`))
		f.items.records["i1"]["note"], f.items.records["i0"]["name"] = "theirs", "Theirs"
		writeCount := len(f.getWrites())

		planned := f.expect(f.call(Arguments{Undo: applied.Undo}), audit.OK, true, `"count":5`, `"approve"`,
			`{"request":"DELETE /items/i3 (Item 3)","reason":"a deletion cannot be reversed"}`, `it has changed since: note was \"ours\" and is now \"theirs\"`)
		if len(f.getWrites()) != writeCount {
			t.Errorf("the preview of the undo sent %q", f.getWrites()[writeCount:])
		}
		// A change after that preview is kept too.
		f.items.records["c1"]["note"] = "Theirs"
		undone, plans := f.complete(planned)
		f.expect(undone, audit.OK, false, `"result":{"reversed":4,"skipped":3,"failed":0}`)
		const want = `{"c1":{"id":"c1","name":"Renamed","note":"Theirs","status":"active"},` +
			`"i0":{"amount":0,"id":"i0","name":"Theirs","note":"","status":"active"},"i1":{"amount":1,"id":"i1","name":"Item 1","note":"theirs","status":"active"},` +
			`"i2":{"amount":2,"id":"i2","name":"Item 2","note":"","status":"active"}}`
		if got := f.items.String(); got != want || len(plans) != 2 {
			t.Errorf("after %d plans the items are\n%s, want\n%s", len(plans), got, want)
		}
		f.expect(f.call(Arguments{Undo: applied.Undo}), audit.OK, false, `"plan":{"count":0`, "it already has its old values")
	})
}

func TestAnUndoTokenIsItsOwnersAlone(t *testing.T) {
	testWithItems(t, 1, nil, func(t *testing.T, f *fixture) {
		if direct := f.run("await item('PATCH', 'i0', {note: 'direct'})"); direct.Undo != "" {
			t.Errorf("a run without a plan has an undo token: %s", show(direct))
		}
		token := f.resume(f.preview("await item('PATCH', 'i0', {note: 'a'})")).Undo
		owner := f.caller
		f.caller.Credential = "key:b"
		refusal := show(f.expect(f.call(Arguments{Undo: token}), errcode.InvalidUndo, false))
		f.caller = owner
		f.expect(f.call(Arguments{Undo: token}), audit.OK, true, `"to":"direct"`)
		time.Sleep(9 * 24 * time.Hour)
		for _, other := range []string{token, "../runs/x", strings.Repeat("a", 20)} {
			if got := show(f.call(Arguments{Undo: other})); got != refusal {
				t.Errorf("%s gave %s", other, got)
			}
		}
	})
}
