// Package trial puts sample calls through the gate's matching and validation, so that a contract's owner learns
// what would be refused before an agent does. It sends nothing, and is never linked into the function.
package trial

import (
	"math/rand/v2"
	"slices"

	"github.com/codemode-lambda/codemode/infra/advice/sample"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// attempts is how many random calls are generated before an operation counts as refused, since a sample may be invalid.
const attempts = 8

// Trial tries the operations of one contract. The same contract always gives the same results.
type Trial struct {
	index   *contract.Index
	checker *gate.Checker
}

// New returns the trial of a contract.
func New(index *contract.Index) *Trial { return &Trial{index, gate.NewChecker(index)} }

// Operation returns nil if some call of op passes, and otherwise why the smallest does not.
func (t *Trial) Operation(op *contract.Operation) error { return t.tryCalls(op, 0, nil) }

// Parameter is Operation for calls in which a parameter has this value.
func (t *Trial) Parameter(op *contract.Operation, name string, v value.Value) error {
	return t.tryCalls(op, 0, map[string]value.Value{name: v})
}

// Body is Operation for calls with this body. An unknown media type stands for the preferred one.
func (t *Trial) Body(op *contract.Operation, mediaType string, v value.Value) error {
	body := slices.IndexFunc(op.Bodies, func(b contract.Body) bool { return b.MediaType == mediaType })
	return t.tryCalls(op, max(body, 0), map[string]value.Value{"": v})
}

func (t *Trial) tryCalls(op *contract.Operation, body int, overrides map[string]value.Value) error {
	g := sample.Generator{Index: t.index}
	smallest := t.checkSample(&g, op, body, overrides)
	if smallest == nil {
		return nil
	}
	g.Random, g.Texts = rand.New(rand.NewPCG(1, 2)), []string{"a", "1", "a1"}
	for range attempts {
		if t.checkSample(&g, op, body, overrides) == nil {
			return nil
		}
	}
	return smallest
}

func (t *Trial) checkSample(g *sample.Generator, op *contract.Operation, body int, overrides map[string]value.Value) error {
	path, input := g.GenerateCall(op, body, overrides)
	return t.checker.CheckCall(op, path, input)
}
