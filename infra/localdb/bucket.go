package localdb

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// bucketName cannot be part of a host name, so the SDK puts it in the path whatever the endpoint is called.
const bucketName = "codemode_runs"

// Bucket is a running S3 with one bucket. It checks no credentials, and forgets everything when closed.
type Bucket struct {
	// URL is the endpoint, as AWS_ENDPOINT_URL_S3 takes it.
	URL string
	// Name names the bucket, which exists already.
	Name string
	// Client reaches this endpoint with throwaway credentials.
	Client *s3.Client

	server *http.Server
}

// StartBucket listens on addr, where "127.0.0.1:0" picks a port.
func StartBucket(addr string) (*Bucket, error) {
	objects := s3mem.New()
	if err := objects.CreateBucket(bucketName); err != nil {
		return nil, fmt.Errorf("creating the bucket in the embedded S3: %w", err)
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("starting the embedded S3: %w", err)
	}
	b := &Bucket{
		URL:    "http://" + listener.Addr().String(),
		Name:   bucketName,
		server: &http.Server{Handler: refuseBrowsers(gofakes3.New(objects, gofakes3.WithoutVersioning()).Server()), ReadHeaderTimeout: 10 * time.Second},
	}
	b.Client = s3.NewFromConfig(throwaway(b.URL))
	go func() { _ = b.server.Serve(listener) }() // ends with Close
	return b, nil
}

// Close stops the server and drops its connections.
func (b *Bucket) Close() { b.server.Close() }

// refuseBrowsers keeps web pages from the responses that the bucket holds: gofakes3 allows every origin.
func refuseBrowsers(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Origin") != "" {
			http.Error(w, "the embedded S3 does not serve web pages", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
