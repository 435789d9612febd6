package hidden

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Write is an encoded request that changes a record.
type Write struct {
	Operation   *contract.Operation
	Read        *contract.Operation // the GET of the same path, or nil
	RawQuery    string
	ContentType string
	Body        []byte
}

// semantics is what a write does to the members that its body omits.
type semantics uint8

const (
	replace      semantics = iota // erases them
	shallowMerge                  // keeps them, but may replace each member that it has
	deepMerge                     // keeps them in nested objects too, as in RFC 7396
)

func (s semantics) forMembers() semantics {
	if s == deepMerge {
		return deepMerge
	}
	return replace
}

// Update is a write that may erase hidden fields unless their current values are added to it.
type Update struct {
	root      position
	input     value.Value // Absent if the body is not JSON
	semantics semantics
}

// NewUpdate returns nil for a write that can erase no hidden field. Its error refuses one that would, whatever the record holds.
func (f *Fields) NewUpdate(w Write) (*Update, error) {
	u := &Update{root: f.locateRoot(w), semantics: chooseSemantics(w)}
	if contract.IsJSON(w.ContentType) || strings.Contains(w.ContentType, "yaml") {
		u.input, _ = value.ParseJSON(w.Body)
	}
	u.root.declaredOnly = u.input.Kind() == value.Absent
	if masks := collectMasks(w.RawQuery, u.input); len(masks) > 0 {
		return nil, u.checkMasks(masks)
	}
	if changes := collectChanges(w, u.input); changes != nil {
		u.root.body = f.validator.ShapeWithSubtypes(w.Operation.Guarded...)
		return nil, u.checkChanges(changes)
	}
	if !isUpdate(w) || u.root.declaredOnly && u.root.body.IsAny() && !strings.Contains(w.ContentType, "form") || !u.root.mayErase(u.input, u.semantics) {
		return nil, nil
	}
	return u, nil
}

// isUpdate includes a POST to a record's own path, with which some APIs update it.
func isUpdate(w Write) bool {
	method := w.Operation.Method
	return len(w.Body) > 0 && (method == http.MethodPut || method == http.MethodPatch ||
		method == http.MethodPost && w.Read != nil && strings.HasSuffix(w.Operation.Path, "}"))
}

func chooseSemantics(w Write) semantics {
	switch {
	case contract.IsMergePatch(w.ContentType), strings.Contains(w.ContentType, "apply-patch"):
		return deepMerge
	case w.Operation.Method == http.MethodPut:
		return replace
	default:
		return shallowMerge
	}
}

func (f *Fields) locateRoot(w Write) position {
	op := w.Operation
	var bodies []contract.Ref
	for _, body := range op.Bodies {
		if contract.NormalizeMediaType(body.MediaType) == contract.NormalizeMediaType(w.ContentType) {
			bodies = []contract.Ref{body.Schema}
			break
		}
		bodies = append(bodies, body.Schema)
	}
	root := position{fields: f, body: f.validator.ShapeWithSubtypes(bodies...), record: f.validator.ShapeWithSubtypes()}
	if w.Read != nil && w.Read.Response.Schema != contract.Any {
		root.record = f.validator.ShapeWithSubtypes(w.Read.Response.Schema)
	} else if w.Read != nil || root.body.IsFreeForm() {
		root.record = f.validator.ShapeWithSubtypes(op.Response.Schema)
	}
	return root
}

// mayErase reports whether writing input here may erase a hidden field, going by the schemas alone.
func (p position) mayErase(input value.Value, s semantics) bool {
	if !p.mayContainErasable() {
		return false
	}
	for key, member := range input.Members() {
		if p.descendToMember(key).mayErase(member, s.forMembers()) {
			return true
		}
	}
	if s != replace && (input.Kind() == value.Object || input.Kind() == value.Absent) {
		return false
	}
	if p.body.IsFreeForm() {
		return !p.body.ExpectsType(contract.TypeArray) || p.descendToItem().mayContainErasable()
	}
	return slices.ContainsFunc(slices.Concat(p.body.HiddenNames(), p.record.HiddenNames()), p.isErasable) ||
		slices.ContainsFunc(p.body.Names(), func(name string) bool { return p.descendToMember(name).mayContainErasable() })
}

var (
	errNotJSON     = errors.New("the current record is not JSON")
	errBodyNotJSON = errors.New("its value can be kept only in a JSON body")
)

// Merge returns the write's body with the hidden values of currentJSON, the record as it is now, and those values.
// The body is nil if it needs none. The error says why they cannot be kept.
func (u *Update) Merge(currentJSON []byte) (body []byte, preserved []value.Value, err error) {
	current, err := value.ParseJSON(currentJSON)
	if err != nil {
		return nil, nil, errNotJSON // err may quote a hidden value
	}
	if u.input.Kind() == value.Absent {
		if u.root.holdsErasable(current) {
			return nil, nil, errBodyNotJSON
		}
		return nil, nil, nil
	}
	var m merger
	merged, err := m.mergeValue(u.root, "body", u.input, current, u.semantics)
	if err != nil || len(m.preserved) == 0 {
		return nil, nil, err
	}
	return merged.AppendJSON(nil), m.preserved, nil
}

// merger copies hidden values from a record into the body that replaces it.
type merger struct{ preserved []value.Value }

func (m *merger) mergeValue(p position, path string, input, current value.Value, s semantics) (value.Value, error) {
	switch {
	case !p.mayContainErasable():
		return input, nil
	case input.Kind() == value.Object && current.Kind() == value.Object:
		return m.mergeObject(p, path, input, current, s)
	case input.Kind() == value.Array && current.Kind() == value.Array:
		return m.mergeArray(p.descendToItem(), path, collectItems(input), collectItems(current))
	case p.holdsErasable(current):
		return input, fmt.Errorf("%s holds one, so give it with the structure that it has when read", path)
	default:
		return input, nil
	}
}

func (m *merger) mergeObject(p position, path string, input, current value.Value, s semantics) (value.Value, error) {
	var members []value.Member
	for key, member := range input.Members() {
		child, childPath, currentMember := p.descendToMember(key), validate.Path(path, key), current.Get(key)
		if s != deepMerge && hasOtherID(member, currentMember) && child.holdsErasable(currentMember) {
			return input, fmt.Errorf("%s holds one, and would be replaced by a record with another id", childPath)
		}
		merged, err := m.mergeValue(child, childPath, member, currentMember, s.forMembers())
		if err != nil {
			return input, err
		}
		members = append(members, value.Member{Key: key, Value: merged})
	}
	if s != replace {
		return value.NewObject(members...), nil
	}
	omitted, err := m.collectOmitted(p, path, input, current)
	return value.NewObject(append(members, omitted...)...), err
}

// collectOmitted returns the hidden members of current that input omits. Omitting an entry of a map deletes it on purpose.
func (m *merger) collectOmitted(p position, path string, input, current value.Value) (omitted []value.Member, err error) {
	if p.findUnreadable(current) != "" {
		return nil, fmt.Errorf("%s has one that the API does not return. If this operation leaves it unchanged, the API's owner must mark it readOnly", path)
	}
	for key, member := range current.Members() {
		switch {
		case input.Get(key).Kind() != value.Absent:
		case p.isErasable(key):
			omitted, m.preserved = append(omitted, value.Member{Key: key, Value: member}), append(m.preserved, member)
		case p.isDeclared(key) && p.isReplaced(key) && p.descendToMember(key).holdsErasable(member):
			return nil, fmt.Errorf("%s holds one, so include it as it was read", validate.Path(path, key))
		}
	}
	return omitted, nil
}
