package localdb

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

func startBucket(t *testing.T) *Bucket {
	t.Helper()
	b, err := StartBucket("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

func TestTheBucketKeepsBodiesIntact(t *testing.T) {
	b := startBucket(t)
	// The function makes its client so, and under Docker Desktop reaches the bucket by a host name.
	t.Setenv("AWS_ENDPOINT_URL_S3", strings.Replace(b.URL, "127.0.0.1", "localhost", 1))
	awsConfig, err := config.LoadDefaultConfig(t.Context(), config.WithRegion("us-east-1"), config.WithCredentialsProvider(throwaway("").Credentials))
	if err != nil {
		t.Fatal(err)
	}
	for name, client := range map[string]*s3.Client{"dev": b.Client, "function": s3.NewFromConfig(awsConfig)} {
		key := aws.String(name + "/1")
		for _, size := range []int{0, 1, 3 << 20} {
			body := make([]byte, size)
			_, _ = rand.NewChaCha8([32]byte{}).Read(body)
			if _, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &b.Name, Key: key, Body: bytes.NewReader(body)}); err != nil {
				t.Fatal(err)
			}
			object, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: &b.Name, Key: key})
			if err != nil {
				t.Fatal(err)
			}
			got, err := io.ReadAll(object.Body)
			object.Body.Close()
			if err != nil || !bytes.Equal(got, body) {
				t.Errorf("%s: put %d bytes and got %d, %v", name, size, len(got), err)
			}
		}
		list, err := client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: &b.Name, Prefix: aws.String(name + "/")})
		if err != nil || len(list.Contents) != 1 || *list.Contents[0].Key != *key {
			t.Fatalf("%s: listed %+v, %v", name, list, err)
		}
		if _, err := client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: &b.Name, Key: key}); err != nil {
			t.Fatal(err)
		}
		_, err = client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: &b.Name, Key: key})
		if _, gone := errors.AsType[*types.NoSuchKey](err); !gone {
			t.Errorf("%s: after deleting, got %v", name, err)
		}
	}
}

func TestAWebPageCannotReadTheBucket(t *testing.T) {
	b := startBucket(t)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, b.URL+"/"+b.Name, nil)
	request.Header.Set("Origin", "https://pages.example")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if response.StatusCode != http.StatusForbidden {
		t.Errorf("got %d", response.StatusCode)
	}
}
