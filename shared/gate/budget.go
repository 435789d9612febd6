package gate

import "github.com/codemode-lambda/codemode/shared/gate/internal/upstream"

// SetRequestBudget sets the number of requests that the session may still send, retries and redirects included, and
// starts the count of their bodies' bytes anew. No request may be in flight.
func (s *Session) SetRequestBudget(requests int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.left = requests
	s.byteBudget = upstream.ByteBudget{Each: s.byteBudget.Each, Total: s.byteBudget.Total}
}

// ExpectManyRequests makes the session lease a whole block of rate tokens at its next request.
func (s *Session) ExpectManyRequests() { s.lease.ExpectMany() }
