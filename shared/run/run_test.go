package run

import (
	"cmp"
	"fmt"
	"net/http"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile/compiletest"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/sandbox"
)

const testContract = `openapi: 3.0.3
info: {title: Test, version: "1"}
paths:
  /items/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {responses: {"200": {description: OK}}}
    delete: {responses: {"204": {description: Deleted}}}
`

// script says how the next action is answered: a pass by a program that deletes the items in turn, and a read of
// snapshots by the record.
type script struct {
	items  []string
	record string
}

// playPass plays a program that deletes items, against an API that accepts everything.
func playPass(p *Pass, index *contract.Index, items []string, needsApproval bool) {
	events, seq := []Event{PassStarted{}}, 0
	for len(events) > 0 {
		commands := p.Apply(epoch, events[0])
		events = events[1:]
		for _, command := range commands {
			switch c := command.(type) {
			case StartProgram, DeliverTurn:
				if seq == len(items) {
					events = append(events, exited(""))
					break
				}
				events, seq = append(events, idleWith(seq)), seq+1
			case CheckCall:
				match, _ := index.Match(http.MethodDelete, "/items/"+items[c.Call.Seq], "")
				call := &plan.Call{Method: http.MethodDelete, Path: match.Path, Hash: c.Hash, Index: index, Operation: match.Operation}
				newReply := func(*plan.Response) sandbox.Reply { return sandbox.Reply{Seq: c.Call.Seq} }
				events = append(events, CallChecked{c.Call.Seq, &Check{IsWrite: true, NeedsApproval: needsApproval, Operation: "DELETE", Call: call, NewReply: newReply}})
			case CheckDuplicate:
				events = append(events, DuplicateChecked{IsOriginal})
			case SendCall:
				events = append(events, CallsCompleted{{Seq: c.Seq, Sent: true, Write: &journal.Write{Status: 204}, Response: &plan.Response{Status: 204}}})
			case StopProgram:
				events = append(events, exited("timeout"))
			}
		}
	}
}

func TestRunTransitions(t *testing.T) {
	index, err := compiletest.Index(testContract)
	if err != nil {
		t.Fatal(err)
	}
	one, two, three := script{items: []string{"a"}}, script{items: []string{"a", "b"}}, script{items: []string{"a", "b", "c"}}
	other, record, edited := script{items: []string{"z"}}, script{record: `{"name":"A"}`}, script{record: `{"name":"B"}`}
	type row struct {
		// start is set for the first row of a step. The others answer the previous action with a script.
		start  *StepStarted
		answer script
		phase  journal.Phase
		action string
	}
	begin, approved := &StepStarted{}, &StepStarted{IsApproved: true}
	offer := []row{{begin, script{}, journal.Previewing, "pass"}, {nil, two, journal.Previewing, "read 2"}, {nil, record, journal.AwaitingApproval, "end, paused with a plan"}}
	refresh := append(offer[:3:3], row{begin, script{}, journal.Refreshing, "pass"})
	for name, c := range map[string]struct {
		phase         journal.Phase
		needsApproval bool
		rows          []row
		writeCount    int
	}{
		"direct": {journal.Direct, false, []row{{begin, script{}, journal.Direct, "pass"}, {nil, two, journal.Ended, "end"}}, 2},
		"a pause keeps the phase": {journal.Direct, false, []row{
			{begin, script{}, journal.Direct, "pass"}, {nil, three, journal.Direct, "end, paused too_many_calls"}, {begin, script{}, journal.Direct, "pass"}, {nil, three, journal.Ended, "end"},
		}, 3},
		"a preview without writes": {journal.Previewing, false, []row{{begin, script{}, journal.Previewing, "pass"}, {nil, script{}, journal.Ended, "end"}}, 0},
		"approval": {journal.Direct, true, []row{
			{begin, script{}, journal.Direct, "pass"}, {nil, one, journal.Previewing, "pass"}, {nil, one, journal.Previewing, "read 1"},
			{nil, record, journal.AwaitingApproval, "end, paused approval_required with a plan"},
			{approved, script{}, journal.Refreshing, "pass"}, {nil, one, journal.Refreshing, "read 1"}, {nil, record, journal.Applying, "pass"}, {nil, one, journal.Ended, "end"},
		}, 1},
		"denial": {journal.Previewing, true, append(offer[:3:3], row{&StepStarted{Denial: "no"}, script{}, journal.Ended, "end approval_denied"}), 0},
		"a refresh that drops a write": {journal.Previewing, false, append(refresh[:4:4],
			row{nil, one, journal.Refreshing, "read 1"}, row{nil, record, journal.Applying, "pass"}, row{nil, one, journal.Ended, "end"}), 1},
		"a refresh with another record": {journal.Previewing, false, append(refresh[:4:4],
			row{nil, two, journal.Refreshing, "read 2"}, row{nil, edited, journal.AwaitingApproval, "end, paused plan_changed with a plan"}), 0},
		"a refresh with another write": {journal.Previewing, false, append(refresh[:4:4],
			row{nil, three, journal.Refreshing, "read 3"}, row{nil, record, journal.AwaitingApproval, "end, paused plan_changed with a plan"}), 0},
		"a write outside the plan": {journal.Previewing, false, append(refresh[:4:4],
			row{nil, two, journal.Refreshing, "read 2"}, row{nil, record, journal.Applying, "pass"}, row{nil, other, journal.Previewing, "pass"}), 0},
	} {
		t.Run(name, func(t *testing.T) {
			j := &journal.Journal{Phase: c.phase}
			var r *Run
			var action Action
			var offered *plan.Plan
			for i, row := range c.rows {
				var input Input
				switch previous := action.(type) {
				case RunPass:
					playPass(previous.Pass, index, row.answer.items, c.needsApproval)
					input = PassEnded(previous)
				case ReadSnapshots:
					read := SnapshotsRead{}
					for _, target := range previous.Targets {
						read.Snapshots = append(read.Snapshots, plan.Snapshot{Key: target.Key(), State: plan.Found, Body: []byte(row.answer.record), Time: epoch})
					}
					input = read
				default:
					r, input = &Run{Step: newStep(i > 0), Journal: j, Plan: offered, NextPlanID: fmt.Sprint(i)}, *row.start
				}
				action = r.Apply(epoch, input)
				if end, isEnd := action.(EndStep); isEnd {
					offered = cmp.Or(end.Plan, offered)
				}
				if got := describeAction(action); got != row.action || j.Phase != row.phase {
					t.Fatalf("row %d gave %q in %s, want %q in %s", i, got, j.Phase, row.action, row.phase)
				}
			}
			if len(j.Writes) != c.writeCount {
				t.Errorf("%d writes were sent, want %d", len(j.Writes), c.writeCount)
			}
		})
	}
}

func describeAction(action Action) string {
	switch a := action.(type) {
	case ReadSnapshots:
		return fmt.Sprint("read ", len(a.Targets))
	case EndStep:
		text := "end"
		if a.Stop.Reason.Effect() == Pauses {
			text += ", paused"
		}
		if code := a.Stop.Reason.Code(); code != "" {
			text += " " + string(code)
		}
		if a.Plan != nil {
			text += " with a plan"
		}
		return text
	default:
		return "pass"
	}
}
