package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/project"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/scaffold"
	"github.com/promptcell/promptcell/sdk/spell"
)

func newCommand(app *cli.App) *cobra.Command {
	var language string
	languages := scaffold.Languages()
	command := &cobra.Command{
		Use:   "new DIR",
		Short: "Start a template or a plugin, with test cases",
		Long: `Start a template or a plugin, with test cases.

DIR must be new, or hold only hidden files such as .git. The prompt is named after it.
A Go project gets its own copy of the SDK, so it builds without a download.`,
		Example: "  promptcell new explain --lang go",
		Args:    cli.Args,
		RunE: func(_ *cobra.Command, args []string) error {
			if !slices.Contains(languages, language) {
				return cli.Usagef("unknown language %q%s", language, cmp.Or(spell.Hint(language, languages), "; choose from "+strings.Join(languages, ", ")))
			}
			if args[0] == "" {
				return cli.Usagef("DIR is empty; use . for the current folder")
			}
			return startProject(app, args[0], scaffold.Language(language))
		},
	}
	command.Flags().StringVar(&language, "lang", string(scaffold.Template), "write it in `LANGUAGE`: "+strings.Join(languages, ", "))
	_ = command.RegisterFlagCompletionFunc("lang", cobra.FixedCompletions(languages, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return command
}

func startProject(app *cli.App, dir string, language scaffold.Language) error {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	names, err := scaffold.Write(absolute, language)
	if err != nil {
		return err
	}
	name, word := project.PromptName(absolute), shellWord(dir)
	fmt.Fprintf(app.Out, "Created the prompt %s in %s\n  %s\n\nNext:\n", name, dir, strings.Join(names, "\n  "))
	steps := []string{"dev " + word, "test " + word, "build " + word, "render " + word + " " + name}
	if language == scaffold.Template {
		steps = slices.Delete(steps, 2, 3)
	}
	for _, step := range steps {
		fmt.Fprintln(app.Out, "  promptcell", step)
	}
	return nil
}

// shellWord spells a path so that it can be pasted into a command.
func shellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "." + string(filepath.Separator) + path
	}
	if strings.ContainsAny(path, " \t\n'\"`$&|;<>()[]{}*?!#~") {
		return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	return path
}
