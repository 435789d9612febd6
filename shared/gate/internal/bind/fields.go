package bind

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Fields yields the top-level fields that the API could read from the body, and those that a JSON Patch sets.
// A name may come more than once. Many servers parse a body whatever its Content-Type says, so text counts too.
func (c *Binding) Fields() iter.Seq2[string, value.Value] {
	return func(yield func(string, value.Value) bool) {
		b, more := &c.body, true
		add := func(name string, v value.Value) { more = more && yield(name, v) }
		whole := b.value
		switch {
		case b.form != nil:
			whole = b.form.received()
		case b.kind == opaqueBody && !c.isUpload():
			whole, _ = value.ParseJSON([]byte(b.value.Text()))
			c.textFields(func(name, text string) { add(name, value.NewString(strings.ToValidUTF8(text, "\uFFFD"))) })
		}
		for key, member := range whole.Members() {
			add(key, member)
		}
		for _, change := range whole.Items() {
			if change.Get("op").Kind() != value.String {
				break
			}
			if name, _, _ := strings.Cut(strings.TrimPrefix(change.Get("path").Text(), "/"), "/"); name != "" {
				add(name, change.Get("value"))
				continue
			}
			for key, member := range change.Get("value").Members() {
				add(key, member)
			}
		}
	}
}

// textFields reads a body as the laxest parsers do: as JSON with repeated names or with more after it, or else
// as a form, if the operation takes one.
func (c *Binding) textFields(add func(name, text string)) {
	// UTF-16 is ASCII with NULs, after a byte order mark that is not UTF-8.
	text := strings.ReplaceAll(c.body.value.Text(), "\x00", "")
	text = strings.TrimLeftFunc(text, func(r rune) bool { return r == '\uFEFF' || r == utf8.RuneError })
	decoder := json.NewDecoder(strings.NewReader(text))
	if opening, _ := decoder.Token(); opening == json.Delim('{') {
		jsonFields(decoder, add)
		return
	}
	acceptsForm := func(b contract.Body) bool { return covers(b.MediaType, "application/x-www-form-urlencoded") }
	if !acceptsForm(*c.body.declared) && !slices.ContainsFunc(c.op.Bodies, acceptsForm) {
		return
	}
	for pair := range strings.SplitSeq(text, "&") {
		if name, input, paired := strings.Cut(pair, "="); paired {
			add(unescape(name), unescape(input))
		}
	}
}

func jsonFields(decoder *json.Decoder, add func(name, text string)) {
	for decoder.More() {
		token, _ := decoder.Token()
		name, isName := token.(string)
		if !isName {
			return
		}
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		input := string(raw)
		_ = json.Unmarshal(raw, &input) // any value but a string stays as it is written
		add(name, input)
		if err != nil {
			return
		}
	}
}
