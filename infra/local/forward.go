package local

import (
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"github.com/codemode-lambda/codemode/shared/config"
)

// A forwarder lets containers reach servers on this machine's loopback.
//
// Docker Desktop has one built in. Docker on Linux has none, and sam local cannot put a container on
// the host's network, so each server is relayed to a port on the address of Docker's bridge.
type forwarder struct {
	bridge net.IP // nil under Docker Desktop
	relays []*http.Server
}

func dockerBridge() net.IP {
	bridge, err := net.InterfaceByName("docker0")
	if err != nil {
		return nil
	}
	addresses, _ := bridge.Addrs() // with none, there is nothing to listen on
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil {
			return network.IP
		}
	}
	return nil
}

// open gives the URL at which a container reaches what this machine reaches at address.
func (p *forwarder) open(address string) (string, error) {
	target, err := url.Parse(address)
	if err != nil || !config.IsLoopback(target.Hostname()) {
		return address, err
	}
	outside := *target
	if p.bridge == nil {
		outside.Host = strings.TrimSuffix("host.docker.internal:"+target.Port(), ":")
		return outside.String(), nil
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: p.bridge})
	if err != nil {
		return "", err
	}
	// The path and the Host header pass unchanged, since the signature covers them.
	forward := func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host }
	relay := &http.Server{Handler: &httputil.ReverseProxy{Rewrite: forward}, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = relay.Serve(listener) }() // ends with close
	p.relays = append(p.relays, relay)
	outside.Scheme, outside.Host = "http", listener.Addr().String()
	return outside.String(), nil
}

func (p *forwarder) close() {
	for _, relay := range p.relays {
		relay.Close()
	}
}
