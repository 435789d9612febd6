package execute

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	minidyn "github.com/truora/minidyn/server"

	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/dynamo"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/policy"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/storage"
)

// Worker processes need real time, so goroutines outside the bubbles drive them. A bubble that waits for one is not
// durably blocked, so its clock stands still while a program computes.
var outsideTasks = make(chan func())

func serveOutsideBubbles() {
	for task := range outsideTasks {
		go task()
	}
}

func runOutside(task func()) {
	var done sync.Mutex
	done.Lock()
	outsideTasks <- func() {
		defer done.Unlock()
		task()
	}
	done.Lock()
	defer done.Unlock()
}

var pools sync.Map // by sandbox.Limits

func closePools() {
	for _, pool := range pools.Range {
		pool.(*sandbox.Pool).Close()
	}
}

// outsideWorker is a real worker, driven from outside the bubble. Its errors give no time limit, since its own is not the step's.
type outsideWorker struct {
	run    *sandbox.Run
	cancel context.CancelFunc
	turn   *sandbox.Turn // that it has yet to be given
}

func newWorkerStarter(limits sandbox.Limits) func(context.Context, sandbox.Job) Worker {
	return func(_ context.Context, job sandbox.Job) Worker {
		w := new(outsideWorker)
		job.Owner = "test"
		runOutside(func() {
			pool, _ := pools.LoadOrStore(limits, sandbox.NewPool(limits))
			var ctx context.Context
			ctx, w.cancel = context.WithTimeout(context.Background(), 5*time.Minute)
			w.run = pool.(*sandbox.Pool).Start(ctx, job)
		})
		return w
	}
}

func (w *outsideWorker) Deliver(turn sandbox.Turn) { w.turn = &turn }

func (w *outsideWorker) Wait() (idle sandbox.Idle, isIdle bool) {
	runOutside(func() {
		if w.turn != nil {
			w.run.Deliver(*w.turn)
		}
		idle, isIdle = w.run.Wait()
	})
	return idle, isIdle
}

func (w *outsideWorker) Finish() (outcome sandbox.Outcome) {
	runOutside(func() {
		defer w.cancel()
		outcome = w.run.Finish()
	})
	return outcome
}

// hashEvent returns a number that depends only on its arguments and the bubble's time, so that concurrent operations
// get the same latencies and faults in every run of a test.
func hashEvent(parts ...string) uint64 {
	sum := fnv.New64a()
	fmt.Fprint(sum, time.Now().UnixNano(), parts)
	return sum.Sum64() * 0x9e3779b97f4a7c15 >> 20
}

// waitForNetwork takes 1 to 2 ms, and so orders the operations that start at the same instant.
func waitForNetwork(parts ...string) {
	time.Sleep(time.Millisecond + time.Duration(hashEvent(parts...)%uint64(time.Millisecond)))
}

// handlerClient serves an SDK's calls in the calling goroutine.
type handlerClient struct{ http.Handler }

func (c handlerClient) Do(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	c.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

func newStore() storage.Store {
	client := dynamodb.New(dynamodb.Options{
		Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1:9"), Credentials: aws.AnonymousCredentials{}, HTTPClient: handlerClient{minidyn.NewServer()},
	})
	must(client.CreateTable(context.Background(), &dynamodb.CreateTableInput{
		TableName: new("codemode"), BillingMode: types.BillingModePayPerRequest,
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: new(dynamo.PartitionKey), AttributeType: types.ScalarAttributeTypeS}},
		KeySchema:            []types.KeySchemaElement{{AttributeName: new(dynamo.PartitionKey), KeyType: types.KeyTypeHash}},
	}))
	return storage.Store{Table: storage.DynamoTable{Client: client, Name: "codemode"}, Bucket: &memoryBucket{}}
}

type memoryBucket struct{ objects sync.Map }

func (b *memoryBucket) Put(_ context.Context, name string, data []byte) error {
	b.objects.Store(name, data)
	return nil
}

func (b *memoryBucket) Get(_ context.Context, name string) ([]byte, error) {
	if data, exists := b.objects.Load(name); exists {
		return data.([]byte), nil
	}
	return nil, storage.ErrNotFound
}

func (b *memoryBucket) Delete(_ context.Context, name string) error {
	b.objects.Delete(name)
	return nil
}

func (b *memoryBucket) List(_ context.Context, prefix, startAfter string, limit int) (names []string, _ error) {
	for key := range b.objects.Range {
		if name := key.(string); strings.HasPrefix(name, prefix) && name > startAfter {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names[:min(len(names), limit)], nil
}

// fault is what becomes of one operation on a store.
type fault int

const (
	healthy fault = iota
	unreachable
	acknowledgementLost
)

// faultyStore is one instance's connection to the stores. An operation's name is its verb and the kind of its key,
// such as "update run" or "put answers". The rate counter's is "update rate".
type faultyStore struct {
	store       storage.Store
	chooseFault func(operation string) fault // or nil
	// isDead keeps the instance from reaching anything.
	isDead                  atomic.Bool
	operationCount, putSize atomic.Int64
}

func (s *faultyStore) do(ctx context.Context, verb, key string, operate func() error) error {
	operation := verb + " " + key[:strings.IndexAny(key, "#/")]
	s.operationCount.Add(1)
	injectedFault := healthy
	if s.chooseFault != nil {
		injectedFault = s.chooseFault(operation)
	}
	waitForNetwork(operation)
	if injectedFault == unreachable || s.isDead.Load() || ctx.Err() != nil {
		return errors.New("injected: unreachable")
	}
	if err := operate(); err != nil || injectedFault == healthy {
		return err
	}
	return errors.New("injected: the acknowledgement was lost")
}

type faultyTable struct{ *faultyStore }

func (t faultyTable) Get(ctx context.Context, key string) (item dynamo.Item, err error) {
	err = t.do(ctx, "get", key, func() error {
		item, err = t.store.Table.Get(ctx, key)
		return err
	})
	return item, err
}

func (t faultyTable) Update(ctx context.Context, update storage.Update) (applied bool, current dynamo.Item, err error) {
	err = t.do(ctx, "update", update.Key, func() error {
		applied, current, err = t.store.Table.Update(ctx, update)
		return err
	})
	if err != nil {
		return false, nil, err
	}
	return applied, current, nil
}

type faultyBucket struct{ *faultyStore }

func (b faultyBucket) Put(ctx context.Context, name string, data []byte) error {
	b.putSize.Add(int64(len(data)))
	return b.do(ctx, "put", name, func() error { return b.store.Bucket.Put(ctx, name, data) })
}

func (b faultyBucket) Get(ctx context.Context, name string) (data []byte, err error) {
	err = b.do(ctx, "load", name, func() error {
		data, err = b.store.Bucket.Get(ctx, name)
		return err
	})
	return data, err
}

func (b faultyBucket) Delete(ctx context.Context, name string) error {
	return b.do(ctx, "delete", name, func() error { return b.store.Bucket.Delete(ctx, name) })
}

func (b faultyBucket) List(ctx context.Context, prefix, startAfter string, limit int) ([]string, error) {
	return b.store.Bucket.List(ctx, prefix, startAfter, limit)
}

// simulatedSender does what the gate does after Prepare, with the fixture's handler as the API.
type simulatedSender struct {
	fixture *fixture
	session *gate.Session
	faults  *faultyStore

	mu       sync.Mutex
	budget   int
	counters audit.Counters
}

func (*simulatedSender) ExpectManyRequests()    {}
func (*simulatedSender) Connect(*gate.Prepared) {}
func (*simulatedSender) ConnectForWrite()       {}
func (*simulatedSender) Close(context.Context)  {}

func (s *simulatedSender) SetRequestBudget(requests int) {
	s.budget = requests
	s.session.SetRequestBudget(requests)
}

func (s *simulatedSender) Counters() audit.Counters {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counters
}

func (s *simulatedSender) StartRun(context.Context, int) func() *gate.Error {
	refusal := s.countTowardsRate("runs", s.session.Actor.Caller.RunsPerMinute)
	return func() *gate.Error { return refusal }
}

func (s *simulatedSender) countTowardsRate(kind string, limit int) *gate.Error {
	f, minute := s.fixture, time.Now().Truncate(time.Minute)
	f.mu.Lock()
	defer f.mu.Unlock()
	key := kind + minute.String()
	if limit > 0 && f.rateUsage[key] >= limit {
		return &gate.Error{Code: errcode.RateLimited, Message: fmt.Sprintf("the limit is %d %s a minute", limit, kind), RetryAfter: 60 - time.Now().Second()}
	}
	f.rateUsage[key]++
	return nil
}

func (s *simulatedSender) Send(ctx context.Context, p *gate.Prepared) gate.Result {
	return s.SendApproved(ctx, p, nil)
}

func (s *simulatedSender) ReadCounts(context.Context, []string) (policy.Counts, *gate.Error) {
	return nil, gate.Errorf(errcode.Unavailable, "the simulation has no rules")
}

func (s *simulatedSender) SendApproved(ctx context.Context, p *gate.Prepared, approval *policy.Approval) gate.Result {
	if p.Err != nil {
		return gate.Result{Err: p.Err}
	}
	if !p.Evaluate(nil).IsPermittedBy(approval, s.session.Actor.Caller, p.OperationName()) {
		return gate.Result{Err: gate.Errorf(errcode.ApprovalRequired, "%s needs approval", p)}
	}
	encoded := p.Encoded()
	waitForNetwork(p.String(), string(encoded.Body))
	if refusal := s.charge(ctx); refusal != nil {
		return gate.Result{Err: refusal}
	}
	if p.IsWrite() {
		deadline, _ := ctx.Deadline()
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(context.WithoutCancel(ctx), deadline)
		defer cancel()
	}
	request := httptest.NewRequestWithContext(ctx, encoded.Method, strings.TrimSuffix(encoded.Path+"?"+encoded.Query, "?"), bytes.NewReader(encoded.Body))
	request.Header = encoded.Header
	recorder := httptest.NewRecorder()
	s.fixture.ServeHTTP(recorder, request)
	waitForNetwork(p.String(), string(encoded.Body))
	result := gate.Result{Sent: true, Response: &gate.Response{Status: recorder.Code, Header: recorder.Header(), Body: recorder.Body.Bytes()}}
	switch {
	case ctx.Err() != nil || recorder.Code == statusConnectionLost:
		result.Response, result.Err = nil, gate.Errorf(errcode.APIUnreachable, "%s got no answer; it may have taken effect", p)
	case recorder.Code >= http.StatusMultipleChoices:
		result.Err = gate.Errorf(errcode.APIError, "%s answered %d", p, recorder.Code)
	default:
		result.Rejected = p.IsWrite() && strings.Contains(recorder.Body.String(), `"ok":false`)
	}
	return result
}

// statusConnectionLost is what the API answers to drop the connection.
const statusConnectionLost = 999

func (s *simulatedSender) charge(ctx context.Context) *gate.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		return gate.Errorf(errcode.Cancelled, "time ran out before the request was sent")
	case s.budget == 0:
		return gate.Errorf(errcode.TooManyCalls, "the budget is spent")
	case s.faults.isDead.Load() || s.faults.chooseFault != nil && s.faults.chooseFault("update rate") == unreachable:
		return gate.Errorf(errcode.Unavailable, "the rate counter cannot be reached")
	}
	refusal := s.countTowardsRate("requests", s.session.Actor.Caller.RequestsPerMinute)
	if refusal == nil {
		s.budget--
		s.counters.Sent++
	}
	return refusal
}

type record = map[string]any

// itemStore is the part of the API that keeps its data.
type itemStore struct {
	mu           sync.Mutex
	records      map[string]record
	createdCount int
}

// fill creates the active items i0 to i(count-1).
func (s *itemStore) fill(count int) {
	s.records = map[string]record{}
	for i := range count {
		id := fmt.Sprint("i", i)
		s.records[id] = record{"id": id, "name": fmt.Sprint("Item ", i), "status": "active", "amount": i, "note": ""}
	}
}

func (s *itemStore) String() string { return string(must(json.Marshal(s.records))) }

func (s *itemStore) serve(w http.ResponseWriter, r *http.Request, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body := record{}
	_ = json.Unmarshal(data, &body) // most requests have no body
	if r.URL.Path == "/items" {
		s.serveCollection(w, r, body)
		return
	}
	id := path.Base(r.URL.Path)
	current, exists := s.records[id]
	switch {
	case r.Method == http.MethodPut:
		body["id"] = id
		current, s.records[id] = body, body
	case !exists:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodDelete:
		delete(s.records, id)
	case r.Method == http.MethodPatch:
		maps.Copy(current, body)
	}
	_ = json.NewEncoder(w).Encode(current)
}

func (s *itemStore) serveCollection(w http.ResponseWriter, r *http.Request, body record) {
	if r.Method == http.MethodPost {
		s.createdCount++
		id := fmt.Sprint("c", s.createdCount)
		body["id"], body["status"] = id, "active"
		s.records[id] = body
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode(body)
		return
	}
	matches := []record{}
	for _, id := range slices.SortedFunc(maps.Keys(s.records), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }) {
		if status := r.URL.Query().Get("status"); status == "" || s.records[id]["status"] == status {
			matches = append(matches, s.records[id])
			if r.Method == http.MethodDelete {
				delete(s.records, id)
			}
		}
	}
	_ = json.NewEncoder(w).Encode(matches)
}
