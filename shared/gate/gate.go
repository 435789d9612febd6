// Package gate is the only way to the API. request() and the direct API both hand it a request with an
// explicit caller, so they cannot differ.
//
// It works in two steps, so that a request can be checked and then held. Prepare matches, authorizes,
// validates and encodes it. Send charges it to the rate limit, sends it and audits it.
package gate

import (
	"context"
	"errors"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/ratelimit"
	"github.com/codemode-lambda/codemode/shared/gate/internal/upstream"
)

// Config are what a Gate is made of.
type Config struct {
	Settings *config.Settings
	Bundle   *bundle.Bundle
	AWS      aws.Config // signs requests to the API
	Table    *dynamodb.Client
	Log      *audit.Log
	// Nearest suggests routes that the caller may call, for one that does not exist.
	Nearest func(caller *access.Caller, api, method, path string) []contract.Route
}

// Gate holds what all callers share. It is safe for concurrent use.
type Gate struct {
	settings *config.Settings
	bundle   *bundle.Bundle
	log      *audit.Log
	nearest  func(caller *access.Caller, api, method, path string) []contract.Route
	limiter  *ratelimit.Limiter
	apis     map[string]func() *API // by name; each is constructed at its first use
}

// New constructs a Gate. It does no network I/O. Invalid settings are an error for the unnamed API.
// A named API's fail only its own requests.
func New(p Config) (*Gate, error) {
	g := &Gate{
		settings: p.Settings, bundle: p.Bundle, log: p.Log, nearest: p.Nearest,
		limiter: ratelimit.New(p.Table, p.Settings.Table), apis: map[string]func() *API{},
	}
	for _, api := range p.Bundle.APIs {
		g.apis[api.Name] = sync.OnceValue(func() *API { return newAPI(api, p) })
	}
	if p.Bundle.HasNames() {
		return g, nil
	}
	return g, g.CheckSettings()
}

// CheckSettings returns the errors in every API's settings. It does no network I/O.
func (g *Gate) CheckSettings() error {
	var problems []error
	for _, name := range g.bundle.Names() {
		problems = append(problems, g.apis[name]().settingsErr)
	}
	return errors.Join(problems...)
}

// Warm reads the secret and opens a connection ahead of the first request, if there is only one API that it can be for.
func (g *Gate) Warm(ctx context.Context) {
	if client := g.getSoleClient(); client != nil {
		client.Connect(true)
		client.Warm(ctx)
	}
}

// getSoleClient returns the client of the only API, or nil.
func (g *Gate) getSoleClient() *upstream.Client {
	if len(g.apis) > 1 {
		return nil
	}
	return g.apis[g.bundle.APIs[0].Name]().client
}

// Close closes the idle connections to the APIs. Requests in flight continue.
func (g *Gate) Close() {
	for _, load := range g.apis {
		if client := load().client; client != nil {
			client.Close()
		}
	}
}
