package text

import "strings"

// SkipJSONString returns the offset after the JSON string that opens at offset, or -1 if it is not closed.
// It validates nothing, and so is several times as fast as a decoder.
func SkipJSONString(json string, offset int) int {
	for {
		length := strings.IndexByte(json[offset+1:], '"')
		if length < 0 {
			return -1
		}
		offset += 1 + length
		backslashCount := 0
		for json[offset-1-backslashCount] == '\\' {
			backslashCount++
		}
		if backslashCount%2 == 0 {
			return offset + 1
		}
	}
}
