package gate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate/internal/bind"
	"github.com/codemode-lambda/codemode/shared/gate/internal/hidden"
	"github.com/codemode-lambda/codemode/shared/gate/internal/upstream"
)

// API is one upstream API. It shares no credential and no connection with another.
type API struct {
	Name  string // "" for the only API of a deployment that names none
	Index *contract.Index
	URL   string
	// MaxConcurrentRequests is the number of a session's requests in flight at which Send waits.
	MaxConcurrentRequests int

	binder          *bind.Binder
	hidden          *hidden.Fields
	downloadOrigins []string
	client          *upstream.Client // nil if settingsErr is set
	settingsErr     error
}

// newAPI does no network I/O. An API with invalid settings is still returned, and refuses every request.
func newAPI(compiled bundle.API, p Config) *API {
	settings := p.Settings
	api := &API{Name: compiled.Name, Index: compiled.Index, MaxConcurrentRequests: settings.MaxConcurrentRequests, binder: bind.NewBinder(compiled.Index)}
	api.binder.MaxBodyBytes = settings.MaxBodyBytes
	api.hidden = hidden.New(compiled.Index)
	own, err := settings.ForAPI(api.Name)
	if err == nil {
		api.client, err = upstream.New(own, p.AWS)
	}
	if err != nil {
		api.settingsErr = api.qualifyError(err)
		return api
	}
	api.URL, api.downloadOrigins = own.APIURL, own.DownloadOrigins
	api.MaxConcurrentRequests = min(api.MaxConcurrentRequests, own.MaxConcurrentRequests)
	api.client.LogError = func(err error) { p.Log.Unavailable(api.qualifyError(err)) }
	return api
}

// qualify puts the API's name, if it has one, in front of a method and path.
func (a *API) qualify(route string) string {
	if a == nil || a.Name == "" {
		return route
	}
	return a.Name + " " + route
}

// qualifyError names the API in an error for the operator.
func (a *API) qualifyError(err error) error {
	if err == nil || a.Name == "" {
		return err
	}
	return fmt.Errorf("the API %s: %w", a.Name, err)
}

// LookupAPI returns the API that a request names. The name may be "" where the deployment has one API.
// An API in which the caller has no scope is refused exactly as one that does not exist.
func (s *Session) LookupAPI(name string) (*API, *Error) {
	api, _, refusal := s.resolveAPI(name)
	return api, refusal
}

// resolveAPI is LookupAPI, and also returns the caller as that API sees it.
func (s *Session) resolveAPI(name string) (*API, *access.Caller, *Error) {
	registered := s.gate.bundle.APIs
	if len(registered) == 1 {
		name = cmp.Or(name, registered[0].Name)
	}
	if load, exists := s.gate.apis[name]; exists {
		if caller, hasScope := s.Actor.Caller.ForAPI(name); hasScope {
			return load(), caller, nil
		}
	}
	names := s.Actor.Caller.FilterAPIs(s.gate.bundle.Names())
	switch {
	case !s.gate.bundle.HasNames():
		return nil, nil, Errorf(errcode.InvalidRequest, "this server has one API, which has no name; leave out the option api")
	case len(names) == 0:
		return nil, nil, Errorf(errcode.InsufficientScope, "this credential has no scope in any API; each scope starts with its API's name, as in NAME:read")
	case name == "" && !s.Actor.Direct:
		return nil, nil, Errorf(errcode.InvalidRequest, "the option api is required, as in request({api: '%s', path}); the APIs are %s", names[0], strings.Join(names, ", "))
	default:
		return nil, nil, Errorf(errcode.UnknownOperation, "there is no API %.60q for this credential; its APIs are %s", name, strings.Join(names, ", "))
	}
}
