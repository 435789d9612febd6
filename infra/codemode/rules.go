package main

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/gate"
	"github.com/codemode-lambda/codemode/shared/policy"
)

func init() {
	command := &cobra.Command{Use: "rules", Short: "Try the rules of codemode.yaml"}
	command.AddCommand(rulesTestCommand())
	root.AddCommand(command)
}

// rulesTestFlags are the flags of the rules test command.
type rulesTestFlags struct {
	project.Options
	caller                    access.Caller
	body, contentType, expect string
	rules                     []string
	count                     int
	json                      bool
}

func rulesTestCommand() *cobra.Command {
	var flags rulesTestFlags
	command := &cobra.Command{
		Use:   "test [API] METHOD PATH",
		Short: "Decide a sample request as the server would, and send nothing",
		Long: `Decide a sample request as the server would, and send nothing.

It prints allow, approve or deny, and the rules that applied. The exit status is 1 if the
request is invalid, or if the decision differs from --expect or --rule.`,
		Example: `  codemode rules test billing POST /refunds --body '{"amount": 900}' --expect approve --rule large-refunds
  codemode rules test billing POST /refunds --body @refund.json --expect allow
  codemode rules test orders DELETE '/items/7?force=true' --count 20 --expect approve`,
		Args: cobra.RangeArgs(1, 3),
		RunE: func(command *cobra.Command, args []string) error { return runRulesTest(command, flags, args) },
	}
	addConfigFlag(command, &flags.Options)
	command.Flags().StringVar(&flags.body, "body", "", "the request's body as `TEXT`, or @FILE")
	command.Flags().StringVar(&flags.contentType, "content-type", "", "the body's media `TYPE` (default: the operation's)")
	command.Flags().StringVar(&flags.caller.Subject, "subject", "agent", "the caller's `NAME`")
	command.Flags().StringVar(&flags.caller.Workspace, "workspace", access.DefaultWorkspace, "the caller's workspace `NAME`")
	command.Flags().StringSliceVar(&flags.caller.Scopes, "scopes", []string{access.Everything}, "the caller's `SCOPES`")
	command.Flags().IntVar(&flags.count, "count", 0, "assume `N` earlier matching calls in this hour, for rules with over")
	command.Flags().StringVar(&flags.expect, "expect", "", "fail unless the decision is this `EFFECT`: allow, approve or deny")
	command.Flags().StringSliceVar(&flags.rules, "rule", nil, "fail unless the rule with this `NAME` applies")
	command.Flags().BoolVar(&flags.json, "json", false, "print the decision as JSON")
	return command
}

func runRulesTest(command *cobra.Command, flags rulesTestFlags, args []string) error {
	if !slices.Contains([]policy.Effect{"", policy.Allow, policy.Approve, policy.Deny}, policy.Effect(flags.expect)) {
		return fmt.Errorf("--expect is %q, and must be allow, approve or deny", flags.expect)
	}
	request, err := flags.readRequest(args)
	if err != nil {
		return err
	}
	p, err := loadProject(command, flags.Options, nil)
	if err != nil {
		return err
	}
	build, err := compileProject(command, p, project.CompileOptions{})
	if err != nil {
		return err
	}
	compiled, err := bundle.Open(build.Encoded)
	if err != nil {
		return err
	}
	counts := policy.Counts{}
	for _, rule := range compiled.Rules {
		counts[rule.Name] = max(flags.count, 0)
	}
	decision, err := gate.EvaluateSample(compiled, &flags.caller, request, counts)
	if err != nil {
		return fmt.Errorf("the request is refused before any rule is evaluated: %s", printable(err.Error()))
	}
	return errors.Join(flags.printDecision(command.OutOrStdout(), decision), flags.checkDecision(decision))
}

func (f rulesTestFlags) readRequest(args []string) (request gate.Request, err error) {
	words := strings.Fields(strings.Join(args, " "))
	if len(words) == 3 {
		request.API, words = words[0], words[1:]
	}
	if len(words) != 2 {
		return request, errors.New("name the request as [API] METHOD PATH, such as POST /refunds")
	}
	request.Method, request.RawHeader = strings.ToUpper(words[0]), http.Header{}
	request.Path, request.Input.RawQuery, _ = strings.Cut(words[1], "?")
	if f.contentType != "" {
		request.RawHeader.Set("Content-Type", f.contentType)
	}
	request.Input.RawBody = []byte(f.body)
	if file, isFile := strings.CutPrefix(f.body, "@"); isFile {
		request.Input.RawBody, err = os.ReadFile(file)
	}
	return request, err
}

func (f rulesTestFlags) printDecision(out io.Writer, decision policy.Decision) error {
	type ruleJSON struct {
		Name      string   `json:"name"`
		Approvers []string `json:"approvers,omitempty"`
		Error     string   `json:"error,omitzero"`
	}
	output := struct {
		Effect policy.Effect `json:"effect"`
		Rules  []ruleJSON    `json:"rules"`
	}{Effect: decision.Effect}
	text := string(decision.Effect) + "\n"
	for _, match := range decision.Rules {
		rule, line := ruleJSON{Name: match.Name, Approvers: match.Approvers}, match.String()
		if match.Err != nil {
			rule.Error = match.Err.Error()
		}
		if len(match.Approvers) > 0 {
			line += ", for " + strings.Join(match.Approvers, " or ")
		}
		output.Rules, text = append(output.Rules, rule), text+"  "+printable(line)+"\n"
	}
	if f.json {
		encoded, err := json.Marshal(output)
		if err != nil {
			return err
		}
		text = string(encoded) + "\n"
	}
	_, err := io.WriteString(out, text)
	return err
}

func (f rulesTestFlags) checkDecision(decision policy.Decision) error {
	if f.expect != "" && decision.Effect != policy.Effect(f.expect) {
		return fmt.Errorf("expected %s, got %s", f.expect, decision.Effect)
	}
	for _, name := range f.rules {
		if !slices.ContainsFunc(decision.Rules, func(match policy.Match) bool { return match.Name == name }) {
			return fmt.Errorf("expected the rule %s to apply", name)
		}
	}
	return nil
}
