package access

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
)

func TestCheck(t *testing.T) {
	public, approve := contract.Rule{}, contract.Rule{Scopes: [][]string{{Approve}}}
	write := contract.Rule{Write: true, Scopes: [][]string{{"write", "billing", "audit"}, {"admin", "write"}}}
	for _, c := range []struct {
		scopes, workspace string
		readOnly          bool
		isolation         contract.Isolation
		rule              contract.Rule
		want              Denial
		missing           string
	}{
		{"", "default", false, contract.SingleWorkspace, public, Allowed, ""},
		{"*", "acme", false, contract.SingleWorkspace, public, WrongWorkspace, ""},
		{"*", "acme", false, contract.ByHeader, write, Allowed, ""},
		{"*", "acme", true, contract.ByHeader, write, ReadOnly, ""},
		{"", "acme", true, contract.ByParameter, public, Allowed, ""},
		{"write admin", "acme", false, contract.ByHeader, write, Allowed, ""},
		{"write", "acme", false, contract.ByHeader, write, InsufficientScope, "admin"},
		{"admin billing audit", "acme", false, contract.ByHeader, write, InsufficientScope, "write"},
		{"Write Admin write:*", "acme", false, contract.ByHeader, write, InsufficientScope, "admin write"},
		{Approve, "default", false, contract.SingleWorkspace, public, Approver, ""},
		{Approve, "acme", false, contract.ByHeader, approve, Approver, Approve},
		{"*", "acme", false, contract.ByHeader, approve, InsufficientScope, Approve},
	} {
		caller := Caller{Scopes: strings.Fields(c.scopes), Workspace: c.workspace, ReadOnly: c.readOnly}
		if got, missing := caller.Check(c.isolation, c.rule), strings.Join(caller.ListMissingScopes(c.rule), " "); got != c.want || missing != c.missing {
			t.Errorf("%+v: got %d, missing %q", c, got, missing)
		}
	}
}

func TestACallersSecretsCannotBeWrittenOut(t *testing.T) {
	caller := &Caller{Subject: "erin", APISecret: NewSecret("hunter2"), Token: NewSecret("hunter2")}
	var out bytes.Buffer
	for _, shown := range []any{caller, *caller, caller.Token, &caller.Token, struct{ hidden Caller }{*caller}} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
			fmt.Fprintf(&out, verb, shown)
		}
		if err := json.NewEncoder(&out).Encode(shown); err != nil {
			t.Fatal(err)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "caller", shown)
	}
	if !strings.Contains(out.String(), "erin") || strings.Contains(out.String(), "hunter2") || caller.Token.Reveal() != "hunter2" {
		t.Error(out.String())
	}
}
