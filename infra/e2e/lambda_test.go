package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/infra/lambdatest"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
	"github.com/codemode-lambda/codemode/shared/gate/sigv4test"
)

func TestMainJobOnLambda(t *testing.T) {
	bootstrap := filepath.Join(t.TempDir(), "bootstrap")
	compiled, err := compile.File(compile.Source{Contract: "../../openapi/example.yaml"})
	check(t, err)
	check(t, lambdatest.Build(compiled.Index, bootstrap))

	s := startSite(t, "") // for its table and its example API
	example, err := url.Parse(strings.TrimSuffix(s.Upstreams()[0].URL, "/v1"))
	check(t, err)
	api := startRecorder(t, func(w http.ResponseWriter, r *http.Request) {
		signature, err := sigv4test.Verify(r, nil, "the role's secret")
		for _, name := range []string{"x-amz-security-token", "x-codemode-workspace", "x-codemode-subject", "x-codemode-scopes", "x-codemode-run"} {
			if err != nil || !slices.Contains(signature.Headers, name) {
				http.Error(w, fmt.Sprintf("%s is not signed: %v", name, err), http.StatusForbidden)
				return
			}
		}
		w.Header().Del("Content-Type")
		httputil.NewSingleHostReverseProxy(example).ServeHTTP(w, r)
	})
	environ := []string{
		"AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=us-east-1", "AWS_ENDPOINT_URL_DYNAMODB=" + s.DB.URL,
		"AWS_ACCESS_KEY_ID=ASIAROLE", "AWS_SECRET_ACCESS_KEY=the role's secret", "AWS_SESSION_TOKEN=the-session-token",
		"CODEMODE_TABLE=" + s.DB.Table, "CODEMODE_API_URL=" + api.url,
	}

	a := connect(t, client.Options{URL: "https://test.lambda-url.us-east-1.on.aws", Credential: s.Key, Transport: startEmulator(t, bootstrap, environ)})
	doMainJob(t, a)
	if seen := api.drainRequests(); len(seen) != 1 || strings.Contains(fmt.Sprint(seen), s.Key) {
		t.Errorf("the API saw %v", seen)
	}

	bad := exec.Command(bootstrap)
	bad.Env = append(environ, "CODEMODE_RUN_TIMEOUT=soon")
	if message, err := bad.CombinedOutput(); err == nil || !strings.Contains(string(message), "CODEMODE_RUN_TIMEOUT") {
		t.Errorf("with a bad setting: %v, %s", err, message)
	}
}

// emulator is a function URL in front of AWS's runtime interface emulator.
type emulator struct {
	addr string
	mu   sync.Mutex // it crashes on invocations that overlap
}

func startEmulator(t *testing.T, bootstrap string, environ []string) *emulator {
	tool := exec.Command("go", "tool", "-n", "aws-lambda-rie")
	tool.Stderr = os.Stderr
	path, err := tool.Output()
	check(t, err)

	e, log := &emulator{addr: freeAddr(t)}, &output{}
	// Without both addresses it listens on every interface.
	cmd := exec.Command(strings.TrimSpace(string(path)), "--runtime-interface-emulator-address", e.addr, "--runtime-api-address", freeAddr(t), bootstrap)
	cmd.Env, cmd.Stdout, cmd.Stderr = environ, log, log
	check(t, cmd.Start())
	t.Cleanup(func() {
		check(t, cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait() // it was told to stop
		if t.Failed() {
			t.Log(log)
		}
	})
	waitUntil(t, "the emulator", func() bool {
		conn, err := net.Dial("tcp", e.addr)
		return err == nil && conn.Close() == nil
	})
	return e
}

func freeAddr(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func (e *emulator) RoundTrip(r *http.Request) (*http.Response, error) {
	event, err := lambdatest.Event(r)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	response, err := http.Post("http://"+e.addr+"/2015-03-31/functions/function/invocations", "application/json", bytes.NewReader(event))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	payload, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	return lambdatest.Response(payload)
}
