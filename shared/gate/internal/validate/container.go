package validate

import (
	"fmt"
	"slices"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

func (w *traversal) array(v value.Value, r *rule) bool {
	if r.Items == contract.Any && len(r.PrefixItems) == 0 && r.ItemCount == (contract.Range{}) && !r.UniqueItems {
		return true
	}
	valid, count, items := true, 0, w.rule(r.Items)
	for i, item := range v.Items() {
		itemRule := items
		if i < len(r.PrefixItems) {
			itemRule = w.rule(r.PrefixItems[i])
		}
		w.steps--
		count++
		if valid = w.child(step{index: i}, item, itemRule) && valid; w.halted(valid) {
			return false
		}
	}
	if !within(count, r.ItemCount) {
		return w.fail(func() string { return fmt.Sprintf("must have %s, got %d", describeRange(r.ItemCount, "item"), count) })
	}
	return (!r.UniqueItems || count < 2 || w.unique(v)) && valid
}

func (w *traversal) unique(array value.Value) bool {
	seen := map[string]int{}
	var canonical []byte
	for i, item := range array.Items() {
		canonical = w.appendCanonical(canonical[:0], item)
		if first, repeated := seen[string(canonical)]; repeated {
			return w.fail(func() string {
				return fmt.Sprintf("must not repeat an item, but [%d] and [%d] are both %s", first, i, FormatValue(item))
			})
		}
		w.steps -= 8
		if w.spent() {
			return false
		}
		seen[string(canonical)] = i
	}
	return true
}

func (w *traversal) object(v value.Value, r *rule) bool {
	if len(r.fields) == 0 && len(r.patterns) == 0 && r.Additional == contract.Any && r.PropertyCount == (contract.Range{}) {
		return true
	}
	valid, count, required := true, 0, 0
	for key, member := range v.Members() {
		w.steps -= 1 + len(key)/32
		if member.Undefined() && !w.Text {
			continue // JSON leaves it out
		}
		count++
		f := r.fields[key]
		if f.required {
			required++
		}
		if valid = w.member(v, value.Member{Key: key, Value: member}, f, r) && valid; w.halted(valid) {
			return false
		}
	}
	if w.Patch && !w.literal {
		return valid
	}
	if required < r.required {
		valid = w.requiredFields(v, count, r) && valid
	}
	if !within(count, r.PropertyCount) {
		return w.fail(func() string {
			return fmt.Sprintf("must have %s, got %d", describeRange(r.PropertyCount, "field"), count)
		})
	}
	return valid
}

func (w *traversal) member(object value.Value, m value.Member, f field, r *rule) bool {
	at := step{key: m.Key, index: -1}
	valid, known := true, f.declared
	leftToAPI := m.Value.Kind() == value.Null && w.mayBeNull(m.Key, r)
	if leftToAPI && (f.declared || !w.rule(r.Additional).Never) {
		return true
	}
	if f.declared {
		valid = w.child(at, m.Value, w.rule(f.schema))
	}
	for _, p := range r.patterns {
		if p.names == nil || w.matches(p.names, m.Key) {
			valid, known = w.child(at, m.Value, w.rule(p.schema)) && valid, true
		}
	}
	if known || r.Additional == contract.Any {
		return valid
	}
	additional := w.rule(r.Additional)
	if !additional.Never {
		return w.child(at, m.Value, additional)
	}
	if w.literal {
		return false
	}
	family := w.family(object)
	if slices.ContainsFunc(family, func(r *rule) bool { return r.fields[m.Key].declared }) {
		return true
	}
	return w.failAt(m.Key, func() string {
		var names []string
		for _, r := range family {
			for _, property := range r.Properties {
				if !slices.Contains(family[0].shape(w.Validator).hidden, property.Name) {
					names = append(names, property.Name)
				}
			}
		}
		return "is not a field here" + Hint(m.Key, "fields", distinct(names))
	})
}

// mayBeNull reports whether a member's null is the API's to judge, whatever the member's schema says.
func (w *traversal) mayBeNull(name string, r *rule) bool {
	if w.literal || w.Text || !w.Body {
		return false
	}
	whole := w.applied[w.base]
	return w.Patch || !r.fields[name].required && !w.requires(whole, name) || whole.shape(w.Validator).Member(name).readOnly
}

// family gives the schemas that an object must meet together, and its subtype. Generators close each
// half of an inheritance, which by the letter no value could meet, so what one declares counts for all.
// The result is good until the next call.
func (w *traversal) family(object value.Value) []*rule {
	family := append(w.scratch[:0], w.applied[w.base:]...)
	add := func(ref contract.Ref) {
		if r := w.rule(ref); !slices.Contains(family, r) {
			family = append(family, r)
		}
	}
	for i := 0; i < len(family) && !w.spent(); i++ {
		r := family[i]
		w.steps -= 1 + len(family)*len(r.AllOf)/8
		for _, ref := range r.AllOf {
			add(ref)
		}
		if subtype := w.subtype(object, r); subtype != contract.Any {
			add(subtype)
		}
	}
	w.scratch = family
	return family
}

// subtype gives the schema that an object's discriminator selects, or Any.
func (w *traversal) subtype(object value.Value, r *rule) contract.Ref {
	if len(r.subtypes) == 0 {
		return contract.Any
	}
	for key, member := range object.Members() {
		w.steps--
		if key == r.Discriminator {
			return r.subtypes[member.Text()]
		}
	}
	return contract.Any
}

func (w *traversal) requiredFields(object value.Value, members int, r *rule) bool {
	valid := true
	for _, name := range r.Required {
		w.steps -= 1 + members/4
		if w.halted(valid) {
			return false
		}
		if member := object.Get(name); member.Kind() != value.Absent && (w.Text || !member.Undefined()) {
			continue
		}
		// readOnly is often declared in another part of an allOf than required is.
		whole := w.applied[w.base].shape(w.Validator)
		shape, supplied := whole.Member(name), len(w.path) == 0 && w.Supplied != nil && w.Supplied(name)
		if w.literal || !shape.readOnly && !supplied && !slices.Contains(whole.hidden, name) {
			valid = w.failAt(name, func() string { return shape.DescribeMissing() })
		}
	}
	return valid
}
