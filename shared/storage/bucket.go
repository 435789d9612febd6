package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// NewBucketClient makes an S3 client for a process that is frozen between calls. It does no I/O.
func NewBucketClient(cfg aws.Config) *s3.Client {
	return s3.NewFromConfig(cfg, func(o *s3.Options) {
		if buildable, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
			o.HTTPClient = buildable.WithTransportOptions(func(t *http.Transport) {
				// A connection may have died in the freeze, and the retry needs time too.
				t.IdleConnTimeout, t.ResponseHeaderTimeout, t.MaxIdleConnsPerHost = 5*time.Second, 1500*time.Millisecond, MaxConcurrency
			})
		}
	})
}

// S3Bucket is a Bucket in S3.
type S3Bucket struct {
	Client *s3.Client
	Name   string
}

// setCallOptions shortens the SDK's backoff of up to 20 s, since a caller is waiting. An object has a checksum of its
// own, which tells corruption from a failure to read.
func setCallOptions(o *s3.Options) {
	o.Retryer = retry.AddWithMaxBackoffDelay(o.Retryer, 100*time.Millisecond)
	o.RequestChecksumCalculation, o.ResponseChecksumValidation = aws.RequestChecksumCalculationWhenRequired, aws.ResponseChecksumValidationWhenRequired
}

// Put implements Bucket.
func (b S3Bucket) Put(ctx context.Context, name string, data []byte) error {
	_, err := b.Client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.Name, Key: &name, Body: bytes.NewReader(data)}, setCallOptions)
	return err
}

// Get implements Bucket.
func (b S3Bucket) Get(ctx context.Context, name string) ([]byte, error) {
	out, err := b.Client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.Name, Key: &name}, setCallOptions)
	if _, missing := errors.AsType[*types.NoSuchKey](err); missing {
		return nil, fmt.Errorf("%s: %w", name, ErrNotFound)
	} else if err != nil {
		return nil, err
	}
	defer out.Body.Close()
	return io.ReadAll(out.Body)
}

// Delete implements Bucket.
func (b S3Bucket) Delete(ctx context.Context, name string) error {
	_, err := b.Client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.Name, Key: &name}, setCallOptions)
	return err
}

// List implements Bucket.
func (b S3Bucket) List(ctx context.Context, prefix, startAfter string, limit int) ([]string, error) {
	input := &s3.ListObjectsV2Input{Bucket: &b.Name, Prefix: &prefix, MaxKeys: new(int32(limit))}
	if startAfter != "" {
		input.StartAfter = &startAfter
	}
	listing, err := b.Client.ListObjectsV2(ctx, input, setCallOptions)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(listing.Contents))
	for i, object := range listing.Contents {
		names[i] = *object.Key
	}
	return names, nil
}
