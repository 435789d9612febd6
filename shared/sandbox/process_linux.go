package sandbox

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const memoryInterval = 10 * time.Millisecond

// executable names this binary in a way that holds even after its file is replaced.
func executable() (string, error) { return "/proc/self/exe", nil }

// residentBytes gives a process's memory, or 0 if it is gone.
func residentBytes(pid int) int {
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var mapped, resident int
	_, _ = fmt.Sscan(string(statm), &mapped, &resident)
	return resident * os.Getpagesize()
}

// enlargePipe lets a large response cross a pipe in one write. If it is refused, the pipe is only slower.
func enlargePipe(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, 1<<20) }
