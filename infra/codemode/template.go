package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/infra/template"
)

func init() { root.AddCommand(templateCommand()) }

func templateCommand() *cobra.Command {
	var options project.Options
	var checkOnly bool
	command := &cobra.Command{
		Use:   "template",
		Short: "Write the SAM template, with each API's parameters and grants",
		Long: `Write ` + template.FileName + ` at the project's root. Run it after you add, rename or remove an API, and after an upgrade.
It keeps the line Architectures, and replaces everything else.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			p, err := project.Load(options)
			if err != nil {
				return err
			}
			if checkOnly {
				return template.Check(p)
			}
			path, err := template.Write(p)
			if err == nil {
				fmt.Fprintln(command.OutOrStdout(), "wrote", path)
			}
			return err
		},
	}
	addConfigFlag(command, &options)
	command.Flags().BoolVar(&checkOnly, "check", false, "write nothing, and fail if the template is stale")
	return command
}
