package app

import (
	"context"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"runtime"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"

	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/dynamo"
	"github.com/codemode-lambda/codemode/shared/execute"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker"
	"github.com/codemode-lambda/codemode/shared/server/lambdahttp"
	"github.com/codemode-lambda/codemode/shared/storage"
)

// ballastBytes is the size of an allocation that is never touched, and so never resident. It raises the collector's
// heap goal, which is otherwise reached every few pages of a list. Unlike a higher GOGC, it adds a constant amount.
const ballastBytes = 16 << 20

// Main is the whole of the Lambda function, and does not return. index is the file that `codemode index` wrote.
// The same binary is also its own sandbox worker, so Main must be the first call of main.
func Main(index string) {
	worker.Main()
	defer runtime.KeepAlive(make([]byte, ballastBytes))
	handler, err := newFromEnvironment(index)
	if err != nil {
		fmt.Fprintln(os.Stderr, "codemode:", err)
		os.Exit(1)
	}
	go handler.Gate.Warm(context.Background())
	lambdahttp.Start(handler)
}

func newFromEnvironment(index string) (*App, error) {
	settings, err := config.Load(os.Environ())
	if err != nil {
		return nil, err
	}
	if settings.UsesHTTPS() {
		go func() { _, _ = x509.SystemCertPool() }() // parsed concurrently with start-up; a failure shows in the first handshake
	}
	pool := sandbox.NewPool(execute.Limits(settings))
	pool.Warm()
	apis, err := bundle.Open(index)
	if err != nil {
		return nil, err
	}
	httpClient := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.TLSClientConfig.CurvePreferences = config.KeyExchanges })
	awsConfig, err := awsconfig.LoadDefaultConfig(context.Background(), awsconfig.WithHTTPClient(httpClient))
	if err != nil {
		return nil, err
	}
	return New(Config{
		Settings: settings, Bundle: apis, AWS: awsConfig, Table: dynamo.NewClient(awsConfig), Bucket: storage.NewBucketClient(awsConfig),
		Pool: pool, Log: slog.NewJSONHandler(os.Stdout, nil),
	})
}
