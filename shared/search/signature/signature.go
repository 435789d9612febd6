// Package signature writes what an operation takes and gives in TypeScript's notation, within a byte
// budget. What does not fit gets a Name, by which FormatPart shows it.
//
// Every line that it writes is indented, and no text of a contract can break one.
package signature

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/search/words"
	"github.com/codemode-lambda/codemode/shared/text"
)

// Detail is how much to say of an operation.
type Detail struct {
	// InputBytes and ResponseBytes are target sizes. Required inputs may take more, up to MaxBytes for the signature.
	InputBytes, ResponseBytes, MaxBytes int
	// MaxFieldDescriptionBytes bounds a field's description, and MaxDescriptionBytes the operation's. Zero omits them.
	MaxFieldDescriptionBytes, MaxDescriptionBytes int
	// Focus has words in the singular. The fields that have one are the last to be cut.
	Focus []string
	// Supplied names the headers and query parameters that the function sets itself.
	Supplied []string
}

// Writer writes the signatures of one contract. It is safe for concurrent use.
type Writer struct {
	api   string
	index *contract.Index
	pages sync.Map // each operation's pages line by its ID, since working one out costs as much as the rest
}

// NewWriter reads nothing from the index until a signature needs it.
// The name api is "" for an unnamed API.
func NewWriter(api string, index *contract.Index) *Writer { return &Writer{api: api, index: index} }

// Format gives the lines below an operation's heading, and whether they have a Name.
func (w *Writer) Format(op *contract.Operation, d Detail) (lines string, truncated bool) {
	for requiredDepth := 4; ; requiredDepth /= 4 {
		r := &renderer{api: w.api, index: w.index, op: op, focus: d.Focus, supplied: d.Supplied}
		lines = r.formatSignature(d, requiredDepth) + w.pagesLine(r)
		if len(lines) <= d.MaxBytes {
			return lines, w.hasName(lines, op.ID)
		}
		if requiredDepth == 0 {
			if d.InputBytes+d.ResponseBytes == 0 {
				return formatLine("see", Name{API: w.api, Operation: op.ID, section: outlineSection}.String()), true
			}
			d.InputBytes, d.ResponseBytes, d.MaxDescriptionBytes = d.InputBytes/4, d.ResponseBytes/4, d.MaxDescriptionBytes/4
		}
	}
}

func (w *Writer) pagesLine(r *renderer) string {
	if cached, ok := w.pages.Load(r.op.ID); ok {
		return cached.(string)
	}
	pages := formatLine("pages", r.paging())
	w.pages.Store(r.op.ID, pages)
	return pages
}

func (w *Writer) hasName(lines string, op contract.OperationID) bool {
	return strings.Contains(lines, Name{API: w.api, Operation: op}.String()+".")
}

func formatLine(label, text string) string {
	if text == "" {
		return ""
	}
	return "  " + label + " " + text + "\n"
}

func (r *renderer) formatSignature(d Detail, requiredDepth int) string {
	r.isRequest, r.maxDescriptionBytes = true, d.MaxFieldDescriptionBytes
	about := r.formatAbout(d.MaxDescriptionBytes)
	inputs := r.formatSection("in path", pathSection, r.selectPathParameters(), byteBudget{d.InputBytes / 4, requiredDepth})
	inputs += formatLine("slashes", r.formatEncodedSlashes())
	inputs += r.formatSection("headers", headerSection, r.selectHeaders(), byteBudget{d.InputBytes / 5, requiredDepth})
	query := byteBudget{d.InputBytes - len(inputs), requiredDepth}
	if r.acceptsBody() {
		query.bytes /= 3
	}
	inputs += r.formatSection("query", querySection, r.listParameters(contract.InQuery), query)
	for _, p := range r.op.Parameters {
		if p.In == contract.InQueryString {
			inputs += formatLine("query", r.formatRootType(p.Schema, query))
		}
	}
	if r.acceptsBody() {
		inputs += r.formatBody(byteBudget{d.InputBytes - len(inputs), requiredDepth})
	}
	inputs += formatLine("unchecked", r.formatUnchecked())

	r.isRequest = false
	// What the inputs did not need goes to the response: all of it when the operation was asked for by name.
	spareBytes := max(d.InputBytes-len(inputs), 0)
	if d.MaxFieldDescriptionBytes < longDescriptionBytes {
		r.maxDescriptionBytes, spareBytes = 0, spareBytes/4
	}
	returns := r.formatResponse(d.ResponseBytes + spareBytes)
	return about + r.apiLine() + inputs + formatLine("returns", returns)
}

// apiLine gives the api option that request() needs for an operation of a named API.
func (r *renderer) apiLine() string {
	if r.api == "" {
		return ""
	}
	return formatLine("api", quote(r.api))
}

// formatAbout gives the description, less the sentence that the heading has.
func (r *renderer) formatAbout(limit int) string {
	if limit == 0 {
		return ""
	}
	title := strings.TrimSuffix(words.Title(r.op.Summary, r.op.Description), ".")
	out := words.ExtractProse(r.op.Description, limit+len(title)+2)
	if rest, ok := strings.CutPrefix(out, title); ok && (rest == "" || rest[0] == '.') {
		out = strings.TrimLeft(rest, ". ")
	}
	if r.maxDescriptionBytes < longDescriptionBytes {
		out = words.ExtractSentence(out, limit)
		if countNewWords(out, title) < 3 {
			return ""
		}
	} else if len(out) > limit {
		out = text.Truncate(out, limit) + " " + Name{API: r.api, Operation: r.op.ID, section: aboutSection}.String()
	}
	return formatLine("//", out)
}

func (r *renderer) formatSection(label, name string, fields []field, budget byteBudget) string {
	if len(fields) == 0 {
		return ""
	}
	r.stepCount = 0
	text, _ := r.formatMembers(fields, Name{API: r.api, Operation: r.op.ID, section: name}.String(), budget)
	return formatLine(label, text)
}

// listParameters gives the parameters in location that a program can set.
func (r *renderer) listParameters(location contract.Location) (fields []field) {
	info := r.index.Info()
	for _, p := range r.op.Parameters {
		if p.In != location || location == contract.InHeader && !contract.IsSettable(p.Name) || r.isSupplied(p) {
			continue
		}
		f := field{name: p.Name, from: []contract.Ref{p.Schema}, required: p.Required, description: p.Description, deprecated: p.Deprecated}
		if !r.op.Shared && slices.Contains(info.WorkspaceParameters, p.Name) {
			f.required, f.remark = true, "your workspace"
		} else if p.Segments != "" {
			f.remark = "of the form " + truncate(p.Segments) + ", slashes and all"
		} else if p.MultiSegment {
			f.remark = "may have slashes"
		}
		fields = append(fields, f)
	}
	return fields
}

func (r *renderer) isSupplied(p contract.Parameter) bool {
	return p.In != contract.InPath && slices.ContainsFunc(r.supplied, func(name string) bool { return strings.EqualFold(name, p.Name) })
}

// formatEncodedSlashes says once which path values take a slash as %2F, since an owner may allow that of them all.
func (r *renderer) formatEncodedSlashes() string {
	var names []string
	for _, p := range r.op.Parameters {
		if !p.EncodedSlashes || p.MultiSegment || p.Segments != "" {
			continue
		}
		if s := r.resolveShape(p.Schema); s.Enum.Len() == 0 && (s.Types == 0 || s.Types&contract.TypeString != 0) {
			names = append(names, p.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "in " + truncate(strings.Join(names, ", ")) + " go as %2F: use encodeURIComponent"
}

// formatUnchecked says what an operation takes beyond its contract, under x-codemode-validate: false.
func (r *renderer) formatUnchecked() string {
	switch {
	case !r.op.Unvalidated:
		return ""
	case len(r.op.Bodies) == 0 && r.op.Method != http.MethodGet && r.op.Method != http.MethodHead:
		return "any query and any body are sent as given"
	default:
		return "any query is sent as given"
	}
}

// selectPathParameters leaves out those of which the path has said all there is.
func (r *renderer) selectPathParameters() []field {
	return slices.DeleteFunc(r.listParameters(contract.InPath), func(f field) bool {
		s := r.resolveShape(f.from...)
		switch {
		case f.remark != "" || s.Enum.Len() > 0:
			return false
		case r.maxDescriptionBytes == 0:
			return true
		case r.formatRemarks(&f, s) != "" || s.Types&^contract.TypeString != 0:
			return false
		default:
			// Only the end of the path is particular to the operation.
			return r.maxDescriptionBytes < longDescriptionBytes && !strings.HasSuffix(r.op.Path, "{"+f.name+"}") || r.formatDescription(&f, s) == ""
		}
	})
}

func (r *renderer) selectHeaders() []field {
	return slices.DeleteFunc(r.listParameters(contract.InHeader), func(f field) bool { return r.maxDescriptionBytes == 0 && !f.required })
}

func (r *renderer) formatRootType(ref contract.Ref, budget byteBudget) string {
	r.stepCount = 0
	s := r.resolveShape(ref)
	return r.formatType(s, budget) + formatComment(r.formatLimits(s))
}

// isItemStream reports whether response is a text of several items, such as JSON Lines, whose schema describes them.
func (r *renderer) isItemStream(response contract.Response) bool {
	isStream := contract.IsJSONSequence(response.MediaType) || contract.NormalizeMediaType(response.MediaType) == "text/event-stream"
	return isStream && r.index.Schema(response.Schema).Items != contract.Any
}

func (r *renderer) formatResponse(bytes int) string {
	switch response, decoding := r.op.Response, r.index.Decoding(r.op); {
	case response.Status/100 == 3:
		return "a redirect (" + strconv.Itoa(response.Status) + "): one that is not followed is an error with headers.location"
	case response.Status == 204:
		return "null"
	case response.MediaType == "":
		return ""
	case r.isItemStream(response):
		return "string" + formatComment(truncate(response.MediaType)) + " with the items " + r.formatRootType(response.Schema, byteBudget{bytes: bytes})
	case decoding == contract.AsText:
		return "string" + formatComment(truncate(response.MediaType))
	case decoding == contract.AsBytes:
		return "Uint8Array" + formatComment(truncate(response.MediaType))
	default:
		return r.formatRootType(response.Schema, byteBudget{bytes: bytes})
	}
}
