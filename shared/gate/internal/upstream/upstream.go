// Package upstream adds the credential to one call, sends it to the API and reads the answer.
package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/config"
)

// Errors of Send.
var (
	// ErrNotSent marks a failure before any of the request left.
	ErrNotSent = errors.New("could not connect")
	// ErrTooLarge marks a response past its Allowance.
	ErrTooLarge = errors.New("too large")
)

// Client calls one API. It is safe for concurrent use.
type Client struct {
	// LogError receives the failures to read the secret again. Set it before the first request.
	LogError func(error)

	base  *url.URL
	conns *pool
	// credential returns what authorizes requests now.
	credential func(context.Context) (*credential, error)
}

// New gives the client for the API and the credential that the settings name. It does no I/O.
func New(settings *config.API, awsConfig aws.Config) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(settings.APIURL, "/"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", settings.Variable("API_URL"), err)
	}
	client := &Client{LogError: func(error) {}, base: base, conns: newPool(base)}
	if settings.APISecret != "" || settings.APISecretARN != "" {
		source, err := newSecretSource(settings, awsConfig, func(err error) { client.LogError(err) })
		if err != nil {
			return nil, err
		}
		client.credential = source.current
		return client, nil
	}
	service, region := signingScope(base.Hostname())
	service, region = cmp.Or(settings.SigningService, service), cmp.Or(settings.SigningRegion, region, awsConfig.Region)
	if region == "" {
		return nil, fmt.Errorf("%s or AWS_REGION must be set, since the API's host names no region", settings.Variable("SIGNING_REGION"))
	}
	signed := &credential{signer: newSigner(awsConfig.Credentials, service, region)}
	client.credential = func(context.Context) (*credential, error) { return signed, nil }
	return client, nil
}

// Warm fetches the secret ahead of the first request, which will meet any failure again and report it.
func (c *Client) Warm(ctx context.Context) { _, _ = c.credential(ctx) }

// Describe says who callers are to the API, and names the headers and query parameters that its credential sets.
func (c *Client) Describe(ctx context.Context) (Identity, []string, error) {
	credential, err := c.credential(ctx)
	if err != nil {
		return "", nil, err
	}
	return credential.identity(), slices.Clip(credential.names), nil
}

// Admit returns Describe's names, or a *Refusal if the caller lacks what the credential asks for.
func (c *Client) Admit(ctx context.Context, caller *access.Caller) ([]string, error) {
	credential, err := c.credential(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Clip(credential.names), credential.admit(caller)
}

// Close closes the kept connections.
func (c *Client) Close() { c.conns.close() }

// Request is a call that has passed the gate.
type Request struct {
	Method   string
	Path     string // escaped, and relative to the API's base URL
	RawQuery string
	Header   http.Header
	Body     []byte
	Write    bool
	Caller   *access.Caller // whose credential to add
}

// Send sends a request at most once. With an error, the Response is still there if its status arrived.
func (c *Client) Send(ctx context.Context, call Request, byteBudget *ByteBudget) (response *Response, err error) {
	for range 50 { // none of these has been processed
		if response, err = c.send(ctx, call, byteBudget); !errors.Is(err, errStale) {
			break
		}
	}
	return response, err
}

func (c *Client) send(ctx context.Context, call Request, byteBudget *ByteBudget) (*Response, error) {
	request, err := c.build(ctx, call)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	var secrets redactor
	var sent *token
	credential, err := c.credential(ctx)
	if err == nil {
		secrets, sent, err = credential.authorize(request, call)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w: %w", ErrNotSent, ErrNoCredential, err)
	}
	// These stay outside the signature, since proxies rewrite them.
	if !credential.sets("User-Agent", false) {
		request.Header["User-Agent"] = []string{"codemode"}
	}
	request.Header["Accept-Encoding"] = []string{"gzip"}
	raw, err := c.conns.roundTrip(request, call.Write)
	if err != nil {
		return nil, secrets.error(err)
	}
	defer raw.Body.Close()
	response, err := read(raw, byteBudget)
	secrets.response(response)
	response.CredentialDropped = response.Status == http.StatusUnauthorized && sent != nil && sent.drop()
	return response, secrets.error(err)
}

func (c *Client) build(ctx context.Context, call Request) (*http.Request, error) {
	address := &url.URL{Scheme: c.base.Scheme, Host: c.base.Host, RawPath: c.base.EscapedPath() + call.Path, RawQuery: call.RawQuery}
	var err error
	if address.Path, err = url.PathUnescape(address.RawPath); err != nil {
		return nil, err
	}
	// net/url would encode such a path anew from its decoded form, and turn %2F into a slash.
	if address.EscapedPath() != address.RawPath {
		return nil, errors.New("the path is not fully escaped")
	}
	request := http.Request{Method: call.Method, URL: address, Host: address.Host, Header: call.Header.Clone(), ContentLength: int64(len(call.Body))}
	if len(call.Body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(call.Body))
	}
	return request.WithContext(ctx), nil
}
