package gate

import (
	"bytes"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/value"
)

// checkExpressions refuses a request that sorts, filters, groups or renames by a hidden field.
func (p *Prepared) checkExpressions() *Error {
	var body []byte
	if !p.IsWrite() { // a write's body is the record's data
		body = p.request.Body
	}
	if input := p.api.hidden.FindExpression(p.operation, p.request.RawQuery, body); input != "" {
		return Errorf(errcode.InvalidRequest, "%s names a field that is not open to callers; leave that field out", input)
	}
	return nil
}

// filterResponse removes the hidden fields and headers from a response, also those of the operations that redirected to p.
// If it cannot, it drops the body and returns false.
func (p *Prepared) filterResponse(response *Response) bool {
	for source := p; source != nil && !p.isServerRead; source = source.redirectedFrom {
		if source.operation.HidesOutput && !source.filterByOperation(response) {
			replaceBody(response, nil)
			return false
		}
	}
	return true
}

func (p *Prepared) filterByOperation(response *Response) bool {
	for _, name := range p.operation.HiddenHeaders {
		response.Header.Del(name)
	}
	if len(response.Body) == 0 {
		return true
	}
	filter := p.api.hidden.NewFilter(p.operation, response.Status, p.preserved != nil)
	if filter == nil {
		return true
	}
	text, isText := response.Text()
	if !isText || strings.HasPrefix(response.Header.Get("Content-Range"), "bytes") {
		return filter.AllowsOpaque()
	}
	isTranscoded := len(text) != len(response.Body)
	filtered, ok := filter.Apply(text)
	if !ok || !p.isSuccess(response.Status) && slices.ContainsFunc(p.preserved, func(v value.Value) bool { return isQuotedIn(filtered, v) }) {
		return false
	}
	if isTranscoded {
		response.Header.Set("Content-Type", contract.NormalizeMediaType(response.Header.Get("Content-Type"))+"; charset=utf-8")
	}
	replaceBody(response, filtered)
	return true
}

// isQuotedIn reports whether an error's body repeats a hidden value that the server added to the request.
// A value shorter than minQuotedLength is in many texts by chance.
func isQuotedIn(body []byte, v value.Value) bool {
	const minQuotedLength = 4
	for _, item := range v.Items() {
		if isQuotedIn(body, item) {
			return true
		}
	}
	for _, member := range v.Members() {
		if isQuotedIn(body, member) {
			return true
		}
	}
	return v.Kind() != value.Bool && len(v.Text()) >= minQuotedLength &&
		(bytes.Contains(body, []byte(v.Text())) || bytes.Contains(body, bytes.Trim(v.AppendJSON(nil), `"`)))
}

func replaceBody(response *Response, body []byte) {
	response.Body = body
	if response.Header.Get("Content-Length") != "" {
		response.Header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	if len(body) == 0 {
		response.Header.Del("Content-Type")
	}
}

// unfilterableError is the failure for a successful response whose hidden fields could not be removed.
func unfilterableError(p *Prepared, status int) *Error {
	const problem = "a body that is not well-formed JSON, so its hidden fields cannot be removed and it is withheld"
	if p.IsWrite() {
		return Errorf(errcode.InvalidResponse, "%s was accepted (%d), so do not send it again; but it was answered with %s", p, status, problem)
	}
	return Errorf(errcode.InvalidResponse, "%s answered %d %s with %s. Request it as JSON", p, status, http.StatusText(status), problem)
}
