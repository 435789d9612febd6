package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/codemode-lambda/codemode/infra/project"
)

func init() { root.AddCommand(lockCommand()) }

func lockCommand() *cobra.Command {
	var options project.Options
	command := &cobra.Command{
		Use:   "lock",
		Short: "Record what agents may call, so that check and the build fail when it changes",
		Long: `Write ` + project.LockName + `, with one line for each operation: its effect, scopes, approval, workspace rule and hidden fields.
Commit the file. From then on, check and the build fail on any difference from it, until you run lock again.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			p, err := project.Load(options)
			if err != nil {
				return err
			}
			build, err := compileProject(command, p, project.CompileOptions{})
			if err != nil {
				return err
			}
			differences, err := build.WriteLock()
			if err != nil {
				return err
			}
			for _, line := range differences {
				fmt.Fprintln(command.OutOrStdout(), printable(line))
			}
			fmt.Fprintln(command.OutOrStdout(), "wrote", p.LockFile)
			return nil
		},
	}
	addConfigFlag(command, &options)
	return command
}
