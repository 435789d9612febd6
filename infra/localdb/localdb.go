// Package localdb runs an in-memory DynamoDB and S3 inside this process, for dev and for tests.
// The function never links it.
package localdb

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	minidyn "github.com/truora/minidyn/server"

	"github.com/codemode-lambda/codemode/shared/dynamo"
)

// DB is a running DynamoDB. It checks no credentials, and forgets everything when closed.
type DB struct {
	// URL is the endpoint, as AWS_ENDPOINT_URL_DYNAMODB takes it.
	URL string
	// Table names codemode's own table, which exists already.
	Table string
	// Client reaches this endpoint with throwaway credentials.
	Client *dynamodb.Client

	server *http.Server
}

// Start listens on addr, where "127.0.0.1:0" picks a port, and creates codemode's table.
func Start(addr string) (*DB, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("starting the embedded DynamoDB: %w", err)
	}
	db := &DB{
		URL:    "http://" + listener.Addr().String(),
		Table:  "codemode",
		server: &http.Server{Handler: guardTables(minidyn.NewServer()), ReadHeaderTimeout: 10 * time.Second},
	}
	db.Client = NewClient(db.URL)
	go func() { _ = db.server.Serve(listener) }() // ends with Close

	_, err = db.Client.CreateTable(context.Background(), &dynamodb.CreateTableInput{
		TableName:            &db.Table,
		BillingMode:          types.BillingModePayPerRequest,
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: aws.String(dynamo.PartitionKey), AttributeType: types.ScalarAttributeTypeS}},
		KeySchema:            []types.KeySchemaElement{{AttributeName: aws.String(dynamo.PartitionKey), KeyType: types.KeyTypeHash}},
	})
	if err != nil {
		db.Close()
		return nil, fmt.Errorf("creating the table in the embedded DynamoDB: %w", err)
	}
	return db, nil
}

// NewClient makes a client with throwaway credentials for a local endpoint. It reads nothing from the environment.
func NewClient(url string) *dynamodb.Client { return dynamo.NewClient(throwaway(url)) }

func throwaway(url string) aws.Config {
	return aws.Config{Region: "us-east-1", BaseEndpoint: &url, Credentials: credentials.NewStaticCredentialsProvider("local", "local", "")}
}

// Close stops the server and drops its connections.
func (db *DB) Close() { db.server.Close() }

// guardTables runs CreateTable and its kin alone: minidyn locks around items, but not around its list of tables.
func guardTables(next http.Handler) http.Handler {
	var mu sync.RWMutex
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lock := mu.RLocker()
		if strings.HasSuffix(r.Header.Get("X-Amz-Target"), "Table") {
			lock = &mu
		}
		lock.Lock()
		defer lock.Unlock()
		next.ServeHTTP(w, r)
	})
}
