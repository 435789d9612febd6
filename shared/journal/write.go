package journal

import "encoding/json/jsontext"

// Write is a write that was sent. It holds no body, so it may be kept in the table too.
// Release 0.2.0 stored the same JSON, without call and rejected.
type Write struct {
	Seq       int      `json:"seq"`
	Call      int      `json:"call,omitzero"` // the ordinal of its request() in the program
	Operation string   `json:"operation"`     // the method and the path's template
	Request   string   `json:"request"`       // the method and the path
	Values    []string `json:"values,omitempty"`
	Query     string   `json:"query,omitzero"`
	Status    int      `json:"status,omitzero"`   // 0 when it is unknown
	Rejected  bool     `json:"rejected,omitzero"` // the status is a success, and the body reports an error
	// Redirected marks a 3xx status that is the operation's declared success.
	Redirected bool `json:"redirected,omitzero"`
	Created    IDs  `json:"made,omitzero"`
}

// Succeeded reports whether the API is known to have accepted the write.
func (w Write) Succeeded() bool {
	return w.Status >= 200 && w.Status < 300 && !w.Rejected || w.Redirected
}

// MayHaveApplied reports whether the write may have changed something.
func (w Write) MayHaveApplied() bool { return !w.Rejected && (w.Status < 400 || w.Status >= 500) }

// IDs identify what a write created: strings or numbers, as the API gave them.
type IDs struct {
	ID     jsontext.Value `json:"id,omitzero"`
	Number jsontext.Value `json:"number,omitzero"`
	IID    jsontext.Value `json:"iid,omitzero"`
	Key    jsontext.Value `json:"key,omitzero"`
	Slug   jsontext.Value `json:"slug,omitzero"`
	// Named holds the ids that are named after their resource, such as taskUid, if there is no ID.
	Named map[string]jsontext.Value `json:"ids,omitempty"`
}
