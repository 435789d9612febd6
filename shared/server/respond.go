package server

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/codemode-lambda/codemode/shared/errcode"
)

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body, jsontext.AllowInvalidUTF8(true)) // fails only when the client has gone
}

type errorBody struct {
	Error errorDetail `json:"error"`
}

type errorDetail struct {
	Code    errcode.Code `json:"code"`
	Message string       `json:"message"`
}

// writeError answers outside JSON-RPC.
func writeError(w http.ResponseWriter, status int, code errcode.Code, message string) {
	writeJSON(w, status, errorBody{errorDetail{code, message}})
}

// errTooLarge marks a request's body past its limit.
var errTooLarge = errors.New("the body is too large")

func readBody(w http.ResponseWriter, r *http.Request, limit int) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
	if _, past := errors.AsType[*http.MaxBytesError](err); past {
		return nil, fmt.Errorf("%w: it may have %d bytes", errTooLarge, limit)
	}
	return body, err
}
