package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/codemode-lambda/codemode/infra/dev"
	"github.com/codemode-lambda/codemode/infra/local"
	"github.com/codemode-lambda/codemode/shared/config"
)

func init() { root.AddCommand(devCommand()) }

func devCommand() *cobra.Command {
	var options dev.Options
	var asJSON, samLocal bool
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Serve on this machine, with an embedded DynamoDB and S3, and the example API",
		Long: `Serve the function's own handler on loopback. No AWS account is needed, and nothing is kept after it stops.
It serves the APIs of codemode.yaml, or else openapi/api.yaml, or else the example, and reloads them when they change.
Settings come from the CODEMODE_* variables, as in the function.`,
		Example: `  codemode dev
  codemode dev --approval
  codemode dev --contract shop.yaml --api-url http://127.0.0.1:3000/v1`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Environ = os.Environ()
			announce := announceDev
			options.Log = dev.ReadableLog(cmd.OutOrStdout())
			if asJSON {
				announce, options.Log = announceDevJSON, slog.NewJSONHandler(cmd.ErrOrStderr(), nil)
			}
			server, err := dev.Start(cmd.Context(), options)
			if err != nil {
				return err
			}
			defer server.Close()
			if samLocal {
				services := local.Dev{DynamoDBURL: server.DB.URL, Table: server.DB.Table, S3URL: server.Bucket.URL, Bucket: server.Bucket.Name, Key: server.Key}
				for _, api := range server.Upstreams() {
					services.APIs = append(services.APIs, local.API{Name: api.Name, URL: api.URL})
				}
				stop, err := local.Start(".", services)
				if err != nil {
					return err
				}
				defer stop()
			}
			if err := announce(cmd.OutOrStdout(), server); err != nil {
				return err
			}
			if samLocal {
				fmt.Fprintf(cmd.ErrOrStderr(), samLocalHint, local.Dir)
			}
			<-cmd.Context().Done()
			return nil
		},
	}
	addConfigFlag(cmd, &options.Options)
	cmd.Flags().StringVar(&options.Source.Contract, "contract", "", "the OpenAPI contract's `FILE`")
	cmd.Flags().StringArrayVar(&options.Source.Overlays, "overlay", nil, "an OpenAPI Overlay's `FILE`; repeat it to apply several in order")
	cmd.Flags().StringVar(&options.APIURL, "api-url", "", "the base `URL` of the only API, in place of CODEMODE_API_URL")
	cmd.Flags().StringVar(&options.Addr, "addr", dev.DefaultAddr, "the loopback `HOST:PORT` to listen on; port 0 picks one")
	cmd.Flags().BoolVar(&asJSON, "json", false, `print {"url", "key", "approver", "dynamodb", "table", "env"} when ready, and log JSON to stderr`)
	cmd.Flags().BoolVar(&options.Approval, "approval", false, "make each write of the key wait for a person")
	cmd.Flags().BoolVar(&samLocal, "sam-local", false, "also set up sam local in "+local.Dir)
	return cmd
}

const samLocalHint = `sam local, in another terminal, serves http://127.0.0.1:3000/mcp/code with the same key:
  cd %s && sam build && sam local start-api

`

func announceDevJSON(w io.Writer, s *dev.Server) error {
	return json.NewEncoder(w).Encode(struct {
		URL      string            `json:"url"`
		Key      string            `json:"key"`
		Approver string            `json:"approver"`
		DynamoDB string            `json:"dynamodb"`
		Table    string            `json:"table"`
		Env      map[string]string `json:"env"`
	}{s.URL(), s.Key, s.Approver, s.DB.URL, s.DB.Table, s.Env()})
}

const devBanner = `codemode serves %[1]s (%[2]d operations)

  MCP URL   %[3]s
  API key   %[4]s
  API       %[5]s
  DynamoDB  %[6]s, table %[7]s

Claude Code:
  claude mcp add --transport http codemode %[3]s --header "Authorization: Bearer %[4]s"

Cursor, and others that read mcp.json:
  {"mcpServers": {"codemode": {"type": "http", "url": "%[3]s", "headers": {"Authorization": "Bearer %[4]s"}}}}

Another terminal, for codemode search, run and smoke:
  export CODEMODE_URL=%[3]s CODEMODE_KEY=%[4]s

A key with fewer scopes:
  AWS_ENDPOINT_URL_DYNAMODB=%[6]s CODEMODE_TABLE=%[7]s codemode keys create --scopes SCOPE,SCOPE

Writes that need approval wait at %[8]s/approvals, which asks for this approver's key. Keep it from the agent:
  %[9]s

The keys and the data last until dev stops (Ctrl-C).

`

func announceDev(w io.Writer, s *dev.Server) error {
	var titles, addresses []string
	for _, api := range s.Upstreams() {
		address := api.URL
		if api.IsStub && api.Name == "" {
			address = "none: calls are checked and go nowhere until you give --api-url"
		} else if api.IsStub {
			address = "none: calls are checked and go nowhere until you set " + config.APIPrefix(api.Name) + "API_URL"
		}
		titles, addresses = append(titles, cmp.Or(api.Name, api.Index.Info().Title)), append(addresses, strings.TrimSpace(api.Name+" "+address))
	}
	_, err := fmt.Fprintf(w, devBanner, strings.Join(titles, ", "), s.Bundle().OperationCount(), s.URL(), s.Key, strings.Join(addresses, "\n  API       "),
		s.DB.URL, s.DB.Table, s.BaseURL, s.Approver)
	return err
}
