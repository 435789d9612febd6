package server

import (
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/server/lambdahttp"
)

// splitDirectPath returns the API and the path within it that a request's path stands for, and whether it stands for any.
// A named API is below /NAME, and the unnamed one below its base path.
func (s *Server) splitDirectPath(path string) (apiName, apiPath string, ok bool) {
	if s.bundle.HasNames() {
		apiName, apiPath, _ = strings.Cut(strings.TrimPrefix(path, "/"), "/")
		return apiName, "/" + apiPath, apiName != ""
	}
	apiPath, ok = strings.CutPrefix(path, s.bundle.APIs[0].Index.Info().BasePath+"/")
	return "", "/" + apiPath, ok
}

// removeBasePath lets a named API's base path follow its name, as request() lets it start a path.
func removeBasePath(session *gate.Session, request gate.Request) string {
	if api, refusal := session.LookupAPI(request.API); refusal == nil && api.Name != "" {
		if path, err := api.Index.MakeRelative(request.Path); err == nil {
			return path
		}
	}
	return request.Path
}

// serveDirect takes a plain HTTP call through the gate that request() passes.
func (s *Server) serveDirect(unguarded http.ResponseWriter, r *http.Request, request gate.Request) {
	from, w := s.beginAuthentication(unguarded, r, MCPPath)
	if w == nil {
		return
	}
	from.Direct = true
	ctx, cancel := s.gate.WithTimeLimit(r.Context())
	defer cancel()
	session := s.gate.Open(from)
	defer lambdahttp.AfterAnswer(unguarded, func() { session.Close(ctx) })
	var result gate.Result
	if body, err := readBody(w, r, s.settings.MaxDirectBodyBytes); err != nil {
		result = session.Refuse(gate.Errorf(errcode.InvalidRequest, "%v", err))
	} else {
		request.Method, request.Path, request.RawHeader, request.Input.RawBody = r.Method, removeBasePath(session, request), r.Header, body
		prepared := session.Prepare(ctx, request)
		session.Connect(prepared)
		result = session.Send(ctx, prepared)
	}
	s.log.Direct(session.Counters())

	header, failure := w.Header(), result.Err
	fromAPI := failure == nil || failure.Code == errcode.APIError
	if fromAPI {
		for name, values := range result.Response.Header {
			// CORS is this server's to decide, and redaction may have changed the length.
			if !strings.HasPrefix(name, "Access-Control-") && (name != "Content-Length" || r.Method == http.MethodHead) {
				header[name] = append(header[name], values...)
			}
		}
	}
	if result.Sent || failure.Code == errcode.RateLimited { // any other call never met the counter
		limit, remaining, reset := session.Rate()
		header.Set("RateLimit-Limit", strconv.Itoa(limit))
		header.Set("RateLimit-Remaining", strconv.Itoa(remaining))
		header.Set("RateLimit-Reset", strconv.Itoa(int(math.Ceil(reset.Seconds()))))
	}
	if fromAPI {
		w.WriteHeader(result.Status())
		_, _ = w.Write(result.Response.Body) // fails only when the client has gone
		return
	}
	if failure.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(failure.RetryAfter))
	}
	writeError(w, result.Status(), failure.Code, failure.Message)
}
