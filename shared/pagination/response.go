package pagination

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/pagination/paginator"
)

// Summary is what request.all needs from a response.
type Summary struct {
	paginator.Page
	ItemsPath []string
	Links     []string // the API's URLs that later pages may request
}

// response is a page that is being read.
type response struct {
	*PageRequest
	metadata
	rule  *rule   // the list's
	all   []field // of the headers and the body
	items []gjson.Result
}

// ReadPage summarizes the response to r. body is JSON, or nil. An error says why the response is no page of a list.
func (r *PageRequest) ReadPage(header http.Header, body []byte) (s Summary, err error) {
	fields := scanBody(body)
	p := &response{PageRequest: r, rule: &r.list.rule, all: append(readHeaders(header), fields...)}
	array, err := p.findItems(fields)
	if err != nil {
		return s, err
	}
	p.items, p.rule.Items, s.ItemsPath = splitArray(array.raw), cmp.Or(p.rule.Items, array.String()), array.path
	p.metadata = r.list.readMetadata(p.all, array.path)
	if r.request.Rule == "" {
		s.Rule, s.Problem = p.completeRule()
	}
	for _, item := range p.items {
		// The hash is equal in every process, as a resumed run needs.
		key := paginator.Key{Content: xxhash.Sum64String(item.Raw)}
		if id := p.findID(item); id != "" && p.rule.Kind != contract.NotPaged {
			key.ID = xxhash.Sum64String(id)
		}
		s.Keys = append(s.Keys, key)
	}
	if p.rule.Kind != contract.NotPaged && s.Problem == "" {
		p.readNext(&s)
	}
	return s, nil
}

// findItems looks for the array where the rule has it, else where the contract has it, else by its name.
// It returns the zero field for a page that omits its empty array.
func (p *response) findItems(fields []field) (field, error) {
	arrays, declared := p.list.findArrays(fields), p.list.findArrays(p.list.declared)
	if f := findField(fields, joinNames(declared)); len(declared) == 1 && f != nil && f.is(contract.TypeArray) {
		arrays = []field{*f}
	}
	failure := findFirst(fields, func(f field) bool { return p.reportsError(f) && f.String() != joinNames(arrays) })
	switch {
	case failure != nil:
		return field{}, fmt.Errorf("the response reports an error or missing items in %s: %.200s", failure, failure.raw)
	case len(arrays) == 1:
		return arrays[0], nil
	case len(arrays) > 1:
		return field{}, fmt.Errorf("the response has several lists (%s); name one as items in the paging option", joinNames(arrays))
	// Google's APIs omit an empty array. Such a response must have nothing unexpected in its place.
	case fields[0].is(contract.TypeNull), (len(declared) == 1 || p.rule.Items != "") && fields[0].is(contract.TypeObject) && !slices.ContainsFunc(fields, p.isUnexpected):
		return field{}, nil
	}
	return field{}, errors.New("the response has no list" + strings.TrimSuffix(" at "+p.rule.Items, " at "))
}

// isUnexpected reports whether a field of a response without the list may hold the items, or an error.
func (p *response) isUnexpected(f field) bool {
	isExpected := p.list.classifyNext(f) != nil || findField(p.list.declared, f.String()) != nil && !words{"message", "detail"}.has(f.word) ||
		isMetadata(f.word) || totalNames.has(f.word) || f.is(contract.TypeBoolean) || f.word == "kind" || f.String() == p.rule.Next
	return !f.isEmpty() && (len(f.path) == 1 && !isExpected || f.is(contract.TypeArray) && !auxiliaryNames.has(f.word) && !isMetadata(f.parent))
}

// reportsError reports whether a field marks a response with a successful status as failed or partial.
func (p *response) reportsError(f field) bool {
	switch {
	case len(f.path) > 2, len(f.path) == 2 && !isMetadata(f.parent):
		return false
	case words{"status", "code", "statuscode"}.has(f.word):
		isEcho := slices.ContainsFunc(p.list.inputs, func(in input) bool { return in.word == f.word && p.options.has(&in) })
		return !isEcho && (words{"error", "fail", "failure"}.has(strings.ToLower(f.text())) || f.count() >= http.StatusBadRequest && f.count() < 600)
	}
	return words{"ok", "success"}.has(f.word) && f.raw == "false" || errorNames.has(f.word) && !f.isEmpty()
}

// findID returns the JSON of an item's id, or "".
func (p *response) findID(item gjson.Result) string {
	id := findMember(item, idNames...)
	if p.rule.Kind == contract.PagedByID && p.rule.Next != "" {
		if id = findMember(item, p.rule.Next); !id.Exists() {
			id = item.Get(strings.ReplaceAll(gjson.Escape(p.rule.Next), `\.`, "."))
		}
	}
	if id.Type == gjson.Null || id.Raw == `""` {
		return ""
	}
	return id.Raw
}

// readNext sets what the response states about the rest of the list.
func (p *response) readNext(s *Summary) {
	next := p.findNextField()
	s.Total, s.Continuation = max(p.total.count(), 0), p.continuation()
	switch kind := p.rule.Kind; {
	case p.assumesPageZero && len(p.items) == 0:
		s.Continuation, s.Next = paginator.HasMore, "1"
	case kind == contract.PagedByPage, kind == contract.PagedByOffset:
		p.readNextNumber(s, next)
	case kind == contract.PagedByID && len(p.items) > 0:
		if s.Next = p.findID(p.items[len(p.items)-1]); s.Next == "" {
			s.Problem = fmt.Sprintf("it takes %s, but its last item has no id", p.rule.Parameter)
		}
	case next != nil && kind == contract.PagedByURL:
		s.Next, s.Problem = p.resolveNextLink(next.text())
		s.Links = []string{s.Next}
	case next != nil && kind == contract.PagedByCursor:
		s.Next = next.raw
	case s.Rule != nil && s.Continuation != paginator.NoMore && p.namesWrongField():
		s.Problem = fmt.Sprintf("the paging rule names %s, but the response has %s", p.rule.Next, p.findUnexplainedCursor())
	}
}

// namesWrongField reports whether the rule's field is missing beside another cursor, which would end the list after one page.
func (p *response) namesWrongField() bool {
	return p.rule.Next != "" && findField(p.all, p.rule.Next) == nil && p.findUnexplainedCursor() != nil
}

// findNextField returns the field that the rule names, or nil if it is missing or means "none".
func (p *response) findNextField() *field {
	f := findField(p.all, p.rule.Next)
	if p.rule.Next == "link" && p.rule.Kind != contract.PagedByCursor {
		f = findField(p.all, "header.link.next")
	}
	if p.rule.Next == "" || f == nil || !f.holdsPosition(p.rule.Parameter) || strings.HasPrefix(f.word, "loadmore") && len(p.items) == 0 { // Discourse always offers to load more
		return nil
	}
	return f
}

// readPosition returns the page number or offset that a field holds, itself or in a link.
func (p *response) readPosition(f *field) string {
	return cmp.Or(parseLinkQuery(f.text()).Get(p.list.resolveInput(p.rule.Parameter).key()), f.text())
}

func (p *response) resolveNextLink(link string) (target, problem string) {
	target, isInside := p.api.resolvePageLink(p.Call, link)
	if !isInside {
		return "", fmt.Sprintf("its next page is outside the API, at %.200s", link)
	}
	linked, own := parseLinkQuery(target), p.options.queryValues()
	for _, name := range slices.Sorted(maps.Keys(linked)) {
		// A link may rewrite a single value, but not empty it or keep only some of several.
		values, joined := own[name], strings.Join(linked[name], ",")
		for _, item := range p.options.Query.Get(name).Items() {
			values = append(values, item.Text())
		}
		if lost := findFirst(values, func(v string) bool { return (len(values) > 1 || joined == "") && !strings.Contains(joined, v) }); lost != nil {
			return "", fmt.Sprintf("its link to the next page omits %q from query.%s; describe the paging with the paging option", *lost, name)
		}
	}
	return target, ""
}

func (p *response) readNextNumber(s *Summary, next *field) {
	s.Next, s.LastPosition, s.Links = p.readPosition(next), parseCount(p.readPosition(p.lastLink), 0), filter([]string{p.rule.Template}, func(link string) bool { return link != "" })
	switch {
	case p.rule.Kind != contract.PagedByPage:
	case p.pageCount.count() > 0 && (p.pageCount.word != "pagecount" || p.pageCount.count() != len(p.items)): // some APIs' pageCount counts the page's items
		s.LastPosition = p.pageCount.count()
	case parseCount(p.request.Position, 0) <= 1 && len(p.next) == 0 && p.omitsNext(): // a first page without the promised link is likely to be the last
		s.LastPosition = max(s.LastPosition, 1)
	}
	if p.rule.Next != "" && next != nil {
		s.Continuation = cmp.Or(s.Continuation, paginator.HasMore)
	} else if p.rule.Next != "" {
		s.Continuation = cmp.Or(s.Continuation, paginator.NoMore)
	}
}
