package config

import "crypto/tls"

// KeyExchanges are those of every outgoing TLS connection: Go's default set, with the post-quantum hybrid first.
// Naming them makes the fallback key share X25519, which the hybrid already contains. By default it is a P-384 key,
// which costs 0.5 ms in each handshake and 3 ms more in the first.
var KeyExchanges = []tls.CurveID{
	tls.X25519MLKEM768, tls.SecP256r1MLKEM768, tls.SecP384r1MLKEM1024, tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521,
}
