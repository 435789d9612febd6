package run

import "github.com/codemode-lambda/codemode/shared/policy"

// applyRules finds the rules that apply to the finished preview as a whole, and then calls next.
// It first reads the counts of those with over, if the preview's writes match any.
func (r *Run) applyRules(next func() Action) Action {
	r.afterRead = next
	if names := r.previewPass.preview.ListCountedRules(); names != nil {
		return ReadCounts{Rules: names}
	}
	return r.handleCounts(CountsRead{})
}

func (r *Run) handleCounts(in CountsRead) Action {
	switch {
	case in.Failure != "" && r.Step.CanPause:
		return r.pause(NewOutageStop(in.Failure))
	case in.Failure != "":
		return r.end(newStop(ServerFault, "%s", in.Failure))
	}
	if denial := r.previewPass.preview.ApplyRules(in.Counts); denial != nil {
		return r.end(newStop(DeniedByRule, "some of the plan's writes would be denied by %s, so none of it was sent; the credential has made %d of those calls in this hour",
			denial, in.Counts[denial.Name]))
	}
	return r.afterRead()
}

// describeRules returns a clause to end a request for approval, or "".
func describeRules(rules []policy.Requirement) string {
	if len(rules) == 0 {
		return ""
	}
	return ". Approval is required by " + policy.DescribeAll(rules)
}
