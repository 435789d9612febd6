package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/codemode-lambda/codemode/infra/client"
)

func init() { root.AddCommand(smokeCommand()) }

func smokeCommand() *cobra.Command {
	var server remote
	var target client.SmokeTarget
	var oauth bool
	cmd := &cobra.Command{
		Use:   "smoke",
		Short: "Check a running server from end to end",
		Long: `Check the credential, both tools, the rate counter and one read of each API, and say whether callers share one identity there.

With --oauth, read the issuer's metadata instead, and say which clients can sign in. That needs no credential.
Given an access token, it also says why that is refused, or which caller it becomes.

It changes nothing. The exit status is 1 if a check fails.`,
		Example: `  codemode smoke --stack codemode
  codemode smoke --url https://mcp.example.com/mcp/code --path /orders
  codemode smoke --stack codemode --oauth`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			checks, err := smoke(cmd.Context(), &server, oauth, target)
			if err != nil {
				return err
			}
			if server.json {
				err = json.NewEncoder(cmd.OutOrStdout()).Encode(checks)
			} else {
				table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
				fmt.Fprintln(table, "CHECK\tRESULT\tTIME\tDETAIL")
				for _, check := range checks {
					result := map[bool]string{true: "ok", false: "FAILED"}[check.OK]
					if check.Note {
						result = "note"
					}
					fmt.Fprintf(table, "%s\t%s\t%d ms\t%s\n", check.Name, result, check.Milliseconds, check.Detail)
				}
				err = table.Flush()
			}
			if err == nil && slices.ContainsFunc(checks, func(check client.Check) bool { return !check.OK }) {
				err = errors.New("a check failed")
			}
			return err
		},
	}
	server.addFlags(cmd)
	cmd.Flags().StringVar(&target.Path, "path", "", "the API `PATH` to GET (default one that search finds)")
	cmd.Flags().StringVar(&target.API, "api", "", "check only the API with this `NAME`")
	cmd.Flags().BoolVar(&oauth, "oauth", false, "check signing in with OAuth, and explain the access token if one is given")
	cmd.MarkFlagsMutuallyExclusive("path", "oauth")
	return cmd
}

func smoke(ctx context.Context, server *remote, oauth bool, target client.SmokeTarget) ([]client.Check, error) {
	if oauth {
		endpoint, err := server.endpoint(ctx)
		if err != nil {
			return nil, err
		}
		return client.RunOAuthSmokeTest(ctx, client.Options{URL: endpoint, Credential: server.credential()}), nil
	}
	options, err := server.options(ctx)
	if err != nil {
		return nil, err
	}
	return client.RunSmokeTest(ctx, options, target), nil
}
