// Package app constructs codemode's components and connects them. The function, dev and a project's own main all start here.
package app

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/execute"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/search"
	"github.com/codemode-lambda/codemode/shared/server"
	"github.com/codemode-lambda/codemode/shared/storage"
)

// Config holds what differs between the function and dev.
type Config struct {
	Settings *config.Settings
	Bundle   *bundle.Bundle
	AWS      aws.Config // signs requests to the APIs, and reads their secrets
	Table    *dynamodb.Client
	Bucket   *s3.Client // nil without CODEMODE_BUCKET
	Pool     *sandbox.Pool
	Log      slog.Handler
	// Notifications, if set, runs webhook posts in the background. Only Lambda can run them after the answer.
	Notifications *sync.WaitGroup
}

// App is the HTTP handler, and the gate that holds its connections.
type App struct {
	*server.Server
	Gate *gate.Gate
}

// New constructs an App. It does no network I/O.
func New(c Config) (*App, error) {
	settings := c.Settings
	log := &audit.Log{Handler: c.Log, Namespace: settings.MetricsNamespace, Function: os.Getenv("AWS_LAMBDA_FUNCTION_NAME")}
	searchAPIs := make([]search.API, len(c.Bundle.APIs))
	for i, api := range c.Bundle.APIs {
		searchAPIs[i] = search.API(api)
	}
	searcher := search.New(searchAPIs...)
	apiGate, err := gate.New(gate.Config{Settings: settings, Bundle: c.Bundle, AWS: c.AWS, Table: c.Table, Log: log, Nearest: searcher.Nearest})
	if err := cmp.Or(err, requireTable(settings)); err != nil {
		return nil, err
	}
	for _, variable := range settings.IgnoredVariables(c.Bundle.Names()) {
		slog.New(c.Log).Warn(variable + " is ignored, since it is the setting of none of the APIs; each API's settings have its name after " + config.Prefix)
	}
	store := storage.Store{Table: storage.DynamoTable{Client: c.Table, Name: settings.Table}}
	if c.Bucket != nil && settings.Bucket != "" {
		store.Bucket = storage.S3Bucket{Client: c.Bucket, Name: settings.Bucket}
	}
	authenticator := auth.New(auth.NewKeys(c.Table, settings.Table), newOAuth(settings))
	return &App{Gate: apiGate, Server: server.New(server.Config{
		Settings: settings, Bundle: c.Bundle, Log: log, Gate: apiGate, Searcher: searcher, Authenticator: authenticator,
		Runner:    execute.New(execute.Config{Settings: settings, Gate: apiGate, Pool: c.Pool, Store: store, Log: log, Notify: newNotify(c, log)}),
		Approvals: &approval.Service{Store: approval.Store{Store: store}, Log: log, IsActive: authenticator.IsActive},
	})}, nil
}

// newNotify returns nil if the settings name no webhook.
func newNotify(c Config, log *audit.Log) func(context.Context, *approval.Record, string) {
	notifier := approval.Notifier{Settings: c.Settings, AWS: c.AWS, Log: log}
	switch {
	case c.Settings.ApprovalWebhookURL == "" && c.Settings.ApprovalWebhookSecretARN == "":
		return nil
	case c.Notifications == nil:
		return notifier.Notify
	}
	return func(ctx context.Context, record *approval.Record, planURL string) {
		c.Notifications.Go(func() { notifier.Notify(context.WithoutCancel(ctx), record, planURL) })
	}
}

func requireTable(settings *config.Settings) error {
	if settings.Table == "" {
		return fmt.Errorf("%sTABLE must be set to the DynamoDB table's name", config.Prefix)
	}
	return nil
}

func newOAuth(settings *config.Settings) auth.OAuth {
	return auth.OAuth{
		Issuer: settings.OAuthIssuer, Audience: settings.OAuthAudience, WorkspaceClaim: settings.OAuthWorkspaceClaim,
		ScopePrefix: settings.OAuthScopePrefix, AdvertisedPrefix: settings.OAuthAdvertisedPrefix, ScopeClaims: settings.OAuthScopeClaims,
		AdvertisedScopes: settings.OAuthAdvertisedScopes, AllowAtHash: settings.OAuthAllowAtHash,
		SubjectClaim: settings.OAuthSubjectClaim, NameClaims: settings.OAuthNameClaims,
		Approvers: auth.Approvers{
			ClientID: settings.ApproverClientID, Groups: settings.ApproverGroups, GroupsClaim: settings.ApproverGroupsClaim, Scopes: settings.ApproverScopes,
		},
	}
}
