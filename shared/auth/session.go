package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/dynamo"
)

// A session's token is sessionPrefix, its ID, "_" and a random secret. The ID is derived from the sign-in's
// verifier, so one sign-in creates at most one session. The item:
//
//	pk       S  "session#" and the ID
//	sha256   S  of the whole token, in lower-case hexadecimal; absent after signing out
//	session  S  a sessionRecord in JSON; absent after signing out
//	ttl      N  a Unix time after both the session and its sign-in have expired
const (
	sessionPrefix     = "cms_"
	sessionItemPrefix = "session#"
	sessionIDLength   = 32
	// sessionLifetime bounds how long a user who has left a group at the issuer can still decide.
	sessionLifetime = time.Hour
)

// Session is a signed-in approver.
type Session struct {
	// Token is the bearer credential.
	Token     string
	Caller    access.Caller
	ExpiresAt time.Time
}

type sessionRecord struct {
	Issuer     string    `json:"issuer"`
	ClientID   string    `json:"client_id"`
	Credential string    `json:"credential"`
	Subject    string    `json:"subject"`
	Name       string    `json:"name"`
	Workspace  string    `json:"workspace"`
	Groups     []string  `json:"groups"`
	ExpiresAt  time.Time `json:"expires_at"`
}

// parseSessionID reports false for any token that is not a session's.
func parseSessionID(token string) (id string, ok bool) {
	rest, ok := strings.CutPrefix(token, sessionPrefix)
	id, _, _ = strings.Cut(rest, "_")
	return id, ok && len(id) == sessionIDLength
}

func newSessionItem(id string, now time.Time) dynamo.Item {
	item := dynamo.Key(sessionItemPrefix + id)
	item[dynamo.TTL] = dynamo.Number(now.Add(sessionLifetime).Unix())
	return item
}

func (a *Authenticator) createSession(ctx context.Context, id string, caller access.Caller, now time.Time) (Session, error) {
	session := Session{Token: sessionPrefix + id + "_" + rand.Text(), Caller: caller, ExpiresAt: now.Add(sessionLifetime).UTC()}
	record, err := json.Marshal(sessionRecord{
		Issuer: a.oauth.Issuer, ClientID: a.oauth.Approvers.ClientID, Credential: caller.Credential,
		Subject: caller.Subject, Name: caller.Name, Workspace: caller.Workspace, Groups: caller.Groups, ExpiresAt: session.ExpiresAt,
	})
	if err != nil {
		return Session{}, err
	}
	hash := sha256.Sum256([]byte(session.Token))
	item := newSessionItem(id, now)
	item["sha256"], item["session"] = dynamo.String(hex.EncodeToString(hash[:])), dynamo.String(string(record))
	err = a.putSessionItem(ctx, &dynamodb.PutItemInput{
		Item: item,
		// The second clause allows a retry of a write whose response was lost.
		ConditionExpression:       aws.String("attribute_not_exists(" + dynamo.PartitionKey + ") OR sha256 = :hash"),
		ExpressionAttributeValues: dynamo.Item{":hash": item["sha256"]},
	})
	if _, exists := errors.AsType[*types.ConditionalCheckFailedException](err); exists {
		return Session{}, &Rejected{"this sign-in has already been used; sign in again"}
	}
	if err != nil {
		return Session{}, fmt.Errorf("storing a session: %w", err)
	}
	return session, nil
}

func (a *Authenticator) putSessionItem(ctx context.Context, input *dynamodb.PutItemInput) error {
	input.TableName = &a.keys.table
	return dynamo.Try(ctx, func(ctx context.Context) error {
		_, err := a.keys.client.PutItem(ctx, input, dynamo.Once)
		return err
	})
}

// checkSession returns a session's caller and expiration time. The settings in force now must still admit the caller.
func (a *Authenticator) checkSession(ctx context.Context, id string, hash digest, now time.Time) (access.Caller, time.Time, error) {
	ended := &Rejected{"the session has ended; sign in again"}
	approvers := a.oauth.Approvers
	if approvers.ClientID == "" { // the function's role may then not read sessions
		return access.Caller{}, time.Time{}, ended
	}
	item, err := dynamo.Get(ctx, a.keys.client, a.keys.table, sessionItemPrefix+id)
	if err != nil {
		return access.Caller{}, time.Time{}, fmt.Errorf("looking up a session: %w", err)
	}
	if !matchesHash(item, hash) {
		return access.Caller{}, time.Time{}, ended
	}
	var record sessionRecord
	if err := json.Unmarshal([]byte(dynamo.GetString(item["session"])), &record); err != nil {
		return access.Caller{}, time.Time{}, fmt.Errorf("session %q is damaged: %w", id, err)
	}
	if !now.Before(record.ExpiresAt) || record.Issuer != a.oauth.Issuer || record.ClientID != approvers.ClientID || !approvers.includesAny(record.Groups) {
		return access.Caller{}, time.Time{}, ended
	}
	return access.Caller{
		Credential: record.Credential, Subject: record.Subject, Name: record.Name, Workspace: record.Workspace,
		Scopes: []string{access.Approve}, Groups: record.Groups,
	}, record.ExpiresAt, nil
}

// matchesHash compares, in constant time, the sha256 attribute of a key's or a session's item.
func matchesHash(item dynamo.Item, hash digest) bool {
	return subtle.ConstantTimeCompare([]byte(dynamo.GetString(item["sha256"])), hex.AppendEncode(nil, hash[:])) == 1
}

// SignOut ends a session, on every instance within 10 s. Its errors are Authenticate's.
func (a *Authenticator) SignOut(ctx context.Context, token string) error {
	id, isSession := parseSessionID(token)
	if !isSession {
		return &Rejected{"the credential is not a session's token"}
	}
	if _, err := a.Authenticate(ctx, token); err != nil {
		return err
	}
	// The item is emptied and not deleted, so that its sign-in still cannot be replayed.
	if err := a.putSessionItem(ctx, &dynamodb.PutItemInput{Item: newSessionItem(id, a.now())}); err != nil {
		return fmt.Errorf("ending a session: %w", err)
	}
	a.accepted.Remove(sha256.Sum256([]byte(token)))
	return nil
}
