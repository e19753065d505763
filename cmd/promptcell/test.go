package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cases"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/workspace"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/text"
)

const noBuildUsage = "use the .wasm files as they are, and run no toolchain"

func testCommand(app *cli.App) *cobra.Command {
	t := tester{app: app}
	var pattern string
	command := &cobra.Command{
		Use:   "test PATH",
		Short: "Run the test cases kept beside prompts",
		Long: `Run the test cases kept beside prompts.

PATH is a folder, a prompt file or a case file. Plugins are first built from their sources,
in memory. The cases of the prompt NAME are in NAME.test.toml:

  [[case]]
  arguments = { destination = "Lisbon" }
  contains = ["Lisbon"]      # or error = "…", or [[case.messages]], which --update writes`,
		Args: cli.Args,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if t.only, err = regexp.Compile(pattern); err != nil {
				return cli.Usagef("--run: %v", err)
			}
			return t.run(command.Context(), args[0])
		},
	}
	t.flags.Register(command)
	command.Flags().BoolVar(&t.update, "update", false, "record the results as the expected messages, values and errors")
	command.Flags().StringVar(&pattern, "run", "", "run only the cases whose name or file matches `REGEXP`")
	command.Flags().BoolVarP(&t.verbose, "verbose", "v", false, "list every case, with its log")
	command.Flags().BoolVar(&t.noBuild, "no-build", false, noBuildUsage)
	return command
}

type tester struct {
	app                      *cli.App
	flags                    cli.Flags
	only                     *regexp.Regexp
	update, verbose, noBuild bool

	runner                          cases.Runner
	workspace                       *workspace.Workspace
	passed, failed, updated, errors int
}

func (t *tester) run(ctx context.Context, path string) error {
	c, settings, err := t.flags.Settings(path)
	if err != nil {
		return err
	}
	h, err := host.New(t.app.HostOptions(c))
	if err != nil {
		return err
	}
	defer h.Close()
	t.runner.Root = cases.Root(path)
	if err := t.load(ctx, h, path, settings.Options); err != nil {
		return err
	}
	files, err := cases.Find(path, t.workspace.State().Prompts)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return fmt.Errorf("%s has no test cases; put them in NAME.test.toml beside the prompt, as 'promptcell test --help' shows", path)
	}
	for _, file := range files {
		if err := t.runFile(ctx, file); err != nil {
			return err
		}
	}
	return t.summarise()
}

func (t *tester) load(ctx context.Context, h *host.Host, path string, options host.TenantOptions) (err error) {
	root := t.runner.Root
	oneFile := path != root && cases.IsFile(path)
	if oneFile {
		path = root
	}
	done := t.app.Progress(cli.LoadingLabel)
	t.workspace, err = workspace.Open(h, path, workspace.Options{
		Tenant: t.runner.Control(options), NoBuild: t.noBuild,
		Changed: func(state *workspace.State) {
			if done(); state.Building != "" {
				done = t.app.Progress("Building " + state.Building)
			}
		},
	})
	if err == nil {
		err = t.workspace.Load(ctx)
	}
	if done(); err != nil {
		return err
	}
	state := t.workspace.State()
	t.report(cli.Errors(state.Problems)...)
	if oneFile && !state.BuildFailed {
		t.errors = 0 // if the broken file is the one under test, its cases fail
	}
	for _, folder := range t.workspace.Outdated() {
		folder = filepath.Join(root, folder)
		fmt.Fprintf(t.app.Err, "note: testing the sources of %s, which its .wasm file does not match; run 'promptcell build %s' before serving it\n", folder, shellWord(folder))
	}
	return nil
}

func (t *tester) report(problems ...host.Problem) {
	cli.PrintProblems(t.app.Err, t.runner.Root, problems...)
	t.errors += len(problems)
}

func (t *tester) runFile(ctx context.Context, path string) error {
	file, outcomes := t.runCases(ctx, path)
	changed := 0
	if t.update && file != nil && ctx.Err() == nil {
		var err error
		if changed, err = file.Update(outcomes); err != nil {
			return err
		}
		if changed > 0 {
			// What was written must hold on a second run too.
			_, outcomes = t.runCases(ctx, path)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failedBefore := t.failed
	for _, outcome := range outcomes {
		t.printOutcome(outcome)
	}
	shown := text.Line(filepath.Join(t.runner.Root, path))
	if t.updated += changed; changed > 0 {
		fmt.Fprintf(t.app.Out, "wrote %s (%s updated)\n", shown, cli.Count(changed, "case"))
	} else if t.failed == failedBefore && len(outcomes) > 0 && !t.verbose {
		fmt.Fprintf(t.app.Out, "ok    %s (%s)\n", shown, cli.Count(len(outcomes), "case"))
	}
	return nil
}

func (t *tester) runCases(ctx context.Context, path string) (file *cases.File, outcomes []*cases.Outcome) {
	file, problem := cases.Read(t.runner.Root, path)
	if problem != nil {
		t.report(*problem)
		return nil, nil
	}
	for _, c := range file.Cases {
		if ctx.Err() == nil && slices.ContainsFunc([]string{c.Name, path}, t.only.MatchString) {
			outcomes = append(outcomes, t.runner.Run(ctx, t.workspace, c))
		}
	}
	return file, outcomes
}

func (t *tester) printOutcome(o *cases.Outcome) {
	verdict := "FAIL"
	if o.Passed() {
		if verdict, t.passed = "ok", t.passed+1; !t.verbose {
			return
		}
	} else {
		t.failed++
	}
	fmt.Fprintf(t.app.Out, "%-5s %s: %s\n", verdict, cli.Locate(t.runner.Root, o.Case.Location), text.Line(o.Case.Name))
	var detail strings.Builder
	for _, complaint := range o.Complaints {
		detail.WriteString(complaint + "\n")
	}
	if o.Err != nil {
		cli.PrintError(&detail, t.runner.Root, o.Err)
	}
	cli.PrintLog(&detail, o.Log)
	for line := range strings.Lines(detail.String()) {
		fmt.Fprint(t.app.Out, "      ", text.Printable(line))
	}
}

func (t *tester) summarise() error {
	if t.passed+t.failed+t.errors == 0 {
		return fmt.Errorf("no case matches --run %s", shellWord(t.only.String()))
	}
	summary := fmt.Sprintf("%d passed, %d failed", t.passed, t.failed)
	if t.updated > 0 {
		summary += fmt.Sprintf(", %d updated", t.updated)
	}
	if t.errors > 0 {
		summary += ", " + cli.Count(t.errors, "error") + " in files"
	}
	fmt.Fprintln(t.app.Out, summary)
	if t.failed+t.errors > 0 {
		return cli.ErrReported
	}
	return nil
}
