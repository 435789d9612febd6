package plan

import (
	"math"
	"strings"
	"testing"
)

const (
	patchItemRequest = "PATCH /items/1"
	mergeItemRequest = "PATCH /items/1 " + mergePatch
	jsonPatchRequest = "PATCH /items/1 " + jsonPatch
)

func describeCalls(record string, calls ...*Call) []Write {
	writes := planCalls(calls...).Writes
	Describe(writes, newSnapshots(ListTargets(writes), record))
	return writes
}

func TestDiff(t *testing.T) {
	for _, c := range []struct{ name, request, record, body, want string }{
		{"nested field", mergeItemRequest, `{"id":1,"a":{"b":1,"c":2}}`, `{"a":{"b":3}}`, `{"a.b":{"from":1,"to":3}}`},
		{"same values", patchItemRequest, `{"n":10,"t":"2020-01-01T01:00:00+01:00"}`, `{"n":1e1,"t":"2020-01-01T00:00:00Z","x":null}`, `{}`},
		{"another type", patchItemRequest, `{"a":1,"b":true}`, `{"a":"1","b":"true"}`, `{"a":{"from":1,"to":"1"},"b":{"from":true,"to":"true"}}`},
		{"zero time", patchItemRequest, `{"t":"0001-01-01T00:00:00Z"}`, `{"t":"tomorrow"}`, `{"t":{"from":"0001-01-01T00:00:00Z","to":"tomorrow"}}`},
		{"long numbers", patchItemRequest, `{"n":9007199254740993}`, `{"n":9007199254740992}`, `{"n":{"from":9007199254740993,"to":9007199254740992}}`},
		{"reordered array", patchItemRequest, `{"a":[1,2]}`, `{"a":[2,1]}`, `{"a":{"from":[1,2],"to":[2,1]}}`},
		{"emptied object", patchItemRequest, `{"id":1,"a":{"b":1}}`, `{"a":{}}`, `{"a":{"from":{"b":1},"to":{}}}`},
		{"empty merge", mergeItemRequest, `{"id":1,"a":{"b":1}}`, `{"a":{}}`, `{}`},
		{"write-only field", "PATCH /typed/1", `{"kind":"a"}`, `{"kind":"a","password":null}`, `{"password":{"to":null}}`},
		{"read envelope", patchItemRequest, `{"status":"ok","data":{"status":"on"}}`, `{"status":"off"}`, `{"status":{"from":"on","to":"off"}}`},
		{"write envelope", "PUT /wrapped/1", `{"id":1,"name":"a"}`, `{"data":{"name":"b"}}`, `{"name":{"from":"a","to":"b"}}`},
		{"both envelopes", "PUT /wrapped/1", `{"data":{"id":"1","name":"a"},"meta":{}}`, `{"data":{"name":"b"}}`, `{"name":{"from":"a","to":"b"}}`},
		{"new object, not an envelope", patchItemRequest, `{"id":1,"name":"a"}`, `{"owner":{"name":"a"}}`, `{"owner":{"to":{"name":"a"}}}`},
		{"ids for objects", patchItemRequest, `{"o":{"id":7},"u":[{"id":1,"login":"a"}]}`, `{"o":7,"u":["a"]}`, `{}`},
		{"id that equals a number", patchItemRequest, `{"o":{"id":7,"number":2}}`, `{"o":2}`, `{"o":{"from":{"id":7,"number":2},"to":2}}`},
		{"PUT omission", "PUT /items/1", `{"id":1,"a":1,"b":2,"c":null}`, `{"a":1}`, `{"b":{"from":2}}`},
		{"PUT omission of read-only fields", "PUT /typed/1", `{"id":"1","views":3,"note":"n","meta":{"revision":4,"color":"red"}}`, `{"meta":{}}`, `{"meta.color":{"from":"red"},"note":{"from":"n"}}`},
		{"one value", "PUT /items/1/tags", `["a"]`, `null`, `{"value":{"from":["a"],"to":null}}`},
		{"form", "PATCH /items/1 application/x-www-form-urlencoded", `{"a":1,"b":true,"c":"x"}`, `{"a":"1","b":"true","c":"y"}`, `{"c":{"from":"x","to":"y"}}`},
		{"JSON Patch", jsonPatchRequest, `{"a/b":1,"l":[1],"x":2}`, `[{"op":"test","path":"/x","value":2},{"op":"replace","path":"/a~1b","value":3},{"op":"add","path":"/l/-","value":4},{"op":"remove","path":"/x"}]`,
			`{"a/b":{"from":1,"to":3},"l":{"from":[1],"to":[1,4]},"x":{"from":2}}`},
		{"move and copy", jsonPatchRequest, `{"a":1}`, `[{"op":"move","from":"/a","path":"/b"},{"op":"copy","from":"/b","path":"/c"}]`, `{"b":{"to":1},"c":{"to":1},"a":{"from":1}}`},
		{"pointer without a slash", jsonPatchRequest, `{"a":{"b":1},"b":1}`, `[{"op":"replace","path":"a/b","value":1}]`, ``},
		{"removal of an unreadable member", jsonPatchRequest, `{"a":1}`, `[{"op":"remove","path":"/secret"}]`, ``},
		{"index out of range", jsonPatchRequest, `{"l":[1]}`, `[{"op":"add","path":"/l/2","value":1}]`, ``},
		{"body of another kind", patchItemRequest, `{"a":1}`, `[1]`, ``},
		{"missing target", patchItemRequest, "missing", `{"a":1}`, ``},
		{"unreadable target", patchItemRequest, "unreadable", `{"a":1}`, ``},
	} {
		w := describeCalls(c.record, newCall(c.request, c.body))[0]
		if got := string(w.FormatChanges(math.MaxInt)); got != c.want || (got == "") != (w.Effect.Unknown != "") {
			t.Errorf("%s: got %s and unknown %q, want %s", c.name, got, w.Effect.Unknown, c.want)
		}
	}
}

func TestDiffNamesWhatANestedPatchMayErase(t *testing.T) {
	w := describeCalls(`{"id":1,"a":{"b":1,"c":2}}`, newCall(patchItemRequest, `{"a":{"b":1}}`))[0]
	if !strings.HasSuffix(w.Effect.Unknown, "also erases a.c") {
		t.Errorf("got unknown %q", w.Effect.Unknown)
	}
}

func TestSecondWriteIsComparedWithTheFirst(t *testing.T) {
	writes := describeCalls(`{"a":1}`, newCall(patchItemRequest, `{"a":2}`), newCall(patchItemRequest, `{"a":1}`))
	if got, want := string(writes[1].FormatChanges(math.MaxInt)), `{"a":{"from":2,"to":1}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWriteWithoutAnOldValueIsIrreversible(t *testing.T) {
	for body, want := range map[string]bool{`{"name":"b"}`: false, `{"password":"b"}`: true, `{"note":"b"}`: true, `{"kind":"b"}`: true} {
		if got := describeCalls(`{"name":"a","note":"[redacted]","kind":"sk-****12"}`, newCall("PATCH /typed/1", body))[0].Effect.Irreversible; got != want {
			t.Errorf("%s: got %v, want %v", body, got, want)
		}
	}
}

func TestDrift(t *testing.T) {
	for _, c := range []struct{ name, request, body, shown, current, want string }{
		{"written field", patchItemRequest, `{"a":2}`, `{"a":1}`, `{"a":3}`, "a was 1 and is now 3"},
		{"field that had the written value", patchItemRequest, `{"a":2}`, `{"a":2}`, `{"a":3}`, "a was 2 and is now 3"},
		{"field that now has it", patchItemRequest, `{"a":2}`, `{"a":1}`, `{"a":2}`, "a was 1 and is now 2"},
		{"another field", patchItemRequest, `{"a":2}`, `{"a":1,"b":1}`, `{"a":1,"b":2}`, ""},
		{"member of a referenced object", patchItemRequest, `{"o":2}`, `{"o":{"id":1,"count":1}}`, `{"o":{"id":1,"count":2}}`, ""},
		{"another referenced object", patchItemRequest, `{"o":2}`, `{"o":{"id":1}}`, `{"o":{"id":3}}`, `o was {"id":1} and is now {"id":3}`},
		{"new sibling of a merge", mergeItemRequest, `{"m":{"a":1}}`, `{"id":1}`, `{"id":1,"m":{"b":1}}`, ""},
		{"new sibling that may be erased", patchItemRequest, `{"m":{"a":1}}`, `{"id":1}`, `{"id":1,"m":{"b":1}}`, "m.b was absent and is now 1"},
		{"new field that a PUT erases", "PUT /items/1", `{"a":1}`, `{"a":0}`, `{"a":0,"b":1}`, "b was absent and is now 1"},
		{"deleted record", "DELETE /items/1", "", `{"admin":false}`, `{"admin":true}`, "admin was false and is now true"},
		{"activity timestamp", "DELETE /items/1", "", `{"updated_at":"2020-01-01T00:00:00Z"}`, `{"updated_at":"2021-01-01T00:00:00Z"}`, ""},
		{"edited timestamp", "DELETE /items/1", "", `{"due":"2020-01-01T00:00:00Z"}`, `{"due":"2021-01-01T00:00:00Z"}`, `due was "2020-01-01T00:00:00Z" and is now "2021-01-01T00:00:00Z"`},
		{"created since", "PUT /items/1", `{}`, "missing", `{}`, "the target now exists"},
		{"perhaps created since", "PUT /items/1", `{}`, "missing", "unreadable", "the target is unreadable"},
		{"deleted since", patchItemRequest, `{"a":2}`, `{"a":1}`, "missing", "the target is missing"},
		{"never shown", patchItemRequest, `{"a":2}`, "unreadable", `{"a":1}`, ""},
	} {
		writes := planCalls(newCall(c.request, c.body)).Writes
		differences := FindDrift(writes, newSnapshots(ListTargets(writes), c.shown), newSnapshots(ListTargets(writes), c.current))
		if _, got, _ := strings.Cut(strings.Join(differences, "; "), ": "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRefreshOfAWriteByFilterComparesTheResultOfAnyPlan(t *testing.T) {
	for _, stopped := range []string{"", "a later write depends on a real response"} {
		newPreview := func(result, stopped string) *Preview {
			preview := NewPreview("seed", "", nil)
			preview.DeferWrite(newCall("DELETE /items", ""), 0)
			preview.SetOutput([]byte(result), nil)
			preview.MarkUncertain(stopped)
			preview.Finish()
			return preview
		}
		for result, want := range map[string]int{"130": 0, "317": 1} {
			if got := Compare(&newPreview("130", stopped).Plan, newPreview(result, ""), nil).Differences; len(got) != want {
				t.Errorf("stopped %q, result %s: got %q, want %d differences", stopped, result, got, want)
			}
		}
	}
}

func TestRefreshSaysThatWritesAreOnlyReordered(t *testing.T) {
	first, second := newCall("DELETE /items/1", ""), newCall("DELETE /items/2", "")
	fresh := NewPreview("seed", "", nil)
	fresh.DeferWrite(second, 0)
	fresh.DeferWrite(first, 1)
	if got := Compare(planCalls(first, second), fresh, nil).Differences; len(got) != 1 || !strings.HasSuffix(got[0], "the order of the writes has changed") {
		t.Errorf("got %q", got)
	}
}
