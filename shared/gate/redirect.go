package gate

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/errcode"
)

// redirect prepares the read that a response points to. It returns nil if there is none that may be followed.
func (s *Session) redirect(ctx context.Context, from *Prepared, result Result) *Prepared {
	if result.Err == nil || result.Err.Code != errcode.APIError || result.Response.Header.Get("Location") == "" {
		return nil
	}
	next := Request{API: from.api.Name, Method: from.request.Method, RawHeader: from.request.Header.Clone(), Timeout: from.timeout}
	switch result.Response.Status {
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		next.Input.RawBody = from.request.Body
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther:
		next.RawHeader.Del("Content-Type")
		if next.Method != http.MethodHead {
			next.Method = http.MethodGet
		}
	default:
		return nil
	}
	base, apiURL := from.download, from.api.URL
	if base == nil {
		base, _ = url.Parse(strings.TrimRight(apiURL, "/") + from.request.Path) // it has just been sent
	}
	target, err := base.Parse(result.Response.Header.Get("Location"))
	if err != nil || target.User != nil {
		return nil
	}
	// Only the API itself may point into the API, which is called with credentials.
	if relative, err := from.api.Index.MakeRelative(target.String(), apiURL); err == nil && from.download == nil {
		next.Path, next.Input.RawQuery, _ = strings.Cut(relative, "?")
		next.Input.FromAPI = true
		if p := s.Prepare(ctx, next); p.Err == nil && !p.IsWrite() {
			p.redirectedFrom = from
			return p
		} else if p.operation != nil {
			return nil
		}
	}
	if next.Method != http.MethodGet || !slices.Contains(from.api.downloadOrigins, strings.ToLower(target.Scheme+"://"+target.Host)) {
		return nil
	}
	download := *from
	download.download = target
	return &download
}
