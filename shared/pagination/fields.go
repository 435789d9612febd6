package pagination

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Bounds on the fields of a body. Values beyond them are skipped.
const (
	maxMembers = 64 // of an object other than the root
	maxFields  = 2048
	maxDepth   = 5
)

// headerRoot starts the path of a header, as in x-codemode-paging.
const headerRoot = "header"

// field is a value in a response outside any array, a header, or a property that the response's schema declares.
type field struct {
	path         []string // empty for the whole body
	word, parent string   // the normalized names of the field, and of the object that holds it
	types        contract.Types
	raw          string // its JSON; "" for a declared property
}

const numberTypes, containerTypes = contract.TypeInteger | contract.TypeNumber, contract.TypeObject | contract.TypeArray

func newField(path []string, types contract.Types, raw string) field {
	names := append([]string{"", ""}, path...)
	return field{path: path, word: normalize(names[len(names)-1]), parent: normalize(names[len(names)-2]), types: types, raw: raw}
}

func (f field) String() string { return strings.Join(f.path, ".") }

func (f field) is(types contract.Types) bool { return f.types&types != 0 }

// text returns the text of a scalar, and "" for any other value or a nil field.
func (f *field) text() string {
	if f == nil || f.is(containerTypes) {
		return ""
	}
	return gjson.Parse(f.raw).String()
}

// count returns the field's non-negative integer, or -1.
func (f *field) count() int { return parseCount(f.text(), -1) }

func parseCount(text string, fallback int) int {
	if n, err := strconv.ParseUint(text, 10, 48); err == nil {
		return int(n)
	}
	return fallback
}

// isEmpty reports whether the field is one of the values with which APIs write "none".
func (f field) isEmpty() bool {
	return len(f.raw) < 32 && words{"", "null", "false", `""`, "0", `"0"`, "-1", "{}", "[]"}.has(strings.Join(strings.Fields(f.raw), ""))
}

// holdsPosition reports whether the field has a value for parameter. For a cursor, 0 is the end, but Meilisearch's from continues at id 0.
func (f field) holdsPosition(parameter string) bool {
	return !f.isEmpty() || f.raw == "0" && strings.TrimPrefix(parameter, inQuery+".") == "from"
}

// findField returns the field with a dotted name, or nil.
func findField(fields []field, name string) *field {
	return findFirst(fields, func(f field) bool {
		return f.String() == name || len(f.path) > 1 && f.path[0] == headerRoot && strings.EqualFold(f.String(), name)
	})
}

var jsonTypes = [...]contract.Types{gjson.Null: contract.TypeNull, gjson.True: contract.TypeBoolean, gjson.False: contract.TypeBoolean,
	gjson.Number: contract.TypeNumber, gjson.String: contract.TypeString, gjson.JSON: contract.TypeObject}

// scanBody returns the fields of a JSON text, the root first. It does not validate the text, and refers to it.
func scanBody(body []byte) []field {
	return appendFields(nil, nil, gjson.Parse(unsafe.String(unsafe.SliceData(body), len(body))))
}

func appendFields(fields []field, path []string, v gjson.Result) []field {
	f := newField(path, jsonTypes[v.Type], v.Raw)
	if v.IsArray() {
		f.types = contract.TypeArray
	}
	fields = append(fields, f)
	if v.IsObject() && len(path) < maxDepth || v.IsArray() && (f.word == "links" || f.word == "link") {
		memberCount := 0
		for name, member := range v.ForEach {
			if v.IsArray() { // links: [{rel: "next", href}] is read as links: {next: href}
				name, member = findMember(member, "rel", "relation"), findMember(member, "href", "url", "uri")
			}
			memberCount++
			if memberCount <= maxMembers && len(fields) < maxFields || len(path) == 0 && memberCount <= maxFields {
				fields = appendFields(fields, append(slices.Clip(path), name.Str), member)
			}
		}
	}
	return fields
}

// findMember returns the member of an object that has the earliest of names.
func findMember(object gjson.Result, names ...string) (found gjson.Result) {
	for name, member := range object.ForEach {
		if i := slices.Index(names, name.Str); i == 0 {
			return member
		} else if i > 0 {
			found, names = member, names[:i]
		}
	}
	return found
}

// readHeaders returns the headers as fields, after each relation of a Link header as header.link.RELATION.
func readHeaders(header http.Header) []field {
	fields := readLinkHeader(header)
	for _, name := range slices.Sorted(maps.Keys(header)) {
		text := header.Get(name)
		f := newField([]string{headerRoot, name}, contract.TypeString, quote(text))
		f.word = strings.TrimPrefix(f.word, "pagination")
		if text == "true" || text == "false" {
			f.types, f.raw = contract.TypeBoolean, text
		} else {
			_, total, _ := strings.Cut(text, "/")
			if f.word == "contentrange" && !strings.HasPrefix(text, "bytes") {
				f.word, f.raw = "total", quote(total)
			}
		}
		fields = append(fields, f)
	}
	return fields
}

// linkToken matches a target or a parameter of RFC 8288's <target>; rel="a b". Either may hold commas.
var linkToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<([^>]*)>|;\s*([\w*-]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^;,]*)`)
})

func readLinkHeader(header http.Header) (fields []field) {
	if len(header["Link"]) == 0 {
		return nil
	}
	target, first := "", 0
	for _, token := range linkToken().FindAllStringSubmatch(strings.Join(header["Link"], ","), maxFields) {
		name, text := strings.ToLower(token[2]), strings.ToLower(strings.Trim(token[3], ` "'`))
		switch {
		case name == "":
			target, first = strings.TrimSpace(token[1]), len(fields)
		case name == "rel" && target != "":
			for relation := range strings.FieldsSeq(text) {
				fields = append(fields, newField([]string{headerRoot, "link", relation}, contract.TypeString, quote(target)))
			}
		case name == "results" && text == "false" && first < len(fields): // Sentry links past the end, and marks that link
			fields[first].raw = "null"
		}
	}
	return fields
}

func quote(text string) string { return string(value.AppendQuoted(nil, text)) }
