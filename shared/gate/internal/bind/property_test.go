package bind_test

import (
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/codemode-lambda/codemode/infra/advice/sample"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/bind"
	"github.com/codemode-lambda/codemode/shared/value"
)

var edgeCaseTexts = []string{"a", "10", "true", "null", "a b", "a+b", "a,b", "a&b=c", "100%", "%2C", "a;b#c", "[0]", `{"x":1}`, `"\`, "é😀", "\r\n--", "_method"}

func TestValidCallsSurviveTheWire(t *testing.T) {
	a := shop(t)
	g := sample.Generator{Index: a.index, Random: rand.New(rand.NewPCG(1, 2)), Texts: edgeCaseTexts}
	for range 3000 {
		op := a.index.Operation(contract.OperationID(g.Random.IntN(a.index.Len())))
		body := g.Random.IntN(max(len(op.Bodies), 1))
		if len(op.Bodies) > 0 && op.Bodies[body].MediaType == "*/*" {
			body = 0
		}
		path, in := g.GenerateCall(op, body, map[string]value.Value{"piped": js(`['a', 'b']`)})
		if err := a.bothWays(op, path, in); err != nil {
			t.Fatalf("%s with %s, %s and %s: %v", op.Route, in.Query, in.Headers, in.Body, err)
		}
	}
}

// The standard library stands in for the API, so that a fault shared by the encoder and the decoder cannot hide.
func TestTextStaysText(t *testing.T) {
	a := shop(t)
	random := rand.New(rand.NewPCG(3, 4))
	text := func() string { return edgeCaseTexts[random.IntN(len(edgeCaseTexts))] + string(rune(random.IntN(300))) }
	for range 1000 {
		one, first, second := text(), text(), text()
		fields := func(list string) value.Value {
			return value.NewObject(value.Member{Key: "text", Value: value.NewString(one)},
				value.Member{Key: list, Value: value.NewArray(value.NewString(first), value.NewString(second))})
		}
		query, queryErr := a.bind(t, "GET /items", bind.Input{Query: fields("label")}).Encode()
		form, formErr := a.bind(t, "POST /messages", bind.Input{Body: fields("to")}).Encode()
		if queryErr != nil || formErr != nil {
			t.Fatal(queryErr, formErr)
		}
		for list, encoded := range map[string]string{"label": query.RawQuery, "to": string(form.Body)} {
			got, err := url.ParseQuery(encoded)
			if err != nil || len(got) != 2 || !slices.Equal(got["text"], []string{one}) || !slices.Equal(got[list], []string{first, second}) {
				t.Fatalf("%q, %q and %q came as %q: %v", one, first, second, got, err)
			}
		}
	}
}

var strictQuery = regexp.MustCompile(`^([-\w.~&=:/?@!$'()*,]|%[0-9A-F]{2})*$`)

// settles checks that what is sent for a direct-API request is safe, and that sending it again changes nothing.
func (a api) settles(t *testing.T, route string, in bind.Input) {
	sent, err := a.bind(t, route, in).Encode()
	if err != nil {
		if len(err.Error()) > 5000 {
			t.Fatalf("a refusal of %d bytes", len(err.Error()))
		}
		return
	}
	if !strictQuery.MatchString(sent.RawQuery) || strings.Contains(strings.ToLower("&"+sent.RawQuery), "&_method=") {
		t.Fatalf("sent %s", show(sent))
	}
	path, _, _ := strings.Cut(route, "?")
	again, err := a.bind(t, path+"?"+sent.RawQuery, bind.Input{Headers: typed(sent.Header.Get("Content-Type")), RawBody: sent.Body}).Encode()
	if err != nil {
		t.Fatalf("for %s %s sent %s, which is refused: %v", route, in.Body, show(sent), err)
	}
	if show(again) != show(sent) {
		t.Fatalf("for %s %s sent %s, and then %s", route, in.Body, show(sent), show(again))
	}
}

func TestBinderServesManyCallersAtOnce(t *testing.T) {
	a := shop(t)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			g := sample.Generator{Index: a.index}
			for id := range a.index.Len() {
				op := a.index.Operation(contract.OperationID(id))
				path, in := g.GenerateCall(op, 0, nil)
				if err := a.bothWays(op, path, in); err != nil {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
}

func TestWhatIsSentSettles(t *testing.T) {
	a := shop(t)
	random := rand.New(rand.NewPCG(5, 6))
	one := func(options string) string {
		all := strings.Split(options, " ")
		return all[random.IntN(len(all))]
	}
	pairs := func(names string) (text string) {
		for range 1 + random.IntN(3) {
			text += "&" + one(names) + one("       [] [0] [1] [x] [gte] [][price] [0][price] [a][] [") + "=" + one(` 1 a 1,2 x,1 1%2C2 a%2Cb,c , + %7B%22x%22:1%7D [1] [] {} null a|b`)
		}
		return text
	}
	for range 2000 {
		a.settles(t, "GET /items?"+pairs("text label tag fields ids spaced piped point paging offset sort created expand near"), bind.Input{})
		a.settles(t, "GET /orgs/o/search?q=a"+pairs("q filter other"), bind.Input{})
		a.settles(t, "POST /invoices", bind.Input{Body: value.NewString("email=a" + pairs("days lines taxes metadata"))})
		a.settles(t, "POST /messages", bind.Input{Body: value.NewString(pairs("text to ids at x y place route other"))})
	}
}

func FuzzQuery(f *testing.F) {
	for _, seed := range []string{"label=a&label[]=b", "ids=1%2C2&fields=a,b%2C", "created[gte]=1&expand[0]=a", "point=x,1&offset=1&sort=a", `near={"x":1}`, "q=a&k[a][]=b", "text=%;+"} {
		f.Add(seed)
	}
	a := shop(f)
	f.Fuzz(func(t *testing.T, query string) {
		a.settles(t, "GET /items?"+query, bind.Input{})
		a.settles(t, "GET /orgs/o/search?"+query, bind.Input{})
	})
}

func FuzzForm(f *testing.F) {
	for _, seed := range []string{"email=a&lines[0][price]=p&metadata[0]=v&taxes=", "to[]=a&ids=1,2&x=1", `place={"x":1}&route={"x":2}&a[][b]=1`} {
		f.Add(seed)
	}
	a := shop(f)
	f.Fuzz(func(t *testing.T, body string) {
		a.settles(t, "POST /invoices", bind.Input{Headers: typed(formType), RawBody: []byte(body)})
		a.settles(t, "POST /messages", bind.Input{Headers: typed(formType), RawBody: []byte(body)})
	})
}

func FuzzMultipart(f *testing.F) {
	const file = "--b\r\nContent-Disposition: form-data; name=file; filename=a\r\n\r\na\r\n--b\r\nContent-Disposition: form-data; "
	f.Add(`name="tags[]"`, "a")
	f.Add("name=place; filename=blob\r\nContent-Type: application/json", `{"x":1}`)
	f.Add(`name="user[photo]"; filename="a\"b"`, "\xff")
	a := shop(f)
	f.Fuzz(func(t *testing.T, header, content string) {
		a.settles(t, "POST /uploads", bind.Input{Headers: typed("multipart/form-data; boundary=b"), RawBody: []byte(file + header + "\r\n\r\n" + content + "\r\n--b--")})
	})
}

func BenchmarkCall(b *testing.B) {
	a := shop(b)
	large := "[" + strings.Repeat(`'label',`, 1<<20) + "'a']"
	for _, c := range []struct{ name, route, query, body string }{
		{"json", "POST /items", "", `{'title': 'Issue 1', 'labels': ['bug']}`},
		{"query", "GET /items", `{'per_page': 100, 'state': 'open'}`, ""},
		{"form", "POST /invoices", "", `{'email': 'a@b.example', 'lines': [{'price': 'p1', 'quantity': 2}]}`},
		{"json of 8 MiB", "POST /items", "", `{'title': 'a', 'labels': ` + large + `}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			method, path, _ := strings.Cut(c.route, " ")
			match, _ := a.index.Match(method, path, "")
			in := bind.Input{Query: js(c.query), Body: js(c.body)}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := a.binder.Bind(match, in).Encode(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
