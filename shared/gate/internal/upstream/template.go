package upstream

import (
	"errors"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/text"
)

// template is a value of the secret, in which some parts are the caller's.
type template []part

type part struct {
	source source
	text   string // the text itself, or a claim's name
}

type source uint8

const (
	literal source = iota
	workspace
	subject
	claim
	ownSecret
)

// variablePattern also matches a misspelt variable, so that {user} or ${subject} is refused and not sent as it is.
// Other braces, as in JSON or around a GUID, are text.
var variablePattern = text.LazyRegexp(`[${]?\{(?:(?i:claims?)\.[^{}]*|[A-Za-z_. -]+)\}`)

func parseTemplate(text string) (t template, err error) {
	for text != "" {
		bounds := variablePattern().FindStringIndex(text)
		if bounds == nil {
			return append(t, part{text: text}), nil
		}
		if bounds[0] > 0 {
			t = append(t, part{text: text[:bounds[0]]})
		}
		found := text[bounds[0]:bounds[1]]
		if source, known := map[string]source{"{subject}": subject, "{workspace}": workspace, "{secret}": ownSecret}[found]; known {
			t = append(t, part{source: source})
		} else if name, isClaim := strings.CutPrefix(found, "{claim."); isClaim && name != "}" {
			t = append(t, part{claim, strings.TrimSuffix(name, "}")})
		} else {
			return nil, errors.New("has a variable other than {subject}, {workspace}, {claim.NAME} and {secret}")
		}
		text = text[bounds[1]:]
	}
	return t, nil
}

func (t template) uses(sources ...source) bool {
	return slices.ContainsFunc(t, func(p part) bool { return slices.Contains(sources, p.source) })
}

// namesCaller reports whether the value has a part that is the caller's and no secret.
func (t template) namesCaller() bool { return t.uses(workspace, subject, claim) }

// admit refuses a caller who lacks a part.
func (t template) admit(caller *access.Caller) error {
	for _, p := range t {
		switch {
		case p.fill(caller) != "":
		case p.source == ownSecret:
			return &Refusal{Reason: "the API is called with each key's own secret, and this credential has none; its owner can make a key with `codemode keys create --api-secret-file FILE`"}
		case caller.Token.Reveal() == "":
			return &Refusal{Reason: "the API is told the " + p.text + " claim of an access token, and this credential is an API key; sign in with OAuth"}
		default:
			return &Refusal{Reason: "the API is told the " + p.text + " claim, which this access token lacks, or has unverified, or has as something other than one name"}
		}
	}
	return nil
}

// fill returns the value for a caller who has been admitted.
func (t template) fill(caller *access.Caller) (text string) {
	for _, p := range t {
		text += p.fill(caller)
	}
	return text
}

func (p part) fill(caller *access.Caller) string {
	switch p.source {
	case workspace:
		return caller.Workspace
	case subject:
		return caller.Subject
	case claim:
		return caller.Claims[p.text]
	case ownSecret:
		return caller.APISecret.Reveal()
	default:
		return p.text
	}
}
