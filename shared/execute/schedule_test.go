package execute

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/execute/store"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/storage"
)

var (
	scheduleCount = flag.Int("schedules", 100, "how many schedules TestSchedules tries")
	firstSchedule = flag.Int("first-schedule", 0, "the seed of the first")
)

// Each write of a generated program has a serial number, then random numbers and the clock, so that a replay which
// went another way shows in the result even if no request's hash does.
const schedulePrelude = `let serial = 0; const made = [];
const stamp = () => made[made.push([serial++, Math.random().toString(36).slice(2, 7), crypto.randomUUID().slice(0, 4), Date.now()].join('_')) - 1];
const write = async more => add(stamp(), more).catch(e => ({id: 'note-' + e.code}));
const edit = id => item('PATCH', id, {text: stamp()}).catch(() => {});
const replace = async id => item('PUT', id, {...await item('GET', id).catch(() => ({})), text: stamp()}).catch(() => {});
const look = () => read(serial).catch(e => e.code);
`

const scheduleItemCount = 3

// generateStatement returns a statement that is at most depth deep.
func generateStatement(random *rand.Rand, depth int) string {
	inner := func() string { return generateStatement(random, depth-1) }
	n, id := 2+random.IntN(2), random.IntN(scheduleItemCount)
	if depth == 0 {
		statements := []string{
			"await write();", "await write();", "await look();", "write();", "await write({parent: (await write()).id});",
			fmt.Sprintf("await sleep(%d);", random.IntN(8)), "console.log(performance.now());", "await request({path: '/nothing'}).catch(() => {});",
			"await read((await write()).id).catch(() => {});", "if ((await write()).id.startsWith('note-')) await write();",
			"if ((await write()).state !== 'published') await write();", fmt.Sprintf("setTimeout(write, %d);", random.IntN(3)*20_000),
			fmt.Sprintf("await edit('i%d');", id), fmt.Sprintf("await edit('i%d');", id), fmt.Sprintf("await replace('i%d');", id), fmt.Sprintf("await replace('i%d');", id),
		}
		return statements[random.IntN(len(statements))]
	}
	switch random.IntN(7) {
	case 0:
		return fmt.Sprintf("await Promise.all([async () => { %s }, async () => { %s %s }].map(f => f()));", inner(), inner(), inner())
	case 1:
		return fmt.Sprintf("if (await Promise.race([look(), write().then(() => 0), sleep(%d)])) { %s }", random.IntN(8), inner())
	case 2:
		return fmt.Sprintf("{ let left = %d; await Promise.all([1, 2, 3].map(async () => { while (left-- > 0) { %s } })) }", n+1, inner())
	case 3:
		return fmt.Sprintf("if (Math.random() < 0.5 || Date.now() %% 2) { %s } else { %s }", inner(), inner())
	case 4:
		return fmt.Sprintf("try { %s throw new Error('caught') } catch { %s }", inner(), inner())
	case 5:
		return fmt.Sprintf("{ const tick = setInterval(() => Math.random(), 900); %s clearInterval(tick) }", inner())
	default:
		return fmt.Sprintf("for (let i = 0; i < %d; i++) { %s }", n, inner())
	}
}

// schedule is one program, and the faults that it meets. All of it follows from the seed.
type schedule struct {
	*fixture
	seed   string
	random *rand.Rand // only for the test's own goroutine
	counts map[string]int
	trace  []string

	// These are guarded by fixture.mu.
	serials map[string]bool // of the writes that have arrived
	planned map[string]bool // the texts of the accepted plan, or nil if the run needs none
	unseen  map[string]bool // the values that someone else has written, and that no accepted plan has shown

	// allowedLoss names the fault after which the run may be lost, or is "".
	allowedLoss string
	// endTime is when the run first answered without a token, which the client may not have seen, or zero.
	endTime time.Time
}

func (s *schedule) isOneIn(n int) bool { return s.random.IntN(n) == 0 }

func (s *schedule) count(event string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[event]++
}

// serve checks each write as it arrives, and answers unevenly.
func (s *schedule) serve(w http.ResponseWriter, r *http.Request, body string) bool {
	if r.Method != http.MethodGet {
		s.checkWrite(r, body)
	}
	if strings.Contains(r.URL.Path, "/ref") || strings.Contains(body, `"parent":"ref`) {
		s.t.Errorf("a placeholder reached the API: %s %s", r.URL, body)
	}
	draw := hashEvent(s.seed, r.URL.Path, body)
	time.Sleep(time.Duration(draw % uint64(3*time.Millisecond)))
	switch injected := draw / 7 % 40; {
	case r.Method == http.MethodGet && strings.HasPrefix(r.URL.Path, "/items"): // a plan cannot guard a target that it cannot read
	case injected == 0:
		w.WriteHeader(statusConnectionLost)
		return true
	case injected == 1:
		w.WriteHeader(http.StatusInternalServerError)
		return true
	}
	return false
}

func (s *schedule) checkWrite(r *http.Request, body string) {
	written := record{}
	_ = json.Unmarshal([]byte(body), &written)
	text, _ := written["text"].(string)
	serial, _, _ := strings.Cut(text, "_")
	s.items.mu.Lock()
	current := maps.Clone(s.items.records[path.Base(r.URL.Path)])
	s.items.mu.Unlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts["writes"]++
	s.trace = append(s.trace, fmt.Sprint(time.Now().UnixNano(), r.Method, r.URL, body))
	if s.serials[serial] {
		s.t.Errorf("write %s was sent twice", serial)
	}
	s.serials[serial] = true
	if s.planned != nil && !s.planned[text] {
		s.t.Errorf("%s is outside the plan", body)
	}
	for field, old := range current {
		if value, isSet := written[field]; (isSet || r.Method == http.MethodPut) && value != old && s.unseen[fmt.Sprint(old)] {
			s.t.Errorf("%s %s %s overwrites %v, which no plan showed", r.Method, r.URL, body, old)
		}
	}
}

// attempt is one call, on a new instance that may misbehave.
type attempt struct {
	instance  *instance
	arguments Arguments
	timeout   time.Duration
	// crashAfter is 0 for an instance that does not die.
	crashAfter        time.Duration
	hasStoreFault     bool
	isAnswerDropped   bool
	answer            *Answer
	requestsPerMinute int
}

func (s *schedule) newAttempt(arguments Arguments, isFaulty bool) *attempt {
	a := &attempt{instance: s.newInstance(), arguments: arguments, timeout: time.Minute}
	a.instance.newSeed = func() string { return s.seed }
	if !isFaulty {
		return a
	}
	if s.isOneIn(5) { // a short invocation pauses at its time limit, wherever the program is
		a.timeout = time.Duration(360+s.random.IntN(40)) * time.Millisecond
	}
	if s.isOneIn(10) {
		a.requestsPerMinute = 1 + s.random.IntN(4)
	}
	a.isAnswerDropped = s.isOneIn(30)
	start, injected := time.Now().Add(time.Duration(s.random.IntN(25_000))*time.Microsecond), unreachable+fault(s.random.IntN(2))
	switch s.random.IntN(20) {
	case 0:
		s.count("crashes")
		a.crashAfter = time.Duration(1+s.random.IntN(40_000)) * time.Microsecond
	case 1, 2:
		s.count("outages")
		affected := [][]string{{"get", "update"}, {"put", "load"}, {"update duplicate"}, {"update run"}, {"update approval", "get approval"}}[s.random.IntN(5)]
		a.hasStoreFault, a.instance.faults.chooseFault = true, func(operation string) fault {
			if time.Now().After(start) && slices.ContainsFunc(affected, func(prefix string) bool { return strings.HasPrefix(operation, prefix) }) {
				return injected
			}
			return healthy
		}
	case 3, 4:
		a.hasStoreFault, a.instance.faults.chooseFault = true, func(operation string) fault {
			if hashEvent(s.seed, operation)%10 > 0 {
				return healthy
			}
			s.count("lost acknowledgements")
			return acknowledgementLost
		}
	}
	return a
}

// run makes the call. Its answer stays nil if it never reaches the client.
func (a *attempt) run(s *schedule) {
	ctx, cancel := context.WithTimeout(s.t.Context(), a.timeout)
	defer cancel()
	if a.crashAfter > 0 {
		defer time.AfterFunc(a.crashAfter, func() {
			a.instance.faults.isDead.Store(true)
			cancel()
		}).Stop()
	}
	caller := s.caller
	caller.RequestsPerMinute = a.requestsPerMinute
	answer := a.instance.call(ctx, caller, a.arguments)
	text, isDead := show(answer), a.instance.faults.isDead.Load()
	if strings.Contains(text, "did not replay") || strings.Contains(text, "server failed") {
		s.t.Errorf("got %s", text)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if answer.Resume == "" && a.arguments.Resume != "" && s.endTime.IsZero() {
		s.endTime = time.Now()
	}
	switch {
	case isDead:
		s.allowedLoss = "an instance died"
	case a.hasStoreFault && strings.Contains(text, "could not be stored, so it cannot") && (a.arguments.Resume == "" || answer.Requests > 0 && len(answer.Writes) > 0):
		s.allowedLoss = "a write could not be recorded"
	case a.hasStoreFault && a.isAnswerDropped && getToken(answer.Resume) != getToken(a.arguments.Resume):
		s.allowedLoss = "an answer was lost in the store and on its way"
	}
	if !isDead && !a.isAnswerDropped {
		a.answer = answer
	}
}

func (s *schedule) call(arguments Arguments, isFaulty bool) *Answer {
	a := s.newAttempt(arguments, isFaulty)
	a.run(s)
	return a.answer
}

func getToken(resume string) string {
	token, _, _ := strings.Cut(resume, ".")
	return token
}

// resume sends a token, perhaps from two clients at once, and returns the answer that gets the run furthest, or nil.
func (s *schedule) resume(resume string, isFaulty bool) (best *Answer) {
	attempts := []*attempt{s.newAttempt(Arguments{Resume: resume}, isFaulty)}
	if isFaulty && s.isOneIn(4) {
		s.count("concurrent resumes")
		attempts = append(attempts, s.newAttempt(Arguments{Resume: resume}, true))
	}
	var clients sync.WaitGroup
	for i, a := range attempts {
		clients.Go(func() {
			time.Sleep(time.Duration(i) * 137 * time.Microsecond)
			a.run(s)
		})
	}
	clients.Wait()
	rank := func(a *Answer) int {
		switch {
		case a == nil:
			return 0
		case getToken(a.Resume) == getToken(resume):
			return 1 + strings.Count(a.Resume, ".")
		case getCode(a) == errcode.RunLost:
			return 5
		default:
			return 6
		}
	}
	for _, a := range attempts {
		if rank(best) == 6 && rank(a.answer) == 6 && best.Resume != a.answer.Resume {
			s.t.Errorf("one token led to two: %s and %s", show(best), show(a.answer))
		}
		if rank(a.answer) > rank(best) {
			best = a.answer
		}
	}
	return best
}

// accept does what a user and an approver do with a plan. Someone else may change the data before it is resumed.
func (s *schedule) accept(a *Answer) {
	s.count("plans")
	i := s.newInstance()
	j := must(i.runs.LoadJournal(s.t.Context(), &must(i.runs.GetToken(s.t.Context(), getToken(a.Resume))).Pause, new(store.Loaded)))
	p := must(storage.Load[plan.Plan](s.t.Context(), s.store.Bucket, approval.PlanObjectName(j.PlanID)))
	if p.NeedsApproval && s.isOneIn(4) { // too early
		s.call(Arguments{Resume: a.Resume}, false)
	}
	s.planned = map[string]bool{}
	for _, write := range p.Writes {
		s.planned[write.Input.Get("text").Text()] = true
		for i := 0; write.Effect.Diff != nil && i < len(write.Effect.Diff.Changes); i++ {
			delete(s.unseen, write.Effect.Diff.Changes[i].From.Text())
		}
	}
	if s.isOneIn(3) {
		s.count("changes by someone else")
		theirs := fmt.Sprint("theirs-", s.counts["changes by someone else"])
		s.items.records[fmt.Sprint("i", s.random.IntN(scheduleItemCount))][[]string{"text", "name"}[s.random.IntN(2)]], s.unseen[theirs] = theirs, true
	}
	if p.NeedsApproval {
		s.count("approvals")
		if _, err := i.approvals.Decide(s.t.Context(), approver, j.PlanID, approval.Approved, ""); err != nil && s.allowedLoss == "" {
			s.call(Arguments{Resume: a.Resume}, false) // the request for approval was not stored yet
			must(i.approvals.Decide(s.t.Context(), approver, j.PlanID, approval.Approved, ""))
		}
	}
}

// disturb does what may happen between two steps.
func (s *schedule) disturb(code string, isPreview bool) {
	if s.isOneIn(6) {
		s.count("deployments")
		s.index = map[bool]*contract.Index{true: laterIndex, false: notesIndex}[s.index == notesIndex]
	}
	if s.isOneIn(10) {
		s.count("long pauses")
		time.Sleep(10 * time.Minute)
	}
	// Once the record for duplicates has lapsed, the program rightly starts another run.
	mayHaveLapsed := s.counts["outages"]+s.counts["lost acknowledgements"] > 0 || !s.endTime.IsZero() && time.Since(s.endTime) >= duplicateWindow
	if len(s.getWrites()) > 0 && !isPreview && s.allowedLoss == "" && !mayHaveLapsed && s.isOneIn(8) {
		s.count("programs sent again")
		again := s.newAttempt(Arguments{Code: code}, false)
		again.timeout = time.Second
		again.run(s)
	}
}

// play runs a generated program to its end. The faults stop after a number of calls.
func (s *schedule) play() {
	const faultyCalls, maxCalls = 40, 400
	code := schedulePrelude
	for range 1 + s.random.IntN(3) {
		code += generateStatement(s.random, s.random.IntN(3)) + "\n"
	}
	code += "return made"
	defer func() {
		if s.t.Failed() {
			s.t.Logf("the program:\n%s\n%s", code[len(schedulePrelude):], strings.Join(s.trace, "\n"))
		}
	}()
	s.caller.Approval = s.isOneIn(4)
	isPreview := s.isOneIn(3)
	if isPreview || s.caller.Approval {
		s.planned = map[string]bool{}
	}
	a := s.call(Arguments{Code: code, Preview: isPreview}, true)
	if a == nil || a.Resume == "" && a.Error != nil {
		s.count("runs that ended before they had a token")
		return
	}
	accepted := ""
	for callCount := 0; a.Resume != "" && callCount < maxCalls && !s.t.Failed(); callCount++ {
		s.trace = append(s.trace, fmt.Sprint(time.Now().UnixNano(), " ", getCode(a), " ", a.Plan != nil))
		if a.Plan != nil && accepted != getToken(a.Resume) {
			accepted = getToken(a.Resume)
			s.accept(a)
		} else if a.Error != nil {
			s.count("pauses at " + string(a.Error.Code))
		}
		s.disturb(code, isPreview)
		spent := a.Resume
		a = cmp.Or(s.resume(a.Resume, callCount < faultyCalls), a)
		if getToken(a.Resume) != getToken(spent) && s.isOneIn(8) {
			s.count("spent tokens sent again")
			again := s.newAttempt(Arguments{Resume: spent}, false)
			again.timeout = time.Second
			again.run(s)
		}
	}
	s.checkEnding(a)
}

func (s *schedule) checkEnding(a *Answer) {
	switch code := getCode(a); {
	case a.Resume == "" && a.Error == nil:
		s.count("runs finished")
		s.checkResult(a)
	case a.Resume == "" && s.allowedLoss != "" && (code == errcode.RunLost || code == errcode.Unavailable || code == errcode.ApprovalDenied):
		s.count("runs lost after " + s.allowedLoss)
	default:
		s.t.Errorf("the run did not finish: %s", show(a))
	}
}

// checkResult compares what a program remembers with what the API got, and with the answer's list.
func (s *schedule) checkResult(a *Answer) {
	var made []string
	if err := json.Unmarshal(a.Result, &made); err != nil {
		s.t.Fatal(err)
	}
	sent, listedCount := s.getWrites(), 0
	for _, write := range a.Writes {
		listedCount += max(write.Count, 1)
	}
	if listedCount != len(sent) || len(sent) > len(made) || len(sent) < len(made)-a.Failed[errcode.Unavailable] {
		s.t.Errorf("the API got %d writes: %s", len(sent), show(a))
	}
	for _, write := range sent {
		if !slices.ContainsFunc(made, func(text string) bool { return strings.Contains(write, `"text":"`+text+`"`) }) {
			s.t.Errorf("the program does not remember %s: %s", write, show(a))
		}
	}
}

func playSchedule(t *testing.T, seed int) (s *schedule) {
	synctest.Test(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(uint64(seed), 14))
		f := newFixture(t, "MAX_STEPS=1000", fmt.Sprint("MAX_REQUESTS=", 1+random.IntN(6)), fmt.Sprint("MAX_CONCURRENT_REQUESTS=", 2+48*random.IntN(2)))
		s = &schedule{fixture: f, seed: fmt.Sprint(seed), random: random, counts: map[string]int{}, serials: map[string]bool{}, unseen: map[string]bool{}}
		f.intercept = s.serve
		f.items.fill(scheduleItemCount)
		s.play()
	})
	return s
}

// Whatever happens to a run, no write is sent twice or outside its plan, none overwrites a change that was made before
// its plan was resumed, and no replay departs. A run that has a token finishes, unless its schedule has an allowed loss.
func TestSchedules(t *testing.T) {
	var mu sync.Mutex
	totals := map[string]int{}
	t.Run("seed", func(t *testing.T) {
		for seed := *firstSchedule; seed < *firstSchedule+*scheduleCount; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				s := playSchedule(t, seed)
				mu.Lock()
				defer mu.Unlock()
				for event, count := range s.counts {
					totals[event] += count
				}
			})
		}
	})
	for _, event := range slices.Sorted(maps.Keys(totals)) {
		t.Logf("%7d %s", totals[event], event)
	}
	if *scheduleCount >= 100 && (totals["runs finished"] < *scheduleCount/2 || totals["plans"] == 0 || totals["deployments"] == 0 || totals["pauses at too_many_calls"] == 0) {
		t.Errorf("the schedules got too little done: %v", totals)
	}
}

func TestAScheduleFollowsFromItsSeed(t *testing.T) {
	for seed := range *scheduleCount / 5 {
		if first, second := playSchedule(t, seed), playSchedule(t, seed); !slices.Equal(first.trace, second.trace) || !maps.Equal(first.counts, second.counts) {
			t.Errorf("seed %d gave\n%s\nand then\n%s", seed, strings.Join(first.trace, "\n"), strings.Join(second.trace, "\n"))
		}
	}
}
