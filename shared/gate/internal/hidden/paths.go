package hidden

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// This file checks the writes that name what they change by paths: field masks, JSON Patch and SCIM's patch.

// target is what a path names.
type target struct {
	position
	isHidden bool // a hidden field that the body's schema does not offer, or a part of one
	isEntry  bool // an item of a list or an entry of a map, which may be removed as a whole
}

func (p position) resolvePath(steps []string) target {
	t := target{position: p}
	for _, step := range steps {
		isList := !t.body.Item().IsAny() || !t.record.Item().IsAny()
		if isList {
			t.position, t.isEntry = t.descendToItem(), true
		}
		if step == "*" || isList && strings.Trim(step, "-0123456789") == "" {
			continue
		}
		if _, declared := t.body.LookupMember(step); t.hides(step) && !declared {
			return target{position: t.position, isHidden: true}
		}
		t.position, t.isEntry = t.descendToMember(step), !t.isDeclared(step)
	}
	return t
}

var maskNames = []string{"updatemask", "updatemaskfieldpaths", "updatemaskpaths", "fieldmask"}

// collectMasks returns the paths of the field masks in a query and at the top of a body.
func collectMasks(rawQuery string, body value.Value) (paths []string) {
	var texts []string
	query, _ := url.ParseQuery(rawQuery) // the gate has encoded it
	for name, values := range query {
		if slices.Contains(maskNames, validate.FoldName(name)) {
			texts = append(texts, values...)
		}
	}
	for name, mask := range body.Members() {
		if !slices.Contains(maskNames, validate.FoldName(name)) {
			continue
		}
		for _, path := range slices.Concat([]value.Value{mask}, collectItems(mask), collectItems(mask.Get("paths")), collectItems(mask.Get("fieldPaths"))) {
			texts = append(texts, path.Text())
		}
	}
	return strings.FieldsFunc(strings.Join(texts, ","), func(r rune) bool { return r == ',' || r == ' ' })
}

// checkMasks takes each path from the top of the body, and from each object in it, since the body may wrap the record.
func (u *Update) checkMasks(paths []string) error {
	roots := []position{u.root}
	if len(collectMasks("", u.input)) > 0 {
		for _, name := range u.root.body.Names() {
			roots = append(roots, u.root.descendToMember(name))
		}
	}
	for _, path := range paths {
		for _, root := range roots {
			if t := root.resolvePath(strings.Split(path, ".")); t.isHidden || t.mayContainErasable() {
				return fmt.Errorf("the field mask's path %s covers one, so list only the visible fields that change", validate.Quote(path))
			}
		}
	}
	return nil
}

// collectChanges returns the operations of a JSON Patch or a SCIM patch, or nil.
func collectChanges(w Write, body value.Value) []value.Value {
	changes := slices.Concat(collectItems(body), collectItems(body.Get("Operations")))
	if w.Operation.Method != http.MethodPatch || len(changes) == 0 || changes[0].Get("op").Kind() != value.String {
		return nil
	}
	return changes
}

var (
	pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")
	scimFilter     = regexp.MustCompile(`\[.*\]`)
)

// splitPath takes a JSON Pointer, or a SCIM path such as emails[type eq "work"].value.
func splitPath(path string) []string {
	pointer, isPointer := strings.CutPrefix(path, "/")
	if !isPointer {
		return strings.FieldsFunc(scimFilter.ReplaceAllString(path, ".0"), func(r rune) bool { return r == '.' })
	}
	steps := strings.Split(pointer, "/")
	for i, step := range steps {
		steps[i] = pointerEscapes.Replace(step)
	}
	return steps
}

func (u *Update) checkChanges(changes []value.Value) error {
	isSCIM := u.input.Kind() == value.Object
	for _, change := range changes {
		if u.root.isHarmfulChange(change, isSCIM) {
			return fmt.Errorf("the change to %s covers one, so change the visible fields one by one", validate.Quote(change.Get("path").Text()))
		}
	}
	return nil
}

func (p position) isHarmfulChange(change value.Value, isSCIM bool) bool {
	verb, path := strings.ToLower(change.Get("op").Text()), change.Get("path").Text()
	steps := splitPath(path)
	t := p.resolvePath(steps)
	insertsItem := len(steps) > 0 && t.isEntry && strings.Trim(steps[len(steps)-1], "-0123456789") == ""
	switch {
	case t.isHidden:
		return true
	case verb == "move", verb == "copy": // to a position with another schema, these would reveal the field
		from := p.resolvePath(splitPath(change.Get("from").Text()))
		return from.isHidden || len(p.fields.summarize(from.record).names) > 0 && from.record != t.record || !insertsItem && t.mayContainErasable()
	case verb == "test", verb == "remove" && t.isEntry, verb == "add" && (insertsItem || isSCIM):
		return false
	case isSCIM && verb == "replace": // it merges an object's members
		return t.mayErase(change.Get("value"), deepMerge)
	default:
		return t.mayContainErasable()
	}
}
