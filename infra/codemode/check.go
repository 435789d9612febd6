package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/codemode-lambda/codemode/infra/advice"
	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/contract/compile"
	"github.com/codemode-lambda/codemode/shared/text"
)

func init() { root.AddCommand(checkCommand()) }

// checkFlags are the flags of the check command.
type checkFlags struct {
	project.Options
	api                string
	all, suggest, json bool
}

func checkCommand() *cobra.Command {
	flags := checkFlags{IsReportOnly: true}
	command := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Say what agents will see, and what in the contracts needs care",
		Example: `  codemode check
  codemode check api.json
  codemode check api.json --suggest > suggested.yaml
  codemode check api.json --overlay suggested.yaml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return runCheck(command, flags, args) },
	}
	addProjectFlags(command, &flags.Options)
	command.Flags().StringVar(&flags.api, "api", "", "report only on the API with this `NAME`")
	command.Flags().BoolVar(&flags.all, "all", false, "list every operation and every concern, however many there are")
	command.Flags().BoolVar(&flags.suggest, "suggest", false, "print an overlay to review: those in use, if any, and an action for each concern")
	command.Flags().BoolVar(&flags.json, "json", false, "print every operation and concern as JSON")
	command.MarkFlagsMutuallyExclusive("suggest", "json")
	return command
}

func runCheck(command *cobra.Command, flags checkFlags, args []string) error {
	p, err := loadProject(command, flags.Options, args)
	if err == nil {
		err = flags.prepareProject(p)
	}
	if err != nil {
		return err
	}
	build, err := compileProject(command, p, project.CompileOptions{Declare: true})
	if err != nil {
		return err
	}
	var reports []contractReport
	for i, api := range build.APIs {
		if flags.api != "" && api.Name != flags.api {
			continue
		}
		concerns, err := advice.Review(build.Results[i])
		if err != nil {
			return err
		}
		reports = append(reports, contractReport{Result: build.Results[i], api: api, rules: build.Rules, concerns: concerns, out: command.OutOrStdout(), all: flags.all})
	}
	switch {
	case flags.suggest:
		return advice.WriteOverlay(command.OutOrStdout(), reports[0].concerns, reports[0].api.Source.Overlays...)
	case flags.json:
		differences, err := build.CompareLock()
		return cmp.Or(err, printReportsAsJSON(command.OutOrStdout(), reports, differences), build.CheckLock())
	}
	for i, report := range reports {
		if i > 0 {
			fmt.Fprint(report.out, "\n\n")
		}
		report.print()
		report.printConcerns(report.concerns)
	}
	return build.CheckLock()
}

// prepareProject checks --api against the project. For --suggest it removes the overlays that are empty,
// since the shell empties the file before it runs check --suggest > overlay.yaml.
func (f checkFlags) prepareProject(p *project.Project) error {
	var names []string
	for i, api := range p.APIs {
		names = append(names, api.Name)
		p.APIs[i].Source.Overlays = slices.DeleteFunc(api.Source.Overlays, func(file string) bool {
			info, err := os.Stat(file)
			return f.suggest && err == nil && info.Size() == 0
		})
	}
	switch {
	case f.api != "" && !p.HasNames():
		return errors.New("--api needs a codemode.yaml that names the APIs")
	case f.api != "" && !slices.Contains(names, f.api):
		return fmt.Errorf("there is no API %q; the APIs are %s", f.api, strings.Join(names, ", "))
	case f.api == "" && f.suggest && len(names) > 1:
		return fmt.Errorf("an overlay is for one API: add --api and one of %s", strings.Join(names, ", "))
	}
	return nil
}

// Past these, a list is cut unless --all is given.
const (
	maxListedOperations = 60
	maxListedRows       = 15
	maxListedLocations  = 5
)

// contractReport is what check prints.
type contractReport struct {
	*compile.Result
	api      project.API
	rules    []*project.Rule
	concerns []advice.Concern
	out      io.Writer
	all      bool
}

func (r contractReport) print() {
	if r.api.Name != "" {
		fmt.Fprintf(r.out, "%s: ", r.api.Name)
	}
	info, operations := r.Document.Info, r.Document.Operations
	fmt.Fprintf(r.out, "%s (%s, from %s)\n", printable(strings.TrimSpace(info.Title+" "+info.Version)), r.Format, sourceName(r.api.Source))
	fmt.Fprintf(r.out, "Agents get %s: %s.\n", text.FormatCount(len(operations), "operation"), readsAndWrites(operations))
	fmt.Fprintf(r.out, "Base path: %s\n", printable(cmp.Or(info.BasePath, "/")))
	fmt.Fprintf(r.out, "Workspaces: %s\n", printable(isolationText(info)))

	r.printOperations()
	r.printScopes()
	r.inFull().printWhere("Writes shared between workspaces", func(op *contract.Operation) bool {
		return info.Isolation == contract.ByParameter && op.Shared && op.Rule.Write
	})
	r.printWhere("Writes that need a person's approval", func(op *contract.Operation) bool { return op.Rule.Approval })
	for _, rule := range r.rules {
		r.printWhere("Covered by the "+rule.String(), func(op *contract.Operation) bool { return slices.Contains(op.Rule.RuleNames, rule.Name) })
	}
	r.printWhere("Not validated (x-codemode-validate: false)", func(op *contract.Operation) bool { return op.Unvalidated })
	r.printWhere("Open to any credential, with no scope", func(op *contract.Operation) bool { return len(op.Rule.Scopes) == 0 })
	r.printOmitted("Hidden", true)
	r.inFull().printOmitted("Left out", false)
	r.printNotes()
}

// inFull is for the lists in which a person must see every row.
func (r contractReport) inFull() contractReport {
	r.all = true
	return r
}

func isolationText(info contract.Info) string {
	switch info.Isolation {
	case contract.ByHeader:
		return "the API must confine each call to the X-Codemode-Workspace header."
	case contract.ByParameter:
		return "the parameter " + strings.Join(info.WorkspaceParameters, " or ") + " must equal the caller's workspace. The API must confine other ids to it."
	default:
		return `not isolated (no x-codemode-workspace), so only callers of the workspace "default" are served.`
	}
}

// printOperations lists each operation under its group, or only the groups where there are many.
func (r contractReport) printOperations() {
	groups := make([][]*contract.Operation, len(r.Document.Info.Groups))
	for _, op := range r.Document.Operations {
		groups[op.Group] = append(groups[op.Group], op)
	}
	if !r.all && len(r.Document.Operations) > maxListedOperations {
		var rows [][]string
		for i, group := range groups {
			rows = append(rows, []string{r.Document.Info.Groups[i].Name, readsAndWrites(group)})
		}
		r.printTable("Groups (--all lists their operations)", rows)
		return
	}
	for i, group := range groups {
		r.inFull().printTable(r.Document.Info.Groups[i].Name+": "+readsAndWrites(group), r.operationRows(group))
	}
}

func (r contractReport) operationRows(operations []*contract.Operation) (rows [][]string) {
	for _, op := range operations {
		effect, alternatives := "read", []string{}
		if op.Rule.Write {
			effect = "write"
		}
		for _, scopes := range op.Rule.Scopes {
			alternatives = append(alternatives, strings.Join(access.QualifyScopes(r.api.Name, scopes), " + "))
		}
		rows = append(rows, []string{r.api.Qualify(op.Route), effect, "needs " + cmp.Or(strings.Join(alternatives, " or "), "no scope")})
	}
	return rows
}

func (r contractReport) printScopes() {
	users := map[string][]*contract.Operation{}
	for _, op := range r.Document.Operations {
		for _, scope := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(op.Rule.Scopes...)))) {
			users[scope] = append(users[scope], op)
		}
	}
	var rows [][]string
	scopes := r.Document.Info.Scopes
	for i, qualified := range access.QualifyScopes(r.api.Name, scopes) {
		rows = append(rows, []string{qualified, readsAndWrites(users[scopes[i]])})
	}
	r.printTable("Scopes", rows)
}

func (r contractReport) printWhere(title string, holds func(*contract.Operation) bool) {
	found := slices.DeleteFunc(slices.Clone(r.Document.Operations), func(op *contract.Operation) bool { return !holds(op) })
	r.printTable(title, r.operationRows(found))
}

func (r contractReport) printOmitted(title string, intended bool) {
	var rows [][]string
	for _, omission := range r.Omitted {
		if omission.Intended == intended {
			rows = append(rows, []string{r.api.Qualify(omission.Route), omission.Reason})
		}
	}
	r.printTable(fmt.Sprintf("%s: %d", title, len(rows)), rows)
}

func (r contractReport) printNotes() {
	if len(r.Notes) > 0 {
		fmt.Fprint(r.out, "\nNeeds care\n")
	}
	for _, note := range r.Notes {
		fmt.Fprintf(r.out, "  %s\n", printable(note.Text))
		for i, location := range note.Locations {
			if i == maxListedLocations && !r.all {
				fmt.Fprintf(r.out, "    and %d more\n", len(note.Locations)-i)
				break
			}
			fmt.Fprintf(r.out, "    %s\n", printable(location))
		}
	}
}

func (r contractReport) printTable(title string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(r.out, "\n%s\n", printable(title))
	table := tabwriter.NewWriter(r.out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	for i, row := range rows {
		if i == maxListedRows && !r.all && len(r.Document.Operations)+len(r.Omitted) > maxListedOperations {
			fmt.Fprintf(table, "  and %d more (--all lists them)\n", len(rows)-i)
			break
		}
		for j := range row {
			row[j] = printable(row[j])
		}
		fmt.Fprintf(table, "  %s\n", strings.Join(row, "\t"))
	}
}

func readsAndWrites(operations []*contract.Operation) string {
	writes := 0
	for _, op := range operations {
		if op.Rule.Write {
			writes++
		}
	}
	return text.FormatCount(len(operations)-writes, "read") + ", " + text.FormatCount(writes, "write")
}

// printable keeps a contract's text from moving the cursor, or from forging a line of the report.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
