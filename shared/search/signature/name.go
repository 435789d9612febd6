package signature

import (
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// The sections of an operation that a Name can stand for.
const (
	aboutSection   = "about"
	pathSection    = "path"
	querySection   = "query"
	headerSection  = "headers"
	outlineSection = "parts"
	requestSchema  = "in"
	responseSchema = "out"
)

// maxRefs bounds the schemas in one Name.
const maxRefs = 8

// Name stands for something that was cut: "#12.query", "#12.out340", or with the members to skip "#12.out340+80".
// It starts with its operation, so that whoever may not see the operation cannot see the part.
// In a named API, the API's name comes first: "#billing:12.query".
type Name struct {
	API       string
	Operation contract.OperationID
	section   string // "" for the operation itself
	refs      []contract.Ref
	skip      int
}

// IsOperation reports whether the name is that of the operation itself.
func (n Name) IsOperation() bool { return n.section == "" }

func (n Name) String() string {
	text := append(make([]byte, 0, 32), '#')
	if n.API != "" {
		text = append(append(text, n.API...), ':')
	}
	text = strconv.AppendUint(text, uint64(n.Operation), 10)
	if n.section != "" {
		text = append(append(text, '.'), n.section...)
	}
	for i, ref := range n.refs {
		if i > 0 {
			text = append(text, '_')
		}
		text = strconv.AppendUint(text, uint64(ref), 10)
	}
	if n.skip > 0 {
		text = strconv.AppendInt(append(text, '+'), int64(n.skip), 10)
	}
	return string(text)
}

func (r *renderer) formatName(s shape) string {
	n := Name{API: r.api, Operation: r.op.ID, section: responseSchema, refs: s.from[:min(len(s.from), maxRefs)]}
	if r.isRequest {
		n.section = requestSchema
	}
	return n.String()
}

// ParseName reads a Name, with or without the label before it and the "[]" or "|null" after it.
func ParseName(text string) (n Name, ok bool) {
	_, text, ok = strings.Cut(text, "#")
	if end := strings.IndexAny(text, "[|,) "); end >= 0 {
		text = text[:end]
	}
	if api, rest, named := strings.Cut(text, ":"); named {
		n.API, text = api, rest
	}
	number := func(digits string) uint32 {
		n, err := strconv.ParseUint(digits, 10, 31)
		ok = ok && err == nil
		return uint32(n)
	}
	text, skip, skips := strings.Cut(text, "+")
	if skips {
		n.skip = int(number(skip))
	}
	operation, text, _ := strings.Cut(text, ".")
	n.Operation, n.section = contract.OperationID(number(operation)), strings.TrimRight(text, "0123456789_")
	if n.section == requestSchema || n.section == responseSchema {
		for _, digits := range strings.SplitN(text[len(n.section):], "_", maxRefs) {
			n.refs = append(n.refs, contract.Ref(number(digits)))
		}
	}
	return n, ok
}

// reaches reports whether the operation's own schemas lead to all of these.
func (r *renderer) reaches(refs []contract.Ref) bool {
	queue := []contract.Ref{contract.Any, r.op.Response.Schema}
	for _, p := range r.op.Parameters {
		queue = append(queue, p.Schema)
	}
	for _, body := range r.op.Bodies {
		queue = append(queue, body.Schema)
	}
	missing, seen := slices.Clone(refs), map[contract.Ref]bool{}
	for ; len(queue) > 0 && len(missing) > 0; queue = queue[1:] {
		ref := queue[0]
		if seen[ref] {
			continue
		}
		seen[ref] = true
		missing = slices.DeleteFunc(missing, func(other contract.Ref) bool { return other == ref })
		s := r.index.Schema(ref)
		for _, inner := range [][]contract.Ref{{s.Items, s.Additional, s.Then, s.Else}, s.PrefixItems, s.AllOf, s.AnyOf, s.OneOf} {
			queue = append(queue, inner...)
		}
		for _, properties := range [][]contract.Property{s.Properties, s.PatternProperties, s.Mapping} {
			for _, property := range properties {
				queue = append(queue, property.Schema)
			}
		}
	}
	return len(missing) == 0
}
