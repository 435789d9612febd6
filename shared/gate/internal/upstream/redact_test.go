package upstream

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/codemode-lambda/codemode/shared/config"
)

func TestWhichPartsOfAValueAreSecret(t *testing.T) {
	const uuid, long = "3f2b8c1e-9a4d-4e7b-8c21-5d6f7a8b9c0d", "4eC39HqLyjWDarjtT1zdp7dc"
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	for _, c := range []struct{ value, echo, want string }{
		{"Bearer " + uuid, "Bearer " + uuid + " or x" + uuid + "y, not 3f2b8c1e", "Bearer # or x#y, not 3f2b8c1e"},
		{"token abc", "token abc, abc, token abcd", "token #, abc, token abcd"},
		{"abc", "abc", "abc"},
		{"12345678", `[912345678, "12345678", "k%3D12345678", "\n12345678"]`, `[912345678, "#", "k%3D#", "\n#"]`},
		{"Bearer sk_live_" + long, "sk_live_ " + long, "sk_live_ #"},
		{"Bearer eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhIn0." + long, "eyJhbGciOiJSUzI1NiJ9.other " + long, "eyJhbGciOiJSUzI1NiJ9.other #"},
		{`Token token="lowercase"`, "token lowercase", "token #"},
		{"session=a1b2c3d4e5; region=production", "a1b2c3d4e5 production", "# production"},
		{basic("erin2031@shop.example:pass/word"), `erin2031@shop.example pass\/word ` + basic("erin2031@shop.example:pass/word"), "erin2031@shop.example # Basic #"},
		{basic("AC" + long + ":" + uuid), "AC" + long + " " + uuid, "AC" + long + " #"},
		{basic("administrator:pw"), "administrator administrator:pw pw", "administrator administrator:# pw"},
		{basic(uuid + ":"), uuid, "#"},
		{basic(uuid + ":x-oauth-basic"), uuid + " x-oauth-basic", "# x-oauth-basic"},
		{"Basic {secret}", "own-password", "#"},
		{"{subject}@team1.example", "erin-the-first@team1.example", "erin-the-first@team1.example"},
		{"system:serviceaccount:{workspace}:{subject}", "system:serviceaccount:acme:erin-the-first", "system:serviceaccount:acme:erin-the-first"},
		{"ApiKey {subject}:app-secret-1", "ApiKey erin-the-first:app-secret-1", "ApiKey erin-the-first:#"},
	} {
		f, err := parseField(field{}, "Authorization", c.value)
		if err != nil {
			t.Fatal(err)
		}
		secrets := f.secrets(keyOf("erin-the-first", strings.TrimPrefix(basic("erin:own-password"), "Basic ")))
		if got := strings.ReplaceAll(secrets.text(c.echo), Redacted, "#"); got != c.want {
			t.Errorf("%s: got %s, want %s", c.value, got, c.want)
		}
	}
}

func TestASecretIsRedactedHoweverItIsEscaped(t *testing.T) {
	inJSON := func(text string) string { data, _ := json.Marshal(text); return string(data[1 : len(data)-1]) }
	inASCII := func(text string) string {
		return strings.NewReplacer("/", `\/`, "+", `\u002B`, "é", `\u00e9`, "😀", `\ud83d\ude00`).Replace(inJSON(text))
	}
	escapes := []func(string) string{
		inJSON, inASCII, url.QueryEscape, url.PathEscape, html.EscapeString,
		func(text string) string { return url.QueryEscape(url.QueryEscape(text)) },
		func(text string) string { return inJSON(inASCII(text)) },
		func(text string) string { return inASCII(url.PathEscape(text)) },
	}
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune(`abcXYZ019/+= &<>"'\%-_.~é😀`)
	for range 100 {
		var secret string
		for range 8 + random.IntN(30) {
			secret += string(alphabet[random.IntN(len(alphabet))])
		}
		secret = "k" + secret + "1"
		secrets := secretsAfter("", secret)
		for _, escape := range escapes {
			if got := secrets.text("(" + escape(secret) + ")"); got != "("+Redacted+")" {
				t.Fatalf("%q as %s gave %s", secret, escape(secret), got)
			}
		}
	}
}

func TestASecretInTheQueryReachesNeitherLinksNorTheLog(t *testing.T) {
	settings := config.API{APISecret: `{"query": {"api_key": "xyz", "sig": "a/b+c=d e1"}, "plain_query": {"api-version": "2026-06-28"}}`}
	client := connect(t, settings, aws.Config{}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("garble") {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, r.URL.RawQuery, "\r\n\r\n")
			conn.Close()
			return
		}
		w.Header().Set("Link", "<?"+r.URL.Query().Encode()+`>; rel="next"`)
		w.Header().Set("Location", "/login?back="+url.QueryEscape(r.URL.RawQuery))
	})
	response, err := sendAs(t, client, keyOf("erin", ""), "")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"Link":     `<?api-version=2026-06-28&api_key=[redacted]&sig=[redacted]>; rel="next"`,
		"Location": "/login?back=api_key%3D[redacted]%26sig%3D[redacted]%26api-version%3D2026-06-28",
	} {
		if got := response.Header.Get(name); got != want {
			t.Errorf("%s: %s", name, got)
		}
	}
	if _, err := sendAs(t, client, keyOf("erin", ""), "garble"); err == nil || !strings.Contains(err.Error(), "api_key=[redacted]&sig=[redacted]") {
		t.Errorf("the cause is %v", err)
	}
}

func BenchmarkRedactAPage(b *testing.B) {
	secrets := secretsIn("Bearer ghp_4eC39HqLyjWDarjtT1zdp7dc4eC39HqLyjWD")
	page := []byte(strings.Repeat(`{"id":1234,"title":"Fix the build","url":"https://api.example/issues/1234"},`, 10_000))
	b.SetBytes(int64(len(page)))
	for b.Loop() {
		secrets.bytes(page)
	}
}
