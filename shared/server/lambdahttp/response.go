package lambdahttp

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"strings"
	"unicode/utf8"

	"encoding/json/jsontext"
	"encoding/json/v2"
)

// maxTextBytes is the largest body sent as text. JSON escapes can make text six times as long,
// and Lambda's payloads stop at 6 MB; base64 always adds a third.
const maxTextBytes = 900 << 10

// response is an http.ResponseWriter that keeps what it is given.
type response struct {
	status int
	header http.Header
	body   []byte
	after  []func()
}

func (r *response) Header() http.Header { return r.header }

func (r *response) WriteHeader(status int) { r.status = cmp.Or(r.status, status) }

func (r *response) Write(data []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	r.body = append(r.body, data...)
	return len(data), nil
}

type reply struct {
	StatusCode      int               `json:"statusCode"`
	Headers         map[string]string `json:"headers"`
	Body            string            `json:"body"`
	IsBase64Encoded bool              `json:"isBase64Encoded"`
}

func (r *response) payload() []byte {
	out := reply{StatusCode: cmp.Or(r.status, http.StatusOK), Headers: make(map[string]string, len(r.header))}
	for name, values := range r.header {
		out.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	if out.IsBase64Encoded = len(r.body) > maxTextBytes || !utf8.Valid(r.body); out.IsBase64Encoded {
		out.Body = base64.StdEncoding.EncodeToString(r.body)
	} else {
		out.Body = string(r.body)
	}
	payload, _ := json.Marshal(&out, jsontext.AllowInvalidUTF8(true)) // strings and numbers always marshal
	return payload
}
