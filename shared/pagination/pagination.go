// Package pagination reads a list in pages, for request.all. Signatures and check describe lists through it too.
//
// This package is stateless. It detects a rule from the contract and the first response, builds the request for a
// position, and summarizes each response. Its subpackage paginator follows the rule, and decides when the list is complete.
package pagination

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/pagination/paginator"
	"github.com/codemode-lambda/codemode/shared/value"
)

// rule is x-codemode-paging, declared or detected. Under numbered pages, Next may name a field with the next position.
type rule struct {
	contract.Paging
	Template string // for numbered pages, the API's link in which Parameter is replaced
	IsBare   bool   // the first response was the array, so an array inside a later one is not the list
	Probe    string // the parameter that takes the position of a paginator.Probe request
}

// Options are those of request.all.
type Options struct {
	Call
	Paging   contract.Paging // overrides the contract's
	MaxItems int
}

// PageRequest is the request for one page.
type PageRequest struct {
	Call
	Link string // the API's own URL from which Call was built, or ""

	api     API
	list    *List // nil if the contract has no such operation, which the gate reports
	options Options
	request paginator.Request
	// assumesPageZero is set if the first page needs a number, and the contract does not say which.
	assumesPageZero bool
}

var errInvalidState = errors.New("the state of request.all is invalid")

// NewPageRequest builds the request for a page. state is a paginator.Request as JSON, or "" for the first page.
func (a API) NewPageRequest(options Options, state string) (*PageRequest, error) {
	if options.Query.Kind() == value.String {
		options.RawQuery, options.Query = joinPairs(options.RawQuery, strings.TrimPrefix(options.Query.Text(), "?")), value.Value{}
	}
	r, op := &PageRequest{Call: options.Call, api: a, options: options}, a.FindOperation(options.Call)
	if op == nil || op.Rule.Write {
		return r, checkRead(op)
	}
	l := NewList(a.Index, op)
	r.list, l.rule.Paging = l, cmp.Or(options.Paging, op.Paging)
	if json.Unmarshal([]byte(cmp.Or(state, "{}")), &r.request) != nil || json.Unmarshal([]byte(cmp.Or(r.request.Rule, "{}")), &l.rule) != nil {
		return nil, errInvalidState
	}
	if op.Unvalidated { // the caller's query has the only known inputs
		for _, name := range slices.Sorted(maps.Keys(r.queryValues())) {
			l.inputs = append(l.inputs, newInput(input{in: inQuery, path: []string{name}}, contract.Schema{}))
		}
	}
	if r.request.Position != "" {
		return r, r.setPosition(r.request.Position)
	}
	r.setFirstPosition()
	return r, nil
}

func checkRead(op *contract.Operation) error {
	if op != nil && op.Rule.Write {
		return fmt.Errorf("request.all only reads, and %s is a write. If it changes nothing, the API's owner can mark it x-codemode-effect: read", op.Route)
	}
	return nil
}

// setFirstPosition supplies a page number or an offset where the operation or its declared rule requires one.
func (r *PageRequest) setFirstPosition() {
	l := r.list
	if l.rule.Kind == contract.PagedByPage && r.request.Rule == "" {
		in := l.resolveInput(l.rule.Parameter)
		in.role, in.required, in.initial = pageRole, true, l.rule.FirstPage
	}
	if in := findFirst(l.inputs, func(in input) bool { return in.required && in.role.isNumber() }); in != nil && !r.has(in) {
		r.Call, r.assumesPageZero = r.with(in, value.NewNumber(strconv.Itoa(max(in.initial, 0)))), in.role == pageRole && in.initial < 0
	}
}

func (r *PageRequest) setPosition(position string) error {
	rule := r.list.rule
	v, err := value.ParseJSON([]byte(position))
	switch {
	case rule.Kind == contract.PagedByURL:
		return r.setLink(position)
	// The state comes from the worker, so it may change no more of the API's link than the number of a page.
	case err != nil, rule.Template != "" && (v.Kind() != value.Number || !lookupRole(normalize(rule.Parameter)).isNumber()):
		return errInvalidState
	case rule.Template != "":
		err = r.setLink(rule.Template)
		r.RawQuery = joinPairs(removePairs(r.RawQuery, words{rule.Parameter}.has), url.QueryEscape(rule.Parameter)+"="+v.Text())
	case r.request.Purpose == paginator.Probe:
		r.Call = r.with(r.list.resolveInput(rule.Probe), v)
	default:
		r.Call = r.with(r.list.resolveInput(rule.Parameter), v)
	}
	return err
}

func (r *PageRequest) setLink(link string) error {
	linked, op := r.api.newLinkCall(r.Call, link)
	if op != nil && !r.request.LinkOnly {
		linked.Query = r.list.findMissingQuery(r.Call, linked, op)
	}
	r.Call, r.Link = linked, link
	return checkRead(op)
}

// IsEmptyPage reports whether an error status only shows that pages do not count from 0. ReadPage then takes no body.
func (r *PageRequest) IsEmptyPage(status int) bool {
	return r.assumesPageZero && paginator.IsOutOfRange(status)
}

// NeedsBody reports whether the program gets items from the response.
func (r *PageRequest) NeedsBody() bool { return r.request.Purpose == paginator.Read }
