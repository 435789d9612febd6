// Package paginator follows one paging rule, and returns each item of a list once or fails.
//
// It is a state machine without I/O, which sees only summaries of responses, in the list's order. It runs in the
// worker, so a replay of the journalled replies restores its state.
package paginator

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/codemode-lambda/codemode/shared/text"
)

const (
	maxConcurrentPages = 32
	// maxUnevenPages bounds the pages that are prefetched where a short one would make their offsets wrong.
	maxUnevenPages = 4
	// maxStalledPages bounds consecutive pages without a new item.
	maxStalledPages = 50
	// minPageSizeCap is the smallest cap that an API is assumed to apply silently to a requested page size.
	minPageSizeCap = 10
	// resultCapUnit divides the number of results at which search engines stop.
	resultCapUnit = 100
)

// errChanged is wrapped by the errors that a concurrent change can cause. The first of them restarts the list.
var errChanged = errors.New("the list changed while it was read, or its order is not stable")

// FormatError returns request.all's message for a list that cannot be read completely.
func FormatError(method, path string, cause error) string {
	return fmt.Sprintf("request.all cannot get the whole list from %s %s: %s", method, text.Truncate(path, 200), text.Truncate(cause.Error(), 900))
}

// Paginator reads one list.
type Paginator struct {
	attempt
	requestCount int
	restarted    bool
	step         Step // under construction
}

// attempt is the state that a restart discards.
type attempt struct {
	itemSet
	rule     Rule
	pending  []pendingRequest
	deferred *pendingRequest // a Recheck to send after the next page has arrived
	previous Page
	position int // of previous, under PageNumber and Offset
	total    int
	// replacedCount is the length of a first response that page 1 has replaced.
	replacedCount int
	cursors       map[string]bool
	linkOnly      bool
	stalled       int // consecutive pages without a new item
}

type pendingRequest struct {
	Request
	index    int
	expected []Key // for a Recheck
	overlaps bool  // a Read that starts at the last item of the page before, and so needs no Recheck
}

// New returns a Paginator that awaits the response to the zero Request, whose index is 0.
func New() *Paginator {
	p := &Paginator{}
	p.send(pendingRequest{})
	return p
}

// AcceptPage takes the awaited response. An error says why the list cannot be read completely.
func (p *Paginator) AcceptPage(page Page) (Step, error) {
	request := p.pending[0]
	p.pending, p.step = p.pending[1:], Step{}
	var err error
	if request.Purpose == Read {
		err = p.readPage(request, page)
	} else {
		err = p.verifyPage(request, page)
	}
	if err == nil && len(p.pending) == 0 {
		err = p.checkComplete()
	}
	return p.finishStep(err)
}

func (p *Paginator) finishStep(err error) (Step, error) {
	if errors.Is(err, errChanged) && !p.restarted {
		p.attempt, p.restarted, p.step, err = attempt{}, true, Step{Reset: true}, nil
		p.send(pendingRequest{})
	}
	p.step.Await = Done
	if len(p.pending) > 0 {
		p.step.Await = p.pending[0].index
	}
	return p.step, err
}

// ErrPageFailed is AcceptStatus's error if the request's own error is to be thrown.
var ErrPageFailed = errors.New("the request for a page failed")

// AcceptStatus takes the API's error status in place of the awaited response.
func (p *Paginator) AcceptStatus(status int) (Step, error) {
	request := p.pending[0]
	switch {
	case !IsOutOfRange(status):
	case request.overlaps: // the API may accept only multiples of its page size
		return p.finishStep(errChanged)
	case request.Purpose == Probe, request.Purpose == Read && p.mayHaveEnded(p.position):
		return p.AcceptPage(Page{Continuation: NoMore})
	case p.rule.Kind == Link && status == http.StatusBadRequest && p.pageCount == 1 && !p.linkOnly:
		p.pending, p.step, p.linkOnly = nil, Step{}, true
		p.send(pendingRequest{Position: request.Position})
		return p.finishStep(nil)
	}
	return Step{}, ErrPageFailed
}

// IsOutOfRange reports whether status is one with which APIs answer a request for a page that does not exist.
func IsOutOfRange(status int) bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable, http.StatusUnprocessableEntity}, status)
}

func (p *Paginator) send(request pendingRequest) {
	request.Rule, request.LinkOnly, request.index = p.rule.Encoded, p.linkOnly, p.requestCount
	p.requestCount++
	p.pending, p.step.Requests = append(p.pending, request), append(p.step.Requests, request.Request)
}

func (p *Paginator) cancelReads() {
	p.pending = slices.DeleteFunc(p.pending, func(r pendingRequest) bool { return r.Purpose == Read })
}

func (p *Paginator) readPage(request pendingRequest, page Page) error {
	p.position, _ = strconv.Atoi(request.Position)
	if page.Rule != nil {
		p.rule, p.position, p.cursors = *page.Rule, page.Rule.Position, map[string]bool{}
	}
	if p.restartsNumbering(page) {
		p.replacedCount = p.itemCount
		p.itemSet, p.previous, p.deferred, p.step.Reset = itemSet{}, Page{}, nil, true
	}
	if p.repeatsLastPage(page) {
		page = Page{Continuation: NoMore}
	}
	if err := p.checkTotal(page); err != nil {
		return err
	}
	followsShortPage := p.isShortPage() && p.previous.Continuation != HasMore
	overlap, err := p.addPage(page.Keys, p.previous.Keys)
	switch {
	case request.overlaps && overlap == 0:
		return errChanged
	case err != nil && slices.EqualFunc(page.Keys, p.previous.Keys, Key.isSameItem):
		return fmt.Errorf("the API returned the same page again for another %s", p.rule.Parameter)
	case err != nil:
		return err
	}
	p.step.Start, p.step.End, p.previous = overlap, len(page.Keys), page
	p.stalled++
	if overlap < len(page.Keys) {
		p.stalled = 0
	}
	if p.deferred != nil && (p.stalled == 0 || !followsShortPage) {
		p.send(*p.deferred)
	}
	p.deferred = nil
	return p.advance(request.Position)
}

// restartsNumbering reports whether page 1 is the first page again, so that pages count from 1.
// It replaces the first response, which may have had another size.
func (p *Paginator) restartsNumbering(page Page) bool {
	length := min(len(page.Keys), len(p.previous.Keys))
	return p.rule.Kind == PageNumber && p.position == 1 && length > 0 && slices.EqualFunc(page.Keys[:length], p.previous.Keys[:length], Key.isSameItem)
}

// repeatsLastPage reports whether the API has answered a position past the end with the last page.
func (p *Paginator) repeatsLastPage(page Page) bool {
	return p.mayHaveEnded(p.position-1) && page.Continuation != HasMore && len(page.Keys) > 0 && slices.EqualFunc(page.Keys, p.previous.Keys, Key.isSameItem)
}

// checkTotal records the first total that a page states, and compares later ones with it.
func (p *Paginator) checkTotal(page Page) error {
	switch {
	case page.Total < len(page.Keys), page.Total == len(page.Keys) && p.total > 0: // it counts this page at most
	case p.total == 0:
		p.total = page.Total
	case page.Total != p.total && page.Total != p.total-p.itemCount: // some APIs count the remaining items
		return fmt.Errorf("its total went from %d to %d: %w", p.total, page.Total, errChanged)
	}
	return nil
}

func (p *Paginator) verifyPage(request pendingRequest, page Page) error {
	if request.Purpose == Recheck && !isSamePage(page.Keys, request.expected) {
		return fmt.Errorf("a page had other items when it was requested again: %w", errChanged)
	}
	if request.Purpose == Probe && slices.ContainsFunc(page.Keys, func(key Key) bool { return p.ids[key.ID] == 0 }) {
		return fmt.Errorf("it has items before its first page, which %s does not reach, or %w", p.rule.Parameter, errChanged)
	}
	return nil
}

func (p *Paginator) checkComplete() error {
	switch {
	case p.hasReachedMax():
	case p.itemCount < p.replacedCount:
		return fmt.Errorf("its pages have fewer items than its first response had: %w", errChanged)
	case p.isBelowTotal():
		return fmt.Errorf("its total is %d, but the pages ended after %d items; narrow the query, or pass max", p.total, p.itemCount)
	case p.rule.MayBeCapped && p.itemCount > 0 && (p.itemCount%resultCapUnit == 0 || p.rule.Kind == Offset && (p.rule.Position+p.itemCount)%resultCapUnit == 0):
		return fmt.Errorf("the search ended after %d items, which may be its cap; narrow the query, pass max, or if it has no cap describe the paging with total: false", p.itemCount)
	}
	return nil
}

func (p *Paginator) isNumbered() bool { return p.rule.Kind == PageNumber || p.rule.Kind == Offset }

func (p *Paginator) hasReachedMax() bool {
	return p.rule.MaxItems > 0 && p.itemCount >= p.rule.MaxItems
}

func (p *Paginator) hasReachedTotal() bool { return p.total > 0 && p.itemCount == p.total }

func (p *Paginator) isBelowTotal() bool { return !p.rule.SkipsItems && p.itemCount < p.total }

// isShortPage reports whether the latest page is known to have fewer items than a page can have.
func (p *Paginator) isShortPage() bool {
	return !p.hasGaps && len(p.previous.Keys) < max(p.maxPageSize, min(p.rule.PageSize, minPageSizeCap))
}

// mayHaveEnded reports whether the latest page, at position, is likely to be the last, so that the next only confirms it.
func (p *Paginator) mayHaveEnded(position int) bool {
	isLastPosition := p.previous.LastPosition > 0 && position >= p.previous.LastPosition
	return p.isNumbered() && p.previous.Continuation != HasMore && (p.isShortPage() || p.hasReachedTotal() || isLastPosition)
}
