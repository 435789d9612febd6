// Package dynamo is what API keys, rate counters and paused runs share: the shape of their one DynamoDB table,
// its client, and how long a caller is kept waiting for it.
package dynamo

import (
	"context"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

const (
	// PartitionKey names the table's only key attribute, a string.
	PartitionKey = "pk"
	// TTL names the attribute that holds the Unix time after which DynamoDB may delete an item.
	TTL = "ttl"

	// Timeout is the longest that a caller waits for the table, which leaves time to say so within two seconds.
	Timeout = 1600 * time.Millisecond
	// firstAttemptTimeout is long enough for a cold TLS handshake, and leaves most of Timeout
	// for a new connection if the kept one died in silence while the process was frozen.
	firstAttemptTimeout = 600 * time.Millisecond
	attempts            = 3
)

// Item is a DynamoDB item, or its key.
type Item = map[string]types.AttributeValue

// Key gives the key of the item named pk.
func Key(pk string) Item { return Item{PartitionKey: String(pk)} }

// String gives a string attribute.
func String(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

// Number gives a number attribute.
func Number[N int | int64](n N) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(int64(n), 10)}
}

// GetString reads a string attribute. Anything else reads as "".
func GetString(attribute types.AttributeValue) string {
	if s, ok := attribute.(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

// GetNumber reads an attribute that must be a whole number. An absent one reads as 0.
func GetNumber(attribute types.AttributeValue) (n int, ok bool) {
	number, ok := attribute.(*types.AttributeValueMemberN)
	if !ok {
		return 0, attribute == nil
	}
	n, err := strconv.Atoi(number.Value)
	return n, err == nil
}

// Once is the option that turns off the SDK's retries for one call.
func Once(o *dynamodb.Options) { o.Retryer = aws.NopRetryer{} }

// Try repeats a call that fails, a few times and within Timeout. The SDK's own retries cannot serve:
// they wait as long as a silent connection makes them. The call should pass Once, and must be safe to repeat.
func Try(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	first, cancelFirst := context.WithTimeout(ctx, firstAttemptTimeout)
	defer cancelFirst()

	err := call(first)
	for attempt := 1; err != nil && attempt < attempts; attempt++ {
		// A dead connection needs no pause, and a throttled item needs one.
		select {
		case <-time.After(time.Duration(attempt-1) * (25*time.Millisecond + rand.N(50*time.Millisecond))):
			err = call(ctx)
		case <-ctx.Done():
			return err
		}
	}
	return err
}

// Get reads the item named pk as it is now, within Timeout. A missing item is empty.
func Get(ctx context.Context, client *dynamodb.Client, table, pk string) (item Item, err error) {
	err = Try(ctx, func(ctx context.Context) error {
		out, err := client.GetItem(ctx, &dynamodb.GetItemInput{TableName: &table, Key: Key(pk), ConsistentRead: aws.Bool(true)}, Once)
		if err == nil {
			item = out.Item
		}
		return err
	})
	return item, err
}
