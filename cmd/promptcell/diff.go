package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/host"
)

func diffCommand(app *cli.App) *cobra.Command {
	var flags cli.Flags
	command := &cobra.Command{
		Use:   "diff PATH",
		Short: "Compare the prompts with promptcell.lock",
		Long: `Compare the prompts with promptcell.lock.

Each change is classed as breaking, compatible or text only. The exit code is 1 if any
prompt differs. Another template engine, as after an upgrade, is only noted.`,
		Args: cli.Args,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := openWhole(command, app, &flags, args[0], "it was not compared")
			if err != nil {
				return err
			}
			defer s.Close()
			lock, err := readLock(args[0])
			if err != nil {
				return err
			}
			diff := lock.Diff(s.Report.Prompts, soleFile(args[0]))
			if _, err := app.Out.Write(formatDiff(diff)); err != nil || len(diff.Changes) == 0 {
				return err
			}
			fmt.Fprintf(app.Err, "Read a prompt with `%s NAME`; approve them all with `%s`.\n",
				strings.Join(commandLine("show", args[0], flags), " "), strings.Join(commandLine("lock", args[0], flags), " "))
			return cli.ErrReported
		},
	}
	flags.Register(command)
	return command
}

func formatDiff(diff host.Diff) []byte {
	var out bytes.Buffer
	for _, change := range diff.Changes {
		fmt.Fprintf(&out, "%s: %s\n", change.Prompt, change.Class)
		for _, detail := range change.Details {
			if detail.Class == change.Class {
				fmt.Fprintf(&out, "    %s\n", detail.Text)
			} else {
				fmt.Fprintf(&out, "    %s (%s)\n", detail.Text, detail.Class)
			}
		}
	}
	if len(diff.Changes) == 0 {
		out.WriteString("no prompt differs from the lock\n")
	}
	if slices.ContainsFunc(diff.Changes, func(c host.Change) bool { return c.Class == host.Breaking }) {
		out.WriteString("A breaking change fails calls that worked: give that version a new name, and keep the old one as deprecated.\n")
	}
	if diff.NewEngine {
		out.WriteString("note: the lock was written with another template engine; its prompts stay approved, and `promptcell lock` records this one\n")
	}
	return out.Bytes()
}
