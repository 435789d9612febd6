package paginator

// Kind is how a list advances from one page to the next.
type Kind uint8

// The kinds of rule. Under PageNumber and Offset a position is a number, so pages can be requested concurrently.
const (
	SinglePage Kind = iota
	Cursor
	Link
	LastID
	PageNumber
	Offset
)

// Rule is the paginator's view of a paging rule.
type Rule struct {
	Kind      Kind   `json:"kind,omitzero"`
	Parameter string `json:"parameter,omitzero"` // for error messages
	Position  int    `json:"position,omitzero"`  // the first response's page number or offset
	PageSize  int    `json:"pageSize,omitzero"`  // requested, or the contract's default; 0 if unknown
	MaxItems  int    `json:"maxItems,omitzero"`  // 0 for all
	// SkipsItems is set if the caller started after the first item, so that a total is no lower bound.
	SkipsItems bool `json:"skipsItems,omitzero"`
	// MayBeCapped is set if the total is a search engine's, which is capped with the results and so proves nothing.
	MayBeCapped bool `json:"mayBeCapped,omitzero"`
	// ProbeID, under LastID, is the position of a Probe request, or "" if there is none.
	ProbeID string `json:"probeID,omitzero"`
	// Encoded is the rest of the rule. It is returned in each Request.
	Encoded string `json:"encoded,omitzero"`
}

// Key identifies an item by hashes of its id and of its JSON. ID is 0 if the item has none.
type Key struct {
	ID      uint64 `json:"i,omitzero"`
	Content uint64 `json:"c"`
}

func (k Key) isSameItem(other Key) bool { return k == other || k.ID != 0 && k.ID == other.ID }

// Continuation is whether a response states that another page follows.
type Continuation uint8

// The values of Continuation.
const (
	Unstated Continuation = iota
	HasMore
	NoMore
)

// Page summarizes one response. Its numbers are 0 where the response does not state them.
type Page struct {
	Rule         *Rule        `json:"rule,omitzero"` // set on the first page
	Keys         []Key        `json:"keys,omitzero"`
	Total        int          `json:"total,omitzero"`
	LastPosition int          `json:"lastPosition,omitzero"` // the last page's number or offset
	Continuation Continuation `json:"continuation,omitzero"`
	Next         string       `json:"next,omitzero"` // the position of the next page
	// Problem says why no page can follow, though the list may have more items.
	Problem string `json:"problem,omitzero"`
}

// Purpose is why a page is requested.
type Purpose uint8

// The values of Purpose. Only Read returns items to the program.
const (
	Read    Purpose = iota
	Recheck         // repeats a Read, to detect that items have moved across the end of its page
	Probe           // requests the items before the first page, of which there must be none
)

// Request selects one page. The zero Request is the caller's own, from whose response the rule is detected.
type Request struct {
	Rule     string  `json:"rule,omitzero"`     // Rule.Encoded
	Position string  `json:"position,omitzero"` // a number, a link, or a cursor or id as JSON; "" for the first page
	Purpose  Purpose `json:"purpose,omitzero"`
	// LinkOnly omits the caller's query, for an API that encodes it in the link's cursor and refuses both together.
	LinkOnly bool `json:"linkOnly,omitzero"`
}

// Step is what the caller does after a response, in the order of its fields.
type Step struct {
	Reset      bool      // discard the items so far
	Start, End int       // append this range of the page's items
	Requests   []Request // send these
	// Await is the index, among all requests so far, of the one whose response comes next. It is Done if the list is complete.
	Await int
}

// Done is the last Step's Await.
const Done = -1
