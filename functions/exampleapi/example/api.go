// Package example is the API that openapi/example.yaml describes: translation batches and glossaries in DynamoDB.
//
// It is also a model of what an API behind codemode does. It has no credentials of its own to check:
// IAM admits codemode's role alone, so the API trusts the X-Codemode-* headers and confines each call to them.
package example

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

// A route is one operation of the contract. Its handler sees one workspace, and has no way to name another.
type route struct {
	pattern string
	scope   string
	status  int
	handle  func(workspace, *http.Request) (body any, err error)
}

func routes() []route {
	return []route{
		{"GET /v1/batches", "batches:read", http.StatusOK, listBatches},
		{"POST /v1/batches", "batches:write", http.StatusCreated, createBatch},
		{"GET /v1/batches/{batch_id}", "batches:read", http.StatusOK, getBatch},
		{"PATCH /v1/batches/{batch_id}", "batches:write", http.StatusOK, updateBatch},
		{"DELETE /v1/batches/{batch_id}", "batches:write", http.StatusNoContent, deleteBatch},
		{"POST /v1/batches/{batch_id}/cancel", "batches:write", http.StatusOK, moveBatch(cancelled, queued, running)},
		{"POST /v1/batches/{batch_id}/retry", "batches:write", http.StatusOK, moveBatch(queued, failed, cancelled)},
		{"POST /v1/batches/{batch_id}/complete", "batches:deliver", http.StatusOK, moveBatch(completed, queued, running)},
		{"GET /v1/glossaries", "glossaries:read", http.StatusOK, listGlossaries},
		{"POST /v1/glossaries", "glossaries:write", http.StatusCreated, createGlossary},
		{"GET /v1/glossaries/{glossary_id}", "glossaries:read", http.StatusOK, getGlossary},
		{"DELETE /v1/glossaries/{glossary_id}", "glossaries:write", http.StatusNoContent, deleteGlossary},
		{"GET /v1/glossaries/{glossary_id}/terms", "glossaries:read", http.StatusOK, listTerms},
		{"POST /v1/glossaries/{glossary_id}/terms", "glossaries:write", http.StatusCreated, addTerm},
		{"DELETE /v1/glossaries/{glossary_id}/terms", "glossaries:write", http.StatusOK, clearTerms},
		{"DELETE /v1/glossaries/{glossary_id}/terms/{term_id}", "glossaries:write", http.StatusNoContent, deleteTerm},
	}
}

// New serves the API under /v1 from a table such as CreateTable makes. Only codemode must be able to reach it.
func New(client *dynamodb.Client, table string) http.Handler {
	db := &store{client: client, table: table}
	mux := http.NewServeMux()
	for _, route := range routes() {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			if body, err := route.serve(db, r); err != nil {
				replyError(w, r, err)
			} else {
				reply(w, route.status, body)
			}
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		replyError(w, r, notFound("no operation is %s %s", r.Method, r.URL.Path))
	})
	return mux
}

func (route route) serve(db *store, r *http.Request) (any, error) {
	// The name stays percent-encoded as it came: it is only ever compared.
	ws := workspace{db, r.Header.Get("X-Codemode-Workspace")}
	if ws.name == "" {
		return nil, forbidden("the call names no workspace; it must come through codemode")
	}
	scopes := strings.Fields(r.Header.Get("X-Codemode-Scopes"))
	if !slices.Contains(scopes, route.scope) && !slices.Contains(scopes, "*") {
		return nil, forbidden("this needs the scope %s", route.scope)
	}
	if err := ws.seed(r.Context()); err != nil {
		return nil, fmt.Errorf("storing the sample data: %w", err)
	}
	return route.handle(ws, r)
}

// A refusal is an error that the caller may read.
type refusal struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return r.Message }

func invalid(format string, args ...any) error {
	return &refusal{http.StatusBadRequest, "invalid_request", fmt.Sprintf(format, args...)}
}

func forbidden(format string, args ...any) error {
	return &refusal{http.StatusForbidden, "forbidden", fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) error {
	return &refusal{http.StatusNotFound, "not_found", fmt.Sprintf(format, args...)}
}

func conflict(format string, args ...any) error {
	return &refusal{http.StatusConflict, "conflict", fmt.Sprintf(format, args...)}
}

func replyError(w http.ResponseWriter, r *http.Request, err error) {
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		refused = &refusal{http.StatusInternalServerError, "internal", "the API failed; its log has the cause"}
		if !errors.Is(err, context.Canceled) {
			slog.Error("example API", "operation", r.Pattern, "run", r.Header.Get("X-Codemode-Run"), "error", err)
		}
	}
	reply(w, refused.status, map[string]*refusal{"error": refused})
}

func reply(w http.ResponseWriter, status int, body any) {
	if status == http.StatusNoContent {
		w.WriteHeader(status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the caller has gone
}
