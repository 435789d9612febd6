package policy

import (
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/text"
)

// Requirement is what one rule requires of a plan's approval. Its JSON form is stored with the plan.
type Requirement struct {
	Name string `json:"name"`
	// Groups are the rule's approvers. Without any, every approver of the workspace satisfies it, the requester included.
	Groups []string `json:"groups,omitempty"`
	// Note says why the rule applied, if the reason is not its condition alone.
	Note string `json:"note,omitzero"`
}

// Equals reports whether two requirements are of one rule with the same approvers.
func (r Requirement) Equals(other Requirement) bool {
	return r.Name == other.Name && slices.Equal(r.Groups, other.Groups)
}

func (r Requirement) String() string {
	description := "the rule " + r.Name
	if r.Note != "" {
		description += " (" + r.Note + ")"
	}
	if len(r.Groups) > 0 {
		description += ", which needs a member of " + strings.Join(r.Groups, " or ") + " other than the requester"
	}
	return description
}

// DescribeAll names the first few requirements, for a message.
func DescribeAll(requirements []Requirement) string {
	const maxDescribed = 3
	var descriptions []string
	for _, r := range requirements[:min(len(requirements), maxDescribed)] {
		descriptions = append(descriptions, text.Truncate(r.String(), 500))
	}
	if rest := len(requirements) - maxDescribed; rest > 0 {
		descriptions = append(descriptions, text.FormatCount(rest, "more rule"))
	}
	return strings.Join(descriptions, ", and ")
}

// ListNames returns the names of the requirements' rules.
func ListNames(requirements []Requirement) (names []string) {
	for _, r := range requirements {
		names = append(names, r.Name)
	}
	return names
}

// Approver is a person who has approved a plan, with the groups that they had then.
type Approver struct {
	Subject string
	Groups  []string
}

// Approval is the evidence that people approved a plan. The gate checks each write against it.
type Approval struct {
	Credential string   // the requester's
	Operations []string // those of the plan's writes
	Rules      []string // the names of the rules that the approvers were shown
	Approvers  []Approver
}

// IsMetBy reports whether approver satisfies the requirement for a plan of the subject requester.
func (r Requirement) IsMetBy(approver Approver, requester string) bool {
	if len(r.Groups) == 0 {
		return true
	}
	isApproverGroup := func(group string) bool { return slices.Contains(r.Groups, group) }
	return !IsSameSubject(approver.Subject, requester) && slices.ContainsFunc(approver.Groups, isApproverGroup)
}

// IsSameSubject ignores letter case, since operators type the subjects of keys, and those are often email addresses.
func IsSameSubject(a, b string) bool { return strings.EqualFold(a, b) }

// ListUnmet returns the requirements that none of approvers satisfies.
func ListUnmet(requirements []Requirement, approvers []Approver, requester string) []Requirement {
	return slices.DeleteFunc(slices.Clone(requirements), func(r Requirement) bool {
		return slices.ContainsFunc(approvers, func(approver Approver) bool { return r.IsMetBy(approver, requester) })
	})
}
