package signature

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const largeFieldCount = 16

// member is a field as far as it has been written.
type member struct {
	*field
	shape       shape
	priority    int
	label       string // the name as a key
	text, notes string // the type, and what goes in its comment
	partial     bool   // the type is truncated
	named       bool   // the name alone is shown
	described   bool
}

func (m *member) size() int {
	size := len(m.label) + len("?: , ") + len(m.text)
	if m.notes != "" {
		size += len(m.notes) + len(" /*  */")
	}
	return size
}

func (r *renderer) formatObject(s shape, budget byteBudget) string {
	if !s.hasFields() && len(s.Required) == 0 {
		return "object"
	}
	if budget.requiredDepth == 0 && len(s.Properties) > 2 && budget.bytes < 2*smallTypeBytes {
		return r.formatReference(s)
	}
	truncationCount := r.truncationCount
	text, typedCount := r.formatMembers(r.listFields(s), r.formatName(s), budget)
	if typedCount == 0 && r.truncationCount > truncationCount && budget.bytes < 2*smallTypeBytes {
		return r.formatReference(s)
	}
	if n := len(s.subtypes()); n > 0 && r.maxDescriptionBytes > 0 {
		r.truncationCount++
		text += formatComment(strconv.Itoa(n) + " subtypes in " + r.formatName(s))
	}
	return text
}

// formatMembers writes an object. When its fields do not all fit, those of lowest priority lose their types, and then their names.
func (r *renderer) formatMembers(fields []field, name string, budget byteBudget) (text string, typedCount int) {
	members := make([]member, len(fields))
	order := make([]*member, len(fields))
	for i := range fields {
		members[i] = member{field: &fields[i], priority: r.computePriority(&fields[i])}
		order[i] = &members[i]
	}
	slices.SortStableFunc(order, func(a, b *member) int { return b.priority - a.priority })

	remainingBytes := max(budget.bytes, smallTypeBytes) - len("{  }")
	if highPriorityCount := slices.IndexFunc(order, func(m *member) bool { return m.priority < priorityCore }); highPriorityCount > 0 && len(order) > largeFieldCount {
		// Among many fields, the nested types of those with high priority come before the types of the rest.
		typedCount, remainingBytes = r.typeMembers(order[:highPriorityCount], remainingBytes, budget.requiredDepth)
		remainingBytes -= r.expandTypes(order[:typedCount], remainingBytes/2, budget.requiredDepth)
	}
	more, remainingBytes := r.typeMembers(order[typedCount:], remainingBytes, budget.requiredDepth)
	typedCount += more
	if typedCount < len(order) {
		tail := len("…99 more in ") + len(name)
		if r.typeLast(order[typedCount:], max(remainingBytes, 0)+2*tail) {
			typedCount, remainingBytes = len(order), 0
		} else {
			typedCount, remainingBytes = r.nameMembers(order, typedCount, remainingBytes-tail, budget)
		}
	}
	if r.isRequest && slices.ContainsFunc(order[:typedCount], func(m *member) bool { return m.partial }) {
		remainingBytes -= r.describe(order[:typedCount], remainingBytes/4)
	}
	remainingBytes -= r.expandTypes(order[:typedCount], remainingBytes, budget.requiredDepth)
	r.describe(order[:typedCount], remainingBytes)
	return r.writeMembers(members, order[typedCount:], name), typedCount
}

// typeMembers gives members their shortest types until remainingBytes is exhausted.
func (r *renderer) typeMembers(order []*member, remainingBytes, requiredDepth int) (typedCount, newRemainingBytes int) {
	for i, m := range order {
		truncationCount := r.truncationCount
		m.shape, m.label = r.resolveShape(m.from...), m.key()
		m.text, m.notes = r.formatType(m.shape, byteBudget{requiredDepth: m.nestedRequiredDepth(requiredDepth)}), r.formatRemarks(m.field, m.shape)
		// The fields of a required object are written without their descriptions, which counts as truncation.
		m.partial = r.truncationCount > truncationCount || r.maxDescriptionBytes > 0 && m.priority == priorityRequired && m.shape.hasFields()
		if m.size() > remainingBytes && !r.isMandatory(m, requiredDepth) {
			m.text, r.truncationCount = "", truncationCount
			return i, remainingBytes
		}
		remainingBytes -= m.size()
	}
	return len(order), remainingBytes
}

// typeLast types all of the last few members or none, as saying that they were cut would save little.
func (r *renderer) typeLast(rest []*member, remainingBytes int) bool {
	if len(rest) > 3 {
		return false
	}
	typedCount, _ := r.typeMembers(rest, remainingBytes, 0)
	if typedCount < len(rest) {
		for _, m := range rest {
			m.text = ""
		}
	}
	return typedCount == len(rest)
}

func (r *renderer) isMandatory(m *member, requiredDepth int) bool {
	return r.isRequest && m.required && requiredDepth > 0
}

func (m *member) nestedRequiredDepth(outer int) int {
	if m.required {
		return max(outer-1, 0)
	}
	return 0
}

// nameMembers trades the last types for more names, which are shorter and tell a reader more for their size.
func (r *renderer) nameMembers(order []*member, typedCount, remainingBytes int, budget byteBudget) (newTypedCount, newRemainingBytes int) {
	nameBytes := 0
	for _, m := range order[typedCount:] {
		nameBytes += len(m.name) + len("?, ")
	}
	share := budget.bytes * 2 / 3
	for ; typedCount > 0 && remainingBytes < nameBytes; typedCount-- {
		m := order[typedCount-1]
		if r.isMandatory(m, budget.requiredDepth) || m.priority == priorityQueried && remainingBytes >= 0 || remainingBytes >= share && (r.isRequest || m.priority >= priorityCore) {
			break
		}
		remainingBytes, nameBytes, m.text = remainingBytes+m.size(), nameBytes+len(m.label)+len("?, "), ""
	}
	for _, m := range order[typedCount:] {
		m.label = m.key()
		if len(m.label)+len("?, ") > remainingBytes {
			break
		}
		m.named, remainingBytes = true, remainingBytes-len(m.label)-len("?, ")
	}
	return typedCount, remainingBytes
}

// expandTypes fills in the truncated types, high priority and small ones first, and returns the bytes used.
func (r *renderer) expandTypes(members []*member, bytes, requiredDepth int) (used int) {
	partial := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return !m.partial })
	slices.SortStableFunc(partial, func(a, b *member) int {
		return cmp.Or(max(b.priority, priorityCore)-max(a.priority, priorityCore), r.estimateSize(a.shape)-r.estimateSize(b.shape))
	})
	for i, m := range partial {
		share := (bytes - used) / (len(partial) - i)
		if m.priority >= priorityQueried || r.estimateSize(m.shape) < 8 {
			share = max(share, (bytes-used)/2)
		}
		if share > 8 {
			truncationCount := r.truncationCount
			text := r.formatType(m.shape, byteBudget{len(m.text) + share, m.nestedRequiredDepth(requiredDepth)})
			if growth := len(text) - len(m.text); used+growth <= bytes {
				m.text, m.partial, used = text, r.truncationCount > truncationCount, used+growth
			}
		}
	}
	return used
}

// estimateSize guesses how many fields or values a type has.
func (r *renderer) estimateSize(s shape) int {
	size := len(s.Properties) + s.Enum.Len()/3
	for _, refs := range append(slices.Clip(s.unions), s.items) {
		for _, ref := range refs {
			inner := r.index.Schema(ref)
			size += len(inner.Properties) + 8*len(inner.AllOf) + inner.Enum.Len()/3
		}
	}
	return size
}

// describe adds a few words to the members whose names are not enough, and gives the bytes that it took.
func (r *renderer) describe(members []*member, remainingBytes int) (used int) {
	for _, m := range members {
		if r.maxDescriptionBytes == 0 || remainingBytes-used < 30 {
			break
		}
		if m.described {
			continue
		}
		before, notes := m.size(), m.notes
		m.notes = join(notes, ". ", r.formatDescription(m.field, m.shape))
		if growth := m.size() - before; used+growth <= remainingBytes {
			used, m.described = used+growth, true
		} else {
			m.notes = notes
		}
	}
	return used
}

// writeMembers puts the required fields first, then the typed ones in the contract's order, then the rest.
func (r *renderer) writeMembers(members []member, rest []*member, name string) string {
	if len(members) == 0 {
		return "{}"
	}
	var text strings.Builder
	next := func() {
		if text.Len() == 0 {
			text.WriteString("{ ")
		} else {
			text.WriteString(", ")
		}
	}
	for _, first := range []bool{true, false} {
		for i := range members {
			if m := &members[i]; m.text != "" && (m.priority == priorityRequired) == first {
				next()
				text.WriteString(m.label)
				text.WriteString(r.formatOptionalMark(m.field))
				text.WriteString(": ")
				text.WriteString(m.text)
				text.WriteString(formatComment(m.notes))
			}
		}
	}
	unnamed := 0
	for _, m := range rest {
		if m.named {
			next()
			text.WriteString(m.label)
			text.WriteString(r.formatOptionalMark(m.field))
		} else {
			unnamed++
		}
	}
	if unnamed > 0 {
		next()
		text.WriteString(r.formatMore(unnamed, name))
	} else if len(rest) > 0 {
		r.truncationCount++
		next()
		text.WriteString("…types in " + name)
	}
	text.WriteString(" }")
	return text.String()
}

// formatOptionalMark marks the fields that a request may leave out. Few contracts say truly which a response always has.
func (r *renderer) formatOptionalMark(f *field) string {
	if r.isRequest && !f.required && !f.pattern {
		return "?"
	}
	return ""
}

func (f *field) key() string {
	if f.pattern {
		return f.name
	}
	return key(f.name)
}
