package plan

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/value"
)

// restoration collects the fields that the reverse of a PUT or PATCH sets.
type restoration struct {
	reversal *Reversal
	current  value.Value // the target's snapshot
	// changes lead from the current values to the old ones, as a read returns them.
	changes     []Change
	identifiers []Identifier
	conflicts   []Change
	// caveats name the fields that are not restored, and why.
	caveats []string
}

// resolveRestore returns the write that restores the changed fields if they all still hold what was written, and the
// record as that write leaves it.
func (r *Reversal) resolveRestore(current value.Value) (ReverseWrite, value.Value) {
	s := &restoration{reversal: r, current: current, identifiers: slices.Clone(r.Diff.Identifiers)}
	for i, change := range r.Diff.Changes {
		s.addChange(change, r.Stored[i])
	}
	for _, change := range r.Diff.Omitted {
		if now := getAt(current, r.Diff.getSnapshotPath(change)); !isEquivalent(now, change.From) {
			s.addCaveat(change, "was %s and is now %s, and it is unknown whether this write did that", describeValue(change.From), describeValue(now))
		}
	}
	switch {
	case len(s.conflicts) > 0:
		return ReverseWrite{Skipped: "it has changed since: " + describeChanges(s.conflicts)}, current
	case len(s.changes) == 0:
		return ReverseWrite{Skipped: cmp.Or(strings.Join(s.caveats, "; "), "it already has its old values")}, current
	}
	restored := (&Diff{Changes: s.changes, ReadEnvelope: r.Diff.ReadEnvelope}).apply(current)
	record, isUnambiguous := s.convertToWriteForm(unwrap(restored, r.Diff.ReadEnvelope))
	request, body := s.buildRequest(record)
	switch {
	case !isUnambiguous:
		return ReverseWrite{Skipped: "it is unknown by which identifier a write refers to the old value"}, current
	case hasMask(body):
		return ReverseWrite{Skipped: "its reverse would write a masked secret over the real one"}, current
	}
	return ReverseWrite{Request: request, Body: body, Skipped: strings.Join(s.caveats, "; ")}, restored
}

func (s *restoration) addCaveat(change Change, format string, arguments ...any) {
	s.caveats = append(s.caveats, change.Field()+" "+fmt.Sprintf(format, arguments...))
}

// addChange decides what to do about one changed field. stored is what the API made of change.To, or Absent.
func (s *restoration) addChange(change Change, stored value.Value) {
	now := getAt(s.current, s.reversal.Diff.getSnapshotPath(change))
	switch {
	case now.Kind() == value.Absent && change.From.Kind() == value.Absent:
		s.addCaveat(change, "is not in the record, so it is not restored")
	case hasMask(change.From):
		s.addCaveat(change, "was a masked secret, so it is not restored")
	case isSameState(now, change.From, cmp.Or(change.To, now)):
	case isAsWritten(now, change, stored):
		s.addRestore(change, now)
	case isEmpty(change.From) && now.Kind() == value.Object && change.To.Kind() == value.Object && holdsValue(now, change.To):
		// Another write has added members to an object that this one created.
		for name, member := range change.To.Members() {
			s.addChange(Change{Path: appendName(change.Path, name), To: member}, stored.Get(name))
		}
	default:
		s.conflicts = append(s.conflicts, Change{change.Path, cmp.Or(stored, change.To), now})
	}
}

// isAsWritten reports whether a field's value now is the one that a change left in it.
func isAsWritten(now value.Value, change Change, stored value.Value) bool {
	if stored.Kind() == value.Absent || len(listIdentifierNames(now, change.To)) > 0 {
		return isUnedited(now, change.To)
	}
	return isEquivalent(now, stored) || isEquivalent(now, change.To)
}

func (s *restoration) addRestore(change Change, now value.Value) {
	old, target := change.From, s.reversal.Target
	names := listIdentifierNames(now, change.To)
	if len(names) > 0 {
		s.identifiers = append(s.identifiers, Identifier{change.Path, names})
	}
	// An API that returns null for a field which it does not declare nullable tends to ignore a null that it is sent.
	if old.Kind() == value.Null && isPlainPatch(s.reversal.Request) && target.isListed(target.NotNullable, s.reversal.Diff.getBodyPath(change)) {
		if change.To.Kind() == value.Array {
			old = value.NewArray()
		} else if len(names) > 0 {
			s.addCaveat(change, "is not nullable, so the API may ignore the null that restores it")
		}
	}
	s.changes = append(s.changes, Change{change.Path, now, old})
}

// convertToWriteForm replaces the objects that the write referred to by their identifiers. It reports false if the
// members that can be the identifier differ in value.
func (s *restoration) convertToWriteForm(record value.Value) (converted value.Value, isUnambiguous bool) {
	isUnambiguous = true
	for _, identifier := range s.identifiers {
		objects := getAt(record, identifier.Path)
		if objects.Kind() == value.Absent {
			continue
		}
		projected := projectIdentifiers(objects, identifier.Names[0])
		isUnambiguous = isUnambiguous && !slices.ContainsFunc(identifier.Names, func(name string) bool { return projectIdentifiers(objects, name) != projected })
		record = setAt(record, identifier.Path, projected)
	}
	return record, isUnambiguous
}

// buildRequest returns the request that restores record, in the method and media type of the original write.
func (s *restoration) buildRequest(record value.Value) (*Request, value.Value) {
	r := s.reversal
	request := r.Request
	request.Header = r.Request.Header.Clone()
	maps.DeleteFunc(request.Header, func(name string, _ []string) bool { return isSingleUse(name) })
	mediaType := getMediaType(r.Request)
	if mediaType == strategicPatch { // it merges lists, and so cannot remove an item
		mediaType = mergePatch
	}
	request.Header.Set("Content-Type", mediaType)
	var body value.Value
	switch {
	case mediaType == jsonPatch:
		return &request, buildJSONPatch(s.changes)
	case len(s.changes[0].Path) == 0:
		body = record
	case request.Method == http.MethodPut:
		return &request, r.Target.removeUnwritable(nil, setAt(value.Value{}, prependEnvelope(r.Diff.WriteEnvelope, nil), record))
	default:
		body = s.buildPatch(record, mediaType == mergePatch)
	}
	return &request, setAt(value.Value{}, prependEnvelope(r.Diff.WriteEnvelope, nil), body)
}

// removeUnwritable returns v, which is at path in the body of a PUT, less the members that a PUT cannot set.
func (f *Fields) removeUnwritable(path []string, v value.Value) value.Value {
	if v.Kind() != value.Object {
		return v
	}
	var members []value.Member
	for name, member := range v.Members() {
		if memberPath := appendName(path, name); f.isWritable(memberPath) {
			members = append(members, value.Member{Key: name, Value: f.removeUnwritable(memberPath, member)})
		}
	}
	return value.NewObject(members...)
}

// buildPatch returns a PATCH body that restores record. Unless the API is known to merge nested objects, a changed
// object is sent whole, which is right whether the API merges or replaces it.
func (s *restoration) buildPatch(record value.Value, mergesObjects bool) (body value.Value) {
	null, _ := value.ParseJSON([]byte("null"))
	diff, target := s.reversal.Diff, s.reversal.Target
	for _, name := range target.Required {
		if target.Envelope == diff.WriteEnvelope {
			body = setAt(body, []string{name}, record.Get(name))
		}
	}
	for name, sent := range s.reversal.Context.Members() {
		if isSameText(sent, record.Get(name)) {
			body = setAt(body, []string{name}, record.Get(name))
		}
	}
	for _, change := range s.changes {
		if top := change.Path[:1]; !mergesObjects && body.Get(top[0]).Kind() == value.Absent {
			body = setAt(body, top, getAt(record, top))
		}
		if old := getAt(record, change.Path); old.Kind() != value.Absent || !s.isInReplacedObject(change.Path) {
			body = setAt(body, change.Path, cmp.Or(old, null))
		}
	}
	return body
}

// isInReplacedObject reports whether the write showed that the API replaces an object around the member at path. Such
// an API stores a null, and removes a member that is omitted.
func (s *restoration) isInReplacedObject(path []string) bool {
	return slices.ContainsFunc(s.reversal.Diff.Changes, func(erased Change) bool {
		depth := len(erased.Path) - 1
		return erased.To.Kind() == value.Absent && depth > 0 && depth < len(path) && slices.Equal(erased.Path[:depth], path[:depth])
	})
}
