// Package sample builds calls from a contract's schemas, without the validator's help.
package sample

import (
	"cmp"
	"math"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Generator builds calls that are meant to be valid. It does not heed every keyword, so some are not.
type Generator struct {
	Index *contract.Index
	// Random picks optional fields, branches and texts. With none, a call is the smallest there is.
	Random *rand.Rand
	Texts  []string // for strings that may be anything

	budget int // how many more values the call may have
}

// Bounds on a call, since schemas may be circular and their minimums huge.
const (
	maxDepth     = 12
	maxValues    = 2000
	maxTextBytes = 1 << 16
)

func (g *Generator) pick(n int) int {
	if g.Random == nil {
		return 0
	}
	return g.Random.IntN(n)
}

// pickBranches returns one branch of each of a schema's unions.
func (g *Generator) pickBranches(s *contract.Schema) (branches []contract.Ref) {
	for _, union := range [][]contract.Ref{s.AnyOf, s.OneOf} {
		if len(union) > 0 {
			branches = append(branches, union[g.pick(len(union))])
		}
	}
	return branches
}

func (g *Generator) value(depth int, refs ...contract.Ref) value.Value {
	g.budget--
	var items []contract.Ref // of every part, where Merge keeps the first
	var types contract.Types // that the parts share, where Merge gives their union
	all := contract.Resolver{Lookup: g.Index.Schema, Branches: func(s *contract.Schema) []contract.Ref {
		items, types = append(items, s.Items), cmp.Or(types&s.Types, types, s.Types)
		return g.pickBranches(s)
	}}.Merge(refs...)
	if count := all.Enum.Len(); count > 0 {
		return listItems(all.Enum)[g.pick(count)]
	}
	switch {
	case types&contract.TypeObject != 0, types == 0 && len(all.Properties)+len(all.Required) > 0:
		return g.object(depth, &all)
	case types&contract.TypeArray != 0:
		list := make([]value.Value, g.count(depth, all.ItemCount))
		for i := range list {
			list[i] = g.value(depth+1, items...)
		}
		return value.NewArray(list...)
	case types&(contract.TypeInteger|contract.TypeNumber) != 0:
		return value.NewNumber(strconv.Itoa(min(bound(all.Maximum, math.MaxInt), max(bound(all.Minimum, 1), bound(all.ExclusiveMinimum, 0)+1)+g.pick(5))))
	case types&contract.TypeBoolean != 0:
		return value.NewBool(g.pick(2) == 0)
	case types == contract.TypeNull:
		var null value.Builder
		null.Null()
		return null.Value()
	default:
		return g.text(&all)
	}
}

// count chooses the length of an array.
func (g *Generator) count(depth int, allowed contract.Range) int {
	count := max(allowed.Min, 1+g.pick(3))
	if allowed.HasMax {
		count = min(count, allowed.Max)
	}
	if depth >= maxDepth || count > g.budget {
		return 0
	}
	return count
}

func bound(literal string, otherwise int) int {
	if n, err := strconv.ParseFloat(literal, 64); err == nil && math.Abs(n) < 1e15 {
		return int(n)
	}
	return otherwise
}

func (g *Generator) text(s *contract.Schema) value.Value {
	switch {
	case s.Format == "binary":
		return value.NewBytes([]byte("\xff\r\n--file"))
	case s.Pattern != "":
		return value.NewString(g.matching(s.Pattern, s.Length))
	case s.Length.Min > 1 || len(g.Texts) == 0:
		return value.NewString(strings.Repeat("x", min(max(s.Length.Min, 1), maxTextBytes)))
	default:
		return value.NewString(g.Texts[g.pick(len(g.Texts))])
	}
}

func (g *Generator) object(depth int, s *contract.Schema) value.Value {
	names := slices.Clone(s.Required)
	for _, p := range s.Properties {
		if depth < 3 && g.pick(2) == 1 || len(names) < s.PropertyCount.Min || len(names) == 0 && g.Random != nil {
			names = append(names, p.Name)
		}
	}
	if len(names) < s.PropertyCount.Min || s.Open && g.Random != nil {
		names = append(names, "key")
	}
	var members []value.Member
	for i, name := range names {
		var refs []contract.Ref
		for _, p := range s.Properties {
			if p.Name == name {
				refs = append(refs, p.Schema)
			}
		}
		if len(refs) == 0 {
			refs = append(refs, s.Additional)
		}
		if slices.Index(names, name) == i && depth < maxDepth && g.budget > 0 {
			members = append(members, value.Member{Key: name, Value: g.value(depth+1, refs...)})
		}
	}
	return value.NewObject(members...)
}

func listItems(array value.Value) (items []value.Value) {
	for _, item := range array.Items() {
		items = append(items, item)
	}
	return items
}

// GenerateCall builds a call of op. given overrides the generated values: by a parameter's name, or "" for the body.
func (g *Generator) GenerateCall(op *contract.Operation, body int, input map[string]value.Value) (path string, in gate.Input) {
	path, in.RawQuery, _ = strings.Cut(op.Path, "?")
	conditions := op.Conditions()
	g.budget = maxValues
	var query, headers []value.Member
	for _, p := range op.Parameters {
		v, ok := input[p.Name]
		chooses := p.In == contract.InQuery && slices.ContainsFunc(conditions, func(c contract.Condition) bool { return c.Name == p.Name })
		if !ok && !p.Required && !chooses && g.pick(2) == 0 {
			continue
		}
		plain := Generator{Index: g.Index, Random: g.Random, budget: maxValues}
		switch {
		case ok:
		case p.Segments != "":
			v = value.NewString(strings.NewReplacer("**", "x", "*", "x").Replace(p.Segments))
		case p.In == contract.InQuery:
			v = g.value(0, p.Schema)
		default:
			v = plain.value(0, p.Schema)
		}
		switch {
		case p.In == contract.InPath:
			text := pathText(v, p)
			path = strings.NewReplacer("{"+p.Name+"}", text, "{"+p.Name+"+}", text).Replace(path)
		case chooses: // the path key has its value, or a placeholder for it
			in.RawQuery = strings.ReplaceAll(in.RawQuery, "{"+p.Name+"}", url.QueryEscape(v.Text()))
		case p.In == contract.InQuery:
			query = append(query, value.Member{Key: p.Name, Value: v})
		case p.In == contract.InHeader && contract.IsSettable(p.Name):
			headers = append(headers, value.Member{Key: p.Name, Value: v})
		}
	}
	if len(op.Bodies) > 0 {
		if in.Body = input[""]; in.Body.Kind() == value.Absent && (op.BodyRequired || g.Random != nil) {
			in.Body = g.value(0, op.Bodies[body].Schema)
		}
		if body > 0 {
			headers = append(headers, value.Member{Key: "Content-Type", Value: value.NewString(op.Bodies[body].MediaType)})
		}
	}
	in.Query, in.Headers = value.NewObject(query...), value.NewObject(headers...)
	return path, in
}

func pathText(v value.Value, p contract.Parameter) string {
	if v.Kind() == value.Array {
		var texts []string
		for _, item := range v.Items() {
			texts = append(texts, pathText(item, p))
		}
		return strings.Join(texts, ",")
	}
	text := url.PathEscape(v.Text())
	if p.MultiSegment || p.Segments != "" {
		return strings.ReplaceAll(text, "%2F", "/")
	}
	return text
}
