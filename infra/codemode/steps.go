package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/execute"
	"github.com/codemode-lambda/codemode/shared/text"
)

// step is one answer of execute, as it came and decoded.
type step struct {
	execute.Answer
	raw client.Answer
}

// resumable are the pauses that need no choice from whoever started the run.
var resumable = []errcode.Code{errcode.TooManyCalls, errcode.Timeout, errcode.RateLimited, errcode.ApprovalRequired}

// shouldResume reports whether to resume unasked. Resuming a plan applies it, which a preview must never do.
func (s *step) shouldResume(preview bool) bool {
	return s.Resume != "" && s.Error != nil && slices.Contains(resumable, s.Error.Code) && (!preview || s.Plan == nil)
}

// followRun resumes a run until it ends or needs a choice, and tells progress of each step before the last.
// With an error, the step that it returns has the latest token.
func followRun(ctx context.Context, session *client.Client, arguments client.Arguments, progress io.Writer) (step, error) {
	preview, steps, requests, awaitedURL := arguments.Preview || arguments.Undo != "", 0, 0, ""
	for {
		answer, err := session.Run(ctx, arguments)
		if err != nil {
			return step{Resume: arguments.Resume}, err
		}
		s := step{raw: answer}
		// A refusal of the arguments is not JSON, and prints as it is.
		_ = json.Unmarshal([]byte(answer.Text), &s.Answer, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
		requests += s.Requests
		if !s.shouldResume(preview) {
			if steps > 0 {
				fmt.Fprintf(progress, "step %d: %s in all\n", steps+1, text.FormatCount(requests, "request"))
			}
			return s, nil
		}

		wait := time.Duration(s.Error.RetryAfter) * time.Second
		if s.Resume == arguments.Resume { // the step only waited
			wait = max(wait, time.Second)
		} else {
			steps++
			for _, line := range s.Logs {
				fmt.Fprint(progress, escapeLines("  | ", line))
			}
			fmt.Fprintf(progress, "step %d: %s so far, paused by %s\n", steps, text.FormatCount(requests, "request"), s.Error.Code)
		}
		if s.Plan != nil && s.Approve != "" && s.Approve != awaitedURL {
			awaitedURL = s.Approve
			printPlan(progress, s.Plan)
			fmt.Fprintf(progress, "Waiting for a person to approve this plan at\n  %s\n", escapeInvisible(s.Approve))
		}
		if s.Error.RetryAfter > 0 {
			fmt.Fprintf(progress, "waiting %d s\n", s.Error.RetryAfter)
		}
		arguments = client.Arguments{Resume: s.Resume}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return s, context.Cause(ctx)
		}
	}
}
