package compile

import (
	"slices"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// RuleCoverage says which operations a rule of codemode.yaml covers.
type RuleCoverage struct {
	Name     string
	Approves bool // the rule sends calls for approval, which makes its operations writes
	Covers   func(contract.Route) bool
}

// applyRules records the rules that cover each operation. It runs after all that the contract decides, which it can only restrict.
func applyRules(operations []*operation, rules []RuleCoverage) {
	for _, op := range operations {
		for _, rule := range rules {
			if !op.visible() || !rule.Covers(op.Route) {
				continue
			}
			op.Rule.RuleNames = append(op.Rule.RuleNames, rule.Name)
			if rule.Approves && !op.Rule.Write {
				op.promoteToWrite()
			}
		}
	}
}

// promoteToWrite makes a read a write. It needs the scopes of both, so that no credential gains access to it.
func (op *operation) promoteToWrite() {
	op.Rule.Write, op.Rule.Approval, op.isPromoted, op.Paging = true, op.approval, true, contract.Paging{}
	hasDeclaredScopes := op.scoped || slices.ContainsFunc(op.requirements, func(r requirement) bool { return len(r.scopes) > 0 })
	if !hasDeclaredScopes {
		op.Rule.Scopes = both(op.Rule.Scopes, [][]string{{"write"}})
	}
	op.notes = append(op.notes, "a rule sends these reads for approval, so they count as writes")
}
