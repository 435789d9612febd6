package main

import (
	"bytes"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

// What a region is taken to be like: the round trip, and the time that each service itself takes.
const (
	roundTrip  = 2 * time.Millisecond
	apiTime    = 15 * time.Millisecond
	tableTime  = 3 * time.Millisecond
	bucketTime = 20 * time.Millisecond
)

// network puts servers a round trip away. They last until the process ends.
type network struct{ certificate []byte }

// serve returns the URL of a distant server. Without TLS, connections cost nothing, as those of a hosted peer nearly would.
func (n *network) serve(handler http.Handler, latency time.Duration, secure, http2 bool) string {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		handler.ServeHTTP(w, r)
	}))
	scheme, connecting := "http://", time.Duration(0)
	server.EnableHTTP2 = http2
	if secure {
		server.StartTLS()
		scheme, connecting, n.certificate = "https://", roundTrip, server.Certificate().Raw
	} else {
		server.Start()
	}
	near := httptest.NewUnstartedServer(nil).Listener
	go func() {
		for {
			client, err := near.Accept()
			if err != nil {
				return
			}
			go func() {
				far, err := net.Dial("tcp", server.Listener.Addr().String())
				time.Sleep(connecting)
				if err != nil {
					client.Close()
					return
				}
				go relay(far, client)
				relay(client, far)
			}()
		}
	}()
	return scheme + near.Addr().String()
}

// relay copies a stream, each piece half a round trip after it was read.
func relay(to io.WriteCloser, from io.Reader) {
	type piece struct {
		data         []byte
		deliveryTime time.Time
	}
	pieces := make(chan piece, 1024)
	go func() {
		defer to.Close()
		for p := range pieces {
			time.Sleep(time.Until(p.deliveryTime))
			_, _ = to.Write(p.data) // the other direction meets a broken connection too
		}
	}()
	defer close(pieces)
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		pieces <- (piece{bytes.Clone(buffer[:n]), time.Now().Add(roundTrip / 2)})
		if err != nil {
			return
		}
	}
}

// trust returns the settings with which a process trusts these servers, and still has the system's certificates to load.
func (n *network) trust(dir string) ([]string, error) {
	system, _ := os.ReadFile("/etc/ssl/certs/ca-certificates.crt") // elsewhere than on Debian, a cold start loads fewer
	file := filepath.Join(dir, "certificates.pem")
	err := os.WriteFile(file, append(system, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: n.certificate})...), 0o600)
	return []string{"SSL_CERT_FILE=" + file, "SSL_CERT_DIR=" + filepath.Join(dir, "none")}, err
}

func proxyTo(address string) http.Handler {
	target, _ := url.Parse(address) // of a server that has just started
	return &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: &http.Transport{MaxIdleConnsPerHost: 100}}
}
