package example

import (
	"encoding/json"
	"net/http"
	"slices"
	"unicode/utf8"
)

// codemode has checked each call against the contract already. The API checks again, as it would for any client.

const (
	maxBodyBytes  = 16 << 10
	maxTextLength = 100
)

var languages = []string{"de", "en", "es", "fr", "ja", "pt"}

func decodeBody[T any](r *http.Request) (body T, err error) {
	decoder := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxBodyBytes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return body, invalid("the body is not the JSON that this operation takes: %v", err)
	}
	return body, nil
}

func checkText(field, text string) error {
	if text == "" || utf8.RuneCountInString(text) > maxTextLength {
		return invalid("%s must have 1 to %d characters", field, maxTextLength)
	}
	return nil
}

func checkOneOf(field, value string, allowed []string) error {
	if !slices.Contains(allowed, value) {
		return invalid("%s must be one of %q", field, allowed)
	}
	return nil
}

// A languagePair is what a batch has in common with the glossary that it follows.
type languagePair struct {
	Source string `json:"source_language"`
	Target string `json:"target_language"`
}

func (p languagePair) check() error {
	if !slices.Contains(languages, p.Source) || !slices.Contains(languages, p.Target) || p.Source == p.Target {
		return invalid("source_language and target_language must be two different ones of %q", languages)
	}
	return nil
}
