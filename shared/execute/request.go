package execute

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"encoding/json/jsontext"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/pagination"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/text/spelling"
	"github.com/codemode-lambda/codemode/shared/value"
)

const (
	usage    = "request({method?, path, query?, body?, headers?, full?, as?, timeout?})"
	allUsage = "request.all({method?, path, query?, headers?, body?, max?, paging?})"
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var (
	requestOptions = []string{"api", "method", "path", "query", "headers", "body", "full", "as", "timeout"}
	allOptions     = []string{"api", "method", "path", "query", "headers", "body", "max", "paging", wire.PageStateOption}
	decodings      = map[string]contract.Decoding{"json": contract.AsJSON, "text": contract.AsText, "bytes": contract.AsBytes}
)

// options is the argument of request(), or of request.all() for one page.
type options struct {
	gate.Request
	full bool
	as   contract.Decoding
	max  int
	api  pagination.API
	page *pagination.PageRequest // nil unless the call is request.all's
	// listOptions is the argument of request.all, on its first page.
	listOptions value.Value
}

// readOptions reads a call's argument. earlier yields the replies that the run has had so far.
func readOptions(session *gate.Session, input value.Value, earlier iter.Seq[*sandbox.Reply]) (options, *gate.Error) {
	o := options{Method: "GET"}
	if err := o.read(input); err != nil {
		return o, gate.Errorf(errcode.InvalidRequest, "%v", err)
	}
	api, refusal := session.LookupAPI(o.API)
	if refusal != nil {
		return o, refusal
	}
	o.api = pagination.API{Index: api.Index, URL: api.URL}
	target, err := api.Index.MakeRelative(o.Path, api.URL)
	if err != nil {
		return o, gate.Errorf(errcode.InvalidRequest, "%v", err)
	}
	o.Path, o.Input.RawQuery, _ = strings.Cut(target, "?")
	link := target
	if input.Get(wire.PageStateOption).Kind() != value.Absent {
		if refusal := o.preparePage(input); refusal != nil {
			return o, refusal
		}
		link = cmp.Or(o.page.Link, o.Path+"?"+o.Input.RawQuery)
	}
	o.Input.FromAPI = o.Input.RawQuery != "" && o.hasReturnedLink(earlier, api.Name, link)
	o.Input.Exact = func(digits string) bool { return hasReturnedText(earlier, digits) }
	return o, nil
}

func (o *options) read(input value.Value) error {
	function, usage, known := "request", usage, requestOptions
	if input.Get(wire.PageStateOption).Kind() != value.Absent {
		function, usage, known = "request.all", allUsage, allOptions
	}
	if input.Kind() != value.Object {
		return fmt.Errorf("%s takes one object: %s", function, usage)
	}
	for name, option := range input.Members() {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s has no option %.60q%s. It takes %s", function, name, suggestName(name, known), usage)
		}
		if want := o.set(name, option); want != "" {
			return fmt.Errorf("%s's %s must be %s", function, name, want)
		}
	}
	if o.Path == "" {
		return fmt.Errorf("%s needs a path: %s", function, usage)
	}
	if method, path, spaced := strings.Cut(o.Path, " /"); spaced && len(method) <= len("OPTIONS") && method != "" && strings.Trim(method, capitals) == "" {
		return fmt.Errorf("%s takes the method apart from the path: {method: %q, path: %.200q}", function, method, "/"+path)
	}
	return nil
}

// set takes one option. If it cannot, it returns what the option must be.
func (o *options) set(name string, option value.Value) (want string) {
	kind := option.Kind()
	if kind == value.Null && name != "method" && name != "path" && name != "body" {
		return ""
	}
	wantKind := kind
	switch name {
	case "api":
		wantKind, o.API = value.String, option.Text()
	case "method":
		wantKind, o.Method = value.String, strings.ToUpper(option.Text())
	case "path":
		wantKind, o.Path = value.String, option.Text()
	case "query":
		o.Input.Query = option
	case "headers":
		wantKind, o.Input.Headers = value.Object, option
	case "body":
		o.Input.Body = option
	case "full":
		wantKind, o.full = value.Bool, option.Bool()
	default:
		return o.setDecodingOrLimit(name, option)
	}
	if kind != wantKind {
		return fmt.Sprintf("of type %s, not %s", wantKind, kind)
	}
	return ""
}

// setDecodingOrLimit is set for the options whose values are restricted beyond their type.
func (o *options) setDecodingOrLimit(name string, option value.Value) (want string) {
	isNumber := option.Kind() == value.Number
	switch name {
	case "as":
		if o.as = decodings[option.Text()]; o.as == contract.AsLabelled {
			return `"json", "text" or "bytes"`
		}
	case "timeout":
		milliseconds, _ := strconv.ParseFloat(option.Text(), 64)
		if !isNumber || milliseconds < 1 {
			return "a number of milliseconds, 1 or more"
		}
		o.Timeout = time.Duration(min(milliseconds, math.MaxInt32)) * time.Millisecond
	case "max":
		if o.max, _ = strconv.Atoi(option.Text()); !isNumber || o.max < 1 {
			return "a whole number of items, 1 or more; leave it out for all of them"
		}
	}
	return ""
}

// suggestName returns a hint for an option of another HTTP client, or a misspelt one.
func suggestName(name string, known []string) string {
	isAll := slices.Contains(known, "max")
	switch word := spelling.Fold(name); word {
	case "params", "searchparams", "qs", "queryparams", "parameters":
		return "; use query, and write path parameters into path"
	case "pathparams":
		return "; write the values into path"
	case "data", "json", "form", "payload":
		return "; use body"
	case "url", "uri", "endpoint":
		return "; use path"
	case "contenttype":
		return "; set Content-Type in headers"
	case "all", "paginate", "max", "limit", "maxitems":
		if isAll {
			return "; max is the most items to return, and the size of a page goes in query"
		}
		return "; for the items of all pages, use " + allUsage
	case "responsetype", "encoding", "raw", "binary":
		if !isAll {
			return `; use as: "json", "text" or "bytes"`
		}
	}
	if nearest, ok := spelling.FindNearest(name, known); ok && nearest != wire.PageStateOption {
		return "; use " + nearest
	}
	return ""
}

// hasReturnedLink reports whether the API gave a URL in this run, in a Link header or a paging field.
func (o *options) hasReturnedLink(earlier iter.Seq[*sandbox.Reply], apiName, target string) bool {
	for reply := range earlier {
		if reply.LinksAPI != apiName {
			continue
		}
		if method, path, isPending := strings.Cut(reply.LinksDue, " "); isPending && jsontext.Value(reply.Body).Kind() == jsontext.KindBeginObject {
			op := cmp.Or(o.api.FindOperation(pagination.Call{Method: method, Path: path}), &contract.Operation{})
			reply.Links, reply.LinksDue = append(reply.Links, o.api.FindLinks(op, path, nil, reply.Body)...), ""
		}
		if slices.ContainsFunc(reply.Links, func(link string) bool { return pagination.IsSameLink(link, target) }) {
			return true
		}
	}
	return false
}

// hasReturnedText reports whether a response of this run has a text, in its body or in a header that the program got.
func hasReturnedText(earlier iter.Seq[*sandbox.Reply], text string) bool {
	for reply := range earlier {
		if bytes.Contains(reply.Body, []byte(text)) || strings.Contains(reply.Page, text) ||
			slices.ContainsFunc(reply.Headers, func(h sandbox.Header) bool { return strings.Contains(h.Value, text) }) {
			return true
		}
	}
	return false
}
