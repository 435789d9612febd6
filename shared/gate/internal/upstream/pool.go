package upstream

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/codemode-lambda/codemode/shared/config"
)

const (
	// freshFor is how long an answer proves that its connection works. After a longer silence, such as a
	// freeze, it may have been dropped without notice, and a write sent on it would have an unknown outcome.
	freshFor = 250 * time.Millisecond
	// A read may use an HTTP/2 connection for idleTimeout, which is below the idle timeouts of load balancers and NAT gateways.
	// One ping, sent after pingAfter of silence, tells a slow API from a connection that has died.
	idleTimeout, pingAfter = 50 * time.Second, 750 * time.Millisecond
	dialTimeout            = 10 * time.Second
	maxHeaderBytes         = 256 << 10
)

// pool keeps the connections to one origin. It stands in for http.Transport's own pool, which resends
// a GET, or a write with an Idempotency-Key, without being asked. It is safe for concurrent use.
type pool struct {
	transport *http.Transport
	origin    *url.URL
	// hasRefusedStream is set once the origin has refused a stream. From then on, a new connection takes one request
	// until it has a response, since net/http assumes 100 streams until the origin's settings arrive.
	hasRefusedStream atomic.Bool

	mu    sync.Mutex
	conns []*conn
	// While the origin may speak HTTP/2, requests share one dial, since its connection will serve them all.
	multiplexed bool
	dialing     *dial
}

type conn struct {
	*http.ClientConn
	multiplexed bool
	answered    atomic.Int64 // Unix nanoseconds, since the wall clock goes on while the process is frozen
	received    atomic.Int64 // reads of its socket
	probing     atomic.Bool
	hasResponse atomic.Bool
	// requestCount counts the requests that have chosen the connection and have no response yet. It replaces
	// ClientConn.Reserve, whose reservations deadlock when the server's settings allow fewer streams than are reserved.
	requestCount atomic.Int32
}

// hasCapacity reports whether one more request can start at once on a connection.
func (p *pool) hasCapacity(c *conn) bool {
	available := c.Available()
	maxStreams := available + c.InFlight()
	if p.hasRefusedStream.Load() && !c.hasResponse.Load() {
		maxStreams = 1
	}
	return available > 0 && int(c.requestCount.Load()) < maxStreams && c.Err() == nil
}

// probe closes an HTTP/2 connection if its count of socket reads is still receivedBefore after a ping. Pings are not
// periodic, since Tomcat and gRPC servers close a connection that gets many, also under a request in flight.
func (c *conn) probe(receivedBefore int64) {
	if c.received.Load() != receivedBefore || !c.probing.CompareAndSwap(false, true) {
		return
	}
	defer c.probing.Store(false)
	ctx, cancel := context.WithTimeout(context.Background(), pingAfter)
	defer cancel()
	// This is how golang.org/x/net/http2 has net/http send a PING frame. It returns no response.
	_, _ = c.RoundTrip((&http.Request{Method: ":ping"}).WithContext(ctx)) //nolint:bodyclose // see above
	if c.received.Load() == receivedBefore {
		c.Close()
	}
}

func (c *conn) touch()                 { c.answered.Store(time.Now().UnixNano()) }
func (c *conn) idleFor() time.Duration { return time.Since(time.Unix(0, c.answered.Load())).Abs() }

func (c *conn) fits(write bool) bool {
	return c.idleFor() < freshFor || !write && c.multiplexed && c.idleFor() < idleTimeout
}

// socket counts what arrives on a connection.
type socket struct {
	net.Conn
	received *atomic.Int64
}

func (s socket) Read(into []byte) (int, error) {
	defer s.received.Add(1)
	return s.Conn.Read(into)
}

// connKey is the context key of the conn that is being dialled.
type connKey struct{}

func dialSocket(ctx context.Context, network, address string) (net.Conn, error) {
	raw, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return socket{raw, &ctx.Value(connKey{}).(*conn).received}, nil
}

// dial is a connection being opened. Its err may be read once done is closed.
type dial struct {
	done chan struct{}
	err  error
}

func newPool(origin *url.URL) *pool {
	return &pool{origin: origin, multiplexed: origin.Scheme == "https", transport: &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            dialSocket,
		TLSClientConfig:        &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(1), CurvePreferences: config.KeyExchanges},
		ForceAttemptHTTP2:      true,
		DisableCompression:     true, // read unzips, within the allowance
		MaxResponseHeaderBytes: maxHeaderBytes,
		IdleConnTimeout:        idleTimeout,
	}}
}

// roundTrip sends a request at most once. The caller closes the response's body.
func (p *pool) roundTrip(request *http.Request, write bool) (*http.Response, error) {
	ctx := request.Context()
	c, err := p.reserve(ctx, write)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	defer c.requestCount.Add(-1)
	if !write && c.multiplexed && !c.fits(true) {
		receivedBefore := c.received.Load()
		defer time.AfterFunc(pingAfter, func() { c.probe(receivedBefore) }).Stop()
	}
	var started atomic.Bool
	trace := &httptrace.ClientTrace{WroteHeaderField: func(string, []string) { started.Store(true) }}
	response, err := c.RoundTrip(request.WithContext(httptrace.WithClientTrace(ctx, trace)))
	switch {
	case err == nil:
		c.touch()
		c.hasResponse.Store(true)
	case ctx.Err() != nil:
	case !started.Load() || unprocessed(err):
		if strings.Contains(err.Error(), refusedStream) {
			p.hasRefusedStream.Store(true)
		}
		err = fmt.Errorf("%w: %w: %w", ErrNotSent, errStale, err)
	default:
		c.answered.Store(0) // so that a retry takes another
	}
	return response, err
}

// errStale marks a connection that ended or filled up just as it was chosen, so that another may well serve.
var errStale = errors.New("the connection took no more requests")

const refusedStream = "REFUSED_STREAM"

// unprocessed reports whether an HTTP/2 server said that it did not act on a request (RFC 9113, section 8.7).
// net/http exports neither error.
func unprocessed(err error) bool {
	return strings.Contains(err.Error(), refusedStream) || strings.Contains(err.Error(), "graceful shutdown GOAWAY")
}

// reserve returns a connection whose requestCount includes the caller's request.
func (p *pool) reserve(ctx context.Context, write bool) (*conn, error) {
	for range 100 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		p.mu.Lock()
		for _, c := range slices.Backward(p.conns) {
			if c.fits(write) && p.hasCapacity(c) {
				c.requestCount.Add(1)
				p.mu.Unlock()
				return c, nil
			}
		}
		if !p.multiplexed && p.dialing == nil {
			p.mu.Unlock()
			return p.open(ctx, true)
		}
		shared := p.startDial()
		p.mu.Unlock()
		select {
		case <-shared.done:
			if shared.err != nil {
				return nil, shared.err
			}
		case <-ctx.Done():
		}
	}
	return nil, errors.New("the server closes each connection before it can be used")
}

// startDial returns the shared dial, after starting one if there is none. It needs p.mu held.
func (p *pool) startDial() *dial {
	if p.dialing == nil {
		d := &dial{done: make(chan struct{})}
		p.dialing = d
		go func() {
			_, d.err = p.open(context.Background(), false)
			p.mu.Lock()
			defer p.mu.Unlock()
			p.dialing = nil
			close(d.done)
		}()
	}
	return p.dialing
}

// open adds a new connection, and closes the idle ones that are no longer fresh.
func (p *pool) open(ctx context.Context, reserved bool) (*conn, error) {
	c := new(conn)
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, connKey{}, c), dialTimeout)
	defer cancel()
	port := cmp.Or(p.origin.Port(), map[string]string{"http": "80", "https": "443"}[p.origin.Scheme])
	opened, err := p.transport.NewClientConn(ctx, p.origin.Scheme, net.JoinHostPort(p.origin.Hostname(), port))
	if err != nil {
		return nil, err
	}
	c.ClientConn, c.multiplexed = opened, opened.Available() > 1
	c.touch()
	if reserved {
		c.requestCount.Add(1)
	}
	p.closeIdle(func(old *conn) bool { return !old.fits(true) })
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns, p.multiplexed = append(p.conns, c), c.multiplexed
	return c, nil
}

func (p *pool) closeIdle(chosen func(*conn) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns = slices.DeleteFunc(p.conns, func(c *conn) bool {
		closing := c.requestCount.Load() == 0 && c.InFlight() == 0 && chosen(c)
		if closing {
			go c.Close() // writes a TLS alert, which blocks if the peer is gone
		}
		return closing
	})
}

func (p *pool) close() { p.closeIdle(func(*conn) bool { return true }) }

// Connect begins to open a connection, unless there is one for a read or a write. Nothing is sent on it.
func (c *Client) Connect(write bool) {
	p := c.conns
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.ContainsFunc(p.conns, func(c *conn) bool { return c.fits(write) && p.hasCapacity(c) }) {
		p.startDial()
	}
}
