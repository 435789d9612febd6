package server

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/execute"
	"github.com/codemode-lambda/codemode/shared/search"
	"github.com/codemode-lambda/codemode/shared/text/spelling"
	"github.com/codemode-lambda/codemode/shared/value"
)

// clientArguments are the folded names of arguments that clients add to every tool call for their own use:
// n8n's three, Gemini CLI's wait_for_previous and Cline's task_progress.
var clientArguments = []string{"toolcallid", "sessionid", "chatinput", "waitforprevious", "taskprogress"}

// readArguments returns a tool's arguments, less those that clients add and declared ones that they fill in for "not given".
func readArguments(raw []byte, declared ...string) (input []value.Member, err error) {
	if len(raw) == 0 {
		return nil, nil
	}
	arguments, err := value.ParseJSON(raw)
	if err != nil {
		return nil, fmt.Errorf("the arguments cannot be read: %w", err)
	}
	for name, argument := range arguments.Members() {
		isText := name == "code" || name == "query"
		isBlank := strings.TrimSpace(argument.Text()) == "" && argument.Len() == 0 || argument.Kind() == value.Bool && !argument.Bool()
		isPlaceholder := !isText && slices.Contains([]string{"0", "null", "none", "undefined", "false"}, strings.ToLower(argument.Text()))
		isClients := slices.Contains(clientArguments, spelling.Fold(name)) || name == "action" && argument.Text() == "sendMessage"
		if !isClients && (!slices.Contains(declared, name) || !isBlank && !isPlaceholder) {
			input = append(input, value.Member{Key: name, Value: argument})
		}
	}
	return input, nil
}

func searchArguments(raw []byte, hasAPINames bool) (query search.Query, err error) {
	usage := "call search({query?, operation?, limit?})"
	if hasAPINames {
		usage = "call search({query?, operation?, api?, limit?})"
	}
	input, err := readArguments(raw, "query", "operation", "api", "limit")
	var unknown error
	for _, argument := range input {
		switch name, text := argument.Key, argument.Value.Text(); {
		case (name == "query" || name == "operation" || name == "api" && hasAPINames) && argument.Value.Kind() != value.String:
			return query, fmt.Errorf("%s must be a string; %s", name, usage)
		case name == "query":
			query.Words = text
		case name == "operation":
			query.Operation = text
		case name == "api" && hasAPINames:
			query.API = strings.TrimSpace(text)
		case name == "limit":
			limit, err := strconv.ParseFloat(text, 64)
			if err != nil || !(limit >= 1) {
				return query, fmt.Errorf("limit must be a number from 1 to %d", search.MaxLimit)
			}
			query.Limit = int(min(limit, search.MaxLimit))
		default:
			unknown = fmt.Errorf("there is no argument %.60q; %s", name, usage)
		}
	}
	// A search changes nothing, so an unknown argument matters only if it may have been meant as the query.
	if query.Words+query.Operation != "" {
		unknown = nil
	}
	return query, errors.Join(err, unknown)
}

// executeArguments refuses any argument that it does not know, since dryRun: true or commit: false must never run for real.
func executeArguments(raw []byte) (a execute.Arguments, err error) {
	const usage = "call execute({code, preview?, again?}), or execute({resume}) or execute({undo}) alone"
	input, err := readArguments(raw, "code", "preview", "resume", "again", "undo")
	if err != nil {
		return a, err
	}
	for _, argument := range input {
		switch name, text := argument.Key, argument.Value.Text(); {
		case (name == "code" || name == "resume" || name == "undo") && argument.Value.Kind() != value.String:
			return a, fmt.Errorf("%s must be a string; %s", name, usage)
		case (name == "preview" || name == "again") && !strings.EqualFold(text, "true") && text != "1":
			return a, fmt.Errorf("%s must be true or false; %s", name, usage)
		case name == "code":
			a.Code = text
		case name == "resume":
			a.Resume = strings.TrimSpace(text)
		case name == "undo":
			a.Undo = strings.TrimSpace(text)
		case name == "preview":
			a.Preview = true
		case name == "again":
			a.Again = true
		default:
			return a, fmt.Errorf("there is no argument %.60q, so nothing was run; %s", name, usage)
		}
	}
	switch {
	case a.Resume != "" && len(input) > 1:
		return a, errors.New("resume goes with no other argument, so nothing was run; " + usage)
	case a.Undo != "" && (a.Code != "" || a.Again): // it is always a preview
		return a, errors.New("undo goes with no other argument, so nothing was run; " + usage)
	case a.Resume == "" && a.Undo == "" && a.Code == "":
		return a, errors.New("code is missing; " + usage)
	}
	return a, nil
}
