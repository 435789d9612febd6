package store

import (
	"slices"
	"sync"

	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/plan"
)

// A Cache holds up to maxCachedRuns runs, each with up to maxCachedBytes of bodies.
const maxCachedRuns, maxCachedBytes = 4, 16 << 20

// Loaded is what a step has read of a run. None of it changes once it is stored.
type Loaded struct {
	// Parts are the journal's, in the order of the run's tokens.
	Parts []*journal.Part
	// Plan is the one with PlanID, or nil.
	PlanID string
	Plan   *plan.Plan
}

func (l Loaded) countBodyBytes() (size int) {
	for _, part := range l.Parts {
		for _, turn := range part.Turns {
			for _, entry := range turn.Entries {
				size += len(entry.Reply.Body)
			}
		}
		for _, snapshot := range part.Snapshots {
			size += len(snapshot.Body)
		}
	}
	for i := 0; l.Plan != nil && i < len(l.Plan.Writes); i++ {
		size += len(l.Plan.Writes[i].Request.Body)
	}
	return size
}

// Cache keeps what an instance has read of the runs that it paused last, since the next step usually comes to the same
// instance. Without it each step reads and decodes all the steps before it. The zero Cache is empty.
type Cache struct {
	mu   sync.Mutex
	runs []cachedRun // the oldest first
}

type cachedRun struct {
	token  string
	loaded Loaded
}

// Put keeps loaded for the step that a new token stands for.
func (c *Cache) Put(token string, loaded Loaded) {
	if len(loaded.Parts) == 0 || loaded.countBodyBytes() > maxCachedBytes {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.runs = append(slices.Delete(c.runs, 0, max(len(c.runs)+1-maxCachedRuns, 0)), cachedRun{token, loaded})
}

// Remove returns what is kept for a token, if anything. No other step then shares it.
func (c *Cache) Remove(token string) (loaded Loaded) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if index := slices.IndexFunc(c.runs, func(run cachedRun) bool { return run.token == token }); index >= 0 {
		loaded = c.runs[index].loaded
		c.runs = slices.Delete(c.runs, index, index+1)
	}
	return loaded
}
