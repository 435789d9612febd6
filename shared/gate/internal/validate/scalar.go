package validate

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// typesOf gives the types that a value of this kind may have.
func typesOf(kind value.Kind) contract.Types {
	switch kind {
	case value.Null:
		return contract.TypeNull
	case value.Bool:
		return contract.TypeBoolean
	case value.Number:
		return contract.TypeInteger | contract.TypeNumber
	case value.Array:
		return contract.TypeArray
	case value.Object:
		return contract.TypeObject
	default:
		return contract.TypeString
	}
}

func (w *traversal) fitsType(s subject, r *rule) bool {
	switch {
	case r.Types == 0, s.kind == value.Bytes && r.Format == "binary":
		return true
	case s.kind != value.Number:
		return r.Types&typesOf(s.kind) != 0
	case r.Types&contract.TypeNumber != 0:
		return !s.Rounded() || r.Format != "int64" || w.literal
	case r.Types&contract.TypeInteger == 0, s.Rounded() && !w.literal:
		return false
	}
	w.steps -= len(s.text) / 16
	// In text, no server reads "1.0" or "1e3" as an integer.
	return !strings.ContainsAny(s.text, ".eE") || !w.Text && parseDecimal(s.text).isInteger()
}

func (w *traversal) fitsEnum(s subject, r *rule) bool {
	if r.enum == nil {
		return true
	}
	w.steps -= len(s.text) / 16
	switch s.kind {
	case value.String, value.Bytes:
		return r.enum.strings[s.text]
	case value.Array, value.Object:
		if len(r.enum.containers) == 0 {
			return false
		}
		input := string(w.appendCanonical(nil, s.Value))
		return slices.ContainsFunc(r.enum.containers, func(v value.Value) bool { return string(w.appendCanonical(nil, v)) == input })
	default:
		var buffer [32]byte
		return r.enum.scalars[string(appendScalar(buffer[:0], s.kind, s.text))]
	}
}

func (w *traversal) fitsBounds(s subject, r *rule) bool {
	switch s.kind {
	case value.Number:
		return w.fitsNumber(s.text, r)
	case value.Bytes:
		return within(len(s.text), r.Length)
	case value.String:
		if r.Length != (contract.Range{}) {
			w.steps -= len(s.text) / 32
			if !within(utf8.RuneCountInString(s.text), r.Length) {
				return false
			}
		}
		if r.pattern != nil {
			return w.matches(r.pattern, s.text) || !w.literal && w.matchesUnicode(r.pattern, s.text)
		}
	}
	return true
}

// matches charges the worst case first, because a match cannot be stopped once it has begun.
func (w *traversal) matches(p *pattern, text string) bool {
	w.steps -= len(text) * (1 + min(len(text), p.size)/8)
	return !w.spent() && p.MatchString(text)
}

// matchesUnicode reads \w as Python and .NET do, since contracts copy their servers' patterns.
func (w *traversal) matchesUnicode(p *pattern, text string) bool {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return false
	}
	widened := p.unicodeVariant()
	return widened != nil && w.matches(widened, text)
}

func (w *traversal) fitsNumber(literal string, r *rule) bool {
	if r.Minimum == "" && r.Maximum == "" && r.ExclusiveMinimum == "" && r.ExclusiveMaximum == "" && r.MultipleOf == "" {
		return true
	}
	w.steps -= 2 + len(literal)/8
	n := parseDecimal(literal)
	return (r.Minimum == "" || n.compare(parseDecimal(r.Minimum)) >= 0) &&
		(r.Maximum == "" || n.compare(parseDecimal(r.Maximum)) <= 0) &&
		(r.ExclusiveMinimum == "" || n.compare(parseDecimal(r.ExclusiveMinimum)) > 0) &&
		(r.ExclusiveMaximum == "" || n.compare(parseDecimal(r.ExclusiveMaximum)) < 0) &&
		(r.MultipleOf == "" || n.isMultipleOf(parseDecimal(r.MultipleOf)))
}

func within(n int, r contract.Range) bool { return n >= r.Min && (!r.HasMax || n <= r.Max) }

// appendCanonical appends a form that is the same for equal values, whatever their key order or spelling.
func (w *traversal) appendCanonical(dst []byte, v value.Value) []byte {
	w.steps -= 1 + len(v.Text())/32
	switch kind := v.Kind(); {
	case kind == value.Array:
		dst = append(dst, '[')
		for _, item := range v.Items() {
			dst = append(w.appendCanonical(dst, item), ',')
		}
		return append(dst, ']')
	case kind == value.Object:
		var members []value.Member
		for key, member := range v.Members() {
			members = append(members, value.Member{Key: key, Value: member})
		}
		slices.SortFunc(members, func(a, b value.Member) int { return strings.Compare(a.Key, b.Key) })
		dst = append(dst, '{')
		for _, member := range members {
			dst = append(w.appendCanonical(appendScalar(dst, value.String, member.Key), member.Value), ',')
		}
		return append(dst, '}')
	case w.Text:
		return appendScalar(dst, value.String, v.Text())
	default:
		return appendScalar(dst, kind, v.Text())
	}
}
