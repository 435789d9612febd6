package signature

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

const (
	// smallTypeBytes is the size up to which a type is written out even with no byte budget, as its name would be no shorter.
	smallTypeBytes = 36
	// smallEnumBytes is the same for an enum, whose values a caller cannot guess.
	smallEnumBytes    = 90
	maxLabelBytes     = 28
	largeVariantCount = 8
	maxDepth          = 12
	// maxDepthOverBudget is how far types go on nesting once the byte budget is exhausted: enough for (string|string[])[].
	maxDepthOverBudget = 3
	// maxSteps bounds the work on one line, however the schemas branch.
	maxSteps = 5000
)

// renderer writes the types of one operation.
type renderer struct {
	api                 string
	index               *contract.Index
	op                  *contract.Operation
	focus               []string // words whose fields are the last to be cut
	supplied            []string // parameters to leave out
	isRequest           bool     // otherwise a response is being written
	multipart           bool     // a binary field is a file
	isMergePatch        bool     // it is a merge patch, so no field is required
	exhaustive          bool     // a part was requested by Name, so every constraint is shown
	maxDescriptionBytes int      // the longest description of a field; 0 for none
	// open holds the types being written, outermost first.
	open            []contract.Ref
	overBudgetDepth int // how many of the open types are over budget
	stepCount       int
	truncationCount int // counts the references written instead of truncated content
}

// byteBudget bounds the size of a formatted type.
type byteBudget struct {
	bytes int
	// requiredDepth is how many levels of required fields are written whatever they take.
	requiredDepth int
}

// formatType writes a type within about budget.bytes, with references instead of what does not fit.
func (r *renderer) formatType(s shape, budget byteBudget) string {
	r.stepCount++
	nested := s.hasFields() || len(s.unions)+len(s.items)+len(s.PrefixItems) > 0
	overBudgetDepth := r.overBudgetDepth
	if nested && budget.bytes <= smallTypeBytes && budget.requiredDepth == 0 {
		overBudgetDepth++
	}
	if nested && (len(r.open) >= maxDepth || overBudgetDepth > maxDepthOverBudget || r.stepCount > maxSteps || slices.Contains(r.open, s.from[0])) {
		return r.formatReference(s)
	}
	r.open, r.overBudgetDepth, overBudgetDepth = append(r.open, s.from[0]), overBudgetDepth, r.overBudgetDepth
	text := r.formatNonNullType(s, budget)
	r.open, r.overBudgetDepth = r.open[:len(r.open)-1], overBudgetDepth
	if (s.Nullable || s.Types&contract.TypeNull != 0 && s.Enum.Kind() == value.Absent) && text != "any" && !strings.HasSuffix(text, "null") {
		text += "|null"
	}
	return text
}

func (r *renderer) formatNonNullType(s shape, budget byteBudget) string {
	switch {
	case s.Never:
		return "never"
	case s.Enum.Kind() != value.Absent:
		return r.formatEnum(s, budget.bytes)
	case len(s.unions) > 0:
		return r.formatIntersection(s, budget)
	}
	types := s.Types &^ contract.TypeNull
	switch {
	case s.Types == contract.TypeNull:
		return "null"
	case types != 0:
	case s.hasFields() || len(s.Required) > 0:
		types = contract.TypeObject
	case len(s.items)+len(s.PrefixItems) > 0:
		types = contract.TypeArray
	case s.Format == "binary":
		types = contract.TypeString
	default:
		return "any"
	}
	if types&contract.TypeNumber != 0 {
		types &^= contract.TypeInteger
	}
	var text string
	for t := contract.TypeBoolean; t <= contract.TypeObject; t <<= 1 {
		if types&t != 0 {
			text = join(text, "|", r.formatSingleType(s, t, budget))
		}
	}
	return text
}

func (r *renderer) formatSingleType(s shape, t contract.Types, budget byteBudget) string {
	switch t {
	case contract.TypeBoolean:
		return "boolean"
	case contract.TypeInteger:
		return "integer"
	case contract.TypeNumber:
		return "number"
	case contract.TypeArray:
		return r.formatArray(s, budget)
	case contract.TypeObject:
		return r.formatObject(s, budget)
	}
	if s.Format == "binary" && r.multipart {
		return "File"
	}
	return "string"
}

func (r *renderer) formatArray(s shape, budget byteBudget) string {
	const maxTupleLength = 8
	if len(s.PrefixItems) > maxTupleLength {
		return r.formatReference(s)
	}
	// A merge patch replaces an array, so its items are whole.
	defer func(isMergePatch bool) { r.isMergePatch = isMergePatch }(r.isMergePatch)
	r.isMergePatch = false
	var tuple string
	budget.bytes = (budget.bytes - len("[]")) / (len(s.PrefixItems) + 1)
	for _, ref := range s.PrefixItems {
		tuple = join(tuple, ", ", r.formatType(r.resolveShape(ref), budget))
	}
	item := "any"
	if len(s.items) > 0 {
		items := r.resolveShape(s.items...)
		item = r.formatType(items, budget)
		if limits := r.formatLimits(items); limits != "" && r.isRequest && !items.hasFields() {
			item = "(" + item + formatComment(limits) + ")"
		} else if needsParentheses(item) {
			item = "(" + item + ")"
		}
	}
	switch {
	case tuple == "":
		return item + "[]"
	case item == "any" || item == "never":
		return "[" + tuple + "]"
	default:
		return "[" + tuple + ", ..." + item + "[]]"
	}
}

// needsParentheses reports whether a type needs brackets before "[]".
func needsParentheses(text string) bool {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{', '(':
			depth++
		case '}', ')':
			depth--
		case '|', '&':
			if depth <= 0 {
				return true
			}
		}
	}
	return false
}

func (r *renderer) formatEnum(s shape, bytes int) string {
	bytes = max(bytes, smallEnumBytes)
	var text []byte
	shown, retainedBytes := 0, 0 // the values that leave space for the reference
	for i, item := range s.Enum.Items() {
		if i > 0 {
			text = append(text, '|')
		}
		text = append(text, formatLiteral(item)...)
		if len(text) > bytes {
			return join(string(text[:retainedBytes]), "|", r.formatMore(s.Enum.Len()-shown, r.formatName(s)))
		}
		if len(text) <= bytes-24 {
			shown, retainedBytes = i+1, len(text)
		}
	}
	return cmp.Or(string(text), "never")
}

// formatIntersection writes the fields that all variants share, and then each union.
func (r *renderer) formatIntersection(s shape, budget byteBudget) string {
	unions := slices.DeleteFunc(slices.Clone(s.unions), func(union []contract.Ref) bool { return r.formatChoice(union) != "" })
	own := s
	own.unions = nil
	if len(unions) == 0 {
		return r.formatNonNullType(own, budget)
	}
	if len(unions) > 3 {
		return r.formatReference(s)
	}
	var text string
	if s.hasFields() || len(s.items) > 0 {
		own.Schema = new(*s.Schema)
		own.Mapping = nil
		text = r.formatNonNullType(own, byteBudget{budget.bytes * 2 / 3, budget.requiredDepth})
	}
	for i, union := range unions {
		variants := r.formatUnion(s, union, byteBudget{(budget.bytes - len(text)) / (len(unions) - i), budget.requiredDepth})
		if text != "" || len(unions) > 1 {
			variants = "(" + variants + ")"
		}
		text = join(text, " & ", variants)
	}
	return text
}

// formatChoice describes a union that only says which fields to give: "email or phone".
func (r *renderer) formatChoice(union []contract.Ref) (text string) {
	for _, ref := range union {
		s := r.index.Schema(ref)
		if len(s.Required) == 0 || len(s.Properties)+len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) > 0 {
			return ""
		}
		text = join(text, " or ", strings.Join(s.Required, "+"))
	}
	return text
}

func (r *renderer) formatUnion(s shape, union []contract.Ref, budget byteBudget) string {
	var texts []string
	remainingBytes := max(budget.bytes, smallTypeBytes)
	many, hasQueriedVariant := len(union) > largeVariantCount, false
	if i := slices.IndexFunc(union, func(ref contract.Ref) bool { return many && r.isQueriedVariant(ref) }); i >= 0 {
		union, hasQueriedVariant = slices.Concat(union[i:i+1], union[:i], union[i+1:]), true
	}
	for i, ref := range union {
		if remainingBytes <= 0 && i > 0 && len(union)-i > 1 {
			texts = append(texts, r.formatMore(len(union)-i, r.formatName(s)))
			break
		}
		// One variant in full is enough for a call. Of very many, the names are worth more than an arbitrary one.
		var share byteBudget
		switch {
		case i == 0 && hasQueriedVariant:
			share = byteBudget{remainingBytes * 3 / 4, budget.requiredDepth}
		case i == 0 && !many:
			share = byteBudget{remainingBytes / min(len(union), 3), budget.requiredDepth}
		case !many:
			share.bytes = remainingBytes / min(len(union)-i, 3)
		}
		text := r.formatVariant(s, ref, share)
		if !slices.Contains(texts, text) {
			texts, remainingBytes = append(texts, text), remainingBytes-len(text)-1
		}
	}
	if slices.Contains(texts, "any") && len(texts) == 2 && len(texts[0])+len(texts[1]) < smallTypeBytes {
		return "any"
	}
	return strings.Join(texts, "|")
}

func (r *renderer) isQueriedVariant(variant contract.Ref) bool {
	s := r.resolveShape(variant)
	return r.isQueried(s.Name) || r.isQueried(r.findTag(s))
}

func (r *renderer) formatVariant(of shape, ref contract.Ref, budget byteBudget) string {
	s := r.resolveShape(ref)
	if s.Types == 0 && !s.hasFields() && len(s.unions) == 0 {
		s.Schema = new(*s.Schema)
		s.Types = of.Types &^ contract.TypeNull
	}
	if len(of.Hidden) > 0 {
		s.Schema = new(*s.Schema)
		s.Hidden = slices.Concat(s.Hidden, of.Hidden)
	}
	text, notes := r.formatType(s, budget), ""
	if r.isRequest {
		notes = r.formatLimits(s)
	}
	if i := slices.IndexFunc(of.Mapping, func(p contract.Property) bool { return p.Schema == ref }); i >= 0 {
		if tag := quote(of.Mapping[i].Name); !strings.Contains(text, ": "+tag) {
			notes = join(key(of.Discriminator)+": "+tag, ", ", notes)
		}
	}
	return text + formatComment(notes)
}

// formatReference gives a type's Name instead of the type.
func (r *renderer) formatReference(s shape) string {
	r.truncationCount++
	label := s.Name[strings.LastIndexByte(s.Name, '.')+1:]
	if !isValidLabel(label) {
		label = r.findTag(s)
	}
	switch {
	case isValidLabel(label):
		return label + r.formatName(s)
	case s.hasFields():
		return "object" + r.formatName(s)
	default:
		return "type" + r.formatName(s)
	}
}

func isValidLabel(label string) bool {
	label = strings.ReplaceAll(label, "-", "_")
	return len(label) <= maxLabelBytes && key(label) == label
}

// findTag gives the constant by which a variant is told from the others.
func (r *renderer) findTag(s shape) string {
	for _, property := range s.Properties {
		if property.Name == "type" || property.Name == "kind" {
			if enum := r.index.Schema(property.Schema).Enum; enum.Len() == 1 {
				for _, item := range enum.Items() {
					return item.Text()
				}
			}
		}
	}
	return ""
}

// formatMore stands for the rest of a list.
func (r *renderer) formatMore(count int, name string) string {
	r.truncationCount++
	return "…" + strconv.Itoa(count) + " more in " + name
}

func join(a, between, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + between + b
}
