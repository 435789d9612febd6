// Package plan describes the writes of a preview: what each changes, whether a later write is one of them, and how
// to reverse them. It does no I/O.
//
// A deferred write is answered with a placeholder response. Each of its strings and numbers is unique, so where one
// appears in a later write it is a reference to that field of the real response.
package plan

import (
	"encoding/json/jsontext"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/policy"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Plan is the writes of a preview, in order. Its JSON names are the stored format.
type Plan struct {
	Program string  `json:"program"`
	Writes  []Write `json:"writes"`
	// Stopped says why the program may make writes that the plan lacks. It is "" for a complete plan.
	Stopped string `json:"stopped,omitzero"`
	// NeedsApproval is set if a person must approve the plan.
	NeedsApproval bool `json:"needs_approval,omitzero"`
	// Rules are those that send any of its writes for approval.
	Rules []policy.Requirement `json:"rules,omitempty"`
	// Divisible says that accepting the plan accepts any part of it.
	Divisible bool  `json:"divisible,omitzero"`
	Cause     Cause `json:"cause,omitzero"`
	// Result and Logs are the previewed program's, with placeholders spelled as references.
	Result jsontext.Value `json:"result,omitzero"`
	Logs   []string       `json:"logs,omitempty"`
	// UnshownResult replaces Result in an incomplete plan, where it may rest on made-up values. Only a refresh reads it.
	UnshownResult jsontext.Value `json:"unshown_result,omitzero"`
	// Skipped are the writes that an undo does not reverse.
	Skipped []Skipped `json:"skipped,omitempty"`
}

// CauseKind is why a run makes a plan.
type CauseKind string

// The kinds of cause. The zero value is a preview that the caller requested.
const (
	ApprovalNeeded CauseKind = "approval_needed" // a write needs approval
	DataChanged    CauseKind = "data_changed"    // the previous plan no longer describes the data
	WriteFailed    CauseKind = "write_failed"    // a write of the previous plan failed
	UnplannedWrite CauseKind = "unplanned_write" // the program made a write that the previous plan lacks
)

// Cause is why a run makes a plan, and what became of the plan before it.
type Cause struct {
	Kind    CauseKind `json:"kind,omitzero"`
	Message string    `json:"message,omitzero"`
	// Previous is the id of the run's previous plan.
	Previous string `json:"previous,omitzero"`
	// Differences say how the data differs from the previous plan.
	Differences []string `json:"differences,omitempty"`
	// Failures are the planned writes of the run that have failed. A plan that shows any is divisible.
	Failures []Failure `json:"failures,omitempty"`
}

// Failure is a planned write that did not succeed.
type Failure struct {
	Request string `json:"request"`
	Status  int    `json:"status,omitzero"`
	Message string `json:"message,omitzero"`
}

// Request is a request as the gate encoded it, less the credentials.
type Request struct {
	API    string      `json:"api,omitzero"`
	Method string      `json:"method"`
	Path   string      `json:"path"`           // escaped
	Query  string      `json:"query,omitzero"` // escaped
	Header http.Header `json:"header,omitempty"`
	Body   []byte      `json:"body,omitempty"`
}

// String returns the API's name if it has one, the method, the path and the query.
func (r Request) String() string {
	return strings.TrimSuffix(strings.TrimPrefix(r.API+" "+r.Method+" "+r.Path+"?"+r.Query, " "), "?")
}

// Call is a call of the program that has passed the gate.
type Call struct {
	Request
	// Input is the body as the program gave it.
	Input         value.Value
	Hash          string // of the call's options
	Index         *contract.Index
	Operation     *contract.Operation
	OperationName string // with the API's name
	Matches       []policy.Match
}

// Response is a real or a placeholder response.
type Response struct {
	Status   int
	Location string
	Body     []byte // JSON, or else text
	IsText   bool
}

// parseBody returns the response's body, or Absent.
func (r *Response) parseBody() value.Value {
	if r == nil {
		return value.Value{}
	} else if r.IsText {
		return value.NewString(string(r.Body))
	}
	parsed, _ := value.ParseJSON(r.Body) // no reference to a malformed body matches
	return parsed
}

// Write is one planned write, with placeholders where it refers to earlier ones.
type Write struct {
	Operation string      `json:"operation"`
	Summary   string      `json:"summary,omitzero"`
	Request   Request     `json:"request"`
	Input     value.Value `json:"input,omitzero"` // the body as the program gave it
	Hash      string      `json:"hash"`
	// After counts the writes that had been answered when this one was made. They must succeed first.
	After      int         `json:"after,omitzero"`
	References []Reference `json:"references,omitempty"`
	// Conditional marks a write that the program makes only for some responses to earlier writes.
	Conditional bool `json:"conditional,omitzero"`
	// Rules are the names of the rules that send it for approval.
	Rules []string `json:"rules,omitempty"`
	// ByFilter marks a write that affects records which no snapshot shows.
	ByFilter bool `json:"by_filter,omitzero"`
	// Creates marks a write whose declared response is 201, where the contract can delete what it creates.
	Creates bool    `json:"creates,omitzero"`
	Target  *Target `json:"target,omitzero"`
	Effect  Effect  `json:"effect,omitzero"`
}

// Reference is a field of an earlier write's response.
type Reference struct {
	Placeholder string   `json:"placeholder"`
	Write       int      `json:"write"` // from 0
	Path        []string `json:"path"`  // of member names and array indexes
}

// String spells a reference for a reader, such as ‹1.id›.
func (r Reference) String() string {
	return "‹" + strings.Join(append([]string{strconv.Itoa(r.Write + 1)}, r.Path...), ".") + "›"
}

// Show returns a text of the write, escaped or not, with its references spelled out. Its own text cannot pass for one.
func (w *Write) Show(text string) string {
	return showReferences(strings.ReplaceAll(text, "‹", `\u2039`), w.References)
}

// ShowValue returns a value of the write with its references spelled out, and its bytes only counted.
func (w *Write) ShowValue(v value.Value) value.Value { return mapTexts(v, w.Show) }

func showReferences(text string, references []Reference) string {
	for _, r := range references {
		for _, spelling := range []string{r.Placeholder, url.QueryEscape(r.Placeholder), url.PathEscape(r.Placeholder)} {
			text = strings.ReplaceAll(text, spelling, r.String())
		}
	}
	return text
}

// HasOneOperation reports whether all writes go to the same operation.
func (p *Plan) HasOneOperation() bool {
	return !slices.ContainsFunc(p.Writes, func(w Write) bool { return w.Operation != p.Writes[0].Operation })
}

// CountIrreversible counts the writes that have no reverse.
func (p *Plan) CountIrreversible() (count int) {
	for i := range p.Writes {
		if p.Writes[i].Effect.Irreversible {
			count++
		}
	}
	return count
}
