// Package policy makes the one decision about a request: allow, deny or approve. Scopes, the contract's approval and
// the rules of codemode.yaml all end in Evaluate, which the gate calls. It does no I/O.
package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/text"
)

// Effect is the result of a decision, or what a rule does to the requests that it applies to.
type Effect string

// The effects, from the weakest to the strongest. No rule has Allow.
const (
	Allow   Effect = "allow"
	Approve Effect = "approve"
	Deny    Effect = "deny"
)

// Request is what Evaluate needs to know about a call.
type Request struct {
	Isolation contract.Isolation
	Access    contract.Rule // what the contract requires for the operation
	Matches   []Match       // from Rules.Match
}

// Counts holds, by the name of a rule with Over, the matching calls that the credential has already made this hour.
type Counts map[string]int

// Decision is the result of Evaluate.
type Decision struct {
	Effect Effect
	// Denial is the reason for a Deny that no rule caused, and otherwise access.Allowed.
	Denial access.Denial
	// Rules are those that caused Effect. An Approve has none if only the contract or the credential requires it.
	Rules []Match
}

// Evaluate decides a request. A rule can only restrict what the caller's scopes and the contract allow.
func Evaluate(caller *access.Caller, request Request, counts Counts) Decision {
	if denial := caller.Check(request.Isolation, request.Access); denial != access.Allowed {
		return Decision{Effect: Deny, Denial: denial}
	}
	decision := evaluateMatches(request.Matches, counts)
	if decision.Effect == Allow && caller.NeedsApproval(request.Access) {
		decision.Effect = Approve
	}
	return decision
}

func evaluateMatches(matches []Match, counts Counts) Decision {
	decision := Decision{Effect: Allow}
	for _, match := range matches {
		switch {
		case counts[match.Name] < match.Over:
		case match.Effect == Approve:
			decision.Effect, decision.Rules = Approve, append(decision.Rules, match)
		default:
			return Decision{Effect: Deny, Rules: []Match{match}}
		}
	}
	return decision
}

// Add returns what the rules will decide for a planned write with these matches, and counts that write.
func (c Counts) Add(matches []Match) Decision {
	decision := evaluateMatches(matches, c)
	for _, match := range matches {
		c[match.Name]++
	}
	return decision
}

// Requirements returns what the decision's rules require of an approval.
func (d Decision) Requirements() (requirements []Requirement) {
	for _, match := range d.Rules {
		requirements = append(requirements, Requirement{Name: match.Name, Groups: match.Approvers, Note: match.explain()})
	}
	return requirements
}

// IsPermittedBy reports whether a request of caller for operation may be sent. approval may be nil.
// An approval covers only the operations and rules that its approvers were shown, and it must satisfy each rule as
// that is deployed now.
func (d Decision) IsPermittedBy(approval *Approval, caller *access.Caller, operation string) bool {
	if d.Effect != Approve {
		return d.Effect == Allow
	}
	if approval == nil || len(approval.Approvers) == 0 || approval.Credential != caller.Credential || !slices.Contains(approval.Operations, operation) {
		return false
	}
	requirements := d.Requirements()
	isNew := func(r Requirement) bool { return !slices.Contains(approval.Rules, r.Name) }
	return !slices.ContainsFunc(requirements, isNew) && len(ListUnmet(requirements, approval.Approvers, caller.Subject)) == 0
}

// String names a rule that applied, and says why if the reason is not its condition alone.
func (m Match) String() string { return Requirement{Name: m.Name, Note: m.explain()}.String() }

func (m Match) explain() string {
	const maxErrorBytes = 240
	var reasons []string
	if m.Over > 0 {
		reasons = append(reasons, fmt.Sprintf("over %d such calls in a clock hour", m.Over))
	}
	if m.Err != nil {
		reasons = append(reasons, "it applies because it cannot be evaluated: "+strings.ToValidUTF8(text.Truncate(m.Err.Error(), maxErrorBytes), ""))
	}
	return strings.Join(reasons, "; ")
}
