package ratelimit

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/codemode-lambda/codemode/shared/dynamo"
)

// RuleCounter counts one credential's calls that match one rule in one clock hour. Each call is one conditional write,
// so no number of instances can exceed the limit. After a fault the count can be too high, and never too low.
type RuleCounter struct {
	limiter *Limiter
	pk      string
	hour    time.Time
}

// NewRuleCounter returns the counter of the current hour. It does no I/O.
func (l *Limiter) NewRuleCounter(credential, rule string) RuleCounter {
	hour := l.now().Truncate(time.Hour)
	return RuleCounter{l, fmt.Sprintf("rate#rule#%s#%d#%s", rule, hour.Unix(), credential), hour}
}

// EndsAt is when the next hour's counter replaces this one.
func (c RuleCounter) EndsAt() time.Time { return c.hour.Add(time.Hour) }

// Read returns the count.
func (c RuleCounter) Read(ctx context.Context) (int, error) {
	item, err := dynamo.Get(ctx, c.limiter.client, c.limiter.table, c.pk)
	if err != nil {
		return 0, err
	}
	count, isNumber := dynamo.GetNumber(item["calls"])
	if !isNumber {
		return 0, errors.New("the attribute calls of a rule's counter is not an integer")
	}
	return count, nil
}

// Increment adds a call if the count is below limit, and reports whether it did.
// The write leaves a random stamp, by which a retry detects that an attempt with a lost response succeeded.
func (c RuleCounter) Increment(ctx context.Context, limit int) (isCounted bool, err error) {
	stamp := strconv.FormatUint(rand.Uint64(), 36)
	write := &dynamodb.UpdateItemInput{
		TableName:                &c.limiter.table,
		Key:                      dynamo.Key(c.pk),
		UpdateExpression:         aws.String("SET stamp = :stamp, #ttl = :ttl ADD calls :one"),
		ConditionExpression:      aws.String("attribute_not_exists(stamp) OR (stamp <> :stamp AND calls < :limit)"),
		ExpressionAttributeNames: map[string]string{"#ttl": dynamo.TTL},
		ExpressionAttributeValues: dynamo.Item{
			":stamp": dynamo.String(stamp), ":ttl": dynamo.Number(c.EndsAt().Unix() + retentionSeconds), ":one": dynamo.Number(1), ":limit": dynamo.Number(limit),
		},
		ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
	}
	err = dynamo.Try(ctx, func(ctx context.Context) error {
		_, err := c.limiter.client.UpdateItem(ctx, write, dynamo.Once)
		isCounted = err == nil
		if refused, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
			isCounted, err = dynamo.GetString(refused.Item["stamp"]) == stamp, nil
		}
		return err
	})
	return isCounted, err
}

// Decrement removes a call that was counted and not sent. It makes one attempt, since applying it twice would admit
// an extra call. A failure leaves the count too high until the hour ends.
func (c RuleCounter) Decrement(ctx context.Context) {
	_, _ = c.limiter.client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName:                 &c.limiter.table,
		Key:                       dynamo.Key(c.pk),
		UpdateExpression:          aws.String("ADD calls :change"),
		ConditionExpression:       aws.String("calls > :zero"),
		ExpressionAttributeValues: dynamo.Item{":change": dynamo.Number(-1), ":zero": dynamo.Number(0)},
	}, dynamo.Once)
}
