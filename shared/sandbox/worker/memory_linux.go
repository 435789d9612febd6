package worker

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// limitAddressSpace makes one huge allocation fail at once, instead of filling memory until the
// sandbox next looks. It is only a second line of defence, so a refusal is ignored.
func limitAddressSpace(limit int) {
	statm, _ := os.ReadFile("/proc/self/statm")
	var pages int
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return
	}
	// Go reserves far more than it uses from the start, and more than it uses as the heap grows.
	maxBytes := uint64(pages*os.Getpagesize() + limit + limit/2 + 256<<20)
	_ = unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: maxBytes, Max: maxBytes})
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
}
