package execute

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/text"
)

// reply is what request() resolves to, or rejects with.
func (o options) reply(prepared *gate.Prepared, result gate.Result) sandbox.Reply {
	reply := sandbox.Reply{Status: result.Status(), Full: o.full}
	failure, response := result.Err, result.Response
	switch {
	case response == nil:
	case failure == nil:
		failure = o.succeed(&reply, prepared, response)
	case failure.Code != errcode.APIError:
		o.setPartialBody(&reply, prepared, response)
	case o.page != nil && o.page.IsEmptyPage(response.Status):
		failure = o.setPage(&reply, response)
	default:
		_ = setBody(&reply, response, contract.AsLabelled)
		if reply.Kind == sandbox.JSONBody {
			_ = checkJSON(&reply) // a malformed body stays text, beside the API's own error
		}
	}
	if failure != nil {
		reply.Code, reply.Message, reply.RetryAfter = failure.Code, failure.Message, failure.RetryAfter
	}
	if reply.Kind == sandbox.BytesBody {
		reply.MediaType = cmp.Or(contract.NormalizeMediaType(response.Header.Get("Content-Type")), "application/octet-stream")
		reply.FileName = cmp.Or(response.FileName(), lastSegment(o.Path))
	}
	if response != nil && (o.full || failure != nil || reply.IfMalformed != "") {
		for _, name := range slices.Sorted(maps.Keys(response.Header)) {
			reply.Headers = append(reply.Headers, sandbox.Header{Name: strings.ToLower(name), Value: strings.Join(response.Header[name], ", ")})
		}
	}
	return reply
}

func lastSegment(escaped string) string {
	if decoded, err := url.PathUnescape(escaped); err == nil {
		return path.Base(decoded)
	}
	return path.Base(escaped)
}

// maxCheckedBytes is the longest JSON that is checked before the program gets it. Reading a longer one takes the
// worker as long as a check would, and tells the same.
const maxCheckedBytes = 32 << 10

// succeed decodes a response that the gate took for a success.
func (o options) succeed(reply *sandbox.Reply, prepared *gate.Prepared, response *gate.Response) *gate.Error {
	op := prepared.Operation()
	if o.Method != http.MethodHead && response.Status != http.StatusNoContent && response.Status != http.StatusNotModified {
		err := setBody(reply, response, o.decoding(op, response))
		switch {
		case err != nil || reply.Kind != sandbox.JSONBody:
		case len(reply.Body) > maxCheckedBytes && !prepared.IsWrite():
			reply.IfMalformed = invalidResponse(prepared, response, reply, nil).Message
		default:
			err = checkJSON(reply)
		}
		if err != nil {
			return invalidResponse(prepared, response, reply, err)
		}
	}
	reply.Links, reply.LinksAPI = o.api.FindLinks(op, o.Path, response.Header, nil), prepared.API().Name
	if reply.Kind == sandbox.JSONBody {
		reply.LinksDue = op.Method + " " + o.Path
	}
	if o.page != nil {
		return o.setPage(reply, response)
	}
	return nil
}

// decoding returns what the program asked for, or else what the signature promised where that decides.
func (o options) decoding(op *contract.Operation, response *gate.Response) contract.Decoding {
	if o.page != nil {
		return contract.AsJSON
	} else if o.as != contract.AsLabelled {
		return o.as
	}
	promised := o.api.Index.Decoding(op)
	switch {
	// The promise is for one status. Another, such as a 202 for a file that is not ready, has a body of its own kind.
	case response.Status != op.Response.Status && response.Status != http.StatusPartialContent && response.Status != http.StatusOK:
		return contract.AsLabelled
	case promised == contract.AsBytes, promised == contract.AsText && len(response.Body) == 0:
		return promised
	case response.Decoding() == contract.AsLabelled:
		if _, isText := response.Text(); isText {
			return promised
		}
	}
	return contract.AsLabelled
}

var errNotText = errors.New("it is not valid text in its charset")

// setBody decodes a body, but for checking its JSON. If it is not the text that it was to be, the reply gets it as bytes.
func setBody(reply *sandbox.Reply, response *gate.Response, as contract.Decoding) error {
	if as == contract.AsLabelled && response.Decoding() == contract.AsJSON {
		as = contract.AsJSON
	}
	switch {
	case as == contract.AsBytes:
		reply.Kind, reply.Body = sandbox.BytesBody, response.Body
		return nil
	case len(response.Body) == 0 && as != contract.AsText:
		return nil
	case as == contract.AsLabelled:
		kind, body := response.Content()
		reply.Kind, reply.Body = bodyKinds[kind], body
		return nil
	}
	body, ok := response.Text()
	if !ok {
		reply.Kind, reply.Body = sandbox.BytesBody, response.Body
		return errNotText
	}
	reply.Kind, reply.Body = sandbox.JSONBody, body
	if as == contract.AsText {
		reply.Kind = sandbox.TextBody
	}
	return nil
}

// lenientJSON accepts what JSON.parse does: a name twice, and half of a surrogate pair.
var lenientJSON = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// checkJSON validates a reply's JSON. If that is malformed, the reply gets it as text.
func checkJSON(reply *sandbox.Reply) error {
	if jsontext.Value(reply.Body).IsValid(lenientJSON) {
		return nil
	}
	reply.Kind = sandbox.TextBody
	return json.Unmarshal(reply.Body, new(jsontext.Value), lenientJSON)
}

var bodyKinds = [...]sandbox.BodyKind{
	gate.EmptyBody: sandbox.NoBody, gate.JSONBody: sandbox.JSONBody, gate.TextBody: sandbox.TextBody, gate.BinaryBody: sandbox.BytesBody,
}

// setPartialBody gives a read that timed out what had arrived. That is never parsed, since it may end anywhere.
func (o options) setPartialBody(reply *sandbox.Reply, prepared *gate.Prepared, response *gate.Response) {
	if len(response.Body) == 0 && o.Timeout == 0 {
		return
	}
	reply.Kind, reply.Body = sandbox.BytesBody, response.Body
	if cmp.Or(o.decoding(prepared.Operation(), response), response.Decoding()) == contract.AsBytes {
		return
	}
	// The last character may have arrived in part.
	for cut := range min(utf8.UTFMax, len(response.Body)+1) {
		shorter := gate.Response{Header: response.Header, Body: response.Body[:len(response.Body)-cut]}
		if body, ok := shorter.Text(); ok && !utf8.FullRune(response.Body[len(shorter.Body):]) {
			reply.Kind, reply.Body = sandbox.TextBody, body
			return
		}
	}
}

func invalidResponse(prepared *gate.Prepared, response *gate.Response, reply *sandbox.Reply, cause error) *gate.Error {
	problem, advice := `a body that is not valid text in its charset`, `as: "bytes"`
	if reply.Kind != sandbox.BytesBody {
		problem, advice = "a body that is not valid JSON", `as: "text"`
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](cause); ok {
			problem += fmt.Sprintf(" (at byte %d of %d)", syntax.ByteOffset, len(reply.Body))
		}
		problem += fmt.Sprintf(": %q", text.Truncate(string(reply.Body[:min(len(reply.Body), 200)]), 120))
	}
	if prepared.IsWrite() {
		return gate.Errorf(errcode.InvalidResponse, "%s was accepted (%d), so do not send it again; but it was answered with %s. The error's body has it",
			prepared, response.Status, problem)
	}
	return gate.Errorf(errcode.InvalidResponse, "%s answered %d with %s. The error's body has it; to take it as it is, request it with %s",
		prepared, response.Status, problem, advice)
}
