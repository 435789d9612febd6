package advice

import (
	"slices"

	"github.com/codemode-lambda/codemode/infra/advice/trial"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/text"
)

// maxRefusalBytes keeps a refusal, which names all that is wrong, to about a line.
const maxRefusalBytes = 160

func (r *review) refusedCalls() Concern {
	c := Concern{
		Title:  "Operations for which no valid call was found",
		Remedy: "Calls made up from their schemas were refused. If the schemas are wrong, correct them or say " + validateKey + ": false.",
	}
	t := trial.New(r.index)
	for _, op := range r.operations {
		if err := t.Operation(op.Operation); err != nil {
			op.uncallable = true
			c.Findings = append(c.Findings, Finding{Route: op.Route, Reason: text.Truncate(err.Error(), maxRefusalBytes)})
		}
	}
	return c
}

func (r *review) refusedExamples() Concern {
	c := Concern{
		Title:  "Operations that refuse an example of their own",
		Remedy: "Often the example is wrong. If the API does take it, correct the schema or say " + validateKey + ": false.",
	}
	t := trial.New(r.index)
	for _, op := range r.operations {
		if op.uncallable || op.settles(validateKey) {
			continue
		}
		for _, e := range op.declared.Examples {
			var err error
			if e.Parameter == "" {
				err = t.Body(op.Operation, e.MediaType, e.Value)
			} else if !slices.ContainsFunc(op.Parameters, func(p contract.Parameter) bool {
				return p.Name == e.Parameter && p.In == contract.InPath && hasSlash(e.Value) // that is a concern of its own
			}) {
				err = t.Parameter(op.Operation, e.Parameter, e.Value)
			}
			if err != nil {
				c.Findings = append(c.Findings, Finding{Route: op.Route, Reason: text.Truncate(err.Error(), maxRefusalBytes)})
				break
			}
		}
	}
	return c
}
