package plan

import (
	"maps"
	"slices"

	"github.com/codemode-lambda/codemode/shared/policy"
)

// ListCountedRules returns the names of the rules with over that the preview's writes match.
func (p *Preview) ListCountedRules() (names []string) {
	for _, call := range p.calls[:len(p.Writes)] {
		for _, match := range call.Matches {
			if match.Over > 0 && !slices.Contains(names, match.Name) {
				names = append(names, match.Name)
			}
		}
	}
	return names
}

// ApplyRules records the rules that will apply to the writes if they are sent after the calls in counts.
// It returns the first rule that will deny one, or nil.
func (p *Preview) ApplyRules(counts policy.Counts) (denial *policy.Match) {
	forecast := policy.Counts{}
	maps.Copy(forecast, counts)
	p.Rules = nil
	for i := range p.Writes {
		decision := forecast.Add(p.calls[i].Matches)
		if decision.Effect == policy.Deny {
			return &decision.Rules[0]
		}
		p.Writes[i].Rules = nil
		for _, requirement := range decision.Requirements() {
			p.Writes[i].Rules = append(p.Writes[i].Rules, requirement.Name)
			if !slices.ContainsFunc(p.Rules, requirement.Equals) {
				p.Rules, p.NeedsApproval = append(p.Rules, requirement), true
			}
		}
	}
	return nil
}

// ListNewRules returns the rules of fresh that the plan lacks, or has with other approvers.
func (p *Plan) ListNewRules(fresh *Plan) []policy.Requirement {
	return slices.DeleteFunc(slices.Clone(fresh.Rules), func(r policy.Requirement) bool { return slices.ContainsFunc(p.Rules, r.Equals) })
}
