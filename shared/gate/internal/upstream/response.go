package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
)

// ByteBudget bounds the bodies of one run, and so the memory that they can take.
type ByteBudget struct {
	Each, Total int
	spent       atomic.Int64
}

// Spend counts n more bytes of a body that has `before` already. Its error wraps ErrTooLarge.
func (a *ByteBudget) Spend(before, n int) error {
	if n > a.Each-before {
		return fmt.Errorf("%w: a body may have %d bytes", ErrTooLarge, a.Each)
	}
	if a.spent.Add(int64(n)) > int64(a.Total) {
		a.spent.Add(-int64(n))
		return fmt.Errorf("%w: the bodies of one run may have %d bytes in all", ErrTooLarge, a.Total)
	}
	return nil
}

// Response is the API's answer, unzipped, less cookies and what concerns the connection alone.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// CredentialDropped says that the API refused a cached token, and the next request will get a new one.
	CredentialDropped bool
	// HasRedaction says that a secret in Body was replaced by Redacted.
	HasRedaction bool
}

var unzippers = sync.Pool{New: func() any { return new(gzip.Reader) }}

// RetryAfter gives the Retry-After header in seconds from now, or 0.
func (r *Response) RetryAfter() int {
	text := r.Header.Get("Retry-After")
	if date, err := http.ParseTime(text); err == nil {
		return max(0, int(math.Ceil(time.Until(date).Seconds())))
	}
	seconds, _ := strconv.ParseUint(text, 10, 31) // 0 for what is no number
	return int(seconds)
}

var withheld = [...]string{
	"Set-Cookie", "Set-Cookie2", "Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection",
	"Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

func read(raw *http.Response, byteBudget *ByteBudget) (*Response, error) {
	response := &Response{Status: raw.StatusCode, Header: raw.Header}
	for _, names := range raw.Header["Connection"] {
		for name := range strings.SplitSeq(names, ",") {
			raw.Header.Del(strings.TrimSpace(name))
		}
	}
	for _, name := range withheld {
		delete(raw.Header, name)
	}
	if raw.ContentLength == 0 || raw.Request.Method == http.MethodHead || raw.StatusCode == http.StatusNotModified {
		return response, nil
	}

	body, size := io.Reader(raw.Body), int(raw.ContentLength)
	switch coding := strings.ToLower(raw.Header.Get("Content-Encoding")); coding {
	case "gzip", "x-gzip":
		raw.Header.Del("Content-Encoding")
		raw.Header.Del("Content-Length")
		unzipped := unzippers.Get().(*gzip.Reader)
		defer unzippers.Put(unzipped)
		if err := unzipped.Reset(body); errors.Is(err, io.EOF) {
			return response, nil
		} else if err != nil {
			return response, err
		}
		body, size = unzipped, -1
	case "br", "deflate", "zstd", "compress":
		return response, fmt.Errorf("the body is in the coding %s, which was not asked for", coding)
	}

	var data []byte
	var err error
	if size < 0 {
		data, err = readUnsized(&metered{from: body, byteBudget: byteBudget})
	} else if err = byteBudget.Spend(0, size); err == nil {
		data, err = readSized(body, size)
	}
	if err == nil || errors.Is(raw.Request.Context().Err(), context.DeadlineExceeded) { // a timeout keeps what has arrived
		response.Body = data
	}
	return response, err
}

// metered spends an allowance on a body of unknown length as it arrives.
type metered struct {
	from       io.Reader
	byteBudget *ByteBudget
	read       int
}

func (m *metered) Read(into []byte) (int, error) {
	n, err := m.from.Read(into)
	if refusal := m.byteBudget.Spend(m.read, n); refusal != nil {
		return 0, refusal
	}
	m.read += n
	return n, err
}
