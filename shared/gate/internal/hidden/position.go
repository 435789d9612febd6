package hidden

import (
	"slices"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// position is one value of a record, as the write's body and the GET of the record each describe it.
type position struct {
	fields       *Fields
	body, record *validate.Shape
	// declaredOnly is set where the body cannot have a member that its schema does not name.
	declaredOnly bool
}

func (p position) descendToMember(key string) position {
	p.body, _ = p.body.LookupMember(key)
	p.record, _ = p.record.LookupMember(key)
	return p
}

func (p position) descendToItem() position {
	p.body, p.record = p.body.ItemWithSubtypes(), p.record.ItemWithSubtypes()
	return p
}

func (p position) hides(key string) bool { return p.body.Hides(key) || p.record.Hides(key) }

// isDeclared reports whether key is a field of the record, and not an entry of a map.
func (p position) isDeclared(key string) bool { return p.body.Declares(key) || p.record.Declares(key) }

// isErasable reports whether key is a hidden member that a write which omits it may erase.
func (p position) isErasable(key string) bool {
	if !p.hides(key) {
		return false
	}
	readOnlyInBody, _ := p.body.HiddenAccess(key)
	readOnlyInRecord, _ := p.record.HiddenAccess(key)
	return !readOnlyInBody && !readOnlyInRecord && (p.body.Hides(key) || p.body.Declares(key) || !p.declaredOnly && !p.body.IsClosed())
}

// isReplaced reports whether a body that omits the visible member key removes it from the record.
func (p position) isReplaced(key string) bool { return p.body.IsFreeForm() || p.body.Declares(key) }

// mayContainErasable reports whether the schemas have a writable hidden field here, at any depth.
func (p position) mayContainErasable() bool {
	// A body that takes an id where the record has an object does not write that object.
	acceptsContainer := p.body.ExpectsType(contract.TypeObject|contract.TypeArray) || !p.body.ExpectsType(^contract.TypeNull)
	return acceptsContainer && !p.body.IsReadOnly() && !p.record.IsReadOnly() &&
		(p.fields.summarize(p.body).hasWritable() || p.fields.summarize(p.record).hasWritable())
}

// findUnreadable returns a hidden member that the write may erase and that the GET does not return, or "".
func (p position) findUnreadable(current value.Value) string {
	for _, name := range p.body.HiddenNames() {
		_, writeOnly := p.body.HiddenAccess(name)
		_, declared := p.record.LookupMember(name)
		isReturned := !writeOnly && (declared || p.record.Hides(name) || p.record.IsFreeForm())
		if p.isErasable(name) && !isReturned && current.Get(name).Kind() == value.Absent {
			return name
		}
	}
	return ""
}

// holdsErasable reports whether replacing current may erase the value of a hidden field.
func (p position) holdsErasable(current value.Value) bool {
	if !p.mayContainErasable() {
		return false
	}
	for _, item := range current.Items() {
		if p.descendToItem().holdsErasable(item) {
			return true
		}
	}
	for key, member := range current.Members() {
		if p.isErasable(key) && member.Kind() != value.Null || !p.hides(key) && p.isReplaced(key) && p.descendToMember(key).holdsErasable(member) {
			return true
		}
	}
	return current.Kind() == value.Object && p.findUnreadable(current) != ""
}

// isUnchanged reports whether input is current as the caller saw it, without its hidden fields.
func (p position) isUnchanged(input, current value.Value) bool {
	switch {
	case input.Kind() != current.Kind():
		return false
	case input.Kind() == value.Array:
		return slices.EqualFunc(collectItems(input), collectItems(current), p.descendToItem().isUnchanged)
	case input.Kind() != value.Object:
		return input.Text() == current.Text()
	}
	matchCount := 0
	for key, member := range current.Members() {
		supplied := input.Get(key)
		if supplied.Kind() == value.Absent && p.hides(key) {
			continue
		}
		if !p.descendToMember(key).isUnchanged(supplied, member) {
			return false
		}
		matchCount++
	}
	return matchCount == input.Len()
}

func collectItems(array value.Value) (items []value.Value) {
	for _, item := range array.Items() {
		items = append(items, item)
	}
	return items
}
