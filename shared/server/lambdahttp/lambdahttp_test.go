package lambdahttp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
)

func invoke(ctx context.Context, t *testing.T, event string, handler http.HandlerFunc) (reply events.LambdaFunctionURLResponse) {
	t.Helper()
	payload, err := lambda.NewHandler(Function(handler)).Invoke(ctx, []byte(event))
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(payload, &reply); err != nil {
		t.Fatal(err)
	}
	if len(payload) > 6<<20 {
		t.Errorf("the payload has %d bytes", len(payload))
	}
	return reply
}

func TestEventsBecomeRequests(t *testing.T) {
	const want = `PUT a.example /v1/a%2Fb/%C3%A9?tag=b&tag=a%20c [b a c] Bearer k "é"`
	for name, event := range map[string]string{
		"function URL": `{"version":"2.0","rawPath":"/v1/a%2Fb/%C3%A9","rawQueryString":"tag=b&tag=a%20c","queryStringParameters":{"tag":"b,a c"},
			"headers":{"host":"a.example","authorization":"Bearer k"},"body":"é",
			"requestContext":{"stage":"$default","http":{"method":"PUT","path":"/v1/a/b/é"}}}`,
		"HTTP API with a stage": `{"version":"2.0","rawPath":"/prod/v1/a%2Fb/%C3%A9","rawQueryString":"tag=b&tag=a%20c","cookies":null,
			"headers":{"Authorization":"Bearer k"},"body":"w6k=","isBase64Encoded":true,
			"requestContext":{"domainName":"a.example","stage":"prod","http":{"method":"PUT"}}}`,
	} {
		reply := invoke(t.Context(), t, event, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "%s %s %s %v %s %q", r.Method, r.Host, r.RequestURI, r.URL.Query()["tag"], r.Header.Get("Authorization"), body)
		})
		if reply.StatusCode != http.StatusOK || reply.Body != want {
			t.Errorf("%s: got %+v", name, reply)
		}
	}
}

const plain = `{"rawPath":"/","headers":{"x-amzn-trace-id":"Root=theirs"},"requestContext":{"http":{"method":"GET"}}}`

func TestResponses(t *testing.T) {
	accepted := invoke(t.Context(), t, plain, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Vary"] = []string{"A", "B"}
		w.WriteHeader(http.StatusAccepted)
	})
	if accepted.StatusCode != http.StatusAccepted || accepted.Body != "" || accepted.Headers["vary"] != "A, B" {
		t.Errorf("got %+v", accepted)
	}
	for body, encoded := range map[string]bool{"\xff": true, strings.Repeat("\x00", maxTextBytes): false, strings.Repeat("\x00", 4<<20): true} {
		if reply := invoke(t.Context(), t, plain, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }); reply.IsBase64Encoded != encoded {
			t.Errorf("%d bytes: base64 is %v", len(body), reply.IsBase64Encoded)
		}
	}
}

func TestTheInvocationsTraceWins(t *testing.T) {
	ctx := context.WithValue(t.Context(), "x-amzn-trace-id", "Root=ours") //nolint:staticcheck // aws-lambda-go's own key
	reply := invoke(ctx, t, plain, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get(TraceHeader)) })
	if reply.Body != "Root=ours" {
		t.Errorf("got %q", reply.Body)
	}
}

func TestBadEvents(t *testing.T) {
	if reply := invoke(t.Context(), t, strings.Replace(plain, `"/"`, `"/%zz"`, 1), nil); reply.StatusCode != http.StatusBadRequest {
		t.Errorf("a bad escape gave %+v", reply)
	}
	if _, err := lambda.NewHandler(Function(nil)).Invoke(t.Context(), []byte(`{"httpMethod":"GET"}`)); err == nil || !strings.Contains(err.Error(), "2.0") {
		t.Errorf("a REST API event gave %v", err)
	}
}

func TestWorkForAfterTheAnswerWaitsUntilItIsClosed(t *testing.T) {
	var e event
	e.RequestContext.HTTP.Method, e.RawPath = http.MethodGet, "/"
	done := false
	payload, err := Function(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { AfterAnswer(w, func() { done = true }) }))(t.Context(), e)
	if err != nil || done || payload.Close() != nil || !done {
		t.Errorf("%v; done: %v", err, done)
	}
}
