package gate

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/errcode"
)

func TestRedirects(t *testing.T) {
	const first = "/orgs/acme/orders/1"
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if back := r.URL.Query().Get("back"); back != "" {
			http.Redirect(w, r, back, http.StatusFound)
		}
		for name := range r.Header {
			if name == "Authorization" || strings.HasPrefix(name, "X-") {
				t.Errorf("a download carried %s", name)
			}
		}
	}))
	defer files.Close()
	for _, c := range []struct {
		method, location string
		received         int32
		want             errcode.Code
	}{
		{"GET", "2?cursor=a", 2, audit.OK},
		{"GET", "API/orgs/acme/orders", 2, audit.OK},
		{"GET", first, 1 + maxRedirects, errcode.APIError},
		{"GET", "/orgs/other/orders/2", 1, errcode.APIError},
		{"GET", "export", 1, errcode.APIError},
		{"GET", "/elsewhere", 1, errcode.APIError},
		{"GET", files.URL + "/blob?signature=a", 1, audit.OK},
		{"GET", files.URL + "/blob?back=API/orgs/acme/orders", 1, errcode.APIError},
		{"GET", strings.Replace(files.URL, "127.0.0.1", "localhost", 1), 1, errcode.APIError},
		{"DELETE", "2", 1, errcode.APIError},
	} {
		k := newFixture(t, func(_ int, w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == first {
				w.Header().Set("Location", strings.Replace(c.location, "API", "http://"+r.Host, 1))
				w.WriteHeader(http.StatusTemporaryRedirect)
			}
		}, "DOWNLOAD_ORIGINS="+files.URL)
		if result := k.send(owner, c.method+" "+first); outcome(result) != c.want || k.received.Load() != c.received {
			t.Errorf("%s to %s: %v, after %d requests", c.method, c.location, result.Err, k.received.Load())
		}
	}
}

func TestATimeoutKeepsWhatHasArrived(t *testing.T) {
	k := newFixture(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "so far")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	ctx, session := k.open(owner)
	request := requestFor("GET /orgs/acme/orders")
	request.Timeout = time.Second
	if result := session.Send(ctx, session.Prepare(ctx, request)); outcome(result) != errcode.APIUnreachable || string(result.Response.Body) != "so far" || k.received.Load() != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestNothingIsSentForACredentialThatIsNotConfirmedOrWithoutApproval(t *testing.T) {
	k := newFixture(t, nil, "AUDIT_PATHS=true")
	supervised := owner
	supervised.Approval = true
	if result := k.send(supervised, "DELETE /orgs/acme/orders/7"); outcome(result) != errcode.ApprovalRequired || !strings.Contains(k.lines.String(), `"path":"/orgs/acme/orders/7"`) {
		t.Errorf("got %v, and logged %s", result.Err, &k.lines)
	}
	ctx, session := k.open(owner)
	session.confirm = func() error { return errors.New("revoked") }
	if result := session.Send(ctx, session.Prepare(ctx, requestFor("GET /orgs/acme/orders"))); outcome(result) != errcode.Unauthorized || k.received.Load() != 0 {
		t.Errorf("got %v, after %d requests", result.Err, k.received.Load())
	}
}
