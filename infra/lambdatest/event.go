// Package lambdatest builds the function and drives it as Lambda would, for tests and benchmarks.
package lambdatest

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"

	"encoding/json/v2"

	"github.com/aws/aws-lambda-go/events"
)

// Event gives the event that a function URL makes of a request with a body of text.
func Event(r *http.Request) ([]byte, error) {
	event := events.LambdaFunctionURLRequest{
		Version: "2.0", RawPath: r.URL.EscapedPath(), RawQueryString: r.URL.RawQuery, Headers: map[string]string{"host": r.URL.Host},
	}
	event.RequestContext.DomainName, event.RequestContext.HTTP.Method = r.URL.Host, r.Method
	for name, values := range r.Header {
		event.Headers[strings.ToLower(name)] = strings.Join(values, ",")
	}
	if r.Body != nil {
		defer r.Body.Close()
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		event.Body = string(body)
	}
	return json.Marshal(event)
}

// Response gives the response that a function URL makes of the function's answer.
func Response(payload []byte) (*http.Response, error) {
	var reply events.LambdaFunctionURLResponse
	err := json.Unmarshal(payload, &reply)
	body := []byte(reply.Body)
	if err == nil && reply.IsBase64Encoded {
		body, err = base64.StdEncoding.AppendDecode(nil, body)
	}
	if err != nil || reply.StatusCode == 0 {
		return nil, fmt.Errorf("the function failed: %.500s", payload)
	}
	response := &http.Response{StatusCode: reply.StatusCode, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(body))}
	for name, value := range reply.Headers {
		response.Header.Set(name, value)
	}
	return response, nil
}
