package pagination

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/value"
)

// Call is a request as a program wrote it. It may have both RawQuery and Query.
type Call struct {
	Method, Path, RawQuery string
	Query, Headers, Body   value.Value
}

// The options of request() that hold inputs.
const inQuery, inHeaders, inBody = "query", "headers", "body"

func (c *Call) option(in *input) *value.Value {
	return map[string]*value.Value{inQuery: &c.Query, inHeaders: &c.Headers, inBody: &c.Body}[in.in]
}

// get returns the text of the call's value for in, or its JSON if it is an object or an array, or "".
func (c Call) get(in *input) string {
	v := *c.option(in)
	for _, name := range in.path {
		v = v.Get(name)
	}
	if v.Len() > 0 {
		return v.String()
	} else if in.in == inQuery {
		return cmp.Or(c.queryValues().Get(in.key()), v.Text())
	}
	return v.Text()
}

func (c Call) has(in *input) bool { return c.get(in) != "" }

// with returns the call with in set to v, or without it if v is Absent.
func (c Call) with(in *input, v value.Value) Call {
	path := in.path
	if v.Kind() == value.Number && (in.isString() || in.in != inBody) {
		v = value.NewString(v.Text())
	}
	if in.in == inQuery {
		c.RawQuery = removePairs(c.RawQuery, words{in.key()}.has)
		if c.Query.Get(path[0]).Kind() != value.Object {
			path = []string{in.key()}
		}
	}
	*c.option(in) = setMember(*c.option(in), path, v)
	return c
}

func joinPairs(a, b string) string { return strings.Trim(a+"&"+b, "&") }

func removePairs(rawQuery string, matches func(key string) bool) string {
	return strings.Join(slices.DeleteFunc(strings.Split(rawQuery, "&"), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		key, _ = url.QueryUnescape(key)
		return pair == "" || matches(key)
	}), "&")
}

func setMember(object value.Value, path []string, v value.Value) value.Value {
	if len(path) == 0 {
		return v
	}
	var members []value.Member
	for key, member := range object.Members() {
		if key != path[0] {
			members = append(members, value.Member{Key: key, Value: member})
		}
	}
	return value.NewObject(append(members, value.Member{Key: path[0], Value: setMember(object.Get(path[0]), path[1:], v)})...)
}

// queryValues returns the call's query parameters. Only scalars of the query object have a text.
func (c Call) queryValues() url.Values {
	pairs, _ := url.ParseQuery(c.RawQuery)
	for name, member := range c.Query.Members() {
		if member.Kind() != value.Null {
			pairs.Set(name, member.Text())
		}
	}
	return pairs
}
