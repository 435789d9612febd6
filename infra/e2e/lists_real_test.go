package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/infra/realtest"
)

func realAgent(t *testing.T, contract, url, token string) agent {
	site := startSite(t, contract, "API_URL="+url, "API_SECRET_HEADER=Authorization", "API_SECRET=Bearer "+token, "MAX_REQUESTS=1000", "RUN_TIMEOUT=3m")
	return site.agent(t, site.key(t, "default", "*"))
}

func TestAllOnGitea(t *testing.T) {
	const n = 55 // Gitea caps a page at 50, whatever limit asks for
	g := realtest.StartGitea(t)
	repo := "/repos/" + realtest.GiteaAdmin + "/lists"
	g.Call(t, "POST", "/user/repos", `{"name":"lists","auto_init":true}`, nil)
	var files []string
	for i := range n {
		g.Call(t, "POST", repo+"/issues", fmt.Sprintf(`{"title":"Issue %d"}`, i), nil)
		g.Call(t, "POST", repo+"/labels", fmt.Sprintf(`{"name":"label %d","color":"#00aabb"}`, i), nil)
		g.Call(t, "POST", repo+"/milestones", fmt.Sprintf(`{"title":"Milestone %d"}`, i), nil)
		g.Call(t, "POST", repo+"/issues/1/comments", fmt.Sprintf(`{"body":"Comment %d"}`, i), nil)
		files = append(files, fmt.Sprintf(`{"operation":"create","path":"f%d.txt","content":%q}`, i, base64.StdEncoding.EncodeToString([]byte("M\xfc"))))
	}
	g.Call(t, "POST", repo+"/contents", `{"files":[`+strings.Join(files, ",")+`]}`, nil)
	a := realAgent(t, g.Contract, g.URL, g.Token)

	for path, want := range map[string]int{
		repo + "/issues": n, repo + "/issues?limit=100": n, repo + "/issues?limit=7&state=all": n, repo + "/issues?state=closed": 0,
		"/repos/issues/search?limit=100": n, repo + "/labels": n, repo + "/labels?limit=100": n, repo + "/milestones": n,
		repo + "/issues/comments": n, repo + "/issues/1/comments": n, repo + "/issues/1/timeline?limit=100": n,
		repo + "/issues/1/timeline?page=1&limit=100": n, // its X-Total-Count is the length of the page
		repo + "/git/trees/main?per_page=20":         n + 1, repo + "/git/trees/main": n + 1, repo + "/contents": n + 1,
		repo + "/commits?limit=1": 2, repo + "/branches": 1, "/repos/search": 1, "/users/search": 1, "/user/repos": 1,
	} {
		o := a.run(fmt.Sprintf("const all = await request.all({path: %q}); return [all.length, new Set(all.map(x => JSON.stringify(x))).size]", path))
		if string(o.Result) != fmt.Sprintf("[%d,%[1]d]", want) {
			t.Errorf("%s: got %s, want %d", path, o.text, want)
		}
	}
	if got := a.result("return [...await request({path: '" + repo + "/raw/f1.txt'})]"); got != "[77,252]" {
		t.Errorf("a Latin-1 file came as %s", got)
	}
}

func TestAllOnKubernetes(t *testing.T) {
	k := realtest.StartKubernetes(t)
	k.Call(t, "POST", "/api/v1/namespaces", `{"metadata":{"name":"lists"}}`, nil)
	for i := range 12 {
		k.Call(t, "POST", "/api/v1/namespaces/lists/configmaps", fmt.Sprintf(`{"metadata":{"name":"c%d","labels":{"third":"%d"}}}`, i, i%3), nil)
	}
	a := realAgent(t, k.Contract, k.URL, k.Token)
	for query, want := range map[string]string{"{}": "12", "{limit: 5}": "12", "{limit: 1, labelSelector: 'third=1'}": "4"} {
		if got := a.result("return (await request.all({path: '/api/v1/namespaces/lists/configmaps', query: " + query + "})).length"); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
	watch := `return request({path: '/api/v1/namespaces/lists/configmaps', query: {watch: true}, timeout: 3000})
		.catch(e => e.body.trim().split('\n').map(line => JSON.parse(line).object.metadata.name).length)`
	if got := a.result(watch); got != "12" {
		t.Errorf("a watch gave %s events", got)
	}
}
