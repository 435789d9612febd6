// Package lambdahttp serves an http.Handler from Lambda's function URL and HTTP API events.
//
// Answers are buffered. The adapter in aws-lambda-go only streams, which a function URL cannot do
// for an empty body such as MCP's 202, and an HTTP API cannot do at all.
package lambdahttp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-lambda-go/lambda"
)

// TraceHeader carries the X-Ray trace. Requests get the invocation's own in it.
const TraceHeader = "X-Amzn-Trace-Id"

// Start serves invocations until the process ends.
func Start(handler http.Handler) { lambda.Start(Function(handler)) }

// Function returns the Lambda handler that serves events of payload format 2.0 with an http.Handler.
func Function(handler http.Handler) func(context.Context, event) (*answer, error) {
	return func(ctx context.Context, e event) (*answer, error) {
		if e.RequestContext.HTTP.Method == "" {
			return nil, errors.New("the event is not from a function URL or an HTTP API (payload format 2.0)")
		}
		w := &response{header: http.Header{}}
		if request, err := e.request(ctx); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else {
			handler.ServeHTTP(w, request)
		}
		return &answer{bytes.NewReader(w.payload()), w.after}, nil
	}
}

// answer is a payload. aws-lambda-go closes it once the caller has it, and before the process is frozen.
type answer struct {
	payload *bytes.Reader
	after   []func()
}

func (a *answer) Read(into []byte) (int, error) { return a.payload.Read(into) }

func (a *answer) Close() error {
	for _, task := range a.after {
		task()
	}
	return nil
}

// AfterAnswer runs a task once the answer that is being written to w has left. Outside Lambda it runs the task at once.
func AfterAnswer(w http.ResponseWriter, task func()) {
	if r, ok := w.(*response); ok {
		r.after = append(r.after, task)
	} else {
		task()
	}
}

// event is the part of the payload that makes a request.
type event struct {
	RawPath         string            `json:"rawPath"`
	RawQueryString  string            `json:"rawQueryString"`
	Headers         map[string]string `json:"headers"`
	Body            string            `json:"body"`
	IsBase64Encoded bool              `json:"isBase64Encoded"`
	RequestContext  struct {
		DomainName string `json:"domainName"`
		Stage      string `json:"stage"`
		HTTP       struct {
			Method   string `json:"method"`
			SourceIP string `json:"sourceIp"`
		} `json:"http"`
	} `json:"requestContext"`
}

func (e *event) request(ctx context.Context) (*http.Request, error) {
	body := []byte(e.Body)
	if e.IsBase64Encoded {
		var err error
		if body, err = base64.StdEncoding.AppendDecode(nil, body); err != nil {
			return nil, errors.New("the body is not base64")
		}
	}
	// An HTTP API puts a named stage in front of the path.
	target := e.RawPath
	if rest, staged := strings.CutPrefix(target, "/"+e.RequestContext.Stage+"/"); staged && e.RequestContext.Stage != "" {
		target = "/" + rest
	}
	if e.RawQueryString != "" {
		target += "?" + e.RawQueryString
	}
	address, err := url.ParseRequestURI(target)
	if err != nil {
		return nil, errors.New("the path is not validly percent-encoded")
	}
	header := make(http.Header, len(e.Headers))
	for name, value := range e.Headers {
		header.Add(name, value)
	}
	if trace, _ := ctx.Value("x-amzn-trace-id").(string); trace != "" {
		header.Set(TraceHeader, trace)
	}
	host := cmp.Or(header.Get("Host"), e.RequestContext.DomainName)
	header.Del("Host")
	request := http.Request{
		Method: e.RequestContext.HTTP.Method, URL: address, RequestURI: target, Host: host, Header: header,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, RemoteAddr: e.RequestContext.HTTP.SourceIP,
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
	return request.WithContext(ctx), nil
}
