package plan

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/value"
)

// Reversal says how to undo one write that was sent. Exactly one of Reason, Diff and Deletion is set.
type Reversal struct {
	Plan  string `json:"plan,omitzero"`
	Seq   int    `json:"seq"`
	Label string `json:"label"`
	// Request is the write, without its body.
	Request Request `json:"request"`
	// Reason says why it has no reverse.
	Reason string `json:"reason,omitzero"`
	// Target shows whether the record is still as the write left it.
	Target *Target `json:"target,omitzero"`
	// Diff is what the write changed. Stored has each changed field as the API stored it, or Absent if that is unknown.
	// Diff.Omitted has the members of which it is unknown whether the write erased them.
	Diff   *Diff         `json:"diff,omitzero"`
	Stored []value.Value `json:"stored,omitempty"`
	// Context has the plain values that a PATCH sent without changing them. An API may need one to accept another
	// field, such as the switch of a feature beside its settings.
	Context value.Value `json:"context,omitzero"`
	// NeedsRead says that the write's response did not show all that it did. A read at the end of the run may.
	NeedsRead bool `json:"needs_read,omitzero"`
	// IsAsync says that the API answered 202, so a read may precede the write's effect.
	IsAsync bool `json:"is_async,omitzero"`
	// Deletion deletes what the write created, and Created is that record.
	Deletion *Request    `json:"deletion,omitzero"`
	Created  value.Value `json:"created,omitzero"`

	isRevised bool // the run has written to the created record, or beneath it
}

// NewReversal describes the reverse of the planned write at index, which has succeeded as call with response.
func (p *Progress) NewReversal(index int, call *Call, response *Response) Reversal {
	w := newWrite(call)
	w.Target, w.Creates = p.plan.Writes[index].Target, p.plan.Writes[index].Creates
	var before value.Value
	if w.Target != nil {
		before = p.records.get(w.Target.Key())
	}
	w.Effect = p.records.describe(&w)
	r := Reversal{Plan: p.id, Label: w.Label(), Request: call.Request, IsAsync: response.Status == http.StatusAccepted}
	r.Request.Body = nil
	var body value.Value
	if len(response.Body) <= MaxSnapshotBytes {
		body = response.parseBody()
	}
	switch {
	case w.Effect.Diff != nil:
		r.Target, r.Diff = w.Target, w.Effect.Diff
		r.Context = extractContext(&w, before)
		r.observeResponse(before, body)
		p.records.current[w.Target.Key()] = r.Diff.apply(before)
	case hasCreatedOwnPath(&w, response.Status) && !p.plan.Writes[index].ByFilter:
		r.setCreated(call, call.Path, body)
	case call.Method == http.MethodPost && response.Status == http.StatusCreated:
		r.setCreated(call, findCreatedPath(call, body, response.Location), body)
	default:
		r.Reason = explainIrreversible(&w)
	}
	return r
}

// extractContext returns the Context of a write whose target was before, or Absent.
func extractContext(w *Write, before value.Value) value.Value {
	if !isPlainPatch(w.Request) {
		return value.Value{}
	}
	members := indexMembers(unwrap(before, w.Effect.Diff.ReadEnvelope))
	return value.NewObject(slices.DeleteFunc(listMembers(unwrap(parseWriteBody(w), w.Effect.Diff.WriteEnvelope)), func(m value.Member) bool {
		return !isSameText(m.Value, members[m.Key]) || hasMask(m.Value)
	})...)
}

// hasCreatedOwnPath reports whether a PUT or PATCH has created the record at its path. Some APIs answer 201 to a
// write that replaces one, so the snapshot counts for more than the status.
func hasCreatedOwnPath(w *Write, status int) bool {
	state := w.Effect.State
	if w.Target == nil || w.Target.IsParent {
		state = ""
	}
	method := w.Request.Method
	return method == http.MethodPut && state == Missing || (method == http.MethodPut || method == http.MethodPatch) && status == http.StatusCreated && state != Found
}

func explainIrreversible(w *Write) string {
	switch w.Request.Method {
	case http.MethodDelete:
		return "a deletion cannot be reversed"
	case http.MethodPost:
		return "a POST is reversed only if it answered 201"
	default:
		return "the old values are unknown"
	}
}

// observeResponse notes what the API made of the write, as far as the response's body shows it.
func (r *Reversal) observeResponse(before, body value.Value) {
	r.Stored = make([]value.Value, len(r.Diff.Changes))
	if !r.IsAsync {
		for i, change := range r.Diff.Changes {
			r.Stored[i] = getAt(body, r.Diff.getSnapshotPath(change))
		}
		if r.isWholeRecord(before, body) {
			r.observeOmissions(body)
			return
		}
	}
	r.NeedsRead = len(r.Diff.Omitted) > 0 || slices.ContainsFunc(r.Diff.Changes, func(c Change) bool {
		return isEmpty(c.To) || c.To.Kind() == value.Array || c.To.Kind() == value.Object
	})
}

// isWholeRecord reports whether a response is the record, and not a part of it or a message.
func (r *Reversal) isWholeRecord(before, body value.Value) bool {
	members, returnedCount := indexMembers(unwrap(body, r.Diff.ReadEnvelope)), 0
	written := unwrap(r.Diff.apply(before), r.Diff.ReadEnvelope)
	for name, member := range written.Members() {
		if members[name].Kind() != value.Absent {
			returnedCount++
		} else if !isZero(member) && unwrap(before, r.Diff.ReadEnvelope).Get(name).Kind() != value.Absent {
			return false
		}
	}
	return returnedCount > 0
}

// observeOmissions takes from the record, as the write left it, what became of the members that the write omitted.
// A member that was kept is no change, and one that was erased is.
func (r *Reversal) observeOmissions(record value.Value) {
	diff, stored := *r.Diff, r.Stored
	diff.Changes, diff.Omitted, r.Stored = nil, nil, nil
	for i, change := range r.Diff.Changes {
		if change.To.Kind() != value.Absent || !isEquivalent(getAt(record, diff.getSnapshotPath(change)), change.From) {
			diff.Changes, r.Stored = append(diff.Changes, change), append(r.Stored, stored[i])
		}
	}
	for _, change := range r.Diff.Omitted {
		switch now := getAt(record, diff.getSnapshotPath(change)); {
		case isEquivalent(now, change.From):
		case isZero(now):
			diff.Changes, r.Stored = append(diff.Changes, Change{change.Path, change.From, now}), append(r.Stored, now)
		default: // the API's default, or another person's edit
			diff.Omitted = append(diff.Omitted, change)
		}
	}
	r.Diff, r.NeedsRead = &diff, false
}

// ObserveRead takes in the target as it is at the end of the run. It accepts only what the run's own writes explain.
func (r *Reversal) ObserveRead(snapshot *Snapshot) {
	record := snapshot.Record()
	if r.Deletion != nil {
		r.observeCreated(snapshot)
		return
	}
	r.Stored = slices.Clone(r.Stored)
	isApplied := !r.IsAsync
	for i, change := range r.Diff.Changes {
		now := getAt(record, r.Diff.getSnapshotPath(change))
		if !isEquivalent(now, change.From) && (holdsValue(now, change.To) || isEmpty(change.To) && isZero(now)) {
			r.Stored[i], isApplied = cmp.Or(r.Stored[i], now), true
		}
	}
	if isApplied {
		r.observeOmissions(record)
	}
}

// observeCreated makes a read of the created record the state that an undo expects, if it agrees with the creation:
// in every field, or in its identifiers if the run has written to the record since.
func (r *Reversal) observeCreated(snapshot *Snapshot) {
	record := snapshot.Record()
	current, created := alignRecords(record, r.Created)
	isEdited := slices.ContainsFunc(snapshot.listEdits(created, current), func(c Change) bool {
		isIdentifier := len(c.Path) == 1 && slices.Contains([]string{"id", "gid", "uid", "uuid", "number"}, c.Path[0])
		return !isZero(c.From) && c.To.Kind() != value.Absent && !holdsValue(c.To, c.From) && (isIdentifier || !r.isRevised)
	})
	if sharesMember(current, created) && !isEdited {
		r.Created = record
	}
}

// alignRecords returns a read of a record and its creation, each without its envelope.
func alignRecords(read, created value.Value) (value.Value, value.Value) {
	if envelope := findEnvelope(read); envelope != "" && envelope == findEnvelope(created) {
		return read.Get(envelope), created.Get(envelope)
	}
	readEnvelope, createdEnvelope := findEnvelopes(read, created)
	return unwrap(read, readEnvelope), unwrap(created, createdEnvelope)
}

func (r *Reversal) setCreated(call *Call, createdPath string, body value.Value) {
	read, deletion := findOperation(call.Index, http.MethodGet, createdPath), findOperation(call.Index, http.MethodDelete, createdPath)
	if read == nil || deletion == nil || getShape(read) != getShape(deletion) {
		r.Reason = "the contract has no GET and DELETE for what it created"
		return
	}
	r.Target, r.Deletion = &Target{Request: deriveRequest(call.Request, read, createdPath)}, new(deriveRequest(call.Request, deletion, createdPath))
	r.Created, r.NeedsRead = body, true
	if body.Kind() != value.Object {
		r.Created = parseWriteBody(&Write{Request: call.Request, Input: call.Input})
	}
}

// findCreatedPath returns the path of the record that a POST created, or "". Undo deletes it only if reading that
// path gives the same record.
func findCreatedPath(call *Call, body value.Value, location string) string {
	if parsed, err := url.Parse(location); err == nil && strings.HasSuffix(path.Dir(strings.TrimSuffix(parsed.EscapedPath(), "/")), strings.TrimSuffix(call.Path, "/")) {
		return getChildPath(call, path.Base(parsed.Path))
	}
	child := findChild(call, http.MethodDelete)
	if child == nil {
		return ""
	}
	objects := []value.Value{body, body.Get("metadata"), body.Get(findEnvelope(body)), body.Get("data"), body.Get("result")}
	for _, name := range listIDMembers(strings.Trim(path.Base(child.Path), "{}+")) {
		for _, object := range objects {
			if id := object.Get(name); isScalar(id) {
				return getChildPath(call, id.Text())
			}
		}
	}
	return ""
}

// listIDMembers returns the members of a record that may hold the value of a path parameter, the likeliest first.
func listIDMembers(parameter string) []string {
	names, lower := []string{parameter}, strings.ToLower(parameter)
	if lower == "index" {
		return append(names, "number")
	}
	for _, name := range []string{"iid", "gid", "sid", "uuid", "uid", "id", "number", "username", "name", "slug", "key"} {
		if strings.HasSuffix(lower, name) {
			names = append(names, name)
		}
	}
	return slices.Concat(names, []string{"id", "uid", "uuid", "name"})
}
