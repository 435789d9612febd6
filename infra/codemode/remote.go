package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/infra/dev"
	"github.com/codemode-lambda/codemode/shared/server"
)

// remote is the flags of a command that talks to a running server.
type remote struct {
	keyTable // finds a stack as keys does
	url, key string
	json     bool
}

func (r *remote) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.url, "url", "", "the MCP endpoint's `URL` (default $CODEMODE_URL, else dev's)")
	cmd.Flags().StringVar(&r.stack, "stack", "", "find the URL in the outputs of the CloudFormation stack `NAME`")
	cmd.Flags().StringVar(&r.region, "region", "", "the stack's AWS `REGION`, in place of AWS_REGION")
	cmd.Flags().StringVar(&r.profile, "profile", "", "the AWS `PROFILE` that may read the stack, in place of AWS_PROFILE")
	cmd.Flags().StringVar(&r.key, "key", "", "an API `KEY` or access token (default $CODEMODE_KEY, which stays out of the process list)")
	cmd.Flags().BoolVar(&r.json, "json", false, "print one line of JSON")
	cmd.MarkFlagsMutuallyExclusive("url", "stack")
}

func (r *remote) credential() string {
	return strings.TrimSpace(cmp.Or(r.key, os.Getenv("CODEMODE_KEY")))
}

func (r *remote) endpoint(ctx context.Context) (string, error) {
	if r.stack == "" {
		return cmp.Or(r.url, os.Getenv("CODEMODE_URL"), "http://"+dev.DefaultAddr+server.MCPPath), nil
	}
	awsConfig, err := r.awsConfig(ctx)
	if err != nil {
		return "", err
	}
	return stackOutput(ctx, awsConfig, r.stack, "McpUrl")
}

func (r *remote) options(ctx context.Context) (o client.Options, err error) {
	if o.Credential = r.credential(); o.Credential == "" {
		return o, errors.New("set CODEMODE_KEY or give --key; dev prints a key when it starts, and keys create makes one")
	}
	o.URL, err = r.endpoint(ctx)
	return o, err
}

func (r *remote) connect(ctx context.Context) (*client.Client, error) {
	options, err := r.options(ctx)
	if err != nil {
		return nil, err
	}
	return client.Connect(ctx, options)
}

// flags spells the flags that chose the server, for a command to type next. The key is never printed.
func (r *remote) flags() (line string) {
	for _, flag := range [][2]string{{"url", r.url}, {"stack", r.stack}, {"region", r.region}, {"profile", r.profile}} {
		if flag[1] != "" {
			line += " --" + flag[0] + " " + quoteForShell(flag[1])
		}
	}
	if r.key != "" {
		line += " --key KEY"
	}
	return line
}
