package realtest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// startTimeout is generous, since a loaded machine starts these servers slowly.
const startTimeout = 3 * time.Minute

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, dir, name string, data []byte) (path string) {
	t.Helper()
	path = filepath.Join(dir, name)
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

// freePorts returns different ports of loopback that were free a moment ago, for programs that cannot take port 0.
func freePorts(t testing.TB, count int) (ports []string) {
	t.Helper()
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

// command prepares a program to run in dir. It gets none of the user's settings, such as a proxy.
func command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	return cmd
}

// serve starts a server, waits until ready reports true, and kills the server when the test ends.
func serve(t testing.TB, cmd *exec.Cmd, ready func() bool) {
	t.Helper()
	name := filepath.Base(cmd.Path)
	log, err := os.Create(filepath.Join(cmd.Dir, name+".log"))
	check(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	check(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-ended
	})

	fail := func(what string) {
		t.Helper()
		text, _ := os.ReadFile(log.Name())
		t.Fatalf("%s %s. Its log ends:\n%s", name, what, text[max(0, len(text)-4096):])
	}
	for deadline := time.After(startTimeout); !ready(); {
		select {
		case <-ended:
			fail("ended before it was ready")
		case <-deadline:
			fail("did not get ready")
		case <-time.After(100 * time.Millisecond):
		}
	}
}
