package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/codemode-lambda/codemode/infra/realtest"
)

// refusedAs requires that a program fails with an error code.
func (a agent) refusedAs(code, program string) {
	a.t.Helper()
	if got := a.run(program); got.code() != code {
		a.t.Errorf("%s\ngave %s, want %s", program, got.text, code)
	}
}

func (a agent) expectResult(result, program string) {
	a.t.Helper()
	if got := a.result(program); got != result {
		a.t.Errorf("%s\ngave %s, want %s", program, got, result)
	}
}

// statusOf is a program that returns the API's status for a request, or else the gate's refusal.
func statusOf(request string) string {
	return fmt.Sprintf(`return request({...%s, full: true}).then(r => r.status, e => e.code === 'api_error' ? e.status : e.code)`, request)
}

func TestTwoKeysAreTwoUsersOfGitea(t *testing.T) {
	gitea := realtest.StartGitea(t)
	tokens := map[string]string{"ann": gitea.AddUser(t, "ann"), "bob": gitea.AddUser(t, "bob")}
	for name, c := range map[string]struct {
		secret string
		own    map[string]string
	}{
		"sudo-header": {secret: fmt.Sprintf(`{"headers": {"Authorization": "token %s", "Sudo": "{subject}"}}`, gitea.Token)},
		"sudo-query":  {secret: fmt.Sprintf(`{"headers": {"Authorization": "token %s"}, "query": {"sudo": "{subject}"}}`, gitea.Token)},
		"own-tokens":  {`{"headers": {"Authorization": "token {secret}"}}`, tokens},
	} {
		t.Run(name, func(t *testing.T) {
			s := startSite(t, gitea.Contract, "API_URL="+gitea.URL, "API_SECRET="+c.secret)
			annsKey := s.keyOf(t, "ann", c.own["ann"])
			ann, bob := s.agent(t, annsKey), s.agent(t, s.keyOf(t, "bob", c.own["bob"]))

			shared, private := "/repos/ann/"+name, "/repos/bob/"+name
			bob.expectResult(`"bob"`, `return (await request({method: 'POST', path: '/user/repos', body: {name: '`+name+`', private: true}})).owner.login`)
			ann.expectResult(`"ann"`, `await request({method: 'POST', path: '/user/repos', body: {name: '`+name+`'}})
				return (await request({method: 'POST', path: '`+shared+`/issues', body: {title: 'Hello'}})).user.login`)
			bob.expectResult(`"bob"`, `return (await request({method: 'POST', path: '`+shared+`/issues/1/comments', body: {body: 'Hi'}})).user.login`)
			bob.expectResult("200", statusOf(`{path: '`+private+`'}`))
			ann.expectResult("404", statusOf(`{path: '`+private+`'}`))
			ann.expectResult("403", statusOf(`{path: '/admin/users'}`))
			bob.expectResult("403", statusOf(`{method: 'DELETE', path: '`+shared+`'}`))

			for _, attempt := range []string{
				`{path: '/user', headers: {Sudo: 'bob'}}`, `{path: '/user', query: {sudo: 'bob'}}`, `{path: '/user?sudo=bob'}`,
				`{path: '/user', headers: {Authorization: 'token ` + tokens["bob"] + `'}}`, `{path: '/user', query: {token: '` + tokens["bob"] + `'}}`,
			} {
				ann.refusedAs("invalid_request", "await request("+attempt+")")
			}
			// Gitea reads sudo from a form too, before its header.
			gitea.Call(t, http.MethodPost, private+"/issues", `{"title": "Private"}`, nil)
			upload := statusOf(`{method: 'POST', path: '` + private + `/issues/1/assets', body: {attachment: new Uint8Array([104, 105]), sudo: 'bob'}}`)
			if got := ann.result(upload); got != `"invalid_request"` && (c.own == nil || got != "403") {
				t.Errorf("an upload with the field sudo gave %s", got)
			}
			if got := s.send(t, annsKey, http.MethodGet, "/api/v1"+private, "", "Sudo", "bob"); got.status < http.StatusBadRequest {
				t.Errorf("the direct API gave %+v", got)
			}
			// dev's own key names no user and has no token, and must not become the administrator.
			s.agent(t, s.Key).expectResult(map[bool]string{true: "404", false: `"insufficient_scope"`}[c.own == nil], statusOf(`{path: '/user'}`))
		})
	}
}

func TestAKeyHasItsUsersRightsInKubernetes(t *testing.T) {
	cluster := realtest.StartKubernetes(t, "codemode")
	const rbac = "/apis/rbac.authorization.k8s.io/v1"
	grant := func(user, scope, kind, rule string) {
		cluster.Call(t, http.MethodPost, rbac+"/clusterroles", fmt.Sprintf(`{"metadata": {"name": %q}, "rules": [{"apiGroups": [""], %s}]}`, user, rule), nil)
		cluster.Call(t, http.MethodPost, rbac+scope+kind, fmt.Sprintf(
			`{"metadata": {"name": %[1]q}, "roleRef": {"kind": "ClusterRole", "name": %[1]q}, "subjects": [{"kind": "User", "name": %[1]q}]}`, user), nil)
	}
	cluster.Call(t, http.MethodPost, "/api/v1/namespaces", `{"metadata": {"name": "team"}}`, nil)
	grant("codemode", "", "/clusterrolebindings", `"resources": ["users"], "verbs": ["impersonate"]`)
	grant("ann", "/namespaces/team", "/rolebindings", `"resources": ["configmaps"], "verbs": ["get", "create"]`)
	grant("bob", "/namespaces/team", "/rolebindings", `"resources": ["configmaps"], "verbs": ["list", "get"]`)

	s := startSite(t, cluster.Contract, "API_URL="+cluster.URL,
		fmt.Sprintf(`API_SECRET={"headers": {"Authorization": "Bearer %s", "Impersonate-User": "{subject}"}}`, cluster.Tokens["codemode"]))
	ann, bob := s.agent(t, s.keyOf(t, "ann", "")), s.agent(t, s.keyOf(t, "bob", ""))
	const maps = "/api/v1/namespaces/team/configmaps"
	// The authorizer learns of bindings a moment after they are stored, and in order.
	bob.expectResult("200", `for (;;) try { return (await request({path: '`+maps+`', full: true})).status } catch { await new Promise(done => setTimeout(done, 250)) }`)

	create := statusOf(`{method: 'POST', path: '` + maps + `', body: {metadata: {name: 'notes'}}}`)
	bob.expectResult("403", create)
	ann.expectResult("201", create)
	bob.expectResult("200", statusOf(`{path: '`+maps+`/notes'}`))
	ann.expectResult("403", statusOf(`{path: '`+maps+`'}`))
	ann.expectResult("403", statusOf(`{path: '/api/v1/namespaces/kube-system/secrets'}`))
	ann.expectResult(`"ann"`, `return (await request({method: 'POST', path: '/apis/authentication.k8s.io/v1/selfsubjectreviews', body: {}})).status.userInfo.username`)
	for _, header := range []string{`'Impersonate-User': 'bob'`, `'impersonate-group': 'system:masters'`} {
		ann.refusedAs("invalid_request", `await request({path: '`+maps+`', headers: {`+header+`}})`)
	}
}
