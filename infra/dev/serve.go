package dev

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

// shutdownTimeout is how long calls in flight may take to finish once dev is told to stop.
const shutdownTimeout = 3 * time.Second

// serve serves until stop, which lets calls in flight finish, or else cancels them.
// It returns only when their handlers have, so that each has written its audit lines.
func serve(listener net.Listener, handler http.Handler) (stop func()) {
	var calls sync.RWMutex
	var unused sync.Map // connections that have sent nothing, for which Shutdown would wait
	web := &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			calls.RLock()
			defer calls.RUnlock()
			handler.ServeHTTP(w, r)
		}),
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateNew {
				unused.Store(conn, nil)
			} else {
				unused.Delete(conn)
			}
		},
	}
	web.RegisterOnShutdown(func() {
		for conn := range unused.Range {
			conn.(net.Conn).Close()
		}
	})
	go func() { _ = web.Serve(listener) }() // ends with stop
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
		defer cancel()
		if web.Shutdown(ctx) != nil {
			web.Close()
		}
		calls.Lock()
		defer calls.Unlock()
	}
}
