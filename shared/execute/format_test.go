package execute

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/codemode-lambda/codemode/shared/approval"
	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/dynamo"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/storage"
)

var recordTo = flag.String("record", "", "a new file in which TestRecordStoredRuns records this release's stored format")

// recording is the contents of a table and a bucket. A recording of a release is never rewritten.
type recording struct {
	// Names are the tokens and ids that a test starts from.
	Names   map[string]string         `json:"names"`
	Items   map[string]map[string]any `json:"items"`
	Objects map[string][]byte         `json:"objects"`
}

func (f *fixture) loadRecording(name string) map[string]string {
	var r recording
	decoder := json.NewDecoder(bytes.NewReader(must(os.ReadFile(name))))
	decoder.UseNumber()
	if err := decoder.Decode(&r); err != nil {
		f.t.Fatal(err)
	}
	for key, attributes := range r.Items {
		item := dynamo.Item{}
		for name, attribute := range attributes {
			if number, isNumber := attribute.(json.Number); isNumber {
				item[name] = dynamo.Number(must(number.Int64()))
			} else {
				item[name] = dynamo.String(attribute.(string))
			}
		}
		if _, _, err := f.store.Table.Update(f.t.Context(), storage.Update{Key: key, Set: item}); err != nil {
			f.t.Fatal(err)
		}
	}
	for name, data := range r.Objects {
		_ = f.store.Bucket.Put(f.t.Context(), name, data)
	}
	return r.Names
}

func (f *fixture) saveRecording(name string, names map[string]string) {
	r, table := recording{names, map[string]map[string]any{}, map[string][]byte{}}, f.store.Table.(storage.DynamoTable)
	for _, item := range must(table.Client.Scan(f.t.Context(), &dynamodb.ScanInput{TableName: &table.Name})).Items {
		attributes := map[string]any{}
		for name, attribute := range item {
			if number, isNumber := attribute.(*types.AttributeValueMemberN); isNumber {
				attributes[name] = json.Number(number.Value)
			} else if name != dynamo.PartitionKey {
				attributes[name] = dynamo.GetString(attribute)
			}
		}
		r.Items[dynamo.GetString(item[dynamo.PartitionKey])] = attributes
	}
	for _, name := range must(f.store.Bucket.List(f.t.Context(), "", "", 1000)) {
		r.Objects[name] = must(f.store.Bucket.Get(f.t.Context(), name))
	}
	if err := os.WriteFile(name, must(json.MarshalIndent(r, "", " ")), 0o644); err != nil {
		f.t.Fatal(err)
	}
}

// storeRuns leaves a run paused in each phase, and an undo token.
func (f *fixture) storeRuns() map[string]string {
	names := map[string]string{}
	names["direct"] = f.run("const ids = []; for (const n of 'abc') ids.push((await add(n + Math.random())).id); await remove(ids[0]); return ids.length").Resume
	names["previewing"] = f.preview("for (const n of [1, 2, 3]) { await remove('p' + n); await read(n) } return 'previewed'").Resume
	names["undo"] = f.finish(f.preview("await item('PATCH', 'i0', {note: 'undone'})")).Undo
	f.caller.Approval = true
	applying := f.run("for (const n of [1, 2, 3]) await item('PATCH', 'i' + n, {note: (await add('r' + n)).id}); return 'applied'")
	f.decide(applying, approval.Approved, "")
	names["applying"] = f.resume(applying).Resume
	waiting := f.run("await item('DELETE', 'i4'); return 'approved'")
	names["waiting"], names["waiting_url"] = waiting.Resume, waiting.Approve
	return names
}

func (f *fixture) checkStoredRuns(names map[string]string) {
	f.caller.Approval = false
	f.expect(f.finish(&Answer{Resume: names["direct"]}), audit.OK, false, `"result":3`, `{"request":"DELETE /notes/note-a0.`)
	f.expect(f.finish(&Answer{Resume: names["previewing"]}), audit.OK, true, `"count":3`, `"result":"previewed"`)
	f.items.records["i0"]["note"] = "undone"
	f.expect(f.call(Arguments{Undo: names["undo"]}), audit.OK, true, `"changes":{"note":{"from":"undone","to":""}}`)
	f.caller.Approval = true
	f.expect(f.finish(&Answer{Resume: names["applying"]}), audit.OK, false, `"result":"applied"`, `"undo"`)
	waiting := &Answer{Resume: names["waiting"], Approve: names["waiting_url"]}
	if write := f.view(waiting).Writes[0]; write.Name != "Item 4" || !strings.Contains(string(write.Before), `"amount":4`) {
		f.t.Errorf("the waiting plan has %+v", write)
	}
	f.decide(waiting, approval.Approved, "")
	f.expect(f.finish(waiting), audit.OK, false, `"result":"approved"`)
	if note := f.items.records["i3"]["note"]; note != "note-r3" || f.items.records["i4"] != nil {
		f.t.Errorf("the items are %s", f.items)
	}
}

func TestRecordStoredRuns(t *testing.T) {
	testWithItems(t, 5, []string{"MAX_REQUESTS=2"}, func(_ *testing.T, f *fixture) {
		names := f.storeRuns()
		if *recordTo != "" {
			f.saveRecording(*recordTo, names)
		}
		f.checkStoredRuns(names)
	})
}

func TestRunsOfFormat2Continue(t *testing.T) {
	testWithItems(t, 5, []string{"MAX_REQUESTS=2"}, func(_ *testing.T, f *fixture) {
		time.Sleep(time.Minute)
		f.checkStoredRuns(f.loadRecording("testdata/stored-format-2.json"))
	})
}

func TestRunsOfRelease020ListTheirWritesAndKeepTheirDecisions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		names := f.loadRecording("testdata/stored-0.2.0.json")
		for range 2 {
			f.expect(f.call(Arguments{Resume: names["paused"]}), errcode.RunLost, false, "earlier release", "must skip the writes",
				`{"request":"POST /notes","status":201,"id":"note-n0","number":1}`, `"id":"note-n3","number":4}]`)
		}
		if denied := f.view(&Answer{Approve: names["denied_plan"]}); denied.Status != approval.Denied || denied.Reason != "not today" || denied.DecidedBy != "approver" || denied.Count != 1 {
			t.Errorf("the denied plan is %+v", denied)
		}
		if status := f.view(&Answer{Approve: names["waiting_plan"]}).Status; status != approval.Expired {
			t.Errorf("a plan that can no longer run is %s", status)
		}
		f.expect(f.call(Arguments{Resume: names["waiting"]}), errcode.RunLost, false)
		f.expectWrites()
	})
}

// Release 0.2.0 cut the table's list of a step's writes at 180 KB. Its journal has the rest.
func TestAListThatRelease020CutIsCompletedFromItsJournal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		token, runs := f.loadRecording("testdata/stored-0.2.0.json")["paused"], f.newInstance().runs
		state := must(runs.GetToken(t.Context(), token))
		state.Writes[0].Query = strings.Repeat("x", 170<<10)
		if err := runs.Issue(t.Context(), token, state.Pause, state.Writes[:1]); err != nil {
			t.Fatal(err)
		}
		f.expect(f.call(Arguments{Resume: token}), errcode.RunLost, false, "must skip the writes", `"id":"note-n3","number":4}]`)
	})
}
