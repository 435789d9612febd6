// Command bench times the function's binary on a contract, with Cloudflare's Code Mode server beside it
// when Node is installed. Run it inside the checkout. Everything stays on loopback, where it imitates a network.
//
//	go run ./infra/bench [-contract FILE] [-only TEXT] [-peer=false]    everyday calls, across the network
//	go run ./infra/bench -long                                          long runs, across the network
//	go run ./infra/bench -bare                                          processor time, with no network
//	go run ./infra/bench -budgets [-only PART] [-others FILE,...]       features beside their baselines
//	go run ./infra/bench -soak 2000
package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/codemode-lambda/codemode/infra/lambdatest"
	"github.com/codemode-lambda/codemode/infra/localdb"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker"
)

//go:embed routes.yaml
var routes []byte

const exampleContract = "openapi/example.yaml"

var unlimitedRates = []string{"CODEMODE_REQUESTS_PER_MINUTE=10000000", "CODEMODE_RUNS_PER_MINUTE=10000000"}

var (
	contractFile   = flag.String("contract", exampleContract, "an OpenAPI 3 contract; the peer takes JSON only")
	only           = flag.String("only", "", "time only the workloads whose names have this text")
	withPeer       = flag.Bool("peer", true, "install the peer with npm, and time it too")
	rounds         = flag.Int("rounds", 7, "how often to make each everyday call")
	thinking       = flag.Duration("think", 12*time.Second, "the pause between those rounds")
	long           = flag.Bool("long", false, "time runs that pause, instead")
	bare           = flag.Bool("bare", false, "time many programs with no network and no pauses, instead")
	budgets        = flag.Bool("budgets", false, "time features against their budgets, instead; the parts are plans, hidden, apis, values and dev")
	otherContracts = flag.String("others", "", "comma-separated contracts for the other APIs of the part apis; the rest get the example's")
	soakRuns       = flag.Int("soak", 0, "instead of timing, make this many mixed runs and print what the function holds")
)

func main() {
	worker.Main() // dev runs in this process
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// bench is a built function, and what it needs to run.
type bench struct {
	binary, basePath     string
	environ, keys        []string
	supervised, approver string       // a key whose writes need approval, and an approver's
	written              atomic.Int64 // bytes sent to the stores across the network

	// The local API and stores are on bare loopback, and the remote ones across the network, as is the API at peerAPIURL.
	localEnviron, remoteEnviron []string
	localAPIURL, peerAPIURL     string
	records                     recordLog
	indexes                     map[string][]byte // by contract file
}

func run() error {
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	db, err := localdb.Start("127.0.0.1:0")
	if err != nil {
		return err
	}
	defer db.Close()
	bucket, err := localdb.StartBucket("127.0.0.1:0")
	if err != nil {
		return err
	}
	defer bucket.Close()
	b, err := prepare(dir, db, bucket)
	if err != nil {
		return err
	}
	if err := b.connect(dir, db.URL, bucket.URL); err != nil {
		return err
	}
	switch {
	case *soakRuns > 0:
		return b.soak(*soakRuns)
	case *long:
		return b.timeLongRuns()
	case *bare:
		return b.compareBare(listStarters(dir, b.start, b.localAPIURL))
	case *budgets:
		return b.compareBudgets(func() []starter { return listStarters(dir, b.start, b.localAPIURL) })
	default:
		return compareEveryday(listStarters(dir, b.startRemote, b.peerAPIURL), b.peerAPIURL)
	}
}

// listStarters returns the function's starter, and the peer's if it is enabled and can be installed.
func listStarters(dir string, start func(...string) (*subject, error), peerAPIURL string) []starter {
	starters := []starter{func() (*subject, error) { return start() }}
	if !*withPeer {
		return starters
	}
	peer, err := preparePeer(dir, *contractFile, strings.TrimPrefix(peerAPIURL, "http://"))
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench: going on without the peer:", err)
		return starters
	}
	return append(starters, peer)
}

// connect starts the API twice, on bare loopback and across the network, and notes where it and the stores are.
func (b *bench) connect(dir, tableURL, bucketURL string) error {
	locate := func(apiURL, tableURL, bucketURL string) []string {
		return []string{"CODEMODE_API_URL=" + apiURL, "AWS_ENDPOINT_URL_DYNAMODB=" + tableURL, "AWS_ENDPOINT_URL_S3=" + bucketURL}
	}
	b.localAPIURL = httptest.NewServer(newAPI(false, &b.records)).URL
	b.localEnviron = locate(b.localAPIURL, tableURL, bucketURL)

	n, api := new(network), newAPI(true, &b.records)
	serveStore := func(address string, delay time.Duration) string {
		proxy := proxyTo(address)
		return n.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPut || strings.HasSuffix(r.Header.Get("X-Amz-Target"), "UpdateItem") {
				b.written.Add(r.ContentLength)
			}
			proxy.ServeHTTP(w, r)
		}), delay, true, false)
	}
	b.peerAPIURL = n.serve(api, apiTime, false, false)
	b.remoteEnviron = locate(n.serve(api, apiTime, true, true), serveStore(tableURL, tableTime), serveStore(bucketURL, bucketTime))
	trust, err := n.trust(dir)
	b.remoteEnviron = append(b.remoteEnviron, trust...)
	return err
}

func prepare(dir string, db *localdb.DB, bucket *localdb.Bucket) (*bench, error) {
	overlay := filepath.Join(dir, "routes.yaml")
	if err := os.WriteFile(overlay, routes, 0o600); err != nil {
		return nil, err
	}
	compiled, err := compile.File(compile.Source{Contract: *contractFile, Overlays: []string{overlay}})
	if err != nil {
		return nil, err
	}
	b := &bench{binary: filepath.Join(dir, "bootstrap"), basePath: compiled.Document.Info.BasePath, environ: []string{
		"AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=ASIABENCH", "AWS_SECRET_ACCESS_KEY=bench", "AWS_SESSION_TOKEN=" + strings.Repeat("AThrowawaySessionToken0123456789/", 30),
		"CODEMODE_TABLE=" + db.Table, "CODEMODE_BUCKET=" + bucket.Name, "CODEMODE_DIRECT_API=true", "CODEMODE_METRICS_NAMESPACE=bench",
	}}
	b.environ, b.indexes = append(b.environ, unlimitedRates...), map[string][]byte{*contractFile: compiled.Index}
	b.keys = make([]string, 2)
	for _, secret := range []*string{&b.keys[0], &b.keys[1], &b.supervised, &b.approver} {
		key := auth.Key{Subject: "bench", Workspace: access.DefaultWorkspace, Scopes: []string{access.Everything}, Approval: secret == &b.supervised}
		if secret == &b.approver {
			key.Scopes = []string{access.Approve}
		}
		if _, *secret, err = auth.NewKeys(db.Client, db.Table).Create(context.Background(), key); err != nil {
			return nil, err
		}
	}
	os.Setenv("CGO_ENABLED", "0") // as it is deployed
	return b, lambdatest.Build(compiled.Index, b.binary, "-trimpath")
}

func (b *bench) start(settings ...string) (*subject, error) {
	return b.startBinary(b.binary, slices.Concat(settings, b.localEnviron))
}

func (b *bench) startRemote(settings ...string) (*subject, error) {
	return b.startBinary(b.binary, slices.Concat(settings, b.remoteEnviron))
}

func (b *bench) startBinary(binary string, settings []string) (*subject, error) {
	function, err := lambdatest.Start(binary, slices.Concat(settings, b.environ))
	if err != nil {
		return nil, err
	}
	return &subject{url: "https://bench.example", key: b.keys[0], transport: function, pid: function.PID(), stop: function.Close}, nil
}

// compareBare times each workload again and again, with nothing between the servers and the API.
func (b *bench) compareBare(starters []starter) error {
	built, err := os.Stat(b.binary)
	if err != nil {
		return err
	}
	fmt.Println(tableHead)
	report("binary", "MB", [][]float64{{float64(built.Size()) / 1e6}})
	if strings.Contains("cold start", *only) {
		times, memory, err := measureCold(starters)
		if err != nil {
			return fmt.Errorf("cold start: %w", err)
		}
		report("cold start", "ms", times)
		report("memory after it", "MB", memory)
	}
	for _, w := range b.workloads() {
		if !strings.Contains(w.name, *only) {
			continue
		}
		sides := starters
		if w.alone {
			sides = starters[:1]
		}
		times, err := measure(w, sides)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		report(w.name, "ms", times)
	}
	return nil
}
