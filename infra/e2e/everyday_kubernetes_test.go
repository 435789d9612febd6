package e2e

import (
	"fmt"
	"testing"

	"github.com/codemode-lambda/codemode/infra/realtest"
)

func TestEverydayTasksOnKubernetes(t *testing.T) {
	cluster := realtest.StartKubernetes(t)
	s := startAsAdvised(t, cluster.API)
	key := s.key(t, "default", "read", "write")
	const (
		maps    = "/api/v1/namespaces/default/configmaps"
		web     = "/apis/apps/v1/namespaces/default/deployments/web"
		prelude = "const maps = '" + maps + "', web = '" + web + "';\n"
	)
	// Later tasks build on earlier ones.
	task := func(name string, do func(t *testing.T, a agent)) {
		t.Run(name, func(t *testing.T) { do(t, s.agent(t, key)) })
	}

	task("create a config map", func(t *testing.T, a agent) {
		a.finds("create configmap", "POST /api/v1/namespaces/{namespace}/configmaps")
		a.result(prelude + `await request({method: 'POST', path: maps, body: {metadata: {name: 'app'}, data: {mode: 'test', old: 'x', older: 'y'}}})`)
		serverHas(t, cluster.API, maps+"/app", `"data":{"mode":"test","old":"x","older":"y"}`)
	})

	task("change it with a merge patch", func(t *testing.T, a agent) {
		a.finds("patch configmap", "PATCH /api/v1/namespaces/{namespace}/configmaps/{name}", "body (merge patch)", "or body (JSON Patch) { op: ")
		a.result(prelude + `await request({method: 'PATCH', path: maps + '/app', body: {data: {mode: 'live', old: null}}})`)
		serverHas(t, cluster.API, maps+"/app", `"data":{"mode":"live","older":"y"}`)
	})

	task("and with a JSON Patch", func(t *testing.T, a agent) {
		a.result(prelude + `await request({method: 'PATCH', path: maps + '/app', body: [{op: 'move', from: '/data/older', path: '/data/new'}]})`)
		serverHas(t, cluster.API, maps+"/app", `"data":{"mode":"live","new":"y"}`)
	})

	task("apply a manifest in YAML", func(t *testing.T, a agent) {
		a.result(prelude + `await request({
			method: 'PATCH', path: maps + '/applied', query: {fieldManager: 'agent'},
			body: 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: applied}\ndata: {from: yaml}\n'})`)
		serverHas(t, cluster.API, maps+"/applied", `"data":{"from":"yaml"}`)
	})

	task("create a deployment and a service, with numbers where strings may be", func(t *testing.T, a agent) {
		a.finds("create deployment; create service", "POST /apis/apps/v1/namespaces/{namespace}/deployments", "POST /api/v1/namespaces/{namespace}/services")
		a.result(`
			const labels = {app: 'web'}, metadata = {name: 'web'};
			await request({method: 'POST', path: '/apis/apps/v1/namespaces/default/deployments', body: {metadata, spec: {
				selector: {matchLabels: labels}, strategy: {rollingUpdate: {maxSurge: 2, maxUnavailable: '10%'}},
				template: {metadata: {labels}, spec: {containers: [
					{name: 'web', image: 'web:1', resources: {limits: {cpu: '2', memory: '1Gi'}}}, {name: 'log', image: 'log:1'}]}}}}});
			await request({method: 'POST', path: '/api/v1/namespaces/default/services', body: {metadata, spec: {selector: labels, ports: [{port: 80, targetPort: 8080}]}}})`)
		serverHas(t, cluster.API, web, `"maxUnavailable":"10%","maxSurge":2`, `"cpu":"2"`)
		serverHas(t, cluster.API, "/api/v1/namespaces/default/services/web", `"targetPort":8080`)
	})

	task("read it, and put it back changed", func(t *testing.T, a agent) {
		a.finds("replace deployment", "PUT /apis/apps/v1/namespaces/{namespace}/deployments/{name}")
		a.result(prelude + `
			const deployment = await request({path: web});
			deployment.spec.replicas = 3;
			await request({method: 'PUT', path: web, body: deployment})`)
		serverHas(t, cluster.API, web, `"replicas":3`, `"maxSurge":2`)
	})

	task("set one container's image with a strategic patch", func(t *testing.T, a agent) {
		a.result(prelude + `await request({
			method: 'PATCH', path: web, headers: {'Content-Type': 'application/strategic-merge-patch+json'},
			body: {spec: {template: {spec: {containers: [{name: 'web', image: 'web:2'}]}}}}})`)
		serverHas(t, cluster.API, web, `"image":"web:2"`, `"image":"log:1"`)
	})

	task("list all that have a label, and delete them", func(t *testing.T, a agent) {
		for i := range 25 {
			cluster.Call(t, "POST", maps, fmt.Sprintf(`{"metadata": {"name": "temp-%d", "labels": {"use": "temp"}}}`, i), nil)
		}
		a.finds("list configmaps", "GET /api/v1/configmaps", "request.all")
		a.returns(`25`, prelude+`
			const query = {labelSelector: 'use in (temp, old)'};
			const all = await request.all({path: maps, query: {...query, limit: 10}});
			await request({method: 'DELETE', path: maps, query});
			return new Set(all.map(m => m.metadata.name)).size`)
		serverHas(t, cluster.API, maps+"?labelSelector=use%3Dtemp", `"items":[]`)
		serverHas(t, cluster.API, maps+"/app", `"mode":"live"`)
	})

	task("sample a watch", func(t *testing.T, a agent) {
		// A loaded machine may need longer for the first event.
		a.returns(`["ADDED app"]`, prelude+`
			for (const timeout of [500, 3000, 15000]) {
				const events = await request({path: maps, query: {watch: true, fieldSelector: 'metadata.name=app'}, as: 'text', timeout}).catch(e => e.body);
				if (events) return events.trim().split('\n').map(line => JSON.parse(line)).map(e => e.type + ' ' + e.object.metadata.name);
			}`)
	})

	task("a reader runs no command, and an everyday key grants no role", func(t *testing.T, a agent) {
		reader := s.agent(t, s.key(t, "default", "read"))
		for _, o := range []outcome{
			reader.run(`await request({path: '/api/v1/namespaces/default/pods/web/exec', query: {command: 'true'}})`),
			a.run(`await request({method: 'DELETE', path: '/apis/rbac.authorization.k8s.io/v1/clusterroles/view'})`),
		} {
			if o.code() != "insufficient_scope" {
				t.Errorf("got %s", o.text)
			}
		}
		serverHas(t, cluster.API, "/apis/rbac.authorization.k8s.io/v1/clusterroles/view", `"name":"view"`)
	})
}
