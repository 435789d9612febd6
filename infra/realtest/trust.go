package realtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"time"
)

// loopbackTLS is a self-signed certificate for 127.0.0.1 and its key, as PEM. They are made for this process, which trusts them.
var loopbackTLS struct{ certificate, key []byte }

// Go reads SSL_CERT_FILE once, when a process first needs its roots. So this must come before any test.
func init() {
	if !enabled() {
		return
	}
	if err := makeLoopbackTLS(); err != nil {
		panic(err)
	}
	if err := trust(loopbackTLS.certificate); err != nil {
		panic(err)
	}
}

func makeLoopbackTLS() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "loopback"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	private, err := x509.MarshalECPrivateKey(key)
	loopbackTLS.certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	loopbackTLS.key = pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: private})
	return err
}

// trust loads the process's roots while SSL_CERT_FILE names a certificate, and then puts the variable back.
func trust(certificate []byte) error {
	file, err := os.CreateTemp("", "ca-*.pem")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(certificate)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	const variable = "SSL_CERT_FILE"
	if before, set := os.LookupEnv(variable); set {
		defer os.Setenv(variable, before)
	} else {
		defer os.Unsetenv(variable)
	}
	os.Setenv(variable, file.Name())
	_, err = x509.SystemCertPool()
	return err
}
