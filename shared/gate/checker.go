package gate

import (
	"fmt"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate/internal/bind"
	"github.com/codemode-lambda/codemode/shared/gate/internal/hidden"
	"github.com/codemode-lambda/codemode/shared/gate/internal/upstream"
	"github.com/codemode-lambda/codemode/shared/policy"
)

// Checker applies the gate's matching and validation to a call, for advice at build time. It has no caller and no
// credential, so it authorizes nothing and cannot send.
type Checker struct {
	index  *contract.Index
	binder *bind.Binder
}

// NewChecker returns the Checker of a contract.
func NewChecker(index *contract.Index) *Checker { return &Checker{index, bind.NewBinder(index)} }

// CheckCall returns nil if path leads to op and input is valid for it, and otherwise the reason.
func (c *Checker) CheckCall(op *contract.Operation, path string, input Input) error {
	match, err := c.index.Match(op.Method, path, input.RawQuery)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, candidate := range append(match.Alternatives, match) {
		if candidate.Operation.ID == op.ID {
			_, err := c.binder.Bind(candidate, input).Encode()
			return err
		}
	}
	return fmt.Errorf("%s leads to %s", path, match.Operation)
}

// EvaluateSample returns the gate's decision on a request, given the counts of its rules. It has no settings and no
// credential, and cannot send. The error is for a request that is refused before its rules are evaluated.
func EvaluateSample(compiled *bundle.Bundle, caller *access.Caller, request Request, counts policy.Counts) (policy.Decision, error) {
	g := &Gate{bundle: compiled, apis: map[string]func() *API{}, nearest: func(*access.Caller, string, string, string) []contract.Route { return nil }}
	for _, api := range compiled.APIs {
		g.apis[api.Name] = func() *API {
			return &API{Name: api.Name, Index: api.Index, binder: bind.NewBinder(api.Index), hidden: hidden.New(api.Index)}
		}
	}
	s := &Session{gate: g, Actor: audit.Actor{Caller: caller, Direct: true}, byteBudget: upstream.ByteBudget{Each: bind.DefaultMaxBodyBytes, Total: bind.DefaultMaxBodyBytes}}
	p := &Prepared{}
	if p.api, p.caller, p.Err = s.resolveAPI(request.API); p.Err == nil {
		p.Err = s.prepare(request, p)
	}
	if p.Err != nil && p.Err.Code != errcode.DeniedByRule {
		return policy.Decision{}, p.Err
	}
	return p.Evaluate(counts), nil
}
