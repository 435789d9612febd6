// Package sigv4test checks Signature Version 4 as AWS's reference describes it, for tests.
// It shares no code with the SDK's signer, so the two cannot agree on a mistake.
package sigv4test

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Signature is what a valid signature says.
type Signature struct {
	KeyID, Region, Service string
	Headers                []string // those that it covers, in lower case
}

// Verify checks a request as a server received it.
func Verify(r *http.Request, body []byte, secretKey string) (Signature, error) {
	list, ok := strings.CutPrefix(r.Header.Get("Authorization"), "AWS4-HMAC-SHA256 ")
	field := map[string]string{}
	for pair := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		field[name] = value
	}
	credential := strings.Split(field["Credential"], "/")
	if !ok || len(credential) != 5 {
		return Signature{}, errors.New("the request is not signed")
	}
	signature := Signature{credential[0], credential[2], credential[3], strings.Split(field["SignedHeaders"], ";")}

	path, query, _ := strings.Cut(r.RequestURI, "?")
	lines := []string{r.Method, strings.ReplaceAll(encode(path), "%2F", "/"), canonicalQuery(query)}
	for _, name := range signature.Headers {
		value := strings.Join(r.Header.Values(name), ",")
		if name == "host" {
			value = r.Host
		}
		lines = append(lines, name+":"+strings.Join(strings.Fields(value), " "))
	}
	payload := digest(string(body))
	if r.Header.Get("X-Amz-Content-Sha256") == "UNSIGNED-PAYLOAD" {
		payload = "UNSIGNED-PAYLOAD"
	}
	canonical := strings.Join(append(lines, "", field["SignedHeaders"], payload), "\n")

	scope := credential[1:]
	key := []byte("AWS4" + secretKey)
	toSign := strings.Join([]string{"AWS4-HMAC-SHA256", r.Header.Get("X-Amz-Date"), strings.Join(scope, "/"), digest(canonical)}, "\n")
	for _, part := range append(scope, toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	if fmt.Sprintf("%x", key) != field["Signature"] {
		return signature, fmt.Errorf("the signature is not that of\n%s", canonical)
	}
	return signature, nil
}

func canonicalQuery(query string) string {
	var pairs [][2]string
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		name, _ = url.PathUnescape(name) // what cannot be decoded fails the comparison
		value, _ = url.PathUnescape(value)
		pairs = append(pairs, [2]string{encode(name), encode(value)})
	}
	slices.SortFunc(pairs, func(a, b [2]string) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	joined := make([]string, len(pairs))
	for i, pair := range pairs {
		joined[i] = pair[0] + "=" + pair[1]
	}
	return strings.Join(joined, "&")
}

func encode(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
