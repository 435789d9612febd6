package search

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/rank"
	"github.com/codemode-lambda/codemode/shared/search/signature"
	"github.com/codemode-lambda/codemode/shared/search/words"
	"github.com/codemode-lambda/codemode/shared/text"
)

// describeOperation shows one operation in depth, or one part that was cut. The fields that focus names are the last to be cut.
func (c catalog) describeOperation(name, focus string) (string, error) {
	name = strings.Trim(name, "\"'`")
	selected, rest := c.cutAPIName(name)
	if api, skip, ok := parseGroupsName(rest); ok {
		return selected.describeGroups(api, skip)
	}
	refs, refused := c.findExact(name)
	if part, ok := signature.ParseName(rest); ok && len(refs) == 0 {
		return selected.describePart(part)
	}
	if len(refs) == 0 {
		return "", selected.newUnknownOperationError(rest, c.describeRefusal(refused))
	}
	v := c[refs[0].Source]
	var ids []contract.OperationID
	for _, ref := range refs {
		if ref.Source != refs[0].Source || v.Index.Route(ref.ID) != v.Index.Route(refs[0].ID) {
			return c.formatHits(refs[:min(len(refs), MaxLimit)], rank.Ranking{BestHits: refs, Words: make([][]string, len(c))}, MaxAnswerBytes), nil
		}
		ids = append(ids, ref.ID)
	}
	return v.formatDetail(ids[0], ids[1:], focus), nil
}

// formatDetail shows the operation id in depth, and names sameRoute: the other operations with its route.
func (v view) formatDetail(id contract.OperationID, sameRoute []contract.OperationID, focus string) string {
	op := v.Index.Operation(id)
	head, tail := v.formatHeading(op), v.formatLookups(id)
	for _, otherID := range sameRoute[:min(len(sameRoute), 8)] {
		other := v.Index.Operation(otherID)
		tail += "  also " + signature.Name{API: v.Name, Operation: otherID}.String() + " " + words.Title(other.Summary, other.Description) + "\n"
	}
	tail += v.formatWorkspace(id)
	d := signature.Detail{InputBytes: 3900, ResponseBytes: 2300, MaxBytes: MaxAnswerBytes - len(head) - len(tail) - len(truncationHint), MaxFieldDescriptionBytes: 160, MaxDescriptionBytes: 900, Supplied: v.supplied()}
	for word := range words.Split(focus) {
		d.Focus = append(d.Focus, words.Singular(word))
	}
	d.Focus = d.Focus[:min(len(d.Focus), 32)]
	lines, truncated := v.signatures.Format(op, d)
	if truncated || len(sameRoute) > 0 {
		tail += truncationHint
	}
	return head + lines + tail
}

func (c catalog) describePart(name signature.Name) (string, error) {
	// One error for all, so that names cannot be tried to learn what is hidden.
	unknown := errors.New("nothing has the name " + text.Truncate(name.String(), 200) + ": copy it from a fresh answer")
	v, ok := c.findAPI(name.API)
	if !ok || int(name.Operation) >= v.Index.Len() || !v.isAllowed(name.Operation) {
		return "", unknown
	}
	name.API = v.Name
	if name.IsOperation() {
		return v.formatDetail(name.Operation, nil, ""), nil
	}
	head := name.String() + " of " + v.formatRoute(v.Index.Route(name.Operation)) + "\n"
	lines, truncated, ok := v.signatures.FormatPart(name, v.supplied(), MaxAnswerBytes-len(head)-len(truncationHint))
	if !ok {
		return "", unknown
	}
	if truncated {
		lines += truncationHint
	}
	return head + lines, nil
}

// findExact finds the operations that a text names, optionally after their API's name, and partitions them by whether the
// caller may call them.
func (c catalog) findExact(text string) (allowed, refused []rank.Ref) {
	selected, text := c.cutAPIName(strings.TrimSpace(text))
	for source, v := range c {
		if len(selected) < len(c) && v.Name != selected[0].Name {
			continue
		}
		for _, id := range v.findNamed(text) {
			ref := (rank.Ref{Source: source, ID: id})
			if v.isAllowed(id) {
				allowed = append(allowed, ref)
			} else {
				refused = append(refused, ref)
			}
		}
	}
	return allowed, refused
}

// findNamed finds the operations that a text names by route, path or operationId.
func (v view) findNamed(text string) (ids []contract.OperationID) {
	for id := range v.table.FindByName(text) {
		if name := v.Index.Operation(id).Name; name == text {
			ids = slices.Insert(ids, 0, id)
		} else if strings.EqualFold(name, text) {
			ids = append(ids, id)
		}
	}
	if method, path, ok := splitRoute(text); ok && len(ids) == 0 {
		ids = v.findByRoute(method, path)
	}
	return ids
}

// splitRoute reads "GET /a", "/a" and a hit's whole heading. The method may be "".
func splitRoute(text string) (method, path string, ok bool) {
	path = text
	if first, rest, spaced := strings.Cut(text, " "); spaced && !strings.Contains(first, "/") {
		method, path = strings.ToUpper(first), strings.TrimSpace(rest)
	}
	path, _, _ = strings.Cut(path, "  ")
	return method, path, strings.HasPrefix(path, "/") || strings.Contains(path, "://")
}

// findByRoute finds the operations of a template, whatever it calls its parameters, or else of a path with values filled in.
func (v view) findByRoute(method, path string) (ids []contract.OperationID) {
	path, _, _ = strings.Cut(path, "#")
	bare, query, _ := strings.Cut(path, "?")
	for _, template := range []string{path, bare, strings.TrimSuffix(bare, "/"), strings.TrimPrefix(bare, v.Index.Info().BasePath)} {
		template = rank.NormalizeTemplate(template)
		for id := range v.table.FindByName(template) {
			if route := v.Index.Route(id); (method == "" || method == route.Method) && strings.EqualFold(rank.NormalizeTemplate(route.Path), template) {
				ids = append(ids, id)
			}
		}
		if len(ids) > 0 {
			return ids
		}
	}
	relative, err := v.Index.MakeRelative(bare)
	if err != nil {
		return nil
	}
	methods := []string{method}
	if method == "" {
		methods = []string{"GET", "POST", "PUT", "PATCH", "DELETE"}
	}
	for _, method := range methods {
		if match, err := v.Index.Match(method, relative, query); err == nil {
			ids = append(ids, match.Operation.ID)
		}
	}
	return ids
}

// newUnknownOperationError gives the error for an operation name that matches nothing allowed. The notice refusal may be "".
func (c catalog) newUnknownOperationError(name, refusal string) error {
	message := cmp.Or(strings.TrimSpace(refusal), "Unknown operation.")
	var nearest []rank.Ref
	if method, path, ok := splitRoute(name); ok {
		nearest = c.findNearest(method, path)
	}
	if len(nearest) == 0 {
		nearest, _ = c.rankNearest(name)
	}
	var routes []string
	for _, ref := range nearest {
		routes = append(routes, c[ref.Source].formatRoute(c.route(ref)))
	}
	if len(routes) > 0 {
		message += " Nearest: " + strings.Join(routes, "; ") + "."
	}
	return errors.New(message + " Use query to search by words.")
}
