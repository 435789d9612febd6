package plan

import (
	"reflect"
	"testing"
)

func TestFindTarget(t *testing.T) {
	for _, c := range []struct{ request, body, want string }{
		{"PATCH /items/1", "{}", "GET /items/1"},
		{"DELETE /items/a%20b", "", "GET /items/a%20b"},
		{"PUT /items/1?workspace=a&notify=true&fields=id", "{}", "GET /items/1?workspace=a"},
		{"POST /items/1:cancel", "", "GET /items/1, parent"},
		{"POST /items/1/stop", "", "GET /items/1, parent"},
		{"POST /items/1/comments", "", "GET /items/1, parent"},
		{"DELETE /items/1/comments", "", "GET /items/1, parent, by filter"},
		{"PUT /items/1/tags", `["a"]`, "GET /items/1/tags"},
		{"PATCH /settings", "{}", "GET /settings"},
		{"PATCH /user", `{"name":"a"}`, "GET /user"},
		{"PATCH /items/1/rename", "{}", "GET /items/1"},
		{"PUT /uploads/a/b%20c", "", "GET /files/a/b%20c"},
		{"PUT /items/1/touch", "", "none, by filter"},
		{"POST /items", "{}", "none"},
		{"POST /messages", `{"filter":"a"}`, "none, by filter"},
		{"POST /items/delete", "", "none, by filter"},
		{"DELETE /items", "", "none, by filter"},
		{"PATCH /items", `{"data":[]}`, "none, by filter"},
		{"DELETE /by-label/old", "", "none, by filter"},
	} {
		w, got := planCalls(newCall(c.request, c.body)).Writes[0], "none"
		if w.Target != nil {
			got = w.Target.Key()
		}
		if w.Target != nil && w.Target.IsParent {
			got += ", parent"
		}
		if w.ByFilter {
			got += ", by filter"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.request, got, c.want)
		}
	}
}

func TestTargetHasTheHeadersThatSelectTheRecord(t *testing.T) {
	call := newCall("PATCH /items/1", "{}")
	for _, name := range []string{"X-Tenant", "If-Match", "X-Other"} {
		call.Header.Set(name, "a")
	}
	if got, want := findTarget(call, fieldsCache{}).Key(), "GET /items/1 X-Tenant=a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCachedFieldsEqualThoseOfEachBody(t *testing.T) {
	cache := fieldsCache{}
	for _, body := range []string{`{}`, `{"id":1}`, `{"id":2}`, `{"name":"a"}`, `{"type":"a","attributes":1}`, `{"type":"a","attributes":{}}`} {
		for _, request := range []string{"PUT /typed/1", "PATCH /items/1"} {
			call := newCall(request, body)
			if got, want := findTarget(call, cache).Fields, findTarget(call, fieldsCache{}).Fields; !reflect.DeepEqual(got, want) {
				t.Errorf("%s %s: got %+v, want %+v", request, body, got, want)
			}
		}
	}
}
