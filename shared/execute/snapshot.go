package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/run"
	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/value"
)

const (
	// maxSnapshotTime bounds one read of a target, so that one which hangs stops nothing.
	maxSnapshotTime = 5 * time.Second
	// maxRequestsPerSnapshot allows for retries, redirects and a second read.
	maxRequestsPerSnapshot = 8
)

// targetRead is the read of one target. Its snapshot is nil until it has succeeded or failed for good.
type targetRead struct {
	target   *plan.Target
	snapshot *plan.Snapshot
}

// readSnapshots reads targets as the caller, through the gate.
func (s *step) readSnapshots(ctx context.Context, action run.ReadSnapshots) (result run.SnapshotsRead) {
	sentBefore := s.sender.Counters().Sent
	defer func() { s.snapshotRequests += s.sender.Counters().Sent - sentBefore }()
	s.sender.SetRequestBudget(maxRequestsPerSnapshot * len(action.Targets))
	reads := make([]*targetRead, len(action.Targets))
	for i, target := range action.Targets {
		reads[i] = &targetRead{target: target}
	}
	for pending := reads; len(pending) > 0 && result.Stop == nil; {
		refusal := s.readTargets(ctx, pending, action.Expected)
		pending = slices.DeleteFunc(slices.Clone(pending), func(read *targetRead) bool { return read.snapshot != nil })
		if len(pending) > 0 {
			result.Stop = s.waitToRead(ctx, refusal)
		}
	}
	byteBudget := s.runner.config.Settings.MaxStoredBytes / 2
	for _, snapshot := range plan.IndexSnapshots(s.journal.Snapshots) {
		byteBudget -= len(snapshot.Body)
	}
	for _, read := range reads {
		switch {
		case read.snapshot != nil && len(read.snapshot.Body) > byteBudget:
			read.snapshot = newUnreadable(read.target, "the plan's targets together take more than half of CODEMODE_MAX_STORED_BYTES")
		case read.snapshot == nil && !Resumable(s.runner.config.Settings):
			read.snapshot, result.Stop = newUnreadable(read.target, "the step's limits left no room to read the target"), nil
		case read.snapshot == nil:
			continue
		}
		byteBudget -= len(read.snapshot.Body)
		result.Snapshots = append(result.Snapshots, *read.snapshot)
	}
	return result
}

// waitToRead waits until a read that was postponed can be sent, or returns why the step stops instead.
func (s *step) waitToRead(ctx context.Context, refusal *gate.Error) *run.Stop {
	switch {
	case ctx.Err() != nil || refusal == nil:
		return &run.Stop{Reason: run.TimeLimit, Message: "the step ended while it read the plan's targets, and nothing is lost"}
	case refusal.Code != errcode.RateLimited:
		return run.NewOutageStop(refusal.Message)
	}
	// A resumed step waits as long as it can, since a model cannot.
	window := time.Now().Add(time.Duration(max(refusal.RetryAfter, 1)) * time.Second)
	if s.claim != nil {
		select {
		case <-time.After(time.Until(window)):
			return nil
		case <-ctx.Done():
		}
	}
	return run.NewRateLimitStop(max(int(math.Ceil(time.Until(window).Seconds())), 1))
}

// readTargets reads targets concurrently. After a refusal that postpones one, it starts no more, and returns that refusal.
func (s *step) readTargets(ctx context.Context, reads []*targetRead, expected map[string]*plan.Write) *gate.Error {
	concurrency := s.runner.config.Settings.MaxConcurrentRequests
	for _, read := range reads {
		if api, refusal := s.session.LookupAPI(read.target.Request.API); refusal == nil {
			concurrency = min(concurrency, api.MaxConcurrentRequests)
		}
	}
	group, stopped := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for _, read := range reads {
		group.Go(func() error {
			if err := stopped.Err(); err != nil {
				return err
			}
			var refusal *gate.Error
			if read.snapshot, refusal = s.readTarget(ctx, read.target); refusal != nil {
				return refusal
			}
			if shown := expected[read.target.Key()]; shown != nil && read.snapshot.State == plan.Found && read.snapshot.Record() != shown.Effect.Before {
				if second, _ := s.readTarget(ctx, read.target); second != nil {
					read.snapshot.MarkVolatile(second)
				}
			}
			return nil
		})
	}
	refusal, _ := errors.AsType[*gate.Error](group.Wait())
	return refusal
}

// readTarget returns a target's snapshot, or the refusal that postpones reading it.
func (s *step) readTarget(ctx context.Context, target *plan.Target) (*plan.Snapshot, *gate.Error) {
	request := toGateRequest(&target.Request, value.Value{})
	request.Timeout = min(maxSnapshotTime, s.runner.config.Settings.RunTimeout/4)
	prepared := s.session.Prepare(ctx, request)
	if prepared.IsWrite() {
		return newUnreadable(target, "reading the target is itself a write"), nil
	}
	result := s.sendPrepared(ctx, prepared, false)
	switch failure := result.Err; {
	case failure == nil:
		return newSnapshot(target, result.Response), nil
	case ctx.Err() != nil || failure.Code == errcode.RateLimited || failure.Code == errcode.Unavailable:
		return nil, failure
	case failure.Code != errcode.APIError:
		return newUnreadable(target, fmt.Sprintf("the target cannot be read (%s)", failure.Code)), nil
	case result.Status() == http.StatusNotFound || result.Status() == http.StatusGone:
		snapshot := newUnreadable(target, fmt.Sprintf("the target does not exist (%d)", result.Status()))
		snapshot.State = plan.Missing
		return snapshot, nil
	default:
		return newUnreadable(target, fmt.Sprintf("the target cannot be read (%d)", result.Status())), nil
	}
}

func newSnapshot(target *plan.Target, response *gate.Response) *plan.Snapshot {
	if len(response.Body) > plan.MaxSnapshotBytes {
		return newUnreadable(target, "the target is larger than "+text.FormatSize(plan.MaxSnapshotBytes))
	}
	kind, body := response.Content()
	record, err := value.ParseJSON(body)
	if kind != gate.JSONBody || err != nil {
		return newUnreadable(target, "the target is not JSON")
	}
	if flag := cmp.Or(record.Get("ok"), record.Get("success")); flag == value.NewBool(false) && record.Get("error").Kind() != value.Absent {
		return newUnreadable(target, "the API answered the read of the target with an error")
	}
	return &plan.Snapshot{Key: target.Key(), State: plan.Found, Body: body, Time: time.Now()}
}

func newUnreadable(target *plan.Target, reason string) *plan.Snapshot {
	return &plan.Snapshot{Key: target.Key(), State: plan.Unreadable, Reason: reason, Time: time.Now()}
}
