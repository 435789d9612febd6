package server

import "testing"

func TestExecuteIgnoresOnlyTheArgumentsThatClientsAdd(t *testing.T) {
	for _, raw := range []string{
		`{"code": "1", "preview": true, "wait_for_previous": false, "task_progress": "- [ ] count"}`,
		`{"code": "1", "preview": 1, "again": 0, "waitForPrevious": true}`,
	} {
		if got, err := executeArguments([]byte(raw)); err != nil || got.Code != "1" || !got.Preview || got.Again {
			t.Errorf("%s gave %+v, %v", raw, got, err)
		}
	}
	if got, err := executeArguments([]byte(`{"resume": "token", "task_progress": "- [x] count"}`)); err != nil || got.Resume != "token" {
		t.Errorf("resume gave %+v, %v", got, err)
	}
	if _, err := executeArguments([]byte(`{"code": "1", "dry_run": true}`)); err == nil {
		t.Error("dry_run was ignored")
	}
}
