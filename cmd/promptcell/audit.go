package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/host"
)

func auditCommand(app *cli.App) *cobra.Command {
	command := &cobra.Command{Use: "audit", Short: "Verify or replay a log that serve --audit wrote"}
	command.AddCommand(verifyCommand(app), replayCommand(app))
	return command
}

func verifyCommand(app *cli.App) *cobra.Command {
	var head string
	command := &cobra.Command{
		Use:   "verify FILE [FILE]...",
		Short: "Check that no record was edited, removed or reordered",
		Long: `Check that no record was edited, removed or reordered, and print the head hash.

Keep the head somewhere else and give it to --head next time: that is what exposes a log
whose end was cut off, or that was rewritten. Rotated files may come in any order.`,
		Example: "  promptcell audit verify audit.jsonl*",
		Args:    cli.Args,
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("head") && head == "" {
				return cli.Usagef("--head is empty")
			}
			summary, err := host.VerifyAudit(command.Context(), args, head)
			if err != nil {
				return err
			}
			for _, place := range summary.Torn {
				fmt.Fprintf(app.Err, "%s: warning: the last line is torn, as by a crash; it is not a record\n", place)
			}
			fmt.Fprintf(app.Out, "verified %s", cli.Count(summary.Records, "record"))
			if summary.First > 1 {
				fmt.Fprintf(app.Out, ", from number %d (earlier ones were rotated away)", summary.First)
			}
			if fmt.Fprintln(app.Out); summary.Head != "" {
				fmt.Fprintln(app.Out, "head", summary.Head)
			}
			return nil
		},
	}
	command.Flags().StringVar(&head, "head", "", "fail unless the chain still holds this earlier `HASH`")
	return command
}

// checkChain lets a replay go on through a log that was tampered with, and still fail.
func checkChain(command *cobra.Command, app *cli.App, files []string) (whole bool, err error) {
	if _, err = host.VerifyAudit(command.Context(), files, ""); errors.Is(err, host.ErrBrokenChain) {
		cli.PrintError(app.Err, "", err)
		return false, nil
	}
	return err == nil, err
}
