package text

import (
	"regexp"
	"sync"
)

// LazyRegexp returns a function that compiles pattern on its first call. Package initialization runs in the function
// and again in each worker, so it must not compile what few requests use.
func LazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
