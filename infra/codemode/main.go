// Command codemode runs the server on this machine, compiles contracts, manages API keys and talks to a deployment.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker"
	"github.com/codemode-lambda/codemode/shared/server"
)

// root is the command line. Each command's file adds itself.
var root = &cobra.Command{
	Use:     "codemode",
	Short:   "A whole REST API for AI agents, through two MCP tools",
	Version: server.Version,
	Example: `  codemode dev
  codemode init my-apis
  codemode check openapi/api.yaml
  codemode keys create --stack codemode --scopes batches:read
  codemode smoke --stack codemode`,
	SilenceUsage:  true,
	SilenceErrors: true,
}

func main() {
	worker.Main()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends a command that does not heed the first
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "codemode:", err)
		os.Exit(1)
	}
}
