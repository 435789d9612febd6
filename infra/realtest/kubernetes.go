package realtest

import (
	"crypto/rand"
	"fmt"
	"testing"
)

// Kubernetes is a running kube-apiserver with RBAC on. It has no controllers and no nodes, so objects are stored and never run.
type Kubernetes struct {
	API
	// CAFile holds the certificate that a child process must be given as SSL_CERT_FILE. The test's own process trusts it already.
	CAFile string
	// Tokens has a token for each user given to StartKubernetes. They have no rights until a role is bound to them.
	Tokens map[string]string
}

// StartKubernetes runs kube-apiserver and etcd on loopback until the test ends. The namespace "default" exists.
func StartKubernetes(t testing.TB, users ...string) *Kubernetes {
	t.Helper()
	apiserver, etcd := RequireProgram(t, "kube-apiserver"), RequireProgram(t, "etcd")
	dir, ports := t.TempDir(), freePorts(t, 3)

	store, peer := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	serve(t, command(dir, etcd, "--data-dir=etcd",
		"--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer,
	), API{URL: store}.answers("/health"))

	k := &Kubernetes{
		URL: "https://127.0.0.1:" + ports[2], Token: rand.Text(),
		CAFile: writeFile(t, dir, "ca.pem", loopbackTLS.certificate),
		Tokens: map[string]string{},
	}
	tokens := fmt.Appendf(nil, "%s,admin,admin,system:masters\n", k.Token)
	for _, user := range users {
		k.Tokens[user] = rand.Text()
		tokens = fmt.Appendf(tokens, "%s,%s,%[2]s\n", k.Tokens[user], user)
	}
	key := writeFile(t, dir, "key.pem", loopbackTLS.key)
	serve(t, command(dir, apiserver, "--etcd-servers="+store,
		"--bind-address=127.0.0.1", "--secure-port="+ports[2], "--tls-cert-file="+k.CAFile, "--tls-private-key-file="+key,
		// It may advertise loopback only when it keeps no endpoints for itself.
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--token-auth-file="+writeFile(t, dir, "tokens.csv", tokens), "--authorization-mode=RBAC",
		"--service-account-issuer="+k.URL, "--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		// No controller makes the service account that this plugin wants for a pod.
		"--disable-admission-plugins=ServiceAccount",
	), func() bool { return k.answers("/readyz")() && k.answers("/api/v1/namespaces/default")() })
	k.Contract = k.download(t, "/openapi/v2", dir, "kubernetes.json")
	return k
}
