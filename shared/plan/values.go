package plan

import (
	"cmp"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/value"
)

// getAt returns the value at a path of member names and array indexes, or Absent.
func getAt(v value.Value, path []string) value.Value {
	for _, name := range path {
		next := v.Get(name)
		if index, isIndex := parseIndex(name); isIndex {
			for i, item := range v.Items() {
				if i == index {
					next = item
				}
			}
		}
		v = next
	}
	return v
}

// setAt returns v with the member at path replaced, or removed if member is Absent. It creates missing objects.
func setAt(v value.Value, path []string, member value.Value) value.Value {
	if len(path) == 0 {
		return member
	}
	members := listMembers(v)
	index := slices.IndexFunc(members, func(m value.Member) bool { return m.Key == path[0] })
	if index < 0 {
		index, members = len(members), append(members, value.Member{Key: path[0]})
	}
	members[index].Value = setAt(members[index].Value, path[1:], member)
	return value.NewObject(members...)
}

// appendName returns a new path for a member of the object at path.
func appendName(path []string, name string) []string { return append(slices.Clip(path), name) }

func containsPath(paths [][]string, path []string) bool {
	return slices.ContainsFunc(paths, func(other []string) bool { return slices.Equal(other, path) })
}

func listMembers(v value.Value) (members []value.Member) {
	for key, member := range v.Members() {
		members = append(members, value.Member{Key: key, Value: member})
	}
	return members
}

func listItems(v value.Value) (items []value.Value) {
	for _, item := range v.Items() {
		items = append(items, item)
	}
	return items
}

// indexMembers returns an object's members by name, since Value.Get takes linear time.
func indexMembers(v value.Value) map[string]value.Value {
	members := maps.Collect(v.Members())
	return members
}

func isScalar(v value.Value) bool { return v.Kind() == value.String || v.Kind() == value.Number }

func isEmpty(v value.Value) bool { return v.Kind() == value.Absent || v.Kind() == value.Null }

// isZero reports whether v is empty or is the zero value of its type, which many APIs omit or store for a cleared field.
func isZero(v value.Value) bool {
	return len(v.Encoded()) < 16 && slices.Contains([]string{"null", "false", "0", `""`, "[]", "{}"}, v.String())
}

// mask matches the server's own marker for a secret, and a word in which an API has hidden characters.
var mask = regexp.MustCompile(`\[redacted\]|"[^"\s]*(?:\*{4}|•{4})[^"\s]*"`)

// hasMask reports whether v holds a masked secret, which must not be written back.
func hasMask(v value.Value) bool { return mask.MatchString(v.String()) }

// mapTexts applies replace to each key, string and number of v, and replaces bytes with a description of them.
func mapTexts(v value.Value, replace func(string) string) value.Value {
	var out value.Builder
	appendMapped(&out, v, replace)
	return out.Value()
}

func appendMapped(out *value.Builder, v value.Value, replace func(string) string) {
	switch kind := v.Kind(); {
	case kind == value.Array || kind == value.Object:
		out.Begin(kind)
		for _, item := range v.Items() {
			appendMapped(out, item, replace)
		}
		for key, member := range v.Members() {
			out.String(replace(key))
			appendMapped(out, member, replace)
		}
		out.End()
	case kind == value.Bytes:
		name, mediaType := v.File()
		out.String("‹" + strings.Join(strings.Fields(replace(name+" "+mediaType)+" "+text.FormatCount(len(v.Text()), "byte")), " ") + "›")
	case replace(v.Text()) != v.Text():
		out.String(replace(v.Text()))
	default:
		out.Append(v)
	}
}

// identifierNames are the members by which a write can refer to an object that a read returns whole.
var identifierNames = []string{"id", "gid", "uid", "uuid", "name", "login", "username", "slug", "key", "email", "number"}

// listIdentifierNames returns the members by which written can refer to read: an object and its identifier, or an
// array of objects and their identifiers.
func listIdentifierNames(read, written value.Value) (names []string) {
	objects, identifiers := []value.Value{read}, []value.Value{written}
	if read.Kind() == value.Array {
		objects, identifiers = listItems(read), listItems(written)
	}
	if len(identifiers) == 0 || !isScalar(identifiers[0]) {
		return nil
	}
	for _, name := range identifierNames {
		texts := map[string]bool{}
		for _, object := range objects {
			texts[object.Get(name).Text()] = isScalar(object.Get(name))
		}
		if !slices.ContainsFunc(identifiers, func(identifier value.Value) bool { return !texts[identifier.Text()] }) {
			names = append(names, name)
		}
	}
	return names
}

// identifies reports whether written can only refer to the object read. Where that has an id, its number may be
// another object's id.
func identifies(read, written value.Value) bool {
	return slices.ContainsFunc(listIdentifierNames(read, written), func(name string) bool { return name != "number" || !isScalar(read.Get("id")) })
}

// projectIdentifiers replaces an object, or each object of an array, with its member name.
func projectIdentifiers(v value.Value, name string) value.Value {
	if v.Kind() != value.Array {
		return cmp.Or(v.Get(name), v)
	}
	items := listItems(v)
	for i, item := range items {
		items[i] = cmp.Or(item.Get(name), item)
	}
	return value.NewArray(items...)
}

// isEquivalent reports whether a value that was read says the same as one that is written. The order of members, the
// spelling of a number or an instant, null for an absent member, and an object's identifier for the object mean nothing.
func isEquivalent(read, written value.Value) bool {
	switch {
	case read == written:
		return true
	case isEmpty(read) || isEmpty(written):
		return isEmpty(read) && isEmpty(written)
	case read.Kind() == value.Array || written.Kind() == value.Array:
		return read.Kind() == written.Kind() && slices.EqualFunc(listItems(read), listItems(written), isEquivalent)
	case written.Kind() == value.Object:
		return read.Kind() == value.Object && len(listDifferentMembers(read, written)) == 0
	case read.Kind() == value.Object:
		return identifies(read, written)
	default:
		return read.Kind() == written.Kind() && isSameScalar(read, written)
	}
}

// listDifferentMembers returns the names of the members that are not equivalent in two objects.
func listDifferentMembers(read, written value.Value) (names []string) {
	remaining := indexMembers(written)
	for name, member := range read.Members() {
		if !isEquivalent(member, remaining[name]) {
			names = append(names, name)
		}
		delete(remaining, name)
	}
	for name := range written.Members() {
		if !isEmpty(remaining[name]) {
			names = append(names, name)
		}
	}
	return names
}

// isSameText reports whether two strings, numbers or booleans are spelled alike, whatever their types.
func isSameText(a, b value.Value) bool { return a.Text() != "" && a.Text() == b.Text() }

// isSameScalar compares two values of one kind.
func isSameScalar(a, b value.Value) bool {
	if a.Text() == b.Text() {
		return true
	}
	if a.Kind() == value.Number {
		const precision = 512 // bits; a longer literal is compared as text
		x, _, errX := big.ParseFloat(a.Text(), 10, precision, big.ToZero)
		y, _, errY := big.ParseFloat(b.Text(), 10, precision, big.ToZero)
		return errX == nil && errY == nil && len(a.Text())+len(b.Text()) < precision/4 && !x.IsInf() && x.Cmp(y) == 0
	}
	x, isTimeA := parseTime(a)
	y, isTimeB := parseTime(b)
	return isTimeA && isTimeB && x.Equal(y)
}

func parseTime(v value.Value) (time.Time, bool) {
	parsed, err := time.Parse(time.RFC3339Nano, v.Text())
	return parsed, err == nil
}

// holdsValue reports whether current can be what an API made of the value written. An API may convert a type, omit a
// zero value, expand an identifier, reorder a set, and add defaults to an object.
func holdsValue(current, written value.Value) bool {
	switch {
	case current == written:
		return true
	case current.Kind() == value.Array && written.Kind() == value.Array:
		items := listItems(current)
		for _, writtenItem := range written.Items() {
			index := slices.IndexFunc(items, func(item value.Value) bool { return holdsValue(item, writtenItem) })
			if index < 0 {
				return false
			}
			items = slices.Delete(items, index, index+1)
		}
		return len(items) == 0
	case current.Kind() == value.Object && written.Kind() == value.Object:
		members := indexMembers(current)
		return !slices.ContainsFunc(listMembers(written), func(m value.Member) bool { return !holdsValue(members[m.Key], m.Value) })
	default:
		return isEquivalent(current, written) || isSameText(current, written) || isEmpty(current) && isZero(written) || len(listIdentifierNames(current, written)) > 0
	}
}

// isUnedited is holdsValue less what a person may have done as well as the API: add a member, or reorder an array
// other than by sorting it.
func isUnedited(current, written value.Value) bool {
	switch {
	case current.Kind() == value.Array && written.Kind() == value.Array:
		items := listItems(current)
		isSorted := len(items) > 0 && isScalar(items[0]) && slices.IsSortedFunc(items, func(a, b value.Value) int { return cmp.Compare(a.Text(), b.Text()) })
		isSet := isSorted || len(listIdentifierNames(current, written)) > 0
		return slices.EqualFunc(items, listItems(written), isUnedited) || isSet && holdsValue(current, written)
	case current.Kind() == value.Object && written.Kind() == value.Object:
		return !slices.ContainsFunc(listDifferentMembers(current, written), func(name string) bool { return !isUnedited(current.Get(name), written.Get(name)) })
	default:
		return holdsValue(current, written)
	}
}

// isSameState compares two reads of a field to which written is sent. Objects that it refers to by their identifiers
// are the same whatever their other members.
func isSameState(a, b, written value.Value) bool {
	if written.Kind() != value.Object && getAt(written, []string{"0"}).Kind() != value.Object {
		a, b = projectIdentifiers(a, "id"), projectIdentifiers(b, "id")
	}
	return isEquivalent(a, b)
}

// describeValue spells a value for a message.
func describeValue(v value.Value) string {
	if v.Kind() == value.Absent {
		return "absent"
	}
	return text.Truncate(v.String(), 80)
}
