package upstream

import (
	"context"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/config"
)

// origin is a server that records the connection of each request, and drops those that it is told to.
type origin struct {
	*httptest.Server
	pool *pool
	mu   sync.Mutex
	seen []string
	dead string // a connection that resets when it is used, as one that a NAT gateway forgot
}

func start(t *testing.T, secure bool) *origin {
	o := &origin{}
	o.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o.mu.Lock()
		dead := o.dead == r.RemoteAddr
		if !dead {
			o.seen = append(o.seen, r.RemoteAddr)
		}
		o.mu.Unlock()
		switch {
		case dead || r.URL.Path == "/drop":
			panic(http.ErrAbortHandler)
		case r.URL.Path == "/hang":
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		case r.URL.Path == "/hints":
			w.WriteHeader(http.StatusEarlyHints)
		case r.URL.Path == "/headers":
			w.Header().Set("X-Long", strings.Repeat("x", 2*maxHeaderBytes))
		}
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}))
	if secure {
		o.EnableHTTP2 = true
		o.StartTLS()
	} else {
		o.Start()
	}
	address, _ := url.Parse(o.URL)
	o.pool = newPool(address)
	if secure {
		o.pool.transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		o.pool.transport.TLSClientConfig.RootCAs.AddCert(o.Certificate())
	}
	t.Cleanup(func() { o.pool.close(); o.Close() })
	return o
}

func (o *origin) post(ctx context.Context, path string) error {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, o.URL+path, strings.NewReader("hello"))
	request.Header.Set("Idempotency-Key", "k")
	response, err := o.pool.roundTrip(request, request.Method != http.MethodGet)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); string(body) != "hello" {
		return errors.Join(errors.New("wrong body"), err)
	}
	return nil
}

func (o *origin) must(t *testing.T, path string) {
	t.Helper()
	if err := o.post(t.Context(), path); err != nil {
		t.Fatal(err)
	}
}

func (o *origin) connections() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.seen
}

func TestConnectionsAreKept(t *testing.T) {
	for _, secure := range []bool{false, true} {
		o := start(t, secure)
		o.must(t, "/hints")
		o.must(t, "/")
		if seen := o.connections(); seen[0] != seen[1] {
			t.Errorf("TLS %v: connections %v", secure, seen)
		}
	}
}

func TestFailures(t *testing.T) {
	o := start(t, false)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := o.post(ctx, "/hang"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a hanging server gave %v", err)
	}
	if err := o.post(t.Context(), "/headers"); err == nil {
		t.Error("endless headers were read")
	}
	o.Close()
	if err := o.post(t.Context(), "/"); !errors.Is(err, ErrNotSent) {
		t.Errorf("no server gave %v", err)
	}
}

// freeze makes it as if the process had been frozen since each connection last answered.
func (o *origin) freeze() {
	for _, c := range o.pool.conns {
		c.answered.Add(-int64(freshFor))
	}
}

func TestADroppedRequestIsNotSentAgain(t *testing.T) {
	for _, secure := range []bool{false, true} {
		for _, method := range []string{http.MethodGet, http.MethodDelete} {
			o := start(t, secure)
			o.must(t, "/")
			request, _ := http.NewRequestWithContext(t.Context(), method, o.URL+"/drop", nil)
			request.Header.Set("Idempotency-Key", "k")
			response, err := o.pool.roundTrip(request, request.Method != http.MethodGet)
			if err == nil {
				response.Body.Close()
			}
			if err == nil || errors.Is(err, ErrNotSent) || len(o.connections()) != 2 {
				t.Errorf("%s, TLS %v: %v after %d requests", method, secure, err, len(o.connections()))
			}
		}
	}
}

func TestAConnectionThatDiedInAFreezeFailsNothing(t *testing.T) {
	for _, secure := range []bool{false, true} {
		o := start(t, secure)
		o.must(t, "/")
		o.mu.Lock()
		o.dead = o.seen[0]
		o.mu.Unlock()
		o.freeze()
		o.must(t, "/")
		if len(o.connections()) != 2 {
			t.Errorf("TLS %v: %d requests arrived", secure, len(o.connections()))
		}
	}
}

func TestRequestsAtOnceShareOneHTTP2Connection(t *testing.T) {
	o := start(t, true)
	var requests sync.WaitGroup
	for range 50 {
		requests.Go(func() {
			if err := o.post(t.Context(), "/"); err != nil {
				t.Error(err)
			}
		})
	}
	requests.Wait()
	if seen := o.connections(); len(seen) != 50 || len(slices.Compact(seen)) != 1 {
		t.Errorf("connections %v", seen)
	}
}

// A read may take an old HTTP/2 connection. One that has gone silent is given up, and a slow answer is not.
func TestAReadOnAnOldConnection(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			time.Sleep(3 * pingAfter)
		}
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	address, _ := url.Parse(server.URL)
	o := &origin{pool: newPool(address)}
	defer o.pool.close()
	o.pool.transport.TLSClientConfig.RootCAs = x509.NewCertPool()
	o.pool.transport.TLSClientConfig.RootCAs.AddCert(server.Certificate())
	var dials, dropped atomic.Int32
	o.pool.transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		raw, err := dialSocket(ctx, network, address)
		n := dials.Add(1)
		return lossy{raw, func() bool { return dropped.Load() == n }}, err
	}
	get := func(path string) error {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+path, nil)
		response, err := o.pool.roundTrip(request, false)
		o.freeze()
		if err == nil {
			response.Body.Close()
		}
		return err
	}
	if err := errors.Join(get("/"), get("/slow")); err != nil || dials.Load() != 1 {
		t.Errorf("%v, on %d connections", err, dials.Load())
	}
	dropped.Store(1)
	if first, retry := get("/"), get("/"); first == nil || errors.Is(first, ErrNotSent) || retry != nil {
		t.Errorf("a silent connection gave %v, and the retry %v", first, retry)
	}
}

// Tomcat closes a connection that gets about ten pings during one request.
func TestASlowRequestGetsOnePingAtMost(t *testing.T) {
	t.Parallel()
	o := start(t, true)
	var writeCount atomic.Int32
	o.pool.transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		raw, err := dialSocket(ctx, network, address)
		return lossy{raw, func() bool { writeCount.Add(1); return false }}, err
	}
	o.must(t, "/")
	o.freeze()
	ctx, cancel := context.WithCancel(t.Context())
	var reads sync.WaitGroup
	for range 5 {
		reads.Go(func() {
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, o.URL+"/hang", nil)
			if _, err := o.pool.roundTrip(request, false); !errors.Is(err, context.Canceled) { //nolint:bodyclose // there is no response
				t.Errorf("got %v", err)
			}
		})
	}
	for len(o.connections()) < 6 {
		time.Sleep(time.Millisecond)
	}
	before := writeCount.Load()
	time.Sleep(4 * pingAfter)
	if pingCount := writeCount.Load() - before; pingCount > 1 {
		t.Errorf("%d pings were sent", pingCount)
	}
	cancel()
	reads.Wait()
}

// lossy is a connection whose packets may vanish.
type lossy struct {
	net.Conn
	drops func() bool
}

func (l lossy) Write(data []byte) (int, error) {
	if l.drops() {
		return len(data), nil
	}
	return l.Conn.Write(data)
}

// stalledListener's connections stop reading after the server's first TLS flight, until resume is closed.
type stalledListener struct {
	net.Listener
	resume <-chan struct{}
}

func (l stalledListener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	return &stalledConn{Conn: accepted, resume: l.resume}, err
}

type stalledConn struct {
	net.Conn
	resume     <-chan struct{}
	hasWritten atomic.Bool
}

func (c *stalledConn) Write(data []byte) (int, error) {
	c.hasWritten.Store(true)
	return c.Conn.Write(data)
}

func (c *stalledConn) Read(into []byte) (int, error) {
	if c.hasWritten.Load() {
		<-c.resume
	}
	return c.Conn.Read(into)
}

// The first 50 writes all leave before the server's settings arrive, and the next 50 after.
func TestWritesAtOnceToAServerWithFewStreamsArriveOnceEach(t *testing.T) {
	const writeCount = 50
	var received, headerCount atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		received.Add(1)
		time.Sleep(5 * time.Millisecond)
	}))
	resume := make(chan struct{})
	server.Listener = stalledListener{server.Listener, resume}
	server.EnableHTTP2, server.Config.HTTP2 = true, &http.HTTP2Config{MaxConcurrentStreams: 2}
	server.StartTLS()
	defer server.Close()
	client, err := New(&config.API{APIURL: server.URL}, rotating())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	client.conns.transport.TLSClientConfig.RootCAs = x509.NewCertPool()
	client.conns.transport.TLSClientConfig.RootCAs.AddCert(server.Certificate())
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{WroteHeaders: func() {
		if headerCount.Add(1) == writeCount {
			close(resume)
		}
	}})
	for round := range 2 {
		var writes sync.WaitGroup
		for range writeCount {
			writes.Go(func() {
				if _, err := client.Send(ctx, Request{Method: http.MethodDelete, Path: "/x", Header: http.Header{}, Write: true, Caller: &access.Caller{}}, &ByteBudget{}); err != nil {
					t.Errorf("round %d: %v", round, err)
				}
			})
		}
		writes.Wait()
		if got := received.Swap(0); got != writeCount {
			t.Errorf("round %d: %d writes arrived, want %d", round, got, writeCount)
		}
	}
}
