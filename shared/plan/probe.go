package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/value"
)

// Variation selects the values of placeholder responses: for each field, the index of its option. The default is 0.
type Variation map[string]int

// oppositeKey selects other strings and numbers, and the second option of each field that the program does not name.
const oppositeKey = "*"

func (v Variation) isOpposite() bool { return v[oppositeKey] > 0 }

// choice is one option of one field.
type choice struct {
	key    string
	option int
}

// Probe is a second preview of a program, on the same reads and with one choice changed. It shows whether the plan
// depends on a value that the first preview made up.
type Probe struct {
	Variation Variation
	// isAdoptable says that the plan may be made with this variation instead.
	isAdoptable bool
}

// maxProbes bounds the probes of one preview. A plan that needs more is incomplete.
const maxProbes = 48

// ListProbes returns the probes that must agree with the preview for its plan to be complete.
func (p *Preview) ListProbes() []Probe {
	base := p.placeholders.variation
	newProbe := func(c choice) Probe {
		variation := Variation{}
		maps.Copy(variation, base)
		variation[c.key] = c.option
		return Probe{variation, c.key != oppositeKey && !p.placeholders.fixedChoices[c]}
	}
	var probes []Probe
	for _, key := range slices.Sorted(maps.Keys(p.placeholders.choiceCounts)) {
		for option := range p.placeholders.choiceCounts[key] {
			if option != base[key] {
				probes = append(probes, newProbe(choice{key, option}))
			}
		}
	}
	if len(probes) >= maxProbes {
		p.MarkUncertain("the program reads too many fields of the responses to its writes to check them all")
	}
	return append(probes[:min(len(probes), maxProbes-1)], newProbe(choice{oppositeKey, 1}))
}

// MarkUncertain makes the plan incomplete, and leaves its writes as they are.
func (p *Preview) MarkUncertain(reason string) { p.Stop(p.Ending, reason) }

// Prefers reports whether the plan should be made with a probe's variation, because the program gets further with it:
// it makes every write of this preview, and then more or without failing.
func (p *Preview) Prefers(probe Probe, variant *Preview) bool {
	goesFurther := len(variant.Writes) > len(p.Writes) || p.Ending == Threw && variant.Ending != Threw || p.Ending != Returned && variant.Ending == Returned
	return probe.isAdoptable && goesFurther && align(variant.Writes, p).matchedCount == len(p.Writes)
}

// Reconcile limits the plan to what a probe confirms.
func (p *Preview) Reconcile(variant *Preview) {
	a := align(p.Writes, variant)
	for _, index := range a.listUnmatched(a.nextIndex) {
		p.Writes[index].Conditional = true
	}
	switch {
	case a.matchedCount < len(variant.Writes):
		count := max(a.nextIndex, 1)
		if p.certainCount == 0 || count < p.certainCount {
			p.certainCount = count
			p.Stopped = fmt.Sprintf("what the program writes after write %d depends on a real response", count)
		}
	case variant.Ending == Interrupted:
		p.MarkUncertain(fmt.Sprintf("what the program reads after write %d depends on a real response", max(a.nextIndex, 1)))
	case variant.Ending == Returned && a.matchedCount == len(p.Writes):
		p.maskOutput(variant)
	}
}

// maskOutput replaces the parts of the result and the logs that differ in a variant with the same writes.
func (p *Preview) maskOutput(variant *Preview) {
	m := newMatcher(p.findReferences(p.result.Encoded()+strings.Join(p.logs, "\n")), variant.getResponseBody)
	p.result = m.maskValue(p.result, variant.result)
	for i := 0; i < len(p.logs) && len(p.logs) == len(variant.logs); i++ {
		p.logs[i] = m.maskText(p.logs[i], variant.logs[i])
	}
}

func (m matcher) maskValue(base, variant value.Value) value.Value {
	switch kind := base.Kind(); {
	case kind == value.Absent || m.matchValues(base, variant):
		return base
	case kind != variant.Kind() || kind == value.Array && base.Len() != variant.Len():
		return value.NewString(unknownText)
	case kind == value.Array:
		items, variantItems := listItems(base), listItems(variant)
		for i := range items {
			items[i] = m.maskValue(items[i], variantItems[i])
		}
		return value.NewArray(items...)
	case kind == value.Object:
		members, variantMembers := listMembers(base), indexMembers(variant)
		for i, member := range members {
			members[i].Value = m.maskValue(member.Value, variantMembers[m.resolve(member.Key)])
		}
		return value.NewObject(members...)
	default:
		return value.NewString(m.maskText(base.Text(), variant.Text()))
	}
}

// maskText replaces the words of base that differ in variant. With another number of words, it replaces all of them
// between the common start and the common end.
func (m matcher) maskText(base, variant string) string {
	words, variantWords := strings.Split(base, " "), strings.Split(variant, " ")
	if len(words) == len(variantWords) {
		for i := range words {
			if m.resolve(words[i]) != variantWords[i] {
				words[i] = unknownText
			}
		}
		return strings.Join(words, " ")
	}
	start, endCount, minLength := 0, 0, min(len(words), len(variantWords))
	for start < minLength && m.resolve(words[start]) == variantWords[start] {
		start++
	}
	for start+endCount < minLength && m.resolve(words[len(words)-1-endCount]) == variantWords[len(variantWords)-1-endCount] {
		endCount++
	}
	return strings.Join(slices.Replace(words, start, len(words)-endCount, unknownText), " ")
}

// matchesMasked reports whether fresh equals shown, but for what is masked in shown.
func matchesMasked(shown, fresh value.Value) bool {
	switch {
	case shown.Kind() == value.Array || shown.Kind() == value.Object:
		return shown.Kind() == fresh.Kind() && maps.EqualFunc(indexChildren(shown, strings.Clone), indexChildren(fresh, strings.Clone), matchesMasked)
	case strings.Contains(shown.Text(), unknownText):
		return matchesMaskedText(shown.Text(), fresh.Text())
	default:
		return shown == fresh
	}
}

func matchesMaskedText(shown, fresh string) bool {
	parts := strings.Split(shown, unknownText)
	if len(parts) == 1 {
		return shown == fresh
	}
	rest, ok := strings.CutPrefix(fresh, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		var isFound bool
		_, rest, isFound = strings.Cut(rest, part)
		ok = ok && isFound
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}
