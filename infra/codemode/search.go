package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/codemode-lambda/codemode/infra/client"
)

func init() { root.AddCommand(searchCommand()) }

func searchCommand() *cobra.Command {
	var server remote
	var query client.Query
	cmd := &cobra.Command{
		Use:   "search [WORDS...]",
		Short: "Search a running server's API, and see what an agent would",
		Example: `  codemode search completed batches
  codemode search --operation "POST /glossaries"
  codemode search --stack codemode`,
		RunE: func(cmd *cobra.Command, words []string) error {
			query.Query = strings.Join(words, " ")
			session, err := server.connect(cmd.Context())
			if err != nil {
				return err
			}
			defer session.Close()
			answer, err := session.Search(cmd.Context(), query)
			switch {
			case err != nil:
			case answer.Failed:
				err = errors.New(answer.Text)
			case server.json:
				err = json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]string{"text": answer.Text})
			default:
				_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.TrimRight(answer.Text, "\n"))
			}
			return err
		},
	}
	server.addFlags(cmd)
	cmd.Flags().StringVar(&query.Operation, "operation", "", "show one operation in depth, by its `ROUTE` or operationId")
	cmd.Flags().StringVar(&query.API, "api", "", "search only the API with this `NAME`")
	cmd.Flags().IntVar(&query.Limit, "limit", 0, "show `N` hits (default 5, at most 20)")
	return cmd
}
