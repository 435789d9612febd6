package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode-lambda/codemode/shared/audit"
	"github.com/codemode-lambda/codemode/shared/server/lambdahttp"
	"github.com/codemode-lambda/codemode/shared/tracing"
)

func (s *Server) newMCPServer(apiNames []string, readOnly bool) *mcp.Server {
	apis := describeAPIs(s.bundle, apiNames)
	server := mcp.NewServer(&mcp.Implementation{Name: "codemode", Version: Version}, &mcp.ServerOptions{
		Instructions: fmt.Sprintf(instructions, apis.phrase),
		// Without listChanged there is nothing to subscribe to, so no request is held open and billed.
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) {
			c.TTLMs, c.CacheScope = 300_000, "private"
		},
	})
	server.AddReceivingMiddleware(toolsAlone)
	server.AddTool(searchTool(apis), s.tool(s.search))
	server.AddTool(executeTool(apis, s.settings, readOnly), s.tool(s.execute))
	return server
}

// toolsAlone refuses the features that are not declared, which the SDK would answer with empty lists.
func toolsAlone(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if strings.HasPrefix(method, "prompts/") || strings.HasPrefix(method, "resources/") {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "this server has tools alone"}
		}
		return next(ctx, method, request)
	}
}

// tool makes a handler that answers in a text block, which is the form that every client shows to its model.
// An error becomes a tool error for the same reason.
func (s *Server) tool(serve func(*exchange, *mcp.CallToolParamsRaw) (*mcp.CallToolResult, error)) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (result *mcp.CallToolResult, _ error) {
		// The SDK calls this on a goroutine of its own, where a panic would end the process.
		defer func() {
			if recovered := recover(); recovered != nil {
				s.log.Panic(recovered)
				result = textResult(errPanic.Error(), true)
			}
		}()
		result, err := serve(exchangeOf(ctx), request.Params)
		if err != nil {
			return textResult(err.Error(), true), nil
		}
		return result, nil
	}
}

func textResult(text string, failed bool) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: failed}
}

func (s *Server) search(e *exchange, params *mcp.CallToolParamsRaw) (*mcp.CallToolResult, error) {
	query, err := searchArguments(params.Arguments, s.bundle.HasNames())
	if err != nil {
		return nil, err
	}
	s.log.Count(audit.Searches)
	query.Supplied = func(apiName string) []string { return s.gate.Supplied(e.ctx, apiName) }
	text, err := s.searcher.Answer(e.from.Caller, query)
	return textResult(text, false), err
}

func (s *Server) execute(e *exchange, params *mcp.CallToolParamsRaw) (*mcp.CallToolResult, error) {
	arguments, err := executeArguments(params.Arguments)
	if err != nil {
		return nil, err
	}
	if e.hasExecuted.Swap(true) { // else a batch would multiply every limit of a run
		return nil, errors.New("a batch may hold one execute, so this one was not run; send it by itself")
	}
	arguments.ApprovalsURL = e.approvalsURL
	arguments.Recheck = func() error {
		_, err := s.auth.Authenticate(e.ctx, e.token) // from memory, but for once in a few seconds
		return err
	}
	from := e.from
	metaParent, _ := params.Meta[tracing.MetaKey].(string)
	from.TraceParent = cmp.Or(tracing.ParseParent(metaParent), from.TraceParent) // _meta is the tool call's own, and the header its transport's
	answer, cleanUp := s.runner.Execute(e.ctx, from, arguments)
	defer lambdahttp.AfterAnswer(e.w, cleanUp)
	text, err := answer.JSON()
	result := textResult(e.large.text(string(text)), answer.Error != nil)
	for _, file := range answer.Files {
		result.Content = append(result.Content, fileBlock(file, &e.large))
	}
	return result, err
}
