package execute

import (
	"context"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/storage"
	"github.com/codemode-lambda/codemode/shared/text"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Answer is what execute says. Clients cut a long one from its end, so what matters most comes first.
type Answer struct {
	Error     *Failure             `json:"error,omitzero"`
	Plan      *PlanSummary         `json:"plan,omitzero"`
	Resume    string               `json:"resume,omitzero"`
	Approve   string               `json:"approve,omitzero"`
	Undo      string               `json:"undo,omitzero"`
	Requests  int                  `json:"requests,omitzero"`
	Failed    map[errcode.Code]int `json:"failed,omitempty"`
	Writes    []Write              `json:"writes,omitempty"`
	Truncated Truncated            `json:"truncated,omitzero"`
	Notes     []string             `json:"notes,omitempty"`
	Result    jsontext.Value       `json:"result,omitzero"`
	Logs      []string             `json:"logs,omitempty"`
	// Files leave beside the text. The result has their names.
	Files []sandbox.File `json:"-"`
}

// Failure is why a run failed or paused, and where in the program as it was sent.
type Failure struct {
	Code       errcode.Code `json:"code"`
	Message    string       `json:"message"`
	Line       int          `json:"line,omitzero"`
	Column     int          `json:"column,omitzero"`
	Source     string       `json:"source,omitzero"`
	RetryAfter int          `json:"retryAfter,omitzero"`
}

func newFailure(code errcode.Code, format string, args ...any) *Failure {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Truncated says what was cut for size.
type Truncated struct {
	Writes string `json:"writes,omitzero"`
	Result string `json:"result,omitzero"`
	Logs   string `json:"logs,omitzero"`
}

// encode writes compact JSON, and keeps a raw value's own text, lone surrogates included.
func encode[T any](v T) ([]byte, error) {
	return json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
}

// measureJSON is the length of a value's JSON.
func measureJSON[T any](v T) int {
	encoded, _ := encode(v) // whatever cannot be encoded fails when the whole is
	return len(encoded)
}

// JSON returns the answer's text.
func (a *Answer) JSON() ([]byte, error) { return encode(a) }

// resumeWith adds a token, and opens the message with the call to make next.
func (a *Answer) resumeWith(token string) *Answer {
	a.Resume = token
	if a.Error != nil {
		a.Error.Message = fmt.Sprintf("call execute({resume: '%s'}) to continue: %s", token, a.Error.Message)
	}
	return a
}

// maxAnswerBytes bounds the body of the response. Lambda's payloads stop at 6 MiB, and it may go into one as base64.
const maxAnswerBytes = 6<<20*3/4 - 64<<10

// fit cuts the result and the logs until the answer can be delivered. Only the largest settings need it.
func (a *Answer) fit() {
	byteBudget, estimate := maxAnswerBytes, len(a.Result)+len(a.Writes)*4<<10
	for _, file := range a.Files {
		byteBudget -= base64.StdEncoding.EncodedLen(len(file.Data)) + 4*len(file.Name+file.Type) + 200
	}
	for _, line := range a.Logs {
		estimate += len(line)
	}
	if 8*estimate < byteBudget && a.Plan == nil {
		return
	}
	for result := string(a.Result); measureEscaped(a) > byteBudget; {
		switch logs := measureJSON(a.Logs); {
		case len(result) > max(logs, 1000):
			result = text.Prefix(result, len(result)/2)
			a.Result = value.AppendQuoted(nil, result)
			a.Truncated.Result = "the answer was too large to deliver, so result is the start of its JSON, as a string; return less"
		case len(a.Logs) > 0:
			a.Logs, a.Truncated.Logs = a.Logs[:len(a.Logs)/2], "the answer was too large to deliver, so later lines were dropped"
		case len(a.Writes) > 0:
			a.Writes = a.Writes[:len(a.Writes)/2]
			a.markWritesTruncated()
		default:
			return
		}
	}
}

// measureEscaped is the most that an answer's text can take as a JSON string.
func measureEscaped(a *Answer) int {
	encoded, _ := a.JSON()
	size := len(encoded)
	for _, b := range encoded {
		switch b {
		case '"', '\\':
			size++
		case '<', '>', '&':
			size += len(`\u003c`) - 1
		case 0xe2: // starts U+2028, among others
			size += 3
		}
	}
	return size
}

// storedAnswer is an answer as the bucket holds it.
type storedAnswer struct {
	Answer *Answer      `json:"answer"`
	Files  []storedFile `json:"files,omitempty"`
}

type storedFile struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Data []byte `json:"data"`
}

func getAnswerObjectName(token string) string { return "answers/" + token }

func saveAnswer(ctx context.Context, bucket storage.Bucket, token string, answer *Answer) error {
	stored := &storedAnswer{Answer: answer}
	for _, file := range answer.Files {
		stored.Files = append(stored.Files, storedFile{file.Name, file.Type, []byte(file.Data)})
	}
	return storage.Save(ctx, bucket, getAnswerObjectName(token), stored)
}

func loadAnswer(ctx context.Context, bucket storage.Bucket, token string) (*Answer, error) {
	stored, err := storage.Load[storedAnswer](ctx, bucket, getAnswerObjectName(token))
	if err != nil {
		return nil, err
	}
	for _, file := range stored.Files {
		stored.Answer.Files = append(stored.Answer.Files, sandbox.File{Name: file.Name, Type: file.Type, Data: string(file.Data)})
	}
	return stored.Answer, nil
}
