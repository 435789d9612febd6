package realtest

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
)

// GiteaAdmin is the user whose token a Gitea starts with.
const GiteaAdmin = "boss"

// Gitea is a running Gitea with no repositories. Its URL ends in /api/v1.
type Gitea struct {
	API
	program, dir string
}

// giteaSettings keep Gitea in one folder and off the network. They take the folder and the port.
const giteaSettings = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]s
ROOT_URL = http://127.0.0.1:%[2]s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[log]
LEVEL = Warn
`

// StartGitea runs Gitea on loopback until the test ends.
func StartGitea(t testing.TB) *Gitea {
	t.Helper()
	g := &Gitea{program: RequireProgram(t, "gitea"), dir: t.TempDir()}
	port := freePorts(t, 1)[0]
	writeFile(t, g.dir, "app.ini", fmt.Appendf(nil, giteaSettings, g.dir, port))
	site := API{URL: "http://127.0.0.1:" + port}
	serve(t, command(g.dir, g.program, g.arguments("web")...), site.answers("/api/v1/version"))
	g.API = API{URL: site.URL + "/api/v1", Token: g.addUser(t, GiteaAdmin, "--admin"), Contract: site.download(t, "/swagger.v1.json", g.dir, "gitea.json")}
	return g
}

// AddUser makes an ordinary user, and returns a token of theirs with every scope.
func (g *Gitea) AddUser(t testing.TB, name string) (token string) {
	t.Helper()
	return g.addUser(t, name)
}

func (g *Gitea) addUser(t testing.TB, name string, flags ...string) (token string) {
	t.Helper()
	args := append([]string{
		"admin", "user", "create", "--username", name, "--email", name + "@example.com", "--password", rand.Text(),
		"--must-change-password=false", "--access-token", "--access-token-scopes", "all",
	}, flags...)
	out, err := command(g.dir, g.program, g.arguments(args...)...).CombinedOutput()
	_, rest, found := strings.Cut(string(out), "Access token was successfully created... ")
	if err != nil || !found {
		t.Fatalf("gitea made no token for %s: %v\n%s", name, err, out)
	}
	return strings.Fields(rest)[0]
}

func (g *Gitea) arguments(args ...string) []string {
	return append([]string{"--work-path", g.dir, "--config", g.dir + "/app.ini"}, args...)
}
