package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/policy"
)

// Errors of Decide for a plan whose rules name groups of approvers.
var (
	ErrNotEligible     = errors.New("you cannot decide this plan")
	ErrAlreadyApproved = errors.New("this plan has already been approved for your groups")
)

// maxDecideAttempts bounds the retries after concurrent approvals. Each of those satisfies at least one rule.
const maxDecideAttempts = 20

// Vote is one person's approval of a plan.
type Vote struct {
	Decision
	// Groups are those of the person's groups that the plan's rules name.
	Groups []string `json:"groups,omitempty"`
}

func (r *Record) listApprovers() []policy.Approver {
	approvers := make([]policy.Approver, len(r.ApprovedBy))
	for i, vote := range r.ApprovedBy {
		approvers[i] = policy.Approver{Subject: vote.DecidedBy, Groups: vote.Groups}
	}
	return approvers
}

// updateAwaiting derives Awaiting from the rules, the votes and the status.
func (r *Record) updateAwaiting() {
	r.Awaiting = nil
	if r.Status == Waiting {
		r.Awaiting = policy.ListUnmet(r.Rules, r.listApprovers(), r.Subject)
	}
}

// NewApproval returns the evidence that the gate checks each of the plan's writes against, or nil unless it is approved.
func (r *Record) NewApproval() *policy.Approval {
	if r.Status != Approved {
		return nil
	}
	approval := &policy.Approval{Credential: r.Credential, Rules: policy.ListNames(r.Rules), Approvers: r.listApprovers()}
	for _, counted := range r.Operations {
		approval.Operations = append(approval.Operations, counted.Operation)
	}
	return approval
}

// listGroups returns the groups that the plan's rules name.
func (r *Record) listGroups() (groups []string) {
	for _, rule := range r.Rules {
		groups = append(groups, rule.Groups...)
	}
	return slices.Compact(slices.Sorted(slices.Values(groups)))
}

func (r *Record) listApproverGroups(approver *access.Caller) []string {
	return slices.DeleteFunc(r.listGroups(), func(group string) bool { return !slices.Contains(approver.Groups, group) })
}

// checkEligibility returns why approver may not make this decision on a waiting plan, or nil.
func (r *Record) checkEligibility(approver *access.Caller, decision Status) error {
	isRequester, isMember := policy.IsSameSubject(approver.Subject, r.Subject), len(r.listApproverGroups(approver)) > 0
	isMet := func(rule policy.Requirement) bool {
		return rule.IsMetBy(policy.Approver{Subject: approver.Subject, Groups: approver.Groups}, r.Subject)
	}
	switch {
	case len(r.listGroups()) == 0, decision == Denied && (isMember || isRequester):
		return nil
	case isRequester:
		return fmt.Errorf("%w, since you requested it; it awaits approval under %s", ErrNotEligible, policy.DescribeAll(r.Awaiting))
	case !isMember:
		return fmt.Errorf("%w, since you are in none of its groups; it awaits approval under %s", ErrNotEligible, policy.DescribeAll(r.Awaiting))
	case !slices.ContainsFunc(r.Awaiting, isMet):
		return fmt.Errorf("%w; it awaits approval under %s", ErrAlreadyApproved, policy.DescribeAll(r.Awaiting))
	default:
		return nil
	}
}

// describeIneligibility returns the message of checkEligibility for a waiting plan, or "".
func (r *Record) describeIneligibility(approver *access.Caller, decision Status) string {
	if err := r.checkEligibility(approver, decision); err != nil && r.Status == Waiting {
		return err.Error()
	}
	return ""
}

// Decide records an approval or a denial. A denial is final. The plan is approved once each of its rules is satisfied.
func (s *Service) Decide(ctx context.Context, approver *access.Caller, id string, status Status, reason string) (*Record, error) {
	decision := Decision{DecidedBy: approver.Subject, DecidedByName: approver.Name, DecidedAt: time.Now().UTC().Truncate(time.Second), Reason: reason}
	// A decision that is stored must be audited, even if its maker has disconnected.
	ctx = context.WithoutCancel(ctx)
	isOwnVote := func(vote Vote) bool {
		return vote.DecidedBy == decision.DecidedBy && vote.DecidedAt.Equal(decision.DecidedAt) && vote.Reason == reason
	}
	for attempt := range maxDecideAttempts {
		r, err := s.Get(ctx, approver, id)
		if err != nil {
			return nil, err
		}
		// The previous attempt may have been stored although its response was lost.
		isStored := attempt > 0 && status == Approved && slices.ContainsFunc(r.ApprovedBy, isOwnVote)
		if !isStored {
			if err := r.checkDecision(approver, status); err != nil {
				s.Log.RefusedDecision(audit.Actor{Caller: approver, Run: r.Run}, r.ID, string(status), err.Error())
				return nil, err
			}
			isStored, err = s.storeDecision(ctx, r, status, Vote{decision, r.listApproverGroups(approver)})
		}
		if isStored || err != nil {
			s.logDecision(approver, r, status, reason, err)
			return r, err
		}
	}
	return nil, fmt.Errorf("the record of plan %s changed during each of %d attempts to decide it", id, maxDecideAttempts)
}

func (r *Record) checkDecision(approver *access.Caller, status Status) error {
	switch r.Status {
	case Waiting:
		return r.checkEligibility(approver, status)
	case Expired:
		return ErrExpired
	default:
		return ErrDecided
	}
}

// storeDecision applies a decision to r and stores it. It reports false if another decision came first.
func (s *Service) storeDecision(ctx context.Context, r *Record, status Status, vote Vote) (isStored bool, err error) {
	if status == Denied {
		r.Status, r.Decision, r.Outcome, r.Awaiting = Denied, vote.Decision, "", nil
		return s.Store.close(ctx, r)
	}
	r.ApprovedBy = append(r.ApprovedBy, vote)
	r.updateAwaiting()
	if len(r.Awaiting) == 0 {
		r.Status, r.Decision = Approved, vote.Decision
	}
	return s.Store.saveVotes(ctx, r)
}

func (s *Service) logDecision(approver *access.Caller, r *Record, status Status, reason string, cause error) {
	s.Log.Decision(audit.Actor{Caller: approver, Run: r.Run}, audit.Decision{
		Plan: r.ID, PlanHash: r.PlanHash, Decision: string(status), Status: string(r.Status), Reason: reason,
		Requester: r.Subject, RequesterCredential: r.Credential, Rules: policy.ListNames(r.Rules), Groups: r.listApproverGroups(approver),
	}, cause)
}
