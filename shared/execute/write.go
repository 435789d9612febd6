package execute

import (
	"bytes"
	"encoding/json/jsontext"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/journal"
	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/value"
)

const maxIDBytes, maxNamedIDs, maxTargetBytes = 200, 3, 400

// newWrite records a write that was sent.
func newWrite(c *checkedCall, result gate.Result) *journal.Write {
	p := c.prepared
	params, query := p.Target()
	write := &journal.Write{Seq: c.Seq, Call: c.Ordinal, Operation: p.OperationName(), Request: p.String(), Query: text.Truncate(query, maxTargetBytes)}
	for _, parameter := range params {
		write.Values = append(write.Values, text.Truncate(parameter.Value, maxTargetBytes))
	}
	response := result.Response
	if response == nil {
		return write
	}
	write.Status, write.Rejected = response.Status, result.Rejected
	write.Redirected = result.Err == nil && response.Status >= http.StatusMultipleChoices
	if write.Succeeded() && (p.Operation().Method == http.MethodPost || response.Status == http.StatusCreated || response.Status == http.StatusAccepted) {
		write.Created = extractCreatedIDs(response, write.Values)
	}
	return write
}

// extractCreatedIDs finds what identifies the record that a response created: in its body, or at the end of its Location.
// pathValues are the request's, which identify something else.
func extractCreatedIDs(response *gate.Response, pathValues []string) (ids journal.IDs) {
	if kind, body := response.Content(); kind == gate.JSONBody {
		ids = extractIDs(body, pathValues)
	}
	location, err := url.Parse(response.Header.Get("Location"))
	isCreation := response.Status == http.StatusCreated || response.Status == http.StatusSeeOther
	if ids.ID == nil && err == nil && isCreation && strings.Trim(location.Path, "/") != "" && len(path.Base(location.Path)) <= maxIDBytes {
		ids.ID = value.AppendQuoted(nil, path.Base(location.Path))
	}
	return ids
}

var (
	// namedID matches an id that is named after its resource, such as silenceID or task_uid.
	namedID = text.LazyRegexp(`[a-z](?:ID|Id|Uid|UID|Uuid|UUID|[_-](?:id|uid|uuid))$`)
	// secretName matches the names of ids that are credentials, such as secret_id and sessionId.
	secretName = text.LazyRegexp(`(?i)secret|token|session|password|credential|key|auth|lease`)
	// issueKey matches a key such as PROJ-123. Any other key may be a secret.
	issueKey = text.LazyRegexp(`^"[A-Z][A-Z0-9_]{0,19}-\d{1,9}"$`)
)

// extractIDs returns the identifiers of a JSON object, or of the record in its envelope: "data", or a sole member.
func extractIDs(object []byte, pathValues []string) (ids journal.IDs) {
	members, envelope := scanMembers(object)
	ids = selectIDs(members, pathValues)
	if ids.ID == nil && envelope != nil {
		members, _ = scanMembers(envelope)
		return selectIDs(members, pathValues)
	}
	return ids
}

type member struct {
	name  string
	value jsontext.Value
}

// scanMembers returns an object's short strings and numbers, and the member that may be an envelope.
func scanMembers(object []byte) (scalars []member, envelope []byte) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true))
	if start, err := decoder.ReadToken(); err != nil || start.Kind() != jsontext.KindBeginObject {
		return nil, nil
	}
	for isFirst := true; decoder.PeekKind() == jsontext.KindString; isFirst = false {
		token, _ := decoder.ReadToken() // an error shows in the next read
		name := token.String()
		raw, err := decoder.ReadValue()
		if err != nil {
			return nil, nil
		}
		end := int(decoder.InputOffset())
		switch kind, inObject := raw.Kind(), object[end-len(raw):end]; {
		case kind == jsontext.KindString || kind == jsontext.KindNumber:
			if len(raw) <= maxIDBytes {
				scalars = append(scalars, member{name, inObject})
			}
		case name == "data" || isFirst && decoder.PeekKind() == jsontext.KindEndObject:
			envelope = inObject
		}
	}
	return scalars, envelope
}

func selectIDs(members []member, pathValues []string) (ids journal.IDs) {
	find := func(names ...string) jsontext.Value {
		for _, name := range names {
			for _, m := range members {
				if strings.EqualFold(m.name, name) {
					return m.value.Clone()
				}
			}
		}
		return nil
	}
	ids.ID = find("id", "_id", "gid", "sid", "uuid", "uid")
	switch number, iid, key := find("number"), find("iid"), find("key"); {
	case number != nil:
		ids.Number = number
	case iid != nil:
		ids.IID = iid
	case issueKey().Match(key):
		ids.Key = key
	default:
		ids.Slug = find("slug")
	}
	if ids.ID == nil {
		ids.Named = selectNamedIDs(members, pathValues)
	}
	return ids
}

func selectNamedIDs(members []member, pathValues []string) map[string]jsontext.Value {
	named := map[string]jsontext.Value{}
	for _, m := range members {
		if len(named) < maxNamedIDs && len(m.name) <= maxIDBytes && namedID().MatchString(m.name) && !secretName().MatchString(m.name) &&
			!slices.Contains(pathValues, strings.Trim(string(m.value), `"`)) {
			named[m.name] = m.value.Clone()
		}
	}
	if len(named) == 0 {
		return nil
	}
	return named
}
