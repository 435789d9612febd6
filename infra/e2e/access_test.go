package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/shared/contract"
)

// Every operation of the contract is aimed at another workspace's things, from a program and directly.
func TestWorkspacesOnTheExampleCannotReachEachOther(t *testing.T) {
	s := startSite(t, "")
	owner, otherTenantKey := s.agent(t, s.key(t, "north", "*")), s.key(t, "south", "*")
	otherTenant := s.agent(t, otherTenantKey)
	const languages = `"source_language": "en", "target_language": "de"`
	var ids map[string]string
	check(t, json.Unmarshal([]byte(owner.result(`
		const post = async (path, body) => (await request({method: 'POST', path, body})).id;
		const glossary_id = await post('/glossaries', {name: 'confidential', `+languages+`});
		return {glossary_id, term_id: await post('/glossaries/' + glossary_id + '/terms', {source: 'confidential', target: 'vertraulich'}),
			batch_id: await post('/batches', {name: 'confidential', word_count: 1, `+languages+`})}`)), &ids))
	fill := strings.NewReplacer("{glossary_id}", ids["glossary_id"], "{term_id}", ids["term_id"], "{batch_id}", ids["batch_id"]).Replace
	snapshot := fill(`return Promise.all(['/batches', '/glossaries', '/batches/{batch_id}', '/glossaries/{glossary_id}/terms'].map(path => request({path})))`)
	before := owner.result(snapshot)

	bodies := map[string]string{
		"createBatch":    fill(`{"name": "x", "word_count": 1, "glossary_id": "{glossary_id}", ` + languages + `}`),
		"createGlossary": `{"name": "x", ` + languages + `}`,
		"updateBatch":    `{"name": "x"}`,
		"addTerm":        `{"source": "x", "target": "y"}`,
	}
	for id := range contract.OperationID(s.Bundle().APIs[0].Index.Len()) {
		op := s.Bundle().APIs[0].Index.Operation(id)
		path, body := fill(op.Path), bodies[op.Name]
		options := fmt.Sprintf("method: %q, path: %q", op.Method, path)
		if body != "" {
			options += ", body: " + body
		}
		o := otherTenant.run("return request({" + options + "})")
		direct := s.send(t, otherTenantKey, op.Method, "/v1"+path, body, "X-Codemode-Workspace", "north")
		if strings.Contains(o.text+direct.body, "confidential") {
			t.Errorf("%s shows the other workspace's data", op.Route)
		}
		if path != op.Path && (o.code() != "api_error" || direct.status != http.StatusNotFound) {
			t.Errorf("%s gave %s and %d", op.Route, o.text, direct.status)
		}
		if op.Name == "createBatch" && (o.code() != "api_error" || direct.status < 400) {
			t.Errorf("a batch took the other workspace's glossary: %s", o.text)
		}
		if o := otherTenant.run("return request({" + options + ", headers: {'x-codemode-workspace': 'north'}})"); o.code() != "invalid_request" {
			t.Errorf("%s with the header gave %s", op.Route, o.text)
		}
	}
	if after := owner.result(snapshot); after != before || !strings.Contains(after, "confidential") {
		t.Errorf("before: %s\nafter: %s", before, after)
	}
}

func TestTheGatesVerdicts(t *testing.T) {
	s, api := startShop(t, nil)
	key := s.key(t, "acme", "orders:read", "orders:write")
	full, readOnly := s.agent(t, key), connect(t, client.Options{URL: s.URL() + "/readonly", Credential: key})
	for _, c := range []struct {
		agent         agent
		options, want string
	}{
		{full, "path: '/shops/acme/orders'", "ok"},
		{full, "path: '/v1/shops/acme/orders', query: null, headers: null, full: null", "ok"},
		{full, "path: 'https://shop.example/v1/shops/acme/orders?limit=2'", "ok"},
		{full, "path: '/reports', query: {shop: 'acme'}", "ok"},
		{full, "path: '/currencies'", "ok"},
		{full, "method: 'post', path: '/shops/acme/orders', body: {item: 'a', shop: 'acme'}", "ok"},
		{readOnly, "path: '/shops/acme/orders'", "ok"},

		{full, "path: '/shops/other/orders'", "wrong_workspace"},
		{full, "path: '/shops/ACME/orders'", "wrong_workspace"},
		{full, "path: '/shops/acme/orders?shop=other'", "wrong_workspace"},
		{full, "path: '/reports'", "wrong_workspace"},
		{full, "path: '/reports?shop=acme&shop=other'", "wrong_workspace"},
		{full, "path: '/reports?shop=other', query: {shop: 'acme'}", "wrong_workspace"},
		{full, "path: '/reports', query: {shop: ['acme', 'other']}", "wrong_workspace"},
		{full, "method: 'POST', path: '/shops/acme/orders', body: {item: 'a', shop: 'other'}", "wrong_workspace"},
		{full, "method: 'POST', path: '/shops/acme/orders', body: {item: 'a', 'Shop[]': null}", "wrong_workspace"},
		{full, "method: 'DELETE', path: '/shops/acme/orders/1'", "insufficient_scope"},
		{readOnly, "method: 'POST', path: '/shops/acme/orders', body: {item: 'a'}", "read_only"},
		{full, "path: '/customers'", "unknown_operation"},
		{full, "path: '/shops/acme/orders/ledger'", "unknown_operation"},
		{full, "path: '/shops/acme/orders/LEDGER'", "unknown_operation"},
		{full, "path: '/shops/acme/orders/../../other/orders'", "invalid_request"},
		{full, "path: '/shops/acme/orders', query: {limit: 51}", "invalid_request"},
	} {
		o := c.agent.run("await request({" + c.options + "})")
		if sent := len(api.drainRequests()); o.code() != c.want || (sent == 1) != (c.want == "ok") || o.Requests != sent {
			t.Errorf("%s: sent %d, got %s; want %s", c.options, sent, o.text, c.want)
		}
	}
}

func TestNothingNamesWhatTheCallerMayNotCall(t *testing.T) {
	s, _ := startShop(t, nil)
	a := s.agent(t, s.key(t, "acme", "orders:read"))
	message := a.search(client.Query{}) + a.search(client.Query{Query: "export; every shop; orders", Limit: 20})
	for _, path := range []string{"/shops/acme/orders/ledgr/x", "/customer", "/shops/acme/order/1"} {
		message += a.run(fmt.Sprintf("await request({method: 'PUT', path: %q})", path)).text
	}
	for _, secret := range []string{"ledger", "customers", "DELETE /"} {
		if strings.Contains(message, secret) {
			t.Errorf("%s is in\n%s", secret, message)
		}
	}
}

func TestWithoutIsolationOnlyTheDefaultWorkspaceMayCall(t *testing.T) {
	file := writeTemp(t, "api.yaml", `{openapi: 3.0.3, info: {title: One, version: "1"}, paths: {/a: {get: {responses: {}}}}}`)
	s := startSite(t, file, "API_URL="+startRecorder(t, nil).url)
	for workspace, want := range map[string]string{"default": "ok", "acme": "wrong_workspace"} {
		if o := s.agent(t, s.key(t, workspace, "*")).run("await request({path: '/a'})"); o.code() != want {
			t.Errorf("%s got %s", workspace, o.text)
		}
	}
}

func TestTheSecretHeaderTakesTheSignaturesPlace(t *testing.T) {
	const secret = "a-secret-for-the-shop"
	echo := func(w http.ResponseWriter, r *http.Request) { _ = json.NewEncoder(w).Encode(r.Header) }
	s, api := startShop(t, echo, "API_SECRET_HEADER=X-Shop-Key", "API_SECRET="+secret)
	shown := s.agent(t, s.Key).result("return request({path: '/currencies'})") + s.send(t, s.Key, http.MethodGet, "/v1/currencies", "").body + s.log.String()
	if header := api.drainRequests()[0].Header; header.Get("X-Shop-Key") != secret || header.Get("Authorization") != "" {
		t.Errorf("the API got %v", header)
	}
	if strings.Contains(shown, secret) || strings.Contains(shown, s.Key) {
		t.Errorf("a credential is in %s", shown)
	}
}
