package pagination

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/codemode-lambda/codemode/shared/contract"
)

// input is a parameter, or a field of the request body.
type input struct {
	in          string // inQuery, inHeaders or inBody
	path        []string
	exploded    bool   // a member of an object, which the query has under the member's own name
	word        string // its normalized name
	role        role
	description string // its words in lower case, each between spaces
	types       contract.Types
	required    bool
	initial     int // its default, or else its minimum, or -1
	defaultSize int // its default, or 0
}

func (in input) String() string { return in.in + "." + strings.Join(in.path, ".") }

// key returns the input's name in a query string.
func (in *input) key() string {
	if len(in.path) == 2 && !in.exploded {
		return in.path[0] + "[" + in.path[1] + "]"
	}
	return in.path[len(in.path)-1]
}

// mentions reports whether the description has one of the terms as whole words.
func (in *input) mentions(terms ...string) bool {
	return slices.ContainsFunc(terms, func(term string) bool { return strings.Contains(in.description, " "+term+" ") })
}

func (in *input) isString() bool { return in.types == contract.TypeString }

// Terms in a description. Under issuedTerms, a response supplies the input's value.
var (
	timeTerms   = words{"date", "time", "timestamp", "epoch"}
	tokenTerms  = words{"token", "cursor", "opaque"}
	issuedTerms = words{"returned", "previous", "previously", "response", "responses", "opaque", "next cursor", "next page"}
)

// roleOverrides correct the role that an input has by name alone. The first whose conditions all hold applies.
var roleOverrides = []struct {
	from, to            role
	names               words
	types               contract.Types
	mentioned, excluded words // the description has one of the former, and none of the latter
}{
	{from: pageRole, to: cursorRole, types: contract.TypeString, mentioned: tokenTerms},
	{from: offsetRole, to: cursorRole, types: contract.TypeString, mentioned: tokenTerms},
	{from: offsetRole, to: noRole, names: words{"start", "startat"}, mentioned: timeTerms},
	{from: offsetRole, to: unknownRole, names: words{"start", "startat", "startindex"}, types: contract.TypeString},
	{from: offsetRole, to: unknownRole, names: words{"start", "startat", "startindex"}, mentioned: words{"line", "byte", "id"}},
	{from: cursorRole, to: afterIDRole, mentioned: words{"id"}, excluded: append(words{"token"}, issuedTerms...)},
	{from: afterRole, to: afterIDRole, mentioned: words{"id"}, excluded: append(words{"token"}, issuedTerms...)},
	{from: afterRole, to: afterIDRole, mentioned: words{"object id", "last id", "id of the last"}},
	{from: afterRole, to: noRole, mentioned: timeTerms},
	{to: aboveIDRole, names: words{"since"}, mentioned: words{"id"}, excluded: timeTerms},
	{to: belowIDRole, names: words{"before"}, mentioned: words{"id"}, excluded: append(words{"cursor"}, timeTerms...)},
	{to: pageRole, types: contract.TypeInteger, mentioned: words{"page number"}, excluded: words{"size"}},
	{to: offsetRole, types: contract.TypeInteger, mentioned: words{"pagination offset", "paging offset"}},
	{to: offsetRole, types: contract.TypeInteger, names: words{"from"}, mentioned: words{"offset", "skip", "index"}, excluded: timeTerms},
	{to: sizeRole, types: contract.TypeInteger, names: words{"size", "count", "max", "rows"}, mentioned: words{"", "page", "results", "items", "return"}},
}

func (in *input) detectRole(isEnum bool) role {
	named := lookupRole(in.word)
	for _, o := range roleOverrides {
		if named == o.from && (o.names == nil || o.names.has(in.word)) && (o.types == 0 || o.types == in.types) && (o.mentioned == nil || in.mentions(o.mentioned...)) && !in.mentions(o.excluded...) {
			return o.to
		}
	}
	if named == noRole && !isEnum && in.maySelectPage() {
		return unknownRole
	}
	return named
}

// maySelectPage reports whether an input without a known role is an integer, an object or cursor-like, and no evident filter.
func (in *input) maySelectPage() bool {
	isPosition := positionParts.end(in.word) || slices.ContainsFunc(positionParts, func(part string) bool { return strings.HasPrefix(in.word, part) })
	switch {
	case cursorParts.occurIn(in.word), words{"paginat", "paging", "cursor", "next page"}.occurIn(in.description):
		return true
	case in.in == inHeaders:
		return in.word == "range"
	case in.types&numberTypes != 0:
		return isPosition || in.types&contract.TypeInteger != 0 && !words{"id", "year", "month", "day", "hour"}.end(in.word)
	}
	return in.types&contract.TypeObject != 0 || isPosition && !in.mentions(timeTerms...) && !words{"name", "date", "time", "at"}.end(in.word)
}

// newInput completes in, which has its location, from its schema. A format such as date-time counts as a part of the description.
func newInput(in input, schema contract.Schema) input {
	if strings.HasPrefix(schema.Format, "date") {
		schema.Description += " date"
	}
	in.description = " " + strings.Join(strings.FieldsFunc(strings.ToLower(schema.Description), func(r rune) bool { return !unicode.IsLetter(r) }), " ") + " "
	in.initial, in.defaultSize = parseCount(cmp.Or(schema.Default.Text(), schema.Minimum), -1), parseCount(schema.Default.Text(), 0)
	in.types, in.word = schema.Types&^contract.TypeNull, normalize(strings.Join(in.path, ""))
	if lookupRole(in.word) == noRole {
		in.word = normalize(in.path[len(in.path)-1])
	}
	if in.types != contract.TypeBoolean {
		in.role = in.detectRole(schema.Enum.Len() > 0)
	}
	return in
}

// appendInputs appends in, or its members if it is a whole body or query, or an object of paging parameters.
func (l *List) appendInputs(in input, ref contract.Ref, description string) {
	schema := l.mergeSchema(ref)
	if len(schema.Properties) > 0 && (len(in.path) == 0 || len(in.path) == 1 && isMetadata(normalize(in.path[0]))) {
		for _, property := range schema.Properties {
			member := input{in: in.in, path: append(slices.Clip(in.path), property.Name), exploded: in.exploded, required: in.required && slices.Contains(schema.Required, property.Name)}
			l.appendInputs(member, property.Schema, "")
		}
	} else if len(in.path) > 0 {
		schema.Description = cmp.Or(description, schema.Description)
		l.inputs = append(l.inputs, newInput(in, schema))
	}
}

// findInput returns the first input that has one of the roles, which are in order of preference, or nil.
func (l *List) findInput(roles ...role) (found *input) {
	for _, role := range roles {
		found = cmp.Or(found, findFirst(l.inputs, func(in input) bool { return in.role == role }))
	}
	return found
}

// resolveInput returns the input that a rule names. It adds one that only a link or an unvalidated operation has.
func (l *List) resolveInput(name string) *input {
	named := input{in: inQuery, path: []string{name}, word: normalize(name), initial: -1}
	if l.rule.InBody {
		named.in, named.path = inBody, strings.Split(name, ".")
	}
	matches := func(in input) bool {
		return in.String() == name || in.String() == named.String() || in.in == inQuery && named.in == inQuery && in.key() == name
	}
	if !slices.ContainsFunc(l.inputs, matches) {
		l.inputs = append(l.inputs, named)
	}
	return findFirst(l.inputs, matches)
}
