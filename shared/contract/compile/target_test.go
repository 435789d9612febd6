package compile

import (
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
)

func buildTargetContract(target string) contractFiles {
	return api(`paths:
  /refunds/{order}/{line}: {post: {x-codemode-target: ` + target + `}}
  /orders/{id}: {get: {}}
  /audits/{id}: {get: {x-internal: true}}
  /resets/{id}: {get: {x-codemode-effect: write}}
  /drafts/{id}: {put: {}}`)
}

func TestTargetReachesTheIndex(t *testing.T) {
	for setting, expected := range map[string]contract.Operation{`"/orders/{order}"`: {Target: "/orders/{order}"}, "false": {NoTarget: true}} {
		index, err := contract.Open(string(buildTargetContract(setting).compile(t).Index))
		if err != nil {
			t.Fatal(err)
		}
		if op := index.Operation(0); op.Target != expected.Target || op.NoTarget != expected.NoTarget {
			t.Errorf("%s gave Target %q and NoTarget %v", setting, op.Target, op.NoTarget)
		}
	}
}

func TestInvalidTargetStopsTheBuild(t *testing.T) {
	for setting, expected := range map[string]string{
		"true":                    "api.yaml:3: x-codemode-target must be false, or a path template",
		`"GET /orders/{order}"`:   "must be false, or a path template",
		`"/orders/{order}?all=1"`: "with no query",
		`"/orders/{id}"`:          "{id} is not a path parameter",
		`"/audits/{order}"`:       "GET /audits/{order} is not a visible read",
		`"/resets/{order}"`:       "is not a visible read",
		`"/drafts/{order}"`:       "is not a visible read",
	} {
		buildTargetContract(setting).refuses(t, expected)
	}
}
