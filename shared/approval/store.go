package approval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/codemode-lambda/codemode/shared/dynamo"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/storage"
)

// Store holds the records. It checks no permissions: Service does.
type Store struct{ storage.Store }

// PlanObjectName returns the name of the object that holds a plan, whether or not it needs approval.
func PlanObjectName(id string) string { return "plans/" + id }

func getItemKey(id string) string { return "approval#" + id }

// getListPrefix returns the prefix of the objects that list a workspace's waiting or decided plans.
func getListPrefix(workspace string, isDecided bool) string {
	list := "waiting"
	if isDecided {
		list = "decided"
	}
	return fmt.Sprintf("%s/%x/", list, sha256.Sum256([]byte(workspace)))
}

// getEntryName names the object by which a record is listed. The newest sorts first.
func (r *Record) getEntryName(isDecided bool) string {
	order := r.ExpiresAt
	if isDecided {
		order = r.decisionTime
	}
	return fmt.Sprintf("%s%d-%s", getListPrefix(r.Workspace, isDecided), math.MaxInt64-order.UnixMilli(), r.ID)
}

// parseEntryName returns the id and the time in the name of a list entry, without its prefix.
func parseEntryName(name string) (id string, order time.Time) {
	digits, id, _ := strings.Cut(name, "-")
	n, _ := strconv.ParseInt(digits, 10, 64) // anything else is far in the future
	return id, time.UnixMilli(math.MaxInt64 - n)
}

// listEntry is the content of a list entry.
type listEntry struct {
	Names []string `json:"names"`
}

// Create stores a record, and lists it as waiting. It may be repeated.
func (s Store) Create(ctx context.Context, r *Record) error {
	stored := *r
	stored.Names, stored.Awaiting = nil, nil
	encoded, err := storage.EncodeJSON(stored)
	if err == nil {
		err = storage.Save(ctx, s.Bucket, r.getEntryName(false), &listEntry{r.Names})
	}
	if err == nil {
		_, _, err = s.Table.Update(ctx, storage.Update{Key: getItemKey(r.ID), Set: dynamo.Item{"asked": encoded}, TTL: storage.Retention})
	}
	return err
}

// Get reads a record, without its Names. Its error may be storage.ErrNotFound.
func (s Store) Get(ctx context.Context, id string) (*Record, error) {
	item, err := s.GetItem(ctx, "approval", id)
	if err != nil {
		return nil, err
	}
	r, now := new(Record), time.Now()
	if err := errors.Join(storage.DecodeJSON(item["asked"], r), storage.DecodeJSON(item["decision"], &r.Decision), storage.DecodeJSON(item["votes"], &r.ApprovedBy)); err != nil {
		return nil, err
	}
	r.Status, r.Outcome = Status(dynamo.GetString(item["status"])), plan.RunOutcome(dynamo.GetString(item["outcome"]))
	r.NextPlan, r.revision = dynamo.GetString(item["next"]), dynamo.GetString(item["revision"])
	isOver := now.After(r.ExpiresAt) || r.Format < storage.Format
	switch leaseEnd := storage.DecodeTime(item["lease"]); {
	case r.Status == "" && isOver:
		r.Status = Expired
	case r.Status == "":
		r.Status, r.Outcome = Waiting, plan.Pending
	case r.Status != Approved || r.Format < storage.Format: // release 0.2.0 recorded no outcome
	case r.Outcome == plan.Running && leaseEnd.Unix() > 0 && now.After(leaseEnd):
		r.Outcome, r.isInterrupted = plan.Aborted, true
	case r.Outcome == "" || r.Outcome == plan.Pending:
		r.Outcome = plan.Pending
		if isOver {
			r.Outcome = plan.Aborted
		}
	}
	r.updateAwaiting()
	return r, nil
}

// close stores a record's denial or expiration, unless it has been decided already.
func (s Store) close(ctx context.Context, r *Record) (isStored bool, err error) {
	return s.saveDecision(ctx, r, storage.Update{Set: dynamo.Item{}, Condition: "attribute_not_exists(#stamp) OR #stamp = :stamp"})
}

// saveVotes stores a record's votes, and its approval if they complete it. It stores nothing if the record has been
// decided or has gained a vote since it was read.
func (s Store) saveVotes(ctx context.Context, r *Record) (isStored bool, err error) {
	votes, err := storage.EncodeJSON(r.ApprovedBy)
	if err != nil {
		return false, err
	}
	return s.saveDecision(ctx, r, storage.Update{
		Set: dynamo.Item{"votes": votes, "revision": dynamo.String(storage.NewID())}, Values: dynamo.Item{":previous": dynamo.String(cmp.Or(r.revision, "none"))},
		Condition: "(attribute_not_exists(#stamp) AND (attribute_not_exists(#revision) OR #revision = :previous)) OR #revision = :revision",
	})
}

// saveDecision applies update to a record's item, together with its Status and Decision unless it is still waiting.
func (s Store) saveDecision(ctx context.Context, r *Record, update storage.Update) (isStored bool, err error) {
	update.Key = getItemKey(r.ID)
	if r.Status != Waiting {
		update.Set["status"], update.Set["stamp"] = dynamo.String(string(r.Status)), dynamo.String(storage.NewID())
		if update.Set["decision"], err = storage.EncodeJSON(r.Decision); err != nil {
			return false, err
		}
	}
	isStored, _, err = s.Table.Update(ctx, update)
	if isStored && r.Status != Waiting {
		s.moveToHistory(ctx, r)
	}
	return isStored, err
}

// moveToHistory lists a record as decided. The decision stands if that fails: the plan is then missing from the
// history, or its waiting entry costs each listing a read.
func (s Store) moveToHistory(ctx context.Context, r *Record) {
	r.decisionTime = time.Now()
	entry := &listEntry{s.readNames(ctx, r.getEntryName(false))}
	if storage.Save(ctx, s.Bucket, r.getEntryName(true), entry) == nil {
		_ = s.Bucket.Delete(ctx, r.getEntryName(false))
	}
}

// readNames returns the names in a list entry, or none if it cannot be read.
func (s Store) readNames(ctx context.Context, entryName string) []string {
	entry, err := storage.Load[listEntry](ctx, s.Bucket, entryName)
	if err != nil {
		return nil
	}
	return entry.Names
}

// Expire closes a waiting record whose run cannot continue.
func (s Store) Expire(ctx context.Context, r *Record) error {
	r.Status, r.Outcome, r.Awaiting = Expired, "", nil
	_, err := s.close(ctx, r)
	return err
}

// Outcome is what has become of an approved plan's writes.
type Outcome struct {
	Attempts []plan.Attempt `json:"attempts"`
	// Message says why the plan stopped short.
	Message string `json:"message,omitzero"`
}

// MarkRunning records that a step is applying a plan, and will have reported its end by leaseEnd.
func (s Store) MarkRunning(ctx context.Context, id string, leaseEnd time.Time) error {
	return s.setOutcome(ctx, id, plan.Running, leaseEnd)
}

// Report records how a plan stands at the end of a step.
func (s Store) Report(ctx context.Context, id string, state plan.RunOutcome, outcome *Outcome) error {
	if outcome != nil {
		if err := storage.Save(ctx, s.Bucket, "outcomes/"+id, outcome); err != nil {
			return err
		}
	}
	return s.setOutcome(ctx, id, state, time.Time{})
}

func (s Store) setOutcome(ctx context.Context, id string, state plan.RunOutcome, leaseEnd time.Time) error {
	return s.update(ctx, id, dynamo.Item{"outcome": dynamo.String(string(state)), "lease": storage.EncodeTime(leaseEnd)})
}

// Link records nextID as the plan that followed id. It reports false if id has no record.
func (s Store) Link(ctx context.Context, id, nextID string) (exists bool, err error) {
	exists, _, err = s.Table.Update(ctx, storage.Update{Key: getItemKey(id), Set: dynamo.Item{"next": dynamo.String(nextID)}, Condition: "attribute_exists(#asked)"})
	return exists, err
}

func (s Store) update(ctx context.Context, id string, set dynamo.Item) error {
	_, _, err := s.Table.Update(ctx, storage.Update{Key: getItemKey(id), Set: set, Condition: "attribute_exists(#asked)"})
	return err
}

// loadOutcome returns what has been reported of a plan's writes, which may be nothing.
func (s Store) loadOutcome(ctx context.Context, id string) (*Outcome, error) {
	outcome, err := storage.Load[Outcome](ctx, s.Bucket, "outcomes/"+id)
	if errors.Is(err, storage.ErrNotFound) {
		return &Outcome{}, nil
	}
	return outcome, err
}
