package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/codemode-lambda/codemode/shared/execute"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/server"
	"github.com/codemode-lambda/codemode/shared/value"
)

// Check is one step of Smoke or RunOAuthSmokeTest.
type Check struct {
	Name string `json:"check"`
	OK   bool   `json:"ok"`
	// Note marks a check that passed, and found something that the owner should know.
	Note         bool   `json:"note,omitzero"`
	Milliseconds int64  `json:"ms"`
	Detail       string `json:"detail"`
}

type step struct {
	name string
	try  func() (detail string, err error)
}

// note is what a step returns in place of an error to pass with a Note.
type note string

func (n note) Error() string { return string(n) }

// runChecks runs steps up to the first that fails.
func runChecks(steps ...step) (checks []Check) {
	for _, step := range steps {
		start := time.Now()
		detail, err := step.try()
		if err != nil {
			detail = err.Error()
		}
		_, noted := errors.AsType[note](err)
		// A detail may quote an issuer, a token or the API, and is printed to a terminal.
		detail = strings.Join(strings.FieldsFunc(detail, unicode.IsControl), " ")
		checks = append(checks, Check{step.name, err == nil || noted, noted, time.Since(start).Milliseconds(), detail})
		if err != nil && !noted {
			break
		}
	}
	return checks
}

// SmokeTarget selects what Smoke reads.
type SmokeTarget struct {
	API  string // "" is every API in which the credential has a scope
	Path string // "" is a path that search finds
}

// RunSmokeTest tries each part of a server in turn, up to the first that fails, and then each API independently.
// It uses the read-only route, so it cannot change anything.
func RunSmokeTest(ctx context.Context, o Options, target SmokeTarget) []Check {
	o.URL = baseURL(o.URL) + server.ReadOnlyPath
	s := &smoke{ctx: ctx, options: o, target: target}
	checks := runChecks(step{"connect", s.connect}, step{"wrong key", s.wrongKey}, step{"search", s.search}, step{"execute", s.execute})
	if s.session != nil {
		defer s.session.Close()
	}
	if !checks[len(checks)-1].OK {
		return checks
	}
	apis, err := s.listAPIs()
	if err != nil {
		return append(checks, runChecks(step{"request", func() (string, error) { return "", err }})...)
	}
	for _, api := range apis {
		checks = append(checks, runChecks(
			step{strings.TrimSpace(api.Name + " request"), func() (string, error) { return s.request(api.Name) }},
			step{strings.TrimSpace(api.Name + " identity"), func() (string, error) { return describeIdentity(api.Identity) }},
		)...)
	}
	return checks
}

type smoke struct {
	ctx     context.Context
	options Options
	target  SmokeTarget
	session *Client
}

// listAPIs returns the APIs to check.
func (s *smoke) listAPIs() ([]server.CallerAPI, error) {
	caller, err := whoAmI(s.ctx, s.options)
	apis := caller.APIs
	if apis == nil {
		apis = []server.CallerAPI{{Identity: caller.Identity}}
	}
	apis = slices.DeleteFunc(apis, func(api server.CallerAPI) bool { return s.target.API != "" && api.Name != s.target.API })
	switch {
	case err != nil:
		return nil, err
	case len(apis) == 0:
		return nil, fmt.Errorf("there is no API %q for this credential", s.target.API)
	case len(apis) > 1 && s.target.Path != "":
		return nil, errors.New("there are several APIs, so --path needs --api")
	}
	return apis, nil
}

func (s *smoke) connect() (_ string, err error) {
	if s.session, err = Connect(s.ctx, s.options); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s, MCP %s", s.options.URL, s.session.InitializeResult().ProtocolVersion), nil
}

func (s *smoke) wrongKey() (string, error) {
	wrong := s.options
	wrong.Credential = "wrong"
	session, err := Connect(s.ctx, wrong)
	if err == nil {
		session.Close()
		return "", errors.New("a made-up key was let in")
	}
	if refusal, ok := errors.AsType[*Refusal](err); !ok || refusal.Status != 401 {
		return "", err
	}
	return "refused with 401", nil
}

var plainGet = regexp.MustCompile(`(?m)^(?:[\w-]+ )?GET (/[^\s{]*)(?:\s|$)`)

// searchForReads returns search's answer to a query for an API's simplest reads.
func (s *smoke) searchForReads(apiName string) (string, error) {
	answer, err := s.session.Search(s.ctx, Query{Query: "list; get current user; status", API: apiName, Limit: 20})
	if err == nil && answer.Failed {
		err = errors.New(answer.Text)
	}
	return answer.Text, err
}

func (s *smoke) search() (string, error) {
	text, err := s.searchForReads("")
	return fmt.Sprintf("%d bytes", len(text)), err
}

func (s *smoke) execute() (string, error) {
	answer, err := s.run("return 6 * 7")
	if err == nil && string(answer.Result) != "42" {
		err = fmt.Errorf("6 * 7 gave %s", answer.Result)
	}
	return "a program ran, and was counted", err
}

// firstRead reads the first of some paths that needs no parameters.
const firstRead = `let refusal = new Error('search found no GET without parameters; name one with --path');
for (const path of %s)
  try { return 'GET ' + path + ' answered ' + (await request({api: %s, path, full: true})).status }
  catch (error) { if (error.code !== 'invalid_request' && error.code !== 'wrong_workspace') throw error; refusal = error }
throw refusal`

func (s *smoke) request(apiName string) (detail string, err error) {
	paths := []value.Value{value.NewString(s.target.Path)}
	if s.target.Path == "" {
		text, err := s.searchForReads(apiName)
		if err != nil {
			return "", err
		}
		paths = nil
		for _, hit := range plainGet.FindAllStringSubmatch(text, -1) {
			paths = append(paths, value.NewString(hit[1]))
		}
	}
	answer, err := s.run(fmt.Sprintf(firstRead, value.NewArray(paths...), value.NewString(apiName)))
	if err == nil {
		err = json.Unmarshal(answer.Result, &detail)
	}
	return detail, err
}

func (s *smoke) run(code string) (answer execute.Answer, err error) {
	text, err := s.session.Execute(s.ctx, code)
	if err != nil {
		return answer, err
	}
	if json.Unmarshal([]byte(text.Text), &answer) != nil {
		return answer, errors.New(text.Text)
	}
	if answer.Error != nil {
		return answer, fmt.Errorf("%s: %s", answer.Error.Code, answer.Error.Message)
	}
	return answer, nil
}

func describeIdentity(identity gate.Identity) (string, error) {
	const unless = ", unless it reads X-Codemode-Subject; docs/credentials.md says how to make each caller themselves"
	switch identity {
	case gate.SharedRole:
		return "", note("all callers share one identity at the API, the function's role, unless it reads X-Codemode-Subject")
	case gate.SharedSecret:
		return "", note("all callers share one identity at the API, the secret's" + unless)
	case gate.PerWorkspace:
		return "", note("the callers of a workspace share one identity at the API" + unless)
	case gate.Named:
		return "each caller is named to the API, under one secret", nil
	case gate.OwnSecret:
		return "each key calls the API with its own secret", nil
	case gate.ExchangedToken:
		return "each caller's token is traded for one of the API's", nil
	default:
		return "", errors.New("the server cannot read the API's secret; its log has the cause")
	}
}
