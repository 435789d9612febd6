package auth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/dynamo"
)

const (
	// maxScopeBytes keeps a key's scopes well within the header sizes that gateways accept.
	maxScopeBytes = 4096
	maxPerMinute  = 1_000_000_000
	// keyCredentialPrefix precedes a key's ID in access.Caller.Credential.
	keyCredentialPrefix = "key:"
)

// ErrNoSuchKey is Revoke's error for an ID that names no key.
var ErrNoSuchKey = errors.New("no such key")

// Key is what is known of an API key, which is everything but the key itself.
type Key struct {
	ID        string   `json:"id"`
	Subject   string   `json:"subject"`
	Workspace string   `json:"workspace"`
	Scopes    []string `json:"scopes"`
	// Name is displayed in place of Subject; optional.
	Name string `json:"name,omitzero"`
	// Groups are an approver's, which rules name.
	Groups []string `json:"groups,omitzero"`
	// Approval makes each of the key's writes wait for a person.
	Approval bool `json:"approval,omitzero"`
	// APISecret is the key's own credential for the API. Create takes it, and nothing but the key itself gives it back.
	APISecret    access.Secret `json:"-"`
	HasAPISecret bool          `json:"api_secret,omitzero"`
	// NamedAPISecrets and SecretAPINames are the same for named APIs.
	NamedAPISecrets map[string]access.Secret `json:"-"`
	SecretAPINames  []string                 `json:"api_secrets,omitzero"`

	Created time.Time `json:"created"`
	// Expires is zero for a key that does not.
	Expires time.Time `json:"expires,omitzero"`

	// Zero means the deployment's limit.
	RequestsPerMinute int `json:"requests_per_minute,omitzero"`
	RunsPerMinute     int `json:"runs_per_minute,omitzero"`
}

// Expired reports whether the key has expired by now.
func (k Key) Expired(now time.Time) bool { return !k.Expires.IsZero() && !now.Before(k.Expires) }

func (k Key) validate() error {
	if err := checkName(k.Subject); err != nil {
		return fmt.Errorf("the subject %w", err)
	}
	if err := checkName(k.Workspace); err != nil {
		return fmt.Errorf("the workspace %w", err)
	}
	if err := checkName(cmp.Or(k.Name, k.Subject)); err != nil {
		return fmt.Errorf("the name %w", err)
	}
	for _, group := range k.Groups {
		if err := checkGroup(group); err != nil {
			return fmt.Errorf("the group %.40q %w", group, err)
		}
	}
	for _, scope := range k.Scopes {
		if err := checkScope(scope); err != nil {
			return fmt.Errorf("the scope %.40q %w", scope, err)
		}
	}
	switch {
	case len(k.Scopes) == 0:
		return errors.New("a key needs at least one scope")
	case len(strings.Join(k.Scopes, " ")) > maxScopeBytes:
		return fmt.Errorf("the scopes are longer than %d bytes in all", maxScopeBytes)
	case min(k.RequestsPerMinute, k.RunsPerMinute) < 0 || max(k.RequestsPerMinute, k.RunsPerMinute) > maxPerMinute:
		return fmt.Errorf("a rate limit must be from 1 to %d", maxPerMinute)
	}
	return nil
}

func (k Key) isApprover() bool { return slices.Contains(k.Scopes, access.Approve) }

// validateApprover keeps deciding on plans apart from making them, so that no agent can approve its own.
func (k Key) validateApprover() error {
	switch {
	case !k.isApprover() && len(k.Groups) > 0:
		return fmt.Errorf("only an approver has groups: give the key the one scope %s", access.Approve)
	case k.isApprover() && len(k.Scopes) > 1:
		return fmt.Errorf("%s cannot be combined with other scopes: make one key for the approver, and another for the agent", access.Approve)
	case k.isApprover() && (k.HasAPISecret || len(k.SecretAPINames) > 0):
		return errors.New("an approver cannot call the API, so it has no use for an API secret")
	case k.isApprover() && k.Approval:
		return errors.New("an approver makes no writes that could need approval: ask for approval on the agent's key")
	}
	return nil
}

// Keys is the API keys in one table.
type Keys struct {
	client *dynamodb.Client
	table  string
}

// NewKeys does no I/O.
func NewKeys(client *dynamodb.Client, table string) *Keys { return &Keys{client, table} }

// Create stores a new key, and gives its secret, which cannot be had again.
// It sets ID and Created. The subject defaults to the ID, and the workspace to the default one.
func (k *Keys) Create(ctx context.Context, key Key) (created Key, secret string, err error) {
	secret = newSecret()
	hash := sha256.Sum256([]byte(secret))
	key.ID = idOf(hash)
	key.Subject = cmp.Or(key.Subject, key.ID)
	key.Workspace = cmp.Or(key.Workspace, access.DefaultWorkspace)
	key.Scopes = slices.Compact(slices.Sorted(slices.Values(key.Scopes)))
	key.Groups = slices.Compact(slices.Sorted(slices.Values(key.Groups)))
	key.Created = time.Now().UTC().Truncate(time.Millisecond)
	key.Expires = key.Expires.UTC().Truncate(time.Millisecond)
	key.HasAPISecret = key.APISecret.Reveal() != ""
	key.SecretAPINames = slices.Sorted(maps.Keys(key.NamedAPISecrets))
	sealed, err := sealSecrets(key, secret)
	if err := cmp.Or(err, key.validate(), key.validateApprover()); err != nil {
		return Key{}, "", err
	}
	item := encodeKey(key, hash, sealed)
	_, err = k.client.PutItem(ctx, &dynamodb.PutItemInput{
		TableName: &k.table,
		Item:      item,
		// The second clause lets the SDK repeat a write whose answer was lost.
		ConditionExpression:       aws.String("attribute_not_exists(sha256) OR sha256 = :hash"),
		ExpressionAttributeValues: dynamo.Item{":hash": item["sha256"]},
	})
	if err != nil {
		return Key{}, "", err
	}
	return key, secret, nil
}

// List gives the keys, oldest first. Items that cannot be read are named in the error, beside the keys that can.
func (k *Keys) List(ctx context.Context) ([]Key, error) {
	pages := dynamodb.NewScanPaginator(k.client, &dynamodb.ScanInput{
		TableName:                 &k.table,
		ConsistentRead:            aws.Bool(true),
		FilterExpression:          aws.String("begins_with(" + dynamo.PartitionKey + ", :prefix)"),
		ExpressionAttributeValues: dynamo.Item{":prefix": dynamo.String(itemPrefix)},
	})
	keys := []Key{}
	var unreadable []error
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			if key, err := decodeKey(item); err != nil {
				unreadable = append(unreadable, err)
			} else {
				keys = append(keys, key)
			}
		}
	}
	slices.SortFunc(keys, func(a, b Key) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	return keys, errors.Join(unreadable...)
}

// Revoke deletes a key. Every instance refuses it within 10 s.
func (k *Keys) Revoke(ctx context.Context, id string) error {
	_, err := k.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{
		TableName:           &k.table,
		Key:                 dynamo.Key(itemPrefix + id),
		ConditionExpression: aws.String("attribute_exists(" + dynamo.PartitionKey + ")"),
	})
	if _, missing := errors.AsType[*types.ConditionalCheckFailedException](err); missing {
		return ErrNoSuchKey
	}
	return err
}

// isActive reports whether the key with this ID exists and has not expired.
func (k *Keys) isActive(ctx context.Context, id string, now time.Time) (bool, error) {
	item, err := dynamo.Get(ctx, k.client, k.table, itemPrefix+id)
	if err != nil {
		return false, fmt.Errorf("looking up an API key: %w", err)
	}
	if len(item) == 0 {
		return false, nil
	}
	key, err := decodeKey(item)
	return err == nil && !key.Expired(now), err
}

// check looks up a key by its hash, and gives its caller and when it expires.
func (k *Keys) check(ctx context.Context, secret string, hash digest, now time.Time) (access.Caller, time.Time, error) {
	item, err := dynamo.Get(ctx, k.client, k.table, itemPrefix+idOf(hash))
	if err != nil {
		return access.Caller{}, time.Time{}, fmt.Errorf("looking up an API key: %w", err)
	}
	if !matchesHash(item, hash) {
		return access.Caller{}, time.Time{}, &Rejected{"the API key is unknown here, or has been revoked"}
	}
	key, err := decodeKey(item)
	if err != nil {
		return access.Caller{}, time.Time{}, err
	}
	if key.Expired(now) {
		return access.Caller{}, time.Time{}, &Rejected{"the API key expired at " + key.Expires.Format(time.RFC3339)}
	}
	if err := unsealSecrets(&key, item, secret); err != nil {
		return access.Caller{}, time.Time{}, fmt.Errorf("key %q is damaged: %w", key.ID, err)
	}
	return access.Caller{
		Credential:        keyCredentialPrefix + key.ID,
		Name:              key.Name,
		Groups:            key.Groups,
		Subject:           key.Subject,
		Workspace:         key.Workspace,
		Scopes:            key.Scopes,
		Approval:          key.Approval,
		APISecret:         key.APISecret,
		NamedAPISecrets:   key.NamedAPISecrets,
		RequestsPerMinute: key.RequestsPerMinute,
		RunsPerMinute:     key.RunsPerMinute,
	}, key.Expires, nil
}
