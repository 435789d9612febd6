// Package client is an MCP client of a codemode server, for the command line and the end-to-end tests.
package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/server"
)

// Client is a connection to one MCP endpoint.
type Client struct{ *mcp.ClientSession }

// Options say where to connect, and as whom.
type Options struct {
	URL        string // the endpoint, or the server's root
	Credential string
	Transport  http.RoundTripper // nil means http.DefaultTransport
}

// open checks the URL, and makes a client that sends the credential there alone.
func (o Options) open() (*url.URL, *http.Client, error) {
	address, err := url.Parse(o.URL)
	if err != nil || address.Host == "" {
		return nil, nil, fmt.Errorf("%q is not a URL such as https://HOST%s", o.URL, server.MCPPath)
	}
	if address.Scheme != "https" && !config.IsLoopback(address.Hostname()) {
		return nil, nil, errors.New("the URL must be https, or http on loopback, since the key is sent to it")
	}
	if strings.Trim(address.Path, "/") == "" {
		address.Path = server.MCPPath
	}
	if o.Transport == nil {
		o.Transport = http.DefaultTransport
	}
	return address, &http.Client{Transport: bearer(o), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}, nil
}

// Connect opens a session.
func Connect(ctx context.Context, o Options) (*Client, error) {
	address, web, err := o.open()
	if err != nil {
		return nil, err
	}
	transport := &mcp.StreamableClientTransport{Endpoint: address.String(), DisableStandaloneSSE: true, MaxRetries: -1, HTTPClient: web}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "codemode", Version: server.Version}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, cause(err))
	}
	return &Client{session}, nil
}

// cause drops the wrapping of the SDK and of net/http, which says nothing to a person.
func cause(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

type bearer Options

// RoundTrip adds the credential. It reports a refusal itself, because the SDK drops the server's reason.
func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.Credential)
	response, err := b.Transport.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden && response.StatusCode < 500 {
		return response, err
	}
	defer response.Body.Close()
	return nil, refusal(response)
}

func refusal(response *http.Response) *Refusal {
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 500)) // the status says enough without it
	return &Refusal{response.StatusCode, strings.TrimSpace(string(reason))}
}

// Refusal is an HTTP answer that turns the client away.
type Refusal struct {
	Status int
	Body   string
}

func (r *Refusal) Error() string { return fmt.Sprintf("%d %s", r.Status, r.Body) }

// Answer is a tool's block of text, and the files that follow it.
type Answer struct {
	Text   string
	Failed bool
	Files  []File
}

// File is a file of an answer. Its name comes from a program or the API, so it is not safe as a path.
type File struct {
	Name, Type string
	Data       []byte
}

// Query is the arguments of search.
type Query struct {
	Query     string `json:"query,omitempty"`
	Operation string `json:"operation,omitempty"`
	API       string `json:"api,omitempty"`
	Limit     int    `json:"limit,omitempty"`
}

// Search calls the search tool.
func (c *Client) Search(ctx context.Context, q Query) (Answer, error) {
	return answer(c.CallTool(ctx, &mcp.CallToolParams{Name: "search", Arguments: q}))
}

// Arguments are those of execute.
type Arguments struct {
	Code    string `json:"code,omitempty"`
	Preview bool   `json:"preview,omitempty"`
	Resume  string `json:"resume,omitempty"`
	Again   bool   `json:"again,omitempty"`
	Undo    string `json:"undo,omitempty"`
}

// Run calls the execute tool once.
func (c *Client) Run(ctx context.Context, arguments Arguments) (Answer, error) {
	return answer(c.CallTool(ctx, &mcp.CallToolParams{Name: "execute", Arguments: arguments}))
}

// Execute calls the execute tool with a program alone.
func (c *Client) Execute(ctx context.Context, code string) (Answer, error) {
	return c.Run(ctx, Arguments{Code: code})
}

var errNotAnAnswer = errors.New("the answer is not a block of text followed by files; is this a codemode server?")

func answer(result *mcp.CallToolResult, err error) (Answer, error) {
	if err != nil {
		return Answer{}, cause(err)
	}
	if len(result.Content) == 0 {
		return Answer{}, errNotAnAnswer
	}
	first, ok := result.Content[0].(*mcp.TextContent)
	if !ok {
		return Answer{}, errNotAnAnswer
	}
	a := Answer{Text: first.Text, Failed: result.IsError}
	for _, block := range result.Content[1:] {
		file, ok := fileIn(block)
		if !ok {
			return Answer{}, errNotAnAnswer
		}
		a.Files = append(a.Files, file)
	}
	return a, nil
}

func fileIn(block mcp.Content) (file File, ok bool) {
	var meta mcp.Meta
	switch block := block.(type) {
	case *mcp.ImageContent:
		meta, file = block.Meta, File{Type: block.MIMEType, Data: block.Data}
	case *mcp.EmbeddedResource:
		if block.Resource == nil {
			return file, false
		}
		meta, file = block.Meta, File{Type: block.Resource.MIMEType, Data: block.Resource.Blob}
		if file.Data == nil {
			file.Data = []byte(block.Resource.Text)
		}
	default:
		return file, false
	}
	file.Name, _ = meta["name"].(string)
	return file, true
}
