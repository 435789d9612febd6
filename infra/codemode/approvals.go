package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"encoding/json/v2"

	"github.com/spf13/cobra"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/approval"
)

func init() { root.AddCommand(approvalsCommand()) }

func approvalsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approvals",
		Short: "List, read, approve and deny the plans that wait for a person",
		Long: `List, read, approve and deny the plans that wait for a person, as the page at /approvals does.
The key must be an approver's, whose one scope is ` + access.Approve + `. An ID may be given as the page's URL.`,
		Example: `  codemode approvals list --stack codemode
  codemode approvals list --decided --stack codemode
  codemode approvals show ID --stack codemode
  codemode approvals deny ID --stack codemode --reason "Keep the German glossaries"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	show := approverCommand(&cobra.Command{Use: "show ID", Short: "Show who asks, the program, and every write with its diff and outcome", Args: cobra.ExactArgs(1)}, printApproval,
		func(ctx context.Context, approver *client.Approver, args []string) (approval.View, error) {
			return approver.Get(ctx, parseApprovalID(args[0]))
		})
	cmd.AddCommand(listApprovalsCommand(), show, decideCommand("approve", "Let the agent send a plan's writes; this is final"), decideCommand("deny", "End a plan's run; this is final"))
	return cmd
}

func listApprovalsCommand() *cobra.Command {
	var isDecided bool
	cmd := approverCommand(&cobra.Command{Use: "list", Short: "List the waiting or the decided plans, newest first", Args: cobra.NoArgs},
		func(w io.Writer, records []*approval.Record) { printRecords(w, records, isDecided) },
		func(ctx context.Context, approver *client.Approver, _ []string) ([]*approval.Record, error) {
			return approver.List(ctx, isDecided)
		})
	cmd.Flags().BoolVar(&isDecided, "decided", false, "list past plans, with their decisions and outcomes")
	return cmd
}

// parseApprovalID takes only the ID from a URL. The URL came through an agent, so it must not say where the approver's key goes.
func parseApprovalID(argument string) string { return path.Base(strings.TrimSpace(argument)) }

func decideCommand(decision, short string) *cobra.Command {
	var reason string
	cmd := approverCommand(&cobra.Command{Use: decision + " ID", Short: short, Args: cobra.ExactArgs(1)}, printSummary,
		func(ctx context.Context, approver *client.Approver, args []string) (approval.View, error) {
			return approver.Decide(ctx, parseApprovalID(args[0]), decision, reason)
		})
	cmd.Flags().StringVar(&reason, "reason", "", "why, as `TEXT`; a denied agent is given it")
	return cmd
}

// approverCommand completes a command that asks the server for something and prints it.
func approverCommand[T any](cmd *cobra.Command, describe func(io.Writer, T), ask func(context.Context, *client.Approver, []string) (T, error)) *cobra.Command {
	var server remote
	server.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := server.options(cmd.Context())
		if err != nil {
			return err
		}
		approver, err := client.NewApprover(options)
		if err != nil {
			return err
		}
		answer, err := ask(cmd.Context(), approver, args)
		if err != nil {
			return err
		}
		var out bytes.Buffer
		if server.json {
			encoded, err := json.Marshal(answer, json.Deterministic(true))
			if err != nil {
				return err
			}
			fmt.Fprintln(&out, escapeInvisible(string(encoded)))
		} else {
			describe(&out, answer)
		}
		_, err = out.WriteTo(cmd.OutOrStdout())
		return err
	}
	return cmd
}
