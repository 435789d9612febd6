package main

import (
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/plan"
)

func TestSkippedWritesAreGroupedByReason(t *testing.T) {
	var output strings.Builder
	printSkipped(&output, []plan.Skipped{
		{Request: "DELETE /a/1", Reason: "irreversible"}, {Request: "PUT /a/2", Reason: "changed"}, {Request: "DELETE /a/3", Reason: "irreversible"},
	})
	const want = `Not undone irreversible
             DELETE /a/1
             DELETE /a/3
Not undone changed
             PUT /a/2
`
	if output.String() != want {
		t.Errorf("got\n%s\nwant\n%s", output.String(), want)
	}
}
