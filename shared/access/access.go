// Package access says who a caller is and what it may call. The gate and search both ask Check,
// so what an agent can find and what it can do never differ.
package access

import (
	"cmp"
	"slices"
	"time"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// DefaultWorkspace is the only workspace of an API that declares no isolation.
const DefaultWorkspace = "default"

// Everything is the scope that holds all others. Only an API key can have it.
const Everything = "*"

// Approve is the one scope of an approver, who decides on plans and can call nothing. Everything does not include it.
const Approve = "codemode:approve"

// Caller is an authenticated credential. Its texts have no control characters.
type Caller struct {
	// Credential identifies the key, or the issuer and subject, and is no secret. Rate counters and workers go by it.
	Credential string
	Subject    string
	// Name is for display only, and may be empty. Compare callers by Subject.
	Name      string
	Workspace string
	Scopes    []string
	// Groups are an approver's, which rules name. The slice is shared and read-only.
	Groups []string
	// ReadOnly is set on the route that hides and refuses writes.
	ReadOnly bool
	// Approval makes each of the caller's writes wait for a person.
	Approval bool
	// The credential's own rate limits. Zero means the deployment's.
	RequestsPerMinute, RunsPerMinute int

	// NamedAPISecrets are a key's own secrets, by API name. ForAPI selects one as APISecret. The map is shared and read-only.
	NamedAPISecrets map[string]Secret `json:"-"`

	// What the API's credential may ask of a caller. A key may have the first, and an access token has the rest.
	APISecret    Secret            `json:"-"`
	Token        Secret            `json:"-"`
	TokenExpires time.Time         `json:"-"`
	Claims       map[string]string `json:"-"` // those that can name someone; shared, so not to be changed
}

// Denial is the reason why a caller may not call an operation.
type Denial uint8

// The verdicts of Check.
const (
	Allowed Denial = iota
	WrongWorkspace
	ReadOnly
	InsufficientScope
	Approver
)

// Check is the one rule for what a caller may call.
func (c *Caller) Check(isolation contract.Isolation, rule contract.Rule) Denial {
	switch {
	case c.IsApprover():
		return Approver
	case isolation == contract.SingleWorkspace && c.Workspace != DefaultWorkspace:
		return WrongWorkspace
	case rule.Write && c.ReadOnly:
		return ReadOnly
	case len(rule.Scopes) > 0 && !slices.ContainsFunc(rule.Scopes, c.holdsAll):
		return InsufficientScope
	default:
		return Allowed
	}
}

// DisplayName returns Name, or Subject if the caller has no name.
func (c *Caller) DisplayName() string { return cmp.Or(c.Name, c.Subject) }

// IsApprover reports whether the caller may decide on the plans of its workspace.
func (c *Caller) IsApprover() bool { return slices.Equal(c.Scopes, []string{Approve}) }

// NeedsApproval reports whether a person must agree before the caller makes a call under this rule.
func (c *Caller) NeedsApproval(rule contract.Rule) bool {
	return rule.Write && (rule.Approval || c.Approval)
}

// ListMissingScopes gives the fewest scopes that the caller would have to gain to satisfy the rule.
func (c *Caller) ListMissingScopes(rule contract.Rule) []string {
	var smallestSet []string
	for i, alternative := range rule.Scopes {
		missing := slices.DeleteFunc(slices.Clone(alternative), c.holds)
		if i == 0 || len(missing) < len(smallestSet) {
			smallestSet = missing
		}
	}
	return smallestSet
}

func (c *Caller) holds(scope string) bool {
	return scope != Approve && (slices.Contains(c.Scopes, scope) || slices.Contains(c.Scopes, Everything))
}

func (c *Caller) holdsAll(scopes []string) bool {
	return !slices.ContainsFunc(scopes, func(scope string) bool { return !c.holds(scope) })
}
