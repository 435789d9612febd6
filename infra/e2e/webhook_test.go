package e2e

import (
	"encoding/json"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/shared/auth"
)

func TestTheWebhookIsPostedOnceAndItsFailureLosesNoPlan(t *testing.T) {
	answered := make(chan struct{})
	webhook := startRecorder(t, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-answered:
		case <-r.Context().Done():
			t.Error("the answer waited for the webhook")
		}
		w.WriteHeader(http.StatusInternalServerError)
	})
	api := startRecorder(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"id":"n1","name":"CANARY"}`)) })
	s := startSite(t, "testdata/notes.yaml", "API_URL="+api.url, "APPROVAL_WEBHOOK_URL="+webhook.url+"/hunter2")
	_, key, err := auth.NewKeys(s.DB.Client, s.DB.Table).Create(t.Context(), auth.Key{Name: "<!channel> Rui", Scopes: []string{"*"}})
	check(t, err)
	requester := s.agent(t, key)
	requester.result(`return request({path: '/notes/CANARY'})`)
	plan := requester.run(`for (const id of ['CANARY1', 'CANARY2']) await request({method: 'DELETE', path: '/notes/' + id}); return 'CANARY'`)
	close(answered)

	if got := s.send(t, s.Approver, http.MethodPost, "/approvals/"+path.Base(plan.Approve), `{"decision":"approve"}`); got.status != http.StatusOK {
		t.Fatalf("approving: %+v", got)
	}
	if got := requester.call(client.Arguments{Resume: plan.Resume}); got.code() != "ok" {
		t.Errorf("resuming: %s", got.text)
	}
	s.WaitForNotifications()
	posts := webhook.drainRequests()
	if len(posts) != 1 {
		t.Fatalf("the webhook got %v", posts)
	}
	var message struct{ Text string }
	check(t, json.Unmarshal([]byte(posts[0].Body), &message))
	want := "`&lt;!channel&gt; Rui` asks for approval of 2 writes:\n• 2 × `DELETE /notes/{id}`\nReview it at " + plan.Approve
	if message.Text != want || strings.Contains(posts[0].Body, "CANARY") {
		t.Errorf("the webhook got %s", posts[0].Body)
	}
	if log := s.log.String(); !strings.Contains(log, "status 500") || strings.Contains(log, "hunter2") {
		t.Errorf("the log:\n%s", log)
	}
}
