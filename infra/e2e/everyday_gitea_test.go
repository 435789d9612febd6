package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/infra/realtest"
)

func TestEverydayTasksOnGitea(t *testing.T) {
	gitea := realtest.StartGitea(t)
	s := startAsAdvised(t, gitea.API)
	key := s.key(t, "default", "read", "write")
	const repo = "/repos/" + realtest.GiteaAdmin + "/shop"
	const prelude = "const repo = '" + repo + "', e = encodeURIComponent;\n"
	commit := func(t *testing.T, name string, content []byte) {
		gitea.Call(t, "POST", repo+"/contents/"+name, fmt.Sprintf(`{"content": %q}`, base64.StdEncoding.EncodeToString(content)), nil)
	}
	// Later tasks build on earlier ones.
	task := func(name string, do func(t *testing.T, a agent)) {
		t.Run(name, func(t *testing.T) { do(t, s.agent(t, key)) })
	}

	s.agent(t, key).finds("create a repository", "POST /user/repos")
	s.agent(t, key).result(`await request({method: 'POST', path: '/user/repos', body: {name: 'shop', auto_init: true, default_branch: 'main'}})`)

	task("make a branch with a slash, and look it up", func(t *testing.T, a agent) {
		a.finds("get a branch", "GET /repos/{owner}/{repo}/branches/{branch}", "%2F")
		a.returns(`"feature/a"`, prelude+`
			await request({method: 'POST', path: repo + '/branches', body: {new_branch_name: 'feature/a'}});
			return (await request({path: repo + '/branches/' + e('feature/a')})).name`)
		serverHas(t, gitea.API, repo+"/branches/feature/a", `"name":"feature/a"`)
	})

	task("write a file in a folder on that branch, and edit it", func(t *testing.T, a agent) {
		a.finds("update a file", "PUT /repos/{owner}/{repo}/contents/{filepath}", "%2F")
		a.result(prelude + `
			const path = repo + '/contents/' + e('docs/how to/50% é.md'), branch = 'feature/a';
			await request({method: 'POST', path, body: {branch, content: btoa('one\n')}});
			const {sha, content} = await request({path, query: {ref: branch}});
			await request({method: 'PUT', path, body: {branch, sha, content: btoa(atob(content) + 'two\n')}})`)
		serverHas(t, gitea.API, repo+"/raw/docs/how%20to/50%25%20%C3%A9.md?ref=feature/a", "one\ntwo\n")
	})

	task("compare it, open a pull request and read its diff", func(t *testing.T, a agent) {
		a.finds("compare branches; pull request diff", "GET /repos/{owner}/{repo}/pulls/{index}.{diffType}", "/compare/{basehead}")
		a.returns(`[2,true]`, prelude+`
			const {total_commits} = await request({path: repo + '/compare/' + e('main...feature/a')});
			const {number} = await request({method: 'POST', path: repo + '/pulls', body: {base: 'main', head: 'feature/a', title: 'Add a guide'}});
			return [total_commits, (await request({path: repo + '/pulls/' + number + '.diff'})).includes('+two')]`)
		serverHas(t, gitea.API, repo+"/pulls/1", `"title":"Add a guide"`)
	})

	task("protect the release branches, and tighten the rule", func(t *testing.T, a agent) {
		a.finds("edit branch protection", "PATCH /repos/{owner}/{repo}/branch_protections/{name}", "%2F")
		a.result(prelude + `
			await request({method: 'POST', path: repo + '/branch_protections', body: {rule_name: 'release/*'}});
			await request({method: 'PATCH', path: repo + '/branch_protections/' + e('release/*'), body: {required_approvals: 2}})`)
		serverHas(t, gitea.API, repo+"/branch_protections", `"rule_name":"release/*"`, `"required_approvals":2`)
	})

	task("go through all issues, and close the stale ones", func(t *testing.T, a agent) {
		for i := range 110 {
			gitea.Call(t, "POST", repo+"/issues", fmt.Sprintf(`{"title": "%s %d"}`, map[bool]string{true: "stale", false: "live"}[i%22 == 0], i), nil)
		}
		a.finds("list issues", "GET /repos/{owner}/{repo}/issues", "request.all")
		// Gitea gives 50 to a page, whatever is asked.
		a.returns(`110`, prelude+`
			const issues = await request.all({path: repo + '/issues', query: {type: 'issues', limit: 100}});
			for (const {number} of issues.filter(issue => issue.title.startsWith('stale')))
				await request({method: 'PATCH', path: repo + '/issues/' + number, body: {state: 'closed'}});
			return new Set(issues.map(issue => issue.id)).size`)
		var closed []struct{ Title string }
		gitea.Call(t, "GET", repo+"/issues?state=closed", "", &closed)
		if got := fmt.Sprint(closed); got != "[{stale 88} {stale 66} {stale 44} {stale 22} {stale 0}]" {
			t.Errorf("closed %s", got)
		}
	})

	task("list everything that a search finds", func(t *testing.T, a agent) {
		gitea.Call(t, "POST", "/user/repos", `{"name": "shop-archive"}`, nil)
		gitea.Call(t, "POST", "/user/repos", `{"name": "shop-site"}`, nil)
		a.finds("search repositories", "GET /repos/search", "request.all")
		a.returns(`["shop","shop-archive","shop-site"]`, `return (await request.all({path: '/repos/search', query: {q: 'shop', limit: 2}})).map(r => r.name).sort()`)
	})

	task("copy a Latin-1 file byte for byte", func(t *testing.T, a agent) {
		latin1 := []byte("name;town\r\nM\xfcller;K\xf6ln\r\n")
		commit(t, "data/people.csv", latin1)
		a.finds("download raw file", "GET /repos/{owner}/{repo}/raw/{filepath}", "Uint8Array")
		a.result(prelude + `
			const bytes = await request({path: repo + '/raw/' + e('data/people.csv')});
			await request({method: 'POST', path: repo + '/contents/' + e('backup/people.csv'), body: {content: Buffer.from(bytes).toString('base64')}})`)
		if _, copied := gitea.Send(t, "GET", repo+"/raw/backup/people.csv", ""); !bytes.Equal(copied, latin1) {
			t.Errorf("the copy is %q", copied)
		}
	})

	var picture bytes.Buffer
	check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30))))

	task("look at a picture", func(t *testing.T, a agent) {
		commit(t, "img/logo.png", picture.Bytes())
		answer, err := a.Execute(t.Context(), prelude+`return await request({path: repo + '/raw/' + e('img/logo.png')})`)
		check(t, err)
		if len(answer.Files) != 1 || answer.Files[0].Type != "image/png" || !bytes.Equal(answer.Files[0].Data, picture.Bytes()) || len(answer.Text) > 300 {
			t.Errorf("got %d files, and %.500s", len(answer.Files), answer.Text)
		}
	})

	task("attach that picture to an issue, and a report to a release", func(t *testing.T, a agent) {
		a.finds("upload issue attachment", "POST /repos/{owner}/{repo}/issues/{index}/assets", "attachment: File")
		a.result(prelude + `
			const logo = new File([await request({path: repo + '/raw/' + e('img/logo.png')})], 'logo é.png', {type: 'image/png'});
			await request({method: 'POST', path: repo + '/issues/3/assets', body: {attachment: logo}});
			const {id} = await request({method: 'POST', path: repo + '/releases', body: {tag_name: 'shop/v1'}});
			await request({method: 'POST', path: repo + '/releases/' + id + '/assets', body: {attachment: new File(['a,b\n1,2\n'], 'report.csv')}});
			await request({path: repo + '/releases/tags/' + e('shop/v1')})`)
		for path, want := range map[string][2]string{"/issues/3": {"logo é.png", picture.String()}, "/releases/latest": {"report.csv", "a,b\n1,2\n"}} {
			var owner struct {
				Assets []struct {
					Name string
					URL  string `json:"browser_download_url"`
				}
			}
			gitea.Call(t, "GET", repo+path, "", &owner)
			if len(owner.Assets) != 1 {
				t.Fatalf("%s has the assets %v", path, owner.Assets)
			}
			if _, data := (realtest.API{URL: owner.Assets[0].URL}).Send(t, "GET", "", ""); owner.Assets[0].Name != want[0] || string(data) != want[1] {
				t.Errorf("%s has %q, which holds %q", path, owner.Assets[0].Name, data)
			}
		}
	})

	task("delete a branch with a slash", func(t *testing.T, a agent) {
		a.finds("delete branch", "DELETE /repos/{owner}/{repo}/branches/{branch}")
		a.result(prelude + `await request({method: 'DELETE', path: repo + '/branches/' + e('feature/a')})`)
		if branches := serverHas(t, gitea.API, repo+"/branches", `"name":"main"`); strings.Contains(branches, "feature/a") {
			t.Errorf("it is still there: %s", branches)
		}
	})

	task("follow a repository that was renamed", func(t *testing.T, a agent) {
		gitea.Call(t, "PATCH", repo+"-site", `{"name": "website"}`, nil)
		a.returns(`"website"`, prelude+`return (await request({path: repo + '-site'})).name`)
	})

	task("a reader renders Markdown, and an everyday key makes no users", func(t *testing.T, a agent) {
		s.agent(t, s.key(t, "default", "read")).returns(`true`, `return (await request({method: 'POST', path: '/markdown', body: {Text: '**a**'}})).includes('<strong>a</strong>')`)
		const addUser = `await request({method: 'POST', path: '/admin/users', body: {username: 'temp', email: 'temp@example.com', password: 'a long password'}})`
		if o := a.run(addUser); o.code() != "insufficient_scope" {
			t.Errorf("got %s", o.text)
		}
		if status, _ := gitea.Send(t, "GET", "/users/temp", ""); status != 404 {
			t.Errorf("the user's status is %d", status)
		}
		s.agent(t, s.key(t, "default", "write", "admin")).result(addUser)
		serverHas(t, gitea.API, "/users/temp", `"login":"temp"`)
	})
}
