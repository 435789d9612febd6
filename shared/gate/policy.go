package gate

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate/internal/bind"
	"github.com/codemode-lambda/codemode/shared/gate/internal/ratelimit"
	"github.com/codemode-lambda/codemode/shared/policy"
)

// This file applies policy.Evaluate: in Prepare to the request's values, and in Send also to the counts of rules with over.

// applyRules evaluates the conditions of the operation's rules on the call that bound holds, and refuses a denied request.
func (s *Session) applyRules(p *Prepared, bound *bind.Binding) *Error {
	p.matches = s.gate.bundle.Rules.Match(p.operation.Rule.RuleNames, s.Actor.Caller, func() policy.Input {
		input := bound.Inspect()
		input.API = p.api.Name
		return input
	})
	if decision := p.Evaluate(nil); decision.Effect == policy.Deny {
		return p.newRefusal(decision)
	}
	return nil
}

// Evaluate decides a request that Prepare has accepted, given the calls that its credential has already made.
func (p *Prepared) Evaluate(counts policy.Counts) policy.Decision {
	return policy.Evaluate(p.caller, policy.Request{Isolation: p.api.Index.Info().Isolation, Access: p.operation.Rule, Matches: p.matches}, counts)
}

// Matches returns the rules whose conditions hold for the request, or cannot be evaluated.
func (p *Prepared) Matches() []policy.Match { return slices.Clone(p.matches) }

// NeedsApproval reports whether Send would refuse a request for lack of approval, whatever the counts of its rules are.
func (s *Session) NeedsApproval(p *Prepared) bool {
	return p.Err == nil && p.Evaluate(nil).Effect == policy.Approve
}

// newRefusal returns the error for a decision that does not permit the request.
func (p *Prepared) newRefusal(decision policy.Decision) *Error {
	var refusal *Error
	switch rules := policy.DescribeAll(decision.Requirements()); {
	case decision.Effect == policy.Deny && rules == "":
		return p.api.authorize(p.caller, p.operation)
	case decision.Effect == policy.Deny:
		refusal = Errorf(errcode.DeniedByRule, "%s is denied by %s. No approval can override it; tell the user", p, rules)
	case rules == "":
		refusal = Errorf(errcode.ApprovalRequired, "%s needs a person's approval, which only a program sent to execute can ask for", p)
	default:
		refusal = Errorf(errcode.ApprovalRequired, "%s needs a person's approval under %s. Only a program sent to execute can ask for it", p, rules)
	}
	refusal.Rules = policy.ListNames(decision.Requirements())
	return refusal
}

// admit makes the final decision on a request, and counts it. It returns the counters that it incremented.
func (s *Session) admit(ctx context.Context, p *Prepared, approval *policy.Approval) (incremented []ratelimit.RuleCounter, refusal *Error) {
	if refusal := s.checkDecision(p, nil, approval); refusal != nil {
		return nil, refusal
	}
	counts := policy.Counts{}
	for _, match := range p.matches {
		if match.Over == 0 || p.download != nil { // a download continues a call that has been counted
			continue
		}
		if ctx.Err() != nil {
			return incremented, notSentError(ctx, limitError(ctx.Err()))
		}
		// A call that would be permitted over the limit is counted without one.
		counts[match.Name] = match.Over
		limit, refusalIfOver := math.MaxInt32, s.checkDecision(p, counts, approval)
		if refusalIfOver != nil {
			limit = match.Over
			delete(counts, match.Name)
		}
		counter := s.gate.limiter.NewRuleCounter(p.caller.Credential, match.Name)
		writeCtx, cancel := withTimeToRefund(ctx) // a cancelled write would leave the count unknown
		isCounted, err := counter.Increment(writeCtx, limit)
		cancel()
		if err != nil {
			return incremented, newCounterError(match.Name, err)
		}
		if !isCounted {
			refusal = p.newRefusal(p.Evaluate(policy.Counts{match.Name: match.Over}))
			if match.Effect == policy.Deny {
				refusal.RetryAfter = int(time.Until(counter.EndsAt()).Seconds()) + 1
			}
			return incremented, refusal
		}
		incremented = append(incremented, counter)
	}
	return incremented, nil
}

func (s *Session) checkDecision(p *Prepared, counts policy.Counts, approval *policy.Approval) *Error {
	decision := p.Evaluate(counts)
	if decision.Effect == policy.Allow || decision.IsPermittedBy(approval, p.caller, p.OperationName()) {
		return nil
	}
	return p.newRefusal(decision)
}

func newCounterError(rule string, err error) *Error {
	return &Error{Code: errcode.Unavailable, Message: "the counter of the rule " + rule + " cannot be reached, so nothing was sent; retry shortly", RetryAfter: 1, Cause: err}
}

// sendIfPermitted sends a request that the policy permits, or audits its refusal. Only a call that is sent stays counted.
func (s *Session) sendIfPermitted(ctx context.Context, p *Prepared, approval *policy.Approval) Result {
	if p.Err != nil {
		return s.retry(ctx, p)
	}
	incremented, refusal := s.admit(ctx, p, approval)
	if refusal != nil {
		refused := *p
		refused.Err = refusal
		p = &refused
	} else if p.preservation != nil {
		p = s.preserve(ctx, p)
	}
	result := s.retry(ctx, p)
	if !result.Sent && incremented != nil {
		ctx, cancel := withTimeToRefund(ctx)
		defer cancel()
		for _, counter := range incremented {
			counter.Decrement(ctx)
		}
	}
	return result
}

// ReadCounts returns the calls that the credential has made in this clock hour, for each of the named rules with over.
func (s *Session) ReadCounts(ctx context.Context, rules []string) (policy.Counts, *Error) {
	counts := policy.Counts{}
	for _, name := range rules {
		count, err := s.gate.limiter.NewRuleCounter(s.Actor.Caller.Credential, name).Read(ctx)
		if err != nil {
			return nil, newCounterError(name, err)
		}
		counts[name] = count
	}
	return counts, nil
}
