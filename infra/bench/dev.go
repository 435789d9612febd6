package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/codemode-lambda/codemode/infra/dev"
)

// timeDev compares the time that dev takes for each empty program under 16 callers, or 160, with that under 2.
func timeDev(scale int) error {
	server, err := dev.Start(context.Background(), dev.Options{Addr: "127.0.0.1:0", Log: slog.DiscardHandler, Environ: unlimitedRates})
	if err != nil {
		return err
	}
	defer server.Close()
	callerCount := 16 * scale
	transport := &http.Transport{MaxIdleConnsPerHost: callerCount}
	defer transport.CloseIdleConnections()
	s := &subject{url: server.BaseURL, key: server.Key, transport: transport}
	var times [2][]float64
	for round := -1; round < 3; round++ {
		for side, count := range []int{callerCount, 2} {
			ms, err := timeCallers(s, count)
			if err != nil {
				return err
			}
			if round >= 0 {
				times[side] = append(times[side], ms)
			}
		}
	}
	reportRatio(fmt.Sprintf("dev's time per call with %d callers, and with 2", callerCount), times[0], times[1], 1)
	return nil
}

// timeCallers returns the elapsed time divided by the number of calls that callerCount concurrent callers made in it.
func timeCallers(s *subject, callerCount int) (ms float64, err error) {
	const duration = 600 * time.Millisecond
	var callers errgroup.Group
	var callCount atomic.Int64
	startTime := time.Now()
	for range callerCount {
		callers.Go(func() error {
			for time.Since(startTime) < duration {
				if _, err := s.run("return 1"); err != nil {
					return err
				}
				callCount.Add(1)
			}
			return nil
		})
	}
	err = callers.Wait()
	return since(startTime) / float64(callCount.Load()), err
}
