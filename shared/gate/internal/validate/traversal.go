package validate

import (
	"encoding/base64"
	"slices"
	"strconv"
	"unsafe"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// traversal is one check. Without a report it stops at the first fault and writes no message, which is
// all that a valid value ever costs.
type traversal struct {
	*Validator
	Notation
	report *Report
	name   string
	path   []step
	steps  int // how many are left

	// applied[base:] are the schemas that are being applied to the current value, outermost first.
	applied []*rule
	base    int
	scratch []*rule
	// literal is set under not and if, where looseness would turn into strictness.
	literal bool

	trials   int // how many branches are being tried, one inside another
	verdicts map[trial]bool
	lookups  map[lookup]string
}

// step leads from a value to an item, or with a negative index to a member.
type step struct {
	key   string
	index int
}

// trial names a schema's verdict on a value. Keeping those that took more than costlyTrial steps stops
// a recursive union from taking time exponential in the value's depth.
type trial struct {
	value   *byte // its address: hashing the contents would cost as much as checking them
	schema  contract.Ref
	literal bool
}

const costlyTrial = 256

// subject is a value as one of the kinds that it may be read as.
type subject struct {
	value.Value
	kind value.Kind
	text string
}

func (w *traversal) spent() bool { return w.steps < 0 }

// halted reports whether there is no use in going on.
func (w *traversal) halted(valid bool) bool { return !valid && w.report == nil || w.spent() }

// value checks a whole value: the top one, an item or a member.
func (w *traversal) value(v value.Value, r *rule) (valid bool) {
	if r.ref == contract.Any {
		return true
	}
	if w.standsIn(v) {
		return !w.literal
	}
	outer := w.base
	w.base = len(w.applied)
	switch s := (subject{v, v.Kind(), v.Text()}); {
	case s.kind == value.Array || s.kind == value.Object:
		valid = w.container(s, r)
	case s.kind == value.Bytes && !w.Text:
		valid = w.bytesInJSON(s, r)
	case w.Text && s.kind != value.Bytes && s.kind != value.Null:
		valid = w.anyReading(s, r)
	default:
		valid = w.apply(s, r)
	}
	w.base = outer
	return valid
}

func (n Notation) standsIn(v value.Value) bool {
	return n.IsPlaceholder != nil && (v.Kind() == value.String || v.Kind() == value.Number) && n.IsPlaceholder(v.Text())
}

func (w *traversal) child(at step, v value.Value, r *rule) bool {
	if w.Body && !w.literal && v.Kind() != value.Object && w.isBareObject(r) {
		return true
	}
	text, patch := w.Text, w.Patch
	w.Patch = patch && (at.index < 0 || w.PatchLists)
	if w.JSONMember != nil && len(w.path) == 0 && w.JSONMember(at.key) {
		w.Text = false
	}
	w.path = append(w.path, at)
	valid := w.value(v, r)
	w.path, w.Text, w.Patch = w.path[:len(w.path)-1], text, patch
	return valid
}

// isBareObject looks through a $ref that has a description beside it.
func (w *traversal) isBareObject(r *rule) bool {
	if r.Types == 0 && len(r.AllOf) == 1 && len(r.fields) == 0 {
		r = w.rule(r.AllOf[0])
	}
	return r.Types&contract.TypeObject != 0 && r.IsBareObject()
}

func (w *traversal) container(s subject, r *rule) bool {
	if w.trials == 0 {
		return w.apply(s, r)
	}
	key := trial{unsafe.StringData(s.Encoded()), r.ref, w.literal}
	if valid, known := w.verdicts[key]; known {
		return valid
	}
	before := w.steps
	valid := w.apply(s, r)
	if before-w.steps > costlyTrial {
		if w.verdicts == nil {
			w.verdicts = map[trial]bool{}
		}
		w.verdicts[key] = valid
	}
	return valid
}

// bytesInJSON checks bytes as the base64 text that they will become.
func (w *traversal) bytesInJSON(s subject, r *rule) bool {
	if shape := r.shape(w.Validator); !shape.base64 && shape.ExpectsType(contract.TypeString) {
		return w.fail(func() string {
			return "must be a string, got bytes; turn them into text, or base64 if the API asks for it"
		})
	}
	w.steps -= len(s.text) / 16
	s.kind, s.text = value.String, base64.StdEncoding.EncodeToString([]byte(s.text))
	return w.apply(s, r)
}

// anyReading checks text as each kind of value that the API may take it for.
func (w *traversal) anyReading(s subject, r *rule) bool {
	other, intended := s, contract.Types(0)
	switch {
	case s.Rounded():
		return w.apply(s, r) // as a string its digits would be just as wrong
	case s.text == "":
		other.kind = value.Null
	case s.text == "true" || s.text == "false":
		other.kind, intended = value.Bool, contract.TypeBoolean
	case isNumeral(s.text):
		other.kind, intended = value.Number, contract.TypeInteger|contract.TypeNumber
	}
	s.kind = value.String
	if other.kind != value.String && w.try(other, r) {
		return true
	}
	// Many APIs spell a boolean as 1 or 0 in text, and some take nothing else.
	if digit := s.text; (digit == "1" || digit == "0") && !w.literal && w.try(subject{s.Value, value.Bool, strconv.FormatBool(digit == "1")}, r) {
		return true
	}
	if w.report != nil && r.shape(w.Validator).ExpectsType(intended) {
		return w.try(s, r) || w.apply(other, r)
	}
	return w.apply(s, r)
}

// try gives a verdict, and reports nothing.
func (w *traversal) try(s subject, r *rule) bool {
	report := w.report
	w.report = nil
	w.trials++
	valid := w.apply(s, r)
	w.trials--
	w.report = report
	return valid
}

// tryLiterally is try by the letter of JSON Schema.
func (w *traversal) tryLiterally(s subject, ref contract.Ref) bool {
	literal := w.literal
	w.literal = true
	valid := w.try(s, w.rule(ref))
	w.literal = literal
	return valid
}

// apply checks one more schema against the current value.
func (w *traversal) apply(s subject, r *rule) bool {
	w.steps -= 1 + (len(w.applied)-w.base)/8
	if w.spent() {
		return false
	}
	if s.kind == value.Null && r.Nullable {
		return true
	}
	if slices.Contains(w.applied[w.base:], r) {
		return true // a subtype's allOf has led back to the union that lists it
	}
	if r.Never {
		return w.fail(func() string { return "is not allowed here" })
	}
	if !w.fitsType(s, r) || !w.fitsEnum(s, r) || !w.fitsBounds(s, r) {
		return w.fail(func() string { return w.mismatch(s, r) })
	}
	if s.kind == value.String && r.Format == "date" && !w.literal && isJavaScriptTimestamp(s.text) {
		return w.fail(func() string {
			return "must be a date with no time, got " + FormatValue(s.Value) + ", whose day depends on the time zone; write it as 'YYYY-MM-DD'"
		})
	}
	w.applied = append(w.applied, r)
	valid := true
	switch s.kind {
	case value.Array:
		valid = w.array(s.Value, r)
	case value.Object:
		valid = w.object(s.Value, r)
	}
	if !w.halted(valid) {
		valid = w.combinations(s, r) && valid
	}
	w.applied = w.applied[:len(w.applied)-1]
	return valid
}

func (w *traversal) combinations(s subject, r *rule) bool {
	valid := true
	for _, ref := range r.AllOf {
		if valid = w.apply(s, w.rule(ref)) && valid; w.halted(valid) {
			return false
		}
	}
	if len(r.AnyOf) > 0 {
		valid = w.union(s, r, r.AnyOf) && valid
	}
	if len(r.OneOf) > 0 {
		valid = w.oneOf(s, r) && valid
	}
	if r.Not != contract.Any && w.tryLiterally(s, r.Not) {
		valid = w.fail(func() string { return w.excluded(w.rule(r.Not)) })
	}
	if r.If != contract.Any {
		consequence := r.Else
		if w.tryLiterally(s, r.If) {
			consequence = r.Then
		}
		valid = w.apply(s, w.rule(consequence)) && valid
	}
	return valid
}

func (w *traversal) oneOf(s subject, r *rule) bool {
	if !w.literal {
		return w.union(s, r, r.OneOf)
	}
	met := 0
	for _, ref := range r.OneOf {
		if w.try(s, w.rule(ref)) {
			met++
		}
	}
	return met == 1
}

func (w *traversal) union(s subject, r *rule, branches []contract.Ref) bool {
	if selected := w.subtype(s.Value, r); selected != contract.Any && slices.Contains(branches, selected) && w.try(s, w.rule(selected)) {
		return true
	}
	for _, ref := range branches {
		if w.try(s, w.rule(ref)) {
			return true
		}
	}
	if w.report != nil && !w.spent() {
		w.explainUnion(s, r, branches)
	}
	return false
}
