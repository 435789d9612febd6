package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/infra/advice"
	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/infra/realtest"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
)

// startAsAdvised serves a real API as a new owner would: its own contract, and the overlay that check --suggest prints.
func startAsAdvised(t *testing.T, api realtest.API) *site {
	t.Helper()
	contract := writeTemp(t, "api.json", readFile(t, api.Contract))
	result, err := compile.File(compile.Source{Contract: contract, Declare: true})
	check(t, err)
	concerns, err := advice.Review(result)
	check(t, err)
	overlay, err := os.Create(filepath.Join(filepath.Dir(contract), "overlay.yaml"))
	check(t, err)
	defer overlay.Close()
	check(t, advice.WriteOverlay(overlay, concerns))
	return startSite(t, contract, "API_URL="+api.URL, "API_SECRET_HEADER=Authorization", "API_SECRET=Bearer "+api.Token)
}

// finds checks that a search puts a route among its first two hits, and that the answer has the hints.
func (a agent) finds(query, route string, hints ...string) {
	a.t.Helper()
	text := a.search(client.Query{Query: query, Limit: 2})
	for _, want := range append(hints, "\n"+route+"  ") {
		if !strings.Contains("\n"+text, want) {
			a.t.Errorf("search %q lacks %q:\n%s", query, want, text)
		}
	}
}

// returns runs a program, and checks its result's JSON.
func (a agent) returns(want, code string) {
	a.t.Helper()
	if got := a.result(code); got != want {
		a.t.Errorf("%s\nreturned %s, want %s", code, got, want)
	}
}

// serverHas checks that the server itself answers GET path with a body that has each of the texts.
func serverHas(t *testing.T, api realtest.API, path string, texts ...string) (body string) {
	t.Helper()
	status, data := api.Send(t, "GET", path, "")
	for _, want := range texts {
		if status != 200 || !strings.Contains(string(data), want) {
			t.Errorf("GET %s: %d, without %q: %.2000s", path, status, want, data)
		}
	}
	return string(data)
}
