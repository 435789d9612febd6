package main

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/infra/scaffold"
)

func init() { root.AddCommand(initCommand(), schemaCommand()) }

const initNextSteps = `Wrote a project with two sample APIs. Next:

  cd %s
%s  go tool codemode dev        # serves them on this machine

Then name your own contracts in codemode.yaml, and run go tool codemode template.
`

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init DIR",
		Short: "Write a project of your own, which depends on codemode as a Go module",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			directory, module := args[0], readOwnModule()
			if directory == "" { // a script's unset variable
				return errors.New("DIR is empty; name a directory, or . for the current one")
			}
			if err := scaffold.Write(directory, module.Version); err != nil {
				return err
			}
			remainingStep := "  go mod tidy                 # downloads codemode\n"
			if module.Sum != "" { // this binary was built from a downloaded module, so go knows where to get it
				tidy := exec.CommandContext(command.Context(), "go", "mod", "tidy")
				tidy.Dir, tidy.Stderr, remainingStep = directory, command.ErrOrStderr(), ""
				if err := tidy.Run(); err != nil {
					return fmt.Errorf("the project is written, but `go mod tidy` failed in %s; run it again there: %w", directory, err)
				}
			}
			fmt.Fprintf(command.OutOrStdout(), initNextSteps, directory, remainingStep)
			return nil
		},
	}
}

// readOwnModule returns the module that this binary was built from. Its Version is "" unless it names a commit or a tag.
func readOwnModule() debug.Module {
	info, ok := debug.ReadBuildInfo()
	if !ok || !strings.HasPrefix(info.Main.Version, "v") || strings.HasSuffix(info.Main.Version, "+dirty") {
		return debug.Module{}
	}
	return info.Main
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of codemode.yaml, for editors",
		Example: "  codemode schema > codemode.schema.json",
		Args:    cobra.NoArgs,
		Run:     func(command *cobra.Command, _ []string) { fmt.Fprint(command.OutOrStdout(), project.Schema) },
	}
}
