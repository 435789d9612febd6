package signature

import (
	"cmp"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/words"
	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/value"
)

// row is one member of a part. It writes itself in about the bytes given.
type row func(bytes int) string

// FormatPart gives the lines that a name stands for, in at most size bytes. When they do not all fit, the last names the rest.
// It is not ok if the operation has no such part.
func (w *Writer) FormatPart(n Name, supplied []string, size int) (lines string, truncated, ok bool) {
	r := &renderer{api: w.api, index: w.index, op: w.index.Operation(n.Operation), isRequest: n.section != responseSchema, exhaustive: true, supplied: supplied}
	rows, ok := r.buildRows(n)
	if !ok || n.skip > 0 && n.skip >= len(rows) {
		return "", false, false
	}
	rows = rows[n.skip:]
	// The shortest form of each row comes first, so that as many fit as can; then each grows by a share of what is left.
	remainingBytes := size - len("  …1000000 more in +1000000\n") - len(n.String())
	var texts []string
	for _, write := range rows {
		r.stepCount = 0
		out := text.Truncate(write(0), size/2)
		if remainingBytes < len(out)+len("  \n") {
			break
		}
		texts, remainingBytes = append(texts, out), remainingBytes-len(out)-len("  \n")
	}
	for i, short := range texts {
		r.stepCount = 0
		if out := rows[i](remainingBytes / (len(texts) - i)); len(out)-len(short) <= remainingBytes {
			texts[i], remainingBytes = out, remainingBytes-len(out)+len(short)
		}
	}
	if len(texts) < len(rows) {
		n.skip += len(texts)
		texts = append(texts, r.formatMore(len(rows)-len(texts), n.String()))
	}
	lines = "  " + strings.Join(texts, "\n  ") + "\n"
	return lines, w.hasName(lines, n.Operation), true
}

func (r *renderer) buildRows(n Name) ([]row, bool) {
	switch n.section {
	case aboutSection:
		return proseRows(r.op.Description), true
	case outlineSection:
		return r.outlineRows(), true
	case pathSection:
		return r.fieldRows(r.listParameters(contract.InPath)), true
	case querySection:
		return r.fieldRows(r.listParameters(contract.InQuery)), true
	case headerSection:
		return r.fieldRows(r.listParameters(contract.InHeader)), true
	case requestSchema, responseSchema:
		if !r.reaches(n.refs) {
			return nil, false
		}
		r.multipart = r.isRequest && slices.ContainsFunc(r.op.Bodies, func(b contract.Body) bool { return strings.HasPrefix(b.MediaType, "multipart/") })
		r.isMergePatch = r.isRequest && len(r.op.Bodies) > 0 && !slices.ContainsFunc(r.op.Bodies, func(b contract.Body) bool { return !contract.IsMergePatch(b.MediaType) })
		return r.schemaRows(r.resolveShape(n.refs...)), true
	default:
		return nil, false
	}
}

func newFixedRow(text string) row { return func(int) string { return text } }

func proseRows(s string) (rows []row) {
	const width = 1000
	for s = words.ExtractProse(s, len(s)); s != ""; {
		start := s
		if len(s) > width {
			start = strings.TrimSuffix(text.Truncate(s, width), "…")
		}
		rows, s = append(rows, newFixedRow("// "+start)), strings.TrimSpace(s[len(start):])
	}
	return rows
}

// outlineRows names each part of an operation, for one whose shortest signature is too long.
func (r *renderer) outlineRows() (rows []row) {
	for _, section := range []string{aboutSection, pathSection, querySection, headerSection} {
		rows = append(rows, newFixedRow(section+" "+Name{API: r.api, Operation: r.op.ID, section: section}.String()))
	}
	for _, body := range r.op.Bodies {
		rows = append(rows, newFixedRow("body "+quote(body.MediaType)+" "+r.formatReference(r.resolveShape(body.Schema))))
	}
	r.isRequest = false
	return append(rows, newFixedRow("returns "+r.formatReference(r.resolveShape(r.op.Response.Schema))))
}

func (r *renderer) fieldRows(fields []field) (rows []row) {
	for _, f := range fields {
		rows = append(rows, func(bytes int) string {
			s := r.resolveShape(f.from...)
			out := r.formatNestedType(s, bytes*2/3)
			notes := r.formatRemarks(&f, s)
			if spareBytes := bytes - len(out)/2; spareBytes > 40 {
				notes = join(notes, ". ", text.Truncate(words.ExtractProse(cmp.Or(f.description, s.Description), spareBytes), min(spareBytes-16, 600)))
			}
			return f.key() + r.formatOptionalMark(&f) + ": " + out + formatComment(notes)
		})
	}
	return rows
}

// formatNestedType writes a row's own type, which needs no more care for small things than a signature does.
func (r *renderer) formatNestedType(s shape, bytes int) string {
	r.exhaustive, r.maxDescriptionBytes = false, 60
	defer func() { r.exhaustive = true }()
	return r.formatType(s, byteBudget{bytes: bytes})
}

func (r *renderer) schemaRows(s shape) (rows []row) {
	if about := join(r.formatLimits(s), ". ", text.Truncate(words.ExtractProse(s.Description, 400), 400)); about != "" {
		rows = append(rows, newFixedRow("// "+about))
	}
	header := len(rows)
	if s.Enum.Kind() != value.Absent {
		return append(rows, enumRows(s.Enum)...)
	}
	rows = append(rows, r.fieldRows(r.listFields(s))...)
	for _, union := range s.unions {
		if r.formatChoice(union) != "" {
			continue
		}
		rows = append(rows, newFixedRow("one of"))
		for _, ref := range union {
			rows = append(rows, func(bytes int) string {
				r.exhaustive = false
				defer func() { r.exhaustive = true }()
				return "| " + r.formatVariant(s, ref, byteBudget{bytes: bytes})
			})
		}
	}
	for _, subtype := range s.subtypes() {
		rows = append(rows, func(int) string {
			return "with " + key(s.Discriminator) + ": " + quote(subtype.Name) + " it is " + r.formatReference(r.resolveShape(subtype.Schema))
		})
	}
	for _, ref := range s.PrefixItems {
		rows = append(rows, func(bytes int) string { return "next item " + r.formatNestedType(r.resolveShape(ref), bytes) })
	}
	if len(s.items) > 0 {
		rows = append(rows, func(bytes int) string { return "each item " + r.formatNestedType(r.resolveShape(s.items...), bytes) })
	}
	if len(rows) == header {
		rows = append(rows, newFixedRow(r.formatType(s, byteBudget{})))
	}
	return rows
}

func enumRows(enum value.Value) (rows []row) {
	const width = 200
	text := ""
	for _, item := range enum.Items() {
		text += "|" + formatLiteral(item)
		if len(text) >= width {
			rows, text = append(rows, newFixedRow(text)), ""
		}
	}
	if text != "" {
		rows = append(rows, newFixedRow(text))
	}
	return rows
}
