// Package approval keeps the plans that need a person: their records, the decisions on them, and what became of them.
//
// The table item approval#ID has the record and the decision. The bucket has plans/ID, outcomes/ID, and an object under
// waiting/ or decided/ by which the plan is listed.
package approval

import (
	"time"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/policy"
	"github.com/codemode-lambda/codemode/shared/storage"
	"github.com/codemode-lambda/codemode/shared/text"
)

// Status is the state of the decision on a plan. It only moves from Waiting to one of the others.
type Status string

// The statuses. A plan is Expired when its time is up or its run can no longer continue.
const (
	Waiting  Status = "waiting"
	Approved Status = "approved"
	Denied   Status = "denied"
	Expired  Status = "expired"
)

// Record is a plan as an approver first sees it.
type Record struct {
	Format int    `json:"format,omitzero"` // storage.Format; 0 in a record of release 0.2.0
	ID     string `json:"id"`
	Status Status `json:"status"`
	// Subject, Name and Credential are the requester's.
	Subject    string    `json:"subject"`
	Name       string    `json:"name,omitzero"`
	Credential string    `json:"credential"`
	Workspace  string    `json:"workspace"`
	Run        string    `json:"run"`
	ReadAt     time.Time `json:"read_at"`
	ExpiresAt  time.Time `json:"expires_at"`
	Count      int       `json:"count"`
	Complete   bool      `json:"complete"`
	// Sent counts the writes that the run had sent before this plan.
	Sent         int              `json:"sent"`
	Operations   []OperationCount `json:"operations"`
	Irreversible int              `json:"irreversible"`
	Divisible    bool             `json:"divisible"`
	// IsUndo marks a plan that reverses an earlier run.
	IsUndo bool `json:"undo,omitzero"`
	// PreviousPlan and NextPlan are the ids of the run's plans before and after this one, where those needed approval too.
	PreviousPlan string `json:"previous_plan,omitzero"`
	NextPlan     string `json:"next_plan,omitzero"`
	// PlanHash identifies what the approvers are shown. See hashPlan.
	PlanHash string `json:"plan_hash,omitzero"`
	// Rules are those that send the plan for approval, and Awaiting those that a waiting plan's approvals do not yet satisfy.
	Rules      []policy.Requirement `json:"rules,omitempty"`
	Awaiting   []policy.Requirement `json:"awaiting,omitempty"`
	ApprovedBy []Vote               `json:"approved_by,omitempty"`
	// Decision is the final one: the denial, or the last approval.
	Decision
	// Outcome is absent for a plan that was denied or has expired.
	Outcome plan.RunOutcome `json:"outcome,omitzero"`
	// Names are those of its first targets. They are the API's data, so the table does not hold them.
	Names []string `json:"names,omitempty"`

	// isInterrupted says that the step which was applying the plan never reported its end.
	isInterrupted bool
	// decisionTime orders the history, more finely than DecidedAt.
	decisionTime time.Time
	// revision changes with each vote, and is "" before the first.
	revision string
}

// OperationCount is the number of a plan's writes that go to one operation.
type OperationCount struct {
	Operation string `json:"operation"`
	Summary   string `json:"summary,omitzero"`
	Count     int    `json:"count"`
}

// Decision says who decided, when and why.
type Decision struct {
	DecidedBy     string    `json:"decided_by,omitzero"`
	DecidedByName string    `json:"decided_by_name,omitzero"`
	DecidedAt     time.Time `json:"decided_at,omitzero"`
	Reason        string    `json:"reason,omitzero"`
}

// NewRecord describes a plan that requester's run has made. The caller adds what only the run knows.
func NewRecord(id string, p *plan.Plan, requester *access.Caller) (*Record, error) {
	const maxNames = 3
	r := &Record{
		Format: storage.Format, ID: id, Status: Waiting, Subject: requester.Subject, Name: requester.Name, Credential: requester.Credential, Workspace: requester.Workspace,
		Count: len(p.Writes), Complete: p.Stopped == "", Irreversible: p.CountIrreversible(), Divisible: p.Divisible, Rules: p.Rules,
	}
	indexes := map[string]int{}
	for i := range p.Writes {
		w := &p.Writes[i]
		if _, isKnown := indexes[w.Operation]; !isKnown {
			indexes[w.Operation], r.Operations = len(r.Operations), append(r.Operations, OperationCount{Operation: w.Operation, Summary: text.Truncate(w.Summary, 100)})
		}
		r.Operations[indexes[w.Operation]].Count++
		if w.Effect.Name != "" && len(r.Names) < maxNames && (len(r.Names) == 0 || r.Names[len(r.Names)-1] != w.Effect.Name) {
			r.Names = append(r.Names, w.Effect.Name)
		}
	}
	r.updateAwaiting()
	var err error
	r.PlanHash, err = hashPlan(r, p)
	return r, err
}
