package policy_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/infra/localdb/dbtest"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/policy"
)

func (f *fixture) send(caller access.Caller, request gate.Request, approval *policy.Approval) gate.Result {
	ctx, session := f.openSession(caller)
	return session.SendApproved(ctx, session.Prepare(ctx, request), approval)
}

func TestTheGateChecksTheApproval(t *testing.T) {
	f := newFixture(t, `
- {name: large, operations: [POST /refunds], when: request.body.amount > 500, effect: approve, approvers: [finance, owners]}
- {name: huge, operations: [POST /refunds], when: request.body.amount > 5000, effect: approve, approvers: [legal]}
- {name: round, operations: [POST /refunds], when: request.body.amount == 100, effect: approve}
- {name: never, operations: [POST /refunds], when: request.body.amount > 50000, effect: deny}
`)
	newApproval := func(rules string, approvers ...policy.Approver) *policy.Approval {
		return &policy.Approval{Credential: requester.Credential, Operations: []string{"billing POST /refunds"}, Rules: strings.Fields(rules), Approvers: approvers}
	}
	newApprover := func(subject string, groups ...string) policy.Approver {
		return policy.Approver{Subject: subject, Groups: groups}
	}
	finance, legal := newApprover("user2", "finance"), newApprover("user3", "legal")
	otherCredential, otherOperation := newApproval("large", finance), newApproval("large", finance)
	otherCredential.Credential, otherOperation.Operations = "key:b", []string{"billing POST /transfers"}
	for _, c := range []struct {
		name     string
		amount   int
		approval *policy.Approval
		want     errcode.Code
	}{
		{"no rule applies", 1, nil, audit.OK},
		{"no approval", 900, nil, errcode.ApprovalRequired},
		{"no approver", 100, newApproval("round"), errcode.ApprovalRequired},
		{"a member", 900, newApproval("large", finance), audit.OK},
		{"a member of the second group", 900, newApproval("large", newApprover("user2", "other", "owners")), audit.OK},
		{"not a member", 900, newApproval("large", legal), errcode.ApprovalRequired},
		{"the requester", 900, newApproval("large", newApprover("USER1", "finance")), errcode.ApprovalRequired},
		{"the requester, for a rule without approvers", 100, newApproval("round", newApprover("user1")), audit.OK},
		{"another credential's approval", 900, otherCredential, errcode.ApprovalRequired},
		{"another operation's approval", 900, otherOperation, errcode.ApprovalRequired},
		{"a rule that newly applies", 9000, newApproval("large", finance, legal), errcode.ApprovalRequired},
		{"one of two groups", 9000, newApproval("large huge", finance), errcode.ApprovalRequired},
		{"both groups", 9000, newApproval("large huge", finance, legal), audit.OK},
		{"a denial", 90000, newApproval("large huge never", finance, legal), errcode.DeniedByRule},
	} {
		result := f.send(requester, newRefund(fmt.Sprintf(`{"amount": %d}`, c.amount)), c.approval)
		if getOutcome(result) != c.want || result.Sent != (c.want == audit.OK) {
			t.Errorf("%s: got %v, want %s", c.name, result.Err, c.want)
		}
	}
}

func TestARuleThatApprovesMakesAReadAWrite(t *testing.T) {
	f := newFixture(t, `
- {name: exports, operations: [GET /exports, POST /jobs/shutdown], when: "caller.subject != 'auditor'", effect: approve}
- {name: reports, operations: [GET /reports], when: "'billing:guest' in caller.scopes", effect: deny}
`)
	for _, c := range []struct {
		line, subject, scopes string
		isReadOnly            bool
		want                  errcode.Code
	}{
		{"GET /exports", "user1", "*", false, errcode.ApprovalRequired},
		{"POST /jobs/shutdown", "user1", "*", false, errcode.ApprovalRequired},
		{"GET /exports", "auditor", "billing:read billing:write", false, audit.OK},
		{"GET /exports", "auditor", "*", true, errcode.ReadOnly},
		{"POST /jobs/shutdown", "auditor", "*", true, errcode.ReadOnly},
		{"GET /exports", "auditor", "billing:read", false, errcode.InsufficientScope},
		{"GET /exports", "auditor", "billing:write", false, errcode.InsufficientScope},
		{"GET /reports", "user1", "billing:read", true, audit.OK},
		{"GET /reports", "user1", "billing:read billing:guest", true, errcode.DeniedByRule},
	} {
		caller := requester
		caller.Subject, caller.Scopes, caller.ReadOnly = c.subject, strings.Fields(c.scopes), c.isReadOnly
		if result := f.send(caller, newRequest(c.line, ""), nil); getOutcome(result) != c.want {
			t.Errorf("%+v: got %v", c, result.Err)
		}
	}
}

// waitForStableHour keeps a test's calls within one clock hour.
func waitForStableHour() {
	if remaining := time.Until(time.Now().Truncate(time.Hour).Add(time.Hour)); remaining < 10*time.Second {
		time.Sleep(remaining)
	}
}

func TestOverIsExactAcrossInstances(t *testing.T) {
	waitForStableHour()
	f := newFixture(t, `- {name: bulk, operations: [DELETE *], over: 7, effect: deny}`)
	var group sync.WaitGroup
	for range 4 {
		ctx, session := f.openSession(requester)
		for range 5 {
			group.Go(func() { session.Send(ctx, session.Prepare(ctx, newRequest("DELETE /accounts/2", ""))) })
		}
	}
	group.Wait()
	refusal := f.send(requester, newRequest("DELETE /projects/a", ""), nil).Err
	if f.receivedCount.Load() != 7 || refusal == nil || refusal.Code != errcode.DeniedByRule || refusal.RetryAfter == 0 || !strings.Contains(refusal.Message, "bulk (over 7") {
		t.Errorf("the API received %d requests, and the next got %+v", f.receivedCount.Load(), refusal)
	}
	other := requester
	other.Credential = "key:b"
	if result := f.send(other, newRequest("DELETE /projects/a", ""), nil); result.Err != nil {
		t.Errorf("another credential got %v", result.Err)
	}
}

func TestOverCountsTheMatchingCallsThatAreSent(t *testing.T) {
	waitForStableHour()
	f := newFixture(t, `
- {name: all, operations: [DELETE *], over: 3, effect: approve}
- {name: odd, operations: [DELETE /accounts/*], when: request.params.id % 2 == 1, over: 1, effect: deny}
`)
	approval := &policy.Approval{Credential: requester.Credential, Operations: []string{"billing DELETE /accounts/{id}"}, Rules: []string{"all"}, Approvers: []policy.Approver{{Subject: "user2"}}}
	for i, c := range []struct {
		id       int
		approval *policy.Approval
		want     errcode.Code
	}{
		{1, nil, audit.OK},
		{3, nil, errcode.DeniedByRule},
		{3, approval, errcode.DeniedByRule},
		{2, approval, audit.OK},
		{2, nil, audit.OK},
		{2, nil, errcode.ApprovalRequired},
		{2, approval, audit.OK},
	} {
		if result := f.send(requester, newRequest(fmt.Sprint("DELETE /accounts/", c.id), ""), c.approval); getOutcome(result) != c.want {
			t.Errorf("call %d: got %v, want %s", i, result.Err, c.want)
		}
	}
}

func TestOverFailsClosed(t *testing.T) {
	waitForStableHour()
	f := newFixture(t, `- {name: bulk, operations: [DELETE *], over: 2, effect: deny}`)
	request := newRequest("DELETE /accounts/2", "")
	f.table.Always(dbtest.Fail)
	if result := f.send(requester, request, nil); getOutcome(result) != errcode.Unavailable || !strings.Contains(result.Err.Message, "bulk") || f.receivedCount.Load() != 0 {
		t.Errorf("without the table: got %v", result.Err)
	}
	f.table.Next(dbtest.AppliedThenFail)
	for range 3 {
		f.send(requester, request, nil)
	}
	if got := f.receivedCount.Load(); got != 2 {
		t.Errorf("after a lost response the API received %d requests, want 2", got)
	}
}
