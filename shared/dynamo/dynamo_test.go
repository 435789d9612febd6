package dynamo_test

import (
	"net/http"
	"sync"
	"testing"

	"github.com/codemode-lambda/codemode/infra/localdb/dbtest"
	"github.com/codemode-lambda/codemode/shared/dynamo"
)

func TestConnectionsThatDiedInAFreezeFailNoCall(t *testing.T) {
	for name, fault := range map[string]dbtest.Fault{"in silence": dbtest.Hang, "closed": dbtest.Drop} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := dbtest.Start(t)
			get := func() {
				if _, err := dynamo.Get(t.Context(), db.Client, db.DB.Table, "a"); err != nil {
					t.Error(err)
				}
			}

			// No call is answered until all have arrived, so each has its own connection.
			const calls = 5
			var retained sync.Map
			var answered sync.WaitGroup
			all := make(chan struct{})
			release := sync.OnceFunc(func() { close(all) })
			db.Choose(func(r *http.Request) dbtest.Fault {
				retained.Store(r.RemoteAddr, true)
				if db.Reads.Load() >= calls {
					release()
				}
				<-all
				return dbtest.None
			})
			for range calls {
				answered.Go(get)
			}
			answered.Wait()

			db.Reads.Store(0)
			db.Choose(func(r *http.Request) dbtest.Fault {
				if _, old := retained.Load(r.RemoteAddr); old {
					return fault
				}
				return dbtest.None
			})
			get()
			if reads := db.Reads.Load(); reads != 2 {
				t.Errorf("%d reads, want one on a dead connection and one on a new", reads)
			}
		})
	}
}
