package pagination

import (
	"slices"
	"strings"
	"testing"

	"encoding/json/jsontext"

	"github.com/tidwall/gjson"
)

func FuzzSplitArray(f *testing.F) {
	for _, seed := range []string{
		``, `[]`, ` [ ] `, `[1, "a" ,null,-2.5e3, true]`, `[{"a":[1,{"b":"]},"}]},[[],{}]]`, `["\\","\"","\\\"]",""]`, `[{"a":"`, `]],[`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, array string) {
		got := splitArray(array)
		if text := jsontext.Value(array); !text.IsValid() || text.Kind() != jsontext.KindBeginArray {
			return // it need only not panic
		}
		want := gjson.Parse(array).Array()
		if !slices.EqualFunc(got, want, func(a, b gjson.Result) bool { return a.Raw == b.Raw && a.Type == b.Type && a.Str == b.Str }) {
			t.Errorf("splitArray(%q) = %v, want %v", array, got, want)
		}
	})
}

func BenchmarkSplitArray(b *testing.B) {
	item := `{"id":1,"labels":[{"name":"bug"}],` + strings.Repeat(`"comments_url":"https://api.example/repos/o/r/issues/1/comments",`, 90) + `"draft":false}`
	page := "[" + strings.Repeat(item+",", 99) + item + "]"
	b.Run("splitArray", func(b *testing.B) {
		for b.Loop() {
			splitArray(page)
		}
	})
	b.Run("gjson", func(b *testing.B) {
		for b.Loop() {
			gjson.Parse(page).Array()
		}
	})
}
