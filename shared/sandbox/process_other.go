//go:build !linux

package sandbox

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// memoryInterval is long, for each measurement starts a process.
const memoryInterval = 50 * time.Millisecond

func executable() (string, error) { return os.Executable() }

// residentBytes gives a process's memory, or 0 if it is gone. Without cgo, macOS tells that only to ps.
func residentBytes(pid int) int {
	out, _ := exec.Command("/bin/ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	kibibytes, _ := strconv.Atoi(strings.TrimSpace(string(out)))
	return kibibytes << 10
}

// enlargePipe does nothing: only Linux can resize a pipe.
func enlargePipe(*os.File) {}
