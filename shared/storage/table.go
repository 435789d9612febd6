package storage

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/codemode-lambda/codemode/shared/dynamo"
)

// DynamoTable is a Table in DynamoDB.
type DynamoTable struct {
	Client *dynamodb.Client
	Name   string
}

// Get implements Table.
func (t DynamoTable) Get(ctx context.Context, key string) (dynamo.Item, error) {
	return dynamo.Get(ctx, t.Client, t.Name, key)
}

// Update implements Table.
func (t DynamoTable) Update(ctx context.Context, update Update) (applied bool, current dynamo.Item, err error) {
	input := t.buildInput(update)
	err = dynamo.Try(ctx, func(ctx context.Context) error {
		_, err := t.Client.UpdateItem(ctx, input, dynamo.Once)
		if refused, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
			current = refused.Item
			return nil
		}
		applied = err == nil
		return err
	})
	return applied, current, err
}

var attributeName = regexp.MustCompile(`#\w+`)

func (t DynamoTable) buildInput(update Update) *dynamodb.UpdateItemInput {
	set := maps.Clone(update.Set)
	if update.TTL > 0 {
		set[dynamo.TTL] = dynamo.Number(time.Now().Add(update.TTL).Unix())
	}
	values, names := dynamo.Item{}, map[string]string{}
	maps.Copy(values, update.Values)
	var assignments []string
	for _, name := range slices.Sorted(maps.Keys(set)) {
		values[":"+name] = set[name]
		assignments = append(assignments, "#"+name+" = :"+name)
	}
	expression := "SET " + strings.Join(assignments, ", ")
	for _, name := range attributeName.FindAllString(expression+" "+update.Condition, -1) {
		names[name] = name[1:]
	}
	input := &dynamodb.UpdateItemInput{
		TableName: &t.Name, Key: dynamo.Key(update.Key), UpdateExpression: &expression, ExpressionAttributeNames: names, ExpressionAttributeValues: values,
	}
	if update.Condition != "" {
		input.ConditionExpression, input.ReturnValuesOnConditionCheckFailure = &update.Condition, types.ReturnValuesOnConditionCheckFailureAllOld
	}
	return input
}

// EncodeTime returns a time as an attribute, in Unix milliseconds.
func EncodeTime(t time.Time) types.AttributeValue { return dynamo.Number(max(t.UnixMilli(), 0)) }

// DecodeTime reads an attribute from EncodeTime. Any other attribute is the Unix epoch.
func DecodeTime(attribute types.AttributeValue) time.Time {
	milliseconds, _ := dynamo.GetNumber(attribute)
	return time.UnixMilli(int64(milliseconds))
}

// EncodeJSON returns a value as a string attribute. Invalid UTF-8 in a name or an id becomes U+FFFD.
func EncodeJSON[T any](v T) (types.AttributeValue, error) {
	encoded, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	return dynamo.String(string(encoded)), err
}

// DecodeJSON reads an attribute from EncodeJSON into v. An absent attribute leaves v as it is.
func DecodeJSON[T any](attribute types.AttributeValue, v *T) error {
	if attribute == nil {
		return nil
	}
	if err := json.Unmarshal([]byte(dynamo.GetString(attribute)), v); err != nil {
		return errors.Join(ErrCorrupt, err)
	}
	return nil
}
