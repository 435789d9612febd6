package dynamo

import (
	"bytes"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

// NewClient makes a DynamoDB client for a process that is frozen between calls. It does no I/O.
func NewClient(cfg aws.Config) *dynamodb.Client {
	return dynamodb.NewFromConfig(cfg, func(o *dynamodb.Options) {
		// The SDK's own transport carries the proxy and certificate settings.
		if buildable, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
			transport := buildable.GetTransport()
			transport.IdleConnTimeout = 50 * time.Second
			o.HTTPClient = connections{transport}
		}
	})
}

// connections sends requests over kept connections.
type connections struct{ transport *http.Transport }

func (c connections) Do(request *http.Request) (*http.Response, error) {
	// net/http sends the header in a packet of its own before a body that it cannot tell is in memory, as the SDK's wrapped one.
	if request.Body != nil && request.ContentLength > 0 {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		// What killed one connection during a freeze killed the others too, so the next attempt must dial.
		c.transport.CloseIdleConnections()
	}
	return response, err
}
