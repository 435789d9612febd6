package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/value"
)

func TestReverseWrite(t *testing.T) {
	const nested, replaced = `{"id":1,"s":{"a":1,"b":2}}`, `{"id":1,"s":{"a":5}}`
	for _, c := range []struct {
		name string
		exchange
		want, wantSkipped string
	}{
		{"changed fields only", exchange{patchItemRequest, `{"a":2,"b":1}`, `{"a":1,"b":1}`, 200, `{"a":2,"b":1}`, "", `{"a":2,"b":9}`}, `PATCH /items/1 {"a":1}`, ""},
		{"field that was sent unchanged", exchange{patchItemRequest, `{"a":2,"b":1}`, `{"a":1,"b":1}`, 204, "", "", `{"a":2,"b":1}`}, `PATCH /items/1 {"b":1,"a":1}`, ""},
		{"later edit", exchange{patchItemRequest, `{"a":2}`, `{"a":1}`, 200, `{"a":2}`, "", `{"a":3}`}, "", "a was 2 and is now 3"},
		{"later reordering", exchange{patchItemRequest, `{"a":[2,1]}`, `{"a":[]}`, 200, `{"a":[2,1]}`, "", `{"a":[1,2]}`}, "", "changed since"},
		{"later member of a new object", exchange{mergeItemRequest, `{"m":{"a":1}}`, `{"id":1}`, 200, `{"id":1,"m":{"a":1}}`, "", `{"id":1,"m":{"a":1,"b":2}}`}, `PATCH /items/1 {"m":{"a":null}}`, ""},
		{"later member of an item", exchange{patchItemRequest, `{"l":[{"a":1}]}`, `{"l":[]}`, 204, "", `{"l":[{"a":1}]}`, `{"l":[{"a":1,"b":2}]}`}, "", "changed since"},
		{"normalized value", exchange{patchItemRequest, `{"a":"#FFF"}`, `{"a":"000"}`, 200, `{"a":"fff"}`, "", `{"a":"fff"}`}, `PATCH /items/1 {"a":"000"}`, ""},
		{"omitted zero value", exchange{patchItemRequest, `{"a":""}`, `{"id":1,"a":"x"}`, 200, `{"id":1}`, "", `{"id":1}`}, `PATCH /items/1 {"a":"x"}`, ""},
		{"set that a task sorts", exchange{"PUT /items/1/tags", `["b","a"]`, `["c"]`, 202, `{"task":1}`, `["c"]`, `["a","b"]`}, `PUT /items/1/tags ["c"]`, ""},
		{"omission that a task applies", exchange{"PUT /items/1", `{"a":1}`, `{"a":1,"b":2}`, 202, `{"task":1}`, `{"a":1,"b":2}`, `{"a":1}`}, `PUT /items/1 {"a":1,"b":2}`, ""},
		{"erased sibling", exchange{patchItemRequest, `{"s":{"a":5,"c":3}}`, nested, 200, `{"id":1,"s":{"a":5,"c":3}}`, "", `{"id":1,"s":{"a":5,"c":3}}`}, `PATCH /items/1 {"s":{"a":1,"b":2}}`, ""},
		{"zeroed sibling", exchange{patchItemRequest, `{"s":{"a":5}}`, nested, 200, `{"id":1,"s":{"a":5,"b":0}}`, "", `{"id":1,"s":{"a":5,"b":0}}`}, `PATCH /items/1 {"s":{"a":1,"b":2}}`, ""},
		{"erased sibling that a read shows", exchange{patchItemRequest, `{"s":{"a":5}}`, nested, 204, "", replaced, replaced}, `PATCH /items/1 {"s":{"a":1,"b":2}}`, ""},
		{"sibling of unknown fate", exchange{patchItemRequest, `{"s":{"a":5}}`, nested, 200, `{"s":{"a":5}}`, "", replaced}, `PATCH /items/1 {"s":{"a":1}}`, "s.b was 2 and is now absent"},
		{"sibling removed later", exchange{patchItemRequest, `{"s":{"a":5}}`, nested, 200, `{"id":1,"s":{"a":5,"b":2}}`, "", replaced}, `PATCH /items/1 {"s":{"a":1}}`, ""},
		{"PUT that merges", exchange{"PUT /items/1", `{"a":2}`, `{"a":1,"b":1}`, 200, `{"a":2,"b":1}`, "", `{"a":2,"b":9}`}, `PUT /items/1 {"a":1,"b":9}`, ""},
		{"PUT with read-only and undeclared fields", exchange{"PUT /typed/1", `{"name":"b","x":1,"meta":{}}`, `{"id":"1","views":1,"name":"a","x":1,"meta":{"revision":1}}`, 204, "", "", `{"id":"1","views":2,"name":"b","x":1,"meta":{"revision":2}}`},
			`PUT /typed/1 {"name":"a","x":1,"meta":{}}`, ""},
		{"PUT in an envelope", exchange{"PUT /wrapped/1", `{"data":{"name":"b"}}`, `{"data":{"id":"1","name":"a"},"meta":{}}`, 204, "", "", `{"data":{"id":"1","name":"b"},"meta":{}}`}, `PUT /wrapped/1 {"data":{"name":"a"}}`, ""},
		{"PUT with an unchanged id", exchange{"PUT /items/1", `{"a":2,"o":7}`, `{"a":1,"o":{"id":7}}`, 204, "", "", `{"a":2,"o":{"id":7}}`}, `PUT /items/1 {"a":1,"o":7}`, ""},
		{"ids for objects", exchange{patchItemRequest, `{"u":["b"]}`, `{"u":[{"id":1,"login":"a"}]}`, 204, "", "", `{"u":[{"id":2,"login":"b"}]}`}, `PATCH /items/1 {"u":["a"]}`, ""},
		{"ambiguous id", exchange{patchItemRequest, `{"o":1}`, `{"o":{"id":8,"number":2}}`, 204, "", "", `{"o":{"id":1,"number":1}}`}, "", "by which identifier"},
		{"required field, and null for an empty list", exchange{"PATCH /typed/1", `{"kind":"k","watchers":["a"]}`, `{"kind":"k","watchers":null}`, 204, "", "", `{"kind":"k","watchers":["a"]}`}, `PATCH /typed/1 {"kind":"k","watchers":[]}`, ""},
		{"write-only field", exchange{"PATCH /typed/1", `{"password":"p"}`, `{"name":"a"}`, 204, "", "", `{"name":"a"}`}, "", "password is not in the record"},
		{"masked old value", exchange{patchItemRequest, `{"a":2,"key":"new"}`, `{"a":1,"key":"[redacted]"}`, 204, "", "", `{"a":2,"key":"new"}`}, `PATCH /items/1 {"a":1}`, "key was a masked secret"},
		{"masked value in a PUT", exchange{"PUT /items/1", `{"a":2,"key":"new"}`, `{"a":1,"key":"****"}`, 204, "", "", `{"a":2,"key":"****"}`}, "", "masked secret"},
		{"JSON Patch", exchange{jsonPatchRequest, `[{"op":"move","from":"/a","path":"/b"}]`, `{"a":1}`, 200, `{"b":1}`, "", `{"b":1}`}, `PATCH /items/1 [{"op":"remove","path":"/b"},{"op":"add","path":"/a","value":1}]`, ""},
		{"JSON Patch of an array", exchange{jsonPatchRequest, `[{"op":"add","path":"/-","value":2}]`, `[1]`, 200, `[1,2]`, "", `[1,2]`}, `PATCH /items/1 [{"op":"add","path":"","value":[1]}]`, ""},
		{"created record", exchange{"POST /items", `{"a":1}`, "", 201, `{"id":7}`, `{"id":7,"a":1}`, `{"id":7,"a":1}`}, "DELETE /items/7", ""},
		{"created record with a later field", exchange{"POST /items", `{"a":1}`, "", 201, `{"id":7,"a":1}`, "", `{"id":7,"a":1,"b":2}`}, "", "b was absent and is now 2"},
		{"edit that the response cannot show", exchange{"POST /items", `{"a":1}`, "", 201, `{"id":7}`, `{"id":7,"a":1}`, `{"id":7,"a":2}`}, "", "a was 1 and is now 2"},
		{"another record at the path", exchange{"POST /items", `{}`, "", 201, `{"id":7,"number":1}`, `{"id":30,"number":7}`, `{"id":30,"number":7}`}, "", "changed since"},
		{"POST that answers 200", exchange{"POST /items", `{}`, "", 200, `{"id":7}`, "", `{"id":7}`}, "", "only if it answered 201"},
		{"PUT that creates", exchange{"PUT /items/1", `{"a":1}`, "missing", 204, "", `{"id":1,"a":1}`, `{"id":1,"a":1}`}, "DELETE /items/1", ""},
		{"PUT that replaces and answers 201", exchange{"PUT /items/1 text/plain", `"a"`, `{"id":1}`, 201, `{"id":1}`, `{"id":1}`, `{"id":1}`}, "", "old values are unknown"},
		{"deletion", exchange{"DELETE /items/1", "", `{"id":1}`, 204, "", "", "missing"}, "", "cannot be reversed"},
	} {
		write, got := resolveUndo(c.exchange), ""
		if write.Request != nil {
			got = strings.TrimSuffix(write.Request.String()+" "+write.Body.String(), " null")
		}
		if got != c.want || !strings.Contains(write.Skipped, c.wantSkipped) || (write.Skipped == "") != (c.wantSkipped == "") {
			t.Errorf("%s: got %s and skipped %q, want %s and %q", c.name, got, write.Skipped, c.want, c.wantSkipped)
		}
	}
}

type object = map[string]any

// generateObject returns members with few names and few values, so that two objects often overlap.
func generateObject(random *rand.Rand, depth int, hasNulls bool) object {
	generated := object{}
	for _, name := range []string{"a", "b", "c.d"} {
		switch choice := random.IntN(8); {
		case choice < 2:
			generated[name] = []any{1.0, 2.0, "1", "x", true}[random.IntN(5)]
		case choice == 2:
			generated[name] = []any{"x", []any{"y", "z"}[random.IntN(2)]}
		case choice < 6 && depth > 0:
			nested := generateObject(random, depth-1, hasNulls)
			nested["kind"] = "nested"
			generated[name] = nested
		case choice == 6 && hasNulls:
			generated[name] = nil
		}
	}
	return generated
}

// mergeObjects applies a patch that merges depth levels of objects and replaces the deeper ones. A null removes a member.
func mergeObjects(record, patch object, depth int) object {
	merged := object{}
	if depth > 0 {
		maps.Copy(merged, record)
	}
	for name, member := range patch {
		merged[name] = member
		if nestedPatch, isObject := member.(object); isObject {
			nested, _ := record[name].(object)
			merged[name] = mergeObjects(nested, nestedPatch, depth-1)
		} else if member == nil {
			delete(merged, name)
		}
	}
	return merged
}

// addLaterEdit sets a member at any depth to a value that no generated object has, and returns its path.
func addLaterEdit(random *rand.Rand, record object) []string {
	name := []string{"a", "b", "c.d", "e"}[random.IntN(4)]
	if nested, isObject := record[name].(object); isObject && random.IntN(4) > 0 {
		return append([]string{name}, addLaterEdit(random, nested)...)
	}
	record[name] = "later"
	return []string{name}
}

func encodeObject(o object) string { return string(must(json.Marshal(o))) }

func decodeObject(text string) (o object) {
	err := json.Unmarshal([]byte(text), &o)
	return must(o, err)
}

func TestUndoRestoresTheRecordAndKeepsALaterEdit(t *testing.T) {
	for _, api := range []struct {
		request    string
		mergeDepth int
	}{{"PUT /items/1", 0}, {patchItemRequest, 1}, {patchItemRequest, 2}, {patchItemRequest, 9}, {mergeItemRequest, 9}} {
		applyWrite := func(record, body object) object {
			written := mergeObjects(record, body, api.mergeDepth)
			written["id"] = "1"
			return written
		}
		for seed := range uint64(300) {
			random := rand.New(rand.NewPCG(seed, 0))
			before, body := generateObject(random, 2, false), generateObject(random, 2, true)
			before["id"] = "1"
			current := applyWrite(before, body)
			e := exchange{api.request, encodeObject(body), encodeObject(before), http.StatusOK, encodeObject(current), encodeObject(current), ""}
			if seed%2 == 0 {
				e.status, e.response = http.StatusNoContent, ""
			}
			var editedPath []string
			current = decodeObject(e.atRunEnd)
			if seed%3 == 0 {
				editedPath = addLaterEdit(random, current)
			}
			e.atUndo = encodeObject(current)
			reverse := resolveUndo(e)
			if reverse.Request != nil {
				current = applyWrite(current, decodeObject(reverse.Body.String()))
			}
			description := fmt.Sprintf("merge depth %d, seed %d: %+v\nreverse %s, skipped %q, result %s", api.mergeDepth, seed, e, reverse.Body, reverse.Skipped, encodeObject(current))
			if editedPath == nil && !reflect.DeepEqual(current, before) {
				t.Fatal("the record is not restored: ", description)
			}
			if editedPath != nil && getAt(parseValue(encodeObject(current)), editedPath) != value.NewString("later") {
				t.Fatal("the later edit is lost: ", description)
			}
		}
	}
}
