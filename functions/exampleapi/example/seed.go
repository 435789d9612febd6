package example

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

const (
	// A transaction takes 100 items, of which one is the step's receipt.
	itemsPerStep = 99
	seedTimeout  = 10 * time.Second
	// turnLength is how long the others leave the seeding to the instance that began it.
	turnLength = 3 * time.Second
)

// seed stores a workspace's samples before its first call is served.
//
// Any number of instances may try at once, or die halfway. The samples go in steps, each a transaction with a
// receipt that can be written only once, so a late instance never brings back what a caller has since changed or deleted.
func (ws workspace) seed(ctx context.Context) error {
	if _, done := ws.seeded.Load(ws.name); done {
		return nil
	}
	_, err, _ := ws.seeding.Do(ws.name, func() (any, error) {
		// Other calls wait for this one, so its caller's leaving must not stop it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), seedTimeout)
		defer cancel()
		return nil, ws.storeSamples(ctx)
	})
	if err == nil {
		ws.seeded.Store(ws.name, true)
	}
	return err
}

// A seedMark is the seeding's start, or the receipt of one of its steps.
type seedMark struct {
	ID string `json:"id"`
	// Began, in Unix milliseconds, dates the samples, so that every instance makes the same ones.
	Began int64 `json:"began"`
}

func (ws workspace) seedMarks() collection[seedMark] { return collection[seedMark]{ws, "seed"} }

func (ws workspace) storeSamples(ctx context.Context) error {
	startTime, first, err := ws.beginSeeding(ctx)
	if err != nil {
		return err
	}
	items, err := ws.sampleItems(startTime)
	if err != nil {
		return err
	}
	for i, step := range slices.Collect(slices.Chunk(items, itemsPerStep)) {
		receipt := fmt.Sprint("step", i)
		for {
			done, err := ws.hasSeedMark(ctx, receipt)
			// Transactions that meet cancel each other and are billed, so the first instance has a turn alone.
			if err == nil && !done && (first || time.Since(startTime) > turnLength) {
				done, err = ws.storeStep(ctx, receipt, step)
			}
			if err != nil {
				return err
			}
			if done {
				break
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	return nil
}

// beginSeeding gives the time at which the workspace's seeding began, and whether this call began it.
func (ws workspace) beginSeeding(ctx context.Context) (startTime time.Time, first bool, err error) {
	marks, now := ws.seedMarks(), time.Now().UnixMilli()
	start := marks.key("start")
	start["began"] = number(now)
	if err = ws.putNew(ctx, start); !conditionFailed(err) {
		return time.UnixMilli(now), true, err
	}
	mark, err := marks.get(ctx, "start")
	return time.UnixMilli(mark.Began), false, err
}

const isNew = "attribute_not_exists(pk)"

func (ws workspace) putNew(ctx context.Context, stored item) error {
	_, err := ws.client.PutItem(ctx, &dynamodb.PutItemInput{TableName: &ws.table, Item: stored, ConditionExpression: aws.String(isNew)})
	return err
}

func (ws workspace) hasSeedMark(ctx context.Context, id string) (bool, error) {
	_, err := ws.seedMarks().get(ctx, id)
	if _, missing := errors.AsType[*refusal](err); missing {
		return false, nil
	}
	return err == nil, err
}

// storeStep reports false where another instance's transaction got in the way.
func (ws workspace) storeStep(ctx context.Context, receipt string, items []item) (bool, error) {
	writes := []types.TransactWriteItem{
		{Put: &types.Put{TableName: &ws.table, Item: ws.seedMarks().key(receipt), ConditionExpression: aws.String(isNew)}},
	}
	for _, stored := range items {
		writes = append(writes, types.TransactWriteItem{Put: &types.Put{TableName: &ws.table, Item: stored}})
	}
	_, err := ws.client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: writes})
	if _, lost := errors.AsType[*types.TransactionCanceledException](err); lost {
		return false, nil
	}
	return err == nil, err
}

func (ws workspace) sampleItems(now time.Time) ([]item, error) {
	glossaries, batches := samples(now)
	glossaryItems, glossaryErr := ws.wholeGlossaries().encodeAll(glossaries)
	batchItems, batchErr := ws.batches().encodeAll(batches)
	return append(glossaryItems, batchItems...), errors.Join(glossaryErr, batchErr)
}

func (c collection[T]) encodeAll(records []T) (items []item, err error) {
	items = make([]item, len(records))
	for i, record := range records {
		if items[i], err = c.encode(record); err != nil {
			return nil, err
		}
	}
	return items, nil
}
