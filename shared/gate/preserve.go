package gate

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate/internal/hidden"
	"github.com/codemode-lambda/codemode/shared/gate/internal/upstream"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// This file keeps a write from damaging what its caller could not see: a hidden field, or a secret that was redacted.

// preservation is what must be done with a record's current value before a write to it is sent.
type preservation struct {
	read      *Prepared      // the GET of the record
	update    *hidden.Update // nil if no hidden field is at risk
	hasMarker bool           // the write holds upstream.Redacted
}

// HasRedacted reports whether a secret was redacted from a body that the caller got. Store it with a paused run.
func (s *Session) HasRedacted() bool { return s.hasRedacted.Load() }

// MarkRedacted restores HasRedacted in a later step of the run.
func (s *Session) MarkRedacted() { s.hasRedacted.Store(true) }

// preparePreservation refuses an encoded write that would do damage, or notes what Send must check first.
func (s *Session) preparePreservation(c Request, p *Prepared) *Error {
	hasMarker := containsMarker(&p.request)
	if !hasMarker && !p.operation.HidesOutput {
		return nil
	}
	if hasMarker && s.HasRedacted() {
		return markerError(p)
	}
	plan := preservation{read: s.prepareRecordRead(c, p), hasMarker: hasMarker}
	if p.operation.HidesOutput {
		var err error
		plan.update, err = p.api.hidden.NewUpdate(hidden.Write{
			Operation: p.operation, Read: plan.read.operation,
			RawQuery: p.request.RawQuery, ContentType: p.request.Header.Get("Content-Type"), Body: p.request.Body,
		})
		if err != nil {
			return erasureError(p, err.Error())
		}
	}
	switch {
	case plan.read.Err == nil && (plan.update != nil || hasMarker && p.operation.Method != http.MethodDelete):
		p.preservation = &plan
	case plan.update != nil && plan.read.operation == nil:
		return erasureError(p, "the API has no GET of this path to take its current value from. If this operation leaves it unchanged, the API's owner must mark it readOnly")
	case plan.update != nil:
		return erasureError(p, "its current value cannot be read: "+plan.read.Err.Message)
	case hasMarker && hasForeignMarker(&p.request, nil):
		return markerError(p)
	}
	return nil
}

// prepareRecordRead prepares the GET of a write's path, with the write's parameters that it also takes.
func (s *Session) prepareRecordRead(c Request, write *Prepared) *Prepared {
	read := &Prepared{api: write.api, caller: write.caller, isServerRead: true}
	match, err := write.api.Index.Match(http.MethodGet, write.request.Path, write.request.RawQuery)
	if err != nil || match.Operation.Rule.Write {
		read.Err = &Error{Code: errcode.UnknownOperation}
		return read
	}
	pairs := slices.DeleteFunc(strings.Split(write.request.RawQuery, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		return contract.IsProjectionParameter(name) ||
			!slices.ContainsFunc(match.Operation.Parameters, func(p contract.Parameter) bool { return p.In == contract.InQuery && validate.ReadsAs(name, p.Name) })
	})
	header := http.Header{}
	for _, p := range match.Operation.Parameters {
		name := http.CanonicalHeaderKey(p.Name)
		if p.In == contract.InHeader && !strings.HasPrefix(name, "If-") && !slices.Contains([]string{"Accept", "Content-Type", "Idempotency-Key", "Prefer"}, name) {
			header[name] = write.request.Header[name]
		}
	}
	read.Err = s.prepare(Request{
		Method: http.MethodGet, Path: write.request.Path, RawHeader: header,
		Input: Input{RawQuery: strings.Join(pairs, "&"), Supplied: c.Input.Supplied, IsPlaceholder: c.Input.IsPlaceholder},
	}, read)
	return read
}

// preserve reads the record that a write replaces. It returns the write with the record's hidden values, or with a refusal.
func (s *Session) preserve(ctx context.Context, p *Prepared) *Prepared {
	plan, write := p.preservation, *p
	result := s.retry(ctx, plan.read)
	var current []byte
	switch {
	case result.Err == nil:
		current, _ = result.Response.Text()
	case result.Err.Code != errcode.APIError:
		failure := *result.Err
		failure.Message = p.String() + " was not sent, since the record must be read first: " + failure.Message
		write.Err = &failure
		return &write
	case result.Status() != http.StatusNotFound && result.Status() != http.StatusGone:
		write.Err = Errorf(errcode.APIUnreachable, "%s was not sent, since the record must be read first, and %s answered %d", p, plan.read, result.Status())
		return &write
	}
	if plan.hasMarker && (result.Response.HasRedaction || hasForeignMarker(&p.request, current)) {
		write.Err = markerError(p)
	} else if plan.update != nil && len(current) > 0 {
		write.Err = write.addHiddenValues(plan.update, current, result.Response.HasRedaction)
	}
	return &write
}

func (p *Prepared) addHiddenValues(update *hidden.Update, current []byte, hasRedaction bool) *Error {
	body, preserved, err := update.Merge(current)
	if err != nil {
		return erasureError(p, err.Error())
	}
	if hasRedaction && containsMarker(&upstream.Request{Body: value.NewArray(preserved...).AppendJSON(nil)}) {
		return erasureError(p, "it holds the server's own credential")
	}
	if body != nil {
		p.request.Body, p.preserved = body, preserved
	}
	return nil
}

func erasureError(p *Prepared, reason string) *Error {
	return Errorf(errcode.InvalidRequest, "%s was not sent, since it could erase a hidden field: %s", p, reason)
}

func markerError(p *Prepared) *Error {
	return Errorf(errcode.InvalidRequest, "%s was not sent, since it holds %s, which stands for a secret that this server removed from a response, "+
		"and would overwrite the real value. Send only the fields that change, as with a PATCH", p, upstream.Redacted)
}

var (
	escapedMarker = url.QueryEscape(upstream.Redacted)
	// embeddedMarker matches a value without spaces, such as a URL or a name, of which the marker is a part.
	embeddedMarker = regexp.MustCompile(`"[^"\s]*(?:[=/:@_-]\[redacted\]|\[redacted\][@/_-])[^"\s]*"`)
)

func containsMarker(r *upstream.Request) bool {
	return strings.Contains(r.Path, escapedMarker) || strings.Contains(r.RawQuery, escapedMarker) ||
		bytes.Contains(r.Body, []byte(upstream.Redacted)) || bytes.Contains(r.Body, []byte(escapedMarker)) || upstream.HasEncodedMarker(r.Body)
}

// hasForeignMarker reports whether a write has the marker inside its path, a URL or a name that is not so in current.
// Such a marker was copied from an earlier run's response. Anywhere else it may be the caller's own text.
func hasForeignMarker(r *upstream.Request, current []byte) bool {
	return current == nil && strings.Contains(r.Path, escapedMarker) ||
		slices.ContainsFunc(embeddedMarker.FindAll(r.Body, -1), func(text []byte) bool { return !bytes.Contains(current, text) })
}
