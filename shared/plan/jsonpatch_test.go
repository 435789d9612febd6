package plan

import (
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/value"
)

// Whatever a patch does to a record, the patch that is built from the reverse of its diff restores the record.
func FuzzJSONPatch(f *testing.F) {
	for _, operations := range []string{
		`[{"op":"add","path":"/l/0","value":{"a":null}},{"op":"remove","path":"/o/a~1b"}]`,
		`[{"op":"move","from":"/o","path":"/l/-"},{"op":"copy","from":"","path":"/~0"}]`,
		`[{"op":"move","from":"/o","path":"/o/x"}]`,
		`[{"op":"replace","path":"","value":[1]},{"op":"test","path":"/0","value":1}]`,
		`[{"op":"replace","path":"/l/01","value":1},{"path":7},3]`,
	} {
		f.Add(`{"l":[1,2],"o":{"a/b":1,"":2}}`, operations)
	}
	f.Fuzz(func(t *testing.T, recordJSON, operationsJSON string) {
		record, _ := value.ParseJSON([]byte(recordJSON))
		operations, _ := value.ParseJSON([]byte(operationsJSON))
		patched := applyJSONPatch(record, operations)
		if patched.Kind() == value.Absent || record.Kind() == value.Absent {
			return
		}
		if _, err := value.ParseJSON(patched.AppendJSON(nil)); err != nil {
			t.Fatalf("%s is not JSON: %v", patched, err)
		}
		changes := diffObjects(nil, record, patched, isAnyMember)
		for i, change := range changes {
			changes[i].From, changes[i].To = change.To, change.From
		}
		if restored := applyJSONPatch(patched, buildJSONPatch(changes)); len(changes) <= maxPatchOperations && !isEquivalent(restored, record) {
			t.Errorf("%s was restored to %s", patched, restored)
		}
	})
}

func TestJSONPatchThatDoublesItsRecordHasNoDiff(t *testing.T) {
	operations := "[" + strings.Repeat(`{"op":"copy","from":"","path":"/-"},`, 60) + `{"op":"remove","path":"/0"}]`
	if got := applyJSONPatch(parseValue("[1]"), parseValue(operations)); got.Kind() != value.Absent {
		t.Errorf("got %d bytes", len(got.Encoded()))
	}
}
