// Package server is the HTTP face of codemode: its routes, the two MCP tools and the direct API.
package server

import (
	"errors"
	"net/http"
	"strings"

	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/execute"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/search"
)

// Version is codemode's own.
const Version = "0.3.0"

// The MCP routes.
const (
	MCPPath      = "/mcp/code"
	ReadOnlyPath = MCPPath + "/readonly"
)

// Config holds the components that a Server routes requests to.
type Config struct {
	Settings      *config.Settings
	Bundle        *bundle.Bundle
	Log           *audit.Log
	Authenticator *auth.Authenticator
	Gate          *gate.Gate
	Searcher      *search.Searcher
	Runner        *execute.Runner
	Approvals     *approval.Service
}

// Server is an http.Handler.
type Server struct {
	settings  *config.Settings
	bundle    *bundle.Bundle
	log       *audit.Log
	auth      *auth.Authenticator
	gate      *gate.Gate
	searcher  *search.Searcher
	runner    *execute.Runner
	approvals *approval.Service
	mcp       http.Handler
}

// New returns the router for components that package app has constructed.
func New(c Config) *Server {
	s := &Server{settings: c.Settings, bundle: c.Bundle, log: c.Log, auth: c.Authenticator, gate: c.Gate, searcher: c.Searcher, runner: c.Runner, approvals: c.Approvals}
	s.mcp = s.newMCPHandler()
	return s
}

// ServeHTTP routes by the path as it was sent. A ServeMux would clean it and redirect, and the gate must judge the original.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer func() {
		if recovered := recover(); recovered != nil {
			s.log.Panic(recovered)
			writeError(w, http.StatusInternalServerError, "internal", errPanic.Error())
		}
	}()
	path, query, _ := strings.Cut(r.RequestURI, "?")
	route := strings.TrimSuffix(path, "/")
	apiName, apiPath, underBase := s.splitDirectPath(path)
	switch direct := s.settings.DirectAPI && underBase; {
	case strings.HasPrefix(route, metadataPath):
		s.serveMetadata(w, r, strings.TrimPrefix(route, metadataPath))
	case route == MCPPath || route == ReadOnlyPath:
		if s.checkOrigin(w, r) {
			s.serveMCP(w, r, route)
		}
	case route == CallerPath:
		if s.checkOrigin(w, r) {
			s.serveCaller(w, r)
		}
	case strings.HasPrefix(route+"/", ApprovalsPath+"/") && (!direct || !s.isAgent(r)):
		if route == signInPath || route == sessionPath {
			s.serveSignIn(w, r, route)
		} else {
			s.serveApprovals(w, r, strings.Trim(strings.TrimPrefix(route, ApprovalsPath), "/"))
		}
	case direct:
		if s.checkOrigin(w, r) {
			s.serveDirect(w, r, gate.Request{API: apiName, Path: apiPath, Input: gate.Input{RawQuery: query}})
		}
	default:
		writeError(w, http.StatusNotFound, "not_found", "nothing is here; the MCP endpoint is POST "+MCPPath)
	}
}

var errPanic = errors.New("the server failed on this call; its log has the cause")
