package words

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		"/repos/{owner}/pull_requests":    "repos owner pull requests",
		"listXMLHttpURLs for oauth2Token": "list xml http urls for oauth2 token",
		"PRs, 2FA":                        "prs 2fa",
		"Créer Straße De\u0301pôt":        "creer strasse depot",
		"Счёт мой":                        "счет мой",
		"创建订单":                            "创 创建 建 建订 订 订单 单",
		"APIキーを":                          "api キー を",
		"\xff-":                           "",
	} {
		if got := strings.Join(slices.Collect(Split(text)), " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestSingular(t *testing.T) {
	for pair := range strings.FieldsSeq("issues:issue policies:policy branches:branch statuses:status status:status aliases:alias alias:alias addresses:address prs:pr settings:setting") {
		if word, want, _ := strings.Cut(pair, ":"); Singular(word) != want {
			t.Errorf("%s: got %s, want %s", word, Singular(word), want)
		}
	}
}

func TestSentence(t *testing.T) {
	for text, want := range map[string]string{
		"<p>Lists <code>a</code> &amp; b.</p><p>More.</p>": "Lists a & b",
		"See [the guide](https://a.example/b). More":       "See the guide",
		"A code, e.g. en. More":                            "A code, e.g. en",
		"Wrapped\nline\n\nNext paragraph":                  "Wrapped line",
		"Use <owner>/<name> if a < b":                      "Use <owner>/<name> if a < b",
		strings.Repeat("word ", 20):                        "word word word word word word word…",
	} {
		if got := ExtractSentence(text, 40); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzSentence(f *testing.F) {
	f.Add("<p>a&#10;b</p> [c](d). é\u2028", uint8(12))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		limit := int(size) + len("…")
		if got := ExtractSentence(text, limit); len(got) > limit || strings.ContainsAny(got, "\n\r\u0085\u2028\u2029") || !utf8.ValidString(got) {
			t.Errorf("got %q", got)
		}
		for word := range Split(text) {
			if word == "" {
				t.Error("an empty word")
			}
		}
	})
}
