package plan

import (
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Target is the read that shows the record which a write affects.
type Target struct {
	Request Request `json:"request"`
	// IsParent marks a record that contains what the write affects. Its snapshot gives the write a name, and no changes.
	IsParent bool `json:"is_parent,omitzero"`
	Fields
}

// Key identifies a target among the snapshots.
func (t *Target) Key() string {
	if len(t.Request.Header) == 0 {
		return t.Request.String()
	}
	return t.Request.String() + " " + url.Values(t.Request.Header).Encode()
}

var pathParameter = regexp.MustCompile(`\{[^{}]*\}`)

// getShape returns an operation's path template without the names of its parameters and without a query.
func getShape(op *contract.Operation) string {
	template, _, _ := strings.Cut(op.Path, "?")
	return strings.TrimSuffix(pathParameter.ReplaceAllLiteralString(template, "{}"), "/")
}

func endsInValue(shape string) bool { return strings.Contains(path.Base(shape), "{") }

// findOperation returns the visible operation for a method and an escaped path, or nil.
func findOperation(index *contract.Index, method, escapedPath string) *contract.Operation {
	match, err := index.Match(method, escapedPath, "")
	if err != nil || method == http.MethodGet && match.Operation.Rule.Write {
		return nil
	}
	return match.Operation
}

// findTarget returns the target of a write, or nil if it has none.
func findTarget(call *Call, cache fieldsCache) *Target {
	op := call.Operation
	if op.NoTarget {
		return nil
	}
	if op.Target != "" {
		targetPath := fillTemplate(op.Target, call)
		return newTarget(call, findOperation(call.Index, http.MethodGet, targetPath), targetPath, cache)
	}
	if read := findOwnRead(call); read != nil {
		return newTarget(call, read, call.Path, cache)
	}
	shape := getShape(op)
	for prefix := strings.TrimSuffix(call.Path, "/"); len(prefix) > 1; prefix = path.Dir(prefix) {
		for _, candidate := range []string{trimCustomMethod(prefix), prefix, prefix + "/"} {
			read := findOperation(call.Index, http.MethodGet, candidate)
			if read != nil && strings.HasPrefix(shape, getShape(read)) && endsInValue(getShape(read)) && !returnsArray(call.Index, read) {
				return &Target{Request: deriveRequest(call.Request, read, candidate), IsParent: true}
			}
		}
	}
	return nil
}

// trimCustomMethod removes a suffix such as ":cancel" from the last segment of a path.
func trimCustomMethod(escapedPath string) string {
	if colon := strings.LastIndexByte(escapedPath, ':'); colon > strings.LastIndexByte(escapedPath, '/') {
		return escapedPath[:colon]
	}
	return escapedPath
}

// findOwnRead returns the GET of a PUT's, PATCH's or DELETE's own path, unless that is a list.
func findOwnRead(call *Call) *contract.Operation {
	read := findOperation(call.Index, http.MethodGet, call.Path)
	if call.Method == http.MethodPost || read == nil || getShape(read) != getShape(call.Operation) || isList(call, read) {
		return nil
	}
	return read
}

// isList reports whether read, a GET of the call's path, returns records. An array of plain values is one setting.
func isList(call *Call, read *contract.Operation) bool {
	schema := mergeSchema(call.Index, read.Response.Schema)
	switch {
	case returnsArray(call.Index, read):
		return mergeSchema(call.Index, schema.Items).Types&^contract.TypeNull != contract.TypeString
	case endsInValue(getShape(read)) || editsDeclaredFields(call, schema):
		return false
	}
	return findChild(call, http.MethodGet) != nil || findChild(call, http.MethodDelete) != nil ||
		slices.ContainsFunc(schema.Properties, func(p contract.Property) bool {
			return slices.Contains(listMemberNames, p.Name) && mergeSchema(call.Index, p.Schema).Types&contract.TypeArray != 0
		})
}

var listMemberNames = []string{"data", "items", "results", "value"}

// editsDeclaredFields reports whether a PUT or PATCH sets only members that the response of its path declares, and
// none of them holds records. So PATCH /user edits one record even where /user/{id} exists.
func editsDeclaredFields(call *Call, response contract.Schema) bool {
	return call.Method != http.MethodDelete && len(listMembers(call.Input)) > 0 && !slices.ContainsFunc(listMembers(call.Input), func(m value.Member) bool {
		isDeclared := slices.ContainsFunc(response.Properties, func(p contract.Property) bool { return p.Name == m.Key })
		property := findProperty(call.Index, response, m.Key)
		holdsRecords := property.Types == contract.TypeObject || mergeSchema(call.Index, property.Items).Types == contract.TypeObject
		return !isDeclared || holdsRecords || slices.Contains(listMemberNames, m.Key)
	})
}

func returnsArray(index *contract.Index, read *contract.Operation) bool {
	return mergeSchema(index, read.Response.Schema).Types&^contract.TypeNull == contract.TypeArray
}

func mergeSchema(index *contract.Index, ref contract.Ref) contract.Schema {
	return contract.Resolver{Lookup: index.Schema, Branches: contract.AllBranches}.Merge(ref)
}

// getChildPath returns the path of the record with an id, in the collection at the call's path.
func getChildPath(call *Call, id string) string {
	collection, hasSlash := strings.CutSuffix(call.Path, "/")
	childPath := collection + "/" + url.PathEscape(id)
	if hasSlash && findOperation(call.Index, http.MethodGet, childPath+"/") != nil {
		return childPath + "/"
	}
	return childPath
}

// findChild returns the operation for a record of the collection at the call's path, or nil.
func findChild(call *Call, method string) *contract.Operation {
	child := findOperation(call.Index, method, getChildPath(call, "0"))
	if child == nil || getShape(child) != getShape(call.Operation)+"/{}" {
		return nil
	}
	return child
}

// fillTemplate returns a path template with the values of the call's own path parameters.
func fillTemplate(template string, call *Call) string {
	match, _ := call.Index.Match(call.Method, call.Path, call.Query) // the gate has matched it before
	for _, parameter := range match.Params {
		template = strings.ReplaceAll(template, "{"+parameter.Name+"}", url.PathEscape(parameter.Value))
		template = strings.ReplaceAll(template, "{"+parameter.Name+"+}", strings.ReplaceAll(url.PathEscape(parameter.Value), "%2F", "/"))
	}
	return template
}

func newTarget(call *Call, read *contract.Operation, escapedPath string, cache fieldsCache) *Target {
	if read == nil {
		return nil
	}
	target := &Target{Request: deriveRequest(call.Request, read, escapedPath), IsParent: call.Method == http.MethodPost}
	if call.Method == http.MethodPut || call.Method == http.MethodPatch {
		target.Fields = cache.getFields(call, read)
	}
	return target
}

// isSingleUse reports whether a header belongs to one request alone.
func isSingleUse(header string) bool {
	header = strings.ToLower(header)
	return strings.HasPrefix(header, "if-") || strings.HasPrefix(header, "content-") || header == "accept" || header == "prefer" || strings.Contains(header, "idempoten") || strings.HasSuffix(header, "request-id")
}

// deriveRequest returns a request for op with those query parameters and headers of source that op declares too,
// since they may select the record: a workspace, a branch, or a version of the API. It leaves out those that select
// fields, since a snapshot must show the whole record.
func deriveRequest(source Request, op *contract.Operation, escapedPath string) Request {
	request := Request{API: source.API, Method: op.Method, Path: escapedPath, Header: http.Header{}}
	var pairs []string
	for _, parameter := range op.Parameters {
		if parameter.In == contract.InQuery && contract.IsProjectionParameter(parameter.Name) {
			continue
		}
		if values := source.Header.Values(parameter.Name); parameter.In == contract.InHeader && len(values) > 0 && !isSingleUse(parameter.Name) {
			request.Header[http.CanonicalHeaderKey(parameter.Name)] = values
		}
		for pair := range strings.SplitSeq(source.Query, "&") {
			if name, _, _ := strings.Cut(pair, "="); parameter.In == contract.InQuery && unescapeQuery(name) == parameter.Name {
				pairs = append(pairs, pair)
			}
		}
	}
	request.Query = strings.Join(pairs, "&")
	return request
}

// getSoleObjectName returns the name of an object's only member, if that is an object too, or "".
func getSoleObjectName(v value.Value) string {
	if members := listMembers(v); len(members) == 1 && members[0].Value.Kind() == value.Object {
		return members[0].Key
	}
	return ""
}

var bulkAction = regexp.MustCompile(`(?i)delete|remove|purge|prune|clear|cancel|update|bulk|batch(?:[^e]|$)|query|filter|(?:^|[^a-z])all|all$`)

// isByFilter reports whether a write may affect records that it does not name. A wrong yes only makes its refresh stricter.
func isByFilter(call *Call, target *Target) bool {
	shape := getShape(call.Operation)
	if target != nil && !target.IsParent {
		return false
	}
	if strings.HasSuffix(trimCustomMethod(shape), "}") {
		read := findOperation(call.Index, http.MethodGet, call.Path)
		return call.Method != http.MethodPost && read != nil && returnsArray(call.Index, read)
	}
	return call.Method != http.MethodPost || bulkAction.MatchString(path.Base(shape)) ||
		slices.ContainsFunc([]string{"filter", "filters", "where", "selector"}, func(name string) bool { return !isEmpty(call.Input.Get(name)) })
}
