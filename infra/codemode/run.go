package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/codemode-lambda/codemode/infra/client"
	"github.com/codemode-lambda/codemode/shared/errcode"
	"github.com/codemode-lambda/codemode/shared/text"
)

func init() { root.AddCommand(runCommand()) }

func runCommand() *cobra.Command {
	var server remote
	var arguments client.Arguments
	var dir string
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a program on a running server, and print the answer",
		Long: `Run a JavaScript or TypeScript program through execute. FILE is - for standard input.

A run that pauses at a limit is resumed, and one that needs approval is waited for. Progress goes to standard error.
A preview, an undo, or a plan that has changed, is shown as a diff and not applied. The exit status is 1 if the run fails or its plan has changed.`,
		Example: `  codemode run report.js
  echo "return request({path: '/batches'})" | codemode run - --json
  codemode run cleanup.js --preview
  codemode run --resume TOKEN
  codemode run --undo TOKEN`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch isResume, isUndo := cmd.Flags().Changed("resume"), cmd.Flags().Changed("undo"); {
			case isResume && arguments.Resume == "":
				return errors.New("--resume is empty")
			case isUndo && arguments.Undo == "":
				return errors.New("--undo is empty")
			case isResume && (len(args) > 0 || arguments.Preview || arguments.Again):
				return errors.New("--resume takes no FILE, --preview or --again: the run keeps its own program")
			case isUndo && (len(args) > 0 || isResume || arguments.Again):
				return errors.New("--undo takes no FILE, --resume or --again: it previews the reverse of the run that gave the token")
			case !isResume && !isUndo && len(args) != 1:
				return errors.New("name one program's FILE, or - for standard input, or give --resume TOKEN or --undo TOKEN")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 1 {
				if arguments.Code, err = readProgram(args[0], cmd.InOrStdin()); err != nil {
					return err
				}
			}
			if err := os.MkdirAll(dir, 0o755); err != nil { // now, while nothing has been sent
				return fmt.Errorf("--out: %w", err)
			}
			session, err := server.connect(cmd.Context())
			if err != nil {
				return err
			}
			defer session.Close()
			last, err := followRun(cmd.Context(), session, arguments, cmd.ErrOrStderr())
			if err == nil {
				err = printAnswer(cmd, last, server.json, dir)
			}
			if last.Undo != "" {
				fmt.Fprintf(cmd.ErrOrStderr(), "To preview an undo of this run:\n  codemode run%s --undo %s\n", server.flags(), quoteForShell(last.Undo))
			}
			if last.Resume != "" {
				fmt.Fprintf(cmd.ErrOrStderr(), "%s\n  codemode run%s --resume %s\n", describeResume(last), server.flags(), quoteForShell(last.Resume))
			}
			switch {
			case err != nil || !last.raw.Failed:
				return err
			case last.Error != nil && last.Error.Code == errcode.DuplicateRun:
				return errors.New("this program has just been run; give --again if you mean to repeat its writes")
			case last.Resume != "":
				return errors.New("the run has stopped short")
			default:
				return errors.New("the run failed")
			}
		},
	}
	server.addFlags(cmd)
	cmd.Flags().BoolVar(&arguments.Preview, "preview", false, "send the reads, and show the writes as a plan without applying it")
	cmd.Flags().StringVar(&arguments.Resume, "resume", "", "continue a paused run, or apply a plan, by its `TOKEN`")
	cmd.Flags().StringVar(&arguments.Undo, "undo", "", "preview the writes that reverse a run, by its undo `TOKEN`")
	cmd.Flags().BoolVar(&arguments.Again, "again", false, "repeat the writes of a program that has just run")
	cmd.Flags().StringVar(&dir, "out", ".", "the `DIRECTORY` for the answer's files; none is overwritten")
	return cmd
}

// describeResume says what resuming a step would do.
func describeResume(s step) string {
	if s.Plan == nil {
		return "To continue the run:"
	}
	state := "The writes of this plan have not been sent."
	if s.Error == nil {
		state = "This is a preview: nothing was written."
	}
	if s.Approve != "" {
		return state + " A person must approve the plan at\n  " + escapeInvisible(s.Approve) + "\nTo wait for that, and then apply it:"
	}
	return state + " To apply it:"
}

// formatAnswer shows a plan as a diff, and whatever else needs attention as indented JSON.
func formatAnswer(s step) string {
	if s.Plan == nil {
		return escapeLines("", indentJSON(s.raw.Text))
	}
	var out strings.Builder
	printPlan(&out, s.Plan)
	rest := s.Answer
	rest.Plan, rest.Resume, rest.Approve, rest.Undo, rest.Requests = nil, "", "", "", 0
	if encoded, _ := rest.JSON(); string(encoded) != "{}" { // it was just decoded
		out.WriteString("\n" + escapeLines("", indentJSON(string(encoded))))
	}
	return out.String()
}

func printAnswer(cmd *cobra.Command, s step, isJSON bool, dir string) error {
	output := escapeInvisible(s.raw.Text) + "\n"
	if !isJSON {
		output = formatAnswer(s)
	}
	if _, err := io.WriteString(cmd.OutOrStdout(), output); err != nil {
		return err
	}
	for _, file := range s.raw.Files {
		path, err := saveFile(dir, file)
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "saved %s (%s)\n", path, text.FormatSize(len(file.Data)))
	}
	return nil
}

func readProgram(name string, from io.Reader) (string, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		from = file
	}
	code, err := io.ReadAll(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	if err == nil && !utf8.Valid(code) {
		err = fmt.Errorf("%s is not UTF-8; save it as UTF-8", name)
	}
	return string(code), err
}
