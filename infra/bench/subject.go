package main

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/codemode-lambda/codemode/shared/execute"
	"github.com/codemode-lambda/codemode/shared/server"
	"github.com/codemode-lambda/codemode/shared/value"
)

// subject is a running server under test.
type subject struct {
	peer      bool
	url, key  string
	transport http.RoundTripper
	pid       int
	stop      func()
	prelude   string // precedes each program
}

type starter func() (*subject, error)

func (s *subject) send(method, path, body string) ([]byte, error) {
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + s.key}, "Content-Type": {"application/json"},
		"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-11-25"},
	}
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("status %d: %.300s", response.StatusCode, answer)
	}
	return answer, err
}

// call calls a tool with one argument.
func (s *subject) call(tool, argument, text string) (string, error) {
	return s.callWith(tool, fmt.Sprintf("{%q:%s}", argument, value.NewString(text)))
}

// callWith calls a tool. A tool's own failure is an error that comes with its text.
func (s *subject) callWith(tool, arguments string) (string, error) {
	const message = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`
	body, err := s.send(http.MethodPost, server.MCPPath, fmt.Sprintf(message, tool, arguments))
	if err != nil {
		return "", err
	}
	var answer struct {
		Result struct {
			Content [1]struct{ Text string }
			IsError bool
		}
	}
	err = json.Unmarshal(body, &answer)
	if answer.Result.IsError || answer.Result.Content[0].Text == "" {
		err = fmt.Errorf("%s failed: %.300s", tool, body)
	}
	return answer.Result.Content[0].Text, err
}

// run gives a program's result, as compact JSON.
func (s *subject) run(code string) (string, error) {
	code = s.prelude + code + fmt.Sprintln("\n//", rand.Text()) // so that it is no duplicate
	if s.peer {
		text, err := s.call("execute", "code", "async () => { const request = (call) => codemode.request(call);\n"+code+"}")
		if err != nil {
			return "", err
		}
		var compact bytes.Buffer
		err = json.Compact(&compact, []byte(text))
		return compact.String(), err
	}
	text, err := s.call("execute", "code", code)
	if err != nil {
		return "", err
	}
	var answer execute.Answer
	err = json.Unmarshal([]byte(text), &answer)
	return string(answer.Result), err
}

// search looks for operations that list things. The peer has no ranking: its search is a program over the contract.
func (s *subject) search() (_ string, err error) {
	if s.peer {
		_, err = s.call("search", "code", `async () => Object.entries((await codemode.spec()).paths).filter(([, p]) => /list/i.test(p.get?.summary)).map(([path]) => path).slice(0, 5)`)
	} else {
		_, err = s.call("search", "query", "list the most recent items")
	}
	return "", err
}
