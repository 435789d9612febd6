package ratelimit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/codemode-lambda/codemode/shared/dynamo"
)

// retentionSeconds is how long after its window began a counter may be deleted.
const retentionSeconds = 3600

// counter names one item. The window is part of the name because DynamoDB deletes expired items late.
type counter struct {
	credential string
	window     window
}

func (c counter) pk() string {
	return "rate#" + c.credential + "#" + strconv.FormatInt(int64(c.window), 10)
}

// holder names a lease, after the Unix time by which it has ended. Nobody waits for one that crashed.
type holder string

func newHolder(ends time.Time) holder {
	return holder(fmt.Sprintf("%d.%x", ends.Unix()+1, rand.Uint32()))
}

func (h holder) alive(now time.Time) bool { return string(h) > strconv.FormatInt(now.Unix(), 10) }

func (h holder) set() types.AttributeValue {
	return &types.AttributeValueMemberSS{Value: []string{string(h)}}
}

// count is a number of requests and of runs.
type count struct{ requests, runs int }

// usage is what a counter holds.
type usage struct {
	count
	holders []holder
}

func usageIn(item dynamo.Item) (usage, error) {
	requests, requestsOK := dynamo.GetNumber(item["requests"])
	runs, runsOK := dynamo.GetNumber(item["runs"])
	if !requestsOK || !runsOK {
		return usage{}, errors.New("the counter's item holds something other than counts")
	}
	used := usage{count: count{requests, runs}}
	if holders, ok := item["holders"].(*types.AttributeValueMemberSS); ok {
		for _, name := range holders.Value {
			used.holders = append(used.holders, holder(name))
		}
	}
	return used, nil
}

// charge is an amount to add to a counter, provided that it holds at most ceiling.
type charge struct {
	amount, ceiling count
	holder          holder // to list, or ""
}

// chargeFor sets no ceiling on a count that it leaves alone, so that neither limit can refuse for the other.
func chargeFor(account Account, want demand, tokens int, spare bool) charge {
	c := charge{ceiling: count{math.MaxInt, math.MaxInt}}
	if want.run {
		c.amount.runs, c.ceiling.runs = 1, account.RunsPerMinute-1
	}
	if tokens > 0 {
		c.amount.requests, c.ceiling.requests = tokens, account.RequestsPerMinute-tokens
	}
	if spare {
		c.holder = want.holder
	}
	return c
}

// add makes one conditional write, and gives what the counter holds afterwards, whether or not it was added.
//
// The write leaves a random stamp, by which its repeat can tell that a lost answer was a success.
// If another write has come between, the repeat counts again, which errs on the safe side.
func (l *Limiter) add(ctx context.Context, c counter, ch charge) (used usage, added bool, err error) {
	stamp := strconv.FormatUint(rand.Uint64(), 36)
	write := &dynamodb.UpdateItemInput{
		TableName:                &l.table,
		Key:                      dynamo.Key(c.pk()),
		UpdateExpression:         aws.String("SET stamp = :stamp, #ttl = :ttl ADD requests :requests, runs :runs"),
		ConditionExpression:      aws.String("attribute_not_exists(stamp) OR (stamp <> :stamp AND requests <= :mostRequests AND runs <= :mostRuns)"),
		ExpressionAttributeNames: map[string]string{"#ttl": dynamo.TTL},
		ExpressionAttributeValues: dynamo.Item{
			":stamp": dynamo.String(stamp), ":ttl": dynamo.Number(int64(c.window) + retentionSeconds),
			":requests": dynamo.Number(ch.amount.requests), ":mostRequests": dynamo.Number(ch.ceiling.requests),
			":runs": dynamo.Number(ch.amount.runs), ":mostRuns": dynamo.Number(ch.ceiling.runs),
		},
		ReturnValues:                        types.ReturnValueAllNew,
		ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
	}
	if ch.holder != "" {
		*write.UpdateExpression += ", holders :holder"
		write.ExpressionAttributeValues[":holder"] = ch.holder.set()
	}
	var item dynamo.Item
	err = dynamo.Try(ctx, func(ctx context.Context) error {
		out, err := l.client.UpdateItem(ctx, write, dynamo.Once)
		if err == nil {
			item = out.Attributes
		} else if refused, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
			item, err = refused.Item, nil
		}
		return err
	})
	if err != nil {
		return usage{}, false, err
	}
	if len(item) == 0 {
		return usage{}, false, errors.New("the answer to a write did not show the counter")
	}
	used, err = usageIn(item)
	return used, dynamo.GetString(item["stamp"]) == stamp, err
}

func (l *Limiter) read(ctx context.Context, c counter) (usage, error) {
	item, err := dynamo.Get(ctx, l.client, l.table, c.pk())
	if err != nil {
		return usage{}, err
	}
	return usageIn(item)
}

// refund returns tokens and unlists their holder. It makes one attempt, since a refund applied twice would let requests past the limit.
// One that fails leaves the counter too high until its window ends, and there is nobody to tell.
func (l *Limiter) refund(ctx context.Context, c counter, from holder, tokens int) {
	_, err := l.client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName:                 &l.table,
		Key:                       dynamo.Key(c.pk()),
		UpdateExpression:          aws.String("ADD requests :change DELETE holders :holder"),
		ConditionExpression:       aws.String("requests >= :tokens"),
		ExpressionAttributeValues: dynamo.Item{":change": dynamo.Number(-tokens), ":tokens": dynamo.Number(tokens), ":holder": from.set()},
	}, dynamo.Once)
	if used, ok := l.seen.Get(c); ok && err == nil {
		used.requests = max(used.requests-tokens, 0)
		l.seen.Add(c, used)
	}
}
