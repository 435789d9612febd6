package example

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/sync/singleflight"
)

// CreateTable makes the API's table as template.yaml does: a partition for each kind of record
// in each workspace, sorted by id.
func CreateTable(ctx context.Context, client *dynamodb.Client, table string) error {
	_, err := client.CreateTable(ctx, &dynamodb.CreateTableInput{
		TableName:   &table,
		BillingMode: types.BillingModePayPerRequest,
		AttributeDefinitions: []types.AttributeDefinition{
			{AttributeName: aws.String("pk"), AttributeType: types.ScalarAttributeTypeS},
			{AttributeName: aws.String("id"), AttributeType: types.ScalarAttributeTypeS},
		},
		KeySchema: []types.KeySchemaElement{
			{AttributeName: aws.String("pk"), KeyType: types.KeyTypeHash},
			{AttributeName: aws.String("id"), KeyType: types.KeyTypeRange},
		},
	})
	return err
}

type store struct {
	client *dynamodb.Client
	table  string

	seeding singleflight.Group
	seeded  sync.Map // names of the workspaces known to have their samples
}

type item = map[string]types.AttributeValue

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: fmt.Sprint(n)}
}

// A workspace is the store as one caller sees it.
type workspace struct {
	*store
	name string
}

func (ws workspace) batches() collection[batch]       { return collection[batch]{ws, "batch"} }
func (ws workspace) glossaries() collection[glossary] { return collection[glossary]{ws, "glossary"} }

func (ws workspace) wholeGlossaries() collection[wholeGlossary] {
	return collection[wholeGlossary](ws.glossaries())
}

// A collection is one workspace's records of one kind. Every key is made from its partition, which is all the isolation there is.
type collection[T any] struct {
	ws   workspace
	kind string
}

// partition holds a hash of the workspace's name, so that a name of any length and content makes a key of its own.
func (c collection[T]) partition() string {
	return fmt.Sprintf("%s#%x", c.kind, sha256.Sum256([]byte(c.ws.name)))
}

func (c collection[T]) key(id string) item { return item{"pk": text(c.partition()), "id": text(id)} }

func (c collection[T]) missing(id string) error {
	return notFound("this workspace has no %s %q", c.kind, id)
}

// newID makes an id that sorts by the time of creation.
func newID(prefix string, created time.Time, random uint32) string {
	return fmt.Sprintf("%s_%011x%08x", prefix, created.UnixMilli(), random)
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (c collection[T]) encode(record T) (item, error) {
	stored, err := attributevalue.MarshalMapWithOptions(record, func(o *attributevalue.EncoderOptions) { o.TagKey = "json" })
	if err != nil {
		return nil, err
	}
	stored["pk"] = text(c.partition())
	return stored, nil
}

func (c collection[T]) decode(stored item) (record T, err error) {
	err = attributevalue.UnmarshalMapWithOptions(stored, &record, func(o *attributevalue.DecoderOptions) { o.TagKey = "json" })
	return record, err
}

func (c collection[T]) put(ctx context.Context, record T) error {
	stored, err := c.encode(record)
	if err != nil {
		return err
	}
	_, err = c.ws.client.PutItem(ctx, &dynamodb.PutItemInput{TableName: &c.ws.table, Item: stored})
	return err
}

func (c collection[T]) get(ctx context.Context, id string) (record T, err error) {
	if checkText("id", id) != nil {
		return record, c.missing(id)
	}
	out, err := c.ws.client.GetItem(ctx, &dynamodb.GetItemInput{TableName: &c.ws.table, Key: c.key(id), ConsistentRead: aws.Bool(true)})
	if err != nil {
		return record, err
	}
	if len(out.Item) == 0 {
		return record, c.missing(id)
	}
	return c.decode(out.Item)
}

func (c collection[T]) delete(ctx context.Context, id string) error {
	if checkText("id", id) != nil {
		return c.missing(id)
	}
	_, err := c.ws.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{
		TableName: &c.ws.table, Key: c.key(id), ConditionExpression: aws.String("attribute_exists(pk)"),
	})
	if conditionFailed(err) {
		return c.missing(id)
	}
	return err
}

// A change is one atomic update of a record that exists.
type change[T any] struct {
	update string
	names  map[string]string
	values item
	// condition is optional. Where it does not hold, refuse says why, given the record as it stands.
	condition string
	refuse    func(T) error
}

func (c collection[T]) apply(ctx context.Context, id string, ch change[T]) (record T, err error) {
	if checkText("id", id) != nil {
		return record, c.missing(id)
	}
	condition := "attribute_exists(pk)"
	if ch.condition != "" {
		condition += " AND " + ch.condition
	}
	out, err := c.ws.client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName: &c.ws.table, Key: c.key(id), ReturnValues: types.ReturnValueAllNew,
		UpdateExpression: &ch.update, ConditionExpression: &condition,
		ExpressionAttributeNames: ch.names, ExpressionAttributeValues: ch.values,
		ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
	})
	unmet, refused := errors.AsType[*types.ConditionalCheckFailedException](err)
	switch {
	case err == nil:
		return c.decode(out.Attributes)
	case !refused:
		return record, err
	case len(unmet.Item) == 0:
		return record, c.missing(id)
	}
	if record, err = c.decode(unmet.Item); err != nil {
		return record, err
	}
	return record, ch.refuse(record)
}

func conditionFailed(err error) bool {
	_, failed := errors.AsType[*types.ConditionalCheckFailedException](err)
	return failed
}

// list gives one page of the records that keep accepts, newest first.
func (c collection[T]) list(ctx context.Context, query url.Values, matches func(T) bool, id func(T) string) (page[T], error) {
	request, err := parsePageRequest(query, c.partition())
	if err != nil {
		return page[T]{}, err
	}
	var matching []T
	for before := request.after; ; {
		records, more, err := c.readBefore(ctx, before, 2*request.limit)
		if err != nil {
			return page[T]{}, err
		}
		for _, record := range records {
			before = id(record)
			if matches(record) {
				matching = append(matching, record)
			}
		}
		if !more || len(matching) > request.limit {
			return cutPage(request, matching, id), nil
		}
	}
}

// readBefore starts from a comparison and not from a start key, so the record at a cursor may be deleted meanwhile.
func (c collection[T]) readBefore(ctx context.Context, before string, count int) (records []T, more bool, err error) {
	condition, values := "pk = :pk", item{":pk": text(c.partition())}
	if before != "" {
		condition, values[":before"] = condition+" AND id < :before", text(before)
	}
	out, err := c.ws.client.Query(ctx, &dynamodb.QueryInput{
		TableName: &c.ws.table, KeyConditionExpression: &condition, ExpressionAttributeValues: values,
		ScanIndexForward: aws.Bool(false), ConsistentRead: aws.Bool(true), Limit: aws.Int32(int32(max(count, 50))),
	})
	if err != nil {
		return nil, false, err
	}
	records = make([]T, len(out.Items))
	for i, stored := range out.Items {
		if records[i], err = c.decode(stored); err != nil {
			return nil, false, err
		}
	}
	return records, len(out.LastEvaluatedKey) > 0, nil
}
