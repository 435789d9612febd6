package plan

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/value"
)

// MaxSnapshotBytes is the size of the largest response that is kept as a snapshot.
const MaxSnapshotBytes = 256 << 10

// SnapshotState says what reading a target showed.
type SnapshotState string

// The states of a snapshot.
const (
	Found      SnapshotState = "found"
	Missing    SnapshotState = "missing" // the API answered 404 or 410
	Unreadable SnapshotState = "unreadable"
)

// Snapshot is a target as the server read it.
type Snapshot struct {
	Key    string        `json:"key"`
	State  SnapshotState `json:"state"`
	Reason string        `json:"reason,omitzero"` // why it is not Found
	Body   []byte        `json:"body,omitempty"`  // JSON
	Time   time.Time     `json:"time"`
	// Volatile names the fields that differed between two consecutive reads, such as an age that the API computes.
	Volatile []string `json:"volatile,omitempty"`
}

// Snapshots holds the latest snapshot of each target, by Target.Key.
type Snapshots map[string]*Snapshot

// IndexSnapshots indexes a list in which a later snapshot replaces an earlier one.
func IndexSnapshots(list []Snapshot) Snapshots {
	snapshots := make(Snapshots, len(list))
	for i := range list {
		snapshots[list[i].Key] = &list[i]
	}
	return snapshots
}

// Record returns the snapshot's body, or Absent.
func (s *Snapshot) Record() value.Value {
	parsed, _ := value.ParseJSON(s.Body) // only valid JSON is stored
	return parsed
}

// MarkVolatile records the fields in which a second read of the target differs.
func (s *Snapshot) MarkVolatile(second *Snapshot) {
	if second.State != Found {
		return
	}
	for _, change := range diffObjects(nil, s.Record(), second.Record(), isAnyMember) {
		s.Volatile = append(s.Volatile, change.Field())
	}
}

// activityField matches the names of the timestamps that an API sets itself whenever a record is touched.
var activityField = regexp.MustCompile(`(?i)update|modif|change|last|seen|access|sync|heartbeat|poll`)

// listEdits returns the fields in which a record differs from an earlier version, less those that change without an
// edit: volatile ones, and activity timestamps that have moved forward to a time that has passed.
func (s *Snapshot) listEdits(earlier, current value.Value) []Change {
	return slices.DeleteFunc(diffObjects(nil, earlier, current, isAnyMember), func(change Change) bool {
		from, wasTime := parseTime(change.From)
		to, isTime := parseTime(change.To)
		const clockSkew = time.Minute
		hasAdvanced := wasTime && isTime && to.After(from) && to.Before(s.Time.Add(clockSkew))
		return slices.Contains(s.Volatile, change.Field()) || hasAdvanced && activityField.MatchString(change.Field())
	})
}

var (
	nameMembers     = []string{"name", "title", "display_name", "displayName", "full_name", "label", "subject", "login", "username", "email", "slug", "summary", "body", "text", "comment", "uid"}
	envelopeMembers = []string{"data", "result"}
)

// extractName returns what a person would call a record, or "".
func extractName(record value.Value) string {
	const maxNameBytes = 120
	objects := []value.Value{record, record.Get("metadata"), record.Get(findEnvelope(record))}
	for _, name := range envelopeMembers {
		objects = append(objects, record.Get(name), record.Get(name).Get("attributes"))
	}
	for _, object := range objects {
		for _, name := range nameMembers {
			if member := object.Get(name); member.Kind() == value.String && strings.TrimSpace(member.Text()) != "" {
				return text.Truncate(strings.Join(strings.Fields(text.Prefix(member.Text(), 4*maxNameBytes)), " "), maxNameBytes)
			}
		}
	}
	return ""
}
