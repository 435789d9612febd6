package server

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/execute"
	"github.com/codemode-lambda/codemode/shared/search"
	"github.com/codemode-lambda/codemode/shared/text"
)

// These texts are in every prompt of every agent, so tools/list stays under 3,000 bytes.

const maxTitleBytes, maxAPINamesBytes = 50, 150

const searchDescription = `Find operations of %s, with the signatures to call them through execute. ` +
	`query: a few words (verb and resource); add other phrasings or steps after ";". ` +
	`operation: "POST /path", an operationId, or the name of a truncated part, shown in depth. Neither: an overview.`

const instructions = `This server is %s. For anything that reads or changes its data, find the operations with search, ` +
	`then do the whole task in one JavaScript program with execute.`

const executeDescription = `Run JavaScript or TypeScript that calls %[1]s. Use search first, then do the whole task in one program. ` +
	`code is the body of an async function; return only what you need.
await request({%[2]smethod?, path, query?, body?, headers?, full?, as?, timeout?}) gives the parsed response body, or {status, headers, body} with full: true. ` +
	`Write ids into path. Credentials are added for you. A failure throws an error with code, status, body and retryAfter.
await request.all({%[2]spath, query?, max?}) gives every item of a paged list.
Example: const items = await request.all({%[3]spath: '/items', query: {limit: 100}}); return items.map(i => i.name)
No fetch or imports, and nothing is kept between runs. console.log, timers, URL and Intl work. Return a File to show a picture or hand over a file.
Limits: %[4]s, %[5]s of result, %[6]s of code.
%[7]s`

const (
	aboutWrites   = `The answer has result or error, and lists in writes every change that was sent: after a failure, do not repeat those. `
	aboutReadOnly = `This endpoint is read-only: writes are refused. `
	aboutResuming = `A long run pauses with a resume token and loses nothing: call execute({resume}) alone to continue. Never send its code again. `
	aboutPlans    = `preview: true sends no write and returns a plan with old and new values, which its resume applies; use it before bulk or risky changes. ` +
		`If the answer has approve, give that URL to the user, then resume. execute({undo}) previews the reverse of an applied plan. `
	aboutRepeats = `again: true repeats a program that has just written.`
)

// apiDescription is what the tools' descriptions say about the APIs that a caller can use.
type apiDescription struct {
	phrase string // such as "the Orders API" or "the APIs orders, billing"
	// The rest is "" for the unnamed API.
	option, exampleOption, searchHint, searchProperty string
}

func describeAPIs(apis *bundle.Bundle, names []string) apiDescription {
	switch {
	case !apis.HasNames():
		return apiDescription{phrase: apiName(apis.APIs[0].Index.Info().Title)}
	case len(names) == 0:
		return apiDescription{phrase: "APIs in which this credential has no scope"}
	}
	phrase := "the APIs " + names[0]
	if len(names) == 1 {
		phrase = "the API " + names[0]
	}
	for i, name := range names[1:] {
		if len(phrase)+len(name) > maxAPINamesBytes {
			phrase += fmt.Sprintf(" and %d more", len(names)-1-i)
			break
		}
		phrase += ", " + name
	}
	return apiDescription{
		phrase: phrase, option: "api, ", exampleOption: "api: '" + names[0] + "', ",
		searchHint: " Each operation starts with the name of its API. api: search only that one.", searchProperty: `"api":{"type":"string"},`,
	}
}

func searchTool(apis apiDescription) *mcp.Tool {
	return &mcp.Tool{
		Name:        "search",
		Description: fmt.Sprintf(searchDescription, apis.phrase) + apis.searchHint,
		InputSchema: json.RawMessage(fmt.Sprintf(`{"type":"object","properties":{"query":{"type":"string"},"operation":{"type":"string"},`+
			`%s"limit":{"type":"integer","minimum":1,"maximum":%d,"default":%d}}}`, apis.searchProperty, search.MaxLimit, search.DefaultLimit)),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)},
	}
}

func executeTool(apis apiDescription, s *config.Settings, readOnly bool) *mcp.Tool {
	limits := fmt.Sprintf("%s, %d requests (%d at once)", s.RunTimeout, s.MaxRequests, s.MaxConcurrentRequests)
	ending, properties := aboutWrites, `"code":{"type":"string"}`
	if readOnly {
		ending = aboutReadOnly
	}
	if execute.Resumable(s) {
		limits += fmt.Sprintf(" a call and %d a run", execute.RunRequests(s))
		ending, properties = ending+aboutResuming, properties+`,"resume":{"type":"string"}`
	}
	if execute.Resumable(s) && !readOnly {
		ending, properties = ending+aboutPlans, properties+`,"preview":{"type":"boolean"},"undo":{"type":"string"}`
	}
	if !readOnly {
		ending, properties = ending+aboutRepeats, properties+`,"again":{"type":"boolean"}`
	}
	return &mcp.Tool{
		Name: "execute",
		Description: fmt.Sprintf(executeDescription, apis.phrase, apis.option, apis.exampleOption,
			limits, text.FormatSize(s.MaxResultBytes), text.FormatSize(s.MaxProgramBytes), strings.TrimSpace(ending)),
		InputSchema: json.RawMessage(`{"type":"object","properties":{` + properties + `}}`),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly, DestructiveHint: new(!readOnly)},
	}
}

// apiName names the API by its contract's title, briefly and on one line.
func apiName(title string) string {
	// The characters that JSON escapes would cost up to six bytes each.
	words := strings.FieldsFunc(title, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) || strings.ContainsRune(`"\<>`, r) })
	name := strings.ReplaceAll(strings.Join(words, " "), "&", "and")
	name = strings.TrimSpace(strings.ToValidUTF8(name[:min(len(name), maxTitleBytes)], ""))
	if !strings.Contains(name, "API") {
		name = strings.TrimSpace(name + " API")
	}
	return "the " + name
}
