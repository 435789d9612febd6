package policy

import (
	"errors"
	"slices"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/policy/expression"
)

// Rule is a compiled rule of codemode.yaml. The operations that it covers name it, in contract.Rule.RuleNames.
// Its JSON form is stored in the bundle.
type Rule struct {
	Name   string `json:"name"`
	Effect Effect `json:"effect"`
	// Condition is nil for a rule that matches every call to its operations.
	Condition *expression.Program `json:"condition,omitzero"`
	// Over is the number of matching calls that a credential may make in a clock hour before the rule applies.
	Over      int      `json:"over,omitzero"`
	Approvers []string `json:"approvers,omitempty"` // groups
}

// Rules are a deployment's rules, in the order of codemode.yaml.
type Rules []*Rule

// Input is the request as a condition sees it.
type Input struct {
	API, Method               string
	Path, Params, Query, Body expression.Data
}

// Match is a rule whose condition holds for a request, or cannot be evaluated.
type Match struct {
	*Rule
	Err error // why the condition cannot be evaluated, or nil
}

// Match returns the matches among the named rules. readInput is called at most once, and only if one has a condition.
func (rules Rules) Match(names []string, caller *access.Caller, readInput func() Input) (matches []Match) {
	var evaluator *expression.Evaluator
	for _, name := range names {
		index := slices.IndexFunc(rules, func(rule *Rule) bool { return rule.Name == name })
		if index < 0 {
			return []Match{{&Rule{Name: name, Effect: Deny}, errors.New("the bundle lacks it")}}
		}
		match, holds := Match{Rule: rules[index]}, true
		if match.Condition != nil {
			if evaluator == nil {
				evaluator = expression.NewEvaluator(newVariables(caller, readInput()))
			}
			holds, match.Err = evaluator.Evaluate(match.Condition)
		}
		if holds || match.Err != nil {
			matches = append(matches, match)
		}
	}
	return matches
}

func newVariables(caller *access.Caller, input Input) expression.Value {
	type members = map[string]expression.Value
	return expression.NewMap(members{
		"request": expression.NewMap(members{
			"api": expression.NewString(input.API), "method": expression.NewString(input.Method), "path": expression.NewData(input.Path),
			"params": expression.NewData(input.Params), "query": expression.NewData(input.Query), "body": expression.NewData(input.Body),
		}),
		"caller": expression.NewMap(members{
			"subject": expression.NewString(caller.Subject), "workspace": expression.NewString(caller.Workspace), "scopes": expression.NewStrings(caller.Scopes),
		}),
	})
}
