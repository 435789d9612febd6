package pagination

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/pagination/paginator"
)

// formats are tried in order on the first response of a list without a declared rule. The one that applies sets the rule.
var formats = []func(*response) bool{(*response).detectLink, (*response).detectCursor, (*response).detectItemCursor,
	(*response).detectStatedEnd, (*response).detectNumber, (*response).detectLastID}

var (
	paginatorKinds = [...]paginator.Kind{contract.PagedByCursor: paginator.Cursor, contract.PagedByURL: paginator.Link,
		contract.PagedByID: paginator.LastID, contract.PagedByPage: paginator.PageNumber, contract.PagedByOffset: paginator.Offset}
	numberKinds = [...]contract.PagingKind{pageRole: contract.PagedByPage, offsetRole: contract.PagedByOffset}
)

// completeRule detects what the list's rule leaves open, and returns the paginator's view of it. If no format applies,
// problem says why one response may not be the whole list, or is "".
func (p *response) completeRule() (view *paginator.Rule, problem string) {
	if p.rule.Kind == contract.PagingUndeclared && !slices.ContainsFunc(formats, func(detect func(*response) bool) bool { return detect(p) }) {
		problem = p.explainIncomplete()
	}
	if p.rule.Kind == contract.PagedByURL {
		p.detectNumberedLink()
	}
	view = &paginator.Rule{Kind: paginatorKinds[p.rule.Kind], Parameter: "link", PageSize: p.pageSize(), MaxItems: p.options.MaxItems}
	p.rule.IsBare = findField(p.all, "").is(contract.TypeArray)
	view.MayBeCapped = p.rule.Kind != contract.NotPaged && p.rule.Total == "" && p.findNumber(searchTotalNames...) != nil
	if p.rule.Parameter != "" {
		in := p.list.resolveInput(p.rule.Parameter)
		in.role = cmp.Or(role(max(slices.Index(numberKinds[:], p.rule.Kind), 0)), cursorRole)
		view.Parameter, view.Position = in.String(), p.findFirstPosition(in)
	}
	view.SkipsItems = slices.ContainsFunc(p.list.inputs, p.skipsItems)
	if p.rule.Probe != "" && !view.SkipsItems {
		view.ProbeID = p.findProbeID()
	}
	encoded, _ := json.Marshal(p.rule) // it has only strings from valid UTF-8
	view.Encoded = string(encoded)
	return view, problem
}

// setRule always returns true, which is the result of the format that calls it.
func (p *response) setRule(kind contract.PagingKind, parameter, next string) bool {
	p.rule.Kind, p.rule.Parameter, p.rule.Next = kind, parameter, next
	return true
}

// skipsItems reports whether the caller has set in to a position after the list's first.
func (p *response) skipsItems(in input) bool {
	position := p.options.get(&in)
	if in.role.isNumber() {
		return parseCount(position, 0) > max(in.initial, 0) && (position != "1" || in.role == offsetRole || in.initial == 0)
	}
	return in.role.isPosition() && !words{"", "0", "*"}.has(position)
}

// findFirstPosition returns the number or offset of this response. An unnumbered page is page 0 unless known to be
// page 1: the paginator then requests page 1, and sees whether that is the same page.
func (p *response) findFirstPosition(in *input) int {
	position := max(in.initial, 0)
	switch next := p.readPosition(p.findNextField()); {
	case in.role != pageRole:
	case next != "" && p.total.count() == len(p.items): // without a page number, Gitea may return the whole list, and a link to page 2 of it
		position = 0
	case next == "2", position > 1:
		position = 1
	}
	return parseCount(p.get(in), position)
}

// pageSize returns the size that the caller requested, or else the contract's default, or 0.
func (p *response) pageSize() int {
	sizes := filter(p.list.inputs, func(in input) bool { return in.role == sizeRole })
	if in := findFirst(sizes, func(in input) bool { return p.has(&in) }); in != nil {
		return parseCount(p.get(in), 0)
	} else if len(sizes) == 1 {
		return sizes[0].defaultSize
	}
	return 0
}

// nextFields returns those of the response, and then the declared ones, which are empty.
func (p *response) nextFields() []nextField {
	// Beside next_cursor, a field named cursor is this page's own.
	return prefer(slices.Concat(p.next, p.list.readMetadata(p.list.declared, p.list.ItemsPath()).next), func(n nextField) bool { return !n.isEcho })
}

func (p *response) detectLink() bool {
	next := findFirst(p.next, func(n nextField) bool { return !n.isEmpty() && n.isLink() })
	return next != nil && p.setRule(contract.PagedByURL, "", next.String())
}

// detectNumberedLink makes the rule a numbered one if the next link differs from this request only by a page number or an offset.
func (p *response) detectNumberedLink() {
	target, problem := p.resolveNextLink(p.findNextField().text())
	pairs, lastPairs, ownPairs := parseLinkQuery(target), parseLinkQuery(p.lastLink.text()), p.queryValues()
	// Any other parameter may be a cursor, unless the caller or the link to the last page has the same value.
	names := filter(slices.Collect(maps.Keys(pairs)), func(name string) bool {
		role := lookupRole(normalize(name))
		return role.isPosition() || role != sizeRole && !slices.Equal(pairs[name], lastPairs[name]) && !slices.Equal(pairs[name], ownPairs[name])
	})
	if problem != "" || len(names) != 1 {
		return
	}
	if role := lookupRole(normalize(names[0])); p.isNextNumber(role, ownPairs.Get(names[0]), pairs.Get(names[0])) {
		p.rule.Kind, p.rule.Parameter, p.rule.Template = numberKinds[role], names[0], target
	}
}

// isNextNumber reports whether nextText is the page number or offset that follows this response. Any other is opaque.
func (p *response) isNextNumber(role role, currentText, nextText string) bool {
	current, next := parseCount(currentText, 0), parseCount(nextText, -1)
	return role == pageRole && (next == current+1 || current == 0 && next == 2) || role == offsetRole && next >= current+max(len(p.items), 1)
}

func (p *response) detectCursor() bool {
	next := findFirst(p.nextFields(), func(n nextField) bool { return n.input != nil && n.holdsPosition(n.input.key()) })
	if next != nil && p.isNextNumber(next.input.role, p.get(next.input), next.text()) {
		return p.setRule(numberKinds[next.input.role], next.input.String(), next.String())
	}
	return next != nil && p.setRule(contract.PagedByCursor, next.input.String(), next.String())
}

// detectItemCursor applies where each item has a cursor, and the page has none.
func (p *response) detectItemCursor() bool {
	in := p.list.findInput(cursorRole, afterRole)
	if in == nil || len(p.nextFields()) > 0 || len(p.items) == 0 {
		return false
	}
	name := findFirst([]string{"cursor", in.key()}, func(name string) bool { return findMember(p.items[len(p.items)-1], name).Exists() })
	return name != nil && p.setRule(contract.PagedByID, in.String(), *name)
}

// detectStatedEnd recognizes a response that says that it is the last: by a flag, or by an empty or omitted next field.
func (p *response) detectStatedEnd() bool {
	count := len(p.items)
	if p.findStatedMore() != nil || p.assumesPageZero && count == 0 {
		return false
	}
	// A page number can confirm the end, where a full page has no link.
	canConfirm := count > 0 && count == p.pageSize() && len(p.next) == 0 && p.list.findInput(pageRole, offsetRole) != nil
	return p.continuation() == paginator.NoMore || p.omitsNext() && !canConfirm && p.findUnexplainedCursor() == nil
}

// findStatedMore returns the field that says that the first response is not the whole list, or nil.
func (p *response) findStatedMore() *field {
	switch {
	case p.continuation() == paginator.HasMore:
		return cmp.Or(p.more, p.done)
	case p.total.count() > len(p.items):
		return p.total
	case p.pageCount.count() > 1:
		return p.pageCount
	}
	return nil
}

// omitsNext reports whether the response would have a link or a cursor if a page followed.
func (p *response) omitsNext() bool {
	return p.list.declaresLinkHeader() || slices.ContainsFunc(p.nextFields(), nextField.isUsable) || slices.ContainsFunc(p.fields, func(f field) bool {
		return strings.Contains(f.parent, "link") && words{"prev", "previous", "first", "last"}.has(f.word)
	})
}

// detectNumber prefers the parameter that the caller set, then one that the response echoes, then an offset.
// Meilisearch's search takes both, and a page number changes its page size.
func (p *response) detectNumber() bool {
	inputs := prefer(filter(p.list.inputs, func(in input) bool { return in.role.isNumber() }), func(in input) bool { return p.has(&in) })
	inputs = prefer(inputs, func(in input) bool {
		return slices.ContainsFunc(p.fields, func(f field) bool { return f.word == in.word })
	})
	inputs = prefer(inputs, func(in input) bool { return in.role == offsetRole })
	return len(inputs) > 0 && p.setRule(numberKinds[inputs[0].role], inputs[0].String(), "")
}

// detectLastID picks the parameter that continues in the direction in which the page's ids run.
func (p *response) detectLastID() bool {
	compare := func(a, b gjson.Result) int {
		idA, idB := p.findID(a), p.findID(b)
		return cmp.Or(len(idA)-len(idB), strings.Compare(idA, idB))
	}
	in, opposite := p.list.findInput(afterIDRole), p.list.findInput(belowIDRole)
	if opposite != nil && slices.IsSortedFunc(p.items, func(a, b gjson.Result) int { return compare(b, a) }) {
		in, opposite = opposite, p.list.findInput(aboveIDRole, afterIDRole)
	} else if slices.IsSortedFunc(p.items, compare) {
		in = p.list.findInput(afterIDRole, aboveIDRole)
	}
	// A page of one item does not show the direction.
	if in == nil || len(p.items) == 0 || p.pageSize() == 1 && p.continuation() != paginator.HasMore {
		return false
	}
	p.rule.Probe = cmp.Or(opposite, in).String()
	return p.setRule(contract.PagedByID, in.String(), "")
}

// findProbeID returns the position at which rule.Probe returns the items before this page, or "". There are some
// where a chat API's first page is the newest, in ascending order.
func (p *response) findProbeID() string {
	if firstID := p.findID(p.items[0]); p.rule.Probe != p.rule.Parameter {
		return firstID
	} else if parseCount(strings.Trim(firstID, `"`), 0) > 0 {
		return "0"
	}
	return ""
}

// findUnexplainedCursor returns a field that looks like a cursor and is not empty, or nil.
func (p *response) findUnexplainedCursor() *field {
	hasNext := slices.ContainsFunc(p.nextFields(), func(n nextField) bool { return !n.isEcho }) // so any other cursor is this page's own
	return findFirst(p.fields, func(f field) bool {
		isCursor := strings.HasPrefix(f.word, "next") || !hasNext && (cursorParts.occurIn(f.word) || f.path[0] != headerRoot && strings.HasSuffix(f.word, "token"))
		return isCursor && !f.isEmpty() && !f.is(contract.TypeObject) && !words{"at", "date", "time", "synctoken"}.end(f.word) && !words{"prev", "start"}.occurIn(f.word)
	})
}

// explainIncomplete says why a response for which no rule was detected may not be the whole list, or returns "".
func (p *response) explainIncomplete() string {
	count, inputs := len(p.items), p.list.joinInputs()
	evidence := cmp.Or(p.findStatedMore(), p.findUnexplainedCursor(), findFirst(p.fields, func(f field) bool {
		return p.total == nil && countParts.occurIn(f.word) && f.path[0] != headerRoot && f.count() > count
	}))
	// A field named count, or a total that equals the page size, may count only this page.
	matchesTotal := p.total.count() == count && p.total.word != "count" && count != p.pageSize() && p.list.findInput(unknownRole) == nil
	problem := fmt.Sprintf("it takes %s, and nothing in the response of %d items shows how to continue or that the list has ended", inputs, count)
	if evidence != nil {
		problem = fmt.Sprintf("the response has %s: %.40s beside %d items, but no known parameter selects the next page", evidence, evidence.raw, count)
	} else if count == 0 || inputs == "" || matchesTotal {
		return ""
	}
	in := cmp.Or(p.list.findInput(unknownRole, cursorRole, afterRole), &input{in: inQuery, path: []string{"NAME"}})
	return fmt.Sprintf("%s. Describe the paging, as in request.all({path, paging: {parameter: '%s', offset: true}}), or with page: 1, cursor: 'FIELD', "+
		"id: 'FIELD' or url: 'FIELD' in place of offset. If one response is the whole list, pass paging: false", problem, strings.TrimPrefix(in.String(), inQuery+"."))
}
