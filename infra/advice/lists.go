package advice

import (
	"slices"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/pagination"
)

// lists suggests no fix: a wrong rule for paging would give a part of a list as the whole.
func (r *review) lists() Concern {
	c := Concern{
		Title:  "Lists that have no paging rule",
		Remedy: "request.all may refuse them. Describe each with " + pagingKey + ", or set that to false if one response is the whole list.",
	}
	for _, op := range r.operations {
		if _, problem := pagination.NewList(r.index, op.Operation).Classify(); problem != "" && !r.readsOneThing(op) {
			c.Findings = append(c.Findings, Finding{Route: op.Route, Reason: problem})
		}
	}
	return c
}

// readsOneThing is true of a read that returns one record, though that may hold the start of a list.
func (r *review) readsOneThing(op *operation) bool {
	response := contract.Resolver{Lookup: r.index.Schema}.Merge(op.Response.Schema)
	if response.Types&contract.TypeArray != 0 || slices.ContainsFunc(op.Parameters, func(p contract.Parameter) bool { return p.In == contract.InQuery && pagination.IsParameter(p.Name) }) {
		return false
	}
	_, atEnd := op.lastLiteral()
	return !atEnd || slices.ContainsFunc(response.Properties, func(p contract.Property) bool { return p.Name == "id" })
}
