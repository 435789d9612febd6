package e2e

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/infra/dev"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/app"
	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/auth/authtest"
	"github.com/codemode-lambda/codemode/shared/config"
)

const (
	itemsContract = `{openapi: 3.0.3, info: {title: Items, version: "1"}, servers: [{url: /v1}], paths: {
  /items: {get: {summary: List items, responses: {}}, post: {summary: Create an item, responses: {}}}}}`
	twoAPIs = "apis:\n  orders: {contract: items.yaml}\n  billing: {contract: items.yaml, description: Invoices and refunds}\n"
)

// startProject serves a codemode.yaml. Settings come without their prefix.
func startProject(t testing.TB, configFile string, settings ...string) *site {
	t.Helper()
	s := &site{log: &output{}}
	options := dev.Options{Addr: "127.0.0.1:0", Config: configFile, Log: slog.NewJSONHandler(s.log, nil)}
	for _, setting := range append([]string{"REQUESTS_PER_MINUTE=1000000", "RUNS_PER_MINUTE=1000000"}, settings...) {
		options.Environ = append(options.Environ, "CODEMODE_"+setting)
	}
	var err error
	s.Server, err = dev.Start(t.Context(), options)
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

// twoAPISite serves orders and billing, which have the same routes and each their own secret.
type twoAPISite struct {
	*site
	orders, billing *recorder
	configFile      string
}

func startTwoAPIs(t *testing.T, handler http.HandlerFunc, settings ...string) twoAPISite {
	t.Helper()
	s := twoAPISite{orders: startRecorder(t, handler), billing: startRecorder(t, handler), configFile: writeTemp(t, "codemode.yaml", twoAPIs)}
	check(t, os.WriteFile(filepath.Join(filepath.Dir(s.configFile), "items.yaml"), []byte(itemsContract), 0o600))
	s.site = startProject(t, s.configFile, append([]string{
		"ORDERS_API_URL=" + s.orders.url, `ORDERS_API_SECRET={"headers": {"X-Key": "secret-of-orders"}}`,
		"BILLING_API_URL=" + s.billing.url, `BILLING_API_SECRET={"headers": {"X-Key": "secret-of-billing"}}`,
	}, settings...)...)
	return s
}

// drainHeaders returns a header of each request that has arrived since the last take.
func drainHeaders(api *recorder, name string) string {
	var values []string
	for _, request := range api.drainRequests() {
		values = append(values, request.Header.Get(name))
	}
	return strings.Join(values, ",")
}

const readBothAPIs = `return Promise.all(['orders', 'billing'].map(api => request({api, path: '/items'}).then(() => 'ok', error => error.code)))`

func TestEachAPIGetsOnlyItsOwnSecretAndScopes(t *testing.T) {
	s := startTwoAPIs(t, nil, "METRICS_NAMESPACE=Test")
	s.agent(t, s.key(t, "default", "orders:read", "billing:*")).result(readBothAPIs)
	for api, want := range map[*recorder]string{s.orders: "secret-of-orders read", s.billing: "secret-of-billing *"} {
		if seen := api.drainRequests(); len(seen) != 1 || seen[0].Header.Get("X-Key")+" "+seen[0].Header.Get("X-Codemode-Scopes") != want {
			t.Errorf("want %s, got %+v", want, seen)
		}
	}
	waitForLog(t, s.site, `"operation":"billing GET /items"`)
	waitForLog(t, s.site, `"Api":"billing","ApiSuccesses":1,"ApiErrors":0`)
}

func waitForLog(t *testing.T, s *site, text string) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !strings.Contains(s.log.String(), text); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the log lacks %s:\n%s", text, s.log)
		}
	}
}

func TestACallerSeesNothingOfAnAPIInWhichItHasNoScope(t *testing.T) {
	s := startTwoAPIs(t, nil)
	key := s.key(t, "default", "orders:read", "read", "write")
	a := s.agent(t, key)
	tools, err := a.ListTools(t.Context(), nil)
	check(t, err)
	visible := fmt.Sprint(tools.Tools[0].Description, tools.Tools[1].Description, a.InitializeResult().Instructions, a.search(client.Query{}),
		a.search(client.Query{Query: "items"}), a.run("await request({path: '/items'})").text, s.send(t, key, "GET", "/mcp/code/caller", "").body)
	if strings.Contains(visible, "billing") || strings.Contains(visible, "Invoices") || !strings.Contains(visible, "request({api: 'orders', path})") {
		t.Error(visible)
	}
	for _, describe := range []func(api string) string{
		func(api string) string { return a.run("await request({api: '" + api + "', path: '/items'})").text },
		func(api string) string { return a.search(client.Query{Query: "items", API: api}) },
		func(api string) string { return s.send(t, key, "GET", "/"+api+"/items", "").body },
		func(api string) string { return s.send(t, "", "GET", "/"+api+"/items", "").body },
	} {
		if hidden, missing := describe("billing"), describe("nothing"); strings.ReplaceAll(hidden, "billing", "nothing") != missing {
			t.Errorf("a hidden API gave %s, and a missing one %s", hidden, missing)
		}
	}
	if got := a.run("await request({api: 'orders', method: 'POST', path: '/items'})").text; !strings.Contains(got, "orders POST /items needs a scope that this credential lacks: orders:write") {
		t.Error(got)
	}
	if seen := append(s.orders.drainRequests(), s.billing.drainRequests()...); len(seen) > 0 {
		t.Errorf("sent %+v", seen)
	}
}

func TestTheDirectAPIServesEachAPIBelowItsName(t *testing.T) {
	s := startTwoAPIs(t, nil)
	for target, want := range map[string]int{"/billing/items": 200, "/billing/v1/items": 200, "/items": 404, "/v1/items": 404, "/billing/../orders/items": 400} {
		if got := s.send(t, s.Key, "GET", target, ""); got.status != want {
			t.Errorf("%s: got %+v", target, got)
		}
	}
	if orders, billing := s.orders.drainRequests(), s.billing.drainRequests(); len(orders) > 0 || len(billing) != 2 || billing[0].Line != "GET /v1/items" || billing[1].Line != "GET /v1/items" {
		t.Errorf("orders got %+v, and billing %+v", orders, billing)
	}
}

func TestAMisconfiguredAPIFailsOnlyItsOwnRequests(t *testing.T) {
	for setting, cause := range map[string]string{
		"BILLING_API_URL=billing.example":   "CODEMODE_BILLING_API_URL must be a full URL",
		"BILLING_API_SECRET=hunter2":        "unless CODEMODE_BILLING_API_SECRET_HEADER names its header",
		"BILLING_API_SECERT=a":              "did you mean CODEMODE_BILLING_API_SECRET?",
		"BILLING_MAX_CONCURRENT_REQUESTS=0": "CODEMODE_BILLING_MAX_CONCURRENT_REQUESTS must be more than 0",
	} {
		s := startTwoAPIs(t, nil, setting)
		if got := s.agent(t, s.Key).run(readBothAPIs); string(got.Result) != `["ok","unavailable"]` || !strings.Contains(s.log.String(), cause) {
			t.Errorf("%s: got %s\n%s", setting, got.text, s.log)
		}
	}
}

func TestAKeyHasItsOwnSecretForEachAPI(t *testing.T) {
	s := startTwoAPIs(t, nil, `BILLING_API_SECRET={"headers": {"X-Key": "{secret}"}}`)
	secret := access.NewSecret("secret-of-the-key")
	for _, c := range []struct {
		key  auth.Key
		want string
	}{
		{auth.Key{NamedAPISecrets: map[string]access.Secret{"billing": secret}}, `["ok","ok"] secret-of-orders secret-of-the-key`},
		{auth.Key{NamedAPISecrets: map[string]access.Secret{"orders": secret}}, `["insufficient_scope","insufficient_scope"]  `},
		{auth.Key{APISecret: secret}, `["insufficient_scope","insufficient_scope"]  `},
		{auth.Key{}, `["ok","insufficient_scope"] secret-of-orders `},
	} {
		c.key.Scopes = []string{access.Everything}
		_, key, err := auth.NewKeys(s.DB.Client, s.DB.Table).Create(t.Context(), c.key)
		check(t, err)
		if got := s.agent(t, key).result(readBothAPIs) + " " + drainHeaders(s.orders, "X-Key") + " " + drainHeaders(s.billing, "X-Key"); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestLinksAndRedirectsStayWithinTheirAPI(t *testing.T) {
	var s twoAPISite
	s = startTwoAPIs(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") == "secret-of-orders" {
			http.Redirect(w, r, s.billing.url+"/items", http.StatusFound)
		}
	})
	a := s.agent(t, s.Key)
	for code, want := range map[string]string{
		"await request({api: 'orders', path: '/items'})":                      "api_error",
		"await request({api: 'orders', path: '" + s.billing.url + "/items'})": "invalid_request",
	} {
		if got := a.run(code); got.code() != want || len(s.billing.drainRequests()) > 0 {
			t.Errorf("%s: got %s", code, got.text)
		}
	}
}

func TestAnAPIHasItsOwnLimitOnConcurrentRequests(t *testing.T) {
	var inFlightCount atomic.Int32
	s := startTwoAPIs(t, func(http.ResponseWriter, *http.Request) {
		defer inFlightCount.Add(-1)
		if count := inFlightCount.Add(1); count > 2 {
			t.Errorf("%d requests are in flight", count)
		}
		time.Sleep(5 * time.Millisecond)
	}, "BILLING_MAX_CONCURRENT_REQUESTS=2")
	s.agent(t, s.Key).result("return (await Promise.all(Array.from({length: 20}, () => request({api: 'billing', path: '/items'})))).length")
	if count := len(s.billing.drainRequests()); count != 20 {
		t.Errorf("%d requests arrived", count)
	}
}

func TestDevReloadsTheProject(t *testing.T) {
	shipping := startRecorder(t, nil)
	s := startTwoAPIs(t, nil, "SHIPPING_API_URL="+shipping.url)
	waitForLog(t, s.site, "CODEMODE_SHIPPING_API_URL is ignored")
	check(t, os.WriteFile(s.configFile, []byte(twoAPIs+"  shipping: {contarct: items.yaml}\n"), 0o600))
	waitForLog(t, s.site, "codemode.yaml:4: apis.shipping has the unknown key")
	s.agent(t, s.Key).result(readBothAPIs)
	check(t, os.WriteFile(s.configFile, []byte(twoAPIs+"  shipping: {contract: items.yaml}\n"), 0o600))
	waitForLog(t, s.site, "reloaded the contract: 6 operations")
	s.agent(t, s.Key).result("return request({api: 'shipping', path: '/items'})")
	if count := len(shipping.drainRequests()); count != 1 {
		t.Errorf("%d requests arrived", count)
	}
}

func TestSmokeChecksEachAPI(t *testing.T) {
	s := startTwoAPIs(t, nil, "ORDERS_API_SECRET={")
	var got []string
	for _, result := range client.RunSmokeTest(t.Context(), client.Options{URL: s.URL(), Credential: s.Key}, client.SmokeTarget{})[4:] {
		got = append(got, fmt.Sprint(result.Name, " ", result.OK))
	}
	if want := "orders request false, billing request true, billing identity true"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestOnlyTheAPIThatIsCalledHasItsSecretReadAndAConnection(t *testing.T) {
	s := startTwoAPIs(t, nil)
	manager := startRecorder(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"SecretString": "hunter2"}`) })
	billing := httptest.NewUnstartedServer(nil)
	billing.Config.ConnState = func(net.Conn, http.ConnState) { t.Error("a connection was opened to billing") }
	billing.Start()
	defer billing.Close()
	settings, err := config.Load([]string{
		"CODEMODE_TABLE=" + s.DB.Table, "CODEMODE_DIRECT_API=true",
		"CODEMODE_ORDERS_API_URL=" + s.orders.url, "CODEMODE_ORDERS_API_SECRET_ARN=of-orders", "CODEMODE_ORDERS_API_SECRET_HEADER=X-Key",
		"CODEMODE_BILLING_API_URL=" + billing.URL, "CODEMODE_BILLING_API_SECRET_ARN=of-billing", "CODEMODE_BILLING_API_SECRET_HEADER=X-Key",
	})
	check(t, err)
	function, err := app.New(app.Config{
		Settings: settings, Bundle: s.Bundle(), Table: s.DB.Client, Log: slog.DiscardHandler,
		AWS: aws.Config{Region: "us-east-1", BaseEndpoint: &manager.url, Credentials: aws.AnonymousCredentials{}},
	})
	check(t, err)
	defer function.Gate.Close()
	function.Gate.Warm(t.Context())
	request, response := httptest.NewRequest(http.MethodGet, "/orders/items", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+s.Key)
	function.ServeHTTP(response, request)
	if reads := manager.drainRequests(); response.Code != http.StatusOK || len(reads) != 1 || !strings.Contains(reads[0].Body, "of-orders") {
		t.Errorf("got %d %s, after the reads %+v", response.Code, response.Body, reads)
	}
}

func TestLaterPagesGoToTheSameAPI(t *testing.T) {
	s := startTwoAPIs(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "" {
			w.Header().Set("Link", `</v1/items?after=1>; rel="next"`)
		}
		fmt.Fprintf(w, `[{"id": "item %s"}]`, r.URL.RawQuery)
	})
	s.agent(t, s.Key).returns(`[{"id":"item "},{"id":"item after=1"}]`, "return request.all({api: 'billing', path: '/items'})")
	if orders, billing := s.orders.drainRequests(), s.billing.drainRequests(); len(orders) > 0 || len(billing) != 2 {
		t.Errorf("orders got %+v, and billing %+v", orders, billing)
	}
}

func TestTheOAuthMetadataNamesEachScopeWithItsAPI(t *testing.T) {
	s := startTwoAPIs(t, nil, "OAUTH_ISSUER="+authtest.Start(t).URL, "OAUTH_AUDIENCE="+oauthTarget)
	for route, want := range map[string]string{
		"/mcp/code":          `["orders:read","orders:write","billing:read","billing:write"]`,
		"/mcp/code/readonly": `["orders:read","billing:read"]`,
	} {
		if got := s.send(t, "", "GET", "/.well-known/oauth-protected-resource"+route, "").body; !strings.Contains(got, `"scopes_supported":`+want) {
			t.Errorf("%s: got %s", route, got)
		}
	}
}

// A query that the contract does not declare is accepted only in a link that the API gave.
func TestALinkOfOneAPIIsNoLinkOfAnother(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"header": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Link", `</v1/items?after=1>; rel="next"`)
		},
		"body": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"items": [], "next": "/v1/items?after=1"}`)
		},
	} {
		s := startTwoAPIs(t, handler)
		got := s.agent(t, s.Key).result(`
			const follow = api => request({api, path: '/items?after=1'}).then(() => 'ok', error => error.code);
			await request({api: 'orders', path: '/items'});
			return [await follow('billing'), await follow('orders')]`)
		if got != `["invalid_request","ok"]` {
			t.Errorf("a link in the %s gave %s", name, got)
		}
	}
}
