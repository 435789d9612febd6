package auth

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxNameBytes is OpenID Connect's limit for a subject.
const maxNameBytes = 255

// checkName admits a subject or a workspace that can travel in a header or a log line, and stay distinct from every other.
// Its error completes a sentence about the name, and does not repeat it.
func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("is empty")
	case len(name) > maxNameBytes:
		return errors.New("is longer than 255 bytes")
	case strings.ContainsRune(name, utf8.RuneError): // also what a JSON decoder makes of different broken texts
		return errors.New("is not valid UTF-8")
	case strings.ContainsFunc(name, isControl):
		return errors.New("has a control character")
	case strings.TrimSpace(name) != name: // HTTP would trim it into another name
		return errors.New("starts or ends with a space")
	}
	return nil
}

func isControl(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }

// checkScope also refuses what would read as two scopes in a list.
func checkScope(scope string) error {
	if err := checkName(scope); err != nil {
		return err
	}
	if strings.ContainsFunc(scope, IsScopeSeparator) {
		return errors.New("has a space or a comma")
	}
	return nil
}

// checkGroup also refuses a comma, which separates the groups in a list.
func checkGroup(group string) error {
	if strings.Contains(group, ",") {
		return errors.New("has a comma")
	}
	return checkName(group)
}

// IsScopeSeparator reports whether r parts the scopes in a list, and so cannot be in one.
func IsScopeSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }
