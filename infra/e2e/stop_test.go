package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/infra/client"
)

func TestStoppingDevLosesNoAuditLine(t *testing.T) {
	receivedCount := make(chan struct{})
	s, _ := startShop(t, func(_ http.ResponseWriter, r *http.Request) {
		close(receivedCount)
		<-r.Context().Done()
	})
	a, ended := s.agent(t, s.Key), make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = a.Run(t.Context(), client.Arguments{Code: `return request({path: '/currencies'})`}) // its connection is cut
	}()
	select {
	case <-receivedCount:
	case <-ended:
		t.Fatalf("the request was not sent:\n%s", s.log)
	}
	s.Close()
	if log := s.log.String(); strings.Count(log, `"msg":"request"`) != 1 || strings.Count(log, `"msg":"run"`) != 1 || strings.Count(log, `"outcome":"cancelled"`) != 2 {
		t.Errorf("when dev had stopped, its log was:\n%s", log)
	}
}
