package value

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	// ErrTooDeep is the error for nesting beyond MaxDepth.
	ErrTooDeep   = fmt.Errorf("nested more than %d levels deep", MaxDepth)
	errMalformed = errors.New("malformed value")
)

// Decode checks an encoding from a source that is not trusted, and gives the Value that views it.
// What it accepts is well-formed JSON but for Bytes: UTF-8, sound numbers, no key twice.
func Decode(enc string) (Value, error) {
	if enc == "" {
		return Value{}, nil
	}
	rest, err := check(enc, 0)
	if err != nil {
		return Value{}, err
	}
	if rest != "" {
		return Value{}, errMalformed
	}
	return Value{enc}, nil
}

// check verifies the first value of enc, and gives what follows it.
func check(enc string, depth int) (rest string, err error) {
	if enc == "" {
		return "", errMalformed
	}
	if !hasPayload(enc[0]) {
		return enc[1:], nil
	}
	if len(enc) < headerSize || payloadSize(enc) > len(enc)-headerSize {
		return "", errMalformed
	}
	v, rest := cut(enc)
	payload, sound := v.enc[headerSize:], false
	switch v.Kind() {
	case Bytes:
		sound = v.enc[0] != tagFile || startsWithStrings(payload, 2)
	case String:
		sound = utf8.ValidString(payload)
	case Number:
		sound = IsNumber(payload)
	case Array, Object:
		if depth == MaxDepth {
			return "", ErrTooDeep
		}
		return rest, checkContents(payload, v.Kind() == Object, depth+1)
	}
	if !sound {
		return "", errMalformed
	}
	return rest, nil
}

func startsWithStrings(enc string, count int) bool {
	for range count {
		if enc == "" || enc[0] != byte(String) {
			return false
		}
		var err error
		if enc, err = check(enc, 0); err != nil {
			return false
		}
	}
	return true
}

func checkContents(enc string, keyed bool, depth int) (err error) {
	keys := make([]string, 0, 16)
	for enc != "" {
		if keyed {
			rest, err := check(enc, depth)
			if err != nil || enc[0] != byte(String) {
				return errMalformed
			}
			keys, enc = append(keys, enc[headerSize:len(enc)-len(rest)]), rest
		}
		if enc, err = check(enc, depth); err != nil {
			return err
		}
	}
	slices.Sort(keys)
	if count := len(keys); len(slices.Compact(keys)) != count {
		return errors.New("an object has the same key twice")
	}
	return nil
}

// IsNumber reports whether text is exactly one JSON number.
func IsNumber(text string) bool {
	digits := func() bool {
		n := 0
		for n < len(text) && '0' <= text[n] && text[n] <= '9' {
			n++
		}
		text = text[n:]
		return n > 0
	}
	skip := func(oneOf string) bool {
		found := text != "" && strings.IndexByte(oneOf, text[0]) >= 0
		if found {
			text = text[1:]
		}
		return found
	}
	skip("-")
	if !skip("0") && !digits() || skip(".") && !digits() {
		return false
	}
	if skip("eE") {
		skip("+-")
		if !digits() {
			return false
		}
	}
	return text == ""
}
