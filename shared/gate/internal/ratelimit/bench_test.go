package ratelimit

import (
	"fmt"
	"testing"
	"time"

	"github.com/codemode-lambda/codemode/infra/localdb"
)

// BenchmarkRun includes the embedded DynamoDB's own work.
func BenchmarkRun(b *testing.B) {
	db, err := localdb.Start("127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	l := New(db.Client, db.Table)
	for _, requests := range []int{1, 20, 100} {
		b.Run(fmt.Sprint(requests, " requests"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				lease := l.Open(Account{"key:a", 1e9, 1e9}, time.Minute)
				lease.StartRun(b.Context(), 1)
				for range requests {
					if err := lease.Acquire(b.Context()); err != nil {
						b.Fatal(err)
					}
				}
				lease.Close(b.Context())
			}
		})
	}
}
