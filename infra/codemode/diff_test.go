package main

import (
	"encoding/json/jsontext"
	"strings"
	"testing"
)

func TestPrintChanges(t *testing.T) {
	for changes, want := range map[string]string{
		`{}`:             "(no change)\n",
		`"{\"a\":{\"f…"`: `~ "{\"a\":{\"f…"` + "\n",
		`{"z":{"from":12345678901234567891,"to":1.50},"a":{"from":null,"to":[1]}}`: "~ z: 12345678901234567891 -> 1.50\n~ a: null -> [1]\n",
		`{"new":{"to":null},"old\u001b":{"from":"x"}}`:                             "+ new: null\n- old\\u001b: \"x\"\n",
		`{"text":{"from":"one\ntwo","to":"one\n\u001b"}}`:                          "~ text:\n    - \"one\n    - two\"\n    + \"one\n    + \\u001b\"\n",
	} {
		var got strings.Builder
		printChanges(&got, "", jsontext.Value(changes))
		if got.String() != want {
			t.Errorf("%s: got\n%s\nwant\n%s", changes, &got, want)
		}
	}
}

func TestGetActionSymbol(t *testing.T) {
	for request, want := range map[string]string{"DELETE /a": "-", "billing DELETE /a": "-", "PUT /a b /c": "~", "POST /DELETE /a": "+"} {
		if got := getActionSymbol(request); got != want {
			t.Errorf("%s: got %s, want %s", request, got, want)
		}
	}
}
