// Package contract is the compiled form of an OpenAPI contract: its operations, their schemas and
// the matching of paths to them. The index is read in place, so that start-up costs the same for any
// contract: an operation or schema is decoded when it is first used.
package contract

// Document is a whole contract in memory, as the compiler hands it to Encode.
type Document struct {
	Info       Info
	Operations []*Operation // the visible ones; Operations[i].ID is i
	Hidden     []Route      // routes that exist and that no call may reach
	Schemas    []*Schema    // Schemas[ref]; Schemas[Any] is the empty schema
	Search     string       // the search package's own tables
}

// Info describes the API as a whole.
type Info struct {
	Title       string
	Description string
	Version     string
	ServerURL   string // the first server, its variables filled; may be "" or relative
	BasePath    string // ServerURL's path: "" or "/v1"
	Isolation   Isolation
	// WorkspaceParameters are the names of the parameter that carries the workspace, under ByParameter.
	WorkspaceParameters []string
	// Credentials are the query parameters of the contract's apiKey schemes.
	Credentials []string
	Scopes      []string // every scope that a visible operation names, sorted
	Groups      []Group
	Aliases     []Alias // x-codemode-aliases
}

// Isolation is how the API keeps workspaces apart.
type Isolation uint8

// The kinds of isolation, from x-codemode-workspace.
const (
	SingleWorkspace Isolation = iota // none: the deployment has the one workspace "default"
	ByHeader
	ByParameter
)

// Group is a set of operations: a tag, or where there is none the first segment of their paths.
type Group struct {
	Name        string
	Description string
}

// Alias is a word of the API's own, and what it stands for.
type Alias struct{ Word, Meaning string }

// Route is a method in upper case and a path template, relative to the base path. Path is the
// contract's key less any "#fragment"; a "?name=value" in the key stays.
type Route struct{ Method, Path string }

func (r Route) String() string { return r.Method + " " + r.Path }

// Rule is what a caller needs for an operation, with the design's defaults already applied.
type Rule struct {
	// Scopes are alternatives: the caller needs all the scopes of any one. With none, no scope is needed.
	Scopes   [][]string
	Write    bool
	Approval bool // x-codemode-approval: a write that waits for a person
	// RuleNames are the rules of codemode.yaml that cover the operation, in that file's order.
	RuleNames []string
}

// OperationID numbers the visible operations from 0.
type OperationID uint32

// Operation is one thing that the API does.
type Operation struct {
	Route
	ID          OperationID
	Name        string // operationId
	Summary     string
	Description string
	Group       int // index into Info.Groups
	Deprecated  bool
	Rule        Rule
	Shared      bool // x-codemode-shared: open to every workspace
	Unvalidated bool // x-codemode-validate: false
	// Parameters holds the path item's and the operation's own, less those that are hidden or carry credentials.
	// Every name in the path template has one.
	Parameters       []Parameter
	HiddenParameters []string // the names of those marked x-internal, which no call may have
	Credentials      []string // the names of the parameters and form fields that carry credentials
	HidesFields      bool     // some schema of its inputs has Hidden fields
	// Guarded are the schemas whose Hidden fields no body may have, in any media type: those of its own
	// bodies, and for a patch those of the thing that it changes.
	Guarded      []Ref
	BodyRequired bool
	Bodies       []Body // one for each media type, the preferred one first; none when it takes no body
	Response     Response
	// HidesOutput says that a response may hold something x-internal, or that a write may overwrite it.
	// The three lists after it are empty otherwise.
	HidesOutput   bool
	HiddenHeaders []string       // of its responses
	Responses     []StatusSchema // for every status and media type that has a schema
	// RelatedRecords are the schemas with Hidden fields that GETs return at, beneath or above a write's path.
	RelatedRecords []Ref
	Paging         Paging
	// Target is x-codemode-target: the path template of the visible GET that reads what this write changes, or "".
	// Its parameters are path parameters of this operation, written as {name} or {name+}. It has no query.
	Target   string
	NoTarget bool // x-codemode-target: false
}

// Paging is x-codemode-paging. It is zero where the contract has none.
type Paging struct {
	Kind  PagingKind
	Items string // the dotted path of the array in the response; "" for a bare array
	// Parameter selects the page. It is a query parameter, or under InBody the dotted path of a body field.
	// It may be "" under PagedByURL.
	Parameter string
	InBody    bool
	// Next is where the way to go on is found. Under PagedByCursor it is a dotted path in the response or
	// "header.NAME", under PagedByURL a dotted path or "link", and under PagedByID a field of the last item.
	Next      string
	FirstPage int    // 0 or 1, under PagedByPage
	More      string // the dotted path of a boolean that says more follow, or ""
	Total     string // the dotted path or "header.NAME" of the number of items, or ""
}

// PagingKind is how a list goes on from one page to the next.
type PagingKind uint8

// The kinds of paging. NotPaged says that one response is the whole list.
const (
	PagingUndeclared PagingKind = iota
	NotPaged
	PagedByCursor
	PagedByURL
	PagedByID
	PagedByPage
	PagedByOffset
)

// Location is where a parameter goes.
type Location uint8

// The locations. InQueryString is OpenAPI 3.2's parameter that is the whole query string.
const (
	InPath Location = iota
	InQuery
	InHeader
	InCookie
	InQueryString
)

// Style is how a value is written as text.
type Style uint8

// OpenAPI's styles, and Swagger 2.0's tsv.
const (
	Form Style = iota
	Simple
	Label
	Matrix
	SpaceDelimited
	PipeDelimited
	TabDelimited
	DeepObject
)

// Parameter is one input outside the body. Style and Explode have OpenAPI's defaults applied.
type Parameter struct {
	Name          string
	In            Location
	Description   string
	Required      bool
	Deprecated    bool
	Style         Style
	Explode       bool
	AllowReserved bool
	MultiSegment  bool // a path parameter that may hold slashes, which are sent as they were written
	// Segments is the form that a path parameter's pattern or template demands, such as "shelves/*", or "".
	// In it "*" is one segment and "**" is one or more.
	Segments       string
	EncodedSlashes bool   // x-codemode-encoded-slashes: a path parameter that may hold %2F
	MediaType      string // set when the value is written as this media type, not in a Style
	Schema         Ref
}

// Body is a request body in one media type.
type Body struct {
	MediaType string // in lower case, as declared: it may have parameters or be a range such as "image/*"
	Schema    Ref
	Encodings []Encoding // for the fields of a form or multipart body that declare one
}

// Encoding says how one field of a form or multipart body is written.
type Encoding struct {
	Field       string
	ContentType string
	Styled      bool // Style and Explode were declared
	Style       Style
	Explode     bool
}

// StatusSchema is the schema of the responses with one status.
type StatusSchema struct {
	Status   int // such as 404, or 4 for 4XX, or 0 for default
	Schema   Ref
	Internal bool // the whole body is x-internal
}

// IsSuccess reports whether the status is 2XX or one of that range.
func (s StatusSchema) IsSuccess() bool { return s.Status == 2 || s.Status/100 == 2 }

// Response is the operation's main successful answer.
type Response struct {
	Status    int    // 0 when the contract declares none
	MediaType string // "" when it declares no body; JSON where there is a choice
	Schema    Ref
	Headers   []string // the names of the declared response headers
}
