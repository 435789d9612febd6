package execute

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/execute/store"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/storage"
)

const removeFive = `for (let i = 0; i < 5; i++) { console.log('at', i); await remove(i).catch(() => {}) } return 'done'`

func TestAStepHasItsOwnRequestsAndLogsAndTheRunsWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=3")
		first := f.expect(f.run("await read('locked').catch(() => {}); "+removeFive), errcode.TooManyCalls, true, `"requests":3,"failed":{"api_error":1}`, `"logs":["at 0","at 1","at 2"]`)
		if !strings.HasPrefix(first.Error.Message, "call execute({resume: '"+first.Resume+"'})") {
			t.Errorf("the message is %q", first.Error.Message)
		}
		last := f.expect(f.resume(first), audit.OK, false, `{"requests":3,"failed":{"api_error":1},"writes":[{"request":"DELETE /notes/0"`, `"result":"done","logs":["at 3","at 4"]}`)
		if len(last.Writes) != 5 || show(f.resume(first)) != show(last) || len(f.getWrites()) != 5 {
			t.Errorf("%d listed, and %q sent", len(last.Writes), f.getWrites())
		}
	})
}

func TestTheLimitsOfAWholeRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for setting, expected := range map[string]string{"MAX_STEPS=2": "2 steps", "MAX_RUN_REQUESTS=4": "4 requests", "MAX_STORED_BYTES=1000": "1000 bytes"} {
			f := newFixture(t, "MAX_REQUESTS=2", setting)
			if last := f.expect(f.finish(f.run(removeFive)), errcode.TooManyCalls, false, expected); len(last.Writes) != 4 || len(f.getWrites()) != 4 {
				t.Errorf("%s: %s", setting, show(last))
			}
		}
	})
}

func TestTooManyCallsAtOnceSendNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.expect(f.run("await Promise.allSettled(Array.from({length: 5001}, (_, i) => remove(i)))"), errcode.TooManyCalls, false, "5000 requests")
		f.expectWrites()
	})
}

func TestWithResumingOffALimitCanBeCaughtAndShows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=2", "MAX_STEPS=1")
		f.expect(f.run(removeFive), audit.OK, false, `"failed":{"too_many_calls":3}`, `"result":"done"`)
		f.expect(f.preview("await remove(9)"), audit.OK, false, `"count":1`, "resuming is turned off")
		f.expect(f.run("await request({method: 'POST', path: '/notes/1/publish'})"), errcode.ApprovalRequired, false)
		f.expect(f.run("await sleep(60000)"), errcode.Timeout, false, "due after the time limit")
		f.expectWrites("DELETE /notes/0", "DELETE /notes/1")
	})
}

func TestQueuedRequestsThatWereNotSentAreTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_CONCURRENT_REQUESTS=1")
		f.expect(f.run("await Promise.all(['locked', 1, 2].map(id => remove(id)))"), errcode.APIError, false, "2 queued requests were not sent")
		f.expectWrites("DELETE /notes/locked")
	})
}

func TestALongTimerPausesAndWaitingIsNoStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "RUN_TIMEOUT=2s", "MAX_STEPS=2")
		first := f.expect(f.run("const start = Date.now(); await sleep(5000); return Date.now() - start >= 5000"), errcode.Timeout, true, "timer")
		if again := f.expect(f.resume(first), errcode.Timeout, true); again.Resume != first.Resume {
			t.Error("a step that only waited gave a new token")
		}
		f.expect(f.finish(first), audit.OK, false, `"result":true`)
	})
}

func TestAPauseFiresNoTimerThatGuardsARequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=1")
		first := f.run("await remove(1); let timer; const late = new Promise(r => timer = setTimeout(r, 3000, 'late')); return Promise.race([remove(2), late]).finally(() => clearTimeout(timer))")
		time.Sleep(3100 * time.Millisecond)
		f.expect(f.resume(first), audit.OK, false, `"result":null`)
	})
}

func TestAWriteWithNoAnswerIsUnknownAndRejectsOnResuming(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "RUN_TIMEOUT=3s")
		first := f.expect(f.run("return remove('hang').catch(e => e.message)"), errcode.Timeout, true, `"status":"unknown"`)
		f.expect(f.resume(first), audit.OK, false, "it may have taken effect")
		f.expectWrites("DELETE /notes/hang")
	})
}

func TestNoWriteStartsInTheLastQuarter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "RUN_TIMEOUT=4s")
		first := f.expect(f.run("await sleep(3100); await remove(1)"), errcode.Timeout, true)
		f.expectWrites()
		f.expect(f.finish(first), audit.OK, false)
		f.expectWrites("DELETE /notes/1")
	})
}

func TestTheRateLimitPausesAndARefusedCallKeepsItsToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.caller.RequestsPerMinute, f.caller.RunsPerMinute = 2, 1
		first := f.expect(f.run(removeFive), errcode.RateLimited, true, `"retryAfter"`)
		if refused := f.expect(f.resume(first), errcode.RateLimited, true, "1 runs"); refused.Resume != first.Resume {
			t.Error("the token changed")
		}
		f.caller.RequestsPerMinute, f.caller.RunsPerMinute = 5, 2
		f.expect(f.resume(first), audit.OK, false)
		if len(f.getWrites()) != 5 {
			t.Errorf("sent %q", f.getWrites())
		}
	})
}

func TestATokenIsItsOwnersAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=2")
		first, owner := f.run(removeFive), f.caller
		for code, changes := range map[errcode.Code][]func(*access.Caller){
			errcode.InvalidResume:     {func(c *access.Caller) { c.Credential = "key:b" }, func(c *access.Caller) { c.Workspace = "other" }, func(c *access.Caller) { c.ReadOnly = true }},
			errcode.InsufficientScope: {func(c *access.Caller) { c.Scopes = []string{"write"} }},
		} {
			for _, change := range changes {
				change(&f.caller)
				if a := f.expect(f.resume(first), code, false); a.Writes != nil {
					t.Errorf("it shows %s", show(a))
				}
				f.caller = owner
			}
		}
		for _, token := range []string{storage.NewID(), "x", "#", strings.Repeat("a", 1e5)} {
			f.expect(f.call(Arguments{Resume: token}), errcode.InvalidResume, false)
		}
		time.Sleep(store.TokenLifetime + time.Second)
		f.expect(f.resume(first), errcode.InvalidResume, false)
		f.expectWrites("DELETE /notes/0", "DELETE /notes/1")
	})
}

func TestARunThatCannotBeReplayedListsItsWritesAndSendsNothing(t *testing.T) {
	for message, damage := range map[string]func(ctx context.Context, bucket storage.Bucket, name string) error{
		"journal is damaged": func(ctx context.Context, bucket storage.Bucket, name string) error {
			return bucket.Put(ctx, name, []byte("noise"))
		},
		"is damaged": func(ctx context.Context, bucket storage.Bucket, name string) error { return bucket.Delete(ctx, name) },
		"did not replay": func(ctx context.Context, bucket storage.Bucket, name string) error {
			part := must(storage.Load[journal.Part](ctx, bucket, name))
			part.Start.Code = strings.Replace(part.Start.Code, "remove(i)", "remove(i + 1)", 1)
			return storage.Save(ctx, bucket, name, part)
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, "MAX_REQUESTS=2")
			first := f.run(removeFive)
			second := f.resume(first)
			if err := damage(t.Context(), f.store.Bucket, store.PartObjectName(first.Resume)); err != nil {
				t.Fatal(err)
			}
			if a := f.expect(f.resume(second), errcode.RunLost, false, message); len(a.Writes) != 4 || len(f.getWrites()) != 4 {
				t.Errorf("%s, after %q", show(a), f.getWrites())
			}
			f.expect(f.resume(second), errcode.RunLost, false, message)
			f.expect(f.run(removeFive), errcode.DuplicateRun, false)
		})
	}
}

func TestALostRunListsEveryWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=2000")
		first := f.run("await Promise.all(Array.from({length: 2001}, (_, i) => remove(crypto.randomUUID(), 'old')))")
		_ = f.store.Bucket.Delete(t.Context(), store.PartObjectName(first.Resume))
		if a := f.expect(f.resume(first), errcode.RunLost, false, "must skip the writes"); len(a.Writes[0].Each) != 2000 || a.Truncated.Writes != "" {
			t.Errorf("it lists %d writes, with %+v", len(a.Writes[0].Each), a.Truncated)
		}
	})
}

func TestAnInstanceThatDiesEndsItsRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=2")
		first, crashing := f.run(removeFive), f.newInstance()
		crashing.faults.chooseFault = func(string) fault {
			crashing.faults.isDead.Store(len(f.getWrites()) == 4)
			return healthy
		}
		crashing.call(t.Context(), f.caller, Arguments{Resume: first.Resume})
		if a := f.expect(f.finish(first), errcode.RunLost, false, "there may be more writes", "read the API"); len(a.Writes) != 2 || len(f.getWrites()) != 4 {
			t.Errorf("%s, after %q", show(a), f.getWrites())
		}
	})
}

// withFault returns an instance on which the operations with a prefix have a fault.
func (f *fixture) withFault(prefix string, injected fault) *instance {
	i := f.newInstance()
	i.faults.chooseFault = func(operation string) fault {
		if strings.HasPrefix(operation, prefix) {
			return injected
		}
		return healthy
	}
	return i
}

func TestWithoutTheBucket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=2")
		f.expect(f.withFault("put", unreachable).call(t.Context(), f.caller, Arguments{Code: removeFive}), errcode.Unavailable, false, "could not be stored", "DELETE /notes/1")

		first := f.run(removeFive + " // another")
		f.expect(f.withFault("load", unreachable).call(t.Context(), f.caller, Arguments{Resume: first.Resume}), errcode.Unavailable, true, "nothing was sent")
		if len(f.getWrites()) != 4 {
			t.Errorf("sent %q", f.getWrites())
		}
		f.expect(f.finish(first), audit.OK, false)
	})
}

func TestNoStoreFaultEndsAnApprovedPlan(t *testing.T) {
	for _, operation := range []string{"get run", "update run", "update duplicate", "get approval", "update approval", "load runs", "load plans", "update rate", "put", "update"} {
		for _, injected := range []fault{unreachable, acknowledgementLost} {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				f.caller.Approval = true
				answer := f.preview("await remove(1); await remove(2); return 'done'")
				f.decide(answer, approval.Approved, "")
				for i := 0; i < 3 && answer.Resume != ""; i++ {
					answer = f.withFault(operation, injected).call(t.Context(), f.caller, Arguments{Resume: answer.Resume})
				}
				if answer.Resume != "" {
					answer = f.finish(answer)
				}
				f.expect(answer, audit.OK, false, `"result":"done"`)
				f.expectWrites("DELETE /notes/1", "DELETE /notes/2")
			})
		}
	}
}

func TestAClaimThatTheTableCouldNotReleaseLosesNoRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=2")
		first := f.run(removeFive)
		faulty, updateCount := f.newInstance(), 0
		faulty.faults.chooseFault = func(operation string) fault {
			if !strings.HasPrefix(operation, "update run") {
				return healthy
			}
			updateCount++
			if updateCount == 1 { // the claim
				return acknowledgementLost
			}
			return unreachable
		}
		f.expect(faulty.call(t.Context(), f.caller, Arguments{Resume: first.Resume}), errcode.Unavailable, true, first.Resume+".")
		f.expect(f.finish(first), audit.OK, false)
		if len(f.getWrites()) != 5 {
			t.Errorf("sent %q", f.getWrites())
		}
	})
}

func TestADeploymentEndsNoRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=2")
		const program = "for (let i = 0; i < 3; i++) { const {id} = await add('n' + i); await read(i); await remove(id) } return 'done'"
		paused, previewing, planned := f.run(program), f.preview(program+" // paused"), f.finish(f.preview(program+" // planned"))
		f.index = laterIndex
		for _, answer := range []*Answer{paused, f.finish(previewing), planned} {
			f.expect(f.finish(answer), audit.OK, false, `"result":"done"`)
		}
		if len(f.getWrites()) != 18 {
			t.Errorf("sent %q", f.getWrites())
		}

		planned, paused = f.preview("await add('a'); await remove(1).catch(() => {})"), f.run(removeFive)
		f.index = restrictedIndex
		f.expect(f.resume(planned), errcode.RunLost, false, "now refuses a call")
		f.expect(f.resume(paused), errcode.RunLost, false, "now refuses a call", "DELETE /notes/1")
		if len(f.getWrites()) != 20 {
			t.Errorf("sent %q", f.getWrites())
		}
	})
}

func TestARunKeepsItsConcurrencyAcrossADeployment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=10")
		paused := f.run("return (await Promise.all(Array.from({length: 25}, (_, i) => remove(i)))).length")
		f.settings.MaxConcurrentRequests = 2
		f.expect(f.finish(paused), audit.OK, false, `"result":25`)
	})
}

func TestAnInstanceReadsEachPartOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=1")
		i, loadCount := f.newInstance(), atomic.Int64{}
		i.faults.chooseFault = func(operation string) fault {
			if strings.HasPrefix(operation, "load") {
				loadCount.Add(1)
			}
			return healthy
		}
		a := i.call(t.Context(), f.caller, Arguments{Code: removeFive, Preview: true})
		for a.Resume != "" {
			a = i.call(t.Context(), f.caller, Arguments{Resume: a.Resume})
		}
		f.expect(a, audit.OK, false, `"done"`)
		if loadCount.Load() != 6 {
			t.Errorf("five parts and a plan took %d reads", loadCount.Load())
		}
	})
}

func TestAWriteStartsOnlyIfItCanFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, latency := range []time.Duration{7 * time.Second, 10500 * time.Millisecond, 26 * time.Second} {
			f := newFixture(t)
			f.intercept = func(_ http.ResponseWriter, r *http.Request, _ string) bool {
				if r.Method != http.MethodGet {
					time.Sleep(latency)
				}
				return false
			}
			f.expect(f.finish(f.run(removeFive+" // direct")), audit.OK, false, `"done"`)
			f.caller.Approval = true
			planned := f.run(removeFive)
			if latency < 10*time.Second { // the approval comes late in a step
				time.AfterFunc(20*time.Second, func() { f.decide(planned, approval.Approved, "") })
			} else {
				f.decide(planned, approval.Approved, "")
			}
			if text := show(f.finish(planned)); strings.Contains(text, "unknown") || len(f.getWrites()) != 10 {
				t.Errorf("with writes of %s: %s", latency, text)
			}
		}
	})
}

func TestAWaitForApprovalDoesNotMoveTheProgramsClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.caller.Approval = true
		planned := f.run("const start = Date.now(), a = await add('a'); if (a.id.startsWith('note')) for (const i of [1, 2, 3]) await sleep(100); return Date.now() - start")
		time.Sleep(48 * time.Hour)
		f.decide(planned, approval.Approved, "")
		if elapsed := must(strconv.Atoi(string(f.expect(f.resume(planned), audit.OK, false).Result))); elapsed < 300 || elapsed > 400 {
			t.Errorf("the program saw %d ms pass", elapsed)
		}
	})
}

func TestWritesOnLateTimersAreMadeOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, start := newFixture(t), time.Now()
		var times []int
		f.intercept = func(http.ResponseWriter, *http.Request, string) bool {
			times = append(times, int(time.Since(start).Seconds()))
			return false
		}
		const program = "[0, 1, 2].forEach(i => setTimeout(() => { console.log(i); remove(i) }, i * 70e3)); return 'scheduled'"
		f.expect(f.finish(f.expect(f.run(program), errcode.Timeout, true, "timer")), audit.OK, false, `"result":"scheduled"`)
		if !slices.Equal(times, []int{0, 70, 140}) {
			t.Errorf("the writes came after %v seconds", times)
		}
		f = newFixture(t, "MAX_STEPS=1")
		f.expect(f.run(program), errcode.Timeout, false, "after a timer", "DELETE /notes/0")
	})
}

func TestADisconnectIsAuditedAsOneAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		ctx, disconnect := context.WithCancel(t.Context())
		f.intercept = func(http.ResponseWriter, *http.Request, string) bool { disconnect(); return false }
		f.newInstance().call(ctx, f.caller, Arguments{Code: removeFive})
		if !strings.Contains(f.log.String(), `"outcome":"cancelled","step":1`) {
			t.Errorf("logged %s", &f.log)
		}
		f.expect(f.finish(f.expect(f.run(removeFive), errcode.DuplicateRun, true)), audit.OK, false)
		if len(f.getWrites()) != 5 {
			t.Errorf("sent %q", f.getWrites())
		}
	})
}

func TestWhatARunCostsInStorage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		reader := f.newInstance()
		reader.call(t.Context(), f.caller, Arguments{Code: "return read(1)"})
		if count := reader.faults.operationCount.Load(); count > 2 {
			t.Errorf("a run that only reads made %d calls to the stores", count)
		}
		written := func(writeCount int) int64 {
			i := f.newInstance()
			for a := i.call(t.Context(), f.caller, Arguments{Code: fmt.Sprintf("for (let i = 0; i < %d; i++) await add(crypto.randomUUID())", writeCount)}); a.Resume != ""; {
				a = i.call(t.Context(), f.caller, Arguments{Resume: a.Resume})
			}
			return i.faults.putSize.Load()
		}
		if short, long := written(400), written(1600); long > 5*short {
			t.Errorf("a run four times as long wrote %d bytes, against %d", long, short)
		}
	})
}

func TestDuplicates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=2")
		first := f.run(removeFive)
		if again := f.expect(f.run(removeFive), errcode.DuplicateRun, true, "DELETE /notes/1", "again: true"); again.Resume != first.Resume {
			t.Errorf("got %s", show(again))
		}
		f.finish(first)
		f.expect(f.run(removeFive), errcode.DuplicateRun, false, "DELETE /notes/4")
		f.expect(f.preview(removeFive), audit.OK, true)
		if len(f.getWrites()) != 5 {
			t.Errorf("sent %q", f.getWrites())
		}

		// A first write to the same operation is a duplicate, whatever its path.
		const next = "await remove('n' + (await read('count')).writes)"
		f.expect(f.run(next), audit.OK, false)
		f.expect(f.run(next), errcode.DuplicateRun, false)
		time.Sleep(duplicateWindow + time.Second)
		f.expect(f.run(next), audit.OK, false)

		// One that reads, and then finds nothing to write, leaves no trace.
		var empty atomic.Bool
		f.intercept = func(out http.ResponseWriter, r *http.Request, _ string) bool {
			return r.URL.Path == "/notes/todo" && must(fmt.Fprint(out, !empty.Swap(false))) > 0
		}
		empty.Store(true)
		for _, want := range []errcode.Code{audit.OK, audit.OK, errcode.DuplicateRun} {
			f.expect(f.run("if (await read('todo')) await remove('x')"), want, false)
		}
		if sent := f.getWrites(); !slices.Equal(sent[5:], []string{"DELETE /notes/n5", "DELETE /notes/n6", "DELETE /notes/x"}) {
			t.Errorf("sent %q", sent)
		}
	})
}

func TestWorkThatNothingAwaitsIsFinishedAndAStaleGuardIsNotWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "RUN_TIMEOUT=2s")
		f.expect(f.run("return Promise.race([read(1), sleep(3600e3)])"), audit.OK, false, `"result":{"writes":0}`)
		f.expect(f.run("const out = []; setTimeout(() => { out.push(1); console.log('late'); throw 1 }, 3600e3); return out"), audit.OK, false, `"notes":["cancelled 1 timer due after the time limit"],"result":[]}`)
		f.expect(f.run("(async () => { for (;;) await sleep(1000) })(); return 1"), audit.OK, false, "cancelled 1 timer")

		start := time.Now()
		first := f.expect(f.run("(async () => { await remove(1); await sleep(4000); await remove(2) })(); return 'started'"), errcode.Timeout, true, "timer")
		f.expect(f.finish(first), audit.OK, false, `"result":"started"`)
		if time.Since(start) < 4*time.Second {
			t.Error("the sleep was not waited for")
		}
		f.expectWrites("DELETE /notes/1", "DELETE /notes/2")
	})
}

func TestAReadThatNeverAnswersIsNamedAndThenRejected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "RUN_TIMEOUT=2s", "MAX_STEPS=4")
		f.expect(f.finish(f.expect(f.run("await read('hang')"), errcode.Timeout, true, "GET /notes/hang")), errcode.APIUnreachable, false)
	})
}

func TestAnOutageOrARevocationPausesARunThatIsPartDone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=2")
		first, cut := f.run(removeFive), f.withFault("update rate", unreachable)
		for _, a := range []*Answer{
			cut.call(t.Context(), f.caller, Arguments{Resume: first.Resume}),
			f.call(Arguments{Resume: first.Resume, Recheck: func() error { return errors.New("revoked") }}),
		} {
			f.expect(a, errcode.Unavailable, true, "nothing is lost")
			if a.Resume != first.Resume || len(f.getWrites()) != 2 {
				t.Errorf("%s, after %q", show(a), f.getWrites())
			}
		}
		f.expect(f.finish(first), audit.OK, false)
		if len(f.getWrites()) != 5 {
			t.Errorf("sent %q", f.getWrites())
		}
	})
}

func TestAWorkerThatCannotStartCostsNoRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "MAX_REQUESTS=2")
		first, broken := f.run(removeFive), f.newInstance()
		broken.startWorker = func(ctx context.Context, job sandbox.Job) Worker {
			pool := sandbox.NewPool(Limits(f.settings))
			pool.Close()
			return pool.Start(ctx, job)
		}
		f.expect(broken.call(t.Context(), f.caller, Arguments{Resume: first.Resume}), errcode.Unavailable, true, first.Resume)
		f.expect(f.finish(first), audit.OK, false)
	})
}
