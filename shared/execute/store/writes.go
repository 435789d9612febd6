package store

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"

	"github.com/codemode-lambda/codemode/shared/dynamo"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/storage"
)

// maxChunkBytes lets a DynamoDB item of 400 KB hold the writes of the steps before and after its token.
const maxChunkBytes = 180 << 10

// WriteList is the writes of one step, in the table. Those that do not fit into the token's item are in further items.
type WriteList struct {
	Writes      []journal.Write `json:"writes"`
	ExtraChunks int             `json:"write_chunks,omitzero"`
}

func getChunkKey(name string, number int) string { return fmt.Sprintf("run#%s#%d", name, number) }

func measureWrite(write journal.Write) int {
	encoded, _ := json.Marshal(write, jsontext.AllowInvalidUTF8(true)) // whatever cannot be encoded fails when its chunk is
	return len(encoded) + 1
}

// saveWrites stores all chunks but the first, which it returns.
func (s Store) saveWrites(ctx context.Context, name string, writes []journal.Write) (list WriteList, err error) {
	for isFirst := true; len(writes) > 0; isFirst = false {
		count := 1
		for size := measureWrite(writes[0]); count < len(writes); count++ {
			size += measureWrite(writes[count])
			if size > maxChunkBytes {
				break
			}
		}
		chunk := writes[:count]
		writes = writes[count:]
		if isFirst {
			list.Writes = chunk
			continue
		}
		list.ExtraChunks++
		encoded, err := storage.EncodeJSON(chunk)
		if err == nil {
			_, _, err = s.Table.Update(ctx, storage.Update{Key: getChunkKey(name, list.ExtraChunks), Set: dynamo.Item{"writes": encoded}, TTL: storage.Retention})
		}
		if err != nil {
			return list, err
		}
	}
	return list, nil
}

func (s Store) loadWrites(ctx context.Context, name string, list WriteList) (stepWrites, error) {
	step := stepWrites{list.Writes, true}
	for number := 1; number <= list.ExtraChunks; number++ {
		item, err := s.Table.Get(ctx, getChunkKey(name, number))
		if err != nil {
			return step, err
		}
		var chunk []journal.Write
		isRead := storage.DecodeJSON(item["writes"], &chunk) == nil && len(chunk) > 0
		step = stepWrites{append(step.writes, chunk...), step.isComplete && isRead}
	}
	return step, nil
}

type stepWrites struct {
	writes     []journal.Write
	isComplete bool
}

// ListWrites returns the writes of a run up to a token, and of that token's step if it has ended, without reading a
// journal of the current format. isComplete is false if some may be missing.
func (s Store) ListWrites(ctx context.Context, token string, state *Token) (writes []journal.Write, isComplete bool, err error) {
	steps, err := storage.ReadEach(state.Tokens, func(token string) (stepWrites, error) { return s.loadPauseWrites(ctx, token) })
	if err == nil && state.Spent != nil {
		var last stepWrites
		last, err = s.loadWrites(ctx, token+"#spent", state.Spent.WriteList)
		last.isComplete = last.isComplete && (state.Format > 0 || !mayBeTruncated(last.writes))
		steps = append(steps, last)
	}
	for _, step := range steps {
		writes = append(writes, step.writes...)
	}
	return writes, !slices.ContainsFunc(steps, func(step stepWrites) bool { return !step.isComplete }), err
}

func (s Store) loadPauseWrites(ctx context.Context, token string) (stepWrites, error) {
	state, err := s.GetToken(ctx, token)
	switch {
	case storage.IsPermanent(err):
		return stepWrites{}, nil
	case err != nil:
		return stepWrites{}, err
	case state.Format == 0 && mayBeTruncated(state.Writes):
		return s.loadFormat1Writes(ctx, token, state.Writes)
	default:
		return s.loadWrites(ctx, token+"#pause", state.WriteList)
	}
}

// mayBeTruncated reports whether release 0.2.0, which stored only one chunk, may have cut a list.
func mayBeTruncated(writes []journal.Write) bool {
	size := 0
	for _, write := range writes {
		size += measureWrite(write)
	}
	return size > maxChunkBytes/2
}

// format1Part is what can be used of a journal's part of release 0.2.0.
type format1Part struct {
	Writes []struct {
		Seq, Status               int
		Operation, Request, Query string
		Values                    []string
		Made                      struct{ ID, Number, IID, Slug []byte }
	}
}

// loadFormat1Writes completes the table's list of a step's writes from its journal.
func (s Store) loadFormat1Writes(ctx context.Context, token string, listed []journal.Write) (stepWrites, error) {
	part, err := storage.LoadFormat1[format1Part](ctx, s.Bucket, PartObjectName(token))
	if storage.IsPermanent(err) {
		return stepWrites{writes: listed}, nil
	} else if err != nil {
		return stepWrites{}, err
	}
	for _, w := range part.Writes[min(len(listed), len(part.Writes)):] {
		listed = append(listed, journal.Write{
			Seq: w.Seq, Operation: w.Operation, Request: w.Request, Values: w.Values, Query: w.Query, Status: w.Status,
			Created: journal.IDs{ID: w.Made.ID, Number: w.Made.Number, IID: w.Made.IID, Slug: w.Made.Slug},
		})
	}
	return stepWrites{listed, true}, nil
}
