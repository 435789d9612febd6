package approval

import (
	"context"
	"encoding/base64"
	"encoding/json/jsontext"
	"errors"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/plan"
	"github.com/codemode-lambda/codemode/shared/storage"
	"github.com/codemode-lambda/codemode/shared/text"
)

// A response has about maxPageBytes of writes, and of each body maxChunkBytes, so that Lambda can deliver it.
const maxPageBytes, maxChunkBytes, maxChangesBytes = 1 << 20, 512 << 10, 512 << 10

// View is a plan with a page of its writes. For a plan of release 0.2.0 it has only the record.
type View struct {
	Record
	// CannotApprove and CannotDeny say why the approver who asked cannot make that decision on a waiting plan.
	CannotApprove string `json:"cannot_approve,omitzero"`
	CannotDeny    string `json:"cannot_deny,omitzero"`
	Stopped       string `json:"stopped,omitzero"`
	Program       string `json:"program,omitzero"`
	// Cause, Differences and Failures say why the run's previous plan did not suffice.
	Cause       string         `json:"cause,omitzero"`
	Differences []string       `json:"differences,omitempty"`
	Failures    []plan.Failure `json:"failures,omitempty"`
	Skipped     []plan.Skipped `json:"skipped,omitempty"`
	// Result and Logs are the previewed program's.
	Result jsontext.Value `json:"result,omitzero"`
	Logs   []string       `json:"logs,omitempty"`
	// OutcomeMessage says why the plan stopped short.
	OutcomeMessage string  `json:"outcome_message,omitzero"`
	Writes         []Write `json:"writes,omitempty"`
	// Next is the index at which the following page of writes starts, or 0 if there is none.
	Next int `json:"next,omitzero"`
}

// Write is a planned write as the gate prepared it, with references spelled as ‹1.id›.
type Write struct {
	Number    int               `json:"number"`
	Operation string            `json:"operation"`
	API       string            `json:"api,omitzero"`
	Method    string            `json:"method"`
	Path      string            `json:"path"`
	Query     string            `json:"query,omitzero"`
	Headers   map[string]string `json:"headers,omitempty"`
	BodyChunk

	Name    string         `json:"name,omitzero"`
	Changes jsontext.Value `json:"changes,omitzero"`
	Before  jsontext.Value `json:"before,omitzero"`
	// ChangesTruncated says that Changes holds only the start of long values.
	ChangesTruncated bool `json:"changes_truncated,omitzero"`
	// Unknown says why the target or the changes cannot be shown.
	Unknown      string `json:"unknown,omitzero"`
	Conditional  bool   `json:"conditional,omitzero"`
	ByFilter     bool   `json:"by_filter,omitzero"`
	Irreversible bool   `json:"irreversible,omitzero"`

	// Rules are the names of the rules that send it for approval.
	Rules []string `json:"rules,omitempty"`

	Outcome plan.Outcome `json:"outcome,omitzero"`
	Status  int          `json:"status,omitzero"`
	Error   string       `json:"error,omitzero"`
}

// BodyChunk is a part of a write's body, as text or else as base64.
type BodyChunk struct {
	Body       string `json:"body,omitzero"`
	BodyBase64 string `json:"body_base64,omitzero"`
	// BodyBytes is the size of the whole body, and BodyNext the offset of the next chunk. Both are 0 after the last chunk.
	BodyBytes int `json:"body_bytes,omitzero"`
	BodyNext  int `json:"body_next,omitzero"`
}

// View returns a plan with its program, and a page of its writes from index from on.
func (s *Service) View(ctx context.Context, approver *access.Caller, id string, from int) (*View, error) {
	r, err := s.Get(ctx, approver, id)
	if err != nil {
		return nil, err
	}
	view := &View{Record: *r, CannotApprove: r.describeIneligibility(approver, Approved), CannotDeny: r.describeIneligibility(approver, Denied)}
	p, err := s.loadPlan(ctx, r)
	if errors.Is(err, ErrNotFound) {
		return view, nil
	} else if err != nil {
		return nil, err
	}
	outcome := &Outcome{}
	if r.Status == Approved {
		if outcome, err = s.Store.loadOutcome(ctx, id); err != nil {
			return nil, err
		}
	}
	view.Stopped, view.Skipped, view.OutcomeMessage = p.Stopped, p.Skipped, outcome.Message
	if p.Cause.Previous != "" {
		view.Cause, view.Differences, view.Failures = p.Cause.Message, p.Cause.Differences, p.Cause.Failures
	}
	if from == 0 {
		view.Program, view.Result, view.Logs = p.Program, p.Result, p.Logs
	}
	view.addWrites(p, outcome, from)
	return view, nil
}

func (s *Service) loadPlan(ctx context.Context, r *Record) (*plan.Plan, error) {
	if r.Format < storage.Format {
		return nil, ErrNotFound
	}
	p, err := storage.Load[plan.Plan](ctx, s.Store.Bucket, PlanObjectName(r.ID))
	if errors.Is(err, storage.ErrNotFound) { // the bucket may delete it before the table deletes its record
		return nil, ErrNotFound
	}
	return p, err
}

func (v *View) addWrites(p *plan.Plan, outcome *Outcome, from int) {
	attempts := map[int]plan.Attempt{}
	for _, attempt := range outcome.Attempts {
		attempts[attempt.Index] = attempt
	}
	unreported := plan.NotSent
	if v.isInterrupted {
		unreported, v.OutcomeMessage = plan.Unknown, "the server stopped while it applied the plan"
	}
	for i, size := from, 0; i < len(p.Writes); i++ {
		write := newWrite(i+1, &p.Writes[i], maxChunkBytes)
		write.Outcome = unreported
		if attempt, isReported := attempts[i]; isReported {
			write.Outcome, write.Status, write.Error = attempt.Outcome, attempt.Status, attempt.Message
		}
		const overhead = 300
		size += overhead + len(write.Path) + len(write.Query) + len(write.Body) + len(write.BodyBase64) + len(write.Changes) + len(write.Before)
		if size > maxPageBytes && i > from {
			v.Next = i
			return
		}
		v.Writes = append(v.Writes, write)
	}
}

func newWrite(number int, w *plan.Write, maxBodyBytes int) Write {
	request, effect := w.Request, w.Effect
	write := Write{
		Number: number, Operation: w.Operation, API: request.API, Method: request.Method, Path: w.Show(request.Path), Query: w.Show(request.Query),
		Headers: map[string]string{}, BodyChunk: newBodyChunk(w, 0, maxBodyBytes), Rules: w.Rules,
		Name: effect.Name, Changes: w.FormatChanges(math.MaxInt), Unknown: effect.Unknown,
		Conditional: w.Conditional, ByFilter: w.ByFilter, Irreversible: effect.Irreversible,
	}
	if len(write.Changes) > maxChangesBytes {
		write.Changes, write.ChangesTruncated = w.FormatChanges(maxChangesBytes), true
	}
	for name, values := range request.Header {
		write.Headers[name] = w.Show(strings.Join(values, ", "))
	}
	if effect.HasBefore() {
		write.Before = effect.Before.AppendJSON(nil)
	}
	return write
}

// Body returns the chunk at an offset of the body of the write with a number.
func (s *Service) Body(ctx context.Context, approver *access.Caller, id string, number, offset int) (*BodyChunk, error) {
	r, err := s.find(ctx, approver, id)
	if err != nil {
		return nil, err
	}
	p, err := s.loadPlan(ctx, r)
	if err != nil {
		return nil, err
	}
	if number < 1 || number > len(p.Writes) {
		return nil, ErrNotFound
	}
	return new(newBodyChunk(&p.Writes[number-1], offset, maxChunkBytes)), nil
}

func newBodyChunk(w *plan.Write, offset, maxBytes int) (chunk BodyChunk) {
	body := string(w.Request.Body)
	var size int
	// The fields of a multipart body must stay readable beside a binary file.
	if utf8.ValidString(body) || strings.HasPrefix(w.Request.Header.Get("Content-Type"), "multipart/") {
		body = w.Show(strings.ToValidUTF8(body, "?"))
		chunk.Body = strings.ToValidUTF8(text.Prefix(body[min(offset, len(body)):], maxBytes), "?")
		size = len(chunk.Body)
	} else {
		const base64Group = 3 // so that the chunks can be concatenated
		rest := body[min(offset, len(body)):]
		size = min(len(rest), maxBytes/base64Group*base64Group)
		chunk.BodyBase64 = base64.StdEncoding.EncodeToString([]byte(rest[:size]))
	}
	if offset+size < len(body) {
		chunk.BodyBytes, chunk.BodyNext = len(body), offset+size
	}
	return chunk
}
