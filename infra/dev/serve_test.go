package dev

import (
	"io"
	"net"
	"net/http"
	"testing"
	"time"
)

func TestStoppingLetsACallFinish(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	received := make(chan struct{})
	stop := serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		close(received)
		for { // until it is stopping
			conn, err := net.Dial("tcp", listener.Addr().String())
			if err != nil {
				break
			}
			conn.Close()
			time.Sleep(time.Millisecond)
		}
		_, _ = io.WriteString(w, "finished")
	}))
	go func() { <-received; stop() }()
	response, err := http.Get("http://" + listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); string(body) != "finished" {
		t.Errorf("got %q, %v", body, err)
	}
}
