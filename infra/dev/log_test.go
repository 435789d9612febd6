package dev

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/audit"
)

func TestReadableLog(t *testing.T) {
	var out strings.Builder
	log := audit.Log{Handler: ReadableLog(&out), Namespace: "unseen"}
	actor := audit.Actor{Caller: &access.Caller{Subject: "dev", Workspace: "acme"}, Run: "ABCDEFGHIJ"}
	log.Request(actor, audit.Request{Operation: "GET /a", Outcome: "api_unreachable", Status: 502, Cause: errors.New("refused"), Duration: 1500 * time.Microsecond})
	log.Run(actor, audit.Run{Outcome: audit.OK, Counters: audit.Counters{Sent: 2, Writes: 1}, Duration: 3 * time.Millisecond})
	log.Plan(actor, audit.Plan{ID: "P1", Writes: 7, NeedsApproval: true})
	log.Run(actor, audit.Run{Outcome: "approval_required", Step: 1, Paused: true})
	log.Decision(actor, audit.Decision{Plan: "P1", Decision: "denied", Status: "denied"}, nil)

	const want = "ABCDEF    GET /a  502 api_unreachable  1.5 ms: refused\nABCDEF  run by dev in acme  ok  requests 2, writes 1  3 ms\n" +
		"ABCDEF  plan P1  writes 7, needs approval\nABCDEF  run by dev in acme  approval_required  requests 0, writes 0  0 ms, paused after step 1\n" +
		"ABCDEF  plan P1  denied by dev\n"
	if got := regexp.MustCompile(`\d\d:\d\d:\d\d `).ReplaceAllString(out.String(), ""); got != want {
		t.Errorf("got\n%s", got)
	}
}
