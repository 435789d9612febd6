package plan

import (
	"cmp"
	"encoding/json/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
	"github.com/codemode-lambda/codemode/shared/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var getRecordsIndex = sync.OnceValue(func() *contract.Index {
	return must(contract.Open(string(must(compile.File(compile.Source{Contract: "testdata/records.yaml"})).Index)))
})

// parseValue returns Absent for "".
func parseValue(text string) value.Value {
	if text == "" {
		return value.Value{}
	}
	return must(value.ParseJSON([]byte(text)))
}

// newCall takes a request as "METHOD PATH?QUERY MEDIA_TYPE", where the media type defaults to JSON.
func newCall(request, body string) *Call {
	parts := append(strings.Fields(request), "")
	escapedPath, query, _ := strings.Cut(parts[1], "?")
	operation := must(getRecordsIndex().Match(parts[0], escapedPath, query)).Operation
	header := http.Header{"Content-Type": {cmp.Or(parts[2], "application/json")}}
	return &Call{
		Method: parts[0], Path: escapedPath, Query: query, Header: header, Body: []byte(body),
		Input: parseValue(body), Hash: request + body, Index: getRecordsIndex(), Operation: operation, OperationName: parts[0] + " " + operation.Path,
	}
}

func planCalls(calls ...*Call) *Plan {
	preview := NewPreview("seed", "", nil)
	for i, call := range calls {
		preview.DeferWrite(call, i)
	}
	return &preview.Plan
}

// newSnapshots gives each target the same record, which may also be "missing" or "unreadable".
func newSnapshots(targets []*Target, record string) Snapshots {
	snapshots := Snapshots{}
	for _, target := range targets {
		snapshot := &Snapshot{Key: target.Key(), State: Found, Body: []byte(record), Time: time.Now()}
		if state := SnapshotState(record); state == Missing || state == Unreadable {
			snapshot.State, snapshot.Body, snapshot.Reason = state, nil, "the target is "+record
		}
		snapshots[snapshot.Key] = snapshot
	}
	return snapshots
}

// exchange is one write, with its target's record at each point of a run and of its undo.
type exchange struct {
	request, body string
	before        string
	status        int
	response      string
	atRunEnd      string // "" if the target cannot be read then
	atUndo        string
}

// resolveUndo returns the reverse of an exchange's write, by way of the stored format.
func resolveUndo(e exchange) ReverseWrite {
	call := newCall(e.request, e.body)
	p := planCalls(call)
	progress := NewProgress("plan", p, nil, newSnapshots(ListTargets(p.Writes), e.before), nil)
	reversal := progress.NewReversal(0, call, &Response{Status: cmp.Or(e.status, http.StatusOK), Body: []byte(e.response)})
	undo, unobserved := NewUndo([]Reversal{storeAndLoad(reversal)})
	if len(unobserved) > 0 && e.atRunEnd != "" {
		unobserved[0].ObserveRead(&Snapshot{State: Found, Body: []byte(e.atRunEnd), Time: time.Now()})
	}
	undo = storeAndLoad(undo)
	if len(undo.Reversals) == 0 {
		return ReverseWrite{}
	}
	return undo.Resolve(newSnapshots(undo.ListTargets(), e.atUndo))[0]
}

// storeAndLoad passes a value through JSON, with each value.Value in its own encoding, as the storage package does.
func storeAndLoad[T any](stored T) (loaded T) {
	encode := json.MarshalFunc(func(v value.Value) ([]byte, error) { return json.Marshal([]byte(v.Encoded())) })
	decode := json.UnmarshalFunc(func(data []byte, v *value.Value) (err error) {
		var encoded []byte
		err = json.Unmarshal(data, &encoded)
		if len(encoded) > 0 {
			*v, err = value.Decode(string(encoded))
		}
		return err
	})
	err := json.Unmarshal(must(json.Marshal(stored, json.WithMarshalers(encode))), &loaded, json.WithUnmarshalers(decode))
	return must(loaded, err)
}
