// Package storage holds what outlives a step: small items in the DynamoDB table, and objects in the bucket.
// The table has backups, so anything that may hold a request or response body goes into the bucket.
package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/codemode-lambda/codemode/shared/dynamo"
)

const (
	// RunLifetime bounds a whole run.
	RunLifetime = 7 * 24 * time.Hour
	// Retention is how long items and objects are kept. The bucket's lifecycle rule has the same value.
	Retention = RunLifetime + 24*time.Hour
	// MaxConcurrency is the number of operations that one caller should have in flight.
	MaxConcurrency = 16

	idLength = 20
)

// Errors that no retry resolves. Any other error of this package is an outage.
var (
	ErrNotFound = errors.New("not found")
	ErrCorrupt  = errors.New("corrupt")
)

// Store is a table and a bucket. It is safe for concurrent use.
type Store struct {
	Table  Table
	Bucket Bucket
}

// Table holds items by their partition key.
type Table interface {
	// Get returns an item, which is empty if there is none. The read is strongly consistent.
	Get(ctx context.Context, key string) (dynamo.Item, error)
	// Update applies an update if its condition holds. Otherwise it returns the current item.
	Update(ctx context.Context, update Update) (applied bool, current dynamo.Item, err error)
}

// Update sets attributes of one item. It must be idempotent, since a failed attempt is retried.
type Update struct {
	Key       string
	Set       dynamo.Item
	Condition string        // refers to attributes as #name, and to their new values as :name
	Values    dynamo.Item   // the other values that Condition uses
	TTL       time.Duration // 0 leaves the item's expiration as it is
}

// Bucket holds objects by name.
type Bucket interface {
	Put(ctx context.Context, name string, data []byte) error
	// Get returns an error that wraps ErrNotFound if there is no such object.
	Get(ctx context.Context, name string) ([]byte, error)
	Delete(ctx context.Context, name string) error
	// List returns up to limit names that have the prefix and sort after startAfter, in order.
	List(ctx context.Context, prefix, startAfter string, limit int) ([]string, error)
}

// NewID returns a token or an id that cannot be guessed.
func NewID() string { return strings.ToLower(rand.Text()[:idLength]) }

// IsID reports whether NewID could have returned id.
func IsID(id string) bool {
	return len(id) == idLength && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

// GetItem reads the item kind#id, for an id from NewID. It returns ErrNotFound if there is none.
func (s Store) GetItem(ctx context.Context, kind, id string) (dynamo.Item, error) {
	if !IsID(id) {
		return nil, ErrNotFound
	}
	item, err := s.Table.Get(ctx, kind+"#"+id)
	if err == nil && len(item) == 0 {
		return nil, ErrNotFound
	}
	return item, err
}

// IsPermanent reports whether err says that stored data is missing or corrupt.
func IsPermanent(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, ErrCorrupt) }

// ReadEach calls read for each key, up to MaxConcurrency at once, and returns the results in the order of the keys.
func ReadEach[T any](keys []string, read func(key string) (T, error)) ([]T, error) {
	results := make([]T, len(keys))
	var group errgroup.Group
	group.SetLimit(MaxConcurrency)
	for i, key := range keys {
		group.Go(func() (err error) {
			results[i], err = read(key)
			return err
		})
	}
	return results, group.Wait()
}
