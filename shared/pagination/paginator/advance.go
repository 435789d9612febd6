package paginator

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// advance requests what follows the latest page, whose position was current.
func (p *Paginator) advance(current string) error {
	page := p.previous
	switch {
	case p.hasReachedMax():
		p.step.End -= p.itemCount - p.rule.MaxItems
		p.cancelReads()
	case page.Problem != "":
		return errors.New(page.Problem)
	case p.rule.Kind == SinglePage, len(page.Keys) == 0 && p.hasReachedTotal() && p.rule.Kind != LastID:
		p.cancelReads()
	case p.stalled > maxStalledPages:
		return fmt.Errorf("the API returned %d empty pages in a row, and still says that there is more", maxStalledPages)
	case p.isNumbered():
		return p.advanceNumber(current)
	case page.Continuation != NoMore:
		return p.advanceCursor(current)
	}
	return nil
}

func (p *Paginator) advanceCursor(current string) error {
	page := p.previous
	// A feed returns its position when it has nothing newer, and an inclusive id returns only its own item.
	isExhausted := page.Next == "" || page.Next == current && p.stalled > 0
	switch {
	case isExhausted && page.Continuation == HasMore:
		return errors.New("the response says that there is more, but has no new cursor, link or id")
	case isExhausted, p.rule.Kind == LastID && page.Continuation == Unstated && p.hasReachedTotal() && p.isShortPage():
		if p.rule.ProbeID != "" {
			p.send(pendingRequest{Position: p.rule.ProbeID, Purpose: Probe})
		}
	case p.cursors[page.Next]:
		return errors.New("the API returned the same cursor or link twice")
	default:
		p.cursors[page.Next] = true
		p.send(pendingRequest{Position: page.Next})
	}
	return nil
}

func (p *Paginator) advanceNumber(current string) error {
	page := p.previous
	next, err := strconv.Atoi(page.Next)
	if err != nil {
		next = p.position + p.countPositions(len(page.Keys))
	}
	switch {
	case p.isLastPage():
		p.cancelReads()
		if p.hasGaps && p.total == 0 && page.Continuation == Unstated && page.LastPosition == 0 {
			return errors.New("its pages have uneven lengths, so an empty page does not show that the list has ended")
		}
		return nil
	case next <= p.position:
		return fmt.Errorf("the response says that there is more, but %s does not advance past %d", p.rule.Parameter, p.position)
	case len(page.Keys) > 0 && p.stalled > 1:
		return fmt.Errorf("the API returned the same page again for another %s", p.rule.Parameter)
	}
	// The prefetched pages are kept only while each starts where the one before it ended.
	if i := slices.IndexFunc(p.pending, func(r pendingRequest) bool { return r.Purpose == Read }); i < 0 || p.pending[i].Position != strconv.Itoa(next) {
		p.hasGaps = p.hasGaps || i >= 0
		p.cancelReads()
		p.requestPages(current, next)
	}
	return nil
}

// isLastPage reports whether the latest page ends a numbered list. A total or a last position never does after a full page.
func (p *Paginator) isLastPage() bool {
	page := p.previous
	switch {
	case page.Continuation == HasMore:
		return false
	case len(page.Keys) == 0:
		return page.Continuation == NoMore || p.rule.Kind == Offset || p.position >= page.LastPosition
	case p.isBelowTotal():
		return false
	}
	return page.Continuation == NoMore || p.isShortPage() && (p.hasReachedTotal() || page.LastPosition > 0 && p.position >= page.LastPosition)
}

// countPositions returns how far a page of itemCount items advances the position.
func (p *Paginator) countPositions(itemCount int) int {
	if p.rule.Kind == PageNumber {
		return 1
	}
	return itemCount
}

// requestPages requests the page at next, and concurrently those that are expected after it. It also rechecks the
// latest page: an item that is deleted before its end moves an unread item on to it, and a total need not show that.
func (p *Paginator) requestPages(current string, next int) {
	stride, expectedCount := p.countPositions(p.maxPageSize), p.estimatePages(next)
	if expectedCount == 0 && p.canOverlap() {
		p.send(pendingRequest{Position: strconv.Itoa(next - 1), overlaps: true})
		return
	}
	for i := range min(max(expectedCount, 1), maxConcurrentPages) {
		p.send(pendingRequest{Position: strconv.Itoa(next + i*stride)})
	}
	if len(p.previous.Keys) == 0 {
		return
	}
	recheck := pendingRequest{Position: current, Purpose: Recheck, expected: p.previous.Keys}
	if expectedCount > 0 || p.hasReachedTotal() {
		p.send(recheck)
	} else {
		p.deferred = &recheck
	}
}

// canOverlap reports whether the next page can start at the latest page's last item, which shows a deletion without
// a Recheck. A restart does not try it again, since an API may round or refuse such an offset.
func (p *Paginator) canOverlap() bool {
	keys := p.previous.Keys
	return p.rule.Kind == Offset && !p.restarted && p.total == 0 && p.stalled == 0 && !p.hasGaps && !p.isShortPage() && len(keys) > 2 && keys[len(keys)-1].ID != 0
}

// estimatePages returns how many pages are expected from next on, or 0 if that is unknown. It only decides what is prefetched.
func (p *Paginator) estimatePages(next int) (pageCount int) {
	page, size := p.previous, p.maxPageSize
	if size == 0 {
		return 0
	}
	if page.LastPosition >= next {
		pageCount = (page.LastPosition-next)/p.countPositions(size) + 1
	} else if p.isBelowTotal() {
		remaining := p.total - p.itemCount
		pageCount = remaining/size + 1 // with the empty page that follows a full one
		if page.Continuation == HasMore {
			pageCount = (remaining + size - 1) / size
		}
	}
	if p.hasGaps && p.rule.Kind == Offset {
		pageCount = min(pageCount, maxUnevenPages)
	}
	if p.rule.MaxItems > 0 {
		return min(pageCount, (p.rule.MaxItems-p.itemCount+size-1)/size)
	}
	return pageCount
}
