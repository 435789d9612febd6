package pagination

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/codemode-lambda/codemode/shared/text"
)

// splitArray is gjson.Parse(array).Array(), but skips strings with IndexByte, which takes half the time on a
// page of records. Malformed JSON gives arbitrary items; the worker rejects that page.
func splitArray(array string) (items []gjson.Result) {
	depth, start := 0, 0
	endItem := func(end int) {
		if item := strings.TrimSpace(array[start:end]); item != "" {
			items = append(items, gjson.Parse(item))
		}
		start = end + 1
	}
	for i := 0; i < len(array); i++ {
		switch array[i] {
		case '"':
			end := text.SkipJSONString(array, i)
			if end < 0 {
				return items
			}
			i = end - 1
		case '[', '{':
			if depth == 0 {
				start = i + 1
			}
			depth++
		case ']', '}':
			depth--
			if depth == 0 {
				endItem(i)
				return items
			}
		case ',':
			if depth == 1 {
				endItem(i)
			}
		}
	}
	return items
}
