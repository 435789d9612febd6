package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate"
)

// maxBatchLength bounds the batches of revision 2025-03-26, whose messages the SDK handles all at once.
const maxBatchLength = 10

// exchange is one POST to an MCP route. The SDK passes a context's values to the tools, but not its deadline.
type exchange struct {
	ctx          context.Context
	w            http.ResponseWriter // only to leave work for after the answer
	from         gate.Origin
	token        string
	approvalsURL string
	large        largeContent
	hasExecuted  atomic.Bool // a program has been run
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

func (s *Server) newMCPHandler() http.Handler {
	// The tools' descriptions name the caller's APIs, so there is one MCP server for each set of them.
	type serverKey struct {
		apiNames string
		readOnly bool
	}
	var mu sync.Mutex
	servers := map[serverKey]*mcp.Server{}
	return mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		caller := exchangeOf(r.Context()).from.Caller
		apiNames := caller.FilterAPIs(s.bundle.Names())
		key := serverKey{strings.Join(apiNames, " "), caller.ReadOnly}
		mu.Lock()
		defer mu.Unlock()
		if servers[key] == nil {
			servers[key] = s.newMCPServer(apiNames, caller.ReadOnly)
		}
		return servers[key]
	}, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, StreamKeepAlive: -1, MaxRequestBodyBytes: -1})
}

func (s *Server) serveMCP(unguarded http.ResponseWriter, r *http.Request, route string) {
	from, w := s.beginAuthentication(unguarded, r, route)
	if w == nil {
		return
	}
	defer w.confirmed() // the SDK may write nothing
	if from.Caller.IsApprover() {
		writeError(w, http.StatusForbidden, errcode.InsufficientScope, "an approver's key only decides on plans, at "+ApprovalsPath+"; give the agent a key of its own")
		return
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		writeRPCError(w, http.StatusMethodNotAllowed, jsonrpc.CodeInvalidRequest, "this server is stateless and opens no stream; use POST")
		return
	}
	// A program past its limit should still arrive, to be refused in words that a model sees.
	body, err := readBody(w, r, max(6<<20, 2*s.settings.MaxProgramBytes))
	if err != nil {
		status := http.StatusBadRequest
		if errors.Is(err, errTooLarge) {
			status = http.StatusRequestEntityTooLarge
		}
		writeRPCError(w, status, jsonrpc.CodeInvalidRequest, err.Error())
		return
	}
	var batch []jsontext.Value
	if jsontext.Value(body).Kind() == jsontext.KindBeginArray && json.Unmarshal(body, &batch, lenient...) == nil && len(batch) > maxBatchLength {
		writeRPCError(w, http.StatusBadRequest, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a batch may have %d messages", maxBatchLength))
		return
	}
	e := &exchange{ctx: r.Context(), w: unguarded, from: from, token: bearerToken(r), approvalsURL: s.publicURL(r) + ApprovalsPath}
	r = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, e))
	r.Body = io.NopCloser(bytes.NewReader(body))
	// Answers are always JSON, so a client that does not also accept a stream need not be turned away.
	r.Header.Set("Accept", "application/json, text/event-stream")
	e.large.ResponseWriter = w
	s.mcp.ServeHTTP(&rpcErrors{ResponseWriter: &e.large, request: body}, r)
}

// lenient reads JSON as the SDK does.
var lenient = []json.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

// rpcErrors turns the SDK's plain-text refusals into JSON-RPC errors, which clients can show.
type rpcErrors struct {
	http.ResponseWriter
	request []byte
	status  int // of a refusal whose text is to come
}

func (w *rpcErrors) WriteHeader(status int) {
	if status >= http.StatusBadRequest && strings.HasPrefix(w.Header().Get("Content-Type"), "text/plain") {
		w.status = status
		return
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *rpcErrors) Write(text []byte) (int, error) {
	if w.status == 0 {
		return w.ResponseWriter.Write(text)
	}
	failure := rpcError{Version: "2.0", Error: jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf("%.300s", bytes.TrimSpace(text))}}
	var request struct {
		ID jsontext.Value `json:"id"`
	}
	if !jsontext.Value(w.request).IsValid(lenient...) {
		failure.Error.Code, failure.Error.Message = jsonrpc.CodeParseError, "the body is not JSON: "+failure.Error.Message
	} else if json.Unmarshal(w.request, &request, lenient...) == nil && (request.ID.Kind() == jsontext.KindString || request.ID.Kind() == jsontext.KindNumber) {
		failure.ID = request.ID
		if bytes.Contains(text, []byte("JSON RPC not handled")) {
			w.status, failure.Error.Code = http.StatusOK, jsonrpc.CodeMethodNotFound
		}
	}
	writeJSON(w.ResponseWriter, w.status, failure)
	return len(text), nil
}

type rpcError struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id,omitzero"` // MCP forbids null, so an unknown id is omitted
	Error   jsonrpc.Error  `json:"error"`
}

func writeRPCError(w http.ResponseWriter, status int, code int64, message string) {
	writeJSON(w, status, rpcError{Version: "2.0", Error: jsonrpc.Error{Code: code, Message: message}})
}
