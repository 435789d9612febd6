package search_test

import (
	"cmp"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search"
)

// Set CONTRACT to the path of a contract to measure that one.
var benchmarkIndex = sync.OnceValues(func() (*contract.Index, error) {
	return compileFile(cmp.Or(os.Getenv("CONTRACT"), depotPath))
})

func BenchmarkSearch(b *testing.B) {
	index, err := benchmarkIndex()
	if err != nil {
		b.Fatal(err)
	}
	s := search.New(search.API{Index: index})
	for _, bench := range []struct {
		name  string
		query search.Query
	}{
		{"short", search.Query{Words: "list users"}},
		{"write", search.Query{Words: "create an issue"}},
		{"typo", search.Query{Words: "delete a coment"}},
		{"phrasings", search.Query{Words: "add a member to a team; invite a user to an organization; change a group's members"}},
		{"twenty", search.Query{Words: "list users", Limit: 20}},
		{"nothing", search.Query{Words: "xylophone"}},
		{"operation", search.Query{Operation: index.Route(contract.OperationID(index.Len() / 2)).String()}},
		{"overview", search.Query{}},
	} {
		b.Run(bench.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := s.Answer(admin, bench.query); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	b.Run("nearest", func(b *testing.B) {
		for b.Loop() {
			s.Nearest(admin, "", "GET", "/user/ann/mesages/7")
		}
	})
}

// BenchmarkTenAPIs searches generated contracts: one of 11,000 operations, one of 1,200 and eight of 200.
func BenchmarkTenAPIs(b *testing.B) {
	apis := []search.API{compileAPI(b, "large", generateContract(2200, 12)), compileAPI(b, "medium", generateContract(240, 12))}
	for i := range 8 {
		apis = append(apis, compileAPI(b, fmt.Sprint("small", i), generateContract(40, 12)))
	}
	b.Run("new", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			search.New(apis...)
		}
	})
	s := search.New(apis...)
	for _, bench := range []struct{ name, words string }{
		{"short", "list invoices"},
		{"typo", "delete a shipmnet"},
		{"parts", "list coupons, then delete a vendor, and finally create a pallet"},
		{"overview", ""},
	} {
		b.Run(bench.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				mustAnswer(b, s, admin, search.Query{Words: bench.words})
			}
		})
	}
}
