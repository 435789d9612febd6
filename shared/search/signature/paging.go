package signature

import (
	"cmp"
	"net/http"

	"github.com/codemode-lambda/codemode/shared/pagination"
)

// paging says how to get a whole list that comes in pages.
func (r *renderer) paging() string {
	list := pagination.NewList(r.index, r.op)
	if paged, problem := list.Classify(); problem != "" {
		return "one response may not be the whole list; request.all may need paging: {parameter, offset: true|page: 1|cursor: FIELD} or false"
	} else if !paged {
		return ""
	}
	options := "path, query, max?"
	if r.op.Method != http.MethodGet {
		options = "method, path, body, max?"
	}
	if r.api != "" {
		options = "api, " + options
	}
	items := ""
	for _, name := range list.ItemsPath() {
		items = access(items, name)
	}
	return join("request.all({"+options+"}) returns every item", " of ", items)
}

// access writes the JavaScript that reads a field.
func access(object, name string) string {
	if quoted := key(name); quoted != name {
		return cmp.Or(object, "response") + "[" + quoted + "]"
	}
	return join(object, ".", name)
}
