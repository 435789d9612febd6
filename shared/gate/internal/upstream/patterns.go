package upstream

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/text"
)

// This file decides which parts of a credential are secret. An API may echo any of them alone, but one that
// is also ordinary data, such as a scheme or a user's name, must be left as it is.

const (
	// Text shorter than this is redacted only after its scheme or its parameter's name.
	minSecretBytes = 8
	// A run of letters and digits this long is no word.
	minFragmentBytes = 16
)

var (
	scheme = text.LazyRegexp(`^[A-Za-z][A-Za-z0-9-]* +`)
	// soleParameter matches the name in `token=abc`, and not base64's padding.
	soleParameter = text.LazyRegexp(`^([A-Za-z][\w.-]*="?)([^=\s,;"][^\s,;"]*)"?$`)
	jwt           = text.LazyRegexp(`^eyJ[\w-]+\.[\w-]+\.([\w-]+)$`)
	word          = text.LazyRegexp(`@?[^\s,;:="'@&{}]+`)
)

// secretsIn returns the secret parts of a header's value, the longer before those within them.
func secretsIn(value string) redactor {
	prefix := scheme().FindString(value)
	found := secretsAfter(prefix, value[len(prefix):])
	if prefix != "" && looksRandom(strings.TrimSpace(prefix)) { // the first of two tokens, and no scheme
		found = append(found, &secretPattern{text: strings.TrimSpace(prefix)})
	}
	if strings.EqualFold(strings.TrimSpace(prefix), "Basic") {
		found = append(found, splitBasicCredential(value[len(prefix):])...)
	}
	return found
}

// secretsAfter returns the secret parts of a text that is sent after a prefix.
func secretsAfter(prefix, text string) (found redactor) {
	if len(text) >= minSecretBytes {
		found = redactor{{text: text}}
	} else if text != "" && len(prefix+text) >= minSecretBytes {
		return redactor{{prefix: prefix, text: text}}
	}
	if parameter := soleParameter().FindStringSubmatch(text); parameter != nil {
		return append(found, secretsAfter(parameter[1], parameter[2])...)
	}
	return append(found, slices.DeleteFunc(tokensAmong(text), func(n *secretPattern) bool { return n.text == text })...)
}

// tokensAmong returns the words of a text that look like tokens, and the longest piece of each, since a token such as
// sk_live_… may be echoed without its label.
func tokensAmong(text string) (found redactor) {
	for _, w := range word().FindAllString(text, -1) {
		if !looksRandom(w) || w[0] == '@' {
			continue
		}
		found = append(found, &secretPattern{text: w})
		if parts := jwt().FindStringSubmatch(w); parts != nil { // its other parts are in other tokens too
			found = append(found, secretsAfter("", parts[1])...)
			continue
		}
		if piece := findLongestRun(w); len(piece) >= minFragmentBytes && piece != w {
			found = append(found, &secretPattern{text: piece})
		}
	}
	return found
}

func looksRandom(w string) bool {
	mixed := strings.ContainsAny(w, "0123456789") && strings.ToLower(w) != strings.ToUpper(w)
	return len(w) >= minSecretBytes && mixed || len(findLongestRun(w)) >= minFragmentBytes
}

// splitBasicCredential returns the secrets within HTTP Basic's base64. The user is one only where the password is a filler:
// otherwise it is a name or an account's id, which the API's data is full of.
func splitBasicCredential(encoded string) redactor {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil || !utf8.Valid(decoded) {
		return nil
	}
	user, password, _ := strings.Cut(string(decoded), ":")
	if slices.Contains([]string{"", "x", "x-oauth-basic", "api_token"}, strings.ToLower(password)) {
		return secretsAfter("", user)
	}
	found := secretsAfter(user+":", password)
	if len(password) < minSecretBytes && len(findLongestRun(user)) >= minFragmentBytes {
		found = append(found, secretsAfter("", user)...)
	}
	return found
}

// basicSecret is a client's credential as HTTP Basic carries it (RFC 6749, section 2.3.1).
func basicSecret(id, secret string) *secretPattern {
	return &secretPattern{text: base64.RawStdEncoding.EncodeToString([]byte(url.QueryEscape(id) + ":" + url.QueryEscape(secret)))}
}
