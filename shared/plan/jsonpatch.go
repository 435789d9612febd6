package plan

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/value"
)

// Each operation copies the record, and a copy operation can double it. A patch past these limits has no diff.
const maxPatchOperations, maxPatchedBytes = 1000, 16 * MaxSnapshotBytes

var (
	pointerSyntax    = regexp.MustCompile(`^(?:/(?:[^~/]|~[01])*)*$`)
	pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")
	pointerEscaper   = strings.NewReplacer("~", "~0", "/", "~1")
)

// applyJSONPatch applies RFC 6902 operations to a record. It returns Absent if they are malformed or do not apply to it.
// The API evaluates test operations.
func applyJSONPatch(record, operations value.Value) value.Value {
	if operations.Kind() != value.Array || operations.Len() > maxPatchOperations {
		return value.Value{}
	}
	for _, operation := range operations.Items() {
		record = applyOperation(record, operation)
		if record.Kind() == value.Absent || len(record.Encoded()) > maxPatchedBytes {
			return value.Value{}
		}
	}
	record, _ = value.Decode(record.Encoded()) // Absent if it is nested too deeply
	return record
}

func applyOperation(record, operation value.Value) value.Value {
	pointer, isValid := parsePointer(operation.Get("path"))
	source, hasSource := parsePointer(operation.Get("from"))
	name, operand := operation.Get("op").Text(), operation.Get("value")
	if hasSource && (name == "move" || name == "copy") {
		operand = getAt(record, source)
	}
	switch {
	case !isValid:
	case name == "remove":
		return patchAt(record, pointer, value.Value{}, false)
	case operand.Kind() == value.Absent:
	case name == "test":
		return record
	case name == "add" || name == "replace":
		return patchAt(record, pointer, operand, name == "add")
	case name == "copy" && hasSource:
		return patchAt(record, pointer, operand, true)
	case name == "move" && hasSource:
		return patchAt(patchAt(record, source, value.Value{}, false), pointer, operand, true)
	}
	return value.Value{}
}

func parsePointer(pointer value.Value) (tokens []string, isValid bool) {
	if pointer.Kind() != value.String || !pointerSyntax.MatchString(pointer.Text()) {
		return nil, false
	}
	for _, token := range strings.Split(pointer.Text(), "/")[1:] {
		tokens = append(tokens, pointerUnescaper.Replace(token))
	}
	return tokens, true
}

// patchAt sets the value at pointer, or removes it if operand is Absent. With inserts, an array grows by one item.
// It returns Absent if the pointer leads nowhere.
func patchAt(v value.Value, pointer []string, operand value.Value, inserts bool) value.Value {
	if len(pointer) == 0 {
		return operand
	}
	isLast, oldChild := len(pointer) == 1, getAt(v, pointer[:1])
	child := patchAt(oldChild, pointer[1:], operand, inserts)
	switch {
	case child.Kind() == value.Absent && (!isLast || oldChild.Kind() == value.Absent):
		return child
	case v.Kind() == value.Object:
		return setAt(v, pointer[:1], child)
	case v.Kind() == value.Array:
		return patchItem(listItems(v), pointer[0], child, isLast && inserts)
	default:
		return value.Value{}
	}
}

// patchItem inserts, replaces or, if item is Absent, removes the array item that a pointer's token names.
func patchItem(items []value.Value, token string, item value.Value, inserts bool) value.Value {
	if token == "-" {
		token = strconv.Itoa(len(items))
	}
	index, isIndex := parseIndex(token)
	end := index + 1
	if inserts {
		end = index
	}
	switch {
	case !isIndex || end > len(items):
		return value.Value{}
	case item.Kind() == value.Absent:
		return value.NewArray(slices.Delete(items, index, end)...)
	default:
		return value.NewArray(slices.Replace(items, index, end, item)...)
	}
}

func parseIndex(token string) (index int, isIndex bool) {
	parsed, err := strconv.ParseUint(token, 10, 30)
	return int(parsed), err == nil && strconv.FormatUint(parsed, 10) == token
}

func buildJSONPatch(changes []Change) value.Value {
	var operations []value.Value
	for _, change := range changes {
		pointer, name := "", "add" // which replaces a member that exists
		for _, token := range change.Path {
			pointer += "/" + pointerEscaper.Replace(token)
		}
		if change.To.Kind() == value.Absent {
			name = "remove"
		}
		operations = append(operations, value.NewObject(
			value.Member{Key: "op", Value: value.NewString(name)}, value.Member{Key: "path", Value: value.NewString(pointer)}, value.Member{Key: "value", Value: change.To}))
	}
	return value.NewArray(operations...)
}
