package client

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/server"
)

// Approver reads and decides the plans that wait for a person. Its credential is an approver's key.
type Approver struct {
	url string // of the list
	web *http.Client
}

// NewApprover finds the approvals beside the MCP endpoint.
func NewApprover(o Options) (*Approver, error) {
	address, web, err := o.open()
	if err != nil {
		return nil, err
	}
	root := strings.TrimSuffix(address.Path, "/")
	for _, route := range []string{server.ReadOnlyPath, server.MCPPath, server.ApprovalsPath} {
		root = strings.TrimSuffix(root, route)
	}
	return &Approver{address.ResolveReference(&url.URL{Path: root + server.ApprovalsPath}).String(), web}, nil
}

// List returns every waiting or decided plan's record, newest first, however many responses they take.
func (a *Approver) List(ctx context.Context, isDecided bool) (records []*approval.Record, err error) {
	query := url.Values{"status": {"waiting"}}
	if isDecided {
		query.Set("status", "decided")
	}
	for {
		page, err := call[approval.List](ctx, a, http.MethodGet, "?"+query.Encode(), nil)
		records = append(records, page.Approvals...)
		if err != nil || page.Next == "" {
			return records, err
		}
		query.Set("from", page.Next)
	}
}

// Get reads one approval with all of its writes and their whole bodies, however many responses they take.
func (a *Approver) Get(ctx context.Context, id string) (approval.View, error) {
	whole, err := call[approval.View](ctx, a, http.MethodGet, "/"+url.PathEscape(id), nil)
	for err == nil && whole.Next != 0 {
		var rest approval.View
		rest, err = call[approval.View](ctx, a, http.MethodGet, "/"+url.PathEscape(id)+"?from="+strconv.Itoa(whole.Next), nil)
		whole.Writes, whole.Next = append(whole.Writes, rest.Writes...), rest.Next
	}
	for i := 0; err == nil && i < len(whole.Writes); i++ {
		err = a.completeBody(ctx, id, &whole.Writes[i])
	}
	return whole, err
}

// completeBody appends the remaining chunks of a write's body.
func (a *Approver) completeBody(ctx context.Context, id string, write *approval.Write) error {
	for write.BodyNext != 0 {
		chunk, err := call[approval.BodyChunk](ctx, a, http.MethodGet, fmt.Sprintf("/%s?write=%d&from=%d", url.PathEscape(id), write.Number, write.BodyNext), nil)
		if err != nil {
			return err
		}
		chunk.Body, chunk.BodyBase64 = write.Body+chunk.Body, write.BodyBase64+chunk.BodyBase64
		write.BodyChunk = chunk
	}
	return nil
}

// Decide records a decision, which is "approve" or "deny".
func (a *Approver) Decide(ctx context.Context, id, decision, reason string) (approval.View, error) {
	body, err := json.Marshal(map[string]string{"decision": decision, "reason": reason})
	if err != nil {
		return approval.View{}, err
	}
	return call[approval.View](ctx, a, http.MethodPost, "/"+url.PathEscape(id), body)
}

func call[T any](ctx context.Context, a *Approver, method, path string, body []byte) (decoded T, err error) {
	request, err := http.NewRequestWithContext(ctx, method, a.url+path, bytes.NewReader(body))
	if err != nil {
		return decoded, err
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := a.web.Do(request)
	if err != nil {
		return decoded, fmt.Errorf("%s: %w", request.URL, cause(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return decoded, fmt.Errorf("%s: %w", request.URL, refusal(response))
	}
	if err := json.UnmarshalRead(response.Body, &decoded, jsontext.AllowInvalidUTF8(true)); err != nil {
		return decoded, fmt.Errorf("%s: the answer is not an approval's JSON: %w", request.URL, err)
	}
	return decoded, nil
}
