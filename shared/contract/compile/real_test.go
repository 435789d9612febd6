package compile

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// These run on the example, or on any contract:
//
//	CONTRACT=/path/to/api.json go test ./shared/compile -run EveryOperation -bench .
func chosenContract(tb testing.TB) (Source, *Result) {
	source := Source{Contract: cmp.Or(os.Getenv("CONTRACT"), "../../../openapi/example.yaml")}
	result, err := File(source)
	if err != nil {
		tb.Fatal(err)
	}
	return source, result
}

func sampleCall(op *contract.Operation) (path, query string) {
	path, _, _ = strings.Cut(op.MarkedPath(), "?")
	n := 0
	path = placeholder.ReplaceAllStringFunc(path, func(name string) string {
		n++
		if strings.HasSuffix(name, "+}") {
			return fmt.Sprintf("q%d/z%d", n, n)
		}
		return fmt.Sprint("q", n)
	})
	for _, condition := range op.Conditions() {
		query += "&" + condition.Name + "=" + cmp.Or(condition.Value, "x")
	}
	return path, query
}

func TestEveryOperationIsMatched(t *testing.T) {
	_, result := chosenContract(t)
	index := open(t, result)
	for _, op := range result.Document.Operations {
		path, query := sampleCall(op)
		match, err := index.Match(op.Method, path, query)
		isIt := func(m contract.Match) bool { return m.Operation.ID == op.ID }
		if err != nil {
			t.Errorf("%s: %s: %v", op, path, err)
		} else if !isIt(match) && !slices.ContainsFunc(match.Alternatives, isIt) {
			t.Errorf("%s: %s went to %s", op, path, match.Operation)
		}
	}
	t.Logf("%d operations, %d omitted, an index of %d bytes", index.Len(), len(result.Omitted), len(result.Index))
}

func BenchmarkCompile(b *testing.B) {
	source, _ := chosenContract(b)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := File(source); err != nil {
			b.Fatal(err)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys>>20), "peak-MiB")
}

func BenchmarkOpen(b *testing.B) {
	_, result := chosenContract(b)
	data := string(result.Index)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := contract.Open(data); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkMatch(b *testing.B) {
	_, result := chosenContract(b)
	index := open(b, result)
	var calls [][3]string
	for _, op := range result.Document.Operations {
		path, query := sampleCall(op)
		calls = append(calls, [3]string{op.Method, path, query})
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		call := calls[i%len(calls)]
		if _, err := index.Match(call[0], call[1], call[2]); err != nil {
			b.Fatal(err)
		}
	}
}

func open(tb testing.TB, result *Result) *contract.Index {
	index, err := contract.Open(string(result.Index))
	if err != nil {
		tb.Fatal(err)
	}
	return index
}
