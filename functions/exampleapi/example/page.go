package example

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strconv"
	"strings"
)

const maxPageSize = 100

type page[T any] struct {
	Data       []T     `json:"data"`
	HasMore    bool    `json:"has_more"`
	NextCursor *string `json:"next_cursor"`
}

// A pageRequest is a place in one list. Which list is read never depends on the cursor, so no cursor leads into
// another workspace. It carries the list's digest only so that one from elsewhere gets an error and not a wrong page.
type pageRequest struct {
	list  string
	after string
	limit int
}

func parsePageRequest(query url.Values, list string) (pageRequest, error) {
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "20"))
	if err != nil || limit < 1 || limit > maxPageSize {
		return pageRequest{}, invalid("limit must be an integer from 1 to %d", maxPageSize)
	}
	request := pageRequest{list: digest(list), limit: limit}
	if cursor := query.Get("cursor"); cursor != "" {
		decoded, err := base64.RawURLEncoding.DecodeString(cursor)
		after, ours := strings.CutPrefix(string(decoded), request.list)
		if err != nil || !ours || checkText("cursor", after) != nil {
			return pageRequest{}, invalid("cursor must be a next_cursor that this list gave")
		}
		request.after = after
	}
	return request, nil
}

// cutPage makes a page from the records that follow the cursor. One more than the limit shows that there are more.
func cutPage[T any](request pageRequest, records []T, position func(T) string) page[T] {
	if len(records) <= request.limit {
		return page[T]{Data: append([]T{}, records...)}
	}
	records = records[:request.limit]
	cursor := base64.RawURLEncoding.EncodeToString([]byte(request.list + position(records[len(records)-1])))
	return page[T]{Data: records, HasMore: true, NextCursor: &cursor}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
