package gate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate/internal/ratelimit"
	"github.com/codemode-lambda/codemode/shared/gate/internal/upstream"
	"github.com/codemode-lambda/codemode/shared/text"
)

// Error is the failure of a call.
type Error struct {
	Code       errcode.Code
	Message    string   // for the caller
	RetryAfter int      // seconds, or 0
	Rules      []string // the names of the rules that caused a refusal
	Cause      error    // for the log alone: it may name hosts, roles and tables
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an Error.
func Errorf(code errcode.Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// limitError is the refusal for an error of the rate limiter.
func limitError(err error) *Error {
	var exceeded *ratelimit.Exceeded
	switch {
	case err == nil:
		return nil
	case errors.As(err, &exceeded):
		return &Error{Code: errcode.RateLimited, Message: exceeded.Error(), RetryAfter: int(exceeded.RetryAfter.Seconds())}
	case errors.Is(err, ratelimit.ErrUnavailable):
		return &Error{Code: errcode.Unavailable, Message: "the rate counter cannot be reached, so nothing was sent; retry shortly", RetryAfter: 1, Cause: err}
	default:
		return Errorf(errcode.Cancelled, "time ran out before the request was sent")
	}
}

// sendError is the failure for an error of the API's client.
func sendError(ctx context.Context, err error, p *Prepared) *Error {
	request := p.String()
	failure := Errorf(errcode.APIUnreachable, "%s got no usable answer from the API", request)
	switch {
	case errors.Is(err, upstream.ErrTooLarge):
		return Errorf(errcode.ResponseTooLarge, "the response to %s is %v; ask for a smaller page or fewer fields", request, err)
	case errors.Is(context.Cause(ctx), errTimeout):
		return Errorf(errcode.APIUnreachable, "%s did not end within its timeout of %s; the error's body has what had arrived", request, p.timeout)
	case errors.Is(ctx.Err(), context.Canceled):
		return Errorf(errcode.Cancelled, "the run ended before %s was answered", request)
	case errors.Is(err, upstream.ErrNoCredential):
		return credentialError(err)
	case errors.Is(err, upstream.ErrNotSent):
		failure = Errorf(errcode.APIUnreachable, "the API cannot be reached, so %s was not sent", request)
	case ctx.Err() != nil:
		failure = Errorf(errcode.APIUnreachable, "time ran out before %s was answered", request)
	}
	if p.IsWrite() && !errors.Is(err, upstream.ErrNotSent) {
		failure.Message += "; it may have taken effect, so check before sending it again"
	}
	failure.Cause = err
	return failure
}

// apiError is the failure for a response that is neither 2xx nor 304.
func apiError(response *upstream.Response, request string) *Error {
	failure := Errorf(errcode.APIError, "%s answered %d", request, response.Status)
	failure.RetryAfter = response.RetryAfter()
	if failure.RetryAfter > 0 {
		failure.Message += fmt.Sprintf(" (retry in %d s)", failure.RetryAfter)
	}
	if location := response.Header.Get("Location"); location != "" && response.Status < http.StatusBadRequest {
		failure.Message += ", a redirect to " + truncate(location) + ", which is not followed: only a read is, to an operation of the API or to an origin in " + config.Prefix + "DOWNLOAD_ORIGINS"
	} else if kind, body := response.Content(); kind == upstream.JSON || kind == upstream.Text {
		failure.Message += ": " + truncate(strings.Join(strings.Fields(string(body[:min(len(body), 4*maxQuoteBytes)])), " "))
	}
	return failure
}

const maxQuoteBytes = 400

// truncate shortens what a message quotes.
func truncate(quoted string) string {
	return strings.ToValidUTF8(text.Truncate(quoted, maxQuoteBytes), "")
}
