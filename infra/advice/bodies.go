package advice

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// contentVerbs start the summaries of writes that must be told what to write.
var contentVerbs = setOf("create update edit modify replace upload patch")

func (r *review) bodies() Concern {
	c := Concern{
		Title:  "Writes with no declared body",
		Remedy: "A body is refused. Declare a requestBody, or let any body and query through with " + validateKey + ": false.",
	}
	// A thin contract, such as API Gateway's export, names its routes and no more.
	thin := !slices.ContainsFunc(r.operations, func(op *operation) bool { return len(op.Bodies) > 0 || acceptsQuery(op) })
	hasItems := map[string]bool{}
	for _, op := range r.operations {
		if at := strings.LastIndex(op.Path, "/{"); at > 0 {
			hasItems[op.Path[:at]] = true
		}
	}
	for _, op := range r.operations {
		if len(op.Bodies) > 0 || op.settles(validateKey) || !slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch}, op.Method) {
			continue
		}
		if reason := explainBody(op, hasItems); reason != "" && !acceptsContent(op) {
			f := op.finding(reason, validateKey, "false")
			if thin {
				f.Reason, f.Fix.Target = "the contract declares no body and no query at all", "$"
			}
			c.Findings = append(c.Findings, f)
		}
	}
	return c
}

func acceptsQuery(op *operation) bool {
	return slices.ContainsFunc(op.Parameters, func(p contract.Parameter) bool { return p.In == contract.InQuery || p.In == contract.InQueryString })
}

// acceptsContent reports whether a write is told what to write in its query. An option such as dry_run does not tell it.
func acceptsContent(op *operation) bool {
	return slices.ContainsFunc(op.Parameters, func(p contract.Parameter) bool { return p.In == contract.InQuery && p.Required })
}

// explainBody passes over the many writes that need no body, such as POST /orders/{id}/cancel and PUT /starred/{id}.
func explainBody(op *operation, hasItems map[string]bool) string {
	_, atEnd := op.lastLiteral()
	titled := len(op.title) > 0
	saysContent := titled && contentVerbs.find(op.title[0]) != ""
	// Below a thing, a plural is often an action on it, as in POST /repos/{id}/forks. A collection has paths for its items.
	collection := op.endsInPlural() && (!titled || hasItems[op.Path] || !slices.ContainsFunc(op.segments, isParameter))
	switch {
	case op.declared.AnyMethod:
		return "it is an ANY route"
	case op.Method == http.MethodPost && collection && (saysContent || !titled || slices.Contains([]string{"add", "post", "place", "submit", "new"}, op.title[0])):
		return "it posts to a collection"
	case saysContent && (op.Method != http.MethodPost || !atEnd || op.title[0] == "upload"):
		return "its summary starts with " + strconv.Quote(op.title[0])
	case !titled && (op.Method == http.MethodPatch || op.Method == http.MethodPut && !atEnd):
		return "a " + op.Method + " says what to change in its body"
	}
	return ""
}
