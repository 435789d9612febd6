package plan

import (
	"net/http"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Change is one field that a write changes. From is Absent for a new field, and To for one that is removed or omitted.
type Change struct {
	Path []string    `json:"path"` // in the record; empty if the record is one value
	From value.Value `json:"from,omitzero"`
	To   value.Value `json:"to,omitzero"`
}

// Field returns the field's dotted name.
func (c Change) Field() string {
	if len(c.Path) == 0 {
		return "value"
	}
	return strings.Join(c.Path, ".")
}

// Diff is what a PUT or PATCH changes in its target.
type Diff struct {
	Changes []Change `json:"changes"`
	// Omitted are the members that a plain PATCH leaves out of a nested object. An API that merges the object keeps
	// them, and one that replaces it erases them. No contract says which it does.
	Omitted []Change `json:"omitted,omitempty"`
	// Identifiers are the unchanged fields that are read as objects and written as their identifiers.
	Identifiers []Identifier `json:"identifiers,omitempty"`
	// ReadEnvelope and WriteEnvelope name the member that holds the record in the snapshot and in the body, or are "".
	ReadEnvelope  string `json:"read_envelope,omitzero"`
	WriteEnvelope string `json:"write_envelope,omitzero"`
}

// Identifier says that a write refers to the object or objects at Path by one of the members in Names.
type Identifier struct {
	Path  []string `json:"path"`
	Names []string `json:"names"`
}

const (
	jsonPatch      = "application/json-patch+json"
	mergePatch     = "application/merge-patch+json"
	strategicPatch = "application/strategic-merge-patch+json"
)

// isPlainPatch reports whether a request is a PATCH whose media type does not define how it is applied.
func isPlainPatch(request Request) bool {
	return request.Method == http.MethodPatch && !slices.Contains([]string{jsonPatch, mergePatch, strategicPatch}, getMediaType(request))
}

// diffWrite compares a PUT or PATCH with its target's snapshot. It returns nil if the body cannot be compared.
func diffWrite(w *Write, snapshot value.Value) *Diff {
	body := parseWriteBody(w)
	if getMediaType(w.Request) == jsonPatch {
		patched := applyJSONPatch(snapshot, body)
		if patched.Kind() == value.Absent {
			return nil
		}
		return &Diff{Changes: diffObjects(nil, snapshot, patched, isAnyMember)}
	}
	if body.Kind() == value.Absent || body.Kind() != snapshot.Kind() && snapshot.Kind() != value.Null && body.Kind() != value.Null {
		return nil
	}
	d := &Diff{}
	d.ReadEnvelope, d.WriteEnvelope = findEnvelopes(snapshot, body)
	if d.ReadEnvelope == "" && d.WriteEnvelope != w.Target.Envelope { // it may be a new field, such as {"owner": {"name": …}}
		d.WriteEnvelope = ""
	}
	d.compare(w, nil, unwrap(snapshot, d.ReadEnvelope), unwrap(body, d.WriteEnvelope))
	return d
}

// compare adds to d what the write w, whose body has written at path, does to the value read.
func (d *Diff) compare(w *Write, path []string, read, written value.Value) {
	isEmptied := len(path) > 0 && written.Len() == 0 && isPlainPatch(w.Request) // {} can only be meant to clear
	if read.Kind() != value.Object || written.Kind() != value.Object || isEmptied {
		d.compareLeaf(w, Change{path, read, written})
		return
	}
	omitted := indexMembers(read)
	for name, member := range written.Members() {
		d.compare(w, appendName(path, name), omitted[name], member)
		delete(omitted, name)
	}
	for name := range read.Members() {
		change := Change{Path: appendName(path, name), From: omitted[name]}
		switch {
		case isEmpty(change.From) || !w.Target.isWritable(d.getBodyPath(change)):
		case w.Request.Method == http.MethodPut && change.Field() != "id":
			d.Changes = append(d.Changes, change)
		case isPlainPatch(w.Request) && len(path) > 0:
			d.Omitted = append(d.Omitted, change)
		}
	}
}

func (d *Diff) compareLeaf(w *Write, change Change) {
	isUnreadable := change.From.Kind() == value.Absent && w.Target.isListed(w.Target.WriteOnly, d.getBodyPath(change))
	isSameFormValue := isSameText(change.From, change.To) && !contract.IsJSON(getMediaType(w.Request)) // a form has no types
	if isUnreadable || !isSameFormValue && !isEquivalent(change.From, change.To) {
		d.Changes = append(d.Changes, change)
	} else if names := listIdentifierNames(change.From, change.To); len(names) > 0 {
		d.Identifiers = append(d.Identifiers, Identifier{change.Path, names})
	}
}

// parseWriteBody returns a JSON body as it is sent, the fields of a form, or else Absent.
func parseWriteBody(w *Write) value.Value {
	switch mediaType := getMediaType(w.Request); {
	case contract.IsJSON(mediaType):
		body, _ := value.ParseJSON(w.Request.Body) // Absent if it is malformed
		return body
	case w.Input.Kind() == value.Object:
		return mapTexts(w.Input, func(text string) string { return text })
	default:
		return value.Value{}
	}
}

func unwrap(v value.Value, envelope string) value.Value {
	if envelope == "" {
		return v
	}
	return v.Get(envelope)
}

// responseMembers are the members that describe a response, beside the one that holds its record.
var responseMembers = []string{"ok", "success", "status", "code", "message", "messages", "error", "errors", "warnings", "meta", "links", "included", "jsonapi", "request_id", "result_info"}

// findEnvelope returns the only member of a response that can be its record, or "".
func findEnvelope(response value.Value) string {
	members := slices.DeleteFunc(listMembers(response), func(m value.Member) bool { return slices.Contains(responseMembers, m.Key) })
	if len(members) == 1 && members[0].Value.Kind() == value.Object {
		return members[0].Key
	}
	return getSoleObjectName(response)
}

// findEnvelopes returns the members that wrap the record in a snapshot and in a body, as in {"data": {…}}.
func findEnvelopes(snapshot, body value.Value) (read, write string) {
	read, write = findEnvelope(snapshot), getSoleObjectName(body)
	switch {
	case write != "" && write == read:
		return read, write
	case read != "" && body.Get(read).Kind() == value.Absent && sharesMember(snapshot.Get(read), body):
		return read, ""
	case sharesMember(snapshot, body):
		return "", ""
	case write != "" && sharesMember(snapshot, body.Get(write)):
		return "", write
	}
	for _, name := range envelopeMembers {
		if sharesMember(snapshot.Get(name), body) {
			return name, ""
		}
	}
	return "", ""
}

func sharesMember(a, b value.Value) bool {
	members := indexMembers(a)
	return slices.ContainsFunc(listMembers(b), func(m value.Member) bool { return members[m.Key].Kind() != value.Absent })
}

func isAnyMember([]string) bool { return true }

// diffObjects lists the fields under path in which written differs from read. isCleared says whether a member that
// written lacks is a change.
func diffObjects(path []string, read, written value.Value, isCleared func(path []string) bool) (changes []Change) {
	if read == written {
		return nil
	}
	if read.Kind() != value.Object || written.Kind() != value.Object {
		if isEquivalent(read, written) {
			return nil
		}
		return []Change{{path, read, written}}
	}
	omitted := indexMembers(read)
	for name, member := range written.Members() {
		changes = append(changes, diffObjects(appendName(path, name), omitted[name], member, isCleared)...)
		delete(omitted, name)
	}
	for name := range read.Members() {
		memberPath := appendName(path, name)
		if !isEmpty(omitted[name]) && isCleared(memberPath) {
			changes = append(changes, Change{Path: memberPath, From: omitted[name]})
		}
	}
	return changes
}

// apply returns a snapshot with the changes made.
func (d *Diff) apply(snapshot value.Value) value.Value {
	for _, change := range d.Changes {
		snapshot = setAt(snapshot, d.getSnapshotPath(change), change.To)
	}
	return snapshot
}

func (d *Diff) getSnapshotPath(change Change) []string {
	return prependEnvelope(d.ReadEnvelope, change.Path)
}

func (d *Diff) getBodyPath(change Change) []string {
	return prependEnvelope(d.WriteEnvelope, change.Path)
}

func prependEnvelope(envelope string, path []string) []string {
	if envelope == "" {
		return path
	}
	return append([]string{envelope}, path...)
}
