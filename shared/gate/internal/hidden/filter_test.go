package hidden

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"math/rand/v2"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// newTestFilter filters by a schema in which "secret" is hidden, and "child" and "children" have the same schema again.
func newTestFilter(t testing.TB) *Filter {
	const record, list contract.Ref = 1, 2
	index, err := contract.Open(string(contract.Encode(&contract.Document{Schemas: []*contract.Schema{
		contract.Any: {},
		record:       {Hidden: []string{"secret"}, Properties: []contract.Property{{Name: "child", Schema: record}, {Name: "children", Schema: list}}},
		list:         {Items: record},
	}})))
	if err != nil {
		t.Fatal(err)
	}
	return New(index).NewFilter(&contract.Operation{Responses: []contract.StatusSchema{{Status: http.StatusOK, Schema: record}}}, http.StatusOK, false)
}

// removeSecrets is the reference for newTestFilter, on decoded JSON.
func removeSecrets(v any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			removeSecrets(item)
		}
	case map[string]any:
		delete(v, "secret")
		removeSecrets(v["child"])
		removeSecrets(v["children"])
	}
}

func generateJSON(random *rand.Rand, depth int) string {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	space := func() string { return pick("", "", " ", "\r\n\t") }
	if depth == 0 || depth < 4 && random.IntN(3) == 0 {
		return pick(`null`, `true`, `-1.5E+3`, `""`, `"\\"`, `"\"secret\":1}"`, `"é]\\\""`)
	}
	keys := []string{pick("secret", `s\u0065cret`), "child", "children", "other", `a\"b`, "secrets", ""}
	random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	isArray := random.IntN(3) == 0
	var parts []string
	for _, key := range keys[:random.IntN(5)] {
		part := space() + generateJSON(random, depth-1) + space()
		if !isArray {
			part = space() + `"` + key + `"` + space() + ":" + part
		}
		parts = append(parts, part)
	}
	if isArray {
		return "[" + strings.Join(parts, ",") + "]"
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func TestFilterAgreesWithADecoder(t *testing.T) {
	filter, random := newTestFilter(t), rand.New(rand.NewPCG(5, 6))
	for range 2000 {
		text := generateJSON(random, 4)
		var got, want any
		if err := json.Unmarshal([]byte(text), &want); err != nil {
			t.Fatal(err)
		}
		removeSecrets(want)
		filtered, ok := filter.Apply([]byte(text))
		if err := json.Unmarshal(filtered, &got); !ok || err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became %s: %v", text, filtered, err)
		}
		if _, ok := filter.Apply([]byte(text[:1+random.IntN(len(text)-1)])); ok {
			t.Fatalf("a prefix of %s passed", text)
		}
	}
}

func FuzzFilter(f *testing.F) {
	filter := newTestFilter(f)
	f.Add([]byte(`{"secret":1,"children":[{"a":"\"","secret":{}}],"other":{"secret":2}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var before, after map[string]any
		filtered, ok := filter.Apply(bytes.Clone(data))
		if json.Unmarshal(data, &before) == nil && (!ok || json.Unmarshal(filtered, &after) != nil || after["secret"] != nil) {
			t.Errorf("%q became %q", data, filtered)
		}
	})
}

// BenchmarkFilterAPage measures all that hidden fields add to a response of 600 KB.
func BenchmarkFilterAPage(b *testing.B) {
	page := []byte(`{"children":[`)
	for i := 0; len(page) < 600<<10; i++ {
		page = fmt.Appendf(page, `{"id":%d,"name":"Customer %[1]d","secret":"DE%09[1]d","email":"billing-%[1]d@customer.example","active":true,`+
			`"created_at":"2026-03-01T12:00:00Z","address":{"street":"%[1]d Long Street","city":"Berlin"},"tags":["a","b"],"balance":12.5},`, i)
	}
	page = append(page, `{}]}`...)
	filter, body := newTestFilter(b), make([]byte, len(page))
	b.SetBytes(int64(len(page)))
	for b.Loop() {
		copy(body, page)
		if _, ok := filter.Apply(body); !ok {
			b.Fatal("the page was refused")
		}
	}
}
