package contract

import (
	"slices"
	"strings"
)

// fill checks the values that a route takes from the path, and rebuilds the path from them.
func (x *Index) fill(r *route, a *attempt) (Match, error) {
	match := Match{Operation: x.Operation(r.id)}
	values := r.locate(a.path)
	if len(values) != len(r.names) {
		return Match{}, ErrNoRoute
	}
	rebuilt, done := make([]byte, 0, 2*len(a.path)), 0
	for i, at := range values {
		p := pathParameter{
			Parameter: match.Operation.pathParameter(r.names[i]), value: a.decoded[at.start:at.end], written: a.written[at.start:at.end],
			shape: r.shape[r.spans[i].start:r.spans[i].end],
		}
		if strings.Contains(a.written[done:at.start], escapedSlash) {
			return Match{}, errSlashInText
		}
		if err := p.checkSlashes(a, r); err != nil {
			return Match{}, err
		}
		if !p.EncodedSlashes && a.path != a.written {
			p.written = p.value
		}
		if err := p.check(enclosingSegments(a.path, at)); err != nil {
			return Match{}, err
		}
		rebuilt = appendEscaped(rebuilt, a.path[done:at.start], unescapedInText)
		rebuilt = appendEscaped(rebuilt, p.written, p.unescapedCharacters())
		match.Params, done = append(match.Params, PathValue{p.Name, p.value}), at.end
	}
	if strings.Contains(a.written[done:], escapedSlash) {
		return Match{}, errSlashInText
	}
	match.Path = string(appendEscaped(rebuilt, a.path[done:], unescapedInText))
	return match, nil
}

var errSlashInText = pathError(`the path has %%2F where the route has a slash: put each value through encodeURIComponent, and not the whole path`)

func (op *Operation) pathParameter(name string) *Parameter {
	if i := slices.IndexFunc(op.Parameters, func(p Parameter) bool { return p.In == InPath && p.Name == name }); i >= 0 {
		return &op.Parameters[i]
	}
	return &Parameter{Name: name}
}

func enclosingSegments(path string, at span) string {
	after, _, _ := strings.Cut(path[at.end:], "/")
	return path[strings.LastIndexByte(path[:at.start], '/')+1 : at.end+len(after)]
}

type pathParameter struct {
	*Parameter
	value, written string // written has escapedSlash
	shape          string // its part of the route's
}

func (p pathParameter) checkSlashes(a *attempt, r *route) error {
	escaped := p.written != p.value
	switch {
	case (p.EncodedSlashes || escaped) && a.mixesSlashes():
		return pathError("the path's values have slashes in more than one spelling, such as %%2F and a backslash, so servers would part it in different places")
	case p.EncodedSlashes:
	case strings.Contains(p.shape, manySegments):
		// A server that decodes %2F before it routes must come to the same route.
		if escaped && slices.ContainsFunc(a.whenDecoded, func(other *route) bool { return other.hidden }) {
			return ErrNoRoute
		}
		if escaped && !slices.Contains(a.whenDecoded, r) {
			return pathError(`path parameter %s has %%2F in it, with which the API could take the path for another operation: write its slashes as "/"`, p.Name)
		}
	case escaped && a.path == a.written, strings.Count(decodeFully(p.value), "/") > strings.Count(p.shape, "/"):
		return pathError("path parameter %s has a slash or backslash in it, which the contract does not allow. "+
			"If the API takes one there, its owner must set x-codemode-encoded-slashes (sent as %%2F) or x-multi-segment (sent as /) on the parameter", p.Name)
	}
	return nil
}

// mixesSlashes reports whether a server could part the path at some of its disguised slashes and not at others.
// The readings cover only all or none.
func (a *attempt) mixesSlashes() bool {
	encodedCount := strings.Count(decodeFully(a.decoded), "/") - strings.Count(a.written, "/")
	return encodedCount > 0 && !slices.ContainsFunc([]string{escapedSlash, `\`, "%2f"}, func(spelling string) bool {
		return strings.Count(strings.ToLower(a.written), spelling) == encodedCount
	})
}

func (p pathParameter) check(enclosing string) error {
	if p.EncodedSlashes {
		enclosing = strings.ReplaceAll(enclosing, escapedSlash, "_") // it is text to this API, even at a value's end
	}
	for segment := range strings.SplitSeq(decodeFully(enclosing), "/") {
		if bare(segment) == "" && p.Style != Matrix {
			return pathError("path parameter %s leaves an empty segment", p.Name)
		}
	}
	for segment := range strings.SplitSeq(p.value, "/") {
		if segment == "undefined" || strings.Contains(segment, "[object Object]") || strings.Contains(segment, "[object Promise]") {
			return pathError("path parameter %s is %.40q: the expression that fills it is not what was meant", p.Name, segment)
		}
		if p.isPlaceholder(segment) {
			return pathError("path parameter %s is still %.40q: write its value into the path", p.Name, segment)
		}
	}
	return nil
}

// checkCuts refuses a value at which a gateway that decodes the path would cut off the rest of the route,
// so that DELETE /items/a%3Fb or /items/a%3F/notes deletes the item a.
// API Gateway's HTTP APIs do so at "?". Fewer do at "#",
// which names such as c# need, so that is refused only where it would lead to another write.
func (a *attempt) checkCuts(op *Operation, chosen *route, nearby []*route) error {
	if !strings.ContainsAny(decodeFully(a.decoded), "?#") {
		return nil
	}
	for i, at := range chosen.locate(a.path) {
		value, rest := decodeFully(a.decoded[at.start:at.end]), a.path[at.end:]
		if op.pathParameter(chosen.names[i]).EncodedSlashes && (rest == "" || !strings.Contains(value, "/")) {
			continue
		}
		mark := ""
		if before, _, cut := strings.Cut(value, "#"); cut && op.Rule.Write && a.choose(nearby, a.path[:at.start]+before) != nil {
			mark = "#"
		}
		if strings.Contains(value, "?") && (op.Rule.Write || strings.Contains(rest, "/")) {
			mark = "?"
		}
		if mark != "" {
			return pathError("path parameter %s has a %q in it, at which some gateways cut off the rest of the path. "+
				"If this API does not, its owner must set x-codemode-encoded-slashes on the parameter", chosen.names[i], mark)
		}
	}
	return nil
}

// isPlaceholder knows {name}, ${name} and :name. A UUID in braces is a value: some APIs write theirs so.
func (p pathParameter) isPlaceholder(segment string) bool {
	inner, opened := strings.CutPrefix(strings.TrimPrefix(segment, "$"), "{")
	inner, closed := strings.CutSuffix(inner, "}")
	if !opened || !closed {
		return strings.HasPrefix(segment, ":") && segment[1:] == p.Name
	}
	isUUID := len(inner) >= 32 && strings.Trim(inner, "0123456789abcdefABCDEF-") == ""
	return !isUUID && !strings.ContainsAny(inner, `":`)
}

// unescapedInText are the marks that a template's own text keeps unescaped: all that a path may have.
const unescapedInText = "/!$&'()*+,;=:@"

// unescapedCharacters are the marks that a value keeps unescaped. The rest could be syntax to some router, as in
// "{id}:cancel" or "find(name='{name}')". A comma parts the items of a list.
func (p pathParameter) unescapedCharacters() string {
	if p.AllowReserved {
		return unescapedInText
	}
	if p.Style == Matrix {
		return "/,@;="
	}
	return "/,@="
}

func appendEscaped(dst []byte, text, retained string) []byte {
	const digits = "0123456789ABCDEF"
	for _, c := range []byte(text) {
		unreserved := 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '.' || c == '_' || c == '~'
		if unreserved || strings.IndexByte(retained, c) >= 0 {
			dst = append(dst, c)
		} else if c == escapedSlash[0] {
			dst = append(dst, "%2F"...)
		} else {
			dst = append(dst, '%', digits[c>>4], digits[c&15])
		}
	}
	return dst
}

// maxHintSegments bounds the paths that FindSlashedValue looks into, since it tries each run of segments.
const maxHintSegments = 16

// FindSlashedValue is for a path that matches nothing. It gives the visible operation and the parameter that
// would take a run of the path's segments, were that one value. Several may; it prefers one that takes %2F.
func (x *Index) FindSlashedValue(method, path string) (op *Operation, p *Parameter, value string) {
	decoded, _, err := decodePath(path)
	parts := strings.Split(decoded, "/")
	if err != nil || len(parts) > maxHintSegments {
		return nil, nil, ""
	}
	for length := 2; length < len(parts); length++ {
		for from := 1; from+length <= len(parts); from++ {
			run := strings.Join(parts[from:from+length], escapedSlash)
			a := &attempt{method: method, path: strings.Join(slices.Concat(parts[:from], []string{run}, parts[from+length:]), "/")}
			chosen := a.choose(x.nearby(readings(a.path)), a.path)
			if chosen == nil || chosen[0].hidden {
				continue
			}
			for i, at := range chosen[0].locate(a.path) {
				its := x.Operation(chosen[0].id)
				if candidate := its.pathParameter(chosen[0].names[i]); a.path[at.start:at.end] == run && x.acceptsNames(candidate) && (p == nil || candidate.EncodedSlashes && !p.EncodedSlashes) {
					op, p, value = its, candidate, strings.ReplaceAll(run, escapedSlash, "/")
				}
			}
		}
	}
	return op, p, value
}

// acceptsNames is false for an id, after which a further segment is far likelier to be a wrong route.
func (x *Index) acceptsNames(p *Parameter) bool {
	schema := x.Schema(p.Schema)
	isText := schema.Types == 0 || schema.Types&TypeString != 0
	return isText && schema.Enum.Len() == 0 && (p.EncodedSlashes || !strings.HasSuffix(strings.ToLower(p.Name), "id"))
}
