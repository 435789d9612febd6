package execute

import (
	"encoding/json/v2"
	"fmt"
	"net/http"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/pagination"
	"github.com/codemode-lambda/codemode/shared/pagination/paginator"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/value"
)

// preparePage turns the options of request.all into the request for the page that wire.PageStateOption selects.
func (o *options) preparePage(input value.Value) *gate.Error {
	in := &o.Input
	// The options return to the worker as JSON, for the later pages.
	if hasBytes(in.Body) || hasBytes(in.Query) || in.Body.Kind() == value.String {
		return gate.Errorf(errcode.InvalidRequest, "request.all takes a body only as an object, and without bytes")
	}
	list := pagination.Options{Method: o.Method, Path: o.Path, RawQuery: in.RawQuery, Query: in.Query, Headers: in.Headers, Body: in.Body, MaxItems: o.max}
	var err error
	if rule := input.Get("paging"); rule.Kind() > value.Null {
		if list.Paging, err = contract.ParsePaging(rule); err != nil {
			return gate.Errorf(errcode.InvalidRequest, "request.all's paging is not valid: %v", err)
		}
	}
	state := input.Get(wire.PageStateOption).Text()
	if o.page, err = o.api.NewPageRequest(list, state); err != nil {
		return gate.Errorf(errcode.InvalidRequest, "%v", err)
	}
	if state == "" {
		o.listOptions = input
	}
	o.Method, o.Path = o.page.Method, o.page.Path
	in.RawQuery, in.Query, in.Headers, in.Body = o.page.RawQuery, o.page.Query, o.page.Headers, o.page.Body
	return nil
}

func hasBytes(v value.Value) bool {
	for _, item := range v.Items() {
		if hasBytes(item) {
			return true
		}
	}
	for _, member := range v.Members() {
		if hasBytes(member) {
			return true
		}
	}
	return v.Kind() == value.Bytes
}

// setPage summarizes a response for all.js. reply has the body, if there is one.
func (o *options) setPage(reply *sandbox.Reply, response *gate.Response) *gate.Error {
	summary, err := o.page.ReadPage(response.Header, reply.Body)
	// These have no items, though the list may.
	if o.Method == http.MethodHead || response.Status == http.StatusNotModified || response.Status == http.StatusAccepted {
		err = fmt.Errorf("it answered %d without the list", response.Status)
	}
	if err != nil {
		return gate.Errorf(errcode.InvalidResponse, "%s", paginator.FormatError(o.Method, o.Path, err))
	}
	var itemsPath []value.Value
	for _, name := range summary.ItemsPath {
		itemsPath = append(itemsPath, value.NewString(name))
	}
	page, _ := json.Marshal(summary.Page, lenientJSON) // its types always marshal
	reply.Links = append(reply.Links, summary.Links...)
	reply.Page = value.NewObject(
		value.Member{Key: "summary", Value: value.NewString(string(page))},
		value.Member{Key: "itemsPath", Value: value.NewArray(itemsPath...)},
		value.Member{Key: "options", Value: o.listOptions},
	).String()
	if !o.page.NeedsBody() {
		reply.Kind, reply.Body, reply.IfMalformed = sandbox.NoBody, nil, ""
	}
	return nil
}
