package main

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTextFromAnAgentCannotDriveATerminal(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 日本 👍":             "| plain é 日本 👍\n",
		"a\r\n\tb\rc":              "| a\n| \tb\\u000dc\n",
		"\x1b[2J\u009b\x7f":        `| \u001b[2J\u009b\u007f` + "\n",
		"\u202e\u200b\u00a0\u3164": `| \u202e\u200b\u00a0\u3164` + "\n",
		"\U000e0041\ufe0f\x9b":     `| \udb40\udc41\ufe0f` + "\ufffd\n",
	} {
		if got := escapeLines("| ", text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func FuzzVisibleJSONIsTheSameValue(f *testing.F) {
	f.Add("a\\\u202e\U000e0041\u009b\"")
	f.Fuzz(func(t *testing.T, text string) {
		encoded, _ := json.Marshal(text)
		shown := escapeInvisible(string(encoded))
		var got string
		if err := json.Unmarshal([]byte(shown), &got); err != nil || utf8.ValidString(text) && got != text || strings.ContainsFunc(shown, isInvisible) {
			t.Errorf("%q is shown as %s: %v", text, shown, err)
		}
	})
}
