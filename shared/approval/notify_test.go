package approval

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"pgregory.net/rapid"

	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/policy"
)

const testPlanURL = "https://codemode.example/approvals/PLAN"

func TestFormatMessage(t *testing.T) {
	record := &Record{
		Subject: "00u8f3k2a9", Name: "Dana Lee", Workspace: "acme", Count: 13, Names: []string{"a customer's name"},
		Operations: []OperationCount{{Operation: "DELETE /orders/{order_id}", Count: 1}, {Operation: "billing POST /refunds", Count: 12}},
		Rules:      []policy.Requirement{{Name: "bulk"}, {Name: "large-refunds", Note: "a value of the request", Groups: []string{"finance", "legal"}}},
	}
	want := "`Dana Lee` in the workspace `acme` asks for approval of 13 writes:\n• 12 × `billing POST /refunds`\n• 1 × `DELETE /orders/{order_id}`\n" +
		"The rule `large-refunds` needs `finance or legal`.\nThe plan is incomplete: the program may make more writes.\nReview it at " + testPlanURL
	if got := formatMessage(record, testPlanURL); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	record.Operations = make([]OperationCount, 500)
	if got := formatMessage(record, testPlanURL); strings.Count(got, "•") != 11 || !strings.Contains(got, "other operations: 490") {
		t.Errorf("with 500 operations:\n%s", got)
	}
}

func TestUserTextIsInert(t *testing.T) {
	fragments := []string{"<!channel>", "<@U123>", "@here", "#general", "https://", "evil.example", "<https://a.example|b>", "`", "```", "*b*", "&lt;", ":x:", "\n", "\u202e", "\xff", " ", "Zoë"}
	active := regexp.MustCompile("[`<>\n\u202e]|[.:@#][^\u200b]")
	rapid.Check(t, func(t *rapid.T) {
		got := formatUserText(strings.Join(rapid.SliceOf(rapid.SampledFrom(fragments)).Draw(t, "name"), ""))
		if got[0] != '`' || got[len(got)-1] != '`' || active.MatchString(got[1:len(got)-1]) {
			t.Errorf("got %q", got)
		}
	})
}

func TestNotifyReadsTheSecretAndNeverLogsIt(t *testing.T) {
	var postCount atomic.Int64
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		postCount.Add(1)
		switch r.URL.Query().Get("fault") {
		case "status":
			http.Error(w, "no hook at "+r.URL.Path, http.StatusNotFound)
		case "redirect":
			http.Redirect(w, r, r.URL.Path, http.StatusTemporaryRedirect)
		case "reset":
			panic(http.ErrAbortHandler)
		}
	}))
	defer webhook.Close()
	for secret, test := range map[string]struct {
		postCount int64
		logged    string
	}{
		webhook.URL + "/hunter2\r\n":            {1, ""},
		webhook.URL + "/hunter2?fault=status":   {1, "status 404"},
		webhook.URL + "/hunter2?fault=redirect": {1, "status 307"},
		webhook.URL + "/hunter2?fault=reset":    {1, "plan PLAN"},
		`{"url":"` + webhook.URL + `/hunter2"}`: {0, "must be a full URL"},
	} {
		secretsManager := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); !bytes.Contains(body, []byte("secret:hook")) || !strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
				t.Errorf("Secrets Manager got %s, %v", body, r.Header)
			}
			_ = json.MarshalWrite(w, map[string]string{"SecretString": secret})
		}))
		var log bytes.Buffer
		postCount.Store(0)
		Notifier{
			Settings: &config.Settings{ApprovalWebhookSecretARN: "arn:aws:secretsmanager:eu-west-1:111122223333:secret:hook-AbC123"},
			AWS:      aws.Config{Region: "us-east-1", BaseEndpoint: &secretsManager.URL, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")},
			Log:      &audit.Log{Handler: slog.NewJSONHandler(&log, nil)},
		}.Notify(t.Context(), &Record{ID: "PLAN"}, testPlanURL)
		secretsManager.Close()
		if got := fmt.Sprint(&log); postCount.Load() != test.postCount || (got == "") != (test.logged == "") || !strings.Contains(got, test.logged) || strings.Contains(got, "hunter2") {
			t.Errorf("%q: %d posts, and the log %s", secret, postCount.Load(), got)
		}
	}
}
