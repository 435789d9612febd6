package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
	"github.com/codemode-lambda/codemode/shared/text"
)

func init() { root.AddCommand(indexCommand()) }

func indexCommand() *cobra.Command {
	var options project.Options
	command := &cobra.Command{
		Use:   "index [FILE]",
		Short: "Compile the contracts into the index that the next go build bundles",
		Args:  cobra.MaximumNArgs(1),
		RunE:  func(command *cobra.Command, args []string) error { return runIndex(command, options, args) },
	}
	addProjectFlags(command, &options)
	return command
}

func addConfigFlag(command *cobra.Command, options *project.Options) {
	command.Flags().StringVar(&options.Config, "config", "", "the project's codemode.yaml `FILE` (default: the one here or in openapi/)")
}

func addProjectFlags(command *cobra.Command, options *project.Options) {
	addConfigFlag(command, options)
	command.Flags().StringArrayVar(&options.Source.Overlays, "overlay", nil, "apply this OpenAPI Overlay `FILE`; repeat it to apply several in order (default: the overlay.yaml beside api.yaml)")
}

func runIndex(command *cobra.Command, options project.Options, args []string) error {
	p, err := loadProject(command, options, args)
	if err != nil {
		return err
	}
	directory, err := findFunctionDirectory(p)
	if err != nil {
		return err
	}
	build, err := compileProject(command, p, project.CompileOptions{})
	if err == nil {
		err = build.CheckLock()
	}
	if err == nil {
		err = writeIndex(directory, build.Encoded)
	}
	if err != nil {
		return err
	}
	for i, result := range build.Results {
		api := build.APIs[i]
		fmt.Fprintf(command.OutOrStdout(), "indexed %s from %s\n", text.FormatCount(len(result.Document.Operations), "operation"), sourceName(api.Source))
		for _, omission := range result.Omitted {
			if !omission.Intended {
				fmt.Fprintf(command.ErrOrStderr(), "left out %s: %s\n", printable(api.Qualify(omission.Route)), printable(omission.Reason))
			}
		}
	}
	return nil
}

// findFunctionDirectory returns the main package that embeds the index. In a clone that is the clone's, whichever project is compiled.
func findFunctionDirectory(p *project.Project) (string, error) {
	if project.DetectLayout(".") == project.Clone {
		return project.Clone.FunctionDirectory, nil
	}
	directory := filepath.Join(p.Root, project.DetectLayout(p.Root).FunctionDirectory)
	if _, err := os.Stat(filepath.Join(directory, "main.go")); err != nil || p.File == "" {
		return "", errors.New("there is no function to build here: run this from the root of codemode's clone, or of a project that `codemode init` wrote")
	}
	return directory, nil
}

// writeIndex replaces each file atomically, so that a concurrent build sees the old index or the new one.
func writeIndex(directory, encoded string) error {
	for _, file := range project.IndexFiles(encoded) {
		path := filepath.Join(directory, file.Name)
		if err := os.WriteFile(path+".new", []byte(file.Content), 0o644); err != nil {
			return err
		}
		if err := os.Rename(path+".new", path); err != nil {
			return err
		}
	}
	return nil
}

// loadProject finds the contract that a command's argument names, or else the project.
func loadProject(command *cobra.Command, options project.Options, args []string) (*project.Project, error) {
	options.Source.Contract = append(args, "")[0]
	p, err := project.Load(options)
	if errors.Is(err, project.ErrNoContract) {
		err = fmt.Errorf("%w: name your contract, as in `codemode %s api.yaml`, or run this from the project's root", err, command.Name())
	}
	return p, err
}

// compileProject prints each step once compiling has taken half a second.
func compileProject(command *cobra.Command, p *project.Project, options project.CompileOptions) (*project.Build, error) {
	quietUntil := time.Now().Add(500 * time.Millisecond)
	pending := time.NewTimer(0)
	options.Progress = func(step string) {
		pending.Stop()
		pending = time.AfterFunc(time.Until(quietUntil), func() { fmt.Fprintln(command.ErrOrStderr(), step+"...") })
	}
	build, err := p.Compile(options)
	pending.Stop()
	return build, err
}

func sourceName(source compile.Source) string {
	return strings.Join(append([]string{source.Contract}, source.Overlays...), " and ")
}
