package example

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/infra/localdb"
)

// A caller makes calls as the gate does.
type caller struct {
	t                 *testing.T
	db                *localdb.DB
	api               http.Handler
	workspace, scopes string
}

func start(t *testing.T) caller {
	t.Helper()
	db, err := localdb.Start("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	if err := CreateTable(t.Context(), db.Client, "example"); err != nil {
		t.Fatal(err)
	}
	return caller{t: t, db: db, workspace: "acme", scopes: "*"}.onNewInstance()
}

func (c caller) onNewInstance() caller {
	c.api = New(c.db.Client, "example")
	return c
}

func (c caller) in(workspace string) caller {
	c.workspace = workspace
	return c
}

// request takes an operation such as "GET /batches?limit=1".
func (c caller) request(operation, body string) *http.Request {
	method, path, _ := strings.Cut(operation, " ")
	r := httptest.NewRequestWithContext(c.t.Context(), method, "/v1"+path, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("X-Codemode-Workspace", c.workspace)
	r.Header.Set("X-Codemode-Scopes", c.scopes)
	return r
}

func (c caller) send(operation, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	c.api.ServeHTTP(w, c.request(operation, body))
	return w
}

func (c caller) expect(status int, operation, body string) *httptest.ResponseRecorder {
	c.t.Helper()
	w := c.send(operation, body)
	if w.Code != status {
		c.t.Errorf("%.80s: got %d %s, want %d", operation, w.Code, w.Body, status)
	}
	return w
}

func answer[T any](c caller, operation, body string) (decoded T) {
	c.t.Helper()
	w := c.send(operation, body)
	if err := json.Unmarshal(w.Body.Bytes(), &decoded); err != nil || w.Code >= 300 {
		c.t.Fatalf("%s: got %d %s (%v)", operation, w.Code, w.Body, err)
	}
	return decoded
}

// everything follows the cursors of a list, whose operation has a query already.
func everything[T any](c caller, operation string) (records []T) {
	c.t.Helper()
	for cursor := ""; ; {
		p := answer[page[T]](c, operation+"&cursor="+cursor, "")
		records = append(records, p.Data...)
		if p.HasMore != (p.NextCursor != nil) || p.HasMore && len(p.Data) == 0 {
			c.t.Fatalf("%s: an inconsistent page: %+v", operation, p)
		}
		if !p.HasMore {
			return records
		}
		cursor = *p.NextCursor
	}
}

const (
	newBatch    = `{"name": "Spring catalogue", "source_language": "en", "target_language": "de", "word_count": 900}`
	newGlossary = `{"name": "Legal", "source_language": "en", "target_language": "de"}`
)
