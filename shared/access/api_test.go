package access

import (
	"slices"
	"strings"
	"testing"
)

func TestForAPIKeepsOnlyTheScopesOfThatAPI(t *testing.T) {
	for _, c := range []struct{ scopes, api, want string }{
		{"read billing:write", "", "read billing:write"},
		{"*", "billing", "*"},
		{"billing:* orders:read", "billing", "*"},
		{"billing:read billing:refunds:write orders:write", "billing", "read refunds:write"},
		{"read orders:* billing billing: billing-v2:read Billing:read", "billing", ""},
		{"codemode:approve", "billing", ""},
		{"billing:codemode:approve", "billing", ""},
	} {
		caller := Caller{Scopes: strings.Fields(c.scopes)}
		scoped, ok := caller.ForAPI(c.api)
		if !slices.Equal(scoped.Scopes, strings.Fields(c.want)) || ok != (c.want != "") {
			t.Errorf("%+v: got %q, %v", c, scoped.Scopes, ok)
		}
	}
}

func TestForAPIKeepsOnlyTheSecretOfThatAPI(t *testing.T) {
	caller := Caller{Scopes: []string{Everything}, APISecret: NewSecret("unnamed"), NamedAPISecrets: map[string]Secret{"billing": NewSecret("of billing")}}
	for api, want := range map[string]string{"": "unnamed", "billing": "of billing", "orders": ""} {
		if scoped, _ := caller.ForAPI(api); scoped.APISecret.Reveal() != want {
			t.Errorf("the API %q got the secret %q", api, scoped.APISecret.Reveal())
		}
	}
}
