package app

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/codemode-lambda/codemode/infra/localdb"
	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/contract/compile/compiletest"
	"github.com/codemode-lambda/codemode/shared/server"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A server without a pool or AWS credentials panics in execute and on the direct API.
func TestAPanicCostsOneCall(t *testing.T) {
	db := must(localdb.Start("127.0.0.1:0"))
	defer db.Close()
	_, key, err := auth.NewKeys(db.Client, db.Table).Create(t.Context(), auth.Key{Workspace: "default", Scopes: []string{"*"}})
	if err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	s := must(New(Config{
		Settings: must(config.Load([]string{"CODEMODE_API_URL=http://127.0.0.1:9", "CODEMODE_TABLE=" + db.Table, "CODEMODE_DIRECT_API=true"})),
		Bundle:   bundle.New(must(compiletest.Index(`{openapi: 3.0.3, info: {title: One, version: "1"}, paths: {/a: {get: {responses: {}}}}}`))),
		AWS:      aws.Config{Region: "us-east-1"}, Table: db.Client, Log: slog.NewJSONHandler(&log, nil),
	}))
	for _, c := range []struct{ method, target, body, want string }{
		{http.MethodPost, server.MCPPath, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"execute","arguments":{"code":"1"}}}`, "the server failed while it ran the program"},
		{http.MethodGet, "/a", "", "the server failed on this call"},
		{http.MethodPost, server.MCPPath, `{"jsonrpc":"2.0","id":1,"method":"ping"}`, `"result":{}`},
	} {
		r, w := httptest.NewRequest(c.method, c.target, strings.NewReader(c.body)), httptest.NewRecorder()
		r.Header = http.Header{"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}}
		s.ServeHTTP(w, r)
		if !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%+v: got %d %s", c, w.Code, w.Body)
		}
	}
	if logged := strings.Count(log.String(), `"msg":"panic"`); logged != 2 {
		t.Errorf("%d panics are in the log", logged)
	}
}
