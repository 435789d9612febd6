package bind

import (
	"net/url"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// verbatimPair is a pair of the query that is sent as it was given, since the API wrote it or the contract
// does not say how to. The guards still apply to it.
type verbatimPair struct {
	name, text string
	encoded    string
}

// preserveAPIQuery keeps a query that the API itself wrote, less its credentials: the server adds its own.
func (c *Binding) preserveAPIQuery(encoded string) {
	if len(encoded) > maxQueryBytes {
		c.refuseQuery("query", errTooLarge)
		return
	}
	for pair := range strings.SplitSeq(encoded, "&") {
		if pair == "" {
			continue
		}
		retained := newVerbatimPair(pair)
		if !c.isSupplied(retained.name) && (c.declaresQuery(retained.name) || !c.isCredential(retained.name)) {
			c.verbatimPairs = append(c.verbatimPairs, retained)
		}
	}
}

// newVerbatimPair escapes what a signer and a server could read differently, and changes nothing else.
func newVerbatimPair(pair string) verbatimPair {
	name, text, paired := strings.Cut(pair, "=")
	name, text = escapeStrictly(name), escapeStrictly(text)
	pair = name
	if paired {
		pair += "=" + text
	}
	return verbatimPair{unescape(name), unescape(text), pair}
}

func escapeStrictly(raw string) string {
	var escaped []byte
	for i := 0; i < len(raw); i++ {
		decoded, retained := raw[i:i+1], harmlessReserved
		if raw[i] == '+' {
			decoded = " "
		} else if one, err := url.QueryUnescape(raw[i:min(i+3, len(raw))]); raw[i] == '%' && err == nil {
			decoded, retained, i = one, "", i+2
		}
		escaped = appendEscaped(escaped, decoded, retained)
	}
	return string(escaped)
}

// preserveUndeclared keeps an entry of an operation that is not validated.
func (c *Binding) preserveUndeclared(e entry) {
	where := validate.Path("query", e.name)
	switch {
	case e.text && !strings.Contains(e.pair, "=") && c.op.Rule.Write && strings.HasSuffix(c.op.Path, "}"):
		c.report.Add(where, `has no value, so the "?" may belong to the path's last value: write that as %3F, or end the parameter with "="`)
	case e.text:
		c.verbatimPairs = append(c.verbatimPairs, newVerbatimPair(e.pair))
	case e.value.Kind() == value.Object || hasContainer(e.value):
		c.report.Add(where, "is not in the contract, which would say how to write an object: give each member under its own name, such as "+
			validate.Quote(e.name+"[key]")+", or pass JSON.stringify of it")
	default:
		c.binder.validator.Screen(&c.report, where, e.value, validate.Notation{IsPlaceholder: c.in.IsPlaceholder})
		w := pairWriter{limit: maxQueryBytes}
		err := checkItems(e.value)
		if err == nil {
			err = w.write(field{name: e.name, shape: c.shape(contract.Any), explode: true}, e.value)
		}
		if err != nil {
			c.refuseQuery(where, err)
			return
		}
		for pair := range strings.SplitSeq(string(w.text), "&") {
			c.verbatimPairs = append(c.verbatimPairs, newVerbatimPair(pair))
		}
	}
}

// isVerbatim reports whether a parameter is among the kept pairs.
func (c *Binding) isVerbatim(parameter int) bool {
	return slices.ContainsFunc(c.verbatimPairs, func(pair verbatimPair) bool {
		i, _ := c.queryParameter(pair.name)
		return i == parameter || c.op.Parameters[parameter].In == contract.InQueryString
	})
}

// merge adds the pairs of the query option to those that were kept from the path. It drops one that is in both.
func (c *Binding) merge(fromPath int, written string) string {
	inPath, pairs := map[string][]string{}, make([]string, 0, len(c.verbatimPairs))
	for _, pair := range c.verbatimPairs[:fromPath] {
		inPath[pair.name], pairs = append(inPath[pair.name], pair.text), append(pairs, pair.encoded)
	}
	var others []verbatimPair
	for pair := range strings.SplitSeq(written, "&") {
		if pair != "" {
			others = append(others, newVerbatimPair(pair))
		}
	}
	for _, pair := range append(others, c.verbatimPairs[fromPath:]...) {
		if texts := inPath[pair.name]; texts == nil {
			pairs = append(pairs, pair.encoded)
		} else if !slices.Contains(texts, pair.text) {
			c.report.Add(validate.Path("query", pair.name), conflictMessage)
			c.undeclaredEntries = append(c.undeclaredEntries, entry{name: pair.name, value: value.NewString(strings.ToValidUTF8(pair.text, ""))})
		}
	}
	query := strings.Join(pairs, "&")
	if len(query) > maxQueryBytes {
		c.refuseQuery("query", errTooLarge)
	}
	return query
}

// unescape decodes a name or value of a query, and leaves one with a bad escape as it is.
func unescape(text string) string {
	if decoded, err := url.QueryUnescape(text); err == nil {
		return decoded
	}
	return text
}
