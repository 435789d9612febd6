package wire

import (
	"math"

	"github.com/codemode-lambda/codemode/shared/errcode"
)

// BodyKind says what a program makes of a reply's body.
type BodyKind uint8

// The kinds of body. Journals store their values.
const (
	NoBody    BodyKind = iota // null
	JSONBody                  // parsed
	TextBody                  // a string, from UTF-8
	BytesBody                 // a Uint8Array
)

// Header is one header of a reply.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Reply settles a Call. With a Code, it rejects it. Journals store it, with these JSON names.
type Reply struct {
	Seq        int          `json:"seq,omitzero"`
	Status     int          `json:"status,omitzero"`
	RetryAfter int          `json:"retry_after,omitzero"` // seconds, or 0
	Code       errcode.Code `json:"code,omitzero"`
	Message    string       `json:"message,omitzero"`
	Headers    []Header     `json:"headers,omitempty"`
	// Full resolves the call to {status, headers, body} instead of the body.
	Full bool     `json:"full,omitzero"`
	Kind BodyKind `json:"body_kind,omitzero"`
	// MediaType and FileName are those of a BytesBody, for a result that returns it as it came.
	MediaType string `json:"media_type,omitzero"`
	FileName  string `json:"file_name,omitzero"`
	// IsPlaceholder marks a body that a preview made up.
	IsPlaceholder bool `json:"-"`
	// IfMalformed is set for a JSONBody that has not been checked. It is the message with which to reject the call if that is not JSON.
	IfMalformed string `json:"if_malformed,omitzero"`
	// Links are the URLs that the response gave for other pages, as a path and a query. The worker is not sent them.
	Links []string `json:"links,omitempty"`
	// LinksDue is the method and path of a request whose body has yet to be searched for them.
	LinksDue string `json:"links_due,omitzero"`
	// LinksAPI is the name of the API that gave them. They are links of no other.
	LinksAPI string `json:"links_api,omitzero"`
	// Page is set for a call with PageStateOption. It is JSON that tells all.js where the items are, and which calls follow.
	Page string `json:"page,omitzero"`
	Body []byte `json:"body,omitempty"`
}

// PageStateOption marks a call as one page of request.all. Its value is "" for the first, and then comes from a Reply's Page.
const PageStateOption = "@walk"

func (*Reply) tag() byte { return tagReply }
func (m *Reply) fields(c *codec) {
	c.number(&m.Seq)
	c.number(&m.Status)
	c.number(&m.RetryAfter)
	c.text((*string)(&m.Code))
	c.text(&m.Message)
	list(c, &m.Headers, math.MaxUint16, func(h *Header) {
		c.text(&h.Name)
		c.text(&h.Value)
	})
	c.flag(&m.Full)
	c.flag(&m.IsPlaceholder)
	kind := int(m.Kind)
	c.number(&kind)
	m.Kind = BodyKind(kind)
	c.text(&m.MediaType)
	c.text(&m.FileName)
	c.text(&m.Page)
	c.text(&m.IfMalformed)
	c.rest(&m.Body)
}
