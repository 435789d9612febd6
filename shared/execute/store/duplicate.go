package store

import (
	"context"
	"time"

	"github.com/codemode-lambda/codemode/shared/dynamo"
	"github.com/codemode-lambda/codemode/shared/storage"
)

// Original is the latest run of one program by one owner, of which a later one may be a duplicate.
type Original struct {
	Run string
	// LeaseExpiresAt is when its current step will have ended, or zero. ExpiresAt is when it stops having duplicates.
	LeaseExpiresAt, ExpiresAt time.Time
	// FirstWrite is the operation of its first write, once it has ended. Only a run with the same is then its duplicate.
	FirstWrite string
	Summary    string // of its writes and its token, for the duplicate's answer
}

func (o *Original) newUpdate(program, condition string) storage.Update {
	return storage.Update{
		Key: "duplicate#" + program, Condition: condition, TTL: max(time.Until(o.ExpiresAt), 0) + time.Hour,
		Set: dynamo.Item{
			"run": dynamo.String(o.Run), "busy": storage.EncodeTime(o.LeaseExpiresAt), "until": storage.EncodeTime(o.ExpiresAt),
			"first": dynamo.String(o.FirstWrite), "summary": dynamo.String(o.Summary),
		},
	}
}

func decodeOriginal(item dynamo.Item) *Original {
	return &Original{
		Run: dynamo.GetString(item["run"]), LeaseExpiresAt: storage.DecodeTime(item["busy"]), ExpiresAt: storage.DecodeTime(item["until"]),
		FirstWrite: dynamo.GetString(item["first"]), Summary: dynamo.GetString(item["summary"]),
	}
}

// RegisterOriginal makes a run the original of a program, or returns the one that is. With firstWrite, it replaces an
// ended run whose first write went to another operation.
func (s Store) RegisterOriginal(ctx context.Context, program string, run *Original, firstWrite string) (earlier *Original, err error) {
	update := run.newUpdate(program, "attribute_not_exists(#run) OR #run = :run OR #until < :now")
	update.Values = dynamo.Item{":now": storage.EncodeTime(time.Now())}
	if firstWrite != "" {
		update.Condition += " OR (#first <> :none AND #first <> :mine)"
		update.Values[":none"], update.Values[":mine"] = dynamo.String(""), dynamo.String(firstWrite)
	}
	isRegistered, item, err := s.Table.Update(ctx, update)
	if isRegistered || err != nil {
		return nil, err
	}
	return decodeOriginal(item), nil
}

// ReplaceOriginal makes a run the original of a program, whichever was before.
func (s Store) ReplaceOriginal(ctx context.Context, program string, run *Original) error {
	_, _, err := s.Table.Update(ctx, run.newUpdate(program, ""))
	return err
}

// UpdateOriginal says how a run stands, if it is still the original.
func (s Store) UpdateOriginal(ctx context.Context, program string, run *Original) error {
	_, _, err := s.Table.Update(ctx, run.newUpdate(program, "#run = :run"))
	return err
}

// GetOriginal reads a program's original.
func (s Store) GetOriginal(ctx context.Context, program string) (*Original, error) {
	item, err := s.Table.Get(ctx, "duplicate#"+program)
	return decodeOriginal(item), err
}
