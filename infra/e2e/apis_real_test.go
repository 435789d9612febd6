package e2e

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/infra/realtest"
)

// The task removes the preview environment of each issue that asks for it, and closes the issue.
func TestOneTaskAcrossGiteaAndKubernetesHasOnePlanAndOneApproval(t *testing.T) {
	gitea, cluster := realtest.StartGitea(t), realtest.StartKubernetes(t)
	const (
		issues     = "/repos/" + realtest.GiteaAdmin + "/shop/issues"
		configMaps = "/api/v1/namespaces/default/configmaps"
	)
	gitea.Call(t, "POST", "/user/repos", `{"name": "shop"}`, nil)
	for index, title := range []string{"Remove the preview", "Keep the preview", "Remove the preview"} {
		gitea.Call(t, "POST", issues, fmt.Sprintf(`{"title": %q}`, title), nil)
		cluster.Call(t, "POST", configMaps, fmt.Sprintf(`{"metadata": {"name": "preview-%d", "labels": {"issue": "%[1]d"}}}`, index+1), nil)
	}
	configFile := writeTemp(t, "codemode.yaml", fmt.Sprintf("apis: {gitea: {contract: %q}, k8s: {contract: %q}}", gitea.Contract, cluster.Contract))
	s := startProject(t, configFile,
		"GITEA_API_URL="+gitea.URL, "GITEA_API_SECRET_HEADER=Authorization", "GITEA_API_SECRET=Bearer "+gitea.Token,
		"K8S_API_URL="+cluster.URL, "K8S_API_SECRET_HEADER=Authorization", "K8S_API_SECRET=Bearer "+cluster.Token)
	a := s.agent(t, s.supervisedKey(t, 0))
	a.finds("edit issue; delete configmap", "gitea PATCH /repos/{owner}/{repo}/issues/{index}", "\nk8s DELETE /api/v1/namespaces/{namespace}/configmaps/{name}  ")

	planned := a.run(`
		const issues = '` + issues + `', configMaps = '` + configMaps + `', removed = [];
		const [open, previews] = await Promise.all([
			request.all({api: 'gitea', path: issues, query: {limit: 2}}),
			request.all({api: 'k8s', path: configMaps, query: {labelSelector: 'issue', limit: 2}})]);
		for (const {metadata} of previews) {
			const issue = open.find(issue => issue.number == metadata.labels.issue);
			if (!issue.title.startsWith('Remove')) continue;
			await request({api: 'k8s', method: 'DELETE', path: configMaps + '/' + metadata.name});
			await request({api: 'gitea', method: 'PATCH', path: issues + '/' + issue.number, body: {state: 'closed'}});
			removed.push(metadata.name);
		}
		return removed`)
	if planned.code() != "approval_required" || planned.Plan == nil || planned.Plan.Count != 4 || !planned.Plan.Complete {
		t.Fatalf("the program gave %s", planned.text)
	}
	serverHas(t, cluster.API, configMaps, `"preview-1"`, `"preview-2"`, `"preview-3"`)
	serverHas(t, gitea.API, issues+"/1", `"state":"open"`)

	approvalPath := "/approvals/" + path.Base(planned.Approve)
	if shown := s.send(t, s.Approver, "GET", approvalPath, "").body; strings.Count(shown, `"api":"k8s"`) != 2 || strings.Count(shown, `"api":"gitea"`) != 2 {
		t.Errorf("the approver got %s", shown)
	}
	if r := s.send(t, s.Approver, "POST", approvalPath, `{"decision": "approve"}`); r.status != 200 {
		t.Fatalf("approving gave %+v", r)
	}
	done := a.call(client.Arguments{Resume: planned.Resume})
	if string(done.Result) != `["preview-1","preview-3"]` {
		t.Fatalf("resuming gave %s", done.text)
	}
	for _, text := range []string{planned.text, done.text} {
		if !strings.Contains(text, "k8s DELETE "+configMaps+"/preview-3") || !strings.Contains(text, "gitea PATCH "+issues+"/3") {
			t.Errorf("the writes lack their APIs' names: %s", text)
		}
	}
	if remaining := serverHas(t, cluster.API, configMaps, `"preview-2"`); strings.Contains(remaining, `"preview-1"`) || strings.Contains(remaining, `"preview-3"`) {
		t.Errorf("Kubernetes still has %s", remaining)
	}
	for index, state := range []string{"closed", "open", "closed"} {
		serverHas(t, gitea.API, fmt.Sprint(issues, "/", index+1), `"state":"`+state+`"`)
	}
	if planCount := strings.Count(s.log.String(), `"msg":"plan"`); planCount != 1 {
		t.Errorf("the log has %d plans", planCount)
	}
}
