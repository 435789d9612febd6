package upstream

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/gate/sigv4test"
)

const sessionToken = "FwoGZXIvYXdzEBYaDHqa0AP1/N7uXk29+mQe4TyLs8WvBc3RzJd6HfGp5aUo=="

// rotating gives new credentials each time, as a role's are renewed.
func rotating() aws.Config {
	var n atomic.Int32
	return aws.Config{Region: "eu-west-1", Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		id := fmt.Sprint("KEY", n.Add(1))
		return aws.Credentials{AccessKeyID: id, SecretAccessKey: "secret of " + id, SessionToken: id + sessionToken}, nil
	})}
}

func connect(t *testing.T, settings config.API, awsConfig aws.Config, api http.HandlerFunc) *Client {
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	settings.APIURL = server.URL + "/prod/v1/"
	client, err := New(&settings, awsConfig)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func get(t *testing.T, client *Client, byteBudget *ByteBudget) (*Response, error) {
	if byteBudget == nil {
		byteBudget = &ByteBudget{Each: 1 << 20, Total: 1 << 20}
	}
	return client.Send(t.Context(), Request{Method: http.MethodGet, Path: "/x", Header: http.Header{}, Caller: &access.Caller{}}, byteBudget)
}

func TestSigningScope(t *testing.T) {
	for host, want := range map[string]string{
		"abc.execute-api.eu-west-2.amazonaws.com":             "execute-api eu-west-2",
		"abc.execute-api.cn-north-1.amazonaws.com.cn":         "execute-api cn-north-1",
		"vpce-1-a.execute-api.us-east-1.vpce.amazonaws.com":   "execute-api us-east-1",
		"abc.lambda-url.ap-south-1.on.aws":                    "lambda ap-south-1",
		"shop-0a1b.7d67968.vpc-lattice-svcs.us-west-2.on.aws": "vpc-lattice-svcs us-west-2",
		"api.lambda-url.shop.example":                         "execute-api ",
	} {
		if service, region := signingScope(host); service+" "+region != want {
			t.Errorf("%s: got %s %s, want %s", host, service, region, want)
		}
	}
}

func TestSignaturesVerify(t *testing.T) {
	for _, service := range []string{"execute-api", "lambda", "vpc-lattice-svcs"} {
		const path, query = "/files/a%20b/%C3%A9(1)%2Fc:d", "tag=b&tag=a&a-b=%3B%2B%20&a=&a%5B0%5D=1"
		calls := 0
		client := connect(t, config.API{SigningService: service}, rotating(), func(_ http.ResponseWriter, r *http.Request) {
			calls++
			id := fmt.Sprint("KEY", calls)
			body, _ := io.ReadAll(r.Body)
			signature, err := sigv4test.Verify(r, body, "secret of "+id)
			if err != nil || signature.KeyID != id || signature.Service != service || signature.Region != "eu-west-1" {
				t.Errorf("%s: %+v, %v", service, signature, err)
			}
			for _, name := range []string{"host", "x-amz-security-token", "x-codemode-workspace"} {
				if !slices.Contains(signature.Headers, name) {
					t.Errorf("%s: %s is not signed", service, name)
				}
			}
			if unsigned := r.Header.Get("X-Amz-Content-Sha256") == "UNSIGNED-PAYLOAD"; unsigned != (service == "vpc-lattice-svcs") {
				t.Errorf("%s: unsigned payload is %v", service, unsigned)
			}
			if r.RequestURI != "/prod/v1"+path+"?"+query {
				t.Errorf("sent %s", r.RequestURI)
			}
			r.Header.Set("X-Codemode-Workspace", "other")
			if _, err := sigv4test.Verify(r, body, "secret of "+id); err == nil {
				t.Error("a changed workspace verifies")
			}
		})
		for _, body := range []string{`{"a":1}`, ""} {
			call := Request{Method: http.MethodPost, Path: path, RawQuery: query, Body: []byte(body), Header: http.Header{"X-Codemode-Workspace": {"acme"}}, Caller: &access.Caller{}}
			if _, err := client.Send(t.Context(), call, &ByteBudget{}); err != nil {
				t.Fatal(err)
			}
		}
		if calls != 2 {
			t.Errorf("%d calls arrived", calls)
		}
	}
}

func TestEchoedCredentialsAreRedacted(t *testing.T) {
	for name, settings := range map[string]config.API{"signed": {}, "secret": {APISecretHeader: "Authorization", APISecret: "Bearer " + sessionToken}} {
		var signature string
		client := connect(t, settings, rotating(), func(w http.ResponseWriter, r *http.Request) {
			echo := r.Header.Get("Authorization") + " " + r.Header.Get("X-Amz-Security-Token")
			_, signature, _ = strings.Cut(r.Header.Get("Authorization"), "Signature=")
			w.Header().Set("X-Echo", echo)
			fmt.Fprint(w, "kept ", echo, strings.NewReplacer("/", `\/`, "+", `\u002b`).Replace(echo))
		})
		response, err := get(t, client, nil)
		if err != nil {
			t.Fatal(err)
		}
		shown := string(response.Body) + response.Header.Get("X-Echo")
		if !strings.HasPrefix(shown, "kept ") || strings.Contains(shown, "mQe4TyLs") || signature != "" && strings.Contains(shown, signature) {
			t.Errorf("%s: %s", name, shown)
		}
	}
}

func TestBodyLimitsAreExact(t *testing.T) {
	for name, write := range map[string]func(http.ResponseWriter, []byte){
		"length":  func(w http.ResponseWriter, body []byte) { _, _ = w.Write(body) },
		"chunked": func(w http.ResponseWriter, body []byte) { w.(http.Flusher).Flush(); _, _ = w.Write(body) },
		"gzip": func(w http.ResponseWriter, body []byte) {
			w.Header().Set("Content-Encoding", "gzip")
			zipped := gzip.NewWriter(w)
			_, _ = zipped.Write(body)
			zipped.Close()
		},
	} {
		client := connect(t, config.API{}, rotating(), func(w http.ResponseWriter, _ *http.Request) { write(w, make([]byte, 1000)) })
		if response, err := get(t, client, &ByteBudget{Each: 999, Total: 5000}); !errors.Is(err, ErrTooLarge) || response.Status != http.StatusOK {
			t.Errorf("%s: one byte over gave %v", name, err)
		}
		byteBudget := &ByteBudget{Each: 1000, Total: 2000}
		for range 2 {
			if response, err := get(t, client, byteBudget); err != nil || len(response.Body) != 1000 {
				t.Errorf("%s: at the limit: %v", name, err)
			}
		}
		if _, err := get(t, client, byteBudget); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s: past the total: %v", name, err)
		}
	}
}

func TestHeadersThatAreWithheld(t *testing.T) {
	client := connect(t, config.API{}, rotating(), func(w http.ResponseWriter, _ *http.Request) {
		for name, value := range map[string]string{"Set-Cookie": "a=b", "Connection": "X-Hop", "X-Hop": "1", "Retry-After": "7"} {
			w.Header().Set(name, value)
		}
	})
	response, err := get(t, client, nil)
	if err != nil || response.RetryAfter() != 7 || response.Header.Get("Set-Cookie")+response.Header.Get("X-Hop") != "" {
		t.Errorf("got %+v, %v", response, err)
	}
}

func TestContent(t *testing.T) {
	for _, c := range []struct {
		contentType, body string
		kind              Kind
		want              string
	}{
		{"application/json", "", Empty, ""},
		{"Application/Problem+JSON; charset=UTF-8", "\uFEFF{}", JSON, "{}"},
		{"application/json; charset=utf-16le", "1\x00", JSON, "1"},
		{"text/csv; charset=ISO-8859-1", "caf\xe9", Text, "café"},
		{"text/plain; charset=Shift_JIS", "\x93\xfa", Text, "日"},
		{"text/plain; charset=unheard-of", "\x93", Binary, "\x93"},
		{"text/plain", "a\xff", Binary, "a\xff"},
		{"text/plain; charset=Shift_JIS", "\x93", Binary, "\x93"},
		{"text/plain; charset=us-ascii", "café", Text, "café"},
		{"text/plain; charset=utf-16", "\xfe\xff\x00a", Text, "a"},
		{"application/x-amz-json-1.1", "{}", JSON, "{}"},
		{"application/json; charset=utf8mb4", `"é"`, JSON, `"é"`},
		{"", "1.10", Text, "1.10"},
		{"application/atom+xml", "<a/>", Text, "<a/>"},
		{"application/vnd.shop.diff; charset=utf-8", "+a", Text, "+a"},
		{"image/png; charset=utf-8", "\x89PNG", Binary, "\x89PNG"},
		{"application/octet-stream", "abc", Binary, "abc"},
		{"", "{}", JSON, "{}"},
		{"", "\x89PNG", Binary, "\x89PNG"},
	} {
		response := Response{Header: http.Header{"Content-Type": {c.contentType}}, Body: []byte(c.body)}
		if kind, body := response.Content(); kind != c.kind || string(body) != c.want {
			t.Errorf("%s: got %d %q, want %d %q", c.contentType, kind, body, c.kind, c.want)
		}
	}
}
