package contract

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// MakeRelative turns what a program gave as a path into one that is relative to the base path, and keeps
// its query. It takes a full URL on one of the bases or on Info.ServerURL, such as a Link header's.
// It takes a path with a base's own path in front, where that matches no operation as it is.
// The error is a *PathError, for any other URL and for a "?" that may belong to a value.
func (x *Index) MakeRelative(target string, bases ...string) (string, error) {
	origin, rest := splitOrigin(target)
	if origin != "" {
		rest, _, _ = strings.Cut(rest, "#")
	}
	path, _, _ := strings.Cut(rest, "?")
	query := rest[len(path):]
	if !strings.HasPrefix(path, "/") {
		path = "/" + path
	}

	stripped, found := path, false
	for _, base := range append(bases[:len(bases):len(bases)], x.info.ServerURL) {
		baseOrigin, basePath := splitOrigin(base)
		after, ok := strings.CutPrefix(path, strings.TrimRight(basePath, "/"))
		if ok && (after == "" || after[0] == '/') && len(after) <= len(stripped) && (origin == "" || sameOrigin(origin, baseOrigin)) {
			stripped, found = after, true
		}
	}
	switch {
	case origin != "" && !found:
		return "", pathError("a full URL must be on the API's own base: give a path, such as /things/1")
	case origin == "" && (stripped == path || x.declares(path)):
	default:
		path = cmp.Or(stripped, "/")
	}
	if query == "?" && x.endsInValue(path) {
		return "", pathError(`the path ends in "?", which may be a part of its last value or an empty query: put the value through encodeURIComponent, or drop the "?"`)
	}
	return path + query, nil
}

// endsInValue reports whether the visible routes that have this path all end in a parameter.
func (x *Index) endsInValue(path string) bool {
	_, written, err := decodePath(path)
	if err != nil {
		return false
	}
	routes := slices.DeleteFunc(x.nearby(readings(written)), func(r *route) bool { return r.hidden || !fits(r.shape, written) })
	return len(routes) > 0 && !slices.ContainsFunc(routes, func(r *route) bool { return !strings.ContainsAny(r.shape[len(r.shape)-1:], wildcards) })
}

// declares reports whether a visible operation, of any method, has this path. One that opens with a
// parameter of several segments would have any path, and does not count.
func (x *Index) declares(path string) bool {
	decoded, _, err := decodePath(path)
	return err == nil && slices.ContainsFunc(x.nearby(readings(decoded)), func(r *route) bool {
		return !r.hidden && !strings.HasPrefix(r.shape, "/"+manySegments) && fits(r.shape, decoded)
	})
}

// splitOrigin parts "scheme://host" from the rest, without decoding either.
func splitOrigin(target string) (origin, rest string) {
	scheme, after, found := strings.Cut(target, "://")
	if !found || scheme == "" || strings.ContainsAny(scheme, "/?#") {
		return "", target
	}
	end := strings.IndexAny(after, "/?#")
	if end < 0 {
		return target, ""
	}
	end += len(scheme) + len("://")
	return target[:end], target[end:]
}

func sameOrigin(a, b string) bool {
	canonical := func(origin string) string {
		u, err := url.Parse(strings.ToLower(origin))
		if err != nil || u.User != nil || u.Host == "" {
			return ""
		}
		if u.Scheme == "https" {
			return "https://" + strings.TrimSuffix(u.Host, ":443")
		}
		return u.Scheme + "://" + strings.TrimSuffix(u.Host, ":80")
	}
	return canonical(a) != "" && canonical(a) == canonical(b)
}
