// Package dev runs the whole of codemode in one process on loopback: the function's own handler,
// an embedded DynamoDB and S3, and the example API. It needs no AWS account.
package dev

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/caarlos0/env/v11"

	"github.com/codemode-lambda/codemode/functions/exampleapi/example"
	"github.com/codemode-lambda/codemode/infra/localdb"
	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/app"
	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/execute"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/server"
)

// DefaultAddr is where dev listens. The table, the example API and the bucket take the next three ports.
const DefaultAddr = "127.0.0.1:8787"

const exampleTable = "example"

// Options say what to serve.
type Options struct {
	project.Options              // where it finds no contract, the example is served
	Addr            string       // a loopback address; port 0 picks one
	APIURL          string       // the base URL of the only API, in place of its setting
	Environ         []string     // the settings
	Log             slog.Handler // gets the audit lines, and a line for each reload
	Approval        bool         // makes each write of Key wait for Approver
}

// Server is a running dev.
type Server struct {
	BaseURL  string // without a route
	Key      string // an API key with every scope
	Approver string // a key that decides on plans
	DB       *localdb.DB
	Bucket   *localdb.Bucket

	options Options
	pool    *sandbox.Pool
	// defaultAPIURL replaces an API's missing URL. It serves the example API if isExample, and otherwise a reminder.
	defaultAPIURL string
	isExample     bool
	current       atomic.Pointer[deployment]
	closers       []func()
	notifications sync.WaitGroup
}

// deployment is what a reload replaces.
type deployment struct {
	*app.App
	bundle    *bundle.Bundle
	upstreams []Upstream
}

// Upstream says where the requests to one API go.
type Upstream struct {
	bundle.API
	URL    string
	IsStub bool // no URL was set, so URL only answers with a reminder
}

// URL is the MCP endpoint.
func (s *Server) URL() string { return s.BaseURL + server.MCPPath }

// Bundle returns the APIs being served.
func (s *Server) Bundle() *bundle.Bundle { return s.current.Load().bundle }

// Upstreams has one entry for each API being served.
func (s *Server) Upstreams() []Upstream { return s.current.Load().upstreams }

// Env returns the variables with which another process uses this dev's stores.
func (s *Server) Env() map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL_DYNAMODB": s.DB.URL, config.Prefix + "TABLE": s.DB.Table,
		"AWS_ENDPOINT_URL_S3": s.Bucket.URL, config.Prefix + "BUCKET": s.Bucket.Name,
	}
}

// WaitForNotifications returns when no post to the approval webhook is in flight.
func (s *Server) WaitForNotifications() { s.notifications.Wait() }

// Close stops everything that Start began.
func (s *Server) Close() {
	for _, v := range slices.Backward(s.closers) {
		v()
	}
}

// Start serves until Close.
func Start(ctx context.Context, o Options) (*Server, error) {
	s := &Server{options: o}
	if err := s.start(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) start(ctx context.Context) error {
	o := s.options
	settings, err := config.Load(o.Environ)
	if err != nil {
		return err
	}
	host, port, err := net.SplitHostPort(o.Addr)
	if err != nil || !config.IsLoopback(host) {
		return fmt.Errorf("%q is not a loopback address such as %s; dev serves this machine alone", o.Addr, DefaultAddr)
	}
	listener, err := net.Listen("tcp", o.Addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	s.closers = append(s.closers, func() { listener.Close() })
	s.BaseURL = "http://" + listener.Addr().String()

	files, apis, err := s.compileProject()
	if err != nil {
		return err
	}
	if err := s.startServices(ctx, host, port); err != nil {
		return err
	}
	settings.Bucket = s.Bucket.Name // the limits depend on whether a run can pause
	s.pool = sandbox.NewPool(execute.Limits(settings))
	s.pool.Warm()
	s.closers = append(s.closers, s.pool.Close, s.WaitForNotifications)
	if err := s.deploy(ctx, apis); err != nil {
		return err
	}
	s.closers = append(s.closers, func() { s.current.Load().Gate.Close() })
	if !apis.HasNames() {
		if _, err := s.current.Load().Gate.Identity(ctx, ""); err != nil {
			return err
		}
	}

	if err := s.createKeys(ctx, o.Approval); err != nil {
		return err
	}
	s.serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.current.Load().ServeHTTP(w, r) }))
	s.closers = append(s.closers, files.watch(func(apis *bundle.Bundle) error { return s.deploy(ctx, apis) }, slog.New(o.Log)))
	return nil
}

func (s *Server) compileProject() (*watcher, *bundle.Bundle, error) {
	temporaryDirectory, err := os.MkdirTemp("", "codemode")
	if err != nil {
		return nil, nil, err
	}
	s.closers = append(s.closers, func() { os.RemoveAll(temporaryDirectory) })
	files, err := newWatcher(s.options.Options, temporaryDirectory)
	if err != nil {
		return nil, nil, err
	}
	p, err := files.loadProject()
	if err != nil {
		return nil, nil, err
	}
	s.isExample = files.isExample(p)
	apis, err := files.compile(p)
	return files, apis, err
}

// startServices starts the table, the bucket and the default API.
func (s *Server) startServices(ctx context.Context, host, port string) (err error) {
	if s.DB, err = beside(host, port, 1, localdb.Start); err != nil {
		return err
	}
	s.closers = append(s.closers, s.DB.Close)
	if s.Bucket, err = beside(host, port, 3, localdb.StartBucket); err != nil {
		return err
	}
	s.closers = append(s.closers, s.Bucket.Close)
	s.defaultAPIURL, err = s.startAPI(ctx, host, port)
	return err
}

// createKeys makes an approver even where the key needs none, since a contract can ask for approval too.
func (s *Server) createKeys(ctx context.Context, approval bool) (err error) {
	keys := auth.NewKeys(s.DB.Client, s.DB.Table)
	agent := auth.Key{Subject: "dev", Workspace: access.DefaultWorkspace, Scopes: []string{access.Everything}, Approval: approval}
	if _, s.Key, err = keys.Create(ctx, agent); err != nil {
		return err
	}
	_, s.Approver, err = keys.Create(ctx, auth.Key{Subject: "dev-approver", Workspace: access.DefaultWorkspace, Scopes: []string{access.Approve}})
	return err
}

// deploy serves a bundle from the next call on.
func (s *Server) deploy(ctx context.Context, apis *bundle.Bundle) error {
	settings, upstreams, err := s.loadSettings(apis)
	if err != nil {
		return err
	}
	awsConfig, err := loadAWSConfig(ctx, settings, apis)
	if err != nil {
		return err
	}
	next, err := app.New(app.Config{
		Settings: settings, Bundle: apis, AWS: awsConfig, Table: s.DB.Client, Bucket: s.Bucket.Client, Pool: s.pool, Log: s.options.Log,
		Notifications: &s.notifications,
	})
	if err != nil {
		return err
	}
	if err := next.Gate.CheckSettings(); err != nil {
		slog.New(s.options.Log).Error("the requests to an API will fail", "cause", err.Error())
	}
	if old := s.current.Swap(&deployment{next, apis, upstreams}); old != nil {
		old.Gate.Close()
	}
	return nil
}

// loadSettings adds dev's own stores and URLs to the settings of the environment.
func (s *Server) loadSettings(apis *bundle.Bundle) (settings *config.Settings, upstreams []Upstream, err error) {
	if s.options.APIURL != "" && len(apis.APIs) > 1 {
		return nil, nil, fmt.Errorf("--api-url is for one API, and there are %d: set a variable such as %sAPI_URL for each", len(apis.APIs), config.APIPrefix(apis.APIs[0].Name))
	}
	environ := append([]string{config.Prefix + "DIRECT_API=true"}, s.options.Environ...)
	variables := env.ToMap(environ)
	for _, api := range apis.APIs {
		variable := config.APIPrefix(api.Name) + "API_URL"
		address := cmp.Or(s.options.APIURL, variables[variable], s.defaultAPIURL)
		upstreams = append(upstreams, Upstream{API: api, URL: address, IsStub: address == s.defaultAPIURL && !s.isExample})
		environ = append(environ, variable+"="+address)
	}
	if settings, err = config.Load(environ); err != nil {
		return nil, nil, err
	}
	settings.Table, settings.Bucket = s.DB.Table, s.Bucket.Name
	settings.AllowedOrigins = append(settings.AllowedOrigins, s.BaseURL)
	return settings, upstreams, nil
}

// startAPI serves the example API. For another contract it serves a reminder instead, since
// calling the contract's own server unasked could change real data.
func (s *Server) startAPI(ctx context.Context, host, port string) (apiURL string, err error) {
	listener, err := beside(host, port, 2, func(addr string) (net.Listener, error) { return net.Listen("tcp", addr) })
	if err != nil {
		return "", err
	}
	apiURL = "http://" + listener.Addr().String() + "/v1"
	if !s.isExample {
		s.serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "the call is valid, but dev has no API to send it to; start dev with --api-url, or for a named API with CODEMODE_NAME_API_URL", http.StatusNotImplemented)
		}))
		return apiURL, nil
	}
	s.serve(listener, example.New(s.DB.Client, exampleTable))
	return apiURL, example.CreateTable(ctx, s.DB.Client, exampleTable)
}

func (s *Server) serve(listener net.Listener, handler http.Handler) {
	s.closers = append(s.closers, serve(listener, handler))
}

// beside starts something a few ports above dev's own, where sam local expects it, or else on any port.
func beside[T any](host, port string, offset int, start func(addr string) (T, error)) (started T, err error) {
	if number, _ := strconv.Atoi(port); number != 0 {
		if started, err = start(net.JoinHostPort(host, strconv.Itoa(number+offset))); err == nil {
			return started, nil
		}
	}
	return start(net.JoinHostPort(host, "0"))
}
