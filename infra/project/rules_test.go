package project

import (
	"slices"
	"strings"
	"testing"
)

const refundsContract = `{openapi: 3.0.3, info: {title: Billing, version: "1"}, paths: {
  /refunds: {post: {responses: {}, parameters: [{name: notify, in: query, schema: {type: boolean}}], requestBody: {content: {application/json: {schema: {properties: {
    amount: {type: number}, metadata: {type: object}, lines: {type: array, items: {properties: {price: {type: number}}}}}}}}}}},
  '/refunds/{id}': {get: {responses: {}}, delete: {responses: {}, x-internal: true}}}}`

// compileRules builds a project whose first rule starts on line 3.
func compileRules(t *testing.T, rules string) (*Build, error) {
	enterProject(t, "billing.yaml", refundsContract, "codemode.yaml", "apis: {billing: {contract: billing.yaml}}\nrules:\n"+rules)
	p, err := Load(Options{})
	if err != nil {
		return nil, err
	}
	return p.Compile(CompileOptions{})
}

func TestEachMistakeInARuleHasItsLine(t *testing.T) {
	const start = "- name: a\n  operations: [POST /refunds]\n  effect: approve\n"
	for rules, want := range map[string]string{
		"- {name: a, effect: deny}":                                        ":3: a rule has no operations",
		"- {name: a b, operations: ['*'], effect: deny}":                   `:3: "a b" is not a valid name`,
		"- {name: a, operations: ['*'], effect: allow}":                    `:3: the rule a: effect is "allow", and must be approve or deny`,
		"- {name: a, operations: POST /refunds, effect: deny}":             ":3: the rule a: operations must be a list",
		"- {name: a, operations: [/refunds], effect: deny}":                `:3: the rule a: the operation "/refunds" is not of the form`,
		"- {name: a, operations: [POST /refund], effect: deny}":            `:3: the rule a: "POST /refund" matches no operation that agents get; did you mean "POST /refunds"?`,
		"- {name: a, operations: ['*', DELETE *], effect: deny}":           `:3: the rule a: "DELETE *" matches no operation`,
		"- {name: a, operations: [GET /refunds/7], effect: deny}":          "with {name} or * for a path value",
		"- {name: a, operations: ['*'], effect: deny, approvers: [legal]}": ":3: the rule a: nobody can approve what a rule denies",
		start + start:                                              ":6: the rule on line 3 is also named a",
		start + "  approver: [finance]":                            `:6: a rule has the unknown key "approver"; did you mean approvers?`,
		start + "  approvers: []":                                  ":6: a rule's approvers is empty",
		start + "  over: 1,000":                                    `:6: the rule a: over is "1,000"`,
		start + "  over: 020":                                      `:6: the rule a: over is "020"`,
		start + "  when:":                                          ":6: a rule's when is empty",
		start + "  when: !request.query.notify true":               ":6: the rule a: when must be a string; quote it",
		start + "  when: ! request.query.notify":                   ":6: the rule a: when must be a string; quote it",
		start + "  when: request.body.amount = 5":                  ":6: the rule a: when: Syntax error",
		start + "  when: request.body.amuont > 5":                  ":6: the rule a: when: none of the rule's operations has request.body.amuont; did you mean amount?",
		start + "  when: request.body.amount.value > 5":            "has request.body.amount.value",
		start + "  when: request.query.amount > 5":                 "has request.query.amount; request.query has notify",
		start + "  when: request.params.id == 'a'":                 "has request.params.id",
		start + "  when: request.body.lines.exists(l, l.cost > 5)": "has request.body.lines[*].cost; request.body.lines[*] has price",
	} {
		if _, err := compileRules(t, rules); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "codemode.yaml:") {
			t.Errorf("%s\ngot %v\nwant %s", rules, err, want)
		}
	}
}

func TestTheLockFileHasTheRules(t *testing.T) {
	build, err := compileRules(t, `
- name: large
  operations: [billing POST /refunds]
  when: request.body.metadata.team == "a" || request.body.lines[0].price > 5
  effect: Approve
  approvers: [legal, finance]
- {name: bulk, operations: ['*'], over: 20, effect: approve}`)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"billing GET /refunds/{id}  write scopes=billing:read+billing:write rules=bulk",
		"billing POST /refunds  write scopes=billing:write rules=bulk,large",
		"rule bulk  approve over=20",
		`rule large  approve approvers=finance,legal when="request.body.metadata.team == \"a\" || request.body.lines[0].price > 5"`,
	}
	if got := build.lockLines(); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}
