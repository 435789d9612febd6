package paginator

import (
	"fmt"
	"slices"
)

// itemSet holds the keys of the items that have been returned.
type itemSet struct {
	ids, contents map[uint64]int // the ordinal, from 1, of the latest page that had each hash
	pageCount     int
	itemCount     int
	maxPageSize   int
	// hasSharedIDs is set once different items of one page have had the same id, which then identifies neither.
	hasSharedIDs bool
	// hasGaps is set once new items have followed a short page, as where an API filters rows after it applies the limit.
	hasGaps bool
}

// addPage records a page's items. It returns how many of them, at its start, repeat the end of the previous page,
// as after an inclusive cursor. Any other repeat may have displaced an item, and is an error.
func (s *itemSet) addPage(keys, previous []Key) (overlap int, err error) {
	if s.pageCount == 0 {
		s.ids, s.contents = make(map[uint64]int, len(keys)), make(map[uint64]int, len(keys))
	}
	s.pageCount++
	overlap = countOverlap(keys, previous)
	for _, key := range keys[overlap:] {
		if err := s.addItem(key); err != nil {
			return 0, err
		}
	}
	s.maxPageSize = max(s.maxPageSize, len(keys))
	s.hasGaps = s.hasGaps || s.pageCount > 1 && overlap < len(keys) && len(previous) < s.maxPageSize && s.itemCount > len(keys)-overlap
	return overlap, nil
}

func (s *itemSet) addItem(key Key) error {
	idPage, contentPage := s.ids[key.ID], s.contents[key.Content]
	switch {
	case key.ID == 0 && contentPage > 0 && contentPage < s.pageCount:
		return fmt.Errorf("two pages have an equal item, and it has no id; request a field that tells items apart, unless %w", errChanged)
	case key.ID == 0:
	case contentPage > 0, idPage > 0 && idPage < s.pageCount && !s.hasSharedIDs:
		return fmt.Errorf("it returned an id twice: %w", errChanged)
	case idPage == s.pageCount:
		s.hasSharedIDs = true
	}
	s.ids[key.ID], s.contents[key.Content] = s.pageCount, s.pageCount
	s.itemCount++
	return nil
}

// countOverlap is 0 for items without ids, since equal ones may be distinct rows, and for a whole page that is repeated.
func countOverlap(keys, previous []Key) int {
	if len(keys) == 0 || keys[0].ID == 0 {
		return 0
	}
	start := slices.Index(previous, keys[0])
	overlap := len(previous) - start
	if start < 0 || start == 0 && len(keys) == overlap && overlap > 1 || overlap > len(keys) || !slices.Equal(previous[start:], keys[:overlap]) {
		return 0
	}
	return overlap
}

// isSamePage compares two readings of a page. Of items without ids it compares only the last, since an update changes their keys.
func isSamePage(keys, expected []Key) bool {
	start := 0
	if expected[0].ID == 0 {
		start = len(expected) - 1
	}
	return len(keys) == len(expected) && slices.EqualFunc(keys[start:], expected[start:], Key.isSameItem)
}
