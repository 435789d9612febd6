package auth

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/codemode-lambda/codemode/shared/dynamo"
)

// How a key is stored. Items outlive deployments, so the format may only be added to, under a new version.
//
//	pk                   S     "key#" and the ID, which is the first 16 digits of sha256
//	version              N     4 for a key with groups; 3 for a key with secrets for named APIs; 2 for an approver,
//	                           or a key that needs approval or has a secret; otherwise 1
//	sha256               S     of the whole key, in lower-case hexadecimal
//	subject, workspace   S
//	name                 S     optional in any version, since it is only displayed
//	scopes               S     separated by spaces, in at most 4,096 bytes
//	created              S     RFC 3339
//	expires              S     RFC 3339; optional
//	ttl                  N     the Unix time expiredKeyRetention after expires; optional
//	requests_per_minute  N     optional
//	runs_per_minute      N     optional
//	approval             BOOL  from version 2
//	api_secret           S     optional in version 2: base64 of a nonce and the secret under AES-256-GCM,
//	                           whose key HKDF-SHA256 derives from the API key
//	api_secrets          M     optional in version 3: by API name, a secret stored as api_secret is
//	groups               S     in version 4: separated by commas
const (
	itemPrefix         = "key#"
	sealedSecret       = "api_secret"
	sealedNamedSecrets = "api_secrets"
	// A key is stored in the lowest version that can hold it. An older function refuses a version that it does
	// not know, and so cannot overlook a new restriction.
	plainVersion, restrictedVersion, namedSecretsVersion, latestVersion = 1, 2, 3, 4
	// expiredKeyRetention is how long an expired key is still listed, and refused as expired rather than as unknown.
	expiredKeyRetention = 30 * 24 * time.Hour
)

func encodeKey(key Key, hash digest, sealed dynamo.Item) dynamo.Item {
	item := dynamo.Key(itemPrefix + key.ID)
	item["version"] = dynamo.Number(plainVersion)
	if key.Approval || len(sealed) > 0 || key.isApprover() {
		item["version"] = dynamo.Number(restrictedVersion)
		item["approval"] = &types.AttributeValueMemberBOOL{Value: key.Approval}
	}
	if len(key.SecretAPINames) > 0 {
		item["version"] = dynamo.Number(namedSecretsVersion)
	}
	if len(key.Groups) > 0 {
		item["version"] = dynamo.Number(latestVersion)
		item["groups"] = dynamo.String(strings.Join(key.Groups, ","))
	}
	if key.Name != "" {
		item["name"] = dynamo.String(key.Name)
	}
	maps.Copy(item, sealed)
	item["sha256"] = dynamo.String(hex.EncodeToString(hash[:]))
	item["subject"] = dynamo.String(key.Subject)
	item["workspace"] = dynamo.String(key.Workspace)
	item["scopes"] = dynamo.String(strings.Join(key.Scopes, " "))
	item["created"] = dynamo.String(key.Created.Format(time.RFC3339Nano))
	if !key.Expires.IsZero() {
		item["expires"] = dynamo.String(key.Expires.Format(time.RFC3339Nano))
		item[dynamo.TTL] = dynamo.Number(key.Expires.Add(expiredKeyRetention).Unix())
	}
	if key.RequestsPerMinute > 0 {
		item["requests_per_minute"] = dynamo.Number(key.RequestsPerMinute)
	}
	if key.RunsPerMinute > 0 {
		item["runs_per_minute"] = dynamo.Number(key.RunsPerMinute)
	}
	return item
}

// decodeKey refuses what it cannot read in full: an expiry or a limit that was skipped would widen the key.
func decodeKey(item dynamo.Item) (Key, error) {
	key := Key{
		ID:        strings.TrimPrefix(dynamo.GetString(item[dynamo.PartitionKey]), itemPrefix),
		Subject:   dynamo.GetString(item["subject"]),
		Name:      dynamo.GetString(item["name"]),
		Workspace: dynamo.GetString(item["workspace"]),
		Scopes:    strings.Fields(dynamo.GetString(item["scopes"])),
	}
	version, _ := dynamo.GetNumber(item["version"])
	if version == latestVersion {
		key.Groups = strings.Split(dynamo.GetString(item["groups"]), ",")
	}
	switch version {
	case plainVersion:
	case restrictedVersion, namedSecretsVersion, latestVersion:
		approval, ok := item["approval"].(*types.AttributeValueMemberBOOL)
		if !ok {
			return Key{}, fmt.Errorf("key %q is damaged: approval is neither true nor false", key.ID)
		}
		key.Approval = approval.Value
		_, key.HasAPISecret = item[sealedSecret]
		if attribute, present := item[sealedNamedSecrets]; present {
			secrets, isMap := attribute.(*types.AttributeValueMemberM)
			if !isMap {
				return Key{}, fmt.Errorf("key %q is damaged: %s is not a map", key.ID, sealedNamedSecrets)
			}
			key.SecretAPINames = slices.Sorted(maps.Keys(secrets.Value))
		}
	default:
		return Key{}, fmt.Errorf("key %q is stored in version %d, and this build reads up to version %d", key.ID, version, latestVersion)
	}
	err := errors.Join(
		readTime(item, "created", &key.Created),
		readTime(item, "expires", &key.Expires),
		readLimit(item, "requests_per_minute", &key.RequestsPerMinute),
		readLimit(item, "runs_per_minute", &key.RunsPerMinute),
	)
	if err = errors.Join(err, key.validate()); err != nil {
		return Key{}, fmt.Errorf("key %q is damaged: %w", key.ID, err)
	}
	return key, nil
}

func readTime(item dynamo.Item, name string, into *time.Time) error {
	if attribute, present := item[name]; present && into.UnmarshalText([]byte(dynamo.GetString(attribute))) != nil {
		return fmt.Errorf("%s is not an RFC 3339 time", name)
	}
	return nil
}

func readLimit(item dynamo.Item, name string, into *int) error {
	attribute, present := item[name]
	*into, _ = dynamo.GetNumber(attribute)
	if present && *into <= 0 {
		return fmt.Errorf("%s is not a whole number above 0", name)
	}
	return nil
}
