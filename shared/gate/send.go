package gate

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate/internal/upstream"
	"github.com/codemode-lambda/codemode/shared/policy"
	"github.com/codemode-lambda/codemode/shared/text"
)

const (
	maxRetries   = 2
	maxRedirects = 5
	firstBackoff = 100 * time.Millisecond
	// maxRetryAfter is the longest Retry-After that a read waits for.
	maxRetryAfter = 5 * time.Second
)

// Response is the API's answer.
type Response = upstream.Response

// Result is what became of a request.
type Result struct {
	Sent     bool      // its last try reached the API, or may have
	Response *Response // nil when no status arrived
	Err      *Error    // nil for 2xx, 304, and the redirect that a write declares as its only success
	// Rejected marks a write that failed although Err is nil: its JSON body has a top-level "ok" or "success" that is false.
	Rejected bool
}

// Status is the status that the caller is told.
func (r Result) Status() int {
	if r.Err != nil && r.Err.Code != errcode.APIError {
		return r.Err.Code.Status()
	}
	return r.Response.Status
}

// Send sends a prepared request, or audits its refusal. A write is sent at most once. A read is retried after a
// passing fault, and a program's follows redirects. Cancelling ctx stops anything but a write in flight, which
// is awaited until ctx's deadline.
func (s *Session) Send(ctx context.Context, p *Prepared) Result {
	return s.SendApproved(ctx, p, nil)
}

// SendApproved is Send for a write of a plan. If the write needs approval, it is sent only if approval covers it.
func (s *Session) SendApproved(ctx context.Context, p *Prepared, approval *policy.Approval) Result {
	if p.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, p.timeout, errTimeout)
		defer cancel()
	}
	for redirects := 0; ; redirects++ {
		result := s.sendIfPermitted(ctx, p, approval)
		if redirects == maxRedirects || s.Actor.Direct || p.IsWrite() {
			return result
		}
		if p = s.redirect(ctx, p, result); p == nil {
			return result
		}
	}
}

var errTimeout = errors.New("the request's own timeout passed")

// retry sends a request, and a read again after a fault that may pass.
func (s *Session) retry(ctx context.Context, p *Prepared) Result {
	for retries := 0; ; retries++ {
		start := time.Now()
		result := s.tryWithinLimit(ctx, p)
		s.audit(p, result, time.Since(start))
		wait, passing := backoff(result, retries)
		if deadline, _ := ctx.Deadline(); !passing || p.IsWrite() || retries == maxRetries || time.Until(deadline) < wait+firstBackoff {
			return result
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// backoff returns how long to wait before a retry, and whether the failure is one that may pass.
func backoff(result Result, retries int) (wait time.Duration, passing bool) {
	if result.Err == nil {
		return 0, false
	}
	wait = firstBackoff<<retries + rand.N(firstBackoff)
	if result.Err.Code != errcode.APIError {
		return wait, result.Err.Code == errcode.APIUnreachable
	}
	requestedDelay := time.Duration(result.Err.RetryAfter) * time.Second
	switch result.Response.Status {
	case http.StatusUnauthorized:
		return 0, result.Response.CredentialDropped && retries == 0
	case http.StatusTooManyRequests:
		wait, passing = 3*wait, true // a rate limit needs longer to clear than a fault
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		passing = true
	}
	return max(wait, requestedDelay), passing && requestedDelay <= maxRetryAfter
}

// try charges a request and sends it once.
func (s *Session) try(ctx context.Context, p *Prepared) Result {
	if refusal := s.charge(ctx); refusal != nil {
		return Result{Err: refusal}
	}
	if p.IsWrite() && ctx.Err() == nil {
		deadline, _ := ctx.Deadline()
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(context.WithoutCancel(ctx), deadline)
		defer cancel()
	}
	var response *Response
	var err error
	if p.download != nil {
		response, err = upstream.Download(ctx, p.download, p.request.Header, &s.byteBudget)
	} else {
		request := s.identify(p)
		request.Write = p.IsWrite()
		response, err = p.api.client.Send(ctx, request, &s.byteBudget)
	}
	result := Result{Response: response, Sent: !errors.Is(err, upstream.ErrNotSent)}
	if !result.Sent {
		s.lease.Return()
		s.reserve(-1)
	}
	isFiltered := true
	if response != nil {
		result.Rejected = err == nil && p.isSuccess(response.Status) && p.isRejected(response)
		isFiltered = p.filterResponse(response)
		if response.HasRedaction && !p.isServerRead {
			s.MarkRedacted()
		}
	}
	switch {
	case err != nil:
		result.Err = sendError(ctx, err, p)
	case !p.isSuccess(response.Status):
		result.Err = apiError(response, p.String())
		if !isFiltered {
			result.Err.Message += "; its body is withheld, since it may hold a hidden field"
		}
	case !isFiltered && response.Status < http.StatusMultipleChoices:
		result.Err, result.Rejected = unfilterableError(p, response.Status), false
	}
	return result
}

// charge counts a request against the session's limit and the credential's.
func (s *Session) charge(ctx context.Context) *Error {
	if !s.reserve(1) {
		return Errorf(errcode.TooManyCalls, "one run may make %s, retries and redirects included", text.FormatCount(s.gate.settings.MaxRequests, "request"))
	}
	refusal := limitError(s.lease.Acquire(ctx))
	if refusal == nil {
		if refusal = s.confirmed(); refusal == nil {
			return nil
		}
		s.lease.Return()
	}
	s.reserve(-1)
	return notSentError(ctx, refusal)
}

// notSentError returns refusal, unless its cause is the request's own timeout.
func notSentError(ctx context.Context, refusal *Error) *Error {
	if errors.Is(context.Cause(ctx), errTimeout) {
		return Errorf(errcode.APIUnreachable, "the request's timeout passed before it was sent")
	}
	return refusal
}

// reserve takes from the requests that the session has left, if there are enough.
func (s *Session) reserve(requests int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if requests > s.left {
		return false
	}
	s.left -= requests
	return true
}

// The kinds of body that Response.Content tells apart.
const (
	EmptyBody  = upstream.Empty
	JSONBody   = upstream.JSON
	TextBody   = upstream.Text
	BinaryBody = upstream.Binary
)

// Target returns the decoded values of the path's parameters, and the escaped query.
func (p *Prepared) Target() (params []contract.PathValue, query string) {
	return slices.Clone(p.params), p.request.RawQuery
}
