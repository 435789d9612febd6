package gate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/gate/internal/bind"
	"github.com/codemode-lambda/codemode/shared/gate/internal/upstream"
	"github.com/codemode-lambda/codemode/shared/policy"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Input is what a caller gave, beside the method and path.
type Input = bind.Input

// Request is a request as its maker gave it.
type Request struct {
	API    string // the name of the API; "" where the deployment names none
	Method string
	Path   string // relative to the API's base path, without the query
	Input  Input
	// RawHeader takes the place of Input.Headers on the direct API. What a program could not set is dropped.
	RawHeader http.Header
	// Timeout bounds a read, if it is not 0. Past it, the response holds what has arrived.
	Timeout time.Duration
}

// Prepared is a request that has been checked. Only Prepare makes one that can be sent, and it cannot be changed after.
type Prepared struct {
	Err *Error // the refusal, or nil

	api       *API
	caller    *access.Caller // as api sees it
	operation *contract.Operation
	params    []contract.PathValue
	request   upstream.Request
	matches   []policy.Match
	timeout   time.Duration
	download  *url.URL // where a read was redirected to, outside the contract

	redirectedFrom *Prepared
	preservation   *preservation // set for a write whose record must be read first
	preserved      []value.Value // the hidden values that the server added to the body
	isServerRead   bool          // its response is for preserve, and never reaches the caller
}

// Operation is the one that matched, or nil.
func (p *Prepared) Operation() *contract.Operation { return p.operation }

// API is the one that the request is for, or nil if the request was refused before that was known.
func (p *Prepared) API() *API { return p.api }

// OperationName is the matched operation as users see it, such as "billing POST /refunds".
func (p *Prepared) OperationName() string { return p.api.qualify(p.operation.String()) }

// IsWrite reports whether the request is for an operation that changes something.
func (p *Prepared) IsWrite() bool { return p.operation != nil && p.operation.Rule.Write }

// Encoded is a request as it will be sent, less the credentials and the caller's identity.
type Encoded struct {
	Method, Path, Query string // the last two escaped
	Header              http.Header
	Body                []byte
}

// Encoded returns a copy of the request.
func (p *Prepared) Encoded() Encoded {
	r := &p.request
	return Encoded{r.Method, r.Path, r.RawQuery, r.Header.Clone(), bytes.Clone(r.Body)}
}

// String names the request in a message.
func (p *Prepared) String() string {
	return p.api.qualify(p.request.Method + " " + truncate(p.request.Path))
}

// Prepare matches, authorizes, validates and encodes a request. It sends and logs nothing.
func (s *Session) Prepare(ctx context.Context, c Request) *Prepared {
	p := &Prepared{timeout: c.Timeout}
	if p.api, p.caller, p.Err = s.resolveAPI(c.API); p.Err != nil {
		return p
	}
	if c.Input.Supplied, p.Err = s.supplied(ctx, p); p.Err != nil {
		return p
	}
	// Checking a large body cannot be interrupted, so at the deadline only one may be under way.
	s.preparing.Lock()
	defer s.preparing.Unlock()
	if p.Err = limitError(ctx.Err()); p.Err == nil {
		p.Err = s.prepare(c, p)
	}
	return p
}

func (s *Session) prepare(c Request, p *Prepared) *Error {
	api := p.api
	match, err := api.Index.Match(c.Method, c.Path, plainQuery(c.Input))
	if errors.Is(err, contract.ErrNoRoute) {
		return s.unknown(p, c)
	} else if err != nil {
		return Errorf(errcode.InvalidRequest, "%s %s: %v", truncate(c.Method), truncate(c.Path), err)
	}
	op := match.Operation
	p.operation, p.params, p.request = op, match.Params, upstream.Request{Method: op.Method, Path: match.Path}
	if refusal := api.authorize(p.caller, op); refusal != nil {
		return refusal
	}
	if c.Timeout > 0 && op.Rule.Write {
		return Errorf(errcode.InvalidRequest, "%s is a write, and takes no timeout: its outcome would be unknown", op.Route)
	}
	if digits := bind.FindRounded(c.Path, c.Input.Exact); digits != "" {
		return Errorf(errcode.InvalidRequest, "the path %s", bind.DescribeRounded(digits))
	}
	bound, encoded, refusal := s.encode(api, match, c)
	if refusal != nil {
		return refusal
	}
	if len(op.Rule.RuleNames) > 0 {
		if refusal := s.applyRules(p, bound); refusal != nil {
			return refusal
		}
	}
	if err := s.byteBudget.Spend(0, len(encoded.Body)); err != nil {
		return Errorf(errcode.InvalidRequest, "the body of %s is %v", p, err)
	}
	p.request.RawQuery, p.request.Header, p.request.Body = encoded.RawQuery, encoded.Header, encoded.Body
	if op.HidesOutput && !c.Input.FromAPI {
		if refusal := p.checkExpressions(); refusal != nil {
			return refusal
		}
	}
	if op.Rule.Write {
		return s.preparePreservation(c, p)
	}
	return nil
}

// encode writes the call for the first operation of its route that takes it. If none does, the first one's
// refusal stands. The API cannot tell them apart, so what one withholds no other takes.
func (s *Session) encode(api *API, match contract.Match, c Request) (accepted *bind.Binding, encoded *bind.Request, refusal *Error) {
	for _, m := range append([]contract.Match{match}, match.Alternatives...) {
		if c.RawHeader != nil {
			c.Input.Headers = bind.SelectForwardedHeaders(m.Operation, c.RawHeader, c.Input.Supplied...)
		}
		bound := api.binder.Bind(m, c.Input)
		if encoded != nil && !bound.SetsHiddenInput() {
			continue
		}
		failure := s.confine(api, m.Operation, bound)
		if failure == nil {
			var err error
			accepted = bound
			if encoded, err = bound.Encode(); err != nil {
				failure = Errorf(errcode.InvalidRequest, "%v", err)
			}
		}
		if bound.SetsHiddenInput() {
			return nil, nil, failure
		}
		refusal = cmp.Or(refusal, failure)
	}
	if encoded != nil {
		return accepted, encoded, nil
	}
	return nil, nil, refusal
}

// plainQuery gives as much of a call's query as can be written before its operation is known,
// since a contract may tell routes apart by their query. Encode matches the final query again.
func plainQuery(in bind.Input) string {
	pairs := url.Values{}
	for name, input := range in.Query.Members() {
		if kind := input.Kind(); kind == value.String || kind == value.Number || kind == value.Bool {
			pairs.Set(name, input.Text())
		}
	}
	option := pairs.Encode()
	if in.Query.Kind() == value.String {
		option = in.Query.Text()
	}
	if in.RawQuery == "" || option == "" {
		return cmp.Or(in.RawQuery, option)
	}
	return in.RawQuery + "&" + option
}

// unknown refuses a route that does not exist or is hidden, in words that do not tell which.
func (s *Session) unknown(p *Prepared, c Request) *Error {
	refusal := Errorf(errcode.UnknownOperation, "the API has no operation %s %s", p.api.qualify(truncate(c.Method)), truncate(c.Path))
	var nearest []string
	for _, route := range s.gate.nearest(s.Actor.Caller, p.api.Name, c.Method, c.Path) {
		nearest = append(nearest, p.api.qualify(route.String()))
	}
	if len(nearest) > 0 {
		refusal.Message += "; nearest: " + strings.Join(nearest, ", ")
	} else if !s.Actor.Direct {
		refusal.Message += "; find one with the search tool"
	}
	if op, parameter, value := p.api.Index.FindSlashedValue(c.Method, c.Path); op != nil && p.api.authorize(p.caller, op) == nil {
		refusal.Message += fmt.Sprintf(". If %q is the %s of %s, put it through encodeURIComponent", truncate(value), parameter.Name, op.Route)
		if !parameter.EncodedSlashes {
			refusal.Message += "; the API's owner must first set x-codemode-encoded-slashes on that parameter"
		}
	}
	return refusal
}
