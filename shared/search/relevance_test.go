package search_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/search"
)

func assertFirstHit(t *testing.T, s *search.Searcher, query, want string) {
	t.Helper()
	text := mustAnswer(t, s, admin, search.Query{Words: query})
	if hits := extractHits(text); len(hits) == 0 || hits[0] != want || strings.Contains(text, "No close match") {
		t.Errorf("%q: want %s first, got\n%s", query, want, text)
	}
}

func TestRightOperationComesFirst(t *testing.T) {
	s := newDepotSearcher(t)
	for _, test := range []struct{ behaviour, query, want string }{
		{"general before specific", "remove a part", "DELETE /parts/{part_id}"},
		{"specific when asked", "remove a part's supplier", "DELETE /parts/{part_id}/suppliers/{supplier_id}"},
		{"singular", "show part", "GET /parts/{part_id}"},
		{"plural", "show parts", "GET /parts"},
		{"plural without a verb", "parts", "GET /parts"},
		{"verb to method", "make a new part", "POST /parts"},
		{"a verb that the contract lacks", "rename a part", "PATCH /parts/{part_id}"},
		{"a verb that it has", "cancel order", "POST /orders/{order_id}/cancel"},
		{"verb last", "order create", "POST /orders"},
		{"question", "how do I delete a part?", "DELETE /parts/{part_id}"},
		{"synonym", "upload a picture", "PUT /parts/{part_id}/photo"},
		{"abbreviation", "list orgs", "GET /organizations"},
		{"two abbreviations", "org repos", "GET /organizations/{organization_id}/repositories"},
		{"initials", "list PRs", "GET /organizations/{organization_id}/pulls"},
		{"prefix", "list agreem", "GET /purchaseagreements"},
		{"my", "list my orders", "GET /me/orders"},
		{"me as a filler", "show me the orders", "GET /orders"},
		{"un- verb", "unpin a part", "DELETE /parts/{part_id}/pin"},
		{"stop doing", "stop watching an order", "POST /orders/{order_id}/unwatch"},
		{"and what it undoes", "pin a part", "PUT /parts/{part_id}/pin"},
		{"typos", "cancle an odrer", "POST /orders/{order_id}/cancel"},
		{"a typo in the verb", "delte part", "DELETE /parts/{part_id}"},
		{"no summary", "add a forklift", "POST /warehouses/{id}/forklifts"},
		{"words run together in the path", "list purchase agreements", "GET /purchaseagreements"},
		{"words run together in the query", "partphoto download", "GET /parts/{part_id}/photo"},
		{"a word of the response alone", "tonnage of a part", "GET /parts/{part_id}"},
		{"alias", "delete a widget", "DELETE /parts/{part_id}"},
		{"alias of several words", "BOM", "GET /parts/{part_id}/materials"},
		{"values in the query", `Create a part named "Cancel Order Pin" with id 42`, "POST /parts"},
		{"path", "PATCH /parts/{id}", "PATCH /parts/{part_id}"},
		{"path with values", "DELETE /parts/p1/pin", "DELETE /parts/{part_id}/pin"},
		{"operationId", "fetchForklifts", "GET /warehouses/{id}/forklifts"},
		{"deprecated, by its path", "GET /stocktakes", "GET /stocktakes"},
		{"phrasings that agree", "scrap a part; delete part; remove part", "DELETE /parts/{part_id}"},
	} {
		t.Run(test.behaviour, func(t *testing.T) { assertFirstHit(t, s, test.query, test.want) })
	}
}

func TestWordsOfFieldsAloneFindTheirOperations(t *testing.T) {
	for query, want := range map[string]string{"which are retired": "GET /parts", "last4": "POST /orders", "confidential amount": "GET /payroll"} {
		if hits := extractHits(mustAnswer(t, newDepotSearcher(t), admin, search.Query{Words: query})); len(hits) == 0 || hits[0] != want {
			t.Errorf("%q: got %v, want %s", query, hits, want)
		}
	}
}

func TestEachClauseHasAHit(t *testing.T) {
	for _, query := range []string{"delete a part; cancel an order; list orgs", "delete a part, cancel an order and list orgs"} {
		hits := extractHits(mustAnswer(t, newDepotSearcher(t), admin, search.Query{Words: query, Limit: 3}))
		slices.Sort(hits)
		if want := []string{"DELETE /parts/{part_id}", "GET /organizations", "POST /orders/{order_id}/cancel"}; !slices.Equal(hits, want) {
			t.Errorf("%q: got %v", query, hits)
		}
	}
}

func TestDeprecatedComesLast(t *testing.T) {
	text := mustAnswer(t, newDepotSearcher(t), admin, search.Query{Words: "stocktakes"})
	if hits := extractHits(text); !slices.Equal(hits, []string{"GET /counts/stocktakes/recent", "GET /stocktakes"}) {
		t.Errorf("got %v", hits)
	}
	assertContains(t, text, "[deprecated]")
}

func TestLookupOfAnIDIsShown(t *testing.T) {
	s := newDepotSearcher(t)
	assertContains(t, mustAnswer(t, s, admin, search.Query{Words: "cancel an order"}), "  find order_id with GET /orders\n")
	for _, limit := range []int{5, 10} {
		assertContains(t, mustAnswer(t, s, admin, search.Query{Words: "create an order", Limit: limit}), "  find part_id with GET /parts", "\nGET /parts  ")
	}
	writer := *admin
	writer.Scopes = []string{"write"}
	assertNotContains(t, mustAnswer(t, s, &writer, search.Query{Words: "cancel an order", Limit: 10}), "GET /")
}

func TestOtherLanguages(t *testing.T) {
	routes := []string{"GET /a", "POST /a", "DELETE /a/{id}", "GET /b", "POST /b"}
	for language, test := range map[string]struct{ summaries, queries string }{
		"German": {
			"Alle Rechnungen auflisten|Eine Rechnung anlegen|Eine Rechnung löschen|Die Kundenadressen auflisten|Eine Kundenadresse anlegen",
			"Rechnungen anzeigen|neue Rechnung erstellen|rechnung entfernen|Adressen auflisten|Adresse hinzufugen"},
		"French": {
			"Lister les factures|Créer une facture|Supprimer une facture|Lister les dépôts|Créer un dépôt",
			"afficher les factures|ajouter une facture|effacer la facture|liste des depots|creer depot"},
		"Spanish": {
			"Lista las facturas|Crea una factura|Elimina una factura|Lista las direcciones|Crea una dirección",
			"ver facturas|añadir factura|borrar la factura|listar direcciones|crear direccion"},
		"Russian": {
			"Список счетов|Создание счёта|Удаление счёта|Список заказов|Создание заказа",
			"список счета|добавить счет|удалить счет|список заказов|создать заказ"},
		"Chinese": {
			"获取发票列表|创建发票|删除发票|获取订单列表|创建订单",
			"列出发票|新建一张发票|移除发票|订单列表|添加订单"},
		"Japanese": {
			"請求書の一覧|請求書を作成する|請求書を削除する|ユーザーの一覧|ユーザーを作成する",
			"請求書一覧|請求書の追加|請求書削除|ﾕｰｻﾞｰ一覧|ユーザー登録"},
		"Korean": {
			"청구서 목록|청구서 생성|청구서 삭제|주문 목록|주문 생성",
			"청구서의 목록|청구서를 추가|청구서를 삭제하기|주문 목록 보기|주문을 등록"},
	} {
		t.Run(language, func(t *testing.T) {
			var summaries []any
			for summary := range strings.SplitSeq(test.summaries, "|") {
				summaries = append(summaries, summary)
			}
			s := newSearcher(t, fmt.Sprintf(`
openapi: 3.1.0
info: {title: T, version: "1"}
paths:
  /a: {get: {summary: %s}, post: {summary: %s}}
  /a/{id}: {delete: {summary: %s}}
  /b: {get: {summary: %s}, post: {summary: %s}}`, summaries...))
			for i, query := range strings.Split(test.queries, "|") {
				assertFirstHit(t, s, query, routes[i])
			}
		})
	}
}

func TestQuestionsAreParsed(t *testing.T) {
	s := newSearcher(t, `
openapi: 3.1.0
info: {title: T, version: "1"}
paths:
  /me: {get: {summary: Get user}}
  /search: {get: {summary: Search rooms and calls}}
  /calls: {get: {summary: List calls}, post: {summary: Make a call}}
  /rooms: {get: {summary: List rooms}}
  /rooms/{id}: {get: {summary: Get a room}}
  /rooms/{id}/participants: {get: {summary: List participants}}
  /rooms/{id}/items: {get: {summary: List items}}
  /profiles/{id}: {get: {summary: Get a billing profile}}`)
	for query, want := range map[string]string{
		"who is in this room":      "GET /rooms/{id}/participants",
		"what's inside the room":   "GET /rooms/{id}/items",
		"call history":             "GET /calls",
		"call a customer":          "POST /calls",
		"who am I":                 "GET /me",
		"find rooms about pricing": "GET /search",
	} {
		assertFirstHit(t, s, query, want)
	}
}

func TestCompoundWords(t *testing.T) {
	var paths strings.Builder
	for path, thing := range map[string]string{
		"nodes": "Node", "configmaps": "ConfigMap", "statefulsets": "StatefulSet", "jobs": "Job", "cronjobs": "CronJob", "csidrivers": "CSIDriver",
		"persistentvolumes": "PersistentVolume", "persistentvolumeclaims": "PersistentVolumeClaim", "networkpolicies": "NetworkPolicy",
		"price-lists": "price list", "giftCards": "gift card",
	} {
		// Descriptions use each word in one piece too, so it is not unknown.
		fmt.Fprintf(&paths, `
  /%[1]s:
    get: {description: list objects of kind %[2]s. Try kubectl get %[1]s.}
    post: {description: create a %[2]s}
  /%[1]s/{name}:
    put: {description: replace the specified %[2]s}
    patch: {description: partially update the specified %[2]s}`, path, thing)
	}
	s := newSearcher(t, "openapi: 3.1.0\ninfo: {title: T, version: '1'}\npaths:"+paths.String())
	for query, want := range map[string]string{
		"create configmap":               "POST /configmaps",
		"create config map":              "POST /configmaps",
		"create a ConfigMap":             "POST /configmaps",
		"list statefulsets":              "GET /statefulsets",
		"create cronjob":                 "POST /cronjobs",
		"create job":                     "POST /jobs",
		"create csi driver":              "POST /csidrivers",
		"list csidrivers":                "GET /csidrivers",
		"create persistent volume claim": "POST /persistentvolumeclaims",
		"create persistentvolumeclaim":   "POST /persistentvolumeclaims",
		"create persistentvolume":        "POST /persistentvolumes",
		"list volumeclaims":              "GET /persistentvolumeclaims",
		"list networkpolicies":           "GET /networkpolicies",
		"create pricelist":               "POST /price-lists",
		"list giftcards":                 "GET /giftCards",
		"patch configmap":                "PATCH /configmaps/{name}",
		"put configmap":                  "PUT /configmaps/{name}",
	} {
		assertFirstHit(t, s, query, want)
	}
}

func TestUnmatchedPhrasingHasNotice(t *testing.T) {
	s := newDepotSearcher(t)
	text := mustAnswer(t, s, admin, search.Query{Words: "make a soufflé; list parts; ; GET /orders"})
	if want := "No close match for \"make a soufflé\". These answer the rest.\n"; !strings.HasPrefix(text, want) {
		t.Errorf("want %sgot %s", want, text)
	}
	if hits := extractHits(text); !slices.Equal(hits[:2], []string{"GET /orders", "GET /parts"}) {
		t.Errorf("got %v", hits)
	}
	assertNotContains(t, mustAnswer(t, s, admin, search.Query{Words: "list parts; fetchForklifts; cancel an order"}), "No close match")
}
