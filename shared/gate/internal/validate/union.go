package validate

import (
	"slices"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// explainUnion reports why a value meets none of the branches. The faults of them all would fill
// pages, so it gives those of the branch that was meant, or failing that a summary of the choices.
func (w *traversal) explainUnion(s subject, r *rule, branches []contract.Ref) {
	if selected := w.subtype(s.Value, r); selected != contract.Any && slices.Contains(branches, selected) {
		w.apply(s, w.rule(selected))
		return
	}
	var candidates []contract.Ref
	if isContainer(s.Value) {
		candidates = slices.DeleteFunc(slices.Clone(branches), func(ref contract.Ref) bool { return !w.Shape(ref).ExpectsType(typesOf(s.kind)) })
	}
	if len(candidates) > 1 && s.kind == value.Object {
		if w.explainTag(s.Value, r, candidates) {
			return
		}
		candidates = w.selectBranches(s.Value, candidates)
	}
	switch {
	case len(candidates) == 0:
		w.fail(func() string {
			expected := w.describe(branches...)
			expected.null = expected.null || r.Nullable
			return w.describeUnexpected(s, expected, r.shape(w.Validator))
		})
	case len(candidates) == 1 || s.kind == value.Array || w.hasRequired(s.Value, candidates[0]):
		w.apply(s, w.rule(candidates[0]))
	default:
		w.fail(func() string { return "must be " + w.describeAll(candidates) })
	}
}

// explainTag reports a field such as "type" that tells the branches apart and selects none of them.
func (w *traversal) explainTag(object value.Value, r *rule, branches []contract.Ref) bool {
	for _, name := range w.Shape(branches[0]).names {
		tags, ok := w.tags(name, branches)
		if !ok {
			continue
		}
		shape, input := w.shapeOf(tags), object.Get(name)
		if input.Kind() == value.Absent && len(tags) > 1 && w.requires(w.rule(branches[0]), name) {
			return !w.failAt(name, shape.DescribeMissing)
		}
		if input.Kind() != value.Absent && !w.fitsShape(input, shape) {
			return !w.failAt(name, func() string {
				return w.describeUnexpected(subject{input, input.Kind(), input.Text()}, w.describe(tags...), shape)
			})
		}
	}
	if len(r.Mapping) == 0 {
		return false
	}
	return !w.failAt(r.Discriminator, func() string {
		expected := w.describe()
		for _, mapped := range r.Mapping {
			expected.values, expected.words = append(expected.values, Quote(mapped.Name)), append(expected.words, mapped.Name)
		}
		input := object.Get(r.Discriminator)
		return w.describeUnexpected(subject{input, input.Kind(), input.Text()}, expected, w.Shape(contract.Any))
	})
}

// tags gives the schemas of a field, if every branch has it with an enum.
func (w *traversal) tags(name string, branches []contract.Ref) (tags []contract.Ref, ok bool) {
	var all lazyShape
	for _, ref := range branches {
		w.steps--
		member := w.Shape(ref).Member(name)
		if !member.isEnum() {
			return nil, false
		}
		for _, tag := range member.refs {
			all.add(tag)
		}
	}
	return all.refs, true
}

func (s *Shape) isEnum() bool {
	return slices.ContainsFunc(s.parts, func(r *rule) bool { return r.enum != nil })
}

func (w *traversal) fitsShape(v value.Value, shape *Shape) bool {
	report := w.report
	w.report = nil
	w.trials++
	fits := slices.ContainsFunc(shape.refs, func(ref contract.Ref) bool { return w.value(v, w.rule(ref)) })
	w.trials--
	w.report = report
	return fits
}

// selectBranches gives the branches that an object resembles most. A matching enum outweighs any number of names.
func (w *traversal) selectBranches(object value.Value, branches []contract.Ref) (best []contract.Ref) {
	const enumWeight = 1000
	bestScore := 0
	for _, ref := range branches {
		shape, score := w.Shape(ref), 0
		for key, member := range object.Members() {
			w.steps--
			if w.spent() {
				return branches
			}
			if !shape.Declares(key) {
				continue
			}
			score += 2
			switch field := shape.Member(key); {
			case !w.fitsShape(member, field):
				if field.isEnum() {
					score -= 3
				}
			case field.isEnum():
				score += enumWeight
			default:
				score++
			}
		}
		if best == nil || score > bestScore {
			best, bestScore = nil, score
		}
		if score == bestScore {
			best = append(best, ref)
		}
	}
	// Among equals, one whose required fields are all there comes first.
	if i := slices.IndexFunc(best, func(ref contract.Ref) bool { return w.hasRequired(object, ref) }); i > 0 {
		best[0], best[i] = best[i], best[0]
	}
	return best
}

func (w *traversal) hasRequired(object value.Value, branch contract.Ref) bool {
	r := w.rule(branch)
	shape := r.shape(w.Validator)
	return !slices.ContainsFunc(shape.names, func(name string) bool {
		if w.spent() || !w.requires(r, name) {
			return false
		}
		w.steps -= len(object.Encoded()) / 64
		return object.Get(name).Kind() == value.Absent && !shape.Member(name).readOnly
	})
}
