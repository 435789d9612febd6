package pagination

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/pagination/paginator"
)

// metadata is what a response states about the rest of the list. Each field may be nil.
type metadata struct {
	fields           []field // all that describe the page
	next             []nextField
	more, done       *field // booleans
	total, pageCount *field
	lastLink         *field
}

// nextField may hold the link or the cursor of the next page.
type nextField struct {
	field
	input  *input // takes the cursor; nil if none is known to
	isEcho bool   // it has the name of a cursor without "next", and so may be this page's own
}

func (n nextField) isUsable() bool {
	return n.input != nil || isLinkName(n.field, "next") || n.word == "next" || n.word == "nextpage"
}

func (n nextField) isLink() bool {
	text := n.text()
	// A cursor in base64 may start with a slash.
	isURL := strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") || strings.Contains(text, "?") && strings.Contains(text, "=") ||
		strings.HasPrefix(text, "/") && n.input == nil
	return isLinkName(n.field, "next") || isURL && (n.word == "next" || n.word == "nextpage")
}

// readMetadata classifies fields by name. A name that the rule declares takes precedence.
func (l *List) readMetadata(fields []field, itemsPath []string) (m metadata) {
	m.fields = filter(fields, func(f field) bool { return describesPage(f, itemsPath) })
	findFlag := func(matches func(string) bool) *field { // which may be 1 or "true"
		return findFirst(m.fields, func(f field) bool {
			return (f.is(contract.TypeBoolean) || strings.HasPrefix(f.word, "has")) && matches(f.word)
		})
	}
	m.total, m.pageCount = m.findNumber(totalNames...), m.findNumber(pageCountNames...)
	if m.total == nil && !slices.ContainsFunc(l.inputs, func(in input) bool { return in.word == "count" && in.types != contract.TypeBoolean }) {
		m.total = m.findNumber("count")
	}
	// Beside a total, Gitea's "truncated" is also true on the last page.
	m.more = findFlag(func(word string) bool {
		return strings.HasPrefix(word, "hasmore") || moreNames.has(word) || word == "truncated" && m.total == nil
	})
	m.done, m.lastLink = findFlag(doneNames.has), findFirst(m.fields, func(f field) bool { return isLinkName(f, "last") })
	if l.rule.More != "" {
		m.more, m.done = findField(fields, l.rule.More), nil
	}
	if l.rule.Total != "" {
		m.total = findField(fields, l.rule.Total)
	}
	for _, f := range m.fields {
		if next := l.classifyNext(f); next != nil {
			m.next = append(m.next, *next)
		}
	}
	return m
}

func (m *metadata) findNumber(names ...string) *field {
	return findFirst(m.fields, func(f field) bool {
		return f.is(numberTypes|contract.TypeString) && (words(names).has(f.word) || f.word == "value" && words(names).has(f.parent))
	})
}

func (m *metadata) continuation() paginator.Continuation {
	flag, err := strconv.ParseBool(cmp.Or(m.more, m.done).text())
	switch {
	case err != nil:
		return paginator.Unstated
	case flag == (m.more != nil):
		return paginator.HasMore
	}
	return paginator.NoMore
}

// describesPage reports whether a field is at the root, beside the items, a header, or in an object such as meta.
func describesPage(f field, itemsPath []string) bool {
	for i := range len(f.path) - 1 {
		isBesideItems := len(itemsPath) > i+1 && itemsPath[i] == f.path[i]
		word := normalize(f.path[i])
		if !isBesideItems && !isMetadata(word) && word != headerRoot && word != "total" && (i == 0 || !strings.Contains(normalize(f.path[i-1]), "link")) {
			return false
		}
	}
	return len(f.path) > 0 && !slices.Equal(f.path, itemsPath)
}

// isLinkName reports whether a field's name says that it is the URL of a relation: next_url, links.next or next.href.
func isLinkName(f field, relation string) bool {
	name := strings.Replace(strings.ReplaceAll(f.parent+f.word, "nextcloud", ""), "loadmore", "next", 1)
	return !f.is(contract.TypeObject) && (words{"link", "url", "uri", "href", "path"}.end(f.word) && strings.Contains(name, relation) ||
		f.word == relation && strings.Contains(f.parent, "link"))
}

// classifyNext returns nil if f cannot hold the next link or cursor.
func (l *List) classifyNext(f field) *nextField {
	token := l.findInput(cursorRole, afterRole, afterIDRole)
	switch word, isNext := strings.CutPrefix(f.word, "next"); {
	case isLinkName(f, "next"):
		return &nextField{field: f}
	case f.word == "lastevaluatedkey", f.word == "endcursor":
		return &nextField{field: f, input: token}
	case !f.is(numberTypes | contract.TypeString | contract.TypeNull):
		return nil
	case isNext || strings.HasPrefix(f.parent, "next"):
		return l.classifyNamedNext(f, word, token)
	}
	return l.classifyEcho(f, token)
}

// classifyNamedNext finds the input that takes a field named "next" followed by word.
func (l *List) classifyNamedNext(f field, word string, token *input) *nextField {
	named := findFirst(l.inputs, func(in input) bool { return in.role != sizeRole && (in.word == word || in.word == f.word) })
	numbers := filter(l.inputs, func(in input) bool {
		return !f.is(contract.TypeString) && in.role.isNumber() || in.word == "from" && !in.mentions(timeTerms...)
	})
	switch {
	case named != nil && (token == nil || named.role.isPosition()):
		token = named
	case word == "" && token == nil && len(numbers) == 1:
		token = &numbers[0]
	case !words{"", "page", "token"}.has(word) && lookupRole(word) != cursorRole:
		return nil
	}
	return &nextField{field: f, input: token}
}

func (l *List) classifyEcho(f field, token *input) *nextField {
	named := findFirst(l.inputs, func(in input) bool {
		// A token under the name of an offset is the next one, since an echo would be a number.
		return in.word == f.word && (in.role == cursorRole || in.role == afterRole || in.role == offsetRole && in.isString() && f.is(contract.TypeString) && f.count() < 0)
	})
	if named != nil || lookupRole(f.word) == cursorRole && !(words{"start", "first", "pageinfo"}).occurIn(f.word) || f.word == "lastid" && token != nil && token.role == afterRole {
		return &nextField{field: f, input: cmp.Or(named, token), isEcho: true}
	}
	return nil
}
