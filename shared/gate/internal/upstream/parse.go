package upstream

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/codemode-lambda/codemode/shared/config"
)

// secretDocument is the secret's JSON form, which docs/credentials.md describes.
type secretDocument struct {
	Headers      map[string]string `json:"headers"`
	Query        map[string]string `json:"query"`
	PlainHeaders map[string]string `json:"plain_headers"`
	PlainQuery   map[string]string `json:"plain_query"`
	OAuth        *oauthDocument    `json:"oauth"`
}

// reservedHeaders frame the message or say who calls, so the server alone sets them.
var reservedHeaders = []string{
	"Host", "Connection", "Content-Length", "Content-Type", "Content-Encoding", "Accept-Encoding", "Transfer-Encoding", "Te", "Trailer", "Upgrade",
	"X-Codemode-Workspace", "X-Codemode-Subject", "X-Codemode-Scopes", "X-Codemode-Run",
}

// parseSecret reads the whole value of a header, or without one a JSON object. Its errors quote no value.
func parseSecret(settings *config.API, text string) (*credential, error) {
	header, setting := settings.APISecretHeader, settings.Variable("API_SECRET_HEADER")
	text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	c, err := parseDocument(text)
	if header == "" {
		if errors.Is(err, errNotJSONObject) {
			err = fmt.Errorf("%w, unless %s names its header", err, setting)
		}
		if err != nil {
			return nil, fmt.Errorf("the API's secret is malformed: %w", err)
		}
		return c, nil
	}
	if err == nil {
		return nil, errors.New("the API's secret is a JSON object that names its own headers, so " + setting + " must be empty")
	}
	if err := checkHeaderName(header); err != nil {
		return nil, fmt.Errorf("%s %w; for several headers, leave it empty and make the secret a JSON object", setting, err)
	}
	if !isLine(text) {
		return nil, errors.New("the API's secret is malformed: it is not one line of text")
	}
	c = &credential{}
	return c, c.add(field{name: http.CanonicalHeaderKey(header), value: template{{text: text}}})
}

func parseDocument(text string) (*credential, error) {
	var doc secretDocument
	if err := decodeDocument(text, &doc); err != nil {
		return nil, err
	}
	c := &credential{}
	for _, member := range []struct {
		name   string
		values map[string]string
		kind   field
	}{
		{"headers", doc.Headers, field{}}, {"plain_headers", doc.PlainHeaders, field{plain: true}},
		{"query", doc.Query, field{inQuery: true}}, {"plain_query", doc.PlainQuery, field{inQuery: true, plain: true}},
	} {
		for _, name := range slices.Sorted(maps.Keys(member.values)) {
			f, err := parseField(member.kind, name, member.values[name])
			if err == nil {
				err = c.add(f)
			}
			if err != nil {
				return nil, fmt.Errorf("in %s, %w", member.name, err)
			}
		}
	}
	if doc.OAuth != nil {
		var err error
		if c.grant, err = parseGrant(doc.OAuth); err != nil {
			return nil, fmt.Errorf("in oauth, %w", err)
		}
		if c.sets("Authorization", false) {
			return nil, errors.New("oauth sets the Authorization header, so headers cannot")
		}
		c.names = append(c.names, "Authorization")
	}
	if len(c.names) == 0 {
		return nil, errors.New("it has no headers, query or oauth")
	}
	return c, nil
}

var errNotJSONObject = errors.New(`it must be a JSON object such as {"headers": {"Authorization": "Bearer …"}}`)

// decodeDocument puts the decoder's errors in words that quote nothing but a member's name.
func decodeDocument(text string, doc *secretDocument) error {
	if !strings.HasPrefix(text, "{") {
		return errNotJSONObject
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &struct{}{})); ok {
		return fmt.Errorf("it is not valid JSON, at byte %d", syntax.Offset)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(doc)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// Field continues with the user's own key, which may be a misplaced secret.
		member, _, _ := strings.Cut(mistyped.Field, ".")
		if mistyped.Type.Kind() == reflect.String {
			return fmt.Errorf("%s takes only strings", member)
		}
		return fmt.Errorf("%s must be an object", member)
	} else if err != nil {
		return fmt.Errorf("it has an %.60s; it takes headers, query, plain_headers, plain_query and oauth, "+
			"and oauth takes grant, token_url, client_id, client_secret, scope, audience and resource", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

func parseField(f field, name, value string) (_ field, err error) {
	if f.inQuery {
		f.name = name
		if !isLine(name) {
			return f, errors.New("a name is empty or has a control character")
		}
	} else if err := checkHeaderName(name); err != nil {
		return f, fmt.Errorf("a name %w", err)
	} else {
		f.name = http.CanonicalHeaderKey(name)
	}
	if value = strings.TrimSpace(value); !isLine(value) {
		return f, fmt.Errorf("%s is empty or not one line of text", f.name)
	}
	if f.value, err = parseTemplate(value); err != nil {
		return f, fmt.Errorf("%s %w", f.name, err)
	}
	switch {
	case f.plain && f.value.uses(ownSecret):
		return f, fmt.Errorf("%s has {secret}, which would not be redacted there", f.name)
	case !f.plain && !f.inQuery && f.name == "Accept":
		return f, errors.New("the Accept header is no secret, and belongs in plain_headers")
	}
	return f, nil
}

// checkHeaderName does not quote a malformed name, which may be a whole header with its secret.
func checkHeaderName(name string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return errors.New("is not one header's name, such as Authorization")
	}
	if name = http.CanonicalHeaderKey(name); slices.Contains(reservedHeaders, name) {
		return fmt.Errorf("is %s, which the server sets itself", name)
	}
	return nil
}

func isLine(text string) bool { return text != "" && !strings.ContainsFunc(text, unicode.IsControl) }
