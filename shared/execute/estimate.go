package execute

import (
	"strings"
)

// manyRequests is the guess for a program that repeats its requests an unknown number of times.
const manyRequests = 50

// estimateRequests guesses from a program's text how many requests it makes, so that the write that counts the run can lease them.
// A wrong guess costs one more write to the table, and nothing else.
func estimateRequests(code string) int {
	last := strings.LastIndex(code, "request")
	if last < 0 {
		return 0
	}
	if strings.Contains(code, "request.all") {
		return manyRequests
	}
	for _, repeat := range []string{"for (", "for(", "while", "do {", "Promise.all", "async "} {
		if strings.Contains(code[:last], repeat) {
			return manyRequests
		}
	}
	return min(strings.Count(code, "request"), manyRequests)
}

// namesWriteMethod guesses whether a program will write, from a quoted method in its text other than readMethod.
// A wrong guess costs two writes to the table, and nothing else.
func namesWriteMethod(code, readMethod string) bool {
	for _, method := range []string{"POST", "PUT", "PATCH", "DELETE"} {
		if method != readMethod && (strings.Contains(code, "'"+method+"'") || strings.Contains(code, `"`+method+`"`)) {
			return true
		}
	}
	return false
}

// startsWithWrite guesses whether a program's first request is a write, from the text before its second. A POST does
// not count, since many APIs read with it.
func startsWithWrite(code string) bool {
	_, rest, _ := strings.Cut(code, "request(")
	firstRequest, _, _ := strings.Cut(rest, "request(")
	return namesWriteMethod(firstRequest, "POST")
}
