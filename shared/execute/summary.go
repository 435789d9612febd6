package execute

import (
	"encoding/json/jsontext"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/run"
)

const (
	// maxListed is how many writes of one kind are listed one by one. More become one entry.
	maxListed      = 10
	maxWritesBytes = 1 << 20
	// readBeforeRedoing takes the place of run.SkipListed where the list may lack writes.
	readBeforeRedoing = "there may be more writes than those listed: read the API before anything is redone"
)

// Write is a write that was sent, listed so that a retry need not repeat it. With a Count it stands for many of one operation.
type Write struct {
	Request string         `json:"request"`
	Status  jsontext.Value `json:"status"` // the API's, or "unknown"
	// Rejected says that the status is a success, and the body reports an error.
	Rejected bool `json:"rejected,omitzero"`
	journal.IDs
	// Call is the ordinal of the write's request() in the program. A run's only write has none.
	Call  int            `json:"call,omitzero"`
	Count int            `json:"count,omitzero"`
	Each  []GroupedWrite `json:"each,omitempty"`
}

// GroupedWrite is what tells one write of a group from the others.
type GroupedWrite struct {
	Path  []string `json:"path,omitempty"` // the values of its parameters
	Query string   `json:"query,omitzero"`
	journal.IDs
	Call int `json:"call,omitzero"`
}

// groupItems makes one group of each key that has more than limit items, and leaves the other items alone, in order.
// The zero key is never grouped.
func groupItems[T any, K comparable](items []T, limit int, getKey func(*T) K) (groups [][]*T) {
	keys, counts, indexes := make([]K, len(items)), map[K]int{}, map[K]int{}
	for i := range items {
		keys[i] = getKey(&items[i])
		counts[keys[i]]++
	}
	var zero K
	for i, key := range keys {
		index, exists := indexes[key]
		if !exists || key == zero || counts[key] <= limit {
			index, groups = len(groups), append(groups, nil)
		}
		indexes[key], groups[index] = index, append(groups[index], &items[i])
	}
	return groups
}

// listWrites lists a run's writes: in full if it has failed for good, so that a new program can skip them.
func (a *Answer) listWrites(writes []journal.Write) {
	a.listWithin(writes, a.Error != nil && a.Resume == "", maxWritesBytes)
}

// listWithin lists writes within maxBytes. Those that failed, or whose outcome is unknown, are named even without inFull.
func (a *Answer) listWithin(writes []journal.Write, inFull bool, maxBytes int) {
	writes = slices.Clone(writes)
	slices.SortStableFunc(writes, func(a, b journal.Write) int { return a.Seq - b.Seq })
	if len(writes) == 1 { // there is no other to tell it from
		writes[0].Call = 0
	}
	type groupKey struct {
		operation string
		status    int
		rejected  bool
	}
	// Where the list is too long, failures are grouped too, and at last groups lose their members.
	for _, detail := range []struct{ groupsFailures, namesMembers bool }{{false, true}, {true, true}, {true, false}} {
		a.Writes = nil
		for _, group := range groupItems(writes, maxListed, func(w *journal.Write) groupKey {
			if !w.Succeeded() && !detail.groupsFailures {
				return groupKey{}
			}
			return groupKey{w.Operation, w.Status, w.Rejected}
		}) {
			a.Writes = append(a.Writes, newWriteEntry(group, detail.namesMembers && (inFull || !group[0].Succeeded())))
		}
		if !detail.namesMembers {
			a.markWritesTruncated()
		}
		if len(writes) <= maxListed || measureJSON(a.Writes) <= maxBytes {
			return
		}
	}
	for len(a.Writes) > maxListed && measureJSON(a.Writes) > maxBytes {
		a.Writes = a.Writes[:len(a.Writes)/2]
	}
}

// markWritesTruncated keeps an answer whose list is not whole from telling the agent to rely on it.
func (a *Answer) markWritesTruncated() {
	a.Truncated.Writes = "there are too many to name each; read the API before anything is redone"
	if a.Error != nil {
		a.Error.Message = strings.Replace(a.Error.Message, run.SkipListed, readBeforeRedoing, 1)
	}
}

func newWriteEntry(group []*journal.Write, withEach bool) Write {
	first := group[0]
	entry := Write{Request: first.Operation, Status: strconv.AppendInt(nil, int64(first.Status), 10), Rejected: first.Rejected, Count: len(group)}
	if first.Status == 0 {
		entry.Status = jsontext.Value(`"unknown"`)
	}
	if len(group) == 1 {
		entry.Request, entry.IDs, entry.Call, entry.Count = strings.TrimSuffix(first.Request+"?"+first.Query, "?"), first.Created, first.Call, 0
		return entry
	}
	for i := 0; withEach && i < len(group); i++ {
		entry.Each = append(entry.Each, GroupedWrite{group[i].Values, group[i].Query, group[i].Created, group[i].Call})
	}
	return entry
}
